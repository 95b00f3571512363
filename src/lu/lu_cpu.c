/* The CPU back end: chooses the compiled variant, and shares the systems among threads. */
#include "lu/lu.h"

#include "core/threads.h"
#include "lu/cpu/variant.h"

#include <stdlib.h>

enum { NARROW_CELL_BYTES = 64, WIDE_CELL_BYTES = 128 };

/* cpu/variants.cmake defines them, by instruction set, bytes of a value and bytes of a cell. */
lu_variant cprim_lu_baseline_4_64, cprim_lu_baseline_4_128, cprim_lu_baseline_8_64, cprim_lu_baseline_8_128;
lu_variant cprim_lu_avx2_4_64, cprim_lu_avx2_4_128, cprim_lu_avx2_8_64, cprim_lu_avx2_8_128;
lu_variant cprim_lu_avx512_4_64, cprim_lu_avx512_4_128, cprim_lu_avx512_8_64, cprim_lu_avx512_8_128;

static lu_variant *const variants[][2][2] = {
    [ISA_BASELINE] = {{cprim_lu_baseline_4_64, cprim_lu_baseline_4_128},
                      {cprim_lu_baseline_8_64, cprim_lu_baseline_8_128}},
#ifdef __x86_64__
    [ISA_AVX2] = {{cprim_lu_avx2_4_64, cprim_lu_avx2_4_128}, {cprim_lu_avx2_8_64, cprim_lu_avx2_8_128}},
    [ISA_AVX512] = {{cprim_lu_avx512_4_64, cprim_lu_avx512_4_128}, {cprim_lu_avx512_8_64, cprim_lu_avx512_8_128}},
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
    const i64 threads = threads_worth_waking(lu, problem);
    const size_t cells = problem->tables.slots + CELLS_PER_ROW * problem->tables.rows + 1;
    const bool wide = cells * WIDE_CELL_BYTES <= lu->tuning->cpu_max_wide_bytes &&
                      problem->systems > threads * (NARROW_CELL_BYTES / real_bytes);
    lu_variant *const variant = variants[instructions][real_bytes == sizeof(double)][wide];
    const size_t cell_bytes = wide ? WIDE_CELL_BYTES : NARROW_CELL_BYTES, bytes = cells * cell_bytes;
    const i64 tile = (i64)(cell_bytes / real_bytes);
    const i64 share = divide_up(problem->systems, tile * threads) * tile, shares = divide_up(problem->systems, share);
    char *const memory = aligned_alloc(cell_bytes, bytes * (size_t)shares);
    if (!memory) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for %lld workspaces of %zu bytes", shares, bytes);
    if (shares == 1) { /* even a team of one costs OpenMP a system call */
        variant(problem, memory, 0, problem->systems, lu->tuning->cpu_unrolls);
    } else {
#pragma omp parallel for num_threads(shares)
        for (i64 own = 0; own < shares; own++)
            variant(problem, memory + (size_t)own * bytes, own * share, min_i64((own + 1) * share, problem->systems),
                    lu->tuning->cpu_unrolls);
    }
    free(memory);
    return CPRIM_OK;
}
