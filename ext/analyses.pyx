"""Scores morphological analyses coarse to fine, after Müller, Schmid and Schütze (2013).

An analysis is a bundle of parts: a tag, each feature's value. Its coarse score is a bias plus the scores of its
parts, and prunes a word's analyses to a few candidates. The fine score adds weights for pairs of neighbouring
candidates, which are hashed into a table whose length is a power of two.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, expf, fabsf, logf
from libc.stdint cimport int16_t, int32_t, int64_t, uint64_t

from gradient cimport slot_of

cdef enum:
    PADDING = 256
    MAX_PAIR_FEATURES = 128
    # The kinds of weights for pairs.
    TAG_PAIR = 2
    WHOLE_PAIR = 3
    WHOLE_THEN_TAG = 4
    TAG_THEN_WHOLE = 5
    AGREEMENT = 6
    VALUE_PAIR = 7

MAX_PARTS = PADDING
MAX_ATTRIBUTES = (MAX_PAIR_FEATURES - 4) // 2

cdef float FAINT = -9  # analyses this far below the best are left out of sums


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 32)


@cython.final
cdef class Scorer:
    """The analyses of a model.

    parts: (analyses, most parts) numbers below `n_parts`, filled up with MAX_PARTS so that no loop's length varies.
    values: (analyses, 1 + attributes) its tag, then its value of each attribute or 0.
    """

    cdef const int16_t[:, ::1] parts
    cdef const int32_t[:, ::1] values
    cdef Py_ssize_t n_parts

    def __init__(self, parts, values, Py_ssize_t n_parts):
        if n_parts > MAX_PARTS or values.shape[1] > 1 + MAX_ATTRIBUTES or (parts[parts != PADDING] >= n_parts).any():
            raise ValueError("its analyses do not fit their parts")
        self.parts, self.values, self.n_parts = parts, values, n_parts

    def prune(
        self,
        const float[:, ::1] scores_of_parts,
        const float[::1] biases,
        const int64_t[::1] set_offsets,
        const int32_t[::1] members,
        const float[::1] likelihoods,
        const int32_t[::1] spaces,
        const int32_t[::1] observed,
        Py_ssize_t width,
        float margin,
    ):
        """The best `width` analyses of each word within `margin` of the best, and their scores.

        set_offsets, members: sets of analyses, each with its log-likelihood of being observed as that set.
        spaces: each word's set to choose from.
        observed: in training, each word's set within its space, or -1. The best of it is always a candidate.

        Returns the candidates (-1 for none) and their scores. In training, also the candidates' log-likelihoods,
        and the coarse loss with its gradient for each word's parts and for each analysis's bias.
        """
        cdef Py_ssize_t n_words = scores_of_parts.shape[0], n_analyses = self.values.shape[0]
        cdef bint training = observed is not None
        found = np.empty((n_words, width), np.int32), np.empty((n_words, width), np.float32)
        cdef int32_t[:, ::1] candidates = found[0]
        cdef float[:, ::1] emissions = found[1], evidence = None, part_gradients = None
        cdef float[::1] bias_gradients = None, fits = None
        if training:
            learnt = [np.zeros(shape, np.float32) for shape in ((n_words, width), (n_words, self.n_parts), n_analyses)]
            evidence, part_gradients, bias_gradients = learnt
            fits = np.full(n_analyses, -np.inf, np.float32)
        cdef bytearray memory = bytearray(8 * n_analyses)
        cdef float* scores = <float*><char*>memory
        cdef int32_t* likely = <int32_t*>(scores + n_analyses)
        cdef float part_scores[PADDING + 1]
        part_scores[PADDING] = 0
        cdef const int16_t* parts
        cdef Py_ssize_t word, first, end, i, k, n_likely, n_kept, analysis, best, n_places = self.parts.shape[1]
        cdef float total, highest
        cdef double loss = 0
        with nogil:
            for word in range(n_words):
                for k in range(width):
                    candidates[word, k], emissions[word, k] = -1, -INFINITY
                first, end = set_offsets[spaces[word]], set_offsets[spaces[word] + 1]
                if end - first == 1:
                    candidates[word, 0], emissions[word, 0] = members[first], 0
                    continue
                for k in range(self.n_parts):
                    part_scores[k] = scores_of_parts[word, k]
                highest = -INFINITY
                for i in range(first, end):
                    analysis = members[i]
                    total = biases[analysis]
                    parts = &self.parts[analysis, 0]
                    for k in range(n_places):
                        total += part_scores[parts[k]]
                    scores[analysis] = total
                    highest = max(highest, total)
                n_likely = 0
                for i in range(first, end):
                    likely[n_likely] = members[i]
                    n_likely += not scores[members[i]] < highest + FAINT
                n_kept = keep_best(scores, likely, n_likely, highest - margin, &candidates[word, 0], width)
                if training and observed[word] >= 0:
                    loss += self.expect(
                        scores, likely, NULL, n_likely, 1, &part_gradients[word, 0], &bias_gradients[0]
                    )
                    first, end = set_offsets[observed[word]], set_offsets[observed[word] + 1]
                    loss -= self.expect(
                        scores, &members[first], &likelihoods[first], end - first, -1,
                        &part_gradients[word, 0], &bias_gradients[0],
                    )
                    best = members[first]
                    for i in range(first, end):
                        fits[members[i]] = likelihoods[i]
                        if scores[members[i]] + likelihoods[i] > scores[best] + fits[best]:
                            best = members[i]
                    n_kept = ensure(best, &candidates[word, 0], n_kept, width)
                    for k in range(n_kept):
                        evidence[word, k] = fits[candidates[word, k]]
                    for i in range(first, end):
                        fits[members[i]] = -INFINITY
                for k in range(n_kept):
                    emissions[word, k] = scores[candidates[word, k]]
        return (*found, *learnt, loss) if training else found

    cdef float expect(
        self,
        const float* scores,
        const int32_t* members,
        const float* likelihoods,
        Py_ssize_t n,
        float sign,
        float* part_gradients,
        float* bias_gradients,
    ) noexcept nogil:
        """Adds `sign` times the probability of each member to its gradients, and returns their log partition."""
        cdef Py_ssize_t i
        cdef float best = -INFINITY, total = 0, score, share
        for i in range(n):
            best = max(best, scores[members[i]] + (likelihoods[i] if likelihoods else 0))
        for i in range(n):
            score = scores[members[i]] + (likelihoods[i] if likelihoods else 0) - best
            if score > FAINT:
                total += expf(score)
        for i in range(n):
            score = scores[members[i]] + (likelihoods[i] if likelihoods else 0) - best
            if score > FAINT:
                share = sign * expf(score) / total
                bias_gradients[members[i]] += share
                self.add_to_parts(members[i], share, part_gradients)
        return best + logf(total)

    cdef inline void add_to_parts(self, Py_ssize_t analysis, float amount, float* part_gradients) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.parts.shape[1]):
            if self.parts[analysis, k] == PADDING:
                break
            part_gradients[self.parts[analysis, k]] += amount

    cdef Py_ssize_t pair_places(
        self, Py_ssize_t left, Py_ssize_t right, uint64_t mask, uint64_t* places
    ) noexcept nogil:
        """Where the weights for two neighbouring analyses are, and how many."""
        cdef const int32_t* ours = &self.values[left, 0]
        cdef const int32_t* theirs = &self.values[right, 0]
        cdef uint64_t tags = mix(mix(mix(TAG_PAIR, 0), ours[0]), theirs[0])
        cdef Py_ssize_t attribute, n = 4
        places[0] = tags & mask
        places[1] = mix(mix(mix(WHOLE_PAIR, 0), left), right) & mask
        places[2] = mix(mix(mix(WHOLE_THEN_TAG, 0), left), theirs[0]) & mask
        places[3] = mix(mix(mix(TAG_THEN_WHOLE, 0), ours[0]), right) & mask
        for attribute in range(1, self.values.shape[1]):
            if ours[attribute] and theirs[attribute]:
                places[n] = mix(mix(mix(tags, AGREEMENT), attribute), ours[attribute] == theirs[attribute]) & mask
                places[n + 1] = mix(mix(mix(VALUE_PAIR, 0), ours[attribute]), theirs[attribute]) & mask
                n += 2
        return n

    def edges(self, const float[::1] table, float scale, const int32_t[:, ::1] candidates, const int64_t[::1] lengths):
        """(words, width, width): the score of each candidate after each of the word before."""
        cdef Py_ssize_t width = candidates.shape[1], sentence, word, first = 0, i, j, k, n
        found = np.zeros((candidates.shape[0], width, width), np.float32)
        cdef float[:, :, ::1] scores = found
        cdef uint64_t places[MAX_PAIR_FEATURES]
        cdef uint64_t mask = table.shape[0] - 1
        cdef float total
        with nogil:
            for sentence in range(lengths.shape[0]):
                for word in range(first + 1, first + lengths[sentence]):
                    if candidates[word - 1, 1] < 0 and candidates[word, 1] < 0:
                        continue
                    for i in range(count(&candidates[word - 1, 0], width)):
                        for j in range(count(&candidates[word, 0], width)):
                            total = 0
                            n = self.pair_places(candidates[word - 1, i], candidates[word, j], mask, places)
                            for k in range(n):
                                total += table[places[k]]
                            scores[word, i, j] = scale * total
                first += lengths[sentence]
        return found

    def spread(
        self,
        const int32_t[:, ::1] candidates,
        const float[:, ::1] gradients,
        float[:, ::1] part_gradients,
        float[::1] bias_gradients,
    ):
        """Adds the gradient of the candidates' scores to those of their parts and biases."""
        cdef Py_ssize_t word, k
        with nogil:
            for word in range(candidates.shape[0]):
                for k in range(count(&candidates[word, 0], candidates.shape[1])):
                    bias_gradients[candidates[word, k]] += gradients[word, k]
                    self.add_to_parts(candidates[word, k], gradients[word, k], &part_gradients[word, 0])

    def accumulate_edges(
        self,
        const int32_t[:, ::1] candidates,
        const float[:, :, ::1] gradients,
        float negligible,
        int32_t[::1] slots,
        int32_t[::1] touched,
        float[:, ::1] sums,
        Py_ssize_t n_touched,
    ):
        """Adds the gradient of `edges` to a sparse gradient, and returns its new number of rows."""
        cdef Py_ssize_t word, i, j, k, n, width = candidates.shape[1]
        cdef uint64_t places[MAX_PAIR_FEATURES]
        cdef uint64_t mask = slots.shape[0] - 1
        with nogil:
            for word in range(1, candidates.shape[0]):
                for i in range(count(&candidates[word - 1, 0], width)):
                    for j in range(count(&candidates[word, 0], width)):
                        if fabsf(gradients[word, i, j]) <= negligible:
                            continue
                        n = self.pair_places(candidates[word - 1, i], candidates[word, j], mask, places)
                        for k in range(n):
                            sums[slot_of(<int32_t>places[k], &slots[0], &touched[0], &n_touched), 0] += (
                                gradients[word, i, j]
                            )
        return n_touched


cdef inline Py_ssize_t count(const int32_t* candidates, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t n = 0
    while n < width and candidates[n] >= 0:
        n += 1
    return n


cdef Py_ssize_t keep_best(
    const float* scores, const int32_t* members, Py_ssize_t n, float least, int32_t* kept, Py_ssize_t width
) noexcept nogil:
    """Fills `kept` with the best members, in order, and returns their number. There is at least one."""
    cdef Py_ssize_t i, place, n_kept = 0
    cdef float score
    for i in range(n):
        score = scores[members[i]]
        if score < least or (n_kept == width and score <= scores[kept[width - 1]]):
            continue
        n_kept = min(n_kept + 1, width)
        place = n_kept - 1
        while place and scores[kept[place - 1]] < score:
            kept[place] = kept[place - 1]
            place -= 1
        kept[place] = members[i]
    return n_kept


cdef inline Py_ssize_t ensure(Py_ssize_t analysis, int32_t* kept, Py_ssize_t n_kept, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(n_kept):
        if kept[k] == analysis:
            return n_kept
    n_kept = min(n_kept + 1, width)
    kept[n_kept - 1] = <int32_t>analysis
    return n_kept
