/* The GPU's built-ins and PTX, and the only file that names them. tests/emulator has a twin in plain C. */
#ifndef CPRIM_SIMT_SIMT_H
#define CPRIM_SIMT_SIMT_H

#include "simt/base.h"
#include "simt/formats.h"

#define ARCHITECTURE (__CUDA_ARCH__ / 10)

/* Opens the definition of a kernel whose argument is `params`. */
#define KERNEL(name, type)                                                                                             \
    extern "C" __global__ void __launch_bounds__(THREADS, MIN_BLOCKS) name(const __grid_constant__ type params)

#define ALL_LANES 0xffffffffu

struct __align__(16) vector {
    u32 word[4];
};

FN u32 thread_index() { return threadIdx.x; }
FN u32 block_index() { return blockIdx.x; }

FN u32 shared_address(const void *pointer) { return (u32)__cvta_generic_to_shared(pointer); }

/* Call this with the whole warp and one offset, and keep the result. The shuffle stops the compiler from working the
 * address out again, from a slow special register, at every use. */
FN void *shared_memory(u32 offset) {
    extern __shared__ uint4 dynamic_shared[];
    return __cvta_shared_to_generic(__shfl_sync(ALL_LANES, shared_address(dynamic_shared) + offset, 0));
}

FN u32 bit_count(u32 bits) { return __popc(bits); }
FN u32 leading_zeros(u32 bits) { return __clz(bits); }
FN u32 leading_zeros_64(u64 bits) { return __clzll(bits); }

/* `high` shifted left by 1 to 31 bits, with the top bits of `low` shifted in. */
FN u32 funnel_left(u32 high, u32 low, u32 bits) { return __funnelshift_l(low, high, bits); }

/* count + amount if a >= b, and count + (a > b), each in one instruction less than the compiler takes. */
FN u32 add_at_least(u32 count, u32 amount, u32 a, u32 b) {
    asm("{.reg .pred p; setp.ge.u32 p, %1, %2; @p add.u32 %0, %0, %3;}" : "+r"(count) : "r"(a), "r"(b), "r"(amount));
    return count;
}

FN u32 add_if(u32 count, u32 amount, bool flag) {
    asm("{.reg .pred p; setp.ne.u32 p, %2, 0; @p add.u32 %0, %0, %1;}" : "+r"(count) : "r"(amount), "r"((u32)flag));
    return count;
}

/* flag ? fresh : old, as a product with a zero that the compiler cannot see. That keeps it off the integer unit. */
FN u32 replace_if(u32 old, u32 fresh, bool flag) {
    asm("{.reg .pred p; setp.ne.u32 p, %2, 0; @p mad.lo.u32 %0, %0, %3, %1;}"
        : "+r"(old)
        : "r"(fresh), "r"((u32)flag), "r"(blockDim.y - 1));
    return old;
}

FN u32 add_greater_64(u32 count, u64 a, u64 b) {
    asm("{.reg .pred p; setp.gt.u64 p, %1, %2; @p add.u32 %0, %0, 1;}" : "+r"(count) : "l"(a), "l"(b));
    return count;
}

/* Barriers, and exchanges among all 32 lanes of a warp. Only the barriers order memory. */

FN void block_sync() { __syncthreads(); }
FN bool block_sync_any(bool flag) { return __syncthreads_or(flag); }
/* Two more barriers, 0 and 1, used in turns. Each of the block's `threads` either waits at one, or only arrives there.
 */
#define AT_SPLIT_BARRIER(action)                                                                                       \
    "{.reg .pred p; setp.eq.u32 p, %0, 0; @p bar." action " 1, %1; @!p bar." action " 2, %1;}"
