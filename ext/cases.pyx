"""The case of words, and the stretches of text that are in capitals or in title case."""

import numpy as np

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport int32_t, int64_t, uint8_t

from keys cimport check_word

# A word's marks: its case in the two lowest bits, and then flags.
cpdef enum:
    CASELESS = 0
    LOWER = 1
    TITLE = 2
    UPPER = 3
    CASE = 3
    HAS_SMALL = 4
    MAJOR = 8  # in lower case, and too long to be left so in a headline
    FIRST = 16  # no word with case comes before it in its sentence
    IN_TITLE = 32  # it may owe its capital to a headline
    IN_CAPITALS = 64
    AMONG_SMALL = 128  # in capitals, in a sentence that has small letters elsewhere

cdef enum:
    SHORTEST_RUN = 3  # words in capitals; fewer are a name or an acronym
    SHORTEST_TITLE = 4
    LONGEST_MINOR_WORD = 4


def marks_of(list forms not None, const int32_t[::1] ids, const int64_t[::1] offsets):
    """Of each word, where word i is `forms[ids[i]]`; and whether any is in a title or in capitals."""
    result = np.empty(ids.shape[0], np.uint8)
    cdef uint8_t[::1] marks = result
    cdef bytearray memory = bytearray(len(forms))
    cdef uint8_t* own = <uint8_t*><char*>memory
    cdef uint8_t found = 0
    cdef Py_ssize_t word, sentence, first, length
    for word in range(len(forms)):
        own[word] = marks_of_form(forms[word])
    with nogil:
        for word in range(ids.shape[0]):
            marks[word] = own[ids[word]]
        for sentence in range(offsets.shape[0] - 1):
            first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
            if length:
                mark_first(&marks[first], length)
                mark_title(&marks[first], length)
                mark_capitals(&marks[first], length)
        for word in range(ids.shape[0]):
            found |= marks[word]
    return result, found & (IN_TITLE | IN_CAPITALS) != 0


cdef int marks_of_form(form) except -1:
    """By the definitions of `str.islower` and `str.isupper`."""
    check_word(form)
    cdef unsigned int kind = PyUnicode_KIND(form)
    cdef void* data = PyUnicode_DATA(form)
    cdef Py_ssize_t position, length = len(<str>form)
    cdef int found = 0
    for position in range(length):
        found |= 1 << case_of(PyUnicode_READ(kind, data, position))
    found &= ~(1 << CASELESS)
    if found == 1 << LOWER:
        return LOWER | HAS_SMALL | MAJOR * (length > LONGEST_MINOR_WORD)
    if found == 1 << UPPER:
        return UPPER if length > 1 else TITLE
    return TITLE | HAS_SMALL if length and case_of(PyUnicode_READ(kind, data, 0)) == UPPER else CASELESS


cdef inline int case_of(Py_UCS4 character) noexcept:
    cdef unsigned int code = character
    if code < 128:
        return LOWER * (97 <= code <= 122) + UPPER * (65 <= code <= 90)
    return LOWER if character.islower() else UPPER if character.isupper() else TITLE * character.istitle()


cdef inline void mark_first(uint8_t* marks, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t word
    for word in range(length):
        marks[word] |= FIRST
        if marks[word] & CASE:
            break


cdef inline void mark_title(uint8_t* marks, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t word, n_titled = 0, n_lower = 0
    for word in range(length):
        if marks[word] & MAJOR:
            return
        n_titled += marks[word] & CASE == TITLE
        n_lower += marks[word] & CASE == LOWER
    if n_titled >= SHORTEST_TITLE and 2 * n_titled >= 3 * n_lower:
        for word in range(length):
            marks[word] |= IN_TITLE * (marks[word] & (CASE | FIRST) == TITLE)


cdef inline void mark_capitals(uint8_t* marks, Py_ssize_t length) noexcept nogil:
    """The words of each long enough stretch that has no small letter."""
    cdef Py_ssize_t word, end, start = 0, n_upper = 0
    cdef uint8_t flags
    for end in range(length + 1):
        if end < length and not marks[end] & HAS_SMALL:
            n_upper += marks[end] & CASE == UPPER
            continue
        flags = IN_CAPITALS | AMONG_SMALL * (end - start < length)
        for word in range(start, end if n_upper >= SHORTEST_RUN else start):
            marks[word] |= flags * (marks[word] & CASE != CASELESS)
        start, n_upper = end + 1, 0
