# Eisner's algorithm and inside-outside, for lanes.pxi. With position 0 the root, and s < t:
#
#   facing(s, t) = sum over s <= r < t of halves[s, r] * halves[t, r + 1]
#   spans[h, d]  = arcs[h, d] * facing, for the arc from h to d in either direction
#   halves[h, e] = sum over d from e to beside h of spans[h, d] * halves[d, e]: all that h heads, as far as e
#
# "Sum" and "*" are max and + when decoding. The trees of n words are halves[0, n].

cdef enum:
    BAND = 8  # widths of span between looks at the range of the weights


cdef struct Chart:
    Py_ssize_t stride
    vector* arcs  # scores; for sums, later their exponentials and then marginals
    vector* spans
    vector* halves
    vector* by_half  # the best d of each half; for sums, the gradient of log Z by its weight
    vector* by_facing  # [s, t]: the best r; for sums, the gradient
    vector* floors  # [width]: how many floors have been added to a weight, in its present scale
    int* stack


cdef int allocate_chart(Chart* c, Scratch scratch, Py_ssize_t words, bint summing) except -1:
    cdef Py_ssize_t size = (words + 1) * (words + 2) + LANES
    c.arcs, c.halves = scratch.vectors(size), scratch.vectors(size)
    c.by_half, c.by_facing = scratch.vectors(size), scratch.vectors(size)
    c.spans = scratch.vectors(size) if summing else c.arcs
    c.floors, c.stack = scratch.vectors(words + 1), <int*>scratch.vectors(2 * words + 4)
    return 0


cdef inline Runs head_runs(const Problem* p, const Group* group, Py_ssize_t head) noexcept nogil:
    """The arcs from one head to words 1 to n."""
    cdef Runs runs
    cdef Py_ssize_t lane
    for lane in range(LANES):
        runs.first[lane] = group.first_cell[lane] + head * (p.width or group.length[lane] + 1) + 1
        runs.count[lane] = group.length[lane] if head <= group.length[lane] else 0
    return runs


cdef vector load_arcs(Chart* c, const Problem* p, Group* group) noexcept nogil:
    """Fills `arcs` with scores, less the best into each word. Returns a validity check."""
    cdef Py_ssize_t i, n = group.longest
    cdef vector check = splat(0)
    cdef Runs runs
    c.stride = (n + 1) | 1  # odd, so that a column spreads over the cache's sets
    for i in range(n + 1):
        runs = head_runs(p, group, i)
        gather(c.arcs + i * c.stride + 1, n, p.scores, p.allowed, &runs)
        c.arcs[i * c.stride] = c.arcs[i * c.stride + i] = splat(-INFINITY)
    for i in range(1, n + 1):
        check = check + subtract_best(group, c.arcs + i, n + 1, c.stride)
    return check


cdef inline void fetch_for_span(const Lookahead* ahead, Py_ssize_t s, Py_ssize_t t) noexcept nogil:
    fetch(ahead, t * (t - 1) + 2 * s)
    fetch(ahead, t * (t - 1) + 2 * s + 1)


cdef void eisner(Chart* c, const Problem* p, Group* group, double* values, int64_t* heads) noexcept nogil:
    cdef vector check = load_arcs(c, p, group), total = splat(0), one = splat(1)
    cdef vector facing, left, right, at_facing, at_left, at_right, position, both
    cdef Py_ssize_t s, t, r, stride = c.stride
    cdef vector* spans = c.spans
    cdef vector* halves = c.halves
    for t in range(group.longest + 1):
        halves[t * stride + t] = splat(0)
        for s in range(t - 1, -1, -1):
            fetch_for_span(&group.next_scores, s, t)
            facing, left, right = halves[t * stride + s + 1], splat(-INFINITY), splat(-INFINITY)
            at_facing = at_left = at_right = position = splat(s)
            for r in range(s + 1, t):
                position = position + one
                both = halves[s * stride + r] + halves[t * stride + r + 1]
                keep_better(&facing, &at_facing, both, position)
                keep_better(&left, &at_left, spans[t * stride + r] + halves[r * stride + s], position)
                keep_better(&right, &at_right, spans[s * stride + r] + halves[r * stride + t], position)
            if s == 0 and p.single_root:
                facing, at_facing = halves[t * stride + 1], splat(0)
            spans[s * stride + t] = spans[s * stride + t] + facing
            spans[t * stride + s] = spans[t * stride + s] + facing
            keep_better(&right, &at_right, spans[s * stride + t], splat(t))
            at_left = if_greater(left, spans[t * stride + s], at_left, splat(s))
            halves[s * stride + t], halves[t * stride + s] = right, maximum(left, spans[t * stride + s])
            c.by_half[s * stride + t], c.by_half[t * stride + s] = at_right, at_left
            c.by_facing[s * stride + t] = at_facing
        total = if_ends_at(group, t, halves[t], total)
    add_offset(group, total, 1.0)
    report(group, if_valid(check, total - splat(deepest_exact_score()), splat(0)), values)
    read_trees(c, p, group, heads)


