"""Trees whose arcs may cross, in float64. The functions follow the conventions of forest.pyx.

Matrices here are [dependent, head], so that the arcs into a word are contiguous.
"""

from libc.math cimport INFINITY, NAN, exp, isfinite, log, log1p
from libc.stdint cimport int32_t, int64_t
from problem cimport (Array, Problem, array_of, count_failures, get, longest, masked, problem_of, put,
                      row_size)

import numpy as np


cdef bint load_arcs(const Problem* p, Py_ssize_t sentence, double[:, ::1] arcs, double loop) noexcept nogil:
    """Fills rows 1 to n, with `loop` on the diagonal. Returns whether they are free of NaN and +inf."""
    cdef Py_ssize_t head, word, n = p.lengths[sentence], row = row_size(p, sentence)
    cdef Py_ssize_t first = p.first_cells[sentence], invalid = 0
    cdef double score
    for word in range(1, n + 1):
        for head in range(n + 1):
            score = masked(p, first + head * row + word)
            arcs[word, head] = score
            invalid += not score < INFINITY
        invalid -= not arcs[word, word] < INFINITY
        arcs[word, word] = loop
    return invalid == 0


cdef class Contraction:
    """Chu-Liu-Edmonds in O(n²), growing a path of best heads as Tarjan (1977) does.

    Groups 1 to n are the words; each contracted cycle is a further group with a row of its own. Columns are
    never merged: a row holds what each outside word would gain as the group's head, and +inf for its own.
    """

    cdef double[:, ::1] arcs
    cdef double[::1] gain  # of a group's best head
    cdef int32_t[::1] head, parent, outermost, path, entered

    def __init__(self, Py_ssize_t words):
        self.arcs, self.gain = np.empty((2 * words + 1, words + 1)), np.empty(2 * words + 1)
        table = np.empty((5, 2 * words + 1), np.int32)
        self.head, self.parent, self.outermost, self.path, self.entered = table

    cdef inline bint choose_head(self, int group, int n, bint single_root) noexcept nogil:
        """A single root is a last resort, which is the limit of an ever larger penalty on its arcs."""
        cdef const double* row = &self.arcs[group, 0]
        cdef double score, top = -INFINITY
        cdef int h, head = 0
        for h in range(single_root, n + 1):
            score = row[h] if row[h] < INFINITY else -INFINITY
            head = h if score > top else head
            top = max(top, score)
        self.head[group], self.gain[group] = head, row[head]
        return row[head] > -INFINITY

    cdef inline int find(self, int group) noexcept nogil:
        while self.outermost[group] != group:
            self.outermost[group] = self.outermost[self.outermost[group]]
            group = self.outermost[group]
        return group

    cdef inline void absorb(self, int cycle, int member, int n, bint first) noexcept nogil:
        cdef double* merged = &self.arcs[cycle, 0]
        cdef const double* row = &self.arcs[member, 0]
        cdef double gain = self.gain[member]
        cdef int h
        for h in range(n + 1):
            merged[h] = row[h] - gain if first else max(merged[h], row[h] - gain)
        self.parent[member] = self.outermost[member] = cycle

    cdef int contract(self, int n, bint single_root) noexcept nogil:
        """Returns the last group, or 0 if some group has no head."""
        cdef int word, group, depth, member, last = n
        for group in range(2 * n + 1):
            # `entered` is the word whose path first reached the group; the root counts as reached.
            self.outermost[group], self.parent[group], self.entered[group] = group, 0, -(group == 0)
        for word in range(1, n + 1):
            group, depth = word, 0
            while not self.entered[group]:
                if not self.choose_head(group, n, single_root):
                    return 0
                self.entered[group], self.path[depth] = word, group
                depth += 1
                group = self.find(self.head[group])
                if self.entered[group] == word:
                    last, member = last + 1, 0
                    while member != group:
                        depth -= 1
                        self.absorb(last, self.path[depth], n, member == 0)
                        member = self.path[depth]
                    group = last
        return last

    cdef void expand(self, int last) noexcept nogil:
        """From the outside in, a cycle's head goes to the member that gains the most from it."""
        cdef int group, cycle, head
        for group in range(1, last + 1):
            self.entered[group] = 0
        for group in range(last, 0, -1):
            cycle = self.parent[group]
            if cycle and not self.entered[cycle]:
                head = self.head[cycle]
                if self.arcs[group, head] - self.gain[group] == self.arcs[cycle, head]:
                    self.head[group], self.entered[cycle] = head, 1

    cdef double decode(self, const Problem* p, Py_ssize_t sentence, int64_t* heads) noexcept nogil:
        cdef int word, last, roots = 0, n = <int>p.lengths[sentence]
        cdef double total = 0.0
        if not load_arcs(p, sentence, self.arcs, INFINITY):
            return NAN
        last = self.contract(n, p.single_root)
        if last < n:
            return -INFINITY
        self.expand(last)
        for word in range(1, n + 1):
            heads[word - 1] = self.head[word]
            total += self.arcs[word, self.head[word]]
            roots += self.head[word] == 0
        return -INFINITY if p.single_root and roots > 1 else total


