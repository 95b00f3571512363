/* A team is the TEAM threads that work on one piece of input: one warp of a block, or the whole block.
 * Every thread of the team calls each function here. */
#ifndef CPRIM_SIMT_TEAM_H
#define CPRIM_SIMT_TEAM_H

#include "simt/rank.h"

#define TEAM_WARPS (TEAM / WARP)
#define TEAMS (THREADS / TEAM)
static_assert(TEAM == WARP || TEAM == THREADS, "a team is a warp or a block");

/* One slot per warp. Exchanges take turns between two sets, so each needs only one barrier. */
struct team_slots {
    union {
        u32 sums[TEAM_WARPS];
        struct range ranges[TEAM_WARPS];
    } turns[2];
};

struct team {
    struct team_slots *slots;
    u32 turn;
};

FN u32 team_thread() { return TEAMS == 1 ? thread_index() : lane_index(); }
FN u32 team_warp() { return team_thread() / WARP; }
FN u32 team_in_block() { return TEAMS == 1 ? 0 : uniform(thread_index() / WARP); }

FN void team_sync() {
    if (TEAM == WARP)
        warp_sync();
    else
        block_sync();
}

FN bool team_sync_any(bool flag) {
    if (TEAM > WARP) return block_sync_any(flag);
    warp_sync();
    return warp_ballot(flag) != 0;
}

/* The functions below are barriers too. */

/* `value` is the same in all lanes of a warp. */
FN u32 sum_of_earlier_warps(struct team *team, u32 value) {
    [[maybe_unused]] u32 *const sums = team->slots->turns[team->turn ^= 1].sums;
    if (TEAM > WARP && lane_index() == 0) sums[team_warp()] = value;
    team_sync();
    return TEAM == WARP ? 0 : warp_sum(lane_index() < team_warp() ? sums[lane_index()] : 0);
}

FN u32 team_exclusive_sum(struct team *team, u32 value, u32 *total) {
    const u32 inclusive = warp_inclusive_sum(value);
    if (TEAM == WARP) {
        warp_sync();
        *total = lane_read(inclusive, WARP - 1);
        return inclusive - value;
    }
    u32 *const sums = team->slots->turns[team->turn ^= 1].sums;
    if (lane_index() == WARP - 1) sums[team_warp()] = inclusive;
    block_sync();
    const u32 sum = lane_index() < TEAM_WARPS ? sums[lane_index()] : 0;
    *total = warp_sum(sum);
    return warp_sum(lane_index() < team_warp() ? sum : 0) + inclusive - value;
}

/* The range that covers those of all warps. `range` is the same in all lanes of a warp. */
FN struct range team_range(struct team *team, struct range range) {
    if (TEAM == WARP) {
        warp_sync();
        return range;
    }
    struct range *const ranges = team->slots->turns[team->turn ^= 1].ranges;
    if (lane_index() == 0) ranges[team_warp()] = range;
    block_sync();
    return warp_range(ranges[lane_index() % TEAM_WARPS]);
}

/* The n-th best of the warps' ranks, counted from 1. `rank` is the same in all lanes of a warp. */
FN rank_t nth_of_warps(struct team *team, rank_t rank, u32 n) {
    struct range *const ranges = team->slots->turns[team->turn ^= 1].ranges;
    if (lane_index() == 0) ranges[team_warp()].low = rank;
    team_sync();
    rank = ranges[lane_index() % TEAM_WARPS].low;
    u32 better = 0;
    NO_UNROLL
    for (u32 warp = 0; warp < TEAM_WARPS; warp++) better = add_rank_greater(better, ranges[warp].low, rank);
    return warp_min_rank(better < n ? rank : rank_of(BEST_KEY, BEST_PLACE));
}

#endif
