# Entropy, max-marginals and samples of chains, for lanes.pxi.


cdef int allocate_entropy(Lattice* c, Scratch scratch, const Problem* p, Py_ssize_t tokens) except -1:
    cdef Py_ssize_t i, size = tokens * c.states + LANES
    c.marginals, c.kept = scratch.vectors(size), scratch.vectors(size)
    if c.onward:
        c.scored = lanes(scratch.vectors(transition_count(p) // LANES + 1))
        for i in range(transition_count(p)):
            c.scored[i] = <real>(c.onward[i] * log(c.onward[i]) if c.onward[i] > 0 else 0.0)
    return 0


cdef void chain_entropy(const Lattice* c, const Problem* p, Group* group, double* values) noexcept nogil:
    """The log partition function less the expected score, both as shifted."""
    cdef Py_ssize_t t, i, past, labels = c.labels, states = c.states
    cdef vector final, check = load_scores(c, p, group), accepted, expected, total = splat(0)
    cdef Operands o = Operands(c.row, NULL, NULL, 1, c.pasts, labels, labels)
    for i in range(group.longest * states):
        c.kept[i] = maximum(c.scores[i], splat(lowest_exponent()))
    clear_offsets(group)
    accepted = sum_forward(c, group, check, &final)
    backward(c, group, final, own_cells(group, Array(NULL, 0)))
    for t in range(group.longest):
        expected = splat(0)
        for i in range(t * states, (t + 1) * states):
            expected = multiply_add(c.marginals[i], c.kept[i], expected)
        for past in range(c.pasts if t >= c.first_matrix_step else 0):
            o.row, o.table = c.prefixes + (t - 1) * states + past, c.scored + past * labels * labels
            weigh(c, &o)
            for i in range(labels):
                expected = multiply_add(c.row[i], c.scores[t * states + past * labels + i], expected)
        expected = if_longer(group, t, expected, splat(0))
        add_offset(group, expected, -1.0)
        total = total + expected
    report(group, if_little_cancels(group, total, accepted), values)


cdef double lowest_shared_score(const Lattice* c, const Problem* p) noexcept nogil:
    """Of the transitions, starts and ends that are not forbidden, as shifted."""
    return min(
        lowest_of(p.transitions, transition_count(p), c.transition_shift),
        lowest_of(p.start, p.labels, c.start_shift),
        lowest_of(p.end, p.labels, c.end_shift),
    )


cdef inline double lowest_of(Array scores, Py_ssize_t count, double shift) noexcept nogil:
    cdef double lowest = shift
    cdef Py_ssize_t i
    for i in range(count if scores.itemsize else 0):
        if get(scores, i) > -INFINITY:
            lowest = min(lowest, get(scores, i))
    return max(lowest - shift, -1 / TINY)


cdef void chain_max_marginals(
    const Lattice* c, const Problem* p, Group* group, double lowest_shared, double* values, double* cells
) noexcept nogil:
    """Viterbi from both ends. Turns `prefixes` into what the best path through each state loses."""
    cdef Py_ssize_t t, i, past, labels = c.labels, states = c.states
    cdef vector check = load_scores(c, p, group) + depth_check(splat(lowest_shared)), top
    cdef vector* suffixes = c.row
    cdef vector* here
    cdef vector* scores
    cdef Operands o = Operands(NULL, NULL, NULL, c.pasts, 1, labels, labels)
    cdef Lookahead output = own_cells(group, Array(cells, sizeof(double)))
    for i in range(group.longest * states):
        check = check + depth_check(c.scores[i])
    viterbi(c, group, check, True, values)
    for t in range(group.longest - 1, -1, -1):
        here, scores, top = c.prefixes + t * states, c.scores + t * states, splat(-INFINITY)
        for i in range(states):
            fetch(&output, 2 * (t * states + i))
            suffixes[i] = if_longer(group, t + 1, suffixes[i], splat(0))
            here[i] = here[i] + suffixes[i]
            top = maximum(top, here[i])
        for i in range(states):
            here[i], scores[i] = here[i] - top, scores[i] + (suffixes[i] - top)
        for past in range(c.pasts if t else 0):
            if t >= c.first_matrix_step:
                o.out, o.row, o.table = suffixes + past, scores + past * labels, c.backward + past * labels * labels
                best_product(c, &o)
            else:
                top = greatest(scores + past * labels, labels, 1)
                for i in range(labels):
                    suffixes[i * c.pasts + past] = top
        for i in range(labels if c.pasts > 1 else 0):
            c.emissions[t * labels + i] = greatest(here + i, labels, labels)
    cdef Runs runs = token_runs(group, labels, 1)
    scatter_scores(c.emissions if c.pasts > 1 else c.prefixes, group, cells, &runs)


cdef vector draw_earlier(
    const Lattice* c, Py_ssize_t t, const int* pasts, const int* labels, vector uniforms
) noexcept nogil:
    """For each lane's state [past, label] at token t, the i of the state [i, past] before it."""
    cdef const vector* before = c.prefixes + (t - 1) * c.states
    cdef Py_ssize_t i, lane
    cdef Runs runs
    if t >= c.first_matrix_step:
        for lane in range(LANES):
            runs.first[lane] = (pasts[lane] * c.labels + labels[lane]) * c.labels
            runs.count[lane] = runs.least = c.labels + LANES  # the table has room to read past a row
        gather(c.row, c.labels, Array(c.backward, sizeof(real)), NULL, &runs)
    else:
        fill(c.row, c.labels, splat(1))
    for i in range(c.labels):
        if c.pasts == 1:
            c.row[i] = c.row[i] * before[i]
        else:
            for lane in range(LANES):
                lanes(c.row + i)[lane] *= lanes(before + i * c.labels + pasts[lane])[lane]
    return draw(c.row, c.labels, uniforms, c.row)


cdef void draw_paths(
    const Lattice* c, const Problem* p, const Group* group, uint64_t* random_states, int64_t* structures
) noexcept nogil:
    """After `forward`, draws a path in each lane, from its end."""
    cdef Py_ssize_t t, lane
    cdef vector uniforms = splat(0), earlier = splat(0), last = splat(0)
    cdef int pasts[LANES]
    cdef int labels[LANES]
    cdef int state
    for lane in range(LANES):
        pasts[lane] = labels[lane] = 0
    for t in range(group.longest - 1, -1, -1):
        for lane in range(group.count):
            if t < group.length[lane]:
                lanes(&uniforms)[lane] = <real>uniform(random_states + lane)
        if t + 1 < group.longest:
            earlier = draw_earlier(c, t + 1, pasts, labels, uniforms)
        if t + 1 >= group.shortest:
            last = draw(c.prefixes + t * c.states, c.states, uniforms, c.row)
        for lane in range(group.count):
            if t >= group.length[lane]:
                continue
            if t + 1 == group.length[lane]:
                state = <int>lanes(&last)[lane]
                pasts[lane], labels[lane] = state // <int>c.labels, state % <int>c.labels
            elif c.pasts > 1:
                pasts[lane], labels[lane] = <int>lanes(&earlier)[lane], pasts[lane]
            else:
                labels[lane] = <int>lanes(&earlier)[lane]
            structures[p.first_words[group.sentence[lane]] + t] = labels[lane]
