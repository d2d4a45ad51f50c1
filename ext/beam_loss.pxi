# The losses of beam search, with early update (Collins and Roark 2004).

from libc.math cimport exp, expf, fabsf, log

cdef float NEGLIGIBLE = 0.005  # a smaller gradient is left out
cdef enum:
    LABELS_PER_ARC = 400  # at most so many have a gradient, since the gradients' sizes add up to at most 2


cdef class SparseRows:
    """Gradients for one table: item i has `gradients[i]` for each of `places[offsets[i]:offsets[i + 1]]`."""

    cdef int64_t[::1] offsets
    cdef int32_t[::1] places
    cdef float[:, ::1] gradients
    cdef Py_ssize_t n_items

    def __init__(self, Py_ssize_t n_items, Py_ssize_t n_places, Py_ssize_t width):
        self.offsets, self.places = np.empty(n_items + 1, np.int64), np.empty(n_places + 1, np.int32)
        self.gradients = np.empty((n_items, width), np.float32)
        self.offsets[0] = 0

    cdef inline float* add(self, const uint32_t* places, Py_ssize_t count, Py_ssize_t offset) noexcept nogil:
        """Adds an item with the features that fire, and returns the room for its gradient."""
        cdef Py_ssize_t k, end = self.offsets[self.n_items]
        for k in range(count):
            self.places[end] = places[k] + offset
            end += places[k] != 0
        self.n_items += 1
        self.offsets[self.n_items] = end
        return &self.gradients[self.n_items - 1, 0]

    def arrays(self):
        offsets = np.asarray(self.offsets)[: self.n_items + 1]
        return offsets, np.asarray(self.places)[: offsets[self.n_items]], np.asarray(self.gradients)[: self.n_items]


cdef class Lesson(Search):
    """A search that knows something of the trees."""

    cdef SparseRows move_rows, label_rows
    cdef float weight  # of the sentence

    def differentiate(self, bint hard_search, bint hard_latent, const float[::1] sentence_weights):
        """The loss, and its gradients for the two tables, each as the arrays of `SparseRows`.

        When the last derivation that agrees with what is known falls off the beam, the loss so far is taken,
        and the search goes on from that derivation alone. Since the beam holds few labels, each arc of the
        last such derivation also adds the log loss of its label among all.
        """
        cdef const Program* program = &self.scorer.program
        cdef Py_ssize_t n_states = 2 * self.n_words * (self.width + 1) + 1
        cdef Py_ssize_t n_labels = n_states + self.n_words * min(self.scorer.n_labels, LABELS_PER_ARC)
        self.move_rows = SparseRows(n_states * program.n_groups, n_states * self.n_places, N_MOVES)
        self.label_rows = SparseRows(n_labels, n_labels * program.groups[program.n_groups].n_templates, 1)
        cdef Py_ssize_t sentence
        cdef double loss = 0
        with nogil:
            for sentence in range(self.lengths.shape[0]):
                self.weight = sentence_weights[sentence]
                self.begin(sentence)
                loss += self.weight * self.search_loss(hard_search, hard_latent)
                if self.sentence.labels:
                    loss += self.weight * self.label_loss()
        return loss, self.move_rows.arrays(), self.label_rows.arrays()

    cdef double search_loss(self, bint hard_search, bint hard_latent) noexcept nogil:
        """Leaves the best derivation of the least cost in the beam, alone."""
        cdef State* start = self.beam
        cdef Py_ssize_t left, k, n_cleared = 0
        cdef double loss = 0
        cdef bint fell_off
        for left in range(2 * self.sentence.length - 1, -1, -1):
            advance(self)
            fell_off = True
            for k in range(self.beam_size):
                fell_off &= self.beam[k].step.cost > self.cheapest.cost
            if left and not fell_off:
                continue
            if fell_off:
                take(&self.cheapest, &self.sentence, &self.beam[self.beam_size])
                self.beam_size += 1
            loss += self.expect(hard_search, False, 1) - self.expect(hard_latent, True, -1)
            for k in range(n_cleared, self.scorer.n_scores):
                memset(self.scorer.scores[k].gradients, 0, N_MOVES * sizeof(float))
            n_cleared = self.scorer.n_scores
            self.pass_back(start)
            while self.beam.step.cost > self.cheapest.cost:
                self.beam += 1
            start, self.beam_size = self.beam, 1
        self.write_moves()
        return loss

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

    cdef void pass_back(self, const State* start) noexcept nogil:
        """Hands the beam's gradients to the steps since `start`: each has the sum over the derivations that take it."""
        cdef Program* program = &self.scorer.program
        cdef const Group* labels = &program.groups[program.n_groups]
        cdef const State* state = &self.beam[self.beam_size - 1]
        cdef const Step* step
        cdef Py_ssize_t group
        while state > start:
            step = &state.step
            (<State*>step.origin).gradient += state.gradient
            for group in range(program.n_groups):
                scores_of(self, step.origin)[group].gradients[step.move] += state.gradient
            if fabsf(state.gradient) > NEGLIGIBLE and step.move >= LEFT and position_of(step.origin.front):
                look_at(program, step.origin)
                find_places(program, labels, self.scorer.places)
                self.write_label(step.move, step.label, state.gradient)
            state -= 1

    cdef void write_moves(self) noexcept nogil:
        """Rival derivations share many features, whose gradients have cancelled by now."""
        cdef const Score* score
        cdef float* gradients
        cdef float largest
        cdef Py_ssize_t k, move
        for k in range(self.scorer.n_scores):
            score, largest = &self.scorer.scores[k], 0
            for move in range(N_MOVES):
                largest = max(largest, fabsf(score.gradients[move]))
            if largest > NEGLIGIBLE:
                look_at(&self.scorer.program, score.state)
                find_places(&self.scorer.program, score.group, self.scorer.places)
                gradients = self.move_rows.add(self.scorer.places, score.group.n_templates, 0)
                for move in range(N_MOVES):
                    gradients[move] = self.weight * score.gradients[move]

    cdef inline void write_label(self, int move, int label, float gradient) noexcept nogil:
        """For the label features in `scorer.places`."""
        cdef Py_ssize_t count = self.scorer.program.groups[self.scorer.program.n_groups].n_templates
        self.label_rows.add(self.scorer.places, count, run_offset(move) + label)[0] = self.weight * gradient

    cdef double label_loss(self) noexcept nogil:
        cdef const Step* step = &self.beam.step
        cdef const uint8_t* allowed
        cdef float[MAX_LABELS] chances
        cdef float best, total, allowed_total, gradient
        cdef double loss = 0
        cdef int label, n_labels = self.scorer.n_labels
        while step.origin:
            if step.move >= LEFT and position_of(step.origin.front) and step.cost == step.origin.step.cost:
                allowed = labels_for(self, step.origin, step.move)
                look_at(&self.scorer.program, step.origin)
                score_labels(&self.scorer, step.move, chances)
                best, total, allowed_total = -INFINITY, 0, 0
                for label in range(n_labels):
                    best = max(best, chances[label])
                for label in range(n_labels):
                    chances[label] = expf(max(chances[label] - best, <float>-60))
                    total += chances[label]
                    allowed_total += allowed[label] * chances[label]
                loss += log(total / allowed_total)
                for label in range(n_labels):
                    gradient = chances[label] / total - allowed[label] * chances[label] / allowed_total
                    if fabsf(gradient) > NEGLIGIBLE:
                        self.write_label(step.move, label, gradient)
            step = &step.origin.step
        return loss
