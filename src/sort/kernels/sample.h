/* Choosing a node's split from a sample of its keys, a few neighbours for each thread. All blocks of a node choose the
 * same. */
#ifndef CPRIM_SORT_KERNELS_SAMPLE_H
#define CPRIM_SORT_KERNELS_SAMPLE_H

#include "sort/kernels/split.h"

#define SAMPLE_MARGIN 64
#define VOTERS 128
#define SMALL_OCTAVES 4                 /* a float so far below the greatest is small */
#define NEIGHBOURS (FLOAT_KEYS ? 4 : 2) /* they mostly share a sector, so they cost no more than one */
#define SAMPLE (NEIGHBOURS * THREADS)
#define REPEAT_SLOTS (8 * THREADS)
#define FREQUENT (4 + NEIGHBOURS)                /* so many sampled keys hardly share a slot by chance */
#define CLAIMS 16                                /* of a frequent key, on average; atomics on one address take turns */
#define DOMINANT (SAMPLE / 8)                    /* a key that is sampled so often is no reason for a centre */
#define FULL_PIECE (3 * SAMPLE / PIECES / 2 + 8) /* even keys hardly put more of a sample in one piece */
#define BASE_WEIGHT (SAMPLE / PIECES / 8)        /* of each piece, since a sample may miss its keys */
static_assert(PIECES == WARP, "each piece has a lane");

struct __attribute__((aligned(16))) sample_shared {
    u32 repeats[REPEAT_SLOTS]; /* of the keys that hash to each */
    u32 counts[PIECES];
    u32 favourites[PIECES]; /* the sampled one that is the piece's most frequent key, and above it the repeats */
};

/* A barrier must follow. */
FN void clear_sample(struct sample_shared *shared) {
    const struct vector zeros = {{0}};
    UNROLL
    for (u32 at = 0; at < sizeof *shared / sizeof zeros; at += THREADS)
        if (at + thread_index() < sizeof *shared / sizeof zeros) ((struct vector *)shared)[at + thread_index()] = zeros;
}

FN u32 repeat_slot(bits_t key) {
    const u32 word = (u32)key ^ scrambled((u32)((u64)key >> 32), 32);
    return scrambled(word ^ word >> 15, 31 - leading_zeros(REPEAT_SLOTS));
}

/* A range that should hold nearly all keys of which this is a sample's. */
FN struct key_range widened_sample(struct key_range sample, struct key_range limits, bits_t knee) {
    const bits_t width = width_of(sample, knee), keys = sample.high - sample.low;
    const bits_t margin = keys < DIGITS ? (DIGITS - 1 - keys) / 2 : min_key(width, keys) / SAMPLE_MARGIN;
    const struct key_range to_zero = {min_key(sample.low, ZERO_KEY), max_key(sample.high, ZERO_KEY)};
    if (knee && width_of(to_zero, knee) - width <= width / SAMPLE_MARGIN) sample = to_zero;
    sample.low -= min_key(margin, sample.low - limits.low);
    sample.high += min_key(margin, limits.high - sample.high);
    return sample;
}

/* What one thread knows of the sample. */
struct sample {
    bits_t keys[NEIGHBOURS], any; /* its own, and one that all threads have */
    u32 repeats[NEIGHBOURS];      /* of its own, or a few more */
    struct key_range range;       /* of the finite ones: a mask of infinities is far from all others */
};

/* Floats are straight throughout, unless many are small: then only below the least of them. */
FN bits_t choose_knee(struct team *team, const struct sample *sample, bits_t greatest, u32 small_votes) {
    if (!spans_octaves(sample->range)) return 0;
    const bits_t size = small_votes < VOTERS * 7 / 16 ? greatest : least_size(team, sample->keys, NEIGHBOURS);
    return min_key((size + OCTAVE - 1) & (0 - OCTAVE), FORMAT - 2 * OCTAVE);
}

/* Where `range` says nothing, the sample's own takes its place. The centre is an end of the sample if a quarter lies
 * within a digit of it, or else any key that has half so near. */
FN struct split choose_steps(struct team *team, const struct sample *sample, struct key_range range,
                             bool range_is_known) {
    const bits_t key = sample->keys[0], any = sample->any;
    const bits_t near =
        min_key(width_of(range_is_known ? range : sample->range, 0) / DIGITS, FLOAT_KEYS ? OCTAVE / PIECES : BEST_KEY);
    const bits_t greatest = max_key(size_of_key(sample->range.low), size_of_key(sample->range.high));
    const bool small = FLOAT_KEYS && size_of_key(key) + SMALL_OCTAVES * OCTAVE < greatest;
    u32 votes = (u32)(key - sample->range.low < near) | (u32)(sample->range.high - key < near) << 8 |
                (u32)(max_key(key, any) - min_key(key, any) < near) << 16 | (u32)small << 24;
    votes = block_sum(team, thread_index() % (THREADS / VOTERS) || sample->repeats[0] >= DOMINANT ? 0 : votes);
    const u32 low = votes & 0xff, high = votes >> 8 & 0xff, around_any = votes >> 16 & 0xff;
    const bits_t knee = choose_knee(team, sample, greatest, votes >> 24);
    const bool at_end = max_u32(low, high) >= VOTERS / 4, centred = at_end || around_any >= VOTERS / 2;
    if (!range_is_known) range = widened_sample(sample->range, range, centred ? 0 : knee);
    const bits_t centre = !at_end ? any : low >= high ? sample->range.low : sample->range.high;
    return split_of(range, centred, min_key(max_key(centre, range.low), range.high), centred ? 0 : knee, DIGITS);
}

