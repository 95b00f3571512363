/* The operator of a reduction or scan, and its three types: items are read, values are combined, results are written.
 * They are held in registers, numbers as unsigned bits. cuda/tiled.c sets the macros. */
#ifndef CPRIM_SIMT_OPERATOR_H
#define CPRIM_SIMT_OPERATOR_H

#include "simt/halves.h"
#include "simt/stage.h"

#define IS_USER_OPERATOR (OPERATOR == OP_USER)
#define HAS_POSITION (OPERATOR == OP_ARGMIN || OPERATOR == OP_ARGMAX)
#define WANTS_LEAST (OPERATOR == OP_MIN || OPERATOR == OP_ARGMIN)

/* A struct's value is whole words, since the compiler would give each byte a register of its own. */
#if IS_LARGE
#if PITCH % 8
typedef u32 struct_word_t;
#else
typedef u64 struct_word_t; /* which compiles faster */
#endif

/* As they lie in a stage. items.h moves them from and to the user's arrays. */
typedef struct __attribute__((aligned(LESSER(PITCH & -PITCH, VECTOR_BYTES)))) {
    struct_word_t words[PITCH / sizeof(struct_word_t)];
} in_t, number_t, out_t;
#define IN_ALIGNMENT STRUCT_UNIT
#elif STRUCT_UNIT
typedef struct {
    UNSIGNED_OF(STRUCT_UNIT) units[IN_BYTES / STRUCT_UNIT];
} in_t, out_t;
#if STRUCT_UNIT < 4
typedef struct {
    u32 words[(IN_BYTES + 3) / 4];
} number_t;
#else
typedef in_t number_t;
#endif
#define IN_ALIGNMENT STRUCT_UNIT
#else
typedef UNSIGNED_OF(IN_BYTES) in_t;
typedef UNSIGNED_OF(VALUE_BYTES) number_t;
typedef UNSIGNED_OF(OUT_BYTES) out_t;
#define IN_ALIGNMENT IN_BYTES
#endif

#if VALUE_BYTES == 8
typedef double real_t;
#else
typedef float real_t;
#endif

#if IS_LARGE
FN number_t number_of(in_t item) { return item; }
FN out_t out_of(number_t number) { return number; }
#elif STRUCT_UNIT
FN number_t number_of(in_t item) {
    number_t number = {{0}};
    COPY_BYTES(&number, &item, sizeof item);
    return number;
}

FN out_t out_of(number_t number) {
    out_t out;
    COPY_BYTES(&out, &number, sizeof out);
    return out;
}
#else
FN real_t real_of(number_t bits) {
    real_t real = 0;
    if (VALUE_BYTES == 2) return half_to_float((u32)bits, VALUE_FORMAT);
    COPY_BYTES(&real, &bits, LESSER(sizeof real, sizeof bits));
    return real;
}

FN number_t bits_of_real(real_t real) {
    number_t bits = 0;
    COPY_BYTES(&bits, &real, LESSER(sizeof real, sizeof bits));
    return bits;
}

FN number_t number_of(in_t item) {
    if (IN_BYTES == VALUE_BYTES) return (number_t)item;
    if (!IN_FORMAT) return SIGNED ? (number_t)(SIGNED_OF(IN_BYTES))item : (number_t)item;
    return bits_of_real(IN_BYTES == 2 ? half_to_float((u32)item, IN_FORMAT) : float_of_bits((u32)item));
}

FN out_t out_of(number_t number) {
    return OUT_BYTES == VALUE_BYTES ? (out_t)number : (out_t)float_to_half(float_of_bits((u32)number), IN_FORMAT);
}

/* For min and max: the earlier of equals stays, and so does the earliest NaN. */
FN bool displaces(number_t earlier, number_t later) {
    if (VALUE_FORMAT) {
        const real_t a = real_of(earlier), b = real_of(later);
        return a == a && !(WANTS_LEAST ? a <= b : a >= b); /* NOLINT(misc-redundant-expression): a test for NaN */
    }
    const SIGNED_OF(VALUE_BYTES) a = (SIGNED_OF(VALUE_BYTES))earlier, b = (SIGNED_OF(VALUE_BYTES))later;
    if (SIGNED) return WANTS_LEAST ? b < a : b > a;
    return WANTS_LEAST ? later < earlier : later > earlier;
}
#endif

