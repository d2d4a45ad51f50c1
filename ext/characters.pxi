# Characters of UTF-8 text, and look-up of its words. lingstruct/text/characters.py says what each kind holds.

cpdef enum:
    LETTER = 1 << 0
    UPPER = 1 << 1
    LOWER = 1 << 2
    DIGIT = 1 << 3
    UNSPACED = 1 << 4
    MARK = 1 << 5
    INVISIBLE = 1 << 6
    SPACE = 1 << 7
    NO_BREAK = 1 << 8
    APOSTROPHE = 1 << 9
    HYPHEN = 1 << 10
    MID_WORD = 1 << 11
    MID_NUMBER = 1 << 12
    TERMINAL = 1 << 13
    CONTINUES = 1 << 14
    OPENER = 1 << 15
    CLOSER = 1 << 16
    QUOTE = 1 << 17
    DASH = 1 << 18
    BULLET = 1 << 19
    REPEATS = 1 << 20
    PICTOGRAPH = 1 << 21
    REGIONAL = 1 << 22
    CONSONANT = 1 << 23
    SYLLABLE = 1 << 24
    HEBREW = 1 << 25
    GREEK = 1 << 26
    ARMENIAN = 1 << 27
    QUOTATIVE = 1 << 28
    DANDA = 1 << 29
    DRAVIDIAN = 1 << 30
    BLOCK = 256  # code points that are defined at a time

# What a lexicon can say of a string.
cpdef enum:
    PROCLITIC = 1
    ENCLITIC = 2
    WHOLE = 4
    BOUND = 8
    ABBREVIATION = 16
    STARTER = 32
    CUT = 256  # times the bytes after which the word is divided

cdef enum:
    N_CODES = 0x110000
    N_BLOCKS = 0x1100
    ALPHANUMERIC = LETTER | DIGIT
    REPLACEMENT = 0xFFFD
    ZERO_WIDTH_JOINER = 0x200D

# Filled a block at a time, as texts need them, so that starting costs nothing.
cdef uint32_t[N_CODES] KINDS
cdef uint32_t[N_CODES] FOLDED
cdef bint[N_BLOCKS] DEFINED


cdef struct Text:
    const unsigned char* data
    Py_ssize_t size


cdef struct Character:
    uint32_t kind
    uint32_t code
    Py_ssize_t end


cdef inline Character code_point(Text text, Py_ssize_t place) noexcept nogil:
    """Beyond the text there is space. A byte that starts no valid sequence stands for itself."""
    if place < text.size and text.data[place] < 0x80:  # apart, so that this much is small enough to be inlined
        return Character(KINDS[text.data[place]], text.data[place], place + 1)
    return beyond_ascii(text, place)


