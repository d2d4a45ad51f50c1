# distutils: define_macros=LS_PRECISION=32
# lingstruct: vectorized
"""Beam search over arc-eager derivations. Only an arc's best label enters the beam, which leaves the beam to
different trees. Derivations that fall far behind leave it, so it is full only where the sentence is hard.
"""

import numpy as np

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from state_features cimport (
    BLOCK, FIRST_PLACE, MAX_LABELS, Anchor, Block, Group, Program, Source, Term,
    fact_of, find_places, look_at,
)
from state_scores cimport (
    ALL_MOVES, MEMO_BITS, Memo, Score, Scorer, Table, add_four, collect, request, run_offset, score_labels,
)
from transitions cimport (
    EDGE, LEFT, N_FACTS, N_LINKS, N_MOVES, POSITION, SHIFT, Sentence, State, Step, Word,
    find_deadlines, is_costly, is_valid, position_of, take,
)

cdef enum:
    NO_WORD = 0x5BD1E995  # any key will do

LABEL_LIMIT = MAX_LABELS
BLOCK_SIZE = BLOCK


def table_shapes(int move_bits, int label_bits):
    return {"moves": (FIRST_PLACE + (1 << move_bits), N_MOVES), "labels": (2 * FIRST_PLACE + (1 << label_bits),)}


def keys_by_node(const uint32_t[:, ::1] keys, const int64_t[::1] lengths):
    """(nodes, attributes) from the transpose, with `NO_WORD` throughout the row before each sentence's words."""
    by_node = np.empty((keys.shape[1], keys.shape[0]), np.uint32)
    cdef uint32_t[:, ::1] out = by_node
    cdef Py_ssize_t node, attribute, sentence = 0, no_word = 0
    with nogil:
        for node in range(keys.shape[1]):
            for attribute in range(keys.shape[0]):
                out[node, attribute] = NO_WORD if node == no_word else keys[attribute, node]
            if node == no_word and sentence < lengths.shape[0]:
                no_word, sentence = node + lengths[sentence] + 1, sentence + 1
    return by_node


