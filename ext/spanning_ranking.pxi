# The k best trees, for spanning.pyx.


@cython.final
cdef class Ranking:
    """Lawler's partition. Each tree found splits the others of its part by the first word whose head differs.

    Part `rank * n + i` has the trees that agree with tree `rank` before word i + 1, and not there. It waits in
    the queue with a bound on its score, from the slack of that word's other arcs, and is solved only if that
    comes to the front.
    """

    cdef Contraction contraction
    cdef int64_t[::1] parts  # [rank]: where each tree was found
    cdef int64_t[:, ::1] structures
    cdef double[:, ::1] queue_memory
    cdef Heap queue
    cdef Py_ssize_t first_word
    cdef double work

    def __init__(self, Py_ssize_t words, bint single_root, structures):
        self.contraction, self.structures = Contraction(words, single_root), structures
        self.parts = np.empty(len(structures), np.int64)
        self.queue_memory = np.empty((len(structures) * words + 1, 2))
        self.queue.entries = <Entry*>&self.queue_memory[0, 0]

    cdef double solve(self, const Problem* p, Py_ssize_t sentence, Py_ssize_t part) noexcept nogil:
        cdef Py_ssize_t i, h, n = self.contraction.n, differing = part % n
        cdef const int64_t* heads = &self.structures[part // n, self.first_word]
        self.contraction.load(p, sentence)
        for i in range(differing):
            for h in range(n + 1):
                if h != heads[i] and h != i + 1:
                    self.contraction.arcs[i + 1, h] = -INFINITY
        while part >= 0 and part % n == differing:
            h = self.structures[part // n, self.first_word + differing]
            self.contraction.arcs[differing + 1, h] = -INFINITY
            part = self.parts[part // n]
        return self.contraction.solve()

    cdef void accept(self, Py_ssize_t rank, Py_ssize_t part, double score) noexcept nogil:
        """Records the tree just solved, and queues the parts that it leaves."""
        cdef Py_ssize_t i, h, n = self.contraction.n
        cdef double slack
        self.parts[rank] = part
        for i in range(n):
            self.structures[rank, self.first_word + i] = self.contraction.head[i + 1]
        self.contraction.reduce(0.0, -INFINITY)
        for i in range(part % n if rank else 0, n):
            slack = -INFINITY
            for h in range(n + 1):
                if h != self.contraction.head[i + 1]:
                    slack = max(slack, self.contraction.reduced[i + 1, h])
            if slack > -INFINITY:
                push(&self.queue, score + slack, rank * n + i)

    cdef double rank(self, const Problem* p, Py_ssize_t sentence, double[:, ::1] scores) except? -1 nogil:
        """Returns the best score."""
        cdef Py_ssize_t found = 1
        cdef double score
        cdef Entry front
        if not self.contraction.load(p, sentence):
            return NAN
        score = self.contraction.solve()
        if not isfinite(score):
            return score
        self.first_word, self.queue.size = p.first_words[sentence], 0
        scores[0, sentence] = self.contraction.exact_score(p, sentence)
        self.accept(0, -1, score)
        while self.queue.size and found < scores.shape[0]:
            heed_ctrl_c(&self.work, 10.0 * self.contraction.n * self.contraction.n)
            front = pop(&self.queue)
            score = self.solve(p, sentence, front.item)
            if score == -INFINITY:
                continue
            if self.queue.size and score < self.queue.entries[0].score:
                push(&self.queue, score, front.item)
                continue
            # Rounding must not put a tree above the one before it.
            scores[found, sentence] = min(self.contraction.exact_score(p, sentence), scores[found - 1, sentence])
            self.accept(found, front.item, score)
            found += 1
        return scores[0, sentence] if scores[0, sentence] > -INFINITY else NAN