/* Fits `ways` digits, and two more for each frequent key, to the sample. Says whether the split needs that. The last
 * digit is left for BEST_KEY, which counts as frequent. */
FN bool fit_sample(struct sample_shared *shared, struct fit *fit, const struct split *split,
                   const struct sample *sample, u32 ways) {
    u32 pieces[NEIGHBOURS], claims[NEIGHBOURS];
    UNROLL
    for (u32 at = 0; at < NEIGHBOURS; at++) {
        pieces[at] = scaled_step(split, split->centred, sample->keys[at]) / PIECE_SPAN;
        claims[at] = halves(at * THREADS + thread_index(), sample->repeats[at]);
        shared_add(&shared->counts[pieces[at]], 1);
    }
    UNROLL
    for (u32 at = 0; at < NEIGHBOURS; at++)
        if (sample->repeats[at] >= FREQUENT && scrambled(claims[at], 16) * sample->repeats[at] < CLAIMS << 16)
            shared_max(&shared->favourites[pieces[at]], claims[at]);
    block_sync();
    const u32 count = shared->counts[lane_index()], repeats = high_half(shared->favourites[lane_index()]);
    const u32 frequent = warp_ballot(repeats > 0);
    if (!split->centred && !frequent && !warp_ballot(count > FULL_PIECE)) return false;

    const u32 weight = count - min_u32(count, repeats) + BASE_WEIGHT;
    const u32 digits = min_u32(ways, DIGITS - 1 - 2 * bit_count(frequent));
    const u32 width = weight * digits * LINE_UNIT / warp_sum(weight);
    const u32 first = warp_inclusive_sum(width) - width + 2 * LINE_UNIT * bit_count(frequent & lanes_below());
    if (thread_index() < PIECES) fit->lines[thread_index()] = halves(first, width);
    if (thread_index() < PIECES && !repeats) fit->frequent[thread_index()] = BEST_KEY;
    UNROLL
    for (u32 at = 0; at < NEIGHBOURS; at++)
        if (claims[at] == shared->favourites[pieces[at]]) fit->frequent[pieces[at]] = sample->keys[at];
    block_sync();
    return true;
}

/* A split that suits these keys. If that takes a fit, it has about `ways` digits. */
FN struct split sampled_split(struct team *team, struct sample_shared *shared, struct fit *fit,
                              const struct sort_params *params, const item_t *keys, i64 count, struct key_range range,
                              bool range_is_known, u32 ways) {
    const item_t *const own = keys + (count - NEIGHBOURS) * thread_index() / (THREADS - 1);
    struct sample sample = {{0}, item_key(params, keys[count / 2]), {0}, no_keys()};
    UNROLL
    for (u32 at = 0; at < NEIGHBOURS; at++) sample.keys[at] = own[at];
    clear_sample(shared);
    block_sync();
    UNROLL
    for (u32 at = 0; at < NEIGHBOURS; at++) {
        sample.keys[at] = item_key(params, sample.keys[at]);
        if (!FLOAT_KEYS || size_of_key(sample.keys[at]) < FORMAT) include_key(&sample.range, sample.keys[at]);
        shared_add(&shared->repeats[repeat_slot(sample.keys[at])], 1);
    }
    sample.range = block_key_range(team, sample.range);
    if (FLOAT_KEYS && sample.range.low > sample.range.high) sample.range.low = sample.range.high = sample.any;
    /* Even cuts leave keys of two digits only one more level, so where they need that anyway a fit would only harm. */
    if (ITEM_BYTES == 2 && ways == DIGITS && (BARE_KEYS || count > DIGITS / 2 * params->leaf_capacity))
        return split_of(widened_sample(sample.range, range, 0), false, 0, 0, DIGITS);
    UNROLL
    for (u32 at = 0; at < NEIGHBOURS; at++) sample.repeats[at] = shared->repeats[repeat_slot(sample.keys[at])];

    struct split split = choose_steps(team, &sample, range, range_is_known);
    split.fitted =
        split.range.high - split.range.low >= DIGITS &&
        fit_sample(shared, fit, &split, &sample, is_narrow(width_of(split.range, split.knee)) ? DIGITS : ways);
    return split;
}

#endif
