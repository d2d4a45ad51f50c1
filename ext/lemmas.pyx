"""Finds lemmas: by look-up for a word that training saw, and else by ranking the edit scripts that fit it.

What is known of single words is in one table from sorted 64-bit keys to numbers. This module makes those keys, so
it is part of the model format. An edit is (old pieces, new pieces, gaps), as models/morphology/edits.py says.
"""

import numpy as np

cimport cython
from cpython.unicode cimport PyUnicode_FromObject
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from keys cimport EMPTY, ROW_BITS, affix_key, finish, mix, place_of

cdef enum:
    STEM = 0
    MISSING = -1
    AS_WRITTEN = 0
    LOWER = 1
    N_WORD_FEATURES = 17
    N_ALL_FEATURES = 31
    WEIGHT_BITS = 18
    BUCKET_BITS = 16
    FILTER_BITS = 21
    LONGEST = 64  # longer words are addresses and the like, and are their own lemmas

    # The kinds of keys in the table.
    EDIT = 1
    CASE = 2
    LEMMA = 3
    PAIR = 4
    IN_TEXT = 5
    USUAL = 6

N_FEATURES = N_ALL_FEATURES
N_WEIGHTS = 1 << WEIGHT_BITS
LONGEST_WORD = LONGEST


cdef inline uint64_t text_key(str text) noexcept:
    return affix_key(text, 0, 0)


cdef inline uint64_t key(uint64_t kind, uint64_t first, uint64_t second=0, uint64_t third=0) noexcept nogil:
    return finish(mix(mix(mix(mix(EMPTY, kind), first), second), third))


cdef inline int32_t row(uint64_t kind, uint64_t first, uint64_t second=0, uint64_t third=0) noexcept nogil:
    return <int32_t>(key(kind, first, second, third) >> (64 - WEIGHT_BITS))


def tags_of(values):
    """For each set of labels, the label if there is just one, else an empty string."""
    return [next(iter(labels)) if len(labels) == 1 else "" for labels in values]


def tag_keys(values):
    return np.array([text_key(tag) for tag in tags_of(values)], np.uint64)


def bundle_keys(values):
    return np.array([text_key(bundle or "_") for bundle in tags_of(values)], np.uint64)


cdef inline bint stands_at(str piece, str word, Py_ssize_t place) except -1:
    return not piece or word.startswith(piece, place)


cpdef str apply(tuple edit, str word, str written):
    """The lemma, or None if the word does not fit. What is copied comes from `written`, which is as long."""
    cdef tuple old = edit[0], new = edit[1], gaps = edit[2]
    cdef Py_ssize_t i, gap, place = 0, stem = len(word)
    cdef str piece, lemma = ""
    if not stands_at(old[0], word, 0):
        return None
    for piece in old:
        stem -= len(piece)
    for gap in gaps:
        stem -= gap
    if stem < 1 if gaps else stem != 0:
        return None
    for i in range(len(old)):
        piece = old[i]
        if not stands_at(piece, word, place):
            return None
        place += len(piece)
        lemma += <str>new[i]
        if i < len(gaps):
            gap = stem if gaps[i] == STEM else gaps[i]
            lemma += written[place : place + gap]
            place += gap
    return lemma


