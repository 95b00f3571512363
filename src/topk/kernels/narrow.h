/* Narrowing radix.c's cut by a histogram of its keys. */
#ifndef CPRIM_TOPK_KERNELS_NARROW_H
#define CPRIM_TOPK_KERNELS_NARROW_H

#include "topk/kernels/stretch.h"

#define BINS_PER_THREAD (RADIX_BINS / THREADS)

FN u32 shift_in(struct key_range keys) { return bit_length((keys.high - keys.low) / RADIX_BINS); }

FN void clear_bins(struct radix_shared *shared) {
    UNROLL
    for (u32 at = 0; at < BINS_PER_THREAD; at++) shared->bins[at * THREADS + thread_index()] = 0;
    if (thread_index() == 0) shared->bins[ABOVE] = 0;
    block_sync();
}

FN void count_batch(struct radix_shared *shared, const struct batch *batch, struct key_range keys) {
    const u32 shift = shift_in(keys);
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        const bits_t key = batch->keys[load];
        const u32 bin = key > keys.high ? ABOVE : (u32)((keys.high - key) >> shift);
        shared_add(&shared->bins[key >= keys.low && batch->present >> load & 1 ? bin : BELOW], 1);
    }
}

FN void add_to_row(const struct radix_shared *shared, count_t *histogram) {
    UNROLL
    for (u32 at = 0; at <= BINS_PER_THREAD; at++) {
        const u32 bin = at * THREADS + thread_index();
        if (bin <= ABOVE && shared->bins[bin]) add_to_count(&histogram[bin], shared->bins[bin]);
    }
}

/* Ranks that a histogram's bins miss lie anywhere above or below them; or nowhere, if the row has too few items. */
FN void cut_outside(struct cut *cut, struct key_range keys, count_t above, count_t reached, count_t first,
                    count_t last) {
    if (first <= above || first > reached) {
        cut->keys.high = first <= above ? ITEM_MASK : keys.low - (keys.low > 0);
        cut->before = first <= above || keys.low == 0 ? 0 : reached;
    }
    if (last <= above || last > reached) {
        cut->keys.low = last <= above ? keys.high + 1 : 0;
        cut->through = last <= above ? above : keys.low == 0 ? reached : UNKNOWN_COUNT;
    }
}

/* To the bins of the items ranked from `first` to `last`, counted from 1. The histogram is the block's own, unless
 * there is one `of_row`. */
FN void narrow_cut(struct search *search, const count_t *of_row, count_t first, count_t last) {
    struct radix_shared *const shared = search->shared;
    const struct key_range keys = shared->cut.keys;
    const u32 first_bin = thread_index() * BINS_PER_THREAD, shift = shift_in(keys);
    const count_t above = of_row ? of_row[ABOVE] : shared->bins[ABOVE];
    count_t counts[BINS_PER_THREAD], own = 0, total = 0;
    UNROLL
    for (u32 at = 0; at < BINS_PER_THREAD; at++)
        own += counts[at] = of_row ? of_row[first_bin + at] : shared->bins[first_bin + at];
    count_t before = above + exclusive_count(&search->team, own, &total);
    if (thread_index() == 0) cut_outside(&shared->cut, keys, above, above + total, first, last);
    UNROLL
    for (u32 at = 0; at < BINS_PER_THREAD; at++) {
        const bits_t high = keys.high - ((bits_t)(first_bin + at) << shift);
        if (first - 1 - before < counts[at]) {
            shared->cut.keys.high = high;
            shared->cut.before = before;
        }
        if (last - 1 - before < counts[at]) {
            shared->cut.keys.low = high - min_key(high - keys.low, ((bits_t)1 << shift) - 1);
            shared->cut.through = before + counts[at];
        }
        before += counts[at];
    }
    block_sync();
}

#endif
