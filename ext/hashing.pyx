# lingstruct: vectorized
"""Turns strings and templates into 64-bit feature keys, and keys into rows of a weight table.

The hash functions are part of the model format. Key 0 stands for an absent value: its feature does not fire.
"""

import numpy as np

cimport cython
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from keys cimport (
    EMPTY, MAX_SHAPE, ROW_BITS, affix_key, as_string, fetch_places, finish, finished, joined, look_up, mix, mix_text,
    place_of, read_atom, read_forms, value_at, write_shape,
)
from simd cimport prefetch

cdef enum:
    LOOKAHEAD = 16  # keys whose table entries are fetched ahead of time
    KEYS_AT_ONCE = 256
    ROWS_AT_ONCE = 128  # of several sentences, so that loops over them are long


def hash_strings(list strings not None, Py_ssize_t prefix=0, Py_ssize_t suffix=0):
    """A key for each string, or for its first `prefix` or last `suffix` characters; 0 for None."""
    keys = np.zeros(len(strings), np.uint64)
    cdef uint64_t[::1] out = keys
    cdef Py_ssize_t i
    cdef str string
    for i in range(len(strings)):
        if strings[i] is not None:
            string = strings[i] if type(strings[i]) is str else str(strings[i])
            out[i] = affix_key(string, prefix, suffix)
    return keys


def shapes(list words not None, Py_ssize_t longest_run):
    """Each word with capitals as X, other letters as x and digits as d, and runs cut to `longest_run`."""
    cdef Py_UCS4[MAX_SHAPE] shape
    return [
        PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, shape, write_shape(as_string(word), longest_run, shape))
        for word in words
    ]


def word_keys(list attributes not None, list forms not None, list lowers not None, lexicons, Py_ssize_t n_words):
    """(attributes, words) the key of each word's value.

    attributes: for each, the words' ids and the keys by id; or in place of those, a reader of the normalized `forms`.
    """
    result = np.empty((len(attributes), n_words), np.uint64)
    cdef uint64_t[:, ::1] out = result
    cdef bytearray memory = bytearray(8 * len(forms))
    cdef const int32_t[::1] ids = None
    cdef const uint64_t[::1] given
    cdef const uint64_t* keys
    cdef Py_ssize_t row, word, n_keys
    last_ids = None
    for row in range(len(attributes) if n_words else 0):
        own_ids, source = attributes[row]
        if own_ids is not last_ids:
            ids = last_ids = own_ids
        if type(source) is tuple:
            keys, n_keys = <uint64_t*><char*>memory, len(forms)
            read_forms(source, forms, lowers, lexicons, <uint64_t*>keys)
        else:
            given = source
            keys, n_keys = &given[0], given.shape[0]
        for word in range(n_words):
            if word >= ids.shape[0] or not 0 <= ids[word] < n_keys:
                raise IndexError(f"word {word} has no value")
            out[row, word] = keys[ids[word]]
    return result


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
                self.add(mix_text(EMPTY, name), 1)
            return True
        if type(word) is not dict:
            return False
        for name, value in (<dict>word).items():
            if type(name) is not str:
                return False
            state = mix_text(EMPTY, name)
            if type(value) is str:
                self.add(mix_text(mix(state, ord(":")), value), 1)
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
                features.add(mix_text(EMPTY, <str?>name), value)
        i += 1
        ends[i] = features.size
    return offsets, np.asarray(features.keys)[: features.size], np.asarray(features.values)[: features.size]


