/* The checks of compiled kernels, on instructions that NVRTC 13.0 made for sm_90 and on what the present NVRTC makes.
 */
#include "calls.h"
#include "expect.h"

#include "core/context.h"
#include "cuda/gpu.h"
#include "cuda/loader.h"
#include "cuda/machine_code.h"

static const struct instruction zero_r8_r9 = {0x0000000000087805, 0x000fe4000001ff00}, /* and wait 2 cycles */
    maybe_write_r8_r9 = {0x0000408027080825, 0x000fc600078e000a},                      /* and wait 3 */
    read_r8 = {0x000000ff0800720c, 0x000fc80003f05070}, sum = {0x000000001b0473c4, 0x000e70000000c000},
                                predicated_sum = {0x000000001608a3c4, 0x000ea2000000c000};

static void test_zeroing_is_awaited() {
    struct instruction faulty[] = {zero_r8_r9, maybe_write_r8_r9, read_r8};
    const struct instruction mended[] = {
        {zero_r8_r9.low, 0x000fe8000001ff00 /* 4 cycles */}, maybe_write_r8_r9, read_r8};
    for (int round = 0; round < 2; round++) {
        cprim_await_zeroing((struct code){faulty, COUNT_OF(faulty)});
        EXPECT(memcmp(faulty, mended, sizeof mended) == 0);
    }
    struct instruction unread[] = {zero_r8_r9, maybe_write_r8_r9, sum};
    cprim_await_zeroing((struct code){unread, COUNT_OF(unread)});
    EXPECT(unread[0].high == zero_r8_r9.high);
}

static void test_predicated_reductions_are_found() {
    struct instruction instructions[] = {maybe_write_r8_r9, sum, predicated_sum};
    EXPECT(!cprim_has_predicated_reduction((struct code){instructions, 2}));
    EXPECT(cprim_has_predicated_reduction((struct code){instructions, 3}));
}

static void test_code_is_found() {
    static const struct kernel_source source = {"cuda/kernels/clear.c", "clear_words", {0}};
    const u64 predicate_and_opcode = 0xffff, always_exit = 0x794d;
    cprim_context *const context = open_gpu();
    struct image image;
    int version = 0;
    EXPECT_OK(cprim_load_nvrtc(13, &version));
    bool from_disk = false, exits = false;
    EXPECT_OK(cprim_compile(&(struct kernel_spec){.source = &source, .threads = 32, .min_blocks = 1},
                            context->gpu->architecture, version, &image, &from_disk));
    const struct code code = cprim_code_in(&image, source.entry);
    for (size_t at = 0; at < code.count; at++)
        exits |= (code.instructions[at].low & predicate_and_opcode) == always_exit;
    EXPECT(exits);
    free(image.bytes);
    cprim_context_destroy(context);
}

int main() {
    test_zeroing_is_awaited();
    test_predicated_reductions_are_found();
    test_code_is_found();
    return 0;
}
