/* From the candidates to the outputs. */
#ifndef CPRIM_TOPK_KERNELS_FINISH_H
#define CPRIM_TOPK_KERNELS_FINISH_H

#include "topk/kernels/winners.h"

FN void write_sorted(struct crew *crew, const struct slice *slice, u32 count) {
    struct filter_shared *const shared = crew->shared;
    rank_t *const winners = (rank_t *)shared->winners;
    pad_quad(winners, count);
    team_sync();
    if (MAX_K <= EDGE || count <= EDGE) {
        NO_UNROLL
        for (u32 first = first_to_count(); first < count; first += TEAM / LANES_PER_RANK) {
            const struct counted own = count_in_list(shared->winners, count, first);
            if (own.better < count) write_ranked(slice, own.better, from_sortable(slice, own.rank));
        }
        return;
    }
    const struct order of_positions = {0, false, false, false};
    team_sort(&crew->team, winners, count, shared->sort.spare, shared->sort.bins, EDGE,
              OUTPUT == TOPK_BY_INDEX ? of_positions : item_order());
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) write_ranked(slice, at, from_sortable(slice, winners[at]));
}

/* So few candidates are all on the edge. */
FN void list_all(struct filter_shared *shared, u32 count) {
    UNROLL
    for (u32 first = 0; first < EDGE; first += TEAM) {
        const u32 at = first + team_thread();
        if (at < EDGE) ((rank_t *)shared->edge)[at] = at < count ? ranked(shared->candidates[at]) : 0;
    }
    team_sync();
}

FN void write_best(struct crew *crew, const struct slice *slice, const struct edge *edge, u32 count) {
    if (are_few(count))
        list_all(crew->shared, count);
    else
        split_at_edge(crew, slice, edge, count);
    write_unused_slots(slice,
                       OUTPUT == TOPK_KTH_ONLY ? edge->winners > 0 && edge->winners == slice->source.k : edge->winners);
    if (member() != 0) return;

    /* With nothing above the edge, settling it gives the order by value. */
    const bool sort = OUTPUT == TOPK_BY_INDEX || (OUTPUT == TOPK_BY_VALUE && edge->above > 0);
    settle_edge(crew, slice, sort, edge);
    if (sort) write_sorted(crew, slice, edge->winners);
}

#endif
