"""The first stage of a pipeline."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np

from lingstruct._ext import scan
from lingstruct.corpus import Bitext, Corpus, Links
from lingstruct.corpus.raw import RAW_FORMATS, cut_again, parse_lines, parse_text, words_again
from lingstruct.corpus.slices import Slices
from lingstruct.errors import InputWarning
from lingstruct.languages import language_code
from lingstruct.models.model import Model, origins
from lingstruct.models.segmenting.boundaries import Boundaries, divided_words
from lingstruct.models.segmenting.divisions import Divisions, trained_divisions
from lingstruct.resources import Contractions
from lingstruct.runtime.storage import Stored
from lingstruct.text.cuts import Cuts, scanned, with_runs_divided
from lingstruct.text.normalize import without_surrogates
from lingstruct.text.rules import Rules

if TYPE_CHECKING:  # the modules that learn are imported when they do, so that models load quickly
    from lingstruct.models.segmenting.gold import Gold

Item = TypeVar("Item")

_ENOUGH_EXAMPLES = 10  # of a token, for its context to decide whether it is divided


@dataclass(kw_only=True, eq=False, repr=False)
class Segmenter(Model):
    """Cuts raw text into sentences, tokens and words.

    It works as it is, by Unicode's properties. `learn` adds what raw text shows of a language, and
    `learn_contractions` what a bitext shows. `fit` trains it on a treebank, on top of all that.

    Args:
        language: a tag such as `en`, which brings in the built-in rules of that language, if there are any.
        rules: your own rules, as in `{"abbreviations": ["kl."], "not proclitics": ["d'"]}`. They overrule all others.
        contractions: your own table of tokens that stand for several words. It overrules any other.
        seed: one seed gives one model, whatever the number of threads.
        n_threads: by default, the cores available.

    Attributes:
        rules_, contractions_: what was learnt from text.
        boundaries_, divisions_: what was trained, if the rules left anything to correct.
    """

    kind = "segmenter"

    language: str | None = None
    rules: Mapping[str, Any] | None = None
    contractions: Contractions | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        self.trained_on_ = []
        self.rules_: dict[str, Any] = {}
        self.contractions_ = Contractions({})
        self.boundaries_: Boundaries | None = None
        self.divisions_: list[Divisions] = []
        self._trained_rules: Rules | None = None  # those that the classifier corrects
        self._without_icu = False
        self._cache: dict[str, tuple[Any, Any]] = {}

    def learn(self, texts: Corpus | Sequence[Corpus]) -> Self:
        """Learns clitics, abbreviations and ordinals from raw text, best read with a sentence on each line."""
        from lingstruct.models.segmenting.abbreviations import find_abbreviations
        from lingstruct.models.segmenting.clitics import find_clitics
        from lingstruct.models.segmenting.sample import Sample

        texts = [texts] if isinstance(texts, Corpus) else texts
        if isinstance(texts, str) or not all(isinstance(text, Corpus) for text in texts):
            raise TypeError("learn takes raw text as a Corpus, or a list of them: see ls.read and Corpus.from_text")
        sample, built_in = Sample.of(texts), Rules.of(self.language)
        found: dict[str, Any] = find_clitics(sample)
        found |= find_abbreviations(sample, built_in.proclitics.union(found.get("proclitics", [])))
        if built_in.split_hyphens:  # then the built-in rules know better which words are whole
            found.pop("words", None)
        self.rules_ = Rules().changed(found).to_data()
        self.boundaries_ = self._trained_rules = None
        self.record([dict(record) for text in texts for record in text.origins], add=True)
        return self

    def learn_contractions(self, bitext: Bitext, links: Links) -> Self:
        """Learns multiword tokens, such as `del` for `de el`, from a bitext whose source side has UPOS tags.

        Args:
            links: of this bitext, whose target side this segmenter has cut.
        """
        from lingstruct.models.segmenting.fusions import find_contractions

        if not bitext.source.has("upos"):
            raise ValueError("the source side of the bitext has no UPOS tags; annotate it first")
        self.contractions_ = Contractions(find_contractions(bitext, links))
        return self

    def fit(self, treebank: Corpus, *, dev: Corpus | None = None) -> Self:
        """Trains on the sentences, tokens and multiword tokens of CoNLL-U. A few corrected sentences will do.

        A corpus from any other format, or from lists, says nothing of its raw text and changes nothing.

        Args:
            dev: is not needed, and is taken only as every stage of a pipeline takes it.
        """
        from lingstruct.models.segmenting.gold import NO_SPACING, Gold, shows_spacing

        if not isinstance(treebank, Corpus):
            raise TypeError("a segmenter is trained on a Corpus that ls.read has read from CoNLL-U")
        if treebank.source is None or treebank.source.format != "conllu":
            return self
        gold = Gold.of(treebank)
        self.divisions_ = trained_divisions(gold, self.seed, self.n_threads)
        self.contractions_ = _in_agreement(self.contractions_, gold)
        self.record(origins(treebank), add=True)
        if not shows_spacing(treebank):
            warnings.warn(f"{NO_SPACING}; it learns only multiword tokens", InputWarning, stacklevel=2)
            return self
        rules = Rules.of(self.language).changed(self.rules_)
        rules = rules.changed({"divided": divided_words(scanned(gold.cuts.text, rules), gold)})
        cuts = with_runs_divided(scanned(gold.cuts.text, rules), warn=False)
        self.boundaries_, self._trained_rules = Boundaries.trained(cuts, gold, self.seed, self.n_threads), rules
        self._without_icu = not find_spec("icu4py") and bool(cuts.has(scan.RUN).mean() > 0.1)
        return self

    def describe(self) -> dict[str, Any]:
        """What was learnt and is in force, as JSON values, in the terms in which it can be overruled."""
        in_force = self._rules().to_data()
        found: dict[str, Any] = {
            name: it if isinstance(it, bool) else [entry for entry in it if entry in in_force[name]]
            for name, it in self.rules_.items()
            if name in in_force
        }
        table = self._table().entries
        found["contractions"] = {it: " ".join(table[it]) for it in self.contractions_.entries if len(table[it]) > 1}
        found["exceptions_to_the_rules"] = len(self.boundaries_.signatures) if self.boundaries_ else 0
        found["multiword_tokens"] = sum(len(it.table) for it in self.divisions_)
        return {name: value for name, value in found.items() if value}

    def segment(self, text: str, *, lines: bool = False, tokenized: bool = False) -> Corpus:
        """The sentences and words of a text. A blank line always ends a sentence.

        Args:
            lines: each line is a sentence.
            tokenized: spaces alone divide the tokens.
        """
        if not isinstance(text, str):
            raise TypeError(f"segment takes a string; got {text!r:.60}")
        text = without_surrogates(text)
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
        if self.boundaries_ is None or self._trained_rules is None:
            return with_runs_divided(scanned(text, self._rules(), lines=lines))
        by_rules = scanned(text, self._trained_rules, lines=lines)
        # A classifier that learnt a script without ICU's help must not be given it now.
        cuts = by_rules if self._without_icu else with_runs_divided(by_rules)
        cuts = self.boundaries_.corrected(cuts, lines)
        if not self.rules:
            return cuts
        own = scanned(text, self._rules(), lines=lines)
        places = np.union1d(own.starts, by_rules.starts)
        places = places[own.labels(places) != by_rules.labels(places)]
        return cuts.relabelled(places, own.labels(places))

    def divide(self, corpus: Corpus) -> Corpus:
        """Raw text with each multiword token divided into its words, which share its place in the text."""
        if corpus.source is None or corpus.source.format not in RAW_FORMATS:
            return corpus
        for divisions in self.divisions_:
            corpus = divisions.split(corpus, self.contractions)
        table = self._table()
        return table.split(corpus) if table else corpus

    def resegment(self, corpus: Corpus) -> Corpus:
        """The same sentences of raw text, without annotation, in this segmenter's words. Words that were given stay."""
        return words_again(corpus, self)

    def _rules(self) -> Rules:
        def make() -> Rules:
            learnt = self._trained_rules or Rules.of(self.language).changed(self.rules_)
            return learnt.changed(self.rules or {})

        return self._cached("rules", (self.language, self.rules_, self._trained_rules, repr(self.rules)), make)

    def _table(self) -> Contractions:
        tables = self.contractions_, self.contractions
        return self._cached("table", tables, lambda: self.contractions_ | (self.contractions or Contractions({})))

    def _cached(self, name: str, inputs: Any, make: Callable[[], Item]) -> Item:
        """Settings can be assigned at any time, so what follows from them is kept beside them."""
        known = self._cache.get(name)
        if known is None or known[0] != inputs:
            self._cache[name] = known = inputs, make()  # in place, for the model that this one is a copy of
        return cast(Item, known[1])

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        return cut_again(corpus, self)

    def _store(self, stored: Stored) -> None:
        self._rules()  # refuses wrong ones
        stored.facts |= {
            "language": self.language,
            "rules": {name: it if isinstance(it, bool) else sorted(it) for name, it in (self.rules or {}).items()},
            "contractions": self.contractions.entries if self.contractions else {},
            "learnt_rules": self.rules_,
            "learnt_contractions": dict(sorted(self.contractions_.entries.items())),
            "learnt": self.describe(),
            "trained_rules": self._trained_rules and self._trained_rules.to_data(),
            "learnt_without_icu": self._without_icu,
            "seed": self.seed,
        }
        stored.parts = {"prefixes" if it.at_start else "divisions": it.stored() for it in self.divisions_}
        if self.boundaries_ is not None:
            stored.parts["boundaries"] = self.boundaries_.stored()

    def _restore(self, stored: Stored) -> None:
        facts = stored.facts
        self.language, self.rules, self.rules_ = facts["language"], facts["rules"] or None, facts["learnt_rules"]
        self.contractions = Contractions(facts["contractions"]) or None
        self.contractions_ = Contractions(facts["learnt_contractions"])
        self.seed, self._without_icu = facts["seed"], facts["learnt_without_icu"]
        if facts["trained_rules"] is not None:
            self._trained_rules = Rules().changed(facts["trained_rules"])
        if "boundaries" in stored.parts:
            self.boundaries_ = Boundaries.restored(stored.parts["boundaries"])
        parts = [stored.parts[name] for name in ("prefixes", "divisions") if name in stored.parts]
        self.divisions_ = list(map(Divisions.restored, parts))
        self._rules()


def _in_agreement(table: Contractions, gold: "Gold") -> Contractions:
    """The table without the tokens of which the treebank knows better.

    A token that is listed by name has one vote of its own: French `des` is seen whole now and then.
    """
    if not table:
        return table
    tokens = Corpus.from_forms(Slices(gold.cuts.text, gold.cuts.starts, gold.cuts.ends).column(), np.zeros(1, int))
    covered = table.proposals(tokens).tokens
    forms = tokens.lowered.take(covered).compact()
    n_divided = np.bincount(forms.ids, [bool(gold.words[it]) for it in covered.tolist()], len(forms.values))
    outvoted = [
        token
        for token, divided, total in zip(forms.values, n_divided.tolist(), forms.counts().tolist(), strict=True)
        if token not in table.entries or total >= _ENOUGH_EXAMPLES or total - divided > divided + 1
    ]
    return table | Contractions({token: token for token in outvoted if "*" not in token and " " not in token})
