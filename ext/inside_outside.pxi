# Sums over projective trees, for lanes.pxi.
#
# They run on exponentials. Rather than let a weight underflow, they raise it by a floor, so every inside
# weight is an upper bound. The outside pass then tells exactly what share of Z the floors account for.


cdef void exponentiate_arcs(const Chart* c, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t head, word
    cdef vector score, floor = splat(floor_weight())
    for head in range(n + 1):
        c.arcs[head * c.stride] = floor
        for word in range(1, n + 1):
            score = c.arcs[head * c.stride + word] - c.shifts[word]
            c.arcs[head * c.stride + word] = maximum(exponential(score), floor)
            if c.kept:
                c.kept[head * c.stride + word] = maximum(score, splat(lowest_exponent()))


cdef vector inside_tile(const Pass* inward, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Pass own = inward[0]  # which no store to the chart can change
    return fill_tile(&own, start, end, True)


cdef vector inside(Chart* c, const Problem* p, const Group* group) noexcept nogil:
    """Fills the chart as if each arc's weight were multiplied by a gain, which it returns.

    It goes up two diagonals of tiles at a time, and then looks at the range of the weights.
    """
    cdef Pass inward = Pass(c[0], group, p.single_root, splat(1), splat(0), &group.next_scores)
    cdef vector peak, widest
    cdef Py_ssize_t band, t, end, tiles = pieces(group.longest + 1, TILE)
    for t in range(group.longest + 1):
        c.halves[t * c.stride + t] = c.floors[t] = splat(1)
    for band in range(pieces(tiles, 2)):
        peak = splat(0)
        for end in range(2 * band, tiles):
            inside_tile(&inward, end - 2 * band, end)
            if end > 2 * band:
                widest = inside_tile(&inward, end - 2 * band - 1, end)
                peak = maximum(peak, if_longer(group, (end + 1) * TILE - 2, widest, peak))
        inward.gain = inward.gain * rescale(c, p, group, 2 * (band + 1) * TILE - 1, peak)
    return inward.gain


cdef vector rescale(Chart* c, const Problem* p, const Group* group, Py_ssize_t widest, vector peak) noexcept nogil:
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
        if p.single_root:
            c.halves[width] = zero  # not even a floor, or a draw could take a second root
    return factor


cdef inline void rescale_cell(Chart* c, Py_ssize_t i, vector scale) noexcept nogil:
    c.spans[i] = maximum(c.spans[i] * scale, splat(floor_weight()))
    c.halves[i] = maximum(c.halves[i] * scale, splat(floor_weight()))


cdef vector inside_outside(Chart* c, const Problem* p, Group* group, vector check, Array cells) noexcept nogil:
    """Turns the loaded `arcs` into marginals, and adds log Z to the offset. Positive where all that is exact."""
    cdef Py_ssize_t head, word, lane, n = group.longest
    cdef vector zero = splat(0), total = splat(1), gain, leak, accepted, error
    cdef Lookahead output = own_cells(group, cells)
    cdef vector* sums = c.shifts
    cdef vector* row
    exponentiate_arcs(c, n)
    gain = inside(c, p, group)
    for word in range(max(group.shortest, 1), n + 1):
        total = if_ends_at(group, word, c.halves[word * c.stride], total)
    for lane in range(group.count):
        group.offset[lane] += log(lanes(&total)[lane])
        if lanes(&gain)[lane] != 1:
            group.offset[lane] -= group.length[lane] * log(lanes(&gain)[lane])
    cdef Pass outward = Pass(c[0], group, p.single_root, gain, splat(1) / total, &output)
    leak = outside(&outward, True) * splat(2 * floor_weight())
    accepted = if_valid(check, splat(EPSILON) - leak, zero)
    fill(sums, n + 1, splat(-1))
    for head in range(n + 1):
        row = c.arcs + head * c.stride
        row[0] = row[head] = zero
        for word in range(1, n + 1):
            sums[word] = sums[word] + row[word]
            # An arc in no tree owes its whole marginal to the floors, so this makes it exactly zero.
            row[word] = if_greater(row[word], leak, row[word] * group.weights, zero)
    # Gradients can underflow too; then a word's heads no longer add up to 1.
    for word in range(1, n + 1):
        error = if_longer(group, word - 1, sums[word] * sums[word], zero)
        accepted = if_greater(splat(4e4 * EPSILON * EPSILON), error, accepted, zero)
    return accepted


cdef void tree_sums(Chart* c, const Problem* p, Group* group, double* values, Array cells) noexcept nogil:
    cdef Py_ssize_t head
    cdef Runs runs
    report(group, inside_outside(c, p, group, load_arcs(c, p, group), cells), values)
    if cells.itemsize and c.is_flat:
        runs = matrix_runs(group)
        scatter(c.arcs, c.stride * c.stride, cells, &runs)
    elif cells.itemsize:
        for head in range(group.longest + 1):
            runs = head_runs(p, group, head)
            scatter(c.arcs + head * c.stride + 1, group.longest, cells, &runs)


cdef void tree_entropy(Chart* c, const Problem* p, Group* group, double* values) noexcept nogil:
    """The log partition function less the expected score, both as shifted."""
    cdef Py_ssize_t head, at, n = group.longest
    cdef vector check = load_arcs(c, p, group), accepted, expected, total = splat(0)
    clear_offsets(group)
    accepted = inside_outside(c, p, group, check, Array(NULL, 0))
    for head in range(n + 1):
        expected = splat(0)
        for at in range(head * c.stride + 1, head * c.stride + n + 1):
            expected = multiply_add(c.arcs[at], c.kept[at], expected)
        add_offset(group, expected, -1.0)
        total = total + expected
    report(group, if_little_cancels(group, total, accepted), values)


cdef void draw_trees(
    const Chart* c, const Problem* p, const Group* group, const Agenda* agenda, uint64_t* random_states,
    double* values, int64_t* heads,
) noexcept nogil:
    """After `inside_outside`. Declines a sentence if an arc that it drew owes all its weight to floors."""
    cdef Py_ssize_t lane, word, s
    read_trees(c[0], p, group, agenda[0], random_states, heads)
    for lane in range(group.count):
        s = group.sentence[lane]
        for word in range(1, group.length[lane] + 1):
            if lanes(c.arcs + heads[p.first_words[s] + word - 1] * c.stride + word)[lane] == 0:
                values[s] = NAN
