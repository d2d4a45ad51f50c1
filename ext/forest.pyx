"""Every query, once for all structures, in float64 log space on the hypergraphs of hypergraph.pxd.

This is the only implementation of second derivatives, and the last resort of the other queries. Each function
decodes the listed `sentences` and writes `values[sentence]`: NaN if a score is NaN or +inf, and -inf if
nothing is allowed. It returns how many values are not finite.
"""

from cpython.exc cimport PyErr_CheckSignals
from draws cimport uniform
from hypergraph cimport Edge, Graph, Node, incoming, most_edges, node_count, open_sentence
from libc.math cimport INFINITY, NAN, exp, isfinite, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from problem cimport (Array, Problem, add, array_of, count_failures, get, longest, problem_of, put,
                      shift_for, transition_count)

import numpy as np

cdef enum:
    EDGES_BETWEEN_SIGNAL_CHECKS = 1 << 22


cdef class Forest:
    """One call's scratch memory, and the bottom-up pass that every query starts with."""

    cdef Problem problem
    cdef Graph graph
    cdef Py_ssize_t nodes, words, fan_in, unchecked_edges
    cdef double[::1] inside, shifts
    cdef double[::1] through  # for each edge of the node in hand: its score and those of its children
    cdef unsigned char[::1] edge_memory
    cdef Edge* edges
    cdef int64_t[:, ::1] stack

    def __init__(self, problem, const int64_t[::1] sentences):
        self.problem = problem_of(problem)
        cdef Problem* p = &self.problem
        self.words = longest(p, &sentences[0], len(sentences))
        self.nodes, self.fan_in = node_count(p, self.words), most_edges(p, self.words)
        self.inside, self.through = np.zeros(self.nodes), np.empty(self.fan_in)
        self.shifts = np.empty(2 * self.words + 1)
        self.stack = np.empty((self.words + 2, 2), np.int64)
        self.edge_memory = np.empty(self.fan_in * sizeof(Edge), np.uint8)
        self.edges = <Edge*>&self.edge_memory[0]
        self.graph.p, self.graph.shifts = p, &self.shifts[0]
        self.graph.transition_shift = shift_for(p.transitions, 0, transition_count(p))
        self.graph.start_shift = shift_for(p.start, 0, p.labels)
        self.graph.end_shift = shift_for(p.end, 0, p.labels)

    cdef inline Node visit(self, Py_ssize_t node) noexcept nogil:
        """Fills `edges` and `through`."""
        cdef Node found = incoming(&self.graph, node, self.edges)
        cdef Py_ssize_t e
        for e in range(found.edges):
            self.through[e] = (
                self.inside[self.edges[e].left] + self.inside[self.edges[e].right] + self.edges[e].score
            )
        self.unchecked_edges += found.edges
        return found

    cdef inline int heed_ctrl_c(self) except -1 nogil:
        if self.unchecked_edges > EDGES_BETWEEN_SIGNAL_CHECKS:
            self.unchecked_edges = 0
            with gil:
                PyErr_CheckSignals()
        return 0

    cdef inline Py_ssize_t best_edge(self, Node node) noexcept nogil:
        cdef Py_ssize_t e, best = 0
        for e in range(1, node.edges):
            if self.through[e] > self.through[best]:
                best = e
        return best

    cdef inline double exponentiate(self, Node node, double top) noexcept nogil:
        """Turns `through` into weights relative to the log weight `top`, and returns their sum."""
        cdef Py_ssize_t e
        cdef double total = 0.0
        for e in range(node.edges):
            # Below this, exp is slow and its result rounds to nothing.
            self.through[e] = exp(self.through[e] - top) if self.through[e] - top > -700.0 else 0.0
            total += self.through[e]
        return total

    cdef inline void normalize(self, Node node) noexcept nogil:
        """Turns `through` into the probability of each edge, given a node that has a derivation."""
        cdef Py_ssize_t e
        cdef double scale = 1.0 / self.exponentiate(node, self.through[self.best_edge(node)])
        for e in range(node.edges):
            self.through[e] *= scale

    cdef double fill(self, Py_ssize_t sentence, bint summing) except? -1 nogil:
        """inside[node] = the log-sum-exp, or the maximum, over its derivations. Returns the goal's."""
        cdef Py_ssize_t i
        cdef Node node
        cdef double top
        open_sentence(&self.graph, sentence)
        if not isfinite(self.graph.offset):
            return NAN
        for i in range(1, self.graph.goal + 1):
            self.heed_ctrl_c()
            node = self.visit(i)
            top = self.through[self.best_edge(node)] if node.edges else -INFINITY
            self.inside[i] = top + log(self.exponentiate(node, top)) if summing and top > -INFINITY else top
        return self.inside[self.graph.goal] + self.graph.offset

    cdef int walk(self, int64_t* structure, uint64_t* random_state) except -1 nogil:
        """Follows the best edges down from the goal or, given a random state, edges drawn by weight."""
        cdef Py_ssize_t e, depth = self.push(0, self.graph.goal, 0)
        cdef Node node
        self.heed_ctrl_c()
        while depth:
            depth -= 1
            node = self.visit(self.stack[depth, 0])
            e = self.best_edge(node) if random_state == NULL else self.draw_edge(node, uniform(random_state))
            if node.word >= 0:
                structure[node.word] = self.edges[e].choice
            depth = self.push(self.push(depth, self.edges[e].left, 0), self.edges[e].right, 0)
        return 0

    cdef inline Py_ssize_t draw_edge(self, Node node, double draw) noexcept nogil:
        cdef Py_ssize_t e, chosen = 0
        self.normalize(node)
        for e in range(node.edges):
            if self.through[e] > 0.0 and draw >= 0.0:
                chosen = e
                draw -= self.through[e]
        return chosen

    cdef inline Py_ssize_t push(self, Py_ssize_t depth, Py_ssize_t node, Py_ssize_t rank) noexcept nogil:
        self.stack[depth, 0], self.stack[depth, 1] = node, rank
        return depth + (node != 0)


