/* The program that tests the growth of rows. One lane does all for a pivot, so the program needs no barriers. */
#include "lu/lu.h"

static u32 count_of(struct links links) { return (u32)(links.end - links.first); }

/* One lane's pairs so far. Without `operations` they are only counted. */
struct lane {
    struct lu_operation *operations;
    u32 lanes, pairs;
};

static void add_pair(struct lane *lane, u32 first, u32 second) {
    const u32 at = lane->pairs++;
    if (!lane->operations) return;
    *index_in_lane(lane->operations, lane->lanes, 2 * at) = first;
    *index_in_lane(lane->operations, lane->lanes, 2 * at + 1) = second;
}

static u32 zero_slot(const struct lu_tables *tables) { return tables->slots - 1; }

static void add_pivot(struct lane *lane, const struct lu_tables *tables, u32 pivot) {
    const struct links upper = links_of(tables->upper_rows, pivot), lower = links_of(tables->lower_columns, pivot);
    if (!count_of(upper) || !count_of(lower)) return;
    for (u32 at = 0; at < count_of(upper); at += 2)
        add_pair(lane, upper.first[at].slot, at + 1 < count_of(upper) ? upper.first[at + 1].slot : zero_slot(tables));
    for (const struct lu_link *at = lower.first; at < lower.end; at++)
        add_pair(lane, at->slot, tables->slots + at->other);
}

/* Gives each pivot to a lane that is free first, from the last, whose lists are longest. Returns the steps. */
static u32 deal_pivots(const struct lu_tables *tables, u32 count, struct lu_operation *operations) {
    struct lane lanes[MAX_TEAM];
    for (u32 at = 0; at < count; at++) lanes[at] = (struct lane){operations ? operations + at : nullptr, count, 0};
    u32 pivot = tables->rows;
    for (u32 pairs = 0; pivot; pairs++)
        for (struct lane *lane = lanes; lane < lanes + count; lane++)
            while (pivot && lane->pairs == pairs) add_pivot(lane, tables, --pivot);
    u32 steps = 0;
    for (struct lane *lane = lanes; lane < lanes + count; lane++) {
        while (lane->pairs % PAIRS) add_pair(lane, zero_slot(tables), zero_slot(tables));
        steps = max_u32(steps, lane->pairs / PAIRS);
    }
    return steps;
}

cprim_status cprim_lu_schedule_growth(const struct lu_tables *tables, u32 lanes, struct lu_schedule *schedule) {
    *schedule = (struct lu_schedule){.steps = deal_pivots(tables, lanes, nullptr), .lanes = lanes, .crews = 1};
    TRY(cprim_lu_allocate_steps(schedule));
    deal_pivots(tables, lanes, schedule->operations);
    return CPRIM_OK;
}
