/* The built-in operators' loops, for each type. */
#include "core/loops.h"

#include "core/f16.h"
#include "simt/halves.h"
#include "tuning/fold_cpu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-duplicate-include) */
#define INTEGER
#define TYPE int8_t
#define NAMED(name) name##_i8
#include "core/loops_for_type.h"
#define TYPE int16_t
#define NAMED(name) name##_i16
#include "core/loops_for_type.h"
#define TYPE i32
#define NAMED(name) name##_i32
#include "core/loops_for_type.h"
#define TYPE i64
#define NAMED(name) name##_i64
#include "core/loops_for_type.h"
#define TYPE i128
#define NAMED(name) name##_i128
#include "core/loops_for_type.h"

#define ARITHMETIC
#define TYPE u8
#define NAMED(name) name##_u8
#include "core/loops_for_type.h"
#define TYPE u16
#define NAMED(name) name##_u16
#include "core/loops_for_type.h"
#define SPACED
#define TYPE u32
#define NAMED(name) name##_u32
#include "core/loops_for_type.h"
#define TYPE u64
#define NAMED(name) name##_u64
#include "core/loops_for_type.h"
#undef SPACED
#define TYPE u128
#define NAMED(name) name##_u128
#include "core/loops_for_type.h"
#undef INTEGER

#define SPACED
#define REAL u32
#define TYPE float
#define NAMED(name) name##_f32
#include "core/loops_for_type.h"
#undef REAL
#define REAL u64
#define TYPE double
#define NAMED(name) name##_f64
#include "core/loops_for_type.h"
#undef REAL
#undef SPACED
#undef ARITHMETIC

#define HALF F16_FORMAT
#define TYPE u16
#define NAMED(name) name##_f16
#include "core/loops_for_type.h"
#undef HALF
#define HALF BF16_FORMAT
#define TYPE u16
#define NAMED(name) name##_bf16
#include "core/loops_for_type.h"
/* NOLINTEND(readability-duplicate-include) */

/* clang-format off */
const struct loops *const cprim_ordered_loops[] = {
    [CPRIM_F16] = &loops_f16, &loops_bf16, &loops_f32, &loops_f64,
    [CPRIM_I8] = &loops_i8, &loops_i16, &loops_i32, &loops_i64,
    [CPRIM_U8] = &loops_u8, &loops_u16, &loops_u32, &loops_u64,
    [CPRIM_I128] = &loops_i128, &loops_u128};

const struct loops *const cprim_arithmetic_loops[] = {
    [CPRIM_F32] = &loops_f32, &loops_f64,
    [CPRIM_I8] = &loops_u8, &loops_u16, &loops_u32, &loops_u64,
    [CPRIM_U8] = &loops_u8, &loops_u16, &loops_u32, &loops_u64,
    [CPRIM_I128] = &loops_u128, &loops_u128};
/* clang-format on */
