# Hashes the templates of a transition parser, for several states of a beam at once: a vector lane holds a state.
#
# An anchor is a word that links lead to from the top of the stack or the front of the buffer. An atom is an
# attribute or a fact of an anchor. A template's key is its seed plus each of its atoms times a factor, and the
# high bits of the key say where its weights lie. This is part of the model format.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from transitions cimport DISTANCE, State, Word

cdef enum:
    LANES = 8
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
    # Scratch, with LANES entries for each anchor, atom and template:
    const Word** words
    uint32_t* values
    uint32_t* places


cdef inline uint64_t fact_of(const Word* word, int fact, const Word* front) noexcept nogil:
    if fact != DISTANCE:
        return word.facts[fact]
    cdef Py_ssize_t span = (front.position - word.position) * (word.position > 0) * (front.position > 0)
    return min(span, 6) + (span >= 8) + (span >= 13)


cdef inline void find_places(Program* program, const State** states) noexcept nogil:
    """Fills in `words` and `places` for LANES states."""
    cdef const Word** words = program.words
    cdef const Word** anchor
    cdef uint32_t* values
    cdef uint32_t[LANES] keys
    cdef uint32_t factor, salt = program.salt, dropout = program.dropout
    cdef Py_ssize_t k, lane, term = 0
    cdef int column, shift = 32 - program.bits
    for lane in range(LANES):
        words[lane], words[LANES + lane] = states[lane].top, states[lane].front
    for k in range(2, program.n_anchors):
        anchor, column = words + LANES * program.anchors[2 * k], program.anchors[2 * k + 1]
        for lane in range(LANES):
            words[LANES * k + lane] = anchor[lane].links[column]
    for k in range(program.n_atoms):
        anchor, column = words + LANES * program.atoms[2 * k], program.atoms[2 * k + 1]
        values = program.values + LANES * k
        if column >= 0:
            for lane in range(LANES):
                values[lane] = anchor[lane].attributes[column]
        else:
            for lane in range(LANES):
                values[lane] = fact_of(anchor[lane], ~column, words[LANES + lane]) * 0x9E3779B97F4A7C15ULL >> 32
    for k in range(program.n_templates):
        for lane in range(LANES):
            keys[lane] = program.templates[2 * k]
        while term < program.templates[2 * k + 1]:
            values, factor = program.values + LANES * program.terms[2 * term], program.terms[2 * term + 1]
            for lane in range(LANES):
                keys[lane] += factor * values[lane]
            term += 1
        values = program.places + LANES * k
        for lane in range(LANES):
            values[lane] = (FIRST_PLACE + (keys[lane] >> shift)) & -<uint32_t>(keys[lane] * salt >= dropout)
