/* Vectors with one value of each of SYSTEMS systems, and moving them from and to the caller's layouts.
 * Define REAL_BYTES and VECTOR_BYTES first. */
#ifndef CPRIM_LU_CPU_VECTORS_H
#define CPRIM_LU_CPU_VECTORS_H

#include "lu/kernels/problem.h"
#include "lu/kernels/real.h"

#include <stddef.h>

#define HOT static inline __attribute__((always_inline))
#define LINE_BYTES 64
#define SYSTEMS (VECTOR_BYTES / REAL_BYTES)

typedef real reals __attribute__((vector_size(VECTOR_BYTES)));
typedef reals unaligned_reals __attribute__((aligned(REAL_BYTES)));
typedef __typeof__(_Generic((real)0, float : (i32)0, default : (i64)0)) mask __attribute__((vector_size(VECTOR_BYTES)));

/* The lanes of two vectors in turns, from lane `at` of each on. */
#define TURNS_2(at) (at), (at) + SYSTEMS
#define TURNS_4(at) TURNS_2(at), TURNS_2((at) + 1)
#define TURNS_8(at) TURNS_4(at), TURNS_4((at) + 2)
#define TURNS_16(at) TURNS_8(at), TURNS_8((at) + 4)
#if SYSTEMS == 2
#define TURNS TURNS_2
#elif SYSTEMS == 4
#define TURNS TURNS_4
#elif SYSTEMS == 8
#define TURNS TURNS_8
#else
#define TURNS TURNS_16
#endif
#ifdef __clang__
#define ZIP(a, b, at) __builtin_shufflevector(a, b, TURNS(at))
#else
#define ZIP(a, b, at) __builtin_shuffle(a, b, (mask){TURNS(at)})
#endif

struct square {
    reals rows[SYSTEMS];
};

HOT struct square transposed(struct square square) {
#pragma GCC unroll 4
    for (int round = 1; round < SYSTEMS; round *= 2) {
        const struct square before = square;
#pragma GCC unroll 8
        for (int row = 0; row < SYSTEMS / 2; row++) {
            square.rows[2 * row] = ZIP(before.rows[row], before.rows[row + SYSTEMS / 2], 0);
            square.rows[2 * row + 1] = ZIP(before.rows[row], before.rows[row + SYSTEMS / 2], SYSTEMS / 2);
        }
    }
    return square;
}

/* A tile's values in one of the caller's arrays. Lanes past the end of the batch repeat the last system, so they
 * compute and write what it does. */
struct view {
    real *systems[SYSTEMS];
    i64 width;
    bool side_by_side;
};

HOT struct view view_of(const void *array, const struct lu_problem *problem, i64 first, i64 size, i64 skipped) {
    struct view view;
    view.width = problem->width;
    i64 place = view.width == 1 ? 0 : first % view.width;
    view.side_by_side = place + SYSTEMS <= view.width && first + SYSTEMS <= problem->systems;
    real *system = (real *)array + (first - place) * size + place + skipped * view.width;
    for (int lane = 0; lane < SYSTEMS; lane++) {
        view.systems[lane] = system;
        place = place + 1 < view.width ? place + 1 : 0;
        if (first + lane + 1 < problem->systems) system += place ? 1 : (size - 1) * view.width + 1;
    }
    return view;
}

/* The cache lines of a view, for fetching them a few at a time while other work goes on. */
struct lines {
    const char *next;
    i64 step, left;
};

static inline struct lines lines_of(const struct view *view, i64 count) {
    const char *const first = (const char *)view->systems[0];
    if (view->side_by_side) return (struct lines){first, view->width * REAL_BYTES, count};
    return (struct lines){first, LINE_BYTES, view->width == 1 ? count * VECTOR_BYTES / LINE_BYTES : 0};
}

static inline void prefetch_line(struct lines *lines) {
    if (lines->left <= 0) return;
    __builtin_prefetch(lines->next, 0, 2); /* into the L2 cache */
    lines->next += lines->step;
    lines->left--;
}

/* Without `places`, value i has place i. */
static inline size_t place_of(const u32 *places, u32 at) { return places ? places[at] : at; }

/* Where the square that holds value `at` starts: the last one steps back, so that it ends with the values. */
static inline u32 square_start(u32 at, u32 count) { return min_u32(at, count - SYSTEMS); }

static inline void read_values(const struct view *view, u32 count, real scale, reals *work, const u32 *places) {
    if (view->side_by_side) {
        for (u32 at = 0; at < count; at++)
            work[place_of(places, at)] = scale * *(const unaligned_reals *)(view->systems[0] + at * view->width);
    } else if (view->width == 1 && count >= SYSTEMS) {
        for (u32 next = 0; next < count; next += SYSTEMS) {
            const u32 at = square_start(next, count);
            struct square square;
            for (int lane = 0; lane < SYSTEMS; lane++)
                square.rows[lane] = *(const unaligned_reals *)(view->systems[lane] + at);
            square = transposed(square);
            for (int row = 0; row < SYSTEMS; row++) work[place_of(places, at + row)] = scale * square.rows[row];
        }
    } else {
        for (u32 at = 0; at < count; at++) {
            reals values = {0};
            for (int lane = 0; lane < SYSTEMS; lane++) values[lane] = view->systems[lane][at * view->width];
            work[place_of(places, at)] = scale * values;
        }
    }
}

static inline void write_values(const struct view *view, u32 count, const reals *work, const u32 *places) {
    if (view->side_by_side) {
        for (u32 at = 0; at < count; at++)
            *(unaligned_reals *)(view->systems[0] + at * view->width) = work[place_of(places, at)];
    } else if (view->width == 1 && count >= SYSTEMS) {
        for (u32 next = 0; next < count; next += SYSTEMS) {
            const u32 at = square_start(next, count);
            struct square square;
            for (int row = 0; row < SYSTEMS; row++) square.rows[row] = work[place_of(places, at + row)];
            square = transposed(square);
            for (int lane = 0; lane < SYSTEMS; lane++)
                *(unaligned_reals *)(view->systems[lane] + at) = square.rows[lane];
        }
    } else {
        for (u32 at = 0; at < count; at++)
            for (int lane = 0; lane < SYSTEMS; lane++)
                view->systems[lane][at * view->width] = work[place_of(places, at)][lane];
    }
}

#endif
