"""Word alignment by two HMMs, one for each direction, that are trained to agree."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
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
_WARM_UP_SHARE = 1 / 3  # of the passes learn the lexicon alone, before moves and unlinked words
_NULL_WEIGHT = 0.1
_FIRST_LEAP = 0.65
_DISCOUNT = 0.9  # about what one sentence adds to a count, so a chance pairing cannot confirm itself
_SAME_SPELLING_ODDS = 1000
_CHANCE_SIMILARITY = 0.4
_NEGLIGIBLE_POSTERIOR = 0.01

_SHARD_CELLS = 1 << 19
_WIDEST_VECTOR = 16


class Aligner:
    """Finds which words of a sentence and its translation correspond, with no training data but the text.

    Words are compared by their first five letters, in lower case. Pairs with an empty side, or a side of
    more than `MAX_WORDS` words, get no links. The result is the same for any number of threads.

    Args:
        passes: rounds of expectation maximization.
    """

    def __init__(self, *, passes: int = 9, n_threads: int | None = None):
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
        model = _Model(stems, frequencies, np.zeros((2, 0), np.int32), np.zeros(0), _first_moves(), False)
        pairs = np.zeros(0, np.int64)
        with task("Aligning words", self.passes * len(grid.shards)) as advance:
            for done in range(self.passes):
                counts, move_counts = (
                    np.zeros(grid.pairs.shape[1], np.float32),
                    np.full(model.moves.shape, 0.01),
                )
                for links, posteriors, moves in grid.expect(
                    model, pairs, _NEGLIGIBLE_POSTERIOR, self.n_threads
                ):
                    # Agreement: both directions count a link by the product of their posteriors.
                    np.add.at(counts, links[:, 2], posteriors[:, 0] * posteriors[:, 1])
                    move_counts += moves
                    advance(1)
                warm = done >= _WARM_UP_SHARE * self.passes
                moves = move_counts / move_counts.sum(axis=1, keepdims=True) if warm else model.moves
                pairs = np.flatnonzero(counts > 0)
                warm_next = done + 1 >= _WARM_UP_SHARE * self.passes
                model = _Model(stems, frequencies, grid.pairs.take(pairs, 1), counts[pairs], moves, warm_next)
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
        self.cells, *pairs = alignment.index_cells(
            source.ids, target.ids, by_word, first_target, self.first_cell, len(target.values)
        )
        self.pairs = np.stack(pairs)
        similarity = alignment.spelling_similarity(_letters(source.values), _letters(target.values), *pairs)
        excess = np.maximum(similarity - _CHANCE_SIMILARITY, 0)
        self.prior_odds = np.exp(excess * np.float32(np.log(_SAME_SPELLING_ODDS) / (1 - _CHANCE_SIMILARITY)))

        order = np.lexsort(lengths)
        shard = np.cumsum(lengths.prod(axis=0)[order])[::_WIDEST_VECTOR] // _SHARD_CELLS
        self.shards = (
            np.split(order, _WIDEST_VECTOR * (np.flatnonzero(np.diff(shard)) + 1)) if len(order) else []
        )

    def expect(
        self, model: _Model, places: Ints, threshold: float, n_threads: int | None
    ) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Each shard's links, posteriors and move counts. `places` has the model's pairs here, or -1."""
        emissions = np.empty((self.pairs.shape[1], 2), np.float32)
        counts = (
            np.maximum(model.counts - _DISCOUNT, (1 - _DISCOUNT) * model.counts)
            if model.warm
            else model.counts
        )
        present, nulls = np.flatnonzero(places >= 0), []
        for given, stems in enumerate(self.stems):
            # p(word | given) = p(given is linked) (count + prior) / (all counts of given + 1)
            emitted, n_stems = 1 - given, len(stems.values)
            frequency = np.pad(model.frequencies[given], (0, n_stems - len(model.stems[given])))
            linked = np.bincount(model.pairs[given], model.counts, n_stems) * model.warm
            scale = 1 / (np.bincount(model.pairs[given], counts, n_stems) + 1)
            if model.warm:
                scale *= (linked + 1) / (frequency + 1)
            weights = self.prior_odds / np.float32(len(model.stems[emitted]))
            weights[places[present]] += counts[present]
            np.multiply(weights, scale.astype(np.float32).take(self.pairs[given]), out=emissions[:, emitted])
            unlinked = np.maximum(frequency - linked, 0) + 0.01
            # Before anything is counted, the null word would take every frequent word.
            null_weight = _NULL_WEIGHT / unlinked[: len(model.stems[given])].sum() if len(counts) else 0
            nulls.append((null_weight * unlinked).astype(np.float32).take(stems.ids))
        text, moves = (self.offsets, self.first_cell, self.cells), model.moves.astype(np.float32)
        return map_shards(
            lambda shard: alignment.posteriors(shard, *text, emissions, nulls[0], nulls[1], moves, threshold),
            self.shards,
            n_threads,
        )

    def links(self, model: _Model, threshold: float, n_threads: int | None) -> Links:
        found = [(np.zeros((0, 3), np.int32), np.zeros((0, 2), np.float32), model.moves)]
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
    order = np.argsort(keys)
    places = np.append(order, -1)[np.searchsorted(keys, wanted_keys, sorter=order)]
    return np.where(np.append(keys, -1)[places] == wanted_keys, places, -1)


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
