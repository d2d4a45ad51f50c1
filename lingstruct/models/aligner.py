"""Word alignment by two HMMs, one for each direction, that are trained to agree."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Self

import numpy as np

from lingstruct._ext import alignment
from lingstruct.arrays import Bools, Floats, Ints, offsets_of
from lingstruct.corpus import Bitext, Column, Corpus, Links
from lingstruct.errors import InputError, NotFittedError
from lingstruct.parallel import map_shards, thread_count
from lingstruct.progress import task

MAX_WORDS = 256  # a side; time and memory grow with the product of a pair's lengths

# Chosen on the Bulgarian and Slovene development sets of XL-WA.
_WARM_UP_SHARE = 0.5  # of the passes learn the lexicon alone, before moves and unlinked words
_NULL_WEIGHT = 0.1
_FIRST_LEAP = 0.65
_DISCOUNT = 0.9  # about what one sentence adds to a count, so a chance pairing cannot confirm itself
_SAME_SPELLING_ODDS = 1000
_CHANCE_SIMILARITY = 0.4
_NEGLIGIBLE = 0.01  # a link with a smaller posterior is not counted
_NEVER_SEEN = 0.01  # a count that keeps every move and null word possible

_SHARD_CELLS = 1 << 19
_WIDEST_VECTOR = 16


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
        self._model: _Model | None = None

    @staticmethod
    def alignable(bitext: Bitext) -> Bools:
        """(pairs,) whether both sides have from 1 to `MAX_WORDS` words. The other pairs are skipped."""
        lengths = np.stack([bitext.source.lengths, bitext.target.lengths])
        return np.asarray(((lengths > 0) & (lengths <= MAX_WORDS)).all(axis=0))

    def fit(self, bitext: Bitext) -> Self:
        self._train(_Grid(bitext))
        return self

    def align(self, bitext: Bitext, threshold: float = 0.5) -> Links:
        """The links whose posterior exceeds `threshold` in both directions. The text may be new."""
        _check_threshold(threshold)
        if self._model is None:
            raise NotFittedError("this Aligner is not trained; call fit first")
        grid = _Grid(bitext, self._model.stems)
        return grid.links(self._model, threshold, self.n_threads)

    def fit_align(self, bitext: Bitext, threshold: float = 0.5) -> Links:
        """The same as `fit(bitext).align(bitext, threshold)`, but indexes the text only once."""
        _check_threshold(threshold)
        grid = _Grid(bitext)
        return grid.links(self._train(grid), threshold, self.n_threads)

    def _train(self, grid: "_Grid") -> "_Model":
        if not grid.shards:
            raise InputError(
                f"no sentence pair has from 1 to {MAX_WORDS} words on both sides; give one sentence a line"
            )
        stems, frequencies = [side.values for side in grid.stems], [side.counts() for side in grid.stems]
        seen = np.zeros(0, np.int64)
        model = _Model(stems, frequencies, grid.pairs[:, seen], np.zeros(0), _first_moves(), warm=False)
        with task("Aligning words", self.passes * len(grid.shards)) as advance:
            for done in range(1, self.passes + 1):
                counts = np.zeros(grid.pairs.shape[1], np.float32)
                move_counts = np.full(model.moves.shape, _NEVER_SEEN)
                for links, posteriors, moves in grid.expect(model, seen, _NEGLIGIBLE, self.n_threads):
                    # Agreement: both directions count a link by the product of their posteriors.
                    np.add.at(counts, links[:, 2], posteriors[:, 0] * posteriors[:, 1])
                    move_counts += moves
                    advance(1)
                seen = np.flatnonzero(counts > 0)
                moves = move_counts / move_counts.sum(axis=1, keepdims=True) if model.warm else model.moves
                warm = done >= _WARM_UP_SHARE * self.passes
                model = _Model(stems, frequencies, grid.pairs.take(seen, axis=1), counts[seen], moves, warm)
        self._model = model
        return model


@dataclass(frozen=True, eq=False)
class _Model:
    """What training has counted. Whatever has two entries has the source's first."""

    stems: list[Sequence[str]]
    frequencies: list[Ints]
    pairs: Ints  # (2, pairs) the stems that have been linked
    counts: Floats  # (pairs,) how often
    moves: Floats  # (2, N_MOVES)
    warm: bool  # whether the counts can be trusted enough to discount them and to tell what stays unlinked

    @cached_property
    def discounted(self) -> Floats:
        return self.counts - _DISCOUNT * np.minimum(self.counts, 1) if self.warm else self.counts

    def stem_weights(self, side: int, n_stems: int) -> Floats:
        """(n_stems, 2) each stem's weight of coming from nowhere, and the scale of its counts.

        p(word | stem) = p(stem is linked) (count + prior) / (all counts of stem + 1). New stems come last.
        """
        n_known = len(self.stems[side])
        unlinked = frequency = np.pad(self.frequencies[side], (0, n_stems - n_known))
        scale = 1 / (np.bincount(self.pairs[side], self.discounted, n_stems) + 1)
        if self.warm:
            linked = np.bincount(self.pairs[side], self.counts, n_stems)
            unlinked = np.maximum(frequency - linked, 0)
            scale *= (linked + 1) / (frequency + 1)
        # Before anything is counted, the null word would take every frequent word.
        null = (unlinked + _NEVER_SEEN) * (_NULL_WEIGHT if len(self.counts) else 0)
        null /= unlinked.sum() + _NEVER_SEEN * n_known
        return np.stack([null, scale], axis=1, dtype=np.float32)


