# distutils: define_macros=LS_PRECISION=32
# lingstruct: vectorized
"""Scores every arc of a sentence from hashed features, and sends score gradients back to their weights.

A sentence has too many arc features to store. Instead each template has a key for every word as a head and as
a dependent, and the weight of an arc's feature lies at

    1 + (head key + dependent key + key of a word between them) mod table size + the offset of its geometry.

Features that differ only in direction or length thus share a cache line. Weight 0 stays zero, for features
with an absent value. Templates are taken one at a time, so that the weights of each stay in the cache.
"""

import numpy as np

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from codes cimport gather_codes, load_codes
from gradient cimport slot_of
from simd cimport LANES, gather, load, prefetch, splat, store, vector

cdef enum:
    LOOKAHEAD = 16  # arcs whose slots are fetched ahead of time
    N_OFFSETS = 42  # as in features/arcs.py

ctypedef fused weight_t:
    float
    int8_t  # a code, as in codes.pxd


cdef struct Template:
    const uint32_t* heads
    const uint32_t* dependents
    const uint32_t* between  # or NULL
    const uint32_t* offsets  # by dependent - head, which may be negative
    bint twinned
    uint32_t last_place


cdef struct Arc:
    int32_t head
    int32_t dependent
    float gradient


@cython.final
cdef class ArcMatrix:
    """The features of all arcs of some sentences.

    heads, dependents: (templates, nodes) keys, each sentence's root before its words.
    between: (k, nodes) keys for the last k templates, which fire once for each distinct key inside the arc.
    geometry: (templates, 2 * reach + 1) offsets by dependent - head, from -reach to reach; longer arcs count
        as these.
    twinned: (templates,) whether the feature at offset 0, without the geometry, fires too.
    """

    cdef const uint32_t[:, ::1] heads, dependents, between, geometry
    cdef const uint8_t[::1] twinned
    cdef const int64_t[::1] lengths
    cdef uint32_t last_place
    cdef Py_ssize_t n_arcs, longest

    def __init__(self, heads, dependents, between, geometry, twinned, lengths, int bits):
        self.heads, self.dependents, self.between = heads, dependents, between
        self.twinned, self.lengths = twinned, lengths
        self.last_place = (1 << bits) - 1
        cdef Py_ssize_t sentence
        for sentence in range(self.lengths.shape[0]):
            self.n_arcs += (self.lengths[sentence] + 1) * (self.lengths[sentence] + 1)
            self.longest = max(self.longest, self.lengths[sentence])
        self.geometry = geometry.take(self.span_places(geometry.shape[1]), axis=1, mode="clip")

    def dot(self, const float[::1] weights, float scale):
        """The score matrices [head, dependent], flattened end to end."""
        scores = np.zeros(self.n_arcs, np.float32)
        cdef float[::1] out = scores
        cdef int32_t[:, ::1] scratch = np.zeros((3, self.heads.shape[1] + LANES), np.int32)
        cdef Py_ssize_t t
        if not self.n_arcs:
            return scores
        with nogil:
            for t in range(self.heads.shape[0]):
                add_template(self, t, &weights[0], scratch, &out[0])
            self.finish(&out[0], scale)
        return scores

    def dot_codes(
        self, const int8_t[::1] codes, float step, const uint32_t[::1] tags, methods, const uint32_t[::1] spans
    ):
        """`dot` for 8-bit weights. `TagTables` describes the other arguments."""
        scores = np.zeros(self.n_arcs, np.float32)
        if not self.longest:
            return scores
        cdef float[::1] out = scores
        cdef int32_t[:, ::1] scratch = np.zeros((3, self.heads.shape[1] + LANES), np.int32)
        cdef const uint32_t[::1] by_span = np.take(spans, self.span_places(spans.shape[0]), mode="clip")
        cdef TagTables tables = TagTables(self, methods, tags.shape[0])
        cdef Py_ssize_t t, sentence, size, root = 0, arc = 0
        cdef bint tabulated
        tables.codes, tables.spans = &codes[0], &by_span[self.longest]
        with nogil:
            tabulated = tables.number_tags(tags)
            for t in range(self.heads.shape[0]):
                if tables.methods[t] == ARC_BY_ARC or not tabulated:
                    add_template(self, t, &codes[0], scratch, &out[0])
            if tabulated:
                tables.fill()
                for sentence in range(self.lengths.shape[0]):
                    size = self.lengths[sentence] + 1
                    tables.score(root, size, &out[arc])
                    root, arc = root + size, arc + size * size
            self.finish(&out[0], step)
        return scores

    cdef span_places(self, Py_ssize_t width):
        return np.arange(width // 2 - self.longest, width // 2 + self.longest + 1 + LANES)

    cdef void finish(self, float* scores, float scale) noexcept nogil:
        """Scales the scores, and clears those from a word to itself."""
        cdef Py_ssize_t sentence, size, k
        for sentence in range(self.lengths.shape[0]):
            size = self.lengths[sentence] + 1
            for k in range(size * size):
                scores[k] *= scale
            for k in range(size):
                scores[k * size + k] = 0
            scores += size * size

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
        cdef Arc[::1] arcs = np.empty(self.n_arcs + 1, "i4,i4,f4")
        cdef int32_t[:, ::1] repeats = np.empty((2, self.heads.shape[1]), np.int32)
        cdef Py_ssize_t t, k, n_arcs, word, first, last
        cdef uint32_t key, place, offset
        cdef Template template
        cdef Arc arc
        if not self.n_arcs:
            return n_touched
        with nogil:
            n_arcs = self.list_arcs(&score_gradient[0], scale, negligible, &arcs[0])
            for t in range(self.heads.shape[0]):
                template = self.template(t, &repeats[0, 0], &repeats[1, 0])
                for k in range(n_arcs):
                    arc = arcs[min(k + LOOKAHEAD, n_arcs - 1)]
                    key = template.heads[arc.head] + template.dependents[arc.dependent]
                    prefetch(&slots[1 + (key & self.last_place)])
                    prefetch(&slots[1 + (key & self.last_place) + template.offsets[arc.dependent - arc.head]])
                    arc = arcs[k]
                    if not (template.heads[arc.head] and template.dependents[arc.dependent]):
                        continue
                    key = template.heads[arc.head] + template.dependents[arc.dependent]
                    offset = template.offsets[arc.dependent - arc.head]
                    first, last = min(arc.head, arc.dependent) + 1, max(arc.head, arc.dependent)
                    for word in range(first, last if template.between else first + 1):
                        if not template.between:
                            place = 1 + (key & self.last_place)
                        elif template.between[word] and repeats[0, word] < first:
                            place = 1 + ((key + template.between[word]) & self.last_place)
                        else:
                            continue
                        sums[slot_of(place + offset, &slots[0], &touched[0], &n_touched), 0] += arc.gradient
                        if template.twinned:
                            sums[slot_of(place, &slots[0], &touched[0], &n_touched), 0] += arc.gradient
        return n_touched

    cdef Py_ssize_t list_arcs(
        self, const float* gradient, float scale, float negligible, Arc* arcs
    ) noexcept nogil:
        """Writes the arcs whose gradient is not negligible, and returns their number."""
        cdef Py_ssize_t sentence, size, head, dependent, root = 0, count = 0
        for sentence in range(self.lengths.shape[0]):
            size = self.lengths[sentence] + 1
            for head in range(size):
                for dependent in range(1, size):
                    arcs[count] = Arc(root + head, root + dependent, scale * gradient[dependent])
                    count += (fabsf(gradient[dependent]) > negligible) & (dependent != head)
                gradient += size
            root += size
        return count

    cdef Template template(self, Py_ssize_t t, int32_t* earlier, int32_t* later) noexcept nogil:
        """If the template reads between, this also finds each word's nearest two with the same key there."""
        cdef Py_ssize_t sentence, word, other, root = 0, end, k = t - self.heads.shape[0] + self.between.shape[0]
        cdef const uint32_t* between = &self.between[k, 0] if k >= 0 else NULL
        for sentence in range(self.lengths.shape[0] if between else 0):
            end = root + self.lengths[sentence] + 1
            for word in range(root + 1, end):
                other = word - 1
                while other > root and between[other] != between[word]:
                    other -= 1
                earlier[word], later[word], later[other] = other, end, word
            root = end
        return Template(
            &self.heads[t, 0], &self.dependents[t, 0], between,
            &self.geometry[t, self.longest], self.twinned[t], self.last_place,
        )


cdef inline vector weights_at(const weight_t* weights, uint32_t last_place, const uint32_t* places) noexcept nogil:
    if weight_t is float:
        return gather(weights, places)
    else:
        return gather_codes(weights, last_place + 2 + N_OFFSETS, places)


cdef void add_template(
    ArcMatrix matrix, Py_ssize_t t, const weight_t* weights, int32_t[:, ::1] scratch, float* scores
) noexcept nogil:
    cdef int32_t* earlier = &scratch[0, 0]
    cdef int32_t* later = &scratch[1, 0]
    cdef Template template = matrix.template(t, earlier, later)
    cdef Py_ssize_t sentence, size, head, root = 0
    # The copy has room to be read in whole vectors.
    template.dependents = <uint32_t*>memcpy(&scratch[2, 0], template.dependents, 4 * matrix.heads.shape[1])
    for sentence in range(matrix.lengths.shape[0]):
        size = matrix.lengths[sentence] + 1
        for head in range(root, root + size):
            if template.heads[head]:
                score_row(&template, weights, head, root + 1, root + size, earlier, later, scores - root)
            scores += size
        root += size


cdef inline void score_row(
    const Template* template,
    const weight_t* weights,
    Py_ssize_t head,
    Py_ssize_t first,
    Py_ssize_t end,
    const int32_t* earlier,
    const int32_t* later,
    float* row,
) noexcept nogil:
    """Adds a template's weights to the arcs from `head` to the words from `first` up to `end`."""
    cdef uint32_t inner, key = template.heads[head]
    cdef Py_ssize_t word
    if not template.between:
        add_weights(template, weights, key, head, first, end, row)
        return
    # Going outwards from the head, a key counts for all dependents beyond the first word that has it.
    for word in range(head + 1, end - 1):
        if template.between[word] and earlier[word] <= head:
            inner = key + template.between[word]
            add_weights(template, weights, inner, head, word + 1, end, row)
    for word in range(first + 1, head):
        if template.between[word] and later[word] >= head:
            inner = key + template.between[word]
            add_weights(template, weights, inner, head, first, word, row)


cdef inline void add_weights(
    const Template* template,
    const weight_t* weights,
    uint32_t key,
    Py_ssize_t head,
    Py_ssize_t first,
    Py_ssize_t end,
    float* row,
) noexcept nogil:
    cdef const uint32_t* dependents = template.dependents
    cdef const uint32_t* offsets = template.offsets - head
    cdef uint32_t place, present, last_place = template.last_place
    cdef uint32_t[LANES] with_geometry, without
    cdef vector found
    cdef int32_t k, count
    while first < end:
        count = end - first
        for k in range(LANES):
            present = -<uint32_t>((dependents[first + k] != 0) & (k < count))
            place = present & (1 + ((key + dependents[first + k]) & last_place))
            with_geometry[k], without[k] = place + (present & offsets[first + k]), place
        found = weights_at(weights, last_place, with_geometry)
        if template.twinned:
            found = found + weights_at(weights, last_place, without)
        store(row + first, load(row + first, NULL, count) + found, count)
        first += LANES


include "arc_tables.pxi"
