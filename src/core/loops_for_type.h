/* The loops of loops.c for one type of value. Define TYPE and NAMED(name), and one of INTEGER, REAL (as the integer
 * of its size) and HALF (as its format). Only unsigned integers and reals have ARITHMETIC: the others are here for
 * their order. SPACED marks those that are wide enough to be summed where they lie at a stride. */

#ifdef REAL
#define FLAGS REAL
#define EITHER_IS_NAN(a, b) (isunordered(a, b) ? ~(FLAGS)0 : 0)
#else
#define FLAGS TYPE
#define EITHER_IS_NAN(a, b) 0
#endif

#ifdef HALF
/* Rises towards what `op` prefers. */
HOT int16_t NAMED(rank)(u32 op, u16 half) {
    const int16_t size = (int16_t)(half & INT16_MAX);
    /* Each has all bits or none, since branches would not be vectorised. */
    const int16_t negates = (int16_t)((int16_t)(op == OP_MAX ? half : ~half) >> 15);
    const int16_t is_nan = (int16_t)((int16_t)((int16_t)HALF - size) >> 15);
    return (int16_t)((((size ^ negates) - negates) & ~is_nan) | (INT16_MAX & is_nan));
}
#endif

HOT TYPE NAMED(combine)(u32 op, TYPE a, TYPE b) {
#ifdef ARITHMETIC
    if (op == OP_SUM) return (TYPE)(a + b);
    if (op == OP_PRODUCT) return (TYPE)(1U * a * b);
#ifdef INTEGER
    if (op >= OP_AND) return (TYPE)(op == OP_AND ? a & b : op == OP_OR ? a | b : a ^ b);
#endif
#endif
#ifdef HALF
    const bool stays = NAMED(rank)(op, a) >= NAMED(rank)(op, b);
#elif defined(REAL)
    const bool stays = (op == OP_MIN ? a <= b : a >= b) | (isnan(a) != 0);
#else
    const bool stays = op == OP_MIN ? a <= b : a >= b;
#endif
    return stays ? a : b;
}

HOT TYPE NAMED(fold_in_order)(u32 op, const TYPE *values, i64 count) {
    TYPE value = values[0];
#ifdef INTEGER
    if (sizeof value == 1 && count > FOLD_VECTOR_ITEMS) {
        for (i64 at = 1; at < count; at++) value = NAMED(combine)(op, value, values[at]);
        return value;
    }
#endif
    for (i64 at = 1; at < count; at++) {
        __asm__ volatile(""); /* not vectorised: that takes more branches, which short runs cannot predict */
        value = NAMED(combine)(op, value, values[at]);
    }
    return value;
}

HOT bool NAMED(matches)(TYPE item, TYPE value) {
#ifdef HALF
    return NAMED(rank)(OP_MAX, item) == NAMED(rank)(OP_MAX, value);
#elif defined(REAL)
    return !islessgreater(item, value) & ((isnan(item) != 0) == (isnan(value) != 0));
#else
    return item == value;
#endif
}

HOT i64 NAMED(skip_to)(const TYPE *values, i64 at, i64 count, TYPE value, int step) {
    for (; at + step <= count; at += step) {
        FLAGS found = 0;
#pragma omp simd reduction(| : found)
        for (int lane = 0; lane < step; lane++) found |= NAMED(matches)(values[at + lane], value) ? ~(FLAGS)0 : 0;
        if (found) break;
    }
    return at;
}

VECTORISED static i64 NAMED(find)(const void *items, i64 count, const void *wanted) {
    const TYPE *const values = items, value = *(const TYPE *)wanted;
    if (sizeof value == 1) return (const TYPE *)memchr(values, (u8)value, (size_t)count) - values;
    i64 at = NAMED(skip_to)(values, 0, count, value, FIND_BYTES / sizeof value);
    at = NAMED(skip_to)(values, at, count, value, FIND_LAST_BYTES / sizeof value);
    while (at + 1 < count && !NAMED(matches)(values[at], value)) at++;
    return at;
}

#ifdef HALF
HOT TYPE NAMED(fold_one)(u32 op, const TYPE *values, i64 count) {
    if (count < FOLD_LANE_BYTES / (i64)sizeof(TYPE)) return NAMED(fold_in_order)(op, values, count);
    int16_t best = INT16_MIN;
    for (i64 at = 0; at < count; at++) {
        const int16_t rank = NAMED(rank)(op, values[at]);
        best = (int16_t)(rank > best ? rank : best);
    }
    const TYPE value = (TYPE)(abs(best) | ((best < 0) == (op == OP_MAX) ? INT16_MAX + 1 : 0));
    return best == 0 || best == INT16_MAX ? values[NAMED(find)(values, count, &value)] : value;
}
#else
/* One instruction, but a minimum or maximum may lose a NaN. */
HOT TYPE NAMED(combine_numbers)(u32 op, TYPE a, TYPE b) {
    if (op == OP_MIN) return a < b ? a : b;
    if (op == OP_MAX) return a > b ? a : b;
    return NAMED(combine)(op, a, b);
}

