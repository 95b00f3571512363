/* Handing over the winners: the candidates above the edge, and the best of those on it. */
#ifndef CPRIM_TOPK_KERNELS_WINNERS_H
#define CPRIM_TOPK_KERNELS_WINNERS_H

#include "topk/kernels/edge.h"
#include "topk/kernels/sorted.h"

#define SPLIT_BATCH (MAX_K <= EDGE ? 1 : CLUSTERED ? 2 : 4)

FN void send([[maybe_unused]] struct crew *crew, struct rank_quad *list, u32 slot, rank_t rank) {
#if CLUSTERED
    post_rank(next_mailbox(&crew->cluster), 0, (rank_t *)list + slot, rank);
#else
    ((rank_t *)list)[slot] = rank;
#endif
}

/* A warp takes SPLIT_BATCH rows of candidates at once, and reserves their winners' slots with one atomic. */
FN void split_batch(struct crew *crew, const struct slice *slice, const struct edge *edge, u32 first, u32 count) {
    struct filter_shared *const shared = crew->shared;
    rank_t candidates[SPLIT_BATCH], ranks[SPLIT_BATCH];
    u32 winning[SPLIT_BATCH], total = 0;
    UNROLL
    for (u32 row = 0; row < SPLIT_BATCH; row++)
        candidates[row] = shared->candidates[min_u32(first + row * WARP + lane_index(), count - 1)];
    UNROLL
    for (u32 row = 0; row < SPLIT_BATCH; row++) {
        const u32 at = first + row * WARP + lane_index();
        ranks[row] = ranked(candidates[row]);
        winning[row] = warp_ballot(at < count && ranks[row] > edge->range.high);
        total += bit_count(winning[row]);
        if (at < count && in_range(edge->range, ranks[row]))
            send(crew, shared->edge, edge->earlier_count + shared_next(&shared->next_on_edge), ranks[row]);
    }
    if (output_of(slice) == TOPK_KTH_ONLY) return;
    u32 next = edge->earlier_above + warp_reserve(&shared->next_winner, total);
    UNROLL
    for (u32 row = 0; row < SPLIT_BATCH; row++) {
        const u32 slot = next + bit_count(winning[row] & lanes_below());
        next += bit_count(winning[row]);
        if (!(winning[row] & 1u << lane_index())) continue;
        if (!is_ordered(slice))
            write_item(slice, slot, candidate_bits(candidates[row]), position_of(&slice->source, ranks[row]));
        else
            send(crew, shared->winners, slot, to_sortable(slice, ranks[row]));
    }
}

/* Hands over the candidates above the edge, and lists those on it in the first member. */
FN void split_at_edge(struct crew *crew, const struct slice *slice, const struct edge *edge, u32 count) {
    struct filter_shared *const shared = crew->shared;
    NO_UNROLL
    for (u32 first = uniform(team_warp()) * WARP * SPLIT_BATCH; first < count; first += TEAM * SPLIT_BATCH)
        split_batch(crew, slice, edge, first, count);
    pad_quad((rank_t *)shared->edge, edge->count);
#if CLUSTERED
    const u32 sent = (is_ordered(slice) ? edge->above : 0) + edge->count;
    finish_exchange(&crew->cluster, member() == 0 ? sent * (u32)sizeof(rank_t) : 0);
#endif
    team_sync();
}

/* Each rank on the edge is compared with all the others there, so these winners come in order. */
FN void settle_edge(struct crew *crew, const struct slice *slice, bool to_sort, const struct edge *edge) {
    NO_UNROLL
    for (u32 first = first_to_count(); first < edge->count; first += TEAM / LANES_PER_RANK) {
        const struct counted own = count_in_list(crew->shared->edge, edge->count, first);
        const u32 slot = edge->above + own.better;
        if (slot >= edge->winners) continue;
        if (to_sort)
            ((rank_t *)crew->shared->winners)[slot] = to_sortable(slice, own.rank);
        else if (OUTPUT != TOPK_KTH_ONLY)
            write_ranked(slice, slot, own.rank);
        else if (slot == slice->source.k - 1)
            write_ranked(slice, 0, own.rank);
    }
}

#endif
