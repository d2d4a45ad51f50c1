# Weights of one byte, read as a model file holds them: the code c stands for c * |c| steps.
# For modules built with LS_PRECISION=32.

from libc.stdint cimport int8_t, uint32_t

from simd cimport vector

cdef extern from * nogil:
    """
    #include "simd.h"

    /* The steps of LS_LANES codes. */
    LS_INLINE ls_vector ls_load_codes(const int8_t *codes) {
    #if LS_BITS == 512
        __m512i wide = _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)codes));
        return _mm512_cvtepi32_ps(_mm512_madd_epi16(wide, _mm512_abs_epi32(wide)));
    #elif LS_BITS == 256
        __m256i wide = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)codes));
        return _mm256_cvtepi32_ps(_mm256_madd_epi16(wide, _mm256_abs_epi32(wide)));
    #else
        ls_vector steps;
        for (int i = 0; i < LS_LANES; i++) ((ls_real *)&steps)[i] = codes[i] * abs(codes[i]);
        return steps;
    #endif
    }

    /* The steps of the codes at LS_LANES places, in a table of at least four. */
    LS_INLINE ls_vector ls_gather_codes(const int8_t *codes, uint32_t size, const uint32_t *places) {
    #if LS_BITS >= 256
        /* The processor gathers four bytes at a time, which must not reach past the table. */
        ls_words wanted;
        memcpy(&wanted, places, sizeof wanted);
    #if LS_BITS == 512
        ls_words starts = (ls_words)_mm512_min_epu32((__m512i)wanted, _mm512_set1_epi32(size - 4));
        ls_words bytes = (ls_words)_mm512_i32gather_epi32((__m512i)starts, codes, 1);
        __m512i wide = _mm512_srai_epi32((__m512i)(bytes << (24 - 8 * (wanted - starts))), 24);
        return _mm512_cvtepi32_ps(_mm512_madd_epi16(wide, _mm512_abs_epi32(wide)));
    #else
        ls_words starts = (ls_words)_mm256_min_epu32((__m256i)wanted, _mm256_set1_epi32(size - 4));
        ls_words bytes = (ls_words)_mm256_i32gather_epi32((const int *)codes, (__m256i)starts, 1);
        __m256i wide = _mm256_srai_epi32((__m256i)(bytes << (24 - 8 * (wanted - starts))), 24);
        return _mm256_cvtepi32_ps(_mm256_madd_epi16(wide, _mm256_abs_epi32(wide)));
    #endif
    #else
        int8_t gathered[LS_LANES];
        for (int i = 0; i < LS_LANES; i++) gathered[i] = codes[places[i]];
        return ls_load_codes(gathered);
    #endif
    }

    /* The steps of some rows of four codes, summed by column. Their count is a multiple of four. */
    LS_INLINE void ls_sum_code_rows(const int8_t *codes, const uint32_t *rows, ptrdiff_t count, float *sums) {
    #if LS_BITS >= 256
        const __m128i by_column = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        __m128i total = _mm_setzero_si128();
        for (ptrdiff_t k = 0; k < count; k += 4) {
            int32_t row[4];
            for (int i = 0; i < 4; i++) memcpy(&row[i], codes + 4 * (size_t)rows[k + i], 4);
            __m128i bytes = _mm_shuffle_epi8(_mm_setr_epi32(row[0], row[1], row[2], row[3]), by_column);
            __m128i pairs = _mm_maddubs_epi16(_mm_abs_epi8(bytes), bytes);
            total = _mm_add_epi32(total, _mm_madd_epi16(pairs, _mm_set1_epi16(1)));
        }
        _mm_storeu_ps(sums, _mm_cvtepi32_ps(total));
    #else
        int32_t total[4] = {0};
        for (ptrdiff_t k = 0; k < count; k++) {
            const int8_t *row = codes + 4 * (size_t)rows[k];
            for (int i = 0; i < 4; i++) total[i] += row[i] * abs(row[i]);
        }
        for (int i = 0; i < 4; i++) sums[i] = (float)total[i];
    #endif
    }
    """
    vector load_codes "ls_load_codes" (const int8_t* codes)
    vector gather_codes "ls_gather_codes" (const int8_t* codes, uint32_t size, const uint32_t* places)
    void sum_code_rows "ls_sum_code_rows" (const int8_t* codes, const uint32_t* rows, Py_ssize_t count, float* sums)
