/* The public calls that factor and solve. */
#include "lu/lu.h"

#include "core/primitive.h"

#include <math.h>

struct job {
    cprim_lu_args args;
    bool factoring, solving;
    u32 real_bytes;
    struct lu_problem problem;
    struct lu_plan plan;
};

static cprim_status check_sizes(const cprim_lu_args *args) {
    if (args->type != CPRIM_DEFAULT_TYPE && args->type != CPRIM_F32 && args->type != CPRIM_F64)
        return INVALID("type is %d, but must be CPRIM_F32 or CPRIM_F64", args->type);
    if (args->systems < 0) return INVALID("systems is %lld, but must be at least 0", (i64)args->systems);
    if (args->sides < 0) return INVALID("sides is %lld, but must be at least 0", (i64)args->sides);
    if (args->width < 0) return INVALID("width is %lld, but must be at least 0", (i64)args->width);
    if (args->width > CPRIM_LU_MAX_WIDTH)
        return FAIL(CPRIM_UNSUPPORTED, "width is %lld, but the limit is %d", (i64)args->width, CPRIM_LU_MAX_WIDTH);
    const double largest_array = ((double)args->systems + (double)args->width + 1) *
                                 ((double)args->sides * (args->lu->tables.rows + 1) + args->lu->tables.slots + 1);
    if (largest_array > 0x1p59)
        return INVALID("%lld systems with %lld sides overflow the address space", (i64)args->systems,
                       max_i64(args->sides, 1));
    return CPRIM_OK;
}

static cprim_status check_matrix(const cprim_lu_args *args) {
    if (args->alphas && args->alpha != 0) return INVALID("alpha is %g, but alphas is set too; set one", args->alpha);
    if (!args->has_beta && args->beta != 0) return INVALID("beta is %g, but has_beta is not set", args->beta);
    if (args->growth_limit != 0 && !(args->growth_limit >= 1))
        return INVALID("growth_limit is %g, but must be at least 1", args->growth_limit);
    return CPRIM_OK;
}

static void take_factors_as_values(struct lu_problem *problem) {
    problem->values = problem->factors;
    problem->tables.entries = problem->tables.slots;
    problem->assembled = true;
    problem->shifted = false;
    problem->alphas = nullptr;
    problem->beta = 1;
}

static cprim_status check(const cprim_context *context, void *own, bool *has_work) {
    struct job *const job = own;
    const cprim_lu_args *const args = &job->args;
    if (!args->lu) return INVALID("lu is null");
    if (args->lu->context != context) return INVALID("lu was analysed for another context");
    TRY(check_sizes(args));
    if (job->factoring) TRY(check_matrix(args));

    job->real_bytes = args->type == CPRIM_F64 ? sizeof(double) : sizeof(float);
    const double half_the_digits = args->type == CPRIM_F64 ? HALF_THE_DIGITS_F64 : HALF_THE_DIGITS_F32;
    const double growth_limit = args->growth_limit != 0 ? args->growth_limit : half_the_digits;
    job->problem = (struct lu_problem){.tables = args->lu->tables,
                                       .systems = args->systems,
                                       .width = max_i64(args->width, 1),
                                       .sides = max_i64(args->sides, 1),
                                       .values = args->values,
                                       .alphas = args->alphas,
                                       .mass = args->mass,
                                       .b = args->b,
                                       .factors = args->factors,
                                       .x = args->x,
                                       .info = args->info,
                                       .alpha = args->alpha,
                                       .beta = args->has_beta ? args->beta : 1,
                                       .growth_limit = growth_limit,
                                       .root_of_limit = sqrt(growth_limit),
                                       .inverse_limit = 1 / growth_limit,
                                       .assembled = args->assembled,
                                       .shifted = args->alphas || args->alpha != 0,
                                       .factoring = job->factoring,
                                       .solving = job->solving};
    if (!job->factoring) take_factors_as_values(&job->problem);
    *has_work = args->systems > 0;
    return CPRIM_OK;
}

static cprim_status add_reals(const struct job *job, struct buffers *buffers, const char *name, const void *data,
                              i64 count, enum access access) {
    return cprim_add_buffer(buffers, name, data, job->real_bytes, &(struct extent){count, 1}, 1, access);
}

