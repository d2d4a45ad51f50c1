# Eisner's algorithm and inside-outside, for lanes.pxi. With position 0 the root, and s < t:
#
#   facing(s, t) = sum over s <= r < t of halves[s, r] * halves[t, r + 1]
#   spans[h, d]  = arcs[h, d] * facing, for the arc from h to d in either direction
#   halves[h, e] = sum over d from e to beside h of spans[h, d] * halves[d, e]: all that h heads, as far as e
#
# "Sum" and "*" are max and + when decoding. The trees of n words are halves[0, n].

cdef enum:
    TILE = 4  # sums take TILE starts by TILE ends at a time, so that each weight loaded is used TILE times


cdef struct Chart:
    Py_ssize_t stride
    vector* arcs  # scores; for sums, later their exponentials and then marginals
    vector* shifts  # [word]: its best score, subtracted from every arc into it
    vector* spans
    vector* halves
    vector* by_half  # the best d of each half; for sums, the gradient of log Z by its weight
    vector* by_facing  # [s, t]: the best r; for sums, the gradient
    vector* floors  # [width]: how many floors have been added to a weight, in its present scale
    int* stack


cdef int allocate_chart(Chart* c, Scratch scratch, Py_ssize_t words, bint summing) except -1:
    cdef Py_ssize_t size = (words + TILE) * (words + TILE) + LANES
    c.arcs, c.halves = scratch.vectors(size), scratch.vectors(size)
    c.by_half, c.by_facing = scratch.vectors(size), scratch.vectors(size)
    c.spans = scratch.vectors(size) if summing else c.arcs
    c.shifts, c.floors = scratch.vectors(words + 1), scratch.vectors(words + 1)
    c.stack = <int*>scratch.vectors(2 * words + 4)
    return 0


cdef inline Runs head_runs(const Problem* p, const Group* group, Py_ssize_t head) noexcept nogil:
    """The arcs from one head to words 1 to n."""
    cdef Runs runs
    cdef Py_ssize_t lane
    for lane in range(LANES):
        runs.first[lane] = group.first_cell[lane] + head * (p.width or group.length[lane] + 1) + 1
        runs.count[lane] = group.length[lane] if head <= group.length[lane] else 0
    runs.least = 0
    return runs


cdef vector load_arcs(Chart* c, const Problem* p, Group* group) noexcept nogil:
    """Fills `arcs`, and `shifts`, which go into the offset. Returns a validity check."""
    cdef Py_ssize_t head, word, n = group.longest
    cdef vector check = splat(-INFINITY)
    cdef vector* shifts = c.shifts
    cdef vector* row
    cdef Runs runs
    c.stride = (n + 1) | 1  # odd, so that a column spreads over the cache's sets
    fill(shifts, n + 1, splat(-INFINITY))
    for head in range(n + 1):
        runs, row = head_runs(p, group, head), c.arcs + head * c.stride
        gather(row + 1, n, p.scores, p.allowed, &runs)
        row[0] = row[head] = splat(-INFINITY)
        for word in range(1, n + 1):
            shifts[word], check = maximum(shifts[word], row[word]), check + row[word]
    for word in range(n + 1):
        shifts[word] = if_possible(shifts[word], shifts[word], splat(0))
        add_offset(group, shifts[word], 1.0)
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
            spans[s * stride + t] = spans[s * stride + t] - c.shifts[t] + facing
            spans[t * stride + s] = spans[t * stride + s] - c.shifts[s] + facing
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
                tops[lane] -= 2
                head, end = tops[lane][0], tops[lane][1]
                word = <int>lanes(c.by_half + head * stride + end)[lane]
                out[lane][word - 1] = head
                s, t = min(head, word), max(head, word)
                r = <int>lanes(c.by_facing + s * stride + t)[lane]
                tops[lane] = push_half(push_half(push_half(tops[lane], word, end), s, r), t, r + 1)


# Sums run on exponentials. Rather than let a weight underflow, they raise it by a floor, so every inside
# weight is an upper bound. The outside pass then tells exactly what share of Z the floors account for.

cdef inline double floor_weight() noexcept nogil:
    return 64 * TINY


cdef struct Strip:
    # Entry [i, r] of TILE neighbouring rows, or columns, of a chart is first[i * across + r * along].
    const vector* first
    Py_ssize_t across, along


cdef inline Strip rows(const Chart* c, const vector* chart, Py_ssize_t i, Py_ssize_t r) noexcept nogil:
    return Strip(chart + i * c.stride + r, c.stride, 1)


cdef inline Strip columns(const Chart* c, const vector* chart, Py_ssize_t i, Py_ssize_t r) noexcept nogil:
    return Strip(chart + r * c.stride + i, 1, c.stride)


