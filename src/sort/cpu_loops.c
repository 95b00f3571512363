/* The CPU's loops over a stretch of items, each compiled for every width and kind of key. */
#include "sort/cpu_keys.h"

#include "core/loops.h"
#include "tuning/sort.h"

#include <stddef.h>

/* Searches look at a few keys one by one, and then at ever longer steps of them, which are vectorised. */
enum { LONE_KEYS = 4, FIRST_STEP = 16, LAST_STEP = 1024, STEP_FRACTION = 4 };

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
    const u32 shift = 63 - __builtin_clzll(spread >> (WORD_KEY_BITS - 1) | 1);
    for (i64 at = 0; at < count; at++) words[at] = word_of((i64)((keys[at] >> shift) - (first >> shift)), at);
    return shift;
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

HOT void run_loop(struct layout layout, struct loop *given, struct columns held, enum loop_kind kind) {
    const struct loop loop = *given;
    switch (kind) {
    case RUN: given->survey.run = find_run(layout, loop); break;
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
        break;
    default: unreachable();
    }
}

/* Only these gain from wider vectors. */
VECTORISED static void run_survey(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop,
                     loop->kind == TIES    ? TIES
                     : loop->kind == RUN   ? RUN
                     : loop->kind == RANGE ? RANGE
                                           : PACK);
}

/* Random keys spend their time in these three, whose loops would otherwise compete with the rest for registers. */
[[gnu::noinline]] static void run_count(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, COUNT);
}

[[gnu::noinline]] static void run_scatter(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, SCATTER);
}

[[gnu::noinline]] static void run_insert(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop, INSERT);
}

[[gnu::noinline]] static void run_other(const struct sort_job *job, struct loop *loop) {
    run_loop_of_kind(job, loop,
                     loop->kind == PROBE         ? PROBE
                     : loop->kind == COUNT_BYTES ? COUNT_BYTES
                     : loop->kind == PEEL        ? PEEL
                                                 : COUNT_STRAYS);
}

void cprim_sort_loop(const struct sort_job *job, struct loop *loop) {
    switch (loop->kind) {
    case TIES:
    case RUN:
    case RANGE:
    case PACK: run_survey(job, loop); break;
    case COUNT: run_count(job, loop); break;
    case SCATTER: run_scatter(job, loop); break;
    case INSERT: run_insert(job, loop); break;
    case PROBE:
    case COUNT_BYTES:
    case PEEL:
    case COUNT_STRAYS: run_other(job, loop); break;
    default: cprim_sort_row_loop(job, loop);
    }
}
