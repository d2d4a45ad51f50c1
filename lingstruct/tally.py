"""Sums by key over a stream, in memory that follows the distinct keys."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lingstruct.arrays import Ints


class Tally:
    """Keys are pairs of ids, as `first << 32 | second`."""

    def __init__(self, dtype: DTypeLike):
        self._parts: list[tuple[Ints, NDArray[Any]]] = [(np.zeros(0, np.int64), np.zeros(0, dtype))]

    def add(self, keys: Ints, counts: NDArray[Any]) -> None:
        """It is quickest with sorted keys."""
        self._parts.append((keys, counts))
        # Merging only once the new parts outgrow the first keeps the total work near linear.
        if sum(len(keys) for keys, _ in self._parts) > 2 * len(self._parts[0][0]):
            self.totals()

    def totals(self) -> tuple[Ints, NDArray[Any]]:
        """The distinct keys in order, and their sums."""
        if len(self._parts) > 1:
            keys, counts = map(np.concatenate, zip(*self._parts, strict=True))
            self._parts.clear()
            order = np.argsort(keys, kind="stable")  # merges sorted runs
            keys, counts = keys[order], counts[order]
            starts = np.flatnonzero(np.diff(keys, prepend=-1))
            self._parts.append((keys[starts], np.add.reduceat(counts, starts)))
        return self._parts[0]
