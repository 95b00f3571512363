#include "patterns.h"

#include "expect.h"

#include <math.h>

static double uniform(struct random *random) { return (double)((random_bits(random) >> 11) + 1) * 0x1p-53; }

static double normal(struct random *random) {
    const double radius = sqrt(-2 * log(uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

static uint64_t either_sign(struct row_source *row, uint64_t bits) {
    return one_in(row->random, 2) ? bits ^ top_bit(row->type) : bits;
}

/* Zero, one, the greatest value and the middle of the range, their neighbours, and all of those with the other sign. */
static uint64_t extreme_item(struct row_source *row) {
    const uint64_t centres[] = {0, encode_item(row->type, 1), encode_item(row->type, INFINITY), top_bit(row->type) / 2};
    const uint64_t centre = centres[random_below(row->random, COUNT_OF(centres))];
    return either_sign(row, centre + (uint64_t)random_between(row->random, -2, 2));
}

static uint64_t random_fraction(struct row_source *row) {
    const int bits = row->type->fraction_bits ? row->type->fraction_bits : row->type->bits / 2;
    const int dropped = 64 - bits + random_below(row->random, bits);
    return random_bits(row->random) >> dropped;
}

struct row_source start_row(struct random *random, cprim_type type, enum pattern pattern, int64_t length) {
    if (pattern == MIXED_PATTERNS) pattern = (enum pattern)random_below(random, MIXED_PATTERNS);
    struct row_source row = {.random = random, .type = item_type(type), .pattern = pattern, .length = length};
    row.scale = (int64_t)2 << random_below(random, 12);
    if (one_in(random, 2)) row.scale += random_between(random, 0, row.scale);
    row.some_item = one_in(random, 2) ? extreme_item(&row) : encode_item(row.type, normal(random));
    return row;
}

static double next_number(struct row_source *row) {
    struct random *const random = row->random;
    const double ramp = 14 * (double)row->position / (double)row->length - 7;
    switch (row->pattern) {
    case ASCENDING: return ramp;
    case DESCENDING: return -ramp;
    case MOSTLY_MINUS_INF: return one_in(random, 4 * row->scale) ? normal(random) : -INFINITY;
    case MOSTLY_PLUS_INF: return one_in(random, 4 * row->scale) ? normal(random) : INFINITY;
    case MOSTLY_ZERO: return one_in(random, 4 * row->scale) ? normal(random) : 0;
    case SIGNED_ZEROS: return copysign(one_in(random, 16 * row->scale), uniform(random) - 0.5);
    case WITHIN_ONE_PERCENT: return 1 + 0.001 * normal(random);
    case FEW_DISTINCT: return (double)random_between(random, -1, row->scale % 7) / 2;
    case RANDOM_WALK: return row->level += normal(random) / sqrt((double)row->length);
    case PERIODIC: return 4 * sin(2 * M_PI * (double)(row->position % row->scale) / (double)row->scale + 1);
    case CLUMPS:
        if (row->position % row->scale == 0) row->level = one_in(random, 16) ? copysign(5, normal(random)) : 0;
        return row->level + normal(random) / 2;
    default: return normal(random);
    }
}

static uint64_t next_bits(struct row_source *row) {
    switch (row->pattern) {
    case ALL_EQUAL: return row->some_item;
    case ADJACENT_BITS: return row->some_item + (uint64_t)random_between(row->random, -row->scale, row->scale);
    case DENORMALS: return either_sign(row, random_fraction(row));
    case EXTREMES: return extreme_item(row);
    case RANDOM_BITS: return random_bits(row->random);
    case NANS:
        if (one_in(row->random, row->scale / 64 + 1))
            return either_sign(row, encode_item(row->type, INFINITY) | random_fraction(row));
        break;
    default: break;
    }
    return encode_item(row->type, next_number(row));
}

uint64_t next_item(struct row_source *row) {
    const uint64_t bits = next_bits(row);
    row->position++;
    return bits;
}
