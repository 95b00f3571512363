/* A tile in shared memory, and merging within it. Values stay where they were loaded, and each key carries its source.
 */
#ifndef CPRIM_MERGE_KERNELS_TILE_H
#define CPRIM_MERGE_KERNELS_TILE_H

#include "merge/kernels/order.h"
#include "simt/word.h"

#define TILE (THREADS * ITEMS)
#define ROOM (TILE + ITEMS + 1)
#define BATCH 8
static_assert(ROOM < 1 << 16, "sources fit 16 bits");

/* Where a piece starts in the tile, and the items of those before it. */
struct mark {
    alignas(8) u32 slot;
    u32 items;
};

struct __attribute__((aligned(16))) merge_shared {
    i64 cuts[2][WAYS];
    struct pairs pieces[WAYS];
    struct mark marks[WAYS + 1];
    u32 early; /* by so many items the cuts precede the tile's nominal start */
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

/* A merge compares what lies past its end, and ignores the answer. A warp calls this. */
FN void pad_tile(struct merge_shared *shared, u32 begin, u32 end, struct key real) {
    NO_UNROLL
    for (u32 slot = begin + lane_index(); slot < end; slot += WARP) shared->keys[slot] = real;
}

FN void load_piece(struct merge_shared *shared, u32 place, struct pairs array, i64 first, u32 count, u32 threads) {
    load_column(shared->keys, place, array.keys, first, count, sizeof(struct key), KEY_WORD_BYTES, threads);
    if (VALUE_WORDS)
        load_column(shared->values, place, array.values, first, count, VALUE_WORDS * WORD_BYTES, WORD_BYTES, threads);
}

/* `moved` says whether the keys have sources. A warp's stores start at a round item, wherever the tile does. */
FN void store_tile(const struct merge_shared *shared, struct pairs array, i64 first, u32 count, bool moved) {
    const i32 skew = SLACK ? (i32)((u32)first % WARP) : 0;
    NO_UNROLL
    for (i32 own = (i32)thread_index() - skew * KEY_WORDS; own < (i32)count * KEY_WORDS; own += TILE) {
        item_t *const keys = (item_t *)array.keys + first * KEY_WORDS + own;
        UNROLL
        for (i32 at = 0; at < TILE; at += THREADS)
            if (at < (i32)count * KEY_WORDS - own && (at >= WARP * KEY_WORDS || own + at >= 0))
                keys[at] = ((const item_t *)shared->keys + own)[at];
    }
    const u32 words = max_u32(VALUE_WORDS, 1);
    NO_UNROLL
    for (i32 own = (i32)thread_index() - skew * VALUE_WORDS; VALUE_WORDS && own < (i32)(count * words); own += TILE) {
        word_t *const values = (word_t *)array.values + first * words + own;
        UNROLL
        for (i32 at = 0; at < TILE; at += THREADS) {
            const u32 word = own + at, item = word / words;
            if (item < count) values[at] = shared->values[moved ? shared->sources[item] * words + word % words : word];
        }
    }
}

FN u32 own_slot() { return thread_index() * ITEMS; }

FN void put_back(struct merge_shared *shared, const struct held *held) {
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        shared->keys[own_slot() + item] = held->keys[item];
        if (VALUE_WORDS) shared->sources[own_slot() + item] = (u16)held->sources[item];
    }
}

/* Two sorted parts of the tile. Their merge starts where `a` does, at some thread's slot. */
struct merge {
    struct part {
        u32 slot, items;
    } a, b;
};

/* Positions count bytes, which keeps multiplications out of the chain from one key to the next. */
#define KEY_BYTES ((u32)sizeof(struct key))

FN const struct key *keys_at(const struct merge_shared *shared, u32 offset) {
    return (const struct key *)((const char *)shared->keys + offset);
}

/* A point on the merge path: the next key of each part. */
struct heads {
    u32 a, b;
};