FN number_t combine_numbers(number_t a, number_t b) {
#if IS_USER_OPERATOR
    user_combine(&a, &a, &b);
    return a;
#else
    switch (OPERATOR) {
    case OP_SUM: return VALUE_FORMAT ? bits_of_real(real_of(a) + real_of(b)) : (number_t)(a + b);
    case OP_PRODUCT: return VALUE_FORMAT ? bits_of_real(real_of(a) * real_of(b)) : (number_t)(1u * a * b);
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    default: return displaces(a, b) ? b : a;
    }
#endif
}

#if HAS_POSITION
typedef struct {
    number_t number;
    i64 position;
} value_t;

FN value_t value_of(in_t item, i64 position) {
    const value_t value = {number_of(item), position};
    return value;
}

/* With ANY_ORDER, either operand may be the earlier. */
FN value_t combine(value_t a, value_t b) {
    bool takes_b = displaces(a.number, b.number);
#if ANY_ORDER
    takes_b |= (b.position < a.position) & !displaces(b.number, a.number);
#endif
    const value_t value = {takes_b ? b.number : a.number, takes_b ? b.position : a.position};
    return value;
}
#else
typedef number_t value_t;

FN value_t value_of(in_t item, [[maybe_unused]] i64 position) { return number_of(item); }
FN value_t combine(value_t a, value_t b) { return combine_numbers(a, b); }
#endif

/* Of a constant `count` of items from `position` on, less the `absent` ones at their end. */
FN value_t fold_items(const in_t *items, u32 count, i64 position, u32 absent) {
    number_t number = number_of(items[0]);
    [[maybe_unused]] u32 best = 0;
    UNROLL
    for (u32 at = 1; at < count; at++) {
        const bool present = !(absent >> at & 1);
#if HAS_POSITION
        best = present && displaces(number, number_of(items[at])) ? at : best;
#endif
        if (present) number = combine_numbers(number, number_of(items[at]));
    }
#if HAS_POSITION
    const value_t value = {number, position + best};
    return value;
#else
    return (void)position, number;
#endif
}

#define VALUE_WORDS ((sizeof(value_t) + 3) / 4)

/* The value of the lane `distance` below. The lowest lanes get those of the highest. */
FN value_t rotate_value(value_t value, u32 distance) {
    rotate_bytes(&value, IS_LARGE ? STRUCT_WORDS * sizeof(u32) : sizeof value, distance);
    return value;
}

FN value_t value_of_lane(value_t value, u32 lane) { return rotate_value(value, lane_index() - lane); }

/* The join of the values of the lanes in `live`, for all lanes. Those are at least one, and neighbours. */
FN value_t join_values(value_t value, u32 live) {
    if (live & (live - 1)) {
        UNROLL_IF_SMALL(5)
        for (u32 distance = 1; distance < WARP; distance *= 2) {
            const value_t above = rotate_value(value, WARP - distance);
            if ((live & live >> distance) >> lane_index() & 1) value = combine(value, above);
        }
    }
    return value_of_lane(value, trailing_zeros(live));
}

FN value_t no_value() {
    const u32 zeros[VALUE_WORDS] = {};
    value_t value;
    COPY_BYTES(&value, zeros, sizeof value);
    return value;
}

/* What a warp carries from one round to the next: the value since the last head. Only lane 0 keeps it. */
struct carry {
    bool filled;
    value_t value;
};

/* A head is an item that starts afresh. Each lane gives its value since its last head, or of all its items if it has
 * none, and gets the value from the last head in earlier lanes and rounds up to its own first item. Lane 0 gets none
 * where the carry is not filled. */
FN struct carry carry_into_lane(struct carry *carry, value_t value, bool has_head) {
    const u32 lane = lane_index(), heads = warp_ballot(has_head) | 1;
    const u32 reach = leading_zeros(heads << (WARP - 1 - lane)); /* lanes back to the nearest with a head */
    if (lane == 0 && carry->filled && !has_head) value = combine(carry->value, value);
    UNROLL_IF_SMALL(5)
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        const value_t below = rotate_value(value, distance);
        if (distance <= reach) value = combine(below, value);
    }
    value = rotate_value(value, 1);
    struct carry own = {true, value};
    if (lane == 0) {
        own.filled = carry->filled;
        own.value = carry->value;
    }
    carry->filled = true;
    carry->value = value;
    return own;
}

#endif
