# lingstruct: vectorized
"""Scores every arc of a sentence from hashed features, and sends score gradients back to their weights.

A sentence has too many arc features to store. Instead each template has a key for every word as a head and as a
dependent, and the weight of an arc's feature lies at

    1 + (head key + dependent key + key of a word between them) mod table size + the offset of its geometry.

Features that differ only in direction or length thus share a cache line. Weight 0 stays zero, for features
with an absent value.
"""

import numpy as np

from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t, uint32_t

from gradient cimport slot_of
from simd cimport prefetch


cdef class ArcMatrix:
    """The features of all arcs of some sentences.

    heads, dependents: (nodes, templates) keys, each sentence's root before its words.
    between: (nodes, k) keys for the last k templates, which fire once for each distinct key inside the arc.
    geometry: (2 * reach + 1, templates) offsets for dependent - head from -reach to reach; longer arcs count as these.
    """

    cdef const uint32_t[:, ::1] heads, dependents, between, geometry
    cdef const int64_t[::1] lengths
    cdef uint32_t last_place
    cdef Py_ssize_t n_arcs, longest

    def __init__(self, heads, dependents, between, geometry, lengths, int bits):
        self.heads, self.dependents, self.between, self.geometry = heads, dependents, between, geometry
        self.lengths = lengths
        self.last_place = (1 << bits) - 1
        self.n_arcs = np.sum((lengths + 1) ** 2)
        self.longest = np.max(lengths, initial=0)

    def dot(self, const float[::1] weights, float scale):
        """The score matrices [head, dependent], flattened end to end."""
        scores = np.zeros(self.n_arcs, np.float32)
        cdef float[::1] out = scores
        cdef Visit visit = Visit(&weights[0], NULL, scale, 0, NULL, NULL, NULL, 0)
        if self.n_arcs:
            visit.arcs = &out[0]
            self.walk(&visit)
        return scores

    def accumulate(
        self,
        const float[::1] score_gradient,
        float scale,
        float negligible,
        int32_t[::1] slots,
        int32_t[::1] touched,
        float[:, ::1] sums,
        Py_ssize_t n_touched,
    ):
        """Adds the gradient of `dot` to a sparse gradient and returns its new number of rows."""
        cdef Visit visit = Visit(
            NULL, <float*>&score_gradient[0], scale, negligible, &slots[0], &touched[0], &sums[0, 0], n_touched
        )
        self.walk(&visit)
        return visit.n_touched

    cdef walk(self, Visit* visit):
        """Goes outwards from each head, so that the words between grow by one at each step."""
        cdef Py_ssize_t n_between = self.between.shape[1], room = self.longest + 1
        cdef uint32_t[::1] places = np.empty(self.heads.shape[1] + n_between * room + 1, np.uint32)
        cdef uint32_t[:, ::1] inside = np.empty((n_between + 1, room), np.uint32)
        cdef Py_ssize_t[::1] n_inside = np.zeros(n_between + 1, np.intp)
        cdef Py_ssize_t sentence, size, head, dependent, side, step, t, count, root = 0
        cdef float* arc
        with nogil:
            for sentence in range(self.lengths.shape[0]):
                size = self.lengths[sentence] + 1
                for head in range(size):
                    for side in range(2):
                        step = 2 * side - 1
                        for t in range(n_between):
                            n_inside[t] = 0
                        dependent = head + step
                        while 0 < dependent < size:
                            arc = visit.arcs + head * size + dependent
                            if visit.weights or fabsf(arc[0]) > visit.negligible:
                                count = self.locate(
                                    root + head, root + dependent, &inside[0, 0], &n_inside[0], &places[0]
                                )
                                visit_arc(visit, arc, &places[0], count)
                            for t in range(n_between):
                                insert(self.between[root + dependent, t], &inside[t, 0], &n_inside[t])
                            dependent += step
                root += size
                visit.arcs += size * size

    cdef inline Py_ssize_t locate(
        self,
        Py_ssize_t head,
        Py_ssize_t dependent,
        const uint32_t* inside,
        const Py_ssize_t* n_inside,
        uint32_t* places,
    ) noexcept nogil:
        """Writes the places of one arc's weights and returns their number."""
        cdef Py_ssize_t t, k, reach = self.geometry.shape[0] // 2
        cdef Py_ssize_t n_plain = self.heads.shape[1] - self.between.shape[1], count = n_plain
        cdef const uint32_t* above = &self.heads[head, 0]
        cdef const uint32_t* below = &self.dependents[dependent, 0]
        cdef const uint32_t* offset = &self.geometry[reach + max(-reach, min(reach, dependent - head)), 0]
        cdef uint32_t present, last_place = self.last_place
        for t in range(n_plain):
            present = (above[t] != 0) & (below[t] != 0)
            places[t] = -present & (1 + ((above[t] + below[t]) & last_place) + offset[t])
        for t in range(n_plain, self.heads.shape[1]):
            if above[t] and below[t]:
                for k in range(n_inside[t - n_plain]):
                    places[count + k] = 1 + ((above[t] + below[t] + inside[k]) & last_place) + offset[t]
                count += n_inside[t - n_plain]
            inside += self.longest + 1
        return count


cdef struct Visit:
    const float* weights  # given to score the arcs, NULL to add their gradient to the sums
    float* arcs
    float scale
    float negligible
    int32_t* slots
    int32_t* touched
    float* sums
    Py_ssize_t n_touched


cdef inline void visit_arc(Visit* visit, float* arc, const uint32_t* places, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k
    if visit.weights:
        arc[0] = visit.scale * sum_at(visit.weights, places, count)
        return
    for k in range(count):
        prefetch(&visit.slots[places[k]])
    for k in range(count):
        if places[k]:
            visit.sums[slot_of(places[k], visit.slots, visit.touched, &visit.n_touched)] += visit.scale * arc[0]


cdef inline float sum_at(const float* weights, const uint32_t* places, Py_ssize_t count) noexcept nogil:
    # Four sums, so that an addition does not wait for the one before it.
    cdef float a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t k = 0
    while k + 4 <= count:
        a += weights[places[k]]
        b += weights[places[k + 1]]
        c += weights[places[k + 2]]
        d += weights[places[k + 3]]
        k += 4
    while k < count:
        a += weights[places[k]]
        k += 1
    return (a + b) + (c + d)


cdef inline void insert(uint32_t key, uint32_t* members, Py_ssize_t* size) noexcept nogil:
    cdef Py_ssize_t k
    cdef bint known = key == 0
    for k in range(size[0]):
        known |= members[k] == key
    members[size[0]] = key
    size[0] += not known
