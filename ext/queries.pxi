# What Python calls, for lanes.pxi.


cdef struct Call:
    # It lives on the stack, which aligns its vectors.
    Problem p
    const int64_t* sentences
    Py_ssize_t count, done, longest
    double* values
    Array weights
    Group group
    Lattice lattice
    Chart chart


cdef Scratch begin(Call* call, problem, sentences, values):
    call.p, call.weights, call.values = problem_of(problem), Array(NULL, 0), <double*>array_of(values).data
    call.sentences, call.count, call.done = <const int64_t*>array_of(sentences).data, len(sentences), 0
    call.longest = longest(&call.p, call.sentences, call.count)
    return borrow_scratch()


cdef int allocate(Call* call, Scratch scratch, bint summing, bint with_outside, bint expecting=False) except -1:
    if call.p.is_tree:
        return allocate_chart(&call.chart, scratch, call.longest, with_outside)
    return allocate_lattice(&call.lattice, scratch, &call.p, call.longest, summing, expecting)


cdef inline bint next_group(Call* call) noexcept nogil:
    if call.done >= call.count:
        return False
    form_group(&call.group, &call.p, call.sentences + call.done, call.count - call.done, call.weights)
    call.done += LANES
    return True


cdef Py_ssize_t finish(const Call* call, Scratch scratch) except -1:
    scratch.give_back()
    return count_failures(call.sentences, call.count, call.values)


cdef void find_best(Call* call, bint with_score) noexcept nogil:
    """Fills the group's chart or lattice with best scores."""
    cdef vector check
    if call.p.is_tree:
        check = load_arcs(&call.chart, &call.p, &call.group)
        eisner(&call.chart, &call.p, &call.group, check, call.values)
    else:
        check = load_scores(&call.lattice, &call.p, &call.group)
        viterbi(&call.lattice, &call.group, check, with_score, call.values)


def best(problem, sentences, values, structures):
    cdef Call call
    cdef Scratch scratch = begin(&call, problem, sentences, values)
    cdef int64_t* out = <int64_t*>array_of(structures).data
    cdef Agenda agenda
    allocate(&call, scratch, False, False)
    if call.p.is_tree:
        allocate_agenda(&agenda, scratch, call.longest)
    with nogil:
        while next_group(&call):
            find_best(&call, False)
            if call.p.is_tree:
                read_trees(call.chart, &call.p, &call.group, agenda, NULL, out)
            else:
                trace_back(&call.lattice, &call.p, &call.group, out)
    return finish(&call, scratch)


def sums(problem, sentences, values, weights, cells, details, transitions):
    cdef Call call
    cdef Scratch scratch = begin(&call, problem, sentences, values)
    cdef double* expected = <double*>array_of(transitions).data
    cdef Array to_cells = array_of(cells), to_details = array_of(details)
    cdef unsigned int mode
    call.weights = array_of(weights)
    allocate(&call, scratch, True, True, expected != NULL)
    with nogil:
        mode = flush_denormals()
        while next_group(&call):
            if call.p.is_tree:
                tree_sums(&call.chart, &call.p, &call.group, call.values, to_cells)
            else:
                forward_backward(&call.lattice, &call.p, &call.group, call.values, to_cells, to_details)
        if expected != NULL:
            add_expected_transitions(&call.lattice, &call.p, expected)
        restore_denormals(mode)
    return finish(&call, scratch)


def entropy(problem, sentences, values):
    cdef Call call
    cdef Scratch scratch = begin(&call, problem, sentences, values)
    cdef unsigned int mode
    allocate(&call, scratch, True, True)
    if call.p.is_tree:
        call.chart.kept = scratch.vectors(chart_size(call.longest))
    else:
        allocate_entropy(&call.lattice, scratch, &call.p, call.longest)
    with nogil:
        mode = flush_denormals()
        while next_group(&call):
            if call.p.is_tree:
                tree_entropy(&call.chart, &call.p, &call.group, call.values)
            else:
                chain_entropy(&call.lattice, &call.p, &call.group, call.values)
        restore_denormals(mode)
    return finish(&call, scratch)


def max_marginals(problem, sentences, values, cells):
    cdef Call call
    cdef Scratch scratch = begin(&call, problem, sentences, values)
    cdef double* out = <double*>array_of(cells).data
    allocate(&call, scratch, False, True)
    cdef double lowest_shared = 0.0 if call.p.is_tree else lowest_shared_score(&call.lattice, &call.p)
    with nogil:
        while next_group(&call):
            if call.p.is_tree:
                tree_max_marginals(&call.chart, &call.p, &call.group, call.values, out)
            else:
                chain_max_marginals(&call.lattice, &call.p, &call.group, lowest_shared, call.values, out)
    return finish(&call, scratch)


def sample(problem, sentences, values, int64_t[:, ::1] structures, const uint64_t[::1] seeds):
    cdef Call call
    cdef Scratch scratch = begin(&call, problem, sentences, values)
    cdef Agenda agenda
    cdef Array nowhere = Array(NULL, 0)
    cdef uint64_t states[LANES]
    cdef Py_ssize_t lane, k
    cdef unsigned int mode
    allocate(&call, scratch, True, True)
    if call.p.is_tree:
        allocate_agenda(&agenda, scratch, call.longest)
    with nogil:
        mode = flush_denormals()
        while next_group(&call):
            if call.p.is_tree:
                tree_sums(&call.chart, &call.p, &call.group, call.values, nowhere)
            else:
                forward_backward(&call.lattice, &call.p, &call.group, call.values, nowhere, nowhere)
            for lane in range(LANES):
                states[lane] = seeds[call.group.sentence[lane]]
            for k in range(structures.shape[0] if call.group.longest else 0):
                if call.p.is_tree:
                    draw_trees(&call.chart, &call.p, &call.group, &agenda, states, call.values, &structures[k, 0])
                else:
                    draw_paths(&call.lattice, &call.p, &call.group, states, &structures[k, 0])
        restore_denormals(mode)
    return finish(&call, scratch)
