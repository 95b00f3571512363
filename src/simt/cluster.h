/* Messages among the blocks of a cluster. In an exchange, any thread may post, and a whole block receives. */
#ifndef CPRIM_SIMT_CLUSTER_H
#define CPRIM_SIMT_CLUSTER_H

#include "simt/rank.h"

/* A block can be one exchange ahead of another but not two, so exchanges take turns between two sets. */
struct cluster_slots {
    struct range ranges[2][MAX_CLUSTER];
    mailbox_t mailboxes[2];
};

struct cluster {
    struct cluster_slots *slots;
    u32 exchanges, arrived_at;
};

/* Call this first. A block barrier must follow before the first exchange. */
FN struct cluster cluster_open(struct cluster_slots *slots) {
    if (thread_index() == 0) {
        mailbox_open(&slots->mailboxes[0]);
        mailbox_open(&slots->mailboxes[1]);
    }
    cluster_arrive();
    const struct cluster cluster = {slots, 0, 0};
    return cluster;
}

FN void post_rank(mailbox_t *mailbox, u32 member, rank_t *destination, rank_t rank) {
    UNROLL
    for (u32 word = 0; word * sizeof(u64) < sizeof rank; word++)
        mailbox_post(mailbox, member, (u64 *)destination + word, (u64)(rank >> 64 * word));
}

FN mailbox_t *next_mailbox(const struct cluster *cluster) { return &cluster->slots->mailboxes[cluster->exchanges % 2]; }

/* Starts an exchange, and returns the mailbox to post to. A block barrier must stand between two exchanges, so that no
 * thread is still reading when its block shows that it has moved on. */
FN mailbox_t *start_exchange(const struct cluster *cluster) {
    if (cluster->exchanges == cluster->arrived_at) cluster_wait(); /* every member is ready to receive */
    return next_mailbox(cluster);
}

FN void finish_exchange(struct cluster *cluster, u32 incoming_bytes) {
    mailbox_t *const mailbox = next_mailbox(cluster);
    if (thread_index() == 0) mailbox_expect(mailbox, incoming_bytes);
    mailbox_wait(mailbox, cluster->exchanges++ / 2);
}

/* Lets members that have made different numbers of exchanges make the next ones together. It is a block barrier too. */
FN void cluster_regroup(struct cluster *cluster) {
    block_sync();
    start_exchange(cluster);
    if (cluster->exchanges % 2) finish_exchange(cluster, 0);
    cluster_arrive();
    cluster->arrived_at = cluster->exchanges;
}

/* The range that covers those of all members. `range` is the same throughout a block. */
FN struct range cluster_range(struct cluster *cluster, struct range range) {
    mailbox_t *const mailbox = start_exchange(cluster);
    struct range *const ranges = cluster->slots->ranges[cluster->exchanges % 2];
    if (thread_index() < cluster_size()) {
        post_rank(mailbox, thread_index(), &ranges[cluster_member()].low, range.low);
        post_rank(mailbox, thread_index(), &ranges[cluster_member()].high, range.high);
    }
    finish_exchange(cluster, cluster_size() * (u32)sizeof range);
    return warp_range(ranges[lane_index() & (cluster_size() - 1)]);
}

#endif
