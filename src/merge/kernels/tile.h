/* A tile in shared memory, and merging within it. Values stay where they were loaded, and each key carries its source.
 */
#ifndef CPRIM_MERGE_KERNELS_TILE_H
#define CPRIM_MERGE_KERNELS_TILE_H

#include "merge/kernels/order.h"
#include "simt/word.h"

#define TILE (THREADS * ITEMS)
#define ROOM (TILE + ITEMS + 1)
#define BATCH 4
static_assert(ROOM < 1 << 16 && ITEMS < THREADS, "sources fit 16 bits, and the padding has a thread for each key");

struct __attribute__((aligned(16))) merge_shared {
    i64 cuts[2][WAYS];
    struct pairs pieces[WAYS];
    u32 bounds[WAYS + 1]; /* of the pieces in the tile */
    u32 paths[THREADS];
    __attribute__((aligned(16))) struct key keys[ROOM];
    __attribute__((aligned(8))) word_t values[VALUE_WORDS ? TILE * VALUE_WORDS : 1];
    u16 sources[VALUE_WORDS ? ROOM : 1];
};
static_assert(sizeof(struct merge_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

/* The items of one thread. */
struct held {
    struct key keys[ITEMS];
    u32 sources[ITEMS];
};

/* So many neighbouring `threads` call this together. Items are there after finish_copies and a barrier. */
FN void load_column(void *shared, u32 place, const void *array, i64 first, u32 count, u32 bytes, u32 word_bytes,
                    u32 threads) {
    char *const destination = (char *)shared + place * bytes;
    const char *const source = (const char *)pinned((const char *)array + first * bytes);
    const u32 unit = min_u32(word_bytes, sizeof(u32)), units = count * (bytes / unit);
    NO_UNROLL
    for (u32 own = thread_index() % threads; own < units; own += BATCH * threads) {
        char *const to = destination + own * unit;
        const char *const from = source + own * unit;
        UNROLL
        for (i32 at = 0; at < (i32)(BATCH * threads); at += (i32)threads) {
            const bool present = at < (i32)(units - own);
            if (present && unit == 1) ((u8 *)to)[at] = ((const u8 *)from)[at];
            if (present && unit == 2) ((u16 *)to)[at] = ((const u16 *)from)[at];
            if (present && unit == 4) start_copy((u32 *)to + at, (const u32 *)from + at);
        }
    }
}

/* A merge compares what lies past its end, and ignores the answer. */
FN void pad_tile(struct merge_shared *shared, u32 count, const struct key *real) {
    if (thread_index() <= ITEMS) shared->keys[count + thread_index()] = *real;
}

FN void load_piece(struct merge_shared *shared, u32 place, struct pairs array, i64 first, u32 count, u32 threads) {
    load_column(shared->keys, place, array.keys, first, count, sizeof(struct key), KEY_WORD_BYTES, threads);
    if (VALUE_WORDS)
        load_column(shared->values, place, array.values, first, count, VALUE_WORDS * WORD_BYTES, WORD_BYTES, threads);
}

/* `moved` says whether the keys have sources. */
FN void store_tile(const struct merge_shared *shared, struct pairs array, i64 first, u32 count, bool moved) {
    NO_UNROLL
    for (u32 own = thread_index(); own < KEY_WORDS * TILE; own += TILE) {
        item_t *const keys = (item_t *)array.keys + first * KEY_WORDS + own;
        UNROLL
        for (i32 at = 0; at < TILE; at += THREADS)
            if (at < (i32)(count * KEY_WORDS - own)) keys[at] = ((const item_t *)shared->keys + own)[at];
    }
    const u32 words = max_u32(VALUE_WORDS, 1);
    NO_UNROLL
    for (i32 own = (i32)thread_index(); VALUE_WORDS && own < VALUE_WORDS * TILE; own += TILE) {
        word_t *const values = (word_t *)array.values + first * words + own;
        UNROLL
        for (i32 at = 0; at < TILE; at += THREADS) {
            const u32 word = own + at, item = word / words;
            if (item < count) values[at] = shared->values[moved ? shared->sources[item] * words + word % words : word];
        }
    }
}

FN void put_back(struct merge_shared *shared, const struct held *held, u32 place, i32 count) {
    UNROLL
    for (i32 item = 0; item < ITEMS; item++) {
        if (item < count) shared->keys[place + item] = held->keys[item];
        if (VALUE_WORDS && item < count) shared->sources[place + item] = (u16)held->sources[item];
    }
}

/* Two sorted neighbours in the tile, and the place in their merge from which one thread takes over. */
struct share {
    u32 begin, middle, end, place;
};

/* The merge path: the first key of the first part that goes to the share's place or later. */
FN u32 path_at(const struct key *keys, struct share share) {
    const u32 mirror = share.middle + share.place - 1; /* less a key of the first part, its rival in the second */
    u32 low = share.place - min_u32(share.place - share.begin, share.end - share.middle);
    u32 high = min_u32(share.place, share.middle);
    NO_UNROLL
    while (low < high) {
        const u32 probe = (low + high) / 2;
        if (precedes(keys[mirror - probe], keys[probe]))
            high = probe;
        else
            low = probe + 1;
    }
    return low;
}

FN struct key key_at_byte(const struct merge_shared *shared, u32 offset) {
    return *(const struct key *)((const char *)shared->keys + offset);
}

/* Takes ITEMS items along the path, and returns where it then stands in the first part. It counts in bytes, which keeps
 * multiplications out of the chain from one key to the next. */
FN u32 follow_path(const struct merge_shared *shared, struct share share, u32 first, bool moved, struct held *held) {
    const u32 size = sizeof(struct key), middle = share.middle * size, end = share.end * size;
    u32 a = first * size, b = middle + share.place * size - a;
    struct key key_a = key_at_byte(shared, a), key_b = key_at_byte(shared, b);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const bool from_b = (a >= middle) | ((b < end) & precedes(key_b, key_a));
        const u32 taken = from_b ? b : a;
        const struct key next = key_at_byte(shared, taken + size);
        held->keys[item] = from_b ? key_b : key_a;
        if (VALUE_WORDS) held->sources[item] = moved ? shared->sources[taken / size] : taken / size;
        a = from_b ? a : taken + size;
        b = from_b ? taken + size : b;
        key_a = from_b ? key_a : next;
        key_b = from_b ? next : key_b;
    }
    return a / size;
}

/* One round of merges, for the whole block. Says whether this thread's path ended where the next one's began, as it
 * does unless the comparison is no order. */
FN bool merge_round(struct merge_shared *shared, struct share share, bool moved) {
    const i32 count = (i32)(share.end - share.place);
    struct held held;
    u32 reached = 0;
    if (count > 0) {
        reached = path_at(shared->keys, share);
        shared->paths[thread_index()] = reached;
        reached = follow_path(shared, share, reached, moved, &held);
    }
    block_sync();
    const bool joined = count <= ITEMS || reached == shared->paths[thread_index() + 1];
    put_back(shared, &held, share.place, count);
    block_sync();
    return joined;
}

#endif
