/* Moves a tile of systems between the caller's layouts and a workspace of cells. */
#ifndef CPRIM_LU_CPU_MOVES_H
#define CPRIM_LU_CPU_MOVES_H

#include "lu/cpu/vectors.h"

#include <stddef.h>
#include <string.h>

enum { LINE_BYTES = 64, SHORT_RUN = 4 };

/* Where a tile's systems lie in every array of a call. */
struct seats {
    i64 width;
    i64 first, place; /* of its first system, in the batch and in a group */
    int count;        /* lanes past it repeat the last system, so they compute and write what that does */
};

HOT struct seats seats_at(i64 width, i64 first, i64 end) {
    return (struct seats){width, first, width == 1 ? 0 : first % width, (int)min_i64(end - first, SYSTEMS)};
}

/* A tile's values in one of the caller's arrays: `count` of the `size` that each system has. */
struct view {
    struct seats seats;
    real *first;
    i64 size;
    u32 count;
};

HOT struct view view_of(const void *array, struct seats seats, i64 size, i64 skipped, u32 count) {
    real *const group = (real *)array + (seats.first - seats.place) * size;
    return (struct view){seats, group + seats.place + skipped * seats.width, size, count};
}

/* Whether a tile falls into runs of this many systems that lie side by side. */
HOT bool has_runs(struct seats seats, int run) {
    const bool in_one_group = seats.place + SYSTEMS <= seats.width;
    return seats.count == SYSTEMS && (in_one_group || (seats.width | seats.place) % run == 0);
}

HOT void find_runs(struct view view, int run, real **starts) {
    const i64 width = view.seats.width;
    i64 place = view.seats.place;
    for (int lane = 0; lane < SYSTEMS; lane += run) {
        *starts++ = view.first;
        place = place + run < width ? place + run : 0;
        if (lane + run < view.seats.count) view.first += place ? run : (view.size - 1) * width + run;
    }
}

struct move {
    struct view view;
    cell *work;
    const u32 *places; /* of the values in `work`; without them, value i has place i */
    bool outward;      /* from `work` */
    real scale;        /* of what moves inward */
};

HOT reals *cell_of(struct move move, u32 at) { return move.work[move.places ? move.places[at] : at]; }

HOT void move_runs(struct move move, int run) {
    real *starts[SYSTEMS];
    find_runs(move.view, run, starts);
    for (u32 at = 0; at < move.view.count; at++) {
        real *const own = (real *)cell_of(move, at);
#pragma GCC unroll 16
        for (int lane = 0; lane < SYSTEMS; lane += run) {
            real *const given = starts[lane / run] + at * move.view.seats.width;
            if (move.outward) {
                memcpy(given, own + lane, (size_t)run * sizeof(real));
                continue;
            }
#pragma omp simd
            for (int next = 0; next < run; next++) own[lane + next] = move.scale * given[next];
        }
    }
}

HOT void move_squares(struct move move, u32 at) {
    reals *cells[LANES];
    for (int row = 0; row < LANES; row++) cells[row] = cell_of(move, at + row);
    for (int part = 0; part < PARTS; part++) {
        real *const first = move.view.first + part * LANES * move.view.size + at;
        struct square square;
        for (int row = 0; row < LANES; row++)
            square.rows[row] =
                move.outward ? cells[row][part] : *(const unaligned_reals *)(first + row * move.view.size);
        square = transposed(square);
        for (int row = 0; row < LANES; row++) {
            if (move.outward)
                *(unaligned_reals *)(first + row * move.view.size) = square.rows[row];
            else
                cells[row][part] = move.scale * square.rows[row];
        }
    }
}

HOT void move_values(struct move move) {
    const struct seats seats = move.view.seats;
    const u32 count = move.view.count;
    if (has_runs(seats, LANES)) {
        move_runs(move, LANES);
    } else if (has_runs(seats, SHORT_RUN)) {
        move_runs(move, SHORT_RUN);
    } else if (seats.width == 1 && seats.count == SYSTEMS && count >= LANES) {
        /* The last square steps back, so that it ends with the values. */
        for (u32 at = 0; at < count; at += LANES) move_squares(move, min_u32(at, count - LANES));
    } else {
        move_runs(move, 1);
    }
}

static inline void read_values(const struct view *view, real scale, cell *work, const u32 *places) {
    move_values((struct move){*view, work, places, false, scale});
}

static inline void write_values(const struct view *view, cell *work, const u32 *places) {
    move_values((struct move){*view, work, places, true, 1});
}

/* A tile's values in one array, to fetch a little at a time while other work goes on. */
struct lines {
    const char *first;
    size_t stride; /* from one cell's worth to the next */
    u32 done, count;
};

HOT struct lines lines_of(const void *array, u32 size, struct seats seats) {
    if (!array || seats.count < SYSTEMS) return (struct lines){};
    const real *const first =
        seats.width > SYSTEMS ? view_of(array, seats, size, 0, size).first : (const real *)array + seats.first * size;
    return (struct lines){(const char *)first, (size_t)max_i64(seats.width, SYSTEMS) * sizeof(real), 0, size};
}

HOT void fetch_line(const char *address) { __builtin_prefetch(address, 0, 2); /* into the L2 cache */ }

HOT void fetch_two_cells(struct lines *lines) {
    if (lines->done + 2 > lines->count) return;
    for (int turn = 0; turn < 2; turn++) {
        const char *const start = lines->first + lines->done++ * lines->stride;
        for (size_t at = 0; at < CELL_BYTES; at += LINE_BYTES) fetch_line(start + at);
        if (lines->stride > CELL_BYTES) fetch_line(start + CELL_BYTES - 1); /* it may be misaligned */
    }
}

#endif
