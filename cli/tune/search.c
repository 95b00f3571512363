/* Each round draws changes to some rows, and puts them through ever dearer tests: the workloads that share one kernel,
 * then all that they reach, and then those again, twice. */
#include "search.h"

#include "cuda/disk_cache.h"
#include "fail.h"
#include "guard.h"
#include "race.h"
#include "random.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ROUND = 96,         /* candidates */
    KERNELS_PER_THREAD = 4, /* in a round */
    DRAWS_PER_TURN = 4,     /* of one row, which share the kernels that they are compared with */
    MAX_VAIN_DRAWS = 100,   /* after which a row counts as exhausted */
    MANY_WORKLOADS = 16,    /* more do not give a row more turns */
    FINALISTS = 2,          /* of one row in one round */
    QUICK_REPLAYS = 3,
    CAREFUL_REPLAYS = 7,
    CONFIRMATIONS = 2,
    INPUT_PER_EXTRA_SCRATCH = 200,
    SMALL_SCRATCH = 256 << 10 /* bytes, which may double */
};

/* Ratios of times, at a glance and in the end: the mean to get under, and the most for one workload. */
static const double PROMISING = 0.99, WINNING = 0.985;
static const double AS_GOOD = 1.005;
static const double HOPELESS = 1.06, HARMFUL = 1.03;

struct row {
    int first, end; /* knobs */
    double weight;
    int draws; /* since its last win */
    bool is_exhausted;
};

struct candidate {
    struct runner runner;
    struct row *row;
    struct workload_set reach;
    struct tuning tuning;
};

struct search {
    const struct survey *survey;
    struct search_state *state;
    struct needs needs[MAX_WORKLOADS]; /* of the best */
    int row_count, count;
    struct row rows[MAX_KNOBS];
    struct candidate candidates[MAX_ROUND];
    struct runner *runners[MAX_ROUND];
};

/* To the next choice up or down, or now and then the one after. */
static void move_knob(const struct knob *knob, struct tuning *tuning, u64 *random) {
    const struct parameter *const parameter = knob->parameter;
    u32 *const value = value_in(tuning, knob);
    int below = 0;
    while (below < (int)parameter->choice_count && parameter->choices[below] < *value) below++;
    const int skips = next_below(random, 4) == 0;
    const bool is_a_choice = below < (int)parameter->choice_count && parameter->choices[below] == *value;
    const int choice = next_below(random, 2) ? below + is_a_choice + skips : below - 1 - skips;
    if (choice >= 0 && choice < (int)parameter->choice_count) *value = parameter->choices[choice];
}

/* Spells the row's values out. */
static const char *name_of(const struct tables *tables, const struct row *row, const struct tuning *tuning,
                           char name[MAX_RISK_NAME]) {
    const struct knob *const first = &tables->knobs[row->first];
    snprintf(name, MAX_RISK_NAME, "%.*s, row %d:", first->table->text.name.length, first->table->text.name.start,
             first->cell->row);
    for (const struct knob *knob = first; knob < tables->knobs + row->end; knob++)
        snprintf(name + strlen(name), MAX_RISK_NAME - strlen(name), "%s %s %u", knob == first ? "" : ",",
                 knob->parameter->name, *value_in(tuning, knob));
    return name;
}

/* Returns false if it has been. */
static bool mark_tried(struct search_state *state, const char *name) {
    const u64 hash = (u64)cprim_digest(EMPTY_DIGEST, name, strlen(name));
    for (int at = 0; at < state->tried_count; at++)
        if (state->tried[at] == hash) return false;
    if (state->tried_count == MAX_TRIED) return false;
    state->tried[state->tried_count++] = hash;
    return true;
}

/* Finds what it reaches, and enters it for the part of that which shares the first one's kernels. */
static bool enter(const struct search *search, struct candidate *candidate) {
    const struct survey *const survey = search->survey;
    if (survey->algorithm->is_valid && !survey->algorithm->is_valid(&candidate->tuning)) return false;
    candidate->reach = (struct workload_set){};
    for (int at = candidate->row->first; at < candidate->row->end; at++) {
        const struct knob *const knob = &survey->tables->knobs[at];
        if (*value_in(&candidate->tuning, knob) != *value_in(&search->state->best, knob))
            add_set(&candidate->reach, &survey->reach[at]);
    }
    struct needs needs[MAX_WORKLOADS];
    list_needs(survey, &candidate->tuning, needs);
    candidate->runner = (struct runner){.tuning = &candidate->tuning};
    name_of(survey->tables, candidate->row, &candidate->tuning, candidate->runner.name);
    const struct needs *first = nullptr;
    for (int at = 0; at < survey->workloads.count; at++) {
        const size_t extra = (size_t)bytes_read(&survey->workloads.list[at]) / INPUT_PER_EXTRA_SCRATCH;
        const size_t usual = survey->needs[at].scratch_bytes;
        if (!needs[at].fit || needs[at].scratch_bytes > usual + max_size(extra, min_u64(usual, SMALL_SCRATCH)))
            return false;
        candidate->reach.has[at] |= !same_needs(needs[at], search->needs[at]);
        if (!first && candidate->reach.has[at]) first = &needs[at];
        candidate->runner.workloads.has[at] = candidate->reach.has[at] && needs[at].kernels == first->kernels;
    }
    return first != nullptr;
}

