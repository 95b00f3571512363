/* Transform and adjacent difference on the CPU. Each thread takes one range, a block at a time. */
#include "map/map.h"

#include "core/f16.h"
#include "core/loops.h"
#include "core/threads.h"
#include "simt/halves.h"
#include "tuning/map.h"

#include <omp.h>
#include <string.h>

enum { BLOCK_BYTES = 8192, LINE_BYTES = 64 };

#define ITEM_ALIGNED alignas(CPRIM_MAX_STRUCT_BYTES)

struct range {
    i64 begin, end;
    bool alone; /* outside any parallel region of ours */
};

static int threads_for(const struct map_problem *problem) {
    const bool calls = problem->op.map || problem->op.combine;
    const i64 least = calls ? MAP_CALLS_PER_THREAD : MAP_BYTES_PER_THREAD / problem->out_item.bytes;
    return (int)clamp_i64(problem->count / least, 1, cprim_cpu_threads());
}

/* Shares out the items from `begin` to `end`. Even a region of one thread would cost more than a small call. */
static void run_ranges(const struct map_problem *problem, i64 begin, i64 end,
                       void (*run)(const struct map_problem *, struct range)) {
    const int threads = threads_for(problem);
    if (threads == 1) {
        run(problem, (struct range){begin, end, true});
        return;
    }
#pragma omp parallel num_threads(threads)
    {
        const i64 share = divide_up(end - begin, omp_get_num_threads()),
                  first = min_i64(begin + share * omp_get_thread_num(), end);
        run(problem, (struct range){first, min_i64(first + share, end), false});
    }
}

static void meet_others(struct range range) {
    if (range.alone) return;
#pragma omp barrier
}

/* Results go to a block of their own first, so that in place the function never sees its result among its operands. */
static void transform_range(const struct map_problem *problem, struct range range) {
    ITEM_ALIGNED char results[BLOCK_BYTES];
    ITEM_ALIGNED char constants[CPRIM_MAX_INPUTS][CPRIM_MAX_CONSTANT_BYTES];
    const void *operands[CPRIM_MAX_INPUTS];
    size_t steps[CPRIM_MAX_INPUTS];
    const int inputs = problem->input_count;
    for (int at = 0; at < inputs; at++) {
        const struct map_operand *const input = &problem->inputs[at];
        steps[at] = input->kind == CPRIM_ARRAY ? input->item.bytes : 0;
        operands[at] = input->data + range.begin * steps[at];
        if (input->kind == CPRIM_CONSTANT) operands[at] = memcpy(constants[at], input->data, input->item.bytes);
    }
    meet_others(range); /* a constant may lie in the output */
    const i64 bytes = problem->out_item.bytes, block = BLOCK_BYTES / bytes;
    for (i64 first = range.begin; first < range.end; first += block) {
        const i64 size = min_i64(block, range.end - first) * bytes;
        for (char *result = results; result < results + size; result += bytes) {
            problem->op.map(result, operands, problem->op.data);
            for (int at = 0; at < inputs; at++) operands[at] = (const char *)operands[at] + steps[at];
        }
        memcpy(problem->out + first * bytes, results, (size_t)size);
    }
}

void cprim_transform_cpu(const struct map_problem *problem) { run_ranges(problem, 0, problem->count, transform_range); }

HOT void subtract_bf16(u16 *out, const u16 *a, const u16 *b, i64 count) {
#pragma omp simd
    for (i64 at = 0; at < count; at++)
        out[at] = (u16)float_to_bf16(half_to_float(a[at], BF16_FORMAT) - half_to_float(b[at], BF16_FORMAT));
}

#define SUBTRACT_AS(type)                                                                                              \
    for (i64 at = 0; at < count; at++) ((type *)out)[at] = (type)(((const type *)a)[at] - ((const type *)b)[at])

VECTORISED static void subtract(cprim_type type, void *restrict out, const void *a, const void *b, i64 count) {
    switch (type) {
    case CPRIM_F16: cprim_subtract_f16(a, b, count, out); break;
    case CPRIM_BF16: subtract_bf16(out, a, b, count); break;
    case CPRIM_F32: SUBTRACT_AS(float); break;
    case CPRIM_F64: SUBTRACT_AS(double); break;
    case CPRIM_I8:
    case CPRIM_U8: SUBTRACT_AS(u8); break;
    case CPRIM_I16:
    case CPRIM_U16: SUBTRACT_AS(u16); break;
    case CPRIM_I32:
    case CPRIM_U32: SUBTRACT_AS(u32); break;
    case CPRIM_I64:
    case CPRIM_U64: SUBTRACT_AS(u64); break;
    default: SUBTRACT_AS(u128);
    }
}

/* `out` overlaps neither the items nor their neighbours. */
static void differences(const struct map_problem *problem, char *out, const char *items, i64 count) {
    const i64 bytes = problem->out_item.bytes, step = problem->neighbour == LEFT_NEIGHBOUR ? -bytes : bytes;
    if (!problem->op.combine) subtract(problem->out_item.type, out, items, items + step, count);
    for (i64 at = 0; problem->op.combine && at < count * bytes; at += bytes)
        problem->op.combine(out + at, items + at, items + at + step, problem->op.data);
}

/* Works from a copy of each block between its two neighbours. Only one neighbour is read and kept. */
static void differences_in_place(const struct map_problem *problem, struct range range) {
    ITEM_ALIGNED char copy[BLOCK_BYTES + 2 * CPRIM_MAX_STRUCT_BYTES], edge[CPRIM_MAX_STRUCT_BYTES];
    const bool left = problem->neighbour == LEFT_NEIGHBOUR;
    const i64 bytes = problem->out_item.bytes, block = BLOCK_BYTES / bytes;
    char *const items = copy + CPRIM_MAX_STRUCT_BYTES;
    memcpy(edge, problem->out + (left ? range.begin - 1 : range.end) * bytes, (size_t)bytes);
    meet_others(range); /* another thread overwrites the edge */
    for (i64 first = range.begin; first < range.end; first += block) {
        const i64 count = min_i64(block, range.end - first), size = count * bytes;
        char *const out = problem->out + first * bytes;
        memcpy(items, out, (size_t)size);
        memcpy(left ? items - bytes : items + size, left || first + count == range.end ? edge : out + size,
               (size_t)bytes);
        if (left) memcpy(edge, items + size - bytes, (size_t)bytes);
        differences(problem, out, items, count);
    }
}

/* A few items go first, so that the stores of the rest do not straddle cache lines. */
static void differences_apart(const struct map_problem *problem, struct range range) {
    const i64 bytes = problem->out_item.bytes, count = range.end - range.begin;
    char *const out = problem->out + range.begin * bytes;
    const char *const items = problem->inputs[0].data + range.begin * bytes;
    const i64 head = count * bytes > BLOCK_BYTES ? (i64)(-(uintptr_t)out % LINE_BYTES) / bytes : 0;
    if (head) differences(problem, out, items, head);
    differences(problem, out + head * bytes, items + head * bytes, count - head);
}

void cprim_adjacent_difference_cpu(const struct map_problem *problem) {
    const i64 bytes = problem->out_item.bytes, begin = problem->neighbour == LEFT_NEIGHBOUR;
    const i64 copied = begin ? 0 : problem->count - 1;
    memmove(problem->out + copied * bytes, problem->inputs[0].data + copied * bytes, (size_t)bytes);
    run_ranges(problem, begin, begin + problem->count - 1,
               overwrites_neighbours(problem) ? differences_in_place : differences_apart);
}
