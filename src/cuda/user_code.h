/* The user's function as part of a kernel. simt/user.h has what the kernel calls. */
#ifndef CPRIM_CUDA_USER_CODE_H
#define CPRIM_CUDA_USER_CODE_H

#include "core/items.h"

#include <stdio.h>

enum { MAX_OPERANDS = 8 };

struct user_code {
    const char *source, *declarations;
    int operand_count;
    struct item_type result, operands[MAX_OPERANDS];
};

static inline struct user_code user_operator(const cprim_function *function, struct item_type item) {
    return (struct user_code){function->source, function->declarations, 2, item, {item, item}};
}

static inline struct user_code user_comparison(const cprim_function *function, struct item_type item) {
    return (struct user_code){function->source, function->declarations, 2, {CPRIM_STRUCT, 1, 1, "bool"}, {item, item}};
}

/* These go by the texts, never by their addresses. */
u64 cprim_user_code_hash(const struct user_code *code);
bool cprim_user_code_equal(const struct user_code *one, const struct user_code *other);

/* One block from malloc that holds the texts too, or null. */
struct user_code *cprim_user_code_copy(const struct user_code *code);

/* Refuses a struct that has no name. */
cprim_status cprim_user_code_check(const struct user_code *code);

/* Writes the text that defines user_function. */
void cprim_user_code_write(const struct user_code *code, FILE *file);

#endif
