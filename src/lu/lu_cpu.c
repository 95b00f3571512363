/* The CPU back end: chooses the compiled variant, and shares the systems among threads. */
#include "lu/lu.h"

#include "core/threads.h"
#include "lu/cpu/variant.h"

#include <stdlib.h>

/* cpu/variants.cmake defines them. */
lu_variant cprim_lu_baseline_4, cprim_lu_baseline_8, cprim_lu_avx2_4, cprim_lu_avx2_8, cprim_lu_avx512_4,
    cprim_lu_avx512_8;

static lu_variant *const variants[][2] = {
    [ISA_BASELINE] = {cprim_lu_baseline_4, cprim_lu_baseline_8},
#ifdef __x86_64__
    [ISA_AVX2] = {cprim_lu_avx2_4, cprim_lu_avx2_8},
    [ISA_AVX512] = {cprim_lu_avx512_4, cprim_lu_avx512_8},
#endif
};

static i64 threads_worth_waking(const struct cprim_lu *lu, const struct lu_problem *problem) {
    const double factoring = problem->factoring ? (double)lu->multiply_adds + lu->tables.slots : 0;
    const double solving = problem->solving ? (double)problem->sides * lu->tables.slots : 0;
    const double worth = (factoring + solving + lu->tuning->cpu_work_per_system) * (double)problem->systems /
                         lu->tuning->cpu_work_per_thread;
    const int most = cprim_cpu_threads();
    return worth >= most ? most : (i64)worth + 1;
}

cprim_status cprim_lu_cpu(const struct cprim_lu *lu, const struct lu_problem *problem, u32 real_bytes) {
    const u32 instructions = min_u32(cprim_best_instruction_set(), lu->tuning->cpu_instructions);
    lu_variant *const variant = variants[instructions][real_bytes == sizeof(double)];
    const i64 threads = threads_worth_waking(lu, problem);
    const i64 tile = LU_MAX_VECTOR_BYTES / real_bytes;
    const i64 share = divide_up(problem->systems, tile * threads) * tile, shares = divide_up(problem->systems, share);
    const size_t bytes = (size_t)(problem->tables.slots + 2 * problem->tables.rows + 1) * LU_MAX_VECTOR_BYTES;
    char *const memory = aligned_alloc(LU_MAX_VECTOR_BYTES, bytes * (size_t)shares);
    if (!memory) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for %lld workspaces of %zu bytes", shares, bytes);
#pragma omp parallel for num_threads(shares) if (shares > 1)
    for (i64 own = 0; own < shares; own++)
        variant(problem, memory + (size_t)own * bytes, own * share, min_i64((own + 1) * share, problem->systems));
    free(memory);
    return CPRIM_OK;
}
