/* Makes a pattern's programs for one GPU, and puts them and its tables there. */
#include "lu/lu.h"

#include "cuda/gpu.h"

#include <stdlib.h>
#include <string.h>

enum { BANK_ROW_BYTES = 128, MAX_PROGRAMS = 1 + LU_LAYOUTS * LAYOUT_PROGRAMS };

static const u32 phases[LAYOUT_PROGRAMS] = {[FACTOR_PROGRAM] = FACTORING,
                                            [FUSED_PROGRAM] = FACTORING | FORWARD,
                                            [SCREEN_PROGRAM] = SCREENING,
                                            [FORWARD_PROGRAM] = FORWARD,
                                            [BACKWARD_PROGRAM] = BACKWARD};

/* One program serves both types. It is made for f64, whose teams have the fewest systems. */
static cprim_status schedule_layout(const struct cprim_lu *lu, const struct lu_policy *policy,
                                    struct lu_schedule *schedules) {
    const size_t bytes_each = (size_t)workspace_size(&lu->tables, true, true) * sizeof(double);
    const u32 systems = cprim_lu_systems_that_fit(lu, bytes_each, policy->slot_bytes / sizeof(double));
    struct lu_lane_range range =
        systems ? (struct lu_lane_range){WARP_THREADS / systems, policy->max_lanes} : lu->tuning->scratch_lanes;
    for (int at = 0; at < GROWTH_PROGRAM; at++) {
        if (at == FUSED_PROGRAM && lu->multiply_adds > lu->tuning->max_fused_work) continue;
        TRY(cprim_lu_schedule(lu, phases[at], range, &schedules[at]));
        range.least = range.most = schedules[at].lanes;
        if (systems)
            cprim_lu_spread_over_banks(&schedules[at], max_u32(BANK_ROW_BYTES / sizeof(double) / systems, 1),
                                       lu->tuning->bank_window);
    }
    return cprim_lu_schedule_growth(&lu->tables, range.most, &schedules[GROWTH_PROGRAM]);
}

static size_t index_count(const struct lu_schedule *schedule) {
    return (size_t)(schedule->steps + SPARE_STEPS) * schedule->lanes * OPERATION_INDICES;
}

static void write_indices(const struct lu_schedule *schedule, bool wide, void *destination) {
    const u32 *const indices = (const u32 *)schedule->operations;
    const size_t count = index_count(schedule);
    if (wide && count) memcpy(destination, indices, count * sizeof *indices);
    for (size_t at = 0; !wide && at < count; at++) ((u16 *)destination)[at] = (u16)indices[at];
}

/* The schedules are the solve's, and then those of each layout, or one set for both. */
static cprim_status upload_all(struct cprim_lu *lu, const struct lu_schedule *schedules, int count) {
    struct lu_on_gpu *const gpu = &lu->gpu;
    gpu->wide = workspace_size(&lu->tables, true, true) > lu->tuning->max_narrow_index;
    size_t starts[MAX_PROGRAMS + 1] = {lu_aligned(lu->word_count * sizeof *lu->words)};
    for (int at = 0; at < count; at++)
        starts[at + 1] = starts[at] + lu_aligned(index_count(&schedules[at]) * (gpu->wide ? sizeof(u32) : sizeof(u16)));
    char *const image = calloc(starts[count], 1);
    if (!image) return NO_MEMORY_TO_ANALYSE;
    memcpy(image, lu->words, lu->word_count * sizeof *lu->words);
    for (int at = 0; at < count; at++) write_indices(&schedules[at], gpu->wide, image + starts[at]);
    const cprim_status status = cprim_gpu_keep_constants(lu->context->gpu, image, starts[count], &gpu->memory);
    free(image);
    TRY(status);

    for (int at = 0; at < MAX_PROGRAMS; at++) {
        const int own = at < count ? at : at - LAYOUT_PROGRAMS;
        *(at ? &gpu->factor[(at - 1) / LAYOUT_PROGRAMS][(at - 1) % LAYOUT_PROGRAMS] : &gpu->solve) =
            (struct lu_program){(char *)gpu->memory + starts[own], schedules[own].steps, schedules[own].lanes};
    }
    gpu->tables = lu->tables;
    cprim_lu_point_tables(&gpu->tables, lu->tables.lower_rows.starts[lu->tables.rows], gpu->memory);
    return CPRIM_OK;
}

cprim_status cprim_lu_upload(struct cprim_lu *lu, const struct lu_schedule *solve) {
    const struct lu_policy *const first = lu_policy_for(lu->tuning->factor[0], lu->tables.slots);
    const struct lu_policy *const second = lu_policy_for(lu->tuning->factor[1], lu->tables.slots);
    const bool alike = first->slot_bytes == second->slot_bytes && first->max_lanes == second->max_lanes;
    struct lu_schedule schedules[MAX_PROGRAMS] = {*solve};
    cprim_status status = schedule_layout(lu, first, schedules + 1);
    if (status == CPRIM_OK && !alike) status = schedule_layout(lu, second, schedules + 1 + LAYOUT_PROGRAMS);
    if (status == CPRIM_OK) status = upload_all(lu, schedules, alike ? MAX_PROGRAMS - LAYOUT_PROGRAMS : MAX_PROGRAMS);
    for (int at = 1; at < MAX_PROGRAMS; at++) free(schedules[at].operations);
    return status;
}
