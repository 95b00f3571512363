/* A leaf of cprim_fold deals its items out to lanes. Here each row of a strip has such lanes, and they lie in memory as
 * the matrix does, so a column is added to them with plain vectors. A row's leaves start at columns of its own. */
#include "reduce/columns_cpu.h"

#include "core/loops.h"
#include "tuning/fold_cpu.h"

#include <stdlib.h>
#include <string.h>

struct matrix {
    const struct operation *operation;
    const struct loops *loops;
    const char *data;
    i64 bytes, rows, columns, stride;
    i64 lanes, leaf; /* in items */
    char *leaves;    /* the value of each whole one */
};

/* It finds the leaves that start in so many rows from `row` on, at the columns from `first` up to `end`. */
struct strip {
    i64 row, rows, first, end;
    char *lanes; /* by column and then by row */
};

struct start {
    i64 column, row; /* of a row's first leaf in a strip */
};

static int by_column(const void *one, const void *other) {
    return (int)(((const struct start *)one)->column - ((const struct start *)other)->column);
}

/* Past its last column, a row goes on with the next rows. */
static void add_columns(const struct matrix *matrix, const struct strip *strip, i64 first, i64 end) {
    for (i64 column = first, step = 1; column < end; column += step) {
        const i64 wraps = column / matrix->columns;
        const i64 lane = column & (matrix->lanes - 1), row = strip->row + wraps;
        const i64 real = column - wraps * matrix->columns, rows = min_i64(strip->rows, matrix->rows - row);
        if (matrix->stride == strip->rows) /* then columns follow each other as lanes do */
            step = min_i64(min_i64(end - column, matrix->lanes - lane), matrix->columns - real);
        matrix->loops->combine_each(matrix->operation, strip->lanes + lane * strip->rows * matrix->bytes,
                                    matrix->data + (row + real * matrix->stride) * matrix->bytes,
                                    (step - 1) * strip->rows + rows);
    }
}

/* Ends the row's leaf before `column`, if it has one, and clears its lanes. */
static void turn_leaf(const struct matrix *matrix, const struct strip *strip, i64 row, i64 column) {
    const i64 bytes = matrix->bytes, position = (strip->row + row) * matrix->columns + column;
    const double neutral = matrix->operation->op == OP_SUM ? -0.0 : 1;
    alignas(FOLD_LINE_BYTES) union {
        float f32[FOLD_LANE_BYTES / sizeof(float)];
        double f64[FOLD_LANE_BYTES / sizeof(double)];
    } lanes;
    for (i64 lane = 0; lane < matrix->lanes; lane++) {
        const i64 at = ((column + lane) & (matrix->lanes - 1)) * strip->rows + row;
        if (bytes == sizeof(float)) {
            lanes.f32[lane] = ((float *)strip->lanes)[at];
            ((float *)strip->lanes)[at] = (float)neutral;
        } else {
            lanes.f64[lane] = ((double *)strip->lanes)[at];
            ((double *)strip->lanes)[at] = neutral;
        }
    }
    if (column - matrix->leaf >= strip->first && position <= matrix->rows * matrix->columns)
        matrix->loops->fold(matrix->operation, &lanes, (i64[]){0, matrix->lanes}, 1,
                            matrix->leaves + (position / matrix->leaf - 1) * bytes);
}

static void fold_strip(const struct matrix *matrix, struct strip strip, struct start *starts) {
    for (i64 row = 0; row < strip.rows; row++) {
        const i64 position = (strip.row + row) * matrix->columns + strip.first;
        starts[row] = (struct start){strip.first + (-position & (matrix->leaf - 1)), row};
    }
    qsort(starts, (size_t)strip.rows, sizeof *starts, by_column);
    for (i64 done = starts[0].column, passed = 0;; passed += matrix->leaf)
        for (const struct start *start = starts; start < starts + strip.rows; start++) {
            const i64 column = start->column + passed;
            if (column - matrix->leaf >= strip.end) return;
            add_columns(matrix, &strip, done, column);
            turn_leaf(matrix, &strip, start->row, column);
            done = column;
        }
}

/* Returns false if memory ran out. */
static bool try_strip(const struct matrix *matrix, struct strip strip) {
    const size_t bytes = (size_t)strip.rows * FOLD_LANE_BYTES;
    struct start *const starts = malloc((size_t)strip.rows * sizeof *starts);
    strip.lanes = aligned_alloc(FOLD_LINE_BYTES, bytes);
    const bool has_room = starts && strip.lanes;
    if (has_room) {
        memset(strip.lanes, 0, bytes);
        fold_strip(matrix, strip, starts);
    }
    free(starts);
    free(strip.lanes);
    return has_room;
}

static void join_leaves(const struct matrix *matrix, const struct strided *items, i64 first, i64 end,
                        struct partial *partial) {
    if (end - first < matrix->leaf) {
        cprim_fold_strided(matrix->operation, items, first, end, partial);
    } else if (end - first == matrix->leaf) {
        cprim_fold(matrix->operation, matrix->leaves, first / matrix->leaf, end / matrix->leaf, partial);
    } else {
        const i64 middle = cprim_fold_middle(matrix->operation, first, end);
        struct partial later;
        join_leaves(matrix, items, first, middle, partial);
        join_leaves(matrix, items, middle, end, &later);
        cprim_append(matrix->operation, partial, &later);
    }
}

bool cprim_fold_by_columns(const struct operation *operation, const struct strided *items, int threads,
                           struct partial *total) {
    const i64 bytes = items->bytes, leaf = FOLD_LEAF_BYTES / bytes;
    if (!cprim_is_plain_arithmetic(operation) || cprim_is_exact(operation) || items->rank != 2 ||
        items->axes[0].stride != 1 || items->axes[1].size < leaf / FOLD_LEAF_ROWS)
        return false;
    const i64 rows = items->axes[0].size, columns = items->axes[1].size;
    if (columns < leaf && rows * columns * bytes > FOLD_CACHED_BYTES) return false;
    const struct matrix matrix = {operation,
                                  cprim_arithmetic_loops[operation->in.type],
                                  items->data,
                                  bytes,
                                  rows,
                                  columns,
                                  items->axes[1].stride,
                                  FOLD_LANE_BYTES / bytes,
                                  leaf,
                                  malloc((size_t)(rows * columns / leaf * bytes))};
    if (!matrix.leaves) return false;
    const i64 height = clamp_i64(divide_up(rows, threads), FOLD_MIN_STRIP_ROWS, FOLD_MAX_STRIP_ROWS);
    const i64 strips = 1 + (rows - 1) / height, cuts = 1 + (threads - 1) / strips, width = divide_up(columns, cuts);
    bool done = true;
#pragma omp parallel for schedule(static) num_threads(threads) if (threads > 1) reduction(&& : done)
    for (i64 number = 0; number < strips * cuts; number++) {
        const i64 row = number / cuts * height, first = number % cuts * width;
        done = done && try_strip(&matrix, (struct strip){row, min_i64(rows - row, height), first,
                                                         min_i64(first + width, columns), nullptr});
    }
    if (done) join_leaves(&matrix, items, 0, rows * columns, total);
    free(matrix.leaves);
    return done;
}
