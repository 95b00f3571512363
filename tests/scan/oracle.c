#include "cases.h"

#include "simt/halves.h"

#include <math.h>
#include <string.h>

enum { SPAN_MODULUS = 251 };

static u64 format_of(cprim_type half) { return half == CPRIM_F16 ? F16_FORMAT : BF16_FORMAT; }
static bool wants_least(cprim_op op) { return op == CPRIM_MIN || op == CPRIM_ARGMIN; }
static bool wants_greatest(cprim_op op) { return op == CPRIM_MAX || op == CPRIM_ARGMAX; }
static cprim_type result_type(const struct variant *variant) {
    return variant->out_type ? variant->out_type : variant->type;
}

size_t in_bytes(const struct variant *variant) {
    return variant->span_bytes ? variant->span_bytes : cprim_type_size(variant->type);
}
size_t out_bytes(const struct variant *variant) {
    return variant->out_type ? cprim_type_size(variant->out_type) : in_bytes(variant);
}

cprim_struct struct_of(const struct variant *variant) {
    if (variant->type != CPRIM_STRUCT) return (cprim_struct){};
    return (cprim_struct){"struct span", variant->span_bytes, variant->span_alignment};
}

/* A span's first two bytes are where it starts and ends. Some others add up, and the rest are the later span's. */
static void join_spans(void *result, const void *earlier, const void *later, void *bytes) {
    const u8 *const a = earlier, *const b = later;
    EXPECT(a[1] == b[0] && a[0] < SPAN_MODULUS && b[1] < SPAN_MODULUS);
    u8 sum[CPRIM_MAX_STRUCT_BYTES];
    memcpy(sum, b, (size_t)bytes);
    for (size_t at = 2; at < (size_t)bytes; at += 1 + at / 4) sum[at] += a[at];
    sum[0] = a[0];
    memcpy(result, sum, (size_t)bytes);
}

cprim_function span_function(const struct variant *variant, char declarations[512]) {
    if (!variant->span_bytes) return (cprim_function){};
    snprintf(declarations, 512,
             "#ifdef __CUDACC__\n#define STOP __trap\n#else\n#define STOP __builtin_trap\n#endif\n"
             "struct __attribute__((aligned(%zu))) span { unsigned char byte[%zu]; };",
             variant->span_alignment, variant->span_bytes);
    const char *const source = "unsigned char *x = (unsigned char *)&a, *y = (unsigned char *)&b;\n"
                               "if (x[1] != y[0] || x[0] > 250 || y[1] > 250) STOP();\n"
                               "for (unsigned at = 2; at < sizeof a; at += 1 + at / 4) y[at] += x[at];\n"
                               "y[0] = x[0];\n"
                               "return b;";
    return (cprim_function){source, declarations, .combine = join_spans, .data = (void *)variant->span_bytes};
}

static u128 read_integer(cprim_type type, const void *item) {
    const size_t bytes = cprim_type_size(type);
    u128 value = is_signed(type) && ((const u8 *)item)[bytes - 1] >> 7 ? ~(u128)0 : 0;
    memcpy(&value, item, bytes);
    return value;
}

static double read_real(cprim_type type, const void *item) {
    if (type == CPRIM_F64) return *(const double *)item;
    return type == CPRIM_F32 ? *(const float *)item : half_to_float(*(const u16 *)item, format_of(type));
}

static void write_real(cprim_type type, double value, void *item) {
    if (type == CPRIM_F64)
        *(double *)item = value;
    else if (type == CPRIM_F32)
        *(float *)item = (float)value;
    else
        *(u16 *)item = (u16)float_to_half((float)value, format_of(type));
}

/* With a random sign and payload. */
static void write_nan(cprim_type type, struct random *random, void *item) {
    write_real(type, one_in(random, 2) ? INFINITY : -INFINITY, item);
    *(u8 *)item |= (u8)random_between(random, 1, 127);
}

static double random_sign(struct random *random) { return one_in(random, 2) ? 1 : -1; }

static void make_real(const struct variant *variant, int64_t rarity, struct random *random, void *item) {
    double value = random_sign(random) * (variant->op == CPRIM_PRODUCT ? 1 : random_below(random, 9));
    if (variant->op > CPRIM_PRODUCT) {
        /* The best are mostly zeros, whose signs show which one won. */
        value = value == 0 || one_in(random, rarity) ? value : wants_least(variant->op) ? fabs(value) : -fabs(value);
        if (one_in(random, rarity)) value = random_sign(random) * INFINITY;
    }
    write_real(variant->type, value, item);
    if (variant->op > CPRIM_PRODUCT && !variant->out_type && one_in(random, 2 * rarity))
        write_nan(variant->type, random, item);
}

