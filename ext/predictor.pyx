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

from keys cimport AFTER_SENTENCE, BEFORE_SENTENCE, ROW_BITS, affix_key, finish, mix, place_of, shape_key, value_at
from simd cimport LANES, if_greater, load, maximum, prefetch, splat, store, vector

cdef enum:
    TYPES_AT_ONCE = 8
    FEW_LABELS = 24  # with no more, trying every transition is quicker than choosing which to try
    ENTRY_BYTES = 128  # that a word takes in a dict, besides its characters


cdef struct Text:
    const int64_t* offsets
    Py_ssize_t n_sentences
    # These have a row for all `n_words` of the corpus, or are NULL.
    const uint64_t* columns
    const int32_t* anchors
    const uint8_t* allowed
    Py_ssize_t n_words


# A sentence, or a few word types, on its way from keys to rows to scores. Three are under way at a time, so that
# what one step fetches from memory has arrived before the next step needs it.
cdef struct Step:
    Py_ssize_t first, length
    const uint64_t** columns
    uint64_t* values  # of the kept attributes
    uint64_t* keys
    int32_t* rows


@cython.final
@cython.freelist(8)
cdef class Memory:
    cdef char* start

    def __dealloc__(self):
        PyMem_Free(self.start)


cdef Memory allocate(Py_ssize_t size):
    cdef Memory memory = Memory.__new__(Memory)
    memory.start = <char*>PyMem_Malloc(size + 1)
    if not memory.start:
        raise MemoryError()
    return memory


cdef Memory allocate_steps(Step* steps, Py_ssize_t n_columns, Py_ssize_t n_values, Py_ssize_t n_keys):
    cdef Py_ssize_t k, size = n_columns + n_values + n_keys + n_keys // 2 + 1
    cdef Memory memory = allocate(3 * 8 * size)
    for k in range(3):
        steps[k].columns = <const uint64_t**>(<uint64_t*>memory.start + k * size)
        steps[k].values = <uint64_t*>memory.start + k * size + n_columns
        steps[k].keys = steps[k].values + n_values
        steps[k].rows = <int32_t*>(steps[k].keys + n_keys)
    return memory


