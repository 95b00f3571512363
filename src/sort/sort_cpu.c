/* The CPU back end of the sort: partition by the leading bits that vary, until insertion can finish. Threads share
 * long passes, and take segments and buckets as tasks. */
#include "sort/cpu.h"

#include "core/error.h"
#include "core/threads.h"
#include "tuning/sort.h"

#include <stdlib.h>

enum { MAX_BUCKETS = 1 << SORT_CPU_DIGIT_BITS };
static_assert(MAX_BUCKETS >= 2 * BYTE_VALUES, "the counters hold those of two bytes");

static int parts_of(struct node node) {
    return (int)clamp_i64((node.end - node.begin) / SORT_CPU_TASK, 1, min_i64(node.threads, SORT_CPU_MAX_PARTS));
}

/* Each part has its own counters. */
static void run_in_parts(const struct sort_job *job, struct loop *loop, int parts) {
    if (parts == 1) {
        cprim_sort_loop(job, loop);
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
        cprim_sort_loop(job, &own);
        surveys[part] = own.survey;
    }
    loop->survey = surveys[0];
    for (const struct survey *own = surveys + 1; own < surveys + parts; own++) {
        if (own->least < loop->survey.least) loop->survey.least = own->least;
        if (own->greatest > loop->survey.greatest) loop->survey.greatest = own->greatest;
    }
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

static void insert_node(const struct sort_job *job, struct node node) {
    struct loop loop = loop_over(job, node, INSERT, OUTPUT_BUFFER);
    loop.distance = SORT_CPU_INSERTION;
    if (node.end > node.begin) cprim_sort_loop(job, &loop);
}

void cprim_sort_place(const struct sort_job *job, struct node node, enum loop_kind kind, i64 length) {
    const bool is_numbered = job->has_indices && node.buffer == INPUT_BUFFER;
    const bool keys_stay = job->params.buffers[node.buffer].keys == job->params.buffers[OUTPUT_BUFFER].keys;
    const enum sort_buffer destination = is_numbered && !keys_stay ? OUTPUT_BUFFER : other_buffer(job, node.buffer);
    struct loop loop = loop_over(job, node, kind, destination);
    if (is_numbered) loop.source.values = nullptr;
    loop.distance = length;
    loop.first_index = node.begin - node.origin;
    cprim_sort_loop(job, &loop);
    node.buffer = destination;
    if (destination != OUTPUT_BUFFER) cprim_sort_finish(job, node, false);
}

/* One insertion sort takes all the short buckets between two long ones. */
static void sort_buckets(const struct sort_job *job, struct node node, const i64 *ends, const i64 *last) {
    i64 unsorted = node.begin;
    for (i64 begin = node.begin; ends <= last; begin = *ends++) {
        if (*ends - begin <= SORT_CPU_INSERTION) continue;
        insert_node(job, node_within(node, unsorted, begin));
        cprim_sort_node(job, node_within(node, begin, *ends));
        unsorted = *ends;
    }
    insert_node(job, node_within(node, unsorted, *last));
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
    if (counted) cprim_sort_loop(job, &loop);
    for (u32 byte = 0; byte < 2; byte++) {
        const struct digits digits = {least, BYTE_VALUES - 1, 8 * byte};
        const enum sort_buffer destination = node->buffer == SPARE_BUFFER ? OUTPUT_BUFFER : SPARE_BUFFER;
        if (counted)
            scatter(job, node, digits, destination, counters + byte * BYTE_VALUES, 1);
        else
            partition(job, node, digits, destination, counters);
    }
}

static struct survey key_range(const struct sort_job *job, struct node node) {
    struct loop loop = loop_over(job, node, RANGE, OUTPUT_BUFFER);
    run_in_parts(job, &loop, parts_of(node));
    return loop.survey;
}

static void split_node(const struct sort_job *job, struct node node) {
    cprim_sort_number(job, node);
    const i64 count = node.end - node.begin;
    const bool is_long = count >= SORT_CPU_TWO_PASSES, is_narrow = job->params.bits.mask <= UINT16_MAX;
    const struct survey range =
        is_long && is_narrow ? (struct survey){.greatest = job->params.bits.mask} : key_range(job, node);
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
    cprim_sort_finish(job, node, false);
}

/* Waking the threads may take longer than the easy cases do. */
void cprim_sort_node(const struct sort_job *job, struct node node) {
    const i64 count = node.end - node.begin;
    if (count > SORT_CPU_INSERTION && cprim_sort_runs(job, &node)) return;
    if (parts_of(node) <= SORT_CPU_BYTES_PARTS && cprim_sort_narrow(job, node)) return;
    if (count <= (job->type.order.infinity ? SORT_CPU_PLACED_FLOATS : SORT_CPU_PLACED)) {
        cprim_sort_place(job, node, PLACE, count);
        return;
    }
    if (node.has_team || parts_of(node) == 1) {
        split_node(job, node);
        return;
    }
    node.has_team = true;
#pragma omp parallel num_threads(node.threads)
#pragma omp single
    split_node(job, node);
}

static i64 segment_start(const struct sort_params *params, i64 segment) {
    return params->offsets.data ? clamp_i64(int_at(params->offsets, segment), 0, params->count)
                                : segment * params->row_items;
}

static bool run_on_rows(const struct sort_job *job, struct node rows, enum loop_kind kind, i64 length) {
    struct loop loop = loop_over(job, rows, kind, OUTPUT_BUFFER);
    loop.distance = length;
    cprim_sort_loop(job, &loop);
    return loop.survey.holds;
}

static void sort_block_of_rows(const struct sort_job *job, struct node block, i64 length) {
    const i64 count = block.end - block.begin;
    const bool is_worth_a_look = count > length && count >= PROBED_PAIRS;
    if (is_worth_a_look && run_on_rows(job, block, ROWS_RISE, length)) {
        cprim_sort_copy_rows(job, block, length);
        return;
    }
    if (is_worth_a_look && length > QUAD && run_on_rows(job, block, COMMON, length)) {
        cprim_sort_place(job, block, PLACE_AROUND, length);
    } else if (length <= SORT_CPU_PLACED_ROWS) {
        cprim_sort_place(job, block, PLACE, length);
    } else {
        for (i64 begin = block.begin; begin < block.end; begin += length)
            cprim_sort_node(job, (struct node){begin, begin + length, begin, INPUT_BUFFER, .threads = 1});
    }
}

static void sort_short_rows(const struct sort_job *job, struct node rows, i64 length) {
    for (struct node block = rows; block.begin < rows.end; block.begin = block.end) {
        block.origin = block.begin;
        block.end = min_i64(block.begin + SORT_CPU_ROW_BLOCK / (u32)length * length, rows.end);
        sort_block_of_rows(job, block, length);
    }
}

/* `all` says which threads there are. */
static void sort_segments(const struct sort_job *job, i64 first, i64 end, struct node all) {
    const struct sort_params *const params = &job->params;
    const i64 work = segment_start(params, end) - segment_start(params, first) + (end - first);
    if (all.has_team && end - first > 1 && work > SORT_CPU_TASK) {
#pragma omp task
        sort_segments(job, first, (first + end) / 2, all);
        sort_segments(job, (first + end) / 2, end, all);
        return;
    }
    if (!params->offsets.data && params->row_items <= SORT_CPU_PLACED_FLOATS) {
        sort_short_rows(job, node_within(all, segment_start(params, first), segment_start(params, end)),
                        params->row_items);
        return;
    }
    for (; first < end; first++) {
        struct node node = node_within(all, segment_start(params, first), segment_start(params, first + 1));
        if (!params->offsets.data) node.origin = node.begin;
        cprim_sort_node(job, node);
    }
}

static void sort_all(const struct sort_job *job, int threads) {
    const struct sort_params *const params = &job->params;
    struct node all = {.buffer = INPUT_BUFFER, .threads = threads};
    cprim_sort_finish(job, node_within(all, 0, segment_start(params, 0)), false);
    cprim_sort_finish(job, node_within(all, segment_start(params, params->segments), params->count), false);
    if (all.threads == 1 || params->segments == 1) {
        sort_segments(job, 0, params->segments, all);
        return;
    }
    all.has_team = true;
#pragma omp parallel num_threads(all.threads)
#pragma omp single
    sort_segments(job, 0, params->segments, all);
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
    /* As a block of their own, words could make malloc return its pages to the system after every call. */
    const int threads = params->count >= 2 * SORT_CPU_TASK ? cprim_cpu_threads() : 1;
    const bool has_words = threads == 1 && params->count > SORT_CPU_INSERTION;
    const size_t words =
        reserve_scratch(&bytes, has_words * min_i64(params->count, SORT_CPU_SHORT), sizeof(i64[WORDS_PER_ITEM]));
    char *spare = nullptr;
    TRY(cprim_allocate_spare(bytes, alignof(i64), &spare));
    params->buffers[SPARE_BUFFER] = (struct columns){spare, spare + values};
    if (!params->wants_keys) params->buffers[OUTPUT_BUFFER].keys = spare + keys;
    if (job->has_indices) params->buffers[INPUT_BUFFER].values = job->args.indices;
    job->words = has_words ? (i64 *)(spare + words) : nullptr;
    sort_all(job, threads);
    free(spare);
    return CPRIM_OK;
}
