/* How the CPU's loops read keys, and how they get compiled for every width and kind of key. */
#ifndef CPRIM_SORT_CPU_KEYS_H
#define CPRIM_SORT_CPU_KEYS_H

#include "sort/cpu.h"

#define ITEM_BYTES 8
#include "sort/kernels/radix_key.h"

/* A copy in registers of what the loops need to know of the job. */
struct layout {
    u64 infinity, flip;
    struct bit_range bits;
    u32 key_bytes, value_bytes;
    bool has_bit_range;
};

HOT u64 key_at(struct layout layout, struct columns items, i64 at) {
    const u32 unused = ITEM_BITS - 8 * layout.key_bytes;
    u64 key = top_bits((const char *)items.keys + at * layout.key_bytes, layout.key_bytes);
    if (layout.has_bit_range) {
        if (layout.infinity) key = radix_key(key, (struct order){.infinity = layout.infinity << unused});
        return (key >> unused ^ layout.flip) >> layout.bits.shift & layout.bits.mask;
    }
    if (!layout.infinity) return key >> unused ^ layout.flip;
    return ((SIGN_BIT >> unused) + signed_float_key(key, layout.key_bytes, layout.infinity)) ^ layout.flip;
}

/* The same order for whole keys of up to 32 bits, in words of that size: only those does the compiler vectorise well.
 */
HOT i32 short_key_at(struct layout layout, struct columns items, i64 at) {
    const u32 bits = layout.key_bytes == 1   ? ((const u8 *)items.keys)[at]
                     : layout.key_bytes == 2 ? ((const u16 *)items.keys)[at]
                                             : ((const u32 *)items.keys)[at];
    if (!layout.infinity) return (i32)(bits ^ (u32)layout.flip ^ 1u << 31);
    const u32 top = bits << (32 - 8 * layout.key_bytes);
    const i32 size = (i32)(bits & ~0u >> (33 - 8 * layout.key_bytes)), negative = (i32)top >> 31;
    const i32 key = size > (i32)layout.infinity ? INT32_MAX : (size ^ negative) - negative;
    return key ^ -(i32)(layout.flip & 1);
}

HOT bool is_less(struct layout layout, struct columns items, i64 one, i64 other) {
    if (layout.key_bytes > sizeof(u32) || layout.has_bit_range)
        return key_at(layout, items, one) < key_at(layout, items, other);
    return short_key_at(layout, items, one) < short_key_at(layout, items, other);
}

HOT void move_pair(struct layout layout, struct columns destination, i64 to, struct columns source, i64 from) {
    const size_t key = layout.key_bytes, value = layout.value_bytes;
    copy_item((char *)destination.keys + to * key, (const char *)source.keys + from * key, key);
    if (value) copy_item((char *)destination.values + to * value, (const char *)source.values + from * value, value);
}

/* The file that includes this one defines it. `held` is room for one item. */
HOT void run_loop(struct layout layout, struct loop *given, struct columns held, enum loop_kind kind);

HOT void run_loop_for(const struct sort_job *job, struct loop *given, enum loop_kind kind, u32 key_bytes, u64 infinity,
                      bool has_bit_range) {
    const struct order order = job->type.order;
    const u64 all = ITEM_MASK >> (ITEM_BITS - 8 * key_bytes), top = all - all / 2;
    const u64 flip = (order.is_signed && !infinity ? top : 0) ^ (order.smallest ? all : 0);
    const struct layout layout = {infinity, flip, job->params.bits, key_bytes, job->type.value.bytes, has_bit_range};
    u64 key;
    char value[CPRIM_MAX_STRUCT_BYTES];
    run_loop(layout, given, (struct columns){&key, value}, kind);
}

HOT void run_loop_of_width(const struct sort_job *job, struct loop *loop, enum loop_kind kind, u32 key_bytes) {
    const u64 infinity = key_bytes > 1 ? job->type.order.infinity : 0;
    if (job->has_bit_range)
        run_loop_for(job, loop, kind, key_bytes, infinity, true);
    else if (infinity)
        run_loop_for(job, loop, kind, key_bytes, infinity, false);
    else
        run_loop_for(job, loop, kind, key_bytes, 0, false);
}

HOT void run_loop_of_kind(const struct sort_job *job, struct loop *loop, enum loop_kind kind) {
    switch (job->type.key.bytes) {
    case 1: run_loop_of_width(job, loop, kind, 1); break;
    case 2: run_loop_of_width(job, loop, kind, 2); break;
    case 4: run_loop_of_width(job, loop, kind, 4); break;
    default: run_loop_of_width(job, loop, kind, 8);
    }
}

/* For the kinds from PLACE on. */
void cprim_sort_row_loop(const struct sort_job *job, struct loop *loop);

#endif
