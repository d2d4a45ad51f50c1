# The labels of trees' arcs, after lanes.pxi. Here a lane holds one arc.
#
# Labels do not interact, so a labelled query is an unlabelled one on arcs whose labels are folded into their
# scores. These kernels need label scores of their own precision. They decline nothing and write no values:
# NaN goes into the arc's score, for the next kernel to refuse.

from libc.string cimport memset

cdef enum:
    AHEAD = 32  # arcs between those in hand and those being fetched


cdef struct Arcs:
    # Up to LANES neighbouring cells. The diagonal and column 0 are taken too, though nothing reads their results.
    Py_ssize_t first, count, labels
    # Where they are: the sentences that are left, and the run of cells in the first of those.
    const int64_t* sentences
    Py_ssize_t remaining, run, done


cdef Arcs arcs_of(const Problem* p, sentences) except *:
    return Arcs(0, 0, p.labels, <const int64_t*>array_of(sentences).data, len(sentences), 0, 0)


cdef inline bint next_arcs(Arcs* arcs, const Problem* p) noexcept nogil:
    """Returns whether any were left. A padded matrix has a run for each row, and any other is one run."""
    if not arcs.remaining:
        return False
    cdef Py_ssize_t s = arcs.sentences[0], size = p.lengths[s] + 1, row = row_size(p, s)
    cdef Py_ssize_t runs = 1 if row == size else size, length = size * size if row == size else size
    arcs.first, arcs.count = p.first_cells[s] + arcs.run * row + arcs.done, min(length - arcs.done, <Py_ssize_t>LANES)
    arcs.done += arcs.count
    if arcs.done == length:
        arcs.run, arcs.done = arcs.run + 1, 0
    if arcs.run == runs:
        arcs.sentences, arcs.remaining, arcs.run = arcs.sentences + 1, arcs.remaining - 1, 0
    return True


# An arc's labels lie side by side. They are reduced to one vector as they lie, and only those are transposed.

cdef inline void fetch_labels(
    const Arcs* arcs, const real* labels, Py_ssize_t ahead, Py_ssize_t piece, Py_ssize_t lane
) noexcept nogil:
    """Over all the pieces and lanes, this asks in order for the labels of the arcs so far ahead."""
    prefetch(labels + (arcs.first + ahead) * arcs.labels + (piece * arcs.count + lane) * LANES)


cdef inline vector best_label_scores(Arcs arcs, const real* scores) noexcept nogil:
    """+inf for an arc that has a NaN."""
    cdef vector tops[LANES]
    cdef vector some, infinity = splat(INFINITY)
    cdef Py_ssize_t lane, piece, labels = arcs.labels
    fill(tops, LANES, splat(-INFINITY))
    for piece in range(pieces(labels, LANES)):
        for lane in range(arcs.count):
            fetch_labels(&arcs, scores, AHEAD, piece, lane)
            some = load(scores + (arcs.first + lane) * labels + piece * LANES, NULL, labels - piece * LANES)
            tops[lane] = maximum(tops[lane], if_greater(infinity, some, some, infinity))
    transpose(tops)
    return greatest(tops, LANES, 1)


cdef vector sums_of(vector* block) noexcept nogil:
    """Lane i gets the sum of the lanes of block[i]."""
    transpose(block)
    return total_of(block, LANES, 1)


cdef inline vector weigh_labels(
    Arcs arcs, const real* scores, vector tops, real* weights, vector* expected
) noexcept nogil:
    """The sums of the labels' weights relative to the best, which count as at least 1.

    Unless they are NULL, `weights` gets those, and `expected` the sums of each times its logarithm.
    """
    cdef vector totals[LANES]
    cdef vector moments[LANES]
    cdef vector score, weight, lowest = splat(lowest_exponent())
    cdef Py_ssize_t lane, piece, at, left
    fill(totals, LANES, splat(0))
    fill(moments, LANES, splat(0))
    for piece in range(pieces(arcs.labels, LANES)):
        left = arcs.labels - piece * LANES
        for lane in range(arcs.count):
            fetch_labels(&arcs, scores, AHEAD + LANES, piece, lane)
            at = (arcs.first + lane) * arcs.labels + piece * LANES
            score = load(scores + at, NULL, left) - splat(lanes(&tops)[lane])
            weight = exponential(score)
            totals[lane] = totals[lane] + weight
            if weights:
                fetch_labels(&arcs, weights, AHEAD, piece, lane)
                store(weights + at, weight, left)
            if expected:
                moments[lane] = multiply_add(weight, if_greater(score, lowest, score, lowest), moments[lane])
    if expected:
        expected[0] = sums_of(moments)
    return maximum(sums_of(totals), splat(1))


cdef inline vector logarithm(vector x) noexcept nogil:
    """For x of at least 1, by the series of 2 artanh((m - 1) / (m + 1)) for the m nearest 1 that is x / 2^k."""
    cdef vector k = exponent(x * splat(M_SQRT2)), m = x * power_of_two(splat(0) - k)
    cdef vector ratio = (m - splat(1)) / (m + splat(1)), total = splat(0)
    cdef int term
    for term in range(4 if sizeof(real) == 4 else 10, -1, -1):
        total = multiply_add(total, ratio * ratio, splat(2.0 / (2 * term + 1)))
    return multiply_add(k, splat(M_LN2), total * ratio)


