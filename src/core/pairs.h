/* Keys with optional values, as sorts and merges take them. */
#ifndef CPRIM_CORE_PAIRS_H
#define CPRIM_CORE_PAIRS_H

#include "core/items.h"

#include <string.h>

#define MAX_PAIRS (1LL << 40)

struct pair_type {
    struct item_type key, value; /* without values, the latter has no bytes */
    struct order order;          /* of a built-in key; `smallest` stands for descending */
};

/* `key_struct` is null where the call takes no structs. There are values if `has_arrays`, or if they have a type. */
cprim_status cprim_read_pair_type(cprim_type key_type, const cprim_struct *key_struct, cprim_type value_type,
                                  const cprim_struct *value_struct, bool has_arrays, bool descending,
                                  struct pair_type *type);

cprim_status cprim_check_pair_count(const char *name, i64 count);

/* Lists an input and its output, which may be the same memory. */
cprim_status cprim_add_sorted(struct buffers *buffers, const char *name, const void *input, const char *output_name,
                              const void *output, const struct item_type *item, i64 count);

/* Kernels move an item as so many words of so many bytes. */
static inline u32 word_bytes(const struct item_type *item) { return item->bytes ? min_u32(item->alignment, 8) : 4; }
static inline u32 word_count(const struct item_type *item) { return item->bytes / word_bytes(item); }

/* Reserves room in scratch memory, of which `*used` bytes are taken. */
static inline size_t reserve_scratch(size_t *used, i64 count, size_t bytes_each) {
    const size_t offset = *used, line = 256;
    *used += ((size_t)count * bytes_each + line - 1) / line * line;
    return offset;
}

/* Host memory for a sort, which `free` releases. */
cprim_status cprim_allocate_spare(size_t bytes, size_t alignment, char **spare);

HOT void copy_item(void *destination, const void *source, size_t bytes) {
    if (bytes == 8)
        memmove(destination, source, 8);
    else if (bytes == 4)
        memmove(destination, source, 4);
    else if (bytes)
        memmove(destination, source, bytes);
}

/* An item of up to 8 bytes in the top of a word. With top_order, the 64-bit functions of key.h serve all widths. */
HOT u64 top_bits(const void *item, u32 bytes) {
    u64 bits = 0;
    memcpy(&bits, item, bytes);
    return bits << (64 - 8 * bytes);
}

/* The order of key.h for the top_bits of a float, around 0, and without the branch that its sign would mislead. */
HOT i64 signed_float_key(u64 top, u32 bytes, u64 infinity) {
    const u64 size = top << 1 >> 1 >> (64 - 8 * bytes), negative = (u64)((i64)top >> 63);
    return (i64)(size > infinity ? infinity + 1 : (size ^ negative) - negative);
}

HOT struct order top_order(struct order order, u32 bytes) {
    order.infinity <<= 64 - 8 * bytes;
    return order;
}

#endif