@cython.final
cdef class Templates:
    """Some templates, as `hashing.template_keys` takes them, with the index and the weights of their features.

    The weights are `floats`, or else the `codes` and the `step` of 8 bits.
    """

    cdef const int32_t[:, ::1] atoms
    cdef const int32_t[::1] atom_offsets
    cdef const uint64_t[::1] seeds, index
    cdef const float[:, ::1] floats
    cdef const int8_t[:, ::1] codes
    cdef float step
    cdef bint quantized
    cdef const char* weights
    cdef Py_ssize_t count, width, row_bytes, n_bytes

    def __init__(self, atoms, atom_offsets, seeds, index, weights, step):
        self.atoms, self.atom_offsets, self.seeds, self.index = atoms, atom_offsets, seeds, index
        self.count, self.width, self.n_bytes = len(seeds), weights.shape[1], weights.nbytes
        self.row_bytes, self.quantized = weights.itemsize * self.width, step is not None
        if self.quantized:
            self.codes, self.step = weights, step
            self.weights = <const char*>&self.codes[0, 0] if weights.size else NULL
        else:
            self.floats = weights
            self.weights = <const char*>&self.floats[0, 0] if weights.size else NULL

    cdef void hash(self, Step* step, const int32_t* anchors, Py_ssize_t anchor_stride) noexcept nogil:
        """Sets keys[template * length + word] for one sentence, and fetches their places in the index."""
        cdef Py_ssize_t template, atom, word, offset, length = step.length
        cdef uint64_t value, last_place = self.index.shape[0] - 1
        cdef const uint64_t* index = &self.index[0]
        cdef const uint64_t* values
        cdef const int32_t* anchor
        cdef uint64_t* key
        for template in range(self.count):
            key = step.keys + template * length
            for word in range(length):
                key[word] = self.seeds[template]
            for atom in range(self.atom_offsets[template], self.atom_offsets[template + 1]):
                values, offset = step.columns[self.atoms[atom, 0]], self.atoms[atom, 2]
                anchor = anchors + self.atoms[atom, 1] * anchor_stride if self.atoms[atom, 1] >= 0 else NULL
                for word in range(length):
                    value = value_at(values, length, anchor[word] if anchor else word + 1, offset)
                    key[word] = mix(key[word], value) if value and key[word] else 0
            for word in range(length):
                key[word] = finish(key[word]) if key[word] else 0
                prefetch(index + (key[word] & last_place))

    cdef void find(self, Step* step) noexcept nogil:
        """Sets the row of each key, or -1, and fetches those rows."""
        cdef Py_ssize_t i, row, row_bytes = self.row_bytes
        cdef uint64_t key, last_place = self.index.shape[0] - 1
        cdef const uint64_t* index = &self.index[0]
        cdef const char* weights = self.weights
        for i in range(self.count * step.length):
            key = step.keys[i]
            step.rows[i] = row = <int32_t>(index[place_of(key, index, last_place)] & ROW_BITS) - 1 if key else -1
            prefetch(weights + max(row, 0) * row_bytes)
            prefetch(weights + max(row, 0) * row_bytes + row_bytes - 1)

    cdef inline Py_ssize_t gather(
        self, const int32_t* rows, Py_ssize_t stride, Py_ssize_t count, int64_t* starts
    ) noexcept nogil:
        """Where the weights of those rows start that are not -1, in bytes. Returns how many there are."""
        cdef Py_ssize_t k, n = 0
        for k in range(count):
            starts[n] = rows[k * stride] * self.row_bytes
            n += rows[k * stride] >= 0
        return n

    cdef inline vector total(
        self, const int64_t* starts, Py_ssize_t n, Py_ssize_t column, Py_ssize_t count
    ) noexcept nogil:
        """The sum of these rows in up to `count` columns. Further lanes hold anything but NaN and +inf."""
        cdef Py_ssize_t k, lane
        cdef vector total = splat(0)
        cdef int32_t[LANES] sums
        cdef float[LANES] scaled
        cdef const int8_t* codes
        if not self.quantized:
            for k in range(n):
                total = total + load(<const float*>(self.weights + starts[k]) + column, NULL, count)
            return total
        memset(sums, 0, sizeof(sums))
        for k in range(n):
            codes = <const int8_t*>self.weights + starts[k] + column
            if starts[k] + column + LANES <= self.n_bytes:
                for lane in range(LANES):
                    sums[lane] += codes[lane] * max(<int32_t>codes[lane], -<int32_t>codes[lane])
            else:
                for lane in range(min(count, LANES)):
                    sums[lane] += codes[lane] * max(<int32_t>codes[lane], -<int32_t>codes[lane])
        for lane in range(LANES):
            scaled[lane] = sums[lane] * self.step
        return load(scaled, NULL, LANES)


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
cdef class Predictor:
    """
    readers: for each attribute of the form, as `form_reader` gives them. The `rest` and the `edges` read the first
        `n_kept`, and after those the columns that come with a text.
    spell: from words as written to their normalized forms and their lower case.
    local: the templates that read one word, in groups that end at `group_ends` and have the offsets `window`.
    transitions, start, end: None in order 0.
    slack: [a, b] is at least the most by which a transition from the label b beats the same one from a.
    most_bytes: the limit on what is kept of word types. When it is reached, all are forgotten.
    """

    cdef list readers
    cdef object spell
    cdef Templates local, rest, edges
    cdef const int64_t[::1] group_ends, window
    cdef const float[:, ::1] transitions, slack
    cdef const float[::1] start, end
    cdef const int32_t[::1] all_labels
    cdef bint chained
    cdef Py_ssize_t n_kept, n_columns, width, padded, type_width, type_bytes, most_bytes
    cdef WordTypes types
    cdef readonly Py_ssize_t capacity

    def __init__(
        self,
        list readers,
        Py_ssize_t n_kept,
        Py_ssize_t n_columns,
        spell,
        Templates local not None,
        group_ends,
        window,
        Templates rest not None,
        Templates edges,
        transitions,
        start,
        end,
        slack,
        Py_ssize_t most_bytes,
    ):
        self.readers, self.n_kept, self.n_columns, self.spell = readers, n_kept, n_columns, spell
        self.local, self.group_ends, self.window, self.rest, self.edges = local, group_ends, window, rest, edges
        self.start, self.end, self.slack = start, end, slack
        self.chained, self.width = transitions is not None, local.width
        self.padded, self.type_width = (self.width + LANES - 1) // LANES * LANES, len(window) * self.width
        if self.chained:
            self.transitions = np.pad(transitions, [(0, 0), (0, self.padded - self.width)])
            self.all_labels = np.arange(self.width, dtype=np.int32)
        self.type_bytes = 4 * self.type_width + 8 * n_kept + ENTRY_BYTES
        self.capacity = max(most_bytes // self.type_bytes, 256)
        self.most_bytes = self.capacity * self.type_bytes
        self.types = self.new_types(0)

    def __len__(self):
        """The number of word types that are kept."""
        return len(self.types.numbers)

    def scores(
        self,
        list words not None,
        const int32_t[::1] ids not None,
        const int64_t[::1] offsets not None,
        const uint64_t[:, ::1] columns,
        const int32_t[:, ::1] anchors,
    ):
        """(words, labels) for the sentences between these offsets, in a corpus whose word i is `words[ids[i]]`."""
        result = np.empty((offsets[offsets.shape[0] - 1] - offsets[0], self.width), np.float32)
        cdef float[:, ::1] out = result
        if out.shape[0]:
            self.run(words, &ids[0], text_of(offsets, ids.shape[0], columns, anchors), &out[0, 0], NULL)
        return result

    def best(
        self,
        list words not None,
        const int32_t[::1] ids not None,
        const int64_t[::1] offsets not None,
        const uint64_t[:, ::1] columns,
        const int32_t[:, ::1] anchors,
        const uint8_t[:, ::1] allowed,
    ):
        """The best labels of the same. In a sentence that has no allowed labelling, they are -1."""
        result = np.empty(offsets[offsets.shape[0] - 1] - offsets[0], np.int64)
        cdef int64_t[::1] out = result
        cdef Text text = text_of(offsets, ids.shape[0], columns, anchors)
        if out.shape[0]:
            if allowed is not None:
                text.allowed = &allowed[0, 0]
            self.run(words, &ids[0], text, NULL, &out[0])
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
        self.run(words, NULL, Text(offsets, n, NULL, NULL, NULL, 0), NULL, best)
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

    cdef WordTypes number(self, list words, const int32_t* ids, Py_ssize_t first, Py_ssize_t n, int32_t* numbers):
        """Sets the type of each of n words, and returns the table that has them all."""
        cdef WordTypes types = self.types
        cdef dict unmet = self.look_up(types, words, ids, first, n, numbers)
        if not unmet:
            return types
        cdef Py_ssize_t i, start, n_bytes = self.bytes_of(unmet)
        if n_bytes > types.free_bytes or types.size + len(unmet) > types.capacity:
            types = self.new_types(len(unmet) + min(n, len(types.numbers)))
            unmet = self.look_up(types, words, ids, first, n, numbers)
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

    cdef dict look_up(
        self, WordTypes types, list words, const int32_t* ids, Py_ssize_t first, Py_ssize_t n, int32_t* numbers
    ):
        """A word that the table lacks gets ~k, where k is its value in the dict that is returned."""
        cdef dict unmet = {}
        cdef PyObject* found
        cdef Py_ssize_t i
        for i in range(n):
            word = words[ids[first + i] if ids else i]
            found = PyDict_GetItemWithError(types.numbers, word)
            numbers[i] = <object>found if found else ~<int32_t>unmet.setdefault(word, len(unmet))
        return unmet

    cdef Py_ssize_t bytes_of(self, dict words) except -1:
        cdef Py_ssize_t total = 0
        for word in words:
            total += self.type_bytes + 4 * len(word)
        return total

    cdef int learn(self, WordTypes types, Py_ssize_t start, list words) except -1:
        cdef Py_ssize_t i, attribute, prefix, suffix, longest_run, n = len(words)
        cdef Memory memory = allocate(8 * n * len(self.readers))
        cdef uint64_t* values
        cdef list forms, lowers, found
        forms, lowers = self.spell(words)
        for attribute in range(len(self.readers)):
            prefix, suffix, longest_run, function = self.readers[attribute]
            values = <uint64_t*>memory.start + attribute * n
            found = lowers if function is None else function(forms, lowers)
            for i in range(n):
                if longest_run:
                    values[i] = shape_key(forms[i], longest_run)
                else:
                    value = found[i]
                    values[i] = affix_key(value if type(value) is str else str(value), prefix, suffix)
        return self.fill(types, start, <uint64_t*>memory.start, n)

    cdef int fill(self, WordTypes types, Py_ssize_t start, const uint64_t* values, Py_ssize_t n) except -1:
        """Writes the rows of n types from the keys of their attributes, (attributes, n)."""
        cdef Py_ssize_t k, attribute, n_attributes = len(self.readers), count = self.local.count
        cdef Py_ssize_t n_runs = (n + TYPES_AT_ONCE - 1) // TYPES_AT_ONCE
        cdef Step[3] steps
        cdef Step* step
        cdef Memory _step_memory = allocate_steps(steps, n_attributes, 0, count * TYPES_AT_ONCE)
        cdef Memory starts = allocate(8 * count)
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
                    self.write(types, start, &steps[(k - 2) % 3], <int64_t*>starts.start)
        return 0

    cdef inline void write(self, WordTypes types, Py_ssize_t start, const Step* step, int64_t* starts) noexcept nogil:
        cdef Py_ssize_t i, attribute, group, template, count, n_rows, column, width = self.width
        cdef float* out
        for i in range(step.length):
            for attribute in range(self.n_kept):
                types.keys[(start + step.first + i) * self.n_kept + attribute] = step.columns[attribute][i]
            template, out = 0, types.scores + (start + step.first + i) * self.type_width
            for group in range(self.window.shape[0]):
                count, column = self.group_ends[group] - template, 0
                n_rows = self.local.gather(step.rows + template * step.length + i, step.length, count, starts)
                while column < width:
                    column = vector_start(column, width)
                    store(out + column, self.local.total(starts, n_rows, column, width - column), width - column)
                    column += LANES
                template, out = template + count, out + width

    cdef int run(self, list words, const int32_t* ids, Text text, float* scores, int64_t* best) except -1:
        """Writes the scores or the best labels, whichever is not NULL."""
        cdef Py_ssize_t s, i, first, longest = 0, base = text.offsets[0]
        cdef Py_ssize_t n = text.offsets[text.n_sentences] - base
        cdef Memory type_memory = allocate(4 * n)
        cdef WordTypes types = self.number(words, ids, base, n, <int32_t*>type_memory.start)
        cdef const int32_t* numbers = <int32_t*>type_memory.start
        for s in range(text.n_sentences):
            longest = max(longest, text.offsets[s + 1] - text.offsets[s])
        cdef bint has_edges = self.edges is not None
        cdef Py_ssize_t count = max(self.rest.count, self.edges.count if has_edges else 0)
        cdef Step[3] steps
        cdef Step* step
        cdef Memory _step_memory = allocate_steps(
            steps, self.n_kept + self.n_columns, self.n_kept * longest, count * longest
        )
        cdef Memory memory = allocate(8 * count + 4 * (longest + 2) * self.padded + 64)
        cdef int64_t* starts = <int64_t*>memory.start
        cdef int32_t* rivals = <int32_t*>(<size_t>(starts + count) + 63 & ~<size_t>63)
        cdef float* chart = <float*>(rivals + 2 * self.padded)
        memset(chart, 0, 4 * longest * self.padded)
        cdef const uint8_t* allowed
        with nogil:
            for s in range(text.n_sentences + 2):
                if s < text.n_sentences:
                    step = &steps[s % 3]
                    step.first, step.length = text.offsets[s], text.offsets[s + 1] - text.offsets[s]
                    self.read(types, numbers + step.first - base, &text, step)
                    self.rest.hash(step, text.anchors + step.first, text.n_words)
                if 1 <= s <= text.n_sentences:
                    self.rest.find(&steps[(s - 1) % 3])
                if s < 2 or not steps[(s - 2) % 3].length:
                    continue
                step = &steps[(s - 2) % 3]
                first, allowed = step.first - base, NULL
                if text.allowed:
                    allowed = text.allowed + step.first * self.width
                self.score(types, numbers + first, step.length, step.rows, starts, allowed, chart)
                if scores:
                    for i in range(step.length):
                        memcpy(scores + (first + i) * self.width, chart + i * self.padded, 4 * self.width)
                elif not self.chained:
                    for i in range(step.length):
                        best[first + i] = highest(chart + i * self.padded, self.width)
                else:
                    if has_edges:
                        self.edges.hash(step, text.anchors + step.first, text.n_words)
                        self.edges.find(step)
                    self.viterbi(chart, step.length, step.rows if has_edges else NULL, starts, rivals, best + first)
        return 0

    cdef inline void read(self, WordTypes types, const int32_t* numbers, const Text* text, Step* step) noexcept nogil:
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
            step.columns[self.n_kept + attribute] = text.columns + attribute * text.n_words + step.first

    cdef inline void score(
        self,
        WordTypes types,
        const int32_t* numbers,
        Py_ssize_t length,
        const int32_t* rows,
        int64_t* starts,
        const uint8_t* allowed,
        float* chart,
    ) noexcept nogil:
        cdef Py_ssize_t word, column, k, other, kind, n_rows, width = self.width
        cdef const float* kept
        cdef vector total
        for word in range(length):
            n_rows, column = self.rest.gather(rows + word, length, self.rest.count, starts), 0
            while column < width:
                column = vector_start(column, width)
                total = self.rest.total(starts, n_rows, column, width - column)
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

    cdef inline void viterbi(
        self,
        float* chart,
        Py_ssize_t length,
        const int32_t* edge_rows,
        int64_t* starts,
        int32_t* rivals,
        int64_t* best,
    ) noexcept nogil:
        """Turns each word's scores into those of the best beginnings, and then into the next word's back pointers.

        Ties go to the lowest label, as in `Chain.argmax`.
        """
        cdef Py_ssize_t word, label, column, leader, k, n_rivals, n_rows = 0, width = self.width
        cdef float* before
        cdef float* here = chart
        cdef float* lags = <float*>rivals + self.padded
        cdef const int32_t* from_labels
        cdef const float* slack
        cdef const float* transitions = &self.transitions[0, 0]
        cdef float lead
        cdef vector arrivals, pointers, step
        for label in range(width):
            chart[label] += self.start[label]
        for word in range(1, length):
            before, here = here, here + self.padded
            if width > FEW_LABELS or word % 32 == 1:  # the leader's score is taken off, so that no digits are lost
                leader = highest(before, width)
                if leader < 0:
                    break
                # Most labels are too far behind to catch up with the leader by any transition.
                lead, slack, n_rivals = before[leader], &self.slack[leader, 0], 0
                for label in range(width):
                    rivals[n_rivals], lags[n_rivals] = label, before[label] - lead
                    n_rivals += before[label] - lead + slack[label] >= 0
                from_labels = rivals
            else:
                n_rivals, from_labels = width, &self.all_labels[0]
                for column in range(self.padded // LANES):
                    store(lags + column * LANES, load(before + column * LANES, NULL, LANES), LANES)
            if edge_rows:
                n_rows = self.edges.gather(edge_rows + word, length, self.edges.count, starts)
            column = 0
            while column < width:
                arrivals, pointers = splat(-INFINITY), splat(0)
                for k in range(n_rivals):
                    step = load(transitions + from_labels[k] * self.padded + column, NULL, LANES)
                    if n_rows:
                        step = step + self.edges.total(starts, n_rows, from_labels[k] * width + column, width - column)
                    step = step + splat(lags[k])
                    pointers = if_greater(step, arrivals, splat(from_labels[k]), pointers)
                    arrivals = maximum(arrivals, step)
                store(here + column, load(here + column, NULL, LANES) + arrivals, LANES)
                store(before + column, pointers, LANES)
                column += LANES
        else:
            for label in range(width):
                here[label] += self.end[label]
            leader = highest(here, width)
        best[length - 1] = leader
        for word in range(length - 1, 0, -1):
            best[word - 1] = <int64_t>chart[(word - 1) * self.padded + best[word]] if leader >= 0 else -1


cdef inline Py_ssize_t vector_start(Py_ssize_t column, Py_ssize_t width) noexcept nogil:
    """A row's last vector overlaps the one before, since even a masked load past the row would miss the cache."""
    return max(min(column, width - LANES), 0)


cdef inline Py_ssize_t highest(const float* scores, Py_ssize_t count) noexcept nogil:
    """The first of the highest scores, or -1 if all are -inf."""
    cdef Py_ssize_t k = 0
    cdef int32_t place, found = count
    cdef vector tops = splat(-INFINITY)
    cdef float[LANES] lanes
    while k < count:
        tops = maximum(tops, load(scores + k, NULL, count - k))
        k += LANES
    store(lanes, tops, LANES)
    cdef float top = lanes[0]
    for k in range(1, LANES):
        top = max(top, lanes[k])
    # Without a branch, which no processor could predict.
    for place in range(<int32_t>count):
        found = min(found, place if scores[place] == top else <int32_t>count)
    return found if top > -INFINITY and found < count else -1


cdef Text text_of(
    const int64_t[::1] offsets, Py_ssize_t n_words, const uint64_t[:, ::1] columns, const int32_t[:, ::1] anchors
):
    cdef Text text = Text(&offsets[0], offsets.shape[0] - 1, NULL, NULL, NULL, n_words)
    if columns is not None and n_words:
        text.columns = &columns[0, 0]
    if anchors is not None and n_words:
        text.anchors = &anchors[0, 0]
    return text