FN void block_arrive(u32 barrier, u32 threads) {
    asm volatile(AT_SPLIT_BARRIER("arrive")::"r"(barrier), "r"(threads) : "memory");
}
FN void block_wait(u32 barrier, u32 threads) {
    asm volatile(AT_SPLIT_BARRIER("sync")::"r"(barrier), "r"(threads) : "memory");
}
FN void warp_sync() { __syncwarp(); }
FN u32 warp_ballot(bool flag) { return __ballot_sync(ALL_LANES, flag); }
/* The lanes whose `value` agrees with this lane's in `bit`, a mask. The compiler would test the bit twice. */
FN u32 lanes_alike(u32 value, u32 bit) {
    u32 lanes;
    asm volatile("{.reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, -1;"
                 "@!p not.b32 %0, %0;}"
                 : "=r"(lanes)
                 : "r"(value), "r"(bit));
    return lanes;
}
FN u32 lane_read(u32 value, u32 lane) { return __shfl_sync(ALL_LANES, value, lane); }
FN u32 lane_read_xor(u32 value, u32 mask) { return __shfl_xor_sync(ALL_LANES, value, mask); }

/* `value` plus that of the lane `distance` below, where there is one. */
FN u32 lane_add_below(u32 value, u32 distance) {
    asm volatile("{.reg .pred p; .reg .u32 v; shfl.sync.up.b32 v|p, %0, %1, 0, -1; @p add.u32 %0, %0, v;}"
                 : "+r"(value)
                 : "r"(distance));
    return value;
}

#if ARCHITECTURE >= 80
FN u32 native_warp_sum(u32 value) { return __reduce_add_sync(ALL_LANES, value); }
FN u32 native_warp_min(u32 value) { return __reduce_min_sync(ALL_LANES, value); }
FN u32 native_warp_max(u32 value) { return __reduce_max_sync(ALL_LANES, value); }
#endif

/* For a launch that may overlap the one before it on the stream. Elsewhere they do nothing. */
FN void let_next_launch_start() {
#if ARCHITECTURE >= 90
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

FN void await_previous_launch() {
#if ARCHITECTURE >= 90
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Memory */

FN u32 shared_add(u32 *counter, u32 amount) { return atomicAdd(counter, amount); }
/* The same with 1, for few lanes at a time. The compiler would first gather them all. */
FN u32 shared_next(u32 *counter) { return atomicInc(counter, 0x7fffffff); }
FN void shared_or(u32 *word, u32 bits) { atomicOr(word, bits); }
FN void shared_min(u32 *word, u32 value) { atomicMin(word, value); }
FN void shared_max(u32 *word, u32 value) { atomicMax(word, value); }
/* Stores that may meet each other. */
FN void shared_store(u32 *word, u32 value) { atomicExch(word, value); }
FN void shared_store_64(u64 *word, u64 value) { atomicExch(word, value); }

/* shared_add in lane 0 alone. The compiler would wrap that in a scan over the lanes. */
FN u32 first_lane_add(u32 *counter, u32 amount) {
    asm volatile("{.reg .pred p; setp.eq.u32 p, %2, 0; @p atom.shared.add.u32 %0, [%1], %0;}"
                 : "+r"(amount)
                 : "r"(shared_address(counter) + threadIdx.x % 32 * 4), "r"(threadIdx.x % 32)
                 : "memory");
    return amount;
}

/* For memory that nothing writes while the kernel runs. */
FN struct vector read_only_vector(const struct vector *address) {
    const uint4 loaded = __ldg((const uint4 *)address);
    const struct vector result = {{loaded.x, loaded.y, loaded.z, loaded.w}};
    return result;
}
#define READ_ONLY(address) __ldg(address)

/* Appends two words in shared memory if `flag` is not 0. The compiler would branch for each, and would spend registers
 * on pairing the words. */
typedef u32 cursor_t;
FN cursor_t cursor_at(void *shared) { return shared_address(shared); }
FN void append_if(cursor_t *cursor, u32 flag, u32 first, u32 second) {
    asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; @p st.volatile.shared.u32 [%0], %2;"
                 "@p st.volatile.shared.u32 [%0 + 4], %3; @p add.u32 %0, %0, 8;}"
                 : "+r"(*cursor)
                 : "r"(flag), "r"(first), "r"(second)
                 : "memory");
}

/* `present ? READ_ONLY(address) : otherwise` without a branch, for data that is read in rising order: the L2 cache
 * takes 256 bytes at a time. */
#if ARCHITECTURE >= 80
#define STREAM_IF "{.reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.nc.L2::256B"
#else
#define STREAM_IF "{.reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.nc"
#endif
FN float stream_float_or(const float *address, bool present, float otherwise) {
    asm(STREAM_IF ".f32 %0, [%1];}" : "+f"(otherwise) : "l"(address), "r"((u32)present));
    return otherwise;
}

FN double stream_double_or(const double *address, bool present, double otherwise) {
    asm(STREAM_IF ".f64 %0, [%1];}" : "+d"(otherwise) : "l"(address), "r"((u32)present));
    return otherwise;
}

FN void pause_cycles(u32 cycles) {
    for (const u32 start = (u32)clock(); (u32)clock() - start < cycles;) continue;
}

/* The address in shared memory that is `unit` bytes, at most 255, times the low or high half of `pair` past `base`.
 * It takes one instruction, here and now: the compiler would branch around one that it moved under a condition. */
FN void *shared_at_half(const void *base, u32 pair, bool high, u32 unit) {
    u32 address = shared_address(base);
    if (high) asm volatile("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(address) : "r"(pair), "r"(unit << 24 | unit));
    if (!high) asm volatile("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(address) : "r"(pair), "r"(unit << 24 | unit));
    return __cvta_shared_to_generic(address);
}

/* Starts bringing `count` vectors into the L2 cache, where the GPU has an instruction for it. */
FN void prefetch_vectors(const struct vector *first, u32 count) {
#if ARCHITECTURE >= 90
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(count * 16));
#endif
}

FN void prefetch_line(const void *address) { asm volatile("prefetch.global.L1 [%0];" ::"l"(address)); }

/* Copies a word from global to shared memory. It is there once this thread has called finish_copies. */
FN void start_copy(u32 *shared, const u32 *global) {
#if ARCHITECTURE >= 80
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(shared)), "l"(global) : "memory");
#else
    *shared = __ldg(global);
#endif
}