def best(problem, const int64_t[::1] sentences, double[::1] values, structures):
    cdef Problem p = problem_of(problem)
    cdef Contraction contraction = Contraction(longest(&p, &sentences[0], len(sentences)))
    cdef int64_t* heads = <int64_t*>array_of(structures).data
    cdef Py_ssize_t i
    with nogil:
        for i in range(sentences.shape[0]):
            values[sentences[i]] = contraction.decode(&p, sentences[i], heads + p.first_words[sentences[i]])
    return count_failures(&sentences[0], len(sentences), &values[0])


# Arithmetic on weights or, if `logs`, on their logarithms.

cdef inline double nothing(bint logs) noexcept nogil:
    return -INFINITY if logs else 0.0


cdef inline double plus(double a, double b, bint logs) noexcept nogil:
    if not logs:
        return a + b
    return max(a, b) + log1p(exp(min(a, b) - max(a, b))) if min(a, b) - max(a, b) > -40.0 else max(a, b)


cdef inline double times(double a, double b, bint logs) noexcept nogil:
    return a + b if logs else a * b


cdef inline double over(double a, double b, bint logs) noexcept nogil:
    return a - b if logs else a / b


cdef inline double plain(double a, bint logs) noexcept nogil:
    return exp(a) if logs else a


cdef inline bint is_extreme(double weight) noexcept nogil:
    """Whether a product or quotient of three such weights could leave the range of a double."""
    return weight > 1e90 or 0.0 < weight < 1e-90


