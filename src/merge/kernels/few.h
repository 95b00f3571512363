/* What the two launches for a few thousand items share. */
#ifndef CPRIM_MERGE_KERNELS_FEW_H
#define CPRIM_MERGE_KERNELS_FEW_H

#include "merge/kernels/order.h"
#include "simt/word.h"

#define OWN TILE_ITEMS /* for each block of the first */

/* So many neighbouring `lanes` share the item's words. */
FN void move_item(struct pairs destination, u32 to, struct pairs source, u32 from, u32 lanes) {
    NO_UNROLL
    for (i32 at = (i32)(thread_index() % lanes); at < KEY_WORDS || at < VALUE_WORDS; at += (i32)lanes) {
        const item_t key = at < KEY_WORDS ? ((const item_t *)source.keys)[from * KEY_WORDS + at] : 0;
        const word_t value = at < VALUE_WORDS ? ((const word_t *)source.values)[from * VALUE_WORDS + at] : 0;
        if (at < KEY_WORDS) ((item_t *)destination.keys)[to * KEY_WORDS + at] = key;
        if (at < VALUE_WORDS) ((word_t *)destination.values)[to * VALUE_WORDS + at] = value;
    }
}

#endif
