# lingstruct: vectorized
"""Online steps on the rows of a weight table that a sparse gradient touches. A step clears that gradient.

The L1 penalty is cumulative (Tsuruoka, Tsujii and Ananiadou 2009), so that noise in single gradients does not
lift a weight off zero: `l1_due` is all that a weight could have paid since the start, and `l1_paid`, which is
None without a penalty, what it has. A step hands back what was paid and then takes what is due.
"""

import numpy as np

from libc.math cimport sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from simd cimport flush_denormals, prefetch, restore_denormals

cdef enum:
    LOOKAHEAD = 24  # rows fetched ahead of time
    BLOCK = 256  # weights


cdef inline float pay(float weight, float* paid, float due) noexcept nogil:
    """Moves a weight towards zero, and no further."""
    weight += paid[0]
    paid[0] = max(-due, min(due, weight))
    return weight - paid[0]


cdef inline void prefetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    prefetch(row)
    prefetch(row + width - 1)


def sgd_step(
    float[:, ::1] weights,
    float[:, ::1] lags,
    float[:, ::1] l1_paid,
    int32_t[::1] slots,
    const int32_t[::1] touched,
    float[:, ::1] sums,
    float rate,
    float l1_due,
    float age,
):
    """weights -= rate * gradient.

    For averaging, `lags` (or None) gains each change times `age`: the part of the past that went without it.
    """
    cdef Py_ssize_t slot, row, k, width = weights.shape[1]
    cdef bint averaged = lags is not None, penalized = l1_paid is not None
    cdef float moved
    cdef float* weight
    cdef float* gradient
    cdef float* lag = NULL
    cdef float* paid = NULL
    with nogil:
        for slot in range(touched.shape[0]):
            if slot + LOOKAHEAD < touched.shape[0]:
                prefetch_row(&weights[touched[slot + LOOKAHEAD], 0], width)
                if averaged:
                    prefetch_row(&lags[touched[slot + LOOKAHEAD], 0], width)
            row = touched[slot]
            weight, gradient = &weights[row, 0], &sums[slot, 0]
            lag = &lags[row, 0] if averaged else NULL
            paid = &l1_paid[row, 0] if penalized else NULL
            for k in range(width):
                moved = weight[k] - rate * gradient[k]
                if penalized:
                    moved = pay(moved, &paid[k], l1_due)
                if averaged:
                    lag[k] += age * (moved - weight[k])
                weight[k] = moved
                gradient[k] = 0
            slots[row] = -1


def adagrad_step(
    float[:, ::1] weights,
    float[:, ::1] squares,
    float[:, ::1] l1_paid,
    float[::1] l2_paid,
    int32_t[::1] slots,
    const int32_t[::1] touched,
    float[:, ::1] sums,
    float rate,
    float damping,
    float l1_due,
    float l2_due,
):
    """AdaGrad (Duchi, Hazan and Singer 2011): each weight's step size is rate / sqrt(damping + squares).

    No one scale can stand for L2 steps of so many sizes, so a row is rescaled when it is next touched, by
    `l2_due` less its `l2_paid`.
    """
    cdef Py_ssize_t slot, row, k, end, first = 0, n_touched = touched.shape[0], width = weights.shape[1]
    if not n_touched or not width:
        return
    # Rows are far apart, and seldom whole vectors wide. So a block of them is copied out, and updated as one.
    cdef Py_ssize_t size, block = max(BLOCK // width, 1)
    cdef float[:, ::1] copies = np.zeros((4, block * width), np.float32)
    cdef float* weight = &copies[0, 0]
    cdef float* square = &copies[1, 0]
    cdef float* paid = &copies[2, 0]
    cdef float* decay = &copies[3, 0]
    cdef float* gradient
    cdef bint penalized = l1_paid is not None
    cdef float inertia, moved
    cdef unsigned int mode
    with nogil:
        mode = flush_denormals()
        while first < n_touched:
            end = min(first + block, n_touched)
            size, gradient = (end - first) * width, &sums[first, 0]
            read_rows(&weights[0, 0], &touched[first], end - first, width, weight)
            read_rows(&squares[0, 0], &touched[first], end - first, width, square)
            if penalized:
                read_rows(&l1_paid[0, 0], &touched[first], end - first, width, paid)
            for slot in range(end, min(end + block, n_touched)):
                prefetch_row(&weights[touched[slot], 0], width)
                prefetch_row(&squares[touched[slot], 0], width)
                prefetch(&slots[touched[slot]])
            for slot in range(first, end):
                row = touched[slot]
                slots[row] = -1
                if l2_due:
                    for k in range(width):
                        decay[(slot - first) * width + k] = l2_due - l2_paid[row]
                    l2_paid[row] = l2_due
            for k in range(size):
                square[k] += gradient[k] * gradient[k]
                inertia = sqrtf(damping + square[k])
                moved = inertia * weight[k] - rate * gradient[k]
                if penalized:
                    moved = pay(moved, &paid[k], l1_due)
                weight[k] = moved / (inertia + decay[k])
                gradient[k] = 0
            write_rows(weight, &touched[first], end - first, width, &weights[0, 0])
            write_rows(square, &touched[first], end - first, width, &squares[0, 0])
            if penalized:
                write_rows(paid, &touched[first], end - first, width, &l1_paid[0, 0])
            first = end
        restore_denormals(mode)


cdef inline void read_rows(
    const float* table, const int32_t* rows, Py_ssize_t count, Py_ssize_t width, float* copy
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        copy_row(copy + k * width, table + rows[k] * width, width)


cdef inline void write_rows(
    const float* copy, const int32_t* rows, Py_ssize_t count, Py_ssize_t width, float* table
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        copy_row(table + rows[k] * width, copy + k * width, width)


cdef inline void copy_row(float* target, const float* source, Py_ssize_t width) noexcept nogil:
    if width == 1:
        target[0] = source[0]
    else:
        memcpy(target, source, width * sizeof(float))
