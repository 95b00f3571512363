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

/* `positions` has that of the mark before, and then those of `count` marks, of which `first` is the number. */
static void write_non_trivial(const struct runs_problem *problem, const i64 *positions, i64 first, i64 count) {
    const struct runs_params params = problem->params;
    const u32 bytes = problem->result.bytes;
    count = min_i64(count, 2 * params.max_runs - first);
    for (i64 at = first % 2; at < count; at += 2)
        write_index(params.starts, bytes, (first + at) / 2, positions[at + 1] - 1);
    for (i64 at = 1 - first % 2; at < count; at += 2)
        write_index(params.results, bytes, (first + at) / 2, positions[at + 1] - positions[at] + 1);
}

INLINED void gather_by(size_t bytes, char *gathered, const char *keys, const i64 *positions, i64 count) {
    for (i64 at = 0; at < count; at++) memcpy(gathered + at * bytes, keys + positions[at] * bytes, bytes);
}

static void write_keys(const struct runs_problem *problem, const i64 *positions, i64 first, i64 count) {
    const struct runs_params *const params = &problem->params;
    count = min_i64(count - (positions[count] == params->count), params->max_runs - first);
    if (count <= 0) return;
    char *const keys = (char *)params->starts + first * problem->key.bytes;
    switch (problem->key.bytes) { /* so that a key is copied by one instruction */
    case 1: gather_by(1, keys, params->keys, positions + 1, count); break;
    case 2: gather_by(2, keys, params->keys, positions + 1, count); break;
    case 4: gather_by(4, keys, params->keys, positions + 1, count); break;
    case 8: gather_by(8, keys, params->keys, positions + 1, count); break;
    default: gather_by(sizeof(u128), keys, params->keys, positions + 1, count);
    }
}

/* A chunk's first aggregate is left out, since it may have started in another. */
static void write_batch(const struct runs_problem *problem, const i64 *positions, i64 first, i64 count,
                        bool starts_chunk) {
    if (problem->kind == NON_TRIVIAL_RUNS) {
        write_non_trivial(problem, positions, first, count);
        return;
    }
    write_keys(problem, positions, first, count);
    const i64 end = min_i64(count, problem->params.max_runs + 1 - first);
    void *const lengths = problem->params.results;
    const u32 bytes = problem->result.bytes;
    if (problem->kind == RUN_LENGTHS)
        for (i64 at = first == 0; at < end; at++)
            write_index(lengths, bytes, first + at - 1, positions[at + 1] - positions[at]);
    else if (end > starts_chunk)
        cprim_fold_stretches(&problem->operation, problem->params.values, positions + starts_chunk, end - starts_chunk,
                             aggregate_at(problem, first + starts_chunk - 1));
}

static void write_marks(const struct runs_problem *problem, const struct marks *marks, struct progress before) {
    i64 positions[1 + FOLD_BATCH + WORD_BITS], count = 0, done = 0;
    positions[0] = before.last_mark;
    for (i64 start = marks->first; start < marks->end; start += WORD_BITS) {
        for (u64 word = marks->words[(start - marks->first) / WORD_BITS]; word; word &= word - 1)
            positions[++count] = start + __builtin_ctzll(word);
        if (count < FOLD_BATCH && (count == 0 || done + count < marks->count)) continue;
        write_batch(problem, positions, before.marks + done, count, done == 0);
        positions[0] = positions[count];
        done += count;
        count = 0;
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
