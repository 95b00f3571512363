/* The GPU back end: the shape of a launch, and the launch. */
#include "lu/lu.h"

enum { MAX_RESIDENT_BLOCKS = 16 };
enum { KEPT_SCRATCH_SHARE = 64 }; /* every solve takes it, and few use it */

#define LU_MACROS                                                                                                      \
    "REAL_BYTES", "ROWS", "ENTRIES", "SLOTS", "SYSTEMS", "LANES", "INTERLEAVED", "IN_SHARED", "WIDE_INDICES",          \
        "WORKSPACE_BYTES", "STEPS_AHEAD", "LOADS", "ASSEMBLED", "SOLVING", "CREWS"

enum role { FACTOR, SOLVE, SOLVE_KEPT };
static const struct kernel_source sources[] = {
    [FACTOR] = {"lu/kernels/factor.c", "lu_factor", {LU_MACROS}},
    [SOLVE] = {"lu/kernels/solve.c", "lu_solve", {LU_MACROS}},
    [SOLVE_KEPT] = {"lu/kernels/solve_kept.c", "lu_solve_kept", {LU_MACROS}}};

/* A team's workspace, and a word for each system's verdict. */
static size_t team_bytes(size_t bytes_each, u32 systems) {
    return lu_aligned(systems * bytes_each) + systems * sizeof(u32);
}

static u32 shared_room(const struct cprim_lu *lu) {
    return min_u32((u32)lu->context->gpu->max_shared_bytes, lu->tuning->max_workspace_bytes);
}

u32 cprim_lu_systems_that_fit(const struct cprim_lu *lu, size_t bytes_each, u32 wanted) {
    while (wanted && team_bytes(bytes_each, wanted) > shared_room(lu)) wanted /= 2;
    return wanted;
}

struct teams {
    u32 systems, threads, per_block, workspace_bytes, shared_bytes;
    bool in_shared;
};

/* A team is at least a warp. */
static struct teams teams_for(const struct cprim_lu *lu, const struct lu_policy *policy, u32 lanes, u32 values_each,
                              u32 real_bytes) {
    const size_t bytes_each = (size_t)max_u32(values_each, 1) * real_bytes;
    const u32 fewest = max_u32(WARP_THREADS / lanes, 1);
    const u32 wanted = min_u32(policy->slot_bytes / real_bytes, MAX_TEAM / lanes);
    const u32 fitting = cprim_lu_systems_that_fit(lu, bytes_each, max_u32(wanted, fewest));
    struct teams teams = {.systems = max_u32(fitting, fewest), .per_block = 1, .in_shared = fitting >= fewest};
    if (!teams.in_shared)
        teams.systems = max_u32(min_u32(lu->tuning->scratch_slot_bytes / real_bytes, MAX_TEAM / lanes), fewest);
    teams.threads = teams.systems * lanes;
    teams.workspace_bytes = (u32)lu_aligned(teams.systems * bytes_each);
    teams.shared_bytes = (u32)team_bytes(teams.in_shared ? bytes_each : 0, teams.systems);
    if (teams.in_shared && teams.threads == WARP_THREADS)
        teams.per_block = min_u32(lu->tuning->warp_teams, shared_room(lu) / teams.shared_bytes);
    return teams;
}

static u32 resident_blocks(const struct gpu *gpu, const struct lu_policy *policy, const struct kernel_spec *spec) {
    const u32 room = (u32)(gpu->max_shared_bytes + RESERVED_SHARED_BYTES) * policy->shared_percent / 100;
    const u32 blocks =
        min_u32(room / (spec->shared_bytes + RESERVED_SHARED_BYTES), policy->resident_threads / spec->threads);
    return (u32)clamp_i64(blocks, 1, MAX_RESIDENT_BLOCKS);
}

