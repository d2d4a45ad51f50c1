# distutils: define_macros=LS_PRECISION=32
# lingstruct: vectorized
"""Beam search over arc-eager derivations, and its losses with early update (Collins and Roark 2004).

A step scores its move with one table of weights, a row for each feature. An arc also scores its label with a
flat table, where a feature's place starts a run of weights, one for each label. Most of a run stays zero, so
runs may overlap. Only an arc's best label enters the beam, which leaves the beam to different trees.
"""

import numpy as np

from libc.math cimport exp, fabsf, log
from libc.stdint cimport INT32_MAX, INT32_MIN, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from simd cimport LANES, load, prefetch, splat, vector
from state_features cimport FIRST_PLACE, STATES, MAX_LABELS, Program, add_four, fact_of, find_places
from transitions cimport (
    EDGE, LEFT, N_FACTS, N_LINKS, N_MOVES, RIGHT, SHIFT, Sentence, State, Step, Word,
    is_costly, is_valid, may_head, take,
)

cdef enum:
    LINE = 16  # weights in a cache line
    MEMO_BITS = 10

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL
cdef float NEGLIGIBLE = 1e-3

LABEL_LIMIT = MAX_LABELS


def table_shapes(int bits):
    return {"moves": (FIRST_PLACE + (1 << bits), N_MOVES), "labels": (2 * FIRST_PLACE + (1 << bits),)}


cdef struct Labelling:
    uint64_t signature  # of the features that chose it
    float score
    int32_t label


