/* Runs on the CPU. A thread marks a chunk, learns in its turn what came before, and then writes the chunk's runs. */
#include "runs/runs.h"

#include "core/fold.h"
#include "core/loops.h"
#include "runs/cpu_marks.h"

#include <string.h>

struct progress {
    i64 marks, last_mark;
};

static void write_index(void *indices, u32 bytes, i64 at, i64 value) {
    if (bytes == sizeof(i64))
        ((i64 *)indices)[at] = value;
    else
        ((i32 *)indices)[at] = (i32)value;
}

static void *aggregate_at(const struct runs_problem *problem, i64 run) {
    return (char *)problem->params.results + run * problem->result.bytes;
}

/* The chunk's first aggregate is left out, since it may have started in another. */
INLINED void write_mark(const struct runs_problem *problem, enum runs_kind kind, size_t key_bytes,
                        struct progress before, i64 position, bool is_first) {
    const struct runs_params *const params = &problem->params;
    const i64 run = kind == NON_TRIVIAL_RUNS ? before.marks >> 1 : before.marks;
    if (kind == NON_TRIVIAL_RUNS) {
        const bool ends = before.marks & 1;
        if (run < params->max_runs)
            write_index(ends ? params->results : params->starts, problem->result.bytes, run,
                        ends ? position - before.last_mark + 1 : position - 1);
        return;
    }
    if (run < params->max_runs && position < params->count)
        memcpy((char *)params->starts + run * key_bytes, (const char *)params->keys + position * key_bytes, key_bytes);
    if (run == 0 || run > params->max_runs) return;
    if (kind == RUN_LENGTHS)
        write_index(params->results, problem->result.bytes, run - 1, position - before.last_mark);
    else if (!is_first)
        cprim_fold_to_result(&problem->operation, params->values, before.last_mark, position,
                             aggregate_at(problem, run - 1));
}

INLINED void write_marks_by(const struct runs_problem *shared, size_t key_bytes, const struct marks *marks,
                            struct progress before) {
    const struct runs_problem problem = *shared; /* which no store can alias */
    for (i64 start = marks->first; start < marks->end; start += 64)
        for (u64 word = marks->words[(start - marks->first) / 64]; word; word &= word - 1) {
            const i64 position = start + __builtin_ctzll(word);
            write_mark(&problem, problem.kind, key_bytes, before, position, position == marks->first_mark);
            before = (struct progress){before.marks + 1, position};
        }
}

static void write_marks(const struct runs_problem *problem, const struct marks *marks, struct progress before) {
    switch (problem->key.bytes) { /* so that a key is copied by one instruction */
    case 1: write_marks_by(problem, 1, marks, before); break;
    case 2: write_marks_by(problem, 2, marks, before); break;
    case 4: write_marks_by(problem, 4, marks, before); break;
    case 8: write_marks_by(problem, 8, marks, before); break;
    default: write_marks_by(problem, sizeof(u128), marks, before);
    }
}

/* Adds the values before a chunk's first head to the run that is open, and opens that of its last head. */
static void pass_on(const struct runs_problem *problem, const struct marks *marks, i64 earlier_marks,
                    const struct partial edges[2], struct partial *open) {
    cprim_append(&problem->operation, open, &edges[0]);
    if (!marks->count) return;
    if (earlier_marks > 0 && earlier_marks <= problem->params.max_runs)
        cprim_write_result(&problem->operation, open, aggregate_at(problem, earlier_marks - 1));
    *open = edges[1];
}

cprim_status cprim_runs_cpu(const struct runs_problem *problem) {
    const struct runs_params *const params = &problem->params;
    const bool has_values = problem->kind == REDUCE_BY_KEY;
    struct progress total = {0, 0};
    struct partial open = {.filled = false};
#pragma omp parallel for ordered schedule(static, 1) num_threads(cprim_threads_for(params->count / FOLD_CHUNK_ITEMS))
    for (i64 first = 0; first <= params->count; first += FOLD_CHUNK_ITEMS) {
        struct marks marks;
        struct partial edges[2];
        struct progress before;
        cprim_find_marks(problem, first, &marks);
        if (has_values) {
            cprim_fold(&problem->operation, params->values, first, marks.first_mark, &edges[0]);
            cprim_fold(&problem->operation, params->values, marks.last_mark, min_i64(marks.end, params->count),
                       &edges[1]);
        }
#pragma omp ordered
        {
            before = total;
            if (marks.count) total = (struct progress){total.marks + marks.count, marks.last_mark};
            if (has_values) pass_on(problem, &marks, before.marks, edges, &open);
        }
        write_marks(problem, &marks, before);
    }
    *params->run_count = problem->kind == NON_TRIVIAL_RUNS ? total.marks / 2 : total.marks - 1;
    return CPRIM_OK;
}
