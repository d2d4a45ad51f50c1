# One lane of a filled lattice or chart, read from the top down, for ranking.pxi.
#
# A structure is a series of decisions, each of which takes one of a node's terms. The terms are in the order
# that breaks ties.


cdef enum:
    HALF
    FACING


cdef struct Node:
    # In a tree: a HALF with its head and end, or FACING with s and t. In a chain: a token, a past and a label.
    int kind, first, second


cdef struct Derivations:
    const Lattice* lattice  # NULL for trees
    const Chart* chart
    Py_ssize_t lane, length
    Node* stack
    real zero  # the score of a transition that the prefixes already include


cdef void open_lane(Derivations* d, const Group* group, Py_ssize_t lane) noexcept nogil:
    """For a sentence that is not empty. A chain's last states go in `row`, by label and then by past."""
    cdef const Lattice* c = d.lattice
    cdef Py_ssize_t label, past
    d.lane, d.length = lane, group.length[lane]
    if c:
        for label in range(c.labels):
            for past in range(c.pasts):
                lanes(c.row)[label * c.pasts + past] = lanes(
                    c.prefixes + (d.length - 1) * c.states + past * c.labels + label
                )[lane]


cdef inline Node* push_goal(const Derivations* d) noexcept nogil:
    d.stack[0] = Node(<int>d.length, 0, 0) if d.lattice else Node(HALF, 0, <int>d.length)
    return d.stack + 1


cdef inline Terms terms_of(const Derivations* d, Node node) noexcept nogil:
    cdef const Lattice* c = d.lattice
    cdef Terms terms
    if not c:
        if node.kind == HALF:
            return half_terms(d.chart, d.lane, node.first, node.second)
        return facing_terms(d.chart, d.lane, node.first, node.second)
    if node.kind == d.length:
        return Terms(lanes(c.row), 1, &d.zero, 0, c.states)
    terms = Terms(
        lanes(c.prefixes + (node.kind - 1) * c.states + node.first) + d.lane, c.pasts * LANES, &d.zero, 0, c.labels
    )
    if node.kind >= c.first_matrix_step:
        terms.second, terms.second_step = c.backward + (node.first * c.labels + node.second) * c.labels, 1
    return terms


cdef inline Node* push_half(Node* top, int head, int end) noexcept nogil:
    top[0] = Node(HALF, head, end)
    return top + (head != end)


cdef inline Node* decide(const Derivations* d, Node node, int term, Node* top, int64_t* structure) noexcept nogil:
    """Writes what taking a term decides, and pushes the nodes that it leaves."""
    cdef const Lattice* c = d.lattice
    cdef int word
    if c:
        if c.pasts == 1:
            top[0] = Node(node.kind - 1, 0, term)
        elif node.kind == d.length:
            top[0] = Node(node.kind - 1, term % <int>c.pasts, term // <int>c.pasts)
        else:
            top[0] = Node(node.kind - 1, term, node.first)
        structure[node.kind - 1] = top.second
        return top + (node.kind > 1)
    if node.kind == FACING:
        return push_half(push_half(top, node.first, node.first + term), node.second, node.first + term + 1)
    word = <int>first_dependent(node.first, node.second) + term
    structure[word - 1] = node.first
    top = push_half(top, word, node.second)
    top[0] = Node(FACING, min(node.first, word), max(node.first, word))
    return top + (top.second - top.first > 1)
