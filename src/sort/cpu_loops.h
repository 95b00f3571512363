/* The CPU's loops over a stretch of items, each compiled for every width and kind of key. */
#ifndef CPRIM_SORT_CPU_LOOPS_H
#define CPRIM_SORT_CPU_LOOPS_H

#define ITEM_BYTES 8
#include "sort/kernels/radix_key.h"
#include "sort/sort.h"

struct survey {
    u64 least, greatest;
    bool rises, falls; /* no key is less than the one before; every key is */
};

/* A key's digit is (key - least) >> shift & mask. */
struct digits {
    u64 least, mask;
    u32 shift;
};

struct loop {
    enum { SURVEY, COUNT, SCATTER, INSERT, REVERSE } kind;
    struct columns source, destination;
    i64 begin, end;
    struct digits digits;
    i64 *counters; /* which COUNT adds to, and where SCATTER puts each digit's next item */
    struct survey survey;
};

/* A copy in registers of what the loops need to know of the job. */
struct layout {
    struct order order;
    u64 flip, mask;
    u32 key_bytes, value_bytes, shift;
};

SPECIALISED u64 key_at(struct layout layout, struct columns items, i64 at) {
    const u64 bits = top_bits((const char *)items.keys + at * layout.key_bytes, layout.key_bytes);
    return ((layout.order.infinity ? radix_key(bits, layout.order) : bits) ^ layout.flip) >> layout.shift & layout.mask;
}

SPECIALISED void move_pair(struct layout layout, struct columns destination, i64 to, struct columns source, i64 from) {
    const size_t key = layout.key_bytes, value = layout.value_bytes;
    copy_item((char *)destination.keys + to * key, (const char *)source.keys + from * key, key);
    if (value) copy_item((char *)destination.values + to * value, (const char *)source.values + from * value, value);
}

SPECIALISED struct survey survey_keys(struct layout layout, struct loop loop) {
    u64 previous = key_at(layout, loop.source, loop.begin), least = previous, greatest = previous;
    i64 drops = 0;
    for (i64 at = loop.begin + 1; at < loop.end; at++) {
        const u64 key = key_at(layout, loop.source, at);
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
        drops += key < previous;
        previous = key;
    }
    return (struct survey){least, greatest, drops == 0, drops == loop.end - loop.begin - 1};
}

/* The destination may be the source, here and in reverse_items. */
SPECIALISED void insert_items(struct layout layout, struct loop loop, struct columns held) {
    for (i64 at = loop.begin; at < loop.end; at++) {
        const u64 key = key_at(layout, loop.source, at);
        move_pair(layout, held, 0, loop.source, at);
        i64 place = at;
        for (; place > loop.begin && key_at(layout, loop.destination, place - 1) > key; place--)
            move_pair(layout, loop.destination, place, loop.destination, place - 1);
        move_pair(layout, loop.destination, place, held, 0);
    }
}

SPECIALISED void reverse_items(struct layout layout, struct loop loop, struct columns held) {
    for (i64 low = loop.begin, high = loop.end - 1; low <= high; low++, high--) {
        move_pair(layout, held, 0, loop.source, low);
        move_pair(layout, loop.destination, low, loop.source, high);
        move_pair(layout, loop.destination, high, held, 0);
    }
}

SPECIALISED void run_loop_for(const struct sort_job *job, struct loop *given, u32 key_bytes, u64 infinity) {
    const struct order order = job->type.order;
    const struct layout layout = {top_order((struct order){.infinity = infinity}, key_bytes),
                                  (order.is_signed && !infinity ? SIGN_BIT : 0) ^ (order.smallest ? ITEM_MASK : 0),
                                  job->params.bits.mask,
                                  key_bytes,
                                  job->type.value.bytes,
                                  ITEM_BITS - 8 * key_bytes + job->params.bits.shift};
    const struct loop loop = *given;
    const struct digits digits = loop.digits;
    u64 key;
    char value[CPRIM_MAX_STRUCT_BYTES];
    if (loop.kind == SURVEY) given->survey = survey_keys(layout, loop);
    if (loop.kind == INSERT) insert_items(layout, loop, (struct columns){&key, value});
    if (loop.kind == REVERSE) reverse_items(layout, loop, (struct columns){&key, value});
    for (i64 at = loop.begin; loop.kind == COUNT && at < loop.end; at++)
        loop.counters[(key_at(layout, loop.source, at) - digits.least) >> digits.shift & digits.mask]++;
    for (i64 at = loop.begin; loop.kind == SCATTER && at < loop.end; at++) {
        i64 *const next =
            &loop.counters[(key_at(layout, loop.source, at) - digits.least) >> digits.shift & digits.mask];
        move_pair(layout, loop.destination, (*next)++, loop.source, at);
    }
}

static void run_loop(const struct sort_job *job, struct loop *loop) {
    const u64 infinity = job->type.order.infinity;
    switch (infinity ? -(int)job->type.key.bytes : (int)job->type.key.bytes) {
    case 1: run_loop_for(job, loop, 1, 0); break;
    case 2: run_loop_for(job, loop, 2, 0); break;
    case 4: run_loop_for(job, loop, 4, 0); break;
    case 8: run_loop_for(job, loop, 8, 0); break;
    case -2: run_loop_for(job, loop, 2, infinity); break;
    case -4: run_loop_for(job, loop, 4, infinity); break;
    default: run_loop_for(job, loop, 8, infinity);
    }
}

#endif
