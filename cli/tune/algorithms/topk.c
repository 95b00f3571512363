#include "algorithm.h"

#include "kernels.h"
#include "tuning/topk.h"

#include <cprim/topk.h>

static const char text[] = {
#embed "tuning/topk.h" suffix(, 0)
};

enum { MOST_ITEMS = 1 << 26, MOST_WINNERS = 1 << 23, FEW_ROWS = 8, MANY_ROWS = 1 << 17, LONG_ROW = 1 << 22 };
enum { MOST_KERNELS = 12 };

struct shape {
    i64 rows, cols, k;
    bool side_by_side; /* the rows are the columns of a matrix */
};

/* No candidate may gain on usual inputs at the cost of the hard ones. */
static const struct variant {
    const char *name;
    const struct item *item;
    enum pattern pattern;
    cprim_order order;
    bool ragged;
} variants[] = {
    {"f32", &f32_item, RANDOM, CPRIM_ANY_ORDER, false},       {"rising", &f32_item, RISING, CPRIM_ANY_ORDER, false},
    {"equal", &f32_item, FEW_VALUES, CPRIM_ANY_ORDER, false}, {"walk", &f32_item, WALK, CPRIM_ANY_ORDER, false},
    {"by value", &f32_item, RANDOM, CPRIM_BY_VALUE, false},   {"bf16", &bf16_item, RANDOM, CPRIM_ANY_ORDER, false},
    {"ragged", &f32_item, RANDOM, CPRIM_BY_INDEX, true},      {"f64", &f64_item, RANDOM, CPRIM_BY_VALUE, false},
};

static void add_shape(struct workloads *workloads, const struct variant *variant, struct shape shape) {
    const struct item *const item = variant->item;
    if (shape.side_by_side && variant->ragged) return;
    shape.rows = clamp_i64(shape.rows, 1, min_i64(MOST_ITEMS / shape.cols, MOST_WINNERS / shape.k));
    const i64 k = min_i64(shape.k, shape.cols / 2) / (item->bytes == 8 ? 2 : 1), winners = shape.rows * k;
    const i64 scale = variant->pattern == RISING ? shape.cols : variant->pattern == FEW_VALUES;
    const struct workload workload = {.inputs = {input_of(item, variant->pattern, shape.rows * shape.cols, scale),
                                                 {FEW_VALUES, CPRIM_I32, variant->ragged ? shape.rows : 0, shape.cols}},
                                      .output_bytes = {winners * item->bytes, winners * (i64)sizeof(i32)},
                                      .comparison = variant->order == CPRIM_ANY_ORDER ? SAME_IN_ANY_ORDER : SAME_BITS,
                                      .item = item,
                                      .count =
                                          shape.side_by_side ? shape.rows : 0, /* the stride of items, if it is not 1 */
                                      .rows = shape.rows,
                                      .width = shape.cols,
                                      .k = k,
                                      .variant = (int)variant->order};
    add_workload(workloads, workload, variant->name, "%lld x %lld, k %lld%s", shape.rows, shape.cols,
                 min_i64(shape.k, shape.cols / 2), shape.side_by_side ? ", strided" : "");
}

/* The far corner of what a row takes, in items of 4 bytes. */
static struct shape corner_of(const struct filter_policy *policy) {
    const struct filter_shape *const shape = policy->shape;
    const i64 rows = policy->max_rows != ANY ? policy->max_rows : policy->slices ? FEW_ROWS : MANY_ROWS;
    i64 cols = rows == MANY_ROWS ? LONG_ROW / 16 : min_i64(4 * LONG_ROW, MOST_ITEMS / rows);
    if (policy->max_row_bytes != ANY) cols = policy->max_row_bytes / 4;
    if (!shape->loads) cols = (i64)shape->team * shape->held * policy->cluster;
    if (shape->traits & FILTER_RAGGED) cols *= 2;
    return (struct shape){rows, cols, policy->max_k == ANY ? cols / 2 : policy->max_k, shape->traits & FILTER_BUNDLED};
}

