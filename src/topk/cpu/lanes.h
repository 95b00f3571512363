/* Vectors of signed keys or positions: the only code that differs between instruction sets.
 * Define ITEM_BYTES, LANE_BYTES and VECTOR_BYTES first. A mask has one bit per lane. */
#ifndef CPRIM_TOPK_CPU_LANES_H
#define CPRIM_TOPK_CPU_LANES_H

#include "simt/key.h"

#include <stdint.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif

#if LANE_BYTES == 4
typedef i32 lane_t;
typedef u32 unsigned_lane_t;
#define LANE_MAX INT32_MAX
#else
typedef i64 lane_t;
typedef u64 unsigned_lane_t;
#define LANE_MAX INT64_MAX
#endif
#define LANE_MIN (-LANE_MAX - 1)
#define LANES ((i64)(VECTOR_BYTES / LANE_BYTES))
#define ALL_LANES ((1U << LANES) - 1)

typedef lane_t lanes_t __attribute__((vector_size(VECTOR_BYTES)));
typedef unsigned_lane_t unsigned_lanes_t __attribute__((vector_size(VECTOR_BYTES)));
typedef lanes_t unaligned_lanes_t __attribute__((aligned(1), may_alias));

HOT lanes_t splat(lane_t value) { return (lanes_t){} + value; }
HOT lanes_t load(const void *from) { return *(const unaligned_lanes_t *)from; }
HOT void store(lane_t *to, lanes_t lanes) { *(unaligned_lanes_t *)to = lanes; }
HOT u32 first_lanes(i64 count) { return count < LANES ? (1U << count) - 1 : ALL_LANES; }

HOT lanes_t lane_numbers() {
    static const lane_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(numbers);
}

HOT lane_t sign_extended(bits_t bits) { return (lane_t)(((unsigned_lane_t)bits ^ SIGN_BIT) - SIGN_BIT); }

/* Every instruction set has:
 *   load_items        LANES items, sign-extended
 *   load_few_items    the same for fewer, reading no further
 *   greater_mask      a > b
 *   if_greater        a > b ? yes : no
 *   count_if_greater  counts + (a > b)
 *   lesser, greater   minimum and maximum
 *   count_lanes       the bits set in a mask
 *   store_packed      the mask's lanes, in order; may write a whole vector */
#if VECTOR_BYTES == 64
#include "topk/cpu/lanes_avx512.h"
#elif VECTOR_BYTES == 32
#include "topk/cpu/lanes_avx2.h"
#else
#include "topk/cpu/lanes_baseline.h"
#endif

#if VECTOR_BYTES < 64
HOT lanes_t count_if_greater(lanes_t counts, lanes_t a, lanes_t b) { return counts - (lanes_t)(a > b); }

HOT lanes_t load_few_items(const item_t *items, i64 count) {
    item_t few[LANES] = {};
    memcpy(few, items, (size_t)count * sizeof *items);
    return load_items(few);
}
#endif

HOT u32 at_least_mask(lanes_t a, lanes_t b) { return greater_mask(b, a) ^ ALL_LANES; }

HOT lane_t least_lane(lanes_t lanes) {
    lane_t each[LANES], least = LANE_MAX;
    store(each, lanes);
#pragma omp simd reduction(min : least)
    for (i64 at = 0; at < LANES; at++) least = each[at] < least ? each[at] : least;
    return least;
}

#endif
