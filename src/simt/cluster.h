/* Messages among the blocks of a cluster. Every thread of every block calls each function but post_rank. */
#ifndef CPRIM_SIMT_CLUSTER_H
#define CPRIM_SIMT_CLUSTER_H

#include "simt/rank.h"

#define MAX_MEMBERS 16

/* A block can be one exchange ahead of another but not two, so exchanges take turns between two sets. */
struct cluster_slots {
    rank_t messages[2][MAX_MEMBERS];
    mailbox_t mailboxes[2];
};

struct cluster {
    struct cluster_slots *slots;
    u32 exchanges;
};

/* Call this first, after opening any other mailbox in thread 0. */
FN struct cluster cluster_open(struct cluster_slots *slots) {
    if (thread_index() == 0) {
        mailbox_open(&slots->mailboxes[0]);
        mailbox_open(&slots->mailboxes[1]);
    }
    cluster_arrive();
    const struct cluster cluster = {slots, 0};
    return cluster;
}

FN void post_rank(mailbox_t *mailbox, u32 member, rank_t *destination, rank_t rank) {
    UNROLL
    for (u32 word = 0; word < sizeof rank / sizeof(u64); word++)
        mailbox_post(mailbox, member, (u64 *)destination + word, (u64)(rank >> 64 * word));
}

/* Lane i gets the message of member i modulo the cluster's size. A block barrier must stand between two exchanges, so
 * that no thread is still reading when its block announces that it has moved on. */
FN rank_t cluster_exchange(struct cluster *cluster, rank_t message) {
    if (cluster->exchanges == 0) cluster_wait(); /* every member has started and opened its mailboxes */
    const u32 turn = cluster->exchanges % 2;
    mailbox_t *const mailbox = &cluster->slots->mailboxes[turn];
    rank_t *const messages = cluster->slots->messages[turn];
    if (thread_index() < cluster_size()) post_rank(mailbox, thread_index(), &messages[cluster_member()], message);
    if (thread_index() == 0) mailbox_expect(mailbox, cluster_size() * (u32)sizeof message);
    mailbox_wait(mailbox, cluster->exchanges++ / 2);
    return messages[lane_index() & (cluster_size() - 1)];
}

#endif
