/* Shared memory serves a few lanes at a time, in as many turns as they need different slots from one bank. The lanes of
 * a step are interchangeable, and so are the two factors of a term, which leaves room to avoid most extra turns. */
#include "lu/lu.h"

#include <string.h>

enum { MAX_BANKS = 16 };

/* One of an operation's loads, over the lanes that are served together. */
struct load {
    u32 last_slots[MAX_BANKS];
    u8 slot_counts[MAX_BANKS], turns;
};

static bool is_new(const struct load *load, u32 slot, u32 bank) {
    return slot < INVERT_INDEX && (!load->slot_counts[bank] || load->last_slots[bank] != slot);
}

static u32 extra_turn(const struct load *load, u32 slot, u32 banks) {
    const u32 bank = slot & (banks - 1);
    return load->turns && load->slot_counts[bank] == load->turns && is_new(load, slot, bank);
}

static void add_slot(struct load *load, u32 slot, u32 banks) {
    const u32 bank = slot & (banks - 1);
    if (!is_new(load, slot, bank)) return;
    load->last_slots[bank] = slot;
    load->turns = (u8)max_u32(load->turns, ++load->slot_counts[bank]);
}

/* Also turns each term the cheaper way round. */
static u32 extra_turns(const struct load *loads, struct lu_operation *operation, u32 banks) {
    u32 *const index = operation->index;
    u32 turns = 2 * extra_turn(&loads[TARGET], index[TARGET], banks) + extra_turn(&loads[SCALE], index[SCALE], banks);
    for (u32 term = 0; term < TERMS; term++) {
        const struct load *const first = &loads[left_of(term)], *const second = &loads[right_of(term)];
        const u32 left = index[left_of(term)], right = index[right_of(term)];
        const u32 kept = extra_turn(first, left, banks) + extra_turn(second, right, banks);
        const u32 swapped = extra_turn(first, right, banks) + extra_turn(second, left, banks);
        index[left_of(term)] = swapped < kept ? right : left;
        index[right_of(term)] = swapped < kept ? left : right;
        turns += min_u32(kept, swapped);
    }
    return turns;
}

static void spread_step(struct lu_operation *operations, u32 count, u32 banks, u32 window) {
    struct load loads[OPERATION_INDICES];
    for (u32 lane = 0; lane < count; lane++) {
        if (lane % banks == 0) memset(loads, 0, sizeof loads);
        u32 best = lane, fewest = NO_INDEX;
        for (u32 other = lane; fewest && other < min_u32(count, lane + window); other++) {
            const u32 turns = extra_turns(loads, &operations[other], banks);
            if (turns < fewest) best = other;
            fewest = min_u32(fewest, turns);
        }
        const struct lu_operation chosen = operations[best];
        memmove(operations + lane + 1, operations + lane, (best - lane) * sizeof *operations);
        operations[lane] = chosen;
        for (u32 which = 0; which < OPERATION_INDICES; which++) add_slot(&loads[which], chosen.index[which], banks);
    }
}

void cprim_lu_spread_over_banks(const struct lu_schedule *schedule, u32 banks, u32 window) {
    for (size_t step = 0; step < schedule->steps; step++) {
        struct lu_operation *const operations = schedule->operations + step * schedule->lanes;
        u32 count = 0;
        while (count < schedule->lanes && operations[count].index[TARGET] != NO_INDEX) count++;
        spread_step(operations, count, min_u32(banks, MAX_BANKS), window);
    }
}
