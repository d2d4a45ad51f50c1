"""The hash functions behind feature keys, which are part of the model format."""

from cpython.ref cimport PyObject
from cpython.slice cimport PySlice_GetIndicesEx
from cpython.unicode cimport Py_UNICODE_TOLOWER, PyUnicode_1BYTE_KIND, PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport int32_t, uint8_t, uint64_t

from simd cimport lowest_bit, prefetch

cdef enum:
    # What a template sees where there is no word.
    BEFORE_SENTENCE = 1
    AFTER_SENTENCE = 2
    ROOT = 3
    NO_SUCH_WORD = 4

    MAX_SHAPE = 32
    BATCH = 64  # keys that are probed for side by side; a bit for each fills a word

cdef extern from *:
    const uint64_t ROW_BITS "((uint64_t)0xFFFFFFFFULL)"
    const uint64_t EMPTY "((uint64_t)0x243F6A8885A308D3ULL)"  # the state before a string's first character

# A string never changes, so it can be read without the GIL while a reference to it is held.
cdef extern from "Python.h" nogil:
    Py_ssize_t length_of "PyUnicode_GET_LENGTH"(PyObject* text)
    Py_UCS4 character_at "PyUnicode_READ_CHAR"(PyObject* text, Py_ssize_t position)
    bint Py_UNICODE_ISALPHA(Py_UCS4 character)
    bint Py_UNICODE_ISUPPER(Py_UCS4 character)
    bint Py_UNICODE_ISDIGIT(Py_UCS4 character)


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 32)


cdef inline uint64_t finish(uint64_t state) noexcept nogil:
    state = mix(state, 0)
    return state + (state == 0)


cdef inline int check_word(object word) except -1:
    if not isinstance(word, str):
        raise TypeError(f"a word must be a string; got {word!r}")
    return 0


cdef inline PyObject* as_string(object word) except NULL:
    check_word(word)
    return <PyObject*>word


