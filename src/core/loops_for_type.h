/* The loops of loops.c for one type of value. Define TYPE and NAMED(name), and one of INTEGER, REAL and HALF (as its
 * format). Only unsigned integers and reals have ARITHMETIC: the others are here for their order. */

#ifdef HALF
#define NUMBER(value) half_to_float(value, HALF)
#else
#define NUMBER(value) (value)
#endif

INLINED TYPE NAMED(combine)(u32 op, TYPE a, TYPE b) {
#ifdef ARITHMETIC
    if (op == OP_SUM) return (TYPE)(a + b);
    if (op == OP_PRODUCT) return (TYPE)(1U * a * b);
#ifdef INTEGER
    if (op >= OP_AND) return (TYPE)(op == OP_AND ? a & b : op == OP_OR ? a | b : a ^ b);
#endif
#endif
    const bool stays = op == OP_MIN ? NUMBER(a) <= NUMBER(b) : NUMBER(a) >= NUMBER(b);
#ifdef INTEGER
    return stays ? a : b;
#else
    return (stays | (isnan(NUMBER(a)) != 0)) ? a : b;
#endif
}

INLINED TYPE NAMED(fold_in_order)(u32 op, const TYPE *values, i64 count) {
    TYPE value = values[0];
    for (i64 at = 1; at < count; at++) {
        __asm__ volatile(""); /* not vectorised: that takes more branches, which short runs cannot predict */
        value = NAMED(combine)(op, value, values[at]);
    }
    return value;
}

#ifdef HALF
INLINED TYPE NAMED(fold_one)(u32 op, const TYPE *values, i64 count) { return NAMED(fold_in_order)(op, values, count); }
#else
INLINED TYPE NAMED(fold_one)(u32 op, const TYPE *values, i64 count) {
    enum { LANES = FOLD_LANE_BYTES / sizeof(TYPE) };
    if (count < LANES) return NAMED(fold_in_order)(op, values, count);
    TYPE lanes[LANES];
    memcpy(lanes, values, sizeof lanes);
    i64 at = LANES;
    for (; at + LANES <= count; at += LANES)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) lanes[lane] = NAMED(combine)(op, lanes[lane], values[at + lane]);
#pragma GCC unroll 8
    for (int half = LANES / 2; half; half /= 2)
#pragma omp simd
        for (int lane = 0; lane < half; lane++) lanes[lane] = NAMED(combine)(op, lanes[lane], lanes[lane + half]);
    const TYPE value =
        at < count ? NAMED(combine)(op, lanes[0], NAMED(fold_in_order)(op, values + at, count - at)) : lanes[0];
#ifdef REAL
    if (op > OP_PRODUCT && (value == 0 || isnan(value))) { /* the first zero or NaN has the right bits */
        while (value == 0 ? *values != 0 : !isnan(*values)) values++;
        return *values;
    }
#endif
    return value;
}
#endif

INLINED void NAMED(fold_by)(u32 op, const TYPE *values, const i64 *bounds, i64 count, TYPE *results) {
    for (i64 at = 0; at < count; at++)
        results[at] = NAMED(fold_one)(op, values + bounds[at], bounds[at + 1] - bounds[at]);
}

INLINED TYPE NAMED(scan_by)(u32 op, const TYPE *values, TYPE *results, i64 count, bool exclusive, TYPE carry) {
#pragma GCC unroll 2
    for (i64 at = 0; at < count; at++) {
        const TYPE through = NAMED(combine)(op, carry, values[at]);
        results[at] = exclusive ? carry : through;
        carry = through;
    }
    return carry;
}

