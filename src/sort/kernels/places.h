/* The stable sort of one tile: it finds each item's place, and moves nothing.
 *
 * An item lies in a bin, which is a stretch of places, and its tag is how far along that stretch it belongs, as a
 * fraction. Multiplying the tag by the bin's length gives a finer bin and a finer tag. Segments are the first bins.
 * Even keys need one such round to leave a few items in each bin, which then compare their tags. Uneven keys take more
 * rounds, each of which fits its bins to their density. Tags of equal keys would take many rounds to come apart, so
 * those rounds also draw a pivot from each full bin, and the items that equal it get their positions as tags. */
#ifndef CPRIM_SORT_KERNELS_PLACES_H
#define CPRIM_SORT_KERNELS_PLACES_H

#include "sort/kernels/items.h"

#include "simt/bins.h"

#define CROWD 16                         /* a bin with more items is split again */
#define FULL_BIN (BARE_KEYS ? CROWD : 4) /* and in such a round, one with more than this has a pivot */
#define PIVOT_OFFERS 10                  /* in a bin, on average: so many that there is nearly always one */
#define DRAW_BITS 12
#define TIE_SHARES 16 /* ties get so manyths of a bin's places, and leave at least LEFT_SHARES to other keys */
#define LEFT_SHARES 2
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

    u32 *const own = shared->bins + thread_index() * ITEMS, counts[ITEMS], starts[ITEMS];
    UNROLL
    for (u32 at = 0; at < ITEMS; at++) counts[at] = own[at];
    const u32 fullest = warp_max(bin_starts(team, counts, ITEMS, starts));
    UNROLL
    for (u32 at = 0; at < ITEMS; at++) own[at] = halves(starts[at], counts[at]);
    if (lane_index() == 0) shared_max(&shared->fullest, fullest);
    block_sync();
    return shared->fullest;
}

FN bits_t key_again(const struct sort_params *params, const struct tile *tile, u32 item) {
    return item_key(params, ((const item_t *)tile->source.keys + tile->begin + tile_position(0))[item * WARP]);
}

/* Replaces each bin by its stretch, and leaves one of a full bin's keys at its start. Whatever lies there is a correct
 * pivot, if a useless one. Returns a bit for each item that is to meet a pivot. */
FN u32 offer_pivots(struct places_shared *shared, const struct sort_params *params, const struct tile *tile, u32 round,
                    u32 tied, u32 *bins) {
    u32 open = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        bins[item] = *bin_at(shared, bins[item]);
        const u32 length = high_half(bins[item]), draw = scrambled(tile_position(item) + round * TILE, DRAW_BITS);
        if (length <= FULL_BIN || tied >> item & 1) continue;
        open |= 1u << item;
        if (draw * length < PIVOT_OFFERS << DRAW_BITS)
            shared_store_key(&shared->tags[low_half(bins[item])], key_again(params, tile, item));
    }
    return open;
}

/* A bit for each item, and a count of those in crowded bins that equal their pivots, with that of the others above. */
struct verdicts {
    u32 equal, greater, crowded;
};

FN struct verdicts meet_pivots(const struct places_shared *shared, const struct sort_params *params,
                               const struct tile *tile, u32 open, const u32 *stretches) {
    struct verdicts verdicts = {0, 0, 0};
    u32 crowded = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const bool meets = open >> item & 1;
        const bits_t key = meets ? key_again(params, tile, item) : 0;
        const bits_t pivot = meets ? shared->tags[low_half(stretches[item])] : 1;
        verdicts.equal = add_if(verdicts.equal, 1u << item, key == pivot);
        verdicts.greater = add_if(verdicts.greater, 1u << item, key > pivot);
        crowded = add_at_least(crowded, 1u << item, stretches[item], halves(0, CROWD + 1));
    }
    verdicts.crowded = halves(bit_count(crowded & verdicts.equal), bit_count(crowded & open & ~verdicts.equal));
    return verdicts;
}

/* One more round. In a bin with a pivot, a gap opens where that falls, and its ties spread over the gap. `tied` has a
 * bit for each item whose bin holds only its own key. Says whether any crowded bin may have held others. */
FN bool refine_bins(struct team *team, struct places_shared *shared, const struct sort_params *params,
                    const struct tile *tile, u32 round, u32 *tied, bits_t *tags, u32 *bins) {
    const u32 open = offer_pivots(shared, params, tile, round, *tied, bins);
    block_sync();
    clear_bins(shared);
    const struct verdicts verdicts = meet_pivots(shared, params, tile, open, bins);
    const u32 crowded = block_sum(team, verdicts.crowded), ties = low_half(crowded), others = high_half(crowded);
    const u32 shares = min_u32(ties * TIE_SHARES / (ties + others + 1), TIE_SHARES - LEFT_SHARES);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 length = high_half(bins[item]), gap = open >> item & 1 ? (length - 3) * shares / TIE_SHARES + 2 : 0;
        u32 bin = low_half(bins[item]) + refine(&tags[item], length - gap, 0);
        if (verdicts.greater >> item & 1) bin += gap;
        if (verdicts.equal >> item & 1) {
            tags[item] = tile_position(item) * (BEST_KEY / TILE);
            bin += 1 + refine(&tags[item], gap - 1, 0);
        }
        bins[item] = bin_offset(bin);
    }
    *tied |= verdicts.equal;
    return others > 0;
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
FN u32 find_bins(struct team *team, struct places_shared *shared, const struct sort_params *params,
                 const struct tile *tile, bool bare, bits_t *tags, u32 *bins) {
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
    bool mixed = true;
    NO_UNROLL
    for (u32 round = 0, tied = 0;; round++) {
        const u32 fullest = measure_bins(team, shared, bins);
        if (fullest <= CROWD || (bare && !mixed)) return min_u32(fullest, CROWD);
        mixed = refine_bins(team, shared, params, tile, round, &tied, tags, bins);
    }
}

#endif
