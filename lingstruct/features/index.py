"""Gives each feature that occurs in training a row of its own."""

from typing import Any

import numpy as np

from lingstruct._ext import hashing
from lingstruct.arrays import Ints


class FeatureIndex:
    """Maps 64-bit keys to rows; `keys[row]` is the inverse. Looking up is safe from many threads."""

    def __init__(self, keys: Ints | None = None):
        self._pieces: list[Ints] = [np.zeros(0, np.uint64) if keys is None else keys]
        self._size = len(self._pieces[0])
        self._rebuild(0)

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> tuple[Any, ...]:
        return FeatureIndex, (self.keys,)

    @property
    def keys(self) -> Ints:
        return self._pieces[0] if len(self._pieces) == 1 else np.concatenate(self._pieces)

    @property
    def table(self) -> Ints:
        """As `hashing.find_rows` describes it."""
        return self._table

    def find(self, keys: Ints) -> Ints:
        """The row of each key, or -1 for one that training never saw."""
        return hashing.find_rows(self._table, keys)[0]

    def find_names(self, names: list[str]) -> Ints:
        return self.find(hashing.hash_strings(names))

    def add(self, keys: Ints) -> Ints:
        """The row of each key; new keys get new rows."""
        if 3 * (self._size + len(keys)) > 2 * len(self._table):
            self._rebuild(len(keys))
        rows, new_keys = hashing.find_rows(self._table, keys, self._size)
        self._pieces.append(new_keys.copy())
        self._size += len(new_keys)
        return rows

    def _rebuild(self, room: int) -> None:
        self._table = hashing.index_of(np.ascontiguousarray(self.keys), 1 << (2 * (self._size + room)).bit_length())
