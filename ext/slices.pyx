"""Many slices of one UTF-8 buffer at once, without a Python object for each."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

import numpy as np

cdef enum:
    MAX_WIDTH = 16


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
    return interleave([(text, starts, ends, None)], starts.shape[0])


cdef struct Part:
    const char* text
    const int64_t* starts
    const int64_t* ends
    const int32_t* picks


def interleave(list parts not None, Py_ssize_t n_rows):
    """A slice of each part for each row. A part is (text, starts, ends, the slice of each row or None)."""
    cdef Py_ssize_t n_parts = len(parts), size = 0, row, k, i
    cdef const int64_t[::1] starts, ends
    cdef const int32_t[::1] picks
    if n_rows == 0 or n_parts == 0:
        return b""
    cdef unsigned char[::1] memory = np.empty(n_parts * sizeof(Part), np.uint8)
    cdef Part* table = <Part*>&memory[0]
    for k, (text, starts, ends, picks) in enumerate(parts):
        i = total_length(text, starts, ends)
        if n_rows != (starts.shape[0] if picks is None else picks.shape[0]):
            raise ValueError("the parts differ in their number of rows")
        if picks is None:
            size += i
        else:
            for row in range(n_rows):
                if not 0 <= picks[row] < starts.shape[0]:
                    raise IndexError(f"row {row} picks no slice")
                size += ends[picks[row]] - starts[picks[row]]
        table[k] = Part(<bytes>text, &starts[0], &ends[0], NULL)
        if picks is not None:
            table[k].picks = &picks[0]
    cdef bytes joined = PyBytes_FromStringAndSize(NULL, size)
    cdef char* target = PyBytes_AS_STRING(joined)
    with nogil:
        for row in range(n_rows):
            for k in range(n_parts):
                i = table[k].picks[row] if table[k].picks else row
                size = table[k].ends[i] - table[k].starts[i]
                memcpy(target, table[k].text + table[k].starts[i], size)
                target += size
    return joined


def count_lines(bytes text not None):
    cdef const char* data = text
    cdef Py_ssize_t total = 0, size = len(text), first = 0, i
    cdef unsigned char count  # so that the compiler counts a whole vector of bytes at a time
    with nogil:
        while first < size:
            count = 0
            for i in range(first, min(first + 240, size)):
                count += data[i] == c"\n"
            total += count
            first += 240
    return total


def line_ends(bytes text not None):
    """Where each newline stands."""
    result = np.empty(count_lines(text), np.int64)
    cdef int64_t[::1] ends = result
    cdef const char* data = text
    cdef Py_ssize_t size = len(text), place = -1, line
    with nogil:
        for line in range(ends.shape[0]):
            place = <const char*>memchr(data + place + 1, c"\n", size - place - 1) - data
            ends[line] = place
    return result


def cell_ends(bytes text not None, const int64_t[::1] starts, const int64_t[::1] ends, Py_ssize_t width):
    """(width, slices): where each slice's first tab-separated cells end. Missing cells end with the slice."""
    total_length(text, starts, ends)
    if not 0 < width <= MAX_WIDTH:
        raise ValueError(f"width must be from 1 to {MAX_WIDTH}")
    result = np.empty((width, starts.shape[0]), np.int64)
    cdef int64_t[:, ::1] table = result
    cdef int64_t[MAX_WIDTH + 8] tabs
    cdef const char* data = text
    cdef Py_ssize_t row, found, place, end, k
    with nogil:
        for row in range(starts.shape[0]):
            found, place, end = 0, starts[row], ends[row]
            # No branch depends on a single byte: cells are too short and uneven to be predicted.
            while found < width and place + 8 <= end:
                for k in range(8):
                    tabs[found] = place + k
                    found += data[place + k] == c"\t"
                place += 8
            while found < width and place < end:
                tabs[found] = place
                found += data[place] == c"\t"
                place += 1
            for k in range(width):
                table[k, row] = tabs[k] if k < found else end
    return result


def numbers(bytes text not None, const int64_t[::1] starts, const int64_t[::1] ends):
    """The value of each slice that is 1 to 9 digits; -1 for the others."""
    total_length(text, starts, ends)
    result = np.empty(starts.shape[0], np.int32)
    cdef int32_t[::1] values = result
    cdef const char* data = text
    cdef Py_ssize_t row, place
    cdef int32_t value
    with nogil:
        for row in range(starts.shape[0]):
            value = 0 if 0 < ends[row] - starts[row] < 10 else -1
            for place in range(starts[row], ends[row]):
                if value < 0 or not c"0" <= data[place] <= c"9":
                    value = -1
                    break
                value = 10 * value + data[place] - c"0"
            values[row] = value
    return result


def first_on_cycle(const int32_t[::1] heads, const int64_t[::1] offsets):
    """A word on a cycle of heads, or -1. Heads count from 1 within a sentence; any other ends a path."""
    cdef int64_t[::1] reached_from = np.full(heads.shape[0], -1, np.int64)
    cdef Py_ssize_t sentence, first, length, start, word
    for sentence in range(offsets.shape[0] - 1):
        if not 0 <= offsets[sentence] <= offsets[sentence + 1] <= heads.shape[0]:
            raise IndexError(f"sentence {sentence} lies outside the heads")
    with nogil:
        for sentence in range(offsets.shape[0] - 1):
            first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
            for start in range(first, first + length):
                word = start
                while word >= 0 and reached_from[word] < 0:
                    reached_from[word] = start
                    word = first + heads[word] - 1 if 0 < heads[word] <= length else -1
                if word >= 0 and reached_from[word] == start:
                    with gil:
                        return word
    return -1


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
