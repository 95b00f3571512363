#include "topk/topk.h"

#include "core/error.h"

cprim_status cprim_topk_cuda_prepare(const cprim_context *context, const struct topk_problem *problem,
                                     size_t *scratch_bytes) {
    (void)context, (void)problem, (void)scratch_bytes;
    return FAIL(CPRIM_UNSUPPORTED, "top-k has no GPU back end yet");
}

cprim_status cprim_topk_cuda(const cprim_context *context, const struct topk_problem *problem,
                             const cprim_topk_args *args, const struct buffers *buffers) {
    (void)args, (void)buffers;
    return cprim_topk_cuda_prepare(context, problem, NULL);
}
