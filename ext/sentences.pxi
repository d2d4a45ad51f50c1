# The second pass: where sentences begin, and which periods belong to the word before them.

cdef enum:
    LONGEST_HEADING = 40  # bytes, for one that the next line does not dwarf
    LONGEST_WRAPPED_LINE = 320
    MOST_CLOSERS = 8


cdef inline Character first_of(Tokens tokens, Py_ssize_t token) noexcept nogil:
    if token >= tokens.count:
        return Character(0, 0, tokens.text.size)
    return visible(tokens.text, tokens.starts[token])


cdef inline uint16_t marks_of(Tokens tokens, Py_ssize_t token) noexcept nogil:
    """After the last token comes a new paragraph."""
    return tokens.marks[token] if token < tokens.count else SPACED | LINE | PARAGRAPH | SENTENCE


cdef inline int length_of(Tokens tokens, Py_ssize_t token) noexcept nogil:
    return length(tokens.text, tokens.starts[token], tokens.ends[token])


cdef inline uint32_t kind_of(Tokens tokens, Py_ssize_t token) noexcept nogil:
    return shared_kind(tokens.text, tokens.starts[token], tokens.ends[token])


cdef inline uint64_t entry_of(Tokens tokens, Py_ssize_t token) noexcept nogil:
    return tokens.lexicon.find(tokens.text, tokens.starts[token], tokens.ends[token])


cdef inline Py_ssize_t next_line(Tokens tokens, Py_ssize_t token) noexcept nogil:
    token += 1
    while not marks_of(tokens, token) & LINE:
        token += 1
    return min(token, tokens.count)


cdef void mark_layout(Tokens tokens) noexcept nogil:
    """Paragraphs, the items of lists, and the lines after headings."""
    cdef Py_ssize_t previous = 0, line = 0, following
    cdef bint listing = False, item, opens, previous_opens = True
    while line < tokens.count:
        following = next_line(tokens, line)
        if tokens.marks[line] & PARAGRAPH:
            item, opens = is_item(tokens, line, following, True), True
        else:
            item = is_item(tokens, line, following, listing or ends_clause(tokens, line - 1))
            opens = item or first_of(tokens, previous).code == c"#" and tokens.marks[previous] & LAYOUT != 0
            if not opens and not first_of(tokens, line).kind & LOWER and tokens.marks[line] & (WORD | RUN):
                opens = stands_alone(tokens, previous, line, following, previous_opens, listing)
        if opens:
            tokens.marks[line] |= SENTENCE | LAYOUT
            listing = item
        previous_opens = opens or ends_clause(tokens, line - 1)
        previous, line = line, following


cdef inline bint ends_clause(Tokens tokens, Py_ssize_t token) noexcept nogil:
    if token and first_of(tokens, token).kind & (CLOSER | QUOTE):
        token -= 1
    return tokens.marks[token] & STOP or first_of(tokens, token).code == c":"


cdef bint is_item(Tokens tokens, Py_ssize_t line, Py_ssize_t following, bint expected) noexcept nogil:
    """A dash or a number can also begin a line of wrapped prose, so those need more evidence."""
    cdef Character first = first_of(tokens, line), second = first_of(tokens, line + 1)
    if following - line < 2:
        return False
    if first.kind & BULLET:
        if not tokens.marks[line + 1] & SPACED:
            return first.code >= 0x80 and not first.kind & DASH
        return not first.kind & DASH or expected or first_of(tokens, following).code == first.code
    if following - line < 3 or tokens.marks[line + 1] & SPACED or not tokens.marks[line + 2] & SPACED:
        return False
    if first.kind & DIGIT and length_of(tokens, line) <= 3 and second.code in (c".", c")"):
        return expected or first.code == c"1" and first.end == tokens.ends[line]
    return expected and second.code == c")" and length_of(tokens, line) == 1


