/* The stable sort of one tile: it finds each item's place, and moves nothing.
 *
 * An item lies in a bin, which is a stretch of places, and its tag is how far along that stretch it belongs, as a
 * fraction. Multiplying the tag by the bin's length gives a finer bin and a finer tag. Segments are the first bins.
 * Even keys need one such round to leave a few items in each bin, which then compare their tags. Uneven keys take more
 * rounds, each of which fits its bins to their density. Tags of equal keys would take many rounds to come apart, so
 * those rounds also draw a pivot from each full bin, and the items that equal it get their positions as tags.
 * A round costs the same however few items need it, so the last few, the strays, are listed and get a thread each. */
#ifndef CPRIM_SORT_KERNELS_PLACES_H
#define CPRIM_SORT_KERNELS_PLACES_H

#include "sort/kernels/floats.h"

#include "simt/bins.h"

#define CROWD 16                         /* a bin with more items is split again */
#define FULL_BIN (BARE_KEYS ? CROWD : 4) /* and in such a round, one with more than this has a pivot */
#define PIVOT_OFFERS 10                  /* in a bin, on average: so many that there is nearly always one */
#define OFFER_BATCH 6
#define TIE_SHARES 16 /* ties get so manyths of a bin's places, and leave at least LEFT_SHARES to other keys */
#define LEFT_SHARES 2
#define HAS_HEADS (TILES == PACKED_ROWS || TILES == SEGMENT_TILES)
#define ARRIVAL_BIT 24
#define FEW_STRAYS (TILE / 24)
#define LONGEST_SCANNED 255 /* of the bins whose items all stray; such a length fits below ARRIVAL_BIT */
#define USUAL_BIN 5         /* so many comparisons are made without a branch */
#define MORE_IN_BIN 4
static_assert(TILE < 1 << 15, "places fit half a word, and shared_next does not wrap");
static_assert(FEW_STRAYS <= THREADS, "each stray has a thread");
static_assert(ITEMS % 2, "threads scan their bins without bank conflicts");

struct __attribute__((aligned(16))) places_shared {
    u32 bins[TILE];
    union {
        bits_t tags[TILE];
        u32 words[TILE + 2];
        word_t values[TILE];
        bits_t windows[TILE + THREADS]; /* see tidy.h */
    };
    u32 visitors[WARP];   /* for each region of places, a bit for each warp that may have items in a bin there */
    u32 fullest, crowded; /* the length of the longest bin, and the items in crowded ones */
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
    if (thread_index() == 0) shared->fullest = shared->crowded = 0;
}

/* Splits tag x length + extra into a new tag and, which it returns, a finer bin's number within the old one. */
FN u32 refine(bits_t *tag, u32 length, rank_t extra) {
    const rank_t product = (rank_t)*tag * length + extra;
    *tag = (bits_t)product;
    return (u32)(product >> KEY_BITS);
}

/* Leaves each bin's start in shared memory with its length above, and returns the longest length. These atomics return
 * nothing, so the hardware merges those on one bin. */
FN u32 measure_bins(struct team *team, struct places_shared *shared, const u32 *bins, bool counts_crowded) {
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
    if (team_warp() == 0) shared->visitors[lane_index()] = 0;
    if (fullest > CROWD && counts_crowded) {
        u32 crowded = 0;
        UNROLL
        for (u32 at = 0; at < ITEMS; at++) crowded = add_at_least(crowded, counts[at], counts[at], CROWD + 1);
        warp_reserve(&shared->crowded, warp_sum(crowded));
    }
    block_sync();
    return shared->fullest;
}

/* What tells an item from others in its bin, and is equal for equal keys. The tags of bare keys do that. */
FN bits_t key_again(const struct sort_params *params, const struct tile *tile, const bits_t *tags, u32 item,
                    bool wanted) {
    if (BARE_KEYS && !FORMAT) return tags[item];
    const item_t *const keys = (const item_t *)tile->source.keys + tile->begin + tile_position(0);
    return item_key(params, wanted ? keys[item * WARP] : 0);
}

/* Where a stretch starts, as one of WARP regions. */
FN u32 region_of(u32 stretch) { return low_half(stretch) >> (32 - leading_zeros((TILE - 1) / WARP)); }

