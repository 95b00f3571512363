/* Sums the sales of each day, keeps a running total and finds the best day: on a GPU if there is one. */
#include "example.h"

int main() {
    enum { SALES = 6 };
    const int32_t days[SALES] = {1, 1, 2, 5, 5, 5};
    const float prices[SALES] = {2, 3, 10, 1, 1, 2};
    struct arrays {
        int32_t days[SALES], run_days[SALES];
        float prices[SALES];
        double sums[SALES], totals[SALES];
        int64_t runs;
        int32_t best;
    } *device = nullptr, host;
    cprim_context *const context = open_any_device();
    check(cprim_allocate(context, sizeof *device, (void **)&device));
    check(cprim_copy(context, device->days, days, sizeof days, nullptr));
    check(cprim_copy(context, device->prices, prices, sizeof prices, nullptr));

    check(cprim_reduce_by_key(context, &(cprim_reduce_by_key_args){.key_type = CPRIM_I32,
                                                                   .keys = device->days,
                                                                   .values = device->prices,
                                                                   .count = SALES,
                                                                   .run_keys = device->run_days,
                                                                   .aggregates = device->sums,
                                                                   .aggregate_type = CPRIM_F64,
                                                                   .run_count = &device->runs}));
    check(cprim_copy(context, &host.runs, &device->runs, sizeof host.runs, nullptr));
    check(cprim_scan(
        context, &(cprim_scan_args){.type = CPRIM_F64, .in = device->sums, .out = device->totals, .count = host.runs}));
    check(cprim_reduce(
        context,
        &(cprim_reduce_args){
            .type = CPRIM_F64, .in = device->sums, .count = host.runs, .op = CPRIM_ARGMAX, .indices = &device->best}));

    check(cprim_copy(context, &host, device, sizeof host, nullptr));
    for (int run = 0; run < host.runs; run++)
        printf("day %d: %g, %g so far\n", host.run_days[run], host.sums[run], host.totals[run]);
    printf("best: day %d\n", host.run_days[host.best]);
    check(cprim_free(context, device));
    cprim_context_destroy(context);
    return 0;
}
