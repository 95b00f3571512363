#include "topk/topk.h"

typedef cprim_status variant(const struct topk_problem *problem);
variant cprim_topk_cpu_1, cprim_topk_cpu_2, cprim_topk_cpu_4, cprim_topk_cpu_8;

cprim_status cprim_topk_cpu(const struct topk_problem *problem) {
    static variant *const by_width[] = {cprim_topk_cpu_1, cprim_topk_cpu_2, cprim_topk_cpu_4, cprim_topk_cpu_8};
    return by_width[__builtin_ctz(problem->item_bytes)](problem);
}