FN void note_visits(struct places_shared *shared, const u32 *stretches) {
    u32 first = ~0u, last = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        first = min_u32(first, stretches[item] << 16);
        last = max_u32(last, stretches[item] << 16);
    }
    first = region_of(high_half(warp_min(first)));
    last = region_of(high_half(warp_max(last)));
    if (lane_index() >= first && lane_index() <= last) shared_or(&shared->visitors[lane_index()], 1u << team_warp());
}

/* Replaces each bin by its stretch, and leaves one of a full bin's keys at its start. Whatever lies there is a correct
 * pivot, if a useless one. Returns a bit for each item in a full bin. Loads do not pass the stores, hence the batches.
 */
FN u32 offer_pivots(struct places_shared *shared, const struct sort_params *params, const struct tile *tile, u32 round,
                    const bits_t *tags, u32 *bins) {
    const u32 seed = pinned_word(tile_position(0) + round * TILE);
    u32 full = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) bins[item] = *bin_at(shared, bins[item]);
    note_visits(shared, bins);
    UNROLL
    for (u32 first = 0; first < ITEMS; first += OFFER_BATCH) {
        bits_t keys[OFFER_BATCH];
        UNROLL
        for (u32 item = first; item < min_u32(first + OFFER_BATCH, ITEMS); item++)
            keys[item - first] = key_again(params, tile, tags, item, high_half(bins[item]) > FULL_BIN);
        UNROLL
        for (u32 item = first; item < min_u32(first + OFFER_BATCH, ITEMS); item++) {
            const u32 length = high_half(bins[item]), draw = scrambled(seed + item * WARP, 16);
            full = add_if(full, 1u << item, length > FULL_BIN);
            if ((length > FULL_BIN) & (draw * length < PIVOT_OFFERS << 16))
                shared_store_key(&shared->tags[low_half(bins[item])], keys[item - first]);
        }
    }
    return full;
}

/* A bit for each item that met a pivot, and how many in the tile's crowded bins equal theirs, or do not. */
struct verdicts {
    u32 open, equal, greater;
    u32 ties, others, earlier_others; /* the last in earlier threads */
};

/* Leaves the bins clear. `tied` has a bit for each item whose bin holds only its own key. */
FN struct verdicts meet_pivots(struct team *team, struct places_shared *shared, const struct sort_params *params,
                               const struct tile *tile, u32 round, u32 tied, const bits_t *tags, u32 *bins) {
    struct verdicts verdicts = {offer_pivots(shared, params, tile, round, tags, bins) & ~tied, 0, 0, 0, 0, 0};
    block_sync();
    clear_bins(shared);
    u32 crowded = 0, total = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const bits_t key = key_again(params, tile, tags, item, verdicts.open >> item & 1);
        const bits_t pivot = shared->tags[low_half(pinned_word(bins[item]))];
        verdicts.equal = add_if(verdicts.equal, 1u << item, key == pivot);
        verdicts.greater = add_if(verdicts.greater, 1u << item, key > pivot);
        if (FULL_BIN < CROWD) crowded = add_at_least(crowded, 1u << item, bins[item], halves(0, CROWD + 1));
    }
    verdicts.equal &= verdicts.open;
    verdicts.greater &= verdicts.open;
    crowded = FULL_BIN < CROWD ? crowded & verdicts.open : verdicts.open;
    const u32 own = halves(bit_count(crowded & verdicts.equal), bit_count(crowded & ~verdicts.equal));
    verdicts.earlier_others = high_half(team_exclusive_sum(team, own, &total));
    verdicts.ties = low_half(total);
    verdicts.others = high_half(total);
    return verdicts;
}

/* One more round. In a bin with a pivot, a gap opens where that falls, and its ties spread over the gap. They may all
 * come from one part of the tile, as in a leaf of several buckets, so positions count within that part. */
