/* The state of one block of radix.c. What all its threads agree on is in shared memory, which spares their registers.
 */
#ifndef CPRIM_TOPK_KERNELS_SEARCH_H
#define CPRIM_TOPK_KERNELS_SEARCH_H

#include "topk/kernels/share.h"

#define BATCH_ITEMS (LOADS * WARP)

/* Bin 0 has a range's best keys. A bin for the items below it is quicker than a branch. */
#define ABOVE RADIX_BINS
#define BELOW (RADIX_BINS + 1)

#if COUNT_BYTES == 8
typedef u64 count_t;

FN void add_to_count(count_t *count, u32 amount) { global_fetch_add_64(count, amount); }

/* Sums of up to 2^52, from two 32-bit ones. */
FN count_t exclusive_count(struct team *team, count_t value, count_t *total) {
    const u32 low_bits = 20;
    u32 low_total = 0, high_total = 0;
    const u32 low = team_exclusive_sum(team, (u32)value & ((1u << low_bits) - 1), &low_total);
    const u32 high = team_exclusive_sum(team, (u32)(value >> low_bits), &high_total);
    *total = ((u64)high_total << low_bits) + low_total;
    return ((u64)high << low_bits) + low;
}
#else
typedef u32 count_t;

FN void add_to_count(count_t *count, u32 amount) { global_fetch_add(count, amount); }
FN count_t exclusive_count(struct team *team, count_t value, count_t *total) {
    return team_exclusive_sum(team, value, total);
}
#endif

struct tally {
    count_t better, tied;
};

/* Both ends are included. */
struct key_range {
    bits_t low, high;
};

/* The keys that hold the k-th best item. `before` items are better, and `through` reach the lowest of them. */
struct cut {
    struct key_range keys;
    count_t before, through;
};

#define UNKNOWN_COUNT (~(count_t)0)

struct radix_shared {
    u32 bins[BELOW + 1];
    u16 lines[TEAM_WARPS][BATCH_ITEMS];
    struct team_slots team;
    struct topk_row row;
    i64 slot, state; /* see struct share */
    struct cut cut;
    struct key_range listed;              /* empty if there are no lists */
    struct tally tallies[TEAM_WARPS + 1]; /* of a row in one part */
    u32 stretch_length, ticket;
};
static_assert(sizeof(struct radix_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

struct search {
    const struct radix_params *params;
    struct radix_shared *shared;
    struct team team;
    u32 parts;
    count_t winners; /* k, or fewer where the row has fewer items */
};

FN bool is_alone(const struct search *search) { return search->parts == 1; }

FN struct radix_progress *row_progress(const struct search *search) {
    return (struct radix_progress *)(search->params->states +
                                     search->shared->state * RADIX_STATE_BYTES(ITEM_BYTES, COUNT_BYTES));
}

FN count_t *row_histogram(const struct search *search, u32 step) {
    return (count_t *)(row_progress(search) + 1) + (u64)step * RADIX_COUNTS;
}

FN i64 part_number(const struct search *search, u32 part) { return search->shared->slot + part; }

FN bool is_absent(const struct search *search, i64 position) {
    return HAS_IDS && id_at(&search->params->problem, &search->shared->row, position) == -1;
}

FN i64 item_stride(const struct search *search) { return STRIDED ? search->params->problem.item.in : 1; }

#endif
