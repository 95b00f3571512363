/* Runs on the CPU. Each chunk is marked, learns in its turn what came before, and then has its runs written. */
#include "runs/runs.h"

#include "core/chunks.h"
#include "core/fold.h"
#include "core/loops.h"
#include "runs/cpu_marks.h"

#include <string.h>

struct progress {
    i64 marks, last_mark;
};

static void *aggregate_at(const struct runs_problem *problem, i64 run) {
    return (char *)problem->params.results + run * problem->result.bytes;
}

/* `positions` has that of the mark before, and then those of `count` marks, of which `first` is the number. */
VECTORISED static void write_non_trivial(const struct runs_problem *problem, const i64 *positions, i64 first,
                                         i64 count) {
    const struct runs_params params = problem->params;
    const bool wide = problem->result.bytes == sizeof(i64);
    count = min_i64(count, 2 * params.max_runs - first);
    const i64 end = first + count;
    for (i64 run = (first + 1) / 2; run < (end + 1) / 2; run++)
        write_index(params.starts, wide, run, positions[2 * run - first + 1] - 1);
    for (i64 run = first / 2; run < end / 2; run++)
        write_index(params.results, wide, run, positions[2 * run - first + 2] - positions[2 * run - first + 1] + 1);
}

/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot see that list_marks wrote the positions */
HOT void gather_by(size_t bytes, char *gathered, const char *keys, const i64 *positions, i64 count) {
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
    const bool wide = problem->result.bytes == sizeof(i64);
    if (problem->kind == RUN_LENGTHS)
        for (i64 at = first == 0; at < end; at++)
            write_index(lengths, wide, first + at - 1, positions[at + 1] - positions[at]);
    else if (end > starts_chunk)
        cprim_fold_stretches(&problem->operation, problem->params.values, positions + starts_chunk, end - starts_chunk,
                             aggregate_at(problem, first + starts_chunk - 1));
}
/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

/* Returns how many there are. It writes several at a time, since where the loop ends is then easier to predict. */
HOT i64 list_marks(u64 word, i64 start, i64 *positions) {
    const i64 count = __builtin_popcountll(word);
    if (count == WORD_BITS) { /* all keys differ */
        for (i64 at = 0; at < WORD_BITS; at++) positions[at] = start + at;
        return count;
    }
    for (i64 done = 0; done < count; done += RUNS_LISTED_MARKS)
        for (int at = 0; at < RUNS_LISTED_MARKS; at++, word &= word - 1) {
            i64 position = start + __builtin_ctzll(word | 1ULL << (WORD_BITS - 1));
            __asm__("" : "+r"(position)); /* or they would be put together in a vector, which takes longer */
            positions[done + at] = position;
        }
    return count;
}

VECTORISED static void write_marks(const struct runs_problem *problem, const struct marks *marks,
                                   struct progress before) {
    i64 positions[1 + FOLD_BATCH + WORD_BITS], count = 0, done = 0;
    positions[0] = before.last_mark;
    for (i64 start = marks->first; start < marks->end; start += WORD_BITS) {
        count += list_marks(marks->words[(start - marks->first) / WORD_BITS], start, positions + 1 + count);
        if (count < FOLD_BATCH && (count == 0 || done + count < marks->count)) continue;
        write_batch(problem, positions, before.marks + done, count, done == 0);
        positions[0] = positions[count];
        done += count;
        count = 0;
    }
}

struct chunk {
    struct partial edges[2]; /* the values before its first mark, and from its last on */
    struct marks marks;
    struct progress before;
};

struct search {
    struct partial open; /* the run that the chunks so far end in */
    const struct runs_problem *problem;
    struct progress total;
};

static void survey(const void *job, i64 number, void *notes) {
    const struct runs_problem *const problem = ((const struct search *)job)->problem;
    const struct runs_params *const params = &problem->params;
    struct chunk *const chunk = notes;
    struct marks *const marks = &chunk->marks;
    cprim_find_marks(problem, number * FOLD_CHUNK_ITEMS, marks);
    if (problem->kind != REDUCE_BY_KEY) return;
    cprim_fold(&problem->operation, params->values, marks->first, marks->first_mark, &chunk->edges[0]);
    cprim_fold(&problem->operation, params->values, marks->last_mark, min_i64(marks->end, params->count),
               &chunk->edges[1]);
}

/* Counts the chunk's marks, adds the values before its first to the open run, and opens that of its last. */
static void take_turn(void *job, void *notes) {
    struct search *const search = job;
    const struct runs_problem *const problem = search->problem;
    struct chunk *const chunk = notes;
    const struct marks *const marks = &chunk->marks;
    const i64 earlier_marks = search->total.marks;
    chunk->before = search->total;
    if (marks->count) search->total = (struct progress){earlier_marks + marks->count, marks->last_mark};
    if (problem->kind != REDUCE_BY_KEY) return;
    cprim_append(&problem->operation, &search->open, &chunk->edges[0]);
    if (!marks->count) return;
    if (earlier_marks > 0 && earlier_marks <= problem->params.max_runs)
        cprim_write_result(&problem->operation, &search->open, aggregate_at(problem, earlier_marks - 1));
    search->open = chunk->edges[1];
}

static void finish(const void *job, [[maybe_unused]] i64 number, void *notes) {
    const struct chunk *const chunk = notes;
    write_marks(((const struct search *)job)->problem, &chunk->marks, chunk->before);
}

cprim_status cprim_runs_cpu(const struct runs_problem *problem) {
    static const struct chunk_steps steps = {sizeof(struct chunk), alignof(struct chunk), survey, take_turn, finish};
    const i64 count = problem->params.count;
    struct search search = {{.filled = false}, problem, {0, 0}};
    struct chunk notes;
    cprim_run_chunks(&steps, &search, count / FOLD_CHUNK_ITEMS + 1, cprim_threads_for(count), &notes);
    *problem->params.run_count = problem->kind == NON_TRIVIAL_RUNS ? search.total.marks / 2 : search.total.marks - 1;
    return CPRIM_OK;
}
