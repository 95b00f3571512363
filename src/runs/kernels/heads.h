/* Finding heads: the items that start a run. The position after the last item counts as one, and ends the last run. */
#ifndef CPRIM_RUNS_KERNELS_HEADS_H
#define CPRIM_RUNS_KERNELS_HEADS_H

#include "runs/kernels/params.h"
#include "simt/stage.h"

typedef UNSIGNED_OF(KEY_BYTES) run_key_t;

#if KEY_FORMAT
#define ITEM_BYTES KEY_BYTES
#include "simt/key.h"
FN bool keys_differ(run_key_t a, run_key_t b) {
    const struct order order = {KEY_FORMAT, true, false, false};
    return ascending_key_of(a, order) != ascending_key_of(b, order);
}
#else
FN bool keys_differ(run_key_t a, run_key_t b) { return a != b; }
#endif

#if KEY_BYTES < 4 && !KEY_FORMAT
#define KEY_BITS (8 * KEY_BYTES)
#define WORD_KEYS (4 / KEY_BYTES)
#define TOP_BITS (KEY_BYTES == 1 ? 0x80808080 : 0x80008000)
#define GATHER (KEY_BYTES == 1 ? 0x00204081 : 0x00008001) /* a factor that takes those to the top of the word */

/* A bit for each key that differs from the one before it, a word of keys at a time. */
FN u32 compare_neighbours(run_key_t before, const run_key_t *keys) {
    enum { WORDS = (ITEMS + WORD_KEYS - 1) / WORD_KEYS };
    u32 words[1 + WORDS] = {(u32)before << (32 - KEY_BITS)}, heads = 0;
    COPY_BYTES(words + 1, keys, ITEMS * KEY_BYTES);
    UNROLL
    for (u32 at = WORDS; at > 0; at--) {
        const u32 difference = words[at] ^ funnel_left(words[at], words[at - 1], KEY_BITS);
        const u32 flags = (((difference & ~TOP_BITS) + ~TOP_BITS) | difference) & TOP_BITS;
        heads = funnel_left(heads, flags * GATHER, WORD_KEYS);
    }
    return ITEMS % WORD_KEYS ? heads & LANE_BITS : heads;
}
#else
FN u32 compare_neighbours(run_key_t before, const run_key_t *keys) {
    u32 heads = keys_differ(before, keys[0]);
    UNROLL
    for (u32 at = 1; at < ITEMS; at++) heads = add_if(heads, 1u << at, keys_differ(keys[at - 1], keys[at]));
    return heads;
}
#endif

/* A warp's part of a tile. */
struct share {
    i64 first;
    i32 end;   /* where the input ends, counted from `first`, from -1 to WARP_ITEMS */
    u32 count; /* of its items */
};

FN struct share share_of(const struct runs_params *params, u32 tile, u32 warp) {
    const i64 first = first_of_warp(tile, warp);
    const i32 end = (i32)clamp_i64(params->count - first, -1, WARP_ITEMS);
    const struct share share = {first, end, (u32)GREATER(end, 0)};
    return share;
}

FN bool holds_the_end(struct share share) { return share.end >= 0 && share.end < WARP_ITEMS; }

/* The key `distance` before the share, where there is one. */
FN run_key_t key_before(const struct runs_params *params, struct share share, u32 distance) {
    return share.first && share.end >= 0 ? ((const run_key_t *)params->keys)[share.first - distance] : 0;
}

FN struct skew start_staging_keys(run_key_t *staged, const struct runs_params *params, struct share share) {
    return start_staging(staged, (const run_key_t *)params->keys + share.first, share.count * KEY_BYTES,
                         WARP_ITEMS * KEY_BYTES, KEY_BYTES);
}

/* Reads this lane's keys of a round, and returns a bit for each that is a head. All from the end on are.
 * Lane 0 keeps the key before the round in `previous`. */
FN u32 find_heads(run_key_t *keys, const run_key_t *staged, struct share share, u32 round, run_key_t *previous) {
    read_element(keys, staged, round * WARP + lane_index(), ITEMS * KEY_BYTES);
    run_key_t neighbour = keys[ITEMS - 1];
    rotate_bytes(&neighbour, sizeof neighbour, 1);
    u32 heads = compare_neighbours(lane_index() ? neighbour : *previous, keys);
    *previous = neighbour;
    if (share.first == 0 && round == 0 && lane_index() == 0) heads |= 1;
    if (share.end < WARP_ITEMS) heads |= items_from(share.end - (i32)(round * ROUND_ITEMS));
    return heads;
}

/* Where this lane's first marked item goes when the warp packs them after `total` others, to which it adds them. */
FN u32 first_slot(u32 marks, u32 *total) {
    const u32 through = warp_inclusive_sum(bit_count(marks)), first = *total + through - bit_count(marks);
    *total += lane_read(through, WARP - 1);
    return first;
}

/* What a warp has packed for reduce-by-key. */
struct packed {
    u32 heads;             /* among its items */
    bool starts_with_head; /* in lane 0: the first aggregate has no item in this warp */
};

/* The runs that a lane writes, counted from the warp's first: `lead` if it is wanted, and then every 32nd up to `end`.
 * Each of the warp's stores starts at a multiple of 32, and only the leading one has special cases. */
struct sweep {
    i32 lead, end;
    bool leads;
};

/* For as many of `count` runs as the outputs have room for. `first` is -1 in the first warp, whose first head ends no
 * run. */
FN struct sweep sweep_of(const struct runs_params *params, i64 first, u32 count) {
    const i32 lead = (i32)lane_index() - (i32)(first & (WARP - 1)),
              end = (i32)clamp_i64(params->max_runs - first, 0, count);
    const struct sweep sweep = {lead, end, lead >= (first < 0) && lead < end};
    return sweep;
}

FN void write_word(u8 *to, const u32 *packed, i32 at, u32 skew) {
    const u32 low = packed[at >> 2], high = skew ? packed[(at >> 2) + 1] : 0;
    *(u32 *)(to + at) = (u32)(((u64)high << 32 | low) >> 8 * skew);
}

/* Writes one-byte items from `begin` up to `end` in words, and says so, if they are many: a store for each 32 would
 * take four times the requests. The first lanes take the bytes at either end. */
FN bool wrote_bytes(void *to, const void *packed, i32 begin, i32 end) {
    if (end <= LINE_BYTES) return false;
    const i32 lane = (i32)lane_index(), lead = 4 * lane - (i32)low_bits(to, LINE_BYTES);
    const i32 loose = lane < 4 ? begin + lane : end + 3 - lane;
    if (lane < 8) ((u8 *)to)[loose] = ((const u8 *)packed)[loose];
    const u32 skew = (0 - low_bits(to, sizeof(u32))) % sizeof(u32);
    if (lead >= begin) write_word((u8 *)to, (const u32 *)packed, lead, skew);
    UNROLL_BY(2)
    for (i32 at = lead + LINE_BYTES; at + 4 <= end; at += LINE_BYTES)
        write_word((u8 *)to, (const u32 *)packed, at, skew);
    return true;
}

FN void write_keys(const struct runs_params *params, const run_key_t *packed, i64 first, u32 count) {
    run_key_t *const keys = (run_key_t *)pinned((run_key_t *)params->starts + first);
    const struct sweep sweep = sweep_of(params, first, count);
    if (KEY_BYTES == 1 && wrote_bytes(keys, packed, 0, sweep.end)) return;
    if (sweep.leads) keys[sweep.lead] = packed[sweep.lead];
    UNROLL_BY(4)
    for (i32 at = sweep.lead + WARP; at < sweep.end; at += WARP) keys[at] = packed[at];
}

#endif
