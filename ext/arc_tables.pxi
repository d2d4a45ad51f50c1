# Scores arcs from 8-bit weights, with dense tables in place of most look-ups.
#
# Most templates read only the tag of the head or of the dependent, and a sentence has few different tags. So
# such templates are summed once for each word and tag, or for each pair or triple of tags, for all 16
# directions and distances at once. Sums are whole numbers of steps, so their order does not matter.

cdef enum:
    SPANS = 16  # directions times distances, whose weights follow that of the plain feature
    MAX_TAGS = 32

# How a template is scored; features/arcs.py numbers these alike.
cdef enum:
    ARC_BY_ARC
    TAG_PAIR
    TAG_OF_DEPENDENT
    TAG_OF_HEAD
    TAG_TRIPLE  # with that of a word between, and at most the direction


cdef struct Spans:
    float steps[SPANS]


cdef struct Between:
    float steps[MAX_TAGS]  # by the dependent's tag


cdef struct Runs:
    uint32_t starts[MAX_TAGS]  # of one template's weights for one word, by the tag at the other end
    const float* plain_steps  # NO_STEPS unless it is twinned


cdef Spans NO_SPANS
cdef float[256] STEPS, NO_STEPS  # by a code's byte
for code in range(-128, 128):
    STEPS[code & 255] = code * abs(code)