cdef class Elimination:
    """The matrix-tree theorem (Koo et al., 2007), by an elimination that never subtracts.

    Removing word k reroutes each arc from k to k's own heads, in proportion to their weights, and divides the
    partition function by the sum of those. This is Gaussian elimination on the Laplacian with each pivot
    recomputed from its column (Grassmann, Taksar and Heyman, 1985), so no digits cancel, whatever the scores.
    A single root is left out of every pivot but the last.
    """

    cdef double[:, ::1] scores, weights, slopes
    cdef double[::1] pivots
    cdef Py_ssize_t n, swapped  # the word that changed places with word 1, or 1
    cdef bint single_root

    def __init__(self, Py_ssize_t words, bint single_root):
        self.scores, self.weights, self.slopes = np.empty((3, words + 1, words + 1))
        self.pivots, self.single_root = np.empty(words + 1), single_root

    cdef double load(self, const Problem* p, Py_ssize_t sentence) noexcept nogil:
        """Subtracts the best score into each word, and returns the sum of those."""
        cdef Py_ssize_t word, h
        cdef double top, offset = 0.0
        self.n = p.lengths[sentence]
        if not load_arcs(p, sentence, self.scores, -INFINITY):
            return NAN
        for word in range(1, self.n + 1):
            top = -INFINITY
            for h in range(self.n + 1):
                top = max(top, self.scores[word, h])
            for h in range(self.n + 1):
                self.scores[word, h] -= top
            offset += top
        return offset

    cdef inline Py_ssize_t first_head(self, Py_ssize_t k) noexcept nogil:
        return self.single_root and k > 1

    cdef inline double pivot(self, Py_ssize_t k, bint logs) noexcept nogil:
        cdef Py_ssize_t h
        cdef double total = nothing(logs)
        for h in range(self.first_head(k), k):
            total = plus(total, self.weights[k, h], logs)
        return total

    cdef void swap_with_first(self, Py_ssize_t k) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.n + 1):
            self.weights[1, i], self.weights[k, i] = self.weights[k, i], self.weights[1, i]
        for i in range(1, self.n + 1):
            self.weights[i, 1], self.weights[i, k] = self.weights[i, k], self.weights[i, 1]
        self.swapped = k

    cdef inline double eliminate(self, bint logs) noexcept nogil:
        """The log partition function, or NaN if it takes logarithms to keep the weights in range."""
        cdef Py_ssize_t k, m, h
        cdef double from_k, total = 0.0
        cdef double* row
        cdef double* shares
        for m in range(1, self.n + 1):
            for h in range(self.n + 1):
                if not logs and -INFINITY < self.scores[m, h] < -200.0:
                    return NAN
                self.weights[m, h] = self.scores[m, h] if logs else exp(self.scores[m, h])
        self.swapped = 1
        for k in range(self.n, 0, -1):
            if self.first_head(k) and self.swapped == 1 and self.pivot(k, logs) == nothing(logs):
                self.swap_with_first(k)  # only the root can head it, so it must be the last to go
            self.pivots[k], shares = self.pivot(k, logs), &self.weights[k, 0]
            if self.pivots[k] == nothing(logs):
                return -INFINITY
            total += self.pivots[k] if logs else log(self.pivots[k])
            for h in range(k):
                if not logs and (is_extreme(shares[h]) or (h and is_extreme(self.weights[h, k]))):
                    return NAN
                shares[h] = over(shares[h], self.pivots[k], logs)
            for m in range(1, k):
                row, from_k = &self.weights[m, 0], self.weights[m, k]
                for h in range(k):
                    row[h] = plus(row[h], times(from_k, shares[h], logs), logs)
        return total

    cdef inline void differentiate(self, bint logs) noexcept nogil:
        """slopes = d log Z / d weights, by putting the words back. Rerouting only adds, so slopes persist."""
        cdef Py_ssize_t k, m, h
        cdef double from_k, slope, rerouted, marginal
        cdef double* into_k
        cdef const double* row
        cdef const double* shares
        for k in range(1, self.n + 1):
            into_k, shares, rerouted = &self.slopes[k, 0], &self.weights[k, 0], 0.0
            for h in range(k + 1):
                into_k[h] = nothing(logs)
            for m in range(1, k):
                row, from_k, slope = &self.slopes[m, 0], self.weights[m, k], nothing(logs)
                for h in range(k):
                    into_k[h] = plus(into_k[h], times(row[h], from_k, logs), logs)
                    slope = plus(slope, times(row[h], shares[h], logs), logs)
                self.slopes[m, k] = slope
                rerouted += plain(times(slope, from_k, logs), logs)
            for h in range(k):
                # The one subtraction is between expected counts, so its error is tiny beside a probability.
                marginal = plain(times(into_k[h], shares[h], logs), logs)
                if h >= self.first_head(k):
                    marginal += (1.0 - rerouted) * plain(shares[h], logs)
                into_k[h] = nothing(logs) if marginal <= 0.0 else over(
                    log(marginal) if logs else marginal, times(shares[h], self.pivots[k], logs), logs
                )

    cdef inline Py_ssize_t place(self, Py_ssize_t word) noexcept nogil:
        return self.swapped if word == 1 else 1 if word == self.swapped else word

    cdef inline double decode(
        self, bint logs, Array cells, Py_ssize_t first, Py_ssize_t row, double weight
    ) noexcept nogil:
        cdef Py_ssize_t word, h
        cdef double slope, total = self.eliminate(logs)
        if cells.itemsize and isfinite(total):
            self.differentiate(logs)
            for word in range(1, self.n + 1):
                for h in range(self.n + 1):
                    slope = self.slopes[self.place(word), self.place(h)]
                    slope = exp(slope + self.scores[word, h]) if logs else slope * exp(self.scores[word, h])
                    put(cells, first + h * row + word, weight * slope)
        return total


def sums(problem, const int64_t[::1] sentences, double[::1] values, weights, cells, _details, _transitions):
    cdef Problem p = problem_of(problem)
    cdef Elimination elimination = Elimination(longest(&p, &sentences[0], len(sentences)), p.single_root)
    cdef Array by_sentence = array_of(weights), out = array_of(cells)
    cdef Py_ssize_t i, s
    cdef double total, weight
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s], weight = elimination.load(&p, s), get(by_sentence, s) if by_sentence.itemsize else 1.0
            if isfinite(values[s]):
                total = elimination.decode(False, out, p.first_cells[s], row_size(&p, s), weight)
                if total != total:
                    total = elimination.decode(True, out, p.first_cells[s], row_size(&p, s), weight)
                values[s] += total
    return count_failures(&sentences[0], len(sentences), &values[0])
