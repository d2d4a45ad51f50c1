# The best projective trees, and how trees are read from a chart, for lanes.pxi.


cdef vector eisner(const Chart* c, const Problem* p, Group* group, vector check, double* values) noexcept nogil:
    """Fills the loaded chart and reports the best scores. Returns them as the chart has them, shifted."""
    cdef Pass inward = Pass(c[0], group, p.single_root, splat(0), splat(0), &group.next_scores)
    cdef vector total = splat(0)
    cdef Py_ssize_t t, start, end
    for t in range(group.longest + 1):
        c.halves[t * c.stride + t] = splat(0)
    for end in range(group.longest // TILE + 1):
        for start in range(end, -1, -1):
            fill_tile(&inward, start, end, False)
    for t in range(group.shortest, group.longest + 1):
        total = if_ends_at(group, t, c.halves[t * c.stride], total)
    add_offset(group, total, 1.0)
    report(group, if_valid(check, total - splat(deepest_exact_score()), splat(0)), values)
    return total


cdef inline Terms half_terms(const Chart* c, Py_ssize_t lane, Py_ssize_t head, Py_ssize_t end) noexcept nogil:
    """One for each word that may be the head's outermost dependent, from `first_dependent` on."""
    cdef Py_ssize_t first = first_dependent(head, end)
    return Terms(
        lanes(c.spans + head * c.stride + first) + lane, LANES,
        lanes(c.halves + first * c.stride + end) + lane, c.stride * LANES,
        max(head, end) - min(head, end),
    )


cdef inline Py_ssize_t first_dependent(Py_ssize_t head, Py_ssize_t end) noexcept nogil:
    return min(head + 1, end)


cdef inline Terms facing_terms(const Chart* c, Py_ssize_t lane, Py_ssize_t s, Py_ssize_t t) noexcept nogil:
    """One for each r from s on."""
    return Terms(
        lanes(c.halves + s * c.stride + s) + lane, LANES, lanes(c.halves + t * c.stride + s + 1) + lane, LANES, t - s
    )


cdef struct Span:
    int lane, first, second  # a half's head and end, or the s and t of two that face each other
    Span* next


cdef struct Agenda:
    # The spans that are still to be read.
    Span** halves  # [width]: a list
    Span** facing
    Span* spans  # room for more


cdef int allocate_agenda(Agenda* agenda, Scratch scratch, Py_ssize_t words) except -1:
    agenda.halves = <Span**>scratch.memory(2 * (words + 1) * sizeof(Span*))
    agenda.facing = agenda.halves + words + 1
    agenda.spans = <Span*>scratch.memory((2 * words * LANES + 1) * sizeof(Span))
    return 0


cdef inline void postpone(Agenda* agenda, Span** lists, int lane, int first, int second) noexcept nogil:
    """The list of width 0 is never read, so its spans need no room of their own."""
    cdef int width = max(first - second, second - first)
    agenda.spans[0] = Span(lane, first, second, lists[width])
    lists[width] = agenda.spans
    agenda.spans += width > 0


cdef inline int choose_term(Terms terms, uint64_t* random_states, int lane) noexcept nogil:
    return <int>(draw_term(terms, uniform(random_states + lane)) if random_states else best_term(terms))


cdef inline void read_trees(
    Chart c, const Problem* p, const Group* group, Agenda agenda, uint64_t* random_states, int64_t* heads
) noexcept nogil:
    """The best trees or, given a random state for each lane, trees drawn by weight.

    Each half that is not empty gives one word its head, and leaves three smaller halves. Finding the best terms
    again takes less than keeping track of them for every span. All the lanes' spans of one width are read in a
    row, so that the processor can foresee how long each loop is.
    """
    cdef int64_t* out[LANES]
    cdef const Span* span
    cdef int lane, width, word, r
    for width in range(group.longest + 1):
        agenda.halves[width] = agenda.facing[width] = NULL
    for lane in range(group.count):
        out[lane] = heads + p.first_words[group.sentence[lane]]
        postpone(&agenda, agenda.halves, lane, 0, <int>group.length[lane])
    for width in range(group.longest, 1, -1):
        span = agenda.halves[width]
        while span:
            lane, word = span.lane, <int>first_dependent(span.first, span.second)
            word += choose_term(half_terms(&c, lane, span.first, span.second), random_states, lane)
            out[lane][word - 1] = span.first
            postpone(&agenda, agenda.halves, lane, word, span.second)
            postpone(&agenda, agenda.facing, lane, min(span.first, word), max(span.first, word))
            span = span.next
        span = agenda.facing[width]
        while span:
            lane, r = span.lane, span.first
            r += choose_term(facing_terms(&c, lane, span.first, span.second), random_states, lane)
            postpone(&agenda, agenda.halves, lane, span.first, r)
            postpone(&agenda, agenda.halves, lane, span.second, r + 1)
            span = span.next
    span = agenda.halves[1] if group.longest else NULL
    while span:
        out[span.lane][span.second - 1] = span.first
        span = span.next


cdef void tree_max_marginals(Chart* c, const Problem* p, Group* group, double* values, double* cells) noexcept nogil:
    cdef Py_ssize_t head, word, n = group.longest
    cdef vector check = load_arcs(c, p, group), total
    cdef Lookahead output = own_cells(group, Array(cells, sizeof(double)))
    cdef Runs runs
    for head in range(n + 1):
        for word in range(1, n + 1):
            check = check + depth_check(c.arcs[head * c.stride + word] - c.shifts[word])
    total = eisner(c, p, group, check, values)
    cdef Pass outward = Pass(c[0], group, p.single_root, splat(0), splat(0) - total, &output)
    outside(&outward, False)
    for head in range(n + 1):
        runs = head_runs(p, group, head)
        scatter_scores(c.arcs + head * c.stride + 1, group, cells, &runs)