def best(problem, const int64_t[::1] sentences, double[::1] values, structures):
    cdef Forest forest = Forest(problem, sentences)
    cdef int64_t* out = <int64_t*>array_of(structures).data
    cdef Py_ssize_t i, s
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s] = forest.fill(s, False)
            if isfinite(values[s]):
                forest.walk(out + forest.problem.first_words[s], NULL)
    return count_failures(&sentences[0], len(sentences), &values[0])


def sample(
    problem, const int64_t[::1] sentences, double[::1] values, int64_t[:, ::1] structures,
    const uint64_t[::1] seeds,
):
    cdef Forest forest = Forest(problem, sentences)
    cdef Py_ssize_t i, s, k
    cdef uint64_t state
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s], state = forest.fill(s, True), seeds[s]
            if isfinite(values[s]) and forest.graph.n:
                for k in range(structures.shape[0]):
                    forest.walk(&structures[k, forest.problem.first_words[s]], &state)
    return count_failures(&sentences[0], len(sentences), &values[0])


def sums(problem, const int64_t[::1] sentences, double[::1] values, weights, cells, details, transitions):
    """Log partition functions. Adds their weighted gradients to those of the last three that are given.

    Probability flows down from the goal, divided at each node among its edges, so none is lost to rounding.
    """
    cdef Forest forest = Forest(problem, sentences)
    cdef Array weight = array_of(weights), to_cells = array_of(cells), to_details = array_of(details)
    cdef Array to_transitions = array_of(transitions)
    cdef double[::1] flow = np.empty(forest.nodes if cells is not None else 0)
    cdef Py_ssize_t i, s, index, e
    cdef double share
    cdef Node node
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s] = forest.fill(s, True)
            if not (flow.shape[0] and isfinite(values[s])):
                continue
            flow[:forest.graph.goal] = 0.0
            flow[forest.graph.goal] = get(weight, s) if weight.itemsize else 1.0
            for index in range(forest.graph.goal, 0, -1):
                if flow[index] == 0.0:
                    continue
                node = forest.visit(index)
                forest.normalize(node)
                add(to_cells, node.cell, flow[index])
                for e in range(node.edges):
                    share = flow[index] * forest.through[e]
                    flow[forest.edges[e].left] += share
                    flow[forest.edges[e].right] += share
                    add(to_transitions, forest.edges[e].transition, share)
                    add(to_details, forest.edges[e].detail, share)
    return count_failures(&sentences[0], len(sentences), &values[0])


