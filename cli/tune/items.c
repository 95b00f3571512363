#include "items.h"

/* clang-format off */
const struct item u8_item        = {"u8",    CPRIM_U8,       1, nullptr};
const struct item u16_item       = {"u16",   CPRIM_U16,      2, nullptr};
const struct item u32_item       = {"u32",   CPRIM_U32,      4, nullptr};
const struct item u64_item       = {"u64",   CPRIM_U64,      8, nullptr};
const struct item u128_item      = {"u128",  CPRIM_U128,    16, nullptr};
const struct item f16_item       = {"f16",   CPRIM_F16,      2, nullptr};
const struct item bf16_item      = {"bf16",  CPRIM_BF16,     2, nullptr};
const struct item f32_item       = {"f32",   CPRIM_F32,      4, nullptr};
const struct item f64_item       = {"f64",   CPRIM_F64,      8, nullptr};
const struct item struct3_item   = {"3 B",   CPRIM_STRUCT,   3, "struct item { unsigned char part[3]; };"};
const struct item struct12_item  = {"12 B",  CPRIM_STRUCT,  12, "struct item { unsigned part[3]; };"};
const struct item struct32_item  = {"32 B",  CPRIM_STRUCT,  32, "struct item { unsigned part[8]; };"};
const struct item struct35_item  = {"35 B",  CPRIM_STRUCT,  35, "struct item { unsigned char part[35]; };"};
const struct item struct63_item  = {"63 B",  CPRIM_STRUCT,  63, "struct item { unsigned char part[63]; };"};
const struct item struct64_item  = {"64 B",  CPRIM_STRUCT,  64, "struct item { unsigned part[16]; };"};
const struct item struct128_item = {"128 B", CPRIM_STRUCT, 128, "struct item { unsigned part[32]; };"};
const struct item struct256_item = {"256 B", CPRIM_STRUCT, 256, "struct item { unsigned part[64]; };"};
/* clang-format on */

struct input input_of(const struct item *item, enum pattern pattern, i64 count, i64 scale) {
    if (!item) return (struct input){};
    if (item->declaration)
        return (struct input){RANDOM, CPRIM_U32, divide_up(count * item->bytes, sizeof(u32)),
                              pattern == RANDOM ? scale : 0};
    return (struct input){pattern, item->type, count, scale};
}

cprim_struct struct_of(const struct item *item) {
    if (!item->declaration) return (cprim_struct){};
    return (cprim_struct){"struct item", item->bytes, item->bytes % sizeof(u32) ? 1 : sizeof(u32)};
}

static void exclusive_or(void *result, const void *a, const void *b, void *data) {
    const u32 bytes = ((const struct item *)data)->bytes;
    for (u32 at = 0; at < bytes; at++) ((u8 *)result)[at] = ((const u8 *)a)[at] ^ ((const u8 *)b)[at];
}

static void map_exclusive_or(void *result, const void *const *operands, void *data) {
    exclusive_or(result, operands[0], operands[1], data);
}

cprim_function exclusive_or_of(const struct item *item) {
    return (cprim_function){.source = !item->declaration ? "a ^ b"
                                                         : "struct item both = a;"
                                                           "for (unsigned at = 0; at < sizeof a / sizeof *a.part; at++)"
                                                           "    both.part[at] ^= b.part[at];"
                                                           "return both;",
                            .declarations = item->declaration,
                            .combine = exclusive_or,
                            .map = map_exclusive_or,
                            .data = (void *)item};
}

cprim_function operator_of(const struct item *item) {
    return item->declaration ? exclusive_or_of(item) : (cprim_function){};
}
