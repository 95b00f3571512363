/* One thread's merge, compiled for each width of integer keys and once for all other keys. */
#include "merge/cpu.h"

#include "tuning/merge.h"

#define ITEM_BYTES 8
#include "simt/key.h"

/* What the loops are compiled for. */
struct form {
    u32 key_bytes, value_bytes;
    bool has_integers; /* of up to 64 bits, in the library's order */
    u64 flip;          /* which makes those rise as unsigned numbers; only known at run time */
};

HOT u64 integer_at(const char *key, struct form form) {
    u64 bits = 0;
    memcpy(&bits, key, form.key_bytes);
    return bits ^ form.flip;
}

HOT bool precedes_as(const struct merge_job *job, const char *a, const char *b, struct form form) {
    if (form.has_integers) return integer_at(a, form) < integer_at(b, form);
    const char *const first = job->type.order.smallest ? b : a, *const second = job->type.order.smallest ? a : b;
    if (job->less) return job->less->less(first, second, job->less->data);
    const u32 top = min_u32(form.key_bytes, sizeof(u64)), low = form.key_bytes - top;
    const struct order order = top_order(job->type.order, top);
    const u64 top_first = ascending_key_of(top_bits(first + low, top), order);
    const u64 top_second = ascending_key_of(top_bits(second + low, top), order);
    return top_first < top_second || (low && top_first == top_second && top_bits(first, top) < top_bits(second, top));
}

bool cprim_merge_precedes(const struct merge_job *job, const char *a, const char *b) {
    return precedes_as(job, a, b, (struct form){.key_bytes = job->type.key.bytes});
}

[[gnu::noinline]] void cprim_copy_span(const struct merge_job *job, struct span destination, struct span source) {
    if (!source.count) return;
    memmove(destination.keys, source.keys, source.count * job->type.key.bytes);
    if (job->type.value.bytes) memmove(destination.values, source.values, source.count * job->type.value.bytes);
}

static void copy_both(const struct merge_job *job, struct span destination, struct span first, struct span second) {
    cprim_copy_span(job, destination, first);
    cprim_copy_span(job, part_of(job, destination, first.count, 0), second);
}

/* Halving within what is left keeps every item on one side, whatever the comparison says. */
i64 cprim_share_of_a(const struct merge_job *job, struct span a, struct span b, i64 rank) {
    const size_t bytes = job->type.key.bytes;
    i64 low = max_i64(0, rank - b.count), high = min_i64(rank, a.count);
    while (low < high) {
        const i64 probe = (low + high) / 2;
        if (cprim_merge_precedes(job, b.keys + (rank - 1 - probe) * bytes, a.keys + probe * bytes))
            high = probe;
        else
            low = probe + 1;
    }
    return low;
}

/* What is left of one stretch of a merge. */
struct stretch {
    i64 a, a_end, b, b_end;
};

HOT i64 safe_steps(struct stretch stretch) { return min_i64(stretch.a_end - stretch.a, stretch.b_end - stretch.b); }

/* A mask picks the source, so that there is no branch. */
HOT void move_one(char *to, const char *one, const char *other, i64 takes_other, u32 bytes) {
    copy_item(to, (const char *)((uintptr_t)one ^ (((uintptr_t)one ^ (uintptr_t)other) & -takes_other)), bytes);
}

/* Returns whether it took from `b`. */
HOT i64 step(const struct merge_job *job, struct span a, struct span b, struct span merged, struct stretch *at,
             struct form form) {
    const size_t key = form.key_bytes, value = form.value_bytes, place = at->a + at->b;
    const char *const of_a = a.keys + at->a * key, *const of_b = b.keys + at->b * key;
    i64 takes_b = precedes_as(job, of_b, of_a, form);
    __asm__("" : "+r"(takes_b)); /* or the compiler would branch on a choice that is as good as random */
    if (form.has_integers) {
        const u64 least = min_u64(integer_at(of_a, form), integer_at(of_b, form)) ^ form.flip;
        memcpy(merged.keys + place * key, &least, key);
    } else {
        move_one(merged.keys + place * key, of_a, of_b, takes_b, key);
    }
    if (value)
        move_one(merged.values + place * value, a.values + at->a * value, b.values + at->b * value, takes_b, value);
    at->a += takes_b ^ 1;
    at->b += takes_b;
    return takes_b;
}

