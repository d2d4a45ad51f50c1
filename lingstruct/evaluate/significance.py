"""Bootstrap tests of the difference between two systems on the same test set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lingstruct.arrays import Ints
from lingstruct.evaluate.counts import Counts, percent


@dataclass(frozen=True)
class Comparison:
    """The first system's F1 minus the second's, its confidence interval, and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


def compare(
    first: Counts,
    second: Counts,
    *,
    groups: Sequence[object] | Ints | None = None,
    samples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Comparison:
    """The paired bootstrap: both systems are scored on the same items, drawn with replacement.

    Args:
        groups: each item's document, or other group of items that are not independent. This makes the test
            hierarchical: groups are drawn first, and then items within each.
    """
    if not 0 < len(first) == len(second) == len(first if groups is None else groups):
        raise ValueError("both systems, and the groups, must cover the same items, and at least one")
    if samples < 1 or not 0 < confidence < 1:
        raise ValueError("samples must be positive, and confidence between 0 and 1")
    ids = np.zeros(len(first), int) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    sizes = np.bincount(ids)
    starts = np.cumsum(sizes) - sizes
    table = np.hstack([first.table(), second.table()])[np.argsort(ids, kind="stable")].astype(float)

    rng = np.random.default_rng(seed)
    totals = np.empty((samples, 6))
    for total in totals:
        drawn = rng.integers(len(sizes), size=len(sizes))
        drawn = np.repeat(drawn, sizes[drawn])
        items = starts[drawn] + rng.integers(sizes[drawn])
        total[:] = np.bincount(items, minlength=len(table)) @ table
    scores = percent(2 * totals[:, ::3], totals[:, 1::3] + totals[:, 2::3])
    differences, observed = scores[:, 0] - scores[:, 1], first.f1 - second.f1
    low, high = np.quantile(differences, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    # Under the null hypothesis, the observed difference varies around 0 as the samples vary around it.
    as_extreme = int(np.sum(np.abs(differences - observed) >= abs(observed) - 1e-9))
    return Comparison(observed, low, high, (as_extreme + 1) / (samples + 1))
