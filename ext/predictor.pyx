# distutils: define_macros=LS_PRECISION=32
# lingstruct: vectorized
"""From words to the scores of their labels, and on to the best labels, under weights that do not change.

Most templates read the form of one word only. Their weights are summed once for each word type and offset, and kept
between calls. The others are looked up word by word. A sentence is decoded while its scores are in the cache, with
the labels in the lanes, so that one sentence is as quick as one of many.
"""

import numpy as np

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport Py_INCREF, PyObject
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from codes cimport load_codes
from keys cimport AFTER_SENTENCE, BATCH, BEFORE_SENTENCE, fetch_places, finished, joined, look_up, read_atom, read_forms
from simd cimport LANES, if_greater, load, maximum, prefetch, splat, store, vector

include "template_weights.pxi"
include "viterbi.pxi"

cdef enum:
    TYPES_AT_ONCE = 8
    ENTRY_BYTES = 128  # that a word takes in a dict, besides its characters


cdef struct Sentences:
    const int64_t* offsets
    Py_ssize_t n_sentences
    # These have a row for all `n_words` of the corpus, or are NULL.
    const int32_t* ids
    const uint64_t* columns
    const int32_t* anchors
    const uint8_t* allowed
    Py_ssize_t n_words


@cython.final
cdef class WordTypes:
    """What is known of each word type. Types 0 and 1 stand for what lies before and after a sentence.

    Rows are claimed and published while the GIL is held, and never change after that, so threads need no lock.
    """

    cdef dict numbers
    cdef object memory  # from NumPy, which asks for huge pages
    cdef uint64_t* keys  # (types, attributes that the other templates read)
    cdef float* scores  # (types, window, labels)
    cdef Py_ssize_t size, capacity, free_bytes


@cython.final
cdef class Text:
    """A corpus whose word i is `words[ids[i]]`. Its columns and anchors have a row for all its words, or are None."""

    cdef list words
    cdef const int32_t[::1] ids
    cdef const int64_t[::1] offsets
    cdef const uint64_t[:, ::1] columns
    cdef const int32_t[:, ::1] anchors
    cdef WordTypes types
    cdef Memory numbers  # of the `words` in those types, or 0 until one has been found there

    def __init__(self, list words not None, ids not None, offsets not None, columns, anchors):
        self.words, self.ids, self.offsets, self.columns, self.anchors = words, ids, offsets, columns, anchors

    cdef Sentences between(self, Py_ssize_t first, Py_ssize_t end) except *:
        if not 0 <= first <= end < self.offsets.shape[0]:
            raise IndexError(f"there are no sentences from {first} to {end}")
        cdef Sentences run = Sentences(&self.offsets[first], end - first, NULL, NULL, NULL, NULL, self.ids.shape[0])
        if run.n_words:
            run.ids = &self.ids[0]
            if self.columns is not None:
                run.columns = &self.columns[0, 0]
            if self.anchors is not None:
                run.anchors = &self.anchors[0, 0]
        return run

    cdef Memory numbers_in(self, WordTypes types):
        if types is not self.types:
            self.numbers, self.types = allocate(4 * len(self.words)), types
            memset(self.numbers.start, 0, 4 * len(self.words))
        return self.numbers


