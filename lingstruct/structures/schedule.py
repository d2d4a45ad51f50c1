"""Cuts a batch into shards of like length, and hands each to the quickest kernel that decodes it exactly."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lingstruct._ext import forest, narrow32, narrow64, wide32, wide64
from lingstruct.arrays import Floats, Ints
from lingstruct.parallel import map_shards
from lingstruct.structures.problem import ZERO, Problem

# kernel(problem, sentences, values, *outputs) returns how many of those values it left NaN or -inf.
Kernel = Callable[..., int]

# A millisecond or two of the fast kernels: long beside the cost of a call, short enough to share out.
SHARD_STEPS = 1 << 24
WIDEST_VECTOR = 16
SMALL_CHART = 1 << 15


def steps(problem: Problem, length: Any) -> Any:
    """Roughly the work on a sentence of this length, or of each of these lengths, in multiply-adds."""
    if problem.is_tree:
        return (length + 1) ** 2 * (length + 30)
    return length * (problem.labels ** (problem.order + 1) + 30 * problem.labels)


def _fast(wide: Kernel, narrow: Kernel) -> Kernel:
    def kernel(problem: Problem, sentences: Ints, *outputs: Any) -> int:
        # Every lane is as long as the longest. Where most would be empty, that is a waste of memory.
        longest = problem.lengths.item(sentences.item(0))
        if chart_size(problem, longest) > SMALL_CHART and problem.lengths[sentences].sum() < 2 * longest:
            return narrow(problem, sentences, *outputs)
        return wide(problem, sentences, *outputs)

    return kernel


def _cascade(query: str) -> dict[int, list[Kernel]]:
    single = _fast(getattr(wide32, query), getattr(narrow32, query))
    double = _fast(getattr(wide64, query), getattr(narrow64, query))
    return {4: [single, double, getattr(forest, query)], 8: [double, getattr(forest, query)]}


# The kernels to try in turn, by query and by the bytes in a score.
CASCADES = {query: _cascade(query) for query in ("best", "sums")}


def chart_size(problem: Problem, length: int) -> int:
    """Entries in the chart of a sentence of this length."""
    if problem.is_tree:
        return 5 * (length + 1) ** 2
    return length * problem.labels ** (2 if problem.order == 2 or problem.details is not None else 1)


def shards_of(problem: Problem, longest: int) -> list[Ints]:
    """Sentence numbers, longest first. They do not depend on the number of threads, so sums do not either."""
    lengths = problem.lengths
    if len(lengths) < 2:
        return [ZERO] * len(lengths)
    # NumPy sorts 16-bit keys in linear time.
    order = (longest - lengths).astype(np.uint16 if longest < 1 << 16 else np.int64).argsort(kind="stable")
    if len(lengths) * steps(problem, longest) <= SHARD_STEPS:
        return [order]
    work = np.cumsum(steps(problem, lengths[order[::WIDEST_VECTOR]].astype(float)) * WIDEST_VECTOR)
    cuts = ((np.flatnonzero(np.diff(work // SHARD_STEPS)) + 1) * WIDEST_VECTOR).tolist()
    return [order[first:last] for first, last in zip([0, *cuts], [*cuts, None], strict=True)]


def run(
    kernels: Sequence[Kernel],
    problem: Problem,
    longest: int,
    n_threads: int | None,
    outputs: tuple[Any, ...],
    total: Floats | None = None,
) -> tuple[Floats, bool]:
    """Returns a value for each sentence, and whether all are finite.

    A sentence that one kernel leaves NaN goes on to the next. Kernels write a sentence's own part of the
    `outputs`; what sentences share, they add to a last output, and the shards' sums are added to `total`.
    """
    values = np.empty(len(problem.lengths))

    def decode(sentences: Ints, outputs: tuple[Any, ...]) -> bool:
        finite = True
        for kernel in kernels:
            if not kernel(problem, sentences, values, *outputs):
                return finite
            found = values[sentences]
            finite &= not np.isinf(found).any()
            sentences = sentences[np.isnan(found)]
            if not len(sentences):
                break
        return False

    def decode_apart(sentences: Ints) -> tuple[bool, Floats | None]:
        part = None if total is None else np.zeros_like(total)
        return decode(sentences, outputs if part is None else (*outputs, part)), part

    shards = shards_of(problem, longest)
    if len(shards) == 1:
        return values, decode(shards[0], outputs if total is None else (*outputs, total))
    all_finite = True
    for finite, part in map_shards(decode_apart, shards, n_threads):
        all_finite &= finite
        if total is not None and part is not None:
            total += part
    return values, all_finite
