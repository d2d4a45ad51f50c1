# The features of a place. Their keys are part of the model format.

cpdef enum:
    WORD_FEATURE = 36  # the word before the place, with the mark on either side of it

cdef enum:
    N_FEATURES = 37
    N_ALL_FEATURES = 46  # with those of the known words in a script without spaces
    LEFT_FEATURE = 28  # the token that the rules found, or its part, before the place
    RIGHT_FEATURE = 29
    N_AROUND = 11
    LONGEST_ATOM = 64  # bytes, also of the space before one

cdef uint8_t[N_AROUND] AROUND = [1, 2, 8, 9, 11, 12, 13, 14, 22, 26, 27]  # the words and shapes on either side


cdef struct Atom:  # a run of letters or of digits, or any other character
    uint64_t key
    uint64_t shape
    Py_ssize_t start
    Py_ssize_t end


cdef inline bint ends_paragraph(Character space, int* n_lines) noexcept nogil:
    n_lines[0] += space.code == c"\n"
    return n_lines[0] > 1 or space.code == PARAGRAPH_SEPARATOR


cdef inline Atom atom(Text text, Py_ssize_t start, Py_ssize_t end, bint spaced) noexcept nogil:
    cdef Character first = code_point(text, start), found
    cdef uint64_t key = <uint64_t>spaced << 32, shape
    cdef uint32_t last = 0
    cdef Py_ssize_t place = start, count = 0
    while place < end:
        found = code_point(text, place)
        if not found.kind & INVISIBLE:
            key, count = mix(key, 1 if found.kind & DIGIT else FOLDED[found.code]), count + 1
            last = last if found.kind & MARK else found.kind
        place = found.end
    if first.kind & UNSPACED:
        shape = first.code >> 12 if first.code >> 8 != 0x30 else 0x30 + (first.code > 0x30A0)  # its script, roughly
    else:
        shape = <uint64_t>class_of(first, True) << 8 | last & (UPPER | LOWER) | min(count, 5) << 3
    return Atom(key, shape << 1 | spaced, start, end)


cdef inline Atom atom_after(Text text, Py_ssize_t place, int lines) noexcept nogil:
    """Nothing beyond the paragraph is seen."""
    cdef Py_ssize_t start = place, end
    cdef Character found = code_point(text, start)
    while found.kind & (SPACE | INVISIBLE):
        if start >= text.size or ends_paragraph(found, &lines) or start - place > LONGEST_ATOM:
            return Atom(0, 0, text.size, text.size)
        start = found.end
        found = code_point(text, start)
    cdef uint32_t kind = found.kind & ALPHANUMERIC | MARK
    end = found.end
    found = code_point(text, end)
    while found.kind & kind and end - start < LONGEST_ATOM:
        end = found.end
        found = code_point(text, end)
    return atom(text, start, end, start > place and code_point(text, place).kind & SPACE != 0)


cdef inline Atom atom_before(Text text, Py_ssize_t place, int lines) noexcept nogil:
    cdef Py_ssize_t end = place, start = previous(text, place)
    cdef Character found = code_point(text, start)
    cdef bint spaced = False
    while found.kind & (SPACE | INVISIBLE) or not end:
        if not end or ends_paragraph(found, &lines) or place - end > LONGEST_ATOM:
            return Atom(0, 0, 0, 0)
        spaced, end, start = spaced or found.kind & SPACE != 0, start, previous(text, start)
        found = code_point(text, start)
    while found.kind & MARK and start and end - start < LONGEST_ATOM:
        if code_point(text, previous(text, start)).kind & SPACE:
            break
        start = previous(text, start)
        found = code_point(text, start)
    cdef uint32_t kind = found.kind & ALPHANUMERIC
    while kind and start and end - start < LONGEST_ATOM:
        if not code_point(text, previous(text, start)).kind & (kind | MARK):
            break
        start = previous(text, start)
    return atom(text, start, end, spaced)


cdef inline uint64_t ending(Text text, Atom word, int size) noexcept nogil:
    cdef Py_ssize_t start = word.end
    while size and start > word.start:
        start, size = previous(text, start), size - 1
    return key_of(text, start, word.end)


