/* What every top-k kernel is specialised for. The host defines:
 *   ITEM_BYTES, FORMAT (the bits of +inf, or 0), SIGNED, SMALLEST, MAGNITUDE    how items compare
 *   OUTPUT, WIDE_INDICES, FOR_SORT                                              what is written
 *   TOPK_PLAIN, STRIDED, ID_BYTES, PAGED                                        what a row may need */
#ifndef CPRIM_TOPK_KERNELS_VARIANT_H
#define CPRIM_TOPK_KERNELS_VARIANT_H

#include "simt/flags.h"
#include "simt/rank.h"
#include "topk/kernels/params.h"
#include "topk/row.h"

#define HAS_IDS (ID_BYTES != 0)

FN struct order item_order() {
    const struct order order = {FORMAT, SIGNED, SMALLEST, MAGNITUDE};
    return order;
}

/* A merge may start while its input is still being written, so it cannot use the read-only path. */
#if STAGE == MERGED_PARTS || (STAGE == WHOLE_ROWS && GIANTS)
FN bits_t read_item(const item_t *address) { return *address; }
FN struct vector read_vector(const struct vector *address) { return *address; }
#else
FN bits_t read_item(const item_t *address) { return READ_ONLY(address); }
FN struct vector read_vector(const struct vector *address) { return read_only_vector(address); }
#endif

FN bits_t item_key(bits_t bits) { return key_of(bits, item_order()); }

/* A key of the same order but with gaps, which for f32 saves half the instructions. */
FN bits_t spaced_key(bits_t bits) {
    if (FORMAT != F32_FORMAT || MAGNITUDE) return item_key(bits);
    const u32 number = canonical_f32((u32)bits);
    return number ^ ((u32)((i32)number >> 31) | (u32)SIGN_BIT) ^ (SMALLEST ? ~0u : 0);
}

/* The bits of the item at `address`, whose key is known. Memory is read only where the key leaves them open. */
FN bits_t own_bits(bits_t key, const item_t *address) {
    const bits_t bits = bits_of(key, item_order());
    return shares_key(bits, item_order()) ? read_item(address) : bits;
}

/* A sort that follows takes keys and positions. It is stable, so unused slots stay last. */
FN void write_winner(const struct topk_problem *problem, const struct topk_row *row, i64 slot, bits_t bits,
                     i64 position) {
    write_slot(problem, row, slot, FOR_SORT ? item_key(bits) : bits,
               FOR_SORT ? position : index_of(problem, row, position));
}

FN void write_no_winner(const struct topk_problem *problem, const struct topk_row *row, i64 slot) {
    write_slot(problem, row, slot, FOR_SORT ? 0 : worst_number(item_order()), -1);
}

/* Between offsets, the row that holds a position of the input, if any does. A whole warp asks for one position. Even
 * where offsets decrease, a later position never gives an earlier row. */
FN i64 row_at(const struct topk_problem *problem, i64 position) {
    i64 row = 0;
    NO_UNROLL
    for (i64 count = problem->rows; count > 1;) {
        const i64 step = (count + WARP - 1) / WARP, own = lane_index() * step;
        const i64 passed =
            step * bit_count(warp_ballot(own && own < count && int_at(problem->starts, row + own) <= position));
        row += passed;
        count = min_i64(step, count - passed);
    }
    return row;
}

/* Of the tied items of a thread, in the order of their positions, those that are written if `wanted` more win. */
FN u32 winning_ties(u32 tied, u32 wanted) {
    return first_flags(tied, wanted) ^ (OUTPUT == TOPK_KTH_ONLY && wanted ? first_flags(tied, wanted - 1) : 0);
}

#endif
