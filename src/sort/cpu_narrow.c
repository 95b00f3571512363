/* One thread's sort of 8- and 16-bit integers, for only keys or only indices. A digit is then a byte as it lies in
 * memory, the order lies in where its bucket starts, and a pass stores one word for each item. */
#include "sort/cpu.h"

#include "tuning/sort.h"

#include <stdlib.h>

enum { POSITION_BITS = 24 }; /* above which a word has room for the high byte */

struct starts {
    u32 low[BYTE_VALUES], high[BYTE_VALUES]; /* a lone byte is the high one */
};

HOT u32 count_on(u32 *counts, u32 next, int step) {
#pragma GCC unroll 8
    for (int rank = 0; rank < BYTE_VALUES / 2; rank++) {
        const u32 count = counts[rank * step];
        counts[rank * step] = next;
        next += count;
    }
    return next;
}

/* Buckets lie in the order of byte ^ flip, which goes up or down through one half and then the other. */
static void counts_to_starts(u32 *counts, u32 flip) {
    for (u32 half = 0, next = 0; half < BYTE_VALUES; half += BYTE_VALUES / 2)
        next = flip % 2 ? count_on(counts + (half ^ flip), next, -1) : count_on(counts + (half ^ flip), next, 1);
}

static void count_bytes(const u8 *keys, u32 count, u32 *restrict counts) {
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) counts[keys[at]]++;
}

static void count_pairs(const u16 *keys, u32 count, struct starts *counts) {
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        counts->low[keys[at] % BYTE_VALUES]++;
        counts->high[keys[at] / BYTE_VALUES]++;
    }
}

static void fill_bytes(u8 *sorted, const u32 *counts, u32 flip) {
    for (u32 rank = 0; rank < BYTE_VALUES; sorted += counts[rank++ ^ flip])
        memset(sorted, (int)(rank ^ flip), counts[rank ^ flip]);
}

/* The same for many keys of two bytes, unless memory runs out. */
static bool fill_pairs(u16 *sorted, const u16 *keys, u32 count, u32 flip) {
    u32 *const counts = calloc(UINT16_MAX + 1, sizeof *counts);
    if (!counts) return false;
    for (size_t at = 0; at < count; at++) counts[keys[at]]++;
    for (u32 rank = 0; rank <= UINT16_MAX; rank++)
        for (u32 left = counts[rank ^ flip]; left > 0; left--) *sorted++ = (u16)(rank ^ flip);
    free(counts);
    return true;
}

static void scatter_bytes(u8 *restrict to, const u8 *from, u32 count, u32 *restrict starts) {
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) to[starts[from[at]]++] = from[at];
}

HOT void scatter_keys(u16 *to, const u16 *from, u32 count, u32 *starts, u32 shift) {
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) to[starts[(u8)(from[at] >> shift)]++] = from[at];
}

HOT void scatter_indices(const struct sort_job *job, struct node node, const void *keys, struct starts *starts,
                         u32 index_bytes) {
    const size_t count = node.end - node.begin;
    const i64 first = node.begin - node.origin;
    void *const indices = (char *)job->args.indices + node.begin * index_bytes;
    if (job->type.key.bytes == 1) {
#pragma GCC unroll 4
        for (size_t at = 0; at < count; at++)
            write_index(indices, index_bytes == sizeof(i64), starts->high[((const u8 *)keys)[at]]++, first + (i64)at);
        return;
    }
    u32 *const words = (u32 *)job->params.buffers[SPARE_BUFFER].values + node.begin * (index_bytes / sizeof(u32));
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        const u32 key = ((const u16 *)keys)[at];
        words[starts->low[key % BYTE_VALUES]++] = key / BYTE_VALUES << POSITION_BITS | (u32)at;
    }
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        const u32 word = words[at];
        write_index(indices, index_bytes == sizeof(i64), starts->high[word >> POSITION_BITS]++,
                    first + word % (1 << POSITION_BITS));
    }
}

bool cprim_sort_narrow(const struct sort_job *job, struct node node) {
    const struct columns *const buffers = job->params.buffers;
    const struct order order = job->type.order;
    const u32 bytes = job->type.key.bytes;
    if (bytes > sizeof(u16) || order.infinity || job->has_bit_range || node.buffer != INPUT_BUFFER) return false;
    if (job->has_indices ? job->params.wants_keys : job->type.value.bytes > 0) return false;
    if (node.end - node.begin < SORT_CPU_BYTES * bytes || node.end - node.begin > 1 << POSITION_BITS) return false;

    const u32 count = (u32)(node.end - node.begin), low_flip = order.smallest ? BYTE_VALUES - 1 : 0;
    const u32 high_flip = low_flip ^ (order.is_signed ? BYTE_VALUES / 2 : 0);
    const void *const keys = (const char *)buffers[INPUT_BUFFER].keys + node.begin * bytes;
    if (bytes == sizeof(u16) && !job->has_indices && count >= SORT_CPU_FILLS_16 &&
        fill_pairs((u16 *)buffers[OUTPUT_BUFFER].keys + node.begin, keys, count, high_flip * BYTE_VALUES + low_flip))
        return true;
    struct starts starts;
    memset(starts.high, 0, sizeof starts.high);
    if (bytes == 1) {
        count_bytes(keys, count, starts.high);
        if (!job->has_indices && count >= SORT_CPU_FILLS) {
            fill_bytes((u8 *)buffers[OUTPUT_BUFFER].keys + node.begin, starts.high, high_flip);
            return true;
        }
    } else {
        memset(starts.low, 0, sizeof starts.low);
        count_pairs(keys, count, &starts);
        counts_to_starts(starts.low, low_flip);
    }
    counts_to_starts(starts.high, high_flip);
    if (!job->has_indices && bytes == 1) {
        node.buffer = other_buffer(job, node.buffer);
        scatter_bytes((u8 *)buffers[node.buffer].keys + node.begin, keys, count, starts.high);
        if (node.buffer != OUTPUT_BUFFER) cprim_sort_finish(job, node, false);
    } else if (!job->has_indices) {
        u16 *const spare = (u16 *)buffers[SPARE_BUFFER].keys + node.begin;
        scatter_keys(spare, keys, count, starts.low, 0);
        scatter_keys((u16 *)buffers[OUTPUT_BUFFER].keys + node.begin, spare, count, starts.high, 8);
    } else if (job->type.value.bytes == sizeof(i64)) {
        scatter_indices(job, node, keys, &starts, sizeof(i64));
    } else {
        scatter_indices(job, node, keys, &starts, sizeof(i32));
    }
    return true;
}
