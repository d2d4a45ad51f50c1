"""Loops that NumPy has no quick way to do: lists of lists from an array, and a whole table from a sparse one."""

import numpy as np

from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int8_t, int64_t, uint8_t

ctypedef fused weight:
    int8_t
    float


cdef uint8_t[256] FIRST_BIT  # the place of a byte's highest bit, counted from the top
for flags in range(256):
    FIRST_BIT[flags] = 8 - (<object>flags).bit_length()


def scatter(const uint8_t[::1] bits, const weight[::1] values):
    """An item for each bit, the highest of a byte first: the next of the values if it is set, and else zero."""
    table = np.zeros(8 * bits.shape[0], np.asarray(values).dtype)
    cdef weight[::1] out = table
    cdef Py_ssize_t byte, used = 0, last = values.shape[0] - 1
    cdef unsigned int flags
    if last < 0:
        return table
    with nogil:
        for byte in range(bits.shape[0]):
            flags = bits[byte]
            while flags:
                out[8 * byte + FIRST_BIT[flags]] = values[min(used, last)]
                flags ^= 128 >> FIRST_BIT[flags]
                used += 1
    if used != last + 1:
        raise ValueError(f"there are {used} bits set, but {last + 1} values")
    return table


def nest(list values not None, const int64_t[::1] ids, const int64_t[::1] offsets):
    """`values[i]` for each of the ids, in a list for each piece."""
    cdef Py_ssize_t piece, start, k
    cdef list items, result = []
    for k in range(ids.shape[0]):
        if not 0 <= ids[k] < len(values):
            raise IndexError(f"there is no value {ids[k]}")
    for piece in range(offsets.shape[0] - 1):
        start = offsets[piece]
        if not 0 <= start <= offsets[piece + 1] <= ids.shape[0]:
            raise IndexError(f"piece {piece} lies outside the ids")
        items = PyList_New(offsets[piece + 1] - start)
        for k in range(len(items)):
            value = values[ids[start + k]]
            Py_INCREF(value)
            PyList_SET_ITEM(items, k, value)
        result.append(items)
    return result