HOT void move_item(struct span destination, i64 to, struct span source, i64 from, struct form form) {
    const size_t key = form.key_bytes, value = form.value_bytes;
    copy_item(destination.keys + to * key, source.keys + from * key, key);
    if (value) copy_item(destination.values + to * value, source.values + from * value, value);
}

/* Whether a key of one input comes before `next` of the other. */
HOT bool leads(const struct merge_job *job, const char *keys, i64 at, const char *next, bool in_b, struct form form) {
    const char *const key = keys + at * form.key_bytes;
    return precedes_as(job, in_b ? key : next, in_b ? next : key, form) == in_b;
}

/* Copies all the items of one input that come before the other's next. It finds their end by doubling and halving. */
HOT void copy_streak(const struct merge_job *job, struct span a, struct span b, struct span merged, struct stretch *at,
                     bool in_b, struct form form) {
    const struct span own = in_b ? part_of(job, b, at->b, at->b_end) : part_of(job, a, at->a, at->a_end);
    const char *const next = in_b ? a.keys + at->a * form.key_bytes : b.keys + at->b * form.key_bytes;
    i64 taken = 0, reach = MERGE_CPU_STEPS;
    while (taken + reach <= own.count && leads(job, own.keys, taken + reach - 1, next, in_b, form)) {
        taken += reach;
        reach *= 2;
    }
    for (i64 doubt = min_i64(reach, own.count - taken + 1); doubt > 1; doubt -= doubt / 2)
        taken += leads(job, own.keys, taken + doubt / 2 - 1, next, in_b, form) * (doubt / 2);
    cprim_copy_span(job, part_of(job, merged, at->a + at->b, 0), part_of(job, own, 0, taken));
    *(in_b ? &at->b : &at->a) += taken;
}

enum { LEAP_WAYS = 4, LEAP = LEAP_WAYS * LEAP_WAYS };

/* Copies the first `count` of LEAP items, or all of them where that takes no call. */
HOT void copy_leap(char *to, const char *from, i64 count, size_t bytes) {
    if (bytes) memcpy(to, from, (__builtin_constant_p(bytes) ? LEAP : count) * bytes);
}

/* Each leap takes, without a branch, the items of one input that come before the other's next, and then that one. It
 * needs LEAP items, and takes fewer. */
HOT void leap(const struct merge_job *job, struct span a, struct span b, struct span merged, struct stretch *at,
              i64 leaps, bool in_b, struct form form) {
    const size_t key = form.key_bytes, value = form.value_bytes;
    const struct span own = in_b ? b : a, other = in_b ? a : b;
    i64 from = in_b ? at->b : at->a, next = in_b ? at->a : at->b;
    for (; leaps > 0; leaps--) {
        const char *const keys = own.keys + from * key, *const rival = other.keys + next * key;
        i64 fours = 0, taken = 0;
#pragma GCC unroll 4
        for (int way = 1; way < LEAP_WAYS; way++) fours += leads(job, keys, way * LEAP_WAYS - 1, rival, in_b, form);
#pragma GCC unroll 4
        for (int way = 0; way < LEAP_WAYS - 1; way++)
            taken += leads(job, keys + fours * LEAP_WAYS * key, way, rival, in_b, form);
        taken += fours * LEAP_WAYS;
        copy_leap(merged.keys + (from + next) * key, keys, taken, key);
        if (value) copy_leap(merged.values + (from + next) * value, own.values + from * value, taken, value);
        from += taken;
        move_item(merged, from + next, other, next, form);
        next += taken < LEAP - 1;
    }
    at->a = in_b ? next : from;
    at->b = in_b ? from : next;
}

