/* Handing over the winners: the candidates above the edge, and the best of those on it. */
#ifndef CPRIM_TOPK_KERNELS_WINNERS_H
#define CPRIM_TOPK_KERNELS_WINNERS_H

#include "topk/kernels/edge.h"
#include "topk/kernels/slice.h"

#define LANES_PER_RANK (TEAM <= EDGE ? 1 : TEAM / EDGE < WARP ? TEAM / EDGE : WARP)

/* Where winners go. All but the outputs mean `winners` in shared memory: the team's own, or the first member's. */
enum destination { TO_OUTPUTS, TO_KEEP, TO_SORT };

/* Places lose their leading ones, so that a sort's bins can split a run of equal keys. */
FN u32 place_shift(const struct slice *slice) { return leading_zeros(slice->source.length | 1); }

FN rank_t to_sortable(const struct slice *slice, rank_t rank) {
    if (OUTPUT == TOPK_BY_INDEX) return (rank_t)place_in(rank) << 8 * sizeof(bits_t) | key_in(rank);
    return rank_of(key_in(rank), place_in(rank) << place_shift(slice));
}

FN rank_t from_sortable(const struct slice *slice, rank_t rank) {
    if (OUTPUT == TOPK_BY_INDEX) return rank_of((bits_t)rank, (u32)(rank >> 8 * sizeof(bits_t)));
    return rank_of(key_in(rank), place_of(position_of(rank) >> place_shift(slice)));
}

FN void send(struct crew *crew, enum destination destination, struct rank_quad *list, u32 slot, rank_t rank) {
#if CLUSTERED
    if (destination != TO_KEEP) {
        post_rank(next_mailbox(&crew->cluster), 0, (rank_t *)list + slot, rank);
        return;
    }
#endif
    (void)crew, (void)destination;
    ((rank_t *)list)[slot] = rank;
}

/* Hands over the candidates above the edge, and lists those on it in the first member. */
FN void split_at_edge(struct crew *crew, const struct slice *slice, enum destination destination,
                      const struct edge *edge, u32 count) {
    struct filter_shared *const shared = crew->shared;
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const rank_t candidate = shared->candidates[at], rank = ranked(candidate);
        if (rank <= edge->range.high) {
            if (rank >= edge->range.low)
                send(crew, destination, shared->edge, edge->earlier_count + shared_add(&shared->next_on_edge, 1), rank);
        } else if (destination != TO_OUTPUTS || OUTPUT != TOPK_KTH_ONLY) {
            const u32 slot = edge->earlier_above + shared_add(&shared->next_winner, 1);
            if (destination == TO_OUTPUTS)
                write_item(slice, slot, key_in(candidate), position_of(rank));
            else
                send(crew, destination, shared->winners, slot, destination == TO_SORT ? to_sortable(slice, rank) : rank);
        }
    }
    pad_quad((rank_t *)shared->edge, edge->count);
#if CLUSTERED
    if (destination != TO_KEEP && member() == 0)
        finish_exchange(&crew->cluster, ((destination == TO_SORT ? edge->above : 0) + edge->count) * (u32)sizeof(rank_t));
#endif
    team_sync();
}

/* A thread's turn at a short list: one rank and its place in order, or a place past all others. */
struct counted {
    rank_t rank;
    u32 better;
};

FN u32 first_to_count(void) { return team_warp() * WARP / LANES_PER_RANK; }

FN struct counted count_in_list(const struct rank_quad *list, u32 count, u32 first) {
    const u32 at = first + lane_index() / LANES_PER_RANK;
    struct counted counted = {((const rank_t *)list)[min_u32(at, count - 1)], 0};
    counted.better = count_better((const rank_t *)list, count, counted.rank, LANES_PER_RANK);
    if (at >= count || lane_index() % LANES_PER_RANK != 0) counted.better = count;
    return counted;
}

/* Each rank on the edge is compared with all the others there, so these winners come in order. */
FN void settle_edge(struct crew *crew, const struct slice *slice, enum destination destination,
                    const struct edge *edge) {
    NO_UNROLL
    for (u32 first = first_to_count(); first < edge->count; first += TEAM / LANES_PER_RANK) {
        const struct counted own = count_in_list(crew->shared->edge, edge->count, first);
        const u32 slot = edge->above + own.better;
        if (slot >= edge->winners) continue;
        if (destination != TO_OUTPUTS)
            ((rank_t *)crew->shared->winners)[slot] = destination == TO_SORT ? to_sortable(slice, own.rank) : own.rank;
        else if (OUTPUT != TOPK_KTH_ONLY)
            write_ranked(slice, slot, own.rank);
        else if (slot == slice->source.k - 1)
            write_ranked(slice, 0, own.rank);
    }
}

#endif