def curvature(
    problem, const int64_t[::1] sentences, double[::1] values, direction, weights, cells, details, transitions
):
    """The derivatives of all that `sums` gives, as the scores move along those of the problem `direction`.

    The direction has the same hypergraph, in which a node's `inside` is its expected score.
    """
    cdef Forest forest = Forest(problem, sentences), moves = Forest(direction, sentences)
    cdef Array weight = array_of(weights), to_cells = array_of(cells), to_details = array_of(details)
    cdef Array to_transitions = array_of(transitions)
    cdef double[::1] flow = np.empty(forest.nodes), change = np.empty(forest.nodes)
    cdef Py_ssize_t i, s, index, e
    cdef double share
    cdef Edge edge
    cdef Node node
    # Shifting would let a huge move of an unlikely part round all the others away.
    moves.graph.transition_shift = moves.graph.start_shift = moves.graph.end_shift = 0.0
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s] = forest.fill(s, True)
            if not isfinite(values[s]):
                continue
            open_sentence(&moves.graph, s)
            moves.shifts[:] = 0.0
            for index in range(1, forest.graph.goal + 1):
                moves.inside[index] = 0.0
                if forest.inside[index] > -INFINITY:
                    forest.normalize(forest.visit(index))
                    for e in range(moves.visit(index).edges):
                        moves.inside[index] += forest.through[e] * moves.through[e]
            values[s] = moves.inside[forest.graph.goal]
            flow[:] = 0.0
            change[:] = 0.0
            flow[forest.graph.goal] = get(weight, s) if weight.itemsize else 1.0
            for index in range(forest.graph.goal, 0, -1):
                if flow[index] == 0.0:
                    continue
                node = forest.visit(index)
                forest.normalize(node)
                moves.visit(index)
                add(to_cells, node.cell, change[index])
                for e in range(node.edges):
                    edge, share = forest.edges[e], flow[index] * forest.through[e]
                    flow[edge.left] += share
                    flow[edge.right] += share
                    share = change[index] * forest.through[e] + share * (moves.through[e] - moves.inside[index])
                    change[edge.left] += share
                    change[edge.right] += share
                    add(to_transitions, edge.transition, share)
                    add(to_details, edge.detail, share)
    return count_failures(&sentences[0], len(sentences), &values[0])


def max_marginals(problem, const int64_t[::1] sentences, double[::1] values, cells):
    """Raises each entry of `cells` to the score of the best structure that uses it."""
    cdef Forest forest = Forest(problem, sentences)
    cdef Array out = array_of(cells)
    cdef double[::1] regret = np.empty(forest.nodes)  # the best score of all, less the best through a node
    cdef Py_ssize_t i, s, index, e
    cdef double loss
    cdef Node node
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s] = forest.fill(s, False)
            if not isfinite(values[s]):
                continue
            regret[:forest.graph.goal] = INFINITY
            regret[forest.graph.goal] = 0.0
            for index in range(forest.graph.goal, 0, -1):
                if regret[index] == INFINITY:
                    continue
                node = forest.visit(index)
                if node.cell >= 0:
                    put(out, node.cell, max(get(out, node.cell), values[s] - regret[index]))
                for e in range(node.edges):
                    loss = regret[index] + (forest.inside[index] - forest.through[e])
                    regret[forest.edges[e].left] = min(regret[forest.edges[e].left], loss)
                    regret[forest.edges[e].right] = min(regret[forest.edges[e].right], loss)
    return count_failures(&sentences[0], len(sentences), &values[0])


def entropy(problem, const int64_t[::1] sentences, double[::1] values):
    """By the chain rule: a node's entropy is that of its choice of edge, plus the mean of its children's."""
    cdef Forest forest = Forest(problem, sentences)
    cdef double[::1] below = np.zeros(forest.nodes)
    cdef Py_ssize_t i, s, index, e
    cdef double p
    cdef Edge edge
    cdef Node node
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s] = forest.fill(s, True)
            if not isfinite(values[s]):
                continue
            for index in range(1, forest.graph.goal + 1):
                below[index] = 0.0
                if forest.inside[index] == -INFINITY:
                    continue
                node = forest.visit(index)
                forest.normalize(node)
                for e in range(node.edges):
                    p, edge = forest.through[e], forest.edges[e]
                    if p > 0.0:
                        below[index] += p * (below[edge.left] + below[edge.right] - log(p))
            values[s] = below[forest.graph.goal]
    return count_failures(&sentences[0], len(sentences), &values[0])


