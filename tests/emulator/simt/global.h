/* src/simt/global.h in plain C. Other blocks may run at each access, but memory itself is sequentially consistent. */
#ifndef CPRIM_SIMT_GLOBAL_H
#define CPRIM_SIMT_GLOBAL_H

#define block_count emulator_block_count
#define wait_for_other_blocks emulator_wait_for_other_blocks

FN u32 global_fetch_add(u32 *counter, u32 amount) {
    emulator_before_signal();
    return (*counter += amount) - amount;
}

FN u64 global_fetch_add_64(u64 *counter, u64 amount) {
    emulator_before_signal();
    return (*counter += amount) - amount;
}

FN u32 global_max(u32 *word, u32 value) {
    const u32 before = global_fetch_add(word, 0);
    *word = max_u32(before, value);
    return before;
}

FN u32 take_ticket(u32 *counter) { return global_fetch_add(counter, 1); }
FN void global_fence() {}

FN u32 load_relaxed(const u32 *address) { return *(const volatile u32 *)address; }
FN u32 load_acquire(const u32 *address) { return load_relaxed(address); }

FN void store_relaxed(u32 *address, u32 value) {
    emulator_before_signal();
    *address = value;
}

FN void load_relaxed_pair(u64 *pair, const u64 *address) {
    if ((size_t)address % sizeof(struct vector)) __builtin_trap();
    for (u32 word = 0; word < 2; word++) pair[word] = ((const volatile u64 *)address)[word];
}

FN void store_relaxed_pair(u64 *address, u64 first, u64 second) {
    if ((size_t)address % sizeof(struct vector)) __builtin_trap();
    emulator_before_signal();
    address[0] = first;
    emulator_before_signal();
    address[1] = second;
}

#endif
