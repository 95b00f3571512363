/* Sorting on the CPU an input that is largely in order: its long runs are merged, and so is what lies between them. */
#include "sort/cpu.h"

#include "tuning/sort.h"
#include <cprim/merge.h>

enum { SKIPPED_FRACTION = 4, STRAY_PAIRS = 2, STRAY_FRACTION = 4, UNLIKELY_RUN = 6, UNLIKELY_DROPS = 3 };

static bool is_narrow(const struct sort_job *job) { return job->type.key.bytes <= sizeof(u16); }

static struct survey survey_node(const struct sort_job *job, struct node node, enum loop_kind kind, i64 distance) {
    struct loop loop = loop_over(job, node, kind, OUTPUT_BUFFER);
    loop.distance = distance;
    cprim_sort_loop(job, &loop);
    return loop.survey;
}

static bool ties_show(const struct sort_job *job, enum trend trend) {
    return trend == FALLING_WITH_TIES && (job->type.value.bytes || job->type.order.infinity || job->has_bit_range);
}

static void reverse_run(const struct sort_job *job, struct node node, enum trend trend, enum sort_buffer buffer) {
    struct loop loop = loop_over(job, node, TIES, buffer);
    cprim_sort_copy(job, node, loop.destination, true);
    if (ties_show(job, trend)) cprim_sort_loop(job, &loop);
}

/* Sorts one run of the input into a buffer. A column that is in order stays where it is, unless that is the other
 * buffer. Returns where the items are. */
static struct columns place_run(const struct sort_job *job, struct node node, enum trend trend,
                                enum sort_buffer buffer) {
    const struct columns *const buffers = job->params.buffers, other = buffers[other_buffer(job, buffer)];
    struct columns place = buffers[buffer];
    if (trend == NO_TREND) {
        struct sort_job with_keys = *job;
        with_keys.params.wants_keys = true;
        cprim_sort_node(&with_keys, node);
        node.buffer = OUTPUT_BUFFER;
    } else if (trend != RISING) {
        reverse_run(job, node, trend, buffer);
        return place;
    }
    const struct columns source = buffers[node.buffer];
    if (source.keys != other.keys) place.keys = source.keys;
    if (source.values != other.values) place.values = source.values;
    cprim_sort_copy(job, node, place, false);
    return place;
}

/* The call cannot fail: the sort has checked the same arrays, and the values are only bytes to it. */
static void merge_pair(const struct sort_job *job, struct node node, struct columns a, i64 middle, struct columns b,
                       struct columns merged) {
    const size_t key = job->type.key.bytes, value = job->type.value.bytes;
    cprim_merge_args args = {.key_type = job->type.key.type,
                             .a = (char *)a.keys + node.begin * key,
                             .b = (char *)b.keys + middle * key,
                             .a_count = middle - node.begin,
                             .b_count = node.end - middle,
                             .merged_keys = (char *)merged.keys + node.begin * key,
                             .descending = job->type.order.smallest};
    if (value) {
        args.value_type = CPRIM_STRUCT;
        args.value_struct = (cprim_struct){"value", value, 1};
        args.a_values = (char *)a.values + node.begin * value;
        args.b_values = (char *)b.values + middle * value;
        args.merged_values = (char *)merged.values + node.begin * value;
    }
    cprim_merge(&(cprim_context){}, &args);
}

/* As place_run, for a node of the runs from `first` to `last`. It is cut between the two nearest to its middle. */
static struct columns merge_runs(const struct sort_job *job, struct node node, const struct run *first,
                                 const struct run *last, enum sort_buffer buffer) {
    if (first == last) return place_run(job, node, first->trend, buffer);
    const struct run *cut = first;
    while (cut + 1 < last && cut[0].end + cut[1].end < node.begin + node.end) cut++;
    const enum sort_buffer other = other_buffer(job, buffer);
    const struct columns a = merge_runs(job, node_within(node, node.begin, cut->end), first, cut, other);
    const struct columns b = merge_runs(job, node_within(node, cut->end, node.end), cut + 1, last, other);
    merge_pair(job, node, a, cut->end, b, job->params.buffers[buffer]);
    return job->params.buffers[buffer];
}

/* Completes a list that has the node's first run, and returns its length, or 0 if that would be more than `most`. The
 * longer a stretch without long runs gets, the more of it is skipped. */
static int list_runs(const struct sort_job *job, struct node node, struct run *runs, int most) {
    i64 unsorted = node.begin;
    int listed = 0;
    for (struct run run = runs[0];; run = survey_node(job, node, RUN, 0).run) {
        if (run.end - node.begin >= SORT_CPU_RUN_ITEMS || (run.end == node.end && node.begin == unsorted)) {
            unsorted = run.end;
        } else {
            const i64 skipped = max_i64(SORT_CPU_RUN_ITEMS, (node.begin - unsorted) / SKIPPED_FRACTION);
            run = (struct run){min_i64(node.begin + skipped, node.end), NO_TREND};
            listed -= node.begin > unsorted;
        }
        if (listed == most) return 0;
        runs[listed++] = run;
        if ((node.begin = run.end) == node.end) return listed;
    }
}

static bool is_mostly_runs(struct node node, const struct run *runs, int count) {
    i64 unsorted = 0;
    for (i64 begin = node.begin; count > 0; count--, begin = runs++->end)
        unsorted += runs->trend == NO_TREND ? runs->end - begin : 0;
    return 2 * unsorted <= node.end - node.begin;
}

