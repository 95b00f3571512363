/* Floating sums and products of a transposed matrix, read along its columns but with the bits of C order. */
#ifndef CPRIM_REDUCE_COLUMNS_CPU_H
#define CPRIM_REDUCE_COLUMNS_CPU_H

#include "core/fold.h"

/* What cprim_fold_strided gives for all of the merged items, but for the bits of a NaN. Returns false if this is no
 * way for them, or memory ran out. */
bool cprim_fold_by_columns(const struct operation *operation, const struct strided *items, int threads,
                           struct partial *total);

#endif
