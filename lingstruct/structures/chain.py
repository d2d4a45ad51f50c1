"""Label sequences."""

import numpy as np
from numpy.typing import ArrayLike

from lingstruct._ext import batch
from lingstruct.arrays import Floats, Ints
from lingstruct.structures.problem import ZERO, Problem, as_lengths, as_mask, as_scores
from lingstruct.structures.schedule import chart_size
from lingstruct.structures.structure import MAX_CHART, Structure

# The float32 kernels count tokens exactly up to 2²⁴.
MAX_TOKENS = 10_000_000


class Chain(Structure):
    """The label sequences of one sentence or of a batch. A score of -inf forbids a choice.

    Args:
        emissions: (n, labels); (batch, n, labels), padded; or (tokens, labels), packed, with `lengths`.
        transitions: [previous, next]; in order 2, [before, previous, next], which scores the third token and
            those after it. None scores every transition zero.
        lengths: (batch,), the tokens in each sentence.
        allowed: booleans shaped like `emissions`.
        start, end: (labels,), added at a sentence's first and last token.
        edge_scores: [..., token, previous, next], shaped like `emissions` with one more axis of labels.
            Added to the transitions; those of a sentence's first token are never read.
        order: how many earlier labels a transition sees: 0, 1 or 2.
        n_threads: by default, the cores available.
        check_scores: whether NaN and +inf raise ValueError. If not, their sentence's numbers are NaN, its
            marginals zero and its structure all -1.

    Among equally good sequences, `argmax` takes the lowest last label, then the lowest before it, and so on.
    """

    _ARGUMENTS = ("emissions", "edge_scores", "transitions", "start", "end")

    def __init__(
        self,
        emissions: ArrayLike,
        transitions: ArrayLike | None,
        lengths: ArrayLike | None = None,
        allowed: ArrayLike | None = None,
        *,
        start: ArrayLike | None = None,
        end: ArrayLike | None = None,
        edge_scores: ArrayLike | None = None,
        order: int = 1,
        n_threads: int | None = None,
        check_scores: bool = True,
    ):
        scores = as_scores("emissions", emissions)
        shape = scores.shape
        if len(shape) not in (2, 3) or shape[-1] == 0:
            raise ValueError(f"emissions must be (tokens, labels) or (batch, n, labels), not {shape}")
        labels = shape[-1]
        single = lengths is None and len(shape) == 2
        sizes, longest, first_words, first_cells = _lay_out(shape, lengths)

        if order not in (0, 1, 2) or isinstance(order, float):
            raise ValueError(f"order must be 0, 1 or 2; got {order!r}")
        if order == 0 and not (transitions is None and edge_scores is None):
            raise ValueError("a chain of order 0 has no transitions or edge_scores: pass None, or raise the order")
        if transitions is None:
            order = 0 if edge_scores is None else 1
        problem = Problem(
            scores,
            as_mask(allowed, shape),
            sizes,
            first_words,
            first_cells,
            labels,
            None if edge_scores is None else as_scores("edge_scores", edge_scores, (*shape, labels)),
            order,
            None if transitions is None else _table("transitions", transitions, (labels,) * (order + 1), check_scores),
            None if start is None else _table("start", start, (labels,), check_scores),
            None if end is None else _table("end", end, (labels,), check_scores),
        )
        super().__init__(problem, shape[:-1], longest, single, n_threads, check_scores)
        if longest > MAX_TOKENS or chart_size(problem, longest) > MAX_CHART:
            limit = min(MAX_TOKENS, MAX_CHART // chart_size(problem, 1))
            raise ValueError(
                f"sentence {sizes.argmax()} has {longest:,} tokens, but the limit with {labels:,} labels is "
                f"{limit:,}: split it"
            )

    def edge_marginals(self) -> Floats:
        """[..., token, previous, next]: the probability of each pair of labels. Zero at a first token."""
        p = self._problem
        edges = np.zeros((*p.scores.shape, p.labels), p.scores.dtype)
        paired = p._replace(details=edges if p.details is None else p.details, order=max(p.order, 1))
        return self._with(paired).gradient()[1]["edge_scores"]

    def min_risk(self) -> Ints:
        p = self._problem
        bans = {name: _bans(getattr(p, name)) for name in ("details", "transitions", "start", "end")}
        gains = np.where(p.scores == -np.inf, p.scores, self.marginals())
        return self._with(p._replace(scores=gains, **bans)).argmax()  # type: ignore[arg-type]


def _lay_out(shape: tuple[int, ...], lengths: ArrayLike | None) -> tuple[Ints, int, Ints, Ints]:
    """The lengths, the greatest of them, and each sentence's first token and first score."""
    n, labels = shape[-2:]
    padded = len(shape) == 3
    if padded:
        sizes = as_lengths(np.full(shape[0], n) if lengths is None else lengths, shape[0])
    elif lengths is None:
        return np.array([n], np.int64), n, ZERO, ZERO
    else:
        sizes = as_lengths(lengths)
    longest, first_words, first_cells, tokens, _ = batch.lay_out(sizes, n, padded, labels)
    if not padded and tokens != n:
        raise ValueError(f"lengths add up to {tokens}, but the packed emissions have {n} rows")
    return sizes, longest, first_words, first_cells


def _table(name: str, value: ArrayLike, shape: tuple[int, ...], check: bool) -> Floats:
    table = as_scores(name, value, shape)
    if check and not batch.is_valid(table):
        raise ValueError(f"{name} holds NaN or +inf; only -inf may forbid")
    return table


def _bans(scores: Floats | None) -> Floats | None:
    """Scores that forbid what these do, and prefer nothing."""
    return None if scores is None else np.where(scores == -np.inf, scores, 0)
