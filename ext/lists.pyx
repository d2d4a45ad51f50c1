"""Between users' lists of lists and arrays, at a few nanoseconds an item."""

import numpy as np

from cpython.dict cimport PyDict_GetItemWithError
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF, PyObject
from libc.stdint cimport int32_t, int64_t


def number(nested, Py_ssize_t n_items):
    """An id for each item of each sequence, and the distinct items in order of first occurrence."""
    result = np.empty(n_items, np.int32)
    cdef int32_t[::1] ids = result
    cdef dict numbers = {}
    cdef PyObject* found
    cdef Py_ssize_t done = 0
    for items in nested:
        for item in items:
            if done == n_items:
                raise ValueError("a sentence has more items than its length says")
            found = PyDict_GetItemWithError(numbers, item)
            if found:
                ids[done] = <object>found
            else:
                ids[done] = len(numbers)
                numbers[item] = ids[done]
            done += 1
    if done != n_items:
        raise ValueError("a sentence has fewer items than its length says")
    return result, list(numbers)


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
