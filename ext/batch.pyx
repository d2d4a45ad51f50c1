"""Bookkeeping for a batch of sentences. In NumPy, it would take longer than decoding a small batch does."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from problem cimport (Array, Problem, add, array_of, get, masked, problem_of, row_size, shift_for,
                      transition_count)

import numpy as np

cdef enum:
    SHARD_STEPS = 1 << 25  # a millisecond or two: long beside the cost of a call, short enough to share out
    WIDEST_VECTOR = 16

cdef object empty = np.empty, INT64 = np.dtype(np.int64)


def is_valid(scores):
    """Whether an array is free of NaN and +inf."""
    return shift_for(array_of(scores), 0, scores.size) < INFINITY


def lay_out(lengths, Py_ssize_t most, bint padded, Py_ssize_t labels):
    """The greatest length, each sentence's first word and first cell, and the words and cells of all.

    A sentence has `labels` cells a word or, if that is 0, a matrix of arcs. Padding makes room for `most`.
    """
    cdef Py_ssize_t s, room, count = len(lengths), greatest = 0
    cdef int64_t words = 0, cells = 0
    first_words, first_cells = empty(count, INT64), empty(count, INT64)
    cdef const int64_t* sizes = <const int64_t*>array_of(lengths).data
    cdef int64_t* word_starts = <int64_t*>array_of(first_words).data
    cdef int64_t* cell_starts = <int64_t*>array_of(first_cells).data
    for s in range(count):
        if not 0 <= sizes[s] <= most:
            raise ValueError(f"sentence {s} has length {sizes[s]}, but the scores allow 0 to {most}")
        word_starts[s], cell_starts[s], room = words, cells, most if padded else sizes[s]
        words, greatest = words + room, max(greatest, sizes[s])
        cells += room * labels if labels else (room + 1) * (room + 1)
    return greatest, first_words, first_cells, words, cells


cdef inline double steps(const Problem* p, double n) noexcept:
    """Roughly the work on a sentence, in multiply-adds."""
    return (n + 1) * (n + 1) * (n + 30) if p.is_tree else n * (transition_count(p) + 30.0 * p.labels)


def shards(problem, Py_ssize_t greatest):
    """Sentence numbers, longest first, in pieces of about equal work, whatever the thread count."""
    cdef Problem p = problem_of(problem)
    cdef Py_ssize_t i, first = 0, count = len(problem.lengths)
    cdef double work = 0.0
    numbers, tally = empty(count, INT64), np.zeros(greatest + 2, INT64)
    cdef int64_t* order = <int64_t*>array_of(numbers).data
    cdef int64_t* places = <int64_t*>array_of(tally).data
    for i in range(count):
        places[greatest - p.lengths[i] + 1] += 1
    for i in range(greatest):
        places[i + 1] += places[i]
    for i in range(count):
        order[places[greatest - p.lengths[i]]] = i
        places[greatest - p.lengths[i]] += 1

    pieces = []
    for i in range(1, count + 1):
        work += steps(&p, p.lengths[order[i - 1]])
        if i == count or (work > SHARD_STEPS and i % WIDEST_VECTOR == 0):
            pieces.append(numbers[first:i])
            first, work = i, 0.0
    return pieces


def sum_at_ends(problem, cells, bint last):
    """[label]: the sum of a chain's `cells` over the first, or the last, token of each sentence."""
    cdef Problem p = problem_of(problem)
    cdef Py_ssize_t s, label, first
    totals = np.zeros(p.labels)
    cdef Array source = array_of(cells), target = array_of(totals)
    for s in range(len(problem.lengths)):
        first = p.first_cells[s] + last * (p.lengths[s] - 1) * p.labels
        for label in range(p.labels if p.lengths[s] else 0):
            add(target, label, get(source, first + label))
    return totals


cdef struct Tally:
    # The score of a structure so far, and where to count the scores that it uses.
    double score, weight
    Array cells, details, transitions, start, end


cdef inline void use(Tally* tally, Array scores, Array counts, Py_ssize_t entry) noexcept:
    tally.score += get(scores, entry)
    add(counts, entry, tally.weight)


cdef inline void use_cell(Tally* tally, const Problem* p, Py_ssize_t cell) noexcept:
    tally.score += masked(p, cell)
    add(tally.cells, cell, tally.weight)


