#include "cases.h"

#include "guarded.h"
#include "reals.h"

#include <math.h>
#include <string.h>

enum { VALUES, FACTORS, B, X, ALPHAS, MASS, INFO, ARRAYS };
static const double alpha = 8, beta = -0.5;

struct batch {
    struct lu_case given;
    const struct pattern *pattern;
    int64_t *slots, factor_size;
    struct guarded arrays[ARRAYS];
    double *matrices, *shifts, *sides; /* system by system: beta * A, what is added to its diagonal, and b */
    int *failing_rows;                 /* from 1 */
};

static double uniform(struct random *random) { return (double)random_between(random, -(1 << 20), 1 << 20) / (1 << 20); }

static int64_t place(const struct batch *batch, int system, int64_t size, int64_t index) {
    const int width = batch->given.width;
    return (system / width * size + index) * width + system % width;
}

static double get(const struct batch *batch, int array, int64_t at) {
    return real_at(batch->arrays[array].host, batch->given.type, (size_t)at);
}

/* Returns the value as it was stored. */
static double set(const struct batch *batch, int array, int64_t at, double value) {
    set_real(batch->arrays[array].host, batch->given.type, (size_t)at, value);
    return get(batch, array, at);
}

static int input_array(const struct batch *batch) { return batch->given.placing == IN_PLACE ? FACTORS : VALUES; }

static double set_entry(const struct batch *batch, int system, int entry, double value) {
    const double scale = batch->given.shift ? beta : 1;
    const int64_t at = batch->given.placing ? place(batch, system, batch->factor_size, batch->slots[entry])
                                            : place(batch, system, batch->pattern->entries, entry);
    return batch->matrices[(int64_t)system * batch->pattern->entries + entry] =
               scale * set(batch, input_array(batch), at, value / scale);
}

/* A stiff system has scaled rows, a solution of all ones, and large columns that pass over every other row. Most such
 * systems are in doubt, and need refining. */
static bool is_stiff(int system) { return system % 7 == 4; }

static double stiff_scale(const struct batch *batch, int system, int row, int column) {
    const bool is_large = column % 3 == 2 && (row % 2 == 0 || row == column);
    return !is_stiff(system) || is_large ? 1 : batch->given.type == CPRIM_F64 ? 0x1p-70 : 0x1p-24;
}

/* The row is diagonally dominant, unless it is the failing one. That has NaN on its diagonal, or nothing but zeros. */
static void fill_row(const struct batch *batch, int system, int row, double scale, struct random *random) {
    const struct pattern *const pattern = batch->pattern;
    const int first = pattern->indptr[row], count = pattern->indptr[row + 1] - first;
    const double shift = batch->given.shift == ALPHAS_AND_MASS ? get(batch, ALPHAS, system) * get(batch, MASS, row)
                         : batch->given.shift                  ? alpha
                                                               : 0;
    bool has_diagonal = false;
    for (int entry = first; entry < first + count; entry++) has_diagonal |= pattern->indices[entry] == row;
    const bool fails =
        has_diagonal && !batch->failing_rows[system] && system % 5 == 3 && one_in(random, pattern->rows - row);
    const bool vanishes = fails && shift == 0 && one_in(random, 2);
    if (fails) batch->failing_rows[system] = row + 1;
    if (!has_diagonal) scale = 1;
    if (vanishes) scale = 0;

    double sum = shift;
    for (int entry = first; entry < first + count; entry++) {
        const int column = pattern->indices[entry];
        const double diagonal = fails && !vanishes ? NAN : 2 + uniform(random) / 2;
        const double value = column == row ? diagonal : uniform(random) / count;
        sum += set_entry(batch, system, entry, scale * stiff_scale(batch, system, row, column) * value);
    }
    batch->shifts[(int64_t)system * pattern->rows + row] = shift;
    for (int side = 0; side < batch->given.sides; side++) {
        const int64_t size = batch->given.sides * pattern->rows, index = side * pattern->rows + row;
        batch->sides[system * size + index] =
            set(batch, batch->given.x_in_place ? X : B, place(batch, system, size, index),
                is_stiff(system) && side != 1 ? sum : scale * uniform(random));
    }
}