cdef inline uint64_t mix_characters(uint64_t state, PyObject* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t position
    for position in range(start, end):
        state = mix(state, character_at(text, position))
    return state


cdef inline uint64_t mix_text(uint64_t state, str text) noexcept:
    return mix_characters(state, <PyObject*>text, 0, length_of(<PyObject*>text))


cdef inline uint64_t characters_key(PyObject* text, Py_ssize_t prefix, Py_ssize_t suffix) noexcept nogil:
    """Of a string's first `prefix` or last `suffix` characters, or of all if both are 0."""
    cdef Py_ssize_t length = length_of(text), start = max(length - suffix, 0) if suffix else 0
    return finish(mix_characters(EMPTY, text, start, min(prefix, length) if prefix else length))


cdef inline uint64_t affix_key(str text, Py_ssize_t prefix, Py_ssize_t suffix) noexcept:
    return characters_key(<PyObject*>text, prefix, suffix)


cdef inline Py_UCS4 character_class(Py_UCS4 character) noexcept nogil:
    cdef unsigned int code = character
    if code < 128:
        return "x" if 97 <= code <= 122 else "X" if 65 <= code <= 90 else "d" if 48 <= code <= 57 else character
    if Py_UNICODE_ISALPHA(character):
        return "X" if Py_UNICODE_ISUPPER(character) else "x"
    return "d" if Py_UNICODE_ISDIGIT(character) else character


cdef inline Py_ssize_t write_shape(PyObject* word, Py_ssize_t longest_run, Py_UCS4* shape) noexcept nogil:
    cdef Py_UCS4 character, previous = 0
    cdef Py_ssize_t position, length = 0, run = 0
    for position in range(length_of(word)):
        character = character_class(character_at(word, position))
        run = run * (character == previous) + 1
        shape[length] = previous = character
        length += run <= longest_run
        if length == MAX_SHAPE:
            break
    return length


cdef inline uint64_t shape_key(PyObject* word, Py_ssize_t longest_run) noexcept nogil:
    cdef Py_UCS4[MAX_SHAPE] shape
    cdef Py_ssize_t position
    cdef uint64_t state = EMPTY
    for position in range(write_shape(word, longest_run, shape)):
        state = mix(state, shape[position])
    return finish(state)


cdef inline uint64_t slice_key(str form, slice letters) except 0:
    """Of `form[letters].lower()`. In Latin-1, no letter's lower case depends on its neighbours or is longer."""
    if PyUnicode_KIND(form) != PyUnicode_1BYTE_KIND:
        return affix_key(form[letters].lower(), 0, 0)
    cdef Py_ssize_t start, stop, step, position, length
    PySlice_GetIndicesEx(letters, len(form), &start, &stop, &step, &length)
    cdef const uint8_t* characters = <const uint8_t*>PyUnicode_DATA(form)
    cdef uint64_t state = EMPTY
    cdef unsigned int code
    for position in range(length):
        code = characters[start + position * step]
        state = mix(state, code + 32 * (65 <= code <= 90) if code < 128 else <unsigned int>Py_UNICODE_TOLOWER(code))
    return finish(state)


cdef inline int read_forms(tuple reader, list forms, list lowers, object lexicons, uint64_t* keys) except -1:
    """The key of one attribute of each form. `form_reader` in features/attributes.py describes the reader."""
    cdef Py_ssize_t i, prefix, suffix, longest_run
    prefix, suffix, longest_run, function, lexicon = reader
    if type(function) is slice:
        for i in range(len(forms)):
            keys[i] = slice_key(forms[i], function)
        return 0
    cdef list found = lowers if function is None else function(forms)
    find = None if lexicon is None else lexicons[lexicon].get
    if not len(forms) == len(lowers) == len(found):
        raise ValueError("an attribute needs a value for each word")
    for i in range(len(forms)):
        if longest_run:
            keys[i] = shape_key(as_string(forms[i]), longest_run)
            continue
        value = found[i] if find is None else find(forms[i])
        if value is None:
            value = find(lowers[i], "_")
        keys[i] = affix_key(value if type(value) is str else str(value), prefix, suffix)
    return 0


cdef inline uint64_t joined(uint64_t key, uint64_t value) noexcept nogil:
    """A key with one more atom. It is 0, and does not fire, if any of its values is."""
    return mix(key, value) & -<uint64_t>((value != 0) & (key != 0))


cdef inline uint64_t finished(uint64_t key) noexcept nogil:
    return finish(key) & -<uint64_t>(key != 0)


cdef inline uint64_t value_at(
    const uint64_t* values, Py_ssize_t length, Py_ssize_t position, Py_ssize_t offset
) noexcept nogil:
    """A sentence's value at an offset from a position, which counts from 1. `values[0]` must exist.

    It is written without branches, since no processor can predict where a word's relatives are.
    """
    cdef Py_ssize_t place = position + offset - 1
    cdef uint64_t within = -<uint64_t>((position >= 0) & (<size_t>place < <size_t>length))
    cdef uint64_t outside = BEFORE_SENTENCE + (place >= 0) + (ROOT - BEFORE_SENTENCE) * ((position | offset) == 0)
    outside += (NO_SUCH_WORD - outside) * (position < 0)
    return values[place & within] & within | outside & ~within


cdef inline uint64_t no_word(Py_ssize_t position) noexcept nogil:
    """`value_at` a position outside the sentence, with no offset."""
    return AFTER_SENTENCE + (position <= 0) + (position < 0)


cdef inline void read_atom(
    const uint64_t* values, Py_ssize_t length, const int32_t* anchor, Py_ssize_t offset, uint64_t* out
) noexcept nogil:
    """For each word of a sentence, the value at an offset from its anchor, or from itself if that is NULL."""
    cdef Py_ssize_t word, first = min(max(-offset, 0), length), end = max(min(length - offset, length), first)
    cdef uint64_t within
    if anchor and not offset:
        for word in range(length):
            within = -<uint64_t>(<size_t>(anchor[word] - 1) < <size_t>length)
            out[word] = values[(anchor[word] - 1) & within] & within | no_word(anchor[word]) & ~within
        return
    if anchor:
        for word in range(length):
            out[word] = value_at(values, length, anchor[word], offset)
        return
    for word in range(first):
        out[word] = BEFORE_SENTENCE
    for word in range(first, end):
        out[word] = values[word + offset]
    for word in range(end, length):
        out[word] = AFTER_SENTENCE


cdef inline uint64_t place_of(uint64_t key, const uint64_t* table, uint64_t last_place) noexcept nogil:
    """Where an index holds the key, or would. `hashing.find_rows` describes the table."""
    cdef uint64_t place = key & last_place
    while table[place] and (table[place] ^ key) > ROW_BITS:
        place = (place + 1) & last_place
    return place


cdef inline void fetch_places(
    const uint64_t* table, uint64_t last_place, const uint64_t* keys, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        prefetch(&table[keys[i] & last_place])


cdef inline void look_up(
    const uint64_t* table, uint64_t last_place, const uint64_t* keys, Py_ssize_t count, int32_t* rows
) noexcept nogil:
    """The row of each key, or -1.

    Each round probes once for all keys of a batch that are left. No branch depends on a key, since none could be
    predicted.
    """
    cdef Py_ssize_t i
    cdef uint64_t entry, left, probed, step
    while count > 0:
        left, step = 0, 1
        for i in range(min(count, <Py_ssize_t>BATCH)):
            entry = table[keys[i] & last_place] & -<uint64_t>(keys[i] != 0)
            rows[i] = <int32_t>(entry & ROW_BITS) - 1
            left |= <uint64_t>((entry != 0) & ((entry ^ keys[i]) > ROW_BITS)) << i
        while left:
            probed, left = left, 0
            while probed:
                i, probed = lowest_bit(probed), probed & (probed - 1)
                entry = table[(keys[i] + step) & last_place]
                rows[i] = <int32_t>(entry & ROW_BITS) - 1
                left |= <uint64_t>((entry != 0) & ((entry ^ keys[i]) > ROW_BITS)) << i
            step += 1
        keys, rows, count = keys + BATCH, rows + BATCH, count - BATCH
