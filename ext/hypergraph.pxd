"""A sentence's chains or projective trees as the derivations of a hypergraph (Huang, 2008).

Nodes are numbered children first. Node 0 is the empty derivation and the last node is the goal. Edges are
listed on demand and never stored; where derivations tie, the edge listed first wins.

Each token has one label and each word one head, so subtracting the best score of each changes no
probability. It keeps sums small, and so exact, whatever constant the scores are offset by.
"""

from libc.math cimport INFINITY
from problem cimport Problem, get, larger, masked, row_size, shift_for, shift_of


cdef struct Edge:
    Py_ssize_t left, right  # child nodes
    double score
    Py_ssize_t choice  # the label, or the head, that the edge gives to the node's word
    Py_ssize_t transition, detail  # the entries of those arrays that `score` includes, or -1


cdef struct Node:
    Py_ssize_t edges
    Py_ssize_t word, cell  # the word that the node decides and its entry in the scores, or -1


cdef struct Graph:
    const Problem* p
    Py_ssize_t n, goal, first_cell, row
    double transition_shift, start_shift, end_shift
    double* shifts  # two for each word: of its scores, and of its details
    double offset  # all that was subtracted; not below infinity if a score is NaN or +inf


cdef inline Py_ssize_t node_count(const Problem* p, Py_ssize_t n) noexcept nogil:
    if n == 0:
        return 1
    return 1 + SPAN_KINDS * (n * (n + 1) + 1) if p.is_tree else 2 + n * nodes_per_token(p)


cdef inline Py_ssize_t most_edges(const Problem* p, Py_ssize_t n) noexcept nogil:
    return max(n, p.labels) + 1 if p.is_tree else nodes_per_token(p)


cdef inline void open_sentence(Graph* g, Py_ssize_t sentence) noexcept nogil:
    g.n, g.first_cell, g.row = g.p.lengths[sentence], g.p.first_cells[sentence], row_size(g.p, sentence)
    g.goal = node_count(g.p, g.n) - 1
    g.offset = shift_tree(g) if g.p.is_tree else shift_chain(g)


cdef inline Node incoming(const Graph* g, Py_ssize_t node, Edge* edges) noexcept nogil:
    return span_edges(g, node, edges) if g.p.is_tree else state_edges(g, node, edges)


# Chains. A node is a token's label; in order 2, its label and the one before. In order 0 one more node
# joins a token's labels, so that the next token need not look at each of them.

cdef inline Py_ssize_t nodes_per_token(const Problem* p) noexcept nogil:
    return p.labels * p.labels if p.order == 2 else p.labels + (p.order == 0)


cdef inline double shift_chain(Graph* g) noexcept nogil:
    cdef Py_ssize_t t, cell, labels = g.p.labels
    cdef double top, offset = g.start_shift + g.end_shift if g.n else 0.0
    for t in range(g.n):
        top = -INFINITY
        for cell in range(g.first_cell + t * labels, g.first_cell + (t + 1) * labels):
            top = larger(top, masked(g.p, cell))
        g.shifts[2 * t] = shift_of(top)
        g.shifts[2 * t + 1] = (
            shift_for(g.p.details, (g.first_cell + t * labels) * labels, labels * labels) if t else 0.0
        )
        offset += g.shifts[2 * t] + g.shifts[2 * t + 1]
    return offset + g.transition_shift * max(g.n - g.p.order, 0)