@cython.final
cdef class Word:
    """A word in its context. `lower` is normalized, and `tag` its UPOS or an empty string."""

    cdef readonly str form, lower, tag
    cdef readonly uint64_t details  # of the XPOS and the features
    cdef uint64_t lower_key, tag_key
    cdef bint opens_sentence

    def __init__(self, str form not None, str lower not None, str tag not None, xpos_key, feats_key, opens_sentence):
        self.describe(form, lower, tag, xpos_key, feats_key, opens_sentence)

    cdef inline void describe(
        self, str form, str lower, str tag, uint64_t xpos_key, uint64_t feats_key, bint opens_sentence
    ) noexcept:
        self.form, self.lower, self.tag, self.opens_sentence = form, lower, tag, opens_sentence
        self.lower_key, self.tag_key, self.details = text_key(lower), text_key(tag), mix(xpos_key, feats_key)

    cdef void find_edit_keys(self, uint64_t* keys) noexcept:
        keys[0] = key(EDIT, self.lower_key, self.tag_key, self.details)
        keys[1] = key(EDIT, self.lower_key, self.tag_key)
        keys[2] = key(EDIT, self.lower_key)

    cdef void find_case_keys(self, str lemma, uint64_t* keys) noexcept:
        cdef Py_UCS4 character
        cdef Py_ssize_t n_capitals = 0, n_small = 0
        for character in self.form:
            n_capitals += character.isupper()
            n_small += character.islower()
        cdef uint64_t shape = 0  # in lower case, capitalized, in capitals or mixed
        if n_capitals:
            shape = 1 if n_capitals == 1 and self.form[0].isupper() else 3 if n_small else 2
        cdef uint64_t placed = 4 + 2 * shape + self.opens_sentence, lemma_key = text_key(lemma)
        keys[0] = key(CASE, placed, self.tag_key, lemma_key)
        keys[1] = key(CASE, shape, self.tag_key, lemma_key)
        keys[2] = key(CASE, placed, self.tag_key)
        keys[3] = key(CASE, shape)

    cdef void find_lemma_keys(self, uint64_t lemma_key, uint64_t* keys) noexcept:
        keys[0] = key(LEMMA, lemma_key, self.tag_key)
        keys[1] = key(LEMMA, lemma_key)
        keys[2] = key(PAIR, lemma_key, self.lower_key)

    def edit_keys(self):
        """Of the word with all its labels, with its tag, and alone. The table has their edits."""
        cdef uint64_t[3] keys
        self.find_edit_keys(keys)
        return keys

    def case_keys(self, str lemma not None):
        """What decides the case of this normalized lower-case lemma, from the most specific on."""
        cdef uint64_t[4] keys
        self.find_case_keys(lemma, keys)
        return keys

    def lemma_keys(self, str lemma not None):
        """Of the lemma with this tag, with any, and of this word. The table has their numbers of distinct words."""
        cdef uint64_t[3] keys
        self.find_lemma_keys(text_key(lemma), keys)
        return keys

    def text_key(self):
        """Of the word as one that occurs in text whose lemmas are not all known."""
        return key(IN_TEXT, self.lower_key)

    cpdef uint64_t labels_key(self):
        """Of its labels alone. The table has it if nearly all words with them are their own lemmas."""
        return key(USUAL, self.tag_key, self.details)

    cpdef bint may_inflect(self):
        cdef Py_UCS4 character
        for character in self.lower:
            if character.isalpha():
                return len(self.lower) <= LONGEST
        return False

    cdef void find_features(self, uint64_t* features) noexcept:
        """The beginnings of keys, which a candidate's edit goes on with."""
        cdef Py_ssize_t size
        features[0] = 0
        features[1] = self.tag_key
        features[2] = mix(self.tag_key, self.details)
        features[3] = mix(self.tag_key, self.form[:1].isupper())
        features[4] = mix(self.tag_key, min(len(self.lower), 12))
        for size in range(1, 4):
            features[4 + size] = affix_key(self.lower, size, 0)
        for size in range(2, 4):
            features[6 + size] = mix(self.details, affix_key(self.lower, 0, size))
        for size in range(1, 8):
            features[9 + size] = affix_key(self.lower, 0, size)
        for size in range(N_WORD_FEATURES):
            features[size] = mix(mix(EMPTY, size), features[size])