static cprim_status plan_launch(const struct cprim_lu *lu, const struct lu_problem *problem, u32 real_bytes,
                                enum role role, struct lu_launch *launch) {
    const struct gpu *const gpu = lu->context->gpu;
    const struct lu_tuning *const tuning = lu->tuning;
    const struct lu_tables *const tables = &problem->tables;
    const bool factoring = role != SOLVE;
    const enum lu_layout layout = problem->width > 1 ? INTERLEAVED_GROUPS : SYSTEM_BY_SYSTEM;
    const struct lu_policy *const policy =
        lu_policy_for((factoring ? tuning->factor : tuning->solve)[layout], tables->slots);
    const struct lu_program *const programs = lu->gpu.factor[layout];
    const bool fused = problem->solving && programs[FUSED_PROGRAM].lanes;
    const struct lu_program program = factoring ? programs[fused ? FUSED_PROGRAM : FACTOR_PROGRAM] : lu->gpu.solve;
    const struct teams teams =
        teams_for(lu, policy, program.lanes, workspace_size(tables, factoring, problem->solving), real_bytes);
    const u32 steps_ahead = max_u32(policy->steps_ahead >> lu->gpu.wide, 1); /* in as many registers */
    struct kernel_spec spec = {.source = &sources[role],
                               .threads = teams.per_block * teams.threads,
                               .shared_bytes = teams.per_block * teams.shared_bytes,
                               .values = {real_bytes, tables->rows, tables->entries, tables->slots, teams.systems,
                                          program.lanes, layout, teams.in_shared, lu->gpu.wide, teams.workspace_bytes,
                                          steps_ahead, policy->loads, problem->assembled, problem->solving,
                                          teams.threads > WARP_THREADS && program.lanes > 1 ? policy->crews : 1}};
    spec.min_blocks = resident_blocks(gpu, policy, &spec);

    const i64 tasks = divide_up(problem->systems, teams.systems) * (factoring ? 1 : problem->sides);
    const u32 wave = (u32)gpu->multiprocessors * (u32)spec.min_blocks * teams.per_block;
    const u64 room = role == SOLVE_KEPT ? tuning->max_scratch_bytes / KEPT_SCRATCH_SHARE : tuning->max_scratch_bytes;
    const i64 most_blocks = !teams.in_shared     ? clamp_i64((i64)room / teams.workspace_bytes, 1, wave)
                            : role == SOLVE_KEPT ? wave / teams.per_block
                                                 : MAX_GRID;
    launch->grid = (struct grid){(u32)min_i64(divide_up(tasks, teams.per_block), most_blocks), 1,
                                 role == SOLVE_KEPT && can_overlap(gpu)};
    launch->scratch_bytes = teams.in_shared ? 0 : (size_t)launch->grid.blocks * teams.workspace_bytes;
    launch->params = (struct lu_params){.problem = *problem,
                                        .program = program,
                                        .screen = programs[SCREEN_PROGRAM],
                                        .growth = programs[GROWTH_PROGRAM],
                                        .forwarded_sides = fused,
                                        .forward = programs[FORWARD_PROGRAM],
                                        .backward = programs[BACKWARD_PROGRAM],
                                        .prefetch_tiles = teams.in_shared && policy->stagger_cycles
                                                              ? tuning->prefetch_bytes / teams.workspace_bytes
                                                              : 0,
                                        .staggered_tiles = tasks >= (i64)tuning->min_staggered_waves * wave ? wave : 0,
                                        .stagger_cycles = policy->stagger_cycles / wave};
    launch->params.problem.tables = lu->gpu.tables;
    launch->params.problem.tables.entries = tables->entries;
    return cprim_kernel_get(gpu, &spec, &launch->kernel);
}

cprim_status cprim_lu_plan(const struct cprim_lu *lu, const struct lu_problem *problem, u32 real_bytes,
                           struct lu_plan *plan, size_t *scratch_bytes) {
    plan->count = problem->factoring ? 1 : 2;
    *scratch_bytes = 0;
    for (int at = 0; at < plan->count; at++) {
        TRY(plan_launch(lu, problem, real_bytes, problem->factoring ? FACTOR : SOLVE + at, &plan->launches[at]));
        *scratch_bytes += plan->launches[at].scratch_bytes;
    }
    return CPRIM_OK;
}

cprim_status cprim_lu_launch(struct lu_plan *plan, char *scratch, void *stream) {
    for (struct lu_launch *launch = plan->launches; launch < plan->launches + plan->count; launch++) {
        launch->params.workspaces = scratch;
        if (launch->scratch_bytes) scratch += launch->scratch_bytes;
        TRY(cprim_kernel_launch(launch->kernel, launch->grid, &launch->params, stream));
    }
    return CPRIM_OK;
}