void make_item(const struct variant *variant, int64_t position, int64_t rarity, struct random *random, void *item) {
    if (is_real(variant->type)) {
        make_real(variant, rarity, random, item);
        return;
    }
    u8 *const bytes = item;
    for (size_t at = 0; at < in_bytes(variant); at++) bytes[at] = (u8)random_bits(random);
    if (variant->span_bytes) {
        bytes[0] = (u8)((position + SPAN_MODULUS) % SPAN_MODULUS);
        bytes[1] = (u8)((position + 1) % SPAN_MODULUS);
    } else if (variant->op == CPRIM_PRODUCT) {
        bytes[0] |= 1; /* or all products would soon be 0 */
    } else if ((variant->op == CPRIM_AND || variant->op == CPRIM_OR) && !one_in(random, rarity)) {
        memset(item, variant->op == CPRIM_AND ? 0xff : 0, in_bytes(variant));
    }
}

void make_key(cprim_type type, int number, struct random *random, void *key) {
    const size_t bytes = cprim_type_size(type);
    memset(key, 0, bytes);
    if (!is_real(type)) /* keys that differ in a single bit, anywhere */
        ((u8 *)key)[(size_t)number * 5 % bytes] = (u8)(number ? 0x80 >> (number - 1) : 0);
    else if (number == 1)
        write_nan(type, random, key);
    else
        write_real(type,
                   number == 0   ? random_sign(random) * 0.0
                   : number == 2 ? INFINITY
                   : number % 2  ? number
                                 : 1 - number,
                   key);
}

bool keys_equal(cprim_type type, const void *a, const void *b) {
    if (!is_real(type)) return memcmp(a, b, cprim_type_size(type)) == 0;
    const double x = read_real(type, a), y = read_real(type, b);
    return x == y || (isnan(x) && isnan(y));
}

static bool beats(const struct variant *variant, const void *item, const void *best) {
    if (is_real(variant->type)) {
        const double x = read_real(variant->type, item), y = read_real(variant->type, best);
        return !isnan(y) && (isnan(x) || (wants_least(variant->op) ? x < y : x > y));
    }
    const u128 bias = (u128)is_signed(variant->type) << 127;
    const u128 x = read_integer(variant->type, item) ^ bias, y = read_integer(variant->type, best) ^ bias;
    return wants_least(variant->op) ? x < y : x > y;
}

void add_item(const struct variant *variant, struct total *total, const void *item) {
    const cprim_op op = variant->op;
    const bool is_first = total->items++ == 0;
    if (variant->span_bytes && !is_first) {
        join_spans(total->bytes, total->bytes, item, (void *)variant->span_bytes);
    } else if (variant->span_bytes || wants_least(op) || wants_greatest(op)) {
        if (!is_first && !beats(variant, item, total->bytes)) return;
        memcpy(total->bytes, item, in_bytes(variant));
        total->best = total->items - 1;
    } else if (is_real(variant->type)) {
        const double x = read_real(variant->type, item);
        total->real = is_first ? x : op == CPRIM_SUM ? total->real + x : total->real * x;
    } else {
        const u128 a = total->integer, b = read_integer(variant->type, item);
        const u128 results[] = {[CPRIM_SUM] = a + b, a * b, [CPRIM_AND] = a & b, a | b, a ^ b};
        total->integer = is_first ? b : results[op];
    }
}

static void write_identity(const struct variant *variant, void *result) {
    const cprim_type type = result_type(variant);
    const size_t bytes = out_bytes(variant);
    const cprim_op op = variant->op;
    if (is_real(type)) {
        write_real(type, wants_least(op) ? INFINITY : wants_greatest(op) ? -INFINITY : op == CPRIM_PRODUCT, result);
        return;
    }
    memset(result, wants_least(op) || op == CPRIM_AND ? 0xff : 0, bytes);
    if (op == CPRIM_PRODUCT) *(u8 *)result = 1;
    if (is_signed(type) && (wants_least(op) || wants_greatest(op))) ((u8 *)result)[bytes - 1] ^= 0x80;
}

void write_total(const struct variant *variant, const struct total *total, void *result) {
    const bool picks = variant->span_bytes || wants_least(variant->op) || wants_greatest(variant->op);
    if (total->items == 0) {
        write_identity(variant, result);
    } else if (picks && !variant->out_type) {
        memcpy(result, total->bytes, in_bytes(variant));
    } else if (is_real(variant->type)) {
        write_real(result_type(variant), picks ? read_real(variant->type, total->bytes) : (double)total->real, result);
    } else {
        const u128 value = picks ? read_integer(variant->type, total->bytes) : total->integer;
        memcpy(result, &value, out_bytes(variant));
    }
}
