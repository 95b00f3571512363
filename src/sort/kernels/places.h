/* The stable sort of one tile: it finds each item's place, and moves nothing.
 *
 * An item lies in a bin, which is a stretch of places, and its tag is how far along that stretch it belongs, as a
 * fraction. Multiplying the tag by the bin's length gives a finer bin and a finer tag. Segments are the first bins.
 * Even keys need one such round to leave a few items in each bin, which then compare their tags. Uneven keys take more
 * rounds, each of which fits its bins to their density. */
#ifndef CPRIM_SORT_KERNELS_PLACES_H
#define CPRIM_SORT_KERNELS_PLACES_H

#include "sort/kernels/items.h"

#define CROWD 16    /* a bin with more items is split again */
#define USUAL_BIN 5 /* so many comparisons are made without a branch */
STATIC_ASSERT(TILE < 1 << 16, "places fit half a word");
STATIC_ASSERT(ITEMS % 2, "threads scan their bins without bank conflicts");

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

/* Adds to each bin its item's number among those in it, and leaves each bin's stretch in shared memory. Returns the
 * length of the longest. */
FN u32 fill_bins(struct team *team, struct places_shared *shared, u32 *spots) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) spots[item] = halves(spots[item], shared_next(&shared->bins[spots[item]]));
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
    fullest = warp_max(fullest);
    if (lane_index() == 0) shared_max(&shared->fullest, fullest);
    block_sync();
    return shared->fullest;
}

/* Stretches the tags of each crowded bin over the whole range. Those of equal keys differ only in their last bits, and
 * would take many rounds to come apart. A bin keeps the range of its tags' top words in its first two places. */
FN void zoom_in(struct places_shared *shared, bits_t *tags, const u32 *spots) {
    UNROLL
    for (u32 step = 0; step < 3; step++) {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) {
            const u32 stretch = shared->bins[low_half(spots[item])], top = (u32)(tags[item] >> (KEY_BITS - 32));
            if (high_half(stretch) <= CROWD) continue;
            u32 *const ends = shared->words + low_half(stretch);
            if (step == 0 && high_half(spots[item]) < 2) ends[high_half(spots[item])] = top;
            if (step == 1) shared_min(&ends[0], top);
            if (step == 1) shared_max(&ends[1], top);
            if (step == 2)
                tags[item] = (tags[item] - ((bits_t)ends[0] << (KEY_BITS - 32))) << leading_zeros(ends[1] - ends[0]);
        }
        if (step < 2) block_sync();
    }
}

/* Whether every crowded bin holds one tag alone. */
FN bool crowds_are_ties(struct places_shared *shared, const bits_t *tags, const u32 *spots) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
        if (high_half(spots[item]) == CROWD) shared->tags[low_half(spots[item])] = tags[item];
    block_sync();
    bool differs = false;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 bin = low_half(spots[item]);
        differs |= (high_half(shared->bins[bin]) > CROWD ? shared->tags[bin] : tags[item]) != tags[item];
    }
    return !block_sync_any(differs);
}

/* Turns spots into places: each item counts the lesser tags in its bin. */
FN void compare_in_bins(struct places_shared *shared, const bits_t *tags, u32 *spots) {
    u32 stretches[ITEMS];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) stretches[item] = shared->bins[low_half(spots[item])];
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        if (high_half(stretches[item]) > 1)
            shared->tags[low_half(stretches[item]) + high_half(spots[item])] = tags[item];
    }
    block_sync();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 stretch = stretches[item], start = low_half(stretch);
        const bits_t *const bin = (const bits_t *)((char *)shared->tags + pinned_word(start * sizeof(bits_t)));
        u32 not_less = 0;
        UNROLL
        for (u32 other = 0; other < USUAL_BIN; other++) {
            const bool present = stretch >= halves(0, other ? other + 1 : 2);
            not_less = add_key_at_least(not_less, 1, present ? bin[other] : tags[item], tags[item]);
        }
        u32 place = start + USUAL_BIN - not_less;
        NO_UNROLL
        for (u32 other = USUAL_BIN; stretch >= halves(0, other + 1); other++) place += bin[other] < tags[item];
        spots[item] = place;
    }
}

/* The start and length of a bin. */
struct stretch {
    u32 start, length;
};

/* The includer says which segment an item of its tile is in. */
FN struct stretch segment_of(const struct places_shared *shared, const struct tile *tile, u32 item);

/* `tags` come in as keys. Leaves `spots` as fill_bins does, and returns the length of the longest bin that is not yet
 * in order, which is at most CROWD. Positions past the tile's end keep their places. */
FN u32 find_bins(struct team *team, struct places_shared *shared, const struct tile *tile, bool bare, bits_t *tags,
                 u32 *spots) {
    struct key_range range = no_keys();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) include_key(&range, tags[item]);
    clear_bins(shared);
    range = block_key_range(team, range);

    /* Each key gets an equal share of the range of tags, in which its items lie by position. So only those of bare
     * keys, whose positions do not matter, can tie. */
    const bits_t width = range.high - range.low, share = width > BEST_KEY / 2 ? 1 : BEST_KEY / (width + 1);
    const rank_t step = bare ? 0 : share;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const struct stretch segment = segment_of(shared, tile, item);
        const u32 position = tile_position(item);
        tags[item] = (tags[item] - range.low) * share;
        const u32 bin = segment.start + refine(&tags[item], segment.length, step * (position - segment.start));
        spots[item] = holds_item(item, tile->count) ? bin : position;
    }
    NO_UNROLL
    for (bool again = false;; again = true) {
        const u32 fullest = fill_bins(team, shared, spots);
        if (fullest <= CROWD) return fullest;
        if (bare && crowds_are_ties(shared, tags, spots)) return CROWD;
        if (again) zoom_in(shared, tags, spots);
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) {
            const u32 stretch = shared->bins[low_half(spots[item])];
            spots[item] = low_half(stretch) + refine(&tags[item], high_half(stretch), 0);
        }
        block_sync();
        clear_bins(shared);
        block_sync();
    }
}

#endif
