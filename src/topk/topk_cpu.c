#include "topk/topk.h"

#include "core/error.h"

cprim_status cprim_topk_cpu(const struct topk_problem *problem) {
    (void)problem;
    return FAIL(CPRIM_UNSUPPORTED, "top-k has no CPU back end yet");
}
