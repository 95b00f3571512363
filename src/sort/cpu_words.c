/* Sorting distinct words that are largely in order. Few loops here branch on a comparison that chance decides. */
#include "sort/cpu.h"

#include "core/loops.h"
#include "tuning/sort.h"

enum { STEP = 8, LEAP = 32, CARRIED = 4 };

struct words {
    i64 *begin, *end;
};

HOT i64 count_of(struct words words) { return words.end - words.begin; }

HOT i64 *copy_words(i64 *to, struct words from) {
    if (to != from.begin) memmove(to, from.begin, count_of(from) * sizeof *to);
    return to + count_of(from);
}

HOT i64 drops_in(const i64 *words, i64 pairs, i64 distance) {
    i64 drops = 0;
    for (i64 at = 0; at < pairs; at++) drops += words[at + distance] < words[at];
    return drops;
}

VECTORISED static i64 count_drops(struct words words, i64 distance) {
    return drops_in(words.begin, count_of(words) - distance, distance);
}

VECTORISED static i64 *end_of_rise(struct words words) {
    while (count_of(words) > 2 * STEP && !drops_in(words.begin, 2 * STEP, 1)) words.begin += 2 * STEP;
    do words.begin++;
    while (words.begin < words.end && words.begin[-1] < words.begin[0]);
    return words.begin;
}

typedef double word_quad [[gnu::vector_size(QUAD * sizeof(i64))]];

struct ranked {
    word_quad low, high;
};

/* Vectors go by address, as the baseline instruction set has no registers to pass them in. */
HOT struct ranked rank_lanes(const word_quad *one, const word_quad *other) {
    struct ranked ranked;
#pragma omp simd
    for (int lane = 0; lane < QUAD; lane++) {
        ranked.low[lane] = (*one)[lane] < (*other)[lane] ? (*one)[lane] : (*other)[lane];
        ranked.high[lane] = (*one)[lane] > (*other)[lane] ? (*one)[lane] : (*other)[lane];
    }
    return ranked;
}

/* Sorts a step of words that rise and then fall, or the reverse. */
HOT void sort_bitonic(const word_quad words[2], i64 *to) {
    struct ranked pairs = rank_lanes(&words[0], &words[1]);
    pairs = rank_lanes((word_quad[]){__builtin_shufflevector(pairs.low, pairs.high, 0, 1, 4, 5)},
                       (word_quad[]){__builtin_shufflevector(pairs.low, pairs.high, 2, 3, 6, 7)});
    pairs = rank_lanes((word_quad[]){__builtin_shufflevector(pairs.low, pairs.high, 0, 4, 2, 6)},
                       (word_quad[]){__builtin_shufflevector(pairs.low, pairs.high, 1, 5, 3, 7)});
    const word_quad even = __builtin_shufflevector(pairs.low, pairs.high, 0, 4, 2, 6);
    const word_quad odd = __builtin_shufflevector(pairs.low, pairs.high, 1, 5, 3, 7);
    memcpy(to, (word_quad[]){__builtin_shufflevector(even, odd, 0, 1, 4, 5)}, sizeof even);
    memcpy(to + QUAD, (word_quad[]){__builtin_shufflevector(even, odd, 2, 3, 6, 7)}, sizeof even);
}

/* How many of a step of `a` are less than the words that they meet when `b` goes backwards. Those come first. */
HOT i64 wins_of(const i64 *a, const i64 *b) {
    static_assert(STEP == 8);
    const i64 sure = 3 * ((a[2] < b[5]) + (a[5] < b[2]));
    return sure + (a[sure] < b[7 - sure]) + (a[sure + 1] < b[6 - sure]);
}