cdef int check_range(str name, const int64_t* choices, Py_ssize_t n, int64_t most, Py_ssize_t s) except -1:
    cdef Py_ssize_t i
    for i in range(n):
        if not 0 <= choices[i] <= most:
            raise ValueError(f"sentence {s} has the {name} {choices[i]}, which is out of range")
    return 0


cdef int follow_chain(Tally* tally, const Problem* p, Py_ssize_t s, const int64_t* labels) except -1:
    cdef Py_ssize_t t, pair, n = p.lengths[s]
    check_range("label", labels, n, p.labels - 1, s)
    for t in range(n):
        use_cell(tally, p, p.first_cells[s] + t * p.labels + labels[t])
    for t in range(1, n):
        pair = labels[t - 1] * p.labels + labels[t]
        use(tally, p.details, tally.details, (p.first_cells[s] + t * p.labels) * p.labels + pair)
        if p.order == 1:
            use(tally, p.transitions, tally.transitions, pair)
        elif t >= 2:
            use(tally, p.transitions, tally.transitions, labels[t - 2] * p.labels * p.labels + pair)
    if n:
        use(tally, p.start, tally.start, labels[0])
        use(tally, p.end, tally.end, labels[n - 1])
    return 0


cdef int follow_tree(
    Tally* tally, const Problem* p, Py_ssize_t s, const int64_t* heads, const int64_t* labels
) except -1:
    cdef Py_ssize_t i, cell, n = p.lengths[s]
    check_range("head", heads, n, n, s)
    check_range("label", labels, n if p.details.itemsize else 0, p.labels - 1, s)
    for i in range(n):
        if heads[i] != i + 1:  # the diagonal is no arc, and is never read
            cell = p.first_cells[s] + heads[i] * row_size(p, s) + i + 1
            use_cell(tally, p, cell)
            if p.details.itemsize:
                use(tally, p.details, tally.details, cell * p.labels + labels[i])
    return 0


cdef bint is_tree(const int64_t* heads, Py_ssize_t n, bint single_root, bint projective) noexcept:
    cdef Py_ssize_t word, i, low, high, ancestor, roots = 0
    for word in range(1, n + 1):
        ancestor, i = heads[word - 1], 0
        roots += ancestor == 0
        while ancestor and i < n:
            ancestor, i = heads[ancestor - 1], i + 1
        if ancestor:
            return False
        low, high = min(word, heads[word - 1]), max(word, heads[word - 1])
        for i in range(low + 1, high if projective else 0):
            if not low <= heads[i - 1] <= high:
                return False
    return roots <= 1 or not single_root


def follow(problem, structures, weights, cells, details, transitions, start, end):
    """Each sentence's score under `structures`. Adds its weight to the entries used in the last five.

    A labelled tree's heads fill the first half of `structures`, and its labels the second.
    """
    cdef Problem p = problem_of(problem)
    cdef Py_ssize_t s, half = structures.size // 2 if p.details.itemsize else 0, count = len(problem.lengths)
    cdef const int64_t* choices = <const int64_t*>array_of(structures).data
    cdef Array by_sentence = array_of(weights)
    cdef Tally tally = Tally(
        0.0, 0.0, array_of(cells), array_of(details), array_of(transitions), array_of(start), array_of(end)
    )
    values = empty(count)
    cdef double* scores = <double*>array_of(values).data
    for s in range(count):
        tally.score, tally.weight = 0.0, get(by_sentence, s) if by_sentence.itemsize else 1.0
        if p.is_tree:
            follow_tree(&tally, &p, s, choices + p.first_words[s], choices + half + p.first_words[s])
        else:
            follow_chain(&tally, &p, s, choices + p.first_words[s])
        scores[s] = tally.score
    return values


def rule_out(problem, structures, bint projective, values):
    """Sets a sentence's value to -inf unless its heads, each of which is in range, form a tree."""
    cdef Problem p = problem_of(problem)
    cdef const int64_t* heads = <const int64_t*>array_of(structures).data
    cdef double* scores = <double*>array_of(values).data
    cdef Py_ssize_t s
    for s in range(len(values)):
        if not is_tree(heads + p.first_words[s], p.lengths[s], p.single_root, projective):
            scores[s] = -INFINITY
