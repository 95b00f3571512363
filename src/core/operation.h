/* An operator with its types, as reductions, scans and reduce-by-key take it. */
#ifndef CPRIM_CORE_OPERATION_H
#define CPRIM_CORE_OPERATION_H

#include "core/items.h"
#include "simt/tiles.h"
#include <cprim/reduce.h>

__extension__ typedef unsigned __int128 u128;
__extension__ typedef __int128 i128;

/* Items are converted to values, which are combined, and those are converted to results. Values are of the results'
 * type, except that sums and products of halves are floats. */
struct operation {
    u32 op; /* OP_SUM and so on */
    const cprim_function *function;
    struct item_type in, value, out;
};

struct operation_args {
    const char *type_name, *out_type_name;
    cprim_type type, out_type;
    const cprim_struct *described;
    cprim_op op, last_op; /* the last that the call offers */
    const cprim_function *function;
};

cprim_status cprim_read_operation(struct operation_args args, bool on_gpu, struct operation *operation);

static inline bool has_position(const struct operation *operation) {
    return operation->op == OP_ARGMIN || operation->op == OP_ARGMAX;
}

static inline bool compares(const struct operation *operation) {
    return operation->op == OP_MIN || operation->op == OP_MAX || has_position(operation);
}

/* The result of no items: `given`, or if that is null the identity of a built-in operator. */
void cprim_empty_result(const struct operation *operation, const void *given, struct any_item *result);

void cprim_result_to_value(const struct operation *operation, struct any_item *item);

cprim_status cprim_check_count(const char *name, i64 count);

/* Reads the type of lengths or positions, which must hold `largest`. */
cprim_status cprim_read_index_type(cprim_type type, i64 largest, struct item_type *index);

#endif
