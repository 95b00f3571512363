/* The CPU back end of the sort: partition by the leading bits that vary, until insertion can finish. Threads share
 * long passes, and take segments and buckets as tasks. */
#include "sort/cpu_loops.h"

#include "core/error.h"
#include "core/threads.h"
#include "tuning/sort.h"

#include <stdlib.h>

enum { MAX_BUCKETS = 1 << SORT_CPU_DIGIT_BITS };
static_assert(MAX_BUCKETS >= 2 * BYTE_VALUES, "the counters hold those of two bytes");

static struct loop loop_over(const struct sort_job *job, struct node node, enum loop_kind kind,
                             enum sort_buffer destination) {
    return (struct loop){.kind = kind,
                         .source = job->params.buffers[node.buffer],
                         .destination = job->params.buffers[destination],
                         .begin = node.begin,
                         .end = node.end};
}

static int parts_of(struct node node) {
    return (int)clamp_i64((node.end - node.begin) / SORT_CPU_TASK, 1, min_i64(node.threads, SORT_CPU_MAX_PARTS));
}

/* Each part has its own counters. */
static void run_in_parts(const struct sort_job *job, struct loop *loop, int parts) {
    if (parts == 1) {
        run_loop(job, loop);
        return;
    }
    struct survey surveys[SORT_CPU_MAX_PARTS];
#pragma omp taskloop grainsize(1) shared(surveys)
    for (size_t turn = 0; turn < (size_t)parts; turn++) {
        const int part = (int)turn;
        struct loop own = *loop;
        own.begin = loop->begin + (loop->end - loop->begin) * part / parts;
        own.end = loop->begin + (loop->end - loop->begin) * (part + 1) / parts;
        if (own.counters) own.counters += part * MAX_BUCKETS;
        run_loop(job, &own);
        surveys[part] = own.survey;
    }
    struct survey all = surveys[0];
    for (const struct survey *own = surveys + 1; own < surveys + parts; own++)
        all =
            (struct survey){.least = min_key(all.least, own->least), .greatest = max_key(all.greatest, own->greatest)};
    loop->survey = all;
}

/* Turns each part's counts into where its items start, and moves the node to another buffer in the order of its digits.
 */
static void scatter(const struct sort_job *job, struct node *node, struct digits digits, enum sort_buffer destination,
                    i64 *counters, int parts) {
    i64 next = node->begin;
    for (i64 *first = counters; first <= counters + digits.mask; first++)
        for (int part = 0; part < parts; part++) {
            const i64 count = first[part * MAX_BUCKETS];
            first[part * MAX_BUCKETS] = next;
            next += count;
        }
    struct loop loop = loop_over(job, *node, SCATTER, destination);
    loop.digits = digits;
    loop.counters = counters;
    run_in_parts(job, &loop, parts);
    node->buffer = destination;
}

/* Counts and scatters, and says where each digit's items end. */
static void partition(const struct sort_job *job, struct node *node, struct digits digits, enum sort_buffer destination,
                      i64 *ends) {
    i64 *const shared = parts_of(*node) > 1 ? calloc(parts_of(*node), sizeof(i64[MAX_BUCKETS])) : nullptr;
    const int parts = shared ? parts_of(*node) : 1;
    const size_t bytes = (digits.mask + 1) * sizeof *ends;
    struct loop loop = loop_over(job, *node, COUNT, destination);
    loop.digits = digits;
    loop.counters = shared ? shared : memset(ends, 0, bytes);
    run_in_parts(job, &loop, parts);
    scatter(job, node, digits, destination, loop.counters, parts);
    if (shared) memcpy(ends, shared + (parts - 1) * MAX_BUCKETS, bytes);
    free(shared);
}

static void sort_node(const struct sort_job *job, struct node node);

static void insert_node(const struct sort_job *job, struct node node) {
    struct loop loop = loop_over(job, node, INSERT, OUTPUT_BUFFER);
    if (node.end > node.begin) run_loop(job, &loop);
}

/* One insertion sort takes all the short buckets between two long ones. */
static void sort_buckets(const struct sort_job *job, struct node node, const i64 *ends, const i64 *last) {
    i64 unsorted = node.begin;
    for (i64 begin = node.begin; ends <= last; begin = *ends++) {
        if (*ends - begin <= SORT_CPU_INSERTION) continue;
        insert_node(job, (struct node){unsorted, begin, node.buffer, 1});
        sort_node(job, (struct node){begin, *ends, node.buffer, node.threads});
        unsorted = *ends;
    }
    insert_node(job, (struct node){unsorted, *last, node.buffer, 1});
}

