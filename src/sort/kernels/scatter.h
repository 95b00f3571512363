/* Moving a chunk's items to their buckets, in order, a tile at a time.
 *
 * Writing part of a 32-byte sector costs several times as much as writing all of it. So the last few items of each
 * digit, which do not complete a SECTOR, are held back for the next tile. */
#ifndef CPRIM_SORT_KERNELS_SCATTER_H
#define CPRIM_SORT_KERNELS_SCATTER_H

#include "sort/kernels/sample.h"

#define TALLY_GROUPS (THREADS * 4 / DIGITS) /* so many tallies are read at a time */
#define SKEWED_LANES 8                      /* atomics on one address take a turn for each lane */
#define STREAKS (ITEM_BYTES <= 2)           /* they would cost wider keys in no order 4% */
#define BATCH 4
#define HELD_ROOM ((SECTOR - 1) * DIGITS)
#define STAGE (TILE + HELD_ROOM) /* after it come the first held item of every digit, then the second, and so on */
#define BY_HEADS FLOAT_KEYS      /* an item's place on the stage tells its run, which is quicker than a float's digit */
#define STAGE_HEADS (BY_HEADS ? STAGE / WARP + 1 : 1)
static_assert(STAGE_HEADS <= THREADS, "each word of heads has a thread");
static_assert(THREADS % DIGITS == 0 && STAGE + HELD_ROOM < 1 << 16,
              "each digit has a thread, and places fit half a word");
static_assert(SECTOR == 1 || VALUE_WORDS <= 1, "only one word of a value is held");

struct __attribute__((aligned(16))) partition_shared {
    union {
        struct {
            u32 counters[TEAM_WARPS][DIGITS];
            item_t keys[STAGE + HELD_ROOM];
            word_t words[VALUE_WORDS ? STAGE + HELD_ROOM : 1];
            struct heads heads[STAGE_HEADS]; /* of the runs that digits have on the stage */
        } stage;
        struct {
            u32 counts[DIGITS];
            struct sample_shared sample;
        } census;
        struct {
            u32 counts[DIGITS], pairs[AHEAD ? DIGITS * DIGITS / 4 : 1];
        } ahead;
        item_t filling[DIGITS];
        u16 leaps[DIGIT_BITS][DIGITS];
        offset_t sums[2][TALLY_GROUPS][DIGITS];
    };
    struct team_slots team;
    struct fit fit;
    offset_t offsets[DIGITS + 1];
    u32 ticket;
};

/* The bucket of the digit that is this thread's number. */
struct bucket {
    offset_t next; /* where the first item goes that is not yet written */
    u32 held;
};

/* Where a node's items go. A step may move only one of the columns; see enum key_moves. */
struct destination {
    struct columns columns;
    bool takes_keys, takes_values;
};

/* A stretch of one buffer. */
struct portion {
    struct columns source;
    i64 begin, end, origin;
};

FN struct tile tile_at(const struct portion *chunk, i64 begin) {
    const struct tile tile = {chunk->source, begin, (u32)min_i64(TILE, chunk->end - begin), chunk->origin, 0};
    return tile;
}

/* Where the last tile starts; before the chunk if that is empty. Counting goes backwards from there, so that the first
 * tiles are still in the cache for scattering. */
FN i64 last_tile(const struct portion *chunk) {
    return chunk->begin + (divide_up(max_i64(chunk->end - chunk->begin, 0), TILE) - 1) * TILE;
}

FN void prefetch_tile(const struct portion *chunk, i64 begin) {
    if (begin >= chunk->begin && begin < chunk->end) prefetch_keys(chunk->source, begin, tile_at(chunk, begin).count);
}

/* Half the bits at a time: ptxas would put seven into all its predicates at once, and can then fail to allocate them.
 */
FN u32 lanes_with_digit(u32 digit) {
    const u32 high = pinned_word(digit >> DIGIT_BITS / 2);
    u32 lanes = ~0u;
    UNROLL
    for (u32 bit = 0; bit < DIGIT_BITS; bit++)
        lanes &= lanes_alike(bit < DIGIT_BITS / 2 ? digit : high, 1u << bit % (DIGIT_BITS / 2));
    return lanes;
}

FN bool warp_has_items(u32 count) { return uniform(team_warp()) * (WARP * ITEMS) < count; }

FN u32 lanes_like_first(u32 digit) { return warp_ballot(digit == uniform(digit)); }
FN bool is_skewed(u32 digit) { return bit_count(lanes_like_first(digit)) > SKEWED_LANES; }

