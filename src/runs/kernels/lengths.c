/* Run-length encoding and non-trivial runs. Both follow from the positions of marks, each with the one before it.
 * For the first, marks are the heads. For the second they are the places where being a head changes: in turn the second
 * item of a run, and the position after its last. Lanes keep their marks as bits while they wait for the prefix. */
#define HAS_HEADS 1
#include "runs/kernels/heads.h"
#include "simt/prefix.h"

typedef UNSIGNED_OF(INDEX_BYTES) index_t;

union stage {
    run_key_t keys[WARP_ITEMS]; /* all of them, and then those of the heads */
    u16 positions[WARP_ITEMS];  /* of the marks in the share, once the keys are written */
};
static_assert(STAGES_START + WARPS * sizeof(union stage) <= SHARED_BYTES, "the host reserves enough shared memory");
static_assert(WARP_ITEMS <= 0x10000, "positions have 16 bits");

/* A lane's, for each round. */
struct marks {
    u32 bits[ROUNDS], first_slots[ROUNDS];
};

FN u32 lane_position(u32 round) { return round * ROUND_ITEMS + lane_index() * ITEMS; }

/* Lane 0 keeps in `after_head` whether the item before the round is a head. */
FN u32 marks_of(u32 heads, struct share share, u32 round, u32 *after_head) {
    if (!NON_TRIVIAL)
        return share.end < WARP_ITEMS ? heads & ~items_from(share.end + 1 - (i32)(round * ROUND_ITEMS)) : heads;
    const u32 neighbour = lane_read(heads >> (ITEMS - 1), thread_index() - 1);
    const u32 shifted = heads << 1 | (lane_index() ? neighbour : *after_head);
    *after_head = neighbour;
    return (heads ^ shifted) & LANE_BITS;
}

FN void pack_keys(run_key_t *packed, u32 slot, const run_key_t *keys, u32 heads) {
    warp_sync(); /* all lanes have read what is now overwritten */
    UNROLL
    for (u32 at = 0; at < ITEMS; at++)
        if (heads & 1u << at) packed[slot++] = keys[at];
}

/* The tally's value is the position of the last mark. */
FN struct tally find_marks(struct marks *marks, const struct runs_params *params, union stage *stage,
                           struct share share, struct skew skew) {
    run_key_t previous = key_before(params, share, 1);
    u32 after_head =
        NON_TRIVIAL && (!share.first || share.end < 0 || keys_differ(key_before(params, share, 2), previous));
    finish_staging();
    remove_skew(stage->keys, skew);
    u32 count = 0, last = 0;
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        run_key_t keys[ITEMS];
        const u32 bits = marks_of(find_heads(keys, stage->keys, share, round, &previous), share, round, &after_head);
        marks->bits[round] = bits;
        marks->first_slots[round] = first_slot(bits, &count);
        if (!NON_TRIVIAL) pack_keys(stage->keys, marks->first_slots[round], keys, bits);
        if (bits) last = lane_position(round) + 31 - leading_zeros(bits);
    }
    const struct tally tally = {count, count > 0, (u64)share.first + warp_max(last)};
    return tally;
}

/* Testing every item is quicker than finding each mark where they are many. */
FN void list_positions(u16 *positions, const struct marks *marks, u32 count) {
    warp_sync();
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        u32 slot = marks->first_slots[round], bits = marks->bits[round];
        if (100 * count >= DENSE_PERCENT * WARP_ITEMS) {
            const u32 first = pinned_word(lane_position(round)); /* or it is worked out again for each item */
            UNROLL
            for (u32 at = 0; at < ITEMS; at++)
                if (bits & 1u << at) positions[slot++] = (u16)(first + at);
        } else {
            NO_UNROLL
            for (; bits; bits &= bits - 1) positions[slot++] = (u16)(lane_position(round) + trailing_zeros(bits));
        }
    }
    warp_sync();
}

#define MARKS_PER_RUN (NON_TRIVIAL ? 2 : 1)

/* Writes the lengths of `count` runs from `first` on. The first of them ends at mark `skipped`, and each starts at the
 * mark before its end. */
FN void write_lengths(const struct runs_params *params, const u16 *positions, index_t previous, i64 first, u32 count,
                      u32 skipped) {
    index_t *const lengths = (index_t *)pinned((index_t *)params->results + first);
    const u16 *const ends = positions + skipped;
    const struct sweep sweep = sweep_of(params, first, count);
    const i32 lead = MARKS_PER_RUN * sweep.lead;
    if (sweep.leads) lengths[sweep.lead] = ends[lead] - (lead || skipped ? ends[lead - 1] : previous) + NON_TRIVIAL;
    UNROLL_BY(4)
    for (i32 at = sweep.lead + WARP; at < sweep.end; at += WARP)
        lengths[at] = ends[MARKS_PER_RUN * at] - ends[MARKS_PER_RUN * at - 1] + NON_TRIVIAL;
}

/* Of non-trivial runs, from every other mark. */
FN void write_offsets(const struct runs_params *params, const u16 *seconds, struct share share, i64 first, u32 count) {
    index_t *const offsets = (index_t *)pinned((index_t *)params->starts + first);
    const index_t before = (index_t)share.first - 1;
    const struct sweep sweep = sweep_of(params, first, count);
    if (sweep.leads) offsets[sweep.lead] = before + seconds[2 * sweep.lead];
    UNROLL_BY(4)
    for (i32 at = sweep.lead + WARP; at < sweep.end; at += WARP) offsets[at] = before + seconds[2 * at];
}

KERNEL(run_lengths, struct runs_params) {
    const u32 warp = warp_in_block();
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    union stage *const stage = (union stage *)shared_memory(STAGES_START + warp * sizeof(union stage));
    if (block_index() < params.tiles.tiles_ahead)
        prefetch_tile(params.keys, KEY_BYTES, params.count, block_index(), warp);
    const u32 tile = claim_tile(&params.tiles, shared);

    const struct share share = share_of(&params, tile, warp);
    const struct skew skew = start_staging_keys(stage->keys, &params, share);
    prefetch_tile(params.keys, KEY_BYTES, params.count, tile + params.tiles.tiles_ahead, warp);
    struct marks marks;
    const struct tally own = find_marks(&marks, &params, stage, share, skew);
    if (NON_TRIVIAL) list_positions(stage->positions, &marks, (u32)own.heads); /* which need not wait */
    const struct tally prefix = prefix_of_warp(&params.tiles, shared, tile, warp, own, false);

    const u32 count = (u32)own.heads;
    const index_t previous = (index_t)(prefix.value - (u64)share.first);
    if (NON_TRIVIAL) {
        const u32 open = prefix.heads % 2; /* whether the first mark ends a run */
        const i64 ended = (i64)(prefix.heads / 2);
        write_offsets(&params, stage->positions + open, share, ended + open, (count + !open) / 2);
        write_lengths(&params, stage->positions, previous, ended, (count + open) / 2, !open);
    } else {
        write_keys(&params, stage->keys, (i64)prefix.heads, count - holds_the_end(share));
        list_positions(stage->positions, &marks, count);
        write_lengths(&params, stage->positions, previous, (i64)prefix.heads - 1, count, 0);
    }
    if (lane_index() == 0 && holds_the_end(share))
        *params.run_count = (i64)(NON_TRIVIAL ? (prefix.heads + count) / 2 : prefix.heads + count - 1);
}
