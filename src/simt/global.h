/* The built-ins by which the blocks of one launch talk through global memory. Part of simt.h.
 *
 * Blocks start in no promised order, and not all need be resident. So a block may wait only for one that is known to
 * have started: number the work by take_ticket, and wait for lower numbers alone. */
#ifndef CPRIM_SIMT_GLOBAL_H
#define CPRIM_SIMT_GLOBAL_H

FN u32 block_count() { return gridDim.x; }

/* These return what the counter was, and order nothing. */
FN u32 global_fetch_add(u32 *counter, u32 amount) { return atomicAdd(counter, amount); }
FN u64 global_fetch_add_64(u64 *counter, u64 amount) { return atomicAdd(counter, amount); }
FN u32 global_max(u32 *word, u32 value) { return atomicMax(word, value); }
FN u32 take_ticket(u32 *counter) { return atomicInc(counter, ~0u); }

/* Orders this thread's accesses, and those it has seen through a barrier, for the whole device. */
FN void global_fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

/* Call this in every turn of a loop that waits for another block. */
FN void wait_for_other_blocks() {}

FN u32 load_relaxed(const u32 *address) {
    u32 value;
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
}

FN u32 load_acquire(const u32 *address) {
    u32 value;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
}

FN void store_relaxed(u32 *address, u32 value) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

/* Two words at a multiple of 16 bytes, in one instruction. Each word is atomic, but the pair is not. */
FN void load_relaxed_pair(u64 *pair, const u64 *address) {
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(pair[0]), "=l"(pair[1])
                 : "l"(address)
                 : "memory");
}

FN void store_relaxed_pair(u64 *address, u64 first, u64 second) {
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(address), "l"(first), "l"(second) : "memory");
}

#endif
