/* From the selected ranks to the output. */
#ifndef CPRIM_TOPK_KERNELS_FINISH_H
#define CPRIM_TOPK_KERNELS_FINISH_H

#include "simt/team_sort.h"
#include "topk/kernels/candidates.h"

/* Output by index takes two passes: the winners are set aside with place and key swapped, and then sorted. */
enum pass { ONLY_PASS, SET_ASIDE, SWAPPED };

#define KEY_BITS (8 * sizeof(bits_t))
#define LANES_PER_EDGE_RANK (TEAM <= EDGE ? 1 : TEAM / EDGE < WARP ? TEAM / EDGE : WARP)

FN void deliver(const struct slice *slice, enum pass pass, u32 slot, rank_t rank) {
    if (pass == SET_ASIDE)
        team_shared()->candidates[slot] = (rank_t)place_in(rank) << KEY_BITS | key_in(rank);
    else if (pass == SWAPPED)
        write_winner(slice, slot, rank_of((bits_t)rank, (u32)(rank >> KEY_BITS)));
    else if (OUTPUT != TOPK_KTH_ONLY)
        write_winner(slice, slot, rank);
    else if (slot == slice->k - 1)
        write_winner(slice, 0, rank);
}

FN u32 count_better(rank_t rank, u32 start, u32 end, u32 step) {
    u32 better = 0;
    UNROLL_BY(4)
    for (u32 at = start; at < end; at += step) better += team_shared()->selected[at] > rank;
    return better;
}

/* Each rank in the edge bin is compared with all the others there. */
FN void deliver_edge(const struct slice *slice, enum pass pass, const struct edge *edge, u32 winners) {
    const u32 end = edge->start + edge->count, helper = team_thread() % LANES_PER_EDGE_RANK;
    NO_UNROLL
    for (u32 first = edge->start + team_warp() * WARP / LANES_PER_EDGE_RANK; first < end;
         first += TEAM / LANES_PER_EDGE_RANK) {
        const u32 at = first + lane_index() / LANES_PER_EDGE_RANK;
        const rank_t rank = team_shared()->selected[min_u32(at, end - 1)];
        u32 better = count_better(rank, edge->start + helper, end, LANES_PER_EDGE_RANK);
        UNROLL
        for (u32 mask = 1; mask < LANES_PER_EDGE_RANK; mask *= 2) better += lane_read_xor(better, mask);
        if (at < end && helper == 0 && edge->start + better < winners) deliver(slice, pass, edge->start + better, rank);
    }
}

/* The bins are in order already, so sorting is left only within each. */
FN void deliver_best(struct team *team, const struct slice *slice, enum pass pass, u32 count, u32 winners) {
    const bool sorted = pass == SWAPPED || OUTPUT == TOPK_BY_VALUE;
    const struct selection selection = select_candidates(team, count, winners, pass == SWAPPED, sorted);
    rank_t *const selected = team_shared()->selected;
    deliver_edge(slice, pass, &selection.edge, winners);
    if (OUTPUT == TOPK_KTH_ONLY) return;
    if (sorted && selection.crowded) team_sort(selected, selection.edge.start);
    NO_UNROLL
    for (u32 at = team_thread(); at < selection.edge.start; at += TEAM) {
        const rank_t rank = selected[at];
        u32 slot = at;
        if (sorted && !selection.crowded) {
            const u32 bin = bin_of(&selection.window, rank), start = bin ? team_bins()[bin - 1] : 0;
            slot = start + count_better(rank, start, team_bins()[bin], 1);
        }
        deliver(slice, pass, slot, rank);
    }
}

FN void write_best(struct team *team, const struct slice *slice, u32 count) {
    const u32 winners = OUTPUT == TOPK_KTH_ONLY && count < slice->k ? 0 : min_u32(count, slice->k);
    write_unused_slots(slice, OUTPUT == TOPK_KTH_ONLY ? winners > 0 : winners);
    if (winners == 0) return;
    deliver_best(team, slice, OUTPUT == TOPK_BY_INDEX ? SET_ASIDE : ONLY_PASS, count, winners);
    if (OUTPUT != TOPK_BY_INDEX) return;
    team_sync();
    deliver_best(team, slice, SWAPPED, winners, winners);
}

#endif
