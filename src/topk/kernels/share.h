/* Which row a block of radix.c works on, and with how many others. */
#ifndef CPRIM_TOPK_KERNELS_SHARE_H
#define CPRIM_TOPK_KERNELS_SHARE_H

#include "topk/kernels/variant.h"

#define NO_SLOT (-1)

struct share {
    i64 row;
    i64 slot, state; /* in scratch memory: that of the row's first part, and what its blocks share */
    u32 parts;       /* 0 if the block has nothing to do */
};

/* Each row has as many blocks, of which a short one leaves some idle. */
FN struct share share_of_rows(const struct radix_params *params) {
    struct share share;
    share.state = share.row = params->first_row + block_index() / params->parts;
    share.slot = share.row * params->parts;
    share.parts = params->parts;
    if (TOPK_PLAIN) return share;
    share.parts = (u32)clamp_i64(window_of(&params->problem, share.row).length / params->part_items, 1, params->parts);
    if (block_index() % params->parts >= share.parts) share.parts = 0;
    return share;
}

/* Between offsets, each multiple of the part's length has a block and a slot, for the row that holds it. A later block
 * takes each row that holds none, or that must leave one to another row because offsets decrease. */
FN struct share share_of_cells(const struct radix_params *params) {
    const bool is_cell = block_index() < params->cells;
    struct share share;
    share.row = is_cell ? row_at(&params->problem, block_index() * params->part_items)
                        : params->first_row + block_index() - params->cells;
    const struct window window = window_of(&params->problem, share.row);
    const i64 first = divide_up(window.start, params->part_items),
              end = divide_up(window.start + window.length, params->part_items);
    bool contested = first == end;
    NO_UNROLL
    for (i64 cell = first + thread_index(); cell < end; cell += THREADS)
        contested |= row_at(&params->problem, cell * params->part_items) != share.row;
    contested = block_sync_any(contested);
    share.slot = is_cell ? first : NO_SLOT;
    share.state = first / 2; /* only a row with two cells or more has one */
    share.parts = !is_cell                                                     ? contested
                  : contested || block_index() < first || block_index() >= end ? 0
                                                                               : (u32)(end - first);
    return share;
}

FN struct share share_of_block(const struct radix_params *params) {
    return !TOPK_PLAIN && params->problem.flat ? share_of_cells(params) : share_of_rows(params);
}

#endif
