/* Writes the outputs from the positions that a selection listed, once a sort has ordered them by value. */
#include "topk/kernels/variant.h"

KERNEL(topk_order, struct order_params) {
    const struct topk_problem *const problem = &params.problem;
    const i64 row_number = params.first_row + block_index() / params.blocks_per_row;
    const struct topk_row row = topk_row_of(problem, row_number);
    NO_UNROLL
    for (i64 slot = (i64)(block_index() % params.blocks_per_row) * THREADS + thread_index(); slot < problem->k;
         slot += (i64)params.blocks_per_row * THREADS) {
        const i64 position = int_at(params.positions, row_number * problem->k + slot);
        if (position < 0) {
            write_no_winner(problem, &row, slot);
            continue;
        }
        const bits_t key = ((const item_t *)params.keys)[row_number * problem->k + slot];
        write_winner(problem, &row, slot, own_bits(key, row.items + position * problem->item.in), position);
    }
}
