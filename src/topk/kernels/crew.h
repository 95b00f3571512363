/* The threads that work on one slice, a team or a cluster of teams, and each team's shared memory. */
#ifndef CPRIM_TOPK_KERNELS_CREW_H
#define CPRIM_TOPK_KERNELS_CREW_H

#include "simt/team_sort.h"
#include "topk/kernels/source.h"

#if CLUSTERED
#include "simt/cluster.h"
#endif

#define BINS TEAM

struct filter_shared {
    struct rank_quad edge[EDGE / 4];
    struct rank_quad winners[MAX_K / 4];
    union {
        rank_t candidates[CAPACITY]; /* an item's bits stand where a rank has its key */
        struct {
            struct vector bins[SORT_BINS / 4];
            rank_t spare[MAX_K];
        } sort;
    };
    union {
        u32 bins[BINS]; /* zero between uses */
        struct vector bin_quads[BINS / 4];
    };
    u32 running_totals[TEAM_WARPS][WARP + 1]; /* padded against bank conflicts */
    u32 count;                                /* of candidates */
    u32 next_winner, next_on_edge;            /* zero between uses */
    struct team_slots team;
#if CLUSTERED
    struct cluster_slots cluster;
    u16 member_bins[MAX_MEMBERS][BINS];
    u32 earlier[TEAM_WARPS][WARP + 1]; /* each bin's count in the members before this one, then the warp's sum */
#endif
};
STATIC_ASSERT(TEAMS * sizeof(struct filter_shared) <= SHARED_BYTES, "the host reserves enough shared memory");
STATIC_ASSERT(CAPACITY < 1 << 16 && EDGE % 4 == 0 && MAX_K % 4 == 0, "counts fit 16 bits, and ranks come in quads");

struct crew {
    struct filter_shared *shared;
    struct team team;
#if CLUSTERED
    struct cluster cluster;
#endif
};

/* A function that is not inlined finds its crew again from the turn. */
FN struct crew crew_at(u32 turn) {
    struct crew crew;
    crew.shared = (struct filter_shared *)shared_memory(team_in_block() * (u32)sizeof(struct filter_shared));
    crew.team.slots = &crew.shared->team;
    crew.team.turn = turn;
#if CLUSTERED
    crew.cluster.slots = &crew.shared->cluster;
    crew.cluster.exchanges = 0;
#endif
    return crew;
}

FN struct crew open_crew(void) {
    struct crew crew = crew_at(0);
#if CLUSTERED
    crew.cluster = cluster_open(&crew.shared->cluster);
#endif
    crew.shared->bins[team_thread()] = 0;
    if (team_thread() == 0) crew.shared->next_winner = crew.shared->next_on_edge = 0;
    return crew;
}

/* Making room is a team's own affair; the final selection is the whole crew's. */
enum scope { OWN_TEAM, WHOLE_CREW };

FN struct range across_members(struct crew *crew, struct range range) {
#if CLUSTERED
    return cluster_range(&crew->cluster, range);
#else
    (void)crew;
    return range;
#endif
}

FN rank_t ranked(rank_t candidate) { return rank_of(item_key(key_in(candidate)), place_in(candidate)); }

#endif
