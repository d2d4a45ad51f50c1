# lingstruct: vectorized
"""Products of 8-bit matrices: their two ends, each in one pass over memory, and with AMX the product itself."""

from libc.math cimport fabsf
from libc.stdint cimport int8_t, int32_t
from libc.string cimport memcpy


cdef extern from "tiles.h" nogil:
    enum:
        LS_BLOCK
        LS_DEPTH
    bint ls_has_tiles()
    void ls_take_tiles()
    void ls_release_tiles()
    void ls_multiply_block(const int8_t*, const int8_t*, Py_ssize_t depth, int32_t*, const int8_t*, int n_lines)


BLOCK, DEPTH = LS_BLOCK, LS_DEPTH

cdef int tiles_usable = -1  # not asked yet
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


cdef inline float gelu(float value) noexcept nogil:
    """The normal distribution's tail is from Abramowitz and Stegun, 26.2.18, and within 0.0003."""
    cdef float zero = 0, half = 0.5, one = 1, c1 = 0.196854, c2 = 0.115194, c3 = 0.000344, c4 = 0.019527
    cdef float size = fabsf(value), power = one + size * (c1 + size * (c2 + size * (c3 + size * c4)))
    power *= power
    return max(value, zero) - half * size / (power * power)


cdef inline void rescale_row(
    const int32_t* products, float step, const float* steps, const float* bias, bint activate, float* row, int width
) noexcept nogil:
    cdef int k
    if activate:
        for k in range(width):
            row[k] = gelu(<float>products[k] * step * steps[k] + bias[k])
    else:
        for k in range(width):
            row[k] = <float>products[k] * step * steps[k] + bias[k]


def rescale(
    const int32_t[:, ::1] products,  # IN
    const float[::1] row_steps,  # IN
    const float[::1] column_steps,  # IN
    const float[::1] bias,  # IN
    bint activate,
    float[:, ::1] outputs,  # OUT
):
    """`products * row_steps[:, None] * column_steps + bias`, and with `activate` the GELU of that."""
    cdef Py_ssize_t row, n_rows = outputs.shape[0], width = outputs.shape[1]
    if not (
        n_rows == products.shape[0] == row_steps.shape[0]
        and width == products.shape[1] == column_steps.shape[0] == bias.shape[0]
    ):
        raise ValueError("the shapes do not match")
    with nogil:
        for row in range(n_rows):
            rescale_row(
                &products[row, 0], row_steps[row], &column_steps[0], &bias[0], activate, &outputs[row, 0], width
            )


def has_tiles():
    global tiles_usable
    if tiles_usable < 0:
        tiles_usable = ls_has_tiles()
    return tiles_usable > 0


def multiply(
    const int8_t[:, ::1] codes,  # IN, with any further rows that fill the last block
    const int8_t[:, ::1] panels,  # IN, each with the weights of `BLOCK` columns, in the order that the tiles read
    const float[::1] row_steps,  # IN
    const float[::1] column_steps,  # IN
    const float[::1] bias,  # IN
    bint activate,
    float[:, ::1] outputs,  # OUT
):
    """As `rescale`, for the product of the codes and the weights. It needs `has_tiles()`."""
    cdef Py_ssize_t n_rows = outputs.shape[0], depth = codes.shape[1], n_panels = panels.shape[0]
    cdef Py_ssize_t panel, column, number, row, n_blocks = (n_rows + LS_BLOCK - 1) // LS_BLOCK
    cdef int32_t[LS_BLOCK * LS_BLOCK] block
    cdef const int8_t* coming
    if not (
        depth % LS_DEPTH == 0
        and panels.shape[1] == depth * LS_BLOCK
        and codes.shape[0] == n_blocks * LS_BLOCK
        and n_rows == row_steps.shape[0]
        and n_panels * LS_BLOCK == outputs.shape[1] == column_steps.shape[0] == bias.shape[0]
    ):
        raise ValueError("the shapes do not match")
    if not has_tiles():
        raise RuntimeError("this processor has no tiles")
    cdef int n_lines = LS_BLOCK // max(n_blocks, 1)  # so that the blocks share the next panel among them
    with nogil:
        ls_take_tiles()
        for panel in range(n_panels):
            column, coming = panel * LS_BLOCK, &panels[min(panel + 1, n_panels - 1), 0]
            for number in range(n_blocks):
                ls_multiply_block(&codes[number * LS_BLOCK, 0], &panels[panel, 0], depth, block, coming, n_lines)
                coming += n_lines * depth
                for row in range(number * LS_BLOCK, min((number + 1) * LS_BLOCK, n_rows)):
                    rescale_row(
                        &block[row % LS_BLOCK * LS_BLOCK],
                        row_steps[row],
                        &column_steps[column],
                        &bias[column],
                        activate,
                        &outputs[row, column],
                        LS_BLOCK,
                    )
        ls_release_tiles()
