/* The stable sort of one tile: it finds each item's place, and moves nothing.
 *
 * An item lies in a bin, which is a stretch of places, and its tag is how far along that stretch it belongs, as a
 * fraction. Multiplying the tag by the bin's length gives a finer bin and a finer tag. Segments are the first bins.
 * Even keys need one such round to leave a few items in each bin, which then compare their tags. Uneven keys take more
 * rounds, each of which fits its bins to their density. */
#ifndef CPRIM_SORT_KERNELS_PLACES_H
#define CPRIM_SORT_KERNELS_PLACES_H

#include "sort/kernels/items.h"

#define CROWD 16           /* a bin with more items is split again */
#define THRONG (TILE / 24) /* and one with more than this is taken to hold ties */
#define ARRIVAL_BIT 24
#define USUAL_BIN 5 /* so many comparisons are made without a branch */
static_assert(TILE < 1 << 15, "places fit half a word, and shared_next does not wrap");
static_assert(ITEMS % 2, "threads scan their bins without bank conflicts");

struct __attribute__((aligned(16))) places_shared {
    u32 bins[TILE];
    union {
        bits_t tags[TILE];
        u32 words[TILE + 2];
        word_t values[TILE];
        bits_t windows[TILE + THREADS]; /* see tidy.h */
    };
    u32 fullest; /* the length of the longest bin */
};

/* Items keep their bins as offsets in bytes. The compiler would keep both those and the numbers. */
FN u32 bin_offset(u32 number) { return pinned_word(number * (u32)sizeof(u32)); }
FN u32 *bin_at(struct places_shared *shared, u32 offset) { return (u32 *)((char *)shared->bins + offset); }

/* A barrier must follow. */
FN void clear_bins(struct places_shared *shared) {
    const struct vector zeros = {{0}};
    UNROLL
    for (u32 at = 0; at < TILE / 4; at += THREADS)
        if (at + thread_index() < TILE / 4) ((struct vector *)shared->bins)[at + thread_index()] = zeros;
    if (thread_index() == 0) shared->fullest = 0;
}

/* Splits tag x length + extra into a new tag and, which it returns, a finer bin's number within the old one. */
FN u32 refine(bits_t *tag, u32 length, rank_t extra) {
    const rank_t product = (rank_t)*tag * length + extra;
    *tag = (bits_t)product;
    return (u32)(product >> KEY_BITS);
}

/* Leaves each bin's start in shared memory with its length above, and returns the longest length. These atomics return
 * nothing, so the hardware merges those on one bin. */
FN u32 measure_bins(struct team *team, struct places_shared *shared, const u32 *bins) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) shared_add(bin_at(shared, bins[item]), 1);
    block_sync();

    u32 *const own = shared->bins + thread_index() * ITEMS, counts[ITEMS], sum = 0, fullest = 0;
    UNROLL
    for (u32 at = 0; at < ITEMS; at++) {
        counts[at] = own[at];
        sum += counts[at];
        fullest = max_u32(fullest, counts[at]);
    }
    u32 start = team_exclusive_sum(team, sum, &sum);
    UNROLL
    for (u32 at = 0; at < ITEMS; at++) {
        own[at] = halves(start, counts[at]);
        start += counts[at];
    }
    NO_UNROLL
    for (u32 at = 0; fullest > CROWD && at < ITEMS; at++) { /* for zoom_in */
        if (high_half(own[at]) <= CROWD) continue;
        shared->words[low_half(own[at])] = ~0u;
        shared->words[low_half(own[at]) + 1] = 0;
    }
    fullest = warp_max(fullest);
    if (lane_index() == 0) shared_max(&shared->fullest, fullest);
    block_sync();
    return shared->fullest;
}

FN u32 top_word(bits_t tag) { return (u32)(tag >> (KEY_BITS - 32)); }

/* A crowded bin keeps the range of its tags' top words in its first two places. */
FN void widen_bin(struct places_shared *shared, u32 stretch, u32 low, u32 high) {
    shared_min(&shared->words[low_half(stretch)], low);
    shared_max(&shared->words[low_half(stretch) + 1], high);
}

/* Stretches the tags of each crowded bin over the whole range: those of equal keys differ only in their last bits, and
 * would take many rounds to come apart. Says whether any of this thread's bins has different tags. */
