/* What Cython cannot say about the processor. */
#ifndef LINGSTRUCT_SIMD_H
#define LINGSTRUCT_SIMD_H

#include <stdint.h>

#if defined(__x86_64__) || defined(_M_X64)
#define LS_X86 1
#include <immintrin.h>
#endif

/* The widest instruction set that the processor and the system support: 0 baseline, 1 AVX2, 2 AVX-512. */
#if defined(LS_X86) && defined(_MSC_VER)
#include <isa_availability.h>
extern int __isa_available;
static inline int ls_instruction_set(void) {
    return (__isa_available >= __ISA_AVAILABLE_AVX2) + (__isa_available >= __ISA_AVAILABLE_AVX512);
}
#elif defined(LS_X86)
static inline int ls_instruction_set(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"));
}
#else
static inline int ls_instruction_set(void) { return 0; }
#endif

/* Denormals cost x86 about a hundred cycles each; Arm cores handle them at full speed. */
#ifdef LS_X86
static inline unsigned int ls_flush_denormals(void) {
    unsigned int mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040); /* flush-to-zero and denormals-are-zero */
    return mode;
}
static inline void ls_restore_denormals(unsigned int mode) { _mm_setcsr(mode); }
#else
static inline unsigned int ls_flush_denormals(void) { return 0; }
static inline void ls_restore_denormals(unsigned int mode) { (void)mode; }
#endif

#if defined(__GNUC__)
#define ls_prefetch(address) __builtin_prefetch(address)
#elif defined(LS_X86)
#define ls_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define ls_prefetch(address) ((void)(address))
#endif

/* The place of the lowest set bit, of which there must be one. */
#ifdef _MSC_VER
#include <intrin.h>
static inline int ls_lowest_bit(uint64_t bits) { unsigned long place; _BitScanForward64(&place, bits); return place; }
#else
#define ls_lowest_bit __builtin_ctzll
#endif

/* Scratch memory up to this size is kept for the next call. AddressSanitizer needs fresh blocks to see overruns. */
#ifdef __SANITIZE_ADDRESS__
#define LS_KEPT_BYTES 0
#else
#define LS_KEPT_BYTES (16 << 20)
#endif

/* Vectors of LS_LANES reals, for a module built with LS_PRECISION set to 32 or 64.
 *
 * They take + - * / like numbers. With LS_SCALAR, or a compiler that has no vector extensions, a vector is
 * one plain number. Only ls_fma and ls_exp round differently from one instruction set to the next. */
#ifdef LS_PRECISION

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#if LS_PRECISION == 32
typedef float ls_real;
typedef uint32_t ls_word;
#define LS_BY_PRECISION(single, twice) single
#else
typedef double ls_real;
typedef uint64_t ls_word;
#define LS_BY_PRECISION(single, twice) twice
#endif
#define LS_EPSILON LS_BY_PRECISION(FLT_EPSILON, DBL_EPSILON)
#define LS_TINY LS_BY_PRECISION(FLT_MIN, DBL_MIN)
#define LS_MANTISSA LS_BY_PRECISION(23, 52)
#define LS_BIAS LS_BY_PRECISION(127, 1023)

/* The kernels pass constants to inline functions to get loops whose accumulators stay in registers. */
#ifdef __GNUC__
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#endif
#define LS_INLINE static CYTHON_INLINE

#if defined(LS_SCALAR) || !defined(__GNUC__)
#define LS_BITS LS_PRECISION
#elif defined(__AVX512F__)
#define LS_BITS 512
#define LS_INTEL(name) LS_BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#elif defined(__AVX2__)
#define LS_BITS 256
#define LS_INTEL(name) LS_BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)
#else
#define LS_BITS 128
#ifdef LS_X86
#define LS_INTEL(name) LS_BY_PRECISION(_mm_##name##_ps, _mm_##name##_pd)
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LS_NEON(name) LS_BY_PRECISION(v##name##q_f32, v##name##q_f64)
#endif
#endif
#define LS_LANES (LS_BITS / LS_PRECISION)

#if LS_LANES == 1
typedef ls_real ls_vector;
typedef ls_word ls_words;
#else
typedef ls_real ls_vector __attribute__((vector_size(LS_BITS / 8)));
typedef ls_word ls_words __attribute__((vector_size(LS_BITS / 8)));
#endif

LS_INLINE ls_words ls_to_bits(ls_vector v) { ls_words w; memcpy(&w, &v, sizeof w); return w; }
LS_INLINE ls_vector ls_from_bits(ls_words w) { ls_vector v; memcpy(&v, &w, sizeof v); return v; }
LS_INLINE ls_vector ls_splat(ls_real x) { ls_vector zero = {0}; return x - zero; }

/* a > b ? x : y */
LS_INLINE ls_vector ls_if_greater(ls_vector a, ls_vector b, ls_vector x, ls_vector y) {
#if LS_LANES == 1
    return a > b ? x : y;
#elif LS_BITS == 512
    return LS_INTEL(mask_blend)(LS_BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_GT_OQ), y, x);
#else
    ls_words chosen = (ls_words)(a > b);
    return ls_from_bits((chosen & ls_to_bits(x)) | (~chosen & ls_to_bits(y)));
#endif
}