/* For keys that rise but for a few strays, which are sorted by themselves and merged in again. */
static bool merge_if_few_strays(const struct sort_job *job, struct node node) {
    const i64 count = node.end - node.begin;
    if (survey_node(job, node, PROBE, count / PROBED_PAIRS).drops > STRAY_PAIRS ||
        survey_node(job, node, PROBE, 1).drops > STRAY_PAIRS)
        return false;
    i64 next[STRAY_KINDS] = {};
    struct loop loop = loop_over(job, node, COUNT_STRAYS, SPARE_BUFFER);
    loop.counters = next;
    cprim_sort_loop(job, &loop);
    if (next[EARLY] + next[LATE] > count / STRAY_FRACTION) return false;

    const i64 spine = node.begin + next[EARLY], late = node.end - next[LATE];
    next[EARLY] = node.begin;
    next[SPINE] = spine;
    next[LATE] = late;
    loop.kind = PEEL;
    cprim_sort_number(job, node);
    cprim_sort_loop(job, &loop);
    node.buffer = SPARE_BUFFER;
    const struct run runs[] = {{spine, NO_TREND}, {late, RISING}, {node.end, NO_TREND}};
    merge_runs(job, node, runs + (spine == node.begin), runs + SPINE + (late < node.end), OUTPUT_BUFFER);
    return true;
}

/* For items that seem to lie near their places. Whether or not it gets to the end, it leaves them in the output. */
static bool insert_if_near(const struct sort_job *job, struct node *node) {
    if (survey_node(job, *node, PROBE, SORT_CPU_NEAR).drops) return false;
    cprim_sort_number(job, *node);
    const i64 end = survey_node(job, *node, INSERT, SORT_CPU_NEAR).run.end;
    cprim_sort_copy(job, node_within(*node, end, node->end), job->params.buffers[OUTPUT_BUFFER], false);
    node->buffer = OUTPUT_BUFFER;
    return end == node->end;
}

/* Narrow keys partition faster, so they get one run for each of their bytes. */
static bool merge_if_few_runs(const struct sort_job *job, struct node node, struct run first) {
    const i64 items = node.end - node.begin;
    if (job->has_bit_range || items < SORT_CPU_MERGE_ITEMS) return false;
    const i64 worth = items > SORT_CPU_SHORT ? SORT_CPU_RUNS : clamp_i64(items / SORT_CPU_LONG_RUN, 2, SORT_CPU_RUNS);
    struct run runs[SORT_CPU_RUNS];
    runs[0] = first;
    const int count = list_runs(job, node, runs, is_narrow(job) ? (int)job->type.key.bytes : (int)worth);
    if (!count || !is_mostly_runs(node, runs, count)) return false;
    merge_runs(job, node, runs, runs + count - 1, OUTPUT_BUFFER);
    return true;
}

/* For keys that are mostly equal. Those are moved once or twice, and only the others are sorted. */
static bool split_if_mostly_equal(const struct sort_job *job, struct node node) {
    if (!survey_node(job, node, COMMON, 0).holds) return false;
    if (node.end - node.begin <= SORT_CPU_PLACED_FLOATS) {
        cprim_sort_place(job, node, PLACE_AROUND, node.end - node.begin);
        return true;
    }
    i64 ends[STRAY_KINDS];
    const enum sort_buffer destination = job->has_indices ? SPARE_BUFFER : other_buffer(job, node.buffer);
    struct loop loop = loop_over(job, node, SPLIT, destination);
    loop.counters = ends;
    cprim_sort_number(job, node);
    cprim_sort_loop(job, &loop);
    node.buffer = destination;
    if (ends[EARLY] > node.begin) cprim_sort_node(job, node_within(node, node.begin, ends[EARLY]));
    cprim_sort_finish(job, node_within(node, ends[EARLY], ends[SPINE]), false);
    if (ends[SPINE] < node.end) cprim_sort_node(job, node_within(node, ends[SPINE], node.end));
    return true;
}

/* Keys in no order seldom pass either test. */
static bool seems_ordered(const struct sort_job *job, struct node node, struct run first) {
    const i64 distance = min_i64(SORT_CPU_NEAR, (node.end - node.begin) / SKIPPED_FRACTION);
    return first.end - node.begin >= UNLIKELY_RUN || survey_node(job, node, PROBE, distance).drops <= UNLIKELY_DROPS;
}

bool cprim_sort_runs(const struct sort_job *job, struct node *node) {
    const struct run first = survey_node(job, *node, RUN, 0).run;
    if (first.end == node->end) {
        if (!ties_show(job, first.trend))
            cprim_sort_finish(job, *node, first.trend != RISING);
        else if (!cprim_sort_narrow(job, *node))
            reverse_run(job, *node, first.trend, OUTPUT_BUFFER);
        return true;
    }
    if (node->buffer != INPUT_BUFFER) return false;
    const i64 count = node->end - node->begin;
    const bool is_short = count <= (is_narrow(job) ? SORT_CPU_SHORT_NARROW : SORT_CPU_SHORT);
    if (is_short && !seems_ordered(job, *node, first)) return false;
    if (is_short && split_if_mostly_equal(job, *node)) return true;
    if (merge_if_few_runs(job, *node, first)) return true;
    if (is_short) return cprim_sort_short(job, *node);
    return !is_narrow(job) && !job->has_bit_range && (merge_if_few_strays(job, *node) || insert_if_near(job, node));
}
