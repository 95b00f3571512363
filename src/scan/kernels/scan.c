/* Inclusive and exclusive scan. A warp scans its items by themselves in shared memory, and puts the prefix in front of
 * each on their way out. */
#define HAS_HEADS 0
#include "scan/kernels/params.h"
#include "simt/items.h"
#include "simt/prefix.h"

struct stage {
    value_t values[WARP_ITEMS];
};
static_assert(STAGES_START + WARPS * sizeof(struct stage) <= SHARED_BYTES, "the host reserves enough shared memory");

/* A built-in operator may as well run over what lies past the end. */
FN void scan_round(struct stage *stage, u32 round, u32 count, struct carry *carry) {
    const u32 lane = round * WARP + lane_index();
    const u32 absent = IS_USER_OPERATOR ? items_from((i32)(count - round * ROUND_ITEMS)) : 0;
    in_t items[ITEMS];
    value_t values[ITEMS];
    read_element(items, items_among(stage->values), lane, sizeof items);
    const struct carry before = carry_into_lane(carry, fold_items(items, ITEMS, 0, absent), absent & 1);
    value_t running = before.value;
    UNROLL
    for (u32 at = 0; at < ITEMS; at++) {
        if (EXCLUSIVE) values[at] = running;
        if (!(absent >> at & 1))
            running = at == 0 && !before.filled ? number_of(items[0]) : combine(running, number_of(items[at]));
        if (!EXCLUSIVE) values[at] = running;
    }
    if (sizeof(value_t) > sizeof(in_t)) warp_sync();
    write_element(stage->values, lane, values, sizeof values);
}

FN out_t result_of(struct tally prefix, value_t value, bool is_warps_first) {
    if (EXCLUSIVE && is_warps_first) return out_of(prefix.value);
    return out_of(prefix.filled ? combine(prefix.value, value) : value);
}

#if IS_LARGE
/* Stores by the items' own lanes would each fill half a sector at most. So the results replace the values, and leave
 * together. */
FN void write_results(char *out, struct stage *stage, u32 count, struct tally prefix) {
    NO_UNROLL
    for (u32 at = lane_index(); at < count; at += WARP)
        stage->values[at] = result_of(prefix, stage->values[at], at == 0);
    warp_sync();
    write_structs(out, stage->values, count);
}
#else
/* So many results make a vector, or else whole words. */
#define STORE_ITEMS                                                                                                    \
    (VECTOR_BYTES % OUT_BYTES == 0 ? VECTOR_BYTES / OUT_BYTES : OUT_BYTES % 2 ? 4 : OUT_BYTES % 4 ? 2 : 1)

FN void write_results(char *out, const struct stage *stage, u32 count, struct tally prefix) {
    const u32 stores = is_vector_aligned(out) ? count / STORE_ITEMS : 0;
    UNROLL_BY(4)
    for (u32 store = lane_index(); store < stores; store += WARP) {
        value_t values[STORE_ITEMS];
        out_t results[STORE_ITEMS];
        read_element(values, stage->values, store, sizeof values);
        UNROLL
        for (u32 at = 0; at < STORE_ITEMS; at++) results[at] = result_of(prefix, values[at], at == 0 && store == 0);
        write_element(out, store, results, sizeof results);
    }
    NO_UNROLL
    for (u32 at = stores * STORE_ITEMS + lane_index(); at < count; at += WARP)
        store_result(out, at, result_of(prefix, stage->values[at], at == 0));
}
#endif

KERNEL(scan_tiles, struct scan_params) {
    const u32 warp = warp_in_block();
    struct block_shared *const shared = (struct block_shared *)shared_memory(0);
    struct stage *const stage = (struct stage *)shared_memory(STAGES_START + warp * sizeof(struct stage));
    if (block_index() < params.tiles.tiles_ahead) prefetch_tile(params.in, IN_BYTES, params.count, block_index(), warp);
    const u32 tile = claim_tile(&params.tiles, shared);

    const i64 first = first_of_warp(tile, warp);
    const u32 count = (u32)clamp_i64(params.count - first, 0, WARP_ITEMS);
    const struct skew skew =
        start_staging_items(items_among(stage->values), item_at(params.in, first), count, WARP_ITEMS);
    prefetch_tile(params.in, IN_BYTES, params.count, tile + params.tiles.tiles_ahead, warp);
    finish_staging();
    settle_items(items_among(stage->values), skew, WARP_ITEMS);

    struct carry carry = {params.has_initial && first == 0, no_value()};
    COPY_BYTES(&carry.value, &params.first, VALUE_BYTES);
    NO_UNROLL
    for (u32 round = 0; round * ROUND_ITEMS < count; round++) scan_round(stage, round, count, &carry);

    const struct tally own = {0, count == WARP_ITEMS, carry.value};
    struct tally prefix = prefix_of_warp(&params.tiles, shared, tile, warp, own, false);
    if (first == 0) COPY_BYTES(&prefix.value, &params.first, VALUE_BYTES);
    write_results(result_at(params.out, first), stage, count, prefix);
}
