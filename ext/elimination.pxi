# Sums over trees, for spanning.pyx.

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


@cython.final
cdef class Elimination:
    """The matrix-tree theorem (Koo et al., 2007), by an elimination that never subtracts.

    Removing word k reroutes each arc from k to k's own heads, in proportion to their weights, and divides the
    partition function by the sum of those. This is Gaussian elimination on the Laplacian with each pivot
    recomputed from its column (Grassmann, Taksar and Heyman, 1985), so no digits cancel, whatever the scores.
    A single root is left out of every pivot but the last.
    """

    cdef Contraction contraction
    cdef double[:, ::1] scores, weights, slopes
    cdef double[:, ::1] marginals  # in the place of `weights`, once those are done with
    cdef double log_total  # the log partition function of `scores`
    cdef bint needed_logs
    cdef double[::1] pivots
    cdef Py_ssize_t n, swapped  # the word that changed places with word 1, or 1
    cdef bint single_root

    def __init__(self, Py_ssize_t words, bint single_root):
        self.scores, self.weights, self.slopes = np.empty((3, words + 1, words + 1))
        self.marginals, self.pivots, self.single_root = self.weights, np.empty(words + 1), single_root
        self.contraction = Contraction(words, single_root)

    cdef double subtract_best(self) noexcept nogil:
        """Subtracts the best score into each word. Returns the sum of those, or NaN if that overflows."""
        cdef Py_ssize_t word, h
        cdef double top, offset = 0.0
        for word in range(1, self.n + 1):
            top = -INFINITY
            for h in range(self.n + 1):
                top = max(top, self.scores[word, h])
            if top == -INFINITY:
                return -INFINITY
            for h in range(self.n + 1):
                self.scores[word, h] -= top
            offset += top
        return offset if isfinite(offset) else NAN

    cdef double moderate(self, const Problem* p, Py_ssize_t sentence) noexcept nogil:
        """Replaces the scores by moderate ones that give each tree the same probability. Returns the offset.

        Even logarithms lose everything beside a mask such as -1e30, once that is a pivot and divides the rest.
        """
        cdef Py_ssize_t word, h
        # All the trees that lose this much together weigh less, beside the best, than a double can hold.
        cdef double hopeless = -750.0 - self.n * log(self.n + 1.0), offset
        self.contraction.load(p, sentence)
        if self.contraction.solve() == -INFINITY:
            return -INFINITY
        self.contraction.reduce(hopeless, hopeless)
        for word in range(1, self.n + 1):
            for h in range(self.n + 1):
                self.scores[word, h] = self.contraction.reduced[word, h]
        self.subtract_best()
        offset = self.contraction.exact_score(p, sentence)
        for word in range(1, self.n + 1):
            offset -= self.scores[word, self.contraction.head[word]]
        return offset if isfinite(offset) else NAN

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

    cdef inline void find_marginals(self, bint logs) noexcept nogil:
        cdef Py_ssize_t word, h
        cdef double slope, score
        self.differentiate(logs)
        for word in range(1, self.n + 1):
            for h in range(self.n + 1):
                slope, score = self.slopes[self.place(word), self.place(h)], self.scores[word, h]
                self.marginals[word, h] = exp(slope + score) if logs else slope * exp(score)

    cdef double solve(self, const Problem* p, Py_ssize_t sentence, bint with_marginals) noexcept nogil:
        """The log partition function: on the weights as they are, on moderate ones, or on their logarithms."""
        cdef double offset
        self.n = p.lengths[sentence]
        if not load_arcs(p, sentence, self.scores, -INFINITY):
            return NAN
        offset = self.subtract_best()
        if not isfinite(offset):
            return offset
        self.log_total = self.eliminate(False)
        if isnan(self.log_total):
            offset = self.moderate(p, sentence)
            if not isfinite(offset):
                return offset
            self.log_total = self.eliminate(False)
        self.needed_logs = isnan(self.log_total)
        if self.needed_logs:
            self.log_total = self.eliminate(True)
        if with_marginals and isfinite(self.log_total):
            if self.needed_logs:
                self.find_marginals(True)
            else:
                self.find_marginals(False)
        return offset + self.log_total

    cdef double entropy(self) noexcept nogil:
        """After `solve`: the log partition function less the expected score."""
        cdef Py_ssize_t word, h
        cdef double total = self.log_total
        for word in range(1, self.n + 1):
            for h in range(self.n + 1):
                if self.marginals[word, h] > 0.0:
                    total -= self.marginals[word, h] * self.scores[word, h]
        return total
