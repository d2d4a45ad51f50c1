# Viterbi and forward-backward, for lanes.pxi.
#
# A state is [past, label]. The past is the label before in order 2 or with edge scores, and otherwise has the
# one value 0. State [past, label] follows each state [i, past] or, if there is one past, each state [0, i].
# A step weighs those by a matrix of transitions. Where the transition does not depend on i, it is part of
# the state's own score, and the step only merges them.

cdef enum:
    WIDEST_BLOCK = 12  # accumulators that fit in sixteen registers beside their operands
    STEPS_PER_CORRECTION = 32
    STEPS_PER_PARTIAL_SUM = 128

cdef enum Product:
    BEST_OF_SUMS  # over a table that all lanes share
    SUM_OF_PRODUCTS
    SUM_OF_LANE_PRODUCTS  # over a table of vectors


cdef struct Lattice:
    Py_ssize_t labels, pasts, states
    Py_ssize_t first_matrix_step
    double transition_shift, start_shift, end_shift
    double least_transition  # the smallest weight in the tables that is not forbidden
    real* onward  # [past, i, label]: transition scores, or their exponentials for sums
    real* backward  # [past, label, i]
    vector* emissions  # [token, label]; for sums, later their marginals
    vector* scores  # [token, state]; for sums, later their exponentials and then gradients
    vector* prefixes  # [token, state]: the best score, or the scaled weight, of reaching a state
    vector* marginals  # [token, state]
    vector* row  # [state]
    vector* expected  # [i, past, label]: transitions summed over the groups so far, or NULL
    vector* kept  # [token, state]: for entropy, the scores once `scores` has changed
    real* scored  # for entropy, each weight of `onward` times its score


cdef int allocate_lattice(
    Lattice* c, Scratch scratch, const Problem* p, Py_ssize_t tokens, bint summing, bint expecting
) except -1:
    cdef Py_ssize_t i, size
    c.labels, c.pasts = p.labels, p.labels if p.order == 2 or p.details.itemsize else 1
    c.states = c.pasts * c.labels
    c.first_matrix_step = p.order if p.order == 2 or (p.order == 1 and c.pasts == 1) else tokens + 1
    c.transition_shift = shift_for(p.transitions, 0, transition_count(p))
    c.start_shift, c.end_shift = shift_for(p.start, 0, p.labels), shift_for(p.end, 0, p.labels)
    size = tokens * c.states + LANES
    c.scores, c.prefixes = scratch.vectors(size), scratch.vectors(size)
    c.row = scratch.vectors(c.states + LANES)
    c.emissions = c.scores if c.pasts == 1 else scratch.vectors(tokens * c.labels + LANES)
    c.marginals = scratch.vectors(size) if expecting else c.prefixes
    c.expected = scratch.vectors(transition_count(p)) if expecting else NULL
    for i in range(transition_count(p) if expecting else 0):
        c.expected[i] = splat(0)
    c.least_transition, c.onward = 1.0, NULL
    if c.first_matrix_step < tokens:
        size = transition_count(p) // LANES + 2
        c.onward, c.backward = lanes(scratch.vectors(size)), lanes(scratch.vectors(size))
        fill_tables(c, p, size, summing)
    return 0


cdef void fill_tables(Lattice* c, const Problem* p, Py_ssize_t size, bint summing) noexcept nogil:
    cdef Py_ssize_t past, first, i, label, labels = c.labels
    cdef double score, least = 0.0
    fill(<vector*>c.onward + size - 2, 2, splat(0))
    for past in range(c.pasts):
        for i in range(labels):
            for label in range(labels):
                score = get(p.transitions, (i * c.pasts + past) * labels + label) - c.transition_shift
                c.onward[(past * labels + i) * labels + label] = <real>score
                least = min(least, score if score > -INFINITY else 0.0)
    c.least_transition = exp(least)
    for i in range(size if summing else 0):
        (<vector*>c.onward)[i] = exponential((<vector*>c.onward)[i])
    for past in range(c.pasts):
        first = past * labels * labels
        for i in range(labels):
            for label in range(labels):
                c.backward[first + label * labels + i] = c.onward[first + i * labels + label]


cdef struct Operands:
    # out[j] = the sum, or best, over i < depth of row[i] with table[i, j]
    vector* out
    const vector* row
    const real* table
    Py_ssize_t out_stride, row_stride, table_stride, depth


