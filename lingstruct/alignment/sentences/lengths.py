"""What their lengths say of whether two runs of sentences translate each other."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lingstruct._ext.beads import LONGEST_SIDE
from lingstruct.arrays import Floats, Ints, offsets_of
from lingstruct.corpus import Bitext, Corpus

_FIRST_SPREAD, _LEAST_SPREAD = 0.06, 0.03
_LEAST_VARIETY = 0.15
_ENOUGH_PAIRS = 30


@dataclass(frozen=True)
class LengthModel:
    """A size is the square root of a length in characters, in which a translation errs alike at any length.

    Attributes:
        units: the length of a usual source sentence, and that of its translation. Both have the size 1.
        spread: the mean difference in size between a sentence and its translation, which is Laplace distributed.
    """

    units: tuple[float, float]
    spread: float = _FIRST_SPREAD

    @classmethod
    def guesses(cls, source: Corpus, target: Corpus) -> list[Self]:
        """Either the sentences are cut alike on both sides, or both sides are complete. Mostly both are so."""
        totals = float(characters(source).sum()), float(characters(target).sum())
        complete = cls((totals[0] / len(source), totals[1] / len(source)))
        if 0.9 < len(source) / len(target) < 1.1:
            return [complete]
        return [complete, cls((totals[0] / len(source), totals[1] / len(target)))]

    def refitted(self, pairs: Bitext) -> Self:
        if len(pairs) < _ENOUGH_PAIRS:
            return self
        source, target = characters(pairs.source), characters(pairs.target)
        units = float(source.mean()), float(target.mean())
        spread = np.abs(np.sqrt(source / units[0]) - np.sqrt(target / units[1])).mean()
        return type(self)(units, max(float(spread), _LEAST_SPREAD))

    def runs(self, side: Corpus, number: int) -> Floats:
        """(sentences + 1, LONGEST_SIDE, 2) as `Lattice` takes them, for the source (0) or the target (1)."""
        ends, counts = offsets_of(characters(side)) / self.units[number], np.arange(1, LONGEST_SIDE + 1)
        sizes = np.sqrt(ends[:, None] - ends[np.maximum(np.arange(len(ends))[:, None] - counts, 0)])
        # An unrelated run is Laplace distributed too, around the usual size of so many sentences.
        oddness = np.abs(sizes - np.sqrt(counts * ends[-1] / len(side)))
        variety = max(oddness[1:, 0].mean(), _LEAST_VARIETY)
        odds = oddness / variety + np.log(variety / self.spread)
        return np.stack([sizes / self.spread, odds / 2], axis=2)  # each side has half the say


def characters(corpus: Corpus) -> Ints:
    """(sentences,) without the spaces."""
    of_forms = np.fromiter(map(len, corpus.forms.values), np.int64)
    return np.diff(offsets_of(of_forms[corpus.forms.ids])[corpus.offsets])
