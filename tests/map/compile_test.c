/* Each form of the kernels of transform, adjacent difference and batched copy compiles, and keeps to its scratch. */
#include "calls.h"
#include "expect.h"
#include "mix.h"

#include <cprim/copy.h>

enum { OUT = CPRIM_MAX_INPUTS, COUNT = 1 << 26, FREE_BYTES = 1 << 20 };

int main() {
    cprim_context *const context = open_gpu();
    size_t bytes = 1;
    EXPECT_OK(cprim_transform_scratch_size(
        context,
        &(cprim_transform_args){.op.source = "a * b + c",
                                .count = COUNT,
                                .input_count = 3,
                                .inputs = {{.type = CPRIM_BF16}, {.kind = CPRIM_CONSTANT}, {.type = CPRIM_F16}}},
        &bytes));
    EXPECT(bytes == 0);

    struct mix mix = {.out = 3, .in = {3, 3}};
    const cprim_adjacent_difference_args differences[] = {
        {.type = CPRIM_I128, .count = COUNT},
        {CPRIM_STRUCT, mix_struct(&mix, OUT), .count = COUNT, .right = true, .op = mix_function(&mix)}};
    for (size_t at = 0; at < COUNT_OF(differences); at++) {
        EXPECT_OK(cprim_adjacent_difference_scratch_size(context, &differences[at], &bytes));
        EXPECT(bytes > 0 && bytes <= FREE_BYTES + 3 * COUNT / 50 * (at ? 1 : 5));
    }

    EXPECT_OK(cprim_batch_copy_scratch_size(context, &(cprim_batch_copy_args){.count = COUNT}, &bytes));
    EXPECT(bytes > 0 && bytes <= COUNT);
    EXPECT_OK(cprim_batch_copy_scratch_size(context, &(cprim_batch_copy_args){.count = COUNT, .lists_on_host = true},
                                            &bytes));
    EXPECT(bytes == 0);
    cprim_context_destroy(context);
    return 0;
}
