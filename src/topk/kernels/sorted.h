/* Writing a team's winners in order. */
#ifndef CPRIM_TOPK_KERNELS_SORTED_H
#define CPRIM_TOPK_KERNELS_SORTED_H

#include "simt/team_sort.h"
#include "topk/kernels/slice.h"

#define ORDERED (OUTPUT == TOPK_BY_VALUE || OUTPUT == TOPK_BY_INDEX)
#define MAY_SORT (ORDERED || (GIANTS && STAGE == LONG_ROWS))
#define MOST_SORTED (MAY_SORT ? MAX_K : 4)
#define LANES_PER_RANK (TEAM <= EDGE ? 1 : TEAM / EDGE < WARP ? TEAM / EDGE : WARP)

struct sort_space {
    struct vector bins[SORT_BINS / 4];
    struct rank_quad spare[MOST_SORTED / 4];
};

/* NOLINTNEXTLINE(bugprone-branch-clone): OUTPUT varies */
FN u32 output_of(const struct slice *slice) { return !ORDERED && is_part(&slice->source) ? TOPK_BY_INDEX : OUTPUT; }

FN bool is_ordered(const struct slice *slice) { return ORDERED || is_part(&slice->source); }

/* Places lose their leading ones, so that a sort's bins can split a run of equal keys. */
FN u32 place_shift(const struct slice *slice) { return leading_zeros(slice->source.length + VECTOR_ITEMS); }

FN rank_t to_sortable(const struct slice *slice, rank_t rank) {
    if (OUTPUT != TOPK_BY_VALUE) return (rank_t)place_in(rank) << 8 * sizeof(bits_t) | key_in(rank);
    return rank_of(key_in(rank), place_in(rank) << place_shift(slice));
}

FN rank_t from_sortable(const struct slice *slice, rank_t rank) {
    if (OUTPUT != TOPK_BY_VALUE) return rank_of((bits_t)rank, (u32)(rank >> 8 * sizeof(bits_t)));
    /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): the shift counts the zeros of a positive number */
    return rank_of(key_in(rank), ~(~place_in(rank) >> place_shift(slice)));
}

FN u32 first_to_count() { return team_warp() * WARP / LANES_PER_RANK; }

/* A thread's turn at a short list: one rank and its place in order, or a place past all others. */
FN struct counted count_in_list(const struct rank_quad *list, u32 count, u32 first) {
    const u32 at = first + lane_index() / LANES_PER_RANK;
    struct counted counted = {((const rank_t *)list)[min_u32(at, count - 1)], 0};
    counted.better = count_better((const rank_t *)list, count, counted.rank, LANES_PER_RANK);
    if (at >= count || lane_index() % LANES_PER_RANK != 0) counted.better = count;
    return counted;
}

/* The winners that a selection leaves to be sorted, as sortable ranks: none if it has written them. */
struct unsorted {
    struct team team;
    struct rank_quad *list;
    struct sort_space *space;
    u32 count;
};

FN void write_sorted(const struct slice *slice, struct unsorted left) {
    rank_t *const winners = (rank_t *)left.list;
    const u32 count = left.count;
    if (!MAY_SORT || count == 0) return;
    pad_quad(winners, count);
    team_sync();
    if (MAX_K <= EDGE || count <= EDGE) {
        NO_UNROLL
        for (u32 first = first_to_count(); first < count; first += TEAM / LANES_PER_RANK) {
            const struct counted own = count_in_list(left.list, count, first);
            if (own.better < count) write_ranked(slice, own.better, from_sortable(slice, own.rank));
        }
        return;
    }
    const struct order of_positions = {0, false, false, false};
    rank_t *const spare = (rank_t *)left.space->spare;
    const struct sort_bins spread = team_sort(&left.team, winners, count, spare, left.space->bins, EDGE,
                                              OUTPUT == TOPK_BY_VALUE ? item_order() : of_positions);
    NO_UNROLL
    for (u32 at = team_thread(); at < count; at += TEAM) {
        const struct counted own = sorted_at(&spread, winners, spare, left.space->bins, at);
        write_ranked(slice, own.better, from_sortable(slice, own.rank));
    }
}

#endif
