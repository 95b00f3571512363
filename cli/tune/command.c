/* From the names on the command line to algorithms. */
#include "commands.h"
#include "tune.h"

#include <stdlib.h>

enum { PATIENCE_SECONDS = 8 };

void run_tune(const struct tune_options *options) {
    const struct algorithm *chosen[MAX_NAMED_ALGORITHMS + 1] = {};
    for (const char *const *name = options->names; *name; name++) {
        const struct algorithm *const algorithm = algorithm_named(*name), **place = chosen;
        while (*place && *place != algorithm) place++;
        *place = algorithm;
    }
    const struct tuning_job job = {*chosen ? chosen : all_algorithms, options->headers, options->seconds,
                                   PATIENCE_SECONDS};
    const int status = options->only_checks ? check_algorithms(&job) : tune_algorithms(&job);
    if (status) exit(status);
}
