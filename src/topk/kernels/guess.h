/* A narrow cut that very likely holds a row's k-th best, from a sample. Every block on the row finds the same one. A
 * wrong guess costs only time. */
#ifndef CPRIM_TOPK_KERNELS_GUESS_H
#define CPRIM_TOPK_KERNELS_GUESS_H

#include "topk/kernels/narrow.h"

#define SAMPLE_ITEMS (THREADS * LOADS)
#define SAMPLE_RUN 8 /* neighbours, which cost no more to read than one */
#define DEVIATIONS 3
#define WORTHWHILE_GAIN 64

/* A run from each of equal strata. Each thread's runs lie at another place in theirs, so that no period misleads. */
FN struct batch load_sample(const struct search *search) {
    const u32 golden_ratio = 0x9e3779b9, run = thread_index() / SAMPLE_RUN;
    const u64 length = (u64)search->shared->row.length;
    const item_t *const items = (const item_t *)pinned(search->shared->row.items);
    u64 scaled = run * length + (length - SAMPLE_ITEMS) / 256 * (run * golden_ratio >> 24); /* by the number of runs */
    struct batch batch = {{0}, 0};
    UNROLL
    for (u32 load = 0; load < LOADS; load++, scaled += THREADS / SAMPLE_RUN * length) {
        const i64 position = (i64)(scaled / SAMPLE_ITEMS * SAMPLE_RUN + thread_index() % SAMPLE_RUN);
        batch.keys[load] = spaced_key(READ_ONLY(items + position * item_stride(search)));
        batch.present |= (u32)!is_absent(search, position) << load;
    }
    return batch;
}

/* A little more, by one step of Newton's method. */
FN u32 square_root(u32 value) {
    const u32 half_bits = bit_length(value) / 2;
    return ((1u << half_bits) + (value >> half_bits) + 1) / 2;
}

/* The row has at least SAMPLE_ITEMS items. */
FN void guess_cut(struct search *search) {
    struct radix_shared *const shared = search->shared;
    const struct batch sample = load_sample(search);
    const i64 length = shared->row.length;
    const u32 expected = (u32)(min_i64(shared->row.k, length) * SAMPLE_ITEMS / length);
    const u32 margin = DEVIATIONS * square_root(expected * (SAMPLE_ITEMS - expected) / SAMPLE_ITEMS) + SAMPLE_RUN + 1;
    NO_UNROLL
    for (bool gains = true; gains;) {
        const struct key_range keys = shared->cut.keys;
        clear_bins(shared);
        count_batch(shared, &sample, keys);
        block_sync();
        narrow_cut(search, nullptr, expected - min_u32(margin, expected) + 1, expected + margin);
        const bits_t width = shared->cut.keys.high - shared->cut.keys.low;
        gains = uniform(shift_in(keys) > 0 && width > 0 && width < (keys.high - keys.low) / WORTHWHILE_GAIN);
    }
}

#endif
