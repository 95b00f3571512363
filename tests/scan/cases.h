/* Random cases of reductions, scans and runs, checked bit for bit against a plain loop. */
#ifndef CPRIM_TESTS_SCAN_CASES_H
#define CPRIM_TESTS_SCAN_CASES_H

#include "calls.h"
#include "cuda/tiled.h"
#include "random.h"

#include <cprim/cprim.h>

enum family { WHOLE, SEGMENTS, SCAN, BY_KEY, ENCODE, NON_TRIVIAL, FAMILIES };

/* What decides the kernel. */
struct variant {
    enum family family;
    cprim_type type, out_type; /* of the values */
    cprim_op op;
    cprim_type key_type;
    bool exclusive, wide_indices;

    /* If not 0, the operator is the user's, on spans of so many bytes: `type` is CPRIM_STRUCT or an integer. */
    size_t span_bytes, span_alignment;
};

struct variant random_variant(enum family family, struct random *random);
const struct tile_policy *policy_of(const struct variant *variant, int architecture, bool large);

/* Draws the data, the layout and the way of calling. Runs and segments are often a multiple of `stride` long. */
bool check_case(cprim_context *context, struct variant variant, int64_t count, int64_t stride, struct random *random);

/* The oracle. */

static inline bool is_real(cprim_type type) { return type >= CPRIM_F16 && type <= CPRIM_F64; }
static inline bool is_signed(cprim_type type) { return type < CPRIM_U8 || type == CPRIM_I128; }

size_t in_bytes(const struct variant *variant);
size_t out_bytes(const struct variant *variant);
cprim_struct struct_of(const struct variant *variant);

/* An operator that is not commutative, and aborts unless its operands are neighbouring stretches of real items. */
cprim_function span_function(const struct variant *variant, char declarations[512]);

/* Item `position`, such that the order of a sum or a product does not matter. `rarity` is that of special floats. */
void make_item(const struct variant *variant, int64_t position, int64_t rarity, struct random *random, void *item);

/* One of a few keys, some of which are equal though their bits differ. */
void make_key(cprim_type type, int number, struct random *random, void *key);
bool keys_equal(cprim_type type, const void *a, const void *b);

struct total {
    int64_t items, best;
    long double real;
    u128 integer;
    alignas(16) unsigned char bytes[CPRIM_MAX_STRUCT_BYTES];
};

void add_item(const struct variant *variant, struct total *total, const void *item);

/* The operator's identity if there are no items. */
void write_total(const struct variant *variant, const struct total *total, void *result);

#endif
