/* A warp's scan of items that its lanes hold in registers, a round at a time. */
#ifndef CPRIM_SCAN_KERNELS_IN_REGISTERS_H
#define CPRIM_SCAN_KERNELS_IN_REGISTERS_H

#include "scan/kernels/params.h"
#include "simt/write_structs.h"

struct stage {
    value_t values[WARP_ITEMS];
};

FN in_t *items_in(struct stage *stage) { return items_among(stage->values); }

/* A built-in operator may as well run over what lies past the end. */
FN void scan_round(struct stage *stage, u32 round, u32 count, struct carry *carry) {
    const u32 lane = round * WARP + lane_index();
    const u32 absent = IS_USER_OPERATOR ? items_from((i32)(count - round * ROUND_ITEMS)) : 0;
    in_t items[ITEMS];
    value_t values[ITEMS];
    read_element(items, items_in(stage), lane, sizeof items);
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

/* Returns the combination of all the warp's items, for lane 0. */
FN value_t scan_warp(struct block_shared *, struct stage *stage, const struct scan_params *params, i64 first,
                     u32 count) {
    struct carry carry = {params->has_initial && first == 0, no_value()};
    COPY_BYTES(&carry.value, &params->first, VALUE_BYTES);
    NO_UNROLL
    for (u32 round = 0; round * ROUND_ITEMS < count; round++) scan_round(stage, round, count, &carry);
    return carry.value;
}

FN out_t result_of(struct tally prefix, value_t value, bool is_warps_first) {
    if (EXCLUSIVE && is_warps_first) return out_of(prefix.value);
    return out_of(prefix.filled ? combine(prefix.value, value) : value);
}

#if IS_LARGE
FN void write_results(char *out, struct stage *stage, u32 count, struct tally prefix) {
    NO_UNROLL
    for (u32 at = lane_index(); at < count; at += WARP)
        stage->values[at] = result_of(prefix, stage->values[at], at == 0);
    write_structs(out, stage->values, nullptr, count);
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

FN void finish_warp(struct block_shared *, struct stage *stage, const struct scan_params *params, i64 first, u32 count,
                    struct tally prefix) {
    if (first == 0) COPY_BYTES(&prefix.value, &params->first, VALUE_BYTES);
    write_results(result_at(params->out, first), stage, count, prefix);
}

#endif
