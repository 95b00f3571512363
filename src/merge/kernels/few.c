/* The merge sort of a few thousand items, with all multiprocessors. It finds their places and moves them there, and
 * leaves a checksum of the places for few_check.c. */
#include "merge/kernels/few.h"

struct row {
    const struct key *keys;
};

FN struct key row_key(const struct row *row, u32 at) { return row->keys[at]; }

#include "simt/search.h"

struct few_shared {
    struct search_shared search;
    struct checksum sum;
};
static_assert(sizeof(struct few_shared) <= SHARED_BYTES, "the host reserves enough shared memory");

FN u32 scrambled(u32 position, u32 word) {
    u32 bits = (CHECKSUM_WORDS * position + word + 1) * 0x9e3779b9u;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return bits ^ bits >> 16;
}

/* It does not let the check start early, which would cost more than it hides. */
KERNEL(merge_sort_few, struct merge_few) {
    struct few_shared *const shared = (struct few_shared *)shared_memory(0);
    const struct row row = {(const struct key *)params.input.keys};
    const u32 first = block_index() * OWN, own = own_position(first), lane = thread_index() % KEY_LANES;
    if (thread_index() < CHECKSUM_WORDS) shared->sum.words[thread_index()] = 0;
    if (VALUE_WORDS && own < params.count) prefetch_line((const word_t *)params.input.values + own * VALUE_WORDS);
    const u32 place = search_place(&shared->search, &row, params.count, first);
    UNROLL
    for (u32 word = 0; word < CHECKSUM_WORDS; word += KEY_LANES)
        if (own < params.count && word + lane < CHECKSUM_WORDS)
            shared_add(&shared->sum.words[word + lane], scrambled(place, word + lane) - scrambled(own, word + lane));
    if (own < params.count) move_item(params.placed, place, params.input, own, KEY_LANES);
    block_sync();
    if (thread_index() == 0) params.sums[block_index()] = shared->sum;
}