class _Grid:
    """The alignable part of a bitext, indexed for the kernel. Known stems keep their numbers."""

    def __init__(self, bitext: Bitext, known: Sequence[Sequence[str]] = ((), ())):
        self.n_sentences = len(bitext.source)
        self.kept = np.flatnonzero(Aligner.alignable(bitext))
        sides = [bitext.source, bitext.target]
        if len(self.kept) < self.n_sentences:
            sides = [side.select(self.kept) for side in sides]
        self.stems = source, target = [_stems(side, stems) for side, stems in zip(sides, known, strict=True)]
        self.offsets = np.stack([side.offsets for side in sides]).astype(np.int64)
        lengths = np.diff(self.offsets)

        self.first_cell = offsets_of(np.repeat(lengths[1], lengths[0]))
        first_target = np.repeat(self.offsets[1, :-1], lengths[0])
        by_word = np.argsort(source.ids, kind="stable")
        self.cells, self.pairs = alignment.index_cells(
            source.ids, target.ids, by_word, first_target, self.first_cell, len(target.values)
        )
        letters = _letters(source.values), _letters(target.values)
        similarity = alignment.spelling_similarity(*letters, self.pairs[0], self.pairs[1])
        excess = np.maximum(similarity - _CHANCE_SIMILARITY, 0)
        self.prior_odds = np.exp(excess * np.float32(np.log(_SAME_SPELLING_ODDS) / (1 - _CHANCE_SIMILARITY)))

        order = np.lexsort(lengths)
        shard = np.cumsum(lengths.prod(axis=0)[order])[::_WIDEST_VECTOR] // _SHARD_CELLS
        self.shards = np.split(order, _WIDEST_VECTOR * (np.flatnonzero(np.diff(shard)) + 1)) if len(order) else []

    def expect(
        self, model: _Model, places: Ints, threshold: float, n_threads: int | None
    ) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Each shard's links, posteriors and move counts. `places` has the model's pairs here, or -1."""
        weights = self.prior_odds / np.float32(np.sqrt(len(model.stems[0]) * len(model.stems[1])))
        present = places >= 0
        weights[places[present]] += model.discounted[present]
        source, target = (
            model.stem_weights(side, len(stems.values)).take(stems.ids, axis=0) for side, stems in enumerate(self.stems)
        )
        text, moves = (self.offsets, self.first_cell, self.cells), model.moves.astype(np.float32)
        return map_shards(
            lambda shard: alignment.posteriors(shard, *text, weights, source, target, moves, threshold),
            self.shards,
            n_threads,
        )

    def links(self, model: _Model, threshold: float, n_threads: int | None) -> Links:
        found: list[tuple[Ints, Floats, Floats]] = [
            (np.zeros((0, 3), np.int32), np.zeros((0, 2), np.float32), model.moves)
        ]
        found += self.expect(model, _find_pairs(model.pairs, self.pairs), threshold, n_threads)
        source, target, _ = np.concatenate([links for links, _, _ in found]).T
        posteriors = np.concatenate([posteriors for _, posteriors, _ in found])
        order = np.argsort(source, kind="stable")
        source, target, posterior = source[order], target[order], np.minimum(*posteriors.T)[order]
        sentence = np.searchsorted(self.offsets[0], source, "right") - 1
        return Links(
            offsets_of(np.bincount(self.kept[sentence], minlength=self.n_sentences)),
            (source - self.offsets[0, sentence]).astype(np.int32),
            (target - self.offsets[1, sentence]).astype(np.int32),
            np.minimum(posterior, 1),
        )


def _check_threshold(threshold: float) -> None:
    if not 0 <= threshold < 1:
        raise ValueError(f"threshold must be at least 0 and below 1; got {threshold!r}")


def _first_moves() -> Floats:
    """Mostly leaps, which know no word order, and otherwise jumps to about the next word."""
    distance = np.abs(np.arange(alignment.N_MOVES - 1) - alignment.N_MOVES // 2)
    jumps = 0.5**distance
    return np.tile(np.append((1 - _FIRST_LEAP) * jumps / jumps.sum(), _FIRST_LEAP), (2, 1))


def _find_pairs(wanted: Ints, pairs: Ints) -> Ints:
    """Where each of the (2, n) wanted pairs stands among the (2, m) pairs, or -1."""
    keys, wanted_keys = (both[0].astype(np.int64) << 32 | both[1] for both in (pairs, wanted))
    order = np.argsort(wanted_keys)
    table = np.append(wanted_keys[order], np.iinfo(np.int64).max)
    candidates = np.searchsorted(table, keys)
    found = np.flatnonzero(table[candidates] == keys)
    places = np.full(len(order), -1)
    places[order[candidates[found]]] = found
    return places


def _stems(corpus: Corpus, known: Sequence[str]) -> Column[str]:
    words = corpus.normalized
    stems = Column.of(chain(known, (word.casefold()[: alignment.STEM_LENGTH] for word in words.values)))
    return Column(stems.ids[len(known) :][words.ids], stems.values)


def _letters(stems: Sequence[str]) -> Ints:
    """(stems, STEM_LENGTH) code points of a rough Latin spelling, padded with zeros."""
    spellings = np.array(["".join(map(_latin, stem)) for stem in stems], f"U{alignment.STEM_LENGTH}")
    return spellings.view(np.int32).reshape(-1, alignment.STEM_LENGTH)


@cache
def _latin(character: str) -> str:
    """Unicode names most letters by their sound: DELTA and DE give d, EL gives l, E WITH ACUTE gives e."""
    name = unicodedata.name(character, "").partition(" WITH ")[0]
    if " LETTER " not in name:
        return str(unicodedata.digit(character, character))
    sound = name.split()[-1].lower()
    letter = sound[1] if len(sound) == 2 and sound[0] in "aeiou" else sound[0]
    return {"k": "c", "y": "i"}.get(letter, letter)
