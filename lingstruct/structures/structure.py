"""The queries that chains and trees share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from math import prod
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lingstruct._ext import batch, forest
from lingstruct.arrays import Floats, Ints
from lingstruct.runtime.threads import thread_count
from lingstruct.structures import schedule
from lingstruct.structures.problem import Problem, as_count, as_integers, as_scores
from lingstruct.structures.schedule import Kernel

# A float for a single sentence, and a float64 array of shape (batch,) for a batch.
PerSentence: TypeAlias = Any
Gradients: TypeAlias = dict[str, Floats]

# Chart entries that one sentence may need; each takes up to 24 bytes.
MAX_CHART = 1 << 27

_SCORE_FIELDS = ("scores", "details", "transitions", "start", "end")


class NoStructureError(ValueError):
    """The mask and the -inf scores leave some sentences no structure. `sentences` lists them."""

    def __init__(self, sentences: Sequence[int]):
        super().__init__(sentences)
        self.sentences = sentences

    def __str__(self) -> str:
        others = f" (and {len(self.sentences) - 1} more)" if len(self.sentences) > 1 else ""
        return f"sentence {self.sentences[0]}{others} has no allowed structure: loosen its mask or -inf scores"


class Structure(ABC):
    """A distribution over the structures of each sentence in a batch, proportional to exp(score).

    A *structure* has one integer a word: shape (n,) for a single sentence, (batch, n) padded with -1 for a
    padded batch, and (words,) for a packed one. Scores are not copied, and each query reads them afresh.
    """

    # What users call the `_SCORE_FIELDS` of a problem.
    _ARGUMENTS: tuple[str, ...]

    def __init__(
        self,
        problem: Problem,
        shape: tuple[int, ...],
        longest: int,
        single: bool,
        n_threads: int | None,
        check_scores: bool,
    ):
        self._problem, self._shape, self._longest, self._single = problem, shape, longest, single
        self._n_threads = n_threads if n_threads in (None, 1) else thread_count(n_threads)
        self._check_scores = check_scores

    def argmax(self) -> Ints:
        """The best structure. Raises NoStructureError if a sentence has none."""
        best = self._blank()
        self._run(self._kernels("best"), (best,), needs_structure=True)
        return best

    def log_partition(self) -> PerSentence:
        """The log of the sum of exp(score) over all structures; -inf if there is none."""
        return self._per_sentence(self._run(self._kernels("sums"), (None, None, None, None)))

    def marginals(self) -> Floats:
        """The probability of each label or arc, shaped like its scores. Zero where nothing is allowed."""
        scores = self._problem.scores
        cells = np.zeros(scores.shape, scores.dtype)
        self._run(self._kernels("sums"), (None, cells, None, None))
        return cells

    def gradient(self, weights: ArrayLike | None = None) -> tuple[PerSentence, Gradients]:
        """`log_partition()`, and the gradient of its sum, weighted by sentence, for each score argument."""
        values, gradients = self._differentiate(self._kernels("sums"), self._weights(weights))
        return self._per_sentence(values), gradients

    def curvature(
        self, direction: Mapping[str, ArrayLike], weights: ArrayLike | None = None
    ) -> tuple[PerSentence, Gradients]:
        """The derivatives of both results of `gradient(weights)`, as the scores move along a direction.

        The second is the product of the Hessian with `direction`, which has an array for any of the score
        arguments. This is exact, but runs in log space and not on the vector kernels.
        """
        given = self._arguments()
        if unknown := direction.keys() - given.keys():
            raise ValueError(f"direction has {min(unknown)!r}, but the scores given are {', '.join(given)}")
        moves = {name: as_scores(name, direction[name], given[name].shape) for name in direction}
        if not all(np.isfinite(move).all() for move in moves.values()):
            raise ValueError("direction must be finite")
        fields = {field: moves.get(name) for field, name in zip(_SCORE_FIELDS, self._ARGUMENTS, strict=False)}
        moved = self._problem._replace(allowed=None, **fields)  # type: ignore[arg-type]
        slopes, products = self._differentiate([forest.curvature], moved, self._weights(weights))
        return self._per_sentence(np.where(slopes == -np.inf, 0.0, slopes)), products

    def counts(self, structure: ArrayLike, weights: ArrayLike | None = None) -> Gradients:
        """How often a structure uses each score: the gradient of the weighted sum of `score(structure)`."""
        p = self._problem
        arrays = (p.scores, p.details, p.transitions, p.start, p.end)
        counts = [None if array is None else np.zeros(array.shape, array.dtype) for array in arrays]
        batch.follow(p, self._given(structure), self._weights(weights), *counts)
        return {name: count for name, count in zip(self._ARGUMENTS, counts, strict=False) if count is not None}

    def score(self, structure: ArrayLike) -> PerSentence:
        """The sum of a structure's scores; -inf if it is not allowed."""
        return self._per_sentence(self._scores(self._given(structure)))

    def log_prob(self, structure: ArrayLike) -> PerSentence:
        """The log probability of a structure; -inf if it is not allowed."""
        score, total = np.atleast_1d(self.score(structure), self.log_partition())
        return self._per_sentence(np.minimum(score - np.where(total == -np.inf, 0.0, total), 0.0))

    def entropy(self) -> PerSentence:
        """The entropy of the distribution over structures, in nats. Zero where nothing is allowed."""
        return self._per_sentence(np.maximum(self._run(self._kernels("entropy"), ()), 0.0))

    def max_marginals(self) -> Floats:
        """The score of the best structure with each label or arc, in float64; -inf if there is none."""
        cells = np.full(self._problem.scores.shape, -np.inf)
        self._run(self._kernels("max_marginals"), (cells,))
        return cells

    @abstractmethod
    def min_risk(self) -> Ints:
        """The allowed structure with the most correct labels or heads, in expectation."""

    def top_k(self, k: int) -> tuple[Ints, Floats]:
        """The k best structures and their scores, best first along a new first axis.

        Where a sentence has fewer than k, the remaining structures are all -1 and their scores -inf.
        """
        k = as_count("k", k)
        limit = MAX_CHART // max(schedule.chart_size(self._problem, self._longest), prod(self._shape), 1)
        if k > limit:
            raise ValueError(f"k is {k:,}, but the limit for sentences of this size is {limit:,}")
        structures = np.full((k, prod(self._shape)), -1, np.int64)
        scores = np.full((k, len(self._problem.lengths)), -np.inf)
        self._run(self._kernels("top_k"), (structures, scores))
        return structures.reshape(k, *self._shape), scores[:, 0] if self._single else scores

    def sample(self, count: int = 1, *, seed: "int | np.random.Generator | None" = None) -> Ints:
        """`count` independent draws, along a new first axis. Raises NoStructureError as `argmax` does."""
        structures = np.full((as_count("count", count), prod(self._shape)), -1, np.int64)
        self._run(self._kernels("sample"), (structures, self._seeds(seed)), needs_structure=True)
        return structures.reshape(count, *self._shape)

    def _seeds(self, seed: "int | np.random.Generator | None") -> NDArray[np.uint64]:
        return np.random.default_rng(seed).integers(1 << 64, size=len(self._problem.lengths), dtype=np.uint64)

    def _kernels(self, query: str) -> Sequence[Kernel]:
        return schedule.CASCADES[query][self._problem.scores.itemsize]

    def _with(self, problem: Problem) -> Self:
        """The same sentences with other scores."""
        structure = copy(self)
        structure._problem = problem
        return structure

    def _arguments(self) -> dict[str, Floats]:
        arrays = (getattr(self._problem, field) for field in _SCORE_FIELDS)
        return {name: array for name, array in zip(self._ARGUMENTS, arrays, strict=False) if array is not None}

    def _differentiate(self, kernels: Sequence[Kernel], *inputs: Any) -> tuple[Floats, Gradients]:
        """Runs kernels whose last three outputs are derivatives by the scores, details and transitions."""
        p = self._problem
        cells = np.zeros(p.scores.shape, p.scores.dtype)
        details = None if p.details is None else np.zeros(p.details.shape, p.details.dtype)
        gradients = {self._ARGUMENTS[0]: cells}
        if p.transitions is None:
            values = self._run(kernels, (*inputs, cells, details, None))
        else:
            expected = np.zeros(p.transitions.shape)
            values = self._run(kernels, (*inputs, cells, details), expected)
            gradients["transitions"] = expected.astype(p.transitions.dtype)
        for name, table in (("start", p.start), ("end", p.end)):
            if table is not None:
                gradients[name] = batch.sum_at_ends(p, cells, name == "end").astype(table.dtype)
        if details is not None:
            gradients[self._ARGUMENTS[1]] = details
        return values, gradients

    def _run(
        self,
        kernels: Sequence[Kernel],
        outputs: tuple[Any, ...],
        total: Floats | None = None,
        needs_structure: bool = False,
    ) -> Floats:
        values, finite = schedule.run(kernels, self._problem, self._longest, self._n_threads, outputs, total)
        if not finite:
            self._check(values)
            if needs_structure and (empty := np.flatnonzero(values == -np.inf).tolist()):
                raise NoStructureError(empty)
        return values

    def _check(self, values: Floats) -> Floats:
        if self._check_scores and not batch.is_valid(values):
            sentence = (values < np.inf).argmin()
            raise ValueError(f"the scores of sentence {sentence} hold NaN or +inf, or overflow; only -inf may forbid")
        return values

    def _per_sentence(self, values: Floats) -> PerSentence:
        return float(values[0]) if self._single else values

    def _weights(self, weights: ArrayLike | None) -> Floats | None:
        if weights is None:
            return None
        array = as_scores("weights", np.atleast_1d(weights), self._problem.lengths.shape)
        if not np.isfinite(array).all():
            raise ValueError("weights must be finite")
        return array

    def _blank(self) -> Ints:
        """Room for a structure. Kernels leave only padding, and sentences with invalid scores, unwritten."""
        if len(self._shape) == 1 and self._check_scores:
            return np.empty(self._shape, np.int64)
        return np.full(self._shape, -1, np.int64)

    def _given(self, structure: ArrayLike) -> Ints:
        array = as_integers("a structure", structure)
        labelled = self._problem.is_tree and self._problem.details is not None
        if array.shape != (shape := (2, *self._shape) if labelled else self._shape):
            name = "the pair (heads, labels)" if labelled else "a structure"
            raise ValueError(f"{name} must have shape {shape}, as from argmax, not {array.shape}")
        return array

    def _scores(self, structure: Ints) -> Floats:
        return self._check(batch.follow(self._problem, structure, None, None, None, None, None, None))
