/* Shared memory serves a few lanes at a time, in as many turns as they need different slots from one bank. The lanes of
 * a step are interchangeable, and so are the two factors of a term and the places of absent terms. That leaves room to
 * fill most turns. */
#include "lu/lu.h"

#include <string.h>

enum { MAX_BANKS = 16, LIST_WINDOW = 24, TARGET_ACCESSES = 2 /* read and written */ };

/* One of an operation's loads, over the lanes that are served together. */
struct load {
    u32 last_slots[MAX_BANKS];
    u8 slot_counts[MAX_BANKS], turns;
};

static bool is_new(const struct load *load, u32 slot, u32 bank) {
    return !load->slot_counts[bank] || load->last_slots[bank] != slot;
}

/* A further turn costs a lane for each bank, and a slot fills one of those. */
static int waste_of(const struct load *load, u32 slot, u32 banks) {
    const u32 bank = slot & (banks - 1);
    if (slot >= INVERT_INDEX) return 0;
    return (load->slot_counts[bank] == load->turns && is_new(load, slot, bank) ? (int)banks : 0) - 1;
}

static void add_slot(struct load *load, u32 slot, u32 banks) {
    const u32 bank = slot & (banks - 1);
    if (slot >= INVERT_INDEX || !is_new(load, slot, bank)) return;
    load->last_slots[bank] = slot;
    load->turns = (u8)max_u32(load->turns, ++load->slot_counts[bank]);
}

struct choice {
    struct lu_operation operation;
    int waste;
};

/* Puts the terms in the places that the bits of `places` name, in their order, and each the cheaper way round. */
static struct choice placed(const struct load *loads, const struct lu_operation *operation, u32 places, u32 banks) {
    struct choice choice = {*operation, 0};
    for (u32 place = 0, term = 0; place < TERMS; place++) {
        u32 *const left = &choice.operation.index[left_of(place)], *const right = left + 1;
        *left = *right = NO_INDEX;
        if (!(places >> place & 1)) continue;
        const struct load *const first = &loads[left_of(place)], *const second = &loads[right_of(place)];
        const u32 a = operation->index[left_of(term)], b = operation->index[right_of(term++)];
        const int kept = waste_of(first, a, banks) + waste_of(second, b, banks);
        const int swapped = waste_of(first, b, banks) + waste_of(second, a, banks);
        *left = swapped < kept ? b : a;
        *right = swapped < kept ? a : b;
        choice.waste += swapped < kept ? swapped : kept;
    }
    return choice;
}

/* Whether it improved `best`. */
static bool try_operation(const struct load *loads, const struct lu_operation *operation, u32 banks,
                          struct choice *best) {
    const int fixed = TARGET_ACCESSES * waste_of(&loads[TARGET], operation->index[TARGET], banks) +
                      waste_of(&loads[SCALE], operation->index[SCALE], banks),
              before = best->waste;
    int terms = 0;
    while (terms < TERMS && operation->index[left_of(terms)] != NO_INDEX) terms++;
    for (u32 places = (1 << terms) - 1; places < 1 << TERMS && fixed - 2 * terms < best->waste; places++) {
        if (__builtin_popcount(places) != terms) continue;
        struct choice choice = placed(loads, operation, places, banks);
        choice.waste += fixed;
        if (choice.waste < best->waste) *best = choice;
    }
    return best->waste < before;
}

static void spread_step(struct lu_operation *operations, u32 count, u32 banks, u32 window) {
    struct load loads[OPERATION_INDICES];
    for (u32 lane = 0; lane < count; lane++) {
        if (lane % banks == 0) memset(loads, 0, sizeof loads);
        struct choice best = {.waste = 1 << 30};
        u32 chosen = lane;
        for (u32 other = lane; other < min_u32(count, lane + (lane % banks ? window : 1)); other++)
            if (try_operation(loads, &operations[other], banks, &best)) chosen = other;
        memmove(operations + lane + 1, operations + lane, (chosen - lane) * sizeof *operations);
        operations[lane] = best.operation;
        for (u32 which = 0; which < OPERATION_INDICES; which++)
            add_slot(&loads[which], best.operation.index[which], banks);
    }
}

void cprim_lu_spread_over_banks(const struct lu_schedule *schedule, u32 banks, u32 window) {
    const u32 lanes = schedule->lanes / schedule->crews;
    for (size_t turn = 0; turn < (size_t)schedule->steps * schedule->crews; turn++) {
        struct lu_operation *const operations = schedule->operations + turn * lanes;
        u32 count = 0;
        while (count < lanes && operations[count].index[TARGET] != NO_INDEX) count++;
        spread_step(operations, count, min_u32(banks, MAX_BANKS), window);
    }
}

/* What is left of a lane's list in the test of growth. An item is a multiplier with its cell, or one entry of U. */
struct list {
    struct lu_operation *operations;
    u32 lanes, slots, first;
};

static u32 *index_at(struct list list, u32 at) { return index_in_lane(list.operations, list.lanes, at); }

/* The indices in the item at a place, or 0 past the lane's end. */
static u32 item_size(struct list list, u32 at) {
    const u32 second = *index_at(list, at | 1);
    return second == NO_INDEX ? 0 : second >= list.slots ? 2 : 1;
}

/* Swaps the best item to the front. */
static void choose_from_list(struct list list, struct load *loads, u32 banks) {
    const u32 size = item_size(list, list.first);
    u32 best = list.first;
    int least = 1 << 30;
    for (u32 at = best; at < list.first + LIST_WINDOW * size && item_size(list, at) == size; at += size) {
        int waste = 0;
        for (u32 part = 0; part < size; part++) waste += waste_of(&loads[part], *index_at(list, at + part), banks);
        if (waste < least) best = at;
        if (waste < least) least = waste;
    }
    for (u32 part = 0; part < size; part++) {
        const u32 slot = *index_at(list, best + part);
        *index_at(list, best + part) = *index_at(list, list.first + part);
        *index_at(list, list.first + part) = slot;
        add_slot(&loads[part], slot, banks);
    }
}

void cprim_lu_spread_lists_over_banks(const struct lu_schedule *schedule, u32 slots, u32 banks) {
    banks = min_u32(banks, MAX_BANKS);
    struct load loads[OPERATION_INDICES];
    for (size_t at = 0; at < (size_t)schedule->steps * schedule->lanes; at++) {
        if (at % (2 * banks) == 0) memset(loads, 0, sizeof loads); /* it reads half of each value */
        struct list list = {schedule->operations + at, schedule->lanes, slots, 0};
        for (; list.first < OPERATION_INDICES && item_size(list, list.first); list.first += item_size(list, list.first))
            choose_from_list(list, loads + list.first, banks);
    }
}
