"""Array types, and index arithmetic for sentences packed end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


def offsets_of(lengths: Ints) -> Ints:
    """Where each piece starts when pieces of these lengths lie end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each piece, end to end."""
    offsets = offsets_of(lengths)
    numbers: Ints = (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])
    return numbers


def shards_of(sizes: Ints, budget: int) -> list[Ints]:
    """Cuts `arange(len(sizes))` into runs whose sizes add up to about `budget`."""
    cuts = np.flatnonzero(np.diff(offsets_of(sizes)[:-1] // budget)) + 1
    return np.split(np.arange(len(sizes)), cuts) if len(sizes) else []


def take_pieces(array: NDArray[Any], offsets: Ints, pieces: Ints) -> NDArray[Any]:
    """`array[offsets[i]:offsets[i + 1]]` for each piece, end to end."""
    bounds = zip(offsets[pieces].tolist(), offsets[pieces + 1].tolist(), strict=True)
    return np.concatenate([array[start:end] for start, end in bounds] or [array[:0]])


def any_per_piece(flags: Bools, offsets: Ints) -> Bools:
    """Whether each piece holds a true flag."""
    return np.diff(offsets_of(flags.astype(np.int64))[offsets]) > 0


def equal_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """All i and j for which `first[i] == second[j]`, in order."""
    order = np.argsort(second, kind="stable")
    starts, ends = (second[order].searchsorted(first, side) for side in ("left", "right"))
    return np.arange(len(first)).repeat(ends - starts), order[ranges(starts, ends - starts)]
