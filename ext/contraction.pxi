# The best tree, for spanning.pyx.


@cython.final
cdef class Contraction:
    """Chu-Liu-Edmonds in O(n²), growing a path of best heads as Tarjan (1977) does.

    Groups 1 to n are the words; each contracted cycle is a further group with a row of its own. Columns are
    never merged: a row holds what each outside word would gain as the group's head, and +inf for its own.
    """

    cdef double[:, ::1] arcs, reduced
    cdef double[::1] gain  # of a group's best head
    cdef int32_t[::1] head, parent, outermost, path, entered
    cdef int n, last  # the words, and the last group
    cdef bint single_root

    def __init__(self, Py_ssize_t words, bint single_root):
        self.arcs, self.reduced = np.empty((2, 2 * words + 1, words + 1))
        self.gain, self.single_root = np.empty(2 * words + 1), single_root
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

    cdef bint load(self, const Problem* p, Py_ssize_t sentence) noexcept nogil:
        """Returns whether the scores are valid. The lowest are raised, so that their differences stay finite."""
        cdef int word, h
        cdef double* row
        self.n = <int>p.lengths[sentence]
        if not load_arcs(p, sentence, self.arcs, INFINITY):
            return False
        for word in range(1, self.n + 1):
            row = &self.arcs[word, 0]
            for h in range(self.n + 1):
                row[h] = -1e300 if -INFINITY < row[h] < -1e300 else row[h]
        return True

    cdef double solve(self) noexcept nogil:
        """Leaves the best tree of the loaded arcs in `head`. Returns its score, or -inf if there is none."""
        cdef int word, roots = 0
        cdef double total = 0.0
        self.last = self.contract(self.n, self.single_root)
        if self.last < self.n:
            return -INFINITY
        self.expand(self.last)
        for word in range(1, self.n + 1):
            total += self.arcs[word, self.head[word]]
            roots += self.head[word] == 0
        return -INFINITY if self.single_root and roots > 1 else total

    cdef double exact_score(self, const Problem* p, Py_ssize_t sentence) noexcept nogil:
        """Of the tree in `head`, from the scores as they were given."""
        cdef Py_ssize_t word, row = row_size(p, sentence)
        cdef double total = 0.0
        for word in range(1, self.n + 1):
            total += get(p.scores, p.first_cells[sentence] + self.head[word] * row + word)
        return total

    cdef void reduce(self, double least_gain, double least_slack) noexcept nogil:
        """After `solve`, fills rows 1 to n of `reduced` with scores of at most zero.

        An arc's score is the gain of each group that it enters, plus a slack of at most zero.
        The best tree has no slack and enters each group once, and no tree enters one less often. So the gain
        of a cycle, and slack, only ever count against a tree. Here a word's own gain is left out, a cycle's
        is raised to `least_gain`, and a slack below `least_slack` forbids the arc. The slack is summed from
        comparisons within each cycle, in which no huge score cancels against another.
        """
        cdef int group, cycle, h
        cdef double slack, further, gain
        for group in range(self.last, 0, -1):
            cycle = self.parent[group]
            gain = min(max(self.gain[group], least_gain), 0.0) if group > self.n else 0.0
            for h in range(self.n + 1):
                slack, further = self.arcs[group, h] - self.gain[group], 0.0
                if cycle and isfinite(self.arcs[cycle, h]):
                    slack, further = slack - self.arcs[cycle, h], self.reduced[cycle, h]
                self.reduced[group, h] = gain + slack + further if least_slack < slack < INFINITY else -INFINITY
            if self.single_root and not cycle and self.head[group]:
                self.reduced[group, 0] = -INFINITY  # another group has no head but the root