cdef inline uint64_t short_key(Text text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    return key_of(text, start, end) if end - start <= LONGEST_ATOM else 0


cdef struct Context:
    Text text
    const int64_t* starts
    const int64_t* ends
    const uint8_t* known  # as `known_words` gives it, or NULL
    bint lines


cdef Context context_of(
    bytes data, const int64_t[::1] starts, const int64_t[::1] ends, const uint8_t[:, ::1] known, bint lines
) except *:
    cdef Context context = Context(Text(data, len(data)), NULL, NULL, NULL, lines)
    if starts.shape[0] and ends.shape[0]:
        context.starts, context.ends = &starts[0], &ends[0]
    if known is not None:
        if known.shape[0] != len(data) + 1 or known.shape[1] != 3:
            raise ValueError("the known words are those of another text")
        context.known = &known[0, 0]
    return context


cdef inline Py_ssize_t n_features(const Context* context) noexcept nogil:
    return N_ALL_FEATURES if context.known else N_FEATURES


def place_features(
    bytes data not None,
    const int64_t[::1] starts,
    const int64_t[::1] ends,
    const Place[::1] places,
    const uint8_t[:, ::1] known,
):
    """(places, features) keys, from three atoms on either side and from the tokens that the rules found."""
    cdef Context context = context_of(data, starts, ends, known, False)
    result = np.empty((places.shape[0], n_features(&context)), np.uint64)
    cdef uint64_t[:, ::1] keys = result
    cdef Py_ssize_t row
    for row in range(places.shape[0]):
        check_place(&context, places[row], min(starts.shape[0], ends.shape[0]))
        write_features(&context, places[row], &keys[row, 0])
    return result


def token_features(
    bytes data not None,
    const int64_t[::1] starts,
    const int64_t[::1] ends,
    const int64_t[::1] tokens,
    bint lines,
    const uint64_t[:, ::1] own_keys,
    const int32_t[::1] forms,
):
    """For each of these tokens, the keys of the words and shapes around its end, and then the row of its form."""
    cdef Context context = context_of(data, starts, ends, None, lines)
    result = np.empty((tokens.shape[0], N_AROUND + own_keys.shape[1]), np.uint64)
    cdef uint64_t[:, ::1] keys = result
    cdef uint64_t[N_FEATURES] found
    cdef Py_ssize_t row, k
    cdef Place place
    for row in range(tokens.shape[0]):
        if not (0 <= tokens[row] < ends.shape[0] and row < forms.shape[0] and 0 <= forms[row] < own_keys.shape[0]):
            raise IndexError(f"there is no token {tokens[row]}, or it has no form")
        place = Place(ends[tokens[row]], tokens[row], 0, INSIDE, 0, 0, 0)
        check_place(&context, place, min(starts.shape[0], ends.shape[0]))
    with nogil:
        for row in range(tokens.shape[0]):
            write_features(&context, Place(ends[tokens[row]], tokens[row], 0, INSIDE, 0, 0, 0), found)
            for k in range(N_AROUND):
                keys[row, k] = found[AROUND[k]]
            for k in range(own_keys.shape[1]):
                keys[row, N_AROUND + k] = own_keys[forms[row], k]
    return result


cdef int check_place(const Context* context, Place place, Py_ssize_t n_tokens) except -1:
    cdef const int64_t* starts = context.starts
    cdef Py_ssize_t token = place.token
    if not 0 <= token < n_tokens:
        raise IndexError(f"byte {place.byte} is in no token")
    if not 0 <= starts[max(token - 1, 0)] <= starts[token] <= place.byte <= context.ends[token] <= context.text.size:
        raise IndexError(f"byte {place.byte} lies outside its token")
    return 0


cdef void write_features(const Context* context, Place place, uint64_t* key) noexcept nogil:
    cdef Text text = context.text
    cdef const int64_t* starts = context.starts
    cdef const int64_t* ends = context.ends
    cdef Py_ssize_t k, byte = place.byte, token = place.token
    cdef bint after_word, lines = context.lines
    cdef Atom l1, l2, l3, r1, r2, r3
    cdef uint64_t left, right, shapes, two_left, two_right, rule = place.label + 1
    l1, r1 = atom_before(text, byte, lines), atom_after(text, byte, lines)
    l2, r2 = atom_before(text, l1.start, lines), atom_after(text, r1.end, lines)
    l3, r3 = atom_before(text, l2.start, lines), atom_after(text, r2.end, lines)
    if byte == starts[token] and token and l1.end:
        left = short_key(text, starts[token - 1], l1.end)
    else:
        left = short_key(text, starts[token], byte)
    right = short_key(text, byte, ends[token])
    shapes = mix(mix(1, l1.shape), r1.shape)
    two_left, two_right = mix(l1.key, l2.key << 1), mix(r1.key, r2.key << 1)

    key[0], key[1], key[2] = place.signature, mix(shapes, rule), mix(shapes, l2.shape)
    key[3], key[4] = mix(shapes, r2.shape), mix(mix(shapes, l2.shape), r2.shape)
    key[5], key[6] = mix(key[2], l3.shape), mix(key[3], r3.shape)
    key[7], key[8], key[9], key[10] = l1.key, r1.key, mix(l2.key, rule), mix(r2.key, rule)
    key[11], key[12], key[13] = mix(l1.key, r1.key << 1), two_left, two_right
    key[14], key[15] = mix(two_left, l3.key), mix(two_right, r3.key)
    key[16], key[17], key[18] = mix(two_left, r1.key), mix(two_right, l1.key), mix(two_left, two_right << 1)
    key[19], key[20] = mix(l1.key, place.signature), mix(r1.key, place.signature)
    key[21], key[22] = mix(two_left, place.signature), mix(mix(r1.key, r1.shape), l1.shape)
    key[23], key[24] = mix(mix(l1.key, l2.shape), r1.shape), mix(mix(r1.key, r2.shape), l1.shape)
    key[25], key[26] = mix(ending(text, l1, 2), rule), mix(ending(text, l1, 4), rule)
    key[27] = mix(ending(text, l2, 3), l1.shape)
    key[28], key[29], key[30] = mix(left, rule), mix(right, rule), mix(mix(left, rule), right)
    key[31] = mix(rule, min(byte - starts[token], 24) << 8 | min(ends[token] - byte, 24) << 16)
    key[32] = mix(place.signature, place.quoted << 16)
    key[33] = mix(place.signature, (place.distance if place.distance < 6 else 6 + place.distance // 12) << 16)
    key[34] = mix(mix(two_right, r2.shape), place.signature)
    key[35] = mix(mix(l1.key, r2.key << 1), rule)
    after_word = code_point(text, l1.start).kind & (ALPHANUMERIC | UNSPACED) != 0
    key[WORD_FEATURE] = mix(key[11] if after_word else two_left, place.signature << 8)
    for k in range(N_FEATURES):
        key[k] = mix(key[k], (k + 1) * 0x2545F4914F6CDD1DULL) | 1
    if context.known:
        write_known_features(context.known + 3 * byte, place.label, key)


cdef void write_known_features(const uint8_t* sizes, uint64_t rule, uint64_t* key) noexcept nogil:
    cdef uint64_t begins = min(sizes[0], 7), ends = min(sizes[1], 7), across = min(sizes[2], 7)
    cdef uint64_t* known = key + N_FEATURES
    cdef Py_ssize_t k
    known[0], known[1], known[2], known[3] = begins, ends, across, begins << 3 | ends
    known[4], known[5] = begins << 6 | ends << 3 | across, across << 2 | rule
    known[6] = 16 * (begins > 0) | 8 * (ends > 0) | 4 * (across > 0) | rule
    known[7], known[8] = key[LEFT_FEATURE] + (across > 0), key[RIGHT_FEATURE] + (across > 0)
    for k in range(N_ALL_FEATURES - N_FEATURES):
        known[k] = (known[k] + (<uint64_t>(k + 1) << 32)) * 0x9E3779B97F4A7C15ULL | 1


def known_words(bytes data not None, Lexicon lexicon not None):
    """(bytes + 1, 3): how long the longest listed word is that begins at, ends at, and runs across each byte.

    Only in scripts without spaces. The lexicon lists words as WHOLE, and their beginnings as BOUND.
    """
    result = np.zeros((len(data) + 1, 3), np.uint8)
    cdef uint8_t[:, ::1] sizes = result
    cdef Text text = Text(data, len(data))
    cdef Py_ssize_t start = 0, end, byte
    cdef Character found
    cdef uint64_t key, flags
    cdef uint8_t size
    with nogil:
        while start < text.size:
            found, key, end, size = code_point(text, start), 1, start, 0
            while found.kind & (UNSPACED | MARK) and end - start < LONGEST_ATOM:
                if not found.kind & INVISIBLE:
                    key = mix(key, FOLDED[found.code])
                end, size = found.end, size + (not found.kind & MARK)
                flags = lexicon.slots[lexicon.slot_of(key | 1), 1]
                if not flags:
                    break
                if flags & WHOLE:
                    sizes[start, 0], sizes[end, 1] = size, max(sizes[end, 1], size)
                    for byte in range(start + 1, end):
                        sizes[byte, 2] = max(sizes[byte, 2], size)
                found = code_point(text, end)
            start = character(text, start).end
    return result