cdef inline bint block_product(Product kind, Py_ssize_t width, Py_ssize_t wanted, Operands o) noexcept nogil:
    """Does `width` columns, if so many are wanted. As a constant, it keeps the totals in registers."""
    cdef vector totals[WIDEST_BLOCK]
    cdef vector factor
    cdef Py_ssize_t i, j
    if width != wanted:
        return False
    for j in range(width):
        totals[j] = splat(-INFINITY if kind == BEST_OF_SUMS else 0)
    for i in range(o.depth):
        factor = o.row[i * o.row_stride]
        for j in range(width):
            if kind == BEST_OF_SUMS:
                totals[j] = maximum(totals[j], factor + splat(o.table[j]))
            elif kind == SUM_OF_PRODUCTS:
                totals[j] = multiply_add(factor, splat(o.table[j]), totals[j])
            else:
                totals[j] = multiply_add(factor, (<const vector*>o.table)[j], totals[j])
        o.table += o.table_stride
    for j in range(width):
        o.out[j * o.out_stride] = totals[j]
    return True


cdef inline void product(Product kind, Py_ssize_t columns, Operands o) noexcept nogil:
    """Takes the columns in blocks, where it can of eight or more: enough to keep the pipeline full."""
    cdef Py_ssize_t n
    while columns:
        n = columns if columns <= WIDEST_BLOCK else WIDEST_BLOCK if columns % 8 > 4 and columns > 24 else 8
        _ = (
            block_product(kind, 8, n, o) or block_product(kind, 9, n, o) or block_product(kind, 10, n, o)
            or block_product(kind, 11, n, o) or block_product(kind, 12, n, o) or block_product(kind, 7, n, o)
            or block_product(kind, 6, n, o) or block_product(kind, 5, n, o) or block_product(kind, 4, n, o)
            or block_product(kind, 3, n, o) or block_product(kind, 2, n, o) or block_product(kind, 1, n, o)
        )
        columns, o.out = columns - n, o.out + n * o.out_stride
        o.table += n * (LANES if kind == SUM_OF_LANE_PRODUCTS else 1)


cdef void weigh(const Lattice* c, const Operands* operands) noexcept nogil:
    product(SUM_OF_PRODUCTS, c.labels, operands[0])


cdef void best_product(const Lattice* c, const Operands* operands) noexcept nogil:
    product(BEST_OF_SUMS, c.labels, operands[0])


cdef inline void step(const Lattice* c, Py_ssize_t t, bint summing) noexcept nogil:
    """prefixes[t, past, label] = the sum, or best, over i of prefixes[t - 1, i, past] with the transition."""
    cdef Py_ssize_t past, labels = c.labels
    cdef Operands o = Operands(NULL, NULL, NULL, 1, c.pasts, labels, labels)
    for past in range(c.pasts):
        o.row, o.out = c.prefixes + (t - 1) * c.states + past, c.prefixes + t * c.states + past * labels
        o.table = c.onward + past * labels * labels
        if t < c.first_matrix_step and summing:
            fill(o.out, labels, total_of(o.row, labels, c.pasts))
        elif t < c.first_matrix_step:
            fill(o.out, labels, greatest(o.row, labels, c.pasts))
        elif summing:
            weigh(c, &o)
        else:
            best_product(c, &o)


cdef inline vector total_of(const vector* values, Py_ssize_t count, Py_ssize_t stride) noexcept nogil:
    cdef vector total = splat(0)
    cdef Py_ssize_t i
    for i in range(count):
        total = total + values[i * stride]
    return total


cdef inline void fill(vector* values, Py_ssize_t count, vector value) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        values[i] = value


cdef inline Runs token_runs(const Group* group, Py_ssize_t labels, Py_ssize_t per_label) noexcept nogil:
    cdef Runs runs
    cdef Py_ssize_t lane
    for lane in range(LANES):
        runs.first[lane] = group.first_cell[lane] * per_label
        runs.count[lane] = group.length[lane] * labels * per_label
    runs.least = min(runs.count[LANES - 1], group.shortest * labels * per_label)
    return runs


