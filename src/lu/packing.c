/* Packs a sequence of operations into steps, the most urgent first. */
#include "lu/lu.h"

#include <stdlib.h>
#include <string.h>

/* The latest times, in either direction, at which a cell was written and at which it was used at all. */
struct cell {
    u32 written, used;
};

static u32 first_read(const struct lu_sequence *sequence) { return sequence->streams ? right_of(0) : SCALE; }

/* The time that an operation must come after. */
static u32 latest_conflict(const struct lu_sequence *sequence, const struct cell *cells,
                           const struct lu_operation *operation) {
    u32 time = cells[operation->index[TARGET]].used;
    for (u32 which = first_read(sequence); which < OPERATION_INDICES; which += 1 + sequence->streams)
        if (operation->index[which] < INVERT_INDEX) time = max_u32(time, cells[operation->index[which]].written);
    return time;
}

static void note_time(const struct lu_sequence *sequence, struct cell *cells, const struct lu_operation *operation,
                      u32 time) {
    if (!sequence->writes) return;
    cells[operation->index[TARGET]] = (struct cell){time, time};
    for (u32 which = first_read(sequence); which < OPERATION_INDICES; which += 1 + sequence->streams)
        if (operation->index[which] < INVERT_INDEX)
            cells[operation->index[which]].used = max_u32(time, cells[operation->index[which]].used);
}

struct packing {
    struct cell *cells;
    u32 *times, *order; /* by operation */
    u32 *counts, *open; /* by time: its operations, and a time from there on that may have a free lane */
};

/* Orders the operations by the longest chain that waits for each, and returns the longest of all. */
static u32 order_by_urgency(const struct lu_sequence *sequence, const struct packing *packing) {
    u32 longest = 0;
    for (u32 at = sequence->count; at--;) {
        const u32 chain = latest_conflict(sequence, packing->cells, &sequence->operations[at]) + 1;
        note_time(sequence, packing->cells, &sequence->operations[at], chain);
        packing->times[at] = chain;
        packing->counts[chain - 1]++;
        longest = max_u32(longest, chain);
    }
    for (u32 chain = longest; chain--;) packing->counts[chain] += packing->counts[chain + 1];
    for (u32 at = 0; at < sequence->count; at++) packing->order[packing->counts[packing->times[at]]++] = at;
    memset(packing->counts, 0, (longest + 1) * sizeof *packing->counts);
    memset(packing->cells, 0, sequence->cells * sizeof *packing->cells);
    return longest;
}

/* Gives each operation in turn the first step that it may run in and that has a free lane. Returns the steps.
 * A result can be used `delay` steps later. */
static u32 assign_steps(const struct lu_sequence *sequence, const struct packing *packing, u32 lanes, u32 delay) {
    u32 steps = 0;
    for (const u32 *at = packing->order; at < packing->order + sequence->count; at++) {
        const u32 earliest = latest_conflict(sequence, packing->cells, &sequence->operations[*at]);
        u32 step = earliest;
        while (packing->counts[step] == lanes) step = max_u32(step + 1, packing->open[step]);
        packing->open[earliest] = step;
        packing->counts[step]++;
        packing->times[*at] = step;
        note_time(sequence, packing->cells, &sequence->operations[*at], step + delay);
        steps = max_u32(steps, step + 1);
    }
    return steps;
}

/* Neighbours of one kind let a whole warp skip the loads, or the division, that none of its lanes needs. */
enum { KINDS = 3 * (TERMS + 1) };

static u32 kind_of(const struct lu_operation *operation) {
    const u32 scale = operation->index[SCALE];
    u32 kind = (scale == INVERT_INDEX ? 0 : scale == NO_INDEX ? 2 : 1) * (TERMS + 1);
    for (u32 term = 0; term < TERMS; term++) kind += operation->index[left_of(term)] == NO_INDEX;
    return kind;
}

cprim_status cprim_lu_allocate_steps(struct lu_schedule *schedule) {
    const size_t bytes = operation_count(schedule) * sizeof *schedule->operations;
    schedule->operations = malloc(bytes);
    if (!schedule->operations) return NO_MEMORY_TO_ANALYSE;
    memset(schedule->operations, 0xff, bytes);
    return CPRIM_OK;
}

static cprim_status write_steps(const struct lu_sequence *sequence, const struct packing *packing,
                                struct lu_schedule *schedule) {
    TRY(cprim_lu_allocate_steps(schedule));
    memset(packing->counts, 0, (size_t)schedule->steps * schedule->crews * sizeof *packing->counts);
    u8 *const kinds = (u8 *)packing->order;
    for (u32 at = 0; at < sequence->count; at++) kinds[at] = (u8)kind_of(&sequence->operations[at]);
    for (u32 kind = 0; kind < KINDS; kind++)
        for (u32 at = 0; at < sequence->count; at++) {
            const size_t step = packing->times[at];
            if (kinds[at] == kind)
                schedule->operations[step * schedule->lanes / schedule->crews + packing->counts[step]++] =
                    sequence->operations[at];
        }
    return CPRIM_OK;
}

cprim_status cprim_lu_pack(const struct lu_sequence *sequence, struct lu_lane_range range,
                           struct lu_schedule *schedule) {
    const size_t room = (sequence->count + 1) * (size_t)sequence->crews;
    u32 *const words = calloc(4 * room, sizeof *words);
    struct cell *const cells = calloc(sequence->cells + 1, sizeof *cells);
    cprim_status status = words && cells ? CPRIM_OK : NO_MEMORY_TO_ANALYSE;
    if (status == CPRIM_OK) {
        const struct packing packing = {cells, words, words + room, words + 2 * room, words + 3 * room};
        const u64 longest = order_by_urgency(sequence, &packing);
        u32 lanes = range.least;
        while (lanes < range.most && longest * lanes < sequence->count) lanes *= 2;
        const u32 crews = min_u32(sequence->crews, lanes),
                  turns = assign_steps(sequence, &packing, lanes / crews, crews);
        *schedule = (struct lu_schedule){.steps = (u32)divide_up(turns, crews), .lanes = lanes, .crews = crews};
        status = write_steps(sequence, &packing, schedule);
    }
    free(words);
    free(cells);
    return status;
}
