"""The k best labelled trees. Each relabels one of the k best trees in which every arc has its best label."""

from heap cimport Entry, Heap, pop, push
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from problem cimport Problem, get, longest, problem_of, row_size

import numpy as np


cdef inline Entry next_label(const Problem* p, Py_ssize_t cell, Py_ssize_t label) noexcept nogil:
    """The label that follows this one, by score and then by place, with the change in score."""
    cdef double score, taken = get(p.details, cell * p.labels + label), top = -INFINITY
    cdef Py_ssize_t i, following = 0
    for i in range(p.labels):
        score = get(p.details, cell * p.labels + i)
        score = score if (score < taken) | ((score == taken) & (i > label)) else -INFINITY
        following, top = i if score > top else following, max(top, score)
    return Entry(top - taken, following)


def top_k(
    problem, const int64_t[::1] sentences, _values, const int64_t[:, :, ::1] trees,
    const double[:, ::1] tree_scores, int64_t[:, :, ::1] structures, double[:, ::1] scores,
):
    """Item `rank * n + word` of the queue moves a word of a structure on to its next label, and item ~i is tree i.

    A structure only moves the word that it moved last and those after it, so none is found twice.
    """
    cdef Problem p = problem_of(problem)
    cdef Py_ssize_t i, s, n, first, rank, word, moved, earlier, cell, k = scores.shape[0]
    cdef Py_ssize_t words = longest(&p, &sentences[0], len(sentences))
    cdef double[:, ::1] memory = np.empty((k * (words + 1) + 1, 2)), changes_memory = np.empty((k * words + 1, 2))
    cdef Entry* changes = <Entry*>&changes_memory[0, 0]  # [item]: what `next_label` gave
    cdef Heap queue = Heap(<Entry*>&memory[0, 0], 0)
    cdef Entry front
    with nogil:
        for i in range(sentences.shape[0]):
            s = sentences[i]
            n, first, queue.size = p.lengths[s], p.first_words[s], 0
            push(&queue, tree_scores[0, s], ~0)
            for rank in range(k):
                if not queue.size or not queue.entries[0].score > -INFINITY:
                    break
                front = pop(&queue)
                scores[rank, s] = front.score
                if front.item < 0:
                    earlier, moved = ~front.item, 0
                    for word in range(first, first + n):
                        structures[rank, 0, word] = trees[earlier, 0, word]
                        structures[rank, 1, word] = trees[earlier, 1, word]
                    if earlier + 1 < k:
                        push(&queue, tree_scores[earlier + 1, s], ~(earlier + 1))
                else:
                    earlier, moved = front.item // n, front.item % n
                    for word in range(first, first + n):
                        structures[rank, 0, word] = structures[earlier, 0, word]
                        structures[rank, 1, word] = structures[earlier, 1, word]
                    structures[rank, 1, first + moved] = changes[front.item].item
                for word in range(moved, n):
                    if front.item >= 0 and word > moved:
                        changes[rank * n + word] = changes[earlier * n + word]
                    else:
                        cell = p.first_cells[s] + structures[rank, 0, first + word] * row_size(&p, s) + word + 1
                        changes[rank * n + word] = next_label(&p, cell, structures[rank, 1, first + word])
                    push(&queue, front.score + changes[rank * n + word].score, rank * n + word)
    return 0
