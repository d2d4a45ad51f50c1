"""Turns strings and templates into 64-bit feature keys, and keys into rows of a weight table.

The hash functions are part of the model format. Key 0 stands for an absent value: its feature does not fire.
"""

import numpy as np

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport int32_t, int64_t, uint64_t

from simd cimport prefetch

cdef enum:
    # What a template sees where there is no word.
    BEFORE_SENTENCE = 1
    AFTER_SENTENCE = 2
    ROOT = 3
    NO_SUCH_WORD = 4

    MAX_SHAPE = 32
    LOOKAHEAD = 16  # keys whose table entries are fetched ahead of time

cdef uint64_t ROW_BITS = 0xFFFFFFFFULL


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 32)


cdef inline uint64_t finish(uint64_t state) noexcept nogil:
    state = mix(state, 0)
    return state + (state == 0)


def hash_strings(list strings, Py_ssize_t prefix=0, Py_ssize_t suffix=0):
    """A key for each string, or for its first `prefix` or last `suffix` characters; 0 for None."""
    keys = np.zeros(len(strings), np.uint64)
    cdef uint64_t[::1] out = keys
    cdef Py_ssize_t i, position, length
    cdef uint64_t state
    cdef str string
    for i in range(len(strings)):
        if strings[i] is None:
            continue
        string = strings[i] if type(strings[i]) is str else str(strings[i])
        length = len(string)
        state = 0x243F6A8885A308D3ULL
        for position in range(max(length - suffix, 0) if suffix else 0, min(prefix, length) or length):
            state = mix(state, <Py_UCS4>string[position])
        out[i] = finish(state)
    return keys


def shapes(list words, Py_ssize_t longest_run):
    """Each word with capitals as X, other letters as x and digits as d, and runs cut to `longest_run`."""
    cdef Py_UCS4[MAX_SHAPE] shape
    cdef Py_UCS4 character, previous
    cdef Py_ssize_t length, run
    cdef list result = []
    for word in words:
        length = run = previous = 0
        for character in <str?>word:
            if character.isalpha():
                character = "X" if character.isupper() else "x"
            elif character.isdigit():
                character = "d"
            run = run + 1 if character == previous else 1
            previous = character
            if run <= longest_run and length < MAX_SHAPE:
                shape[length] = character
                length += 1
        result.append(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, shape, length))
    return result


def template_keys(
    const uint64_t[:, ::1] attributes,
    const int32_t[:, ::1] anchors,
    const int64_t[::1] starts,
    const int64_t[::1] lengths,
    const int32_t[:, ::1] atoms,
    const int32_t[::1] atom_offsets,
    const uint64_t[::1] seeds,
    bint with_root,
):
    """(positions, templates): each template's key at each word, and before them at the root if asked.

    attributes: (attributes, words) hashed values.
    anchors: (anchors, words) a related word's position in the sentence, 0 for the root and -1 for none.
    starts, lengths: the sentences to visit.
    atoms: (atoms, 3) attribute, anchor (-1 for the word itself) and offset;
        template t has those from atom_offsets[t] to atom_offsets[t + 1].
    """
    keys = np.empty((np.sum(lengths) + with_root * lengths.shape[0], seeds.shape[0]), np.uint64)
    cdef uint64_t[:, ::1] out = keys
    cdef Py_ssize_t sentence, start, length, word, template, atom, position, row = 0
    cdef uint64_t state, value
    with nogil:
        for sentence in range(starts.shape[0]):
            start, length = starts[sentence] - 1, lengths[sentence]
            for word in range(1 - with_root, length + 1):
                for template in range(seeds.shape[0]):
                    state = seeds[template]
                    value = 1
                    for atom in range(atom_offsets[template], atom_offsets[template + 1]):
                        position = word if atoms[atom, 1] < 0 else anchors[atoms[atom, 1], start + word]
                        if position < 0:
                            value = NO_SUCH_WORD
                        elif position == 0 and atoms[atom, 2] == 0:
                            value = ROOT
                        elif position + atoms[atom, 2] < 1:
                            value = BEFORE_SENTENCE
                        elif position + atoms[atom, 2] > length:
                            value = AFTER_SENTENCE
                        else:
                            value = attributes[atoms[atom, 0], start + position + atoms[atom, 2]]
                            if value == 0:
                                break
                        state = mix(state, value)
                    out[row, template] = finish(state) if value else 0
                row += 1
    return keys


def find_rows(uint64_t[::1] table, const uint64_t[::1] keys, Py_ssize_t next_row=-1):
    """The row of each key, or -1. With `next_row`, new keys get the rows from there on, and are returned too.

    table: open addressing with linear probing; its size is a power of two, with room for every new key.
    A key's low bits choose the place. An entry holds the key's high half and its row plus one.
    """
    found = np.empty(keys.shape[0], np.int32)
    added = np.empty(keys.shape[0] if next_row >= 0 else 0, np.uint64)
    cdef int32_t[::1] rows = found
    cdef uint64_t[::1] new_keys = added
    cdef uint64_t key, place, last_place = table.shape[0] - 1
    cdef Py_ssize_t i, n_new = 0
    with nogil:
        for i in range(keys.shape[0]):
            if i + LOOKAHEAD < keys.shape[0]:
                prefetch(&table[keys[i + LOOKAHEAD] & last_place])
            key = keys[i]
            if key == 0:
                rows[i] = -1
                continue
            place = key & last_place
            while table[place] and (table[place] ^ key) > ROW_BITS:
                place = (place + 1) & last_place
            if next_row >= 0 and table[place] == 0:
                new_keys[n_new] = key
                n_new += 1
                table[place] = (key & ~ROW_BITS) | <uint64_t>(next_row + n_new)
            rows[i] = <int32_t>(table[place] & ROW_BITS) - 1
    return found, added[:n_new]
