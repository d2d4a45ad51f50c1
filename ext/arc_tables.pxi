# Scores arcs from 8-bit weights, with dense tables in place of most look-ups.
#
# Most templates read only the tag of the head or of the dependent, and a sentence has few different tags. So
# such templates are summed once for each word and tag, or for each pair or triple of tags, for all 16
# directions and distances at once. Sums are whole numbers of steps, so their order does not matter.

from libc.string cimport memcpy, memset

from codes cimport load_codes
from simd cimport LANES, splat, vector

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
        cdef Py_ssize_t t, head, dependent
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
        cdef vector part, plain = splat(weight_at(run, 0) if self.matrix.twinned[t] else 0)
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
                    weight_at(run, self.matrix.geometry[t, self.matrix.longest + 2 * side - 1])
                    + weight_at(run, 0) * self.matrix.twinned[t]
                )

    cdef void score(self, Py_ssize_t root, Py_ssize_t size, float* scores) noexcept nogil:
        """Adds to the matrix of one sentence."""
        cdef const uint8_t* tags = &self.tags[root]
        cdef Spans[MAX_TAGS] by_tag
        cdef uint8_t[MAX_TAGS] present
        cdef Py_ssize_t word, other, k, n_present = 0
        cdef uint32_t seen = 0
        for word in range(size):
            if not seen >> tags[word] & 1:
                present[n_present], n_present, seen = tags[word], n_present + 1, seen | 1U << tags[word]
        for word in range(size):
            self.fetch_word(root + min(word + 1, size - 1), present, n_present)
            for k in range(n_present):
                by_tag[present[k]] = self.pairs[tags[word]][present[k]]
            self.add_word(TAG_OF_DEPENDENT, root + word, present, n_present, by_tag)
            for other in range(1, size):
                scores[word * size + other] += by_tag[tags[other]].steps[self.spans[other - word] - 1]
            self.add_between(tags, word, size, 1, scores + word * size)
            self.add_between(tags, word, 0, -1, scores + word * size)
            for k in range(n_present):
                memset(&by_tag[present[k]], 0, sizeof(Spans))
            self.add_word(TAG_OF_HEAD, root + word, present, n_present, by_tag)
            for other in range(size if word else 0):
                scores[other * size + word] += by_tag[tags[other]].steps[self.spans[word - other] - 1]

    cdef inline void fetch_word(self, Py_ssize_t node, const uint8_t* tags, Py_ssize_t n_tags) noexcept nogil:
        """Sends for the weights that `add_word` will read."""
        cdef const uint32_t* others
        cdef const int8_t* run
        cdef uint32_t key
        cdef Py_ssize_t t, k
        for t in range(self.methods.shape[0]):
            if self.methods[t] == TAG_OF_DEPENDENT:
                key, others = self.matrix.heads[t, node], &self.matrix.dependents[t, 0]
            elif self.methods[t] == TAG_OF_HEAD:
                key, others = self.matrix.dependents[t, node], &self.matrix.heads[t, 0]
            else:
                continue
            for k in range(n_tags):
                run = self.codes + 1 + ((key + others[self.examples[tags[k]]]) & self.matrix.last_place)
                prefetch(run)
                prefetch(run + SPANS)

    cdef inline void add_word(
        self, int method, Py_ssize_t node, const uint8_t* tags, Py_ssize_t n_tags, Spans* by_tag
    ) noexcept nogil:
        """Adds the templates of a method, for arcs between a word and each of these tags."""
        cdef Py_ssize_t t, k, other
        for t in range(self.methods.shape[0]):
            for k in range(n_tags if self.methods[t] == method else 0):
                other = self.examples[tags[k]]
                if method == TAG_OF_DEPENDENT:
                    self.add_spans(t, node, other, &by_tag[tags[k]])
                else:
                    self.add_spans(t, other, node, &by_tag[tags[k]])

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
