# The best labelling of one sentence in a chain of order 1, with the labels in the lanes.

cdef enum:
    FEW_LABELS = 24  # with no more, trying every transition is quicker than choosing which to try


@cython.final
cdef class Transitions:
    """
    slack: [a, b] is at least the most by which a transition from the label b beats the same one from a.
    edges: the features that are conjoined with the transition into a word, or None.
    """

    cdef const float[:, ::1] transitions, slack
    cdef const float[::1] start, end
    cdef const int32_t[::1] all_labels
    cdef Templates edges
    cdef Py_ssize_t width, padded

    def __init__(self, transitions, start, end, slack, Templates edges):
        if edges is not None and edges.quantized:
            raise ValueError("the weights of edges must be floats")  # a vector of codes would reach past their table
        self.start, self.end, self.slack, self.edges = start, end, slack, edges
        self.width, self.padded = len(start), in_whole_vectors(len(start))
        self.transitions = np.pad(transitions, [(0, 0), (0, self.padded - self.width)])
        self.all_labels = np.arange(self.width, dtype=np.int32)

    cdef inline void viterbi(
        self, float* chart, Py_ssize_t length, const char** edge_rows, int32_t* rivals, int64_t* best
    ) noexcept nogil:
        """Turns each word's scores into those of the best beginnings, and then into the next word's back pointers.

        Ties go to the lowest label, as in `Chain.argmax`.
        """
        cdef Py_ssize_t word, label, column, leader, k, n_rivals, width = self.width
        cdef float* before
        cdef float* here = chart
        cdef float* lags = <float*>rivals + self.padded
        cdef const int32_t* from_labels
        cdef const float* slack
        cdef const float* transitions = &self.transitions[0, 0]
        cdef float lead
        cdef const float* row
        cdef Py_ssize_t padded = self.padded
        cdef vector arrivals, pointers, step, next_arrivals, next_pointers, next_step, lag, origin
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
            column = 0
            while column + LANES < width and not edge_rows:  # two vectors at a time, as each step waits for the last
                arrivals, pointers = splat(-INFINITY), splat(0)
                next_arrivals, next_pointers = arrivals, pointers
                for k in range(n_rivals):
                    row = transitions + from_labels[k] * padded + column
                    lag, origin = splat(lags[k]), splat(from_labels[k])
                    step, next_step = load(row, NULL, LANES) + lag, load(row + LANES, NULL, LANES) + lag
                    pointers = if_greater(step, arrivals, origin, pointers)
                    next_pointers = if_greater(next_step, next_arrivals, origin, next_pointers)
                    arrivals, next_arrivals = maximum(arrivals, step), maximum(next_arrivals, next_step)
                arrive(here + column, arrivals, before + column, pointers)
                arrive(here + column + LANES, next_arrivals, before + column + LANES, next_pointers)
                column += 2 * LANES
            while column < width:
                arrivals, pointers = splat(-INFINITY), splat(0)
                for k in range(n_rivals):
                    step = load(transitions + from_labels[k] * padded + column, NULL, LANES)
                    if edge_rows:
                        step = step + self.edges.total(
                            edge_rows + word, length, self.edges.count, from_labels[k] * width + column, width - column
                        )
                    step = step + splat(lags[k])
                    pointers = if_greater(step, arrivals, splat(from_labels[k]), pointers)
                    arrivals = maximum(arrivals, step)
                arrive(here + column, arrivals, before + column, pointers)
                column += LANES
        else:
            for label in range(width):
                here[label] += self.end[label]
            leader = highest(here, width)
        best[length - 1] = leader
        for word in range(length - 1, 0, -1):
            best[word - 1] = <int64_t>chart[(word - 1) * self.padded + best[word]] if leader >= 0 else -1


cdef inline void arrive(float* scores, vector arrivals, float* back_pointers, vector pointers) noexcept nogil:
    store(scores, load(scores, NULL, LANES) + arrivals, LANES)
    store(back_pointers, pointers, LANES)


cdef inline Py_ssize_t in_whole_vectors(Py_ssize_t width) noexcept nogil:
    return (width + LANES - 1) // LANES * LANES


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
