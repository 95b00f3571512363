/* The items of a test row. */
#ifndef CPRIM_TESTS_PATTERNS_H
#define CPRIM_TESTS_PATTERNS_H

#include "items.h"
#include "random.h"
#include "topk_cases.h"

struct row_source {
    struct random *random;
    const struct item_type *type;
    enum pattern pattern;
    int64_t length, position;
    int64_t scale;      /* this row's period, rarity or number of distinct values */
    uint64_t some_item; /* the same for the whole row */
    double level;       /* of a walk or a clump */
};

struct row_source start_row(struct random *random, cprim_type type, enum pattern pattern, int64_t length);

/* Bits above the type's width mean nothing. */
uint64_t next_item(struct row_source *row);

#endif
