/* Policies of the batched sparse LU. */
#ifndef CPRIM_TUNING_LU_H
#define CPRIM_TUNING_LU_H

#include "core/instructions.h"
#include "tuning/form.h"

/* What decides the order of pivots and of slots. It is the same on every device, so that factors can move. */

/* A pivot's Markowitz count is weighted by LU_BASE_WEIGHT + its level in the elimination, up to LU_MAX_WEIGHT. That
 * saves a third of the levels of real mechanisms at no cost in fill. Under a ratio of 4, a band gets no fill. */
enum { LU_BASE_WEIGHT = 5, LU_MAX_WEIGHT = 19 };

/* Large factors are padded, so that each system's start at a sector of memory in f64. That saves up to 4%. */
enum { LU_MIN_PADDED_SLOTS = 256, LU_SLOT_MULTIPLE = 4 };

/* The lanes of a program are a power of two in a range: as many as its operations can keep busy. */
struct lu_lane_range {
    u32 least, most;
};

static const struct lu_solve_lanes {
    u32 max_rows;
    struct lu_lane_range range;
} lu_solve_lanes[] = {{12, {2, 2}}, {32, {4, 4}}, {512, {8, 8}}, {2048, {8, 32}}, {~0U, {4, 128}}};

/* How a kernel runs, for patterns whose factors have up to `max_slots` values. */
struct lu_policy {
    u32 max_slots;
    u32 slot_bytes;       /* a team takes as many systems as fill this with one value each, if they fit */
    u32 max_lanes;        /* of a factorisation: operations per step, if the pattern can keep them busy */
    u32 steps_ahead;      /* read at once from the program, and in a solve from the factors */
    u32 loads;            /* in flight per thread while a matrix or a right-hand side is read */
    u32 resident_threads; /* at most, on a multiprocessor; it sets the registers of each */
    u32 shared_percent;   /* of a multiprocessor's that resident blocks aim to take; the rest is L1 cache */
    u32 stagger_cycles;   /* over which the first blocks start, so that some compute while others use memory */
    u32 crews;            /* 2 if the halves of a team take turns: one loads operands while the other computes */
};

enum lu_layout { SYSTEM_BY_SYSTEM, INTERLEAVED_GROUPS, LU_LAYOUTS };

struct lu_tuning {
    const struct lu_policy *factor[LU_LAYOUTS], *solve[LU_LAYOUTS];
    u32 warp_teams;          /* in a block, where a team is one warp */
    u32 min_staggered_waves; /* of blocks, for the late starts to pay */
    u32 prefetch_bytes;      /* how far ahead of the blocks that run the L2 cache reads values */
    u32 bank_window;         /* operations searched for one that avoids a bank conflict */
    u32 min_split_terms;     /* of a pivot's sum, for two halves to be worth it */
    u32 max_fused_work;      /* multiply-adds up to which a second, fused program is worth its time and memory */
    u32 max_workspace_bytes; /* in shared memory; tests lower it */
    u32 max_narrow_index;    /* for 16-bit programs; tests lower it */
    u64 max_scratch_bytes;   /* for the workspaces that outgrow shared memory */
    u32 scratch_slot_bytes;  /* of those: a whole sector */
    struct lu_lane_range scratch_lanes; /* of a factorisation in those */

    u32 cpu_work_per_thread;               /* slots and multiply-adds that are worth waking one for */
    u32 cpu_work_per_system;               /* what a system costs in those, however small */
    u32 cpu_max_wide_bytes;                /* of a workspace with twice the systems: about an L2 cache */
    bool cpu_unrolls;                      /* the elimination of a tiny pattern; tests turn it off */
    enum instruction_set cpu_instructions; /* at best */
};

/* clang-format off */

static const struct parameter lu_policy_parameters[] = {
    FIXED(lu_policy, max_slots),
    TUNED(lu_policy, slot_bytes, 8, 16, 32, 64, 128, 256),
    TUNED(lu_policy, max_lanes, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512),
    TUNED(lu_policy, steps_ahead, 2, 3, 4, 6, 8, 10),
    TUNED(lu_policy, loads, 4, 8, 16, 32, 36),
    TUNED(lu_policy, resident_threads, 384, 512, 640, 768, 1024, 1536),
    TUNED(lu_policy, shared_percent, 70, 85, 100),
    TUNED(lu_policy, stagger_cycles, 8000, 15000, 25000, 50000, 80000),
    TUNED(lu_policy, crews, 1, 2),
    {},
};

static const struct parameter lu_parameters[] = {
    TABLE(lu_tuning, factor[SYSTEM_BY_SYSTEM], lu_policy_parameters),
    TABLE(lu_tuning, factor[INTERLEAVED_GROUPS], lu_policy_parameters),
    TABLE(lu_tuning, solve[SYSTEM_BY_SYSTEM], lu_policy_parameters),
    TABLE(lu_tuning, solve[INTERLEAVED_GROUPS], lu_policy_parameters),
    TUNED(lu_tuning, warp_teams, 1, 2, 4),
    TUNED(lu_tuning, prefetch_bytes, 3 << 20, 5 << 20, 6 << 20, 12 << 20),
    {},
};

