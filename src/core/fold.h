/* Applies an operation to items in host memory, on one thread. */
#ifndef CPRIM_CORE_FOLD_H
#define CPRIM_CORE_FOLD_H

#include "core/gather.h"
#include "core/operation.h"

/* A value, or none. */
struct partial {
    alignas(CPRIM_MAX_STRUCT_BYTES) char value[CPRIM_MAX_STRUCT_BYTES];
    bool filled;
    i64 leaf; /* for argmin and argmax: the first item with this value lies shortly after here */
};

/* Whether results are the same however the items are grouped. */
bool cprim_is_exact(const struct operation *operation);

/* Whether this is a sum or product of items in their own type. */
bool cprim_is_plain_arithmetic(const struct operation *operation);

/* Whether a value is a NaN, or a zero that was chosen among zeros: another order could give it other bits. */
bool cprim_has_twins(const struct operation *operation, const struct partial *partial);

/* Reduces the items from `first` up to `end`, if there are any. */
void cprim_fold(const struct operation *operation, const void *items, i64 first, i64 end, struct partial *partial);

/* Where that halves a long stretch. The halves' results, appended, are the whole's, bit for bit. */
i64 cprim_fold_middle(const struct operation *operation, i64 first, i64 end);

/* cprim_fold, bit for bit, for items that are gathered piece by piece. */
void cprim_fold_strided(const struct operation *operation, const struct strided *items, i64 first, i64 end,
                        struct partial *partial);

/* cprim_fold for `count` stretches that are not empty, each from one bound to the next, straight to results. */
void cprim_fold_stretches(const struct operation *operation, const void *items, const i64 *bounds, i64 count,
                          void *results);

void cprim_append(const struct operation *operation, struct partial *partial, const struct partial *later);
void cprim_write_result(const struct operation *operation, const struct partial *partial, void *result);

/* The position of the item that a minimum or maximum of items up to `end` came from. */
i64 cprim_position_of(const struct operation *operation, const void *items, i64 end, const struct partial *partial);
i64 cprim_strided_position_of(const struct operation *operation, const struct strided *items, i64 end,
                              const struct partial *partial);

/* Scans `count` items that follow `carry`, whose value is the first result of an exclusive scan even if it is not
 * filled. `results` may be `items`. */
void cprim_scan_items(const struct operation *operation, const void *items, void *results, i64 count, bool exclusive,
                      struct partial *carry);

#endif
