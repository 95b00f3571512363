/* Every kernel of this architecture's tables compiles, and keeps to the limits on scratch memory.
 * Usage: compile_gpu_test VARIANTS, of each kernel; 15 cover all types in all orders. */
#include "calls.h"
#include "expect.h"
#include "policies.h"

#include "core/context.h"
#include "cuda/gpu.h"
#include <cprim/topk.h>

static const int32_t unread[1];

static size_t scratch_for(cprim_context *context, cprim_topk_args args) {
    size_t bytes = 0;
    EXPECT_OK(cprim_topk_scratch_size(context, &args, &bytes));
    return bytes;
}

/* Kernels differ most by these, so the rows take them in turn. */
static cprim_topk_args nth_variant(int n, i64 rows, i64 row_bytes, i64 k) {
    static const cprim_type types[] = {CPRIM_F32, CPRIM_BF16, CPRIM_F64, CPRIM_F16, CPRIM_I8};
    cprim_topk_args args = {.type = types[n % 5], .order = (cprim_order)(n % 3), .smallest = n % 2, .rows = rows};
    args.cols = row_bytes / max_i64((i64)cprim_type_size(args.type), args.type == CPRIM_I8 ? 4 : 2);
    args.k = min_i64(args.type == CPRIM_F64 ? k / 2 : k, args.cols);
    if (n % 7 == 3) args.lengths.i32 = unread;
    if (n % 7 == 6) args.ids.i32 = unread;
    return args;
}

static void expect_within_limit(cprim_context *context, cprim_topk_args args) {
    const i64 items =
        args.axes ? args.axes[0].size * args.axes[1].size : (args.offsets.i32 ? 1 : args.rows) * args.cols;
    const size_t input = (size_t)items * cprim_type_size(args.type);
    const size_t listed = (size_t)(args.rows * args.k) * (cprim_type_size(args.type) + sizeof(i32));
    const size_t sorting = args.k > 1024 ? (1 << 20) + 16 * (size_t)args.rows + listed * 41 / 20 : 0;
    EXPECT(scratch_for(context, args) <= (1 << 20) + input / 20 + (args.order == CPRIM_BY_VALUE ? sorting : 0));
}

/* Many rows side by side, of the same length. */
static void expect_columns_within_limit(cprim_context *context, cprim_topk_args args) {
    const i64 rows = max_i64(8, (1 << 26) / args.cols);
    const cprim_topk_axis axes[] = {{rows, 1, 1, 1, 0}, {args.cols, rows, rows, rows, 0}};
    expect_within_limit(
        context, (cprim_topk_args){.type = args.type, .k = args.k, .order = args.order, .axes = axes, .rank = 2});
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    cprim_context *const context = open_gpu();
    const struct topk_tuning *const tuning = tuning_for(topk_tunings, context->gpu->architecture);
    int n = context->gpu->architecture;
    for (const struct filter_policy *policy = tuning->filters; policy->shape; policy++) {
        if (!is_first_of_its_kernel(tuning, policy)) continue;
        const i64 rows = policy->max_rows != ANY ? policy->max_rows : policy->slices ? 2 : 4096;
        for (long left = strtol(argv[1], nullptr, 10); left > 0; left--) {
            const cprim_topk_args args =
                nth_variant(n++, rows, min_i64(4 * longest_row(policy), 64 * MIB), policy->max_k);
            if (policy->shape->traits & FILTER_BUNDLED)
                expect_columns_within_limit(context, args);
            else
                expect_within_limit(context, args);
        }
    }
    expect_within_limit(context, nth_variant(n++, 100, 64, 4));
    expect_within_limit(context, (cprim_topk_args){.rows = 2, .cols = 1 << 24, .k = 100000});
    expect_within_limit(context, (cprim_topk_args){.rows = 1 << 24, .cols = 1LL << 33, .k = 64, .offsets.i32 = unread});
    expect_within_limit(
        context,
        (cprim_topk_args){
            .rows = 100000, .cols = (1 << 30) + 1, .k = 10000, .order = CPRIM_ANY_ORDER, .offsets.i32 = unread});
    const cprim_topk_axis repeated[] = {{4096, 0, 1, 1, 0}, {1 << 26, 1, 1, 1, 0}};
    EXPECT(scratch_for(context, (cprim_topk_args){.k = 1 << 25, .kth_only = true, .axes = repeated, .rank = 2}) <=
           14 * MIB);
    if (tuning == &topk_sm90) {
        EXPECT(scratch_for(context, (cprim_topk_args){.rows = 1, .cols = 131072, .k = 2048}) == 0);
        EXPECT(scratch_for(context, (cprim_topk_args){.rows = 16, .cols = 1 << 19, .k = 5000}) == 0);
    }
    cprim_context_destroy(context);
    return 0;
}
