# The second pass: where sentences begin, and which periods belong to the word before them.

cdef enum:
    LONGEST_HEADING = 40  # bytes, for one that the next line does not dwarf
    LONGEST_WRAPPED_LINE = 320
    MOST_HEADING_WORDS = 10
    MOST_CLOSERS = 12
    ARABIC_QUESTION_MARK = 0x61F
    LONGEST_THAI_SENTENCE = 180  # bytes, after which a space ends it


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
    if first.code == c"(" and not tokens.marks[line + 1] & SPACED:
        line, first, second = line + 1, second, first_of(tokens, line + 2)
    if following - line < 3 or tokens.marks[line + 1] & SPACED or not tokens.marks[line + 2] & SPACED:
        return False
    if second.code not in (c".", c")"):
        return False
    if first.kind & DIGIT and length_of(tokens, line) <= 3:
        return expected or first.code == c"1" and first.end == tokens.ends[line]
    if second.code == c"." and first.kind & UPPER:  # an initial
        return False
    return expected and (length_of(tokens, line) == 1 or is_roman(tokens, line))


cdef inline bint is_roman(Tokens tokens, Py_ssize_t token) noexcept nogil:
    """A small Roman numeral, in one case."""
    cdef Py_ssize_t start = tokens.starts[token], place
    cdef const unsigned char* data = tokens.text.data
    for place in range(start, tokens.ends[token]):
        if data[place] | 32 not in b"ivx" or (data[place] ^ data[start]) & 32 or place - start > 4:
            return False
    return True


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
        elif marks & (CAPITAL | RUN) and marks & SPACED and token > first and not tokens.lines:
            if opens_without_stop(tokens, first, token):
                tokens.marks[token] |= SENTENCE
                first, tokens.uncapitalized = token, False


cdef inline bint opens_without_stop(Tokens tokens, Py_ssize_t first, Py_ssize_t token) noexcept nogil:
    """As after a heading that has lost its line. Thai has no stop but the space, which also stands between phrases."""
    if tokens.marks[token] & RUN:
        if not is_thai(first_of(tokens, token).code) or not tokens.marks[token - 1] & RUN:
            return False
        return tokens.starts[token] - tokens.starts[first] > LONGEST_THAI_SENTENCE
    if not tokens.lexicon.flags & STARTER or not first_of(tokens, token + 1).kind & LOWER:
        return False
    if not tokens.marks[token - 1] & WORD:
        if first_of(tokens, token - 1).code != c";":
            return False
    elif token > first + MOST_HEADING_WORDS or entry_of(tokens, token - 1) & STARTER:
        return False
    return entry_of(tokens, token) & STARTER and not kind_of(tokens, token) & UPPER


cdef inline bint is_capitalized(Tokens tokens, Py_ssize_t token) noexcept nogil:
    return first_of(tokens, token).kind & UPPER != 0


cdef Py_ssize_t after_closers(Tokens tokens, Py_ssize_t stop) noexcept nogil:
    """The token after the quotation marks, brackets and smileys that a sentence's last stop takes along."""
    cdef Py_ssize_t token = after_notes(tokens, stop)
    cdef uint16_t marks
    cdef Character found
    while token <= stop + MOST_CLOSERS and not marks_of(tokens, token) & (LINE | WORD):
        marks, found = tokens.marks[token], first_of(tokens, token)
        if marks & SPACED:
            if not marks & (SMILEY | UNQUOTED) and not (found.kind & CLOSER and not is_glued_to_word(tokens, token)):
                break
        elif found.kind & OPENER or not (found.kind & (CLOSER | QUOTE) or marks & SMILEY):
            break
        elif not found.kind & CLOSER and marks_of(tokens, token + 1) & (RUN | SPACED) == RUN and found.code >= 0x80:
            break  # without spaces, only its shape tells an opening quotation mark
        token += 1
    return token


cdef inline Py_ssize_t after_notes(Tokens tokens, Py_ssize_t stop) noexcept nogil:
    """The token after the marks of footnotes and of emphasis that fill the place from a stop to the next space."""
    cdef Py_ssize_t token = stop + 1
    cdef Character found
    cdef bint bracketed = False
    while not marks_of(tokens, token) & SPACED:
        found = first_of(tokens, token)
        bracketed = found.code == c"[" or bracketed and found.code != c"]"
        if token > stop + MOST_CLOSERS or tokens.marks[token] & STOP or not (
            bracketed or found.kind & (CLOSER | QUOTE) or found.code in (c"*", c"_") or is_superscript(found.code)
        ):
            return stop + 1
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
        return is_ellipsis(tokens, following) and is_glued_to_word(tokens, following)
    if is_period and not tokens.marks[stop] & SPACED and is_thai(first_of(tokens, stop - 1).code):
        return False  # Thai only abbreviates with it
    if after.kind & (LETTER | UPPER | LOWER) == LETTER and is_reported(tokens, first, stop, following):
        return False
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
    return marks & RUN or after.kind & (LETTER | LOWER) == LETTER and after_word and following == stop + 1


cdef inline bint is_reported(Tokens tokens, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t following) noexcept nogil:
    """Whether the stop ends only an aside or someone's words, in a script that has no lower case to show it."""
    if marks_of(tokens, following) & LINE:
        return False
    if first_of(tokens, following - 1).code == c")":
        return tokens.text.data[tokens.starts[first]] != c"("
    return first_of(tokens, stop).code in (c"?", c"!", ARABIC_QUESTION_MARK) and first_of(tokens, following).kind & DASH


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
    if marks_of(tokens, word + 2) & SMILEY:
        return False
    if is_roman(tokens, word) and (word == first and tokens.marks[word] & LINE or tokens.ordinals and kind & UPPER):
        return True
    if initial & DIGIT:
        if word == first:  # it numbers an item
            return size <= 3 or not kind & DIGIT or goes_on
        if not kind & DIGIT:
            return goes_on and (tokens.ordinals or not tokens.marks[following] & LINE and after & LOWER)
        if size <= 2 and (tokens.ordinals or after & DIGIT and length_of(tokens, following) <= 2):
            return True
        return goes_on and (size <= 3 or tokens.ordinals)
    if goes_on and (size <= 6 or after & CONTINUES):
        return True
    if word > first and following == word + 2 and first_of(tokens, word - 1).code == c"(" and size <= 6:
        return True
    if size == 1 and (kind & UPPER or not kind & (LOWER | SYLLABLE) and is_initial(tokens, first, word)):
        return True
    if after & DIGIT and (size <= 2 and kind & LOWER or size <= 3 and initial & UPPER and not kind & UPPER):
        if not (marks_of(tokens, following + 1) & CAPITAL and size > 1 and length_of(tokens, following) <= 3):
            return True  # unless the number is a verse's
    # A word without vowels, unless it is an acronym or a unit after its number.
    if word > first and first_of(tokens, word - 1).kind & DIGIT and not after & LOWER:
        return False
    return kind & CONSONANT and not kind & UPPER and size <= 4


cdef inline bint is_initial(Tokens tokens, Py_ssize_t first, Py_ssize_t token) noexcept nogil:
    """Of one letter without case. With a vowel sign it can be a word, such as the verb that ends a Hindi sentence."""
    cdef Character letter = code_point(tokens.text, tokens.starts[token])
    if letter.end == tokens.ends[token] or letter.kind & DRAVIDIAN:
        return True
    return token == first or tokens.marks[token - 1] & JOINED != 0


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
