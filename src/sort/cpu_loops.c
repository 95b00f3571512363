/* The CPU's loops over a stretch of items, each compiled for every width and kind of key. */
#include "sort/cpu.h"

#include "core/loops.h"
#include "tuning/sort.h"

#define ITEM_BYTES 8
#include "sort/kernels/radix_key.h"

/* Searches look at a few keys one by one, and then at ever longer steps of them, which are vectorised. */
enum { LONE_KEYS = 4, FIRST_STEP = 16, LAST_STEP = 1024, STEP_FRACTION = 4 };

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

HOT void move_items(struct layout layout, struct columns destination, i64 to, struct columns source, i64 from,
                    i64 count) {
    const size_t key = layout.key_bytes, value = layout.value_bytes;
    memcpy((char *)destination.keys + to * key, (const char *)source.keys + from * key, count * key);
    if (value)
        memcpy((char *)destination.values + to * value, (const char *)source.values + from * value, count * value);
}

enum event { DROP, CLIMB, TIE };

HOT bool happens(struct layout layout, struct columns items, i64 at, enum event event) {
    const bool drops = is_less(layout, items, at, at - 1), climbs = is_less(layout, items, at - 1, at);
    return event == DROP ? drops : event == CLIMB ? climbs : drops == climbs;
}

/* The first position after `begin` where that happens, or `end`. On the way to a climb, it counts ties. */
HOT i64 find_event(struct layout layout, struct columns items, i64 begin, i64 end, enum event event, i64 *ties) {
    for (i64 at = begin + 1, stop = at + LONE_KEYS;;) {
        for (stop = min_i64(stop, end); at < stop; at++) {
            if (happens(layout, items, at, event)) return at;
            if (event == CLIMB) *ties += happens(layout, items, at, TIE);
        }
        for (; at < end; at = stop) {
            u32 events = 0, equal = 0;
            stop = min_i64(at + clamp_i64((at - begin) / STEP_FRACTION & -FIRST_STEP, FIRST_STEP, LAST_STEP), end);
            for (i64 other = at; other < stop; other++) {
                events += happens(layout, items, other, event);
                equal += happens(layout, items, other, TIE);
            }
            if (events) break;
            if (event == CLIMB) *ties += equal;
        }
        if (at >= end) return end;
    }
}

HOT struct run find_run(struct layout layout, struct loop loop) {
    i64 end = find_event(layout, loop.source, loop.begin, loop.end, DROP, nullptr), ties = end - loop.begin - 1;
    if (end == loop.end || is_less(layout, loop.source, loop.begin, end - 1)) return (struct run){end, RISING};
    end = find_event(layout, loop.source, end - 1, loop.end, CLIMB, &ties);
    return (struct run){end, ties ? FALLING_WITH_TIES : FALLING};
}

/* Reverses each stretch of equal keys in the destination. */
HOT void reverse_ties(struct layout layout, struct loop loop, struct columns held) {
    const struct columns items = loop.destination;
    for (i64 end = loop.begin; (end = find_event(layout, items, end, loop.end, TIE, nullptr)) < loop.end;) {
        i64 low = end - 1;
        do end++;
        while (end < loop.end && happens(layout, items, end, TIE));
        for (i64 high = end - 1; low < high; low++, high--) {
            move_pair(layout, held, 0, items, low);
            move_pair(layout, items, low, items, high);
            move_pair(layout, items, high, held, 0);
        }
    }
}

HOT struct survey probe_pairs(struct layout layout, struct loop loop) {
    struct survey survey = {};
    const i64 step = (loop.end - 1 - loop.distance - loop.begin) / (PROBED_PAIRS - 1);
    for (i64 pair = 0, at = loop.begin; pair < PROBED_PAIRS; pair++, at += step) {
        survey.drops += is_less(layout, loop.source, at + loop.distance, at);
    }
    return survey;
}

HOT struct survey find_range(struct layout layout, struct loop loop) {
    struct survey survey = {.least = ~0ull};
    for (i64 at = loop.begin; at < loop.end; at++) {
        survey.least = min_key(survey.least, key_at(layout, loop.source, at));
        survey.greatest = max_key(survey.greatest, key_at(layout, loop.source, at));
    }
    return survey;
}

/* The destination may be the source. Returns where it stopped, which is early if items moved further than `distance`
 * on average. */
HOT i64 insert_items(struct layout layout, struct loop loop, struct columns held, u32 value_bytes) {
    layout.value_bytes = value_bytes;
    i64 at = loop.begin;
    for (i64 credit = loop.distance * loop.distance; at < loop.end && credit >= 0; at++) {
        const u64 key = key_at(layout, loop.source, at);
        move_pair(layout, held, 0, loop.source, at);
        i64 place = at;
        for (; place > loop.begin && key_at(layout, loop.destination, place - 1) > key; place--)
            move_pair(layout, loop.destination, place, loop.destination, place - 1);
        move_pair(layout, loop.destination, place, held, 0);
        credit += loop.distance - (at - place);
    }
    return at;
}

