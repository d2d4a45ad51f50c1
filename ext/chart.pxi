# The chart of projective trees (Eisner, 1996), for lanes.pxi. With position 0 the root, and s < t:
#
#   facing(s, t) = sum over s <= r < t of halves[s, r] * halves[t, r + 1]
#   spans[h, d]  = arcs[h, d] * facing, for the arc from h to d in either direction
#   halves[h, e] = sum over d from e to beside h of spans[h, d] * halves[d, e]: all that h heads, as far as e
#
# "Sum" and "*" are max and + unless `summing`. A single root must not head anything before its arc, so the
# root's halves go in the unused halves[t, 0]: the trees of n words are halves[n, 0].

cdef enum:
    TILE = 4  # the chart is filled TILE starts by TILE ends at a time, so that each entry loaded is used TILE times


cdef struct Chart:
    Py_ssize_t stride
    bint is_flat  # whether each lane's whole matrix of scores is laid out as the chart is
    vector* arcs  # scores; for sums, later their exponentials; after an outside pass, its result
    vector* shifts  # [word]: its best score, subtracted from every arc into it
    vector* spans
    vector* halves
    vector* by_half  # the outside score of each half, or the gradient of log Z by its weight
    vector* by_facing  # [s, t]: likewise
    vector* floors  # [width]: how many floors have been added to a weight, in its present scale
    vector* kept  # the shifted scores, if they are needed after `arcs` has changed; or NULL


cdef inline Py_ssize_t chart_size(Py_ssize_t words) noexcept nogil:
    return (words + TILE) * (words + TILE) + LANES


cdef int allocate_chart(Chart* c, Scratch scratch, Py_ssize_t words, bint with_outside) except -1:
    cdef Py_ssize_t size = chart_size(words)
    c.arcs, c.halves, c.shifts = scratch.vectors(size), scratch.vectors(size), scratch.vectors(words + 1)
    c.spans, c.kept = c.arcs, NULL
    if with_outside:
        c.spans, c.by_half, c.by_facing = scratch.vectors(size), scratch.vectors(size), scratch.vectors(size)
        c.floors = scratch.vectors(words + 1)
    return 0


cdef inline Runs head_runs(const Problem* p, const Group* group, Py_ssize_t head) noexcept nogil:
    """The arcs from one head to words 1 to n."""
    cdef Runs runs
    cdef Py_ssize_t lane
    for lane in range(LANES):
        runs.first[lane] = group.first_cell[lane] + head * (p.width or group.length[lane] + 1) + 1
        runs.count[lane] = group.length[lane] if head <= group.length[lane] else 0
    return with_least(runs)


cdef inline Runs matrix_runs(const Group* group) noexcept nogil:
    cdef Runs runs
    cdef Py_ssize_t lane
    for lane in range(LANES):
        runs.first[lane] = group.first_cell[lane]
        runs.count[lane] = (group.length[lane] + 1) * (group.length[lane] + 1) if group.length[lane] else 0
    return with_least(runs)


cdef inline Runs with_least(Runs runs) noexcept nogil:
    cdef Py_ssize_t lane
    runs.least = runs.count[0]
    for lane in range(LANES):
        runs.least = min(runs.least, runs.count[lane])
    return runs


cdef vector load_arcs(Chart* c, const Problem* p, Group* group) noexcept nogil:
    """Fills `arcs`, and `shifts`, which go into the offset. Returns a validity check."""
    cdef Py_ssize_t head, word, n = group.longest
    cdef vector check = splat(-INFINITY)
    cdef vector* shifts = c.shifts
    cdef vector* row
    cdef Runs runs
    # A column must spread over the cache's sets, as it does best with an odd stride.
    c.is_flat = group.shortest == n and p.width in (0, n + 1) and (n + 1) % 16 != 0
    c.stride = n + 1 if c.is_flat else (n + 1) | 1
    if c.is_flat:
        runs = matrix_runs(group)
        gather(c.arcs, c.stride * c.stride, p.scores, p.allowed, &runs)
    fill(shifts, n + 1, splat(-INFINITY))
    for head in range(n + 1):
        row = c.arcs + head * c.stride
        if not c.is_flat:
            runs = head_runs(p, group, head)
            gather(row + 1, n, p.scores, p.allowed, &runs)
        row[0] = row[head] = splat(-INFINITY)
        for word in range(1, n + 1):
            shifts[word], check = maximum(shifts[word], row[word]), check + row[word]
    for word in range(n + 1):
        shifts[word] = if_possible(shifts[word], shifts[word], splat(0))
        add_offset(group, shifts[word], 1.0)
    return check


