/* Marks on the CPU, as kernels/lengths.c defines them: a bit for each position up to and including the end. */
#ifndef CPRIM_RUNS_CPU_MARKS_H
#define CPRIM_RUNS_CPU_MARKS_H

#include "runs/runs.h"
#include "tuning/fold_cpu.h"

enum { WORD_BITS = 64 };

struct marks {
    i64 first, end; /* positions */
    i64 count, first_mark, last_mark;
    u64 words[FOLD_CHUNK_ITEMS / WORD_BITS];
};

/* For the chunk that starts at `first`. Without marks, the first and the last are both `end`. */
void cprim_find_marks(const struct runs_problem *problem, i64 first, struct marks *marks);

#endif
