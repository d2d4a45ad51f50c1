"""Loops that NumPy has no quick way to do: nesting, finding and expanding ids, and filling out a sparse table."""

from itertools import accumulate

import numpy as np

from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t

ctypedef fused weight:
    int8_t
    float


cdef enum:
    BLOCK = 1024  # bytes of bits

cdef uint16_t[256][8] SET_BITS  # for each byte, the places of its set bits, counted from the top
cdef uint8_t[256] N_SET_BITS
for flags in range(256):
    for place in range(8):
        if flags >> (7 - place) & 1:
            SET_BITS[flags][N_SET_BITS[flags]] = place
            N_SET_BITS[flags] += 1


def scatter(const uint8_t[::1] bits, const weight[::1] values):
    """An item for each bit, the highest of a byte first: the next of the values if it is set, and else zero."""
    table = np.zeros(8 * bits.shape[0], np.asarray(values).dtype)
    cdef weight[::1] out = table
    cdef Py_ssize_t block, byte, k, n_set, used = 0, last = values.shape[0] - 1
    cdef uint16_t[8 * BLOCK] places
    cdef uint8_t flags
    if last < 0:
        return table
    with nogil:
        for block in range((bits.shape[0] + BLOCK - 1) // BLOCK):
            n_set = 0
            # All eight places of a byte are written and only the set ones kept, which takes no branch.
            for byte in range(min(<Py_ssize_t>BLOCK, bits.shape[0] - block * BLOCK)):
                flags = bits[block * BLOCK + byte]
                for k in range(8):
                    places[n_set + k] = 8 * byte + SET_BITS[flags][k]
                n_set += N_SET_BITS[flags]
            for k in range(n_set):
                out[8 * BLOCK * block + places[k]] = values[min(used + k, last)]
            used += n_set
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


def occurrences(const int32_t[::1] ids, list wanted not None, Py_ssize_t n_values):
    """The places of the ids that are wanted, and for each, which of those it is."""
    cdef bytearray memory = bytearray(4 * n_values)
    cdef int32_t* ranks = <int32_t*><char*>memory  # from 1
    cdef Py_ssize_t i, value, count = 0
    for i, value in enumerate(wanted):
        if not 0 <= value < n_values:
            raise IndexError(f"there is no value {value}")
        ranks[value] = i + 1
    for i in range(ids.shape[0]):
        if not 0 <= ids[i] < n_values:
            raise IndexError(f"there is no value {ids[i]}")
        count += ranks[ids[i]] > 0
    result = np.empty(count, np.int64), np.empty(count, np.int32)
    cdef int64_t[::1] places = result[0]
    cdef int32_t[::1] choices = result[1]
    count = 0
    for i in range(ids.shape[0]):
        if ranks[ids[i]]:
            places[count], choices[count], count = i, ranks[ids[i]] - 1, count + 1
    return result


def expand(
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    const int64_t[::1] places,
    const int32_t[::1] choices,
    list parts not None,
    list sizes not None,
):
    """The ids with the one at each of `places`, which ascend, replaced by the run of `parts` that it chooses.

    Returns those ids, the offsets of their pieces, and the place that each comes from.
    """
    cdef Py_ssize_t i, k, piece, end = 0, next_place = 0, size = ids.shape[0]
    cdef list firsts = [0, *accumulate(sizes)]
    for k in range(places.shape[0]):
        if k >= choices.shape[0] or not 0 <= choices[k] < len(sizes) or not end <= places[k] < ids.shape[0]:
            raise IndexError(f"place {k} is out of order or has no choice")
        size, end = size + sizes[choices[k]] - 1, places[k] + 1
    if firsts[len(sizes)] != len(parts) or min(sizes, default=0) < 0:
        raise ValueError("the sizes do not fit the parts")
    result = np.empty(size, np.int32), np.empty(offsets.shape[0], np.int64), np.empty(size, np.int64)
    cdef int32_t[::1] new_ids = result[0]
    cdef int64_t[::1] new_offsets = result[1], origins = result[2]
    size = piece = 0
    for i in range(ids.shape[0] + 1):
        while piece < offsets.shape[0] and (offsets[piece] <= i or i == ids.shape[0]):
            new_offsets[piece], piece = size, piece + 1
        if next_place < places.shape[0] and places[next_place] == i:
            for k in range(firsts[choices[next_place]], firsts[choices[next_place] + 1]):
                new_ids[size], origins[size], size = parts[k], i, size + 1
            next_place += 1
        elif i < ids.shape[0]:
            new_ids[size], origins[size], size = ids[i], i, size + 1
    return result
