/* The emulated GPU as kernels and the stand-in driver see it. */
#ifndef CPRIM_EMULATOR_MACHINE_H
#define CPRIM_EMULATOR_MACHINE_H

#include "simt/base.h"

#include <stddef.h>

#pragma GCC visibility push(default)

struct position {
    u32 thread, block, member, cluster_size;
    void *shared;
};

const struct position *emulator_position();

/* Waits for the warp, and returns the 32 values that its lanes gave. It orders no memory. */
const u32 *emulator_exchange(u32 value);

void emulator_warp_sync();
bool emulator_block_sync(bool flag);
void emulator_split_barrier(u32 number, bool waits);
void emulator_cluster_arrive();
void emulator_cluster_wait();

void emulator_await_previous_launch();
u32 emulator_block_count();
void emulator_wait_for_other_blocks();

/* Precedes a write that other blocks may be waiting for, and at times delays it for long. */
void emulator_before_signal();

void emulator_start_copy(u32 *shared, const u32 *global);
void emulator_finish_copies();

void emulator_mailbox_open(u64 *mailbox);
void emulator_mailbox_expect(u64 *mailbox, u32 bytes);
void emulator_mailbox_post(u64 *mailbox, u32 member, u64 *destination, u64 value);
void emulator_mailbox_wait(u64 *mailbox, u32 delivery);

#pragma GCC visibility pop

#endif
