/* Telling one user's function from another, and keeping it. */
#include "cuda/user_code.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

u64 cprim_user_code_hash(const struct user_code *code) {
    const size_t size = strlen(code->source);
    u64 hash = code->operands[0].type;
    size_t at = 0;
    for (u64 word = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, code->source + at, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x100000001b3;
    }
    for (; at < size; at++) hash = hash * 31 + (u8)code->source[at];
    return hash;
}

static bool same_text(const char *one, const char *other) { return one && other ? !strcmp(one, other) : one == other; }

static bool same_type(const struct item_type *one, const struct item_type *other) {
    return one->type == other->type && one->bytes == other->bytes && same_text(one->name, other->name);
}

bool cprim_user_code_equal(const struct user_code *one, const struct user_code *other) {
    if (one->operand_count != other->operand_count || !same_type(&one->result, &other->result)) return false;
    for (int at = 0; at < one->operand_count; at++)
        if (!same_type(&one->operands[at], &other->operands[at])) return false;
    return same_text(one->source, other->source) && same_text(one->declarations, other->declarations);
}

enum { MAX_TEXTS = 3 + MAX_OPERANDS };

static int list_texts(struct user_code *code, const char **texts[MAX_TEXTS]) {
    int count = 0;
    texts[count++] = &code->source;
    if (code->declarations) texts[count++] = &code->declarations;
    if (code->result.name) texts[count++] = &code->result.name;
    for (int at = 0; at < code->operand_count; at++)
        if (code->operands[at].name) texts[count++] = &code->operands[at].name;
    return count;
}

struct user_code *cprim_user_code_copy(const struct user_code *code) {
    struct user_code moved = *code;
    const char **texts[MAX_TEXTS];
    const int count = list_texts(&moved, texts);
    size_t bytes = sizeof moved;
    for (int at = 0; at < count; at++) bytes += strlen(*texts[at]) + 1;
    struct user_code *const copy = malloc(bytes);
    if (!copy) return nullptr;
    char *next = (char *)(copy + 1);
    for (int at = 0; at < count; at++) {
        const char *const text = *texts[at];
        *texts[at] = next;
        next = stpcpy(next, text) + 1;
    }
    *copy = moved;
    return copy;
}

cprim_status cprim_user_code_check(const struct user_code *code) {
    for (int at = 0; at <= code->operand_count; at++) {
        const struct item_type *const item = at < code->operand_count ? &code->operands[at] : &code->result;
        if (item->type == CPRIM_STRUCT && !item->name)
            return INVALID("the struct of %u bytes has no name, but the function's source needs one", item->bytes);
    }
    return CPRIM_OK;
}
