/* The only C in lingstruct: what Cython cannot say about the processor. */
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

#endif