def fold_labels(problem, sentences, _values, bint summing, folded, weights, entropies):
    """Sets the float64 `folded` to each arc's score plus the best, or the log-sum-exp, of its labels' scores.

    With sums, either `weights` may ask for each label's weight in its arc, or `entropies` for the entropy of those.
    """
    cdef Problem p = problem_of(problem)
    cdef Arcs arcs = arcs_of(&p, sentences)
    cdef const real* scores = <const real*>p.details.data
    cdef double* out = <double*>array_of(folded).data
    cdef double* to_entropies = <double*>array_of(entropies).data
    cdef real* to_weights = <real*>array_of(weights).data
    cdef vector tops, totals, expected, entropy, rest = splat(0)
    cdef Py_ssize_t lane
    cdef unsigned int mode
    with nogil:
        mode = flush_denormals()
        while next_arcs(&arcs, &p):
            tops = best_label_scores(arcs, scores)
            if to_entropies:
                totals = weigh_labels(arcs, scores, tops, NULL, &expected)
                rest = logarithm(totals)
                entropy = rest - expected / totals
                for lane in range(arcs.count):
                    to_entropies[arcs.first + lane] = lanes(&entropy)[lane]
            elif summing:
                rest = logarithm(weigh_labels(arcs, scores, tops, to_weights, NULL))
            for lane in range(arcs.count):
                out[arcs.first + lane] = get(p.scores, arcs.first + lane) + lanes(&tops)[lane] + lanes(&rest)[lane]
        restore_denormals(mode)
    return 0


def scale_labels(problem, sentences, _values, by_arc, weights):
    """Scales the `weights` from `fold_labels`, so that each arc's add up to its entry in `by_arc`."""
    cdef Problem p = problem_of(problem)
    cdef Arcs arcs = arcs_of(&p, sentences)
    cdef Array amounts = array_of(by_arc)
    cdef real* all_weights = <real*>array_of(weights).data
    cdef real* some
    cdef Py_ssize_t lane, piece, left
    cdef vector totals[LANES]
    cdef vector scales = splat(0)
    cdef unsigned int mode
    with nogil:
        mode = flush_denormals()
        while next_arcs(&arcs, &p):
            fill(totals, LANES, splat(0))
            for lane in range(arcs.count):
                lanes(&scales)[lane] = <real>get(amounts, arcs.first + lane)
            for piece in range(pieces(arcs.labels, LANES)):
                left = arcs.labels - piece * LANES
                for lane in range(arcs.count):
                    fetch_labels(&arcs, all_weights, AHEAD, piece, lane)
                    some = all_weights + (arcs.first + lane) * arcs.labels + piece * LANES
                    totals[lane] = totals[lane] + maximum(load(some, NULL, left), splat(0))
            scales = scales / maximum(sums_of(totals), splat(1))
            for piece in range(pieces(arcs.labels, LANES)):
                left = arcs.labels - piece * LANES
                for lane in range(arcs.count):
                    some = all_weights + (arcs.first + lane) * arcs.labels + piece * LANES
                    store(some, load(some, NULL, left) * splat(lanes(&scales)[lane]), left)
        restore_denormals(mode)
    return 0


cdef struct Choices:
    # Arcs that wait for a label.
    Py_ssize_t count
    Runs labels
    int64_t* places[LANES]
    vector uniforms


cdef void choose(Choices* waiting, const Problem* p, bint drawing, vector* scores) noexcept nogil:
    cdef vector top = splat(-INFINITY), chosen = splat(0)
    cdef Py_ssize_t i, lane
    for lane in range(LANES):
        waiting.labels.count[lane] = p.labels if lane < waiting.count else 0
    waiting.labels.least = waiting.labels.count[LANES - 1]
    gather(scores, p.labels, p.details, NULL, &waiting.labels)
    for i in range(p.labels):
        keep_better(&top, &chosen, scores[i], splat(i))
    if drawing:
        for i in range(p.labels):
            scores[i] = exponential(scores[i] - top)
        chosen = draw(scores, p.labels, waiting.uniforms, scores)
    for lane in range(waiting.count):
        waiting.places[lane][0] = <int64_t>lanes(&chosen)[lane]
    waiting.count = 0


def choose_labels(problem, const int64_t[::1] sentences, _values, int64_t[:, :, ::1] trees, seeds):
    """Fills trees[:, 1] with a label for each head in trees[:, 0]: the best or, given seeds, a random one."""
    cdef Problem p = problem_of(problem)
    cdef Scratch scratch = borrow_scratch()
    cdef vector* scores = scratch.vectors(p.labels + LANES)
    cdef const uint64_t* first_states = <const uint64_t*>array_of(seeds).data
    cdef bint drawing = seeds is not None
    cdef Choices waiting
    cdef Py_ssize_t i, s, k, word, head, cell
    cdef uint64_t state
    memset(&waiting, 0, sizeof(Choices))
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            state = first_states[s] if drawing else 0
            for k in range(trees.shape[0]):
                for word in range(p.lengths[s]):
                    head = trees[k, 0, p.first_words[s] + word]
                    if head < 0:
                        break
                    cell = p.first_cells[s] + head * row_size(&p, s) + word + 1
                    waiting.labels.first[waiting.count] = cell * p.labels
                    waiting.places[waiting.count] = &trees[k, 1, p.first_words[s] + word]
                    if drawing:
                        lanes(&waiting.uniforms)[waiting.count] = <real>uniform(&state)
                    waiting.count += 1
                    if waiting.count == LANES:
                        choose(&waiting, &p, drawing, scores)
        choose(&waiting, &p, drawing, scores)
    return scratch.give_back()