static bool draw(struct search *search, struct row *row, struct candidate *candidate) {
    static const int move_counts[] = {1, 1, 1,
                                      2, 2, 3}; /* some knobs, such as threads and blocks, only gain together */
    const struct tables *const tables = search->survey->tables;
    u64 *const random = &search->state->random;
    candidate->row = row;
    for (int turn = 0; turn < MAX_VAIN_DRAWS; turn++) {
        copy_tuning(tables, &search->state->best, &candidate->tuning);
        for (int moves = move_counts[next_below(random, COUNT_OF(move_counts))]; moves > 0; moves--)
            move_knob(&tables->knobs[row->first + next_below(random, row->end - row->first)], &candidate->tuning,
                      random);
        if (mark_tried(search->state, name_of(tables, row, &candidate->tuning, candidate->runner.name)) &&
            enter(search, candidate))
            return true;
    }
    return false;
}

/* Rows that many workloads use get more turns, and so do those that have just improved. */
static struct row *next_row(struct search *search) {
    struct row *best = nullptr;
    for (struct row *row = search->rows; row < search->rows + search->row_count; row++)
        if (!row->is_exhausted &&
            (!best || row->weight / (row->draws + DRAWS_PER_TURN) > best->weight / (best->draws + DRAWS_PER_TURN)))
            best = row;
    return best;
}

static void draw_round(struct search *search, const struct race *race) {
    search->count = 0;
    for (struct row *row = nullptr; search->count + DRAWS_PER_TURN <= MAX_ROUND &&
                                    pending_orders() < KERNELS_PER_THREAD * omp_get_max_threads() &&
                                    (row = next_row(search));)
        for (int turn = 0; turn < DRAWS_PER_TURN && !row->is_exhausted; turn++, row->draws++) {
            struct candidate *const candidate = &search->candidates[search->count];
            if ((row->is_exhausted = !draw(search, row, candidate))) break;
            search->runners[search->count++] = &candidate->runner;
            order_runner(race, &candidate->runner);
        }
}

static bool passes(struct runner *runner, double score) {
    if (runner->verdict == RUNNING && score_of(runner) > score) runner->verdict = TOO_SLOW;
    return runner->verdict == RUNNING;
}

static int best_first(const void *left, const void *right) {
    const struct runner *const a = *(struct runner *const *)left, *const b = *(struct runner *const *)right;
    if (a->verdict != RUNNING || b->verdict != RUNNING) return (a->verdict != RUNNING) - (b->verdict != RUNNING);
    return (score_of(a) > score_of(b)) - (score_of(a) < score_of(b));
}

static int count_changes(const struct search *search, const struct candidate *candidate) {
    int changes = 0;
    for (int at = candidate->row->first; at < candidate->row->end; at++) {
        const struct knob *const knob = &search->survey->tables->knobs[at];
        changes += *value_in(&candidate->tuning, knob) != *value_in(&search->state->best, knob);
    }
    return changes;
}

/* A change that no workload gains from could harm inputs that are not among them. */
static void undo_idle_changes(const struct search *search, struct candidate *candidate) {
    const struct survey *const survey = search->survey;
    struct candidate *const lean = allocate(sizeof *lean);
    struct runner *runner = &lean->runner;
    lean->row = candidate->row;
    for (int at = lean->row->first; at < lean->row->end && count_changes(search, candidate) > 1; at++) {
        const struct knob *const knob = &survey->tables->knobs[at];
        const u32 before = *value_in(&search->state->best, knob);
        if (*value_in(&candidate->tuning, knob) == before) continue;
        copy_tuning(survey->tables, &candidate->tuning, &lean->tuning);
        *value_in(&lean->tuning, knob) = before;
        if (!enter(search, lean)) continue;
        runner->workloads = candidate->reach;
        run_race(&(struct race){survey, &candidate->tuning, CAREFUL_REPLAYS, HOPELESS}, &runner, 1);
        if (passes(runner, AS_GOOD)) *value_in(&candidate->tuning, knob) = before;
    }
    free(lean);
}