static void share_buckets(const struct sort_job *job, struct node node, const i64 *ends, const i64 *last) {
    for (const i64 *end = ends; end <= last; end++) {
        if (end < last && *end - node.begin < SORT_CPU_TASK) continue;
#pragma omp task firstprivate(node, ends, end)
        sort_buckets(job, node, ends, end);
        node.begin = *end;
        ends = end + 1;
    }
#pragma omp taskwait
}

/* Low byte first. One thread can count both at once, since it has one part whatever the order. */
static void sort_two_bytes(const struct sort_job *job, struct node *node, u64 least, i64 *counters) {
    const bool counted = parts_of(*node) == 1;
    struct loop loop = loop_over(job, *node, COUNT_BYTES, OUTPUT_BUFFER);
    loop.digits.least = least;
    loop.counters = memset(counters, 0, sizeof(i64[2 * BYTE_VALUES]));
    if (counted) run_loop(job, &loop);
    for (u32 byte = 0; byte < 2; byte++) {
        const struct digits digits = {least, BYTE_VALUES - 1, 8 * byte};
        const enum sort_buffer destination = node->buffer == SPARE_BUFFER ? OUTPUT_BUFFER : SPARE_BUFFER;
        if (counted)
            scatter(job, node, digits, destination, counters + byte * BYTE_VALUES, 1);
        else
            partition(job, node, digits, destination, counters);
    }
}

static struct survey survey_node(const struct sort_job *job, struct node node, enum loop_kind kind, int parts) {
    struct loop loop = loop_over(job, node, kind, OUTPUT_BUFFER);
    run_in_parts(job, &loop, parts);
    return loop.survey;
}

/* Says whether the node was a few sorted runs. */
static bool merge_if_few_runs(const struct sort_job *job, struct node node) {
    /* Narrow keys partition faster, so they get one run for each of their bytes. */
    const i64 most = job->type.key.bytes <= 2 ? job->type.key.bytes : SORT_CPU_RUNS;
    const i64 runs_worth_it = min_i64(most, (node.end - node.begin) / SORT_CPU_RUN_ITEMS);
    if (node.buffer != INPUT_BUFFER || job->has_bit_range || runs_worth_it < 2) return false;
    i64 ends[SORT_CPU_RUNS];
    struct node rest = node;
    for (int runs = 0; runs < runs_worth_it;) {
        ends[runs++] = rest.begin = survey_node(job, rest, RUN, 1).run_end;
        if (rest.begin < node.end) continue;
        cprim_sort_merge_runs(job, node, ends, runs);
        return true;
    }
    return false;
}

/* Finishes a node that is short, sorted, reversed, narrow or a few runs, without tasks, and says whether it was. */
static bool finish_if_easy(const struct sort_job *job, struct node node) {
    if (node.end - node.begin <= SORT_CPU_INSERTION) {
        cprim_sort_number(job, node, false);
        insert_node(job, node);
        return true;
    }
    const struct survey trend = survey_node(job, node, TREND, 1);
    const bool has_few_parts = parts_of(node) <= SORT_CPU_BYTES_PARTS;
    if (trend.climbs) return merge_if_few_runs(job, node) || (has_few_parts && cprim_sort_narrow(job, node));
    const bool ties_show = job->type.value.bytes || job->type.order.infinity || job->has_bit_range;
    if (!trend.drops || trend.drops == node.end - node.begin - 1 || !ties_show) {
        cprim_sort_copy(job, node, trend.drops > 0);
    } else if (!cprim_sort_narrow(job, node)) {
        cprim_sort_number(job, node, false);
        const enum sort_buffer destination = other_buffer(job, node.buffer);
        struct loop loop = loop_over(job, node, REVERSE, destination);
        run_loop(job, &loop);
        cprim_sort_copy(job, (struct node){node.begin, node.end, destination, 1}, false);
    }
    return true;
}