cdef bint stands_alone(
    Tokens tokens, Py_ssize_t line, Py_ssize_t end, Py_ssize_t following, bint opens, bint listing
) noexcept nogil:
    """Whether a line without a final stop was ended on purpose, and not because the next word did not fit."""
    cdef Py_ssize_t size = tokens.ends[end - 1] - tokens.starts[line]
    cdef Py_ssize_t next_size = tokens.ends[following - 1] - tokens.starts[end]
    cdef Character last = first_of(tokens, end - 1)
    if tokens.marks[end - 1] & STOP or last.kind & (CONTINUES | DASH | OPENER) and last.code != c":":
        return False
    if size > LONGEST_WRAPPED_LINE:
        return True
    if not opens:
        return False
    if listing and not is_indented(tokens, end) and size <= 2 * LONGEST_HEADING - 20:
        return True
    if 10 * (size + min(tokens.ends[end] - tokens.starts[end], 20)) < 7 * next_size:
        return True
    return size <= LONGEST_HEADING and (end - line == 1 or last.kind & (UPPER | DIGIT) or last.code == c":")


cdef inline bint is_indented(Tokens tokens, Py_ssize_t line) noexcept nogil:
    return tokens.text.data[tokens.starts[line] - 1] != c"\n"


cdef void mark_sentences(Tokens tokens) noexcept nogil:
    cdef Py_ssize_t token, first = 0, following
    cdef uint16_t marks
    for token in range(tokens.count):
        marks = tokens.marks[token]
        if marks & SENTENCE:
            first, tokens.uncapitalized = token, first_of(tokens, token).kind & LOWER != 0
        if marks & STOP:
            following = after_closers(tokens, token)
            if ends_sentence(tokens, first, token, following) and following < tokens.count and not tokens.lines:
                tokens.marks[following] |= SENTENCE
        elif marks & SMILEY and token > first + 1 and not tokens.lines:
            if marks_of(tokens, token + 1) & SPACED and is_capitalized(tokens, token + 1):
                tokens.marks[token + 1] |= SENTENCE


cdef inline bint is_capitalized(Tokens tokens, Py_ssize_t token) noexcept nogil:
    return first_of(tokens, token).kind & UPPER != 0


cdef Py_ssize_t after_closers(Tokens tokens, Py_ssize_t stop) noexcept nogil:
    """The token after the quotation marks, brackets and smileys that a sentence's last stop takes along."""
    cdef Py_ssize_t token = stop + 1
    cdef uint16_t marks
    cdef Character found
    while token <= stop + MOST_CLOSERS and not marks_of(tokens, token) & (LINE | WORD):
        marks, found = tokens.marks[token], first_of(tokens, token)
        if marks & SPACED:
            if not marks & SMILEY and not (found.kind & CLOSER and not is_glued_to_word(tokens, token)):
                break
        elif found.kind & OPENER or not (found.kind & (CLOSER | QUOTE) or marks & SMILEY):
            break
        elif not found.kind & CLOSER and marks_of(tokens, token + 1) & (RUN | SPACED) == RUN and found.code >= 0x80:
            break  # without spaces, only its shape tells an opening quotation mark
        token += 1
    return token


cdef inline bint is_glued_to_word(Tokens tokens, Py_ssize_t token) noexcept nogil:
    return not marks_of(tokens, token + 1) & SPACED and tokens.marks[token + 1] & (WORD | RUN) != 0


cdef bint ends_sentence(Tokens tokens, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t following) noexcept nogil:
    """Also joins the stop to the word before it, if that is an abbreviation or an ordinal."""
    cdef Character mark = first_of(tokens, stop), after = first_of(tokens, following)
    cdef uint16_t marks = marks_of(tokens, following)
    cdef bint is_period = mark.code == c"." and mark.end == tokens.ends[stop]
    cdef bint after_word = stop > first and not tokens.marks[stop] & SPACED and tokens.marks[stop - 1] & WORD
    if after.kind & (DASH | OPENER | QUOTE) and not marks & WORD and not marks_of(tokens, following + 1) & SENTENCE:
        after = first_of(tokens, following + 1)
    if marks & SENTENCE:
        if is_period and after_word and tokens.marks[stop - 1] & DOTTED:
            tokens.marks[stop] |= JOINED
        return True
    if is_period and after_word and is_abbreviated(tokens, first, stop - 1, following, after.kind):
        if after.kind & UPPER and (following > stop + 1 or is_starter(tokens, following)) and stop > first + 1:
            if tokens.marks[stop - 1] & DOTTED:
                tokens.marks[stop] |= JOINED
            return True
        tokens.marks[stop] |= JOINED
        return False
    if stop == first or after.kind & CONTINUES or marks & STOP and not marks & SPACED:
        return False
    if marks & STOP:  # the last of several decides, unless that is an ellipsis which opens a sentence
        return is_glued_to_word(tokens, following)
    if following > stop + 1 and after.kind & QUOTATIVE or is_period and after_word and after.kind & LOWER and (
        after.kind & ARMENIAN
    ):
        return False
    if after.kind & LOWER:
        if following > stop + 1 or not marks & WORD or is_ellipsis(tokens, stop):
            return False
        return marks & SPACED and (is_period or tokens.uncapitalized)
    if is_ellipsis(tokens, stop) and not after.kind & UPPER:
        return False
    if marks & SPACED or mark.code >= 0x80:
        return True
    return marks & RUN or after.kind & UPPER and after_word and following == stop + 1


