# Labels places by a trained classifier. A text has so many that their keys are never all held at once.

from keys cimport fetch_places, look_up
from simd cimport prefetch

cpdef enum:
    LONGEST_SEQUENCE = 64  # adjacent places that are labelled together; a longer run is several

cdef enum:
    MOST_LABELS = 3
    PLACES_AT_ONCE = 16


@cython.final
cdef class Classifier:
    """
    table, weights: the index of the features, and their (rows, labels) weights.
    prior: the score of the label that the rules give.
    """

    cdef const uint64_t[::1] table
    cdef const float[:, ::1] weights, transitions
    cdef Py_ssize_t n_labels
    cdef float prior

    def __init__(self, table, weights, transitions, float prior):
        self.table, self.weights, self.transitions, self.prior = table, weights, transitions, prior
        self.n_labels = self.weights.shape[1]
        if not 0 < self.n_labels <= MOST_LABELS or transitions.shape != (self.n_labels, self.n_labels):
            raise ValueError("its weights do not fit its labels")

    def labels(self, const uint64_t[:, ::1] keys, const uint8_t[::1] defaults):
        """The best label of each place on its own, from its keys and the label that the rules give it."""
        if keys.shape[0] != defaults.shape[0] or not 0 < keys.shape[1] <= N_ALL_FEATURES:
            raise ValueError("the keys do not fit the places")
        result = np.empty(keys.shape[0], np.uint8)
        cdef uint8_t[::1] labels = result
        cdef int32_t[N_ALL_FEATURES] rows
        cdef float[MOST_LABELS] scores
        cdef Py_ssize_t place
        with nogil:
            for place in range(keys.shape[0]):
                look_up(&self.table[0], self.table.shape[0] - 1, &keys[place, 0], keys.shape[1], rows)
                self.add_up(rows, keys.shape[1], defaults[place], scores)
                self.viterbi(scores, 1, &labels[place])
        return result

    def corrections(
        self,
        bytes data not None,
        const int64_t[::1] starts,
        const int64_t[::1] ends,
        const uint16_t[::1] marks,
        const uint8_t[::1] doubtful,
        const uint8_t[:, ::1] known,
        bint lines,
    ):
        """The bytes and the labels of the doubtful places at which it overrules the rules, as two lists."""
        cdef Places places = doubtful_places(data, starts, ends, marks, doubtful)
        cdef Context context = context_of(data, starts, ends, known, lines)
        cdef bytearray memory = bytearray(places.count)
        cdef uint8_t* labels = <uint8_t*><char*>memory
        cdef float[LONGEST_SEQUENCE * MOST_LABELS] scores
        cdef Py_ssize_t place, end, start, first = 0
        with nogil:
            while first < places.count:
                # As many whole sequences as there is room for.
                end = min(first + LONGEST_SEQUENCE, places.count)
                start = end
                while first < start < places.count and places.found[start].adjacent:
                    start -= 1
                end = start if start > first else end
                self.score(&context, places.found + first, end - first, scores)
                start = first
                for place in range(first + 1, end + 1):
                    if place == end or not places.found[place].adjacent:
                        self.viterbi(scores + (start - first) * MOST_LABELS, place - start, labels + start)
                        start = place
                first = end
        cdef list changed = [], new_labels = []
        for place in range(places.count):
            labels[place] = min(labels[place], TOKEN if lines else OPENING)
            if labels[place] != places.found[place].label:
                changed.append(places.found[place].byte)
                new_labels.append(labels[place])
        return changed, new_labels

    cdef void score(self, const Context* context, const Place* places, Py_ssize_t count, float* scores) noexcept nogil:
        cdef uint64_t[PLACES_AT_ONCE * N_ALL_FEATURES] keys
        cdef int32_t[PLACES_AT_ONCE * N_ALL_FEATURES] rows
        cdef Py_ssize_t k, n, width = n_features(context)
        while count > 0:
            n = min(count, <Py_ssize_t>PLACES_AT_ONCE)
            for k in range(n):
                write_features(context, places[k], keys + k * width)
                fetch_places(&self.table[0], self.table.shape[0] - 1, keys + k * width, width)
            look_up(&self.table[0], self.table.shape[0] - 1, keys, n * width, rows)
            for k in range(n * width if self.weights.shape[0] else 0):
                prefetch(&self.weights[max(rows[k], 0), 0])
            for k in range(n):
                self.add_up(rows + k * width, width, places[k].label, scores + k * MOST_LABELS)
            places, scores, count = places + n, scores + n * MOST_LABELS, count - n

    cdef inline void add_up(self, const int32_t* rows, Py_ssize_t count, int default, float* scores) noexcept nogil:
        cdef Py_ssize_t k, second = self.n_labels > 1, last = self.n_labels - 1
        cdef float[MOST_LABELS] nothing = [0, 0, 0], totals = [0, 0, 0]
        cdef const float* row
        for k in range(count):
            row = &self.weights[rows[k], 0] if rows[k] >= 0 else <const float*>nothing
            totals[0], totals[1], totals[2] = totals[0] + row[0], totals[1] + row[second], totals[2] + row[last]
        for k in range(MOST_LABELS):
            scores[k] = totals[k] + self.prior * (k == default)

    cdef void viterbi(self, float* scores, Py_ssize_t length, uint8_t* labels) noexcept nogil:
        """`scores` become those of the best beginnings. Ties go to the lowest label."""
        cdef Py_ssize_t place, label, before
        cdef float* here = scores
        for place in range(1, length):
            here += MOST_LABELS
            for label in range(self.n_labels):
                before = self.best_before(here - MOST_LABELS, label)
                here[label] += here[before - MOST_LABELS] + self.transitions[before, label]
        labels[length - 1] = 0
        for label in range(self.n_labels):
            if here[label] > here[labels[length - 1]]:
                labels[length - 1] = label
        for place in range(length - 1, 0, -1):
            labels[place - 1] = self.best_before(scores + (place - 1) * MOST_LABELS, labels[place])

    cdef inline Py_ssize_t best_before(self, const float* scores, Py_ssize_t label) noexcept nogil:
        cdef Py_ssize_t other, best = 0
        for other in range(1, self.n_labels):
            if scores[other] + self.transitions[other, label] > scores[best] + self.transitions[best, label]:
                best = other
        return best
