/* Makes a pattern's programs for one GPU, and puts them and its tables there. */
#include "lu/lu.h"

#include "cuda/gpu.h"

#include <stdlib.h>
#include <string.h>

enum { BANK_ROW_BYTES = 128 };
enum { SOLVE_PROGRAM = LU_LAYOUTS * LAYOUT_PROGRAMS, PROGRAMS }; /* after those of each layout */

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
    const u32 banks = max_u32(BANK_ROW_BYTES / sizeof(double) / max_u32(systems, 1), 1);
    for (int at = 0; at < GROWTH_PROGRAM; at++) {
        if (at == FUSED_PROGRAM && lu->multiply_adds > lu->tuning->max_fused_work) continue;
        TRY(cprim_lu_schedule(lu, phases[at], range, phases[at] & FACTORING ? policy->crews : 1, &schedules[at]));
        range.least = range.most = schedules[at].lanes;
        if (systems) cprim_lu_spread_over_banks(&schedules[at], banks, lu->tuning->bank_window);
    }
    TRY(cprim_lu_schedule_growth(&lu->tables, range.most, &schedules[GROWTH_PROGRAM]));
    if (systems) cprim_lu_spread_lists_over_banks(&schedules[GROWTH_PROGRAM], lu->tables.slots, banks);
    return CPRIM_OK;
}

static size_t program_bytes(const struct lu_schedule *schedule, bool wide) {
    return lu_aligned(operation_count(schedule) * OPERATION_INDICES * (wide ? sizeof(u32) : sizeof(u16)));
}

static void write_program(const struct lu_schedule *schedule, bool wide, void *destination) {
    const u32 *const indices = (const u32 *)schedule->operations;
    const size_t count = operation_count(schedule) * OPERATION_INDICES;
    if (wide && count) memcpy(destination, indices, count * sizeof *indices);
    for (size_t at = 0; !wide && at < count; at++) ((u16 *)destination)[at] = (u16)indices[at];
}

/* Puts the tables and all programs into one allocation. */
static cprim_status upload(struct cprim_lu *lu, const struct lu_schedule *schedules, struct lu_program *programs) {
    struct lu_on_gpu *const gpu = &lu->gpu;
    gpu->wide = workspace_size(&lu->tables, true, true) > lu->tuning->max_narrow_index;
    size_t starts[PROGRAMS + 1] = {lu_aligned(lu->word_count * sizeof *lu->words)};
    for (int at = 0; at < PROGRAMS; at++) starts[at + 1] = starts[at] + program_bytes(&schedules[at], gpu->wide);
    char *const image = calloc(starts[PROGRAMS], 1);
    if (!image) return NO_MEMORY_TO_ANALYSE;
    memcpy(image, lu->words, lu->word_count * sizeof *lu->words);
    for (int at = 0; at < PROGRAMS; at++) write_program(&schedules[at], gpu->wide, image + starts[at]);
    const cprim_status status = cprim_gpu_keep_constants(lu->context->gpu, image, starts[PROGRAMS], &gpu->memory);
    free(image);
    TRY(status);

    for (int at = 0; at < PROGRAMS; at++)
        programs[at] = (struct lu_program){(char *)gpu->memory + starts[at], schedules[at].steps, schedules[at].lanes};
    gpu->tables = lu->tables;
    cprim_lu_point_tables(&gpu->tables, lu->tables.lower_rows.starts[lu->tables.rows], gpu->memory);
    return CPRIM_OK;
}

cprim_status cprim_lu_upload(struct cprim_lu *lu, const struct lu_schedule *solve) {
    const struct lu_policy *const first = lu_policy_for(lu->tuning->factor[SYSTEM_BY_SYSTEM], lu->tables.slots);
    const struct lu_policy *const second = lu_policy_for(lu->tuning->factor[INTERLEAVED_GROUPS], lu->tables.slots);
    const bool alike = first->slot_bytes == second->slot_bytes && first->max_lanes == second->max_lanes &&
                       first->crews == second->crews;
    struct lu_schedule schedules[PROGRAMS] = {[SOLVE_PROGRAM] = *solve};
    struct lu_program programs[PROGRAMS] = {};
    cprim_status status = schedule_layout(lu, first, schedules);
    if (status == CPRIM_OK && !alike) status = schedule_layout(lu, second, schedules + LAYOUT_PROGRAMS);
    if (status == CPRIM_OK) status = upload(lu, schedules, programs);
    for (int at = 0; at < SOLVE_PROGRAM; at++) free(schedules[at].operations);

    for (int layout = 0; layout < LU_LAYOUTS; layout++)
        memcpy(lu->gpu.factor[layout], programs + (alike ? 0 : layout * LAYOUT_PROGRAMS), sizeof *lu->gpu.factor);
    lu->gpu.solve = programs[SOLVE_PROGRAM];
    return status;
}