cdef struct Derivation:
    double score
    int32_t edge, left_rank, right_rank


cdef inline bint precedes(Derivation a, Derivation b) noexcept nogil:
    return a.score > b.score or (a.score == b.score and a.edge < b.edge)


cdef class Ranking(Forest):
    """The k best derivations of every node: algorithm 2 of Huang and Chiang (2005)."""

    cdef Py_ssize_t k, waiting
    cdef Derivation[:, ::1] ranked  # [node, rank]; a score of -inf ends a short list
    cdef Derivation[::1] heap

    def __init__(self, problem, sentences, k):
        super().__init__(problem, sentences)
        layout = np.dtype("f8, i4, i4, i4", align=True)
        self.k, self.ranked = k, np.zeros((self.nodes, k + 1), layout)
        self.heap = np.empty(self.fan_in + k + 1, layout)
        self.ranked[0, 1].score = -INFINITY

    cdef void offer(self, int32_t e, int32_t left_rank, int32_t right_rank) noexcept nogil:
        cdef Edge* edge = &self.edges[e]
        cdef Derivation left = self.ranked[edge.left, left_rank], right = self.ranked[edge.right, right_rank]
        cdef Derivation new = Derivation(left.score + right.score + edge.score, e, left_rank, right_rank)
        cdef Py_ssize_t i = self.waiting
        if new.score == -INFINITY:
            return
        self.waiting += 1
        while i and precedes(new, self.heap[(i - 1) // 2]):
            self.heap[i] = self.heap[(i - 1) // 2]
            i = (i - 1) // 2
        self.heap[i] = new

    cdef Derivation take(self) noexcept nogil:
        self.waiting -= 1
        cdef Derivation first = self.heap[0], last = self.heap[self.waiting]
        cdef Py_ssize_t i = 0, child = 1
        while child < self.waiting:
            child += child + 1 < self.waiting and precedes(self.heap[child + 1], self.heap[child])
            if not precedes(self.heap[child], last):
                break
            self.heap[i] = self.heap[child]
            i, child = child, 2 * child + 1
        self.heap[i] = last
        return first

    cdef Py_ssize_t rank(self, Py_ssize_t node) except -1 nogil:
        """Lists a node's derivations from those of its children, and returns how many there are."""
        cdef Py_ssize_t e, found = 0
        cdef Derivation taken
        self.heed_ctrl_c()
        self.waiting = 0
        for e in range(self.visit(node).edges):
            self.offer(e, 0, 0)
        while self.waiting and found < self.k:
            taken = self.take()
            self.ranked[node, found] = taken
            found += 1
            # Each pair of ranks has one predecessor, so none is offered twice.
            self.offer(taken.edge, taken.left_rank, taken.right_rank + 1)
            if taken.right_rank == 0:
                self.offer(taken.edge, taken.left_rank + 1, 0)
        self.ranked[node, found].score = -INFINITY
        return found

    cdef int read(self, Py_ssize_t rank, int64_t* structure) except -1 nogil:
        cdef Py_ssize_t depth = self.push(0, self.graph.goal, rank)
        cdef Derivation step
        cdef Node node
        while depth:
            depth -= 1
            node = self.visit(self.stack[depth, 0])
            step = self.ranked[self.stack[depth, 0], self.stack[depth, 1]]
            if node.word >= 0:
                structure[node.word] = self.edges[step.edge].choice
            depth = self.push(depth, self.edges[step.edge].left, step.left_rank)
            depth = self.push(depth, self.edges[step.edge].right, step.right_rank)
        return 0


def top_k(
    problem, const int64_t[::1] sentences, double[::1] values, int64_t[:, ::1] structures,
    double[:, ::1] scores,
):
    cdef Ranking forest = Ranking(problem, sentences, scores.shape[0])
    cdef Py_ssize_t i, s, index, rank, found
    with nogil:
        for i in range(sentences.shape[0]):
            s, found = sentences[i], 1
            values[s] = forest.fill(s, False)
            if not isfinite(values[s]):
                continue
            for index in range(1, forest.graph.goal + 1):
                found = forest.rank(index)
            for rank in range(found):
                scores[rank, s] = forest.ranked[forest.graph.goal, rank].score + forest.graph.offset
                if forest.graph.n:
                    forest.read(rank, &structures[rank, forest.problem.first_words[s]])
    return count_failures(&sentences[0], len(sentences), &values[0])