cdef inline Node state_edges(const Graph* g, Py_ssize_t node, Edge* edges) noexcept nogil:
    cdef const Problem* p = g.p
    cdef Py_ssize_t i, labels = p.labels, stride = nodes_per_token(p), pasts = labels if p.order == 2 else 1
    cdef Py_ssize_t t = (node - 1) // stride, label = (node - 1) % stride // pasts, past = (node - 1) % pasts
    cdef Py_ssize_t before = 1 + (t - 1) * stride, cell = g.first_cell + t * labels + label
    cdef double score
    if node == g.goal:
        for i in range(labels * pasts):
            edges[i] = Edge(before + i, 0, get(p.end, i // pasts) - g.end_shift, 0, -1, -1)
        return Node(labels * pasts, -1, -1)
    if label == labels:
        for i in range(labels):
            edges[i] = Edge(node - labels + i, 0, 0.0, 0, -1, -1)
        return Node(labels, -1, -1)

    score = masked(p, cell) - g.shifts[2 * t]
    if score == -INFINITY:
        return Node(0, t, cell)
    if t == 0:
        edges[0] = Edge(0, 0, score + (get(p.start, label) - g.start_shift), label, -1, -1)
        return Node(past == 0, t, cell)
    if p.order == 0:
        edges[0] = Edge(before + labels, 0, score, label, -1, -1)
        return Node(1, t, cell)
    for i in range(labels):
        edges[i] = Edge(before + past * labels + i, 0, score, label, -1, -1)
        if t >= p.order:
            edges[i].transition = (i * pasts + past) * labels + label
            edges[i].score += get(p.transitions, edges[i].transition) - g.transition_shift
        if p.details.itemsize:
            edges[i].detail = (cell - label + (past if p.order == 2 else i)) * labels + label
            edges[i].score += get(p.details, edges[i].detail) - g.shifts[2 * t + 1]
    return Node(labels, t, cell)


# Trees, after Eisner (1996). A node is a span from s to t of one of these kinds; position 0 is the root.

cdef enum:
    FACING  # all that s heads to its right, and then all that t heads to its left
    LEFT_ARC  # FACING and the arc from t to s
    RIGHT_ARC
    LEFT_HALF  # t and all that it heads to its left
    RIGHT_HALF
    SPAN_KINDS


cdef inline Py_ssize_t span(const Graph* g, int kind, Py_ssize_t s, Py_ssize_t t) noexcept nogil:
    return 0 if s == t else 1 + SPAN_KINDS * ((t - s) * (g.n + 1) + s) + kind


cdef inline double shift_tree(Graph* g) noexcept nogil:
    cdef Py_ssize_t word, head, cell, i
    cdef double top, top_label, offset = 0.0
    for word in range(g.n):
        top = top_label = -INFINITY
        for head in range(g.n + 1):
            if head != word + 1:
                cell = g.first_cell + head * g.row + word + 1
                top = larger(top, masked(g.p, cell))
                for i in range(cell * g.p.labels, (cell + 1) * g.p.labels):
                    top_label = larger(top_label, get(g.p.details, i))
        g.shifts[2 * word], g.shifts[2 * word + 1] = shift_of(top), shift_of(top_label)
        offset += g.shifts[2 * word] + g.shifts[2 * word + 1]
    return offset


cdef inline Node span_edges(const Graph* g, Py_ssize_t node, Edge* edges) noexcept nogil:
    cdef Py_ssize_t i, count, place = (node - 1) // SPAN_KINDS, kind = (node - 1) % SPAN_KINDS
    cdef Py_ssize_t s = place % (g.n + 1), t = s + place // (g.n + 1)
    if s == t or t > g.n or (s == 0 and kind in (LEFT_ARC, LEFT_HALF)):
        return Node(0, -1, -1)
    if kind == LEFT_ARC:
        return arc_edges(g, t, s, span(g, FACING, s, t), edges)
    if kind == RIGHT_ARC:
        return arc_edges(g, s, t, span(g, FACING, s, t), edges)
    # A single root takes its arc while it still heads nothing.
    count = 1 if kind == FACING and s == 0 and g.p.single_root else t - s
    for i in range(s, s + count):
        if kind == FACING:
            edges[i - s] = Edge(span(g, RIGHT_HALF, s, i), span(g, LEFT_HALF, i + 1, t), 0.0, 0, -1, -1)
        elif kind == LEFT_HALF:
            edges[i - s] = Edge(span(g, LEFT_HALF, s, i), span(g, LEFT_ARC, i, t), 0.0, 0, -1, -1)
        else:
            edges[i - s] = Edge(span(g, RIGHT_ARC, s, i + 1), span(g, RIGHT_HALF, i + 1, t), 0.0, 0, -1, -1)
    return Node(count, -1, -1)


cdef inline Node arc_edges(
    const Graph* g, Py_ssize_t head, Py_ssize_t dependent, Py_ssize_t facing, Edge* edges
) noexcept nogil:
    """One edge for each of the arc's labels."""
    cdef Py_ssize_t label, detail, labels = g.p.labels, word = dependent - 1
    cdef Py_ssize_t cell = g.first_cell + head * g.row + dependent
    cdef double score = masked(g.p, cell) - g.shifts[2 * word], label_score
    for label in range(labels):
        detail = cell * labels + label
        label_score = get(g.p.details, detail) - g.shifts[2 * word + 1]
        edges[label] = Edge(facing, 0, score + label_score, head, -1, detail)
    return Node(labels, word, cell)