/* In any order. The first lane counts for all with its digit, as most have if the keys are about in order. */
FN u32 number_in_streak(u32 *counters, u32 digit) {
    const u32 streak = lanes_like_first(digit);
    const bool follows = (streak & ~1u) >> lane_index() & 1;
    const u32 number = follows ? 0 : shared_add(&counters[digit], lane_index() ? 1 : bit_count(streak));
    const u32 first = uniform(number);
    return follows ? first + bit_count(streak & lanes_below()) : number;
}

/* Puts above each digit its item's number among the warp's with that digit. Positions past the tile's end come last. */
FN void number_items(u32 *counters, const bits_t *bits, u32 count, u32 *spots) {
    const struct vector zeros = {{0}};
    UNROLL
    for (u32 at = 0; at < DIGITS / 4; at += WARP) ((struct vector *)counters)[at + lane_index()] = zeros;
    warp_sync();
    if (!warp_has_items(count)) return;

    bool any_order = holds_item(ITEMS - 1, count);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) any_order &= is_bare(bits[item]);
    any_order = BARE_KEYS && !warp_ballot(!any_order);
    if (any_order && !is_skewed(spots[0])) {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) spots[item] += shared_next(&counters[spots[item]]) << DIGIT_BITS;
        return;
    }
    if (STREAKS && any_order && lanes_like_first(spots[0]) == ~0u) {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++) spots[item] += number_in_streak(counters, spots[item]) << DIGIT_BITS;
        return;
    }
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const u32 digit = holds_item(item, count) ? spots[item] : DIGITS - 1, alike = lanes_with_digit(digit);
        const u32 number = counters[digit] + bit_count(alike & lanes_below());
        warp_sync();
        if (alike >> lane_index() == 1) counters[digit] = number + 1;
        warp_sync();
        spots[item] = digit + (number << DIGIT_BITS);
    }
}

FN void note_run(struct heads *heads, u32 run, u32 first, u32 end) {
    shared_or(&heads[first / WARP].bits, 1u << first % WARP);
    NO_UNROLL
    for (u32 word = first / WARP + 1; word * WARP <= end; word++) heads[word].before = run;
}

/* Turns each counter into a place on the stage, with the end of its digit's places above it, and notes how far each
 * digit's items move from there. Returns the number of places. `phase` is that of offset 0 in its sector. */
FN u32 place_digits(struct team *team, struct partition_shared *shared, struct bucket *bucket, u32 phase, bool last) {
    const u32 digit = thread_index(), held = SECTOR > 1 ? bucket->held : 0;
    u32 count = 0, places = 0;
    const struct heads no_heads = {0, 0};
    if (BY_HEADS && thread_index() < STAGE_HEADS) shared->stage.heads[thread_index()] = no_heads;
    if (digit < DIGITS) {
        count = held;
        UNROLL
        for (u32 warp = 0; warp < TEAM_WARPS; warp++) count += shared->stage.counters[warp][digit];
    }
    bucket->held = last ? 0 : min_u32(count, (phase + (u32)bucket->next + count) % SECTOR);
    const u32 written = count - bucket->held;
    const u32 before = team_exclusive_sum(team, halves(written, BY_HEADS && written), &places);
    if (BY_HEADS) places = low_half(places);
    if (digit >= DIGITS) return places;
    const u32 first = BY_HEADS ? low_half(before) : before, run = BY_HEADS ? high_half(before) + 1 : digit;
    if (!BY_HEADS || written) shared->offsets[run] = bucket->next - first;
    if (BY_HEADS && written) note_run(shared->stage.heads, run, first, first + written);
    bucket->next += written;
    UNROLL
    for (u32 at = 0; at + 1 < SECTOR; at++) {
        const bool leaves = written && at < held;
        if (leaves) shared->stage.keys[first + at] = shared->stage.keys[STAGE + at * DIGITS + digit];
        if (leaves && VALUE_WORDS) shared->stage.words[first + at] = shared->stage.words[STAGE + at * DIGITS + digit];
    }
    u32 place = halves(first + held, first + written);
    UNROLL
    for (u32 warp = 0; warp < TEAM_WARPS; warp++) {
        const u32 own = shared->stage.counters[warp][digit];
        shared->stage.counters[warp][digit] = place;
        place += own;
    }
    return places;
}

FN u32 place_of(const u32 *counters, u32 spot) {
    const u32 digit = spot % DIGITS, counter = counters[digit] + spot / DIGITS;
    const u32 place = low_half(counter), end = high_half(counter);
    return SECTOR == 1 || place < end ? place : STAGE + (place - end) * DIGITS + digit;
}