cdef class Search:
    """The search through some sentences. It holds scratch memory, so it serves one thread.

    program: anchors, sources, terms, blocks and groups, as in state_features.pxd.
    attributes: (nodes, attributes) keys; each sentence has a row for no word before its words.
    moves, labels: each a table of floats or of codes, and what its numbers are multiplied by.
    marking: for each label, whether it makes a word the marker of its head.
    margin: how far a derivation may be behind the best and stay in the beam.
    allowed_arcs: as `Tree` takes them, or None. allowed_labels: (words, labels), or None.
    cost_weight: what each move against those adds to the score.
    """

    cdef Scorer scorer
    cdef Sentence sentence
    cdef const uint32_t[:, ::1] attributes
    cdef const int64_t[::1] lengths
    cdef const uint8_t[::1] allowed_arcs
    cdef const uint8_t[:, ::1] allowed_labels
    cdef Py_ssize_t width, n_words, n_places
    cdef Py_ssize_t next_word, next_arc
    cdef double margin, cost_weight
    cdef uint64_t seed
    cdef list memory
    cdef Word* words
    cdef State* states  # of the whole sentence, in the order that they were made
    cdef Score** scores  # for each of those: one for each group of move templates, and the two arcs' labels
    cdef State* beam  # the last states
    cdef Py_ssize_t beam_size
    cdef Step* steps  # the best ones out of the beam, best first
    cdef Py_ssize_t n_steps
    cdef Step cheapest  # the best step of the least cost

    def __init__(
        self,
        tuple program,
        attributes,
        lengths,
        tuple moves,
        tuple labels,
        marking,
        Py_ssize_t width,
        double margin,
        allowed_arcs=None,
        allowed_labels=None,
        double cost_weight=0,
        double dropout=0,
        uint64_t seed=0,
    ):
        self.attributes, self.lengths = attributes, lengths
        self.allowed_arcs, self.allowed_labels = allowed_arcs, allowed_labels
        self.width, self.margin, self.cost_weight, self.seed = width, margin, cost_weight, seed
        self.memory = []
        self.scorer.moves = Table(<const char*>self.hold(moves[0]), moves[0].itemsize, moves[1])
        self.scorer.labels = Table(<const char*>self.hold(labels[0]), labels[0].itemsize, labels[1])
        self.scorer.n_labels, self.sentence.marking = len(marking), <const uint8_t*>self.hold(marking)
        self.scorer.program.dropout = <uint32_t>(dropout * 4294967295.0)
        self.load(program)
        self.make_room()

    cdef int load(self, tuple arrays) except -1:
        cdef Program* program = &self.scorer.program
        anchors, sources, terms, blocks, groups = arrays
        program.n_anchors, program.n_groups, self.n_places = len(anchors), len(groups) - 1, BLOCK * len(blocks)
        program.anchors, program.sources = <const Anchor*>self.hold(anchors), <const Source*>self.hold(sources)
        program.terms, program.blocks = <const Term*>self.hold(terms), <const Block*>self.hold(blocks)
        program.groups = <const Group*>self.hold(groups)
        return 0

    cdef int make_room(self) except -1:
        cdef Py_ssize_t k, size = 2
        for k in range(self.lengths.shape[0]):
            size = max(size, self.lengths[k] + 2)
            self.n_words += self.lengths[k]
        cdef Py_ssize_t n_states = 2 * size * (self.width + 1)
        cdef Py_ssize_t n_scores = n_states * (self.scorer.program.n_groups + 2)
        self.sentence.words = self.words = <Word*>self.allocate(size * sizeof(Word))
        self.sentence.last_head = <int32_t*>self.allocate(size * sizeof(int32_t))
        self.sentence.last_dependent = <int32_t*>self.allocate(size * sizeof(int32_t))
        self.states = <State*>self.allocate(n_states * sizeof(State))
        self.steps = <Step*>self.allocate(self.width * sizeof(Step))
        self.scores = <Score**>self.allocate(n_scores * sizeof(Score*))
        self.scorer.scores = <Score*>self.allocate(n_scores * sizeof(Score))
        self.scorer.places = <uint32_t*>self.allocate(2 * self.width * self.n_places * sizeof(uint32_t))
        self.scorer.program.words = <const Word**>self.allocate(self.scorer.program.n_anchors * sizeof(Word*))
        self.scorer.memo = <Memo*>self.allocate(sizeof(Memo) << MEMO_BITS)
        memset(self.scorer.memo, 0, sizeof(Memo) << MEMO_BITS)
        return 0

    cdef void* allocate(self, Py_ssize_t size) except NULL:
        return self.hold(PyByteArray_FromStringAndSize(NULL, size + 1))

    cdef void* hold(self, array) except NULL:
        """The address of a contiguous array, which lives as long as the search."""
        cdef Py_buffer view
        PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
        PyBuffer_Release(&view)
        self.memory.append(array)
        return view.buf

    def best(self, Py_ssize_t k, float[:, ::1] label_scores=None):
        """Heads and labels, each (k, words), and scores (k, sentences), which are -inf past the last tree.

        label_scores: OUT, (words, labels), on the arcs of the best trees.
        """
        trees = np.zeros((2, k, self.n_words), np.int32)
        scores = np.empty((k, self.lengths.shape[0]))
        cdef int32_t[:, :, ::1] out = trees
        cdef double[:, ::1] out_scores = scores
        cdef Py_ssize_t sentence, rank, word, first
        cdef bint with_labels = label_scores is not None
        cdef const State* state
        cdef float[MAX_LABELS] sums
        with nogil:
            for sentence in range(self.lengths.shape[0]):
                first = self.next_word
                self.parse(sentence)
                for rank in range(self.beam_size, k):
                    out_scores[rank, sentence] = -INFINITY
                for rank in range(min(k, self.beam_size)):
                    state = &self.beam[rank]
                    out_scores[rank, sentence] = state.step.score
                    while state.step.origin:
                        if state.step.move >= LEFT:
                            word = first + position_of(&state.dependent) - 1
                            out[0, rank, word], out[1, rank, word] = position_of(&state.head), state.step.label
                            if with_labels and not rank:
                                look_at(&self.scorer.program, state.step.origin)
                                score_labels(&self.scorer, state.step.move, sums)
                                memcpy(&label_scores[word, 0], sums, self.scorer.n_labels * sizeof(float))
                        state = state.step.origin
        return trees[0], trees[1], scores

    def decision(self, Py_ssize_t position):
        """The step that attaches a word in the best tree of the first sentence.

        Returns its move, each template's row or its place for the first label, and the facts of each anchor.
        """
        self.parse(0)
        cdef Program* program = &self.scorer.program
        cdef const State* state = self.beam
        while state.step.move < LEFT or position_of(&state.dependent) != position:
            state = state.step.origin
        look_at(program, state.step.origin)
        places, facts = [], []
        for group in range(program.n_groups + 1):
            find_places(program, &program.groups[group], self.scorer.places)
            for k in range(program.groups[group].n_templates):
                places.append(self.scorer.places[k] + (run_offset(state.step.move) if group == program.n_groups else 0))
        for anchor in range(program.n_anchors):
            facts.append([fact_of(program.words[anchor], k, program.words[1]) for k in range(N_FACTS)])
        return state.step.move, state.step.label if position_of(&state.head) else None, places, facts

    cdef void parse(self, Py_ssize_t sentence) noexcept nogil:
        self.begin(sentence)
        for _ in range(2 * self.sentence.length):
            advance(self)

    cdef void begin(self, Py_ssize_t number) noexcept nogil:
        """Puts the first state of the next sentence in the beam."""
        cdef Py_ssize_t k, link, length = self.lengths[number]
        cdef Word* word
        memset(self.words, 0, (length + 2) * sizeof(Word))
        for k in range(length + 2):
            word = &self.words[k]
            word.facts[POSITION] = k if k <= length else 0
            word.attributes = &self.attributes[self.next_word + number + position_of(word), 0]
            for link in range(N_LINKS):
                word.links[link] = word if link == EDGE else self.words
        self.sentence.length = length
        if self.allowed_arcs is not None:
            self.sentence.arcs = &self.allowed_arcs[self.next_arc]
            if length and self.allowed_labels is not None:
                self.sentence.labels = &self.allowed_labels[self.next_word, 0]
            find_deadlines(&self.sentence)
        self.next_word += length
        self.next_arc += (length + 1) * (length + 1)
        self.seed = self.seed * 6364136223846793005ULL + 1442695040888963407ULL  # Knuth's MMIX generator
        self.scorer.program.salt = <uint32_t>(self.seed >> 32) | 1
        self.scorer.sentence = self.seed
        self.scorer.n_scores = self.scorer.n_collected = 0
        self.beam, self.beam_size = self.states, 1
        self.beam.step = Step(NULL, 0, 0, SHIFT, 0)
        self.beam.top, self.beam.front, self.beam.headless = &self.words[0], &self.words[1], 0