/* What these make of NaN depends on the processor. */
#if defined(LS_INTEL)
#define ls_max LS_INTEL(max)
#define ls_min LS_INTEL(min)
#elif defined(LS_NEON)
#define ls_max LS_NEON(max)
#define ls_min LS_NEON(min)
#else
LS_INLINE ls_vector ls_max(ls_vector a, ls_vector b) { return ls_if_greater(a, b, a, b); }
LS_INLINE ls_vector ls_min(ls_vector a, ls_vector b) { return ls_if_greater(b, a, a, b); }
#endif

/* a * b + c */
LS_INLINE ls_vector ls_fma(ls_vector a, ls_vector b, ls_vector c) {
#if LS_BITS >= 256
    return LS_INTEL(fmadd)(a, b, c);
#elif defined(LS_NEON)
    return LS_NEON(fma)(c, a, b);
#else
    return a * b + c;
#endif
}

/* Adding this rounds a number to a whole one, and leaves it, plus the bias, in the low bits. */
#define LS_ROUNDER ((ls_real)(3 * ((ls_word)1 << (LS_MANTISSA - 1)) + LS_BIAS))

/* 2 to a whole power within the normal range. */
LS_INLINE ls_vector ls_power_of_two(ls_vector k) { return ls_from_bits(ls_to_bits(k + LS_ROUNDER) << LS_MANTISSA); }

/* floor(log2(v)) for positive v, and -LS_BIAS for zero. */
LS_INLINE ls_vector ls_exponent(ls_vector v) {
    return ls_from_bits(ls_to_bits(v) >> LS_MANTISSA | ls_to_bits(ls_splat(LS_ROUNDER - LS_BIAS))) - LS_ROUNDER;
}

/* exp(x) within a few ulps, for x up to log(1 / LS_TINY). Zero where it would be denormal, and for NaN. */
LS_INLINE ls_vector ls_exp(ls_vector x) {
    static const double taylor[] = {1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320,
                                    1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600};
    enum { degree = LS_BY_PRECISION(6, 12) };
    ls_vector rounded = ls_fma(x, ls_splat((ls_real)1.4426950408889634), ls_splat(LS_ROUNDER));
    ls_vector k = rounded - LS_ROUNDER, sum = ls_splat((ls_real)taylor[degree]);
    /* x - k log 2, with log 2 in two parts of which the first multiplies exactly (Cody and Waite). */
    ls_vector r = ls_fma(k, ls_splat(LS_BY_PRECISION(-0.693359375f, -6.93147180369123816490e-1)), x);
    r = ls_fma(k, ls_splat(LS_BY_PRECISION(2.12194440e-4f, -1.90821492927058770002e-10)), r);
    for (int i = degree - 1; i >= 0; i--) sum = ls_fma(sum, r, ls_splat((ls_real)taylor[i]));
    sum *= ls_from_bits(ls_to_bits(rounded) << LS_MANTISSA);
    return ls_if_greater(x, ls_splat(LS_BY_PRECISION(-87, -708)), sum, ls_splat(0));
}

/* Which lanes come before `count`. Sentences end at random, so this must not branch. */
#if LS_BITS == 512
LS_INLINE __mmask16 ls_first(ptrdiff_t count) {
    static const uint16_t masks[] = {0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 1023, 2047, 4095, 8191, 16383, 32767, 65535};
    count = count < LS_LANES ? count : LS_LANES;
    return masks[count & ~(count >> 63)];
}
#elif LS_BITS == 256
LS_INLINE __m256i ls_first(ptrdiff_t count) {
    __m256i lanes = LS_BY_PRECISION(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3));
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count < LS_LANES ? count : LS_LANES)), lanes);
}
#endif

/* The first `count` numbers, which may be none or more than a vector holds, and then -inf. No other is
 * touched. Where `allowed` is given and holds a zero, -inf is added. */
