/* src/simt/simt.h in plain C. */
#ifndef CPRIM_SIMT_SIMT_H
#define CPRIM_SIMT_SIMT_H

#include "machine.h"

#define KERNEL(name, type)                                                                                             \
    static void name##_thread(const type params);                                                                      \
    const size_t emulator_params_bytes = sizeof(type);                                                                 \
    void name(const void *params) { name##_thread(*(const type *)params); }                                            \
    static void name##_thread(const type params)

/* For code that touches only the emulator's own memory. */
#define UNCHECKED_FN static inline __attribute__((no_sanitize("thread")))

struct vector {
    alignas(16) u32 word[4];
};

UNCHECKED_FN u32 thread_index() { return emulator_position()->thread; }
UNCHECKED_FN u32 block_index() { return emulator_position()->block; }

FN u32 bit_count(u32 bits) { return (u32)__builtin_popcount(bits); }
FN u32 leading_zeros(u32 bits) { return bits ? (u32)__builtin_clz(bits) : 32; }
FN u32 leading_zeros_64(u64 bits) { return bits ? (u32)__builtin_clzll(bits) : 64; }
FN u32 funnel_left(u32 high, u32 low, u32 bits) { return high << bits | low >> (32 - bits); }

FN u32 add_at_least(u32 count, u32 amount, u32 a, u32 b) { return a >= b ? count + amount : count; }
FN u32 add_if(u32 count, u32 amount, bool flag) { return flag ? count + amount : count; }
FN u32 replace_if(u32 old, u32 fresh, bool flag) { return flag ? fresh : old; }
FN u32 add_greater_64(u32 count, u64 a, u64 b) { return count + (a > b); }

FN void block_sync() { emulator_block_sync(false); }
FN bool block_sync_any(bool flag) { return emulator_block_sync(flag); }
FN void block_arrive(u32 barrier, u32) { emulator_split_barrier(barrier, false); }
FN void block_wait(u32 barrier, u32) { emulator_split_barrier(barrier, true); }
FN void let_next_launch_start() {} /* launches run one after the other */
FN void await_previous_launch() { emulator_await_previous_launch(); }
FN void warp_sync() { emulator_warp_sync(); }

UNCHECKED_FN u32 lane_read(u32 value, u32 lane) { return emulator_exchange(value)[lane % 32]; }
UNCHECKED_FN void *shared_memory(u32 offset) { return (char *)emulator_position()->shared + lane_read(offset, 0); }
FN u32 lane_read_xor(u32 value, u32 mask) { return lane_read(value, thread_index() ^ mask); }

FN u32 lane_add_below(u32 value, u32 distance) {
    const u32 below = lane_read(value, thread_index() - distance);
    return thread_index() % 32 >= distance ? value + below : value;
}

UNCHECKED_FN u32 native_warp_sum(u32 value) {
    const u32 *const values = emulator_exchange(value);
    u32 sum = 0;
    for (u32 lane = 0; lane < 32; lane++) sum += values[lane];
    return sum;
}

UNCHECKED_FN u32 native_warp_min(u32 value) {
    const u32 *const values = emulator_exchange(value);
    for (u32 lane = 0; lane < 32; lane++) value = values[lane] < value ? values[lane] : value;
    return value;
}

FN u32 native_warp_max(u32 value) { return ~native_warp_min(~value); }
FN u32 warp_ballot(bool flag) { return native_warp_sum((u32)flag << thread_index() % 32); }
FN u32 lanes_alike(u32 value, u32 bit) { return warp_ballot(value & bit) ^ (value & bit ? 0 : ~0u); }

/* NOLINTBEGIN(readability-non-const-parameter): the built-ins write */
FN u32 shared_add(u32 *counter, u32 amount) { return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED); }
FN u32 shared_next(u32 *counter) { return shared_add(counter, 1); }
UNCHECKED_FN void replace_word(u32 *word, u32 value) { *word = value; } /* shared_add has the access checked */
FN void shared_or(u32 *word, u32 bits) { replace_word(word, shared_add(word, 0) | bits); }
FN void shared_min(u32 *word, u32 value) { replace_word(word, min_u32(shared_add(word, 0), value)); }
FN void shared_max(u32 *word, u32 value) { replace_word(word, max_u32(shared_add(word, 0), value)); }
FN void shared_store(u32 *word, u32 value) { replace_word(word, (shared_add(word, 0), value)); }
FN void shared_store_64(u64 *word, u64 value) {
    shared_store((u32 *)word, (u32)value);
    shared_store((u32 *)word + 1, (u32)(value >> 32));
}
FN u32 first_lane_add(u32 *counter, u32 amount) { return thread_index() % 32 ? amount : shared_add(counter, amount); }
/* NOLINTEND(readability-non-const-parameter) */

FN struct vector read_only_vector(const struct vector *address) { return *address; }
#define READ_ONLY(address) (*(address))

typedef u64 *cursor_t;
FN cursor_t cursor_at(void *shared) { return shared; }
FN void append_if(cursor_t *cursor, u32 flag, u32 first, u32 second) {
    if (flag) *(*cursor)++ = (u64)second << 32 | first;
}

FN float stream_float_or(const float *address, bool present, float otherwise) { return present ? *address : otherwise; }
FN double stream_double_or(const double *address, bool present, double otherwise) {
    return present ? *address : otherwise;
}
FN void pause_cycles([[maybe_unused]] u32 cycles) {}

FN void *shared_at_half(const void *base, u32 pair, bool high, u32 unit) {
    return (char *)base + (high ? pair >> 16 : pair & 0xffff) * (u8)unit;
}

FN void prefetch_vectors(const struct vector *first, u32 count) {
    const volatile struct vector ends[] = {first[0], first[count - 1]}; /* for the bounds check */
    (void)ends;
}

FN void prefetch_line(const void *address) { (void)*(const volatile char *)address; }

#define start_copy emulator_start_copy
#define finish_copies emulator_finish_copies

FN void start_copy_64(u64 *shared, const u64 *global) {
    if (((size_t)shared | (size_t)global) % sizeof *global) __builtin_trap();
    for (u32 word = 0; word < 2; word++) start_copy((u32 *)shared + word, (const u32 *)global + word);
}

FN void start_vector_copy(struct vector *shared, const struct vector *global) {
    if (((size_t)shared | (size_t)global) % sizeof *global) __builtin_trap();
    for (u32 word = 0; word < 4; word++) start_copy(&shared->word[word], &global->word[word]);
}

FN void start_copy_or_zero(struct vector *shared, const struct vector *global, bool present) {
    if (present) start_vector_copy(shared, global);
    if (!present) *shared = (struct vector){};
}

FN u32 pinned_word(u32 value) { return value; }
FN void *pinned(const void *pointer) { return (void *)pointer; }
FN void *pinned_shared(const void *pointer) { return (void *)pointer; }

#include "simt/floats.h"
#include "simt/global.h"

#if ARCHITECTURE >= 90
typedef u64 mailbox_t;

UNCHECKED_FN u32 cluster_size() { return emulator_position()->cluster_size; }
UNCHECKED_FN u32 cluster_member() { return emulator_position()->member; }
FN u32 cluster_index() { return block_index() / cluster_size(); }

#define cluster_arrive emulator_cluster_arrive
#define cluster_wait emulator_cluster_wait
#define mailbox_open emulator_mailbox_open
#define mailbox_expect emulator_mailbox_expect
#define mailbox_post emulator_mailbox_post
#define mailbox_wait emulator_mailbox_wait
#endif

#endif