/* Keys go with the first word. */
FN void write_item(const struct partition_shared *shared, struct destination to, u32 word, u32 place, bool present,
                   bits_t bits, u32 digit) {
    const u32 run = BY_HEADS ? heads_up_to_lane(shared->stage.heads[place / WARP])
                    : AHEAD  ? digit % DIGITS /* an absent key may be any */
                             : digit;
    const offset_t offset = shared->offsets[run] + place;
    item_t *const key = (item_t *)pinned((item_t *)to.columns.keys + offset);
    if (present && word == 0 && to.takes_keys) *key = (item_t)bits;
    if (!to.takes_values) return;
    word_t *const value = (word_t *)pinned((word_t *)to.columns.values + (u64)offset * VALUE_WORDS + word);
    if (present) *value = shared->stage.words[place];
}

FN void write_items(const struct partition_shared *shared, const struct sort_params *params, const struct split *split,
                    bool fitted, struct destination to, u32 word, u32 first, u32 items, u32 count) {
    bits_t bits[BATCH], keys[BATCH];
    u32 digits[BATCH];
    UNROLL
    for (u32 item = 0; item < items; item++) {
        bits[item] = shared->stage.keys[first + item * THREADS];
        keys[item] = item_key(params, bits[item]);
    }
    digits_of(split, &shared->fit, fitted, keys, items, digits);
    UNROLL
    for (u32 item = 0; item < items; item++) {
        const u32 place = first + item * THREADS;
        write_item(shared, to, word, place, place < count, bits[item], digits[item]);
    }
}

FN void write_stage(const struct partition_shared *shared, const struct sort_params *params, const struct split *split,
                    struct destination to, u32 word, u32 count) {
    u32 first = thread_index();
    if (!BY_HEADS && split->fitted) {
        NO_UNROLL
        for (; first < count - count % (BATCH * THREADS); first += BATCH * THREADS)
            write_items(shared, params, split, true, to, word, first, BATCH, count);
    } else if (count > TILE / 2) {
        UNROLL
        for (u32 item = 0; item < ITEMS; item++, first += THREADS)
            write_items(shared, params, split, false, to, word, first, 1, count);
    }
    NO_UNROLL
    for (; first < count; first += THREADS)
        write_items(shared, params, split, !BY_HEADS && split->fitted, to, word, first, 1, count);
}

/* `to` points at the node's first item, and `next` is where this thread's digit starts for this chunk. */
FN void scatter_items(struct team *team, struct partition_shared *shared, const struct sort_params *params,
                      const struct split *split, const struct portion *chunk, struct destination to, offset_t next) {
    if (chunk->begin >= chunk->end) return;
    u32 *const counters = shared->stage.counters[team_warp()];
    struct bucket bucket = {next, 0};
    struct tile tile = tile_at(chunk, chunk->begin);
    bits_t bits[ITEMS];
    load_keys(&tile, bits);
    NO_UNROLL
    for (bool last = false; !last;) {
        const struct tile current = tile;
        u32 places[ITEMS];
        word_t words[ITEMS] = {};
        last = tile.begin + TILE >= chunk->end;
        if (to.takes_values) prefetch_values(&tile);
        find_digits(params, split, &shared->fit, bits, places);
        number_items(counters, bits, tile.count, places);
        if (to.takes_values) load_words(&tile, 0, words);
        block_sync();
        prefetch_tile(chunk, tile.begin + TILE);
        const u32 phase =
            (u32)(to.takes_keys ? (u64)to.columns.keys / ITEM_BYTES : (u64)to.columns.values / sizeof(word_t));
        const u32 count = place_digits(team, shared, &bucket, phase, last) - (TILE - tile.count) % (WARP * ITEMS);
        block_sync();
        const bool has_items = warp_has_items(tile.count);
        UNROLL
        for (u32 item = 0; item < ITEMS && has_items; item++) {
            places[item] = place_of(counters, places[item]);
            if (to.takes_keys || !BY_HEADS) shared->stage.keys[places[item]] = (item_t)bits[item];
            if (to.takes_values) shared->stage.words[places[item]] = words[item];
        }
        if (!last) {
            tile = tile_at(chunk, tile.begin + TILE);
            load_keys(&tile, bits);
        }
        NO_UNROLL
        for (u32 word = 0;;) {
            block_sync();
            write_stage(shared, params, split, to, word, count);
            if (++word >= max_u32(VALUE_WORDS, 1)) break;
            load_words(&current, word, words);
            block_sync();
            UNROLL
            for (u32 item = 0; item < ITEMS && has_items; item++) shared->stage.words[places[item]] = words[item];
        }
    }
}

#endif
