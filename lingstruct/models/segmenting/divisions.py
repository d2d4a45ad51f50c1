"""Multiword tokens as a treebank has them. A table proposes a token's words, and a classifier decides in context."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, compress, pairwise
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from lingstruct._ext import hashing, scan
from lingstruct.arrays import Ints
from lingstruct.corpus import Column, Corpus
from lingstruct.corpus.slices import Slices
from lingstruct.corpus.tagsets import UPOS
from lingstruct.features.index import FeatureIndex
from lingstruct.models.segmenting.affixes import Words, prefixes_apart, table_of
from lingstruct.models.segmenting.classifier import Examples, PlaceClassifier
from lingstruct.resources.contractions import Contractions, Proposals, words_by
from lingstruct.runtime.storage import Stored
from lingstruct.text.characters import define_characters
from lingstruct.text.normalize import normalize

if TYPE_CHECKING:
    from lingstruct.models.segmenting.gold import Gold

WHOLE, DIVIDED = 0, 1
UNSEEN, NEVER, SELDOM, MOSTLY, ALWAYS = range(5)  # how often the treebank divides a token

_FOLDS = 5
_LEAST_PREFIXED = 0.1  # of the distinct multiword tokens, for prefixes to get a step of their own
_MOST_TRIES = 30  # for each new token that a rule divides rightly; one that needs more would only cost time
_TAGS = {tag: number for number, tag in enumerate(sorted(UPOS), 2)}  # 0 is for an unseen word, and 1 for one without
_EDGES = (2, 3, 4, 5, 6, 8)  # characters


class _Tokens(NamedTuple):
    """Of a treebank, normalized and in lower case.

    Attributes:
        tagged: the words of each token, each with the number of its tag.
    """

    places: Slices
    forms: list[str]
    words: list[Words]
    tagged: list[tuple[tuple[str, int], ...]]


def trained_divisions(gold: "Gold", seed: int, n_threads: int | None) -> "list[Divisions]":
    """The steps that divide tokens: one for prefixes, if the language has many, and one for all else."""
    if not any(gold.words):
        return []
    places = Slices(gold.cuts.text, gold.cuts.starts, gold.cuts.ends)
    corpus = Corpus.from_forms(places.column(), np.array([0, len(places)]))
    forms = corpus.lowered.tolist()
    words = [own and _usable(form, own, corpus) for form, own in zip(forms, gold.words, strict=True)]
    tagged = [
        tuple((word, _TAGS.get(tag, 1)) for word, tag in zip(own or [form], tags, strict=False))
        for form, own, tags in zip(forms, words, gold.tags, strict=True)
    ]
    tokens, steps = _Tokens(places, forms, words, tagged), []
    divided = {(form, own) for form, own in zip(forms, words, strict=True) if own}
    apart = prefixes_apart(divided)
    if len(apart) > _LEAST_PREFIXED * len(divided):
        halves = [apart.get((form, own), ((), own)) for form, own in zip(forms, words, strict=True)]
        steps.append(Divisions.trained(tokens._replace(words=[first for first, _ in halves]), True, seed, n_threads))
        rests = [first[-1] if first else form for form, (first, _) in zip(forms, halves, strict=True)]
        tokens = tokens._replace(forms=rests, words=[second for _, second in halves])
    return [*steps, Divisions.trained(tokens, False, seed, n_threads)] if any(tokens.words) else steps


def _usable(form: str, words: Words, corpus: Corpus) -> Words:
    """No words, if a table cannot hold them."""
    if len(words) < 2 or not all(it.split() == [it] and it != "_" and "*" not in it for it in (form, *words)):
        return ()
    return tuple(corpus.lower(normalize(word)) for word in words)


@dataclass(frozen=True, eq=False)
class Divisions:
    """Divides tokens by their endings, or with `at_start` by their beginnings.

    Attributes:
        known: the hashes of the treebank's tokens and words.
        facts: (known + 1, 2) how often each is divided, and its usual tag. The last row is for all others.
    """

    table: Contractions
    at_start: bool
    known: FeatureIndex
    facts: Ints
    classifier: PlaceClassifier | None = None

    @classmethod
    def trained(cls, tokens: _Tokens, at_start: bool, seed: int, n_threads: int | None) -> Self:
        """Each fifth of the text is read by the others' table, so the classifier learns how far to trust one."""
        pairs, forms = list(zip(tokens.forms, tokens.words, strict=True)), Column.of(tokens.forms)
        seen, tagged = Counter(pairs), Counter(chain.from_iterable(tokens.tagged))
        folds, labels, entries = [], [], []
        for first, last in pairwise(np.linspace(0, len(pairs), _FOLDS + 1, dtype=int).tolist()):
            own = Counter(chain.from_iterable(tokens.tagged[first:last]))
            rest = cls._untrained(seen - Counter(pairs[first:last]), tagged - own, at_start)
            fold = Corpus.from_forms(forms.take(slice(first, last)), np.array([0, last - first]))
            found = rest.table.proposals(fold)
            if len(found.tokens):
                found = found._replace(tokens=first + found.tokens)
                folds.append(rest._examples(found, tokens.places, lines=False))
                labels += [DIVIDED if tokens.words[token] else WHOLE for token in found.tokens.tolist()]
                entries += [found.entries[choice][0] for choice in found.choices.tolist()]
        whole = cls._untrained(seen, tagged, at_start)
        tried, right = Counter(entries), Counter(compress(entries, labels))
        useful = {it: words for it, words in whole.table.listed if tried[it] < _MOST_TRIES * (right[it] + 1)}
        whole = replace(whole, table=Contractions(useful))
        defaults = [label for _, by_default in folds for label in by_default.tolist()]
        if labels == defaults:
            return whole
        examples = Examples(np.concatenate([keys for keys, _ in folds]), np.array(defaults), np.arange(len(labels) + 1))
        classifier = PlaceClassifier.trained("multiword tokens", examples, np.array(labels), 2, seed, n_threads)
        return replace(whole, classifier=classifier)

    @classmethod
    def _untrained(cls, seen: Counter[tuple[str, Words]], tagged: Counter[tuple[str, int]], at_start: bool) -> Self:
        whole, divided = Counter[str](), Counter[str]()
        for (token, words), count in seen.items():
            (divided if words else whole)[token] += count
        tags = {word: tag for (word, tag), _ in reversed(tagged.most_common())}
        known = list({*whole, *divided, *tags})
        facts = np.array([*((_how_often(divided[it], whole[it]), tags.get(it, 0)) for it in known), (UNSEEN, 0)])
        keys, order = np.unique(hashing.hash_strings(known), return_index=True)
        return cls(table_of(seen, at_start), at_start, FeatureIndex(keys), facts[np.append(order, -1)].astype(np.uint8))

    def split(self, corpus: Corpus, overruled: Contractions | None) -> Corpus:
        """Raw text with its multiword tokens divided, but for those that the table `overruled` has an entry for."""
        found = self.table.proposals(corpus)
        if overruled:
            found = found.where(~overruled.covers(found.forms, corpus.spelling)[found.choices])
        if not len(found.tokens) or corpus.source is None:
            return corpus
        keys, labels = self._examples(found, corpus.source.joined(corpus.lengths), corpus.source.format == "lines")
        if self.classifier is not None:
            labels = self.classifier.kernel.labels(keys, labels)
        return found.where(labels == DIVIDED).divided(corpus)

    def _examples(self, found: Proposals, tokens: Slices, lines: bool) -> tuple[Ints, Ints]:
        """For each proposal, the keys of its form and of the place where it ends; and its label by default."""
        define_characters(tokens.text)
        forms, entries = found.lowered, [entry for entry, _ in found.entries]
        parts = [words_by(*entry, form) for entry, form in zip(found.entries, forms, strict=True)]
        hosts = [words[-1 if self.at_start else 0] for words in parts]
        often, tags = self.facts.take(self.known.find_names(forms + hosts), axis=0).T.tolist()
        names = map(self._features, forms, entries, parts, often, tags[len(forms) :])
        own = hashing.hash_strings(list(chain.from_iterable(names))).reshape(len(forms), -1)
        keys = scan.token_features(tokens.text, tokens.starts, tokens.ends, found.tokens, lines, own, found.choices)
        return keys, np.array([DIVIDED if it >= MOSTLY else WHOLE for it in often], np.uint8).take(found.choices)

    def _features(self, form: str, entry: str, words: list[str], often: int, tag: int) -> list[str]:
        """`tag` is that of the host, on which the other words lean."""
        host, clitic = (words[-1], words[0]) if self.at_start else (words[0], words[-1])
        edges = [form[:size] if self.at_start else form[-size:] for size in _EDGES]
        evidence = f"{often} {tag > 0}"
        return [
            f"form {form}",
            f"entry {entry}",
            f"entry {entry} {evidence}",
            f"entry {entry} {tag}",
            f"clitic {clitic} {often}",
            f"clitic {clitic} tag {tag}",
            f"often {often}",
            f"often {often} {tag}",
            f"evidence {evidence}",
            f"size {min(len(host), 10)} {evidence}",
            f"edge {edges[0]} {evidence}",
            *map("edge {} {}".format, _EDGES, edges),
        ]

    def stored(self) -> Stored:
        stored = self.classifier.stored() if self.classifier else Stored("classifier", {})
        stored.facts |= {"table": self.table.entries, "at_start": self.at_start}
        stored.arrays["known"], stored.arrays["facts"] = self.known.keys, self.facts
        return stored

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        known, facts = FeatureIndex(stored.arrays["known"]), stored.arrays["facts"]
        if facts.shape != (len(known) + 1, 2):
            raise ValueError("its words do not fit what it says of them")
        classifier = PlaceClassifier.restored(stored, 2) if stored.weights else None
        return cls(Contractions(stored.facts["table"]), bool(stored.facts["at_start"]), known, facts, classifier)


def _how_often(divided: int, whole: int) -> int:
    if not divided:
        return NEVER if whole else UNSEEN
    if not whole:
        return ALWAYS
    return MOSTLY if divided > whole else SELDOM