def template_keys(
    const uint64_t[:, ::1] attributes,
    const int32_t[:, ::1] anchors,
    const int64_t[::1] offsets,
    const int64_t[::1] sentences,
    const int32_t[:, ::1] atoms,
    const int32_t[::1] atom_numbers,
    const int32_t[::1] atom_offsets,
    const uint64_t[::1] seeds,
    bint of_nodes,
):
    """(words, templates): each template's key at each word.

    attributes: (attributes, words) hashed values.
    anchors: (anchors, words) a related word's position in the sentence, 0 for the root and -1 for none.
    offsets, sentences: those of the corpus, and the sentences to visit.
    atoms: (atoms, 3) attribute, anchor (-1 for the word itself) and offset of each distinct atom.
    atom_numbers: template t has the atoms that are listed here from atom_offsets[t] to atom_offsets[t + 1].
    of_nodes: whether to give (templates, nodes) instead, where each sentence's root comes before its words. Those
        keys are the low halves only.
    """
    cdef Py_ssize_t k, first, length, word, template, atom, size = 0, row = 0, n_rows = 0, room = 1
    cdef Py_ssize_t n_templates = seeds.shape[0]
    for k in range(sentences.shape[0]):
        if not 0 <= sentences[k] < offsets.shape[0] - 1:
            raise IndexError(f"there is no sentence {sentences[k]}")
        length = offsets[sentences[k] + 1] - offsets[sentences[k]]
        n_rows, room = n_rows + length + of_nodes, max(room, length + 1)
    room += min(n_rows, <Py_ssize_t>ROWS_AT_ONCE)
    keys = np.empty((n_templates, n_rows), np.uint32) if of_nodes else np.empty((n_rows, n_templates), np.uint64)
    if not n_rows or not n_templates:
        return keys
    cdef uint32_t[:, ::1] halves = keys if of_nodes else None
    cdef uint64_t[:, ::1] wholes = None if of_nodes else keys
    cdef bytearray memory = bytearray(8 * room * (atoms.shape[0] + 1))
    cdef uint64_t* key = <uint64_t*><char*>memory
    cdef uint64_t* read = key + room
    cdef const uint64_t* values
    cdef const int32_t* anchor
    with nogil:
        for k in range(sentences.shape[0]):
            first, length = offsets[sentences[k]], offsets[sentences[k] + 1] - offsets[sentences[k]]
            for atom in range(atoms.shape[0]):
                values = &attributes[atoms[atom, 0], first] if length else key
                anchor = &anchors[atoms[atom, 1], first] if length and atoms[atom, 1] >= 0 else NULL
                read[atom * room + size] = value_at(values, length, 0, atoms[atom, 2])
                read_atom(values, length, anchor, atoms[atom, 2], read + atom * room + size + of_nodes)
            size += length + of_nodes
            if size < ROWS_AT_ONCE and k + 1 < sentences.shape[0]:
                continue
            # With the words innermost, no hash waits for another.
            for template in range(n_templates):
                for word in range(size):
                    key[word] = seeds[template]
                for atom in range(atom_offsets[template], atom_offsets[template + 1]):
                    values = read + atom_numbers[atom] * room
                    for word in range(size):
                        key[word] = joined(key[word], values[word])
                if of_nodes:
                    for word in range(size):
                        halves[template, row + word] = <uint32_t>finished(key[word])
                else:
                    for word in range(size):
                        wholes[row + word, template] = finished(key[word])
            row, size = row + size, 0
    return keys


def index_of(const uint64_t[::1] keys, Py_ssize_t size):
    """The table of this size in which `find_rows` finds these keys at their rows."""
    if size <= keys.shape[0] or size & (size - 1):
        raise ValueError(f"a table for {keys.shape[0]} keys cannot have the size {size}")
    result = np.zeros(size, np.uint64)
    cdef uint64_t[::1] table = result
    cdef Py_ssize_t row
    with nogil:
        for row in range(keys.shape[0]):
            prefetch(&table[keys[min(row + 2 * LOOKAHEAD, keys.shape[0] - 1)] & (size - 1)])
            if keys[row]:
                table[place_of(keys[row], &table[0], size - 1)] = keys[row] & ~ROW_BITS | <uint64_t>(row + 1)
    return result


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
    cdef Py_ssize_t i, count, n_new = 0
    if next_row < 0:
        with nogil:
            i = 0
            while i < keys.shape[0]:
                count = min(keys.shape[0] - i, <Py_ssize_t>KEYS_AT_ONCE)
                fetch_places(&table[0], last_place, &keys[i], count)
                look_up(&table[0], last_place, &keys[i], count, &rows[i])
                i += count
        return found, added
    with nogil:
        for i in range(keys.shape[0]):
            if i + LOOKAHEAD < keys.shape[0]:
                prefetch(&table[keys[i + LOOKAHEAD] & last_place])
            key = keys[i]
            if key == 0:
                rows[i] = -1
                continue
            place = place_of(key, &table[0], last_place)
            if table[place] == 0:
                new_keys[n_new] = key
                n_new += 1
                table[place] = (key & ~ROW_BITS) | <uint64_t>(next_row + n_new)
            rows[i] = <int32_t>(table[place] & ROW_BITS) - 1
    return found, added[:n_new]