FN bool zoom_in(struct places_shared *shared, bits_t *tags, const u32 *bins) {
    u32 first = 0, low = ~0u, high = 0; /* the thread's first crowded bin is likely to be one that all lanes want */
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 stretch = *bin_at(shared, bins[item]), top = top_word(tags[item]);
        const bool crowded = high_half(stretch) > CROWD;
        first = crowded && !first ? stretch : first;
        low = stretch == first ? min_u32(low, top) : low;
        high = stretch == first ? max_u32(high, top) : high;
        if (crowded && stretch != first) widen_bin(shared, stretch, top, top);
    }
    if (first) widen_bin(shared, first, low, high);
    block_sync();
    bits_t left = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 stretch = *bin_at(shared, bins[item]);
        const bool crowded = high_half(stretch) > CROWD;
        low = crowded ? shared->words[low_half(stretch)] : 0;
        high = crowded ? shared->words[low_half(stretch) + 1] : ~0u;
        tags[item] = (tags[item] - ((bits_t)low << (KEY_BITS - 32))) << leading_zeros(high - low) % KEY_BITS;
        left |= crowded ? tags[item] : 0;
    }
    return left != 0;
}

/* Turns bins into places: each item counts the lesser tags in its bin. Above a bin's length goes how many have come. */
FN void compare_in_bins(struct places_shared *shared, const bits_t *tags, u32 *spots) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) spots[item] = shared_add(bin_at(shared, spots[item]), 1 << ARRIVAL_BIT);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 slot = low_half(spots[item]) + (spots[item] >> ARRIVAL_BIT);
        spots[item] = pinned_word(spots[item] % (1 << ARRIVAL_BIT));
        if (high_half(spots[item]) > 1) shared->tags[slot] = tags[item];
    }
    block_sync();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 stretch = pinned_word(spots[item]), start = low_half(stretch);
        const bits_t *const bin = (const bits_t *)((char *)shared->tags + pinned_word(start * sizeof(bits_t)));
        u32 not_less = 0, other = 0;
        UNROLL
        for (; other < USUAL_BIN; other++) {
            const bool present = stretch >= halves(0, other ? other + 1 : 2);
            not_less = add_key_at_least(not_less, 1, present ? bin[other] : tags[item], tags[item]);
        }
        NO_UNROLL
        for (; other < high_half(stretch); other++) not_less = add_key_at_least(not_less, 1, bin[other], tags[item]);
        spots[item] = start + other - not_less;
    }
}

/* The start and length of a bin. */
struct stretch {
    u32 start, length;
};

/* The includer says which segment an item of its tile is in. */
FN struct stretch segment_of(const struct places_shared *shared, const struct tile *tile, u32 item);

/* `tags` come in as keys. Leaves the bins measured, and returns the length of the longest whose items differ, which is
 * at most CROWD. Positions past the tile's end keep their places. */
FN u32 find_bins(struct team *team, struct places_shared *shared, const struct tile *tile, bool bare, bits_t *tags,
                 u32 *bins) {
    struct key_range range = no_keys();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) include_key(&range, tags[item]);
    clear_bins(shared);
    range = block_key_range(team, range);

    /* Each key gets an equal share of the range of tags, in which its items lie by position. So only those of bare
     * keys, whose positions do not matter, can tie. */
    const bits_t width = range.high - range.low, share = width > BEST_KEY / 2 ? 1 : BEST_KEY / (width + 1);
    const rank_t step = bare && width ? 0 : share;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const struct stretch segment = segment_of(shared, tile, item);
        const u32 position = tile_position(item);
        tags[item] = (tags[item] - range.low) * share;
        const u32 bin = segment.start + refine(&tags[item], segment.length, step * (position - segment.start));
        bins[item] = bin_offset(holds_item(item, tile->count) ? bin : position);
    }
    NO_UNROLL
    for (bool again = false;; again = true) {
        const u32 fullest = measure_bins(team, shared, bins);
        if (fullest <= CROWD) return fullest;
        if (again || fullest > THRONG) {
            const bool differ = zoom_in(shared, tags, bins);
            if (bare && !block_sync_any(differ)) return CROWD;
        }
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) {
            const u32 stretch = *bin_at(shared, bins[item]);
            bins[item] = bin_offset(low_half(stretch) + refine(&tags[item], high_half(stretch), 0));
        }
        block_sync();
        clear_bins(shared);
        block_sync();
    }
}

#endif