@cython.final
cdef class Predictor:
    """
    readers: for each attribute of the form, as `form_reader` gives them. The `rest` and the edges read the first
        `n_kept`, and after those the columns that come with a text.
    spell: from words as written to their normalized forms and their lower case.
    local: the templates that read one word, in groups that end at `group_ends` and have the offsets `window`.
    chain: None in order 0.
    most_bytes: the limit on what is kept of word types. When it is reached, all are forgotten.
    """

    cdef list readers
    cdef object spell, lexicons
    cdef Templates local, rest
    cdef Transitions chain
    cdef const int64_t[::1] group_ends, window
    cdef Py_ssize_t n_kept, n_columns, width, padded, type_width, type_bytes, most_bytes
    cdef WordTypes types
    cdef readonly Py_ssize_t capacity

    def __init__(
        self,
        list readers,
        Py_ssize_t n_kept,
        Py_ssize_t n_columns,
        spell,
        lexicons,
        Templates local not None,
        group_ends,
        window,
        Templates rest not None,
        Transitions chain,
        Py_ssize_t most_bytes,
    ):
        self.readers, self.n_kept, self.n_columns, self.spell = readers, n_kept, n_columns, spell
        self.lexicons = lexicons
        self.local, self.group_ends, self.window, self.rest, self.chain = local, group_ends, window, rest, chain
        self.width, self.padded, self.type_width = local.width, in_whole_vectors(local.width), len(window) * local.width
        self.type_bytes = 4 * self.type_width + 8 * n_kept + ENTRY_BYTES
        self.capacity = max(most_bytes // self.type_bytes, 256)
        self.most_bytes = self.capacity * self.type_bytes
        self.types = self.new_types(0)

    def __len__(self):
        """The number of word types that are kept."""
        return len(self.types.numbers)

    def scores(self, Text text not None, Py_ssize_t first, Py_ssize_t end):
        """(words, labels) for the sentences from `first` up to `end`."""
        cdef Sentences sentences = text.between(first, end)
        result = np.empty((text.offsets[end] - text.offsets[first], self.width), np.float32)
        cdef float[:, ::1] out = result
        if out.shape[0]:
            self.run(text, sentences, &out[0, 0], NULL)
        return result

    def best(self, Text text not None, Py_ssize_t first, Py_ssize_t end, const uint8_t[:, ::1] allowed):
        """The best labels of the same. In a sentence that has no allowed labelling, they are -1."""
        cdef Sentences sentences = text.between(first, end)
        result = np.empty(text.offsets[end] - text.offsets[first], np.int64)
        cdef int64_t[::1] out = result
        if out.shape[0]:
            if allowed is not None:
                sentences.allowed = &allowed[0, 0]
            self.run(text, sentences, NULL, &out[0])
        return result

    def label(self, list sentences not None, list labels not None, Py_ssize_t most_words):
        """The best labels of each sentence. None unless all are lists of strings, with at most so many words."""
        cdef Py_ssize_t i, k, n = len(sentences)
        cdef list words = [], result = [], row
        cdef Memory offset_memory = allocate(8 * (n + 1))
        cdef int64_t* offsets = <int64_t*>offset_memory.start
        offsets[0] = 0
        for i in range(n):
            sentence = sentences[i]
            if type(sentence) is not list or len(words) + len(<list>sentence) > most_words:
                return None
            words += <list>sentence
            offsets[i + 1] = len(words)
        for word in words:
            if type(word) is not str:
                return None
        cdef Memory best_memory = allocate(8 * len(words))
        cdef int64_t* best = <int64_t*>best_memory.start
        cdef Text text = Text.__new__(Text)
        text.words = words
        self.run(text, Sentences(offsets, n, NULL, NULL, NULL, NULL, 0), NULL, best)
        for i in range(n):
            row = PyList_New(offsets[i + 1] - offsets[i])
            for k in range(offsets[i + 1] - offsets[i]):
                label = labels[max(best[offsets[i] + k], 0)]
                Py_INCREF(label)
                PyList_SET_ITEM(row, k, label)
            result.append(row)
        return result

    cdef WordTypes new_types(self, Py_ssize_t room):
        cdef WordTypes types = WordTypes.__new__(WordTypes)
        types.numbers, types.size, types.capacity = {}, 2, 2 + max(room, self.capacity)
        types.free_bytes = self.most_bytes
        types.memory = np.empty(types.capacity * (self.n_kept + self.type_width // 2 + 1), np.uint64)
        cdef uint64_t[::1] whole = types.memory
        types.keys, types.scores = &whole[0], <float*>&whole[types.capacity * self.n_kept]
        cdef Py_ssize_t attribute, n_attributes = len(self.readers)
        cdef Memory memory = allocate(16 * n_attributes)
        cdef uint64_t* values = <uint64_t*>memory.start
        for attribute in range(n_attributes):
            values[2 * attribute], values[2 * attribute + 1] = BEFORE_SENTENCE, AFTER_SENTENCE
        self.fill(types, 0, values, 2)
        return types

    cdef WordTypes number(self, Text text, const int32_t* ids, Py_ssize_t n, int32_t* numbers):
        """Sets the type of each of n words, which without `ids` are the text's own. Returns the table of them all."""
        cdef WordTypes types = self.types
        cdef dict unmet = self.recall(types, text, ids, n, numbers)
        if not unmet:
            return types
        cdef Py_ssize_t i, start, n_bytes = self.bytes_of(unmet)
        if n_bytes > types.free_bytes or types.size + len(unmet) > types.capacity:
            types = self.new_types(len(unmet) + min(n, len(types.numbers)))
            unmet = self.recall(types, text, ids, n, numbers)
            n_bytes = self.bytes_of(unmet)
        start, types.size, types.free_bytes = types.size, types.size + len(unmet), types.free_bytes - n_bytes
        if types.free_bytes >= 0:  # else it serves this call only
            self.types = types
        self.learn(types, start, list(unmet))
        for word, place in unmet.items():
            types.numbers[word] = start + <Py_ssize_t>place
        for i in range(n):
            if numbers[i] < 0:
                numbers[i] = start + ~numbers[i]
        return types

    cdef dict recall(self, WordTypes types, Text text, const int32_t* ids, Py_ssize_t n, int32_t* numbers):
        """A word that the table lacks gets ~k, where k is its value in the dict that is returned."""
        cdef dict unmet = {}
        cdef Memory memory = text.numbers_in(types)
        cdef int32_t* known = <int32_t*>memory.start
        cdef PyObject* found
        cdef Py_ssize_t i, place
        for i in range(n):
            place = ids[i] if ids else i
            if not known[place]:
                word = text.words[place]
                found = PyDict_GetItemWithError(types.numbers, word)
                if not found:
                    numbers[i] = ~<int32_t>unmet.setdefault(word, len(unmet))
                    continue
                known[place] = <object>found
            numbers[i] = known[place]
        return unmet

    cdef Py_ssize_t bytes_of(self, dict words) except -1:
        cdef Py_ssize_t total = 0
        for word in words:
            total += self.type_bytes + 4 * len(word)
        return total

    cdef int learn(self, WordTypes types, Py_ssize_t start, list words) except -1:
        cdef Py_ssize_t attribute, n = len(words)
        cdef Memory memory = allocate(8 * n * len(self.readers))
        forms, lowers = self.spell(words)
        for attribute in range(len(self.readers)):
            read_forms(self.readers[attribute], forms, lowers, self.lexicons, <uint64_t*>memory.start + attribute * n)
        return self.fill(types, start, <uint64_t*>memory.start, n)

    cdef int fill(self, WordTypes types, Py_ssize_t start, const uint64_t* values, Py_ssize_t n) except -1:
        """Writes the rows of n types from the keys of their attributes, (attributes, n)."""
        cdef Py_ssize_t k, attribute, n_attributes = len(self.readers), count = self.local.count
        cdef Py_ssize_t n_runs = (n + TYPES_AT_ONCE - 1) // TYPES_AT_ONCE
        cdef Step[3] steps
        cdef Step* step
        cdef Py_ssize_t n_atoms = self.local.atoms.shape[0]
        cdef Memory _step_memory = allocate_steps(steps, n_attributes, 0, n_atoms, count, TYPES_AT_ONCE)
        with nogil:
            for k in range(n_runs + 2):
                if k < n_runs:
                    step = &steps[k % 3]
                    step.first, step.length = k * TYPES_AT_ONCE, min(<Py_ssize_t>TYPES_AT_ONCE, n - k * TYPES_AT_ONCE)
                    for attribute in range(n_attributes):
                        step.columns[attribute] = values + attribute * n + step.first
                    self.local.hash(step, NULL, 0)
                if 1 <= k <= n_runs:
                    self.local.find(&steps[(k - 1) % 3])
                if k >= 2:
                    self.write(types, start, &steps[(k - 2) % 3])
        return 0

    cdef inline void write(self, WordTypes types, Py_ssize_t start, const Step* step) noexcept nogil:
        cdef Py_ssize_t i, attribute, group, template, count, column, width = self.width
        cdef const char** rows
        cdef vector total
        cdef float* out
        for i in range(step.length):
            for attribute in range(self.n_kept):
                types.keys[(start + step.first + i) * self.n_kept + attribute] = step.columns[attribute][i]
            template, out = 0, types.scores + (start + step.first + i) * self.type_width
            for group in range(self.window.shape[0]):
                count, column, rows = self.group_ends[group] - template, 0, step.rows + template * step.length + i
                while column < width:
                    column = vector_start(column, width)
                    total = self.local.total(rows, step.length, count, column, width - column)
                    store(out + column, total, width - column)
                    column += LANES
                template, out = template + count, out + width

    cdef int run(self, Text text, Sentences run, float* scores, int64_t* best) except -1:
        """Writes the scores or the best labels, whichever is not NULL."""
        cdef Py_ssize_t s, i, first, longest = 0, base = run.offsets[0]
        cdef Py_ssize_t n = run.offsets[run.n_sentences] - base
        cdef Memory type_memory = allocate(4 * n)
        cdef WordTypes types = self.number(text, run.ids + base, n, <int32_t*>type_memory.start)
        cdef const int32_t* numbers = <int32_t*>type_memory.start
        for s in range(run.n_sentences):
            longest = max(longest, run.offsets[s + 1] - run.offsets[s])
        cdef bint has_edges = self.chain is not None and self.chain.edges is not None
        cdef Py_ssize_t count = max(self.rest.count, self.chain.edges.count if has_edges else 0)
        cdef Step[3] steps
        cdef Step* step
        cdef Py_ssize_t n_atoms = max(self.rest.atoms.shape[0], self.chain.edges.atoms.shape[0] if has_edges else 0)
        cdef Memory _step_memory = allocate_steps(
            steps, self.n_kept + self.n_columns, self.n_kept, n_atoms, count, longest
        )
        cdef Memory memory = allocate(4 * (longest + 2) * self.padded + 64)
        cdef int32_t* rivals = <int32_t*>(<size_t>memory.start + 63 & ~<size_t>63)
        cdef float* chart = <float*>(rivals + 2 * self.padded)
        memset(chart, 0, 4 * longest * self.padded)
        cdef const uint8_t* allowed
        with nogil:
            for s in range(run.n_sentences + 2):
                if s < run.n_sentences:
                    step = &steps[s % 3]
                    step.first, step.length = run.offsets[s], run.offsets[s + 1] - run.offsets[s]
                    self.read(types, numbers + step.first - base, &run, step)
                    self.rest.hash(step, run.anchors + step.first, run.n_words)
                if 1 <= s <= run.n_sentences:
                    self.rest.find(&steps[(s - 1) % 3])
                if s < 2 or not steps[(s - 2) % 3].length:
                    continue
                step = &steps[(s - 2) % 3]
                first, allowed = step.first - base, NULL
                if run.allowed:
                    allowed = run.allowed + step.first * self.width
                self.score(types, numbers + first, step.length, step.rows, allowed, chart)
                if scores:
                    for i in range(step.length):
                        memcpy(scores + (first + i) * self.width, chart + i * self.padded, 4 * self.width)
                elif self.chain is None:
                    for i in range(step.length):
                        best[first + i] = highest(chart + i * self.padded, self.width)
                else:
                    if has_edges:
                        self.chain.edges.hash(step, run.anchors + step.first, run.n_words)
                        self.chain.edges.find(step)
                    self.chain.viterbi(chart, step.length, step.rows if has_edges else NULL, rivals, best + first)
        return 0

    cdef inline void read(
        self, WordTypes types, const int32_t* numbers, const Sentences* run, Step* step
    ) noexcept nogil:
        """Lays out the attributes of a sentence's words, and fetches their scores."""
        cdef Py_ssize_t word, attribute, line, length = step.length
        for word in range(length):
            for attribute in range(self.n_kept):
                step.values[attribute * length + word] = types.keys[numbers[word] * self.n_kept + attribute]
        for word in range(length):
            for line in range(min(self.type_width // 16 + 2, 8)):
                prefetch(types.scores + numbers[word] * self.type_width + 16 * line)
        for attribute in range(self.n_kept):
            step.columns[attribute] = step.values + attribute * length
        for attribute in range(self.n_columns):
            step.columns[self.n_kept + attribute] = run.columns + attribute * run.n_words + step.first

    cdef inline void score(
        self,
        WordTypes types,
        const int32_t* numbers,
        Py_ssize_t length,
        const char** rows,
        const uint8_t* allowed,
        float* chart,
    ) noexcept nogil:
        cdef Py_ssize_t word, column, k, other, kind, width = self.width
        cdef const float* kept
        cdef vector total
        for word in range(length):
            column = 0
            while column < width:
                column = vector_start(column, width)
                total = self.rest.total(rows + word, length, self.rest.count, column, width - column)
                for k in range(self.window.shape[0]):
                    other = word + self.window[k]
                    kind = 0 if other < 0 else 1 if other >= length else numbers[other]
                    kept = types.scores + kind * self.type_width + k * width
                    total = total + load(kept + column, NULL, width - column)
                store(chart + word * self.padded + column, total, LANES)
                column += LANES
            if allowed:
                for k in range(width):
                    chart[word * self.padded + k] += 0 if allowed[word * width + k] else -INFINITY
