"""Chooses the labels of finished trees under rules that tie a word to its head and to its siblings, and moves
the arcs that no label can save.

A word's label gives it a role, and each role accepts only some labels on its dependents. A label may also fill
slots of its head: some can be filled only once, and one needs another. Breaking a rule has a price and is not
forbidden, so that labels that the caller has fixed always stand.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from simd cimport lowest_bit

cdef enum:
    SUBJECT = 1
    OBJECT = 2
    OBLIQUE = 4
    CLAUSAL = 8
    N_FILLINGS = 16
    MAX_ROLES = 32

cdef double PRICE = 1e6
cdef double FIRST_SLACK = 2, ROUNDING = 1e-3
cdef float LAST_RESORT = -1000

SLOTS = {"subject": SUBJECT, "object": OBJECT, "oblique": OBLIQUE, "clausal": CLAUSAL}


cdef struct Candidate:
    float score
    int32_t label
    uint32_t accepted_by
    int16_t role, slots


@cython.final
cdef class Labelling:
    """
    scores: (words, labels). Labels past the last column are last resorts.
    allowed: (words, labels) with one at least for each word, or None for all.
    heads: as in CoNLL-U; each sentence is a tree. offsets: the first word of each sentence, from 0.
    kinds: each word's first of three rows in the next two tables: for a head before it, after it, and none.
    roles: (rows, labels). accepted_by: (rows, labels), a bit for each role of the head.
    slots: for each label, the slots that it fills.
    nominal_roles: a bit for each role whose oblique slot needs the clausal one.
    """

    cdef const float[:, ::1] scores
    cdef const uint8_t[:, ::1] allowed
    cdef const int32_t[::1] heads, kinds
    cdef const int64_t[::1] offsets
    cdef const uint8_t[:, ::1] roles
    cdef const uint32_t[:, ::1] accepted_by
    cdef const uint8_t[::1] slots
    cdef uint32_t nominal_roles
    cdef int32_t[::1] labels
    cdef Py_ssize_t size  # of the longest sentence, with its root
    cdef bint has_room  # for `choose_together`
    # For one sentence, by position:
    cdef Py_ssize_t before  # position + before is the word's number in the corpus
    cdef int32_t[::1] first_dependent, next_sibling, order
    cdef bytearray memory
    cdef uint8_t* filled
    cdef Candidate[:, ::1] candidates
    cdef int32_t[::1] n_candidates
    cdef double[::1] alone  # the score of its best label that some head accepts
    cdef double[:, ::1] inside  # [position, role]: the best score of the words below
    cdef int32_t[:, :, ::1] choices  # [position, filling]: its label, and the filling before it

    def __init__(self, scores, allowed, heads, offsets, kinds, roles, accepted_by, slots, uint32_t nominal_roles):
        self.scores, self.allowed, self.heads, self.offsets, self.kinds = scores, allowed, heads, offsets, kinds
        self.roles, self.accepted_by, self.slots, self.nominal_roles = roles, accepted_by, slots, nominal_roles
        self.size = 1
        cdef Py_ssize_t sentence
        for sentence in range(self.offsets.shape[0] - 1):
            self.size = max(self.size, self.offsets[sentence + 1] - self.offsets[sentence] + 1)
        self.memory = bytearray(self.size)
        self.filled = <uint8_t*><char*>self.memory

    cdef int make_room(self) except -1 with gil:
        self.first_dependent, self.next_sibling, self.order, self.n_candidates = np.empty((4, self.size), np.int32)
        self.candidates = np.empty((self.size, self.slots.shape[0]), "f4,i4,u4,i2,i2")
        self.inside, self.choices = np.empty((self.size, MAX_ROLES)), np.empty((self.size, N_FILLINGS, 2), np.int32)
        self.alone = np.empty(self.size)
        self.has_room = True
        return 0

    def best(self):
        """The labels with the highest sum of scores, among those that break the fewest rules."""
        labels = np.zeros(self.heads.shape[0], np.int32)
        self.labels = labels
        cdef Py_ssize_t sentence, length
        with nogil:
            for sentence in range(self.offsets.shape[0] - 1):
                self.before = self.offsets[sentence] - 1
                length = self.offsets[sentence + 1] - self.offsets[sentence]
                self.choose_alone(length)
                if not self.is_valid(length):
                    if not self.has_room:
                        self.make_room()
                    self.choose_together(length)
        return labels

    cdef void choose_alone(self, Py_ssize_t length) noexcept nogil:
        """Most sentences are valid once each word has the best label that some head would accept."""
        cdef Py_ssize_t position, word, label, best, n_scored = self.scores.shape[1] if self.allowed is None else 0
        cdef const uint32_t* accepted_by
        cdef const float* scores
        cdef float highest
        cdef bint is_better
        for position in range(1, length + 1):
            word, accepted_by = self.before + position, &self.accepted_by[self.row_of(position), 0]
            best, highest, scores = -1, LAST_RESORT, &self.scores[word, 0]
            for label in range(n_scored):
                is_better = (scores[label] > highest) & (accepted_by[label] != 0)
                best, highest = label if is_better else best, scores[label] if is_better else highest
            if best < 0:
                highest = -INFINITY
                for label in range(self.slots.shape[0]):
                    if accepted_by[label] and self.score(word, label) > highest:
                        best, highest = label, self.score(word, label)
            self.labels[word] = best

    cdef bint is_valid(self, Py_ssize_t length) noexcept nogil:
        cdef Py_ssize_t position, head, label
        for position in range(1, length + 1):
            if self.labels[self.before + position] < 0:
                return False
            self.filled[position] = 0
        for position in range(1, length + 1):
            head, label = self.heads[self.before + position], self.labels[self.before + position]
            if not head:
                continue
            if not self.accepted_by[self.row_of(position), label] >> self.role_of(head) & 1:
                return False
            if clash(self.filled[head], self.slots[label]):
                return False
            self.filled[head] |= self.slots[label]
        for position in range(1, length + 1):
            if self.lacks_clause(self.role_of(position), self.filled[position]):
                return False
        return True

    cdef void choose_together(self, Py_ssize_t length) noexcept nogil:
        """First among the labels that are nearly as good as each word's best. If the rules then cost more than that
        slack, a label that is further behind may still be better, but none that is behind by more than the cost."""
        cdef Py_ssize_t position, label
        cdef double cost = 0
        for position in range(1, length + 1):
            label = self.labels[self.before + position]
            self.alone[position] = self.score(self.before + position, label) if label >= 0 else -INFINITY
            cost += self.alone[position]
        cost -= self.choose_within(length, FIRST_SLACK)
        if not -ROUNDING <= cost <= FIRST_SLACK:  # it is -inf if some word has no acceptable label
            self.choose_within(length, cost + ROUNDING if cost > 0 else INFINITY)

    cdef double choose_within(self, Py_ssize_t length, double slack) noexcept nogil:
        """Dynamic programming from the leaves up, over the role of each word and the slots filled so far.

        Returns the score of the labels that it writes.
        """
        cdef Py_ssize_t position, head, k, label, n_ordered = 1
        cdef uint32_t done
        cdef int role
        for position in range(length + 1):
            self.first_dependent[position] = 0
        for position in range(1, length + 1):
            head = self.heads[self.before + position]
            self.next_sibling[position], self.first_dependent[head] = self.first_dependent[head], position
        self.order[0] = k = 0
        while k < n_ordered:
            position = self.first_dependent[self.order[k]]
            while position:
                self.order[n_ordered] = position
                position, n_ordered = self.next_sibling[position], n_ordered + 1
            k += 1
        for k in range(n_ordered - 1, 0, -1):
            position, done = self.order[k], 0
            self.list_candidates(position, self.alone[position] - slack)
            for label in range(self.n_candidates[position]):
                role = self.candidates[position, label].role
                if not done >> role & 1:
                    self.inside[position, role] = self.label_dependents(position, role, False)
                    done |= 1U << role
        cdef double total = self.label_dependents(0, 0, True)
        for k in range(1, n_ordered):
            self.label_dependents(self.order[k], self.role_of(self.order[k]), True)
        return total

    cdef void list_candidates(self, Py_ssize_t position, double least) noexcept nogil:
        """Of the labels that the rules treat alike, only the best matters. Nor do those that no head accepts,
        if the word has others."""
        cdef Py_ssize_t label, k, count = 0, word = self.before + position, row = self.row_of(position)
        cdef Candidate* listed = &self.candidates[position, 0]
        cdef Candidate new
        cdef const float* scores = &self.scores[word, 0]
        # Nearly all labels are far behind, which their plain scores show at a glance.
        cdef Py_ssize_t n_plain = self.scores.shape[1] if least > LAST_RESORT else 0
        for label in range(self.slots.shape[0]):
            if label < n_plain and scores[label] < least or self.score(word, label) < least:
                continue
            if self.alone[position] > -INFINITY and not self.accepted_by[row, label]:
                continue
            new = Candidate(
                self.score(word, label), label, self.accepted_by[row, label], self.roles[row, label], self.slots[label]
            )
            k = 0
            while k < count and not (
                listed[k].accepted_by == new.accepted_by and listed[k].role == new.role and listed[k].slots == new.slots
            ):
                k += 1
            if new.score > (listed[k].score if k < count else -INFINITY):
                listed[k], count = new, max(count, k + 1)
        self.n_candidates[position] = count

    cdef double label_dependents(self, Py_ssize_t head, int role, bint write) noexcept nogil:
        """The best score of the words below a head in a role."""
        cdef double[N_FILLINGS] totals, earlier
        cdef Py_ssize_t k, position = self.first_dependent[head], last = 0
        cdef const Candidate* candidate
        cdef int filling, filled, best = 0
        cdef uint32_t left, reached = 1  # a bit for each filling that has a total
        cdef double total, highest = -INFINITY
        if not position:
            return 0
        totals[0] = 0
        while position:
            memcpy(earlier, totals, sizeof(totals))
            left, reached = reached, 0
            while left:
                filling, left = lowest_bit(left), left & (left - 1)
                for k in range(self.n_candidates[position]):
                    candidate = &self.candidates[position, k]
                    total = earlier[filling] + candidate.score + self.inside[position, candidate.role]
                    total -= PRICE * (clash(filling, candidate.slots) + (~candidate.accepted_by >> role & 1))
                    filled = filling | candidate.slots
                    if total > (totals[filled] if reached >> filled & 1 else -INFINITY):
                        totals[filled], reached = total, reached | 1U << filled
                        self.choices[position, filled, 0], self.choices[position, filled, 1] = candidate.label, filling
            position = self.next_sibling[position]
        while reached:
            filling, reached = lowest_bit(reached), reached & (reached - 1)
            total = totals[filling] - PRICE * self.lacks_clause(role, filling)
            if total > highest:
                best, highest = filling, total
        if write:
            # The choices are read backwards, and this is the last use of the list.
            position = self.first_dependent[head]
            while position:
                self.next_sibling[position], last, position = last, position, self.next_sibling[position]
            filling = best
            while last:
                self.labels[self.before + last] = self.choices[last, filling, 0]
                filling, last = self.choices[last, filling, 1], self.next_sibling[last]
        return highest

    cdef inline float score(self, Py_ssize_t word, Py_ssize_t label) noexcept nogil:
        if self.allowed is not None and not self.allowed[word, label]:
            return -INFINITY
        if label < self.scores.shape[1] and self.scores[word, label] > LAST_RESORT:
            return min(self.scores[word, label], -LAST_RESORT)
        return LAST_RESORT

    cdef inline Py_ssize_t row_of(self, Py_ssize_t position) noexcept nogil:
        cdef Py_ssize_t head = self.heads[self.before + position]
        return self.kinds[self.before + position] + (head > position) + 2 * (head == 0)

    cdef inline int role_of(self, Py_ssize_t position) noexcept nogil:
        return self.roles[self.row_of(position), self.labels[self.before + position]]

    cdef inline bint lacks_clause(self, int role, int filling) noexcept nogil:
        return self.nominal_roles >> role & 1 and filling & (OBLIQUE | CLAUSAL) == OBLIQUE


cdef inline bint clash(int filling, int slots) noexcept nogil:
    return filling & slots & (SUBJECT | OBJECT) != 0


def move_punctuation(
    int32_t[::1] heads,  # IN and OUT: trees, as in CoNLL-U
    const int64_t[::1] offsets,
    const uint8_t[::1] is_punctuation,
    const uint8_t[::1] is_fixed,  # words whose heads stay, or None
):
    """Makes leaves of the marks, and attaches each run of them to the word beside it if an arc of theirs crosses.

    A mark is punctuation other than a root word.
    """
    cdef Py_ssize_t sentence, first, length, word, n_words = heads.shape[0]
    cdef bytearray memory = bytearray(10 * (n_words + 1))
    cdef int32_t* reach = <int32_t*><char*>memory
    cdef uint8_t* is_mark = <uint8_t*>(reach + 2 * (n_words + 1))
    cdef const uint8_t* stays = is_mark + n_words
    if is_fixed is not None and n_words:
        stays = &is_fixed[0]
    with nogil:
        for word in range(n_words):
            is_mark[word] = is_punctuation[word] and heads[word] != 0
        for sentence in range(offsets.shape[0] - 1):
            first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
            if length:
                make_leaves(&heads[first] - 1, is_mark + first - 1, stays + first - 1, length)
                uncross(&heads[first] - 1, is_mark + first - 1, stays + first - 1, length, reach)


cdef void make_leaves(
    int32_t* heads, const uint8_t* is_mark, const uint8_t* is_fixed, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t position
    for position in range(1, length + 1):
        while heads[position] and is_mark[heads[position]] and not is_fixed[position]:
            heads[position] = heads[heads[position]]


cdef void uncross(
    int32_t* heads, const uint8_t* is_mark, const uint8_t* is_fixed, Py_ssize_t length, int32_t* reach
) noexcept nogil:
    cdef Py_ssize_t position, head, between, neighbour, end, start = 1
    cdef bint crosses
    find_reach(heads, length, reach)
    while start <= length:
        end, crosses = start, False
        while end <= length and is_mark[end]:
            head = heads[end]
            for between in range(min(head, end) + 1, max(head, end)):
                crosses |= reach[2 * between] < min(head, end) or reach[2 * between + 1] > max(head, end)
            end += 1
        if crosses:
            neighbour = start - 1 if start > 1 and (heads[start] < start or end > length) else end
            for position in range(start, end):
                if not is_fixed[position] and not dominates(heads, position, neighbour):
                    heads[position] = neighbour
            find_reach(heads, length, reach)
        start = end + 1


cdef inline void find_reach(const int32_t* heads, Py_ssize_t length, int32_t* reach) noexcept nogil:
    """The first and the last position that each word has an arc with."""
    cdef Py_ssize_t position, head
    for position in range(1, length + 1):
        reach[2 * position] = reach[2 * position + 1] = heads[position]
    for position in range(1, length + 1):
        head = heads[position]
        reach[2 * head], reach[2 * head + 1] = min(reach[2 * head], position), max(reach[2 * head + 1], position)


cdef inline bint dominates(const int32_t* heads, Py_ssize_t ancestor, Py_ssize_t position) noexcept nogil:
    while position and position != ancestor:
        position = heads[position]
    return position != 0
