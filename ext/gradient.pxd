# A sparse gradient is three arrays. Row `touched[k]` of the weight table has its gradient in `sums[k]`, and
# `slots[row]` is that k, or -1. The sums of one minibatch thus lie together, in the cache.

from libc.stdint cimport int32_t


cdef inline Py_ssize_t slot_of(
    int32_t row, int32_t* slots, int32_t* touched, Py_ssize_t* n_touched
) noexcept nogil:
    if slots[row] < 0:
        slots[row] = <int32_t>n_touched[0]
        touched[n_touched[0]] = row
        n_touched[0] += 1
    return slots[row]
