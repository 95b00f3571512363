/* Usage: scan_compile_test VARIANTS
 * So many random variants, different ones for each architecture, compile for a small and a large input, and keep to the
 * limit on scratch memory. */
#include "cases.h"

static size_t scratch_for(cprim_context *context, const struct variant *variant, int64_t count) {
    static const int32_t unread[CPRIM_MAX_STRUCT_BYTES];
    char declarations[512];
    const cprim_function function = span_function(variant, declarations);
    size_t bytes = 0;
    if (variant->family <= SEGMENTS)
        EXPECT_OK(cprim_reduce_scratch_size(
            context,
            &(cprim_reduce_args){variant->type, struct_of(variant), .count = count,
                                 .offsets.i32 = variant->family == SEGMENTS ? unread : nullptr,
                                 .segments = variant->family == SEGMENTS ? count / 9 : 0, .op = variant->op,
                                 .function = function, .identity = unread, .out_type = variant->out_type,
                                 .index_type = CPRIM_I64},
            &bytes));
    if (variant->family == SCAN)
        EXPECT_OK(cprim_scan_scratch_size(context,
                                          &(cprim_scan_args){variant->type, struct_of(variant), nullptr, count,
                                                             variant->op, function, variant->exclusive, unread,
                                                             .out_type = variant->out_type},
                                          &bytes));
    if (variant->family == BY_KEY)
        EXPECT_OK(cprim_reduce_by_key_scratch_size(
            context,
            &(cprim_reduce_by_key_args){variant->key_type, variant->type, struct_of(variant), .count = count,
                                        .op = variant->op, .function = function, .aggregate_type = variant->out_type},
            &bytes));
    if (variant->family == ENCODE)
        EXPECT_OK(cprim_run_length_encode_scratch_size(
            context, &(cprim_run_length_encode_args){variant->key_type, .count = count, .index_type = CPRIM_I64},
            &bytes));
    if (variant->family == NON_TRIVIAL)
        EXPECT_OK(cprim_non_trivial_runs_scratch_size(
            context, &(cprim_non_trivial_runs_args){variant->key_type, .count = count, .index_type = CPRIM_I64},
            &bytes));
    return bytes;
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    cprim_context *const context = open_gpu();
    struct random random = {(uint64_t)context->gpu->architecture};
    for (long number = 0; number < strtol(argv[1], nullptr, 10); number++) {
        const struct variant variant = random_variant((enum family)(number % FAMILIES), &random);
        const size_t count = 1ULL << 33;
        const size_t item_bytes = (variant.family >= BY_KEY) * cprim_type_size(variant.key_type) +
                                  (variant.family <= BY_KEY) * in_bytes(&variant);
        EXPECT(scratch_for(context, &variant, (int64_t)count) <= (1 << 20) + count * item_bytes / 50);
        EXPECT(variant.family == SEGMENTS || scratch_for(context, &variant, 50) == 0);
    }
    cprim_context_destroy(context);
    return 0;
}
