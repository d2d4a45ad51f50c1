"""Feature matrices: each turns a weight table into scores, and a score gradient into a weight gradient."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple, Protocol, Self

import numpy as np

from lingstruct._ext import sparse
from lingstruct.arrays import Floats, Ints
from lingstruct.features.gradient import SparseGradient


class Dropout(NamedTuple):
    """Leaves out each feature with probability `rate`, and scales up the rest to keep the expected score."""

    rate: float = 0.0
    seed: int = 0

    @property
    def scale(self) -> float:
        return 1 / (1 - self.rate)


class Matrix(Protocol):
    """The features of a few sentences."""

    def dot(self, weights: Floats, scale: float) -> Floats: ...

    def accumulate(self, score_gradient: Floats, gradient: SparseGradient) -> None: ...


class Features(Protocol):
    """The features of a whole corpus."""

    def select(self, sentences: Ints, dropout: Dropout) -> Matrix: ...


class Constant:
    """For a table whose weights are the scores, such as transitions."""

    def select(self, sentences: Ints, dropout: Dropout) -> Self:
        return self

    def dot(self, weights: Floats, scale: float) -> Floats:
        return weights if scale == 1 else weights * scale

    def accumulate(self, score_gradient: Floats, gradient: SparseGradient) -> None:
        gradient.add_dense(score_gradient)


@dataclass(frozen=True)
class SparseMatrix:
    """Item `i` has the features `rows[offsets[i]:offsets[i + 1]]`, with these `values` or else 1."""

    offsets: Ints
    rows: Ints
    values: Floats | None = None
    scale: float = 1.0

    @classmethod
    def of_templates(cls, rows: Ints, n_items: int) -> Self:
        """From as many rows for each item; -1 stands for a feature that does not fire."""
        return cls(np.arange(n_items + 1, dtype=np.int64) * (len(rows) // max(n_items, 1)), rows)

    def take(self, items: Ints, dropout: Dropout) -> Self:
        """These items' features, without the rows of -1 that `dot` and `accumulate` cannot take."""
        taken = sparse.select(self.offsets, self.rows, self.values, items, dropout.rate, dropout.seed)
        return type(self)(*taken, dropout.scale)

    def take_all(self, dropout: Dropout) -> Self:
        return self.take(np.arange(len(self.offsets) - 1, dtype=np.int64), dropout)

    def dot(self, weights: Floats, scale: float) -> Floats:
        scores = sparse.dot(self.offsets, self.rows, self.values, as_table(weights), scale * self.scale)
        return scores.reshape(len(scores), *weights.shape[1:])

    def accumulate(self, score_gradient: Floats, gradient: SparseGradient) -> None:
        gradient.n_touched = sparse.accumulate(
            self.offsets, self.rows, self.values, as_table(score_gradient), self.scale, *gradient.arguments()
        )


@dataclass(frozen=True)
class DenseMatrix:
    """A vector for each item."""

    vectors: Floats

    def take(self, items: Ints, dropout: Dropout) -> Self:
        vectors = self.vectors[items]
        if dropout.rate:
            vectors *= np.random.default_rng(dropout.seed).random(vectors.shape, np.float32) >= dropout.rate
            vectors *= dropout.scale
        return type(self)(vectors)

    def dot(self, weights: Floats, scale: float) -> Floats:
        return self.vectors @ weights * scale

    def accumulate(self, score_gradient: Floats, gradient: SparseGradient) -> None:
        gradient.add_dense(self.vectors.T @ score_gradient)


@dataclass(frozen=True)
class Precomputed:
    """Features computed once, for training. Sentence `s` has the items `offsets[s]:offsets[s + 1]`."""

    matrix: SparseMatrix | DenseMatrix
    offsets: Ints

    def select(self, sentences: Ints, dropout: Dropout) -> Matrix:
        return self.matrix.take(items_of(self.offsets, sentences), dropout)


def items_of(offsets: Ints, sentences: Ints) -> Ints:
    """The numbers of these sentences' items, end to end."""
    return sparse.piece_items(np.ascontiguousarray(offsets, np.int64), np.ascontiguousarray(sentences, np.int64))


def as_table(array: Floats) -> Floats:
    """The array with all axes but the first made one, as the kernels take it."""
    return array if array.ndim == 2 else array.reshape(len(array), prod(array.shape[1:]))
