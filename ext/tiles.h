/* Products of 8-bit matrices on Intel's tile registers (AMX). */
#ifndef LINGSTRUCT_TILES_H
#define LINGSTRUCT_TILES_H

#include <stddef.h>
#include <stdint.h>

#define LS_BLOCK 32 /* rows and columns of the product that four tiles hold */
#define LS_DEPTH 64 /* terms that one instruction sums */

#if defined(__linux__) && defined(__x86_64__) && (__GNUC__ >= 11 || __clang_major__ >= 12)

#include <cpuid.h>
#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LS_TILES static __attribute__((target("amx-tile,amx-int8")))
/* GCC's tile intrinsics do not declare which memory they read. */
#define LS_BARRIER(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* Linux lends the registers only to a process that has asked. */
static int ls_has_tiles(void) {
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18, AMX_INT8 = 1 << 25 };
    unsigned int a, b, c, d;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (d & AMX_INT8) &&
           !syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA);
}

LS_TILES void ls_take_tiles(void) {
    struct {
        uint8_t palette, unused[15];
        uint16_t bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    LS_BARRIER(&shapes);
    _tile_loadconfig(&shapes);
}

LS_TILES void ls_release_tiles(void) { _tile_release(); }

/* The product of LS_BLOCK rows and one panel of as many columns. Meanwhile `n_lines` of `coming` are prefetched at
 * each step, since the weights do not stay in the cache from one batch to the next. */
LS_TILES void ls_multiply_block(const int8_t *rows, const int8_t *panel, ptrdiff_t depth, int32_t *block,
                                const int8_t *coming, int n_lines) {
    LS_BARRIER(rows);
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (ptrdiff_t k = 0; k < depth; k += LS_DEPTH, panel += LS_BLOCK * LS_DEPTH) {
        _tile_stream_loadd(4, rows + k, depth);
        _tile_loadd(6, panel, 64);
        _tile_dpbssd(0, 4, 6);
        _tile_loadd(7, panel + 1024, 64);
        _tile_dpbssd(1, 4, 7);
        _tile_stream_loadd(5, rows + 16 * depth + k, depth);
        _tile_dpbssd(2, 5, 6);
        _tile_dpbssd(3, 5, 7);
        for (int line = 0; line < n_lines; line++, coming += 64) __builtin_prefetch(coming, 0, 2);
    }
    _tile_stored(0, block, 4 * LS_BLOCK);
    _tile_stored(1, block + 16, 4 * LS_BLOCK);
    _tile_stored(2, block + 16 * LS_BLOCK, 4 * LS_BLOCK);
    _tile_stored(3, block + 16 * LS_BLOCK + 16, 4 * LS_BLOCK);
    LS_BARRIER(block);
}

#else

static int ls_has_tiles(void) { return 0; }
static void ls_take_tiles(void) {}
static void ls_release_tiles(void) {}
static void ls_multiply_block(const int8_t *rows, const int8_t *panel, ptrdiff_t depth, int32_t *block,
                              const int8_t *coming, int n_lines) {}

#endif
#endif