/* Goes some way through the input that has most of the items, and says whether it could. */
HOT bool skip_through(const struct merge_job *job, struct span a, struct span b, struct span merged, struct stretch *at,
                      bool in_b, bool has_streak, struct form form) {
    if (has_streak && safe_steps(*at)) copy_streak(job, a, b, merged, at, in_b, form);
    const i64 left = in_b ? at->b_end - at->b : at->a_end - at->a;
    const i64 leaps = min_i64(min_i64(left / LEAP, safe_steps(*at)), has_streak ? 1 : MERGE_CPU_LEAPS);
    leap(job, a, b, merged, at, leaps, in_b, form);
    return leaps;
}

/* Goes on for as long as nearly all items come from one input. So many of each came last, or are left. */
HOT struct stretch merge_lopsided(const struct merge_job *job, struct span a, struct span b, struct span merged,
                                  i64 of_a, i64 of_b, struct stretch at, struct form form) {
    for (i64 fewer = 0; (fewer = min_i64(of_a, of_b)) * MERGE_CPU_LOPSIDED <= of_a + of_b;) {
        const struct stretch before = at;
        const bool has_streak = fewer * MERGE_CPU_STREAK < of_a + of_b;
        if (!(of_b > of_a ? skip_through(job, a, b, merged, &at, true, has_streak, form)
                          : skip_through(job, a, b, merged, &at, false, has_streak, form)))
            break;
        of_a = at.a - before.a;
        of_b = at.b - before.b;
    }
    return at;
}

static bool has_few_bits(u64 bits) {
    for (int cleared = 0; cleared < MERGE_CPU_SURPRISES; cleared++) bits &= bits - 1;
    return !bits;
}

enum { WINDOW = 64 };
static_assert(MERGE_CPU_PROBED >= 2 * WINDOW);

/* Whether both inputs have their share of these choices, and a window of them nearly repeats an earlier one. */
static bool is_periodic(unsigned __int128 choices) {
    const u64 last = (u64)choices;
    if (has_few_bits(last) || has_few_bits(~last)) return false;
    for (int period = 1; period <= WINDOW; period++)
        if (has_few_bits(last ^ (u64)(choices >>= 1))) return true;
    return false;
}

HOT bool takes_turns_regularly(const struct merge_job *job, struct span a, struct span b, struct span merged,
                               struct stretch *stretch, struct form form) {
    struct stretch at = *stretch;
    unsigned __int128 choices = 0;
    if (safe_steps(at) < MERGE_CPU_PROBED) return false;
    for (int taken = 0; taken < 2 * WINDOW; taken++) choices = 2 * choices + step(job, a, b, merged, &at, form);
    *stretch = at;
    return is_periodic(choices);
}

/* Holds the next key of each input in a register, and so stops before either's last. */
HOT struct stretch branch_as(struct span a, struct span b, struct span merged, struct stretch at, struct form form) {
    const size_t key = form.key_bytes;
    while (safe_steps(at) > 1) {
        u64 of_a = integer_at(a.keys + at.a * key, form), of_b = integer_at(b.keys + at.b * key, form);
#pragma GCC unroll 4
        for (i64 place = at.a + at.b, end = place + safe_steps(at) - 1; place < end; place++) {
            if (of_b < of_a) {
                __asm__ volatile(""); /* or the compiler would take the branch out */
                move_item(merged, place, b, at.b++, form);
                of_b = integer_at(b.keys + at.b * key, form);
            } else {
                move_item(merged, place, a, at.a++, form);
                of_a = integer_at(a.keys + at.a * key, form);
            }
        }
    }
    return at;
}

