/* The program that tests the growth of rows. One lane does all for a pivot, so the program needs no barriers. */
#include "lu/lu.h"

static u32 count_of(struct links links) { return (u32)(links.end - links.first); }

/* Writes a pivot's operations `stride` apart, unless `operation` is null, and returns their number. */
static u32 list_pivot(const struct lu_tables *tables, u32 pivot, struct lu_operation *operation, size_t stride) {
    const struct links upper = links_of(tables->upper_rows, pivot), lower = links_of(tables->lower_columns, pivot);
    if (!count_of(upper) || !count_of(lower)) return 0;
    const u32 of_size = (u32)divide_up(count_of(upper), 2 * TERMS), of_gains = (u32)divide_up(count_of(lower), TERMS);
    const u32 zero = tables->slots - 1;
    for (u32 at = 0; operation && at < of_size * 2 * TERMS; at++) {
        u32 *const index = operation[at / (2 * TERMS) * stride].index;
        index[TARGET] = at < 2 * TERMS ? STARTS_SIZE : ADDS_TO_SIZE;
        index[left_of(0) + at % (2 * TERMS)] = at < count_of(upper) ? upper.first[at].slot : zero;
    }
    for (u32 at = 0; operation && at < of_gains * TERMS; at++) {
        u32 *const index = operation[(of_size + at / TERMS) * stride].index;
        index[TARGET] = TESTS_GAINS;
        index[left_of(at % TERMS)] = at < count_of(lower) ? lower.first[at].slot : zero;
        index[right_of(at % TERMS)] = at < count_of(lower) ? tables->slots + lower.first[at].other : zero;
    }
    return of_size + of_gains;
}

/* Gives each pivot to a lane that is free first, from the last, whose lists are longest. Returns the steps. */
static u32 deal_pivots(const struct lu_tables *tables, u32 lanes, struct lu_operation *operations) {
    u32 ends[MAX_TEAM] = {}, steps = 0;
    size_t place = 0;
    for (u32 pivot = tables->rows; pivot--;) {
        while (ends[place % lanes] > place / lanes) place++;
        ends[place % lanes] += list_pivot(tables, pivot, operations ? operations + place : nullptr, lanes);
        steps = max_u32(steps, ends[place % lanes]);
    }
    return steps;
}

cprim_status cprim_lu_schedule_growth(const struct lu_tables *tables, u32 lanes, struct lu_schedule *schedule) {
    *schedule = (struct lu_schedule){.steps = deal_pivots(tables, lanes, nullptr), .lanes = lanes, .crews = 1};
    TRY(cprim_lu_allocate_steps(schedule));
    deal_pivots(tables, lanes, schedule->operations);
    return CPRIM_OK;
}