/* Writes the least STEP, or the greatest, of as many words of each input, and returns how many were of `a`. */
HOT i64 merge_step(const i64 *a, const i64 *b, i64 *to, bool least) {
    word_quad won[2];
    for (int half = 0; half < 2; half++) {
        word_quad own, rivals;
        memcpy(&own, a + half * QUAD, sizeof own);
        memcpy(&rivals, b + (1 - half) * QUAD, sizeof rivals);
        rivals = __builtin_shufflevector(rivals, rivals, 3, 2, 1, 0);
        won[half] = least ? rank_lanes(&own, &rivals).low : rank_lanes(&own, &rivals).high;
    }
    const i64 wins = wins_of(a, b);
    sort_bitonic(won, to);
    return least ? wins : STEP - wins;
}

/* Each end has merged `count` words, of which `first` and `last` were of `a`. */
HOT void advance(struct words *a, struct words *b, struct words *merged, i64 count, i64 first, i64 last) {
    *a = (struct words){a->begin + first, a->end - last};
    *b = (struct words){b->begin + (count - first), b->end - (count - last)};
    *merged = (struct words){merged->begin + count, merged->end - count};
}

/* Merges from both ends at once. Neither end can run out in as many steps as the shorter input has words. */
HOT void merge_evenly(struct words *a, struct words *b, struct words *merged) {
    i64 steps = min_i64(count_of(*a), count_of(*b));
    for (; steps >= STEP; steps -= STEP) {
        const i64 first = merge_step(a->begin, b->begin, merged->begin, true);
        const i64 last = merge_step(a->end - STEP, b->end - STEP, merged->end - STEP, false);
        advance(a, b, merged, STEP, first, last);
    }
    for (; steps > 0; steps--) {
        const i64 first_a = *a->begin, first_b = *b->begin, last_a = a->end[-1], last_b = b->end[-1];
        *merged->begin = min_i64(first_a, first_b);
        merged->end[-1] = max_i64(last_a, last_b);
        i64 first = first_a<first_b, last = last_a> last_b;
        __asm__("" : "+r"(first), "+r"(last)); /* or the compiler would branch on them */
        advance(a, b, merged, 1, first, last);
    }
}

/* Copies a whole step of the many, and keeps as much of it as comes before the next of the few. */
HOT void merge_lopsided(struct words *many, struct words *few, struct words *merged) {
    while (count_of(*few) && count_of(*many) >= STEP) {
        const i64 next = *few->begin;
        for (; count_of(*many) >= LEAP + STEP && many->begin[LEAP] < next; many->begin += LEAP, merged->begin += LEAP)
            memcpy(merged->begin, many->begin, sizeof(i64[LEAP]));
        i64 before = 0;
        for (int at = 0; at < STEP; at++) before += many->begin[at] < next;
        memcpy(merged->begin, many->begin, sizeof(i64[STEP]));
        merged->begin[before] = next;
        many->begin += before;
        few->begin += before < STEP;
        merged->begin += before + (before < STEP);
    }
}

VECTORISED static void merge_words(struct words a, struct words b, i64 *to) {
    struct words merged = {to, to + count_of(a) + count_of(b)};
    while (count_of(a) > 0 && count_of(b) > 0 && a.end[-1] > *b.begin) {
        const bool is_rotated = b.end[-1] < *a.begin;
        if (is_rotated || count_of(a) < count_of(b)) {
            const struct words longer = b;
            b = a;
            a = longer;
        }
        if (is_rotated) break;
        if (count_of(a) >= STEP && count_of(a) >= SORT_CPU_LOPSIDED * count_of(b))
            merge_lopsided(&a, &b, &merged);
        else
            merge_evenly(&a, &b, &merged);
    }
    if (count_of(merged)) copy_words(copy_words(merged.begin, a), b);
}

/* Each word passes a few that are carried along, and the least stays behind. That sorts words that come at most so
 * many places late. */
static void smooth(struct words words) {
    i64 carried[CARRIED];
    for (int at = 0; at < CARRIED; at++) carried[at] = INT64_MIN;
    const i64 count = count_of(words);
    for (i64 at = 0; at < count; at++) {
        i64 word = words.begin[at];
        for (int slot = 0; slot < CARRIED; slot++) {
            const i64 greater = max_i64(word, carried[slot]);
            word = min_i64(word, carried[slot]);
            carried[slot] = greater;
        }
        words.begin[max_i64(at - CARRIED, 0)] = word;
    }
    for (int slot = 0; slot < CARRIED && slot < count; slot++) words.end[-1 - slot] = carried[slot];
}