FN void refine_bins(const struct places_shared *shared, const struct verdicts *verdicts, bits_t *tags, u32 *bins) {
    const u32 visitors = shared->visitors[lane_index()];
    const u32 first = visitors ? bit_count(~visitors & (visitors - 1)) : 0;
    const u32 own_step = ~0u / (WARP * ITEMS * max_u32(32 - leading_zeros(visitors) - first, 1));
    const u32 own_origin = (team_warp() - first) * (WARP * ITEMS);
    const u32 shares =
        min_u32(verdicts->ties * TIE_SHARES / (verdicts->ties + verdicts->others + 1), TIE_SHARES - LEFT_SHARES);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 stretch = pinned_word(bins[item]), length = high_half(stretch);
        const u32 gap = verdicts->open >> item & 1 ? (length - 3) * shares / TIE_SHARES + 2 : 0;
        u32 bin = low_half(stretch) + refine(&tags[item], length - gap, 0);
        const u32 step = lane_read(own_step, region_of(stretch)), origin = lane_read(own_origin, region_of(stretch));
        if (verdicts->greater >> item & 1) bin += gap;
        if (verdicts->equal >> item & 1) {
            tags[item] = (bits_t)((origin + lane_index() + item * WARP) * step) << (KEY_BITS - 32);
            bin += 1 + refine(&tags[item], gap - 1, 0);
        }
        bins[item] = bin_offset(bin);
    }
}

/* An entry in the list of strays. Its thread replaces `word` by the stray's place. */
struct stray {
    u32 word, note;
};

/* Lists the items that have a bit in `strays` from `first` on. A note has the position, and above it a bit of `flags`.
 */
FN void list_strays(struct stray *first, u32 strays, u32 flags, const u32 *words) {
    const u32 position = pinned_word(tile_position(0));
    cursor_t cursor = cursor_at(first);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
        append_if(&cursor, strays & 1u << item, words[item], halves(position + item * WARP, flags >> item & 1));
    block_sync();
}

/* Each stray becomes a stretch of one place. */
FN void fetch_places(const struct stray *first, u32 strays, u32 *spots) {
    strays = pinned_word(strays); /* or each bit would wait in a register since list_strays */
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
        if (strays >> item & 1) spots[item] = first++->word;
}

/* Of the tag in `slot`, among the `count` from `start` on. */
FN u32 place_among(const bits_t *tags, u32 start, u32 count, u32 slot) {
    const bits_t own = tags[slot];
    u32 place = start;
    UNROLL_BY(4)
    for (u32 at = start; at < start + count; at++) place += tags[at] < own || (tags[at] == own && at < slot);
    return halves(place, 1);
}

/* Turns the stretches of bare keys that have met their pivots into spots, which in crowded bins are in order: lesser
 * keys fill a stretch from its start, and greater ones from its end. The clear bins count arrivals there. */
FN void place_bare_keys(struct places_shared *shared, const struct sort_params *params, const struct tile *tile,
                        const struct verdicts *verdicts, u32 *spots) {
    struct stray *const list = (struct stray *)shared->words;
    const u32 strays = verdicts->open & ~verdicts->equal;
    if (verdicts->others) {
        list_strays(list + verdicts->earlier_others, strays, verdicts->greater, spots);
        const bool has_stray = thread_index() < verdicts->others;
        const struct stray own = list[has_stray ? thread_index() : 0];
        const bits_t key = item_key(params, ((const item_t *)tile->source.keys + tile->begin)[low_half(own.note)]);
        const bool greater = high_half(own.note);
        const u32 end = low_half(own.word) + (greater ? high_half(own.word) - 1 : 0);
        const u32 arrival = has_stray ? shared_next(&shared->bins[end]) : 0;
        const u32 slot = greater ? end - arrival : end + arrival;
        block_sync();
        if (has_stray) shared->tags[slot] = key;
        const u32 count = shared->bins[end];
        block_sync();
        const u32 place = has_stray ? place_among(shared->tags, greater ? end + 1 - count : end, count, slot) : 0;
        block_sync();
        if (has_stray) list[thread_index()].word = place;
    }
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) /* strays count where it does no harm */
        spots[item] += shared_next(&shared->bins[low_half(spots[item]) + (strays >> item & 1)]);
    if (!verdicts->others) return;
    block_sync();
    fetch_places(list + verdicts->earlier_others, strays, spots);
    block_sync();
}