/* Measured in f64. Teams shrink to fit any shared memory. */
static const struct lu_policy lu_factor_by_system[] = {
    /* slots  slot bytes  lanes  steps  loads  threads  shared %  stagger  crews */
    {     64,         64,     4,     2,    32,    1024,      100,       0,     1},
    {   1200,         32,    32,     4,     8,    1024,      100,   15000,     1},
    {   3500,         16,    64,     4,    16,    1024,      100,   25000,     1},
    {   6500,         16,   128,     4,    16,    1024,      100,   50000,     1},
    {  13000,         16,   256,     4,    16,    1024,      100,   50000,     1},
    {    ~0U,          8,   512,     4,     8,    1024,      100,   50000,     1},
};

/* With one block on a multiprocessor, too few steps ahead leave it waiting for the program when memory is busy. */
static const struct lu_policy lu_factor_interleaved[] = {
    {     20,        256,     1,     3,    16,    1024,      100,       0,     1},
    {     64,        256,     2,     2,     8,    1536,      100,       0,     1},
    {   1600,         64,    32,     4,     8,    1024,      100,   25000,     2},
    {   3300,         64,    64,     3,    16,    1024,      100,   50000,     2},
    {   6500,         32,   128,     6,    16,    1024,      100,   50000,     2},
    {  13000,         16,   256,     4,    16,    1024,      100,   50000,     1},
    {    ~0U,          8,   512,     4,     8,    1024,      100,   50000,     1},
};

static const struct lu_policy lu_solve_by_system[] = {
    {     64,         32,     0,     3,     8,    1024,       85,       0,     1},
    {   1200,         16,     0,     6,     8,     640,       70,       0,     1},
    {    ~0U,         32,     0,    10,     8,     384,       85,       0,     1},
};

static const struct lu_policy lu_solve_interleaved[] = {
    {     64,        128,     0,     3,     8,    1024,       85,       0,     1},
    {   1200,        128,     0,     6,     8,     640,       85,       0,     1},
    {  13000,        128,     0,    10,     8,     384,       85,       0,     1},
    {    ~0U,         32,     0,    10,     8,     384,       85,       0,     1},
};

/* With 164 KiB of shared memory, each team is left at fewer slots. */
static const struct lu_policy lu_factor_by_system_sm80[] = {
    /* slots  slot bytes  lanes  steps  loads  threads  shared %  stagger  crews */
    {     64,         64,     8,     2,     8,    1024,      100,       0,     1},
    {    850,         32,    32,     4,     8,    1024,      100,   15000,     1},
    {   2500,         16,    64,     8,     8,    1024,      100,   25000,     1},
    {   4600,         16,   128,     4,    16,    1024,      100,   50000,     1},
    {   9300,         16,   256,     4,    16,    1024,      100,   50000,     1},
    {    ~0U,          8,   512,     4,     8,    1024,      100,   50000,     1},
};

static const struct lu_policy lu_factor_interleaved_sm80[] = {
    {     64,        256,     8,     2,     8,    1536,      100,       0,     1},
    {   1150,        128,    32,     4,     8,    1024,      100,   25000,     1},
    {   2350,         64,   128,     2,     8,    1024,      100,   50000,     1},
    {   4600,         32,   128,     4,    16,    1024,      100,   50000,     1},
    {   9300,         16,   256,     4,    16,    1024,      100,   50000,     1},
    {    ~0U,          8,   512,     4,     8,    1024,      100,   50000,     1},
};

static const struct lu_tuning lu_sm80 = {
    .factor = {lu_factor_by_system_sm80, lu_factor_interleaved_sm80}, .solve = {lu_solve_by_system, lu_solve_interleaved},
    .warp_teams = 2, .min_staggered_waves = 4, .prefetch_bytes = 6 << 20, .bank_window = 64, .min_split_terms = 24,
    .max_fused_work = 1 << 18, .max_workspace_bytes = ~0U, .max_narrow_index = 0xfffd,
    .max_scratch_bytes = 1 << 30, .scratch_slot_bytes = 32, .scratch_lanes = {4, 256},
    .cpu_work_per_thread = 1 << 14, .cpu_work_per_system = 40,
    .cpu_max_wide_bytes = 1 << 20, .cpu_unrolls = true, .cpu_instructions = ISA_AVX512,
};

/* With 6 MiB of prefetching, interleaved patterns of middle size are at times a quarter slower. */
static const struct lu_tuning lu_default_tuning = {
    .factor = {lu_factor_by_system, lu_factor_interleaved}, .solve = {lu_solve_by_system, lu_solve_interleaved},
    .warp_teams = 2, .min_staggered_waves = 4, .prefetch_bytes = 5 << 20, .bank_window = 64, .min_split_terms = 24,
    .max_fused_work = 1 << 18, .max_workspace_bytes = ~0U, .max_narrow_index = 0xfffd,
    .max_scratch_bytes = 1 << 30, .scratch_slot_bytes = 32, .scratch_lanes = {4, 256},
    .cpu_work_per_thread = 1 << 14, .cpu_work_per_system = 40,
    .cpu_max_wide_bytes = 1 << 20, .cpu_unrolls = true, .cpu_instructions = ISA_AVX512,
};

/* The CPU takes the last. */
static const struct tuned_gpu lu_tunings[] = {
    {        90, &lu_default_tuning, "H100 80GB HBM3"},
    {        80, &lu_sm80,           nullptr},
    {OTHER_GPUS, &lu_default_tuning, nullptr},
};

/* clang-format on */

static inline const struct lu_policy *lu_policy_for(const struct lu_policy *table, u32 slots) {
    while (slots > table->max_slots) table++;
    return table;
}

#endif
