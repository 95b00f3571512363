/* The threads that work on one slice, a team or a cluster of teams, and each team's shared memory. */
#ifndef CPRIM_TOPK_KERNELS_CREW_H
#define CPRIM_TOPK_KERNELS_CREW_H

#include "topk/kernels/sorted.h"

#if CLUSTERED
#include "simt/cluster.h"
#endif

#define BINS TEAM

/* A narrow range of ranks that holds the k-th best candidate. */
struct edge {
    struct range range;
    u32 winners;                      /* k, or all candidates if they are fewer */
    u32 above, count;                 /* the candidates above the range, and in it */
    u32 earlier_above, earlier_count; /* those of them that earlier members hold */
};

/* What a warp found in the first tile. */
struct __attribute__((aligned(16))) survey {
    rank_t bound;
    bits_t best, lowest; /* of its groups' maxima */
};

struct filter_shared {
    struct rank_quad edge[EDGE / 4];
    struct rank_quad winners[MOST_SORTED / 4]; /* those that are to be sorted, in the first member */
    union {
        rank_t candidates[CAPACITY];
        struct sort_space sort;
    };
    union {
        u32 bins[BINS]; /* zero between uses */
        struct vector bin_quads[BINS / 4];
    };
    u32 running_totals[TEAM_WARPS][WARP + 1]; /* padded against bank conflicts */
    u32 count;                                /* of candidates */
    u32 next_winner, next_on_edge;            /* zero between uses */
    struct survey surveys[TEAM_WARPS];
    struct edge chosen;
    struct team_slots team;
#if CLUSTERED
    struct cluster_slots cluster;
    u16 member_bins[MAX_CLUSTER][BINS];
    u32 earlier[TEAM_WARPS][WARP + 1]; /* each bin's count in the members before this one, then the warp's sum */
#endif
};
static_assert(CAPACITY < 1 << 16 && EDGE % 4 == 0 && MAX_K % 4 == 0, "counts fit 16 bits, and ranks come in quads");

struct crew {
    struct filter_shared *shared;
    struct team team;
#if CLUSTERED
    struct cluster cluster;
#endif
};

FN void clear_counters(struct filter_shared *shared) {
    if (team_thread() == 0) shared->next_winner = shared->next_on_edge = 0;
}

FN void *team_memory() { return shared_memory(team_in_block() * (u32)sizeof(struct filter_shared)); }

FN struct crew open_crew() {
    struct crew crew;
    crew.shared = (struct filter_shared *)team_memory();
    crew.team.slots = &crew.shared->team;
    crew.team.turn = 0;
#if CLUSTERED
    crew.cluster = cluster_open(&crew.shared->cluster);
#endif
    crew.shared->bins[team_thread()] = 0;
    clear_counters(crew.shared);
    return crew;
}

/* Keeps a member from posting into memory that another is still reading. It does not make their writes visible. */
FN void crew_sync() {
    team_sync();
#if CLUSTERED
    cluster_arrive();
    cluster_wait();
#endif
}

/* Readies the crew for another slice. Only the first member waited for anything in the last exchange. */
FN void finish_slice(struct crew *crew) {
    crew_sync();
    clear_counters(crew->shared);
}

/* Making room is a team's own affair; the final selection is the whole crew's. */
enum scope { OWN_TEAM, WHOLE_CREW };

FN struct range across_members([[maybe_unused]] struct crew *crew, struct range range) {
#if CLUSTERED
    return cluster_range(&crew->cluster, range);
#else
    return range;
#endif
}

#endif
