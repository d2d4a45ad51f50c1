# The places where a trained model may overrule the rules: finding them, and cutting the text again by its labels.

cpdef enum:
    INSIDE = 0  # the labels of a place: within a token, at the start of one, or at the start of a sentence
    TOKEN = 1
    OPENING = 2
    N_SIGNATURES = 1 << 16


cdef inline uint32_t class_of(Character found, bint with_case) noexcept nogil:
    if found.kind & LETTER:
        return 1 + (found.kind & (UPPER | LOWER) if with_case else 0)
    if found.kind & (DIGIT | UNSPACED | PICTOGRAPH):
        return N_CODES + (found.kind & (DIGIT | UNSPACED | PICTOGRAPH))
    return 8 + FOLDED[found.code]


cdef inline uint16_t signature(Character before, Character after, bint spaced, int label) noexcept nogil:
    """A kind of place: the classes of the characters on either side, and what the rules make of it."""
    cdef uint64_t left = class_of(before, False), right = class_of(after, spaced)
    return (left << 36 | right << 4 | spaced << 2 | label) * 0x9E3779B97F4A7C15ULL >> 48


cdef inline int label_of(uint16_t marks) noexcept nogil:
    return OPENING if marks & SENTENCE else TOKEN


cdef struct Place:
    int64_t byte
    int64_t token  # that begins or goes on there
    uint16_t signature
    uint8_t label
    uint8_t quoted  # 1 within straight quotation marks, and 2 within brackets or others
    uint8_t distance  # tokens since the rules began a sentence, up to 255
    uint8_t adjacent  # whether one character at most lies between it and the place before


PLACE = np.dtype(
    [("byte", "i8"), ("token", "i8"), ("signature", "u2")]
    + [(name, "u1") for name in ("label", "quoted", "distance", "adjacent")],
    align=True,
)


cdef int check_tokens(bytes data, const int64_t[::1] starts, const int64_t[::1] ends, Py_ssize_t n_marks) except -1:
    cdef Py_ssize_t token, end = 0, size = len(data)
    if not starts.shape[0] == ends.shape[0] == n_marks:
        raise ValueError("starts, ends and marks differ in number")
    for token in range(n_marks):
        if not end <= starts[token] < ends[token] <= size:
            raise IndexError(f"token {token} lies outside the text or before the last")
        end = ends[token]
    return 0


@cython.final
cdef class Places:
    cdef Place* found
    cdef Py_ssize_t count, room

    def __dealloc__(self):
        PyMem_RawFree(self.found)

    cdef inline int add(self, Place place) except -1 nogil:
        cdef void* moved
        if self.count == self.room:
            moved = PyMem_RawRealloc(self.found, (2 * self.room + 16) * sizeof(Place))
            if not moved:
                with gil:
                    raise MemoryError()
            self.found, self.room = <Place*>moved, 2 * self.room + 16
        self.found[self.count] = place
        self.count += 1
        return 0


def find_places(bytes data not None, starts, ends, marks, doubtful):
    """The places between two characters whose signature is doubtful. Layout and addresses are never in doubt."""
    cdef Places places = doubtful_places(data, starts, ends, marks, doubtful)
    result = np.zeros(places.count, PLACE)
    cdef Place[::1] found = result
    cdef Py_ssize_t place
    for place in range(places.count):
        found[place] = places.found[place]
    return result


