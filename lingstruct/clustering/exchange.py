"""One pass of the exchange algorithm, on threads or spread over workers. Both change `classes` in place."""

from dataclasses import dataclass

import numpy as np

from lingstruct._ext.exchange import Exchange
from lingstruct.arrays import Bools, Ints, offsets_of, ranges
from lingstruct.clustering.bigrams import Bigrams
from lingstruct.runtime.threads import map_shards
from lingstruct.runtime.workers import keep, map_tasks

_BLOCKS = 32  # words of one block choose their classes at once, unaware of each other's choice
_ROUNDS = 8  # merges in a pass; with fewer, too many words move on stale counts
_EDGES_IN_A_PART, _LEAST_PARTS = 2_000_000, 4  # not by the number of workers, on which no result depends


class LocalExchange:
    def __init__(self, bigrams: Bigrams, classes: Ints, n_classes: int, sides: int, by_class: bool, n_threads: int):
        self._kernel = Exchange(bigrams.offsets, bigrams.neighbors, bigrams.counts, classes, n_classes, sides, by_class)
        self._n_threads = n_threads

    def improve(self, words: Ints) -> float:
        """Moves those of the words that gain by it. Returns the total gain."""
        return _improve(self._kernel, words, self._n_threads)


class SpreadExchange:
    """Uszkoreit and Brants (2008): each worker improves a part of the vocabulary, and then the counts are merged."""

    def __init__(self, bigrams: Bigrams, classes: Ints, n_classes: int):
        n_parts = max(len(bigrams.neighbors) // _EDGES_IN_A_PART, _LEAST_PARTS)
        self._parts = [keep(_Part.of(bigrams, np.arange(first, len(classes), n_parts))) for first in range(n_parts)]
        self._classes, self._n_classes, self._n_parts = classes, n_classes, n_parts

    def improve(self, words: Ints) -> float:
        gain = 0.0
        for turn in range(_ROUNDS):
            movers = np.zeros(len(self._classes), bool)
            movers[words[words // self._n_parts % _ROUNDS == turn]] = True
            shared = keep(self._classes), self._n_classes
            table = sum(map_tasks(_Part.class_counts, self._parts, *shared))
            for moved, classes, gained in list(map_tasks(_Part.improve, self._parts, *shared, table, movers)):
                self._classes[moved] = classes
                gain += gained
        return gain


@dataclass(frozen=True)
class _Part:
    """The bigrams of some words, with `words` listing those and their neighbours, which have empty lists."""

    words: Ints
    offsets: Ints
    neighbors: Ints
    counts: Ints

    @classmethod
    def of(cls, bigrams: Bigrams, own: Ints) -> "_Part":
        starts, middles, ends = (bigrams.offsets[2 * own + side] for side in range(3))
        edges = ranges(starts, ends - starts)
        words, numbers = np.unique(np.append(own, bigrams.neighbors[edges]), return_inverse=True)
        sizes = np.zeros((len(words), 2), np.int64)
        sizes[numbers[: len(own)]] = np.column_stack([middles - starts, ends - middles])
        return cls(words, offsets_of(sizes.ravel()), numbers[len(own) :].astype(np.int32), bigrams.counts[edges])

    def class_counts(self, classes: Ints, n_classes: int) -> Ints:
        return self._kernel(classes[self.words], n_classes, None).class_counts()

    def improve(self, classes: Ints, n_classes: int, table: Ints, movers: Bools) -> tuple[Ints, Ints, float]:
        """The part's own movers, their new classes, and the gain as far as this part can see."""
        chosen = np.flatnonzero(movers[self.words] & (np.diff(self.offsets[::2]) > 0)).astype(np.int32)
        gain = _improve(self._kernel(classes := classes[self.words], n_classes, table), chosen, 1)
        return self.words[chosen], classes[chosen], gain

    def _kernel(self, classes: Ints, n_classes: int, table: Ints | None) -> Exchange:
        return Exchange(self.offsets, self.neighbors, self.counts, classes, n_classes, 2, True, table)


def _improve(exchange: Exchange, words: Ints, n_threads: int) -> float:
    gain = 0.0
    for first in range(min(_BLOCKS, len(words))):
        block = words[first::_BLOCKS]
        shards = [block[start::n_threads] for start in range(n_threads)]
        proposals = np.empty_like(block)
        for start, classes in enumerate(map_shards(exchange.propose, shards, n_threads)):
            proposals[start::n_threads] = classes
        gain += exchange.move(block, proposals).sum()
    return float(gain)
