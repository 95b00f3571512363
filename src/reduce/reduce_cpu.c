/* Reductions on the CPU. Threads share out short segments, and then the parts of each long one. */
#include "reduce/reduce.h"

#include "core/chunks.h"
#include "core/fold.h"
#include "reduce/columns_cpu.h"
#include "tuning/fold_cpu.h"

#include <stdlib.h>
#include <string.h>

enum { LONG_SEGMENT = 8 * FOLD_CHUNK_ITEMS };

struct segment {
    i64 number, first, end;
};

static inline i64 bound_at(const struct reduce_params *params, i64 number) {
    return params->offsets.data ? clamp_i64(int_at(params->offsets, number), 0, params->count) : number * params->count;
}

static inline struct segment segment_at(const struct reduce_params *params, i64 number) {
    return (struct segment){number, bound_at(params, number), bound_at(params, number + 1)};
}

static void *result_at(const struct operation *operation, const struct reduce_params *params, i64 number) {
    return (char *)params->out + number * operation->out.bytes;
}

static void write_segment(const struct operation *operation, const struct reduce_params *params, struct segment segment,
                          const struct partial *partial) {
    if (params->out && partial->filled)
        cprim_write_result(operation, partial, result_at(operation, params, segment.number));
    if (params->out && !partial->filled)
        memcpy(result_at(operation, params, segment.number), &params->identity, operation->out.bytes);
    if (!params->indices) return;
    const i64 index =
        partial->filled ? cprim_position_of(operation, params->in, segment.end, partial) - segment.first : -1;
    write_index(params->indices, params->wide_indices, segment.number, index);
}

static bool is_long(struct segment segment) { return segment.end - segment.first >= LONG_SEGMENT; }

/* Reduces the segments from `number` up to `end` that are not long, and returns whether any is. */
static bool reduce_short(const struct operation *operation, const struct reduce_params *params, i64 number, i64 end) {
    bool any_long = false;
    while (number < end) {
        const struct segment first = segment_at(params, number);
        i64 bounds[FOLD_BATCH + 1], count = 0;
        bounds[0] = first.first;
        for (const i64 most = params->indices ? 0 : min_i64(FOLD_BATCH, end - number); count < most; count++) {
            bounds[count + 1] = bound_at(params, number + count + 1);
            const i64 length = bounds[count + 1] - bounds[count];
            if (length <= 0 || length >= LONG_SEGMENT) break;
        }
        number += max_i64(count, 1);
        any_long |= is_long(first);
        if (count) {
            cprim_fold_stretches(operation, params->in, bounds, count, result_at(operation, params, first.number));
        } else if (!is_long(first)) {
            struct partial partial;
            cprim_fold(operation, params->in, first.first, first.end, &partial);
            write_segment(operation, params, first, &partial);
        }
    }
    return any_long;
}

/* Either `in` or `strided`. */
struct input {
    const void *in;
    const struct strided *strided;
};

/* Folds part `number` of a stretch that is halved until it has so many `parts`. */
static void fold_part(const struct operation *operation, struct input input, struct segment stretch, int number,
                      int parts, struct partial *partial) {
    for (int half = parts / 2; half; half /= 2)
        *(number & half ? &stretch.first : &stretch.end) = cprim_fold_middle(operation, stretch.first, stretch.end);
    if (input.strided)
        cprim_fold_strided(operation, input.strided, stretch.first, stretch.end, partial);
    else
        cprim_fold(operation, input.in, stretch.first, stretch.end, partial);
}

static int threads_for(const struct operation *operation, struct segment stretch) {
    const i64 length = stretch.end - stretch.first;
    const bool is_plain = operation->op != OP_USER && operation->in.type == operation->value.type;
    return is_long(stretch) ? cprim_threads_for(is_plain ? length * operation->in.bytes / FOLD_PLAIN_BYTES : length)
                            : 1;
}

/* Threads take subtrees of the one tree that a lone thread would follow. */
static void fold_in_parallel(const struct operation *operation, struct input input, struct segment stretch,
                             struct partial *total) {
    const i64 length = stretch.end - stretch.first;
    const int threads = threads_for(operation, stretch);
    int parts = 1;
    while (parts < threads * FOLD_PARTS_PER_THREAD && length / FOLD_CHUNK_ITEMS >= 2 * (i64)parts) parts *= 2;
    struct partial *const partials =
        threads > 1 ? aligned_alloc(alignof(struct partial), parts * sizeof *partials) : nullptr;
    if (!partials) {
        fold_part(operation, input, stretch, 0, 1, total);
        return;
    }
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int number = 0; number < parts; number++)
        fold_part(operation, input, stretch, number, parts, &partials[number]);
    for (int step = 1; step < parts; step *= 2)
        for (int number = 0; number < parts; number += 2 * step)
            cprim_append(operation, &partials[number], &partials[number + step]);
    *total = partials[0];
    free(partials);
}

static void reduce_long(const struct operation *operation, const struct reduce_params *params, struct segment segment) {
    struct partial total;
    fold_in_parallel(operation, (struct input){.in = params->in}, segment, &total);
    write_segment(operation, params, segment, &total);
}

cprim_status cprim_reduce_cpu(const struct operation *operation, const struct reduce_params *params) {
    const i64 segments = params->segments;
    const int threads = (int)min_i64(cprim_threads_for(params->count + segments), segments);
    bool any_long = false;
    if (threads == 1) {
        any_long = reduce_short(operation, params, 0, segments);
    } else {
        const i64 batch = divide_up(segments, (i64)threads * FOLD_SEGMENT_BATCHES);
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(| : any_long)
        for (i64 number = 0; number < segments; number += batch)
            any_long |= reduce_short(operation, params, number, min_i64(number + batch, segments));
    }
    for (i64 number = 0; any_long && number < segments; number++)
        if (is_long(segment_at(params, number))) reduce_long(operation, params, segment_at(params, number));
    return CPRIM_OK;
}

/* Items are read in the order of their addresses where that cannot change the result. */
void cprim_reduce_strided_cpu(const struct operation *operation, const struct reduce_params *params,
                              const struct strided *items) {
    struct strided ordered;
    struct partial total;
    const bool reorders =
        cprim_is_exact(operation) && !has_position(operation) && cprim_order_by_address(items, &ordered);
    const struct segment whole = {0, 0, params->count};
    if (reorders) fold_in_parallel(operation, (struct input){.strided = &ordered}, whole, &total);
    const bool found = reorders || cprim_fold_by_columns(operation, items, threads_for(operation, whole), &total);
    if (!found || cprim_has_twins(operation, &total))
        fold_in_parallel(operation, (struct input){.strided = items}, whole, &total);
    if (params->indices)
        write_index(params->indices, params->wide_indices, 0,
                    cprim_strided_position_of(operation, items, params->count, &total));
    if (params->out) cprim_write_result(operation, &total, params->out);
}
