# distutils: define_macros=LS_PRECISION=32
# lingstruct: vectorized
"""From words to the scores of their labels, and on to the best labels, under weights that do not change.

Most templates read the form of one word only. Their weights are summed once for each word type and offset, and kept
between calls. The others are looked up word by word. A sentence is decoded while its scores are in the cache, with
the labels in the lanes, so that one sentence is as quick as one of many.
"""

import numpy as np

cimport cython
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.ref cimport Py_INCREF, PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from codes cimport load_codes
from keys cimport (
    AFTER_SENTENCE, BATCH, BEFORE_SENTENCE, as_string, characters_key, fetch_places, finished, joined, look_up,
    read_atom, read_forms, shape_key,
)
from simd cimport LANES, if_greater, load, maximum, prefetch, splat, store, vector

include "template_weights.pxi"
include "viterbi.pxi"
include "word_types.pxi"

cdef enum:
    TYPES_AT_ONCE = 8


# An attribute that is read from the characters alone, and so without the GIL: an affix, or with a run a shape.
cdef struct Spelt:
    Py_ssize_t attribute, prefix, suffix, longest_run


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

    cdef NewWords recall(self, WordTypes types, const int32_t* ids, Py_ssize_t n, int32_t* numbers):
        if types is not self.types:
            self.numbers, self.types = allocate(4 * len(self.words)), types
            memset(self.numbers.start, 0, 4 * len(self.words))
        cdef Memory known = self.numbers  # held, since another thread may replace it
        return types.recall(self.words, <int32_t*>known.start, ids, n, numbers)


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

    cdef list other_readers  # with the number of each one's attribute
    cdef Memory spelt
    cdef object spell, lexicons
    cdef Templates local, rest
    cdef Transitions chain
    cdef const int64_t[::1] group_ends, window
    cdef Py_ssize_t n_attributes, n_spelt, n_kept, n_columns, width, padded, type_width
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
        self.n_attributes, self.n_kept, self.n_columns = len(readers), n_kept, n_columns
        self.spell, self.lexicons = spell, lexicons
        self.other_readers, self.spelt = [], allocate(len(readers) * sizeof(Spelt))
        for attribute, (prefix, suffix, longest_run, function, lexicon) in enumerate(readers):
            if function is None and lexicon is None:
                (<Spelt*>self.spelt.start)[self.n_spelt] = Spelt(attribute, prefix, suffix, longest_run)
                self.n_spelt += 1
            else:
                self.other_readers.append((attribute, readers[attribute]))
        self.local, self.group_ends, self.window, self.rest, self.chain = local, group_ends, window, rest, chain
        self.width, self.padded, self.type_width = local.width, in_whole_vectors(local.width), len(window) * local.width
        self.capacity = max(most_bytes // (4 * self.type_width + 8 * n_kept + NUMBERING_BYTES), 256)
        self.types = self.new_types(0)

    def __len__(self):
        """The number of word types that are kept."""
        return self.types.size - 2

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
        room = 2 + max(room, self.capacity)
        types.numbers, types.size = numbering_below(room), 2
        types.memory = np.empty(room * (self.n_kept + self.type_width // 2 + 1), np.uint64)
        cdef uint64_t[::1] whole = types.memory
        types.keys, types.scores = &whole[0], <float*>&whole[room * self.n_kept]
        cdef Step[3] steps
        cdef Memory memory = allocate(16 * self.n_attributes), _step_memory = self.allocate_type_steps(steps)
        cdef uint64_t* values = <uint64_t*>memory.start
        cdef Py_ssize_t attribute
        for attribute in range(self.n_attributes):
            values[2 * attribute], values[2 * attribute + 1] = BEFORE_SENTENCE, AFTER_SENTENCE
        self.fill(types, 0, values, 2, steps)
        return types

    cdef Memory allocate_type_steps(self, Step* steps):
        return allocate_steps(steps, self.n_attributes, 0, self.local.atoms.shape[0], self.local.count, TYPES_AT_ONCE)

    cdef tuple number(self, Text text, const int32_t* ids, Py_ssize_t n, int32_t* numbers):
        """Sets the type of each of n words, which without `ids` are the text's own.

        Returns the table of them all, and any new words, for which rows are claimed but not yet written.
        """
        cdef WordTypes types = self.types
        cdef NewWords unmet = text.recall(types, ids, n, numbers)
        if unmet is None:
            return types, None
        if types.size - 2 + len(unmet.words) > self.capacity:
            types = self.new_types(len(unmet.words) + min(n, types.size))
            unmet = text.recall(types, ids, n, numbers)
        cdef Py_ssize_t i, attribute, n_new = len(unmet.words)
        unmet.first_type, types.size = types.size, types.size + n_new
        if types.size - 2 <= self.capacity:  # else it serves this call only
            self.types = types
        for i in range(n):
            numbers[i] = numbers[i] if numbers[i] > 0 else unmet.first_type - 1 - numbers[i]
        unmet.forms, unmet.lowers = self.spell(unmet.words)
        unmet.values = allocate(8 * n_new * self.n_attributes)
        cdef uint64_t* values = <uint64_t*>unmet.values.start
        for attribute, reader in self.other_readers:
            read_forms(reader, unmet.forms, unmet.lowers, self.lexicons, values + attribute * n_new)
        return types, unmet

    cdef void read_spelt(self, PyObject** forms, PyObject** lowers, Py_ssize_t n, uint64_t* values) noexcept nogil:
        cdef Py_ssize_t i, k
        cdef Spelt reader
        for k in range(self.n_spelt):
            reader = (<Spelt*>self.spelt.start)[k]
            for i in range(n):
                if reader.longest_run:
                    values[reader.attribute * n + i] = shape_key(forms[i], reader.longest_run)
                else:
                    values[reader.attribute * n + i] = characters_key(lowers[i], reader.prefix, reader.suffix)

    cdef void fill(
        self, WordTypes types, Py_ssize_t start, const uint64_t* values, Py_ssize_t n, Step* steps
    ) noexcept nogil:
        """Writes the rows of n types from the keys of their attributes, (attributes, n)."""
        cdef Py_ssize_t k, attribute, n_runs = (n + TYPES_AT_ONCE - 1) // TYPES_AT_ONCE
        cdef Step* step
        for k in range(n_runs + 2):
            if k < n_runs:
                step = &steps[k % 3]
                step.first, step.length = k * TYPES_AT_ONCE, min(<Py_ssize_t>TYPES_AT_ONCE, n - k * TYPES_AT_ONCE)
                for attribute in range(self.n_attributes):
                    step.columns[attribute] = values + attribute * n + step.first
                self.local.hash(step, NULL, 0)
            if 1 <= k <= n_runs:
                self.local.find(&steps[(k - 1) % 3])
            if k >= 2:
                self.write(types, start, &steps[(k - 2) % 3])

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
        cdef Py_ssize_t s, longest = 0, n = run.offsets[run.n_sentences] - run.offsets[0], n_new = 0
        cdef Memory type_memory = allocate(4 * n), _type_step_memory
        cdef int32_t* numbers = <int32_t*>type_memory.start
        cdef WordTypes types
        cdef NewWords unmet
        types, unmet = self.number(text, run.ids + run.offsets[0], n, numbers)
        cdef Step[3] type_steps, steps
        cdef PyObject** forms = NULL
        cdef PyObject** lowers = NULL
        if unmet is not None:
            n_new, _type_step_memory = len(unmet.words), self.allocate_type_steps(type_steps)
            forms, lowers = PySequence_Fast_ITEMS(unmet.forms), PySequence_Fast_ITEMS(unmet.lowers)
        for s in range(run.n_sentences):
            longest = max(longest, run.offsets[s + 1] - run.offsets[s])
        cdef Py_ssize_t count = self.rest.count, n_atoms = self.rest.atoms.shape[0]
        if self.chain is not None and self.chain.edges is not None:
            count, n_atoms = max(count, self.chain.edges.count), max(n_atoms, self.chain.edges.atoms.shape[0])
        cdef Memory _step_memory = allocate_steps(
            steps, self.n_kept + self.n_columns, self.n_kept, n_atoms, count, longest
        )
        cdef Memory memory = allocate(4 * (longest + 2) * self.padded + 64)
        memset(memory.start, 0, 4 * (longest + 2) * self.padded + 64)
        with nogil:  # only once, since another thread may be slow to give the GIL back
            if n_new:
                self.read_spelt(forms, lowers, n_new, <uint64_t*>unmet.values.start)
                self.fill(types, unmet.first_type, <uint64_t*>unmet.values.start, n_new, type_steps)
            self.decode(types, numbers, &run, steps, <int32_t*>(<size_t>memory.start + 63 & ~<size_t>63), scores, best)
        if n_new:
            types.publish(unmet)
        return 0

    cdef void decode(
        self,
        WordTypes types,
        const int32_t* numbers,
        const Sentences* run,
        Step* steps,
        int32_t* rivals,
        float* scores,
        int64_t* best,
    ) noexcept nogil:
        """The chart lies behind the room for the `rivals`."""
        cdef Py_ssize_t s, i, first, base = run.offsets[0]
        cdef bint has_edges = self.chain is not None and self.chain.edges is not None
        cdef float* chart = <float*>(rivals + 2 * self.padded)
        cdef const uint8_t* allowed
        cdef Step* step
        for s in range(run.n_sentences + 2):
            if s < run.n_sentences:
                step = &steps[s % 3]
                step.first, step.length = run.offsets[s], run.offsets[s + 1] - run.offsets[s]
                self.read(types, numbers + step.first - base, run, step)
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