/* For keys of 4 or 8 bytes, with values of 8 or none. Inlined, its loops would lose their registers to the others. */
[[gnu::noinline]] static struct stretch branch_on_words(struct span a, struct span b, struct span merged,
                                                        struct stretch at, struct form form) {
    if (form.key_bytes == sizeof(u32))
        return form.value_bytes ? branch_as(a, b, merged, at, (struct form){sizeof(u32), sizeof(u64), true, form.flip})
                                : branch_as(a, b, merged, at, (struct form){sizeof(u32), 0, true, form.flip});
    return form.value_bytes ? branch_as(a, b, merged, at, (struct form){sizeof(u64), sizeof(u64), true, form.flip})
                            : branch_as(a, b, merged, at, (struct form){sizeof(u64), 0, true, form.flip});
}

/* Regular series, such as the times of two clocks, interleave in a pattern that the CPU learns. A branch then beats
 * waiting for each comparison. */
HOT struct stretch merge_by_branches(const struct merge_job *job, struct span a, struct span b, struct span merged,
                                     struct stretch at, struct form form) {
    if (form.has_integers && form.key_bytes >= sizeof(u32) && (!form.value_bytes || form.value_bytes == sizeof(u64)))
        return branch_on_words(a, b, merged, at, form);
    for (i64 place = at.a + at.b, end = 0; (end = place + safe_steps(at)) > place;)
        for (; place < end; place++) {
            if (precedes_as(job, b.keys + at.b * form.key_bytes, a.keys + at.a * form.key_bytes, form)) {
                __asm__ volatile(""); /* or the compiler would take the branch out */
                move_item(merged, place, b, at.b++, form);
            } else {
                move_item(merged, place, a, at.a++, form);
            }
        }
    return at;
}

/* Each step waits for the one before, so the two halves of a long merge take turns. */
HOT void merge_as(const struct merge_job *restrict job, struct span a, struct span b, struct span merged,
                  struct stretch *halves, struct form form) {
    if (a.count + b.count <= MERGE_CPU_STEPS) {
        while (safe_steps(*halves)) step(job, a, b, merged, halves, form);
        return;
    }
    if (takes_turns_regularly(job, a, b, merged, halves, form))
#pragma GCC unroll 1
        for (int half = 0; half < 2; half++) halves[half] = merge_by_branches(job, a, b, merged, halves[half], form);
    struct stretch earlier[2]; /* as if all that is left had just gone */
    for (int half = 0; half < 2; half++)
        earlier[half] =
            (struct stretch){2 * halves[half].a - halves[half].a_end, .b = 2 * halves[half].b - halves[half].b_end};
    for (;;) {
#pragma GCC unroll 1
        for (int half = 0; half < 2; half++)
            earlier[half] = halves[half] = merge_lopsided(job, a, b, merged, halves[half].a - earlier[half].a,
                                                          halves[half].b - earlier[half].b, halves[half], form);
        if (!safe_steps(halves[0]) && !safe_steps(halves[1])) return;
        struct stretch *const first = &halves[!safe_steps(halves[0])], *const second = &halves[first == halves];
        struct stretch one = *first, other = *second;
        i64 steps = min_i64(min_i64(safe_steps(one), safe_steps(other)), MERGE_CPU_STEPS);
        if (!steps)
            for (int left = MERGE_CPU_STEPS; left && safe_steps(one); left--) step(job, a, b, merged, &one, form);
        for (; steps; steps--) {
            step(job, a, b, merged, &one, form);
            step(job, a, b, merged, &other, form);
        }
        *first = one;
        *second = other;
    }
}

HOT void merge_integers(const struct merge_job *job, struct span a, struct span b, struct span merged,
                        struct stretch *halves, u32 key_bytes) {
    const u32 value_bytes = job->type.value.bytes;
    const u64 all = ITEM_MASK >> (ITEM_BITS - 8 * key_bytes);
    u64 flip = (job->type.order.is_signed ? all - all / 2 : 0) ^ (job->type.order.smallest ? all : 0);
    __asm__("" : "+r"(flip)); /* or the compiler would work it out again in every step */
    if (value_bytes == 0)
        merge_as(job, a, b, merged, halves, (struct form){key_bytes, 0, true, flip});
    else if (value_bytes == sizeof(i64))
        merge_as(job, a, b, merged, halves, (struct form){key_bytes, sizeof(i64), true, flip});
    else
        merge_as(job, a, b, merged, halves, (struct form){key_bytes, value_bytes, true, flip});
}

