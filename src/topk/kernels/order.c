/* Orders the winners that radix.c found by value: a merge sort of their ranks. Rank 0 is an unused slot. */
#define TEAM THREADS
#include "simt/team_sort.h"
#include "topk/kernels/variant.h"

STATIC_ASSERT(RUN * sizeof(rank_t) <= SHARED_BYTES, "the host reserves enough shared memory");

FN void place_rank(const struct order_params *params, i64 row_number, const struct topk_row *row, i64 slot,
                   rank_t rank) {
    const struct topk_problem *const problem = &params->problem;
    const i64 first = row_number * problem->k, listed = ~place_in(rank);
    if (params->merged) {
        ((rank_t *)params->merged)[first + slot] = rank;
    } else if (rank == 0) {
        write_unused_slot(problem, row, slot, item_order());
    } else {
        const i64 position = params->positions ? params->positions[first + listed] : listed;
        write_slot(problem, row, slot, own_bits(key_in(rank), row->items + position * problem->item.in),
                   index_of(problem, row, position));
    }
}

/* How many of a run's ranks are at least `least`. */
FN u32 count_reaching(const rank_t *run, u32 length, rank_t least) {
    u32 count = 0;
    while (length > 0) {
        const u32 half = length / 2;
        const bool reaches = run[count + half] >= least;
        count += reaches ? half + 1 : 0;
        length = reaches ? length - half - 1 : half;
    }
    return count;
}

/* A rank's place in the merge of its run and the neighbouring one. Of equal ranks, the first run's come first. */
FN i64 merged_slot(const rank_t *ranks, i64 k, i64 run, i64 slot) {
    const i64 own = slot & ~(run - 1), other = own ^ run;
    const u32 length = (u32)clamp_i64(k - other, 0, run);
    const rank_t least = ranks[slot] + (other > own && ranks[slot] == 0);
    return (own & ~run) + (slot - own) + (length ? count_reaching(ranks + other, length, least) : 0);
}

KERNEL(topk_order, struct order_params) {
    const i64 row_number = block_index() / params.blocks_per_row, k = params.problem.k;
    const i64 first = (i64)(block_index() % params.blocks_per_row) * RUN;
    const u32 count = (u32)min_i64(RUN, k - first);
    const struct topk_row row = topk_row_of(&params.problem, params.first_row + row_number);
    const rank_t *const ranks = (const rank_t *)params.ranks + row_number * k;
    rank_t *const sorted = (rank_t *)shared_memory(0);

    if (params.run == 1) {
        for (u32 at = thread_index(); at < count; at += THREADS) sorted[at] = ranks[first + at];
        block_sync();
        sort_by_network(sorted, count);
    }
    NO_UNROLL
    for (u32 at = thread_index(); at < count; at += THREADS) {
        const i64 slot = params.run == 1 ? first + at : merged_slot(ranks, k, params.run, first + at);
        place_rank(&params, row_number, &row, slot, params.run == 1 ? sorted[at] : ranks[first + at]);
    }
}
