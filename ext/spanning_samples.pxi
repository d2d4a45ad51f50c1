# Random trees, for spanning.pyx.


@cython.final
cdef class Sampler:
    """Draws each word's head in turn, given those before it, in O(n³) a tree whatever the scores.

    Let a walk step from each word to a head, at random by weight or to the one already drawn. The chance that
    h heads word d is proportional to the arc's weight times the chance that a walk from h meets the root before
    it meets d. For a range of words, `meets[word, h]` is the chance that a walk from h meets that word first,
    and row 0 that it meets the root first. Halving the range, by letting walks pass through the other half,
    leads down to single words. As in `Elimination`, nothing is subtracted.

    Wilson's algorithm, which takes these walks, needs time exponential in the score of a cycle.
    """

    cdef Elimination sums
    cdef double[:, ::1] weights, memory
    cdef double[::1] shares, chances
    cdef int64_t* heads  # [word - 1]
    cdef Py_ssize_t n, stride
    cdef uint64_t state
    cdef bint logs

    def __init__(self, Elimination sums, words):
        self.sums, self.stride = sums, words + 1
        self.weights, self.memory = np.empty((words + 1, words + 1)), np.empty((3 * words + 32, words + 1))
        self.shares, self.chances = np.empty((2, words + 1))

    cdef Py_ssize_t pick(self, Py_ssize_t first) noexcept nogil:
        """An index from `first` to n, in proportion to `chances`."""
        cdef Py_ssize_t h, chosen = first
        cdef double left = 0.0
        for h in range(first, self.n + 1):
            left += self.chances[h]
        left *= uniform(&self.state)
        for h in range(first, self.n + 1):
            if self.chances[h] > 0.0 and left >= 0.0:
                chosen = h
                left -= self.chances[h]
        return chosen

    cdef inline bint pass_through(
        self, Py_ssize_t k, Py_ssize_t first, Py_ssize_t past, double* to_root, double* meets, bint logs
    ) noexcept nogil:
        """Walks now stop only at the root and at words from `first` to before `past`. False if out of range."""
        cdef Py_ssize_t j, h
        cdef const double* to_k = meets + k * self.stride
        cdef double* row
        cdef double share, total = nothing(logs)
        for j in range(first - 1, past):
            row, share = meets + j * self.stride if j >= first else to_root, nothing(logs)
            if k < first:
                share = row[self.heads[k - 1]]
            else:
                for h in range(self.n + 1):
                    share = plus(share, times(self.weights[k, h], row[h], logs), logs)
            self.shares[j], total = share, plus(total, share, logs)
        for h in range(self.n + 1):
            if not logs and is_extreme(to_k[h]):
                return False
        for j in range(first - 1, past):
            row, share = meets + j * self.stride if j >= first else to_root, over(self.shares[j], total, logs)
            if not logs and is_extreme(share):
                return False
            for h in range(self.n + 1 if share > nothing(logs) else 0):
                row[h] = plus(row[h], times(share, to_k[h], logs), logs)
        return True

    cdef bint leave_out(
        self, Py_ssize_t k, Py_ssize_t first, Py_ssize_t past, double* to_root, double* meets
    ) noexcept nogil:
        if self.logs:
            return self.pass_through(k, first, past, to_root, meets, True)
        return self.pass_through(k, first, past, to_root, meets, False)

    cdef void draw_head(self, Py_ssize_t word, const double* to_root) noexcept nogil:
        cdef Py_ssize_t h
        cdef double top = nothing(self.logs)
        for h in range(self.n + 1):
            self.chances[h] = times(self.weights[word, h], to_root[h], self.logs)
            top = max(top, self.chances[h])
        for h in range(self.n + 1 if self.logs else 0):
            self.chances[h] = exp(self.chances[h] - top)
        self.heads[word - 1] = self.pick(0)

    cdef bint draw_range(self, Py_ssize_t first, Py_ssize_t past, double* to_root, double* meets) noexcept nogil:
        """The memory after row `past` of `meets` is free."""
        cdef Py_ssize_t k, middle = (first + past) // 2, stride = self.stride
        cdef double* own_root = meets + past * stride
        cdef double* own = own_root + (1 - first) * stride
        if past - first == 1:
            self.draw_head(first, to_root)
            return True
        memcpy(own_root, to_root, stride * sizeof(double))
        memcpy(own + first * stride, meets + first * stride, (past - first) * stride * sizeof(double))
        for k in range(past - 1, middle - 1, -1):
            if not self.leave_out(k, first, k, own_root, own):
                return False
        if not self.draw_range(first, middle, own_root, own):
            return False
        for k in range(first, middle):
            if not self.leave_out(k, k + 1, past, to_root, meets):
                return False
        return self.draw_range(middle, past, to_root, meets)

    cdef bint draw_tree(self, bint logs) noexcept nogil:
        cdef Py_ssize_t word, h, top_word = 0
        cdef double score, one = 0.0 if logs else 1.0
        self.logs = logs
        if self.sums.single_root:
            for word in range(1, self.n + 1):
                self.chances[word] = self.sums.marginals[word, 0]
            top_word = self.pick(1)
        for word in range(self.n + 1):
            for h in range(self.n + 1):
                self.memory[word, h] = one if h == word else nothing(logs)
        for word in range(1, self.n + 1):
            for h in range(self.n + 1):
                score = self.sums.scores[word, h]
                if top_word and (word == top_word) != (h == 0):
                    score = -INFINITY
                self.weights[word, h] = score if logs else exp(score)
        return self.draw_range(1, self.n + 1, &self.memory[0, 0], &self.memory[0, 0])

    cdef void draw(self, int64_t* heads) noexcept nogil:
        """After `sums.solve`. Starting again with the same random numbers favours no tree."""
        cdef uint64_t state = self.state
        self.n, self.heads = self.sums.n, heads
        if self.sums.needed_logs or not self.draw_tree(False):
            self.state = state
            self.draw_tree(True)
