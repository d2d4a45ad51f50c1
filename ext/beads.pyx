"""Aligns the sentences of two documents as a path of beads, within a band (Gale and Church 1993; Moore 2002).

Cell (i, j) is the place after i source sentences and j target sentences. A bead of shape (a, b) leads from
(i - a, j - b) to (i, j). Its score is its log prior, plus the log odds that its two sides translate each other
against their being unrelated. The band holds the cells from first[i] to last[i] of each row.
"""

from libc.math cimport INFINITY, exp, fabs, log, log1p
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef enum:
    LONGEST = 3  # sentences on a side of a bead that is no omission

LONGEST_SIDE = LONGEST


cdef class WordOdds:
    """How much likelier the words of one side's sentences become given a run of the other side's, by IBM model 1."""

    cdef int64_t[::1] zero  # where in `sums` a row's sentence 0 would be
    cdef double[:, ::1] sums  # (cells, LONGEST) log odds, added up along each row

    def __init__(
        self,
        const int64_t[::1] first,  # IN the band, with a row for each place in the given side
        const int64_t[::1] last,  # IN
        const int64_t[::1] given_offsets,  # IN (sentences + 1,) into `given`
        const int32_t[::1] given,  # IN stems
        const int64_t[::1] explained_offsets,  # IN
        const int32_t[::1] explained,  # IN
        const int64_t[::1] entry_offsets,  # IN (given stems + 1,) into the next two
        const int32_t[::1] entry_stems,  # IN the stems that each given stem explains
        const float[::1] entry_odds,  # IN
        const float[::1] unexplained,  # IN (explained stems,) the odds of a word that nothing explains
    ):
        starts = np.maximum(np.asarray(first) - LONGEST, 0)
        sizes = np.asarray(last) - starts + 1
        self.zero, self.sums = np.cumsum(sizes) - sizes - starts, np.zeros((sizes.sum(), LONGEST))
        cdef float[::1] odds = np.zeros(unexplained.shape[0], np.float32)
        cdef Py_ssize_t i, j, n, word, entry
        cdef double product, total, per_word
        with nogil:
            for i in range(1, first.shape[0]):
                for n in range(1, min(i, <Py_ssize_t>LONGEST) + 1):
                    for word in range(given_offsets[i - n], given_offsets[i - n + 1]):
                        for entry in range(entry_offsets[given[word]], entry_offsets[given[word] + 1]):
                            odds[entry_stems[entry]] += entry_odds[entry]
                    per_word, total = 1.0 / max(given_offsets[i] - given_offsets[i - n], 1), 0
                    for j in range(max(first[i] - LONGEST, 0), last[i]):
                        product = 1
                        for word in range(explained_offsets[j], explained_offsets[j + 1]):
                            product *= unexplained[explained[word]] + odds[explained[word]] * per_word
                            if not 1e-200 < product < 1e200:
                                total, product = total + log(product), 1
                        total += log(product)
                        self.sums[self.zero[i] + j + 1, n - 1] = total
                for word in range(given_offsets[max(i - LONGEST, 0)], given_offsets[i]):
                    for entry in range(entry_offsets[given[word]], entry_offsets[given[word] + 1]):
                        odds[entry_stems[entry]] = 0

    cdef inline double of(self, Py_ssize_t i, int n_given, Py_ssize_t j, int n_explained) noexcept nogil:
        return self.sums[self.zero[i] + j, n_given - 1] - self.sums[self.zero[i] + j - n_explained, n_given - 1]


cdef inline double log_sum(double a, double b) noexcept nogil:
    if a < b:
        a, b = b, a
    return a + log1p(exp(b - a)) if a - b < 20 else a


