"""Trees whose arcs may cross, in float64. The functions follow the conventions of forest.pyx.

Matrices here are [dependent, head], so that the arcs into a word are contiguous.
"""

from cpython.exc cimport PyErr_CheckSignals
from draws cimport uniform
from heap cimport Entry, Heap, pop, push
from libc.math cimport INFINITY, NAN, exp, isfinite, isnan, log, log1p
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy
from problem cimport (Array, Problem, array_of, count_failures, get, longest, masked, problem_of, put,
                      row_size)

cimport cython

import numpy as np


cdef bint load_arcs(const Problem* p, Py_ssize_t sentence, double[:, ::1] arcs, double loop) noexcept nogil:
    """Fills rows 1 to n, with `loop` on the diagonal. Returns whether they are free of NaN and +inf."""
    cdef Py_ssize_t head, word, n = p.lengths[sentence], row = row_size(p, sentence)
    cdef Py_ssize_t first = p.first_cells[sentence], invalid = 0
    cdef double score
    for word in range(1, n + 1):
        for head in range(n + 1):
            score = masked(p, first + head * row + word)
            arcs[word, head] = score
            invalid += not score < INFINITY
        invalid -= not arcs[word, word] < INFINITY
        arcs[word, word] = loop
    return invalid == 0


cdef inline int heed_ctrl_c(double* work, double more) except -1 nogil:
    """`work` counts multiply-adds since the last look."""
    work[0] += more
    if work[0] > 1e7:
        work[0] = 0.0
        with gil:
            PyErr_CheckSignals()
    return 0


include "contraction.pxi"
include "elimination.pxi"
include "spanning_ranking.pxi"
include "spanning_samples.pxi"


def best(problem, const int64_t[::1] sentences, double[::1] values, structures):
    cdef Problem p = problem_of(problem)
    cdef Contraction contraction = Contraction(longest(&p, &sentences[0], len(sentences)), p.single_root)
    cdef int64_t* heads = <int64_t*>array_of(structures).data
    cdef Py_ssize_t i, s, word
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s] = contraction.solve() if contraction.load(&p, s) else NAN
            for word in range(p.lengths[s] if isfinite(values[s]) else 0):
                heads[p.first_words[s] + word] = contraction.head[word + 1]
    return count_failures(&sentences[0], len(sentences), &values[0])


def sums(problem, const int64_t[::1] sentences, double[::1] values, weights, cells, _details, _transitions):
    cdef Problem p = problem_of(problem)
    cdef Elimination elimination = Elimination(longest(&p, &sentences[0], len(sentences)), p.single_root)
    cdef Array by_sentence = array_of(weights), out = array_of(cells)
    cdef Py_ssize_t i, s, word, h
    cdef double weight
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s] = elimination.solve(&p, s, out.itemsize != 0)
            if not (out.itemsize and isfinite(values[s])):
                continue
            weight = get(by_sentence, s) if by_sentence.itemsize else 1.0
            for h in range(p.lengths[s] + 1):
                for word in range(1, p.lengths[s] + 1):
                    put(out, p.first_cells[s] + h * row_size(&p, s) + word, weight * elimination.marginals[word, h])
    return count_failures(&sentences[0], len(sentences), &values[0])


def entropy(problem, const int64_t[::1] sentences, double[::1] values):
    cdef Problem p = problem_of(problem)
    cdef Elimination elimination = Elimination(longest(&p, &sentences[0], len(sentences)), p.single_root)
    cdef Py_ssize_t i, s
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s] = elimination.solve(&p, s, True)
            if isfinite(values[s]):
                values[s] = elimination.entropy()
    return count_failures(&sentences[0], len(sentences), &values[0])


def sample(
    problem, const int64_t[::1] sentences, double[::1] values, int64_t[:, ::1] structures,
    const uint64_t[::1] seeds,
):
    cdef Problem p = problem_of(problem)
    cdef Py_ssize_t i, s, k, words = longest(&p, &sentences[0], len(sentences))
    cdef Elimination elimination = Elimination(words, p.single_root)
    cdef Sampler sampler = Sampler(elimination, words)
    cdef double work = 0.0
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            values[s], sampler.state = elimination.solve(&p, s, True), seeds[s]
            for k in range(structures.shape[0] if isfinite(values[s]) and p.lengths[s] else 0):
                heed_ctrl_c(&work, 3.0 * p.lengths[s] * p.lengths[s] * p.lengths[s])
                sampler.draw(&structures[k, p.first_words[s]])
    return count_failures(&sentences[0], len(sentences), &values[0])


def top_k(problem, const int64_t[::1] sentences, double[::1] values, structures, double[:, ::1] scores):
    cdef Problem p = problem_of(problem)
    cdef Ranking ranking = Ranking(longest(&p, &sentences[0], len(sentences)), p.single_root, structures)
    cdef Py_ssize_t i
    with nogil:
        for i in range(sentences.shape[0]):
            values[sentences[i]] = ranking.rank(&p, sentences[i], scores)
    return count_failures(&sentences[0], len(sentences), &values[0])
