#include "cuda/clear.h"

#include "simt/tiles.h"
#include "tuning/tiles.h"

static const struct kernel_source clear_source = {"cuda/kernels/clear.c", "clear_words", {0}};

cprim_status cprim_load_clear(const struct gpu *gpu, const struct kernel **clear) {
    const struct kernel_spec spec = {.source = &clear_source, .threads = CLEAR_THREADS, .min_blocks = 1};
    return cprim_kernel_get(gpu, &spec, clear);
}

cprim_status cprim_launch_clear(const struct kernel *clear, void *state, size_t bytes, void *stream) {
    struct clear_params params = {state, (u32)(bytes / (2 * sizeof(u64)))};
    const struct grid grid = {.blocks = (u32)divide_up(params.pairs, CLEAR_THREADS)};
    return bytes ? cprim_kernel_launch(clear, grid, &params, stream) : CPRIM_OK;
}
