#include "core/operation.h"

#include "core/error.h"
#include "core/function.h"
#include "core/types.h"
#include "simt/halves.h"

#include <string.h>

static_assert(CPRIM_SUM == OP_SUM && CPRIM_ARGMAX == OP_ARGMAX, "the operators are in the same order");
static_assert(sizeof(struct any_item) == CPRIM_MAX_STRUCT_BYTES, "any item fits");

static u64 format_of(struct item_type item) {
    return item.type == CPRIM_STRUCT ? 0 : cprim_element_type(item.type)->infinity;
}

static bool is_signed(struct item_type item) { return cprim_element_type(item.type)->is_signed; }

static const char *name_of(struct item_type item) {
    static const char *const names[] = {"",    "f16", "bf16", "f32", "f64", "i8",   "i16",  "i32",
                                        "i64", "u8",  "u16",  "u32", "u64", "i128", "u128", "a struct"};
    return names[item.type];
}

static cprim_status read_out_type(struct operation_args args, struct operation *operation) {
    const struct item_type in = operation->in;
    operation->out = in;
    if (args.out_type == CPRIM_DEFAULT_TYPE || args.out_type == in.type) return CPRIM_OK;
    if (in.type == CPRIM_STRUCT)
        return INVALID("%s is %d, but a struct has no wider type", args.out_type_name, args.out_type);
    TRY(cprim_read_item_type(args.out_type_name, args.out_type, nullptr, &operation->out));
    const struct item_type out = operation->out;
    if (out.bytes > in.bytes && !format_of(out) == !format_of(in) && (is_signed(out) || !is_signed(in)))
        return CPRIM_OK;
    return INVALID("%s is %s, but items of %s need that type or a wider %s", args.out_type_name, name_of(out),
                   name_of(in),
                   format_of(in)   ? "float"
                   : is_signed(in) ? "signed integer"
                                   : "integer");
}

static cprim_status read_operator(struct operation_args args, bool on_gpu, struct operation *operation) {
    if (function_given(args.function)) {
        if (args.op != CPRIM_SUM) return INVALID("op is %d and a function is given too; give one", args.op);
        operation->op = OP_USER;
        return cprim_check_function("function", args.function, COMBINE_FUNCTION, on_gpu);
    }
    operation->op = (u32)args.op;
    if (operation->op > (u32)args.last_op) return INVALID("op is %d, but must be from 0 to %d", args.op, args.last_op);
    if (operation->in.type == CPRIM_STRUCT) return INVALID("%s is a struct, which needs a function", args.type_name);
    if (format_of(operation->in) && args.op >= CPRIM_AND && args.op <= CPRIM_XOR)
        return INVALID("and, or and xor work on integers, but %s is %s", args.type_name, name_of(operation->in));
    return CPRIM_OK;
}

cprim_status cprim_read_operation(struct operation_args args, bool on_gpu, struct operation *operation) {
    operation->function = args.function;
    TRY(cprim_read_item_type(args.type_name, args.type, args.described, &operation->in));
    TRY(read_out_type(args, operation));
    TRY(read_operator(args, on_gpu, operation));
    const bool of_halves = operation->out.type == CPRIM_F16 || operation->out.type == CPRIM_BF16;
    operation->value = of_halves && operation->op <= OP_PRODUCT ? cprim_built_in_type(CPRIM_F32) : operation->out;
    return CPRIM_OK;
}

static u128 identity_of(u32 op, struct item_type item) {
    const u128 sign = (u128)1 << (8 * item.bytes - 1), all = sign | (sign - 1), infinity = format_of(item);
    switch (op) {
    case OP_PRODUCT: return infinity ? infinity >> 1 & infinity : 1;
    case OP_MIN:
    case OP_ARGMIN: return infinity ? infinity : is_signed(item) ? sign - 1 : all;
    case OP_MAX:
    case OP_ARGMAX: return is_signed(item) ? sign | infinity : 0;
    case OP_AND: return all;
    default: return 0;
    }
}

void cprim_empty_result(const struct operation *operation, const void *given, struct any_item *result) {
    memset(result, 0, sizeof *result);
    if (!given && operation->op == OP_USER) return;
    const u128 identity = given ? 0 : identity_of(operation->op, operation->out);
    memcpy(result, given ? given : &identity, operation->out.bytes);
}

void cprim_result_to_value(const struct operation *operation, struct any_item *item) {
    if (operation->value.type != operation->out.type)
        item->words[0] = bits_of_float(half_to_float((u16)item->words[0], format_of(operation->out)));
}

cprim_status cprim_check_count(const char *name, i64 count) {
    const i64 limit = 1LL << 48;
    if (count < 0) return INVALID("%s is %lld, but must not be negative", name, count);
    return count <= limit ? CPRIM_OK : FAIL(CPRIM_UNSUPPORTED, "%s is %lld, but the limit is %lld", name, count, limit);
}

cprim_status cprim_read_index_type(cprim_type type, i64 largest, struct item_type *index) {
    if (type != CPRIM_DEFAULT_TYPE && type != CPRIM_I32 && type != CPRIM_I64)
        return INVALID("index_type is %d, but must be CPRIM_I32 or CPRIM_I64", type);
    if (type != CPRIM_I64 && largest > INT32_MAX)
        return INVALID("index_type has 32 bits, but a result may be as large as %lld; use 64 bits", largest);
    *index = cprim_built_in_type(type == CPRIM_I64 ? CPRIM_I64 : CPRIM_I32);
    return CPRIM_OK;
}
