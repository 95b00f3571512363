/* Exact selection and stable sorting of candidates, by partitions that pack a vector at a time. */
#ifndef CPRIM_TOPK_CPU_SELECT_H
#define CPRIM_TOPK_CPU_SELECT_H

#include "topk/cpu/lanes.h"

/* A leaf is small enough to compare every key with every other in registers. */
#define LEAF_VECTORS 4
#define LEAF_KEYS (LEAF_VECTORS * LANES)
#define PIVOT_SAMPLES (LANES < 8 ? 8 : LANES)

/* Every array of keys or positions may be read and written this far past its end. */
#define PADDING LEAF_KEYS

struct candidates {
    lane_t *keys, *positions;
};

struct selector {
    struct candidates spare; /* as long as any list */
    i64 sampled_pivot_depth;
};

HOT void count_better_in(const lane_t *keys, i64 count, lanes_t *better, int vectors) {
    lanes_t own[LEAF_VECTORS], counts[LEAF_VECTORS];
    for (int at = 0; at < vectors; at++) own[at] = load(keys + at * LANES), counts[at] = splat(0);
#pragma GCC unroll 1
    for (i64 other = 0; other < count; other++)
        for (int at = 0; at < vectors; at++) counts[at] = count_if_greater(counts[at], splat(keys[other]), own[at]);
    for (int at = 0; at < vectors; at++) better[at] = counts[at];
}

/* For each key of a leaf, how many are greater. */
HOT void count_better(const lane_t *keys, i64 count, lanes_t *better) {
    if (count <= LANES)
        count_better_in(keys, count, better, 1);
    else if (count <= 2 * LANES)
        count_better_in(keys, count, better, 2);
    else if (count <= 3 * LANES)
        count_better_in(keys, count, better, 3);
    else
        count_better_in(keys, count, better, LEAF_VECTORS);
}

static lane_t kth_of_leaf(const lane_t *keys, i64 count, i64 k) {
    lanes_t better[LEAF_VECTORS], least = splat(LANE_MAX);
    count_better(keys, count, better);
    for (i64 at = 0; at < count; at += LANES) {
        const lanes_t own = if_greater(splat((lane_t)(count - at)), lane_numbers(), load(keys + at), least);
        least = if_greater(splat((lane_t)k), better[at / LANES], lesser(least, own), least);
    }
    return least_lane(least);
}

static lane_t middle_of_range(const lane_t *keys, i64 count) {
    lane_t low = LANE_MAX, high = LANE_MIN;
    for (i64 at = 0; at < count; at++) {
        low = keys[at] < low ? keys[at] : low;
        high = keys[at] > high ? keys[at] : high;
    }
    return low + (lane_t)(((unsigned_lane_t)high - (unsigned_lane_t)low) / 2);
}

/* A value near the k-th best key, and within the range of the keys. */
static lane_t choose_pivot(const struct selector *selector, const lane_t *keys, i64 count, i64 k, i64 depth) {
    if (depth >= selector->sampled_pivot_depth) return middle_of_range(keys, count);
    lane_t samples[LEAF_KEYS];
    const i64 step = count / PIVOT_SAMPLES;
    for (i64 at = 0; at < PIVOT_SAMPLES; at++) samples[at] = keys[at * step + step / 2];
    /* Leaning toward the middle leaves the k-th in the smaller side. */
    return kth_of_leaf(samples, PIVOT_SAMPLES, 2 + (k - 1) * (PIVOT_SAMPLES - 2) / count);
}

/* The k-th greatest key, for k from 1 to count. Leaves `keys` as they are. */
static lane_t kth_key(const struct selector *selector, const lane_t *keys, i64 count, i64 k) {
    lane_t *const above = selector->spare.keys, *const below = selector->spare.positions;
    for (i64 depth = 0; count > LEAF_KEYS; depth++) {
        const lane_t pivot = choose_pivot(selector, keys, count, k, depth);
        i64 above_count = 0, below_count = 0;
        for (i64 at = 0; at < count; at += LANES) { /* packing never overtakes reading, so `keys` may be either side */
            const lanes_t own = load(keys + at);
            const u32 valid = first_lanes(count - at);
            const u32 is_above = greater_mask(own, splat(pivot)) & valid,
                      is_below = greater_mask(splat(pivot), own) & valid;
            store_packed(above + above_count, is_above, own);
            store_packed(below + below_count, is_below, own);
            above_count += count_lanes(is_above);
            below_count += count_lanes(is_below);
        }
        if (k <= above_count) {
            keys = above, count = above_count;
        } else if (k > count - below_count) {
            k -= count - below_count;
            keys = below, count = below_count;
        } else {
            return pivot;
        }
    }
    return kth_of_leaf(keys, count, k);
}

