"""Turns strings and templates into 64-bit feature keys, and keys into rows of a weight table.

The hash functions are part of the model format. Key 0 stands for an absent value: its feature does not fire.
"""

import numpy as np

cimport cython
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND,
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from libc.stdint cimport int32_t, int64_t, uint64_t

from simd cimport prefetch

cdef enum:
    # What a template sees where there is no word.
    BEFORE_SENTENCE = 1
    AFTER_SENTENCE = 2
    ROOT = 3
    NO_SUCH_WORD = 4

    MAX_SHAPE = 32
    TABULATED = 0x600  # characters whose class is looked up: Latin, Greek, Cyrillic and more
    LOOKAHEAD = 16  # keys whose table entries are fetched ahead of time

cdef uint64_t ROW_BITS = 0xFFFFFFFFULL
cdef uint64_t EMPTY = 0x243F6A8885A308D3ULL  # the state before a string's first character

OUTSIDE = BEFORE_SENTENCE, AFTER_SENTENCE


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 32)


cdef inline uint64_t finish(uint64_t state) noexcept nogil:
    state = mix(state, 0)
    return state + (state == 0)


cdef inline uint64_t mix_text(uint64_t state, str text, Py_ssize_t start, Py_ssize_t end) noexcept:
    cdef unsigned int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef Py_ssize_t position
    for position in range(start, end):
        state = mix(state, PyUnicode_READ(kind, data, position))
    return state


def hash_strings(list strings not None, Py_ssize_t prefix=0, Py_ssize_t suffix=0):
    """A key for each string, or for its first `prefix` or last `suffix` characters; 0 for None."""
    keys = np.zeros(len(strings), np.uint64)
    cdef uint64_t[::1] out = keys
    cdef Py_ssize_t i, start, length
    cdef str string
    for i in range(len(strings)):
        if strings[i] is not None:
            string = strings[i] if type(strings[i]) is str else str(strings[i])
            length = len(string)
            start = max(length - suffix, 0) if suffix else 0
            out[i] = finish(mix_text(EMPTY, string, start, min(prefix, length) or length))
    return keys


cdef inline Py_UCS4 character_class(Py_UCS4 character) noexcept:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character


cdef Py_UCS4[TABULATED] CLASSES
for code in range(TABULATED):
    CLASSES[code] = character_class(code)


cdef inline Py_ssize_t write_shape(object word, Py_ssize_t longest_run, Py_UCS4* shape) except -1:
    if not isinstance(word, str):
        raise TypeError(f"a word must be a string; got {word!r}")
    cdef unsigned int kind = PyUnicode_KIND(word)
    cdef void* data = PyUnicode_DATA(word)
    cdef Py_UCS4 character, previous = 0
    cdef Py_ssize_t position, length = 0, run = 0
    for position in range(PyUnicode_GET_LENGTH(word)):
        character = PyUnicode_READ(kind, data, position)
        character = CLASSES[<size_t>character] if character < TABULATED else character_class(character)
        run = run * (character == previous) + 1
        shape[length] = previous = character
        length += run <= longest_run
        if length == MAX_SHAPE:
            break
    return length


def shapes(list words not None, Py_ssize_t longest_run):
    """Each word with capitals as X, other letters as x and digits as d, and runs cut to `longest_run`."""
    cdef Py_UCS4[MAX_SHAPE] shape
    return [
        PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, shape, write_shape(word, longest_run, shape))
        for word in words
    ]


def hash_shapes(list words not None, Py_ssize_t longest_run):
    """`hash_strings(shapes(words, longest_run))`, without making the strings."""
    keys = np.empty(len(words), np.uint64)
    cdef uint64_t[::1] out = keys
    cdef Py_UCS4[MAX_SHAPE] shape
    cdef Py_ssize_t i, position
    cdef uint64_t state
    for i in range(len(words)):
        state = EMPTY
        for position in range(write_shape(words[i], longest_run, shape)):
            state = mix(state, shape[position])
        out[i] = finish(state)
    return keys