cdef class Search:
    """The search through some sentences. It holds scratch memory, so it serves one thread.

    program: anchors, atoms, terms and templates as in state_features.pxd, the number of templates that score
        moves (the rest score labels), and the bits of a place.
    attributes: (nodes, attributes) keys; each sentence has a row for no word before its words.
    arcs: the allowed arcs as `Tree` takes them, or None. labels: (words, labels) those allowed, or None.
    cost_weight: what each move against those adds to the score.
    """

    cdef Program program
    cdef Sentence sentence
    cdef const uint32_t[:, ::1] attributes
    cdef const int64_t[::1] lengths
    cdef const float[:, ::1] move_weights
    cdef const float[::1] label_weights
    cdef const uint8_t[::1] arcs
    cdef const uint8_t[:, ::1] labels
    cdef Py_ssize_t width, n_labels, n_move_templates
    cdef Py_ssize_t next_word, next_arc
    cdef double scale, cost_weight
    cdef uint64_t seed
    cdef list memory
    cdef Word* words
    cdef Labelling* memo
    cdef uint64_t[STATES][N_MOVES] signatures
    cdef State* states  # of the whole sentence, in the order that they were made
    cdef State* beam  # the last of those
    cdef Py_ssize_t beam_size
    cdef Step* steps  # the best ones out of the beam, best first
    cdef Py_ssize_t n_steps
    cdef Step cheapest  # the best step of the least cost

    def __init__(
        self, program, attributes, lengths, weights, double scale, Py_ssize_t n_labels, Py_ssize_t width,
        arcs=None, labels=None, double cost_weight=0, double dropout=0, uint64_t seed=0,
    ):
        cdef const int32_t[:, ::1] anchors, atoms
        cdef const uint32_t[:, ::1] terms, templates
        cdef Py_ssize_t size = np.max(lengths, initial=0) + 2
        anchors, atoms, terms, templates, self.n_move_templates, self.program.bits = program
        self.attributes, self.lengths, self.arcs, self.labels = attributes, lengths, arcs, labels
        self.move_weights, self.label_weights = weights["moves"], weights["labels"]
        self.scale, self.cost_weight, self.seed = scale, cost_weight, seed
        self.n_labels, self.width = n_labels, width
        self.memory = [program]
        self.program.n_anchors, self.program.anchors = anchors.shape[0], &anchors[0, 0]
        self.program.n_atoms, self.program.atoms = atoms.shape[0], &atoms[0, 0]
        self.program.n_templates, self.program.templates = templates.shape[0], &templates[0, 0]
        self.program.terms = &terms[0, 0]
        self.program.dropout = <uint32_t>(dropout * 4294967295.0)
        self.program.words = <const Word**>self.allocate(anchors.shape[0] * STATES * sizeof(Word*))
        self.program.values = <uint32_t*>self.allocate(atoms.shape[0] * STATES * sizeof(uint32_t))
        self.program.places = <uint32_t*>self.allocate(templates.shape[0] * STATES * sizeof(uint32_t))
        self.sentence.words = self.words = <Word*>self.allocate(size * sizeof(Word))
        self.sentence.last_head = <int32_t*>self.allocate(size * sizeof(int32_t))
        self.sentence.last_dependent = <int32_t*>self.allocate(size * sizeof(int32_t))
        self.states = <State*>self.allocate(2 * size * (width + 1) * sizeof(State))
        self.steps = <Step*>self.allocate(width * sizeof(Step))
        self.memo = <Labelling*>self.allocate(sizeof(Labelling) << MEMO_BITS)
        memset(self.memo, 0, sizeof(Labelling) << MEMO_BITS)

    cdef void* allocate(self, Py_ssize_t size) except NULL:
        cdef uint64_t[::1] block = np.empty(size // 8 + 1, np.uint64)
        self.memory.append(block)
        return &block[0]

    def best(self, Py_ssize_t k):
        """Heads and labels, each (k, words), and scores (k, sentences), which are -inf past the last tree."""
        trees = np.zeros((2, k, np.sum(self.lengths)), np.int32)
        scores = np.full((k, self.lengths.shape[0]), -np.inf)
        cdef int32_t[:, :, ::1] out = trees
        cdef double[:, ::1] out_scores = scores
        cdef Py_ssize_t sentence, rank, word, first
        cdef const State* state
        with nogil:
            for sentence in range(self.lengths.shape[0]):
                first = self.next_word
                self.parse(sentence)
                for rank in range(min(k, self.beam_size)):
                    state = &self.beam[rank]
                    out_scores[rank, sentence] = state.step.score
                    while state.step.origin:
                        if state.step.move >= LEFT:
                            word = first + state.dependent.position - 1
                            out[0, rank, word], out[1, rank, word] = state.head.position, state.step.label
                        state = state.step.origin
        return trees[0], trees[1], scores

    def decision(self, Py_ssize_t position):
        """The step that attaches a word in the best tree of the first sentence.

        Returns its move, its label (-1 for the root), each template's place, each anchor's position, and the
        facts of each anchor.
        """
        self.parse(0)
        cdef const State* state = self.beam
        while state.step.move < LEFT or state.dependent.position != position:
            state = state.step.origin
        cdef int32_t[::1] places = np.empty(self.program.n_templates, np.int32)
        cdef const State* origin = state.step.origin
        self.look_at(&origin, 1)
        self.write_places(&state.step, 0, &places[0])
        positions, facts = [], []
        for anchor in range(self.program.n_anchors):
            positions.append(self.program.words[anchor * STATES].position)
            facts.append(
                [fact_of(self.program.words[anchor * STATES], k, state.step.origin.front) for k in range(N_FACTS)]
            )
        return state.step.move, state.step.label if state.head.position else -1, list(places), positions, facts

    def differentiate(self, bint hard_search, bint hard_latent, const float[::1] sentence_weights):
        """The loss, and the steps with a gradient: their moves, gradients and (steps, templates) places.

        When the last derivation that agrees with what is known falls off the beam, the loss so far is taken,
        and the search goes on from that derivation alone. A place is -1 where no feature fires.
        """
        cdef Py_ssize_t room = 2 * np.sum(self.lengths) * (self.width + 1) + 1
        moves, gradients = np.empty(room, np.int32), np.empty(room, np.float32)
        places = np.empty((room, self.program.n_templates), np.int32)
        cdef int32_t[::1] out_moves = moves
        cdef float[::1] out_gradients = gradients
        cdef int32_t[:, ::1] out_places = places
        cdef Py_ssize_t sentence, left, k, count = 0
        cdef double loss = 0
        cdef bint fell_off
        cdef State* start
        cdef State* state
        cdef const State* origins[STATES]
        cdef const Step* steps[STATES]
        cdef Py_ssize_t n_waiting = 0
        with nogil:
            for sentence in range(self.lengths.shape[0]):
                self.begin(sentence)
                start = self.beam
                for left in range(2 * self.sentence.length - 1, -1, -1):
                    self.advance()
                    fell_off = True
                    for k in range(self.beam_size):
                        fell_off &= self.beam[k].step.cost > self.cheapest.cost
                    if left and not fell_off:
                        continue
                    if fell_off:
                        take(&self.cheapest, &self.sentence, &self.beam[self.beam_size])
                        self.beam_size += 1
                    loss += sentence_weights[sentence] * (
                        self.expect(hard_search, False, 1) - self.expect(hard_latent, True, -1)
                    )
                    # A step's gradient is the sum over the derivations that take it.
                    state = &self.beam[self.beam_size - 1]
                    while state > start:
                        (<State*>state.step.origin).gradient += state.gradient
                        if fabsf(state.gradient) > NEGLIGIBLE:
                            out_moves[count + n_waiting] = state.step.move
                            out_gradients[count + n_waiting] = sentence_weights[sentence] * state.gradient
                            origins[n_waiting], steps[n_waiting] = state.step.origin, &state.step
                            n_waiting += 1
                        state -= 1
                        if n_waiting == STATES or (n_waiting and state == start):
                            self.look_at(origins, n_waiting)
                            for k in range(n_waiting):
                                self.write_places(steps[k], k, &out_places[count + k, 0])
                            count += n_waiting
                            n_waiting = 0
                    start = self.beam = &self.beam[self.beam_size - 1]
                    self.beam_size = 1
        return loss, moves[:count], gradients[:count], places[:count]

    cdef double expect(self, bint hard, bint cheapest_only, float sign) noexcept nogil:
        """The best score in the beam if `hard`, else the log of the sum. Adds its gradient times `sign`."""
        cdef Py_ssize_t k, first = 0
        cdef double best, total = 0
        while cheapest_only and self.beam[first].step.cost > self.cheapest.cost:
            first += 1
        best = self.beam[first].step.score
        cdef Py_ssize_t end = first + 1 if hard else self.beam_size
        for k in range(first, end):
            if not cheapest_only or self.beam[k].step.cost == self.cheapest.cost:
                total += exp(self.beam[k].step.score - best)
        for k in range(first, end):
            if not cheapest_only or self.beam[k].step.cost == self.cheapest.cost:
                self.beam[k].gradient += sign * exp(self.beam[k].step.score - best) / total
        return best + log(total)

    cdef void write_places(self, const Step* step, Py_ssize_t lane, int32_t* places) noexcept nogil:
        """The rows of a step's move, and then the places of its label."""
        cdef Py_ssize_t t
        cdef uint32_t place
        cdef bint labelled = step.move >= LEFT and step.origin.front.position
        for t in range(self.program.n_templates):
            place = self.program.places[STATES * t + lane]
            if t < self.n_move_templates:
                places[t] = place if place else -1
            else:
                places[t] = place + run_offset(step.move) + step.label if place and labelled else -1

    cdef void parse(self, Py_ssize_t sentence) noexcept nogil:
        self.begin(sentence)
        for _ in range(2 * self.sentence.length):
            self.advance()

    cdef void begin(self, Py_ssize_t number) noexcept nogil:
        """Puts the first state of the next sentence in the beam."""
        cdef Py_ssize_t k, link, length = self.lengths[number]
        cdef Word* word
        memset(self.words, 0, (length + 2) * sizeof(Word))
        for k in range(length + 2):
            word = &self.words[k]
            word.position = k if k <= length else 0
            word.attributes = &self.attributes[self.next_word + number + word.position, 0]
            for link in range(N_LINKS):
                word.links[link] = word if link == EDGE else self.words
        self.sentence.length = length
        if self.arcs is not None:
            self.sentence.arcs = &self.arcs[self.next_arc]
            self.sentence.labels = &self.labels[self.next_word, 0] if length and self.labels is not None else NULL
            find_deadlines(&self.sentence)
        self.next_word += length
        self.next_arc += (length + 1) * (length + 1)
        self.seed = self.seed * 6364136223846793005ULL + 1442695040888963407ULL  # Knuth's MMIX generator
        self.program.salt = <uint32_t>(self.seed >> 32) | 1
        self.beam, self.beam_size = self.states, 1
        self.beam.step = Step(NULL, 0, 0, SHIFT, 0)
        self.beam.top, self.beam.front, self.beam.headless = &self.words[0], &self.words[1], 0

    cdef void advance(self) noexcept nogil:
        """Replaces the beam with the best states one move on."""
        cdef const State* states[STATES]
        cdef float[STATES][N_MOVES] scores
        cdef Py_ssize_t k, lane, count, first = 0
        cdef int move
        self.n_steps, self.cheapest.origin = 0, NULL
        while first < self.beam_size:
            count = min(<Py_ssize_t>STATES, self.beam_size - first)
            for lane in range(count):
                states[lane] = &self.beam[first + lane]
            self.look_at(states, count)
            # Most of the time goes in waiting for weights, so all are sent for before any is read.
            for k in range(STATES * self.n_move_templates):
                prefetch(&self.move_weights[0, 0] + N_MOVES * <Py_ssize_t>self.program.places[k])
            for lane in range(count):
                for move in range(LEFT, N_MOVES):
                    if states[lane].front.position and is_valid(states[lane], move, self.sentence.length):
                        self.fetch_labels(lane, move)
            sum_rows(&self.move_weights[0, 0], self.program.places, self.n_move_templates, scores[0])
            for lane in range(count):
                self.expand(states[lane], lane, scores[lane])
            first += count
        self.beam += self.beam_size
        self.beam_size = self.n_steps
        for k in range(self.n_steps):
            take(&self.steps[k], &self.sentence, &self.beam[k])

    cdef inline void look_at(self, const State** states, Py_ssize_t count) noexcept nogil:
        cdef const State* lanes[STATES]
        cdef Py_ssize_t lane
        for lane in range(STATES):
            lanes[lane] = states[min(lane, count - 1)]
        find_places(&self.program, lanes)

    cdef inline void expand(self, const State* state, Py_ssize_t lane, const float* scores) noexcept nogil:
        """Offers the steps out of a state."""
        cdef int move, label
        cdef bint costly
        cdef const Labelling* best
        cdef const uint8_t* allowed
        for move in range(N_MOVES):
            if not is_valid(state, move, self.sentence.length):
                continue
            costly = self.sentence.arcs and is_costly(state, move, &self.sentence)
            if move < LEFT or not state.front.position:
                self.offer(state, move, 0, scores[move], costly)
                continue
            best = self.best_label(lane, move)
            if self.sentence.labels and not costly:
                allowed = self.sentence.labels + self.n_labels * (
                    (state.top if move == LEFT else state.front).position - 1
                )
                costly = not allowed[best.label]
                for label in range(self.n_labels if costly else 0):
                    if allowed[label]:
                        self.offer(state, move, label, scores[move] + self.label_score(lane, move, label), False)
            self.offer(state, move, best.label, scores[move] + best.score, costly)

    cdef inline void offer(self, const State* state, int move, int label, float score, bint costly) noexcept nogil:
        cdef double total = state.step.score + self.scale * score + self.cost_weight * costly
        cdef Step step = Step(state, total, state.step.cost + costly, move, label)
        if (
            not self.cheapest.origin
            or step.cost < self.cheapest.cost
            or (step.cost == self.cheapest.cost and total > self.cheapest.score)
        ):
            self.cheapest = step
        cdef Py_ssize_t place = self.n_steps
        if place < self.width:
            self.n_steps += 1
        elif total > self.steps[place - 1].score:
            place -= 1
        else:
            return
        while place and total > self.steps[place - 1].score:
            self.steps[place] = self.steps[place - 1]
            place -= 1
        self.steps[place] = step

    cdef inline void fetch_labels(self, Py_ssize_t lane, int move) noexcept nogil:
        """Prepares for `best_label`."""
        cdef const uint32_t* places = self.program.places + lane
        cdef const float* weights = &self.label_weights[run_offset(move)]
        cdef uint64_t signature = move
        cdef Py_ssize_t t, run, n_runs = (self.n_labels + LINE - 1) // LINE
        for t in range(self.n_move_templates, self.program.n_templates):
            signature += places[STATES * t] * GOLDEN * (places[STATES * t] + t)
        self.signatures[lane][move] = signature
        if self.memo[signature >> (64 - MEMO_BITS)].signature != signature:
            for t in range(self.n_move_templates, self.program.n_templates):
                for run in range(n_runs + 1):
                    prefetch(weights + places[STATES * t] + LINE * run)

    cdef inline const Labelling* best_label(self, Py_ssize_t lane, int move) noexcept nogil:
        """Many states have the same label features, so the answers are kept."""
        cdef uint64_t signature = self.signatures[lane][move]
        cdef Labelling* best = &self.memo[signature >> (64 - MEMO_BITS)]
        if best.signature != signature:
            best.signature = signature
            best.label = best_in_runs(
                &self.label_weights[run_offset(move)],
                self.program.places + STATES * self.n_move_templates + lane,
                self.program.n_templates - self.n_move_templates,
                self.n_labels,
            )
            best.score = self.label_score(lane, move, best.label)
        return best

    cdef inline float label_score(self, Py_ssize_t lane, int move, int label) noexcept nogil:
        cdef Py_ssize_t t
        cdef float total = 0
        for t in range(self.n_move_templates, self.program.n_templates):
            total += self.label_weights[self.program.places[STATES * t + lane] + run_offset(move) + label]
        return total


cdef inline Py_ssize_t run_offset(int move) noexcept nogil:
    return MAX_LABELS if move == RIGHT else 0


cdef inline void sum_rows(
    const float* weights, const uint32_t* places, Py_ssize_t n_templates, float* scores
) noexcept nogil:
    """(STATES, N_MOVES): for each state, the sum of the rows at its places."""
    cdef float[STATES][N_MOVES] sums
    cdef Py_ssize_t t, lane
    memset(sums, 0, sizeof(sums))
    for t in range(n_templates):
        for lane in range(STATES):
            add_four(sums[lane], weights + N_MOVES * <Py_ssize_t>places[STATES * t + lane])
    memcpy(scores, sums, sizeof(sums))


cdef inline int best_in_runs(
    const float* weights, const uint32_t* places, Py_ssize_t n_templates, int n_labels
) noexcept nogil:
    """The label with the highest sum over the runs at one state's places."""
    cdef int32_t[MAX_LABELS] bits
    cdef int32_t k, rank, best = INT32_MIN, first = 0
    cdef Py_ssize_t t
    cdef vector part
    while first < n_labels:
        part = splat(0)
        for t in range(n_templates):
            part += load(weights + places[STATES * t] + first, NULL, LANES)
        memcpy(&bits[first], &part, sizeof(part))
        first += LANES
    # As integers in the same order, with the label in place of their last digits, the sums need no branch.
    for k in range(first):
        rank = ((bits[k] ^ ((bits[k] >> 31) & INT32_MAX)) & -MAX_LABELS) | k
        best = max(best, rank if k < n_labels else INT32_MIN)
    return best & (MAX_LABELS - 1)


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