HOT TYPE NAMED(fold_one)(u32 op, const TYPE *values, i64 count) {
    enum { LANES = FOLD_LANE_BYTES / sizeof(TYPE) };
    if (count < LANES) return NAMED(fold_in_order)(op, values, count);
    TYPE lanes[LANES];
    FLAGS nans[LANES];
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++) {
        lanes[lane] = values[lane];
        nans[lane] = EITHER_IS_NAN(values[lane], values[lane]);
    }
    /* An item may be compared twice, so the other loads can start on a cache line, and the last can reach back. */
    const bool overlaps = op == OP_MIN || op == OP_MAX;
    i64 at = LANES - (overlaps ? (i64)((uintptr_t)values % FOLD_LINE_BYTES / sizeof(TYPE)) : 0);
    for (; at + 2 * (i64)LANES <= count; at += 2 * (i64)LANES)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const TYPE a = values[at + lane], b = values[at + LANES + lane];
            lanes[lane] = overlaps ? NAMED(combine_numbers)(op, lanes[lane], NAMED(combine_numbers)(op, a, b))
                                   : NAMED(combine)(op, NAMED(combine)(op, lanes[lane], a), b);
            nans[lane] |= EITHER_IS_NAN(a, b);
        }
    for (; at + (overlaps ? 1 : LANES) <= count; at += LANES) {
        at = min_i64(at, count - LANES);
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = NAMED(combine_numbers)(op, lanes[lane], values[at + lane]);
            nans[lane] |= EITHER_IS_NAN(values[at + lane], values[at + lane]);
        }
    }
#pragma GCC unroll 8
    for (int half = LANES / 2; half; half /= 2)
#pragma omp simd
        for (int lane = 0; lane < half; lane++) {
            lanes[lane] = NAMED(combine_numbers)(op, lanes[lane], lanes[lane + half]);
            nans[lane] |= nans[lane + half];
        }
    TYPE value = lanes[0];
#ifdef REAL
    if (op > OP_PRODUCT && (nans[0] || value == 0)) /* the first NaN or zero has the right bits */
        value = values[NAMED(find)(values, at, &(TYPE){nans[0] ? NAN : 0})];
#endif
    return at < count ? NAMED(combine)(op, value, NAMED(fold_in_order)(op, values + at, count - at)) : value;
}
#endif

HOT void NAMED(fold_by)(u32 op, const TYPE *values, const i64 *bounds, i64 count, TYPE *results) {
    for (i64 at = 0; at < count; at++)
        results[at] = NAMED(fold_one)(op, values + bounds[at], bounds[at + 1] - bounds[at]);
}

HOT TYPE NAMED(scan_by)(u32 op, const TYPE *values, TYPE *results, i64 count, bool exclusive, TYPE carry) {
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
    if (type == CPRIM_F16) {
        float floats[WIDEN_BYTES / sizeof(TYPE)];
        const bool is_final = _Generic((TYPE)0, float: true, default: false);
        cprim_widen_f16(items, count, is_final ? widened : floats);
        for (i64 at = 0; !is_final && at < count; at++) values[at] = floats[at];
    }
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
#endif

#ifdef REAL
VECTORISED static void NAMED(combine_each)(const struct operation *operation, void *restrict totals, const void *values,
                                           i64 count) {
    const u32 op = operation->op == OP_SUM ? OP_SUM : OP_PRODUCT;
    for (i64 at = 0; at < count; at++)
        ((TYPE *)totals)[at] = NAMED(combine)(op, ((TYPE *)totals)[at], ((const TYPE *)values)[at]);
}
#endif

#ifdef SPACED
HOT void NAMED(fill_lanes_by)(u32 op, const TYPE *values, i64 stride, i64 rounds, void *lanes) {
    typedef TYPE vector [[gnu::vector_size(GATHER_VECTOR_BYTES)]];
    enum { SIDE = sizeof(vector) / sizeof(TYPE), VECTORS = FOLD_LANE_BYTES / sizeof(vector) };
    vector totals[VECTORS];
    for (int at = 0; at < VECTORS; at++) totals[at] = op == OP_SUM ? -(vector){} : (vector){} + 1;
    uintptr_t next = (uintptr_t)values;
    for (const uintptr_t step = stride * sizeof(TYPE); rounds > 0; rounds--)
#pragma GCC unroll 8
        for (int at = 0; at < VECTORS; at++) {
            vector items = {};
            if (at * SIDE % GATHER_FETCH_ITEMS == 0) __builtin_prefetch((void *)(next + GATHER_AHEAD_ITEMS * step));
            for (int lane = 0; lane < SIDE; lane++) items[lane] = *(const TYPE *)(next + lane * step);
            totals[at] = op == OP_SUM ? totals[at] + items : totals[at] * items;
            next += SIDE * step;
            __asm__("" : "+r"(next)); /* or each lane would get an offset, and they would not fit the registers */
        }
    memcpy(lanes, totals, sizeof totals);
}

VECTORISED static void NAMED(fill_lanes)(const struct operation *operation, const void *values, i64 stride, i64 rounds,
                                         void *lanes) {
    if (operation->op == OP_SUM)
        NAMED(fill_lanes_by)(OP_SUM, values, stride, rounds, lanes);
    else
        NAMED(fill_lanes_by)(OP_PRODUCT, values, stride, rounds, lanes);
}
#endif

static const struct loops NAMED(loops) = {
    .fold = NAMED(fold),
    .scan = NAMED(scan),
    .find = NAMED(find),
#ifdef ARITHMETIC
    .widen = NAMED(widen),
#endif
#ifdef REAL
    .combine_each = NAMED(combine_each),
#endif
#ifdef SPACED
    .fill_lanes = NAMED(fill_lanes),
#endif
};

#undef FLAGS
#undef EITHER_IS_NAN
#undef TYPE
#undef NAMED