/* `spots` have come from the bins, which then hold the list. It is a barrier too. */
FN void place_crowded(struct team *team, struct places_shared *shared, u32 *spots) {
    struct stray *const list = (struct stray *)shared->bins;
    u32 strays = 0, count = 0;
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
        strays = add_at_least(strays, 1u << item, spots[item] % (1 << ARRIVAL_BIT), halves(0, CROWD + 1));
    struct stray *const first = list + team_exclusive_sum(team, bit_count(strays), &count);
    list_strays(first, strays, 0, spots);
    if (thread_index() < count) {
        const u32 word = list[thread_index()].word, start = low_half(word);
        list[thread_index()].word =
            place_among(shared->tags, start, high_half(word % (1 << ARRIVAL_BIT)), start + (word >> ARRIVAL_BIT));
    }
    block_sync();
    fetch_places(first, strays, spots);
}

/* Among `count` slots of a bin from `first` on. Those past its end count too, and a bin of one is not read. */
FN u32 count_not_less(const bits_t *bin, u32 stretch, u32 first, u32 count, bits_t tag) {
    const i32 left = (i32)(stretch - halves(0, first));
    u32 not_less = 0;
    UNROLL
    for (u32 at = 0; at < count; at++) {
        const bool present = left >= (i32)halves(0, first || at ? at + 1 : 2);
        not_less = add_key_at_least(not_less, 1, present ? bin[first + at] : tag, tag);
    }
    return not_less;
}

/* Turns bins into places: each item counts the lesser tags in its bin. Above a bin's length goes how many have come. */
FN void compare_in_bins(struct team *team, struct places_shared *shared, u32 fullest, const bits_t *tags, u32 *spots) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) spots[item] = shared_add(bin_at(shared, spots[item]), 1 << ARRIVAL_BIT);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++)
        if (spots[item] & halves(0, LONGEST_SCANNED - 1)) /* the bin has several */
            shared->tags[low_half(spots[item]) + (spots[item] >> ARRIVAL_BIT)] = tags[item];
    if (fullest > CROWD)
        place_crowded(team, shared, spots);
    else
        block_sync();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 stretch = pinned_word(spots[item] % (1 << ARRIVAL_BIT)), start = low_half(stretch);
        const bits_t *const bin = (const bits_t *)((char *)shared->tags + pinned_word(start * sizeof(bits_t)));
        u32 not_less = count_not_less(bin, stretch, 0, USUAL_BIN, tags[item]), other = USUAL_BIN;
        NO_UNROLL
        for (; other < high_half(stretch); other += MORE_IN_BIN)
            not_less += count_not_less(bin, stretch, other, MORE_IN_BIN, tags[item]);
        spots[item] = start + other - not_less;
    }
}

/* Brings one word of each value to its place in shared memory, or without `places` to its position. */
FN void stage_words(struct places_shared *shared, const struct tile *tile, u32 word, const u32 *places) {
    word_t words[ITEMS];
    load_words(tile, word, words);
    block_sync();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) shared->values[places ? places[item] : tile_position(item)] = words[item];
    block_sync();
}

/* The start and length of a bin. */
struct stretch {
    u32 start, length;
};

/* The includer says which segment an item of its tile is in. */
FN struct stretch segment_of(const struct places_shared *shared, const struct tile *tile, u32 item);

/* `tags` come in as keys, whose range goes to `keys`. Returns the length of the longest bin whose items differ, and
 * leaves the bins measured; or for bare keys with a few strays returns more than CROWD, and leaves verdicts. Positions
 * past the tile's end keep their places. */
FN u32 find_bins(struct team *team, struct places_shared *shared, const struct sort_params *params,
                 const struct tile *tile, bool bare, bits_t *tags, u32 *bins, struct key_range *keys,
                 struct verdicts *verdicts) {
    struct key_range range = no_keys();
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) include_key(&range, tags[item]);
    clear_bins(shared);
    *keys = block_key_range(team, range);
    range = close_gaps(team, tags, *keys);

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
    for (u32 round = 0, tied = 0;; round++) {
        const u32 fullest = measure_bins(team, shared, bins, !bare);
        if (bare && !HAS_HEADS && width < tile->count / 2) return 0;
        if (fullest <= CROWD || (!bare && fullest <= LONGEST_SCANNED && shared->crowded <= FEW_STRAYS)) return fullest;
        *verdicts = meet_pivots(team, shared, params, tile, round, tied, tags, bins);
        if (bare && verdicts->others <= FEW_STRAYS) return fullest;
        refine_bins(shared, verdicts, tags, bins);
        tied |= verdicts->equal;
    }
}

#endif
