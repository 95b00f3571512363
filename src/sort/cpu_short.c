/* Sorting a short input that is largely in order. Each item becomes one word, of its key above its position. Words
 * are distinct, so any way to sort them is stable, and one way serves all types. */
#include "sort/cpu.h"

#include "core/loops.h"
#include "tuning/sort.h"

#include <stdlib.h>

static_assert(SORT_CPU_SHORT <= 1 << WORD_POSITION_BITS, "positions fit their bits");

HOT bool are_alike(const i64 *pair) { return (u64)(pair[0] ^ pair[1]) >> WORD_POSITION_BITS == 0; }

HOT void insert_words(const u64 *keys, i64 *begin, const i64 *end) {
    for (i64 *next = begin + 1; next < end; next++) {
        const i64 word = *next;
        i64 *place = next;
        for (; place > begin && keys[position_of(place[-1])] > keys[position_of(word)]; place--) *place = place[-1];
        *place = word;
    }
}

/* Sorts each stretch of words whose keys seemed equal by the bits that had to go. */
VECTORISED static void settle_ties(const u64 *keys, i64 count, u32 shift, i64 *words, i64 *spare) {
    i64 ties = 0;
    for (i64 at = 1; at < count; at++) ties += are_alike(words + at - 1);
    for (i64 begin = 0, end = 1; ties > 0; begin = end++) {
        bool in_order = true;
        for (; end < count && are_alike(words + end - 1); end++, ties--)
            in_order &= keys[position_of(words[end - 1])] <= keys[position_of(words[end])];
        if (in_order) continue;
        if (end - begin <= SORT_CPU_NEAR) {
            insert_words(keys, words + begin, words + end);
            continue;
        }
        for (i64 *word = words + begin; word < words + end; word++)
            *word = word_of((i64)(keys[position_of(*word)] % (1u << shift)), position_of(*word));
        cprim_sort_words(words + begin, end - begin, count, spare);
    }
}

HOT void gather_as(char *restrict to, const char *restrict from, const i64 *words, i64 count, size_t bytes) {
#pragma GCC unroll 4
    for (i64 at = 0; at < count; at++) memcpy(to + at * bytes, from + position_of(words[at]) * bytes, bytes);
}

static void gather_column(char *output, char *spare, const char *input, struct node node, const i64 *words,
                          size_t bytes) {
    const i64 count = node.end - node.begin;
    const char *const from = input + node.begin * bytes;
    char *const to = (input == output ? spare : output) + node.begin * bytes;
    switch (bytes) {
    case 1: gather_as(to, from, words, count, 1); break;
    case 2: gather_as(to, from, words, count, 2); break;
    case 4: gather_as(to, from, words, count, 4); break;
    case 8: gather_as(to, from, words, count, 8); break;
    default: gather_as(to, from, words, count, bytes);
    }
    if (input == output) memcpy(output + node.begin * bytes, to, count * bytes);
}

VECTORISED static void put_indices(void *restrict indices, struct node node, const i64 *words, u32 bytes) {
    for (i64 at = node.begin; at < node.end; at++)
        write_index(indices, bytes == sizeof(i64), at, node.begin - node.origin + position_of(words[at - node.begin]));
}

static bool sort_through(const struct sort_job *job, struct node node, i64 *words) {
    const i64 count = node.end - node.begin;
    i64 *const spare = words + 2 * count;
    struct loop loop = loop_over(job, node, PACK, OUTPUT_BUFFER);
    loop.destination.keys = words;
    cprim_sort_loop(job, &loop);
    if (!cprim_sort_words(words, count, SORT_CPU_MOST_DROPS, spare)) return false;
    if (loop.survey.shift) settle_ties((u64 *)words + count, count, loop.survey.shift, words, spare);

    const struct columns *const buffers = job->params.buffers;
    const struct columns input = buffers[INPUT_BUFFER], output = buffers[OUTPUT_BUFFER], other = buffers[SPARE_BUFFER];
    const u32 value_bytes = job->type.value.bytes;
    if (job->params.wants_keys) gather_column(output.keys, other.keys, input.keys, node, words, job->type.key.bytes);
    if (job->has_indices)
        put_indices(output.values, node, words, value_bytes);
    else if (value_bytes)
        gather_column(output.values, other.values, input.values, node, words, value_bytes);
    return true;
}

bool cprim_sort_short(const struct sort_job *job, struct node node) {
    i64 *const words = job->words ? job->words : malloc(WORDS_PER_ITEM * (node.end - node.begin) * sizeof *words);
    const bool is_sorted = words && sort_through(job, node, words);
    if (words != job->words) free(words);
    return is_sorted;
}
