/* What top-k's CPU scheduler and its compiled variants offer each other. */
#ifndef CPRIM_TOPK_CPU_PLAN_H
#define CPRIM_TOPK_CPU_PLAN_H

#include "core/instructions.h"
#include "topk/problem.h"
#include "tuning/topk_cpu.h"
#include <cprim/core.h>

enum { CACHE_LINE_BYTES = 64 };

/* A tile is a run of rows that one thread reads together: a single row, unless neighbours share cache lines. */
struct topk_cpu_plan {
    const struct topk_problem *problem;
    const struct topk_cpu_tuning *tuning;
    int threads;
    i64 tile_rows, tiles;
    i64 parts;    /* of each row, for as many threads */
    i64 capacity; /* candidates per row */
    char *memory; /* one workspace per thread */
    size_t workspace_bytes;
};

/* The code for one item width and instruction set. */
struct topk_cpu_variant {
    /* A multiple of the cache line, or SIZE_MAX if it is too large to count. */
    size_t (*workspace_bytes)(const struct topk_cpu_plan *plan);

    void (*solve_tiles)(const struct topk_cpu_plan *plan, i64 workspace, i64 first_tile, i64 end_tile);

    /* For rows in several parts. A part's candidates wait in workspace `tile * parts + part` until they are merged. */
    void (*collect_part)(const struct topk_cpu_plan *plan, i64 tile, i64 part);
    void (*merge_parts)(const struct topk_cpu_plan *plan, i64 tile);
};

/* cprim_topk_cpu with its choices laid open, for tests and tuning. */
cprim_status cprim_topk_cpu_with(const struct topk_problem *problem, enum instruction_set instructions,
                                 const struct topk_cpu_tuning *tuning, int max_threads);

#endif