@cython.final
cdef class FeatureList:
    cdef uint64_t[::1] keys
    cdef float[::1] values
    cdef Py_ssize_t size

    def __init__(self):
        self.keys, self.values = np.empty(1024, np.uint64), np.empty(1024, np.float32)

    cdef inline int add(self, uint64_t state, double value) except -1:
        if self.size == self.keys.shape[0]:
            self.keys = np.concatenate([self.keys, self.keys])
            self.values = np.concatenate([self.values, self.values])
        self.keys[self.size], self.values[self.size] = finish(state), <float>value
        self.size += value != 0
        return 0

    cdef bint add_plain(self, object word) except -1:
        """Adds a dict of strings, booleans and numbers, or a list of strings. False for anything else."""
        cdef uint64_t state
        if type(word) is list:
            for name in <list>word:
                if type(name) is not str:
                    return False
                self.add(mix_text(EMPTY, name, 0, len(<str>name)), 1)
            return True
        if type(word) is not dict:
            return False
        for name, value in (<dict>word).items():
            if type(name) is not str:
                return False
            state = mix_text(EMPTY, name, 0, len(<str>name))
            if type(value) is str:
                self.add(mix_text(mix(state, ord(":")), value, 0, len(<str>value)), 1)
            elif value is True or value is False:
                self.add(state, value is True)
            elif type(value) is float or type(value) is int:
                self.add(state, value)
            else:
                return False
        return True


def hash_features(list words not None, named):
    """Offsets, keys and values of the (name, value) pairs that `named` gives for each word, bar zeros.

    The usual kinds of word are read here, which gives the same result without building the names.
    """
    offsets = np.zeros(len(words) + 1, np.int64)
    cdef int64_t[::1] ends = offsets
    cdef FeatureList features = FeatureList()
    cdef Py_ssize_t i = 0
    for word in tuple(words):
        if not features.add_plain(word):
            features.size = ends[i]
            for name, value in named(word):
                features.add(mix_text(EMPTY, <str?>name, 0, len(name)), value)
        i += 1
        ends[i] = features.size
    return offsets, np.asarray(features.keys)[: features.size], np.asarray(features.values)[: features.size]


cdef inline uint64_t value_at(
    const uint64_t* values, Py_ssize_t length, Py_ssize_t position, Py_ssize_t offset
) noexcept nogil:
    """A sentence's value at an offset from a position, which counts from 1."""
    if position >= 0 and 1 <= position + offset <= length:
        return values[position + offset - 1]
    if position < 0:
        return NO_SUCH_WORD
    if position == 0 and offset == 0:
        return ROOT
    return BEFORE_SENTENCE if position + offset < 1 else AFTER_SENTENCE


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
    cdef Py_ssize_t sentence, first, length, word, template, atom, position, offset, row = 0
    cdef Py_ssize_t stride = seeds.shape[0]
    cdef const uint64_t* values = NULL
    cdef const int32_t* anchor
    cdef uint64_t* key
    cdef uint64_t state, value
    if not keys.size:
        return keys
    with nogil:
        for sentence in range(starts.shape[0]):
            first, length = starts[sentence], lengths[sentence]
            # With the words innermost, an atom is read once for a sentence and no hash waits for another.
            for template in range(stride):
                key = &out[0, template] + row * stride
                for word in range(length + with_root):
                    key[word * stride] = seeds[template]
                for atom in range(atom_offsets[template], atom_offsets[template + 1]):
                    if length:
                        values = &attributes[atoms[atom, 0], first]
                    anchor = NULL
                    if length and atoms[atom, 1] >= 0:
                        anchor = &anchors[atoms[atom, 1], first]
                    offset = atoms[atom, 2]
                    for word in range(length + with_root):
                        position = word + 1 - with_root
                        if anchor and position:
                            position = anchor[position - 1]
                        value = value_at(values, length, position, offset)
                        state = key[word * stride]
                        key[word * stride] = mix(state, value) if value and state else 0
                for word in range(length + with_root):
                    key[word * stride] = finish(key[word * stride]) if key[word * stride] else 0
            row += length + with_root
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
