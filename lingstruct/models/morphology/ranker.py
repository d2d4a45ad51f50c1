"""Chooses the edit script for an unseen word: a log-linear model in the manner of Lemming (Müller et al. 2015)."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lingstruct._ext.hashing import hash_strings
from lingstruct.arrays import Bools, Floats, Ints, offsets_of
from lingstruct.features.matrices import Dropout, Precomputed, SparseMatrix, items_of
from lingstruct.learn.lattice import Weights
from lingstruct.learn.objective import Gradients
from lingstruct.models.morphology.casing import Word
from lingstruct.models.morphology.edits import Edit
from lingstruct.models.morphology.lemma_table import Table

TABLE = "edits"
ANY_TAG = ""

_MOST_EDITS = 25  # that are tried for one tag and ending
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Candidate(NamedTuple):
    edit: int
    lemma: str
    support: int  # the other words with this tag that took the edit


class EditIndex:
    """The edits that fit a word. `counts[tag][edit]` is the number of distinct words that took it."""

    def __init__(self, edits: Sequence[Edit], counts: Mapping[str, Mapping[int, int]]):
        self._by_ending: dict[str, dict[str, list[tuple[int, Edit, int]]]] = {}
        for tag, tally in counts.items():
            endings = self._by_ending[tag] = defaultdict(list)
            for number in sorted(tally, key=lambda number: (-tally[number], number)):
                if len(found := endings[edits[number].old[-1]]) < _MOST_EDITS:
                    found.append((number, edits[number], tally[number]))
        self._longest = {tag: max(map(len, endings), default=0) for tag, endings in self._by_ending.items()}

    def candidates(self, word: Word, own: Sequence[int] = ()) -> list[Candidate]:
        """One for each lemma. In training, the word's `own` edits are left out of the counts."""
        lower, tag = word.lower, word.tag if word.tag in self._by_ending else ANY_TAG
        endings = self._by_ending[tag]
        found = {lower: Candidate(0, lower, 0)}
        for start in range(max(len(lower) - self._longest[tag], 0), len(lower) + 1):
            for number, edit, count in endings.get(lower[start:], ()):
                count -= number in own
                if count and (lemma := edit.apply(lower)) and (lemma not in found or count > found[lemma].support):
                    found[lemma] = Candidate(number, lemma, count)
        return list(found.values())


def evidence_names(lower: str, tag: str, lemma: str) -> tuple[str, str, str]:
    """What the table counts: the words that have this lemma with this tag, and with any; this word with this lemma."""
    return f"lemma\t{tag}\t{lemma}", f"lemma\t\t\t{lemma}", f"pair\t{lower}\t{lemma}"


def feature_rows(
    words: Sequence[Word],
    candidates: Sequence[Sequence[Candidate]],
    table: Table,
    hash_bits: int,
    own: Bools | None = None,
    hidden: Bools | None = None,
) -> SparseMatrix:
    """A row of features for each candidate.

    Args:
        own: in training, the candidates that the table counts for their own word.
        hidden: in training, those of whose lemma the table is to know nothing.
    """
    owners = np.repeat(np.arange(len(words)), list(map(len, candidates)))
    pairs = [(word, candidate) for word, found in zip(words, candidates, strict=True) for candidate in found]
    names = [name for word, it in pairs for name in evidence_names(word.lower, word.tag, it.lemma)]
    counts = table.find(names).reshape(-1, 3).clip(0)
    is_word, in_text = (table.find([f"{kind}\t{it.lemma}" for _, it in pairs]) >= 0 for kind in ("word", "text"))
    if own is not None:
        counts -= own[:, None]
        counts[hidden], is_word[hidden] = 0, False
    is_word |= in_text
    of_lemmas = [
        name
        for (word, it), seen, occurs in zip(pairs, counts.clip(0, 3).tolist(), is_word.tolist(), strict=True)
        for name in _lemma_features(word, it, seen, occurs and it.lemma != word.lower)
    ]
    of_words = hash_strings([name for word in words for name in _word_features(word)]).reshape(len(words), -1)
    edits = np.array([it.edit + 1 for _, it in pairs], np.uint64)[:, None]
    keys = np.hstack([(of_words[owners] ^ edits * _MIX) * _MIX, hash_strings(of_lemmas).reshape(len(pairs), -1) * _MIX])
    return SparseMatrix.of_templates((keys >> np.uint64(64 - hash_bits)).astype(np.int32).ravel(), len(pairs))


def _word_features(word: Word) -> Iterator[str]:
    """Each is joined with the candidate's edit."""
    lower, tag, details = word.lower, word.tag, word.details
    yield from ("", f"tag {tag}", f"details {tag} {details}", f"capital {tag} {word.form[:1].isupper()}")
    yield from (f"length {tag} {min(len(lower), 12)}", f"prefix1 {lower[:1]}", f"prefix2 {lower[:2]}")
    yield from (f"prefix3 {lower[:3]}", f"ending2 {details} {lower[-2:]}", f"ending3 {details} {lower[-3:]}")
    for size in range(1, 8):
        yield f"suffix{size} {lower[-size:]}"


def _lemma_features(word: Word, it: Candidate, seen: list[int], is_word: bool) -> list[str]:
    with_tag, anywhere, paired = seen
    lemma, tag, unchanged = it.lemma, word.tag, it.edit == 0
    return [
        f"count {it.support.bit_length()}",
        f"known {with_tag} {unchanged}",
        f"known {with_tag > 0} {tag} {min(len(lemma), 5)}",
        f"known anywhere {with_tag > 0} {anywhere} {min(len(lemma), 5)}",
        f"paired {paired > 0} {tag} {unchanged}",
        f"is word {is_word} {tag}",
        f"lemma length {tag} {min(len(lemma), 12)}",
        f"lemma suffix1 {tag} {lemma[-1:]}",
        f"lemma suffix2 {tag} {lemma[-2:]}",
        f"lemma suffix3 {tag} {lemma[-3:]}",
        f"lemma suffix4 {tag} {lemma[-4:]}",
        f"lemma prefix2 {tag} {lemma[:2]}",
        f"stem {it.edit} {lemma[-3:]}",
        f"unchanged {unchanged} {tag} {word.details}",
    ]


def best_candidates(scores: Floats, candidates: Sequence[Sequence[Candidate]]) -> list[Candidate]:
    remaining = iter(scores.ravel().tolist())
    return [max(found, key=lambda _: next(remaining)) for found in candidates]


@dataclass(frozen=True)
class Ranking:
    """The log loss of choosing one of the `right` candidates. An example is a word, whose items are its candidates."""

    features: Precomputed
    right: Bools

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.features.offsets)

    def differentiate(
        self, sentences: Ints, weights: Weights, scale: float, dropout: Dropout
    ) -> tuple[float, Callable[[Gradients], None]]:
        matrix, sizes = self.features.select(sentences, dropout), self.sizes[sentences]
        scores, starts = matrix.dot(weights[TABLE], scale).ravel(), offsets_of(sizes)[:-1]
        right = self.right[items_of(self.features.offsets, sentences)]

        def expect(scores: Floats) -> tuple[float, Floats]:
            totals = np.logaddexp.reduceat(scores, starts)
            return float(totals.sum()), np.exp(scores - np.repeat(totals, sizes))

        (searched, expected), (fitting, given) = expect(scores), expect(np.where(right, scores, -np.inf))
        return searched - fitting, lambda gradients: matrix.accumulate((expected - given)[:, None], gradients[TABLE])
