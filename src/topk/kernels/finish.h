/* From the candidates to the outputs. */
#ifndef CPRIM_TOPK_KERNELS_FINISH_H
#define CPRIM_TOPK_KERNELS_FINISH_H

#include "topk/kernels/winners.h"

/* So few candidates are all on the edge. */
FN void list_all(struct filter_shared *shared, u32 count) {
    UNROLL
    for (u32 first = 0; first < EDGE; first += TEAM) {
        const u32 at = first + team_thread();
        if (at < EDGE) ((rank_t *)shared->edge)[at] = at < count ? ranked(shared->candidates[at]) : 0;
    }
    team_sync();
}

FN struct unsorted write_best(struct crew *crew, const struct slice *slice, const struct edge *edge, u32 count) {
    if (are_few(count))
        list_all(crew->shared, count);
    else
        split_at_edge(crew, slice, edge, count);
    const u32 used = (u32)used_slots(output_of(slice), edge->winners, slice->source.k);
    write_unused_slots(slice, used, member() * TEAM + team_thread(), members() * TEAM);

    /* With nothing above the edge, settling it gives the order by value. */
    const bool sort = output_of(slice) == TOPK_BY_INDEX || (OUTPUT == TOPK_BY_VALUE && edge->above > 0);
    if (member() == 0) settle_edge(crew, slice, sort, edge);
    const struct unsorted left = {crew->team, crew->shared->winners, &crew->shared->sort,
                                  sort && member() == 0 ? edge->winners : 0};
    return left;
}

#endif
