/* A block reduces its part of a stretch by an operator that commutes. Items go straight to registers, and blocks take
 * turns at rounds, so that the GPU reads one neighbourhood of memory at a time. */
#ifndef CPRIM_REDUCE_KERNELS_ANY_ORDER_H
#define CPRIM_REDUCE_KERNELS_ANY_ORDER_H

#include "reduce/kernels/result.h"

#define IS_COMPARISON (OPERATOR == OP_MIN || OPERATOR == OP_MAX || HAS_POSITION)

/* What one load takes. Floats are added one at a time, so that their order does not depend on their address. */
#if IN_FORMAT && !IS_COMPARISON
typedef in_t pack_t;
#define PACK_ITEMS 1
#else
typedef struct vector pack_t;
#define PACK_ITEMS (VECTOR_BYTES / IN_BYTES)
#endif
#define LOADS ((ITEMS * ROUNDS + PACK_ITEMS - 1) / PACK_ITEMS) /* of a thread, under way at once */
#define TALLY_LOADS (sizeof(value_t) > sizeof(u64) ? 4 : 8)
#define NO_POSITION 0x7fffffffffffffff

/* What changes nothing that it is combined with. The call's own identity may be anything. */
FN in_t neutral_item() {
    const in_t ones = (in_t) ~(in_t)0, top_bit = (in_t)(ones ^ ones >> 1), least = SIGNED ? top_bit : 0;
    if (IN_FORMAT && IS_COMPARISON) return (in_t)(IN_FORMAT | (WANTS_LEAST ? 0 : top_bit));
    if (IN_FORMAT) return OPERATOR == OP_SUM ? top_bit : (in_t)(IN_FORMAT >> 1 & IN_FORMAT); /* -0 and 1 */
    if (IS_COMPARISON) return WANTS_LEAST ? (in_t)~least : least;
    return OPERATOR == OP_AND ? ones : OPERATOR == OP_PRODUCT;
}

FN value_t neutral_value() { return value_of(neutral_item(), NO_POSITION); }

FN pack_t neutral_pack() {
    in_t items[PACK_ITEMS];
    UNROLL
    for (i32 at = 0; at < PACK_ITEMS; at++) items[at] = neutral_item();
    pack_t pack;
    COPY_BYTES(&pack, items, sizeof pack);
    return pack;
}

FN void unpack(in_t *items, pack_t pack) {
    u32 words[PIECE_WORDS] = {};
    COPY_BYTES(words, &pack, sizeof pack);
    copy_from_words(items, words, sizeof pack);
}

FN number_t fold_pack(pack_t pack) {
    in_t items[PACK_ITEMS];
    unpack(items, pack);
    number_t number = number_of(items[0]);
    UNROLL
    for (i32 at = 1; at < PACK_ITEMS; at++) number = combine_numbers(number, number_of(items[at]));
    return number;
}

/* What a thread has seen. For argmin and argmax it keeps the best pack, and looks for the item only at the end. */
struct seen {
    number_t number;
    pack_t pack;
    i64 pack_index;
};

/* Adds every THREADS-th pack from `index` on, as far as they lie among the next `left`. */
FN void fold_thread(struct seen *seen, const pack_t *packs, i64 index, i32 left) {
    pack_t loaded[LOADS];
    UNROLL
    for (i32 at = 0; at < LOADS; at++) loaded[at] = at * THREADS < left ? packs[index + at * THREADS] : neutral_pack();
    number_t round = fold_pack(loaded[0]);
    UNROLL
    for (i32 at = 0; at < LOADS; at++) {
        const number_t number = fold_pack(loaded[at]);
        if (at > 0) round = combine_numbers(round, number);
        if (HAS_POSITION && displaces(seen->number, number)) {
            const struct seen better = {number, loaded[at], index + at * THREADS};
            *seen = better;
        }
    }
    if (!HAS_POSITION) seen->number = combine_numbers(seen->number, round);
}

/* `origin` is the position of pack 0. */
FN value_t value_seen(struct seen seen, [[maybe_unused]] i64 origin) {
#if HAS_POSITION
    in_t items[PACK_ITEMS];
    unpack(items, seen.pack);
    return fold_items(items, PACK_ITEMS, origin + seen.pack_index * PACK_ITEMS, 0);
#else
    return seen.number;
#endif
}

/* Of the first `lanes`, for lane 0. The others hold the neutral value. */
FN value_t join_first_lanes(value_t value, u32 lanes) {
#if OPERATOR == OP_SUM && !VALUE_FORMAT && VALUE_BYTES <= 4
    if (lanes > 1) return (value_t)warp_sum(value);
#endif
    UNROLL
    for (u32 distance = WARP / 2; distance > 0; distance /= 2)
        if (distance < lanes) value = combine(value, rotate_value(value, WARP - distance));
    return value;
}

/* For thread 0. */
FN value_t join_threads(struct block_shared *shared, value_t value) {
    value = join_first_lanes(value, WARP);
    if (lane_index() == 0) shared->warps[thread_index() / WARP].value = value;
    block_sync();
    return join_first_lanes(lane_index() < WARPS ? shared->warps[lane_index()].value : neutral_value(), WARPS);
}

/* The items before the first whole pack and after the last are fewer than a warp's lanes, which take one each. A thread
 * without items claims a neutral one, which wins argmin or argmax only in a tie that the first real item wins too. */
FN struct tally reduce_part(struct block_shared *shared, const struct reduce_params *params, struct stretch stretch,
                            u32 part, u32 parts) {
    const in_t *const items = (const in_t *)params->in + stretch.start;
    const i64 count = stretch.end - stretch.start;
    const u32 head = PACK_ITEMS > 1 ? (0 - low_bits(items, VECTOR_BYTES)) % VECTOR_BYTES / sizeof(in_t) : 0;
    const i64 packs = (i64)((u64)max_i64(count - head, 0) / PACK_ITEMS);
    const i64 place = thread_index() + (thread_index() < head ? 0 : packs * PACK_ITEMS);
    const in_t loose = PACK_ITEMS > 1 && part == 0 && place < count ? items[place] : neutral_item();

    const i64 first = (i64)part * LOADS * THREADS + thread_index();
    struct seen seen = {number_of(neutral_item()), neutral_pack(), first};
    const i64 step = (i64)parts * LOADS * THREADS;
    i64 at = first;
    NO_UNROLL
    for (; DEPTH > 1 && __builtin_expect(at + DEPTH * step <= packs, false); at += DEPTH * step) {
        UNROLL
        for (u32 round = 0; round < DEPTH; round++) /* their loads are under way at once */
            fold_thread(&seen, (const pack_t *)(items + head), at + round * step, LOADS * THREADS);
    }
    NO_UNROLL
    for (; at < packs; at += step)
        fold_thread(&seen, (const pack_t *)(items + head), at, (i32)min_i64(packs - at, LOADS * THREADS));
    const value_t value = combine(value_seen(seen, stretch.start + head), value_of(loose, stretch.start + place));
    const struct tally tally = {0, count > 0, join_threads(shared, value)};
    return tally;
}

FN struct tally join_blocks(struct block_shared *shared, const struct tally *tallies, u32 count) {
    struct tally tally = {0, true, neutral_value()};
    NO_UNROLL
    for (u32 first = thread_index(); first < count; first += TALLY_LOADS * THREADS) {
        UNROLL
        for (u32 at = 0; at < TALLY_LOADS * THREADS; at += THREADS)
            tally.value = combine(tally.value, first + at < count ? tallies[first + at].value : neutral_value());
    }
    tally.value = join_threads(shared, tally.value);
    return tally;
}

#endif
