"""Word alignment by two HMMs, one for each direction, that are trained to agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Self

import numpy as np

from lingstruct._ext import alignment
from lingstruct.alignment.grid import Grid, Parameters, Text
from lingstruct.arrays import Bools, Floats, Ints, shards_of
from lingstruct.corpus import Bitext, Links
from lingstruct.errors import InputError, NotFittedError
from lingstruct.runtime.checkpoints import Stage
from lingstruct.runtime.progress import task
from lingstruct.runtime.storage import Stored
from lingstruct.runtime.threads import thread_count
from lingstruct.runtime.workers import Kept, keep, map_tasks
from lingstruct.tally import Tally

MAX_WORDS = 256  # a side; time and memory grow with the product of a pair's lengths

# Chosen on the Bulgarian and Slovene development sets of XL-WA.
_WARM_UP_SHARE = 0.5  # of the passes learn the lexicon alone, before moves and unlinked words
_NULL_WEIGHT = 0.1
_FIRST_LEAP = 0.65
_DISCOUNT = 0.9  # about what one sentence adds to a count, so a chance pairing cannot confirm itself
_NEVER_SEEN = 0.01  # a count that keeps every move and null word possible

GRID_CELLS = 20_000_000  # pairs of words; all grids but the first wait on disk, or on workers


class Aligner:
    """Finds which words of a sentence and its translation correspond, with no training data but the text.

    Words are compared by their first five letters, in lower case. Pairs with an empty side, or a side of
    more than `MAX_WORDS` words, get no links. The result is the same for any number of threads.

    Args:
        passes: rounds of expectation maximization.
    """

    def __init__(self, *, passes: int = 6, n_threads: int | None = None):
        if passes < 1:
            raise ValueError(f"passes must be at least 1; got {passes!r}")
        thread_count(n_threads)
        self.passes, self.n_threads = passes, n_threads
        self._parameters: Parameters | None = None

    @staticmethod
    def alignable(bitext: Bitext) -> Bools:
        """(pairs,) whether both sides have from 1 to `MAX_WORDS` words. The other pairs are skipped."""
        lengths = np.stack([bitext.source.lengths, bitext.target.lengths])
        return np.asarray(((lengths > 0) & (lengths <= MAX_WORDS)).all(axis=0))

    def fit(self, bitext: Bitext | Iterable[Bitext]) -> Self:
        """Trains on a bitext, or on a stream of its parts."""
        self._train([bitext] if isinstance(bitext, Bitext) else bitext)
        return self

    def align(self, bitext: Bitext, threshold: float = 0.5) -> Links:
        """The links whose posterior exceeds `threshold` in both directions. The text may be new."""
        _check_threshold(threshold)
        if self._parameters is None:
            raise NotFittedError("this Aligner is not trained; call fit first")
        grids = (keep(text, Grid) for text in _Stems(self._known).texts([bitext]))
        return Links.concatenate(list(self._links(grids, threshold)))

    def fit_align(self, bitext: Bitext, threshold: float = 0.5) -> Links:
        """The same as `fit(bitext).align(bitext, threshold)`, but indexes the text only once."""
        return Links.concatenate(list(self.fit_align_stream([bitext], threshold)))

    def fit_align_stream(self, parts: Iterable[Bitext], threshold: float = 0.5) -> Iterator[Links]:
        """`fit_align` for a bitext that is read once, in parts. Yields the links of one run of pairs after another."""
        _check_threshold(threshold)
        return self._links(self._train(parts), threshold)

    def _links(self, grids: Iterable[Kept], threshold: float) -> Iterator[Links]:
        return map_tasks(Grid.links, grids, self._parameters, threshold, self.n_threads, n_threads=1)

    def _train(self, parts: Iterable[Bitext]) -> list[Kept]:
        stems = _Stems([[], []])
        with task("Indexing the bitext"):
            grids = [keep(text, Grid, on_disk=number > 0) for number, text in enumerate(stems.texts(parts))]
        if not stems.frequencies[0].any():
            raise InputError(
                f"no sentence pair has from 1 to {MAX_WORDS} words on both sides; give one sentence a line"
            )
        counts, done = _Counts(np.zeros(0, np.int64), np.zeros(0, np.float32), _first_moves()), 0
        stage = Stage("align", self.passes, *stems.frequencies)
        if saved := stage.load():
            counts, done = _Counts(**saved.arrays), saved.facts["passes"]
        with task("Aligning words", (self.passes - done) * len(grids)) as advance:
            while done < self.passes:
                warm = done >= _WARM_UP_SHARE * self.passes
                parameters = counts.parameters(stems.frequencies, warm)
                tally, moves = Tally(np.float32), np.full(counts.moves.shape, _NEVER_SEEN)
                for keys, links, moved in map_tasks(Grid.counts, grids, parameters, self.n_threads, n_threads=1):
                    tally.add(keys, links)
                    moves += moved
                    advance(1)
                counts = _Counts(*tally.totals(), moves / moves.sum(axis=1, keepdims=True) if warm else counts.moves)
                done += 1
                stage.save(partial(Stored, "aligner", {"passes": done}, arrays=vars(counts)))
        self._parameters = counts.parameters(stems.frequencies, warm=True)
        self._known = [list(numbers) for numbers in stems.numbers]
        return grids


class _Stems:
    """Numbers and counts the stems of each side, as the text goes by."""

    def __init__(self, known: list[list[str]]):
        self.numbers = [defaultdict(count(len(side)).__next__, zip(side, count())) for side in known]
        self.frequencies: list[Ints] = [np.zeros(0, np.int64)] * 2

    def texts(self, parts: Iterable[Bitext]) -> Iterator[Text]:
        for bitext in parts:
            usable = Aligner.alignable(bitext)
            cells = bitext.source.lengths * bitext.target.lengths * usable
            for pairs in shards_of(cells, GRID_CELLS) or [np.zeros(0, np.int64)]:
                sides = [side.select(pairs[usable[pairs]]) for side in (bitext.source, bitext.target)]
                stems = [side.normalized.map(lambda word: word.casefold()[: alignment.STEM_LENGTH]) for side in sides]
                numbers: list[Ints] = []
                for side, (known, column) in enumerate(zip(self.numbers, stems, strict=True)):
                    numbers.append(np.fromiter(map(known.__getitem__, column.values), np.int32))
                    self.frequencies[side] = np.pad(old := self.frequencies[side], (0, len(known) - len(old)))
                    self.frequencies[side][numbers[-1]] += column.counts()
                offsets = np.stack([side.offsets for side in sides])
                yield Text(len(pairs), np.flatnonzero(usable[pairs]), offsets, stems, numbers)


@dataclass(frozen=True)
class _Counts:
    """What a pass has counted, laid out as in `Parameters`."""

    keys: Ints
    links: Floats
    moves: Floats

    def parameters(self, frequencies: list[Ints], warm: bool) -> Parameters:
        """p(word | stem) = p(stem is linked) (count + prior) / (all counts of stem + 1).

        Args:
            warm: whether the counts can be trusted enough to discount them and to tell what stays unlinked.
        """
        discounted = self.links - _DISCOUNT * np.minimum(self.links, 1) if warm else self.links
        tables = []
        for stems, known in zip([self.keys >> 32, self.keys & 0xFFFFFFFF], frequencies, strict=True):
            unlinked = frequency = np.append(known, 0.0)
            scale = 1 / (np.bincount(stems, discounted, len(frequency)) + 1)
            if warm:
                linked = np.bincount(stems, self.links, len(frequency))
                unlinked = np.maximum(frequency - linked, 0)
                scale *= (linked + 1) / (frequency + 1)
            # Before anything is counted, the null word would take every frequent word.
            null = (unlinked + _NEVER_SEEN) * (_NULL_WEIGHT if len(self.keys) else 0)
            tables.append(np.stack([null / (unlinked.sum() + _NEVER_SEEN * len(known)), scale], 1, dtype=np.float32))
        return Parameters(self.keys, discounted, tables, self.moves)


def _check_threshold(threshold: float) -> None:
    if not 0 <= threshold < 1:
        raise ValueError(f"threshold must be at least 0 and below 1; got {threshold!r}")


def _first_moves() -> Floats:
    """Mostly leaps, which know no word order, and otherwise jumps to about the next word."""
    distance = np.abs(np.arange(alignment.N_MOVES - 1) - alignment.N_MOVES // 2)
    jumps = 0.5**distance
    return np.tile(np.append((1 - _FIRST_LEAP) * jumps / jumps.sum(), _FIRST_LEAP), (2, 1))
