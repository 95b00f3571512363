/* Which row a block of radix.c works on, and with how many others. */
#ifndef CPRIM_TOPK_KERNELS_SHARE_H
#define CPRIM_TOPK_KERNELS_SHARE_H

#define TEAM THREADS
#include "simt/team.h"
#include "topk/kernels/variant.h"

#define NO_SLOT (-1)

struct share {
    i64 row;
    i64 slot, state; /* in scratch memory: that of the row's first part, and what its blocks share */
    u32 parts;       /* 0 if the block has nothing to do */
};

FN bool is_taken(const struct radix_params *params, i64 row) {
    return TOPK_PLAIN || window_of(&params->problem, row).length >= params->min_length;
}

/* Each row has as many blocks. */
FN struct share share_of_rows(const struct radix_params *params) {
    struct share share;
    share.state = share.row = params->first_row + block_index() / params->parts;
    share.slot = share.row * params->parts;
    share.parts = is_taken(params, share.row) ? params->parts : 0;
    return share;
}

struct sharing {
    struct team_slots team;
    struct share share;
};

/* A group of THREADS rows shares out its cells by the rows' lengths, and has a spare block for each row that gets none.
 */
FN struct share share_of_group(const struct radix_params *params) {
    struct sharing *const shared = (struct sharing *)shared_memory(0);
    struct team team = {&shared->team, 0};
    const u32 group = block_index() / params->parts, block = block_index() % params->parts;
    struct share share = {(i64)group * THREADS + thread_index(), 0, 0, 0};
    if (thread_index() == 0) shared->share = share;
    const i64 length = share.row < params->problem.rows ? window_of(&params->problem, share.row).length : -1;
    const u32 grains = length < params->min_length ? 0 : (u32)(length / params->part_items);
    u32 total = 0;
    team_exclusive_sum(&team, grains, &total);
    const u32 cells = total < params->min_crowded_grains ? params->uncrowded_cells : params->cells;
    share.parts = length < params->min_length ? 0 : max_u32(grains / max_u32((total + cells - 1) / cells, 1), 1);
    const u32 first = team_exclusive_sum(&team, share.parts, &total);
    share.slot = (i64)group * params->parts + first;
    share.state = (i64)group * min_u32(params->cells / 2, THREADS) + team_exclusive_sum(&team, share.parts > 1, &total);
    if (block - first < share.parts) shared->share = share;
    block_sync();
    return shared->share;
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
    const bool contested = first == end || row_at(&params->problem, first * params->part_items) != share.row ||
                           row_at(&params->problem, (end - 1) * params->part_items) != share.row;
    share.slot = is_cell ? first : NO_SLOT;
    share.state = first / 2; /* only a row with two cells or more has one */
    share.parts = !is_cell                                                     ? contested
                  : contested || block_index() < first || block_index() >= end ? 0
                                                                               : (u32)(end - first);
    if (window.length < params->min_length) share.parts = 0;
    return share;
}

FN struct share share_of_block(const struct radix_params *params) {
    if (!TOPK_PLAIN && params->problem.flat) return share_of_cells(params);
    return !TOPK_PLAIN && params->cells ? share_of_group(params) : share_of_rows(params);
}

#endif
