"""Many slices of one UTF-8 buffer at once, without a Python object for each."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

import numpy as np


cdef Py_ssize_t total_length(bytes text, const int64_t[::1] starts, const int64_t[::1] ends) except -1:
    """The summed length of the slices, after checking that all lie in the text."""
    cdef Py_ssize_t i, total = 0, size = len(text)
    if starts.shape[0] != ends.shape[0]:
        raise ValueError("starts and ends differ in number")
    for i in range(starts.shape[0]):
        if not 0 <= starts[i] <= ends[i] <= size:
            raise IndexError(f"slice {i} lies outside the text")
        total += ends[i] - starts[i]
    return total


def join(bytes text not None, const int64_t[::1] starts, const int64_t[::1] ends):
    """The slices, end to end."""
    cdef bytes joined = PyBytes_FromStringAndSize(NULL, total_length(text, starts, ends))
    cdef const char* source = text
    cdef char* target = PyBytes_AS_STRING(joined)
    cdef Py_ssize_t i
    with nogil:
        for i in range(starts.shape[0]):
            memcpy(target, source + starts[i], ends[i] - starts[i])
            target += ends[i] - starts[i]
    return joined


cdef inline uint64_t hash_bytes(const char* first, Py_ssize_t length) noexcept nogil:
    """FNV-1a, with the high half folded in because the table uses the low bits."""
    cdef uint64_t state = 0xcbf29ce484222325ULL
    cdef Py_ssize_t i
    for i in range(length):
        state = (state ^ <unsigned char>first[i]) * 0x100000001b3ULL
    return state ^ (state >> 32)


cdef class Vocabulary:
    """An open-addressing table of distinct slices, each known by its first occurrence."""

    cdef const char* text
    cdef const int64_t[::1] starts, ends
    cdef int32_t[::1] slots  # an id, or -1
    cdef int64_t[::1] firsts  # the first slice with each id
    cdef Py_ssize_t size

    cdef inline int32_t* find(self, Py_ssize_t i) noexcept nogil:
        """The slot that holds the id of slice `i`, or the free one where it belongs."""
        cdef const char* first = self.text + self.starts[i]
        cdef Py_ssize_t other, length = self.ends[i] - self.starts[i]
        cdef uint64_t mask = self.slots.shape[0] - 1, slot = hash_bytes(first, length) & mask
        while self.slots[slot] >= 0:
            other = self.firsts[self.slots[slot]]
            if self.ends[other] - self.starts[other] == length:
                if memcmp(self.text + self.starts[other], first, length) == 0:
                    break
            slot = (slot + 1) & mask
        return &self.slots[slot]

    cdef reserve(self, Py_ssize_t capacity):
        cdef Py_ssize_t known
        self.firsts = np.resize(self.firsts, capacity) if self.size else np.empty(capacity, np.int64)
        self.slots = np.full(2 * capacity, -1, np.int32)
        for known in range(self.size):
            self.find(self.firsts[known])[0] = known


def intern(bytes text not None, const int64_t[::1] starts, const int64_t[::1] ends):
    """An id for each slice, and the distinct slices as strings in order of first occurrence."""
    total_length(text, starts, ends)
    cdef Vocabulary seen = Vocabulary()
    seen.text, seen.starts, seen.ends = text, starts, ends
    seen.reserve(256)
    result = np.empty(starts.shape[0], np.int32)
    cdef int32_t[::1] ids = result
    cdef int32_t* slot
    cdef Py_ssize_t i, known
    with nogil:
        for i in range(starts.shape[0]):
            if seen.size == seen.firsts.shape[0]:
                with gil:
                    seen.reserve(4 * seen.size)
            slot = seen.find(i)
            if slot[0] < 0:
                slot[0] = seen.size
                seen.firsts[seen.size] = i
                seen.size += 1
            ids[i] = slot[0]
    values = []
    for known in range(seen.size):
        i = seen.firsts[known]
        values.append(PyUnicode_DecodeUTF8(seen.text + starts[i], ends[i] - starts[i], NULL))
    return result, values