cdef inline int* push_half(int* top, int head, int end) noexcept nogil:
    top[0], top[1] = head, end
    return top + 2 * (head != end)


cdef void read_trees(const Chart* c, const Problem* p, const Group* group, int64_t* heads) noexcept nogil:
    """Each half that is not empty gives one word its head, and leaves three smaller halves.

    The lanes take turns, so that the processor waits for their look-ups all at once.
    """
    cdef int* tops[LANES]
    cdef int64_t* out[LANES]
    cdef int head, end, word, s, t, r
    cdef Py_ssize_t lane, done, stride = c.stride
    for lane in range(group.count):
        tops[lane] = push_half(c.stack + lane * 2 * (group.longest + 2), 0, <int>group.length[lane])
        out[lane] = heads + p.first_words[group.sentence[lane]]
    for done in range(group.longest):
        for lane in range(group.count):
            if done < group.length[lane]:
                head, end = tops[lane][-2], tops[lane][-1]
                word = <int>lanes(c.by_half + head * stride + end)[lane]
                out[lane][word - 1] = head
                s, t = min(head, word), max(head, word)
                r = <int>lanes(c.by_facing + s * stride + t)[lane]
                tops[lane] = push_half(push_half(push_half(tops[lane] - 2, word, end), s, r), t, r + 1)


# Sums run on exponentials. Rather than let a weight underflow, they raise it by a floor, so every inside
# weight is an upper bound. The outside pass then tells exactly what share of Z the floors account for.

cdef inline double floor_weight() noexcept nogil:
    return 64 * TINY


cdef vector inside(Chart* c, const Problem* p, const Group* group) noexcept nogil:
    """Fills the chart as if each arc's weight were multiplied by a gain, which it returns.

    A single root must not head anything before its arc, so the root's halves go in the unused halves[t, 0].
    """
    cdef vector floor = splat(floor_weight()), gain = splat(1), zero = splat(0), peak, facing, left, right
    cdef Py_ssize_t piece, band, s, t, r, n = group.longest, stride = c.stride
    cdef vector* arcs = c.arcs
    cdef vector* spans = c.spans
    cdef vector* halves = c.halves
    for t in range(n + 1):
        halves[t * stride + t] = c.floors[t] = splat(1)
    for piece in range(pieces(n, BAND)):
        band = piece * BAND
        peak = zero
        for t in range(band + 1, n + 1):
            for s in range(t - band - 1, max(t - band - BAND, 0) - 1, -1):
                fetch_for_span(&group.next_scores, s, t)
                facing, left, right = halves[t * stride + s + 1], floor, floor
                for r in range(s + 1, t):
                    facing = multiply_add(halves[s * stride + r], halves[t * stride + r + 1], facing)
                    left = multiply_add(spans[t * stride + r], halves[r * stride + s], left)
                    right = multiply_add(spans[s * stride + r], halves[r * stride + t], right)
                if t - s == band + BAND:
                    peak = maximum(peak, facing)
                facing = facing * gain
                arcs[s * stride + t] = maximum(exponential(arcs[s * stride + t]), floor)
                arcs[t * stride + s] = maximum(exponential(arcs[t * stride + s]), floor)
                spans[s * stride + t] = multiply_add(arcs[s * stride + t], facing, floor)
                spans[t * stride + s] = multiply_add(arcs[t * stride + s], facing, floor)
                left, right = left + spans[t * stride + s], right + spans[s * stride + t]
                halves[t * stride + s] = left if s else right
                halves[s * stride + t] = right if s or not p.single_root else zero
        gain = gain * rescale(c, group, band + BAND, peak)
    return gain


cdef vector rescale(Chart* c, const Group* group, Py_ssize_t widest, vector peak) noexcept nogil:
    """Where the widest spans so far have drifted from 1, multiplies every arc in the chart by one factor.

    A peak near the floor means that a mask allows no span of this width, and says nothing of drift.
    """
    cdef vector zero = splat(0), power = exponent(peak), factor, scale = splat(1)
    cdef Py_ssize_t lane, width, s, drifted = 0
    power = if_greater(power * power, splat(20 * 20), power, zero)
    power = if_longer(group, widest, if_greater(peak, splat(1e10 * TINY), power, zero), zero)
    for lane in range(LANES):
        drifted += lanes(&power)[lane] != 0
    if not drifted:
        return scale
    factor = exponential(power * splat(-M_LN2 / widest))
    for width in range(1, widest + 1):
        scale = scale * factor
        c.floors[width] = multiply_add(c.floors[width], scale, splat(1))
        for s in range(group.longest + 1 - width):
            rescale_cell(c, s * c.stride + s + width, scale)
            rescale_cell(c, (s + width) * c.stride + s, scale)
    return factor


