# What a predictor keeps of the word types that it has met. Like a feature, a type is known by a hash of 64 bits.

cdef enum:
    NUMBERING_BYTES = 24  # for each key, at most


@cython.final
@cython.freelist(8)
cdef class Numbering:
    """From keys to numbers above 0. A dict of the words would hold the GIL much longer, waiting for the cache."""

    cdef uint64_t* keys  # by number
    cdef int32_t* slots  # 0 where free
    cdef uint64_t last_place

    def __dealloc__(self):
        PyMem_Free(self.keys)
        PyMem_Free(self.slots)

    cdef inline int32_t* slot_for(self, uint64_t key) noexcept:
        cdef uint64_t place = key & self.last_place
        while self.slots[place] and self.keys[self.slots[place]] != key:
            place = (place + 1) & self.last_place
        return &self.slots[place]

    cdef inline void add(self, uint64_t key, int32_t number) noexcept:
        self.keys[number] = key
        self.slot_for(key)[0] = number


cdef Numbering numbering_below(Py_ssize_t end):
    cdef Numbering result = Numbering.__new__(Numbering)
    cdef Py_ssize_t size = 4
    while size < 2 * end:
        size *= 2
    result.keys, result.slots = <uint64_t*>PyMem_Malloc(8 * end), <int32_t*>PyMem_Calloc(size, 4)
    result.last_place = size - 1
    if not result.keys or not result.slots:
        raise MemoryError()
    return result


@cython.final
cdef class WordTypes:
    """Types 0 and 1 stand for what lies before and after a sentence.

    Rows are claimed and published while the GIL is held, and never change after that, so threads need no lock.
    """

    cdef Numbering numbers
    cdef object memory  # from NumPy, which asks for huge pages
    cdef uint64_t* keys  # (types, attributes that the other templates read)
    cdef float* scores  # (types, window, labels)
    cdef Py_ssize_t size

    cdef NewWords recall(self, list words, int32_t* known, const int32_t* ids, Py_ssize_t n, int32_t* numbers):
        """Sets the types of n words, which without `ids` are all. The kth of the new words gets -k.

        `known` has the type of each of the `words`, or 0 until one has been found.
        """
        cdef NewWords unmet = None
        cdef Py_ssize_t i, k, count, first = 0
        cdef Py_ssize_t[BATCH] positions, places
        cdef uint64_t[BATCH] keys
        while first < n:
            count = 0
            while first < n and count < BATCH:
                positions[count], places[count] = first, ids[first] if ids else first
                numbers[first] = known[places[count]]
                count, first = count + (numbers[first] == 0), first + 1
            # Each loop fetches what the next one reads.
            for k in range(count):
                prefetch(<PyObject*>words[places[k]])
            for k in range(count):
                keys[k] = characters_key(as_string(words[places[k]]), 0, 0)
                prefetch(&self.numbers.slots[keys[k] & self.numbers.last_place])
            for k in range(count):
                prefetch(&self.numbers.keys[self.numbers.slots[keys[k] & self.numbers.last_place]])
            for k in range(count):
                i = positions[k]
                numbers[i] = known[places[k]] = self.numbers.slot_for(keys[k])[0]
                if not numbers[i]:
                    if unmet is None:
                        unmet = NewWords(min(n - i, len(words)))
                    numbers[i] = -unmet.number_of(words[places[k]], keys[k])
        return unmet

    cdef void publish(self, NewWords learnt) noexcept:
        """Another thread may have learnt some of the same, whose rows are equal."""
        cdef Py_ssize_t k
        for k in range(len(learnt.words)):
            self.numbers.add(learnt.numbers.keys[k + 1], learnt.first_type + k)


@cython.final
cdef class NewWords:
    """The distinct words of one call that are not among the types yet, numbered from 1."""

    cdef list words
    cdef Numbering numbers
    cdef Py_ssize_t first_type
    cdef list forms, lowers
    cdef Memory values  # (attributes, words) their keys

    def __init__(self, Py_ssize_t most):
        self.words, self.numbers = [], numbering_below(most + 1)

    cdef inline int32_t number_of(self, word, uint64_t key) except 0:
        cdef int32_t* slot = self.numbers.slot_for(key)
        if not slot[0]:
            self.words.append(word)
            slot[0], self.numbers.keys[len(self.words)] = len(self.words), key
        return slot[0]