cdef class Lattice:
    cdef const int64_t[::1] first, last, zero
    cdef const int32_t[:, ::1] shapes
    cdef const double[::1] priors
    cdef const double[:, :, ::1] source, target
    cdef WordOdds forward, reverse
    cdef double word_weight
    cdef Py_ssize_t n_cells

    def __init__(
        self,
        first,  # IN (source sentences + 1,)
        last,  # IN
        shapes,  # IN (shapes, 2)
        priors,  # IN (shapes,)
        source,  # IN (sentences + 1, LONGEST, 2) for the runs that end at each place: the size, and the log odds
        target,  # IN that its partner gains by having just that size. A difference in size is taken off those.
        WordOdds forward=None,  # IN of the target's words given the source's
        WordOdds reverse=None,  # IN
        double word_weight=0,
    ):
        self.first, self.last, self.shapes, self.priors = first, last, shapes, priors
        self.source, self.target, self.forward, self.reverse = source, target, forward, reverse
        self.word_weight = word_weight
        sizes = last - first + 1
        self.zero, self.n_cells = np.cumsum(sizes) - sizes - first, sizes.sum()

    cdef inline Py_ssize_t origin(self, Py_ssize_t i, Py_ssize_t j, Py_ssize_t shape) noexcept nogil:
        """The cell from which this bead leads to (i, j), or -1 if that is outside the band."""
        i, j = i - self.shapes[shape, 0], j - self.shapes[shape, 1]
        return self.zero[i] + j if i >= 0 and self.first[i] <= j <= self.last[i] else -1

    cdef inline double score(self, Py_ssize_t i, Py_ssize_t j, Py_ssize_t shape) noexcept nogil:
        cdef int a = self.shapes[shape, 0], b = self.shapes[shape, 1]
        cdef double score = self.priors[shape]
        if a and b:
            score += self.source[i, a - 1, 1] + self.target[j, b - 1, 1]
            score -= fabs(self.source[i, a - 1, 0] - self.target[j, b - 1, 0])
            if self.word_weight:
                score += self.word_weight * (self.forward.of(i, a, j, b) + self.reverse.of(j, b, i, a))
        return score

    cdef double[::1] sweep(self, bint summed):
        """The score of the best path to each cell, or the log of the sum over all paths."""
        cdef double[::1] table = np.empty(self.n_cells)
        cdef Py_ssize_t i, j, shape, origin
        cdef double total, score
        with nogil:
            for i in range(self.first.shape[0]):
                for j in range(self.first[i], self.last[i] + 1):
                    total = -INFINITY if i or j else 0
                    for shape in range(self.shapes.shape[0]):
                        origin = self.origin(i, j, shape)
                        if origin >= 0:
                            score = table[origin] + self.score(i, j, shape)
                            total = log_sum(total, score) if summed else max(total, score)
                    table[self.zero[i] + j] = total
        return table

    def best_path(self):
        """The (beads + 1, 2) cells of the best path, the shape of each bead, and the path's score."""
        cdef double[::1] table = self.sweep(False)
        cdef Py_ssize_t i = self.first.shape[0] - 1, j = self.last[i], shape, origin, best = 0
        cdef double most, score
        cells, shapes = [(i, j)], []
        while i or j:
            most = -INFINITY
            for shape in range(self.shapes.shape[0]):
                origin = self.origin(i, j, shape)
                score = table[origin] + self.score(i, j, shape) if origin >= 0 else -INFINITY
                if score > most:
                    most, best = score, shape
            if most == -INFINITY:
                raise ValueError("no path leads through the band")
            i, j = i - self.shapes[best, 0], j - self.shapes[best, 1]
            cells.append((i, j))
            shapes.append(best)
        return np.array(cells[::-1], np.int64), np.array(shapes[::-1], np.int64), table[self.n_cells - 1]

    def posteriors(self, const int64_t[:, ::1] cells, const int64_t[::1] shapes):
        """The probability of each bead of a path."""
        cdef double[::1] before = self.sweep(True), after = np.full(self.n_cells, -np.inf)
        cdef double[::1] result = np.empty(shapes.shape[0])
        cdef Py_ssize_t i, j, shape, origin, bead
        after[self.n_cells - 1] = 0
        with nogil:
            for i in range(self.first.shape[0] - 1, -1, -1):
                for j in range(self.last[i], self.first[i] - 1, -1):
                    for shape in range(self.shapes.shape[0]):
                        origin = self.origin(i, j, shape)
                        if origin >= 0:
                            after[origin] = log_sum(after[origin], after[self.zero[i] + j] + self.score(i, j, shape))
            for bead in range(shapes.shape[0]):
                i, j, shape = cells[bead + 1, 0], cells[bead + 1, 1], shapes[bead]
                result[bead] = exp(
                    before[self.origin(i, j, shape)] + self.score(i, j, shape) + after[self.zero[i] + j]
                    - before[self.n_cells - 1]
                )
        return np.asarray(result)
