"""Normalizes many words and puts them in lower case. Most need neither, which a table of characters can tell."""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_FromObject, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint8_t

from keys cimport check_word

cdef enum:
    N_CHARACTERS = 0x10000  # those beyond are special

# What a character may need. The bits of a word's characters are joined.
cpdef enum:
    NOTHING = 1
    LOWERING = 2  # by `str.lower`
    OWN_LOWERING = 4
    NORMALIZING = 8


@cython.final
cdef class Speller:
    """
    needs_of: gives the bits of a character, and is asked once for each.
    normalize, lower: for the words that need them.
    """

    cdef object needs_of, normalize, lower
    cdef uint8_t[N_CHARACTERS] needs  # 0 until it is asked for

    def __init__(self, needs_of, normalize, lower):
        self.needs_of, self.normalize, self.lower = needs_of, normalize, lower

    def normalized(self, words):
        return [self.normalize(word) if self.needs_in(word) & NORMALIZING else word for word in words]

    def lowered(self, words):
        return [self.in_lower_case(word, self.needs_in(word)) for word in words]

    def with_lower_case(self, words):
        """The words normalized, and those in lower case."""
        cdef list forms = list(words), lowers = forms[:]
        cdef Py_ssize_t i
        cdef int needs
        for i in range(len(forms)):
            needs = self.needs_in(forms[i])
            if type(forms[i]) is not str:  # such as NumPy's, which other kernels do not take
                forms[i] = PyUnicode_FromObject(forms[i])
            if needs & NORMALIZING:
                forms[i] = self.normalize(forms[i])
                needs = self.needs_in(forms[i])
            lowers[i] = self.in_lower_case(forms[i], needs)
        return forms, lowers

    cdef inline in_lower_case(self, word, int needs):
        if needs & OWN_LOWERING:
            return self.lower(word)
        return word.lower() if needs & LOWERING or type(word) is not str else word

    cdef int needs_in(self, word) except -1:
        check_word(word)
        cdef unsigned int character, kind = PyUnicode_KIND(word)
        cdef void* data = PyUnicode_DATA(word)
        cdef Py_ssize_t position
        cdef int needs = 0
        for position in range(len(<str>word)):
            character = PyUnicode_READ(kind, data, position)
            if character >= N_CHARACTERS:
                return OWN_LOWERING | NORMALIZING
            if not self.needs[character]:
                self.needs[character] = self.needs_of(chr(character))
            needs |= self.needs[character]
        return needs