cdef Character beyond_ascii(Text text, Py_ssize_t place) noexcept nogil:
    if place >= text.size:
        return Character(SPACE, 0, text.size)
    cdef const unsigned char* at = text.data + place
    cdef uint32_t code = at[0]
    cdef Py_ssize_t left = text.size - place
    if 0xC0 <= code < 0xE0 and left >= 2:
        code = (code & 0x1F) << 6 | at[1] & 0x3F
        return Character(KINDS[code], code, place + 2)
    if 0xE0 <= code < 0xF0 and left >= 3:
        code = (code & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
        return Character(KINDS[code], code, place + 3)
    if code >= 0xF0 and left >= 4:
        code = (code & 0x07) << 18 | (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | at[3] & 0x3F
        if code < N_CODES:
            return Character(KINDS[code], code, place + 4)
    return Character(0, REPLACEMENT, place + 1)


cdef inline bint is_thai(uint32_t code) noexcept nogil:
    return 0xE00 <= code < 0xE80


cdef inline bint is_ethiopic(uint32_t code) noexcept nogil:
    return 0x1200 <= code < 0x1380


cdef inline bint is_superscript(uint32_t code) noexcept nogil:
    return code in (0xB2, 0xB3, 0xB9) or 0x2070 <= code < 0x207A


cdef inline Py_ssize_t previous(Text text, Py_ssize_t place) noexcept nogil:
    """Where the code point before a place starts."""
    cdef Py_ssize_t least = max(place - 4, 0)
    place = max(place - 1, 0)
    while place > least and text.data[place] & 0xC0 == 0x80:
        place -= 1
    return place


cdef inline Character character(Text text, Py_ssize_t place) noexcept nogil:
    """A code point with the marks after it."""
    cdef Character found = code_point(text, place), following
    while found.end < text.size and text.data[found.end] >= 0x80 and not found.kind & SPACE:
        following = code_point(text, found.end)
        if not following.kind & MARK:
            break
        found.end = following.end
    return found


cdef inline Character visible(Text text, Py_ssize_t place) noexcept nogil:
    """The first character at or after a place that is not a direction mark or the like."""
    cdef Character found = code_point(text, place)
    while found.kind & INVISIBLE and not found.kind & SPACE:
        place = found.end
        found = code_point(text, place)
    return character(text, place)


cdef inline Py_ssize_t short_run(Text text, Py_ssize_t place, uint32_t kind, int least, int most) noexcept nogil:
    """Where a word ends that is so many characters of one kind; 0 if there is none."""
    cdef Character found = character(text, place)
    cdef int count = 0
    while found.kind & kind and count < most:
        place, count = found.end, count + 1
        found = character(text, place)
    return place if count >= least and not found.kind & ALPHANUMERIC else 0


cdef inline int length(Text text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """In characters, up to 99."""
    cdef int count = 0
    while start < end and count < 99:
        start, count = character(text, start).end, count + 1
    return count


cdef inline uint32_t shared_kind(Text text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """What all the characters are."""
    cdef uint32_t kind = 0xFFFFFFFFU
    cdef Character found
    while start < end:
        found = visible(text, start)
        kind, start = kind & found.kind, found.end
    return kind


cdef inline uint64_t mix(uint64_t key, uint64_t value) noexcept nogil:
    key = (key ^ value) * 0x9E3779B97F4A7C15ULL
    return key ^ key >> 29


cdef inline uint64_t key_of(Text text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """The same for strings that differ only in case, in their apostrophes or by invisible marks."""
    cdef uint64_t key = 1
    cdef Character found
    while start < end:
        found = code_point(text, start)
        if not found.kind & INVISIBLE:
            key = mix(key, FOLDED[found.code])
        start = found.end
    return key | 1


def undefined_blocks(bytes data not None):
    """The blocks of code points that the text uses, and that `define_block` has not been told of."""
    cdef Text text = Text(data, len(data))
    cdef uint8_t[N_BLOCKS] used
    cdef Py_ssize_t place = 0, block
    cdef uint64_t eight
    cdef Character found
    cdef bint all_defined = DEFINED[0]
    with nogil:
        memset(used, 0, sizeof(used))
        used[0] = 1
        while place < text.size:
            if place + 8 <= text.size:
                memcpy(&eight, text.data + place, 8)
                if not eight & 0x8080808080808080ULL:
                    place += 8
                    continue
            found = code_point(text, place)
            used[found.code // BLOCK] = 1
            all_defined &= DEFINED[found.code // BLOCK]
            place = found.end
    return [block for block in range(0 if all_defined else N_BLOCKS) if used[block] and not DEFINED[block]]


def define_block(Py_ssize_t block, const uint32_t[::1] kinds, const uint32_t[::1] folded):
    """Gives each code point of a block its kinds, and the code point under which it is looked up."""
    if not 0 <= block < N_BLOCKS or kinds.shape[0] != BLOCK or folded.shape[0] != BLOCK:
        raise ValueError(f"a block is {BLOCK} code points of Unicode")
    memcpy(&KINDS[block * BLOCK], &kinds[0], BLOCK * sizeof(uint32_t))
    memcpy(&FOLDED[block * BLOCK], &folded[0], BLOCK * sizeof(uint32_t))
    DEFINED[block] = True


@cython.final
cdef class Lexicon:
    """Strings with the flags above, in an open-addressing table of their keys."""

    cdef uint64_t[:, ::1] slots  # a key, or 0 if the slot is free, and its flags
    cdef uint64_t flags  # of all entries
    cdef uint32_t[32] divided  # by first byte, a bit for the size of each word that is divided

    def __cinit__(self, list entries not None):
        cdef bytes string
        cdef uint64_t key, flags
        cdef Py_ssize_t slot
        self.slots = np.zeros((4 << len(entries).bit_length(), 2), np.uint64)
        for string, flags in entries:
            key = key_of(Text(string, len(string)), 0, len(string))
            slot = self.slot_of(key)
            self.slots[slot, 0] = key
            self.slots[slot, 1] |= flags
            self.flags |= flags
            if flags >= CUT and 0 < len(string) < 32:
                self.divided[string[0] & 31] |= 1U << len(string)

    cdef inline Py_ssize_t slot_of(self, uint64_t key) noexcept nogil:
        cdef Py_ssize_t last = self.slots.shape[0] - 1, slot = key >> 32 & last
        while self.slots[slot, 0] and self.slots[slot, 0] != key:
            slot = (slot + 1) & last
        return slot

    cdef inline uint64_t find(self, Text text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        if not self.flags or end - start > 96:
            return 0
        return self.slots[self.slot_of(key_of(text, start, end)), 1]
