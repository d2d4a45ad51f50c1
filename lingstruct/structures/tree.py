"""Dependency trees."""

from collections.abc import Mapping, Sequence
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from lingstruct._ext import batch, label_ranking, spanning
from lingstruct.arrays import Floats, Ints
from lingstruct.structures import schedule
from lingstruct.structures.problem import ZERO, Problem, as_lengths, as_mask, as_scores
from lingstruct.structures.schedule import Kernel
from lingstruct.structures.structure import Gradients, PerSentence, Structure

# Time grows with the cube of the length: a sentence at the limit takes seconds.
MAX_PROJECTIVE_WORDS = 1000
MAX_WORDS = 2000


class Tree(Structure):
    """The dependency trees of one sentence or of a batch. A score of -inf forbids an arc.

    Args:
        scores: [head, dependent], where index 0 is the root: (n + 1, n + 1); (batch, n + 1, n + 1), padded;
            or the matrices flattened end to end, with `lengths`. The diagonal and column 0 are never read.
        lengths: (batch,), the words in each sentence, without the root.
        allowed: booleans shaped like `scores`.
        projective: whether arcs may not cross.
        single_root: whether exactly one word depends on the root.
        label_scores: shaped like `scores` with one more axis, of labels; added to the arc's score. A
            structure is then a pair along a new axis: `heads, labels = tree.argmax()`.
        n_threads: by default, the cores available.
        check_scores: whether NaN and +inf raise ValueError. If not, their sentence's numbers are NaN, its
            marginals zero and its structure all -1.

    Heads are numbered as in CoNLL-U. Among equally good trees, `argmax` takes the lowest index at each
    choice: the leftmost split of a span if the tree is projective, the leftmost head if not, and the
    lowest label.
    """

    _ARGUMENTS = ("scores", "label_scores")

    def __init__(
        self,
        scores: ArrayLike,
        lengths: ArrayLike | None = None,
        allowed: ArrayLike | None = None,
        projective: bool = True,
        single_root: bool = True,
        *,
        label_scores: ArrayLike | None = None,
        n_threads: int | None = None,
        check_scores: bool = True,
    ):
        arcs = as_scores("scores", scores)
        single = arcs.ndim == 2 and lengths is None
        sizes, longest, first_words, first_cells, shape = _lay_out(arcs.shape, lengths)
        if longest > (limit := MAX_PROJECTIVE_WORDS if projective else MAX_WORDS):
            raise ValueError(f"sentence {sizes.argmax()} has {longest:,} words, but the limit is {limit:,}: split it")
        details = None if label_scores is None else as_scores("label_scores", label_scores)
        if details is not None and (details.shape[:-1] != arcs.shape or details.shape[-1] == 0):
            raise ValueError(f"label_scores must have shape {arcs.shape} + (labels,), not {details.shape}")
        problem = Problem(
            arcs,
            as_mask(allowed, arcs.shape),
            sizes,
            first_words,
            first_cells,
            1 if details is None else details.shape[-1],
            details,
            is_tree=True,
            single_root=bool(single_root),
            width=arcs.shape[-1] if arcs.ndim > 1 else 0,
        )
        super().__init__(problem, shape, longest, single, n_threads, check_scores)
        self._projective = projective

    def argmax(self) -> Ints:
        if self._problem.details is None:
            return super().argmax()
        return self._labelled(self._folded(summing=False).argmax()[None])[0]  # type: ignore[no-any-return]

    def log_partition(self) -> PerSentence:
        if self._problem.details is None:
            return super().log_partition()
        return self._folded(summing=True).log_partition()

    def marginals(self) -> Floats:
        if self._problem.details is None:
            return super().marginals()
        return self._folded(summing=True).marginals().astype(self._problem.scores.dtype, copy=False)

    def gradient(self, weights: ArrayLike | None = None) -> tuple[PerSentence, Gradients]:
        p = self._problem
        if p.details is None:
            return super().gradient(weights)
        by_label = self._room(p.details.shape, p.details.dtype)
        log_partition, gradients = self._folded(summing=True, weights=by_label).gradient(weights)
        by_arc = gradients["scores"]
        self._run_on_labels("scale_labels", by_arc, by_label)
        return log_partition, {"scores": by_arc.astype(p.scores.dtype, copy=False), "label_scores": by_label}

    def curvature(
        self, direction: Mapping[str, ArrayLike], weights: ArrayLike | None = None
    ) -> tuple[PerSentence, Gradients]:
        self._need_projective("a second derivative")
        return super().curvature(direction, weights)

    def min_risk(self) -> Ints:
        p = self._problem
        if p.details is None:
            return self._over(np.where(p.scores == -np.inf, p.scores, self.marginals())).argmax()
        bans = np.where(self._folded(summing=False)._problem.scores == -np.inf, -np.inf, 0.0)
        gains = self._with(p._replace(scores=bans, details=self.gradient()[1]["label_scores"]))
        return self._labelled(gains._folded(summing=False).argmax()[None])[0]  # type: ignore[no-any-return]

    def entropy(self) -> PerSentence:
        p = self._problem
        if p.details is None:
            return super().entropy()
        # By the chain rule: the entropy of the heads, plus the expected entropy of the labels given them.
        by_arc = self._room(p.scores.shape)
        heads = self._folded(summing=True, entropies=by_arc)
        by_arc *= heads.marginals()
        return heads.entropy() + self._per_sentence(np.add.reduceat(by_arc.ravel(), p.first_cells))

    def max_marginals(self) -> Floats:
        self._need_projective("max_marginals")
        if self._problem.details is None:
            return super().max_marginals()
        return self._folded(summing=False).max_marginals()

    def top_k(self, k: int) -> tuple[Ints, Floats]:
        if self._problem.details is None:
            return super().top_k(k)
        heads, tree_scores = self._folded(summing=False).top_k(k)
        trees = self._labelled(heads)
        structures, scores = np.full_like(trees, -1), np.full_like(tree_scores, -np.inf)
        given = trees.reshape(k, 2, -1), tree_scores.reshape(k, -1)
        self._run([label_ranking.top_k], (*given, structures.reshape(k, 2, -1), scores.reshape(k, -1)))
        return structures, scores

    def sample(self, count: int = 1, *, seed: "int | np.random.Generator | None" = None) -> Ints:
        if self._problem.details is None:
            return super().sample(count, seed=seed)
        rng = np.random.default_rng(seed)
        return self._labelled(self._folded(summing=True).sample(count, seed=rng), rng)

    def _need_projective(self, query: str) -> None:
        if not self._projective:
            raise NotImplementedError(f"{query} needs projective=True")

    def _kernels(self, query: str) -> Sequence[Kernel]:
        return super()._kernels(query) if self._projective else [getattr(spanning, query)]

    def _over(self, scores: Floats) -> "Tree":
        """The same sentences and mask, with these arc scores and no labels."""
        return self._with(self._problem._replace(scores=scores, details=None, labels=1))

    def _room(self, shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Floats:
        """For an output of the labels' kernels, which write all but padding."""
        return np.empty(shape, dtype) if len(self._shape) == 1 else np.zeros(shape, dtype)

    def _run_on_labels(self, query: str, *outputs: Any) -> None:
        assert self._problem.details is not None
        self._run(schedule.CASCADES[query][self._problem.details.itemsize], outputs)

    def _folded(self, *, summing: bool, weights: Floats | None = None, entropies: Floats | None = None) -> "Tree":
        """The trees without labels, in which an arc has the score of its best label, or of all its labels together."""
        scores = self._room(self._problem.scores.shape)
        self._run_on_labels("fold_labels", summing, scores, weights, entropies)
        return self._over(scores)

    def _labelled(self, heads: Ints, rng: "np.random.Generator | None" = None) -> Ints:
        """For several structures, heads and labels on axis 1: each arc's best label, or a random one."""
        trees = np.full((len(heads), 2, *self._shape), -1, np.int64)
        trees[:, 0] = heads
        seeds = None if rng is None else self._seeds(rng)
        self._run_on_labels("choose_labels", trees.reshape(len(heads), 2, -1), seeds)
        return trees

    def _scores(self, structure: Ints) -> Floats:
        scores = super()._scores(structure)
        batch.rule_out(self._problem, structure, self._projective, scores)
        return scores


def _lay_out(shape: tuple[int, ...], lengths: ArrayLike | None) -> tuple[Ints, int, Ints, Ints, tuple[int, ...]]:
    """Lengths, the greatest of them, each sentence's first word and first score, and a structure's shape."""
    if len(shape) == 1 and lengths is not None:
        sizes = as_lengths(lengths)
        longest, first_words, first_cells, words, cells = batch.lay_out(sizes, isqrt(shape[0]), False, 0)
        if cells != shape[0]:
            raise ValueError(f"these lengths need {cells} packed scores, (n + 1)² a sentence, not {shape[0]}")
        return sizes, longest, first_words, first_cells, (words,)
    if len(shape) not in (2, 3) or shape[-1] != shape[-2] or shape[-1] == 0:
        raise ValueError(f"scores must be (n + 1, n + 1), a batch of those, or 1-D with lengths, not {shape}")
    n = shape[-1] - 1
    if len(shape) == 2:
        if lengths is not None and np.ravel(lengths).tolist() != [n]:
            raise ValueError(f"one matrix of shape {shape} is one sentence of {n} words: leave lengths out")
        return np.array([n], np.int64), n, ZERO, ZERO, (n,)
    sizes = as_lengths(np.full(shape[0], n) if lengths is None else lengths, shape[0])
    return sizes, *batch.lay_out(sizes, n, True, 0)[:3], (shape[0], n)