HOT i64 append_lanes(struct candidates list, i64 count, u32 mask, lanes_t keys, lanes_t positions) {
    store_packed(list.keys + count, mask, keys);
    store_packed(list.positions + count, mask, positions);
    return count + count_lanes(mask);
}

/* Keeps the k best in their order, the earlier among equals, and returns the worst key kept. */
static lane_t keep_best(const struct selector *selector, struct candidates list, i64 count, i64 k) {
    const lane_t kth = kth_key(selector, list.keys, count, k);
    i64 ties = k, kept = 0;
    for (i64 at = 0; at < count; at += LANES)
        ties -= count_lanes(greater_mask(load(list.keys + at), splat(kth)) & first_lanes(count - at));
    for (i64 at = 0; at < count; at += LANES) {
        const lanes_t keys = load(list.keys + at);
        const u32 valid = first_lanes(count - at), is_better = greater_mask(keys, splat(kth)) & valid;
        u32 is_tie = (at_least_mask(keys, splat(kth)) & ~is_better) & (ties ? valid : 0);
        while (count_lanes(is_tie) > ties) is_tie &= ~(0x80000000U >> __builtin_clz(is_tie));
        ties -= count_lanes(is_tie);
        kept = append_lanes(list, kept, is_better | is_tie, keys, load(list.positions + at));
    }
    return kth;
}

/* Moves the candidates above `pivot` to the front, and returns their number. Both sides keep their order. */
static i64 partition(const struct selector *selector, struct candidates list, i64 count, lane_t pivot) {
    const struct candidates spare = selector->spare;
    const lanes_t next_keys = load(list.keys + count), next_positions = load(list.positions + count);
    i64 front = 0, back = 0;
    for (i64 at = 0; at < count; at += LANES) {
        const lanes_t keys = load(list.keys + at), positions = load(list.positions + at);
        const u32 valid = first_lanes(count - at), is_above = greater_mask(keys, splat(pivot)) & valid;
        front = append_lanes(list, front, is_above, keys, positions);
        back = append_lanes(spare, back, is_above ^ valid, keys, positions);
    }
    for (i64 at = 0; at < back; at += LANES) {
        store(list.keys + front + at, load(spare.keys + at));
        store(list.positions + front + at, load(spare.positions + at));
    }
    /* Whole vectors ran over into the next list. */
    store(list.keys + count, next_keys);
    store(list.positions + count, next_positions);
    return front;
}

/* Packs the candidates that fewer than k others beat into `kept`, which may be the leaf itself, and returns their
 * number. Each one's key becomes minus the number that beat it, which gives the same order. */
HOT i64 thin_leaf(struct candidates leaf, i64 count, i64 k, struct candidates kept) {
    lanes_t better[LEAF_VECTORS];
    count_better(leaf.keys, count, better);
    i64 kept_count = 0;
    for (i64 at = 0; at < count; at += LANES) {
        const u32 mask = greater_mask(splat((lane_t)min_i64(k, count)), better[at / LANES]) & first_lanes(count - at);
        kept_count = append_lanes(kept, kept_count, mask, -better[at / LANES], load(leaf.positions + at));
    }
    return kept_count;
}

static void sort_leaf(const struct selector *selector, struct candidates leaf, i64 count, i64 end) {
    const struct candidates kept = selector->spare;
    count = thin_leaf(leaf, count, end, kept);
    u64 filled = 0; /* equal keys take consecutive slots, by rising position */
    for (i64 at = 0; at < count; at++) {
        const u64 slot = ~filled & (filled + ((u64)1 << -kept.keys[at]));
        leaf.positions[__builtin_ctzll(slot)] = kept.positions[at];
        filled |= slot;
    }
}

/* Puts into slots `first` to `end` the positions that a stable sort, best first, would put there. Spoils the keys. */
/* NOLINTNEXTLINE(misc-no-recursion): choose_pivot bounds the depth */
static void sort_slots(const struct selector *selector, struct candidates list, i64 count, i64 first, i64 end,
                       i64 depth) {
    for (; first < count && end > 0; depth++) {
        if (count <= LEAF_KEYS) {
            sort_leaf(selector, list, count, end);
            return;
        }
        const lane_t pivot = choose_pivot(selector, list.keys, count, first > 0 ? first + 1 : count / 2, depth);
        i64 done = partition(selector, list, count, pivot);
        if (done)
            sort_slots(selector, list, done, first, end, depth + 1);
        else /* the pivot is the best key, and its equals are in order already */
            done = pivot == LANE_MIN ? count : partition(selector, list, count, pivot - 1);
        list = (struct candidates){list.keys + done, list.positions + done};
        count -= done, first -= done, end -= done;
    }
}

#endif
