# The first pass: tokens, but for the periods that the second pass joins to them.

# What is known of each token.
cpdef enum:
    SPACED = 1  # space comes before it
    LINE = 2  # it opens a line
    PARAGRAPH = 4
    SENTENCE = 8
    LAYOUT = 16  # it opens a sentence because of where it stands: in a list, or in or after a heading
    WORD = 32
    DOTTED = 64  # as in U.S
    ADDRESS = 128
    RUN = 256  # of a script without spaces
    STOP = 512  # it may end a sentence
    SMILEY = 1024
    JOINED = 2048  # it is a period that belongs to the token before
    CAPITAL = 4096  # it follows a space and begins with a capital
    QUOTED = 8192  # it is a straight quotation mark that opens
    UNQUOTED = 16384  # or one that closes

cdef enum:
    LONGEST_CLITIC = 24  # bytes
    LONGEST_QUOTATION = 600  # bytes between single quotation marks
    LONGEST_MAILBOX = 64
    TSHEG = 0xF0B  # ends a Tibetan syllable
    ETHIOPIC_WORDSPACE = 0x1361
    ELLIPSIS = 0x2026
    PARAGRAPH_SEPARATOR = 0x2029


@cython.final
cdef class Tokens:
    cdef Text text
    cdef Lexicon lexicon
    cdef bint lines, split_hyphens, edge_apostrophes, ordinals
    cdef int64_t[::1] starts, ends
    cdef uint16_t[::1] marks
    cdef Py_ssize_t count
    cdef uint16_t gap  # the marks that the space so far gives the next token
    cdef uint32_t last  # the kind of the latest letter or digit
    cdef uint32_t seen  # the kinds in the current word
    cdef Py_ssize_t opened  # where an unclosed single quotation mark stands
    cdef Py_ssize_t closer  # where the latest search for a closing one ended
    cdef bint closer_found
    cdef bint quoting  # a straight double quotation mark is open
    cdef bint uncapitalized  # the current sentence begins in lower case, so its writer's lower case says nothing

    cdef int reserve(self, Py_ssize_t size) except -1:
        starts, ends, marks = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.uint16)
        if self.count:
            starts[:self.count], ends[:self.count], marks[:self.count] = self.starts, self.ends, self.marks
        self.starts, self.ends, self.marks = starts, ends, marks
        return 0

    cdef inline Py_ssize_t add(self, Py_ssize_t start, Py_ssize_t end, uint16_t marks) except -1 nogil:
        if self.count == self.marks.shape[0]:
            with gil:
                self.reserve(2 * self.count)
        self.starts[self.count], self.ends[self.count], self.marks[self.count] = start, end, marks | self.gap
        self.count, self.gap = self.count + 1, 0
        return end

    cdef int find_all(self, bint tokenized) except -1 nogil:
        cdef Text text = self.text
        cdef Py_ssize_t place = 0
        cdef Character first
        self.gap, self.opened = SPACED | LINE | PARAGRAPH, -LONGEST_QUOTATION
        while place < text.size:
            first = code_point(text, place)
            if first.kind & INVISIBLE and not tokenized:
                first = visible(text, place)
            if first.kind & SPACE:
                self.gap |= SPACED
                if first.code == c"\n" or first.code == PARAGRAPH_SEPARATOR and not self.lines:
                    if self.lines or self.gap & LINE or first.code == PARAGRAPH_SEPARATOR:
                        self.gap, self.opened, self.quoting = self.gap | PARAGRAPH, -LONGEST_QUOTATION, False
                    self.gap |= LINE
                place = first.end
            elif tokenized:
                place = self.add(place, self.end_of_chunk(place), 0)
            elif first.kind & ALPHANUMERIC:
                self.gap |= CAPITAL if self.gap and first.kind & UPPER else 0
                place = self.word(place, place)
            else:
                place = self.symbol(place, visible(text, place))
        return 0

    cdef inline Py_ssize_t end_of_chunk(self, Py_ssize_t place) noexcept nogil:
        cdef Character found = code_point(self.text, place)
        while not found.kind & SPACE:
            place = found.end
            found = code_point(self.text, place)
        return place

    cdef inline Py_ssize_t end_of_run(self, Py_ssize_t place, uint32_t kind) noexcept nogil:
        cdef Text text = self.text
        cdef Character found = code_point(text, place)
        cdef uint32_t seen = 0, last = self.last
        while found.kind & (kind | MARK):
            seen |= found.kind
            last = last if found.kind & MARK else found.kind
            place = found.end
            found = code_point(text, place)
        self.seen, self.last = self.seen | seen, last
        return place

    cdef inline Py_ssize_t word(self, Py_ssize_t start, Py_ssize_t body) except -1 nogil:
        """The word whose letters begin at `body`."""
        self.seen = 0
        cdef Py_ssize_t end = self.end_of_run(body, ALPHANUMERIC)
        if self.text.data[end] <= c" " and not self.seen & APOSTROPHE:
            return self.plain(start, end)
        return self.compound(start, body, end)

    cdef inline Py_ssize_t plain(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        cdef Py_ssize_t cut
        if end - start < 32 and self.lexicon.divided[self.text.data[start] & 31] >> (end - start) & 1:
            cut = start + self.lexicon.find(self.text, start, end) // CUT
            if start < cut < end and self.text.data[cut] & 0xC0 != 0x80:
                start = self.add(start, cut, WORD)
        return self.add(start, end, WORD)

    cdef Py_ssize_t compound(self, Py_ssize_t start, Py_ssize_t part, Py_ssize_t end) except -1 nogil:
        """A word that may go on after its first part, which runs from `part` to `end`."""
        cdef Text text = self.text
        cdef Character joint, after
        cdef uint16_t marks = WORD
        cdef int shortest = 99, longest = 0, size
        while True:
            joint = character(text, end)
            after = character(text, joint.end)
            if joint.code == c":" and self.is_scheme(start, end) or joint.code == c"/" and longest > 2:
                return self.add(start, self.end_of_address(end), ADDRESS)
            if not after.kind & ALPHANUMERIC or not self.joins(start, part, end, joint, after, marks):
                break
            if joint.code == c"@":
                marks = ADDRESS
            if joint.code == c"." and after.kind & LETTER:
                size = length(text, part, end)
                shortest, longest = min(shortest, size), max(longest, size)
            self.seen, part = self.seen | joint.kind, joint.end
            end = self.end_of_run(part, ALPHANUMERIC)
        if marks == ADDRESS:
            return self.add(start, end, marks)
        if longest:
            size = length(text, part, end)
            shortest, longest = min(shortest, size), max(longest, size)
            marks |= DOTTED if longest <= (4 if shortest == 1 else 2) else ADDRESS
        if joint.code == TSHEG or self.keeps_edge(start, end, joint, after):
            end = joint.end
        if self.seen & (APOSTROPHE | HYPHEN):
            return self.divide(start, end, marks)
        return self.plain(start, end) if marks == WORD else self.add(start, end, marks)

    cdef inline bint joins(
        self, Py_ssize_t start, Py_ssize_t part, Py_ssize_t end, Character joint, Character after, uint16_t marks
    ) noexcept nogil:
        """Whether a character between two letters or digits is part of their word."""
        cdef Text text = self.text
        cdef uint32_t both = self.last & after.kind
        cdef Py_ssize_t place
        if joint.kind & (APOSTROPHE | HYPHEN | MID_WORD):
            return True
        if joint.kind & NO_BREAK:
            return both & DIGIT and length(text, part, end) <= 3 and short_run(text, joint.end, DIGIT, 3, 3) > 0
        if both & DIGIT and joint.kind & MID_NUMBER:
            return True
        if joint.code == c".":
            return marks == ADDRESS or self.period_joins(part, end, joint, after)
        if joint.code == c":":  # before an ending, as in EU:s
            if self.last & LOWER and length(text, part, end) > 2:
                return short_run(text, joint.end, LOWER, 1, 2) > 0
            return short_run(text, joint.end, LOWER, 1, 4) > 0
        if joint.code == c'"':
            return both & HEBREW != 0
        if joint.code == c"/":  # Ethiopic abbreviates with it
            return is_ethiopic(after.code) and self.last & SYLLABLE and short_run(text, joint.end, SYLLABLE, 1, 2) > 0
        if joint.code == c"@":
            return True
        if joint.code == c"+":
            for place in range(end, min(start + LONGEST_MAILBOX, text.size)):
                if text.data[place] == c"@" or text.data[place] <= c" ":
                    return text.data[place] == c"@"
        return False

    cdef inline bint period_joins(
        self, Py_ssize_t part, Py_ssize_t end, Character period, Character after
    ) noexcept nogil:
        """It does in abbreviations and in the names of files and sites, but not where a space was left out."""
        cdef Py_ssize_t next_end
        if after.kind & DIGIT:
            return False
        if after.kind & LOWER:
            return self.last & LETTER or after.code < 0x80 and short_run(self.text, period.end, LOWER, 2, 4) > 0
        if self.last & DIGIT:
            return False
        next_end = short_run(self.text, period.end, LETTER, 1, 4)
        if self.last & UPPER and short_run(self.text, period.end, UPPER, 1, 3):
            return length(self.text, part, end) <= 2 or self.text.data[next_end] != c" " or next_end - period.end == 3
        if length(self.text, part, end) > 3 or not next_end:
            return False
        return self.text.data[next_end] == c"." or self.last & UPPER and length(self.text, period.end, next_end) <= 2

    cdef inline bint is_scheme(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        if end + 3 < self.text.size and memcmp(self.text.data + end, b"://", 3) == 0:
            return True
        return end - start == 6 and memcmp(self.text.data + start, b"mailto", 6) == 0

    cdef Py_ssize_t end_of_address(self, Py_ssize_t place) noexcept nogil:
        """Punctuation at its end is the sentence's, and so is a bracket that it did not open."""
        cdef Py_ssize_t end = place, depth = 0
        cdef Character found
        while True:
            found = character(self.text, place)
            if found.code == c"(" or found.code == c")" and depth:
                depth += 1 if found.code == c"(" else -1
            elif found.kind & (SPACE | OPENER | CLOSER) or found.code in (c"<", c">", c'"'):
                return end
            elif found.code >= 0x80 and not found.kind & (ALPHANUMERIC | UNSPACED | APOSTROPHE | DASH):
                return end
            place = found.end
            if not found.kind & (TERMINAL | CONTINUES | APOSTROPHE) and found.code != c"(":
                end = place

    cdef inline bint keeps_edge(
        self, Py_ssize_t start, Py_ssize_t end, Character edge, Character after
    ) noexcept nogil:
        """Whether the apostrophe or hyphen after a word is its own."""
        cdef uint64_t listed
        if not edge.kind & (APOSTROPHE | HYPHEN) or after.code == edge.code:
            return False
        listed = self.lexicon.find(self.text, start, edge.end) & (WHOLE | PROCLITIC)
        if edge.kind & HYPHEN:  # it hangs, as in "pre- and post-war"
            if listed or self.split_hyphens or not self.last & LETTER:
                return listed != 0
            if after.code == c"," or after.code == c"/":
                return True
            return after.kind & SPACE and character(self.text, after.end).kind & LOWER != 0
        if listed:
            return True
        if end - self.opened < LONGEST_QUOTATION or not self.last & LETTER or not edge.kind & QUOTE:
            return False
        return self.edge_apostrophes or self.last & HEBREW != 0

    cdef Py_ssize_t divide(self, Py_ssize_t start, Py_ssize_t end, uint16_t marks) except -1 nogil:
        """A word with apostrophes or hyphens: its clitics, and the parts of the rest."""
        cdef Py_ssize_t cut, place, n_enclitics = 0
        cdef Py_ssize_t[4] enclitics
        cdef Character found
        while self.lexicon.flags & PROCLITIC and not self.lexicon.find(self.text, start, end) & WHOLE:
            cut = self.end_of_proclitic(start, end)
            if not cut:
                break
            start = self.add(start, cut, WORD)
        while self.lexicon.flags & ENCLITIC and n_enclitics < 4:
            cut = self.start_of_enclitic(start, end)
            if not cut or self.lexicon.find(self.text, start, end) & WHOLE:
                break
            enclitics[n_enclitics], end, n_enclitics = end, cut, n_enclitics + 1
        if self.split_hyphens and not marks & ADDRESS and not self.lexicon.find(self.text, start, end) & WHOLE:
            place = start
            while place < end:
                found = character(self.text, place)
                if found.kind & HYPHEN and start < place and found.end < end:
                    if not self.lexicon.find(self.text, start, found.end) & BOUND:
                        self.add(start, place, WORD)
                        start = self.add(place, found.end, 0)
                place = found.end
        start = self.add(start, end, marks)
        while n_enclitics:
            n_enclitics -= 1
            start = self.add(start, enclitics[n_enclitics], WORD)
        return start

    cdef inline Py_ssize_t end_of_proclitic(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        cdef Character found = character(self.text, start)
        while found.end < min(end, start + LONGEST_CLITIC):
            if found.kind & (APOSTROPHE | HYPHEN) and self.lexicon.find(self.text, start, found.end) & PROCLITIC:
                return found.end
            found = character(self.text, found.end)
        return 0

    cdef inline Py_ssize_t start_of_enclitic(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        """Of the longest. It begins with an apostrophe or a hyphen, or with one letter before that, as n't does."""
        cdef Py_ssize_t place = max(start + 1, end - LONGEST_CLITIC)
        cdef Character found
        while place < end and self.text.data[place] & 0xC0 == 0x80:
            place += 1
        while place < end:
            found = character(self.text, place)
            if (found.kind | code_point(self.text, found.end).kind) & (APOSTROPHE | HYPHEN) and not found.kind & MARK:
                if self.lexicon.find(self.text, place, end) & ENCLITIC:
                    return place
            place = found.end
        return 0

    cdef Py_ssize_t symbol(self, Py_ssize_t start, Character first) except -1 nogil:
        """A token that begins with neither a letter nor a digit."""
        cdef Text text = self.text
        cdef Py_ssize_t end = first.end
        cdef Character after = character(text, end)
        cdef bint follows_word = not self.gap and self.marks[self.count - 1] & WORD
        if first.kind & UNSPACED:
            return self.add(start, self.end_of_run(end, UNSPACED), RUN)
        if after.kind & ALPHANUMERIC and not follows_word:
            if first.code in (c"@", c"#") and after.kind & LETTER or self.opens_word(start, first, after):
                return self.word(start, end)
        if first.code == c"." and after.kind & DIGIT and self.gap:
            return self.word(start, end)
        if first.code == c'"':
            return self.add(start, end, self.side_of_quote(after))
        if first.kind & QUOTE and first.kind & (APOSTROPHE | OPENER):
            self.opened = start if not after.kind & SPACE and self.may_open() else -LONGEST_QUOTATION
        if first.code in (c":", c";", c"=") and self.end_of_smiley(end):
            return self.add(start, self.end_of_smiley(end), SMILEY)
        if first.kind & TERMINAL:
            while after.kind & TERMINAL:
                end = after.end
                after = character(text, end)
            return self.add(start, end, STOP)
        if self.end_of_makeshift_stop(first, after):
            return self.add(start, self.end_of_makeshift_stop(first, after), STOP)
        if first.kind & REGIONAL and after.kind & REGIONAL:
            return self.add(start, after.end, SMILEY)
        while first.kind & REPEATS and after.code == first.code or after.kind & PICTOGRAPH and self.is_tied(start, end):
            end = after.end
            after = character(text, end)
        return self.add(start, end, SMILEY if first.kind & PICTOGRAPH else 0)

    cdef inline Py_ssize_t end_of_makeshift_stop(self, Character first, Character after) noexcept nogil:
        """Of what is typed in place of a script's own stop; 0 if this is none."""
        cdef bint doubled = after.code == first.code
        if first.code == ETHIOPIC_WORDSPACE:
            return after.end if doubled else 0
        if first.code not in (c";", c":", c"|") or self.gap & LINE or not self.marks[self.count - 1] & WORD:
            return 0
        if first.code == c"|" and self.last & DANDA or first.code == c":" and doubled and self.last & SYLLABLE:
            return after.end if doubled else first.end
        if first.code == c";" and self.last & GREEK or first.code == c":" and self.last & ARMENIAN:
            return 0 if self.gap else first.end
        return 0

    cdef inline uint16_t side_of_quote(self, Character after) noexcept nogil:
        """The spaces beside a straight quotation mark tell whether it opens; failing them, the one before does."""
        if self.gap and not after.kind & (SPACE | TERMINAL | CONTINUES):
            self.quoting = True
        elif not self.gap and after.kind & (SPACE | TERMINAL | CONTINUES):
            self.quoting = False
        else:
            self.quoting = not self.quoting
        return QUOTED if self.quoting else UNQUOTED

    cdef inline bint is_tied(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        return end - start > 3 and code_point(self.text, end - 3).code == ZERO_WIDTH_JOINER

    cdef inline bint may_open(self) noexcept nogil:
        return self.gap or visible(self.text, self.starts[self.count - 1]).kind & (OPENER | QUOTE | DASH) != 0

    cdef inline Py_ssize_t end_of_smiley(self, Py_ssize_t place) noexcept nogil:
        cdef Character found = character(self.text, place)
        cdef Py_ssize_t end = 0
        if found.code == c"-":
            found = character(self.text, found.end)
        cdef uint32_t mouth = found.code
        while mouth in (c"(", c")", c"D", c"P") and found.code == mouth:
            end = found.end
            found = character(self.text, end)
        return 0 if found.kind & (ALPHANUMERIC | UNSPACED) else end

    cdef bint opens_word(self, Py_ssize_t start, Character edge, Character after) noexcept nogil:
        """Whether the apostrophe or hyphen before a word is its own."""
        cdef Text text = self.text
        if not edge.kind & (APOSTROPHE | HYPHEN):
            return False
        cdef Py_ssize_t end = short_run(text, edge.end, ALPHANUMERIC, 1, 12)
        if not end or code_point(text, end).kind & APOSTROPHE and not short_run(text, end + 1, LETTER, 1, 12):
            return end != 0 and self.lexicon.find(text, start, code_point(text, end).end) & WHOLE != 0
        if self.lexicon.find(text, start, end) & (WHOLE | ENCLITIC):
            return True
        if edge.kind & HYPHEN:  # it hangs, as in "Ein- und -ausgang"
            return after.kind & LOWER and self.gap == SPACED and self.marks[self.count - 1] & WORD and (
                not self.split_hyphens
            )
        if not edge.kind & QUOTE or not self.may_open():
            return False
        if after.kind & DIGIT:  # a year, as in '90s
            return end - edge.end <= 3 and text.data[edge.end + 1] in b"0123456789" and not self.is_closed(end)
        return self.edge_apostrophes and after.kind & LOWER and not self.is_closed(end)

    cdef bint is_closed(self, Py_ssize_t place) noexcept nogil:
        """Whether a single quotation mark soon ends a word, before another opens. No stretch is searched twice."""
        cdef Character before, found
        cdef bint empty_line = False
        if self.closer < place:
            found, self.closer, self.closer_found = Character(LETTER, 0, place), place, False
            while self.closer < self.text.size and not self.closer_found:
                before, found = found, code_point(self.text, found.end)
                self.closer = found.end
                if found.code == PARAGRAPH_SEPARATOR or found.code == c"\n" and (self.lines or empty_line):
                    break
                empty_line = found.code == c"\n" or empty_line and found.kind & SPACE != 0
                if found.kind & APOSTROPHE and found.kind & QUOTE:
                    if not before.kind & SPACE:
                        self.closer_found = not code_point(self.text, found.end).kind & ALPHANUMERIC
                    elif code_point(self.text, found.end).kind & UPPER:
                        break
        return self.closer_found and self.closer - place < LONGEST_QUOTATION