/* In these two, each case compiles to a loop of its own. */
VECTORISED static void NAMED(fold)(const struct operation *operation, const void *values, const i64 *bounds, i64 count,
                                   void *results) {
    switch (operation->op) {
#ifdef ARITHMETIC
    case OP_SUM: NAMED(fold_by)(OP_SUM, values, bounds, count, results); break;
    case OP_PRODUCT: NAMED(fold_by)(OP_PRODUCT, values, bounds, count, results); break;
#ifdef INTEGER
    case OP_AND: NAMED(fold_by)(OP_AND, values, bounds, count, results); break;
    case OP_OR: NAMED(fold_by)(OP_OR, values, bounds, count, results); break;
    case OP_XOR: NAMED(fold_by)(OP_XOR, values, bounds, count, results); break;
#endif
#endif
    case OP_MIN:
    case OP_ARGMIN: NAMED(fold_by)(OP_MIN, values, bounds, count, results); break;
    default: NAMED(fold_by)(OP_MAX, values, bounds, count, results);
    }
}

static void NAMED(scan)(const struct operation *operation, const void *values, void *results, i64 count, bool exclusive,
                        void *carry) {
    TYPE *const value = carry;
    switch (operation->op) {
#ifdef ARITHMETIC
    case OP_SUM: *value = NAMED(scan_by)(OP_SUM, values, results, count, exclusive, *value); break;
    case OP_PRODUCT: *value = NAMED(scan_by)(OP_PRODUCT, values, results, count, exclusive, *value); break;
#ifdef INTEGER
    case OP_AND: *value = NAMED(scan_by)(OP_AND, values, results, count, exclusive, *value); break;
    case OP_OR: *value = NAMED(scan_by)(OP_OR, values, results, count, exclusive, *value); break;
    case OP_XOR: *value = NAMED(scan_by)(OP_XOR, values, results, count, exclusive, *value); break;
#endif
#endif
    case OP_MIN:
    case OP_ARGMIN: *value = NAMED(scan_by)(OP_MIN, values, results, count, exclusive, *value); break;
    default: *value = NAMED(scan_by)(OP_MAX, values, results, count, exclusive, *value);
    }
}

#ifdef ARITHMETIC
VECTORISED static void NAMED(widen)(cprim_type type, const void *items, i64 count, void *widened) {
    TYPE *const values = widened;
#ifdef REAL
    for (i64 at = 0; type == CPRIM_F16 && at < count; at++) values[at] = f16_to_float(((const u16 *)items)[at]);
    for (i64 at = 0; type == CPRIM_BF16 && at < count; at++)
        values[at] = half_to_float(((const u16 *)items)[at], BF16_FORMAT);
    for (i64 at = 0; type == CPRIM_F32 && at < count; at++) values[at] = ((const float *)items)[at];
#else
    const size_t bytes = sizeof(TYPE);
    for (i64 at = 0; bytes > 1 && type == CPRIM_I8 && at < count; at++) values[at] = (TYPE)((const int8_t *)items)[at];
    for (i64 at = 0; bytes > 1 && type == CPRIM_U8 && at < count; at++) values[at] = (TYPE)((const u8 *)items)[at];
    for (i64 at = 0; bytes > 2 && type == CPRIM_I16 && at < count; at++)
        values[at] = (TYPE)((const int16_t *)items)[at];
    for (i64 at = 0; bytes > 2 && type == CPRIM_U16 && at < count; at++) values[at] = (TYPE)((const u16 *)items)[at];
    for (i64 at = 0; bytes > 4 && type == CPRIM_I32 && at < count; at++) values[at] = (TYPE)((const i32 *)items)[at];
    for (i64 at = 0; bytes > 4 && type == CPRIM_U32 && at < count; at++) values[at] = (TYPE)((const u32 *)items)[at];
    for (i64 at = 0; bytes > 8 && type == CPRIM_I64 && at < count; at++) values[at] = (TYPE)((const i64 *)items)[at];
    for (i64 at = 0; bytes > 8 && type == CPRIM_U64 && at < count; at++) values[at] = (TYPE)((const u64 *)items)[at];
#endif
}

static const struct loops NAMED(loops) = {NAMED(fold), NAMED(scan), NAMED(widen)};
#else
static const struct loops NAMED(loops) = {NAMED(fold), NAMED(scan), NULL};
#endif

#undef NUMBER
#undef TYPE
#undef NAMED