/* An item that is in order costs one comparison with a register, and no store. */
HOT void insert_rows(struct layout layout, struct loop loop, struct columns held, u32 value_bytes) {
    layout.value_bytes = value_bytes;
    const struct columns items = loop.destination;
    for (i64 begin = loop.begin; begin < loop.end; begin += loop.distance) {
        u64 greatest = key_at(layout, items, begin);
        for (i64 at = begin + 1; at < begin + loop.distance; at++) {
            const u64 key = key_at(layout, items, at);
            if (key >= greatest) {
                greatest = key;
                continue;
            }
            i64 place = at;
            move_pair(layout, held, 0, items, at);
            do move_pair(layout, items, place, items, place - 1);
            while (--place > begin && key_at(layout, items, place - 1) > key);
            move_pair(layout, items, place, held, 0);
        }
    }
}

/* Wide keys go in as their differences from the first, and without as many low bits as would not fit. */
HOT u32 pack_keys(struct layout layout, struct loop loop, i64 *restrict words) {
    const i64 count = loop.end - loop.begin;
    if (layout.key_bytes <= sizeof(u32) && !layout.has_bit_range) {
        for (i64 at = 0; at < count; at++) words[at] = word_of(short_key_at(layout, loop.source, loop.begin + at), at);
        return 0;
    }
    u64 *const keys = (u64 *)words + count, spread = 0;
    const u64 first = key_at(layout, loop.source, loop.begin);
    for (i64 at = 0; at < count; at++) {
        const u64 key = keys[at] = key_at(layout, loop.source, loop.begin + at);
        spread |= key < first ? first - key : key - first;
    }
    const u32 shift = 63 - __builtin_clzll(spread >> (ITEM_BITS - 3 - WORD_POSITION_BITS) | 1);
    for (i64 at = 0; at < count; at++) words[at] = word_of((i64)((keys[at] >> shift) - (first >> shift)), at);
    return shift;
}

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

/* The same where many keys may equal `common`: only the others are counted against each other. Places are relative to
 * that of the first common key, which it returns. It overwrites the keys. */
static i64 place_around(i64 common, i64 *restrict keys, i64 count, i64 *restrict places) {
    i64 positions[SORT_CPU_PLACED_FLOATS], ranks[SORT_CPU_PLACED_FLOATS + QUAD], others = 0, below = 0;
#pragma GCC unroll 2
    for (i64 at = 0; at < count; at++) {
        const i64 key = keys[at];
        places[at] = at - others;
        positions[others] = at;
        keys[others] = key;
        others += key != common;
    }
    for (i64 at = 0; at < QUAD; at++) keys[others + at] = INT64_MAX;
    find_places(keys, others, ranks);
    for (i64 at = 0; at < others; at++) below += keys[at] < common;
    for (i64 at = 0; at < others; at++)
        places[positions[at]] = ranks[at] - below + (keys[at] > common) * (count - others);
    return below;
}

HOT void place_rows_as(struct layout layout, struct loop loop, u32 value_bytes, u32 index_bytes) {
    i64 keys[SORT_CPU_PLACED_FLOATS + QUAD], places[SORT_CPU_PLACED_FLOATS + QUAD];
    const i64 count = loop.distance;
    layout.value_bytes = value_bytes;
    for (i64 begin = loop.begin; begin < loop.end; begin += count) {
        bool drops = false;
        i64 last = INT64_MIN, base = begin;
        for (i64 at = 0; at < QUAD; at++) keys[count + at] = INT64_MAX;
        for (i64 at = 0; at < count; last = keys[at++]) {
            keys[at] = (i64)(key_at(layout, loop.source, begin + at) ^ SIGN_BIT);
            drops |= keys[at] < last;
            places[at] = at;
        }
        if (count <= QUAD) {
            compare_pairs(keys, count, places);
        } else if (drops) {
            const i64 first = keys[0], middle = keys[count / 2];
            if (count >= SORT_CPU_COMMON_ROWS && (first == middle || first == last || middle == last))
                base += place_around(first == middle ? first : last, keys, count, places);
            else
                find_places(keys, count, places);
        }
        for (i64 at = 0; at < count; at++) {
            move_pair(layout, loop.destination, base + places[at], loop.source, begin + at);
            if (index_bytes) put_index(loop.destination.values, base + places[at], loop.first_index + at, index_bytes);
        }
    }
}

HOT void place_rows(struct layout layout, struct loop loop) {
    if (!layout.value_bytes)
        place_rows_as(layout, loop, 0, 0);
    else if (loop.source.values)
        place_rows_as(layout, loop, layout.value_bytes, 0);
    else
        place_rows_as(layout, loop, 0, layout.value_bytes);
}

