#include "pivots.h"

#include "guarded.h"
#include "reals.h"

#include <cprim/lu.h>

#include <math.h>

enum { ROWS = 3, ENTRIES = ROWS * ROWS, SCALINGS = 5 };

#define VAST 0x1p90 /* stands for its eighth power in f64 */

/* All nine entries are in the pattern, so the pivots come in the order of the rows. */
static const struct {
    int info;
    double matrix[ENTRIES];
} examples[] = {
    {0, {4, 1, 1, 1, 4, 1, 1, 1, 4}},
    {1, {0, 1, 0, 1, 1, 0, 0, 0, 1}},
    {2, {1, 1, 0, 1, 1, 0, 0, 0, 1}},
    {0, {1, 1, 0, 1, 0, 0, 0, 0, 1}},
    {3, {1, 0, 0, 0, 1, 1, 0, 1, 1}},
    {2, {49, 49, 0, 3, 3, 0, 0, 0, 1}},  /* singular, but rounding leaves a pivot that is not quite zero */
    {3, {49, 0, 49, 0, 1, 1, 3, -3, 0}}, /* the same, from two terms */
    {0, {1, 1, 0, 1, 1.0001, 0, 0, 0, 1}},
    {2, {1, 0, 0, 0, INFINITY, 0, 0, 0, 1}},
    {3, {4, 1, 1, 1, 4, 1, 1, 1, NAN}},
    {3, {1, 0, 0, 0, 1, 0, 0, 0, 1e-320}},

    /* Too small. */
    {1, {1e-20, 1, 0, 1, 1, 0, 0, 0, 1}},
    {1, {1e-20, 1, 0, 1, 0, 0, 0, 0, 1}},
    {2, {1, 0, 0, 0, 1e-10, 1, 0, 1, 1}},
    {1, {1e-20, 0, 1, 0, -1e-20, 1, 1, 1, 1}},  /* two whose damage cancels */
    {1, {1e-20, 0, 1, 1, 1, 0, 0, 1, 1}},       /* its damage returns by way of another row, */
    {1, {1e-20, 1, 0, 0, 1, 1, 1, 0, 1}},       /* in either order, */
    {1, {1e-20, 0, 1, 1, 1, 0, 0, 1e-14, 1}},   /* or faintly */
    {1, {1e-20, 1, 0, 1, 1, 1e20, 0, 0, 1}},    /* a large column does not hide it, */
    {1, {1e-10, 0, 1, 1, 1e10, 0, 0, 1e10, 1}}, /* nor does a large pivot on the way */

    /* Small or large, but harmless. */
    {0, {1e-20, 1, 0, 0, 1, 0, 0, 0, 1}},
    {0, {1, 0, 0, 0, 1, 0, 1, 1, 1e-20}},
    {0, {1, 1, 0, 1, 1e-20, 0, 0, 0, 1}},
    {0, {4e-15, 1e-15, 1e-15, 1e15, 4e15, 1e15, 1, 1, 4}},
    {0, {1e-15, 1e-15, 0, 1e15, 0, 0, 0, 0, 1}},
    {0, {4e-15, 1e15, 1, 1e-15, 4e15, 1, 1e-15, 1e15, 4}},
    {0, {2e-3, 0, -1e9, -1e-3, 1e-3, 0, 0, -1e-4, 1e9}}, /* a short-lived species feeds two slow ones */
    {0, {1e-20, 0, 1, 1, 1, 1, 0, 0, 1}},                /* the same, with each row scaled to 1 */

    /* Rows whose ratio is past the range of the type, in either order, and within it. */
    {1, {VAST, 0, VAST, 1 / VAST, 1 / VAST, 0, 0, 0, 1}},
    {1, {1 / VAST, 1 / VAST, 0, VAST, 0, 0, 0, 0, 1}},
    {0, {VAST, VAST, 0, 1, 0, 0, 0, 0, VAST}},
    {2, {VAST, VAST, 0, 0, 0, 0, 0, 0, 1}},
};

/* The first copy of an example is as it stands. The others have their rows scaled, unless they test the range. */
static void fill_system(void *values, cprim_type type, size_t system, struct random *random) {
    const double *const matrix = examples[system / SCALINGS].matrix;
    const bool at_the_limits = matrix[0] == VAST || matrix[0] == 1 / VAST || matrix[ENTRIES - 1] == 1e-320;
    const int orders = system % SCALINGS == 0 || at_the_limits ? 0 : type == CPRIM_F64 ? 200 : 14;
    for (int row = 0; row < ROWS; row++) {
        const int exponent = (int)random_between(random, -orders, orders);
        for (int at = row * ROWS; at < (row + 1) * ROWS; at++) {
            const bool is_vast = matrix[at] == VAST || matrix[at] == 1 / VAST;
            const double value = ldexp(is_vast && type == CPRIM_F64 ? pow(matrix[at], 8) : matrix[at], exponent);
            set_real(values, type, system * ENTRIES + at, value);
        }
    }
}

void check_pivots(cprim_context *context, cprim_type type) {
    const int32_t indptr[] = {0, 3, 6, 9}, indices[] = {0, 1, 2, 0, 1, 2, 0, 1, 2};
    cprim_lu *lu = nullptr;
    EXPECT_OK(cprim_lu_analyse(context, &(cprim_lu_pattern){.rows = ROWS, .indptr.i32 = indptr, .indices.i32 = indices},
                               &lu));
    struct random random = {1};
    const size_t systems = SCALINGS * COUNT_OF(examples), bytes = systems * cprim_type_size(type);
    const struct guarded values = make_guarded(context, bytes * ENTRIES, 0, &random),
                         factors = make_guarded(context, bytes * cprim_lu_factor_size(lu), 0, &random);
    const struct guarded info = make_guarded(context, systems * sizeof(int32_t), 0, &random);
    for (size_t system = 0; system < systems; system++) fill_system(values.host, type, system, &random);
    upload(&values);
    upload(&info);

    cprim_lu_args args = {
        .lu = lu, .type = type, .systems = systems, .values = values.data, .factors = factors.data, .info = info.data};
    EXPECT_OK(cprim_lu_factor(context, &args));
    for (size_t system = 0; system < systems; system++)
        ((int32_t *)info.host)[system] = examples[system / SCALINGS].info;
    EXPECT(matches_host(&info, "info"));

    args.growth_limit = INFINITY;
    EXPECT_OK(cprim_lu_factor(context, &args));
    download(&info);
    for (size_t system = 0; system < systems; system++)
        EXPECT((((int32_t *)info.host)[system] == 1) == (examples[system / SCALINGS].matrix[0] == 0));

    free_guarded(&values);
    free_guarded(&factors);
    free_guarded(&info);
    cprim_lu_destroy(lu);
}