static void list(struct workloads *workloads) {
    for (const struct variant *variant = variants; variant < variants + COUNT_OF(variants); variant++) {
        const struct tuned_gpu *entry = topk_tunings;
        do {
            for (const struct filter_policy *policy = ((const struct topk_tuning *)entry->tuning)->filters;
                 policy->shape; policy++) {
                const struct shape far = corner_of(policy);
                add_shape(workloads, variant, far);
                if (variant == variants)
                    add_shape(workloads, variant,
                              (struct shape){far.rows * 2 / 3, far.cols * 5 / 8, far.k * 5 / 12 + 1, far.side_by_side});
            }
        } while (entry++->architecture != OTHER_GPUS);
        add_shape(workloads, variant, (struct shape){MANY_ROWS, 32, 4, false});
        add_shape(workloads, variant, (struct shape){64, 16, 2, false});
        if (variant->ragged) add_shape(workloads, variant, (struct shape){2048, 32768, 512, false});
        add_shape(workloads, variant, (struct shape){2, LONG_ROW, 100000, false});
        add_shape(workloads, variant, (struct shape){64, LONG_ROW / 4, 10000, false});
    }
}

static cprim_status select_best(const struct invocation *call) {
    const struct workload *const own = call->workload;
    const i64 step = own->count ? own->count : 1, row_in = own->count ? 1 : own->width,
              row_out = own->count ? 1 : own->k;
    const cprim_topk_axis axes[] = {{own->rows, row_in, row_out, row_out, 0}, {own->width, step, step, step, 0}};
    cprim_topk_args args = {.type = own->item->type,
                            .in = call->in[0],
                            .axes = axes,
                            .rank = 2,
                            .k = own->k,
                            .order = (cprim_order)own->variant,
                            .values = call->out[0],
                            .indices = call->out[1],
                            .lengths.i32 = call->in[1]};
    return MAKE_CALL(call, cprim_topk, args);
}

/* Only whole blocks form clusters. */
static bool is_valid(const void *tuning) {
    for (const struct filter_policy *policy = ((const struct topk_tuning *)tuning)->filters; policy->shape; policy++)
        if (policy->cluster > 1 && policy->shape->team < policy->shape->threads) return false;
    return true;
}

/* Every power of two, the size after it, and one between. */
static i64 next_size(i64 size) {
    const i64 power = 1LL << (63 - __builtin_clzll((u64)size));
    return size == power ? size + 1 : size < power + power / 2 ? power + power / 2 : 2 * power;
}

static int count_kernels(const cprim_context *context, cprim_topk_args args) {
    struct rehearsal rehearsal;
    start_rehearsal(&rehearsal, context, false);
    for (args.rows = 1; args.rows <= 1024; args.rows = next_size(args.rows))
        for (args.cols = args.lengths.i32 ? 1 : args.k; args.cols <= 1 << 20; args.cols = next_size(args.cols))
            if (cprim_topk_prepare(&rehearsal.context, &args) != CPRIM_OK) return MAX_REHEARSED;
    return rehearsal.count;
}

/* A server whose batch size and lengths keep changing meets few kernels. */
static bool meets_few_kernels(const cprim_context *context) {
    static const i64 ks[] = {8, 50, 200, 2048, 8192, 20000};
    static const i32 unread[1];
    bool few = true;
#pragma omp parallel for collapse(2) reduction(& : few)
    for (size_t at = 0; at < COUNT_OF(ks); at++)
        for (int variant = 0; variant < 4; variant++)
            few &= count_kernels(context, (cprim_topk_args){.type = variant / 2 ? CPRIM_F64 : CPRIM_F32,
                                                            .k = ks[at],
                                                            .lengths.i32 = variant % 2 ? unread : nullptr}) <=
                   MOST_KERNELS;
    return few;
}

const struct algorithm topk_algorithm = {.name = "topk",
                                         .weight = 8,
                                         .header = "topk.h",
                                         .header_text = text,
                                         TUNINGS(topk_tunings, topk_parameters, topk_tuning),
                                         .list_workloads = list,
                                         .call = select_best,
                                         .is_valid = is_valid,
                                         .keeps_promises = meets_few_kernels};
