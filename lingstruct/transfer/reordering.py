"""Puts parsed source sentences into the word order of their translations.

An aligner that has seen little text links rare words by their places, so it takes the target's order to be the
source's: the verb that ends a clause is linked to the source's object. After reordering, that guess is right.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.corpus import Column, Corpus
from lingstruct.transfer.anchors import anchored_arcs
from lingstruct.transfer.projection import Projection, heads_of

_PRIOR_ARCS = 3  # imagined arcs of each kind that keep their direction
_LEAST_FLIPPED = 0.45  # below a half, since the mistakes of the source parser and the anchors favour no change
_PRONOUNS, _PREDICATES = ("PRON",), ("VERB", "AUX", "ADJ")


@dataclass(frozen=True)
class Reordering:
    """For each kind of source arc, how far after its head (or, if negative, before it) the translation has it."""

    offsets: dict[str, float]

    @classmethod
    def learn(cls, projection: Projection) -> Self:
        words, distances = anchored_arcs(projection)
        kinds, offsets = _kinds(projection.source).take(words).compact(), {}
        for number, kind in enumerate(kinds.values):
            found, side = distances[kinds.ids == number], 1 if kind.endswith("after") else -1
            if np.sum(found * side < 0) > _LEAST_FLIPPED * (len(found) + _PRIOR_ARCS):
                side = -side
            on_that_side = abs(found[found * side > 0])
            offsets[kind] = side * (float(np.exp(np.log(on_that_side).mean())) if len(on_that_side) else 1)
        return cls(offsets)

    def order(self, parsed: Corpus) -> Ints:
        """The words in their new order. Only a head that has a dependent to move to its other side is touched."""
        words, heads, kinds = np.arange(parsed.n_words), heads_of(parsed), _kinds(parsed)
        before = np.where(heads >= 0, words - heads, 0)
        learnt = np.array([self.offsets.get(kind, np.nan) for kind in kinds.values])[kinds.ids]
        flipped = learnt * before < 0
        touched = np.isin(heads, heads[flipped])
        return _linearized(
            parsed, np.where(touched & ~np.isnan(learnt), learnt, before), np.where(flipped, -1, 1) * words
        )


def _kinds(parsed: Corpus) -> Column[str]:
    """Each word's kind of arc: its relation, what it joins, and its direction."""
    relations, heads = parsed.deprels.strings(), heads_of(parsed)
    pronoun, predicate = (parsed.upos.indices(tags) >= 0 for tags in (_PRONOUNS, _PREDICATES))
    ids = 8 * relations.ids + 4 * pronoun + 2 * predicate[heads] + (np.arange(parsed.n_words) > heads)
    names = [
        f"{relation} {dependent} {head} {side}"
        for relation in relations.values
        for dependent in ("word", "pronoun")
        for head in ("nominal", "predicate")
        for side in ("before", "after")
    ]
    return Column(ids, names)


def _linearized(parsed: Corpus, offsets: Floats, ties: Ints) -> Ints:
    """The order in which each subtree is unbroken, and dependents lie around their head as their offsets do."""
    words, heads = np.arange(parsed.n_words), heads_of(parsed)
    levels, sizes = [np.flatnonzero(heads < 0)], np.ones(parsed.n_words, np.int64)
    while len(below := np.flatnonzero(np.isin(heads, levels[-1]))):
        levels.append(below)
    if sum(map(len, levels)) < parsed.n_words:  # a cycle
        return words
    for level in levels[:0:-1]:
        np.add.at(sizes, heads[level], sizes[level])

    # Each word is a member twice: as a subtree, of its head's phrase or of the sentence; and alone, of its own.
    phrases = np.concatenate([np.where(heads < 0, parsed.n_words + parsed.sentence_of_word, heads), words])
    members = np.lexsort((np.append(ties, words), np.append(offsets, np.zeros(parsed.n_words)), phrases))
    ends = offsets_of(np.append(sizes, np.ones(parsed.n_words, np.int64))[members])
    within = np.empty(len(members), np.int64)
    within[members] = ends[:-1] - ends[np.searchsorted(phrases[members], phrases[members])]
    starts = parsed.offsets[parsed.sentence_of_word] + within[words]
    for level in levels[1:]:
        starts[level] = starts[heads[level]] + within[level]
    return np.argsort(starts + within[parsed.n_words :])
