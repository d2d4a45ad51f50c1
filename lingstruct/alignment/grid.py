"""A part of a bitext, indexed for the alignment kernel, and the expectation step on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lingstruct._ext import alignment
from lingstruct.alignment.spelling import romanized
from lingstruct.alignment.symmetrization import symmetrized
from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.corpus import Column, Links
from lingstruct.runtime.threads import map_shards

# Chosen on the Bulgarian and Slovene development sets of XL-WA.
_SAME_SPELLING_ODDS = 1000
_CHANCE_SIMILARITY = 0.4
_NEGLIGIBLE = 0.01  # a link with a smaller posterior is not counted

_SHARD_CELLS = 1 << 19
_WIDEST_VECTOR = 16


@dataclass(frozen=True)
class Text:
    """Some pairs, of which those numbered in `kept` can be aligned. The lists have the source's entry first.

    Attributes:
        stems: those of the kept pairs' words. `numbers` gives each distinct one's number in the whole bitext.
    """

    n_pairs: int
    kept: Ints
    offsets: Ints
    stems: list[Column[str]]
    numbers: list[Ints]


@dataclass(frozen=True)
class Parameters:
    """
    keys, counts: the pairs of stems that have been linked, as `source << 32 | target` in order, and how often.
    stem_weights: for each side, (stems + 1, 2); the last row is for a new stem.
    moves: (2, N_MOVES)
    """

    keys: Ints
    counts: Floats
    stem_weights: list[Floats]
    moves: Floats

    def renumbered(self, source: Ints, target: Ints) -> "Parameters":
        """The same, with each side's stems in this order."""
        keys = np.argsort(source)[self.keys >> 32] << 32 | np.argsort(target)[self.keys & 0xFFFFFFFF]
        order = np.argsort(keys)
        weights = [
            table[np.append(stems, -1)] for table, stems in zip(self.stem_weights, (source, target), strict=True)
        ]
        return Parameters(keys[order], self.counts[order], weights, self.moves)


class Grid:
    def __init__(self, text: Text):
        self.n_pairs, self.kept, self.offsets = text.n_pairs, text.kept, text.offsets
        self.words = [numbers[stems.ids] for numbers, stems in zip(text.numbers, text.stems, strict=True)]
        (source, target), lengths = text.stems, np.diff(self.offsets)
        self.first_cell = offsets_of(np.repeat(lengths[1], lengths[0]))
        first_target = np.repeat(self.offsets[1, :-1], lengths[0])
        by_word = np.argsort(self.words[0], kind="stable")
        self.cells, pairs = alignment.index_cells(
            source.ids, target.ids, by_word, first_target, self.first_cell, len(target.values)
        )
        similarity = alignment.spelling_similarity(_letters(source.values), _letters(target.values), *pairs)
        excess = np.maximum(similarity - _CHANCE_SIMILARITY, 0)
        self.prior_odds = np.exp(excess * np.float32(np.log(_SAME_SPELLING_ODDS) / (1 - _CHANCE_SIMILARITY)))
        keys = text.numbers[0][pairs[0]].astype(np.int64) << 32 | text.numbers[1][pairs[1]]
        self.by_key = np.argsort(keys).astype(np.int32)
        self.keys = keys[self.by_key]

        order = np.lexsort(lengths)
        shard = np.cumsum(lengths.prod(axis=0)[order])[::_WIDEST_VECTOR] // _SHARD_CELLS
        self.shards = np.split(order, _WIDEST_VECTOR * (np.flatnonzero(np.diff(shard)) + 1)) if len(order) else []

    def counts(self, parameters: Parameters, n_threads: int | None) -> tuple[Ints, Floats, Floats]:
        """The keys of the pairs that are expected to be linked, how often, and the expected moves."""
        counts, move_counts = np.zeros(len(self.keys), np.float32), np.zeros(parameters.moves.shape)
        for links, posteriors, moves in self._expect(parameters, _NEGLIGIBLE, False, n_threads):
            # Agreement: both directions count a link by the product of their posteriors.
            np.add.at(counts, links[:, 2], posteriors[:, 0] * posteriors[:, 1])
            move_counts += moves
        seen = np.flatnonzero((counts := counts[self.by_key]) > 0)
        return self.keys[seen], counts[seen], move_counts

    def links(self, parameters: Parameters, threshold: float, symmetrize: str, n_threads: int | None) -> Links:
        found = list(self._expect(parameters, threshold, symmetrize != "intersect", n_threads))
        source, target, _ = np.concatenate([np.zeros((0, 3), np.int32), *(links for links, _, _ in found)]).T
        posteriors = np.concatenate([np.zeros((0, 2), np.float32), *(posteriors for _, posteriors, _ in found)])
        order = np.argsort(source, kind="stable")
        source, target, (reverse, forward) = source[order], target[order], np.minimum(posteriors[order], 1).T
        sentence = np.searchsorted(self.offsets[0], source, "right") - 1
        candidates = Links(
            offsets_of(np.bincount(self.kept[sentence], minlength=self.n_pairs)),
            (source - self.offsets[0, sentence]).astype(np.int32),
            (target - self.offsets[1, sentence]).astype(np.int32),
            forward,
        )
        return symmetrized(candidates, forward, reverse, threshold, symmetrize)

    def _expect(
        self, parameters: Parameters, threshold: float, either: bool, n_threads: int | None
    ) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Each shard's links, posteriors and move counts."""
        tables = parameters.stem_weights
        weights = self.prior_odds / np.float32(np.sqrt((len(tables[0]) - 1) * (len(tables[1]) - 1)))
        here, there = _shared(self.keys, parameters.keys)
        weights[self.by_key[here]] += parameters.counts[there]
        source, target = (table.take(ids, axis=0, mode="clip") for table, ids in zip(tables, self.words, strict=True))
        text, moves = (self.offsets, self.first_cell, self.cells), parameters.moves.astype(np.float32)
        return map_shards(
            lambda shard: alignment.posteriors(shard, *text, weights, source, target, moves, threshold, either),
            self.shards,
            n_threads,
        )


def _shared(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Where the keys that two sorted arrays share stand in each, in time that follows the shorter."""
    if len(first) > len(second):
        there, here = _shared(second, first)
        return here, there
    places = np.searchsorted(second, first)
    found = np.flatnonzero(second.take(places, mode="clip") == first)
    return found, places[found]


def _letters(stems: Sequence[str]) -> Ints:
    """(stems, STEM_LENGTH) code points of a rough Latin spelling, padded with zeros."""
    spellings = np.array(list(map(romanized, stems)), f"U{alignment.STEM_LENGTH}")
    return spellings.view(np.int32).reshape(-1, alignment.STEM_LENGTH)
