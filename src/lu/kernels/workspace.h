/* The parts of a workspace that holds matrices, and what a system's threads tell each other. */
#ifndef CPRIM_LU_KERNELS_WORKSPACE_H
#define CPRIM_LU_KERNELS_WORKSPACE_H

#include "lu/kernels/doubts.h"
#include "lu/kernels/lanes.h"

#define TURNS(count) (((count) + LANES - 1) / LANES)
#define FOR_OWN_PIVOTS(seat, pivot)                                                                                    \
    NO_UNROLL                                                                                                          \
    for (u32 pivot = (seat).lane; (i32)(pivot) < ROWS; (pivot) += LANES)

/* The first diagonal, until the pivots are judged. */
FN real *by_pivot_of(struct seat seat) { return seat.work + SLOTS * SYSTEMS; }
FN real *unknowns_of(struct seat seat) { return seat.work + (SLOTS + ROWS + SUMMING_CELLS) * SYSTEMS; }

/* The least value of this thread's system. A barrier. A word for each system follows the workspaces. */
FN u32 least_in_system(struct seat seat, u32 value) {
    u32 *const least =
        (u32 *)shared_memory(IN_SHARED * TEAMS * WORKSPACE_BYTES) + team_in_block() * SYSTEMS + team_thread() % SYSTEMS;
    team_sync();
    if (seat.lane == 0) *least = NO_INDEX;
    team_sync();
    if (value != NO_INDEX) shared_min(least, value);
    team_sync();
    return *least;
}

FN bool any_in_system(struct seat seat, bool flag) { return least_in_system(seat, flag ? 0 : NO_INDEX) == 0; }

FN void report(const struct lu_problem *problem, struct seat seat, u32 blamed) {
    if (seat.live && seat.lane == 0 && problem->info) problem->info[seat.system] = info_of(&problem->tables, blamed);
}

#endif
