/* What the parts of the LU family offer each other. */
#ifndef CPRIM_LU_LU_H
#define CPRIM_LU_LU_H

#include "core/context.h"
#include "core/error.h"
#include "cuda/kernel.h"
#include "lu/kernels/params.h"
#include "tuning/lu.h"
#include <cprim/lu.h>

#define NO_MEMORY_TO_ANALYSE FAIL(CPRIM_OUT_OF_MEMORY, "no host memory to analyse the pattern")

/* The caller's pattern, checked and counted from 0. */
struct lu_csr {
    u32 rows, entries;
    const u32 *indptr, *indices;
};

/* An order of elimination, and every entry of L + U off the diagonal, by the caller's rows and columns. */
struct lu_elimination {
    u32 *row_of_pivot;
    struct lu_entry {
        u32 row, column;
        u32 next_in_row, next_in_column;
    } *entries;
    u32 entry_count;
    u64 multiply_adds;
};

/* The caller frees the two arrays, after a failure too. */
cprim_status cprim_lu_eliminate(const struct lu_csr *csr, struct lu_elimination *elimination);

/* A program on the host, with indices of 32 bits. `operations` is from malloc. Each crew has an equal part of a step's
 * lanes; a result can be used in the same part of the next step, and from there on. */
struct lu_schedule {
    struct lu_operation {
        u32 index[OPERATION_INDICES];
    } *operations;
    u32 steps, lanes, crews;
};

static inline size_t operation_count(const struct lu_schedule *schedule) {
    return (size_t)(schedule->steps + SPARE_STEPS) * schedule->lanes;
}

/* Counts through the indices of all operations of the lane that starts with `first`. */
static inline u32 *index_in_lane(struct lu_operation *first, size_t lanes, u32 at) {
    return &first[at / OPERATION_INDICES * lanes].index[at % OPERATION_INDICES];
}

/* Gives a schedule of known size its operations, all idle. */
cprim_status cprim_lu_allocate_steps(struct lu_schedule *schedule);

#define INVERT_INDEX (NO_INDEX - 1)

/* What a program does. A STREAMED one has only the unknowns in its workspace. */
enum lu_phase { FACTORING = 1, FORWARD = 2, BACKWARD = 4, STREAMED = 8, SCREENING = 16 };

cprim_status cprim_lu_schedule(const struct cprim_lu *lu, u32 phases, struct lu_lane_range range, u32 crews,
                               struct lu_schedule *schedule);

cprim_status cprim_lu_schedule_growth(const struct lu_tables *tables, u32 lanes, struct lu_schedule *schedule);

/* Operations in an order in which one thread could run them. Their targets are numbers below `cells`. */
struct lu_sequence {
    struct lu_operation *operations;
    u32 count, cells, crews;
    bool streams; /* then only the right factors are cells too */
    bool writes;  /* or else no operation waits for another */
};

cprim_status cprim_lu_pack(const struct lu_sequence *sequence, struct lu_lane_range range,
                           struct lu_schedule *schedule);

/* Rearranges each step of a program that is not streamed, so that `banks` lanes in a row seldom need slots equal modulo
 * `banks`. */
void cprim_lu_spread_over_banks(const struct lu_schedule *schedule, u32 banks, u32 window);

/* The same for the test of growth, whose operations stay in their lanes, but whose lists may have any order. */
void cprim_lu_spread_lists_over_banks(const struct lu_schedule *schedule, u32 slots, u32 banks);

/* The programs of the kernel that factors, which all have the same lanes. The fused one takes a
 * first right-hand side forward in lanes that would be idle. A large pattern does without it, and gives it no lanes. */
enum {
    FACTOR_PROGRAM,
    FUSED_PROGRAM,
    SCREEN_PROGRAM,
    FORWARD_PROGRAM,
    BACKWARD_PROGRAM,
    GROWTH_PROGRAM,
    LAYOUT_PROGRAMS
};

/* What a GPU context keeps of a pattern. */
struct lu_on_gpu {
    void *memory;
    struct lu_tables tables;
    struct lu_program solve, factor[LU_LAYOUTS][LAYOUT_PROGRAMS];
    bool wide;
};

struct cprim_lu {
    const cprim_context *context;
    const struct lu_tuning *tuning;
    i64 base;
    u64 multiply_adds;
    u32 *words; /* what the tables point into */
    size_t word_count;
    struct lu_tables tables;
    struct lu_on_gpu gpu;
};

/* Fills in `words` and `tables`, and gives the schedule of the solve that the slots are numbered for. */
cprim_status cprim_lu_make_tables(const struct lu_csr *csr, const struct lu_elimination *elimination,
                                  struct cprim_lu *lu, struct lu_schedule *solve);

/* Points tables whose three sizes are set into `words`, and returns how many they take. */
size_t cprim_lu_point_tables(struct lu_tables *tables, u32 lower_entries, const u32 *words);

cprim_status cprim_lu_upload(struct cprim_lu *lu, const struct lu_schedule *solve);

enum { WARP_THREADS = 32, MAX_TEAM = 1024, LU_ALIGNMENT = 128 };

static inline size_t lu_aligned(size_t bytes) { return (bytes + LU_ALIGNMENT - 1) / LU_ALIGNMENT * LU_ALIGNMENT; }

/* The values in one system's workspace: slots, first diagonal and summing cells to factor, then unknowns to solve. */
static inline u32 workspace_size(const struct lu_tables *tables, bool factoring, bool solving) {
    return (factoring ? tables->slots + tables->rows + SUMMING_CELLS : 0) + (solving ? tables->rows : 0);
}

/* The most systems, a power of two up to `wanted`, whose workspace fits shared memory, or 0. */
u32 cprim_lu_systems_that_fit(const struct cprim_lu *lu, size_t bytes_each, u32 wanted);

struct lu_plan {
    int count;
    struct lu_launch {
        const struct kernel *kernel;
        struct grid grid;
        size_t scratch_bytes;
        struct lu_params params;
    } launches[2];
};

cprim_status cprim_lu_plan(const struct cprim_lu *lu, const struct lu_problem *problem, u32 real_bytes,
                           struct lu_plan *plan, size_t *scratch_bytes);
cprim_status cprim_lu_launch(struct lu_plan *plan, char *scratch, void *stream);

cprim_status cprim_lu_cpu(const struct cprim_lu *lu, const struct lu_problem *problem, u32 real_bytes);

#endif
