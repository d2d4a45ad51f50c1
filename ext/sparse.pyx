# lingstruct: vectorized
"""Products of a sparse feature matrix with a weight table, and with a score gradient.

Item i has the features `rows[offsets[i]:offsets[i + 1]]`, each a row of the table, and these have the
`values` at the same places, or the value 1 if `values` is None.
"""

import numpy as np

from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from gradient cimport slot_of
from simd cimport prefetch

cdef enum:
    LOOKAHEAD = 16  # features whose weights are fetched ahead of time


cdef inline void add_scaled(float* total, const float* row, float factor, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(width):
        total[k] += factor * row[k]


def select(
    const int64_t[::1] offsets,
    const int32_t[::1] rows,
    const float[::1] values,
    const int64_t[::1] items,
    double dropout,
    uint64_t seed,
):
    """The matrix of these items, without rows of -1 and without a random share `dropout` of the rest."""
    cdef Py_ssize_t i, k, size = 0
    cdef bint valued = values is not None
    for i in range(items.shape[0]):
        size += offsets[items[i] + 1] - offsets[items[i]]
    new_offsets, new_rows = np.zeros(items.shape[0] + 1, np.int64), np.empty(size, np.int32)
    new_values = np.empty(size, np.float32) if valued else None
    cdef int64_t[::1] out_offsets = new_offsets
    cdef int32_t[::1] out_rows = new_rows
    cdef float[::1] out_values = new_values
    cdef uint32_t threshold = <uint32_t>(dropout * 4294967295.0)
    size = 0
    with nogil:
        for i in range(items.shape[0]):
            for k in range(offsets[items[i]], offsets[items[i] + 1]):
                seed = seed * 6364136223846793005ULL + 1442695040888963407ULL  # Knuth's MMIX generator
                out_rows[size] = rows[k]
                if valued:
                    out_values[size] = values[k]
                size += (rows[k] >= 0) & ((seed >> 32) >= threshold)
            out_offsets[i + 1] = size
    return new_offsets, new_rows[:size], new_values[:size] if valued else None


def dot(
    const int64_t[::1] offsets,
    const int32_t[::1] rows,
    const float[::1] values,
    const float[:, ::1] weights,
    float scale,
):
    """(items, width): `scale` times the sum of each item's rows of weights."""
    cdef Py_ssize_t i, k, width = weights.shape[1]
    cdef bint valued = values is not None
    scores = np.zeros((offsets.shape[0] - 1, width), np.float32)
    cdef float[:, ::1] out = scores
    with nogil:
        for i in range(out.shape[0]):
            for k in range(offsets[i], offsets[i + 1]):
                if k + LOOKAHEAD < rows.shape[0]:
                    prefetch(&weights[rows[k + LOOKAHEAD], 0])
                    prefetch(&weights[rows[k + LOOKAHEAD], width - 1])
                add_scaled(&out[i, 0], &weights[rows[k], 0], scale * values[k] if valued else scale, width)
    return scores


def accumulate(
    const int64_t[::1] offsets,
    const int32_t[::1] rows,
    const float[::1] values,
    const float[:, ::1] score_gradient,
    float scale,
    float negligible,
    int32_t[::1] slots,
    int32_t[::1] touched,
    float[:, ::1] sums,
    Py_ssize_t n_touched,
):
    """Adds the gradient of `dot` to a sparse gradient and returns its new number of rows.

    Items with no score gradient above `negligible` are skipped.
    """
    cdef Py_ssize_t i, k, slot, width = sums.shape[1]
    cdef bint matters, valued = values is not None
    cdef const float* gradient
    with nogil:
        for i in range(score_gradient.shape[0]):
            gradient = &score_gradient[i, 0]
            matters = False
            for k in range(width):
                matters |= fabsf(gradient[k]) > negligible
            if not matters:
                continue
            for k in range(offsets[i], offsets[i + 1]):
                prefetch(&slots[rows[k]])
            for k in range(offsets[i], offsets[i + 1]):
                slot = slot_of(rows[k], &slots[0], &touched[0], &n_touched)
                add_scaled(&sums[slot, 0], gradient, scale * values[k] if valued else scale, width)
    return n_touched