@cython.final
cdef class TagTables:
    """tags: (nodes,) a key for each tag. methods: (templates,). spans: 1 to SPANS, laid out as a row of `geometry`."""

    cdef ArcMatrix matrix
    cdef const int8_t* codes
    cdef const uint8_t[::1] methods
    cdef const uint32_t* spans
    cdef uint8_t[::1] tags  # numbered from 0
    cdef Py_ssize_t n_tags
    cdef Py_ssize_t[MAX_TAGS] examples  # a node with each tag
    cdef Spans[MAX_TAGS][MAX_TAGS] pairs  # [head, dependent]
    cdef Between[MAX_TAGS][2][MAX_TAGS] triples  # [head, whether the dependent follows it, between]

    # The templates that read a word at one end and a tag at the other; first those whose word is the head.
    cdef const int64_t[::1] by_word
    cdef Py_ssize_t n_heading
    cdef uint32_t[:, ::1] tag_keys  # (by_word, tags)
    cdef uint32_t[:, ::1] present_keys  # the same for the tags of one sentence
    cdef bytearray memory
    cdef Runs* runs  # (2, by_word), for a word and the next
    cdef Py_ssize_t[2][2] n_runs  # for each of those, up to the last in which it is the head, and in all

    def __init__(self, ArcMatrix matrix, methods, Py_ssize_t n_nodes):
        self.matrix, self.methods, self.tags = matrix, methods, np.empty(n_nodes, np.uint8)
        heading, depending = (methods == TAG_OF_DEPENDENT).nonzero()[0], (methods == TAG_OF_HEAD).nonzero()[0]
        by_word = np.concatenate([heading, depending], dtype=np.int64)
        self.by_word, self.n_heading = by_word, len(heading)
        self.tag_keys, self.present_keys = np.zeros((2, len(by_word), MAX_TAGS), np.uint32)
        self.memory = bytearray(2 * len(by_word) * sizeof(Runs))
        self.runs = <Runs*><char*>self.memory

    cdef bint number_tags(self, const uint32_t[::1] keys) noexcept nogil:
        """False if there are too many."""
        cdef Py_ssize_t node, tag
        for node in range(keys.shape[0]):
            tag = 0
            while tag < self.n_tags and keys[self.examples[tag]] != keys[node]:
                tag += 1
            if tag == MAX_TAGS:
                return False
            if tag == self.n_tags:
                self.examples[tag], self.n_tags = node, tag + 1
            self.tags[node] = tag
        return True

    cdef void fill(self) noexcept nogil:
        cdef Py_ssize_t i, t, tag, head, dependent
        cdef const uint32_t* keys
        for i in range(self.by_word.shape[0]):
            t = self.by_word[i]
            keys = &self.matrix.dependents[t, 0] if i < self.n_heading else &self.matrix.heads[t, 0]
            for tag in range(self.n_tags):
                self.tag_keys[i, tag] = keys[self.examples[tag]]
        for t in range(self.methods.shape[0]):
            for head in range(self.n_tags):
                for dependent in range(self.n_tags):
                    if self.methods[t] == TAG_PAIR:
                        self.add_spans(t, self.examples[head], self.examples[dependent], &self.pairs[head][dependent])
                    elif self.methods[t] == TAG_TRIPLE:
                        self.add_triples(t, head, dependent)

    cdef inline void add_spans(self, Py_ssize_t t, Py_ssize_t head, Py_ssize_t dependent, Spans* sums) noexcept nogil:
        cdef uint32_t head_key = self.matrix.heads[t, head], dependent_key = self.matrix.dependents[t, dependent]
        if not (head_key and dependent_key):
            return
        cdef const int8_t* run = self.codes + 1 + ((head_key + dependent_key) & self.matrix.last_place)
        cdef vector part, plain = splat(STEPS[<uint8_t>run[0]] if self.matrix.twinned[t] else 0)
        cdef Py_ssize_t k
        for k in range(SPANS // LANES):
            memcpy(&part, &sums.steps[k * LANES], sizeof(part))
            part = part + load_codes(run + 1 + k * LANES) + plain
            memcpy(&sums.steps[k * LANES], &part, sizeof(part))

    cdef inline void add_triples(self, Py_ssize_t t, Py_ssize_t head, Py_ssize_t dependent) noexcept nogil:
        cdef Py_ssize_t between, side, k = t - self.matrix.heads.shape[0] + self.matrix.between.shape[0]
        cdef uint32_t key = self.matrix.heads[t, self.examples[head]]
        cdef const int8_t* run
        key += self.matrix.dependents[t, self.examples[dependent]]
        for between in range(self.n_tags):
            run = self.codes + 1 + ((key + self.matrix.between[k, self.examples[between]]) & self.matrix.last_place)
            for side in range(2):
                self.triples[head][side][between].steps[dependent] += (
                    STEPS[<uint8_t>run[self.matrix.geometry[t, self.matrix.longest + 2 * side - 1]]]
                    + STEPS[<uint8_t>run[0]] * self.matrix.twinned[t]
                )

    cdef void score(self, Py_ssize_t root, Py_ssize_t size, float* scores) noexcept nogil:
        """Adds to the matrix of one sentence."""
        cdef const uint8_t* tags = &self.tags[root]
        cdef const uint32_t* spans = self.spans
        cdef Spans[MAX_TAGS] as_head, as_dependent  # by the tag at the other end
        cdef uint8_t[MAX_TAGS] present
        cdef Py_ssize_t word, other, i, k, n_heading, n_runs, n_present = 0
        cdef uint32_t seen = 0
        cdef const Runs* runs
        for word in range(size):
            if not seen >> tags[word] & 1:
                present[n_present], n_present, seen = tags[word], n_present + 1, seen | 1U << tags[word]
        for i in range(self.by_word.shape[0]):
            for k in range(n_present):
                self.present_keys[i, k] = self.tag_keys[i, present[k]]
        self.fetch_runs(root, n_present)
        for word in range(size):
            if word + 1 < size:
                self.fetch_runs(root + word + 1, n_present)
            runs = self.runs_of(root + word)
            n_heading, n_runs = self.n_runs[(root + word) & 1][0], self.n_runs[(root + word) & 1][1]
            for k in range(n_present):
                self.sum_runs(runs, n_heading, k, &self.pairs[tags[word]][present[k]], &as_head[present[k]])
                self.sum_runs(runs + n_heading, n_runs - n_heading, k, &NO_SPANS, &as_dependent[present[k]])
            for other in range(1, size):
                scores[word * size + other] += as_head[tags[other]].steps[spans[other - word] - 1]
            self.add_between(tags, word, size, 1, scores + word * size)
            self.add_between(tags, word, 0, -1, scores + word * size)
            for other in range(size if word else 0):
                scores[other * size + word] += as_dependent[tags[other]].steps[spans[word - other] - 1]

    cdef inline Runs* runs_of(self, Py_ssize_t node) noexcept nogil:
        return self.runs + (node & 1) * self.by_word.shape[0]

    cdef inline void fetch_runs(self, Py_ssize_t node, Py_ssize_t n_tags) noexcept nogil:
        """Finds and sends for the weights of the arcs between a word and each tag of its sentence."""
        cdef Runs* runs = self.runs_of(node)
        cdef const uint32_t* tag_keys
        cdef uint32_t key, last_place = self.matrix.last_place
        cdef Py_ssize_t i, t, k, n_runs = 0, n_heading = 0
        cdef uint32_t[MAX_TAGS] starts
        for i in range(self.by_word.shape[0]):
            t, tag_keys = self.by_word[i], &self.present_keys[i, 0]
            key = self.matrix.heads[t, node] if i < self.n_heading else self.matrix.dependents[t, node]
            if not key:
                continue
            for k in range(MAX_TAGS):
                starts[k] = 1 + ((key + tag_keys[k]) & last_place)
            memcpy(runs[n_runs].starts, starts, sizeof(starts))
            runs[n_runs].plain_steps = &STEPS[0] if self.matrix.twinned[t] else &NO_STEPS[0]
            n_runs, n_heading = n_runs + 1, n_heading + (i < self.n_heading)
        self.n_runs[node & 1][0], self.n_runs[node & 1][1] = n_heading, n_runs
        for k in range(n_tags):
            for i in range(n_runs):
                prefetch(self.codes + runs[i].starts[k] + SPANS // 2)

    cdef inline void sum_runs(
        self, const Runs* runs, Py_ssize_t count, Py_ssize_t tag, const Spans* start, Spans* sums
    ) noexcept nogil:
        cdef vector[SPANS] parts  # of which SPANS // LANES are used
        cdef const int8_t* run
        cdef Py_ssize_t i, k
        cdef float plain = 0
        memcpy(parts, start, sizeof(Spans))
        for i in range(count):
            run = self.codes + runs[i].starts[tag]
            plain += runs[i].plain_steps[<uint8_t>run[0]]
            for k in range(SPANS // LANES):
                parts[k] = parts[k] + load_codes(run + 1 + k * LANES)
        for k in range(SPANS // LANES):
            parts[k] = parts[k] + splat(plain)
        memcpy(sums, parts, sizeof(Spans))

    cdef inline void add_between(
        self, const uint8_t* tags, Py_ssize_t head, Py_ssize_t end, Py_ssize_t step, float* row
    ) noexcept nogil:
        """Going outwards from the head, a tag counts for all dependents beyond the first word that has it."""
        cdef const Between* triples = self.triples[tags[head]][step > 0]
        cdef Between passed
        cdef uint32_t seen = 0
        cdef Py_ssize_t k, word = head + step
        memset(&passed, 0, sizeof(passed))
        while (end - word) * step > 0:
            row[word] += passed.steps[tags[word]]
            if not seen >> tags[word] & 1:
                seen |= 1U << tags[word]
                for k in range(MAX_TAGS):
                    passed.steps[k] += triples[tags[word]].steps[k]
            word += step
