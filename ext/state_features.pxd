# Hashes the templates of a transition parser, for several states of a beam at once: a vector lane holds a state.
#
# An anchor is a word that links lead to from the top of the stack or the front of the buffer. An atom is an
# attribute or a fact of an anchor. A template's key is its seed plus each of its atoms times a factor, and the
# high bits of the key say where its weights lie. This is part of the model format.

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from transitions cimport DISTANCE, State, Word

# The width of these is fixed, unlike that of the vectors in simd.h. Compilers make poor work of plain loops here.
cdef extern from * nogil:
    """
    #ifdef __GNUC__
    typedef float ls_four __attribute__((vector_size(16), aligned(4), may_alias));
    typedef uint32_t ls_eight __attribute__((vector_size(32), aligned(4), may_alias));
    #define ls_add_four(sums, row) (*(ls_four *)(sums) += *(const ls_four *)(row))
    #define ls_add_eight(keys, values, factor) (*(ls_eight *)(keys) += *(const ls_eight *)(values) * (factor))
    #else
    #define ls_add_four(sums, row) for (int i = 0; i < 4; i++) (sums)[i] += (row)[i]
    #define ls_add_eight(keys, values, factor) for (int i = 0; i < 8; i++) (keys)[i] += (values)[i] * (factor)
    #endif
    """
    void add_four "ls_add_four" (float* sums, const float* row)
    void add_eight "ls_add_eight" (uint32_t* keys, const uint32_t* values, uint32_t factor)

cdef enum:
    STATES = 8
    MAX_LABELS = 1024
    # Weights before this place stay zero, for the features that dropout leaves out.
    FIRST_PLACE = 2 * MAX_LABELS


cdef struct Program:
    Py_ssize_t n_anchors, n_atoms, n_templates
    const int32_t* anchors  # (earlier anchor, link); anchors 0 and 1 are the top and the front
    const int32_t* atoms  # (anchor, attribute), or (anchor, ~fact)
    const uint32_t* terms  # (atom, factor)
    const uint32_t* templates  # (seed, end of its terms)
    int bits
    uint32_t dropout  # a share of 2 ** 32
    uint32_t salt  # picks the features to leave out
    # Scratch, with STATES entries for each anchor, atom and template:
    const Word** words
    uint32_t* values
    uint32_t* places


cdef inline uint64_t fact_of(const Word* word, int fact, const Word* front) noexcept nogil:
    if fact != DISTANCE:
        return word.facts[fact]
    cdef Py_ssize_t span = (front.position - word.position) * (word.position > 0) * (front.position > 0)
    return min(span, 6) + (span >= 8) + (span >= 13)


cdef inline void find_places(Program* program, const State** states) noexcept nogil:
    """Fills in `words` and `places` for STATES states."""
    cdef const Word** words = program.words
    cdef const Word** anchor
    cdef uint32_t* values
    cdef uint32_t[STATES] keys
    cdef uint32_t* places = program.places
    cdef uint32_t salt = program.salt, dropout = program.dropout
    cdef Py_ssize_t k, lane, term = 0
    cdef int column, shift = 32 - program.bits
    for lane in range(STATES):
        words[lane], words[STATES + lane] = states[lane].top, states[lane].front
    for k in range(2, program.n_anchors):
        anchor, column = words + STATES * program.anchors[2 * k], program.anchors[2 * k + 1]
        for lane in range(STATES):
            words[STATES * k + lane] = anchor[lane].links[column]
    for k in range(program.n_atoms):
        anchor, column = words + STATES * program.atoms[2 * k], program.atoms[2 * k + 1]
        values = program.values + STATES * k
        if column >= 0:
            for lane in range(STATES):
                values[lane] = anchor[lane].attributes[column]
        else:
            for lane in range(STATES):
                values[lane] = fact_of(anchor[lane], ~column, words[STATES + lane]) * 0x9E3779B97F4A7C15ULL >> 32
    for k in range(program.n_templates):
        for lane in range(STATES):
            keys[lane] = program.templates[2 * k]
        while term < program.templates[2 * k + 1]:
            add_eight(keys, program.values + STATES * program.terms[2 * term], program.terms[2 * term + 1])
            term += 1
        memcpy(places + STATES * k, keys, sizeof(keys))
    for k in range(STATES * program.n_templates):
        places[k] = (FIRST_PLACE + (places[k] >> shift)) & -<uint32_t>(places[k] * salt >= dropout)
