# distutils: define_macros=LS_PRECISION=32
# lingstruct: vectorized
"""Products of a sparse feature matrix with a weight table, and with a score gradient.

Item i has the features `rows[offsets[i]:offsets[i + 1]]`, each a row of the table, and these have the
`values` at the same places, or the value 1 if `values` is None.

Rows are seldom a whole number of vectors wide. Their last vector overlaps the one before it, and both write
the same numbers there.
"""

import numpy as np

from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from gradient cimport slot_of
from simd cimport LANES, load, prefetch, splat, store, vector

cdef enum:
    LOOKAHEAD = 128  # features whose weights are fetched ahead of time
    DRAWS = 32  # that dropout makes at once, in vectors


cdef struct Matrix:
    const int64_t* offsets
    const int32_t* rows
    const float* values
    Py_ssize_t n_items


cdef inline void add_scaled(float* total, const float* row, float factor, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k = 0, last = width - LANES
    cdef vector by = splat(factor), tail
    if last < 0:
        store(total, load(total, NULL, width) + by * load(row, NULL, width), width)
        return
    tail = load(total + last, NULL, LANES) + by * load(row + last, NULL, LANES)
    while k < last:
        store(total + k, load(total + k, NULL, LANES) + by * load(row + k, NULL, LANES), LANES)
        k += LANES
    store(total + last, tail, LANES)


cdef inline uint32_t random_bits(uint64_t counter) noexcept nogil:
    """A hash of a counter, so that one draw need not wait for the last."""
    counter *= 0x9E3779B97F4A7C15ULL
    return ((counter ^ (counter >> 32)) * 0xD6E8FEB86659FD93ULL) >> 32


def piece_items(const int64_t[::1] offsets, const int64_t[::1] pieces):
    """`arange(offsets[p], offsets[p + 1])` for each piece, end to end."""
    cdef Py_ssize_t i, item, size = 0
    for i in range(pieces.shape[0]):
        if not 0 <= pieces[i] < offsets.shape[0] - 1:
            raise IndexError(f"there is no sentence {pieces[i]}")
        size += max(offsets[pieces[i] + 1] - offsets[pieces[i]], 0)
    items = np.empty(size, np.int64)
    cdef int64_t[::1] out = items
    size = 0
    for i in range(pieces.shape[0]):
        for item in range(offsets[pieces[i]], offsets[pieces[i] + 1]):
            out[size] = item
            size += 1
    return items


def select(
    const int64_t[::1] offsets,
    const int32_t[::1] rows,
    const float[::1] values,
    const int64_t[::1] items,
    double dropout,
    uint64_t seed,
):
    """The matrix of these items, without rows of -1 and without a random share `dropout` of the rest."""
    cdef Py_ssize_t i, k, start, end, size = 0
    cdef uint32_t[DRAWS] draws
    memset(draws, 0, sizeof(draws))
    cdef int32_t row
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
            if i + 16 < items.shape[0] and rows.shape[0]:
                prefetch(&rows[0] + offsets[items[i + 16]])
                prefetch(&rows[0] + offsets[items[i + 16]] + 16)
            start, end = offsets[items[i]], offsets[items[i] + 1]
            while start < end:
                if threshold:
                    for k in range(DRAWS):
                        draws[k] = random_bits(seed + start + k)
                for k in range(min(<Py_ssize_t>DRAWS, end - start)):
                    out_rows[size] = row = rows[start + k]
                    if valued:
                        out_values[size] = values[start + k]
                    size += (row >= 0) & (draws[k] >= threshold)
                start += DRAWS
            out_offsets[i + 1] = size
    return new_offsets, new_rows[:size], new_values[:size] if valued else None


cdef inline void sum_rows(
    Matrix m, bint valued, const float* weights, Py_ssize_t width, Py_ssize_t count, float scale, float* out
) noexcept nogil:
    """Sums two vectors of `count` columns at a time, in registers."""
    cdef Py_ssize_t i, k, left, right, column, last_feature = m.offsets[m.n_items] - 1
    cdef vector left_sum, right_sum, value
    cdef const float* row
    for i in range(m.n_items):
        column = 0
        while column < width:
            left, right = min(column, width - count), min(column + LANES, width - count)
            left_sum = right_sum = splat(0)
            for k in range(m.offsets[i], m.offsets[i + 1]):
                row = weights + m.rows[min(k + LOOKAHEAD, last_feature)] * width
                prefetch(row + left)
                prefetch(row + right + count - 1)
                row = weights + m.rows[k] * width
                value = splat(m.values[k] if valued else 1)
                left_sum = left_sum + value * load(row + left, NULL, count)
                right_sum = right_sum + value * load(row + right, NULL, count)
            store(out + i * width + left, left_sum * splat(scale), count)
            store(out + i * width + right, right_sum * splat(scale), count)
            column += 2 * LANES


def dot(
    const int64_t[::1] offsets,
    const int32_t[::1] rows,
    const float[::1] values,
    const float[:, ::1] weights,
    float scale,
):
    """(items, width): `scale` times the sum of each item's rows of weights."""
    cdef Py_ssize_t width = weights.shape[1]
    if not rows.shape[0] or not width:
        return np.zeros((offsets.shape[0] - 1, width), np.float32)
    cdef Matrix m = Matrix(&offsets[0], &rows[0], NULL, offsets.shape[0] - 1)
    if values is not None:
        m.values = &values[0]
    scores = np.empty((m.n_items, width), np.float32)
    cdef float[:, ::1] out = scores
    with nogil:
        if width < LANES:
            sum_rows(m, m.values != NULL, &weights[0, 0], width, width, scale, &out[0, 0])
        elif m.values:
            sum_rows(m, True, &weights[0, 0], width, LANES, scale, &out[0, 0])
        else:
            sum_rows(m, False, &weights[0, 0], width, LANES, scale, &out[0, 0])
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
    cdef Py_ssize_t i, j, k, slot, n_kept = 0, width = sums.shape[1]
    cdef bint matters, valued = values is not None
    cdef float factor
    cdef int64_t[::1] kept = np.empty(score_gradient.shape[0], np.int64)
    with nogil:
        for i in range(score_gradient.shape[0]):
            matters = False
            for k in range(width):
                matters |= fabsf(score_gradient[i, k]) > negligible
            kept[n_kept] = i
            n_kept += matters
        for j in range(n_kept):
            i = kept[min(j + 6, n_kept - 1)]
            for k in range(offsets[i], offsets[i + 1]):
                prefetch(&slots[rows[k]])
            i = kept[min(j + 2, n_kept - 1)]
            for k in range(offsets[i], offsets[i + 1]):
                # A row that has no slot yet will get one of the next.
                slot = slots[rows[k]] if slots[rows[k]] >= 0 else n_touched + 2 * (k - offsets[i])
                prefetch(&sums[0, 0] + slot * width)
                prefetch(&sums[0, 0] + (slot + 1) * width - 1)
            i = kept[j]
            for k in range(offsets[i], offsets[i + 1]):
                slot = slot_of(rows[k], &slots[0], &touched[0], &n_touched)
                factor = scale * values[k] if valued else scale
                add_scaled(&sums[slot, 0], &score_gradient[i, 0], factor, width)
    return n_touched
