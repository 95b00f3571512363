#include "cases.h"

#include "tuning/reduce.h"
#include "tuning/runs.h"
#include "tuning/scan.h"
#include "tuning/structs.h"

const struct tile_policy *policy_of(const struct variant *variant, int architecture, bool large) {
    static const struct tuned_gpu *const tunings[] = {whole_tunings,  segments_tunings, scan_tunings,
                                                      by_key_tunings, lengths_tunings,  lengths_tunings};
    const struct operation operation = {
        .value = {variant->type, .bytes = variant->span_bytes, .alignment = variant->span_alignment}};
    const bool of_structs = cprim_stays_in_shared(&operation) && variant->family <= BY_KEY;
    const struct tile_tuning *const tuning =
        tuning_for(of_structs ? struct_tunings : tunings[variant->family], architecture);
    const bool of_floats = !variant->out_type && variant->type <= CPRIM_BF16 && variant->op <= CPRIM_PRODUCT;
    const u32 key = (u32)cprim_type_size(variant->key_type), value = of_structs ? staged_value_bytes(&operation)
                                                                     : of_floats
                                                                         ? sizeof(float)
                                                                         : staged_bytes((u32)out_bytes(variant));
    const u32 bytes[] = {of_structs ? value : staged_bytes((u32)in_bytes(variant)),
                         variant->op >= CPRIM_ARGMIN ? 2 * max_u32(value, 8) : value,
                         value,
                         key + value,
                         key,
                         key};
    return cprim_policy_in(large || variant->family == SEGMENTS ? tuning->large : tuning->small,
                           bytes[variant->family]);
}

static cprim_type random_type(struct random *random) {
    return (cprim_type)random_between(random, CPRIM_F16, CPRIM_U128);
}

struct variant random_variant(enum family family, struct random *random) {
    static const size_t spans[][2] = {{2, 1},  {3, 1},   {6, 2},  {12, 4},  {16, 8}, {20, 1}, {24, 8},
                                      {35, 1}, {64, 32}, {96, 2}, {256, 4}, {84, 4}, {255, 1}};
    struct variant variant = {.family = family, .type = random_type(random), .key_type = random_type(random)};
    variant.exclusive = one_in(random, 2);
    variant.wide_indices = one_in(random, 2);
    if (one_in(random, 6)) {
        const size_t *const span = spans[random_below(random, COUNT_OF(spans))];
        const bool as_integer = span[0] == 2 && one_in(random, 2);
        variant.type = as_integer ? CPRIM_U16 : CPRIM_STRUCT;
        variant.span_bytes = span[0];
        variant.span_alignment = as_integer ? 2 : span[1];
        return variant;
    }
    do variant.op = (cprim_op)random_between(random, 0, family <= SEGMENTS ? CPRIM_ARGMAX : CPRIM_XOR);
    while (is_real(variant.type) && variant.op >= CPRIM_AND && variant.op <= CPRIM_XOR);
    const cprim_type wider = random_type(random);
    if (cprim_type_size(wider) > cprim_type_size(variant.type) && is_real(wider) == is_real(variant.type) &&
        is_signed(wider) >= is_signed(variant.type))
        variant.out_type = wider;
    return variant;
}
