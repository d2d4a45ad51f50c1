"""The first stage of a pipeline."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar, cast

import numpy as np

from lingstruct.arrays import offsets_of
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.corpus.slices import Slices, interleave
from lingstruct.corpus.source import Source
from lingstruct.formats.text import Cutting, parse_lines, parse_text
from lingstruct.languages import language_code
from lingstruct.models.model import Model
from lingstruct.models.segmenting.abbreviations import find_abbreviations
from lingstruct.models.segmenting.clitics import find_clitics
from lingstruct.models.segmenting.fusions import find_conjunction, find_contractions
from lingstruct.models.segmenting.sample import Sample
from lingstruct.resources import Contractions
from lingstruct.runtime.storage import Stored
from lingstruct.text.cuts import Cuts, scanned, with_runs_divided
from lingstruct.text.rules import Rules

Item = TypeVar("Item")


@dataclass(kw_only=True, eq=False, repr=False)
class Segmenter(Model):
    """Cuts raw text into sentences, tokens and words.

    It works as it is, by Unicode's properties. `learn` adds what raw text shows of a language, and
    `learn_contractions` what a bitext shows.

    Args:
        language: a tag such as `en`, which brings in the built-in rules of that language, if there are any.
        rules: your own rules, as in `{"abbreviations": ["kl."], "not proclitics": ["d'"]}`. They overrule all others.
        contractions: your own table of tokens that stand for several words. It overrules any other.

    Attributes:
        rules_, contractions_: what was learnt.
    """

    kind = "segmenter"

    language: str | None = None
    rules: Mapping[str, Any] | None = None
    contractions: Contractions | None = None

    def __post_init__(self) -> None:
        self.trained_on_ = []
        self.rules_: dict[str, Any] = {}
        self.contractions_ = Contractions({})
        self._cache: dict[str, tuple[Any, Any]] = {}

    def learn(self, texts: Corpus | Sequence[Corpus]) -> Self:
        """Learns clitics, abbreviations and ordinals from raw text, best read with a sentence on each line."""
        texts = [texts] if isinstance(texts, Corpus) else texts
        if isinstance(texts, str) or not all(isinstance(text, Corpus) for text in texts):
            raise TypeError("learn takes raw text as a Corpus, or a list of them: see ls.read and Corpus.from_text")
        sample, built_in = Sample.of(texts), Rules.of(self.language)
        found = find_clitics(sample) | find_abbreviations(sample)
        if built_in.split_hyphens:  # then the built-in rules know better which words are whole
            found.pop("words", None)
        self.rules_ = Rules().changed(found).to_data()
        self.record([record for text in texts for record in text.origins], add=True)
        return self

    def learn_contractions(self, bitext: Bitext, links: Links) -> Self:
        """Learns multiword tokens, such as `del` for `de el`, from a bitext whose source side has UPOS tags.

        Args:
            links: of this bitext, whose target side this segmenter has cut.
        """
        if not bitext.source.has("upos"):
            raise ValueError("the source side of the bitext has no UPOS tags; annotate it first")
        self.contractions_ = Contractions(find_conjunction(bitext, links) | find_contractions(bitext, links))
        return self

    def describe(self) -> dict[str, Any]:
        """What was learnt and is in force, as JSON values, in the terms in which it can be overruled."""
        in_force = self._rules().to_data()
        found = {
            name: it if isinstance(it, bool) else [entry for entry in it if entry in in_force[name]]
            for name, it in self.rules_.items()
            if name in in_force
        }
        table = self._table().entries
        found["contractions"] = {it: " ".join(table[it]) for it in self.contractions_.entries if len(table[it]) > 1}
        return {name: value for name, value in found.items() if value}

    def segment(self, text: str, *, lines: bool = False, tokenized: bool = False) -> Corpus:
        """The sentences and words of a text. A blank line always ends a sentence.

        Args:
            lines: each line is a sentence.
            tokenized: spaces alone divide the tokens.
        """
        if not isinstance(text, str):
            raise TypeError(f"segment takes a string; got {text!r:.60}")
        if lines:
            ended = text if text.endswith("\n") or not text else text + "\n"
            return parse_lines(ended, tokenized=tokenized, segmenter=self)
        return parse_text(text, tokenized=tokenized, segmenter=self)

    def for_language(self, language: str | None) -> "Segmenter":
        """This segmenter, or the default one if the tag names another language than its own."""
        if language is None or language_code(language) == language_code(self.language):
            return self
        if self.language is not None:
            return Segmenter(language=language)
        return copy(self).set_params(language=language)

    def cut(self, text: bytes, *, lines: bool = False) -> Cuts:
        """The tokens and sentences of UTF-8 text, as byte offsets."""
        return with_runs_divided(scanned(text, self._rules(), lines=lines))

    def divide(self, corpus: Corpus) -> Corpus:
        """Raw text with each multiword token divided into its words, which share its place in the text."""
        table = self._table()
        return table.split(corpus) if table else corpus

    def resegment(self, corpus: Corpus) -> Corpus:
        """The same sentences of raw text, without annotation, in this segmenter's words. Words that were given stay."""
        source = corpus.source
        if source is None or not isinstance(source.layout, Cutting) or not corpus.n_words:
            return corpus
        source = replace(source, layout=replace(source.layout, provisional=False))
        if source.layout.tokenized:
            return self.divide(corpus.replace(source=source))
        text = interleave([source.sentences, "\n\n"])
        bounds = offsets_of(source.sentences.ends - source.sentences.starts + 2)
        cuts = self.cut(text, lines=source.format == "lines")
        offsets = np.searchsorted(cuts.starts, bounds)
        places = np.stack([cuts.starts, cuts.ends], 1) - np.repeat(bounds[:-1], np.diff(offsets))[:, None]
        tokens = Corpus.from_forms(Slices(text, cuts.starts, cuts.ends).column(), offsets)
        return self.divide(tokens.replace(origins=corpus.origins, source=replace(source, words=places)))

    def _rules(self) -> Rules:
        def make() -> Rules:
            built_in = Rules.of(self.language)
            return built_in.changed(self.rules_).changed(self.rules or {}) if self.rules_ or self.rules else built_in

        return self._cached("rules", (self.language, self.rules_, repr(self.rules)), make)

    def _table(self) -> Contractions:
        tables = self.contractions_, self.contractions
        return self._cached("table", tables, lambda: self.contractions_ | (self.contractions or Contractions({})))

    def _cached(self, name: str, inputs: Any, make: Callable[[], Item]) -> Item:
        """Settings can be assigned at any time, so what follows from them is kept beside them."""
        known = self._cache.get(name)
        if known is None or known[0] != inputs:
            known = inputs, make()
            self._cache = self._cache | {name: known}
        return cast(Item, known[1])

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        source = corpus.source
        if source is None or not isinstance(source.layout, Cutting) or not source.layout.provisional:
            return corpus
        if not corpus.n_words or any(map(corpus.has, corpus.layers)):
            return corpus
        segmenter = self.for_language(source.layout.language)
        if source.format != "text" or not _is_whole(source):
            return segmenter.resegment(corpus)
        text = source.sentences.text.decode().removesuffix("\n")
        again = parse_text(text, tokenized=source.layout.tokenized, segmenter=segmenter, opens=bool(source.notes[0]))
        return again.replace(origins=corpus.origins)

    def _store(self, stored: Stored) -> None:
        self._rules()  # refuses wrong ones
        stored.facts |= {
            "language": self.language,
            "rules": {name: it if isinstance(it, bool) else sorted(it) for name, it in (self.rules or {}).items()},
            "contractions": self.contractions.entries if self.contractions else {},
            "learnt_rules": self.rules_,
            "learnt_contractions": dict(sorted(self.contractions_.entries.items())),
            "learnt": self.describe(),
        }

    def _restore(self, stored: Stored) -> None:
        facts = stored.facts
        self.language, self.rules, self.rules_ = facts["language"], facts["rules"] or None, facts["learnt_rules"]
        self.contractions = Contractions(facts["contractions"]) or None
        self.contractions_ = Contractions(facts["learnt_contractions"])
        self._rules()


def _is_whole(source: Source) -> bool:
    """Whether these are all the sentences of one text, and no selection."""
    sentences = source.sentences
    in_order = np.array_equal(sentences.starts[1:], sentences.ends[:-1]) and sentences.ends[-1] == len(sentences.text)
    return bool(in_order) and not sentences.text[: sentences.starts[0]].strip()