/* Moves the point so many keys along its diagonal, if they all belong before it. */
FN void try_step(const struct merge_shared *shared, struct heads *heads, u32 last, u32 keys) {
    const u32 step = keys * KEY_BYTES;
    const bool taken =
        heads->a + step <= last && !precedes(*keys_at(shared, heads->b - step), keys_at(shared, heads->a + step)[-1]);
    heads->a = add_if(heads->a, step, taken);
    heads->b = add_if(heads->b, 0 - step, taken);
}

/* The point after `rank` items. Long steps are multiples of ITEMS, which is odd, so that lanes meet in no bank. */
FN struct heads find_path(const struct merge_shared *shared, struct merge merge, u32 rank) {
    const u32 of_b = min_u32(rank, merge.b.items), last = (merge.a.slot + min_u32(rank, merge.a.items)) * KEY_BYTES;
    struct heads heads = {(merge.a.slot + rank - of_b) * KEY_BYTES, (merge.b.slot + of_b) * KEY_BYTES};
    const u32 threads = min_u32(merge.a.items, merge.b.items) / ITEMS;
    NO_UNROLL
    for (u32 keys = (u32)(0x80000000ULL >> leading_zeros(threads)) * ITEMS; keys >= ITEMS; keys /= 2)
        try_step(shared, &heads, last, keys);
    UNROLL
    for (u32 doubt = ITEMS - 1; doubt > 0; doubt /= 2) try_step(shared, &heads, last, (doubt + 1) / 2);
    return heads;
}

FN struct key replaced(struct key old, struct key fresh, bool flag) {
    if (KEY_WORD_BYTES < sizeof(u32) || KEY_BYTES > sizeof(struct vector)) return flag ? fresh : old;
    UNROLL
    for (u32 at = 0; at < KEY_WORDS; at++) {
        const u64 from = old.word[at], to = fresh.word[at];
        const u64 high = replace_if((u32)(from >> 32), (u32)(to >> 32), flag);
        old.word[at] = (item_t)(high << 32 | replace_if((u32)from, (u32)to, flag));
    }
    return old;
}

/* Takes ITEMS items along the path, and returns where it then stands in the first part. */
FN u32 follow_path(const struct merge_shared *shared, struct merge merge, struct heads heads, bool moved,
                   struct held *held) {
    const u32 a_end = (merge.a.slot + merge.a.items) * KEY_BYTES, b_end = (merge.b.slot + merge.b.items) * KEY_BYTES;
    struct key key_a = *keys_at(shared, heads.a), key_b = *keys_at(shared, heads.b);
    UNROLL
    for (u32 item = 0; item < ITEMS; item++) {
        const bool from_b = (heads.a >= a_end) | ((heads.b < b_end) & precedes(key_b, key_a));
        const u32 taken = from_b ? heads.b : heads.a;
        const struct key next = keys_at(shared, taken)[1];
        held->keys[item] = from_b ? key_b : key_a;
        if (VALUE_WORDS) held->sources[item] = moved ? shared->sources[taken / KEY_BYTES] : taken / KEY_BYTES;
        heads.a = add_if(heads.a, KEY_BYTES, !from_b);
        heads.b = add_if(heads.b, KEY_BYTES, from_b);
        key_a = replaced(key_a, next, !from_b);
        key_b = replaced(key_b, next, from_b);
    }
    return heads.a;
}

/* One round of merges, for the whole block. Says whether this thread's path ended where the next one's began, as it
 * does unless the comparison is no order. */
FN bool merge_round(struct merge_shared *shared, struct merge merge, bool moved) {
    const u32 rank = own_slot() - merge.a.slot;
    const i32 count = (i32)(merge.a.items + merge.b.items - rank);
    struct held held;
    u32 reached = 0;
    if (count > 0) {
        const struct heads heads = find_path(shared, merge, rank);
        shared->paths[thread_index()] = heads.a;
        reached = follow_path(shared, merge, heads, moved, &held);
    }
    block_sync();
    const bool joined = count <= ITEMS || reached == shared->paths[thread_index() + 1];
    if (count > 0) put_back(shared, &held);
    block_sync();
    return joined;
}

#endif