cdef inline void rescale_cell(Chart* c, Py_ssize_t i, vector scale) noexcept nogil:
    c.spans[i] = maximum(c.spans[i] * scale, splat(floor_weight()))
    c.halves[i] = maximum(c.halves[i] * scale, splat(floor_weight()))


cdef vector outside(
    Chart* c, const Problem* p, const Group* group, vector total, vector gain, Lookahead output
) noexcept nogil:
    """Turns `arcs` into marginals. Returns the share of Z that comes from floors, in units of the floor."""
    cdef vector zero = splat(0), floor = splat(floor_weight()), seed = splat(1) / total, leak = zero
    cdef vector left, right, left_too, right_too, left_span, right_span, left_arc, right_arc, floors
    cdef vector per_floor = splat(1 / floor_weight())
    cdef Py_ssize_t s, t, r, n = group.longest, stride = c.stride
    cdef vector* spans = c.spans
    cdef vector* halves = c.halves
    cdef vector* by_half = c.by_half
    cdef vector* by_facing = c.by_facing
    for t in range(n, 0, -1):
        for s in range(t):
            fetch_for_span(&output, s, t)
            left = right = left_too = right_too = left_span = right_span = zero
            for r in range(t + 1, n + 1):
                right = multiply_add(by_facing[s * stride + r], halves[r * stride + t + 1], right)
                left_too = multiply_add(by_half[r * stride + s], spans[r * stride + t], left_too)
                right_span = multiply_add(by_half[s * stride + r], halves[t * stride + r], right_span)
            for r in range(s):
                left = multiply_add(by_facing[r * stride + t], halves[r * stride + s - 1], left)
                right_too = multiply_add(by_half[r * stride + t], spans[r * stride + s], right_too)
                left_span = multiply_add(by_half[t * stride + r], halves[s * stride + r], left_span)
            left, right = left + left_too, right + right_too
            if s == 0:
                left, right = zero, if_ends_at(group, t, seed, zero if p.single_root else right)
            by_half[t * stride + s], by_half[s * stride + t] = left, right
            left_span, right_span = left_span + left, right_span + right
            left_arc, right_arc = c.arcs[t * stride + s], c.arcs[s * stride + t]
            by_facing[s * stride + t] = multiply_add(left_span, left_arc, right_span * right_arc) * gain
            c.arcs[t * stride + s] = left_span * spans[t * stride + s]
            c.arcs[s * stride + t] = right_span * spans[s * stride + t]
            # An arc whose own weight is the floor owes all of its span's weight to that.
            floors = c.floors[t - s]
            leak = leak + (
                (left + right) * floors
                + left_span * if_greater(left_arc, floor, floors, spans[t * stride + s] * per_floor)
                + right_span * if_greater(right_arc, floor, floors, spans[s * stride + t] * per_floor)
            )
    return leak


cdef void inside_outside(
    Chart* c, const Problem* p, Group* group, double* values, Array cells
) noexcept nogil:
    cdef Py_ssize_t head, word, lane, n = group.longest
    cdef vector check = load_arcs(c, p, group), zero = splat(0), total = splat(1), leak, accepted, column
    cdef vector gain = inside(c, p, group)
    cdef vector* marginal
    cdef Runs runs
    for word in range(max(group.shortest, 1), n + 1):
        total = if_ends_at(group, word, c.halves[word * c.stride], total)
    for lane in range(group.count):
        group.offset[lane] += log(lanes(&total)[lane]) - group.length[lane] * log(lanes(&gain)[lane])
    leak = outside(c, p, group, total, gain, own_cells(group, cells)) * splat(2 * floor_weight())
    accepted = if_valid(check, splat(EPSILON) - leak, zero)
    for word in range(1, n + 1):
        column = splat(-1)
        for head in range(n + 1):
            # An arc in no tree owes its whole marginal to the floors, so this makes it exactly zero.
            marginal = c.arcs + head * c.stride + word
            column = column + (zero if head == word else marginal[0])
            marginal[0] = if_greater(marginal[0], leak, marginal[0] * group.weights, zero)
        # Gradients can underflow too; then a word's heads no longer add up to 1.
        column = if_longer(group, word - 1, column * column, zero)
        accepted = if_greater(splat(4e4 * EPSILON * EPSILON), column, accepted, zero)
    report(group, accepted, values)
    for head in range(n + 1 if cells.itemsize else 0):
        runs = head_runs(p, group, head)
        scatter(c.arcs + head * c.stride + 1, n, cells, &runs)
