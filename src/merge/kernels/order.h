/* A variant's keys and their order. A key is KEY_WORDS words of KEY_WORD_BYTES each. */
#ifndef CPRIM_MERGE_KERNELS_ORDER_H
#define CPRIM_MERGE_KERNELS_ORDER_H

#include "merge/kernels/params.h"
#include "simt/warp.h"

#define ITEM_BYTES KEY_WORD_BYTES
#include "simt/key.h"

struct key {
    item_t word[KEY_WORDS];
};

FN bool is_less(const struct key *a, const struct key *b) {
#ifdef USER_FUNCTION
    return user_less(a, b);
#else
    const struct order order = {FORMAT, SIGNED, false, false};
    const bits_t top_a = key_of(a->word[KEY_WORDS - 1], order), top_b = key_of(b->word[KEY_WORDS - 1], order);
    return top_a < top_b || (KEY_WORDS > 1 && top_a == top_b && a->word[0] < b->word[0]);
#endif
}

/* Only real keys may be compared: the user's function may use them as addresses. */
FN bool precedes(struct key a, struct key b) { return DESCENDING ? is_less(&b, &a) : is_less(&a, &b); }

#endif