cdef vector load_scores(const Lattice* c, const Problem* p, Group* group) noexcept nogil:
    """Fills `scores` with all that depends on one state alone, shifted. Returns a validity check."""
    cdef Py_ssize_t t, j, lane, labels = c.labels
    cdef Runs runs = token_runs(group, labels, 1)
    cdef vector check = splat(0), ending
    cdef vector* emissions
    gather(c.emissions, group.longest * labels, p.scores, p.allowed, &runs)
    for t in range(group.longest):
        emissions = c.emissions + t * labels
        check = check + subtract_best(group, emissions, labels, 1)
        for j in range(labels if t == 0 and p.start.itemsize else 0):
            emissions[j] = emissions[j] + splat(get(p.start, j) - c.start_shift)
        for j in range(labels if t + 1 >= group.shortest and p.end.itemsize else 0):
            ending = splat(get(p.end, j) - c.end_shift)
            emissions[j] = emissions[j] + if_ends_at(group, t + 1, ending, splat(0))
    for lane in range(LANES):
        group.offset[lane] += c.start_shift + c.end_shift
        group.offset[lane] += c.transition_shift * max(group.length[lane] - p.order, 0)
    return check + load_pairs(c, p, group) if c.pasts > 1 else check


cdef vector load_pairs(const Lattice* c, const Problem* p, Group* group) noexcept nogil:
    cdef Py_ssize_t t, past, j, state, labels = c.labels
    cdef Runs runs = token_runs(group, labels, labels)
    cdef vector check = splat(0)
    cdef vector* scores
    if p.details.itemsize:
        gather(c.scores, group.longest * c.states, p.details, NULL, &runs)
    for t in range(group.longest):
        scores = c.scores + t * c.states
        if t and p.details.itemsize:
            check = check + subtract_best(group, scores, c.states, 1)
        else:
            fill(scores, c.states, splat(0 if t else -INFINITY))
            fill(scores, labels, splat(0))  # a first token's past is 0
        for state in range(c.states if t and p.order == 1 else 0):
            scores[state] = scores[state] + splat(get(p.transitions, state) - c.transition_shift)
        for past in range(labels):
            for j in range(labels):
                scores[past * labels + j] = scores[past * labels + j] + c.emissions[t * labels + j]
    return check


cdef void viterbi(const Lattice* c, Group* group, vector check, bint with_score, double* values) noexcept nogil:
    """Fills `prefixes` from the loaded scores. The values are the best scores only if that is asked for."""
    cdef Py_ssize_t t, state, states = c.states
    cdef vector top = splat(0), deepest = splat(0), last_top
    cdef vector* here
    cdef const vector* scores
    for t in range(group.longest):
        here = c.prefixes + t * states
        if t:
            step(c, t, False)
        else:
            fill(here, states, splat(0))
        # Subtracting the last token's best keeps the sums small however long the chain.
        last_top, top, scores = top, splat(-INFINITY), c.scores + t * states
        for state in range(states):
            fetch(&group.next_scores, t * states + state)
            here[state] = here[state] + (scores[state] - last_top)
            top = maximum(top, here[state])
        top = if_longer(group, t, top, splat(0))
        top = if_greater(top, splat(deepest_exact_score()), top, splat(deepest_exact_score()))
        deepest = minimum(deepest, top)
        if with_score:
            add_offset(group, top, 1.0)
    report(group, if_valid(check, deepest - splat(deepest_exact_score()), splat(0)), values)


