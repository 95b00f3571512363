/* The CPU's loops for short rows, and for keys that are mostly equal. */
#include "sort/cpu_keys.h"

#include "core/loops.h"
#include "tuning/sort.h"

#include <stddef.h>

typedef i64 quad_t [[gnu::vector_size(QUAD * sizeof(i64))]];

/* Each key counts those that come before it, four at a time and without a branch. Keys are padded with the greatest to
 * whole quads. A true comparison of vectors gives -1. */
VECTORISED static void find_places(const i64 *keys, i64 count, i64 *places) {
    for (i64 first = 0; first < count; first += QUAD) {
        const quad_t positions = first + (quad_t){0, 1, 2, 3};
        const quad_t own = {keys[first], keys[first + 1], keys[first + 2], keys[first + 3]};
        quad_t before = positions;
        for (i64 at = 0; at < first; at++) before += keys[at] > own;
        for (i64 at = first; at < first + QUAD; at++)
            before += ((keys[at] > own) & (at < positions)) - ((keys[at] < own) & (at > positions));
        for (i64 at = first + QUAD; at < count; at++) before -= keys[at] < own;
        memcpy(places + first, &before, sizeof before);
    }
}

/* The same for up to a quad, whose loads as a vector would wait for the stores. Places start out as positions. */
HOT void compare_pairs(const i64 *keys, i64 count, i64 *places) {
#pragma GCC unroll 4
    for (int later = 1; later < QUAD && later < count; later++)
#pragma GCC unroll 4
        for (int at = 0; at < later; at++) {
            places[at] += keys[later] < keys[at];
            places[later] -= keys[later] < keys[at];
        }
}

/* An item takes along its value, or else gets an index of `index_bytes`, if any. */
HOT void put_item(struct layout layout, struct loop loop, u32 index_bytes, i64 place, i64 begin, i64 at) {
    move_pair(layout, loop.destination, place, loop.source, begin + at);
    if (index_bytes) write_index(loop.destination.values, index_bytes == sizeof(i64), place, loop.first_index + at);
}

HOT void place_rows_as(struct layout layout, struct loop loop, u32 value_bytes, u32 index_bytes) {
    i64 keys[SORT_CPU_PLACED_FLOATS + QUAD], places[SORT_CPU_PLACED_FLOATS + QUAD];
    const i64 count = loop.distance;
    layout.value_bytes = value_bytes;
    for (i64 at = 0; at < QUAD; at++) keys[count + at] = INT64_MAX;
    for (i64 begin = loop.begin; begin < loop.end; begin += count) {
        bool drops = false;
        i64 last = INT64_MIN;
        for (i64 at = 0; at < count; last = keys[at++]) {
            keys[at] = (i64)(key_at(layout, loop.source, begin + at) ^ SIGN_BIT);
            drops |= keys[at] < last;
            places[at] = at;
        }
        if (count <= QUAD)
            compare_pairs(keys, count, places);
        else if (drops)
            find_places(keys, count, places);
        for (i64 at = 0; at < count; at++) put_item(layout, loop, index_bytes, begin + places[at], begin, at);
    }
}

/* All drops are counted at once, and those between rows taken off. A few rows go first, as most inputs fail there. */
HOT bool rows_rise(struct layout layout, struct loop loop) {
    for (i64 begin = loop.begin, end = begin + loop.distance; begin < loop.end; begin = end, end = loop.end) {
        while (end < loop.end && end - begin < PROBED_PAIRS) end += loop.distance;
        u32 drops = 0;
        for (i64 at = begin + 1; at < end; at++) drops += is_less(layout, loop.source, at, at - 1);
        for (i64 at = begin + loop.distance; at < end; at += loop.distance)
            drops -= is_less(layout, loop.source, at, at - 1);
        if (drops) return false;
    }
    return true;
}

/* The one that at least two of the first, the middle and the last key equal, if there is such a one. */
HOT u64 common_key(struct layout layout, struct loop loop) {
    const u64 first = key_at(layout, loop.source, loop.begin);
    const u64 middle = key_at(layout, loop.source, loop.begin + (loop.end - loop.begin) / 2);
    return first == middle ? first : key_at(layout, loop.source, loop.end - 1);
}

HOT bool has_common_key(struct layout layout, struct loop loop) {
    const u64 common = common_key(layout, loop);
    const i64 step = (loop.end - loop.begin) / PROBED_PAIRS;
    int spare = PROBED_PAIRS - SORT_CPU_COMMON_SAMPLES;
    for (i64 sample = 0; sample < PROBED_PAIRS && spare >= 0; sample++)
        spare -= key_at(layout, loop.source, loop.begin + sample * step) != common;
    return spare >= 0;
}

HOT void move_items(struct layout layout, struct columns destination, i64 to, struct columns source, i64 from,
                    i64 count) {
    const size_t key = layout.key_bytes, value = layout.value_bytes;
    memmove((char *)destination.keys + to * key, (const char *)source.keys + from * key, count * key);
    if (value)
        memmove((char *)destination.values + to * value, (const char *)source.values + from * value, count * value);
}

