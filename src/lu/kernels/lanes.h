/* A team works on a tile of SYSTEMS systems with LANES threads for each. All its systems run the same program, and
 * their values lie side by side in the workspace, so they share every index and never meet in a bank.
 * ROWS, ENTRIES and SLOTS are the pattern's sizes, as constants. */
#ifndef CPRIM_LU_KERNELS_LANES_H
#define CPRIM_LU_KERNELS_LANES_H

#define TEAM (SYSTEMS * LANES)
#define ITEM_BYTES REAL_BYTES

#include "lu/kernels/params.h"
#include "lu/kernels/real.h"
#include "simt/team.h"

/* One thread's place in the work. */
struct seat {
    i64 system; /* past the end of the batch, the last system once more */
    bool live;  /* whether it may write results */
    u32 lane;
    real *work; /* its system's values, SYSTEMS apart */
};

/* Each team has one task, unless its workspace is scratch memory, which there is only so much of. */
FN i64 first_task() { return (i64)block_index() * TEAMS + team_in_block(); }
FN i64 next_task(i64 task, i64 tasks) { return IN_SHARED ? tasks : task + block_count(); }
FN i64 tile_count(const struct lu_problem *problem) { return (i64)(((u64)problem->systems + SYSTEMS - 1) / SYSTEMS); }

FN real *team_workspace(const struct lu_params *params) {
    if (IN_SHARED) return (real *)shared_memory(team_in_block() * WORKSPACE_BYTES);
    return (real *)((char *)params->workspaces + first_task() * WORKSPACE_BYTES);
}

FN struct seat seat_in(const struct lu_problem *problem, real *workspace, i64 tile) {
    const u32 place = team_thread() % SYSTEMS;
    const i64 system = tile * SYSTEMS + place;
    /* Kept whole, so that each access adds only its own index to it. */
    real *const work = IN_SHARED ? (real *)shared_at_half(workspace, place, false, REAL_BYTES) : workspace + place;
    const struct seat seat = {min_i64(system, problem->systems - 1), system < problem->systems,
                              team_thread() / SYSTEMS % LANES, work};
    return seat;
}

/* One system's values in global memory. */
struct strided {
    real *first;
    u32 step_bytes;
};

FN real *value_at(struct strided values, u32 index) {
    return (real *)((char *)values.first + (u64)index * values.step_bytes);
}

FN struct strided system_in(const void *array, const struct lu_problem *problem, i64 system, i64 size, i64 skipped) {
    const i64 width = INTERLEAVED ? problem->width : 1;
    const struct strided values = {
        (real *)pinned((const real *)array + system_start(system, width, size) + skipped * width),
        INTERLEAVED ? pinned_word((u32)width * REAL_BYTES) : REAL_BYTES};
    return values;
}

FN bool is_kept(const struct lu_problem *problem, i64 system) {
    return *system_in(problem->factors, problem, system, SLOTS, SLOTS - 1).first == KEPT;
}

/* A copy between a system's values and the places that a table gives them in its workspace. */
struct transfer {
    struct strided values;
    real *work;
    const u32 *places;
    bool placed;  /* the values lie in those places too, rather than in the table's order */
    bool outward; /* from the workspace */
    real scale;
};

/* All loads of a batch are in flight together. */
FN void transfer_batch(struct transfer transfer, u32 lane, u32 first, u32 count) {
    const u32 loads = (count + LANES - 1) / LANES;
    const u32 *const places = transfer.places + first + lane;
    const struct strided own = {value_at(transfer.values, first + lane), transfer.values.step_bytes};
    u32 place[LOADS] = {};
    real value[LOADS] = {};
    UNROLL
    for (u32 load = 0; load < loads; load++)
        if (load * LANES + lane < count) place[load] = READ_ONLY(places + load * LANES);
    UNROLL
    for (u32 load = 0; load < loads; load++)
        if (load * LANES + lane < count)
            value[load] = transfer.outward  ? transfer.work[place[load] * SYSTEMS]
                          : transfer.placed ? *value_at(transfer.values, place[load])
                                            : *value_at(own, load * LANES);
    UNROLL
    for (u32 load = 0; load < loads; load++)
        if (load * LANES + lane < count)
            *(transfer.outward ? value_at(own, load * LANES) : transfer.work + place[load] * SYSTEMS) =
                transfer.scale * value[load];
}

FN void transfer_all(struct transfer transfer, u32 lane, u32 count) {
    const u32 rest = count % (LOADS * LANES);
    NO_UNROLL
    for (u32 first = 0; first != count - rest; first += LOADS * LANES)
        transfer_batch(transfer, lane, first, LOADS * LANES);
    transfer_batch(transfer, lane, count - rest, rest);
}

/* Reads a right-hand side into `unknowns`, or writes them out as its solution. */
FN void transfer_side(const struct lu_problem *problem, struct seat seat, real *unknowns, i64 side, bool outward) {
    const struct strided values =
        system_in(outward ? problem->x : problem->b, problem, seat.system, problem->sides * ROWS, side * ROWS);
    const struct transfer transfer = {values, unknowns, problem->tables.pivot_of_row, false, outward, 1};
    if (seat.live || !outward) transfer_all(transfer, seat.lane, ROWS);
}

#endif