/* For any other node. */
static void split_node(const struct sort_job *job, struct node node) {
    cprim_sort_number(job, node, false);
    const i64 count = node.end - node.begin;
    const bool is_long = count >= SORT_CPU_TWO_PASSES, is_narrow = job->params.bits.mask <= UINT16_MAX;
    const struct survey range = is_long && is_narrow ? (struct survey){.greatest = job->params.bits.mask}
                                                     : survey_node(job, node, RANGE, parts_of(node));
    const u32 varying = 64 - __builtin_clzll(range.greatest - range.least);
    const u32 bits = min_u32(varying, min_u32(64 - __builtin_clzll(count), SORT_CPU_DIGIT_BITS));
    const struct digits digits = {range.least, (1u << bits) - 1, varying - bits};
    i64 ends[MAX_BUCKETS];
    if (digits.shift && is_long && range.greatest - range.least <= UINT16_MAX) {
        sort_two_bytes(job, &node, range.least, ends);
    } else {
        partition(job, &node, digits, other_buffer(job, node.buffer), ends);
        if (digits.shift) {
            (parts_of(node) > 1 ? share_buckets : sort_buckets)(job, node, ends, ends + digits.mask);
            return;
        }
    }
    cprim_sort_copy(job, node, false);
}

static void sort_node(const struct sort_job *job, struct node node) {
    if (!finish_if_easy(job, node)) split_node(job, node);
}

static i64 segment_start(const struct sort_params *params, i64 segment) {
    return params->offsets.data ? clamp_i64(int_at(params->offsets, segment), 0, params->count)
                                : segment * params->row_items;
}

static struct node segment_node(const struct sort_params *params, i64 segment, int threads) {
    return (struct node){segment_start(params, segment), segment_start(params, segment + 1), INPUT_BUFFER, threads};
}

static void sort_segments(const struct sort_job *job, i64 first, i64 end, int threads) {
    const struct sort_params *const params = &job->params;
    const i64 work = segment_start(params, end) - segment_start(params, first) + (end - first);
    if (threads > 1 && end - first > 1 && work > SORT_CPU_TASK) {
#pragma omp task
        sort_segments(job, first, (first + end) / 2, threads);
        sort_segments(job, (first + end) / 2, end, threads);
        return;
    }
    for (; first < end; first++) sort_node(job, segment_node(params, first, threads));
}

static void sort_all(const struct sort_job *job) {
    const struct sort_params *const params = &job->params;
    cprim_sort_copy(job, (struct node){0, segment_start(params, 0), INPUT_BUFFER, 1}, false);
    cprim_sort_copy(job, (struct node){segment_start(params, params->segments), params->count, INPUT_BUFFER, 1}, false);
    const int threads = params->count >= 2 * SORT_CPU_TASK ? cprim_cpu_threads() : 1;
    if (threads == 1) {
        sort_segments(job, 0, params->segments, 1);
        return;
    }
    const bool is_whole = params->segments == 1; /* then waking the threads may take longer than the work */
    if (is_whole && finish_if_easy(job, segment_node(params, 0, threads))) return;
#pragma omp parallel num_threads(threads)
#pragma omp single
    if (is_whole)
        split_node(job, segment_node(params, 0, threads));
    else
        sort_segments(job, 0, params->segments, threads);
}

cprim_status cprim_sort_cpu(const cprim_context *, void *own) {
    struct sort_job *const job = own;
    struct sort_params *const params = &job->params;
    for (i64 segment = 0; params->offsets.data && segment < params->segments; segment++)
        if (segment_start(params, segment) > segment_start(params, segment + 1))
            return INVALID("offsets must ascend, but offset %lld is %lld and the next is %lld", segment,
                           int_at(params->offsets, segment), int_at(params->offsets, segment + 1));

    size_t bytes = 0;
    reserve_scratch(&bytes, params->count, job->type.key.bytes);
    const size_t values = reserve_scratch(&bytes, params->count, job->type.value.bytes);
    const size_t keys = reserve_scratch(&bytes, params->wants_keys ? 0 : params->count, job->type.key.bytes);
    char *const spare = malloc(bytes); /* NOLINT(clang-analyzer-optin.portability.UnixAPI): there are keys */
    if (!spare) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for the %zu bytes that the sort needs", bytes);
    params->buffers[SPARE_BUFFER] = (struct columns){spare, spare + values};
    if (!params->wants_keys) params->buffers[OUTPUT_BUFFER].keys = spare + keys;
    if (job->has_indices) params->buffers[INPUT_BUFFER].values = job->args.indices;
    sort_all(job);
    free(spare);
    return CPRIM_OK;
}