cdef inline Score** scores_of(Search search, const State* state) noexcept nogil:
    return search.scores + (state - search.states) * (search.scorer.program.n_groups + 2)


cdef void advance(Search search) noexcept nogil:
    """Replaces the beam with the best states one move on."""
    cdef Scorer* scorer = &search.scorer
    cdef Py_ssize_t k, group, n_groups = scorer.program.n_groups
    cdef const State* state
    cdef Score** scores
    cdef int move
    for k in range(search.beam_size):
        state = &search.beam[k]
        scores = scores_of(search, state)
        look_at(&scorer.program, state)
        for group in range(n_groups):
            scores[group] = request(scorer, state, group, ALL_MOVES)
        for move in range(LEFT, N_MOVES):
            if position_of(state.front) and is_valid(state, move, search.sentence.length):
                scores[n_groups + move - LEFT] = request(scorer, state, n_groups, move)
    collect(scorer)
    search.n_steps, search.cheapest.origin = 0, NULL
    for k in range(search.beam_size):
        expand(search, &search.beam[k])
    while search.steps[search.n_steps - 1].score < search.steps[0].score - search.margin:
        search.n_steps -= 1
    search.beam += search.beam_size
    search.beam_size = search.n_steps
    for k in range(search.n_steps):
        take(&search.steps[k], &search.sentence, &search.beam[k])


cdef inline void expand(Search search, const State* state) noexcept nogil:
    """Offers the steps out of a state."""
    cdef Score** scores = scores_of(search, state)
    cdef Py_ssize_t group, n_groups = search.scorer.program.n_groups
    cdef float[N_MOVES] moves = [0, 0, 0, 0]
    cdef const Score* best
    cdef bint costly
    cdef int move
    for group in range(n_groups):
        add_four(moves, scores[group].moves)
    for move in range(N_MOVES):
        if not is_valid(state, move, search.sentence.length):
            continue
        costly = search.sentence.arcs and is_costly(state, move, &search.sentence)
        if move < LEFT or not position_of(state.front):
            offer(search, state, move, 0, moves[move], costly)
            continue
        best = scores[n_groups + move - LEFT]
        if search.sentence.labels and not costly and not labels_for(search, state, move)[best.label]:
            costly = True
            offer_allowed_labels(search, state, move, moves[move])
        offer(search, state, move, best.label, moves[move] + best.moves[move], costly)


cdef inline const uint8_t* labels_for(Search search, const State* state, int move) noexcept nogil:
    """Whether each label is allowed on the arc that a move makes."""
    cdef const Word* dependent = state.top if move == LEFT else state.front
    return search.sentence.labels + search.scorer.n_labels * (position_of(dependent) - 1)


cdef void offer_allowed_labels(Search search, const State* state, int move, float score) noexcept nogil:
    cdef const uint8_t* allowed = labels_for(search, state, move)
    cdef float[MAX_LABELS] sums
    cdef int label
    look_at(&search.scorer.program, state)
    score_labels(&search.scorer, move, sums)
    for label in range(search.scorer.n_labels):
        if allowed[label]:
            offer(search, state, move, label, score + sums[label], False)


cdef inline void offer(Search search, const State* state, int move, int label, float score, bint costly) noexcept nogil:
    cdef double total = state.step.score + score + search.cost_weight * costly
    cdef Step step = Step(state, total, state.step.cost + costly, move, label)
    cdef Step* steps = search.steps
    if search.sentence.arcs and (
        not search.cheapest.origin
        or step.cost < search.cheapest.cost
        or (step.cost == search.cheapest.cost and total > search.cheapest.score)
    ):
        search.cheapest = step
    cdef Py_ssize_t place = search.n_steps
    if place and total < steps[0].score - search.margin:
        return
    if place < search.width:
        search.n_steps += 1
    elif total > steps[place - 1].score:
        place -= 1
    else:
        return
    while place and total > steps[place - 1].score:
        steps[place] = steps[place - 1]
        place -= 1
    steps[place] = step


include "beam_loss.pxi"
