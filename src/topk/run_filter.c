/* Launching kernels/filter.c. */
#include "topk/plan.h"

#include "core/error.h"

static cprim_status launch_slices(const struct filter_launch *launch, struct filter_params *params, u32 slices,
                                  void *stream) {
    params->slices = slices;
    params->resident_slices = launch->resident;
    const u32 blocks = (u32)divide_up(slices, launch->teams) * launch->cluster;
    return cprim_kernel_launch(launch->kernel, (struct grid){blocks, launch->cluster, launch->overlaps}, params,
                               stream);
}

static cprim_status launch_rows(const struct filter_launch *launch, struct filter_params params, u32 slices_per_row,
                                void *stream) {
    const i64 rows = params.problem.rows, rows_per_launch = MAX_GRID / launch->cluster / slices_per_row;
    for (; params.first_row < rows; params.first_row += rows_per_launch)
        TRY(launch_slices(launch, &params, (u32)min_i64(rows - params.first_row, rows_per_launch) * slices_per_row,
                          stream));
    return CPRIM_OK;
}

cprim_status cprim_topk_run_filter(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                   void *stream) {
    struct filter_params params = {.parts = plan->parts,
                                   .problem = *problem,
                                   .long_length = plan->long_length,
                                   .long_factor = plan->long_factor,
                                   .giants = plan->giants,
                                   .part_length = plan->part_length};
    const i64 parts = plan->merge.kernel ? problem->rows * plan->parts : plan->giants.cells;
    if (parts) {
        params.part_positions = (i64 *)scratch;
        params.part_items = params.part_positions + parts * problem->k;
    }
    if (plan->long_rows.kernel) {
        const i64 crews = min_i64(max_i64(problem->rows, parts), plan->tuning->ragged.long_crews);
        TRY(launch_slices(&plan->long_rows, &params, (u32)crews, stream));
    }
    if (plan->whole.packs) {
        const struct kernel *const kernel = plan->whole.kernel;
        const i64 clusters = (i64)kernel->resident_clusters * (kernel->max_cluster / plan->whole.cluster);
        return launch_slices(&plan->whole, &params, (u32)min_i64(problem->rows, clusters), stream);
    }
    if (plan->whole.kernel) return launch_rows(&plan->whole, params, 1, stream);
    TRY(launch_rows(&plan->split, params, plan->parts, stream));
    return launch_rows(&plan->merge, params, 1, stream);
}