cdef inline bint is_ellipsis(Tokens tokens, Py_ssize_t stop) noexcept nogil:
    cdef Character mark = first_of(tokens, stop)
    return mark.code == ELLIPSIS or mark.code == c"." and tokens.text.data[tokens.ends[stop] - 1] == c"." and (
        mark.end < tokens.ends[stop]
    )


cdef inline bint is_starter(Tokens tokens, Py_ssize_t token) noexcept nogil:
    """Whether the word has a capital only at the start of a sentence."""
    if not tokens.marks[token] & WORD and token + 1 < tokens.count:
        token += 1
    if first_of(tokens, token + 1).code == c"." and length_of(tokens, token) == 1:
        return False
    return entry_of(tokens, token) & STARTER != 0


cdef bint is_abbreviated(
    Tokens tokens, Py_ssize_t first, Py_ssize_t word, Py_ssize_t following, uint32_t after
) noexcept nogil:
    """Whether a word takes the period after it, in a sentence that may go on with a character of kind `after`."""
    cdef int size = length_of(tokens, word)
    if tokens.marks[word] & DOTTED or entry_of(tokens, word) & ABBREVIATION:
        return True
    if size > 8 or tokens.marks[word] & ADDRESS:
        return False
    if word > first and not tokens.marks[word] & SPACED and tokens.marks[word - 1] & WORD:
        return after & CONTINUES != 0  # a clitic or its host
    cdef uint32_t kind = kind_of(tokens, word), initial = first_of(tokens, word).kind
    cdef bint goes_on = after & CONTINUES or after & LOWER and not tokens.uncapitalized
    if initial & DIGIT:
        if word == first:  # it numbers an item
            return size <= 3 or not kind & DIGIT or goes_on
        if not kind & DIGIT:
            return goes_on and tokens.ordinals
        if size <= 2 and (tokens.ordinals or after & DIGIT and length_of(tokens, following) <= 2):
            return True
        return goes_on and (size <= 3 or tokens.ordinals)
    if goes_on and (size <= 6 or after & CONTINUES):
        return True
    if word > first and following == word + 2 and first_of(tokens, word - 1).code == c"(" and size <= 6:
        return True
    if size == 1 and (kind & UPPER or not kind & (LOWER | SYLLABLE) and is_bare(tokens, word)):
        return True
    if after & DIGIT and (size <= 2 and kind & LOWER or size <= 3 and initial & UPPER and not kind & UPPER):
        return True
    # A word without vowels, unless it is an acronym or a unit after its number.
    if word > first and first_of(tokens, word - 1).kind & DIGIT and not after & LOWER:
        return False
    return kind & CONSONANT and not kind & UPPER and size <= 4


cdef inline bint is_bare(Tokens tokens, Py_ssize_t token) noexcept nogil:
    return code_point(tokens.text, tokens.starts[token]).end == tokens.ends[token]


cdef void join_periods(Tokens tokens) noexcept nogil:
    cdef Py_ssize_t token, kept = 0
    for token in range(tokens.count):
        if tokens.marks[token] & JOINED:
            tokens.ends[kept - 1] = tokens.ends[token]
        else:
            tokens.starts[kept], tokens.ends[kept] = tokens.starts[token], tokens.ends[token]
            tokens.marks[kept] = tokens.marks[token]
            kept += 1
    tokens.count = kept
