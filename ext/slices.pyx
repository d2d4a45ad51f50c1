"""Many slices of one UTF-8 buffer at once, without a Python object for each."""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

import numpy as np

cdef enum:
    MAX_WIDTH = 16
    SHORT_COPY = 16  # bytes; copying a fixed number needs no call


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


def encode(strings):
    """The strings end to end, and their offsets in that text."""
    cdef tuple items = tuple(strings)
    result = np.zeros(len(items) + 1, np.int64)
    cdef int64_t[::1] offsets = result
    cdef Py_ssize_t i, size
    cdef const char* data
    for i in range(len(items)):
        PyUnicode_AsUTF8AndSize(items[i], &size)
        offsets[i + 1] = offsets[i] + size
    cdef bytes text = PyBytes_FromStringAndSize(NULL, offsets[len(items)])
    for i in range(len(items)):
        data = PyUnicode_AsUTF8AndSize(items[i], &size)
        memcpy(PyBytes_AS_STRING(text) + offsets[i], data, size)
    return text, result


def join(bytes text not None, const int64_t[::1] starts, const int64_t[::1] ends):
    """The slices, end to end."""
    return interleave([(text, starts, ends, None)], starts.shape[0])


cdef struct Part:
    const char* text
    Py_ssize_t size, count
    const int64_t* starts
    const int64_t* ends
    const int32_t* picks


def interleave(list parts not None, Py_ssize_t n_rows):
    """A slice of each part for each row. A part is (text, starts, ends, the slice of each row or None)."""
    cdef Py_ssize_t n_parts = len(parts), size = 0, row, k, i, start
    cdef const int64_t[::1] starts, ends
    cdef const int32_t[::1] picks
    if n_rows == 0 or n_parts == 0:
        return b""
    cdef unsigned char[::1] memory = np.empty(n_parts * sizeof(Part), np.uint8)
    cdef Part* table = <Part*>&memory[0]
    for k, (text, starts, ends, picks) in enumerate(parts):
        if n_rows != (starts.shape[0] if picks is None else picks.shape[0]) or starts.shape[0] != ends.shape[0]:
            raise ValueError("the parts differ in their number of rows")
        table[k] = Part(<bytes>text, len(text), starts.shape[0], NULL, NULL, NULL)
        if starts.shape[0]:
            table[k].starts, table[k].ends = &starts[0], &ends[0]
        if picks is not None:
            table[k].picks = &picks[0]
    with nogil:
        for k in range(n_parts):
            for row in range(n_rows):
                i = table[k].picks[row] if table[k].picks else row
                if not (0 <= i < table[k].count and 0 <= table[k].starts[i] <= table[k].ends[i] <= table[k].size):
                    with gil:
                        raise IndexError(f"row {row} picks no slice, or one that lies outside the text")
                size += table[k].ends[i] - table[k].starts[i]
    cdef bytes joined = PyBytes_FromStringAndSize(NULL, size)
    cdef char* target = PyBytes_AS_STRING(joined)
    cdef char* end = target + size
    with nogil:
        for row in range(n_rows):
            for k in range(n_parts):
                i = table[k].picks[row] if table[k].picks else row
                start = table[k].starts[i]
                size = table[k].ends[i] - start
                if size <= SHORT_COPY and min(end - target, table[k].size - start) >= SHORT_COPY:
                    memcpy(target, table[k].text + start, SHORT_COPY)
                elif size:
                    memcpy(target, table[k].text + start, size)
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


def spans(const int64_t[::1] starts, const int64_t[::1] offsets, Py_ssize_t size):
    """Where each sentence starts, and where the next does. Past the last word, that is at `size`."""
    result = np.empty(offsets.shape[0], np.int64)
    cdef int64_t[::1] bounds = result
    cdef Py_ssize_t sentence
    for sentence in range(offsets.shape[0]):
        bounds[sentence] = starts[offsets[sentence]] if 0 <= offsets[sentence] < starts.shape[0] else size
    return result[: offsets.shape[0] - 1], result[1:]


def places_in_sentences(
    const int64_t[::1] starts, const int64_t[::1] ends, const int64_t[::1] offsets, const int64_t[::1] sentence_starts
):
    """(words, 2) the start and the end of each word, counted from the start of its sentence."""
    cdef Py_ssize_t sentence, word, n_sentences = sentence_starts.shape[0]
    cdef Py_ssize_t n_words = starts.shape[0]
    if offsets.shape[0] != n_sentences + 1 or offsets[0] or not offsets[n_sentences] == n_words == ends.shape[0]:
        raise ValueError("the offsets do not fit the words and sentences")
    result = np.empty((starts.shape[0], 2), np.int64)
    cdef int64_t[:, ::1] places = result
    with nogil:
        for sentence in range(n_sentences):
            for word in range(max(offsets[sentence], 0), min(offsets[sentence + 1], starts.shape[0])):
                places[word, 0] = starts[word] - sentence_starts[sentence]
                places[word, 1] = ends[word] - sentence_starts[sentence]
    return result