static void merge_directly(const struct merge_job *job, struct span a, struct span b, struct span merged) {
    const u32 bytes = job->type.key.bytes;
    if (!a.count || !b.count || !cprim_merge_precedes(job, b.keys, a.keys + (a.count - 1) * bytes)) {
        copy_both(job, merged, a, b);
        return;
    }
    struct stretch halves[2] = {{0, a.count, 0, b.count}, {}};
    if (min_i64(a.count, b.count) >= MERGE_CPU_HALVES) {
        const i64 rank = (a.count + b.count) / 2, cut = cprim_share_of_a(job, a, b, rank);
        halves[0] = (struct stretch){0, cut, 0, rank - cut};
        halves[1] = (struct stretch){cut, a.count, rank - cut, b.count};
    }
    switch (job->less ? 0 : bytes) {
    case 1: merge_integers(job, a, b, merged, halves, 1); break;
    case 2: merge_integers(job, a, b, merged, halves, 2); break;
    case 4: merge_integers(job, a, b, merged, halves, 4); break;
    case 8: merge_integers(job, a, b, merged, halves, 8); break;
    default: merge_as(job, a, b, merged, halves, (struct form){bytes, .value_bytes = job->type.value.bytes});
    }
    for (const struct stretch *at = halves; at < halves + 2; at++)
        cprim_copy_span(job, part_of(job, merged, at->a + at->b, 0),
                        at->a < at->a_end ? part_of(job, a, at->a, at->a_end) : part_of(job, b, at->b, at->b_end));
}

enum float_class { NEGATIVE, ZERO, POSITIVE, NOT_A_NUMBER, FLOAT_CLASSES };

static enum float_class class_at(const struct merge_job *job, struct span span, i64 at) {
    const u32 bytes = job->type.key.bytes;
    const u64 infinity = job->type.order.infinity;
    const i64 key = signed_float_key(top_bits(span.keys + at * bytes, bytes), bytes, infinity);
    return key < 0 ? NEGATIVE : key == 0 ? ZERO : key <= (i64)infinity ? POSITIVE : NOT_A_NUMBER;
}

/* Takes the floats of one class off the start of a span. */
static struct span take_class(const struct merge_job *job, struct span *span, enum float_class class) {
    i64 low = 0, high = span->count && class_at(job, *span, 0) == class ? span->count : 0;
    for (i64 probe = high - 1; low < high; probe = (low + high) / 2) {
        if (class_at(job, *span, probe) == class)
            low = probe + 1;
        else
            high = probe;
    }
    const struct span taken = part_of(job, *span, 0, low);
    *span = part_of(job, *span, low, span->count);
    return taken;
}

/* Floats of one sign are in the order of their bits, or its reverse, and integers are far cheaper to compare. */
void cprim_merge_serially(const struct merge_job *job, struct span a, struct span b, struct span merged) {
    if (job->less || !job->type.order.infinity) {
        merge_directly(job, a, b, merged);
        return;
    }
    const bool descends = job->type.order.smallest;
    struct merge_job by_bits = {.type = job->type};
    for (int turn = 0; turn < FLOAT_CLASSES && a.count && b.count; turn++) {
        const enum float_class class = descends ? NOT_A_NUMBER - turn : turn;
        const struct span of_a = take_class(job, &a, class), of_b = take_class(job, &b, class);
        by_bits.type.order = (struct order){.smallest = descends != (class == NEGATIVE)};
        if (class == NEGATIVE || class == POSITIVE)
            merge_directly(&by_bits, of_a, of_b, merged);
        else
            copy_both(job, merged, of_a, of_b);
        merged = part_of(job, merged, of_a.count + of_b.count, 0);
    }
    copy_both(job, merged, a, b);
}
