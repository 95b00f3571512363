/* The CPU back end against the oracle. */
#include "expect.h"
#include "topk_cases.h"

int main(void) {
    struct backend backend = {0};
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &backend.context));
    const struct limits limits = {.max_rows = 64, .max_cols = 20000, .max_k = 20000, .max_items = 20000};
    for (uint64_t seed = 0; seed < 10000; seed++) {
        const struct variant variant = random_variant(seed);
        const struct topk_case test = random_case(seed, &variant, &limits);
        EXPECT(check_case(&backend, &test));
    }
    cprim_context_destroy(backend.context);
    return 0;
}
