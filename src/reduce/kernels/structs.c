/* Reduces the structs that stay in shared memory, whole or by segments. A warp stages its piece at once, and each
 * result grows in the place of its segment's last item. */
#define HAS_HEADS 1
#include "reduce/kernels/piece.h"
#include "simt/picks.h"
#include "simt/prefix.h"

struct stage {
    in_t items[WARP_ITEMS];
    pick_t picks[WARP_ITEMS]; /* but first the heads of each lane */
};
static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

/* Where the piece's segment `number` ends. What comes before the first ends with the piece's start. */
FN i32 end_of(const struct reduce_params *params, const struct piece *piece, i32 number) {
    if (number < 0) return 0;
    return (i32)clamp_i64(offset_at(params, piece->first_segment + number + 1) - piece->origin, 0, piece->high);
}

/* Of this lane: the items that follow a segment's end, and all that lie past the piece. */
FN u32 find_heads(u32 *heads, const struct reduce_params *params, const struct piece *piece) {
    heads[lane_index()] = items_from(piece->high);
    warp_sync();
    NO_UNROLL
    for (i32 segment = (i32)lane_index(); segment < piece->segments; segment += WARP) {
        const u32 end = (u32)end_of(params, piece, segment);
        if (end < WARP_ITEMS) shared_or(&heads[end / ITEMS], 1u << end % ITEMS);
    }
    warp_sync();
    return heads[lane_index()];
}

FN void pick_results(struct block_shared *shared, struct stage *stage, const struct reduce_params *params,
                     const struct piece *piece) {
    NO_UNROLL
    for (i32 segment = (i32)lane_index(); segment < piece->segments; segment += WARP) {
        const i32 end = end_of(params, piece, segment);
        const bool is_empty = end <= end_of(params, piece, segment - 1);
        stage->picks[segment] = pick_of(shared, is_empty ? &shared->given : &stage->items[end - 1]);
    }
}

KERNEL(reduce_structs, struct reduce_params) {
    const u32 warp = warp_in_block();
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    struct stage *const stage = (struct stage *)shared_memory(STAGES_START + warp * sizeof(struct stage));
    if (warp == 0) copy_struct(&shared->given, &params.identity);
    const i64 start = offset_at(&params, 0), stop = offset_at(&params, params.segments);
    const u32 tile = claim_tile(&params.tiles, shared);
    const struct piece piece = piece_of(&params, start, stop, tile * WARPS + warp);

    const struct skew skew =
        start_staging_items(stage->items, item_at(params.in, piece.origin), (u32)piece.high, WARP_ITEMS);
    const u32 heads = find_heads(stage->picks, &params, &piece);
    finish_staging();
    settle_items(stage->items, skew);
    reduce_between_heads(stage->items, heads);
    pick_results(shared, stage, &params, &piece);

    const bool has_rest = piece.high > end_of(&params, &piece, piece.segments - 1);
    const struct tally own = {piece.segments > 0, has_rest, &stage->items[piece.high - has_rest]};
    const struct tally prefix = prefix_of_warp(&params.tiles, shared, tile, warp, own, true);
    if (!own.heads) return;
    if (lane_index() == 0) prefix_first_pick(shared, stage->picks, prefix, end_of(&params, &piece, 0) == 0);
    write_structs(result_at(params.out, piece.first_segment), shared, stage->picks, (u32)piece.segments);
}