def places_end_to_end(
    const int64_t[:, :] places, const int64_t[::1] lengths, const int64_t[::1] starts, const int64_t[::1] ends
):
    """The inverse: the starts and the ends of the words, in a text that is their sentences end to end."""
    result = np.empty(places.shape[0], np.int64), np.empty(places.shape[0], np.int64)
    cdef int64_t[::1] word_starts = result[0], word_ends = result[1]
    cdef Py_ssize_t sentence, word, first = 0, shift = 0
    if places.shape[1] != 2 or not lengths.shape[0] == starts.shape[0] == ends.shape[0]:
        raise ValueError("the lengths do not fit the words and sentences")
    with nogil:
        for sentence in range(lengths.shape[0]):
            for word in range(max(first, 0), min(first + lengths[sentence], places.shape[0])):
                word_starts[word], word_ends[word] = places[word, 0] + shift, places[word, 1] + shift
            first, shift = first + lengths[sentence], shift + ends[sentence] - starts[sentence]
    if first != places.shape[0]:
        raise ValueError("the lengths do not fit the words and sentences")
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


cdef struct Slot:
    uint64_t key
    int32_t length
    int32_t id  # -1 in a free slot


cdef inline uint64_t key_of(const char* first, Py_ssize_t length) noexcept nogil:
    """Up to 8 bytes are their own key, so most words are found without a look at their first occurrence."""
    cdef uint64_t key = 0
    cdef Py_ssize_t i
    for i in range(length):
        key = (key << 8 if i < 8 else (key ^ (key >> 32)) * 0x100000001b3ULL) ^ <unsigned char>first[i]
    return key


@cython.final
cdef class Vocabulary:
    """An open-addressing table of distinct slices, each known by its first occurrence."""

    cdef const char* text
    cdef const int64_t[::1] starts, ends
    cdef bytearray memory
    cdef Slot* slots
    cdef int64_t* firsts  # the first slice with each id
    cdef Py_ssize_t size, n_slots
    cdef int bits

    cdef inline int32_t add(self, Py_ssize_t i) noexcept nogil:
        """The id of slice `i`, which is the next free one if the slice is new."""
        cdef const char* first = self.text + self.starts[i]
        cdef Py_ssize_t length = self.ends[i] - self.starts[i], other
        cdef uint64_t key = key_of(first, length), place = (key * 0x9e3779b97f4a7c15ULL) >> (64 - self.bits)
        cdef Slot* slot = &self.slots[place]
        while slot.id >= 0:
            if slot.key == key and slot.length == <int32_t>length:
                if length <= 8:
                    return slot.id
                other = self.firsts[slot.id]
                if memcmp(self.text + self.starts[other], first, length) == 0:
                    return slot.id
            place = (place + 1) & (self.n_slots - 1)
            slot = &self.slots[place]
        slot[0] = Slot(key, length, self.size)
        self.firsts[self.size] = i
        self.size += 1
        return slot.id

    cdef reserve(self, int bits):
        """Makes 2 ** bits slots, with room for half as many slices."""
        cdef Py_ssize_t known, n_known = self.size, n_slots = <Py_ssize_t>1 << bits
        cdef bytearray memory = PyByteArray_FromStringAndSize(NULL, n_slots * sizeof(Slot) + n_slots // 2 * 8)
        self.slots, self.size, self.bits = <Slot*><char*>memory, 0, bits
        if n_known:
            memcpy(self.slots + n_slots, self.firsts, 8 * n_known)
        self.memory, self.firsts, self.n_slots = memory, <int64_t*>(self.slots + n_slots), n_slots
        with nogil:
            memset(self.slots, -1, n_slots * sizeof(Slot))
            for known in range(n_known):
                self.add(self.firsts[known])


def intern(bytes text not None, const int64_t[::1] starts, const int64_t[::1] ends):
    """An id for each slice, and the distinct slices as strings in order of first occurrence."""
    total_length(text, starts, ends)
    cdef Vocabulary seen = Vocabulary()
    seen.text, seen.starts, seen.ends = text, starts, ends
    seen.reserve(6 if starts.shape[0] <= 32 else 9)
    result = np.empty(starts.shape[0], np.int32)
    cdef int32_t[::1] ids = result
    cdef Py_ssize_t i, known
    with nogil:
        for i in range(starts.shape[0]):
            if seen.size == seen.n_slots // 2:
                with gil:
                    seen.reserve(seen.bits + 2)
            ids[i] = seen.add(i)
    values = []
    for known in range(seen.size):
        i = seen.firsts[known]
        values.append(PyUnicode_DecodeUTF8(seen.text + starts[i], ends[i] - starts[i], NULL))
    return result, values
