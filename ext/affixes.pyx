"""Finds the entries of a table that tokens fall under: as a whole, by their beginning or by their end."""

cimport cython
from libc.stdint cimport uint64_t

cdef enum:
    SHORTEST_STEM = 2
    NONE = -1
    DEAD_END = -2


@cython.final
cdef class Entries:
    """Each dict gives the numbers of some entries. Of those that fit a token, the longest wins."""

    cdef dict whole
    cdef dict prefixes, endings  # also with their own beginnings or ends, so that a search knows when to go on
    cdef uint64_t first_letters, last_letters  # a bit for each, modulo 64

    def __init__(self, dict whole not None, dict prefixes not None, dict endings not None):
        self.whole = whole
        self.prefixes = {it[:end]: NONE for it in prefixes for end in range(1, len(it))} | prefixes
        self.endings = {it[start:]: NONE for it in endings for start in range(1, len(it))} | endings
        for affix in filter(None, prefixes):
            self.first_letters |= bit_of(affix, 0)
        for affix in filter(None, endings):
            self.last_letters |= bit_of(affix, len(affix) - 1)

    def find(self, list written not None, list lowered not None):
        """The entry of each token that has one, by its place. Only a whole token is looked up as written."""
        cdef dict found = {}
        cdef Py_ssize_t place, number
        for place in range(len(written)):
            token, lower = written[place], lowered[place]
            number = self.whole.get(token, NONE)
            if number < 0 and lower is not token:
                number = self.whole.get(lower, NONE)
            if number < 0:
                number = self.by_affix(lower)
            if number >= 0:
                found[place] = number
        return found

    cdef Py_ssize_t by_affix(self, str token) except DEAD_END:
        cdef Py_ssize_t size, found = NONE, length = len(token)
        if length <= SHORTEST_STEM:
            return NONE
        cdef Py_ssize_t prefix = NONE if self.first_letters & bit_of(token, 0) else DEAD_END
        cdef Py_ssize_t ending = NONE if self.last_letters & bit_of(token, length - 1) else DEAD_END
        for size in range(1, length - SHORTEST_STEM + 1):
            if prefix != DEAD_END:
                prefix = self.prefixes.get(token[:size], DEAD_END)
            if ending != DEAD_END:
                ending = self.endings.get(token[length - size :], DEAD_END)
            if prefix == ending == DEAD_END:
                break
            if prefix >= 0 or ending >= 0:
                found = max(prefix, ending)
        return found


cdef inline uint64_t bit_of(str text, Py_ssize_t place) noexcept:
    return 1ULL << (<unsigned int><Py_UCS4>text[place] & 63)