@cython.final
cdef class Lexicon:
    """A table and the edits that its numbers name. Edit 0 copies the word.

    endings: for each tag and each last old piece, the (number, count) of the edits to try. The empty tag has all.
    """

    cdef const uint64_t[::1] keys
    cdef const int32_t[::1] values
    cdef const int32_t[::1] buckets  # where the keys with the same high bits begin; they are hashes, so those are few
    cdef uint8_t[::1] beginnings
    cdef list edits
    cdef dict endings
    cdef Py_ssize_t longest_ending

    def __init__(self, keys, values, list edits not None, dict endings not None):
        if len(keys) != len(values):
            raise ValueError("its words do not fit its edit scripts")
        self.keys, self.values, self.edits, self.endings = keys, values, edits, endings
        counts = np.bincount((keys >> (64 - BUCKET_BITS)).astype(np.int32), minlength=1 << BUCKET_BITS)
        self.buckets = np.append(0, counts.cumsum()).astype(np.int32)
        self.beginnings = np.zeros(1 << (FILTER_BITS - 3), np.uint8)
        cdef uint64_t beginning
        cdef Py_ssize_t i
        for i in range(self.keys.shape[0]):
            beginning = self.keys[i] >> (64 - FILTER_BITS)
            self.beginnings[beginning >> 3] |= 1 << (beginning & 7)
        self.longest_ending = max([len(ending) for of_tag in endings.values() for ending in of_tag], default=0)

    cdef inline int32_t find(self, uint64_t wanted) noexcept nogil:
        """Most keys that are asked for are missing, which a bit for each possible beginning shows at once."""
        cdef uint64_t beginning = wanted >> (64 - FILTER_BITS)
        return self.search(wanted) if self.beginnings[beginning >> 3] >> (beginning & 7) & 1 else MISSING

    cdef int32_t search(self, uint64_t wanted) noexcept nogil:
        cdef Py_ssize_t bucket = wanted >> (64 - BUCKET_BITS)
        cdef Py_ssize_t first = self.buckets[bucket], size = self.buckets[bucket + 1] - first
        if size <= 0:
            return MISSING
        while size > 1:
            first += size // 2 if self.keys[first + size // 2] <= wanted else 0
            size -= size // 2
        return self.values[first] if self.keys[first] == wanted else MISSING

    cdef int32_t first_found(self, const uint64_t* keys, Py_ssize_t n_keys) noexcept nogil:
        cdef Py_ssize_t i
        cdef int32_t value
        for i in range(n_keys):
            value = self.find(keys[i])
            if value != MISSING:
                return value
        return MISSING

    cpdef dict candidates(self, Word word, tuple own):
        """For each lemma, its edit and how many words took that. In training, the word's `own` edits count less."""
        cdef dict endings = self.endings[word.tag if word.tag in self.endings else ""]
        cdef dict found = {word.lower: (0, 0)}
        cdef Py_ssize_t start, number, count
        for start in range(max(len(word.lower) - self.longest_ending, 0), len(word.lower) + 1):
            for number, count in endings.get(word.lower[start:], ()):
                if own:
                    count -= number in own
                lemma = apply(self.edits[number], word.lower, word.lower) if count else None
                if lemma and (lemma not in found or count > found[lemma][1]):
                    found[lemma] = number, count
        return found

    cdef int fill_rows(
        self, Word word, const uint64_t* features, str lemma, tuple edit, bint own, bint hidden, int32_t* rows
    ) except -1:
        """One candidate's weights. The table counts an `own` lemma for this word, and is to forget a `hidden` one."""
        cdef uint64_t number = edit[0], tag = word.tag_key, lemma_key = text_key(lemma)
        cdef Py_ssize_t length = len(lemma)
        cdef uint64_t[3] keys
        cdef int[3] counts
        cdef Py_ssize_t i
        word.find_lemma_keys(lemma_key, keys)
        for i in range(3):
            counts[i] = 0 if hidden else min(max(self.find(keys[i]) - own, 0), 3)
        cdef bint is_word = lemma != word.lower and (
            self.find(key(IN_TEXT, lemma_key)) != MISSING or (not hidden and self.find(key(EDIT, lemma_key)) != MISSING)
        )
        for i in range(N_WORD_FEATURES):
            rows[i] = <int32_t>(finish(mix(mix(features[i], number), 0)) >> (64 - WEIGHT_BITS))
        rows += N_WORD_FEATURES
        rows[0] = row(20, edit[1].bit_length())
        rows[1] = row(21, counts[0], number == 0)
        rows[2] = row(22, counts[0] > 0, tag, min(length, 5))
        rows[3] = row(23, counts[0] > 0, counts[1], min(length, 5))
        rows[4] = row(24, counts[2] > 0, tag, number == 0)
        rows[5] = row(25, is_word, tag)
        rows[6] = row(26, tag, min(length, 12))
        for i in range(1, 5):
            rows[6 + i] = row(27, i, tag, affix_key(lemma, 0, i))
        rows[11] = row(28, tag, affix_key(lemma, 2, 0))
        rows[12] = row(29, number, affix_key(lemma, 0, 3))
        rows[13] = row(30, number == 0, tag, word.details)
        return 0

    def feature_rows(self, Word word not None, dict candidates not None, list right not None, bint hide):
        """(candidates, N_FEATURES) for training. With `hide`, the table is to know nothing of the `right` lemmas."""
        found = np.empty((len(candidates), N_ALL_FEATURES), np.int32)
        cdef int32_t[:, ::1] rows = found
        cdef uint64_t[N_WORD_FEATURES] features
        cdef Py_ssize_t i
        word.find_features(features)
        for i, ((lemma, edit), is_right) in enumerate(zip(candidates.items(), right, strict=True)):
            self.fill_rows(word, features, lemma, edit, is_right, is_right and hide, &rows[i, 0])
        return found

    cdef Py_ssize_t edit_of(self, Word word, const float* weights) except -1:
        cdef uint64_t[3] keys
        word.find_edit_keys(keys)
        cdef bint has_tag = word.tag and word.tag in self.endings
        cdef Py_ssize_t i, best = self.first_found(keys, 2) if has_tag else self.find(keys[2])
        if best == MISSING:
            best = self.find(word.labels_key())
        if best != MISSING or not word.may_inflect():
            return best if 0 <= best < len(self.edits) else 0
        cdef dict candidates = self.candidates(word, ())
        if len(candidates) == 1:
            return 0
        cdef uint64_t[N_WORD_FEATURES] features
        cdef int32_t[N_ALL_FEATURES] rows
        cdef float score, highest = -INFINITY
        word.find_features(features)
        best = 0
        for lemma, edit in candidates.items():
            self.fill_rows(word, features, lemma, edit, False, False, rows)
            score = 0
            for i in range(N_ALL_FEATURES):
                score += weights[rows[i]]
            if score > highest:
                best, highest = edit[0], score
        return best

    cdef str lemma_of(self, Word word, bint is_plain, const float* weights, spell):
        cdef Py_ssize_t number = self.edit_of(word, weights)
        cdef str lemma = apply(self.edits[number], word.lower, word.lower) if number else word.lower
        if not lemma:
            return word.form
        cdef uint64_t[4] keys
        word.find_case_keys(lemma, keys)
        cdef int32_t case = max(self.first_found(keys, 4), AS_WRITTEN)
        if case == AS_WRITTEN and not number:
            return word.form
        if is_plain and case <= LOWER:
            return lemma if case == LOWER else apply(self.edits[number], word.lower, word.form)
        return spell(word, self.edits[number], case)

    def lemmas(
        self,
        list forms not None,
        list normalized not None,
        list lowers not None,
        list tags not None,
        const uint64_t[::1] xpos_keys,
        const uint64_t[::1] feats_keys,
        const int32_t[:, ::1] ids,
        const int64_t[::1] offsets,
        const float[::1] weights,
        spell,
    ):
        """The lemmas as a layer: each word's number, and the distinct lemmas, each in a set.

        ids: (4, words) into the forms, the tags, and the keys of XPOS and features.
        spell: makes the lemma of (word, edit, case) where that takes more than copying.
        """
        found = np.empty(ids.shape[1], np.int32)
        cdef int32_t[::1] numbers = found
        cdef dict by_lemma = {}
        # Open addressing, from a word in its context to the number of its lemma.
        cdef uint64_t context, place, last_place = (1 << (<object>(ids.shape[1] + ids.shape[1] // 4)).bit_length()) - 1
        cdef bytearray memory = bytearray(8 * (last_place + 1))
        cdef uint64_t* by_context = <uint64_t*><char*>memory
        cdef Py_ssize_t sentence, i, form
        cdef bint opens
        cdef Word word = Word.__new__(Word)
        for sentence in range(offsets.shape[0] - 1):
            for i in range(offsets[sentence], offsets[sentence + 1]):
                form, opens = ids[0, i], i == offsets[sentence]
                context = key(2 * form + opens, ids[1, i], ids[2, i], ids[3, i])
                place = place_of(context, by_context, last_place)
                if not by_context[place]:
                    word.describe(
                        PyUnicode_FromObject(forms[form]), <str?>lowers[form], <str?>tags[ids[1, i]],
                        xpos_keys[ids[2, i]], feats_keys[ids[3, i]], opens,
                    )
                    is_plain = word.form == normalized[form] and len(word.form) == len(word.lower)
                    lemma = self.lemma_of(word, is_plain, &weights[0], spell)
                    by_context[place] = context & ~ROW_BITS | <uint64_t>by_lemma.setdefault(lemma, len(by_lemma)) + 1
                numbers[i] = <int32_t>(by_context[place] & ROW_BITS) - 1
        return found, [frozenset((lemma,)) for lemma in by_lemma]