static void fill(const struct batch *batch, struct random *random) {
    const struct pattern *const pattern = batch->pattern;
    for (int row = 0; row < pattern->rows; row++) {
        set(batch, MASS, row, 1 + row % 3);
        for (int entry = pattern->indptr[row]; entry < pattern->indptr[row + 1]; entry++)
            if (pattern->indices[entry] == row && row % 4 == 0) set(batch, MASS, row, 0);
    }
    for (int system = 0; system < batch->given.systems; system++) {
        const int binary_orders = system % 7 != 2 && !is_stiff(system) ? 0 : batch->given.type == CPRIM_F64 ? 100 : 24;
        set(batch, ALPHAS, system, 2 + system % 11);
        for (int row = 0; row < pattern->rows; row++)
            fill_row(batch, system, row, ldexp(1, (int)random_between(random, -binary_orders, binary_orders)), random);
    }
}

static void allocate(cprim_context *context, struct batch *batch, struct random *random) {
    const struct lu_case given = batch->given;
    const int64_t padded = (given.systems + given.width - 1) / given.width * given.width, rows = batch->pattern->rows;
    const int64_t counts[ARRAYS] = {padded * (given.placing ? batch->factor_size : batch->pattern->entries),
                                    padded * batch->factor_size,
                                    padded * given.sides * rows,
                                    padded * given.sides * rows,
                                    given.systems,
                                    rows,
                                    given.systems};
    for (int array = 0; array < ARRAYS; array++) {
        const size_t bytes = array == INFO ? sizeof(int32_t) : cprim_type_size(given.type);
        batch->arrays[array] = make_guarded(context, (size_t)counts[array] * bytes, given.misaligned * bytes, random);
    }
    batch->matrices = zeroed(padded * batch->pattern->entries, sizeof(double));
    batch->shifts = zeroed(padded * rows, sizeof(double));
    batch->sides = zeroed(counts[B], sizeof(double));
    batch->failing_rows = zeroed(padded, sizeof(int));
}

static void call(cprim_context *context, const cprim_lu *lu, const struct batch *batch) {
    const struct lu_case given = batch->given;
    const struct guarded *const arrays = batch->arrays;
    cprim_lu_args args = {.lu = lu,
                          .type = given.type,
                          .systems = given.systems,
                          .width = given.width,
                          .values = arrays[input_array(batch)].data,
                          .assembled = given.placing != IN_CALLERS_ORDER,
                          .factors = given.calls == FUSED_WITHOUT_FACTORS ? nullptr : arrays[FACTORS].data,
                          .alpha = given.shift == ONE_ALPHA ? alpha : 0,
                          .alphas = given.shift == ALPHAS_AND_MASS ? arrays[ALPHAS].data : nullptr,
                          .mass = given.shift == ALPHAS_AND_MASS ? arrays[MASS].data : nullptr,
                          .beta = given.shift ? beta : 0,
                          .has_beta = given.shift != UNSHIFTED,
                          .info = arrays[INFO].data,
                          .sides = given.sides,
                          .b = arrays[given.x_in_place ? X : B].data,
                          .x = arrays[X].data};
    const bool overwrites = given.placing == IN_PLACE || given.x_in_place;
    const enum way way = overwrites && given.way == IN_GRAPH_TWICE ? IN_GRAPH : given.way;
    if (given.calls == SEPARATELY) {
        EXPECT_OK(make_call(context, CALL(cprim_lu_factor, &args), way));
        EXPECT_OK(make_call(context, CALL(cprim_lu_solve, &args), way));
    } else {
        EXPECT_OK(make_call(context, CALL(cprim_lu_factor_solve, &args), way));
    }
}

