/* Solves two systems that share a pattern on the CPU. The second is singular. */
#include "example.h"

int main() {
    const int32_t indptr[] = {0, 2, 4, 5}, indices[] = {0, 1, 0, 1, 2};
    const double values[2][5] = {{2, 1, 1, 3, 4}, {1, 1, 1, 1, 4}};
    double x[2][3] = {{4, 7, 12}, {4, 7, 12}};
    int32_t info[2];

    cprim_context *context = nullptr;
    cprim_lu *lu = nullptr;
    check(cprim_context_create(CPRIM_CPU, &context));
    check(cprim_lu_analyse(context, &(cprim_lu_pattern){.rows = 3, .indptr.i32 = indptr, .indices.i32 = indices}, &lu));
    double *const factors = malloc(2 * (size_t)cprim_lu_factor_size(lu) * sizeof *factors);

    const cprim_lu_args args = {
        .lu = lu, .type = CPRIM_F64, .systems = 2, .values = values, .factors = factors, .info = info, .b = x, .x = x};
    check(cprim_lu_factor(context, &args));
    check(cprim_lu_solve(context, &args));
    printf("x = %g %g %g, system 1 fails in row %d\n", x[0][0], x[0][1], x[0][2], info[1]);

    free(factors);
    cprim_lu_destroy(lu);
    cprim_context_destroy(context);
    return EXIT_SUCCESS;
}