LS_INLINE ls_vector ls_load(const ls_real *from, const uint8_t *allowed, ptrdiff_t count) {
    ls_vector v = ls_splat(-INFINITY);
#if LS_BITS == 512
    ls_vector loaded = LS_INTEL(mask_loadu)(v, ls_first(count), from);
    if (!allowed) return loaded;
    __m128i bytes = _mm_maskz_loadu_epi8(ls_first(count), allowed);
    return LS_INTEL(mask_add)(loaded, _mm_testn_epi8_mask(bytes, bytes), loaded, v);
#elif LS_BITS == 256
    ls_vector loaded = LS_INTEL(blendv)(v, LS_INTEL(maskload)(from, ls_first(count)), (ls_vector)ls_first(count));
    if (!allowed) return loaded;
    uint64_t bytes = 0;
    if (count >= LS_LANES) memcpy(&bytes, allowed, LS_LANES);
    else for (int i = 0; i < count; i++) bytes |= (uint64_t)allowed[i] << 8 * i;
    ls_words flags = (ls_words)LS_BY_PRECISION(_mm256_cvtepu8_epi32, _mm256_cvtepu8_epi64)(_mm_cvtsi64_si128(bytes));
    return loaded + ls_from_bits((ls_words)(flags == 0) & ls_to_bits(v));
#else
    ls_real *lanes = (ls_real *)&v;
    static const ls_real penalty[] = {0, -INFINITY};
    if (count >= LS_LANES && !allowed) {
        memcpy(&v, from, sizeof v);
    } else if (count >= LS_LANES) {
        for (int i = 0; i < LS_LANES; i++) lanes[i] = from[i] + penalty[!allowed[i]];
    } else {
        for (int i = 0; i < LS_LANES; i++)
            if (i < count) lanes[i] = from[i] + penalty[allowed && !allowed[i]];
    }
    return v;
#endif
}

LS_INLINE void ls_store(ls_real *to, ls_vector v, ptrdiff_t count) {
#if LS_BITS == 512
    LS_INTEL(mask_storeu)(to, ls_first(count), v);
#else
    if (count >= LS_LANES) {
        memcpy(to, &v, sizeof v);
    } else {
        for (int i = 0; i < LS_LANES; i++)
            if (i < count) to[i] = ((ls_real *)&v)[i];
    }
#endif
}

LS_INLINE ls_vector ls_gather(const ls_real *from, const uint32_t *places) {
#if LS_BITS == 512 && LS_PRECISION == 32
    return _mm512_i32gather_ps(_mm512_loadu_si512(places), from, 4);
#elif LS_BITS == 256 && LS_PRECISION == 32
    return _mm256_i32gather_ps(from, _mm256_loadu_si256((const __m256i *)places), 4);
#else
    ls_vector v;
    for (int i = 0; i < LS_LANES; i++) ((ls_real *)&v)[i] = from[places[i]];
    return v;
#endif
}

/* Transposes LS_LANES vectors in place, by exchanging the off-diagonal blocks of each size in turn. */
#define LS_LIST2(f, size, i) f(size, (i)), f(size, (i + 1))
#define LS_LIST4(f, size, i) LS_LIST2(f, size, i), LS_LIST2(f, size, i + 2)
#define LS_LIST8(f, size, i) LS_LIST4(f, size, i), LS_LIST4(f, size, i + 4)
#define LS_LIST16(f, size, i) LS_LIST8(f, size, i), LS_LIST8(f, size, i + 8)
#if LS_LANES == 16
#define LS_LIST LS_LIST16
#elif LS_LANES == 8
#define LS_LIST LS_LIST8
#elif LS_LANES == 4
#define LS_LIST LS_LIST4
#else
#define LS_LIST LS_LIST2
#endif
#ifdef __clang__
#define LS_SHUFFLE(a, b, f, size) __builtin_shufflevector(a, b, LS_LIST(f, size, 0))
#else
#define LS_SHUFFLE(a, b, f, size) __builtin_shuffle(a, b, (ls_words){LS_LIST(f, size, 0)})
#endif
#define LS_UPPER(size, i) (i & size ? LS_LANES + i - size : i)
#define LS_LOWER(size, i) (i & size ? LS_LANES + i : i + size)
#define LS_EXCHANGE(rows, size)                                    \
    _Pragma("GCC unroll 16") for (int i = 0; i < LS_LANES; i++) {  \
        if (i & size) continue;                                    \
        ls_vector upper = rows[i], lower = rows[i + size];         \
        rows[i] = LS_SHUFFLE(upper, lower, LS_UPPER, size);        \
        rows[i + size] = LS_SHUFFLE(upper, lower, LS_LOWER, size); \
    }
LS_INLINE void ls_transpose(ls_vector *rows) {
    (void)rows;
#if LS_LANES > 8
    LS_EXCHANGE(rows, 8)
#endif
#if LS_LANES > 4
    LS_EXCHANGE(rows, 4)
#endif
#if LS_LANES > 2
    LS_EXCHANGE(rows, 2)
#endif
#if LS_LANES > 1
    LS_EXCHANGE(rows, 1)
#endif
}

#endif /* LS_PRECISION */

#endif
