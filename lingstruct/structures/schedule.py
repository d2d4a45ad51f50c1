"""Hands each shard of a batch to the quickest kernel that decodes it exactly."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from lingstruct._ext import batch, forest, narrow32, narrow64, wide32, wide64
from lingstruct.arrays import Floats, Ints
from lingstruct.runtime.threads import map_shards
from lingstruct.structures.problem import ZERO, Problem

# kernel(problem, sentences, values, *outputs) returns how many of those values it left NaN or -inf.
Kernel = Callable[..., int]

# A chart up to this size costs little, however many empty lanes it has.
SMALL_CHART = 1 << 15


def chart_size(problem: Problem, length: int) -> int:
    """Entries in the chart of a sentence of this length."""
    if problem.is_tree:
        return 5 * (length + 1) ** 2
    return length * problem.labels ** (2 if problem.order == 2 or problem.details is not None else 1)


def _either(wide: Kernel, narrow: Kernel) -> Kernel:
    """The two give the same answers, but every lane of the wide one takes the time and memory of the longest."""

    def kernel(problem: Problem, sentences: Ints, *outputs: Any) -> int:
        if len(sentences) == 1:
            return narrow(problem, sentences, *outputs)
        longest = problem.lengths.item(sentences.item(0))
        if chart_size(problem, longest) > SMALL_CHART and problem.lengths[sentences].sum() < 2 * longest:
            return narrow(problem, sentences, *outputs)
        return wide(problem, sentences, *outputs)

    return kernel


def cascades(wide32: ModuleType, wide64: ModuleType) -> dict[str, dict[int, list[Kernel]]]:
    """The kernels to try in turn, by query and by the bytes in a score."""
    kernels = {}
    for query in ("best", "sums", "entropy", "max_marginals", "sample"):
        single = _either(getattr(wide32, query), getattr(narrow32, query))
        double = _either(getattr(wide64, query), getattr(narrow64, query))
        kernels[query] = {4: [single, double, getattr(forest, query)], 8: [double, getattr(forest, query)]}
    # Float32 sums would put structures whose scores are close in the wrong order.
    kernels["top_k"] = {size: [_either(wide64.top_k, narrow64.top_k), forest.top_k] for size in (4, 8)}
    for query in ("fold_labels", "scale_labels", "choose_labels"):
        kernels[query] = {4: [getattr(wide32, query)], 8: [getattr(wide64, query)]}
    return kernels


CASCADES = cascades(wide32, wide64)


def decode(
    kernels: Sequence[Kernel], problem: Problem, sentences: Ints, values: Floats, outputs: tuple[Any, ...]
) -> bool:
    """A sentence that one kernel leaves NaN goes on to the next. Returns whether all values end up finite."""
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


def run(
    kernels: Sequence[Kernel],
    problem: Problem,
    longest: int,
    n_threads: int | None,
    outputs: tuple[Any, ...],
    total: Floats | None = None,
) -> tuple[Floats, bool]:
    """Returns a value for each sentence, and whether all are finite.

    Kernels write each sentence's own part of the `outputs`. What sentences share, they add to one more
    output, and the shards' sums are added to `total` in a fixed order.
    """
    values = np.empty(len(problem.lengths))
    shards = [ZERO] if len(values) == 1 else batch.shards(problem, longest)
    if len(shards) == 1:
        return values, decode(kernels, problem, shards[0], values, outputs if total is None else (*outputs, total))

    def decode_apart(sentences: Ints) -> tuple[bool, Floats | None]:
        part = None if total is None else np.zeros_like(total)
        return decode(kernels, problem, sentences, values, outputs if part is None else (*outputs, part)), part

    all_finite = True
    for finite, part in map_shards(decode_apart, shards, n_threads):
        all_finite &= finite
        if total is not None and part is not None:
            total += part
    return values, all_finite
