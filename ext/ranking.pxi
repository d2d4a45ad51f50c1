# The k best structures, after lanes.pxi. Only the float64 modules have it, so that their order is exact.
#
# Lawler's partition: each structure after the best makes the decisions of one found earlier as far as some
# step, takes the next best term there, and the best ones from then on. So it costs one walk down the chart.

from heap cimport Entry, Heap, pop, push

include "derivations.pxi"


cdef struct Step:
    double loss  # of taking `next_term` instead; infinite if that is done, or belongs to another structure
    int term, next_term


cdef struct Known:
    # A node's best two terms. Good structures share most of their nodes.
    Step step
    int sentence


cdef struct Ranking:
    Derivations derivations
    Known* known  # [node]
    Step* steps  # [rank, step]
    Py_ssize_t* cheapest  # [rank]: the step with the least loss
    Heap queue  # of ranks, by the score of the structure that their cheapest step leads to
    Py_ssize_t most_steps
    int sentence


cdef int allocate_ranking(Ranking* r, const Call* call, Scratch scratch, Py_ssize_t k) except -1:
    cdef Py_ssize_t i, n = call.longest
    cdef Py_ssize_t nodes = 2 * chart_size(n) if call.p.is_tree else n * call.lattice.states + 1
    cdef Node* stack = <Node*>scratch.memory((n + 3 if call.p.is_tree else 1) * sizeof(Node))
    r.derivations = Derivations(&call.lattice, &call.chart, 0, 0, stack, 0)
    if call.p.is_tree:
        r.derivations.lattice = NULL
    r.most_steps, r.sentence = 2 * n + 1 if call.p.is_tree else n + 1, 0
    r.known = <Known*>scratch.memory(nodes * sizeof(Known))
    r.steps = <Step*>scratch.memory(k * r.most_steps * sizeof(Step))
    r.cheapest = <Py_ssize_t*>scratch.memory(k * sizeof(Py_ssize_t))
    r.queue.entries = <Entry*>scratch.memory(k * sizeof(Entry))
    for i in range(nodes):
        r.known[i].sentence = 0
    return 0


cdef inline Step step_from(Terms terms, int term) noexcept nogil:
    """Finds the term that follows this one, by score and then by place."""
    cdef double score, taken = term_score(terms, term), top = -INFINITY
    cdef int i, following = 0
    for i in range(terms.count):
        score = term_score(terms, i)
        score = score if (score < taken) | ((score == taken) & (i > term)) else -INFINITY
        following, top = i if score > top else following, max(top, score)
    return Step(taken - top, term, following)


cdef inline Step best_step(const Ranking* r, const Derivations* d, Node node) noexcept nogil:
    cdef Known* known = r.known
    cdef Terms terms
    if d.lattice:
        known += node.kind * d.lattice.states + node.first * d.lattice.labels + node.second
    else:
        known += 2 * (node.first * d.chart.stride + node.second) + node.kind
    if known.sentence != r.sentence:
        terms = terms_of(d, node)
        known.step, known.sentence = step_from(terms, <int>best_term(terms)), r.sentence
    return known.step


cdef void follow_steps(Ranking* r, Py_ssize_t rank, Py_ssize_t earlier, int64_t* structure) noexcept nogil:
    """Finds the structure that the cheapest step of rank `earlier` leads to; for rank 0, the best of all."""
    cdef Derivations d = r.derivations
    cdef Step* steps = r.steps + rank * r.most_steps
    cdef Step* before = r.steps + earlier * r.most_steps
    cdef Py_ssize_t i = 0, turn = r.cheapest[earlier] if rank else -1
    cdef Node* top = push_goal(&d)
    while top != d.stack:
        top -= 1
        if i < turn:
            steps[i] = Step(INFINITY, before[i].term, 0)
        elif i == turn:
            steps[i], before[i].loss = step_from(terms_of(&d, top[0]), before[i].next_term), INFINITY
        else:
            steps[i] = best_step(r, &d, top[0])
        top = decide(&d, top[0], steps[i].term, top, structure)
        i += 1
    steps[i] = Step(INFINITY, -1, 0)


cdef inline void queue_cheapest(Ranking* r, Py_ssize_t rank, double score) noexcept nogil:
    cdef const Step* steps = r.steps + rank * r.most_steps
    cdef Py_ssize_t i = 0, cheapest = 0
    cdef double loss = INFINITY
    while steps[i].term >= 0:
        cheapest, loss = i if steps[i].loss < loss else cheapest, min(loss, steps[i].loss)
        i += 1
    r.cheapest[rank] = cheapest
    if score - loss > -INFINITY:
        push(&r.queue, score - loss, rank)


cdef void rank_lane(
    Ranking* r, const Group* group, Py_ssize_t lane, Py_ssize_t first_word, int64_t[:, ::1] structures,
    double[:, ::1] scores,
) noexcept nogil:
    cdef Py_ssize_t rank, s = group.sentence[lane]
    cdef Entry front = Entry(group.offset[lane], 0)
    open_lane(&r.derivations, group, lane)
    r.sentence, r.queue.size = r.sentence + 1, 0
    for rank in range(scores.shape[0]):
        scores[rank, s] = front.score
        follow_steps(r, rank, front.item, &structures[rank, first_word])
        queue_cheapest(r, rank, front.score)
        if rank:
            queue_cheapest(r, front.item, scores[front.item, s])
        if not r.queue.size:
            break
        front = pop(&r.queue)


def top_k(problem, sentences, values, int64_t[:, ::1] structures, double[:, ::1] scores):
    cdef Call call
    cdef Scratch scratch = begin(&call, problem, sentences, values)
    cdef Py_ssize_t lane, s
    cdef Ranking ranking
    allocate(&call, scratch, False, False)
    allocate_ranking(&ranking, &call, scratch, scores.shape[0])
    with nogil:
        while next_group(&call):
            find_best(&call, True)
            for lane in range(call.group.count):
                s = call.group.sentence[lane]
                if call.group.length[lane]:
                    rank_lane(&ranking, &call.group, lane, call.p.first_words[s], structures, scores)
                elif call.p.lengths[s] == 0:
                    scores[0, s] = 0.0
    return finish(&call, scratch)
