/* The prefix among the blocks of one cluster. They all run at once and post their tallies to each other, so there is no
 * state in global memory to clear, and one launch is enough. */
#ifndef CPRIM_SIMT_MEMBERS_H
#define CPRIM_SIMT_MEMBERS_H

#include "simt/tally.h"

#if CLUSTERED
/* For the whole block. A block barrier must follow. */
FN void open_to_members(struct block_shared *shared) {
    if (thread_index() == 0) mailbox_open(&shared->mailbox);
    cluster_arrive();
}

/* For the whole block. Thread 0 gives its tally, and the first warp gets the join of those of all earlier blocks. */
FN struct tally tally_of_earlier_members(struct block_shared *shared, struct tally own) {
    const u32 member = block_index(), lane = thread_index();
    cluster_wait(); /* every member has opened its mailbox */
    if (lane >= WARP) return no_tally();
    if (lane == 0) shared->members[member] = own;
    if (lane == 0) mailbox_expect(&shared->mailbox, member * (u32)sizeof own);
    warp_sync();
    u64 *const words = (u64 *)&shared->members[member];
    UNROLL_IF_SMALL(6)
    for (u32 at = 0; at < sizeof own / sizeof(u64); at++)
        if (lane > member && lane < block_count()) mailbox_post(&shared->mailbox, lane, words + at, words[at]);
    mailbox_wait(&shared->mailbox, 0);
    return join_lanes(lane < member ? shared->members[lane] : no_tally());
}
#endif

#endif