/* The other keys' positions are listed first, without a branch, and the stretches between them are then copied. */
HOT void split_around(struct layout layout, struct loop loop) {
    /* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): `others` grows by at most one a position */
    const u64 common = common_key(layout, loop);
    u16 positions[SORT_CPU_SHORT];
    i64 others = 0, below = 0;
#pragma GCC unroll 4
    for (i64 at = loop.begin; at < loop.end; at++) {
        positions[others] = (u16)(at - loop.begin);
        others += key_at(layout, loop.source, at) != common;
    }
    for (i64 other = 0; other < others; other++)
        below += key_at(layout, loop.source, loop.begin + positions[other]) < common;
    i64 early = loop.begin, spine = early + below, late = loop.end - (others - below), from = loop.begin;
    for (i64 other = 0; other < others; other++) {
        const i64 at = loop.begin + positions[other];
        move_items(layout, loop.destination, spine, loop.source, from, at - from);
        spine += at - from;
        from = at + 1;
        move_pair(layout, loop.destination, key_at(layout, loop.source, at) < common ? early++ : late++, loop.source,
                  at);
    }
    /* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */
    move_items(layout, loop.destination, spine, loop.source, from, loop.end - from);
    loop.counters[EARLY] = early;
    loop.counters[SPINE] = spine + loop.end - from;
    loop.counters[LATE] = late;
}

/* Keys that equal the common one close ranks without a branch. Only the others are sorted, by insertion. */
HOT void place_around_as(struct layout layout, struct loop loop, u32 value_bytes, u32 index_bytes) {
    const u64 common = common_key(layout, loop);
    const i64 count = loop.distance;
    u64 keys[SORT_CPU_PLACED_FLOATS];
    i64 positions[SORT_CPU_PLACED_FLOATS];
    layout.value_bytes = value_bytes;
    for (i64 begin = loop.begin; begin < loop.end; begin += count) {
        i64 others = 0, below = 0;
#pragma GCC unroll 2
        for (i64 at = 0; at < count; at++) {
            const u64 key = key_at(layout, loop.source, begin + at);
            put_item(layout, loop, index_bytes, begin + at - others, begin, at);
            positions[others] = at;
            others += key != common;
        }
        for (i64 other = 0; other < others; other++) {
            const i64 at = positions[other];
            const u64 key = key_at(layout, loop.source, begin + at);
            i64 place = other;
            for (; place && keys[place - 1] > key; place--) {
                keys[place] = keys[place - 1];
                positions[place] = positions[place - 1];
            }
            keys[place] = key;
            positions[place] = at;
            below += key < common;
        }
        struct layout whole = layout;
        whole.value_bytes += index_bytes;
        if (below) move_items(whole, loop.destination, begin + below, loop.destination, begin, count - others);
        for (i64 other = 0; other < others; other++)
            put_item(layout, loop, index_bytes, begin + other + (other >= below) * (count - others), begin,
                     positions[other]);
    }
}

HOT void place_as(struct layout layout, struct loop loop, enum loop_kind kind, u32 value_bytes, u32 index_bytes) {
    if (kind == PLACE)
        place_rows_as(layout, loop, value_bytes, index_bytes);
    else
        place_around_as(layout, loop, value_bytes, index_bytes);
}

HOT void place_rows(struct layout layout, struct loop loop, enum loop_kind kind) {
    if (!layout.value_bytes)
        place_as(layout, loop, kind, 0, 0);
    else if (loop.source.values)
        place_as(layout, loop, kind, layout.value_bytes, 0);
    else if (layout.value_bytes == sizeof(i64))
        place_as(layout, loop, kind, 0, sizeof(i64));
    else
        place_as(layout, loop, kind, 0, sizeof(i32));
}

HOT void run_loop(struct layout layout, struct loop *given, struct columns, enum loop_kind kind) {
    const struct loop loop = *given;
    switch (kind) {
    case ROWS_RISE: given->survey.holds = rows_rise(layout, loop); break;
    case COMMON: given->survey.holds = has_common_key(layout, loop); break;
    case SPLIT: split_around(layout, loop); break;
    case PLACE:
    case PLACE_AROUND: place_rows(layout, loop, kind); break;
    default: unreachable();
    }
}

/* Each kind has a function of its own, or their loops would compete for registers. */
VECTORISED static void run_rows_rise(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, ROWS_RISE);
}

[[gnu::noinline]] static void run_place(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, PLACE);
}

[[gnu::noinline]] static void run_place_around(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, PLACE_AROUND);
}

[[gnu::noinline]] static void run_common(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, COMMON);
}

[[gnu::noinline]] static void run_split(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, SPLIT);
}

void cprim_sort_row_loop(const struct sort_job *job, struct loop *loop) {
    switch (loop->kind) {
    case PLACE: run_place(job, loop); break;
    case ROWS_RISE: run_rows_rise(job, loop); break;
    case PLACE_AROUND: run_place_around(job, loop); break;
    case COMMON: run_common(job, loop); break;
    case SPLIT: run_split(job, loop); break;
    default: unreachable();
    }
}
