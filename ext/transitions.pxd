# The arc-eager transition system (Nivre 2003), narrowed in two ways:
# - No shift follows a reduce, so that each projective tree has one derivation.
# - The last word is pushed only onto one tree, so that every derivation gives a tree with one root.
# A sentence of n words takes 2n moves, of which the last pops the root word.
#
# States are never changed. A move copies the one or two words that it alters, and shares all others.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

cdef enum:
    SHIFT
    REDUCE
    LEFT
    RIGHT
    N_MOVES

# features/states.py numbers the links and the facts alike.
cdef enum:
    BELOW  # the next word down the stack
    HEAD
    LEFTMOST
    SECOND_LEFTMOST
    RIGHTMOST
    SECOND_RIGHTMOST
    EDGE  # the first word of the subtree
    MARKER  # the latest dependent with a marking label, such as a noun's adposition
    N_LINKS

cdef enum:
    RELATION  # the label plus one, or 0 without a head
    LEFT_VALENCY
    RIGHT_VALENCY
    LEFT_RELATIONS  # a bit for each label, modulo 64
    RIGHT_RELATIONS
    POSITION
    DISTANCE  # to the front of the buffer; it is worked out when asked for
    N_FACTS


cdef struct Word:
    # A word with the arcs that it has so far. Position 0 stands for no word, and all its links lead to itself.
    const uint32_t* attributes
    const Word* links[N_LINKS]
    uint64_t facts[DISTANCE]


cdef struct Step:
    const State* origin
    double score  # of the whole derivation, as is the cost
    int32_t cost
    int32_t move
    int32_t label


cdef struct State:
    Step step  # the one that led here
    const Word* top  # of the stack
    const Word* front  # of the buffer
    Py_ssize_t headless  # words on the stack
    float gradient
    Word head, dependent  # room for the words that the step altered


cdef struct Sentence:
    Py_ssize_t length
    const Word* words  # without arcs: no word, the words, and no word again
    const uint8_t* marking  # for each label
    # What is known of the tree, if `arcs` is not NULL:
    const uint8_t* arcs  # [head, dependent]: whether it may be in the tree
    const uint8_t* labels  # [dependent - 1, label], or NULL
    int32_t* last_head  # for each word, the last that may be its head
    int32_t* last_dependent  # and the last that can have no other head


cdef inline Py_ssize_t position_of(const Word* word) noexcept nogil:
    return word.facts[POSITION]


cdef inline bint is_valid(const State* state, int move, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t top = position_of(state.top), front = position_of(state.front)
    if move == SHIFT:
        return front and state.step.move != REDUCE and (front < length or not top)
    if move == REDUCE:
        return state.top.facts[RELATION] != 0
    if move == LEFT:
        return top and not state.top.facts[RELATION]
    return top and front and (front < length or state.headless == 1)


cdef inline void take(const Step* step, const Sentence* sentence, State* state) noexcept nogil:
    """Makes the state that a step leads to."""
    cdef const Word* top = step.origin.top
    cdef const Word* front = step.origin.front
    cdef Word* head = &state.head
    cdef Word* dependent = &state.dependent
    state.step, state.gradient = step[0], 0
    state.headless = step.origin.headless + (step.move == SHIFT) - (step.move == LEFT)
    if step.move == SHIFT:
        dependent[0] = front[0]
        dependent.links[BELOW] = top
        state.top, state.front = dependent, &sentence.words[position_of(front) + 1]
    elif step.move == REDUCE:
        head[0] = top.links[BELOW][0]
        head.links[RIGHTMOST] = top  # it may have gained dependents since it was attached
        state.top, state.front = head, front
    elif step.move == LEFT:
        head[0], dependent[0] = front[0], top[0]
        attach(head, dependent, step.label, sentence, LEFTMOST, LEFT_VALENCY, LEFT_RELATIONS)
        head.links[EDGE] = top.links[EDGE]
        state.top, state.front = top.links[BELOW], head
    else:
        head[0], dependent[0] = top[0], front[0]
        attach(head, dependent, step.label, sentence, RIGHTMOST, RIGHT_VALENCY, RIGHT_RELATIONS)
        dependent.links[BELOW] = head
        state.top, state.front = dependent, &sentence.words[position_of(front) + 1]


cdef inline void attach(
    Word* head, Word* dependent, int label, const Sentence* sentence, int outermost, int valency, int relations
) noexcept nogil:
    dependent.links[HEAD] = head
    dependent.facts[RELATION] = label + 1
    head.links[outermost + 1] = head.links[outermost]
    head.links[outermost] = dependent
    if sentence.marking[label]:
        head.links[MARKER] = dependent
    head.facts[valency] += 1
    head.facts[relations] |= 1ULL << (label & 63)


cdef inline bint may_head(const Sentence* sentence, Py_ssize_t head, Py_ssize_t dependent) noexcept nogil:
    return sentence.arcs[head * (sentence.length + 1) + dependent]


cdef inline bint is_costly(const State* state, int move, const Sentence* sentence) noexcept nogil:
    """Whether a valid move goes against what is known, after Goldberg and Nivre (2012).

    For a whole projective tree just one move is free. Where heads are unknown, a free move may lead to a state
    that has none.
    """
    cdef const Word* word = state.top
    cdef Py_ssize_t top = position_of(word), front = position_of(state.front)
    if not front:
        return move == LEFT and not may_head(sentence, 0, top)
    if move == LEFT:
        return not may_head(sentence, front, top) or sentence.last_dependent[top] >= front
    if move == REDUCE:
        if sentence.last_dependent[top] >= front:
            return True
        # As no shift can follow, the front must have an arc with a word further down.
        while word.facts[RELATION]:
            word = word.links[BELOW]
            if may_head(sentence, position_of(word), front):
                return False
        return not may_head(sentence, front, position_of(word))
    # To push the front is to rule it out as the head of any word on the stack.
    while position_of(word):
        if sentence.last_head[position_of(word)] == front and not word.facts[RELATION]:
            if position_of(word.links[BELOW]) or not may_head(sentence, 0, position_of(word)):
                return True
        word = word.links[BELOW]
    if move == RIGHT:
        return not may_head(sentence, top, front)
    return sentence.last_head[front] < front and (top or not may_head(sentence, 0, front))


cdef inline void find_deadlines(Sentence* sentence) noexcept nogil:
    cdef Py_ssize_t head, dependent, n_heads
    memset(sentence.last_dependent, 0, (sentence.length + 1) * sizeof(int32_t))
    for dependent in range(1, sentence.length + 1):
        n_heads = sentence.last_head[dependent] = 0
        for head in range(sentence.length + 1):
            if head != dependent and may_head(sentence, head, dependent):
                sentence.last_head[dependent] = head
                n_heads += 1
        if n_heads == 1:
            sentence.last_dependent[sentence.last_head[dependent]] = dependent
