/* Kernels are compiled with -fsanitize=thread, which calls these hooks before every access. They check each against
 * the bounds of its allocation, and those to shared memory for races. */
#include "state.h"

#include <stdlib.h>

enum access { READ, WRITE, ATOMIC };
enum { WHOLE_WORD = 15 };

static bool within(const void *address, size_t bytes, const void *start, size_t size) {
    return size >= bytes && (size_t)((const char *)address - (const char *)start) <= size - bytes;
}

static bool happened_before(const struct touch *touch, const struct touch *now) {
    return !(touch->bytes & now->bytes) || touch->thread == now->thread || touch->block_syncs < now->block_syncs ||
           (touch->thread / LANES == now->thread / LANES && touch->warp_syncs < now->warp_syncs);
}

static void check_shared(size_t offset, size_t bytes, enum access access) {
    const u8 mask = (u8)(((1 << min_i64((i64)bytes, sizeof(u32))) - 1) << offset % sizeof(u32) & WHOLE_WORD);
    struct shadow *const shadow = &current->block->shadow[offset / sizeof(u32)];
    const struct touch now = {current->block->barrier.passed, current->warp->syncs, (u16)current->position.thread,
                              mask};
    struct touch *const touches[] = {[READ] = &shadow->read, [WRITE] = &shadow->write, [ATOMIC] = &shadow->atomic};
    static const char *const names[] = {"read", "write", "atomic"};
    for (enum access other = READ; other <= ATOMIC; other++)
        if ((other != access || access == WRITE) && !happened_before(touches[other], &now))
            fault("its %s at offset %zu of shared memory races with a %s by thread %u", names[access], offset,
                  names[other], touches[other]->thread);
    /* Of several readers, keep one at random: any of them may be the one that a later write races with. */
    if (happened_before(touches[access], &now) || random_bits() % 2) *touches[access] = now;
}

void check_remote_write(struct block *block, const void *address) {
    const size_t offset = (size_t)((const char *)address - block->shared);
    struct shadow *const shadow = &block->shadow[offset / sizeof(u32)];
    const struct touch now = {block->barrier.passed, 0, MAX_THREADS, WHOLE_WORD};
    if (!happened_before(&shadow->read, &now) || !happened_before(&shadow->write, &now) ||
        !happened_before(&shadow->atomic, &now))
        fault("its post to offset %zu races with member %td", offset, block - members);
    *shadow = (struct shadow){0};
}

static void check(const void *address, size_t bytes, enum access access) {
    if (within(address, bytes, current->stack, STACK_BYTES)) return;
    if (within(address, bytes, current->block->shared, launch.shared_bytes)) {
        const size_t offset = (size_t)((const char *)address - current->block->shared);
        for (size_t at = 0; at < bytes; at += sizeof(u32) - (offset + at) % sizeof(u32))
            check_shared(offset + at, bytes - at, access);
    } else if (access != READ || !within(address, bytes, launch.params, launch.params_bytes)) {
        check_global(address, bytes);
    }
}

/* The destination holds noise until the copy is finished. */
void emulator_start_copy(u32 *shared, const u32 *global) {
    if (current->copy_count == current->copy_room) {
        current->copy_room = 2 * current->copy_room + 1;
        struct copy *const grown = realloc(current->copies, current->copy_room * sizeof *grown);
        if (!grown) fault("no memory");
        current->copies = grown;
    }
    if ((size_t)global % sizeof *global) fault("a copy from %p is misaligned", (const void *)global);
    check_global(global, sizeof *global);
    check(shared, sizeof *shared, WRITE);
    *shared = (u32)random_bits();
    current->copies[current->copy_count++] = (struct copy){shared, *global};
}

void emulator_finish_copies(void) {
    for (; current->copy_count; current->copy_count--) {
        const struct copy copy = current->copies[current->copy_count - 1];
        check(copy.destination, sizeof copy.value, WRITE);
        *copy.destination = copy.value;
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler's names */
#pragma GCC visibility push(default)

void __tsan_init(void) {}
void __tsan_func_entry(void *caller) { (void)caller; }
void __tsan_func_exit(void) {}

void __tsan_read1(void *address) { check(address, 1, READ); }
void __tsan_read2(void *address) { check(address, 2, READ); }
void __tsan_read4(void *address) { check(address, 4, READ); }
void __tsan_read8(void *address) { check(address, 8, READ); }
void __tsan_read16(void *address) { check(address, 16, READ); }
void __tsan_read_range(void *address, size_t bytes) { check(address, bytes, READ); }
void __tsan_write1(void *address) { check(address, 1, WRITE); }
void __tsan_write2(void *address) { check(address, 2, WRITE); }
void __tsan_write4(void *address) { check(address, 4, WRITE); }
void __tsan_write8(void *address) { check(address, 8, WRITE); }
void __tsan_write16(void *address) { check(address, 16, WRITE); }
void __tsan_write_range(void *address, size_t bytes) { check(address, bytes, WRITE); }

u32 __tsan_atomic32_fetch_add(u32 *counter, u32 amount, int order) {
    (void)order;
    check(counter, sizeof *counter, ATOMIC);
    return (*counter += amount) - amount;
}

u64 __tsan_atomic64_fetch_add(u64 *counter, u64 amount, int order) {
    (void)order;
    check(counter, sizeof *counter, ATOMIC);
    return (*counter += amount) - amount;
}

#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier) */
