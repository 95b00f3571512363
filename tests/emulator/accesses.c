/* Kernels are compiled with -fsanitize=thread, which calls these hooks before every access. They check each against
 * the bounds of its allocation, and those to shared memory for races. */
#include "state.h"

#include <stdlib.h>

enum access { READ, WRITE, ATOMIC };
enum { SEVERAL = 0xffff }; /* warps or threads */

static bool within(const void *address, size_t bytes, const void *start, size_t size) {
    return size >= bytes && (size_t)((const char *)address - (const char *)start) <= size - bytes;
}

static bool same(u16 one, u16 other) { return one == other && one != SEVERAL; }

static bool happened_before(const struct touch *touch, const struct touch *now) {
    return !touch->thread || same(touch->thread, now->thread) || touch->block_syncs < now->block_syncs ||
           (same(touch->warp, now->warp) && touch->warp_syncs < now->warp_syncs);
}

static void check_shadow(struct shadow *shadow, size_t offset, enum access access, struct touch now) {
    static const char *const names[] = {"read", "write", "atomic"};
    for (enum access other = READ; other <= ATOMIC; other++) {
        const struct touch *const touch = &shadow->touches[other];
        if ((other == access && access != WRITE) || happened_before(touch, &now)) continue;
        if (touch->thread == SEVERAL)
            fault("its %s at offset %zu of shared memory races with a %s by several threads or by a copy",
                  names[access], offset, names[other]);
        fault("its %s at offset %zu of shared memory races with a %s by thread %d", names[access], offset, names[other],
              touch->thread - 1);
    }
    struct touch *const kept = &shadow->touches[access];
    if (!happened_before(kept, &now)) {
        now.thread = SEVERAL;
        if (kept->warp != now.warp) now.warp = SEVERAL;
    }
    now.block_syncs += current->splits_reached - current->splits_awaited;
    *kept = now;
}

/* The bytes from `offset` on, as far as they lie in its word. */
static void check_word(struct block *block, size_t offset, size_t bytes, enum access access, struct touch now) {
    struct shadow *const word = &block->word_shadows[offset / sizeof(u32)];
    struct shadow *const parts = block->byte_shadows[offset / sizeof(u32)];
    const size_t first = offset % sizeof(u32);
    if (!word->split && first == 0 && bytes >= sizeof(u32)) {
        check_shadow(word, offset, access, now);
        return;
    }
    for (size_t at = 0; !word->split && at < sizeof(u32); at++) parts[at] = *word;
    word->split = true;
    for (size_t at = 0; at < bytes && first + at < sizeof(u32); at++)
        check_shadow(&parts[first + at], offset + at, access, now);
}

static struct shadow *shadow_of(struct block *block, const void *word) {
    return &block->word_shadows[(size_t)((const char *)word - block->shared) / sizeof(u32)];
}

void check_remote_write(struct block *block, const void *address) {
    check_word(block, (size_t)((const char *)address - block->shared), sizeof(u32), WRITE,
               (struct touch){block->barrier.passed, 0, SEVERAL, SEVERAL});
    *shadow_of(block, address) = (struct shadow){};
}

static void check(const void *address, size_t bytes, enum access access) {
    if (within(address, bytes, current->stack, STACK_BYTES)) return;
    if (within(address, bytes, current->block->shared, launch.shared_bytes)) {
        const size_t offset = (size_t)((const char *)address - current->block->shared);
        const u16 thread = (u16)current->position.thread;
        const struct touch now = {current->block->barrier.passed + current->splits_awaited, current->warp->syncs,
                                  thread / LANES + 1, thread + 1};
        for (size_t at = 0; at < bytes; at += sizeof(u32) - (offset + at) % sizeof(u32))
            check_word(current->block, offset + at, bytes - at, access, now);
    } else if (access != READ || !within(address, bytes, launch.params, launch.params_bytes)) {
        check_global(address, bytes);
    }
}

/* Until the copy is finished, any access to its destination races with it, whatever barriers lie between. */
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
    *shadow_of(current->block, shared) = (struct shadow){.touches[WRITE] = {~0U, ~0U, SEVERAL, SEVERAL}};
    current->copies[current->copy_count++] = (struct copy){shared, *global};
}

void emulator_finish_copies() {
    for (; current->copy_count; current->copy_count--) {
        const struct copy copy = current->copies[current->copy_count - 1];
        *shadow_of(current->block, copy.destination) = (struct shadow){};
        check(copy.destination, sizeof copy.value, WRITE);
        *copy.destination = copy.value;
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler's names */
#pragma GCC visibility push(default)

void __tsan_init() {}
void __tsan_func_entry([[maybe_unused]] void *caller) {}
void __tsan_func_exit() {}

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

u32 __tsan_atomic32_fetch_add(u32 *counter, u32 amount, [[maybe_unused]] int order) {
    check(counter, sizeof *counter, ATOMIC);
    return (*counter += amount) - amount;
}

u64 __tsan_atomic64_fetch_add(u64 *counter, u64 amount, [[maybe_unused]] int order) {
    check(counter, sizeof *counter, ATOMIC);
    return (*counter += amount) - amount;
}

#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier) */
