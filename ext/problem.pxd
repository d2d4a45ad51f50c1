"""The C view of `lingstruct.structures.problem.Problem`, which every decoder takes.

Pointers are borrowed: the caller keeps the arrays alive, and has checked their shapes.
"""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int64_t, uint8_t


cdef struct Array:
    void* data  # NULL for an argument that was left out
    Py_ssize_t itemsize


cdef struct Problem:
    bint is_tree, single_root
    int order
    Py_ssize_t labels, width
    const int64_t* lengths
    const int64_t* first_words
    const int64_t* first_cells
    const uint8_t* allowed
    Array scores, details, transitions, start, end


cdef inline Array array_of(object source) except *:
    cdef Py_buffer view
    cdef Array array = Array(NULL, 0)
    if source is not None:
        PyObject_GetBuffer(source, &view, PyBUF_C_CONTIGUOUS)
        array = Array(view.buf, view.itemsize)
        PyBuffer_Release(&view)
    return array


cdef inline Problem problem_of(object source) except *:
    cdef Problem p
    (
        scores, allowed, lengths, first_words, first_cells, p.labels, details,
        p.order, transitions, start, end, p.is_tree, p.single_root, p.width,
    ) = <tuple>source
    p.lengths = <const int64_t*>array_of(lengths).data
    p.first_words = <const int64_t*>array_of(first_words).data
    p.first_cells = <const int64_t*>array_of(first_cells).data
    p.allowed = <const uint8_t*>array_of(allowed).data
    p.scores, p.details, p.transitions = array_of(scores), array_of(details), array_of(transitions)
    p.start, p.end = array_of(start), array_of(end)
    return p


cdef inline double get(Array array, Py_ssize_t i) noexcept nogil:
    """An entry of a float32 or float64 array. A missing array is all zeros."""
    if array.itemsize == 4:
        return (<float*>array.data)[i]
    return (<double*>array.data)[i] if array.itemsize else 0.0


cdef inline void put(Array array, Py_ssize_t i, double value) noexcept nogil:
    if array.itemsize == 4:
        (<float*>array.data)[i] = <float>value
    elif array.itemsize:
        (<double*>array.data)[i] = value


cdef inline void add(Array array, Py_ssize_t i, double value) noexcept nogil:
    """An index of -1 stands for no entry."""
    if i >= 0:
        put(array, i, get(array, i) + value)


cdef inline double masked(const Problem* p, Py_ssize_t cell) noexcept nogil:
    """A score under the mask. Adding minus infinity, rather than choosing it, keeps a NaN in sight."""
    return get(p.scores, cell) + (-INFINITY if p.allowed != NULL and not p.allowed[cell] else 0.0)


cdef inline double larger(double top, double score) noexcept nogil:
    """A running maximum that keeps NaN, so that `top < INFINITY` vouches for every score it has seen."""
    return score if score > top or score != score else top


cdef inline double shift_of(double top) noexcept nogil:
    """What to subtract from scores whose maximum is `top`."""
    return 0.0 if top == -INFINITY else top


cdef inline double shift_for(Array array, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    cdef double top = -INFINITY
    cdef Py_ssize_t i
    for i in range(first, first + count if array.itemsize else first):
        top = larger(top, get(array, i))
    return shift_of(top)


cdef inline Py_ssize_t row_size(const Problem* p, Py_ssize_t sentence) noexcept nogil:
    """The distance between the rows of a sentence's arc scores."""
    return p.width if p.width else p.lengths[sentence] + 1


cdef inline Py_ssize_t transition_count(const Problem* p) noexcept nogil:
    return 0 if p.order == 0 else p.labels * p.labels * (p.labels if p.order == 2 else 1)


cdef inline Py_ssize_t longest(const Problem* p, const int64_t* sentences, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, length = 0
    for i in range(count):
        length = max(length, p.lengths[sentences[i]])
    return length


cdef inline Py_ssize_t count_failures(const int64_t* sentences, Py_ssize_t count, double* values) noexcept:
    cdef Py_ssize_t i, failures = 0
    for i in range(count):
        failures += not isfinite(values[sentences[i]])
    return failures
