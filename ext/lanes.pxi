# The fast decoders. Each lane of a vector holds one sentence, so one recurrence decodes several at once.
#
# The queries follow the conventions of forest.pyx, but may decline a sentence by leaving its value
# NaN: when its scores are invalid, allow nothing, or need more range or precision than a `real` has.
# Decoding only adds and compares, in an order that no other lane affects, so a sentence's best structure,
# and whether it is declined, are the same in any company and for any number of lanes.

from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from draws cimport uniform
from libc.math cimport INFINITY, M_LN2, M_SQRT2, NAN, exp, log
from libc.stdint cimport int64_t, uint8_t, uint64_t
from problem cimport (Array, Problem, array_of, count_failures, get, longest, problem_of, put, row_size,
                      shift_for, transition_count)
from simd cimport (EPSILON, KEPT_BYTES, LANES, TINY, exponent, exponential, flush_denormals, if_greater,
                   load, maximum, minimum, multiply_add, power_of_two, prefetch, real, restore_denormals,
                   splat, store, transpose, vector)

cimport cython


@cython.final
cdef class Scratch:
    """Uninitialized, aligned memory that belongs to one call at a time."""

    cdef void* blocks[16]
    cdef size_t sizes[16]
    cdef int used

    cdef vector* vectors(self, Py_ssize_t count) except NULL:
        cdef size_t size = count * sizeof(vector) + sizeof(vector) - 1
        cdef int i = self.used
        if size > self.sizes[i]:
            PyMem_RawFree(self.blocks[i])
            self.blocks[i], self.sizes[i] = PyMem_RawMalloc(size), size
        if self.blocks[i] == NULL:
            raise MemoryError()
        self.used += 1
        return <vector*>((<size_t>self.blocks[i] + sizeof(vector) - 1) & ~(sizeof(vector) - 1))

    cdef void* memory(self, size_t size) except NULL:
        return self.vectors(size // sizeof(vector) + 1)

    cdef int give_back(self) except -1:
        cdef size_t total = 0
        for i in range(16):
            total += self.sizes[i]
        self.used = 0
        if total <= KEPT_BYTES:
            spare_scratch.append(self)
        return 0

    def __dealloc__(self):
        for i in range(16):
            PyMem_RawFree(self.blocks[i])


# Faulting in fresh pages can take ten times as long as decoding a small batch. The GIL guards this list.
cdef list spare_scratch = []


cdef Scratch borrow_scratch():
    return spare_scratch.pop() if spare_scratch else Scratch.__new__(Scratch)


cdef struct Lookahead:
    # Sorting scatters a group over memory. Fetching it a line at a time beside the arithmetic hides the wait.
    const char* first[LANES]


cdef struct Group:
    # The sentences in the lanes. Spare lanes hold empty ones.
    Py_ssize_t count, longest, shortest
    Py_ssize_t sentence[LANES]
    Py_ssize_t length[LANES]
    Py_ssize_t first_cell[LANES]
    vector lengths, weights
    double offset[LANES]  # what has been taken out of each log partition function
    Lookahead next_scores


cdef struct Runs:
    # A stretch of an array for each lane.
    Py_ssize_t first[LANES]
    Py_ssize_t count[LANES]
    Py_ssize_t least  # no count is smaller


cdef inline real* lanes(const vector* v) noexcept nogil:
    return <real*>v


cdef inline Py_ssize_t pieces(Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    return (count + size - 1) // size


cdef void form_group(
    Group* group, const Problem* p, const int64_t* sentences, Py_ssize_t remaining, Array weights
) noexcept nogil:
    cdef Py_ssize_t lane, s
    group.count, group.longest, group.shortest = min(remaining, <Py_ssize_t>LANES), 0, p.lengths[sentences[0]]
    for lane in range(LANES):
        s = sentences[lane if lane < remaining else 0]
        group.sentence[lane], group.first_cell[lane], group.offset[lane] = s, p.first_cells[s], 0.0
        group.length[lane] = p.lengths[s] if lane < remaining else 0
        group.longest, group.shortest = max(group.longest, p.lengths[s]), min(group.shortest, p.lengths[s])
        lanes(&group.lengths)[lane] = <real>group.length[lane]
        lanes(&group.weights)[lane] = <real>get(weights, s) if weights.itemsize else <real>1
        s = sentences[min(lane + LANES, remaining - 1)]
        group.next_scores.first[lane] = <const char*>p.scores.data + p.first_cells[s] * p.scores.itemsize


cdef inline Lookahead own_cells(const Group* group, Array cells) noexcept nogil:
    cdef Lookahead ahead
    cdef Py_ssize_t lane
    for lane in range(LANES):
        ahead.first[lane] = <const char*>cells.data + group.first_cell[lane] * cells.itemsize
    return ahead


cdef inline void fetch(const Lookahead* ahead, size_t i) noexcept nogil:
    """Asks for the i-th vector's worth. Past the end of an array, that does nothing."""
    prefetch(ahead.first[i % LANES] + i // LANES * sizeof(vector))


cdef inline vector if_longer(const Group* group, Py_ssize_t length, vector x, vector y) noexcept nogil:
    return if_greater(group.lengths, splat(length), x, y)


cdef inline vector if_ends_at(const Group* group, Py_ssize_t length, vector x, vector y) noexcept nogil:
    return if_longer(group, length, y, if_longer(group, length - 1, x, y))


cdef inline vector if_possible(vector score, vector x, vector y) noexcept nogil:
    return if_greater(score, splat(-INFINITY), x, y)


cdef inline void keep_better(vector* best, vector* where, vector score, vector position) noexcept nogil:
    where[0], best[0] = if_greater(score, best[0], position, where[0]), maximum(best[0], score)


cdef inline void add_offset(Group* group, vector amount, double unit) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(LANES):
        group.offset[lane] += unit * lanes(&amount)[lane]


cdef inline void clear_offsets(Group* group) noexcept nogil:
    """One that is not finite becomes NaN, and so still shows that the scores are invalid."""
    cdef Py_ssize_t lane
    for lane in range(LANES):
        group.offset[lane] *= 0.0


cdef inline vector greatest(const vector* values, Py_ssize_t count, Py_ssize_t stride) noexcept nogil:
    cdef vector even = values[0], odd = values[(count - 1) * stride]
    cdef Py_ssize_t i
    for i in range(1, count - 1, 2):
        even, odd = maximum(even, values[i * stride]), maximum(odd, values[(i + 1) * stride])
    return maximum(even, odd)


cdef inline vector subtract_best(
    Group* group, vector* scores, Py_ssize_t count, Py_ssize_t stride
) noexcept nogil:
    """Moves the best of some scores into the offset. Returns NaN in a lane where one is NaN or +inf."""
    cdef vector top = greatest(scores, count, stride), total = splat(0)
    cdef Py_ssize_t i
    top = if_possible(top, top, splat(0))
    add_offset(group, top, 1.0)
    for i in range(count):
        scores[i * stride] = scores[i * stride] - top
        total = total + scores[i * stride]
    return total


cdef inline vector if_valid(vector check, vector x, vector y) noexcept nogil:
    """`check` is a sum of scores that is at most zero, unless one of them is NaN or +inf."""
    return if_greater(splat(1), check, x, y)


cdef void gather(
    vector* target, Py_ssize_t count, Array source, const uint8_t* allowed, const Runs* runs
) noexcept nogil:
    """target[i] = entry i of each lane's run, or -inf past its end. Rounds `count` up to whole blocks."""
    cdef vector block[LANES]
    cdef const real* data = <const real*>source.data
    cdef Py_ssize_t piece, i, lane, at
    cdef double penalty
    if source.itemsize != sizeof(real):
        for i in range(count):
            target[i] = splat(-INFINITY)
        for lane in range(LANES):
            for i in range(runs.count[lane]):
                at = runs.first[lane] + i
                penalty = INFINITY if allowed and not allowed[at] else 0.0
                lanes(target + i)[lane] = <real>(get(source, at) - penalty)
        return
    for piece in range(pieces(count, LANES)):
        i = piece * LANES
        if allowed:
            for lane in range(LANES):
                at = runs.first[lane] + i
                block[lane] = load(data + at, allowed + at, runs.count[lane] - i)
        elif i + LANES <= runs.least:
            for lane in range(LANES):
                block[lane] = load(data + runs.first[lane] + i, NULL, LANES)
        else:
            for lane in range(LANES):
                block[lane] = load(data + runs.first[lane] + i, NULL, runs.count[lane] - i)
        transpose(block)
        for lane in range(LANES):
            target[i + lane] = block[lane]


cdef void scatter(const vector* source, Py_ssize_t count, Array target, const Runs* runs) noexcept nogil:
    """The reverse of `gather`, which reads as far as that writes."""
    cdef vector block[LANES]
    cdef Py_ssize_t piece, i, lane
    if target.itemsize != sizeof(real):
        for lane in range(LANES):
            for i in range(runs.count[lane]):
                put(target, runs.first[lane] + i, lanes(source + i)[lane])
        return
    for piece in range(pieces(count, LANES)):
        i = piece * LANES
        for lane in range(LANES):
            block[lane] = source[i + lane]
        transpose(block)
        for lane in range(LANES):
            store(<real*>target.data + runs.first[lane] + i, block[lane], runs.count[lane] - i)


cdef void scatter_scores(const vector* changes, const Group* group, double* target, const Runs* runs) noexcept nogil:
    """Writes each lane's offset plus its changes, which only rounding can make positive."""
    cdef Py_ssize_t i, lane
    for lane in range(group.count):
        for i in range(runs.count[lane]):
            target[runs.first[lane] + i] = group.offset[lane] + min(lanes(changes + i)[lane], <real>0)


cdef void report(Group* group, vector accepted, double* values) noexcept nogil:
    """Writes each offset as a value. A declined sentence gets NaN, and counts as empty from here on."""
    cdef Py_ssize_t lane
    for lane in range(group.count):
        if group.length[lane] == 0:
            values[group.sentence[lane]] = 0.0
        elif lanes(&accepted)[lane] > 0 and -INFINITY < group.offset[lane] < INFINITY:
            values[group.sentence[lane]] = group.offset[lane]
        else:
            values[group.sentence[lane]] = NAN
            group.length[lane], lanes(&group.lengths)[lane] = 0, 0


cdef inline double deepest_exact_score() noexcept nogil:
    """Below this, relative to the best scores, sums are rounded by more than a thousandth."""
    return -1e-3 / EPSILON


cdef inline double lowest_exponent() noexcept nogil:
    """A score this low has no weight."""
    return -88 if sizeof(real) == 4 else -709


cdef inline vector depth_check(vector score) noexcept nogil:
    """NaN for a score so far below the best that sums with it would be coarse in float32, or overflow in float64."""
    cdef vector lowest = splat(-256 if sizeof(real) == 4 else -1e290), zero = splat(0)
    return if_greater(lowest, score, if_possible(score, splat(NAN), zero), zero)


cdef inline vector if_little_cancels(const Group* group, vector expected, vector accepted) noexcept nogil:
    """Declines an entropy that is the small difference of a log partition function and this expected score."""
    return if_greater(splat(2e-6 / EPSILON) * group.lengths, splat(0) - expected, accepted, splat(0))


cdef vector draw(const vector* weights, Py_ssize_t count, vector uniforms, vector* totals) noexcept nogil:
    """A position, in proportion to the weights. `totals` is room for as many, which may be their own."""
    cdef vector total = splat(0), position = splat(0), threshold
    cdef Py_ssize_t i
    for i in range(count):
        total = total + weights[i]
        totals[i] = total
    # Kept below the total, so that rounding never picks a position without weight.
    threshold = minimum(uniforms, splat(1 - EPSILON)) * total
    for i in range(count - 1):
        position = position + if_greater(totals[i], threshold, splat(0), splat(1))
    return position


cdef struct Terms:
    # The ways to derive a node, in one lane: first[i * first_step] with second[i * second_step], for i < count.
    const real* first
    Py_ssize_t first_step
    const real* second
    Py_ssize_t second_step, count


cdef inline real term_score(Terms terms, Py_ssize_t i) noexcept nogil:
    return terms.first[i * terms.first_step] + terms.second[i * terms.second_step]


cdef inline double term_weight(Terms terms, Py_ssize_t i) noexcept nogil:
    return <double>terms.first[i * terms.first_step] * terms.second[i * terms.second_step]


cdef inline Py_ssize_t best_term(Terms terms) noexcept nogil:
    cdef real score, top = term_score(terms, 0)
    cdef Py_ssize_t i, best = 0
    for i in range(1, terms.count):
        score = term_score(terms, i)
        best, top = i if score > top else best, max(top, score)
    return best


cdef inline Py_ssize_t draw_term(Terms terms, double chance) noexcept nogil:
    """In proportion to the products of the weights, by a number from [0, 1)."""
    cdef Py_ssize_t i, chosen = 0
    cdef double total = 0.0, so_far = 0.0
    for i in range(terms.count):
        total += term_weight(terms, i)
    for i in range(terms.count - 1):
        so_far += term_weight(terms, i)
        chosen += so_far <= chance * total
    return chosen


include "chain.pxi"
include "chain_queries.pxi"
include "chart.pxi"
include "eisner.pxi"
include "inside_outside.pxi"
include "queries.pxi"