cdef void trace_back(
    const Lattice* c, const Problem* p, const Group* group, int64_t* structures
) noexcept nogil:
    """Finding a best predecessor again takes one label's work; storing them would take every label's."""
    cdef Py_ssize_t t, i, j, lane, labels = c.labels
    cdef vector label = splat(0), past = splat(0), top, score, earlier, position
    cdef const vector* here
    cdef int64_t* out[LANES]
    cdef Runs runs
    for lane in range(LANES):
        out[lane] = structures + p.first_words[group.sentence[lane]]
        runs.count[lane] = runs.least = labels + LANES  # the table has room to read past a row
    for t in range(group.longest - 1, -1, -1):
        here = c.prefixes + t * c.states
        if t + 1 >= group.shortest:
            top = if_ends_at(group, t + 1, splat(-INFINITY), splat(INFINITY))
            for j in range(labels):
                for i in range(c.pasts):
                    score = here[i * labels + j]
                    past = if_greater(score, top, splat(i), past)
                    keep_better(&top, &label, score, splat(j))
        for lane in range(LANES):
            if t < group.length[lane]:
                out[lane][t] = <int>lanes(&label)[lane]
        position = multiply_add(past, splat(labels), label)
        for lane in range(LANES):
            runs.first[lane] = <int>lanes(&position)[lane] * labels
        if t == 0:
            break

        if t >= c.first_matrix_step:
            gather(c.row, labels, Array(c.backward, sizeof(real)), NULL, &runs)
        else:
            fill(c.row, labels, splat(0))
        here, top, earlier = here - c.states, splat(-INFINITY), splat(0)
        if c.pasts > 1:
            for i in range(labels):
                score = here[i * labels]
                for j in range(1, labels):
                    score = if_greater(past, splat(j - 1), here[i * labels + j], score)
                keep_better(&top, &earlier, score + c.row[i], splat(i))
        else:
            position = splat(0)
            for i in range(labels):
                keep_better(&top, &earlier, here[i] + c.row[i], position)
                position = position + splat(1)
        label, past = (past, earlier) if c.pasts > 1 else (earlier, past)


cdef vector forward(const Lattice* c, Group* group, vector* final) noexcept nogil:
    """Fills `prefixes`, and `final` with their sum at each sentence's end. Returns a margin of safety.

    Weight that underflows at one token is harmless if every allowed state of the next still gets much more
    than that. Failing this, as with forbidden transitions, the step is exact if nothing did underflow.
    The margin is the worst over the tokens of the better of these two measures.
    """
    cdef Py_ssize_t t, state, states = c.states
    cdef vector zero = splat(0), one = splat(1), total = one, margin = one, least_kept = one
    cdef vector least_arriving, previous_least, power, scale, arriving, score, powers = zero
    cdef vector* here
    cdef vector* scores
    final[0] = one
    for t in range(group.longest):
        here, scores = c.prefixes + t * states, c.scores + t * states
        if t:
            step(c, t, True)
        else:
            fill(here, states, one)
        power = if_longer(group, t, exponent(total), zero)
        powers = powers + power
        if t % STEPS_PER_PARTIAL_SUM == 0 or t + 1 == group.longest:
            add_offset(group, powers, M_LN2)
            powers = zero
        scale, previous_least = power_of_two(zero - power), least_kept * splat(c.least_transition)
        total, least_arriving, least_kept = zero, one, one
        for state in range(states):
            fetch(&group.next_scores, t * states + state)
            arriving = here[state]
            score = if_greater(arriving, zero, scores[state], splat(-INFINITY))
            least_arriving = if_possible(scores[state], minimum(least_arriving, arriving), least_arriving)
            scores[state] = exponential(score) * scale
            here[state] = arriving * scores[state]
            least_kept = if_possible(score, minimum(least_kept, here[state]), least_kept)
            total = total + here[state]
        margin = minimum(margin, maximum(least_arriving, previous_least))
        final[0] = if_longer(group, t, total, final[0])
    return minimum(margin, final[0])


cdef vector sum_forward(const Lattice* c, Group* group, vector check, vector* final) noexcept nogil:
    """`forward`, with log Z added to the offset. Positive where that is exact."""
    cdef vector margin = forward(c, group, final)
    cdef Py_ssize_t lane
    for lane in range(group.count):
        group.offset[lane] += log(lanes(final)[lane])
    return if_valid(check, margin - splat(TINY * 1e3 / EPSILON), splat(0))


