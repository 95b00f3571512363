/* The types of items that workloads use. */
#ifndef CPRIM_TUNE_ITEMS_H
#define CPRIM_TUNE_ITEMS_H

#include "inputs.h"

struct item {
    const char *name;
    cprim_type type;
    u32 bytes;
    const char *declaration; /* of a struct */
};

extern const struct item u8_item, u16_item, u32_item, u64_item, u128_item, f16_item, bf16_item, f32_item, f64_item;
extern const struct item struct3_item, struct12_item, struct32_item, struct35_item, struct63_item, struct64_item,
    struct128_item, struct256_item;

struct input input_of(const struct item *item, enum pattern pattern, i64 count, i64 scale);

cprim_function exclusive_or_of(const struct item *item);

/* These two are empty for a number. Structs are combined by exclusive or. */
cprim_struct struct_of(const struct item *item);
cprim_function operator_of(const struct item *item);

#endif
