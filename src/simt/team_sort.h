/* Sorting ranks in shared memory, best first, in a time that does not depend on their values. */
#ifndef CPRIM_SIMT_TEAM_SORT_H
#define CPRIM_SIMT_TEAM_SORT_H

#include "simt/team.h"

/* A bitonic network in which every exchange moves the better rank down, so missing ranks past `count` need no
 * padding. The ranks must be visible to the team, and are so again afterwards. */
FN void team_sort(rank_t *ranks, u32 count) {
    NO_UNROLL
    for (u32 run = 1; run < count; run *= 2) {
        NO_UNROLL
        for (u32 distance = run; distance > 0; distance /= 2) {
            NO_UNROLL
            for (u32 pair = team_thread();; pair += TEAM) {
                const u32 first = 2 * pair - (pair & (distance - 1));
                const u32 second = first ^ (distance == run ? 2 * run - 1 : distance);
                if (first >= count) break;
                if (second >= count) continue;
                const rank_t a = ranks[first], b = ranks[second];
                if (a >= b) continue;
                ranks[first] = b;
                ranks[second] = a;
            }
            team_sync();
        }
    }
}

#endif
