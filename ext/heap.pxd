"""A priority queue in memory that the caller provides: the best score first, then the lowest item."""


cdef struct Entry:
    double score
    Py_ssize_t item


cdef struct Heap:
    Entry* entries
    Py_ssize_t size


cdef inline bint comes_first(Entry a, Entry b) noexcept nogil:
    return a.score > b.score or (a.score == b.score and a.item < b.item)


cdef inline void push(Heap* heap, double score, Py_ssize_t item) noexcept nogil:
    cdef Entry new = Entry(score, item)
    cdef Py_ssize_t i = heap.size
    heap.size += 1
    while i and comes_first(new, heap.entries[(i - 1) // 2]):
        heap.entries[i] = heap.entries[(i - 1) // 2]
        i = (i - 1) // 2
    heap.entries[i] = new


cdef inline Entry pop(Heap* heap) noexcept nogil:
    heap.size -= 1
    cdef Entry first = heap.entries[0], last = heap.entries[heap.size]
    cdef Py_ssize_t i = 0, child = 1
    while child < heap.size:
        child += child + 1 < heap.size and comes_first(heap.entries[child + 1], heap.entries[child])
        if not comes_first(heap.entries[child], last):
            break
        heap.entries[i] = heap.entries[child]
        i, child = child, 2 * child + 1
    heap.entries[i] = last
    return first