/* All drops are counted at once, and those between rows taken off. A few rows go first, as most inputs fail there. */
HOT bool rows_rise(struct layout layout, struct loop loop) {
    for (i64 begin = loop.begin, end = begin + loop.distance; begin < loop.end; begin = end, end = loop.end) {
        while (end < loop.end && end - begin < FIRST_STEP) end += loop.distance;
        u32 drops = 0;
        for (i64 at = begin + 1; at < end; at++) drops += happens(layout, loop.source, at, DROP);
        for (i64 at = begin + loop.distance; at < end; at += loop.distance)
            drops -= happens(layout, loop.source, at, DROP);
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
    int equal = 0;
    for (i64 sample = 0; sample < PROBED_PAIRS; sample++)
        equal += key_at(layout, loop.source, loop.begin + sample * step) == common;
    return equal >= SORT_CPU_COMMON_SAMPLES;
}

/* The other keys' positions are listed first, without a branch, and the stretches between them are then copied. */
HOT void split_around(struct layout layout, struct loop loop) {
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
    move_items(layout, loop.destination, spine, loop.source, from, loop.end - from);
    loop.counters[EARLY] = early;
    loop.counters[SPINE] = spine + loop.end - from;
    loop.counters[LATE] = late;
}

/* Keeps a rising spine of keys. One that exceeds any of the next three came too early, unless it ties with the spine,
 * and one below the spine came too late. So of equal keys, early ones come first in the input and late ones last. */
HOT void peel_strays(struct layout layout, struct loop loop, bool moves, u32 value_bytes) {
    layout.value_bytes = value_bytes;
    i64 *const next = loop.counters, kept = next[SPINE];
    u64 spine = 0, ahead[3];
    for (int at = 0; at < 3; at++) ahead[at] = key_at(layout, loop.source, loop.begin + at);
    for (i64 at = loop.begin; at < loop.end; at++) {
        const u64 key = ahead[0];
        ahead[0] = ahead[1];
        ahead[1] = ahead[2];
        ahead[2] = at + 3 < loop.end ? key_at(layout, loop.source, at + 3) : ~0ull;
        i64 place = kept;
        if (key >= spine && (key <= min_key(ahead[0], min_key(ahead[1], ahead[2])) || key == spine)) {
            spine = key;
            kept++;
        } else {
            place = next[key < spine ? LATE : EARLY]++;
        }
        if (moves) move_pair(layout, loop.destination, place, loop.source, at);
    }
    next[SPINE] = kept;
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
    const struct columns held = {&key, value};
    switch (kind) {
    case RUN: given->survey.run = find_run(layout, loop); break;
    case ROWS_RISE: given->survey.holds = rows_rise(layout, loop); break;
    case COMMON: given->survey.holds = has_common_key(layout, loop); break;
    case SPLIT: split_around(layout, loop); break;
    case RANGE: given->survey = find_range(layout, loop); break;
    case PACK: given->survey.shift = pack_keys(layout, loop, loop.destination.keys); break;
    case TIES: reverse_ties(layout, loop, held); break;
    case PROBE: given->survey = probe_pairs(layout, loop); break;
    case INSERT:
        given->survey.run.end = layout.value_bytes == 0 ? insert_items(layout, loop, held, 0)
                                : layout.value_bytes == sizeof(i64)
                                    ? insert_items(layout, loop, held, sizeof(i64))
                                    : insert_items(layout, loop, held, layout.value_bytes);
        break;
    case INSERT_ROWS:
        if (layout.value_bytes == 0)
            insert_rows(layout, loop, held, 0);
        else if (layout.value_bytes == sizeof(i64))
            insert_rows(layout, loop, held, sizeof(i64));
        else
            insert_rows(layout, loop, held, layout.value_bytes);
        break;
    case PLACE: place_rows(layout, loop); break;
    case COUNT_STRAYS: peel_strays(layout, loop, false, 0); break;
    case PEEL:
        if (layout.value_bytes)
            peel_strays(layout, loop, true, layout.value_bytes);
        else
            peel_strays(layout, loop, true, 0);
        break;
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
    run_loop_of_kind(job, loop,
                     loop->kind == TIES        ? TIES
                     : loop->kind == RUN       ? RUN
                     : loop->kind == ROWS_RISE ? ROWS_RISE
                     : loop->kind == RANGE     ? RANGE
                                               : PACK);
}

void cprim_sort_loop(const struct sort_job *job, struct loop *loop) {
    if (loop->kind == TIES || loop->kind == ROWS_RISE || loop->kind == RUN || loop->kind == RANGE || loop->kind == PACK)
        run_survey(job, loop);
    else
        run_loop_of_kind(job, loop, loop->kind);
}
