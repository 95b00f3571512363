/* A server whose batch size and lengths keep changing meets few kernels. Usage: kernel_count_gpu_test K... */
#include "calls.h"
#include "expect.h"

#include <cprim/topk.h>

enum { MOST_ROWS = 1024, MOST_COLS = 1 << 20, MOST_KERNELS = 12 };

/* Every power of two, the size after it, and one between. */
static int64_t next_size(int64_t size) {
    const int64_t power = (int64_t)1 << (63 - __builtin_clzll((uint64_t)size));
    return size == power ? size + 1 : size < power + power / 2 ? power + power / 2 : 2 * power;
}

static uint64_t count_kernels(cprim_topk_args args) {
    cprim_context *const context = open_gpu();
    for (args.rows = 1; args.rows <= MOST_ROWS; args.rows = next_size(args.rows)) {
        for (args.cols = 1; args.cols <= MOST_COLS; args.cols = next_size(args.cols)) {
            if (args.lengths.i32 || args.cols >= args.k) EXPECT_OK(cprim_topk_prepare(context, &args));
        }
    }
    const uint64_t count = kernels_loaded(context);
    cprim_context_destroy(context);
    return count;
}

int main(int argc, char **argv) {
    static const int32_t unread[1];
    bool failed = false;
    for (int at = 1; at < argc; at++) {
        const int64_t k = strtol(argv[at], nullptr, 10);
        for (int variant = 0; variant < 4; variant++) {
            const bool wide = variant / 2, ragged = variant % 2;
            const uint64_t count = count_kernels((cprim_topk_args){
                .type = wide ? CPRIM_F64 : CPRIM_F32, .k = k, .lengths.i32 = ragged ? unread : nullptr});
            printf("k %d, %s, %s: %d kernels\n", (int)k, wide ? "f64" : "f32", ragged ? "ragged" : "dense", (int)count);
            failed |= count > MOST_KERNELS;
        }
    }
    return failed;
}
