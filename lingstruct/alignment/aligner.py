"""Word alignment by two HMMs, one for each direction, that are trained to agree."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any, Self

import numpy as np

from lingstruct._ext import alignment
from lingstruct.alignment.grid import Grid, Parameters, Text
from lingstruct.alignment.stems import Stemmer, learn_stemmers, stem_keys
from lingstruct.alignment.symmetrization import SYMMETRIZATIONS
from lingstruct.arrays import Bools, Floats, Ints, shards_of
from lingstruct.corpus import Bitext, Column, Corpus, Links
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.runtime.checkpoints import Checkpoint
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

_SIDES = "source", "target"
_NO_KEYS = np.zeros(0, np.int64)


@dataclass(kw_only=True, eq=False, repr=False)
class Aligner(Model):
    """Finds which words of a sentence and its translation correspond, with no training data but the text.

    Words are compared by stems that are learnt from the text. Pairs with an empty side, or a side of more than
    256 words, get no links. A saved aligner holds hashes of stems, and no words.

    Args:
        passes: rounds of expectation maximization.
        symmetrize: which links are given. "forward" and "reverse" are the two directions: forward, each target
            word comes from a source word. "intersect", "union", "grow", "grow-diag", "grow-diag-final" and
            "grow-diag-final-and" combine them.
        n_threads: all cores by default. The result is the same for any number.

    Attributes:
        stemmers_: the source side's and the target side's.
    """

    kind = "aligner"

    passes: int = 6
    symmetrize: str = "intersect"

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
        """The links of a text, which may be new. A direction has those whose posterior exceeds `threshold`."""
        return Links.concatenate(list(self.align_stream([bitext], threshold)))

    def align_stream(self, parts: Iterable[Bitext], threshold: float = 0.5) -> Iterator[Links]:
        """`align` for a bitext that is read in parts. Yields the links of one run of pairs after another."""
        self._check_settings(threshold)
        self.check_fitted()
        texts = (text for part in parts for text in _Stems(self.stemmers_, self._known).texts([part]))
        return self._links((keep(text, Grid) for text in texts), threshold)

    def fit_align(self, bitext: Bitext, threshold: float = 0.5) -> Links:
        """The same as `fit(bitext).align(bitext, threshold)`, but indexes the text only once."""
        return Links.concatenate(list(self.fit_align_stream([bitext], threshold)))

    def fit_align_stream(self, parts: Iterable[Bitext], threshold: float = 0.5) -> Iterator[Links]:
        """`fit_align` for a bitext that is read once, in parts. The stems are learnt from the first."""
        self._check_settings(threshold)
        return self._links(self._train(parts), threshold)

    def _links(self, grids: Iterable[Kept], threshold: float) -> Iterator[Links]:
        return map_tasks(Grid.links, grids, self._parameters, threshold, self.symmetrize, self.n_threads, n_threads=1)

    def _train(self, parts: Iterable[Bitext]) -> list[Kept]:
        self._check_settings()
        with task("Indexing the bitext"):
            parts = iter(parts)
            first = next(parts, None) or Bitext.from_sentences([], [])
            stems = _Stems(learn_stemmers(first.select(np.flatnonzero(self.alignable(first)))), [_NO_KEYS] * 2)
            grids = [keep(text, Grid, on_disk=n > 0) for n, text in enumerate(stems.texts(chain([first], parts)))]
        if not stems.frequencies[0].any():
            raise InputError(
                f"no sentence pair has from 1 to {MAX_WORDS} words on both sides; give one sentence a line"
            )
        counts, done = _Counts(_NO_KEYS, np.zeros(0, np.float32), _first_moves()), 0
        checkpoint = Checkpoint("align", self.passes, stems.digest.hexdigest())
        if saved := checkpoint.load():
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
                checkpoint.save(partial(Stored, "aligner", {"passes": done}, arrays=vars(counts)))
        self.stemmers_, self._parameters = stems.stemmers, counts.parameters(stems.frequencies, warm=True)
        self._known: list[Ints] = [np.fromiter(numbers, np.int64) for numbers in stems.numbers]
        self.record(stems.records())
        return grids

    def _check_settings(self, threshold: float = 0.5) -> None:
        thread_count(self.n_threads)
        if self.passes < 1:
            raise ValueError(f"passes must be at least 1; got {self.passes!r}")
        if self.symmetrize not in SYMMETRIZATIONS:
            raise ValueError(f"symmetrize must be one of {', '.join(SYMMETRIZATIONS)}; got {self.symmetrize!r}")
        if not 0 <= threshold < 1:
            raise ValueError(f"threshold must be at least 0 and below 1; got {threshold!r}")

    def _annotate(self, corpus: Corpus, keep: set[str]) -> Corpus:
        raise InputError("this model is an aligner, which needs sentences with their translations; use align")

    def _store(self, stored: Stored) -> None:
        stored.facts["settings"] = {"passes": self.passes, "symmetrize": self.symmetrize}
        stored.facts["stem_lengths"] = [stemmer.length for stemmer in self.stemmers_]
        # Stems are numbered as they first occur. In order of their hashes, they show nothing of the text's order.
        orders = [np.argsort(known) for known in self._known]
        parameters = self._parameters.renumbered(*orders)
        stored.arrays |= {"pairs": parameters.keys, "counts": parameters.counts, "moves": parameters.moves}
        for side, name in enumerate(_SIDES):
            stored.arrays |= {
                f"{name}.stems": self._known[side][orders[side]],
                f"{name}.weights": parameters.stem_weights[side],
                f"{name}.runs": self.stemmers_[side].keys,
                f"{name}.information": self.stemmers_[side].information,
            }

    def _restore(self, stored: Stored) -> None:
        self.set_params(**stored.facts["settings"])._check_settings()
        arrays = stored.arrays
        self.stemmers_ = [
            Stemmer(length, arrays[f"{name}.runs"], arrays[f"{name}.information"])
            for name, length in zip(_SIDES, stored.facts["stem_lengths"], strict=True)
        ]
        self._known = [arrays[f"{name}.stems"] for name in _SIDES]
        weights = [arrays[f"{name}.weights"].astype(np.float32) for name in _SIDES]
        self._parameters = Parameters(arrays["pairs"], arrays["counts"], weights, arrays["moves"])
        # The kernel trusts these shapes.
        shapes = [*(table.shape for table in weights), arrays["moves"].shape, arrays["counts"].shape]
        if shapes != [*((len(known) + 1, 2) for known in self._known), (2, alignment.N_MOVES), arrays["pairs"].shape]:
            raise ValueError("its tables do not fit its stems")


class _Stems:
    """Numbers and counts the stems of each side, as the text goes by."""

    def __init__(self, stemmers: list[Stemmer], known: list[Ints]):
        self.stemmers = stemmers
        self.numbers = [defaultdict(count(len(side)).__next__, zip(side.tolist(), count())) for side in known]
        self.frequencies: list[Ints] = [np.zeros(0, np.int64)] * 2
        self.digest = hashlib.sha256()
        self._origins: list[dict[str, Any]] = []
        self._n_pairs = 0

    def texts(self, parts: Iterable[Bitext]) -> Iterator[Text]:
        for bitext in parts:
            self._origins += map(dict, bitext.source.origins + bitext.target.origins)
            self._n_pairs += len(bitext)
            usable = Aligner.alignable(bitext)
            cells = bitext.source.lengths * bitext.target.lengths * usable
            for pairs in shards_of(cells, GRID_CELLS) or [np.zeros(0, np.int64)]:
                sides = [side.select(pairs[usable[pairs]]) for side in (bitext.source, bitext.target)]
                stems = [stemmer.stems(side) for stemmer, side in zip(self.stemmers, sides, strict=True)]
                numbers = [self._numbered(side, column) for side, column in enumerate(stems)]
                offsets = np.stack([side.offsets for side in sides])
                self.digest.update(offsets.data)
                yield Text(len(pairs), np.flatnonzero(usable[pairs]), offsets, stems, numbers)

    def records(self) -> list[dict[str, Any]]:
        return self._origins or [{"sentences": self._n_pairs, "words": int(sum(map(np.sum, self.frequencies)))}]

    def _numbered(self, side: int, stems: Column[str]) -> Ints:
        known, keys = self.numbers[side], stem_keys(stems.values)
        numbers = np.fromiter(map(known.__getitem__, keys.tolist()), np.int32)
        self.frequencies[side] = np.pad(self.frequencies[side], (0, len(known) - len(self.frequencies[side])))
        self.frequencies[side][numbers] += stems.counts()
        self.digest.update(keys[stems.ids].data)
        return numbers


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


def _first_moves() -> Floats:
    """Mostly leaps, which know no word order, and otherwise jumps to about the next word."""
    distance = np.abs(np.arange(alignment.N_MOVES - 1) - alignment.N_MOVES // 2)
    jumps = 0.5**distance
    return np.tile(np.append((1 - _FIRST_LEAP) * jumps / jumps.sum(), _FIRST_LEAP), (2, 1))