cdef inline void multiply_strips(
    vector* tile, bint adding, Strip starts, Strip ends, Py_ssize_t depth
) noexcept nogil:
    """tile[s, t] becomes, or gains, the sum over r < depth of starts[s, r] * ends[t, r]."""
    cdef vector totals[TILE][TILE]
    cdef vector start
    cdef Py_ssize_t _, s, t
    for s in range(TILE):
        for t in range(TILE):
            totals[s][t] = tile[s * TILE + t] if adding else splat(0)
    for _ in range(depth):
        for s in range(TILE):
            start = starts.first[s * starts.across]
            for t in range(TILE):
                totals[s][t] = multiply_add(start, ends.first[t * ends.across], totals[s][t])
        starts.first, ends.first = starts.first + starts.along, ends.first + ends.along
    for s in range(TILE):
        for t in range(TILE):
            tile[s * TILE + t] = totals[s][t]


cdef inline void set_products(vector* tile, Strip starts, Strip ends, Py_ssize_t depth) noexcept nogil:
    multiply_strips(tile, False, starts, ends, depth)


cdef inline void add_products(vector* tile, Strip starts, Strip ends, Py_ssize_t depth) noexcept nogil:
    multiply_strips(tile, True, starts, ends, depth)


cdef vector inside(Chart* c, const Problem* p, const Group* group) noexcept nogil:
    """Fills the chart as if each arc's weight were multiplied by a gain, which it returns.

    It goes up two diagonals of tiles at a time, and then looks at the range of the weights.
    """
    cdef vector gain = splat(1), peak, widest
    cdef Py_ssize_t band, t, end, tiles = pieces(group.longest + 1, TILE)
    for t in range(group.longest + 1):
        c.halves[t * c.stride + t] = c.floors[t] = splat(1)
    for band in range(pieces(tiles, 2)):
        peak = splat(0)
        for end in range(2 * band, tiles):
            inside_tile(c, p, group, (end - 2 * band) * TILE, end * TILE, gain)
            if end > 2 * band:
                widest = inside_tile(c, p, group, (end - 2 * band - 1) * TILE, end * TILE, gain)
                peak = maximum(peak, if_longer(group, (end + 1) * TILE - 2, widest, peak))
        gain = gain * rescale(c, group, 2 * (band + 1) * TILE - 1, peak)
    return gain