/* Other rows may have changed since it was drawn, so its own is put among them and judged anew. */
static bool confirm(struct search *search, struct candidate *candidate) {
    const struct survey *const survey = search->survey;
    struct search_state *const state = search->state;
    const struct tuning drawn = candidate->tuning;
    copy_tuning(survey->tables, &state->best, &candidate->tuning);
    for (int at = candidate->row->first; at < candidate->row->end; at++)
        *value_in(&candidate->tuning, &survey->tables->knobs[at]) = *value_in(&drawn, &survey->tables->knobs[at]);
    if (!enter(search, candidate)) return false;
    undo_idle_changes(search, candidate);
    const cprim_context forced = forcing(survey->context, survey->algorithm, &candidate->tuning);
    if (!enter(search, candidate) || (survey->algorithm->keeps_promises && !survey->algorithm->keeps_promises(&forced)))
        return false;

    struct runner *runner = &candidate->runner;
    runner->workloads = candidate->reach;
    float ratios[MAX_WORKLOADS];
    memcpy(ratios, state->ratios, sizeof ratios);
    for (int turn = 0; turn < CONFIRMATIONS; turn++) {
        run_race(&(struct race){survey, &state->best, CAREFUL_REPLAYS, HOPELESS}, &runner, 1);
        if (!passes(runner, WINNING)) return false;
        for (int at = 0; at < survey->workloads.count; at++)
            if (runner->workloads.has[at]) ratios[at] *= powf(runner->ratios[at], 1.0F / CONFIRMATIONS);
    }
    for (int at = 0; at < survey->workloads.count; at++)
        if (ratios[at] > HARMFUL) return false;
    memcpy(state->ratios, ratios, sizeof ratios);
    copy_tuning(survey->tables, &candidate->tuning, &state->best);
    list_needs(survey, &state->best, search->needs);
    return true;
}

/* Of each row's promising candidates only the best go on, since the next test may compile many kernels. */
static void choose_finalists(struct search *search) {
    for (int at = 0; at < search->count; at++) passes(search->runners[at], PROMISING);
    qsort((void *)search->runners, (size_t)search->count, sizeof *search->runners, best_first);
    for (int at = 0; at < search->count && search->runners[at]->verdict == RUNNING; at++) {
        struct candidate *const candidate = (struct candidate *)search->runners[at];
        int betters = 0;
        for (int other = 0; other < at; other++)
            betters += ((struct candidate *)search->runners[other])->row == candidate->row;
        if (betters >= FINALISTS) candidate->runner.verdict = TOO_SLOW;
        candidate->runner.workloads = candidate->reach;
    }
}

static void run_round(struct search *search) {
    struct search_state *const state = search->state;
    const struct race race = {search->survey, &state->best, QUICK_REPLAYS, HOPELESS};
    state->tried_before_round = state->tried_count;
    draw_round(search, &race);
    run_race(&race, search->runners, search->count);
    choose_finalists(search);
    run_race(&race, search->runners, search->count);
    qsort((void *)search->runners, (size_t)search->count, sizeof *search->runners, best_first);
    for (int at = 0; at < search->count; at++) {
        struct candidate *const candidate = (struct candidate *)search->runners[at];
        if (passes(&candidate->runner, WINNING) && confirm(search, candidate)) {
            state->kept++;
            candidate->row->draws = 0;
            candidate->row->is_exhausted = false;
        }
        state->run++;
        state->unfit += candidate->runner.verdict == UNFIT;
        if (candidate->runner.verdict != WRONG) continue;
        const struct workload *const workload = &search->survey->workloads.list[candidate->runner.stopped_at];
        fprintf(stderr, "%s: wrong result (%s, %s)\n", candidate->runner.name, workload->type, workload->name);
        state->wrong++;
    }
}

static void show_progress(const struct search *search, bool is_last) {
    const struct search_state *const state = search->state;
    const bool in_place = isatty(STDERR_FILENO);
    fprintf(stderr, "%s: %d candidates: %d kept, %d unfit, %d wrong, %d faulted; %.0f s left%s",
            search->survey->algorithm->name, state->run + state->faults, state->kept, state->unfit, state->wrong,
            state->faults, fmax(0, state->deadline - seconds_now()),
            !in_place ? "\n"
            : is_last ? "\033[K\n"
                      : "\033[K\r");
}

static void list_rows(struct search *search) {
    const struct tables *const tables = search->survey->tables;
    for (int first = 0; first < tables->knob_count; first = row_end(tables, first)) {
        const struct workload_set reach = reach_of_row(search->survey, first);
        const int end = row_end(tables, first), size = size_of_set(&reach);
        struct row *const row = &search->rows[search->row_count++];
        *row = (struct row){first, end, sqrt((double)min_i64(size, MANY_WORKLOADS) * (end - first)),
                            .is_exhausted = size == 0};
        mark_tried(search->state, name_of(tables, row, &search->state->best, (char[MAX_RISK_NAME]){}));
    }
}

void search(const struct survey *survey, struct search_state *state) {
    if (!state->has_begun) {
        copy_tuning(survey->tables, &survey->tables->compiled, &state->best);
        for (int at = 0; at < MAX_WORKLOADS; at++) state->ratios[at] = 1;
        state->has_begun = true;
    }
    char culprit[MAX_RISK_NAME];
    take_culprit(culprit);
    if (*culprit) {
        fprintf(stderr, "%s: it faulted or hung\n", culprit);
        state->tried_count = state->tried_before_round; /* the others of its round get another chance */
        mark_tried(state, culprit);
    }
    struct search *const own = memset(allocate(sizeof *own), 0, sizeof *own);
    own->survey = survey;
    own->state = state;
    list_needs(survey, &state->best, own->needs);
    list_rows(own);
    double round_seconds = 0;
    while (next_row(own) && seconds_now() + round_seconds / 2 < state->deadline) {
        const double start = seconds_now();
        show_progress(own, false);
        run_round(own);
        round_seconds = seconds_now() - start;
    }
    show_progress(own, true);
    free(own);
}
