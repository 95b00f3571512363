#include "core/items.h"

#include "core/error.h"

enum { MAX_DEFAULT_ALIGNMENT = 16 };

struct item_type cprim_built_in_type(cprim_type type) {
    const u32 bytes = (u32)cprim_type_size(type);
    return (struct item_type){type == CPRIM_DEFAULT_TYPE ? CPRIM_F32 : type, bytes, bytes, nullptr};
}

static cprim_status read_struct(const char *name, const cprim_struct *described, struct item_type *item) {
    const size_t bytes = described->bytes;
    if (bytes == 0) return INVALID("%s is CPRIM_STRUCT, but the struct's bytes is 0", name);
    if (bytes > CPRIM_MAX_STRUCT_BYTES)
        return FAIL(CPRIM_UNSUPPORTED, "%s is a struct of %zu bytes, but the limit is %d", name, bytes,
                    CPRIM_MAX_STRUCT_BYTES);
    const size_t alignment =
        described->alignment ? described->alignment : min_u32((u32)(bytes & -bytes), MAX_DEFAULT_ALIGNMENT);
    if (alignment & (alignment - 1) || bytes % alignment)
        return INVALID("%s is a struct with an alignment of %zu, which must be a power of two that divides its %zu "
                       "bytes",
                       name, alignment, bytes);
    *item = (struct item_type){CPRIM_STRUCT, (u32)bytes, (u32)alignment, described->name};
    return CPRIM_OK;
}

cprim_status cprim_read_item_type(const char *name, cprim_type type, const cprim_struct *described,
                                  struct item_type *item) {
    if (type == CPRIM_STRUCT && described) return read_struct(name, described, item);
    if (cprim_type_size(type) == 0)
        return INVALID("%s is %d, but must be a cprim_type from 0 to %d", name, (int)type,
                       described ? CPRIM_STRUCT : CPRIM_U128);
    if (described && described->bytes)
        return INVALID("a struct of %zu bytes is described, but %s is %d and not CPRIM_STRUCT", described->bytes, name,
                       (int)type);
    *item = cprim_built_in_type(type);
    return CPRIM_OK;
}

cprim_status cprim_add_items(struct buffers *buffers, const char *name, const void *data, const struct item_type *item,
                             i64 count, enum access access) {
    const i64 parts = item->bytes / item->alignment;
    const struct extent extents[] = {{count, parts}, {parts, 1}};
    return cprim_add_buffer(buffers, name, data, item->alignment, extents, parts > 1 ? 2 : 1, access);
}