cdef vector inside_tile(
    Chart* c, const Problem* p, const Group* group, Py_ssize_t first_s, Py_ssize_t first_t, vector gain
) noexcept nogil:
    """Returns `facing` for the widest span.

    A single root must not head anything before its arc, so the root's halves go in the unused halves[t, 0].
    """
    cdef vector floor = splat(floor_weight()), zero = splat(0), facing = zero, left, right, left_arc, right_arc
    cdef vector facings[TILE * TILE]
    cdef vector lefts[TILE * TILE]
    cdef vector rights[TILE * TILE]
    cdef Py_ssize_t s, t, r, at, gap = first_s + TILE, depth = max(first_t - gap, 0), stride = c.stride
    cdef vector* spans = c.spans
    cdef vector* halves = c.halves
    # The terms whose r lies between the starts and the ends need nothing from this tile.
    set_products(facings, rows(c, halves, first_s, gap), rows(c, halves, first_t, gap + 1), depth)
    set_products(lefts, columns(c, halves, first_s, gap), rows(c, spans, first_t, gap), depth)
    set_products(rights, rows(c, spans, first_s, gap), columns(c, halves, first_t, gap), depth)
    for t in range(first_t, min(first_t + TILE, group.longest + 1)):
        for s in range(min(t, gap) - 1, first_s - 1, -1):
            fetch_for_span(&group.next_scores, s, t)
            at = (s - first_s) * TILE + t - first_t
            facing, left, right = facings[at] + halves[t * stride + s + 1], lefts[at] + floor, rights[at] + floor
            r = s + 1 if s + 1 < gap else first_t
            while s < r < t:
                facing = multiply_add(halves[s * stride + r], halves[t * stride + r + 1], facing)
                left = multiply_add(spans[t * stride + r], halves[r * stride + s], left)
                right = multiply_add(spans[s * stride + r], halves[r * stride + t], right)
                r += 1 + depth * (r + 1 == gap)
            left_arc = maximum(exponential(c.arcs[t * stride + s] - c.shifts[s]), floor)
            right_arc = maximum(exponential(c.arcs[s * stride + t] - c.shifts[t]), floor)
            c.arcs[t * stride + s], c.arcs[s * stride + t] = left_arc, right_arc
            left_arc = multiply_add(left_arc, facing * gain, floor)
            right_arc = multiply_add(right_arc, facing * gain, floor)
            spans[t * stride + s], spans[s * stride + t] = left_arc, right_arc
            left, right = left + left_arc, right + right_arc
            halves[t * stride + s] = left if s else right
            halves[s * stride + t] = right if s or not p.single_root else zero
    return facing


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
    cdef vector seed = splat(1) / total, leak = splat(0)
    cdef Py_ssize_t start, end
    for end in range(group.longest // TILE, -1, -1):
        for start in range(end + 1):
            leak = leak + outside_tile(c, p, group, start * TILE, end * TILE, seed, gain, &output)
    return leak


cdef vector outside_tile(
    Chart* c, const Problem* p, const Group* group, Py_ssize_t first_s, Py_ssize_t first_t, vector seed,
    vector gain, const Lookahead* output,
) noexcept nogil:
    cdef vector zero = splat(0), floor = splat(floor_weight()), per_floor = splat(1 / floor_weight())
    cdef vector left, right, left_span, right_span, left_arc, right_arc, floors, leak = zero
    cdef vector lefts[TILE * TILE]
    cdef vector rights[TILE * TILE]
    cdef vector left_spans[TILE * TILE]
    cdef vector right_spans[TILE * TILE]
    cdef Py_ssize_t s, t, r, at, stride = c.stride
    cdef Py_ssize_t past = min(first_t + TILE, group.longest + 1), after = group.longest + 1 - past
    cdef vector* spans = c.spans
    cdef vector* halves = c.halves
    cdef vector* by_half = c.by_half
    cdef vector* by_facing = c.by_facing
    # First the terms whose r lies after all the ends, or before all the starts.
    set_products(rights, rows(c, by_facing, first_s, past), columns(c, halves, first_t + 1, past), after)
    add_products(rights, columns(c, spans, first_s, 0), columns(c, by_half, first_t, 0), first_s)
    set_products(lefts, columns(c, by_half, first_s, past), columns(c, spans, first_t, past), after)
    add_products(lefts, columns(c, halves, first_s - 1, 0), columns(c, by_facing, first_t, 0), first_s)
    set_products(right_spans, rows(c, by_half, first_s, past), rows(c, halves, first_t, past), after)
    set_products(left_spans, rows(c, halves, first_s, 0), rows(c, by_half, first_t, 0), first_s)
    for t in range(past - 1, first_t - 1, -1):
        for s in range(first_s, min(first_s + TILE, t)):
            fetch_for_span(output, s, t)
            at = (s - first_s) * TILE + t - first_t
            left, right, left_span, right_span = lefts[at], rights[at], left_spans[at], right_spans[at]
            for r in range(t + 1, past):
                right = multiply_add(by_facing[s * stride + r], halves[r * stride + t + 1], right)
                left = multiply_add(by_half[r * stride + s], spans[r * stride + t], left)
                right_span = multiply_add(by_half[s * stride + r], halves[t * stride + r], right_span)
            for r in range(first_s, s):
                left = multiply_add(halves[r * stride + s - 1], by_facing[r * stride + t], left)
                right = multiply_add(spans[r * stride + s], by_half[r * stride + t], right)
                left_span = multiply_add(halves[s * stride + r], by_half[t * stride + r], left_span)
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
    cdef vector check = load_arcs(c, p, group), zero = splat(0), total = splat(1), leak, accepted, error
    cdef vector gain = inside(c, p, group)
    cdef vector* sums = c.shifts
    cdef vector* row
    cdef Runs runs
    for word in range(max(group.shortest, 1), n + 1):
        total = if_ends_at(group, word, c.halves[word * c.stride], total)
    for lane in range(group.count):
        group.offset[lane] += log(lanes(&total)[lane]) - group.length[lane] * log(lanes(&gain)[lane])
    leak = outside(c, p, group, total, gain, own_cells(group, cells)) * splat(2 * floor_weight())
    accepted = if_valid(check, splat(EPSILON) - leak, zero)
    fill(sums, n + 1, splat(-1))
    for head in range(n + 1):
        row = c.arcs + head * c.stride
        row[head] = zero
        for word in range(1, n + 1):
            sums[word] = sums[word] + row[word]
            # An arc in no tree owes its whole marginal to the floors, so this makes it exactly zero.
            row[word] = if_greater(row[word], leak, row[word] * group.weights, zero)
        if cells.itemsize:
            runs = head_runs(p, group, head)
            scatter(row + 1, n, cells, &runs)
    # Gradients can underflow too; then a word's heads no longer add up to 1.
    for word in range(1, n + 1):
        error = if_longer(group, word - 1, sums[word] * sums[word], zero)
        accepted = if_greater(splat(4e4 * EPSILON * EPSILON), error, accepted, zero)
    report(group, accepted, values)
    for lane in range(group.count if cells.itemsize else 0):
        if values[group.sentence[lane]] != values[group.sentence[lane]]:
            erase(p, group.sentence[lane], cells)


cdef void erase(const Problem* p, Py_ssize_t sentence, Array cells) noexcept nogil:
    """The next kernel expects a declined sentence's marginals to be zero."""
    cdef Py_ssize_t i
    for i in range((p.lengths[sentence] + 1) * row_size(p, sentence)):
        put(cells, p.first_cells[sentence] + i, 0.0)
