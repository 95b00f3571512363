/* Bringing a cluster's candidates together in its first block. */
#ifndef CPRIM_TOPK_KERNELS_GATHER_H
#define CPRIM_TOPK_KERNELS_GATHER_H

#include "topk/kernels/collect.h"

/* Each block keeps only its own k best, and of those only what reaches the lowest bound of any block's share. */
FN void thin_cluster(struct collector *collector, u32 k) {
    u32 selected = 0;
    if (collector->count) {
        const struct thinned thinned =
            select_to_make_room(collector->team.turn, collector->count, min_u32(k, collector->count));
        collector->team.turn = thinned.turn;
        selected = thinned.count;
    }
    rank_t lowest = selected < share_of(k) ? 0 : rank_of(BEST_KEY, BEST_PLACE);
    NO_UNROLL
    for (u32 at = team_thread(); at < min_u32(share_of(k), selected); at += TEAM)
        lowest = min_rank(lowest, team_shared()->selected[at]);
    lowest = team_min_of_warps(&collector->team, warp_min_rank(lowest));
    collector->count = keep_selected(&collector->team, selected, lowest_in_cluster(collector, lowest));
    team_sync();
}

/* Members append as many candidates as fit to the first block's. `before` is what the members before this one hold. */
FN void send_candidates(struct collector *collector, u32 before) {
    struct filter_shared *const shared = team_shared();
    const u32 sent = min_u32(collector->count, CAPACITY - min_u32(before, CAPACITY));
    collector->count -= sent;
    NO_UNROLL
    for (u32 at = team_thread(); at < sent; at += TEAM)
        post_rank(&shared->inbox, 0, &shared->candidates[before + at], shared->candidates[collector->count + at]);
}

FN void receive_candidates(struct collector *collector, u32 total, u32 delivery) {
    mailbox_t *const inbox = &team_shared()->inbox;
    if (thread_index() == 0) mailbox_expect(inbox, (total - collector->count) * (u32)sizeof(rank_t));
    mailbox_wait(inbox, delivery);
    collector->count = total;
}

FN void gather_in_first_block(struct collector *collector, u32 k) {
    NO_UNROLL
    for (u32 round = 0;; round++) {
        const u32 count = (u32)cluster_exchange(&collector->cluster, collector->count);
        const u32 total = warp_sum(lane_index() < members() ? count : 0);

        /* Thinning may leave too many. Later rounds send what fits first, which guarantees progress. */
        if (round > 0 || total <= CAPACITY) {
            if (member() == 0)
                receive_candidates(collector, min_u32(total, CAPACITY), round - (round > 0));
            else
                send_candidates(collector, warp_sum(lane_index() < member() ? count : 0));
            if (total <= CAPACITY) return;
        }
        thin_cluster(collector, k);
    }
}

#endif