cdef Places doubtful_places(
    bytes data,
    const int64_t[::1] starts,
    const int64_t[::1] ends,
    const uint16_t[::1] marks,
    const uint8_t[::1] doubtful,
):
    check_tokens(data, starts, ends, marks.shape[0])
    if doubtful.shape[0] != N_SIGNATURES:
        raise ValueError(f"there are {N_SIGNATURES} signatures")
    cdef Text text = Text(data, len(data))
    cdef Places places = Places()
    cdef Character before = Character(LETTER, 0, 0), after
    cdef bint within_words = doubtful[signature(before, before, False, INSIDE)], adjacent = False
    cdef Py_ssize_t token, byte, end, first = 0, depth = 0
    cdef uint16_t kind
    cdef uint8_t label, distance, quoted = 0
    with nogil:
        for token in range(marks.shape[0]):
            byte, end, label = starts[token], ends[token], label_of(marks[token])
            if marks[token] & PARAGRAPH:
                quoted, depth, first = 0, 0, token
            after = visible(text, byte)
            while True:
                kind = signature(before, after, label != INSIDE and marks[token] & SPACED != 0, label)
                if doubtful[kind] and not marks[token] & (LAYOUT if label else ADDRESS):
                    distance = min(token - first, 255)
                    places.add(Place(byte, token, kind, label, quoted | 2 * (depth > 0), distance, adjacent))
                    adjacent = True
                else:
                    adjacent = False
                if label == OPENING:
                    first = token
                if not after.kind & LETTER:
                    if after.code == c'"':
                        quoted = marks[token] & QUOTED != 0
                    depth = max(depth + opens(after) - (after.kind & (CLOSER | APOSTROPHE) == CLOSER), 0)
                before, byte, label = after, after.end, INSIDE
                while byte < end:
                    after = character(text, byte)
                    if not after.kind & SPACE and (within_words or not before.kind & after.kind & LETTER):
                        break
                    before, byte, adjacent = after, after.end, False
                if byte >= end:
                    break
    return places


cdef inline bint opens(Character found) noexcept nogil:
    return found.kind & OPENER != 0 or found.kind & (QUOTE | CLOSER | APOSTROPHE) == QUOTE and found.code >= 0x80


def cut_again(
    bytes data not None,
    const int64_t[::1] starts,
    const int64_t[::1] ends,
    const uint16_t[::1] marks,
    const int64_t[::1] places,
    const uint8_t[::1] labels,
):
    """Each token's start, end and marks, with these labels at these bytes. Only one space can lie inside a token."""
    check_tokens(data, starts, ends, marks.shape[0])
    if places.shape[0] != labels.shape[0]:
        raise ValueError("places and labels differ in number")
    cdef Py_ssize_t size = marks.shape[0] + places.shape[0], token, count = 0, next_place = 0, byte
    cdef int64_t[::1] new_starts = np.empty(size, np.int64), new_ends = np.empty(size, np.int64)
    cdef uint16_t[::1] new_marks = np.empty(size, np.uint16)
    cdef Text text = Text(data, len(data))
    cdef int label
    with nogil:
        for token in range(marks.shape[0]):
            label = label_of(marks[token])
            while next_place < places.shape[0] and places[next_place] <= starts[token]:
                label = labels[next_place] if places[next_place] == starts[token] else label
                next_place += 1
            if label != INSIDE or not count or not may_join(text, new_ends[count - 1], starts[token]):
                new_starts[count] = starts[token]
                new_marks[count] = marks[token] & ~SENTENCE | (SENTENCE if label == OPENING else 0)
                count += 1
            while next_place < places.shape[0] and places[next_place] < ends[token]:
                byte, label = places[next_place], labels[next_place]
                if label != INSIDE and byte > new_starts[count - 1]:
                    new_ends[count - 1], new_starts[count] = without_space(text, new_starts[count - 1], byte), byte
                    new_marks[count] = SENTENCE if label == OPENING else 0
                    count += 1
                next_place += 1
            new_ends[count - 1] = ends[token]
    return new_starts.base[:count], new_ends.base[:count], new_marks.base[:count]


cdef inline bint may_join(Text text, Py_ssize_t end, Py_ssize_t start) noexcept nogil:
    cdef Character between = code_point(text, end)
    return end == start or between.end == start and (between.code == c" " or between.kind & NO_BREAK)


cdef inline Py_ssize_t without_space(Text text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t last = previous(text, end)
    return last if last > start and code_point(text, last).kind & SPACE else end