/* Downloads an output, and expects the padding of its last group to be as it was. */
static void download_systems(const struct batch *batch, int array, int64_t size) {
    const struct guarded *const output = &batch->arrays[array];
    const size_t bytes = cprim_type_size(batch->given.type);
    char *const before = memcpy(zeroed((int64_t)output->bytes, 1), output->host, output->bytes);
    download(output);
    for (int system = batch->given.systems; system % batch->given.width; system++)
        for (int64_t index = 0; index < size; index++) {
            const size_t at = (size_t)place(batch, system, size, index) * bytes;
            EXPECT(memcmp(before + at, (char *)output->host + at, bytes) == 0);
        }
    free(before);
}

static uint64_t check_solution(const struct batch *batch, int system, int side, uint64_t digest) {
    const struct pattern *const pattern = batch->pattern;
    const int64_t size = batch->given.sides * pattern->rows, first = side * pattern->rows;
    double largest = 0;
    for (int row = 0; row < pattern->rows; row++) {
        const double x = get(batch, X, place(batch, system, size, first + row));
        EXPECT(batch->failing_rows[system] ? isnan(x) : isfinite(x));
        largest = fmax(largest, fabs(x));
    }
    for (int row = 0; row < pattern->rows && !batch->failing_rows[system]; row++) {
        const double x = get(batch, X, place(batch, system, size, first + row));
        const double shift = batch->shifts[(int64_t)system * pattern->rows + row];
        long double residual = batch->sides[system * size + first + row] - (long double)shift * x, norm = shift;
        for (int entry = pattern->indptr[row]; entry < pattern->indptr[row + 1]; entry++) {
            const long double value = batch->matrices[(int64_t)system * pattern->entries + entry];
            residual -= value * get(batch, X, place(batch, system, size, first + pattern->indices[entry]));
            norm += fabsl(value);
        }
        const double epsilon = batch->given.type == CPRIM_F64 ? 0x1p-52 : 0x1p-23;
        const double growth_limit = batch->given.type == CPRIM_F64 ? 0x1p26 : 0x1p12;
        const double tolerance = (is_stiff(system) ? growth_limit : 4 + sqrt(pattern->rows)) * epsilon;
        EXPECT(fabsl(residual) <= tolerance * norm * largest);
        uint64_t bits = 0;
        memcpy(&bits, &x, sizeof bits);
        digest = random_bits(&(struct random){digest ^ bits});
    }
    return digest;
}

uint64_t check_case(cprim_context *context, const cprim_lu *lu, const struct pattern *pattern, struct lu_case given,
                    uint64_t seed) {
    struct batch batch = {.given = given,
                          .pattern = pattern,
                          .slots = zeroed(pattern->entries, sizeof(int64_t)),
                          .factor_size = cprim_lu_factor_size(lu)};
    EXPECT_OK(cprim_lu_slots(lu, batch.slots));
    allocate(context, &batch, &(struct random){~seed});
    fill(&batch, &(struct random){seed});
    for (int array = 0; array < ARRAYS; array++) upload(&batch.arrays[array]);

    call(context, lu, &batch);

    if (given.calls != FUSED_WITHOUT_FACTORS) download_systems(&batch, FACTORS, batch.factor_size);
    download_systems(&batch, X, given.sides * pattern->rows);
    memcpy(batch.arrays[INFO].host, batch.failing_rows, batch.arrays[INFO].bytes);
    static const char *const names[ARRAYS] = {"values", "factors", "b", "x", "alphas", "mass", "info"};
    for (int array = 0; array < ARRAYS; array++) EXPECT(matches_host(&batch.arrays[array], names[array]));
    uint64_t digest = 0;
    for (int system = 0; system < given.systems; system++)
        for (int side = 0; side < given.sides; side++) digest = check_solution(&batch, system, side, digest);

    for (int array = 0; array < ARRAYS; array++) free_guarded(&batch.arrays[array]);
    void *const owned[] = {batch.slots, batch.matrices, batch.shifts, batch.sides, batch.failing_rows};
    for (size_t at = 0; at < COUNT_OF(owned); at++) free(owned[at]);
    return digest;
}
