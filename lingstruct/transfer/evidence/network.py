"""A small feed-forward network, and the blocks of features that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lingstruct._ext import sparse
from lingstruct.arrays import Floats, Ints, offsets_of

_ITEMS_AT_ONCE = 512  # their features fit in the cache


class Block(NamedTuple):
    """Some features of each item. Item `i` has `values[rows[i]]`, so that a word type's are held only once."""

    values: Floats
    rows: Ints

    @classmethod
    def of(cls, *columns: np.typing.ArrayLike) -> "Block":
        """From columns and tables that have a row for each item."""
        values = np.asarray(columns[0] if len(columns) == 1 else np.column_stack(columns), np.float32)
        return cls(values if values.ndim == 2 else values[:, None], np.arange(len(values)))

    def at(self, items: Ints) -> "Block":
        """The features of these items. -1 is no item, whose features are zero."""
        padded = np.vstack([self.values, np.zeros((1, self.values.shape[1]), np.float32)])
        return Block(padded, np.append(self.rows, -1)[items])


def gather(blocks: Sequence[Block], items: Ints | slice) -> Floats:
    """(items, features)"""
    return np.hstack([block.values.take(block.rows[items], axis=0) for block in blocks])


@dataclass(frozen=True)
class Network:
    """Layers with rectifiers between them. The last row of each layer's matrix is its bias."""

    layers: list[Floats]

    def scores(self, blocks: Sequence[Block]) -> Floats:
        """(items, outputs)"""
        scores = np.empty((len(blocks[0].rows), self.layers[-1].shape[1]), np.float32)
        for start in range(0, len(scores), _ITEMS_AT_ONCE):
            items = slice(start, start + _ITEMS_AT_ONCE)
            values = gather(blocks, items)
            for layer in self.layers[:-1]:
                values = np.maximum(values @ layer[:-1] + layer[-1], 0)
            scores[items] = values @ self.layers[-1][:-1] + self.layers[-1][-1]
        return scores


def one_hot(indices: Ints, size: int) -> Floats:
    """(items, size), with no one where the index is -1."""
    return np.eye(size + 1, size, dtype=np.float32)[indices]


def sums(rows: Floats, groups: Ints, n_groups: int, weights: Floats | None = None, items: Ints | None = None) -> Floats:
    """(groups, columns): the sum of each group's rows. Its members are the rows themselves, or else these `items`."""
    order, offsets = np.argsort(groups, kind="stable"), offsets_of(np.bincount(groups, minlength=n_groups))
    members = (order if items is None else items[order]).astype(np.int32)
    values = None if weights is None else weights[order].astype(np.float32)
    return sparse.dot(offsets, members, values, np.ascontiguousarray(rows, np.float32), 1)


def means(rows: Floats, groups: Ints, n_groups: int, smoothing: float = 0.5) -> Floats:
    """(groups, columns): each group's mean row, which is nearer to zero the smaller the group is."""
    sizes = np.bincount(groups, minlength=n_groups).astype(np.float32)
    return sums(rows, groups, n_groups) / (sizes + np.float32(smoothing))[:, None]


def means_of_others(rows: Floats, groups: Ints, weights: Floats) -> Floats:
    """For each item, the weighted mean row of the others in its group; near zero where they weigh little."""
    n_groups, weights = int(groups.max(initial=0)) + 1, weights.astype(np.float32)
    totals = np.bincount(groups, weights, n_groups).astype(np.float32)[groups] - weights
    return (sums(rows, groups, n_groups, weights)[groups] - rows * weights[:, None]) / (totals + 1)[:, None]


def softmax(scores: Floats) -> Floats:
    chances: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    return chances
