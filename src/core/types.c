#include "core/types.h"

/* clang-format off */
static const struct element_type element_types[] = {
    [CPRIM_F16]  = {2, true,  0x7c00},
    [CPRIM_BF16] = {2, true,  0x7f80},
    [CPRIM_F32]  = {4, true,  0x7f800000},
    [CPRIM_F64]  = {8, true,  0x7ff0000000000000},
    [CPRIM_I8]   = {1, true,  0},
    [CPRIM_I16]  = {2, true,  0},
    [CPRIM_I32]  = {4, true,  0},
    [CPRIM_I64]  = {8, true,  0},
    [CPRIM_U8]   = {1, false, 0},
    [CPRIM_U16]  = {2, false, 0},
    [CPRIM_U32]  = {4, false, 0},
    [CPRIM_U64]  = {8, false, 0},
    [CPRIM_I128] = {16, true,  0},
    [CPRIM_U128] = {16, false, 0},
};
/* clang-format on */

const struct element_type *cprim_element_type(cprim_type type) {
    if (type == CPRIM_DEFAULT_TYPE) type = CPRIM_F32;
    return (size_t)type < sizeof element_types / sizeof *element_types ? &element_types[type] : nullptr;
}

size_t cprim_type_size(cprim_type type) {
    const struct element_type *const facts = cprim_element_type(type);
    return facts ? facts->bytes : 0;
}