cdef inline void fetch_for_tile(const Lookahead* ahead, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Over all its tiles, this asks for the whole of each lane's matrix."""
    cdef Py_ssize_t lane, line, size = 2 * TILE * TILE * sizeof(real), first = (end * (end + 1) // 2 + start) * size
    for lane in range(LANES):
        for line in range(size // 64):
            prefetch(ahead.first[lane] + first + 64 * line)


cdef inline vector no_weight(bint summing) noexcept nogil:
    return splat(0 if summing else -INFINITY)


cdef inline vector with_term(vector total, vector a, vector b, bint summing) noexcept nogil:
    return multiply_add(a, b, total) if summing else maximum(total, a + b)


cdef struct Strip:
    # Entry [i, r] of TILE neighbouring rows, or columns, of a chart is first[i * across + r * along].
    const vector* first
    Py_ssize_t across, along


cdef inline Strip rows(const Chart* c, const vector* chart, Py_ssize_t i, Py_ssize_t r) noexcept nogil:
    return Strip(chart + i * c.stride + r, c.stride, 1)


cdef inline Strip columns(const Chart* c, const vector* chart, Py_ssize_t i, Py_ssize_t r) noexcept nogil:
    return Strip(chart + r * c.stride + i, 1, c.stride)


cdef struct Strips:
    # Their product has, at [s, t], the sum over r < depth of starts[s, r] * ends[t, r].
    Strip starts, ends
    Py_ssize_t depth


cdef inline Py_ssize_t part_height() noexcept nogil:
    """The rows of a tile that fit in the registers. Only AVX-512 has enough for all."""
    return TILE if sizeof(vector) == 64 else TILE // 2


cdef inline void add_product(vector* totals, Strips o, Py_ssize_t first_row, bint summing) noexcept nogil:
    cdef const vector* starts = o.starts.first + first_row * o.starts.across
    cdef const vector* ends = o.ends.first
    cdef Py_ssize_t _, s, t
    for _ in range(o.depth):
        for s in range(part_height()):
            for t in range(TILE):
                totals[s * TILE + t] = with_term(
                    totals[s * TILE + t], starts[s * o.starts.across], ends[t * o.ends.across], summing
                )
        starts, ends = starts + o.starts.along, ends + o.ends.along


cdef inline void sum_of_products(vector* tile, Strips first, Strips second, bint summing) noexcept nogil:
    cdef vector totals[TILE * TILE]
    cdef Py_ssize_t part, i
    for part in range(TILE // part_height()):
        for i in range(part_height() * TILE):
            totals[i] = no_weight(summing)
        add_product(totals, first, part * part_height(), summing)
        add_product(totals, second, part * part_height(), summing)
        for i in range(part_height() * TILE):
            tile[part * part_height() * TILE + i] = totals[i]


cdef inline void one_product(vector* tile, Strips strips, bint summing) noexcept nogil:
    sum_of_products(tile, strips, Strips(strips.starts, strips.ends, 0), summing)


cdef struct InnerTile:
    vector facing[TILE * TILE]
    vector left[TILE * TILE]
    vector right[TILE * TILE]


cdef inline void far_inner_terms(
    InnerTile* tile, const Chart* c, Py_ssize_t s, Py_ssize_t t, bint summing
) noexcept nogil:
    """For the tile from s and t, the terms whose r lies between the starts and the ends. They need nothing from it."""
    cdef Py_ssize_t r = s + TILE
    one_product(tile.facing, Strips(rows(c, c.halves, s, r), rows(c, c.halves, t, r + 1), t - r), summing)
    one_product(tile.left, Strips(columns(c, c.halves, s, r), rows(c, c.spans, t, r), t - r), summing)
    one_product(tile.right, Strips(rows(c, c.spans, s, r), columns(c, c.halves, t, r), t - r), summing)


cdef inline double floor_weight() noexcept nogil:
    """What inside_outside.pxi adds to a weight, rather than let it underflow."""
    return 64 * TINY


cdef struct Pass:
    # What stays the same from tile to tile.
    Chart chart
    const Group* group
    bint single_root
    vector gain, seed
    const Lookahead* ahead


cdef struct Column:
    # The sums so far of the spans from a tile's starts to one end.
    vector facing[TILE]
    vector left[TILE]
    vector right[TILE]


cdef inline void add_terms(
    Column* sums, const Chart* c, Py_ssize_t first_s, Py_ssize_t starts, Py_ssize_t r, Py_ssize_t t, bint summing
) noexcept nogil:
    """Adds the terms of r to the sums of the first so many starts."""
    cdef Py_ssize_t i, stride = c.stride
    cdef vector after = c.halves[t * stride + r + 1], arc = c.spans[t * stride + r], half = c.halves[r * stride + t]
    for i in range(starts):
        sums.facing[i] = with_term(sums.facing[i], c.halves[(first_s + i) * stride + r], after, summing)
        sums.left[i] = with_term(sums.left[i], c.halves[r * stride + first_s + i], arc, summing)
        sums.right[i] = with_term(sums.right[i], c.spans[(first_s + i) * stride + r], half, summing)


cdef inline void finish_span(
    const Pass* p, Column* sums, Py_ssize_t first_s, Py_ssize_t i, Py_ssize_t t, bint summing
) noexcept nogil:
    """Fills the entries of a column's span i, and adds its terms to the wider ones."""
    cdef const Chart* c = &p.chart
    cdef Py_ssize_t s = first_s + i, to_left = t * c.stride + s, to_right = s * c.stride + t
    cdef vector left, right, floor = splat(floor_weight())
    if summing:
        sums.facing[i] = sums.facing[i] + c.halves[to_left + 1]
        left = multiply_add(c.arcs[to_left] * p.gain, sums.facing[i], floor)
        right = multiply_add(c.arcs[to_right] * p.gain, sums.facing[i], floor)
        c.spans[to_left], c.spans[to_right] = left, right
        left, right = (sums.left[i] + floor) + left, (sums.right[i] + floor) + right
    else:
        sums.facing[i] = maximum(sums.facing[i], c.halves[to_left + 1])
        left, right = c.arcs[to_left] - c.shifts[s] + sums.facing[i], c.arcs[to_right] - c.shifts[t] + sums.facing[i]
        c.spans[to_left], c.spans[to_right] = left, right
        left, right = maximum(sums.left[i], left), maximum(sums.right[i], right)
    if i == 0 and s == 0:
        left, right = right, no_weight(summing) if p.single_root else right
    c.halves[to_left], c.halves[to_right] = left, right
    add_terms(sums, c, first_s, i, s, t, summing)


cdef inline vector fill_tile(const Pass* p, Py_ssize_t start, Py_ssize_t end, bint summing) noexcept nogil:
    """Fills a tile once those of narrower spans are done. Returns `facing` for its widest span."""
    cdef Py_ssize_t i, r, t, first_s = start * TILE, first_t = end * TILE
    cdef InnerTile far
    cdef Column sums
    fetch_for_tile(p.ahead, start, end)
    far_inner_terms(&far, &p.chart, first_s, first_t, summing)
    for t in range(first_t, min(first_t + TILE, p.group.longest + 1)):
        for i in range(TILE):
            r = i * TILE + t - first_t
            sums.facing[i], sums.left[i], sums.right[i] = far.facing[r], far.left[r], far.right[r]
        for r in range(first_t, t if start < end else 0):
            add_terms(&sums, &p.chart, first_s, TILE, r, t, summing)
        # Written out, so that the sums stay in registers.
        if first_s + 3 < t:
            finish_span(p, &sums, first_s, 3, t, summing)
        if first_s + 2 < t:
            finish_span(p, &sums, first_s, 2, t, summing)
        if first_s + 1 < t:
            finish_span(p, &sums, first_s, 1, t, summing)
        if first_s < t:
            finish_span(p, &sums, first_s, 0, t, summing)
    return sums.facing[0]


cdef struct OuterTile:
    # What lies outside each span's two halves, and outside its two arcs.
    vector left[TILE * TILE]
    vector right[TILE * TILE]
    vector left_span[TILE * TILE]
    vector right_span[TILE * TILE]


cdef inline void far_outer_terms(
    OuterTile* tile, const Chart* c, Py_ssize_t s, Py_ssize_t t, Py_ssize_t past, Py_ssize_t after, bint summing
) noexcept nogil:
    """For the tile from s and t, the terms whose r lies after all the ends, or before all the starts."""
    sum_of_products(
        tile.right,
        Strips(rows(c, c.by_facing, s, past), columns(c, c.halves, t + 1, past), after),
        Strips(columns(c, c.spans, s, 0), columns(c, c.by_half, t, 0), s),
        summing,
    )
    sum_of_products(
        tile.left,
        Strips(columns(c, c.by_half, s, past), columns(c, c.spans, t, past), after),
        Strips(columns(c, c.halves, s - 1, 0), columns(c, c.by_facing, t, 0), s),
        summing,
    )
    one_product(tile.right_span, Strips(rows(c, c.by_half, s, past), rows(c, c.halves, t, past), after), summing)
    one_product(tile.left_span, Strips(rows(c, c.halves, s, 0), rows(c, c.by_half, t, 0), s), summing)


cdef inline vector finish_outside(
    const Pass* p, const OuterTile* tile, Py_ssize_t first_s, Py_ssize_t i, Py_ssize_t t, Py_ssize_t j, Py_ssize_t past,
    bint summing,
) noexcept nogil:
    """For span [i, j] of a tile. Returns the share of Z that comes from its floors, in units of the floor."""
    cdef const Chart* c = &p.chart
    cdef Py_ssize_t k, r, s = first_s + i, stride = c.stride, to_left = t * stride + s, to_right = s * stride + t
    cdef vector left = tile.left[i * TILE + j], left_span = tile.left_span[i * TILE + j]
    cdef vector right = tile.right[i * TILE + j], right_span = tile.right_span[i * TILE + j]
    cdef vector left_arc = c.arcs[to_left], right_arc = c.arcs[to_right]
    cdef vector floors, floor = splat(floor_weight()), per_floor = splat(1 / floor_weight())
    for r in range(past - 1, t, -1):
        right = with_term(right, c.by_facing[s * stride + r], c.halves[r * stride + t + 1], summing)
        left = with_term(left, c.by_half[r * stride + s], c.spans[r * stride + t], summing)
        right_span = with_term(right_span, c.by_half[s * stride + r], c.halves[t * stride + r], summing)
    for k in range(i):
        r = first_s + k
        left = with_term(left, c.halves[r * stride + s - 1], c.by_facing[r * stride + t], summing)
        right = with_term(right, c.spans[r * stride + s], c.by_half[r * stride + t], summing)
        left_span = with_term(left_span, c.halves[s * stride + r], c.by_half[t * stride + r], summing)
    if s == 0:
        left = no_weight(summing)
        right = if_ends_at(p.group, t, p.seed, no_weight(summing) if p.single_root else right)
    c.by_half[to_left], c.by_half[to_right] = left, right
    if not summing:
        left_span, right_span = maximum(left_span, left), maximum(right_span, right)
        c.by_facing[to_right] = maximum(left_span + (left_arc - c.shifts[s]), right_span + (right_arc - c.shifts[t]))
        c.arcs[to_left], c.arcs[to_right] = left_span + c.spans[to_left], right_span + c.spans[to_right]
        return splat(0)
    left_span, right_span, floors = left_span + left, right_span + right, c.floors[t - s]
    c.by_facing[to_right] = multiply_add(left_span, left_arc, right_span * right_arc) * p.gain
    c.arcs[to_left], c.arcs[to_right] = left_span * c.spans[to_left], right_span * c.spans[to_right]
    # An arc whose own weight is the floor owes all of its span's weight to that.
    return (
        (left + right) * floors
        + left_span * if_greater(left_arc, floor, floors, c.spans[to_left] * per_floor)
        + right_span * if_greater(right_arc, floor, floors, c.spans[to_right] * per_floor)
    )


cdef inline vector outside(const Pass* p, bint summing) noexcept nogil:
    """Turns `arcs` into marginals, or max-marginals. Returns the sum of what `finish_outside` does."""
    cdef OuterTile tile
    cdef vector leak = splat(0)
    cdef Py_ssize_t start, end, first_s, past, t, j, n = p.group.longest
    for end in range(n // TILE, -1, -1):
        past = min((end + 1) * TILE, n + 1)
        for start in range(end + 1):
            first_s = start * TILE
            fetch_for_tile(p.ahead, start, end)
            far_outer_terms(&tile, &p.chart, first_s, end * TILE, past, n + 1 - past, summing)
            for t in range(past - 1, end * TILE - 1, -1):
                j = t - end * TILE
                if first_s < t:
                    leak = leak + finish_outside(p, &tile, first_s, 0, t, j, past, summing)
                if first_s + 1 < t:
                    leak = leak + finish_outside(p, &tile, first_s, 1, t, j, past, summing)
                if first_s + 2 < t:
                    leak = leak + finish_outside(p, &tile, first_s, 2, t, j, past, summing)
                if first_s + 3 < t:
                    leak = leak + finish_outside(p, &tile, first_s, 3, t, j, past, summing)
    return leak
