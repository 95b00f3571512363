/* The CPU's loops over a stretch of items, each compiled for every width and kind of key. */
#ifndef CPRIM_SORT_CPU_LOOPS_H
#define CPRIM_SORT_CPU_LOOPS_H

#include "core/loops.h"

#define ITEM_BYTES 8
#include "sort/cpu.h"
#include "sort/kernels/radix_key.h"

enum { FIRST_TREND_STEP = 16, LAST_TREND_STEP = 1024, RUN_STEP = 64 };

struct survey {
    u64 least, greatest;
    i64 drops;   /* keys that are less than the one before */
    i64 run_end; /* of the sorted keys at the start */
    bool climbs; /* there are such keys and greater ones too, so `drops` is no full count */
};

/* A key's digit is (key - least) >> shift & mask. */
struct digits {
    u64 least, mask;
    u32 shift;
};

/* TREND, RUN and RANGE each fill part of a survey. COUNT_BYTES counts the two low bytes of key - least at once. */
enum loop_kind { TREND, RUN, RANGE, COUNT, COUNT_BYTES, SCATTER, INSERT, REVERSE };

struct loop {
    enum loop_kind kind;
    struct columns source, destination;
    i64 begin, end;
    struct digits digits;
    i64 *counters; /* which counts add to, and where SCATTER puts each digit's next item */
    struct survey survey;
};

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

/* Sorted keys are told by drops alone, in half the time. */
HOT struct survey find_trend(struct layout layout, struct loop loop, bool counts_climbs) {
    struct survey survey = {};
    for (i64 at = loop.begin + 1, step = FIRST_TREND_STEP; at < loop.end; step = min_i64(4 * step, LAST_TREND_STEP)) {
        u32 drops = 0, climbs = 0;
        for (const i64 end = min_i64(at + step, loop.end); at < end; at++) {
            drops += is_less(layout, loop.source, at, at - 1);
            climbs += counts_climbs && is_less(layout, loop.source, at - 1, at);
        }
        survey.drops += drops;
        survey.climbs = climbs > 0;
        if (counts_climbs ? survey.climbs : survey.drops) break;
    }
    return survey;
}

HOT i64 find_run_end(struct layout layout, struct loop loop) {
    i64 at = loop.begin + 1;
    for (; at + RUN_STEP <= loop.end; at += RUN_STEP) {
        u32 drops = 0;
        for (i64 other = at; other < at + RUN_STEP; other++) drops += is_less(layout, loop.source, other, other - 1);
        if (drops) break;
    }
    while (at < loop.end && !is_less(layout, loop.source, at, at - 1)) at++;
    return at;
}

HOT struct survey find_range(struct layout layout, struct loop loop) {
    struct survey survey = {.least = ~0ull};
    for (i64 at = loop.begin; at < loop.end; at++) {
        survey.least = min_key(survey.least, key_at(layout, loop.source, at));
        survey.greatest = max_key(survey.greatest, key_at(layout, loop.source, at));
    }
    return survey;
}

/* The destination may be the source. */
HOT void insert_items(struct layout layout, struct loop loop, struct columns held) {
    for (i64 at = loop.begin; at < loop.end; at++) {
        const u64 key = key_at(layout, loop.source, at);
        move_pair(layout, held, 0, loop.source, at);
        i64 place = at;
        for (; place > loop.begin && key_at(layout, loop.destination, place - 1) > key; place--)
            move_pair(layout, loop.destination, place, loop.destination, place - 1);
        move_pair(layout, loop.destination, place, held, 0);
    }
}

/* Keys that never climb. Equal ones keep their order. */
HOT void reverse_runs(struct layout layout, struct loop loop) {
    for (i64 at = loop.begin, end = at + 1; at < loop.end; end++) {
        if (end < loop.end && !is_less(layout, loop.source, end, end - 1)) continue;
        for (i64 place = loop.begin + loop.end - end; at < end; at++)
            move_pair(layout, loop.destination, place++, loop.source, at);
    }
}

HOT i64 *counter_of(struct layout layout, struct loop loop, i64 at) {
    return &loop.counters[(key_at(layout, loop.source, at) - loop.digits.least) >> loop.digits.shift &
                          loop.digits.mask];
}

HOT void scatter_items(struct layout layout, struct loop loop, u32 value_bytes) {
    layout.value_bytes = value_bytes;
#pragma GCC unroll 2
    for (i64 at = loop.begin; at < loop.end; at++)
        move_pair(layout, loop.destination, (*counter_of(layout, loop, at))++, loop.source, at);
}

HOT void run_loop_for(const struct sort_job *job, struct loop *given, enum loop_kind kind, u32 key_bytes, u64 infinity,
                      bool has_bit_range) {
    const struct order order = job->type.order;
    const u64 all = ITEM_MASK >> (ITEM_BITS - 8 * key_bytes), top = all - all / 2;
    const u64 flip = (order.is_signed && !infinity ? top : 0) ^ (order.smallest ? all : 0);
    const struct layout layout = {infinity, flip, job->params.bits, key_bytes, job->type.value.bytes, has_bit_range};
    const struct loop loop = *given;
    u64 key;
    char value[CPRIM_MAX_STRUCT_BYTES];
    switch (kind) {
    case TREND:
        given->survey = find_trend(layout, loop, false);
        if (given->survey.drops) given->survey = find_trend(layout, loop, true);
        break;
    case RUN: given->survey.run_end = find_run_end(layout, loop); break;
    case RANGE: given->survey = find_range(layout, loop); break;
    case INSERT: insert_items(layout, loop, (struct columns){&key, value}); break;
    case REVERSE: reverse_runs(layout, loop); break;
    case COUNT:
        for (i64 at = loop.begin; at < loop.end; at++) ++*counter_of(layout, loop, at);
        break;
    case COUNT_BYTES:
        for (i64 at = loop.begin; at < loop.end; at++) {
            const u16 bytes = (u16)(key_at(layout, loop.source, at) - loop.digits.least);
            loop.counters[bytes % BYTE_VALUES]++;
            loop.counters[BYTE_VALUES + bytes / BYTE_VALUES]++;
        }
        break;
    case SCATTER:
        if (layout.value_bytes == 0)
            scatter_items(layout, loop, 0);
        else if (layout.value_bytes == sizeof(i64))
            scatter_items(layout, loop, sizeof(i64));
        else
            scatter_items(layout, loop, layout.value_bytes);
    }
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

/* Only these gain from wider vectors. */
VECTORISED static void run_survey(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, loop->kind == TREND ? TREND : loop->kind == RUN ? RUN : RANGE);
}

static void run_loop(const struct sort_job *job, struct loop *loop) {
    if (loop->kind == TREND || loop->kind == RUN || loop->kind == RANGE)
        run_survey(job, loop);
    else
        run_loop_of_kind(job, loop, loop->kind);
}

#endif
