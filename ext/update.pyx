# lingstruct: vectorized
"""Online steps on the rows of a weight table that a sparse gradient touches. A step clears that gradient.

The L1 penalty is cumulative (Tsuruoka, Tsujii and Ananiadou 2009), so that noise in single gradients does not
lift a weight off zero: `l1_due` is all that a weight could have paid since the start, and `l1_paid`, which is
None without a penalty, what it has. A step hands back what was paid and then takes what is due.
"""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t

from simd cimport flush_denormals, prefetch, restore_denormals

cdef enum:
    LOOKAHEAD = 24  # rows fetched ahead of time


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
    cdef Py_ssize_t slot, row, k, width = weights.shape[1]
    cdef bint penalized = l1_paid is not None
    cdef float decay = 0, inertia, moved
    cdef float* weight
    cdef float* square
    cdef float* gradient
    cdef float* paid = NULL
    cdef unsigned int mode
    with nogil:
        mode = flush_denormals()
        for slot in range(touched.shape[0]):
            if slot + LOOKAHEAD < touched.shape[0]:
                prefetch_row(&weights[touched[slot + LOOKAHEAD], 0], width)
                prefetch_row(&squares[touched[slot + LOOKAHEAD], 0], width)
                prefetch(&slots[touched[slot + LOOKAHEAD]])
            row = touched[slot]
            if l2_due:
                decay, l2_paid[row] = l2_due - l2_paid[row], l2_due
            weight, square, gradient = &weights[row, 0], &squares[row, 0], &sums[slot, 0]
            paid = &l1_paid[row, 0] if penalized else NULL
            for k in range(width):
                square[k] += gradient[k] * gradient[k]
                inertia = sqrtf(damping + square[k])
                moved = inertia * weight[k] - rate * gradient[k]
                if penalized:
                    moved = pay(moved, &paid[k], l1_due)
                weight[k] = moved / (inertia + decay)
                gradient[k] = 0
            slots[row] = -1
        restore_denormals(mode)
