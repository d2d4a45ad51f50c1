"""Dependency trees."""

from collections.abc import Mapping, Sequence
from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from lingstruct._ext import batch, spanning
from lingstruct.arrays import Floats, Ints, ranges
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
        details = self._problem.details
        if details is None:
            return super().argmax()
        return self._with_best_labels(self._unlabelled(details.max(-1)).argmax(), details)

    def log_partition(self) -> PerSentence:
        details = self._problem.details
        return super().log_partition() if details is None else self._summed(details)[0].log_partition()

    def marginals(self) -> Floats:
        p = self._problem
        if p.details is None:
            return super().marginals()
        return self._summed(p.details)[0].marginals().astype(p.scores.dtype)

    def gradient(self, weights: ArrayLike | None = None) -> tuple[PerSentence, Gradients]:
        p = self._problem
        if p.details is None:
            return super().gradient(weights)
        tree, labels = self._summed(p.details)
        log_partition, gradients = tree.gradient(weights)
        labels *= gradients["scores"][..., None].astype(labels.dtype)
        return log_partition, {"scores": gradients["scores"].astype(p.scores.dtype), "label_scores": labels}

    def curvature(
        self, direction: Mapping[str, ArrayLike], weights: ArrayLike | None = None
    ) -> tuple[PerSentence, Gradients]:
        self._need_projective("a second derivative")
        return super().curvature(direction, weights)

    def min_risk(self) -> Ints:
        p = self._problem
        forbidden = p.scores == -np.inf
        if p.details is None:
            gains = self.marginals()
        else:
            gains = self.gradient()[1]["label_scores"].max(-1)
            forbidden |= p.details.max(-1) == -np.inf
        heads = self._over(np.where(forbidden, -np.inf, gains)).argmax()
        return heads if p.details is None else self._with_best_labels(heads, p.details)

    def entropy(self) -> PerSentence:
        self._need_projective("entropy")
        return super().entropy()

    def max_marginals(self) -> Floats:
        self._need_projective("max_marginals")
        return super().max_marginals()

    def top_k(self, k: int) -> tuple[Ints, Floats]:
        self._need_projective("top_k")
        structures, scores = super().top_k(k)
        return self._split(structures), scores

    def sample(self, count: int = 1, *, seed: int | np.random.Generator | None = None) -> Ints:
        self._need_projective("sample")
        return self._split(super().sample(count, seed=seed))

    def _need_projective(self, query: str) -> None:
        if not self._projective:
            raise NotImplementedError(f"{query} needs projective=True")

    def _kernels(self, query: str) -> Sequence[Kernel]:
        return super()._kernels(query) if self._projective else [getattr(spanning, query)]

    def _over(self, scores: Floats) -> "Tree":
        """The same sentences and mask, with these arc scores and no labels."""
        return self._with(self._problem._replace(scores=scores, details=None, labels=1))

    def _unlabelled(self, from_labels: Floats) -> "Tree":
        with np.errstate(invalid="ignore", over="ignore"):
            return self._over(np.add(self._problem.scores, from_labels, dtype=np.float64))

    def _summed(self, details: Floats) -> tuple["Tree", Floats]:
        """The trees with each arc's labels summed out, and the probability of each label given its arc."""
        top = details.max(-1, keepdims=True)
        with np.errstate(invalid="ignore", over="ignore"):
            labels = np.exp(details - top)
        # Such an arc is forbidden, never read, or refused by the kernel, which sees `top`.
        labels[~np.isfinite(top[..., 0])] = 1
        totals = labels.sum(-1, keepdims=True)
        labels /= totals
        return self._unlabelled((top + np.log(totals, dtype=np.float64))[..., 0]), labels

    def _with_best_labels(self, heads: Ints, details: Floats) -> Ints:
        p = self._problem
        sentences = np.repeat(np.arange(len(p.lengths)), p.lengths)
        places = ranges(p.first_words, p.lengths)
        rows = heads.ravel()[places] * (p.width or p.lengths[sentences] + 1)
        arcs = p.first_cells[sentences] + rows + places - p.first_words[sentences] + 1
        labels = np.full_like(heads, -1)
        labels.reshape(-1)[places] = details.reshape(-1, details.shape[-1])[arcs].argmax(-1)
        return np.stack([heads, labels])

    def _split(self, structures: Ints) -> Ints:
        """Heads and labels on axis 1, from the kernels' head * labels + label."""
        if self._problem.details is None:
            return structures
        heads, labels = np.divmod(structures, self._problem.labels)
        return np.stack([heads, np.where(structures < 0, -1, labels)], axis=1)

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
