/* Making candidates of flagged items, and dropping them again. */
#ifndef CPRIM_TOPK_KERNELS_ADMIT_H
#define CPRIM_TOPK_KERNELS_ADMIT_H

#include "topk/kernels/crew.h"
#include "topk/kernels/tile.h"

#define ROOM_FOR_ALL (ONE_TILE && CAPACITY >= TEAM * TILE_ITEMS + 2 * VECTOR_ITEMS)
static_assert(CAPACITY >= MAX_K + EDGE, "the k best and their edge leave room for more");

#define DROP_BATCH 4
#define ID_BATCH (MAX_K <= EDGE ? 1 : 3)

/* The items before and after the body are few, and become candidates unseen. The first warp has them all. */
FN void admit_strays(struct filter_shared *shared, const struct source *source) {
    const u32 strays = STRIDED || member() != 0 ? 0 : source->length - source->vectors * VECTOR_ITEMS;
    const u32 position = team_thread() + (team_thread() < source->head ? 0 : source->vectors * VECTOR_ITEMS);
    const bool present = team_thread() < strays && !is_absent(source, position);
    const u32 lanes = HAS_IDS ? warp_ballot(present) : 0;
    if (team_thread() == 0) shared->count = HAS_IDS ? bit_count(lanes) : strays;
    if (!present) return;
    shared->candidates[HAS_IDS ? bit_count(lanes & lanes_below()) : team_thread()] =
        candidate_of(read_item(item_address(source, position)), place_of(source, position));
}

/* Most ids are never read, since only flagged items need them. A batch of reads is in flight at once. */
FN void unflag_absent(const struct source *source, u32 number, struct flags *flags) {
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) {
        NO_UNROLL
        for (u32 unread = flags->word[word], bit = 0; unread;) {
            UNROLL
            for (u32 turn = 0; turn < ID_BATCH; turn++) {
                if (unread) bit = 31 - leading_zeros(unread);
                unread &= ~(1u << bit);
                const u32 position = source->head + offset_in_tile(source, number, word * 32 + item_of_bit(bit));
                flags->word[word] &= ~((u32)is_absent(source, position) << bit);
            }
        }
    }
}

FN void start_fetch(const struct source *source, u32 offset, rank_t *slot) {
    const item_t *const item = STRIDED ? item_address(source, offset) : source->items + source->head + offset;
    if (STRIDED && ITEM_BYTES < 4) { /* the word around it may reach outside the buffer */
        *slot = candidate_of(read_item(item), place_in_body(offset));
        return;
    }
    const u32 *const word = (const u32 *)(item - offset % ((3 + ITEM_BYTES) / ITEM_BYTES));
    ((u32 *)slot)[0] = place_in_body(offset);
    start_copy((u32 *)slot + 1, word);
    if (ITEM_BYTES == 8) start_copy((u32 *)slot + 2, word + 1);
}

/* Fetches the items again, from the cache and without waiting: for a few, that is cheaper than picking them out of
 * registers. Those that find no room keep their flags. */
FN void fetch_flagged(struct filter_shared *shared, const struct source *source, u32 number, struct flags *flags,
                      u32 slot) {
    UNROLL
    for (u32 word = 0; word < FLAG_WORDS; word++) {
        NO_UNROLL
        for (; flags->word[word] && (ROOM_FOR_ALL || slot < CAPACITY); slot++) {
            const u32 bit = 31 - leading_zeros(flags->word[word]), item = word * 32 + item_of_bit(bit);
            flags->word[word] ^= 1u << bit;
            start_fetch(source, offset_in_tile(source, number, item), &shared->candidates[slot]);
        }
    }
}

/* The same few instructions for every item, flagged or not. */
FN void store_flagged(const struct source *source, const struct tile *tile, u32 number, struct flags *flags,
                      rank_t *slots) {
    cursor_t cursor = cursor_at(slots);
    UNROLL
    for (u32 load = 0; load < LOADS; load++) {
        const u32 place = pinned_word(place_in_body(offset_of(vector_at(source, number, load), 0)));
        UNROLL
        for (u32 at = 0; at < VECTOR_ITEMS; at++) {
            const u32 item = load * VECTOR_ITEMS + at, word = item * ITEM_BYTES / 4;
            const u32 flag = flags->word[item / 32] & item_flag(item);
            const u32 bits = STRIDED ? (u32)key_in(candidate_of(tile_item(tile, item), 0)) : tile_word(tile, word);
            append_if(&cursor, flag, place - offset_of(0, at), bits);
            if (ITEM_BYTES == 8) append_if(&cursor, flag, tile_word(tile, word + 1), 0);
        }
    }
    *flags = flags_of(false);
}

/* Items that become candidates lose their flags, and are there after finish_copies. */
FN void admit(struct filter_shared *shared, const struct source *source, const struct tile *tile, u32 number,
              struct flags *flags) {
    const u32 own = flag_count(flags);
    if (!DENSE && own == 0) return;
    const u32 slot = DENSE ? warp_reserve_each(&shared->count, own) : shared_add(&shared->count, own);
    if (DENSE && (ROOM_FOR_ALL || slot + own <= CAPACITY))
        store_flagged(source, tile, number, flags, shared->candidates + slot);
    else
        fetch_flagged(shared, source, number, flags, slot);
}

/* Moves the candidates of a full room that reach the bound to the front. A batch is read before it is overwritten. */
FN void drop_below(struct filter_shared *shared, rank_t bound) {
    if (team_thread() == 0) shared->count = 0;
    NO_UNROLL
    for (u32 first = 0; first < CAPACITY; first += DROP_BATCH * TEAM) {
        rank_t candidates[DROP_BATCH];
        u32 staying = 0;
        UNROLL
        for (u32 row = 0; row < DROP_BATCH; row++) {
            const u32 at = first + row * TEAM + team_thread();
            candidates[row] = at < CAPACITY ? shared->candidates[at] : 0;
            staying |= (u32)(at < CAPACITY && ranked(candidates[row]) >= bound) << row;
        }
        team_sync();
        rank_t *next = shared->candidates + shared_add(&shared->count, bit_count(staying));
        UNROLL
        for (u32 row = 0; row < DROP_BATCH; row++)
            if (staying >> row & 1) *next++ = candidates[row];
    }
    team_sync();
}

#endif
