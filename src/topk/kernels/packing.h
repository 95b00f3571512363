/* Packing ragged rows into clusters, whose members stay taken until the last one ends. A row gets as many as it needs,
 * rounded up to a power of two. With the largest seated first, none straddles two packs. Every block works out the same
 * seats from the bounds, for TEAM rows at a time. */
#ifndef CPRIM_TOPK_KERNELS_PACKING_H
#define CPRIM_TOPK_KERNELS_PACKING_H

#include "topk/kernels/source.h"

/* Those of a thread's row, counted through all packs. A row that is too long for a cluster has none. */
struct seats {
    u32 first, count;
};

/* Holders also fill the unused slots, which may be most of the work. */
FN u32 holders_needed(const struct topk_problem *problem, i64 row) {
    const i64 length = window_of(problem, row).length, capacity = members() * TEAM * HELD;
    if (length > capacity) return 0;
    return 1u << bit_length((u32)(clamp_i64(topk_slots(problem), length, capacity) - 1) / (TEAM * HELD));
}

FN struct seats seat_rows(struct team *team, const struct topk_problem *problem, i64 first_row, u32 *packs) {
    const i64 row = first_row + team_thread();
    struct seats seats = {0, row < problem->rows ? holders_needed(problem, row) : 0};
    u32 taken = 0;
    NO_UNROLL
    for (u32 count = members(); count > 0; count /= 2) {
        u32 total = 0;
        const u32 earlier = team_exclusive_sum(team, seats.count == count ? count : 0, &total);
        if (seats.count == count) seats.first = taken + earlier;
        taken += total;
    }
    *packs = per_member(taken);
    return seats;
}

/* The row that this member holds, among the TEAM. An empty seat has no holders. */
struct seated {
    u32 row, holders;
};

FN struct seated find_seated(struct team *team, struct seats seats, u32 pack) {
    const bool is_own = pack * members() + member() - seats.first < seats.count;
    u32 found = 0;
    team_exclusive_sum(team, is_own ? seats.count * TEAM + team_thread() : 0, &found);
    const struct seated seated = {uniform(found) % TEAM, uniform(found) / TEAM};
    return seated;
}

#endif
