/* Top-k for very short rows. Each item has a thread, which counts the better items in its row. */
#define TEAM THREADS
#include "simt/team_sort.h"
#include "topk/kernels/variant.h"

struct count_shared {
    struct rank_quad ranks[THREADS / 4]; /* 0 where there is no item */
    u32 winning[TEAM_WARPS];             /* a bit per thread */
};
static_assert(sizeof(struct count_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

/* The winners among the threads from `first` up to this one. */
FN u32 winners_before(struct count_shared *shared, bool wins, u32 first) {
    const u32 winning = warp_ballot(wins);
    if (lane_index() == 0) shared->winning[team_warp()] = winning;
    block_sync();
    u32 count = bit_count(winning & lanes_below());
    for (u32 warp = first / WARP; warp < team_warp(); warp++) count += bit_count(shared->winning[warp]);
    return count - bit_count(shared->winning[first / WARP] & ((1u << first % WARP) - 1));
}

KERNEL(topk_count, struct count_params) {
    const struct topk_problem *const problem = &params.problem;
    struct count_shared *const shared = (struct count_shared *)shared_memory(0);
    const u32 rows_per_block = THREADS / params.width, position = thread_index() % params.width;
    const u32 number = block_index() * rows_per_block + thread_index() / params.width;
    const bool has_row = thread_index() / params.width < rows_per_block && number < params.rows;
    const struct topk_row row = topk_row_of(problem, params.first_row + (has_row ? number : 0));

    const bool present = has_row && position < row.length && (!HAS_IDS || id_at(problem, &row, position) != -1);
    const bits_t bits = present ? READ_ONLY(row.items + position * (STRIDED ? problem->item.in : 1)) : 0;
    const rank_t rank = present ? rank_of(item_key(bits), ~position) : 0;
    rank_t *const ranks = (rank_t *)shared->ranks;
    ranks[thread_index()] = rank;
    block_sync();

    const u32 first = thread_index() - position, width = has_row ? params.width : 0;
    const u32 better = count_better(ranks + first, width, rank, 1);
    const bool wins = present && (OUTPUT == TOPK_KTH_ONLY ? better == row.k - 1 : better < row.k);
    const u32 slot = OUTPUT == TOPK_KTH_ONLY   ? 0
                     : OUTPUT == TOPK_BY_INDEX ? winners_before(shared, wins, first)
                                               : better;
    if (wins) write_winner(problem, &row, slot, bits, position);

    if (TOPK_PLAIN || !has_row) return;
    const i64 winners = min_i64(row.k, HAS_IDS ? count_better(ranks + first, width, 0, 1) : row.length);
    const i64 used = used_slots(OUTPUT, winners, row.k);
    for (i64 unused = used + position; unused < topk_slots(problem); unused += width)
        write_no_winner(problem, &row, unused);
}
