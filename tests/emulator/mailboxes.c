/* Posts arrive as late as they may: their destinations hold noise until the whole delivery is complete. */
#include "state.h"

#include <stdlib.h>

enum { OPEN_MARK = 0x6d61696c };

static void *in_member(const void *own, u32 member) {
    const size_t offset = (size_t)((const char *)own - current->block->shared);
    if (member >= launch.cluster_size || offset > launch.shared_bytes - sizeof(u64) || offset % sizeof(u64))
        fault("a post to offset %zu of member %u is out of bounds", offset, member);
    return members[member].shared + offset;
}

static struct mailbox *mailbox_in(const u64 *own, u32 member) {
    const u64 handle = *(const u64 *)in_member(own, member);
    if (handle >> 32 != OPEN_MARK) fault("a mailbox of member %u is not open", member);
    return &members[member].mailboxes[(u32)handle];
}

static void deliver_if_complete(struct mailbox *mailbox) {
    if (!mailbox->expecting || mailbox->missing_bytes > 0) return;
    if (mailbox->missing_bytes < 0) fault("a mailbox got more than it expected");
    for (size_t at = 0; at < mailbox->post_count; at++) *mailbox->posts[at].destination = mailbox->posts[at].value;
    mailbox->post_count = 0;
    mailbox->expecting = false;
    release(&mailbox->barrier);
}

void emulator_mailbox_open(u64 *mailbox) {
    struct block *const block = current->block;
    if (block->mailbox_count == MAX_MAILBOXES) fault("too many mailboxes");
    block->mailboxes[block->mailbox_count].posts = calloc(launch.shared_bytes / sizeof(u64), sizeof(struct post));
    *mailbox = (u64)OPEN_MARK << 32 | block->mailbox_count++;
}

void emulator_mailbox_expect(u64 *mailbox, u32 bytes) {
    struct mailbox *const own = mailbox_in(mailbox, current->position.member);
    if (own->expecting) fault("a mailbox expects two deliveries at once");
    own->expecting = true;
    own->missing_bytes += bytes;
    deliver_if_complete(own);
}

void emulator_mailbox_post(u64 *mailbox, u32 member, u64 *destination, u64 value) {
    if (!current->cluster_waits) fault("a post to member %u, which may not have started", member);
    u64 *const remote = in_member(destination, member);
    if (!members[member].running) fault("a post to member %u, which has left", member);
    check_remote_write(&members[member], remote);
    check_remote_write(&members[member], (u32 *)remote + 1);
    struct mailbox *const theirs = mailbox_in(mailbox, member);
    *remote = random_bits();
    theirs->posts[theirs->post_count++] = (struct post){remote, value};
    theirs->missing_bytes -= (i64)sizeof value;
    deliver_if_complete(theirs);
}

void emulator_mailbox_wait(u64 *mailbox, u32 delivery) {
    struct barrier *const barrier = &mailbox_in(mailbox, current->position.member)->barrier;
    if (barrier->passed != delivery && barrier->passed != delivery + 1)
        fault("a wait for delivery %u, when %u are complete", delivery, barrier->passed);
    if (barrier->passed == delivery) wait_at(barrier);
}