/* Sorts a stretch at the start, and returns its end: a run that rises or falls, or else a few words. */
static i64 *sort_first(struct words words) {
    i64 *end = words.begin + 1;
    while (end < words.end && end[-1] > end[0]) end++;
    for (i64 *low = words.begin, *high = end - 1; low < high; low++, high--) {
        const i64 word = *low;
        *low = *high;
        *high = word;
    }
    end = end_of_rise((struct words){end - 1, words.end});
    if (end - words.begin > CARRIED) return end;
    words.end = words.begin + min_i64(count_of(words), CARRIED + 1);
    smooth(words);
    return words.end;
}

/* Sorts at least `least` words at the start, or all, by merging stretches of like length. They end up where they were,
 * or at `spare`. */
static struct words merge_runs(struct words words, i64 least, i64 *spare) {
    struct words a = {words.begin, sort_first(words)};
    for (i64 done = 0; (done = count_of(a)) < min_i64(least, count_of(words));) {
        const struct words later =
            merge_runs((struct words){words.begin + done, words.end}, done * 3 / 4, spare + done);
        const struct words b = {a.end, copy_words(a.end, later)};
        i64 *const to = a.end[-1] < *b.begin ? a.begin : a.begin == spare ? words.begin : spare;
        if (to != a.begin) merge_words(a, b, to);
        a = (struct words){to, to + done + count_of(b)};
    }
    return a;
}

/* Takes out both words at each drop, as one of them is a stray. If there are more than `most`, it puts them back and
 * fails. Otherwise it sorts them, and merges them in again. */
static bool merge_strays(struct words words, i64 most, i64 *spare) {
    struct words kept = {spare, spare}, strays = {words.begin, words.begin}, left = words;
    while (count_of(left) && count_of(strays) <= most) {
        if (count_of(kept) && *left.begin < kept.end[-1]) {
            const i64 late = *left.begin++;
            *strays.end++ = *--kept.end;
            *strays.end++ = late;
        } else {
            const struct words rise = {left.begin, end_of_rise(left)};
            kept.end = copy_words(kept.end, rise);
            left.begin = rise.end;
        }
    }
    if (count_of(left)) {
        copy_words(words.begin + count_of(kept), strays);
        copy_words(words.begin, kept);
        return false;
    }
    strays = merge_runs(strays, count_of(strays), kept.end);
    merge_words(kept, (struct words){kept.end, copy_words(kept.end, strays)}, words.begin);
    return true;
}

/* A stray is out of order with distant words too. */
static bool is_rough(struct words words, i64 drops) {
    if (drops * SORT_CPU_DROP_SPACING > count_of(words)) return true;
    return drops * SORT_CPU_NEAR_SPACING > count_of(words) && 2 * count_drops(words, CARRIED) < drops;
}

/* Smooths for as long as that pays, and returns the drops that are left. Words in no order drop at every other step. */
static i64 smooth_while_rough(struct words words) {
    i64 drops = count_drops(words, 1);
    for (i64 most = count_of(words) * 9 / 20; drops < most && is_rough(words, drops);) {
        most = drops * 4 / 5;
        smooth(words);
        drops = count_drops(words, 1);
    }
    return drops;
}

bool cprim_sort_words(i64 *first, i64 count, i64 most_drops, i64 *spare) {
    const struct words words = {first, first + count};
    const i64 drops = smooth_while_rough(words);
    const bool may_be_strays = drops > 1 && drops * SORT_CPU_DROP_SPACING <= count;
    if (may_be_strays && merge_strays(words, min_i64(SORT_CPU_STRAYS_PER_DROP * drops, count / 2), spare)) return true;
    if (drops > most_drops) return false;
    if (drops) copy_words(first, merge_runs(words, count, spare));
    return true;
}
