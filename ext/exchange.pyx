# lingstruct: vectorized
"""The exchange algorithm: move one word at a time to the class that most raises the text's likelihood.

With f(n) = n log n, each objective is, up to a constant,

    sum over contexts c and classes k of f(N[c, k])  -  sides * sum over classes k of f(N[k]),

where N[c, k] counts the words of class k in context c. A context is the previous word (one side), the
previous or the next word (two sides), or the previous word's class (two sides, as a word is in two bigrams).

Searching all classes is the costly part. `propose` does it with a vectorized approximation and changes
nothing, so threads can share it. `move` computes the exact gain of that one move, and refuses a loss.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    TABULATED = 4096
    LINE = 16  # floats in a cache line
    MAX_WALK = 24  # a word with more neighbours on a side gets a row of class counts

cdef double[TABULATED] small_f = [n * log(max(n, 1)) for n in range(TABULATED)]


cdef inline double f(int64_t n) noexcept nogil:
    return small_f[n] if n < TABULATED else n * log(<double>n)


cdef inline float growth(float count, float n) noexcept nogil:
    """About (f(count + n) - f(count)) / n, up to scale and shift, without the cancellation of that form.

    It is the mean of log x from count to count + n, by a two-point rule that is exact at count = 0.
    """
    cdef float x = count * (count + n) + n * n * <float>0.135335, fraction
    cdef int32_t bits
    memcpy(&bits, &x, sizeof(bits))
    # A float's bits are its logarithm, linear between powers of two; the polynomial bends it to within 2e-4.
    fraction = (bits & 0x7FFFFF) * <float>(1.0 / 0x800000)
    return (bits - 0x3F800000) * <float>(1.0 / 0x800000) + (fraction - fraction * fraction) * (
        <float>0.43807 + fraction * (<float>-0.23669 + fraction * <float>0.08031)
    )


cdef aligned_floats(Py_ssize_t size):
    """An empty array that starts on a cache line, so that no vector straddles two."""
    memory = np.empty(size + LINE, np.float32)
    return memory[-memory.ctypes.data // memory.itemsize % LINE:][:size]


cdef struct Tally:
    # Counts by class, and the classes whose count is not zero.
    int64_t* counts
    int32_t* classes
    Py_ssize_t size


@cython.final
cdef class Exchange:
    """Class counts for a graph of bigrams.

    Args:
        offsets, neighbors, counts: list 2w holds the words that come before word w, and how often; list
            2w + 1 those that come after it.
        classes: each word's class, changed in place. Words may leave the classes from `n_classes` up, but
            never enter them.
        sides: 1 for left contexts alone, 2 for both.
        by_class: whether contexts are classes, not words. Needs both sides.
        table: the `class_counts` to start from, where the graph is only a part of the text's.
    """

    cdef const int64_t[::1] offsets, counts
    cdef const int32_t[::1] neighbors
    cdef int32_t[::1] classes, row_of
    # Row row_of[2c + side] counts the classes on that side of context c. The last row holds N[k].
    cdef int64_t[:, ::1] table
    # The same in single precision, and growth(count, 1), which is what most bigrams need.
    cdef float[:, ::1] rounded_table, unit_growth
    cdef Py_ssize_t n_classes, width, sides, sizes_row
    cdef bint by_class

    def __init__(self, offsets, neighbors, counts, classes, n_classes, sides, by_class, table=None):
        self.offsets, self.neighbors, self.counts, self.classes = offsets, neighbors, counts, classes
        self.n_classes, self.sides, self.by_class = n_classes, sides, by_class
        self.width = (max(n_classes + 1, classes.max()) // LINE + 1) * LINE
        if by_class:
            has_row = np.ones(2 * self.width, bool)
        else:
            has_row = np.diff(offsets) > MAX_WALK
            has_row[::2] &= sides == 2
        self.row_of = np.where(has_row, np.cumsum(has_row) - 1, -1).astype(np.int32)
        self.sizes_row = has_row.sum()
        self.table = np.zeros((self.sizes_row + 1, self.width), np.int64)
        self.rounded_table, self.unit_growth = aligned_floats(2 * self.table.size).reshape(2, -1, self.width)
        cdef Py_ssize_t word, side, edge, row, k, n_counted = self.classes.shape[0] if table is None else 0
        if table is not None:
            self.class_counts()[:] = table
        with nogil:
            for word in range(n_counted):
                for side in range(2):
                    row = self.row_of[2 * (self.classes[word] if self.by_class else word) + side]
                    for edge in range(self.offsets[2 * word + side], self.offsets[2 * word + side + 1]):
                        self.table[self.sizes_row, self.classes[word]] += side * self.counts[edge]
                        if row >= 0:
                            self.table[row, self.classes[self.neighbors[edge]]] += self.counts[edge]
            for row in range(self.table.shape[0]):
                for k in range(self.width):
                    self.store(row, k, self.table[row, k])

    def class_counts(self):
        """With contexts by class, those of the parts of a graph add up to those of the whole."""
        return np.asarray(self.table)

    cdef inline void store(self, Py_ssize_t row, Py_ssize_t k, int64_t count) noexcept nogil:
        self.table[row, k] = count
        self.rounded_table[row, k] = count
        self.unit_growth[row, k] = growth(count, 1)

    cdef int64_t tally(self, Py_ssize_t of_list, Py_ssize_t without, Tally* tally) noexcept nogil:
        """Counts the classes in a list, but for one word, whose count it returns."""
        cdef Py_ssize_t edge, k, size = 0
        cdef int64_t left_out = 0
        for k in range(tally.size):
            tally.counts[tally.classes[k]] = 0
        for edge in range(self.offsets[of_list], self.offsets[of_list + 1]):
            if self.neighbors[edge] == without:
                left_out = self.counts[edge]
                continue
            k = self.classes[self.neighbors[edge]]
            tally.classes[size] = k
            size += tally.counts[k] == 0
            tally.counts[k] += self.counts[edge]
        tally.size = size
        return left_out

    cdef int64_t frequency(self, Py_ssize_t word) noexcept nogil:
        cdef Py_ssize_t edge
        cdef int64_t total = 0
        for edge in range(self.offsets[2 * word], self.offsets[2 * word + 1]):
            total += self.counts[edge]
        return total

    cdef void score_row(self, float* scores, Py_ssize_t row, int64_t n, float weight,
                        Py_ssize_t own) noexcept nogil:
        """Adds what each class gains from n more in this row, once the n have left class `own`."""
        cdef const float* counts = &self.rounded_table[row, 0]
        cdef const float* unit_growth = &self.unit_growth[row, 0]
        cdef float amount = n, scale = weight * amount
        cdef float own_score = scores[own] + scale * growth(max(counts[own] - amount, 0), amount)
        cdef Py_ssize_t k
        if n == 1:
            for k in range(self.n_classes):
                scores[k] += scale * unit_growth[k]
        else:
            for k in range(self.n_classes):
                scores[k] += scale * growth(counts[k], amount)
        scores[own] = own_score

    cdef Py_ssize_t best_class(self, Py_ssize_t word, float* scores, Tally* tally) noexcept nogil:
        cdef Py_ssize_t own = self.classes[word], best = own if own < self.n_classes else 0
        cdef Py_ssize_t side, edge, context, i, k
        cdef float n, best_score
        memset(scores, 0, self.width * sizeof(float))
        self.score_row(scores, self.sizes_row, self.frequency(word), -self.sides, own)
        for side in range(self.sides):
            if self.by_class:
                self.tally(2 * word + side, -1, tally)
                for i in range(tally.size):
                    k = tally.classes[i]
                    self.score_row(scores, 2 * k + 1 - side, tally.counts[k], 1, own)
                continue
            for edge in range(self.offsets[2 * word + side], self.offsets[2 * word + side + 1]):
                context = 2 * self.neighbors[edge] + 1 - side
                if self.row_of[context] >= 0:
                    self.score_row(scores, self.row_of[context], self.counts[edge], 1, own)
                    continue
                n = self.tally(context, word, tally)
                for i in range(tally.size):
                    k = tally.classes[i]
                    scores[k] += n * (growth(tally.counts[k], n) - growth(0, n))
        best_score = scores[best]
        for k in range(self.n_classes):
            if scores[k] > best_score:
                best, best_score = k, scores[k]
        return best

    cdef inline double bump(self, Py_ssize_t row, Py_ssize_t k, int64_t n) noexcept nogil:
        cdef int64_t before = self.table[row, k]
        self.store(row, k, before + n)
        return f(before + n) - f(before)

    cdef inline double shift(self, Py_ssize_t row, Py_ssize_t old, Py_ssize_t new, int64_t n) noexcept nogil:
        return self.bump(row, old, -n) + self.bump(row, new, n)

    cdef inline double bump_bigram(self, Py_ssize_t k, Py_ssize_t side, Py_ssize_t other,
                                   int64_t n) noexcept nogil:
        """Class `other` stands n more times on this side of class k. The table holds that count twice."""
        self.bump(2 * other + 1 - side, k, n)
        return self.bump(2 * k + side, other, n)

    cdef double transfer(self, Py_ssize_t word, Py_ssize_t new, Tally* tally) noexcept nogil:
        """Puts a word in another class. Returns the change in the objective."""
        cdef Py_ssize_t old = self.classes[word], side, edge, context, i, k
        cdef int64_t n = self.frequency(word), repeats = 0
        cdef double gain = -self.sides * self.shift(self.sizes_row, old, new, n)
        for side in range(self.sides):
            if self.by_class:
                repeats = self.tally(2 * word + side, word, tally)
                for i in range(tally.size):
                    k = tally.classes[i]
                    gain += self.bump_bigram(old, side, k, -tally.counts[k])
                    gain += self.bump_bigram(new, side, k, tally.counts[k])
                continue
            for edge in range(self.offsets[2 * word + side], self.offsets[2 * word + side + 1]):
                context, n = 2 * self.neighbors[edge] + 1 - side, self.counts[edge]
                if self.row_of[context] >= 0:
                    gain += self.shift(self.row_of[context], old, new, n)
                else:
                    self.tally(context, word, tally)
                    gain += f(tally.counts[old]) - f(tally.counts[old] + n)
                    gain += f(tally.counts[new] + n) - f(tally.counts[new])
        if repeats:  # where the word follows itself, both classes of the bigram change
            gain += self.bump_bigram(old, 0, old, -repeats) + self.bump_bigram(new, 0, new, repeats)
        self.classes[word] = new
        return gain

    def propose(self, const int32_t[:] words):
        """The class that looks best for each word, were it the only one to move."""
        proposals = np.empty(words.shape[0], np.int32)
        cdef int32_t[::1] out = proposals, seen = np.empty(self.width + 1, np.int32)
        cdef int64_t[::1] counts = np.zeros(self.width, np.int64)
        cdef float[::1] scores = aligned_floats(self.width)
        cdef Tally tally = Tally(&counts[0], &seen[0], 0)
        cdef Py_ssize_t i
        with nogil:
            for i in range(words.shape[0]):
                out[i] = self.best_class(words[i], &scores[0], &tally)
        return proposals

    def move(self, const int32_t[:] words, const int32_t[:] proposals):
        """Makes, in order, the moves that gain or that give a word its first class. Returns the gains."""
        gains = np.zeros(words.shape[0])
        cdef double[::1] out = gains
        cdef int32_t[::1] seen = np.empty(self.width + 1, np.int32)
        cdef int64_t[::1] counts = np.zeros(self.width, np.int64)
        cdef Tally tally = Tally(&counts[0], &seen[0], 0)
        cdef Py_ssize_t i, old
        with nogil:
            for i in range(words.shape[0]):
                old = self.classes[words[i]]
                if proposals[i] != old:
                    out[i] = self.transfer(words[i], proposals[i], &tally)
                    if out[i] <= 0 and old < self.n_classes:
                        self.transfer(words[i], old, &tally)
                        out[i] = 0
        return gains
