"""Users' arguments, checked and put in the one form that the kernels read."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lingstruct.arrays import Bools, Floats, Ints

# The kernels only read this, so all calls on a single sentence share it.
ZERO = np.zeros(1, np.int64)
_NATIVE_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


class Problem(NamedTuple):
    """A batch in any layout. Arrays are C-contiguous; ext/problem.pxd unpacks the fields in this order."""

    scores: Floats  # emissions, or arc scores
    allowed: Bools | None
    lengths: Ints
    first_words: Ints  # where each sentence starts in a flat array of labels or heads
    first_cells: Ints  # where it starts in the flat scores
    labels: int
    details: Floats | None  # edge scores or label scores: one more axis than `scores`
    order: int = 0
    transitions: Floats | None = None
    start: Floats | None = None
    end: Floats | None = None
    is_tree: bool = False
    single_root: bool = False
    width: int = 0  # of a padded matrix of arc scores; 0 if they are packed


def as_scores(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    """Contiguous float32 or float64, copied only if need be. Float16 widens; integers become float64."""
    array = np.asarray(value, order="C")
    if array.dtype not in _NATIVE_FLOATS or not array.flags.aligned:
        if array.dtype.kind not in "fiub":
            raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
        array = array.astype(np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64)
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array


def as_mask(allowed: ArrayLike | None, shape: tuple[int, ...]) -> Bools | None:
    if allowed is None:
        return None
    mask = np.asarray(allowed, order="C")
    if mask.shape != shape:
        raise ValueError(f"allowed must be shaped like the scores, {shape}, not {mask.shape}")
    # An additive mask of 0 and -inf would turn inside out as booleans.
    if mask.dtype.kind != "b" and not ((mask == 0) | (mask == 1)).all():
        raise ValueError("allowed must be boolean: True where a choice is allowed")
    return mask.astype(bool, copy=False)


def as_integers(name: str, value: ArrayLike) -> Ints:
    """A private copy, so that what was checked cannot change under a kernel."""
    array = np.asarray(value)
    if array.dtype.kind not in "iu" and array.size:
        raise ValueError(f"{name} must hold integers, not {array.dtype}")
    return array.astype(np.int64, order="C")


def as_lengths(lengths: ArrayLike, sentences: int | None = None) -> Ints:
    array = as_integers("lengths", lengths)
    if array.ndim != 1 or sentences not in (None, len(array)):
        expected = "one axis" if sentences is None else f"shape ({sentences},)"
        raise ValueError(f"lengths must have {expected}, one entry a sentence, not shape {array.shape}")
    return array


def as_count(name: str, value: int) -> int:
    if not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be a whole number of at least 1; got {value!r}")
    return int(value)
