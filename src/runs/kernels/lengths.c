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
            UNROLL
            for (u32 at = 0; at < ITEMS; at++)
                if (bits & 1u << at) positions[slot++] = (u16)(lane_position(round) + at);
        } else {
            NO_UNROLL
            for (; bits; bits &= bits - 1) positions[slot++] = (u16)(lane_position(round) + trailing_zeros(bits));
        }
    }
    warp_sync();
}

FN void write_lengths(const struct runs_params *params, const u16 *positions, struct share share, u32 count,
                      struct tally prefix) {
    const i64 first = (i64)prefix.heads - 1;
    const index_t previous = (index_t)(prefix.value - (u64)share.first);
    index_t *const lengths = (index_t *)pinned((index_t *)params->results + first);
    const struct sweep sweep = sweep_of(params, first, count);
    if (sweep.leads) lengths[sweep.lead] = positions[sweep.lead] - (sweep.lead ? positions[sweep.lead - 1] : previous);
    UNROLL_BY(4)
    for (i32 at = sweep.lead + WARP; at < sweep.end; at += WARP) lengths[at] = positions[at] - positions[at - 1];
}

/* Marks pair up as runs. The warp's first may end a run that is `open`, and its last may start one. */
FN void write_non_trivial(const struct runs_params *params, const u16 *positions, struct share share, u32 count,
                          struct tally prefix) {
    const u32 open = prefix.heads % 2;
    const i64 first = (i64)(prefix.heads / 2) + open;
    index_t *const offsets = (index_t *)pinned((index_t *)params->starts + first);
    index_t *const lengths = (index_t *)pinned((index_t *)params->results + first);
    const index_t before = (index_t)share.first - 1;
    if (count == 0) return;
    if (open && lane_index() == 0 && first <= params->max_runs)
        lengths[-1] = (index_t)(share.first + positions[0] - prefix.value + 1);
    positions += open;
    count -= open;
    if (count % 2 && lane_index() == 0 && first + count / 2 < params->max_runs)
        offsets[count / 2] = before + positions[count - 1];

    const struct sweep sweep = sweep_of(params, first, count / 2);
    UNROLL_BY(2)
    for (i32 at = sweep.lead + (sweep.lead < 0 ? WARP : 0); at < sweep.end; at += WARP) {
        offsets[at] = before + positions[2 * at];
        lengths[at] = positions[2 * at + 1] - positions[2 * at] + 1;
    }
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
    const struct tally prefix = prefix_of_warp(&params.tiles, shared, tile, warp, own, false);

    const u32 count = (u32)own.heads;
    if (!NON_TRIVIAL) write_keys(&params, stage->keys, (i64)prefix.heads, count - holds_the_end(share));
    list_positions(stage->positions, &marks, count);
    if (NON_TRIVIAL)
        write_non_trivial(&params, stage->positions, share, count, prefix);
    else
        write_lengths(&params, stage->positions, share, count, prefix);
    if (lane_index() == 0 && holds_the_end(share))
        *params.run_count = (i64)(NON_TRIVIAL ? (prefix.heads + count) / 2 : prefix.heads + count - 1);
}