cdef void backward(const Lattice* c, const Group* group, vector final, Lookahead output) noexcept nogil:
    """Fills `marginals`, and turns `scores` into the gradient of log Z by the weight reaching a state."""
    cdef Py_ssize_t t, state, past, i, labels = c.labels, states = c.states
    cdef vector* suffixes = c.row
    cdef vector* here
    cdef vector* scores
    cdef vector total, suffix, last = splat(1) / final
    cdef Operands o = Operands(NULL, NULL, NULL, c.pasts, 1, labels, labels)
    for t in range(group.longest - 1, -1, -1):
        here, scores = c.prefixes + t * states, c.scores + t * states
        for state in range(states if t + 1 >= group.shortest else 0):
            suffixes[state] = if_longer(group, t + 1, suffixes[state], last)
        if t % STEPS_PER_CORRECTION == STEPS_PER_CORRECTION - 1:
            # The marginals add up to 1 but for rounding, which a long chain would pile up.
            total = splat(0)
            for state in range(states):
                total = multiply_add(here[state], suffixes[state], total)
            total = if_longer(group, t, splat(1) / total, splat(1))
            for state in range(states):
                suffixes[state] = suffixes[state] * total
        for state in range(states):
            fetch(&output, t * states + state)
            suffix = suffixes[state]
            scores[state] = scores[state] * suffix
            c.marginals[t * states + state] = here[state] * suffix * group.weights
        for past in range(c.pasts if t else 0):
            if t >= c.first_matrix_step:
                o.out, o.row = suffixes + past, scores + past * labels
                o.table = c.backward + past * labels * labels
                weigh(c, &o)
            else:
                total = total_of(scores + past * labels, labels, 1)
                for i in range(labels):
                    suffixes[i * c.pasts + past] = total


cdef void expect_transitions(const Lattice* c, const Problem* p, const Group* group) noexcept nogil:
    """expected[i, past, j] += the sum over t of prefixes[t - 1, i, past] * transition * scores[t, past, j]"""
    cdef Py_ssize_t piece, t, i, past, j, state, labels = c.labels, states = c.states
    cdef vector amount
    cdef vector* expected
    cdef Operands o = Operands(c.row, NULL, NULL, 1, states, states * LANES, 0)
    if p.order == 1 and c.pasts > 1:
        for state in range(states):
            amount = total_of(c.marginals + states + state, group.longest - 1, states)
            c.expected[state] = c.expected[state] + if_longer(group, 0, amount, splat(0))
    for piece in range(pieces(group.longest - c.first_matrix_step, STEPS_PER_PARTIAL_SUM)):
        t = c.first_matrix_step + piece * STEPS_PER_PARTIAL_SUM
        for past in range(c.pasts):
            for i in range(labels):
                o.row = c.prefixes + (t - 1) * states + i * c.pasts + past
                o.table = lanes(c.scores + t * states + past * labels)
                o.depth = min(group.longest - t, <Py_ssize_t>STEPS_PER_PARTIAL_SUM)
                product(SUM_OF_LANE_PRODUCTS, labels, o)
                expected = c.expected + (i * c.pasts + past) * labels
                for j in range(labels):
                    amount = c.row[j] * splat(c.onward[(past * labels + i) * labels + j])
                    amount = if_longer(group, 0, amount, splat(0))
                    expected[j] = multiply_add(amount, group.weights, expected[j])


cdef void add_expected_transitions(const Lattice* c, const Problem* p, double* totals) noexcept nogil:
    """Sums over the lanes, a transposed block at a time."""
    cdef Py_ssize_t piece, first, lane, count = transition_count(p)
    cdef vector block[LANES]
    cdef vector total
    for piece in range(pieces(count, LANES)):
        first = piece * LANES
        for lane in range(LANES):
            block[lane] = c.expected[min(first + lane, count - 1)]
        transpose(block)
        total = total_of(block, LANES, 1)
        for lane in range(min(count - first, <Py_ssize_t>LANES)):
            totals[first + lane] += lanes(&total)[lane]


cdef void forward_backward(
    const Lattice* c, const Problem* p, Group* group, double* values, Array cells, Array edges
) noexcept nogil:
    cdef Py_ssize_t t, j, labels = c.labels
    cdef vector final
    cdef Runs runs
    report(group, sum_forward(c, group, load_scores(c, p, group), &final), values)
    if not cells.itemsize or not group.longest:
        return
    backward(c, group, final, own_cells(group, cells))
    if c.expected:
        expect_transitions(c, p, group)
    for t in range(group.longest if c.pasts > 1 else 0):
        for j in range(labels):
            c.emissions[t * labels + j] = total_of(c.marginals + t * c.states + j, labels, labels)
    runs = token_runs(group, labels, 1)
    scatter(c.emissions if c.pasts > 1 else c.marginals, group.longest * labels, cells, &runs)
    if edges.itemsize:
        fill(c.marginals, c.states, splat(0))
        runs = token_runs(group, labels, labels)
        scatter(c.marginals, group.longest * c.states, edges, &runs)
