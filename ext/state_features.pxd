# Hashes the templates of a transition parser.
#
# An anchor is a word that links lead to from the top of the stack or the front of the buffer. An atom is an
# attribute or a fact of an anchor. A template's key is its seed plus each of its atoms times a factor, and the
# high bits of the key say where its weights lie. This is part of the model format.
#
# Templates that read much the same words form a group. Within a sentence a few facts, the group's sources,
# decide all its keys, so states that agree on those can share its score. A vector lane holds a template.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from transitions cimport DISTANCE, State, Word, position_of

# The width of these is fixed, unlike that of the vectors in simd.h. Compilers make poor work of plain loops here.
cdef extern from * nogil:
    """
    #ifdef __GNUC__
    typedef uint32_t ls_eight __attribute__((vector_size(32), aligned(4), may_alias));
    #define ls_copy_eight(to, from) (*(ls_eight *)(to) = *(const ls_eight *)(from))
    #define ls_add_eight(keys, factors, value) (*(ls_eight *)(keys) += *(const ls_eight *)(factors) * (value))
    #define ls_place_eight(places, keys, used, first, shift, salt, dropout) do { \
        ls_eight all = *(const ls_eight *)(keys), kept = (ls_eight)(all * (salt) >= (dropout)); \
        *(ls_eight *)(places) = ((all >> (shift)) + (first)) & kept & *(const ls_eight *)(used); \
    } while (0)
    #else
    #define ls_copy_eight(to, from) for (int i = 0; i < 8; i++) (to)[i] = (from)[i]
    #define ls_add_eight(keys, factors, value) for (int i = 0; i < 8; i++) (keys)[i] += (factors)[i] * (value)
    #define ls_place_eight(places, keys, used, first, shift, salt, dropout) for (int i = 0; i < 8; i++) \
        (places)[i] = (keys)[i] * (salt) >= (dropout) ? (((keys)[i] >> (shift)) + (first)) & (used)[i] : 0
    #endif
    """
    void copy_eight "ls_copy_eight" (uint32_t* target, const uint32_t* source)
    void add_eight "ls_add_eight" (uint32_t* keys, const uint32_t* factors, uint32_t value)
    void place_eight "ls_place_eight" (
        uint32_t* places, const uint32_t* keys, const uint32_t* used, uint32_t first, int shift, uint32_t salt,
        uint32_t dropout,
    )

cdef enum:
    BLOCK = 8  # templates that are hashed at once
    MAX_LABELS = 1024
    # Weights before this place stay zero, for the features that dropout leaves out.
    FIRST_PLACE = 2 * MAX_LABELS


# features/states.py lays these out as rows of 32-bit numbers.
cdef struct Anchor:
    int32_t start  # an earlier anchor; 0 and 1 are the top and the front
    int32_t link


cdef struct Source:
    int32_t anchor
    int32_t fact
    uint32_t low_factor, high_factor


cdef struct Term:
    uint32_t factors[BLOCK]  # 0 for the templates that do not read the atom
    int32_t anchor
    int32_t column  # an attribute or a fact


cdef struct Block:
    uint32_t seeds[BLOCK]
    uint32_t used[BLOCK]  # all ones, or 0 past the group's last template
    int32_t first_attribute, first_fact, end  # of its terms


cdef struct Group:
    int32_t first_source, end_source
    int32_t first_block, n_templates
    int32_t bits  # of a place


cdef struct Program:
    Py_ssize_t n_anchors
    Py_ssize_t n_groups  # that score moves; one more follows them, which scores labels
    const Anchor* anchors
    const Source* sources
    const Term* terms
    const Block* blocks
    const Group* groups
    uint32_t dropout  # a share of 2 ** 32
    uint32_t salt  # picks the features to leave out
    const Word** words  # each anchor's, in the state that was last looked at


cdef inline void look_at(Program* program, const State* state) noexcept nogil:
    cdef const Word** words = program.words
    cdef const Anchor* anchors = program.anchors
    cdef Py_ssize_t k
    words[0], words[1] = state.top, state.front
    for k in range(2, program.n_anchors):
        words[k] = words[anchors[k].start].links[anchors[k].link]


cdef inline uint64_t fact_of(const Word* word, int fact, const Word* front) noexcept nogil:
    if fact != DISTANCE:
        return word.facts[fact]
    cdef Py_ssize_t span = (position_of(front) - position_of(word)) * (position_of(word) > 0) * (position_of(front) > 0)
    return min(span, 6) + (span >= 8) + (span >= 13)


cdef inline uint64_t signature_of(const Program* program, const Group* group, uint64_t signature) noexcept nogil:
    """A hash of the group's sources, from the given start."""
    cdef const Source* source
    cdef uint64_t fact
    cdef Py_ssize_t k
    for k in range(group.first_source, group.end_source):
        source = &program.sources[k]
        fact = program.words[source.anchor].facts[source.fact]
        signature += (fact ^ fact >> 32) * (<uint64_t>source.high_factor << 32 | source.low_factor | 1)
    return signature


cdef inline Py_ssize_t padded_size(const Group* group) noexcept nogil:
    return (group.n_templates + BLOCK - 1) & -BLOCK


cdef inline void find_places(const Program* program, const Group* group, uint32_t* places) noexcept nogil:
    """Writes `padded_size` places. They are 0 where no feature fires."""
    cdef const Word** words = program.words
    cdef const Block* block = &program.blocks[group.first_block]
    cdef const Term* term
    cdef const uint32_t* end = places + group.n_templates
    cdef uint32_t[BLOCK] keys
    cdef uint64_t fact
    cdef Py_ssize_t k
    while places < end:
        copy_eight(keys, block.seeds)
        for k in range(block.first_attribute, block.first_fact):
            term = &program.terms[k]
            add_eight(keys, term.factors, words[term.anchor].attributes[term.column])
        for k in range(block.first_fact, block.end):
            term = &program.terms[k]
            fact = fact_of(words[term.anchor], term.column, words[1])
            add_eight(keys, term.factors, <uint32_t>(fact * 0x9E3779B97F4A7C15ULL >> 32))
        place_eight(places, keys, block.used, FIRST_PLACE, 32 - group.bits, program.salt, program.dropout)
        places += BLOCK
        block += 1
