/* The public calls that analyse a pattern and ask about the result. */
#include "lu/lu.h"

#include "core/arguments.h"
#include "cuda/gpu.h"

#include <stdlib.h>

struct given_pattern {
    i64 rows, base;
    struct int_array indptr, indices;
};

static cprim_status check_on_host(const char *name, struct int_array array, i64 count) {
    struct buffers buffers = {};
    return cprim_add_buffer(&buffers, name, array.data, int_bytes(array.wide), &(struct extent){count, 1}, 1, READ);
}

static cprim_status check_indptr(const struct given_pattern *given) {
    TRY(check_on_host("indptr", given->indptr, given->rows + 1));
    if (int_at(given->indptr, 0) != given->base)
        return INVALID("indptr starts with %lld, but must start with the base, %lld", int_at(given->indptr, 0),
                       given->base);
    for (i64 row = 0; row < given->rows; row++)
        if (int_at(given->indptr, row + 1) < int_at(given->indptr, row))
            return INVALID("indptr falls from %lld to %lld in row %lld", int_at(given->indptr, row),
                           int_at(given->indptr, row + 1), row + given->base);
    const i64 entries = int_at(given->indptr, given->rows) - given->base;
    if (entries > CPRIM_LU_MAX_FACTOR_SIZE)
        return FAIL(CPRIM_UNSUPPORTED, "the pattern has %lld entries, but the limit is %d", entries,
                    CPRIM_LU_MAX_FACTOR_SIZE);
    return check_on_host("indices", given->indices, entries);
}

static cprim_status read_pattern(const cprim_lu_pattern *pattern, size_t pattern_size, struct given_pattern *given) {
    cprim_lu_pattern own;
    if (!pattern) return INVALID("pattern is null");
    TRY(cprim_read_args(&own, sizeof own, pattern, pattern_size));
    *given = (struct given_pattern){.rows = own.rows, .base = own.base};
    if (given->base != 0 && given->base != 1) return INVALID("base is %lld, but must be 0 or 1", given->base);
    if (given->rows < 0) return INVALID("rows is %lld, but must be at least 0", given->rows);
    if (given->rows > CPRIM_LU_MAX_FACTOR_SIZE)
        return FAIL(CPRIM_UNSUPPORTED, "rows is %lld, but the limit is %d", given->rows, CPRIM_LU_MAX_FACTOR_SIZE);
    TRY(cprim_read_ints("indptr", own.indptr, &given->indptr));
    TRY(cprim_read_ints("indices", own.indices, &given->indices));
    return check_indptr(given);
}

/* Messages count as the caller does. `last_seen` holds, for each column, one more than the entry that last had it. */
static cprim_status copy_pattern(const struct given_pattern *given, u32 *indptr, u32 *indices, u32 *last_seen) {
    const i64 base = given->base;
    for (i64 row = 0; row < given->rows; row++) {
        indptr[row + 1] = (u32)(int_at(given->indptr, row + 1) - base);
        for (u32 at = indptr[row]; at < indptr[row + 1]; at++) {
            const i64 column = int_at(given->indices, at);
            if (column < base || column - base >= given->rows)
                return INVALID(
                    "indices has column %lld in row %lld (entry %lld), which is out of the range %lld to %lld", column,
                    row + base, at + base, base, given->rows - 1 + base);
            indices[at] = (u32)(column - base);
            if (last_seen[indices[at]] > indptr[row])
                return INVALID("indices has a duplicate of column %lld in row %lld (entries %lld and %lld)", column,
                               row + base, last_seen[indices[at]] - 1 + base, at + base);
            last_seen[indices[at]] = at + 1;
        }
    }
    return CPRIM_OK;
}

static cprim_status analyse(const struct given_pattern *given, struct cprim_lu *lu) {
    const u32 rows = (u32)given->rows, entries = (u32)(int_at(given->indptr, rows) - given->base);
    u32 *const indptr = calloc(2 * rows + 1 + entries, sizeof *indptr);
    if (!indptr) return NO_MEMORY_TO_ANALYSE;
    u32 *const indices = indptr + rows + 1;
    const struct lu_csr csr = {rows, entries, indptr, indices};
    struct lu_elimination elimination = {};
    struct lu_schedule solve = {};

    cprim_status status = copy_pattern(given, indptr, indices, indices + entries);
    if (status == CPRIM_OK) status = cprim_lu_eliminate(&csr, &elimination);
    lu->multiply_adds = elimination.multiply_adds;
    if (status == CPRIM_OK) status = cprim_lu_make_tables(&csr, &elimination, lu, &solve);
    if (status == CPRIM_OK && lu->context->gpu) status = cprim_lu_upload(lu, &solve);

    free(indptr);
    free(elimination.row_of_pivot);
    free(elimination.entries);
    free(solve.operations);
    return status;
}

cprim_status cprim_lu_analyse_sized(cprim_context *context, const cprim_lu_pattern *pattern, size_t pattern_size,
                                    cprim_lu **lu) {
    if (!lu) return INVALID("lu is null");
    *lu = nullptr;
    if (!context) return INVALID("context is null");
    struct given_pattern given;
    TRY(read_pattern(pattern, pattern_size, &given));
    struct cprim_lu *const made = malloc(sizeof *made);
    if (!made) return NO_MEMORY_TO_ANALYSE;
    const struct lu_tuning *const own = tuning_for(lu_tunings, context->gpu ? context->gpu->architecture : OTHER_GPUS);
    *made = (struct cprim_lu){
        .context = context, .tuning = context->lu_tuning ? context->lu_tuning : own, .base = given.base};
    const cprim_status status = analyse(&given, made);
    if (status == CPRIM_OK)
        *lu = made;
    else
        cprim_lu_destroy(made);
    return status;
}

void cprim_lu_destroy(cprim_lu *lu) {
    if (!lu) return;
    if (lu->gpu.memory) cprim_gpu_drop_constants(lu->context->gpu, lu->gpu.memory);
    free(lu->words);
    free(lu);
}

int64_t cprim_lu_factor_size(const cprim_lu *lu) { return lu ? lu->tables.slots : 0; }

cprim_status cprim_lu_slots(const cprim_lu *lu, int64_t *slots) {
    if (!lu) return INVALID("lu is null");
    if (!slots && lu->tables.entries) return INVALID("slots is null");
    for (u32 entry = 0; entry < lu->tables.entries; entry++) slots[entry] = lu->tables.entry_slots[entry] + lu->base;
    return CPRIM_OK;
}