/* An array with `size` values per system, up to the last value of the last system. */
static cprim_status add_batch(const struct job *job, struct buffers *buffers, const char *name, const void *data,
                              i64 size, enum access access) {
    const i64 width = job->problem.width, last = system_start(job->problem.systems - 1, width, size);
    return add_reals(job, buffers, name, data, size ? last + (size - 1) * width + 1 : 0, access);
}

static cprim_status list_matrix(const struct job *job, struct buffers *buffers) {
    const struct lu_problem *const problem = &job->problem;
    const bool in_place = values_size(problem) && problem->values && problem->values == problem->factors;
    if (in_place && !problem->assembled)
        return INVALID("factors overlaps values: to factor in place, put each entry in its slot and set assembled");
    if (!in_place) TRY(add_batch(job, buffers, "values", problem->values, values_size(problem), READ));
    if (problem->alphas) TRY(add_reals(job, buffers, "alphas", problem->alphas, problem->systems, READ));
    if (problem->mass) TRY(add_reals(job, buffers, "mass", problem->mass, problem->tables.rows, READ));
    return CPRIM_OK;
}

static cprim_status list_buffers(const void *own, struct buffers *buffers) {
    const struct job *const job = own;
    const struct lu_problem *const problem = &job->problem;
    if (job->factoring) TRY(list_matrix(job, buffers));
    if (problem->info)
        TRY(cprim_add_buffer(buffers, "info", problem->info, sizeof(i32), &(struct extent){problem->systems, 1}, 1,
                             WRITTEN));
    if (problem->factors || !job->factoring || !job->solving)
        TRY(add_batch(job, buffers, "factors", problem->factors, problem->tables.slots,
                      job->factoring ? WRITTEN : READ));
    if (!job->solving) return CPRIM_OK;
    const i64 size = problem->sides * problem->tables.rows;
    if (!problem->b || problem->b != problem->x) TRY(add_batch(job, buffers, "b", problem->b, size, READ));
    return add_batch(job, buffers, "x", problem->x, size, WRITTEN);
}

static cprim_status run_on_cpu(const cprim_context *, void *own) {
    const struct job *const job = own;
    return cprim_lu_cpu(job->args.lu, &job->problem, job->real_bytes);
}

static cprim_status plan(const cprim_context *, void *own, size_t *scratch_bytes) {
    struct job *const job = own;
    return cprim_lu_plan(job->args.lu, &job->problem, job->real_bytes, &job->plan, scratch_bytes);
}

static cprim_status launch(const cprim_context *, void *own, char *scratch, void *stream) {
    return cprim_lu_launch(&((struct job *)own)->plan, scratch, stream);
}

static const struct primitive lu = {
    sizeof(cprim_lu_args), offsetof(cprim_lu_args, stream), check, list_buffers, run_on_cpu, plan, launch};

cprim_status cprim_lu_factor_sized(cprim_context *context, const cprim_lu_args *args, size_t args_size) {
    return cprim_run(&lu, &(struct job){.factoring = true}, context, args, args_size);
}

cprim_status cprim_lu_factor_scratch_size_sized(cprim_context *context, const cprim_lu_args *args, size_t args_size,
                                                size_t *bytes) {
    return cprim_prepare(&lu, &(struct job){.factoring = true}, context, args, args_size, bytes);
}

cprim_status cprim_lu_solve_sized(cprim_context *context, const cprim_lu_args *args, size_t args_size) {
    return cprim_run(&lu, &(struct job){.solving = true}, context, args, args_size);
}

cprim_status cprim_lu_solve_scratch_size_sized(cprim_context *context, const cprim_lu_args *args, size_t args_size,
                                               size_t *bytes) {
    return cprim_prepare(&lu, &(struct job){.solving = true}, context, args, args_size, bytes);
}

cprim_status cprim_lu_factor_solve_sized(cprim_context *context, const cprim_lu_args *args, size_t args_size) {
    return cprim_run(&lu, &(struct job){.factoring = true, .solving = true}, context, args, args_size);
}

cprim_status cprim_lu_factor_solve_scratch_size_sized(cprim_context *context, const cprim_lu_args *args,
                                                      size_t args_size, size_t *bytes) {
    return cprim_prepare(&lu, &(struct job){.factoring = true, .solving = true}, context, args, args_size, bytes);
}