FN void start_copy_64(u64 *shared, const u64 *global) {
#if ARCHITECTURE >= 80
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(shared_address(shared)), "l"(global) : "memory");
#else
    *shared = __ldg(global);
#endif
}

/* The same for a vector, which passes the L1 cache by. */
FN void start_vector_copy(struct vector *shared, const struct vector *global) {
#if ARCHITECTURE >= 80
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)), "l"(global) : "memory");
#else
    *shared = *global;
#endif
}

/* Unless it is `present`, the source is not read and counts as zeros. */
FN void start_copy_or_zero(struct vector *shared, const struct vector *global, bool present) {
#if ARCHITECTURE >= 80
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)), "l"(global),
                 "r"(present ? 16 : 0)
                 : "memory");
#else
    const struct vector zeros = {};
    *shared = present ? *global : zeros;
#endif
}

FN void finish_copies() {
#if ARCHITECTURE >= 80
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* Has a value, or a pointer to global memory, worked out here and once: neither hoisted nor repeated at each use. */
FN u32 pinned_word(u32 value) {
    asm volatile("" : "+r"(value));
    return value;
}

FN void *pinned(const void *pointer) {
    asm volatile("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
    return (void *)pointer;
}

FN void *pinned_shared(const void *pointer) { return __cvta_shared_to_generic(pinned_word(shared_address(pointer))); }

#include "simt/global.h"

/* Conversions of halves. halves.h has their twins in plain C. */

FN float f16_to_float(u32 bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((u16)bits));
    return value;
}

FN u32 float_to_f16(float value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

#if ARCHITECTURE >= 80
FN u32 float_to_bf16(float value) {
    u16 bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
#endif

/* Floats as the bits of a word, which holds one f32 or two halves. */

/* Adding zero makes -0 into +0, and every NaN into 0x7fffffff. */
FN u32 canonical_f32(u32 bits) {
    asm("add.rn.f32 %0, %0, 0f00000000;" : "+r"(bits));
    return bits;
}

/* A NaN wins, and comes out as a NaN that neither operand need have. */
FN u32 float_max(u32 a, u32 b, u64 format) {
    if (format == F32_FORMAT) asm("max.NaN.f32 %0, %0, %1;" : "+r"(a) : "r"(b));
    if (format == F16_FORMAT) asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    if (format == BF16_FORMAT) asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

/* A NaN loses. */
FN u32 float_min(u32 a, u32 b, u64 format) {
    if (format == F32_FORMAT) asm("min.f32 %0, %0, %1;" : "+r"(a) : "r"(b));
    if (format == F16_FORMAT) asm("min.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    if (format == BF16_FORMAT) asm("min.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

/* Adds to `flags` the bits of `flag` that lie in each float for which a > b, or either is NaN. */
FN u32 flag_above(u32 flags, u32 flag, u32 a, u32 b, u64 format) {
    if (format == F32_FORMAT) {
        asm("{.reg .pred p; setp.gtu.f32 p, %1, %2; @p add.u32 %0, %0, %3;}" : "+r"(flags) : "r"(a), "r"(b), "r"(flag));
        return flags;
    }
    if (format == F16_FORMAT) asm("set.gtu.u32.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    if (format == BF16_FORMAT) asm("set.gtu.u32.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return flags | (a & flag);
}

/* The same for a <= b, where a NaN fails. */
FN u32 flag_at_most(u32 flags, u32 flag, u32 a, u32 b, u64 format) {
    if (format == F32_FORMAT) {
        asm("{.reg .pred p; setp.le.f32 p, %1, %2; @p add.u32 %0, %0, %3;}" : "+r"(flags) : "r"(a), "r"(b), "r"(flag));
        return flags;
    }
    if (format == F16_FORMAT) asm("set.le.u32.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    if (format == BF16_FORMAT) asm("set.le.u32.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return flags | (a & flag);
}

/* Clusters. A mailbox counts the bytes that other blocks post into this block's shared memory. That spares the
 * device-wide fence in a cluster barrier. */
#if ARCHITECTURE >= 90
typedef u64 mailbox_t;

FN u32 cluster_size() { return __clusterSizeInBlocks(); }
FN u32 cluster_index() { return __clusterIdx().x; }
FN u32 cluster_member() { return __clusterRelativeBlockRank(); }

/* The halves of a barrier that orders nothing but mailbox_open. */
FN void cluster_arrive() { asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory"); }
FN void cluster_wait() { asm volatile("barrier.cluster.wait.aligned;" ::: "memory"); }

FN u32 member_address(const void *pointer, u32 member) {
    u32 address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(member));
    return address;
}

FN void mailbox_open(mailbox_t *mailbox) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(shared_address(mailbox))
        : "memory");
}

/* One thread calls this once per delivery, before or after the posts. */
FN void mailbox_expect(mailbox_t *mailbox, u32 bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(mailbox)), "r"(bytes)
                 : "memory");
}

/* Stores to `destination` in `member`'s shared memory, and counts the bytes in its `mailbox`. */
FN void mailbox_post(mailbox_t *mailbox, u32 member, u64 *destination, u64 value) {
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];" ::"r"(
                     member_address(destination, member)),
                 "l"(value), "r"(member_address(mailbox, member))
                 : "memory");
}

/* Deliveries count from 0. A thread must not wait for one that is two or more behind. What was posted is
 * in this block's own shared memory by then, so the wait needs no wider scope. */
FN void mailbox_wait(mailbox_t *mailbox, u32 delivery) {
    asm volatile("{.reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                 "@!done bra again;}" ::"r"(shared_address(mailbox)),
                 "r"(delivery & 1)
                 : "memory");
}
#endif

#endif
