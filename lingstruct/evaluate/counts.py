"""A score as counts for each sentence, so that it can be summed, averaged and resampled."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Counts:
    """For each sentence or other item: how many things were right, are in the gold, and were predicted.

    The scores are percentages. Where as many were predicted as there are, all three are the accuracy.
    """

    correct: NDArray[Any]
    gold: NDArray[Any]
    predicted: NDArray[Any]

    @classmethod
    def of(cls, correct: ArrayLike, total: ArrayLike = 1) -> Self:
        """An accuracy, from how many of each item's `total` decisions were right."""
        right, totals = np.broadcast_arrays(np.asarray(correct, float), np.asarray(total, float))
        return cls(right, totals, totals)

    @classmethod
    def concatenate(cls, parts: Iterable[Self]) -> Self:
        """The items of all parts, whose score is the micro average."""
        return cls(*np.concatenate([part.table() for part in parts]).T)

    def __len__(self) -> int:
        return len(self.correct)

    def __repr__(self) -> str:
        return f"<Counts: precision {self.precision:.2f}, recall {self.recall:.2f}, F1 {self.f1:.2f}>"

    @property
    def precision(self) -> float:
        return float(percent(self.correct.sum(), self.predicted.sum()))

    @property
    def recall(self) -> float:
        return float(percent(self.correct.sum(), self.gold.sum()))

    @property
    def f1(self) -> float:
        return float(percent(2 * self.correct.sum(), self.gold.sum() + self.predicted.sum()))

    def exact(self) -> Self:
        """The share of the items in which everything is right."""
        return self.of((self.correct == self.gold) & (self.correct == self.predicted))

    def table(self) -> NDArray[Any]:
        """(items, 3)"""
        return np.stack([self.correct, self.gold, self.predicted], axis=1)


def macro_f1(parts: Iterable[Counts]) -> float:
    """The mean F1 of labels, languages or other parts, each weighing the same."""
    scores = [part.f1 for part in parts]
    return sum(scores) / max(len(scores), 1)


def percent(part: Any, whole: Any) -> Any:
    return 100 * part / np.where(whole, whole, 1)
