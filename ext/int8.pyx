# lingstruct: vectorized
"""The two ends of a product of 8-bit matrices, each in one pass over memory."""

from libc.stdint cimport int8_t, int32_t
from libc.string cimport memcpy

cdef float ROUNDER = 12582912  # adding 1.5 * 2**23 leaves the nearest integer in a float's low bits


cdef inline int32_t bits_of(float value) noexcept nogil:
    cdef int32_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef inline float quantize_row(
    const float* row, const float* gain, const float* shift, int8_t* codes, Py_ssize_t width
) noexcept nogil:
    cdef int32_t largest_bits = bits_of(1e-9)  # compilers vectorize a maximum of integers, not of floats
    cdef float largest, inverse, rounder = ROUNDER
    cdef Py_ssize_t k
    for k in range(width):
        largest_bits = max(largest_bits, bits_of(row[k] * gain[k] + shift[k]) & 0x7FFFFFFF)
    memcpy(&largest, &largest_bits, 4)
    inverse = 127 / largest
    for k in range(width):
        codes[k] = <int8_t>bits_of((row[k] * gain[k] + shift[k]) * inverse + rounder)
    return largest / 127


def quantize(
    const float[:, ::1] rows,  # IN
    const float[::1] gain,  # IN
    const float[::1] shift,  # IN
    int8_t[:, ::1] codes,  # OUT
    float[::1] steps,  # OUT
):
    """Makes `codes * steps[:, None]` close to `rows * gain + shift`."""
    cdef Py_ssize_t row, n_rows = rows.shape[0], width = rows.shape[1]
    if not (width == gain.shape[0] == shift.shape[0] == codes.shape[1] and n_rows == codes.shape[0] == steps.shape[0]):
        raise ValueError("the shapes do not match")
    with nogil:
        for row in range(n_rows):
            steps[row] = quantize_row(&rows[row, 0], &gain[0], &shift[0], &codes[row, 0], width)


def rescale(
    int32_t[:, ::1] products,  # IN, and OUT as floats
    const float[::1] row_steps,  # IN
    const float[::1] column_steps,  # IN
    const float[::1] bias,  # IN
):
    """Overwrites `products` with the bits of `products * row_steps[:, None] * column_steps + bias`."""
    cdef Py_ssize_t row, k, n_rows = products.shape[0], width = products.shape[1]
    cdef int32_t* cells
    cdef float step
    if not (n_rows == row_steps.shape[0] and width == column_steps.shape[0] == bias.shape[0]):
        raise ValueError("the shapes do not match")
    cdef const float* steps = &column_steps[0]
    cdef const float* offsets = &bias[0]
    with nogil:
        for row in range(n_rows):
            cells, step = &products[row, 0], row_steps[row]
            for k in range(width):
                cells[k] = bits_of(<float>cells[k] * step * steps[k] + offsets[k])
