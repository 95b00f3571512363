/* Inputs for sorts and merges, and checks of their results against a plain stable sort. */
#ifndef CPRIM_TESTS_SORT_CASES_H
#define CPRIM_TESTS_SORT_CASES_H

#include "calls.h"
#include "guarded.h"

static inline bool is_gpu(cprim_context *context) {
    cprim_info info;
    EXPECT_OK(cprim_context_info(context, &info));
    return info.architecture > 0;
}

/* "cpu" or "gpu". */
cprim_context *open_device(const char *name);

/* Any that suits the context and the call. */
enum way draw_way(cprim_context *context, bool in_place, struct random *random);

enum key_pattern {
    ANY_BITS,
    NORMAL,
    SPECIALS, /* zeros, infinities and NaNs of both signs, or the ends of an integer's range */
    ASCENDING,
    DESCENDING,
    ALL_EQUAL,
    FEW_DISTINCT,
    MANY_REPEATS,
    NARROW,
    POWERS, /* of every size, so that each split leaves most keys together */
    HEAVY_HITTER,
    ZIPF,          /* the r-th most frequent has a share of 1 / r, and they lie anywhere */
    OUTLIERS,      /* too rare for a sample to find */
    NESTED,        /* ever tighter clusters around one key */
    STAIRS,        /* a crowd, from which a few keys part at each bit */
    RUNS,          /* a few that ascend, or that descend; the last may be very short */
    NEARLY_SORTED, /* or reversed, with ties, and with keys that are a little or far out of place */
    EVEN,          /* more so than chance would make them, and in no order */
    HEAVY_TAILS,   /* as of a Cauchy distribution, on one side or on both */
    MASKED,        /* small normal ones, and some or nearly all infinite */
    KEY_PATTERNS
};

/* For types of up to 64 bits. */
void fill_keys(void *keys, cprim_type type, int64_t count, enum key_pattern pattern, struct random *random);

/* Sorts the positions by `compare`, and by themselves where that gives 0. */
void sort_positions(int64_t *positions, int64_t count, int (*compare)(int64_t a, int64_t b, const void *data),
                    const void *data);

/* An input and its output, which is the same array if `in_place`. Items of no bytes have neither. */
struct column {
    struct guarded input, output;
    size_t item_bytes;
};

struct column make_column(cprim_context *context, int64_t count, size_t item_bytes, size_t alignment, bool in_place,
                          struct random *random);

/* Whether the output holds the input's items from these positions, and all else is untouched. It frees the column. */
bool check_column(const struct column *column, const int64_t *positions, const char *name);

enum payload { KEYS_ALONE, VALUES, NARROW_INDICES, WIDE_INDICES };
enum lengths { WHOLE, ROWS, UP_TO_LONGEST, ANY_MIX, WITH_LOOSE_ENDS };

/* What decides which kernels a sort needs. */
struct sort_variant {
    cprim_type type;
    enum payload payload;
    int value_bytes, value_alignment;
    bool descending, bit_range, drops_keys; /* always; others do now and then */
};

struct sort_case {
    struct sort_variant variant;
    int64_t count;
    enum key_pattern pattern;
    enum lengths lengths;
    int64_t longest; /* the length of a row, or the most for a segment */
};

/* All else about the call is drawn at random. */
void check_sort(cprim_context *context, struct sort_case test, struct random *random);

#endif
