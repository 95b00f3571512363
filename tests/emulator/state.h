/* The emulator's own state: one cluster or a few blocks run at a time, each thread as a fiber. */
#ifndef CPRIM_EMULATOR_STATE_H
#define CPRIM_EMULATOR_STATE_H

#include "machine.h"

enum { LANES = 32, MAX_THREADS = 1024, MAX_MAILBOXES = 4, STACK_BYTES = 64 << 10 };

struct barrier {
    u32 arrived, passed;
    struct fiber *waiting;
};

struct warp {
    struct barrier barrier;
    u32 syncs;
    u32 values[2][LANES];
};

struct mailbox {
    struct barrier barrier;
    bool expecting;
    i64 missing_bytes;
    struct post {
        u64 *destination, value;
    } *posts;
    size_t post_count;
};

/* Stands for all accesses of one kind to a place that a later access may race with: how many barriers they had passed,
 * and who made them. */
struct touch {
    u32 block_syncs, warp_syncs;
    u16 warp, thread; /* from 1, and 0 for none */
};

/* Of a word of shared memory, or once that is `split`, of each of its bytes. */
struct shadow {
    struct touch touches[3];
    bool split;
};

struct block {
    char *shared;
    struct shadow *word_shadows, (*byte_shadows)[sizeof(u32)];
    u32 running;
    struct barrier barrier, split_barriers[2];
    bool any[2];
    struct warp warps[MAX_THREADS / LANES];
    struct mailbox mailboxes[MAX_MAILBOXES];
    u32 mailbox_count;
};

struct fiber {
    struct position position;
    struct block *block;
    struct warp *warp;
    struct fiber *next_waiting;
    u32 cluster_waits;
    u32 splits_reached, splits_awaited; /* split barriers that it has come to, and that it knows all have */
    struct copy {
        u32 *destination, value;
    } *copies;
    u32 copy_count, copy_room;
    char *stack;
    void *resume[5];
};

struct launch {
    void (*kernel)(const void *params);
    const void *params;
    size_t params_bytes;
    u32 blocks, threads, cluster_size, shared_bytes;
    bool must_await; /* it overlaps the launch before, which nothing else on the stream waits for */
};

extern struct launch launch;
extern struct block members[MAX_CLUSTER];
extern struct fiber *current;

void run_launch();
u64 random_bits();
void wait_at(struct barrier *barrier);
void release(struct barrier *barrier);
[[noreturn]] void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails unless a barrier of `block` has followed every access to this word, and then forgets them. */
void check_remote_write(struct block *block, const void *address);

/* Fails unless the bytes lie in one allocation of device memory. */
void check_global(const void *address, size_t bytes);

/* The value of an environment variable CPRIM_EMULATOR_<name>. */
long long setting(const char *name, long long otherwise);

#endif
