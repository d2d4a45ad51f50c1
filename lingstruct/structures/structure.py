"""The queries that chains and trees share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lingstruct._ext import forest
from lingstruct.arrays import Floats, Ints, offsets_of, ranges
from lingstruct.parallel import thread_count
from lingstruct.structures import schedule
from lingstruct.structures.problem import Problem, as_count, as_integers, as_scores
from lingstruct.structures.schedule import Kernel

# A float for a single sentence, and a float64 array of shape (batch,) for a batch.
PerSentence: TypeAlias = Any
Gradients: TypeAlias = dict[str, Floats]
# For each score argument: the array, the flat entries that a structure uses, and the sentence of each.
Parts: TypeAlias = dict[str, tuple[Floats, Ints, Ints]]

# Chart entries that one sentence may need; each takes up to 24 bytes.
MAX_CHART = 1 << 27


class NoStructureError(ValueError):
    """The mask and the -inf scores leave some sentences no structure. `sentences` lists them."""

    def __init__(self, sentences: Sequence[int]):
        super().__init__(sentences)
        self.sentences = sentences

    def __str__(self) -> str:
        others = f" (and {len(self.sentences) - 1} more)" if len(self.sentences) > 1 else ""
        return (
            f"sentence {self.sentences[0]}{others} has no allowed structure: loosen its mask or -inf scores"
        )


class Structure(ABC):
    """A distribution over the structures of each sentence in a batch, proportional to exp(score).

    A *structure* has one integer a word: shape (n,) for a single sentence, (batch, n) padded with -1 for a
    padded batch, and (words,) for a packed one. Scores are not copied, and each query reads them afresh.
    """

    def __init__(
        self, problem: Problem, shape: tuple[int, ...], longest: int, single: bool, n_threads: int | None
    ):
        self._problem, self._shape, self._longest, self._single = problem, shape, longest, single
        self._n_threads = n_threads if n_threads in (None, 1) else thread_count(n_threads)

    def argmax(self) -> Ints:
        """The best structure. Raises NoStructureError if a sentence has none."""
        best = self._blank(self._shape)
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

    @abstractmethod
    def gradient(self, weights: ArrayLike | None = None) -> tuple[PerSentence, Gradients]:
        """`log_partition()`, and the gradient of its sum, weighted by sentence, for each score argument."""

    @abstractmethod
    def counts(self, structure: ArrayLike, weights: ArrayLike | None = None) -> Gradients:
        """How often a structure uses each score: the gradient of the weighted sum of `score(structure)`."""

    @abstractmethod
    def score(self, structure: ArrayLike) -> PerSentence:
        """The sum of a structure's scores; -inf if it is not allowed."""

    def log_prob(self, structure: ArrayLike) -> PerSentence:
        """The log probability of a structure; -inf if it is not allowed."""
        score, total = np.atleast_1d(self.score(structure), self.log_partition())
        return self._per_sentence(np.minimum(score - np.where(total == -np.inf, 0.0, total), 0.0))

    def entropy(self) -> PerSentence:
        """The entropy of the distribution over structures, in nats. Zero where nothing is allowed."""
        return self._per_sentence(np.maximum(self._run([forest.entropy], ()), 0.0))

    def max_marginals(self) -> Floats:
        """The score of the best structure with each label or arc, in float64; -inf if there is none."""
        cells = np.full(self._problem.scores.shape, -np.inf)
        self._run([forest.max_marginals], (cells,))
        return cells

    @abstractmethod
    def min_risk(self) -> Ints:
        """The allowed structure with the most correct labels or heads, in expectation."""

    def top_k(self, k: int) -> tuple[Ints, Floats]:
        """The k best structures and their scores, best first along a new first axis.

        Where a sentence has fewer than k, the remaining structures are all -1 and their scores -inf.
        """
        k = as_count("k", k)
        if k * self._chart_size() > MAX_CHART:
            raise ValueError(
                f"k is {k:,}, but the limit for a sentence of {self._longest:,} words "
                f"is {MAX_CHART // self._chart_size():,}"
            )
        structures = np.full((k, prod(self._shape)), -1, np.int64)
        scores = np.full((k, len(self._problem.lengths)), -np.inf)
        self._run([forest.top_k], (structures, scores))
        return structures.reshape(k, *self._shape), scores[:, 0] if self._single else scores

    def sample(self, count: int = 1, *, seed: int | np.random.Generator | None = None) -> Ints:
        """`count` independent draws, along a new first axis. Raises NoStructureError as `argmax` does."""
        structures = np.full((as_count("count", count), prod(self._shape)), -1, np.int64)
        seeds = np.random.default_rng(seed).integers(
            1 << 64, size=len(self._problem.lengths), dtype=np.uint64
        )
        self._run([forest.sample], (structures, seeds), needs_structure=True)
        return structures.reshape(count, *self._shape)

    @abstractmethod
    def _chart_size(self) -> int:
        """The number of hypergraph nodes for the longest sentence."""

    def _kernels(self, query: str) -> Sequence[Kernel]:
        return schedule.CASCADES[query][self._problem.scores.itemsize]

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
            if needs_structure:
                raise NoStructureError(np.flatnonzero(values == -np.inf).tolist())
        return values

    def _check(self, values: Floats) -> Floats:
        if not (valid := values < np.inf).all():
            raise ValueError(
                f"the scores of sentence {valid.argmin()} hold NaN or +inf, or overflow; only -inf may forbid"
            )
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

    @staticmethod
    def _blank(shape: tuple[int, ...]) -> Ints:
        """Room for a structure. Only a padded batch has entries that no kernel writes."""
        return np.full(shape, -1, np.int64) if len(shape) == 2 else np.empty(shape, np.int64)

    def _words(self) -> tuple[Ints, Ints, Ints]:
        """For each word: its sentence, its position there, and its place in a flattened structure."""
        lengths = self._problem.lengths
        sentences = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(len(sentences)) - offsets_of(lengths)[sentences]
        return sentences, positions, ranges(self._problem.first_words, lengths)

    def _choices(self, name: str, structure: ArrayLike, sentences: Ints, places: Ints, most: Any) -> Ints:
        """A structure's entries outside the padding, checked to lie between 0 and `most`."""
        array = as_integers("a structure", structure)
        if array.shape != self._shape:
            raise ValueError(f"the {name}s must have shape {self._shape}, as from argmax, not {array.shape}")
        choices = array.ravel()[places]
        if (wrong := (choices < 0) | (choices > most)).any():
            word = wrong.argmax()
            raise ValueError(
                f"sentence {sentences[word]} has the {name} {choices[word]}, which is out of range"
            )
        return choices

    def _tally(self, parts: Parts, weights: ArrayLike | None) -> Gradients:
        """How often each entry of each score argument is used."""
        by_sentence, counts = self._weights(weights), {}
        for name, (scores, entries, sentences) in parts.items():
            counts[name] = np.zeros(scores.shape, scores.dtype)
            amounts = np.ones(1) if by_sentence is None else by_sentence[sentences]
            np.add.at(counts[name].reshape(-1), entries, amounts.astype(scores.dtype))
        return counts

    def _total(self, parts: Parts) -> Floats:
        """Each sentence's score. The first of the `parts` is the one that the mask covers."""
        totals = np.zeros(len(self._problem.lengths))
        with np.errstate(invalid="ignore"):
            for scores, entries, sentences in parts.values():
                totals += np.bincount(sentences, scores.ravel()[entries], len(totals))
        self._check(totals)
        if self._problem.allowed is not None:
            _, entries, sentences = next(iter(parts.values()))
            totals[sentences[~self._problem.allowed.ravel()[entries]]] = -np.inf
        return totals
