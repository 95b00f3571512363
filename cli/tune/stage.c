#include "stage.h"

#include "cuda/loader.h"
#include "fail.h"
#include "kernels.h"
#include "stopwatch.h"

#include <cprim/map.h>
#include <cprim/reduce.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 512, UNWRITTEN = 0xa5, COLD_CACHES = 4, MAX_COPIES = 12, FILLS = 2 };

/* Two results agree if this sums to 0 over them. */
static const struct difference {
    cprim_type type;
    const char *source;
} differences[] = {
    [SAME_BITS] = {CPRIM_U32, "a != b"},
    [SAME_IN_ANY_ORDER] = {CPRIM_U16,
                           "(a * 40503u * (a ^ 0x9e3779b1u) >> 16) - (b * 40503u * (b ^ 0x9e3779b1u) >> 16)"},
    [CLOSE_F32] = {CPRIM_F32, "!((a - b) * (a - b) <= 1e-7f * (a * a + 1e-4f))"},
    [CLOSE_F64] = {CPRIM_F64, "!((a - b) * (a - b) <= 1e-20 * (a * a + 1e-4))"},
};

struct room {
    char *memory;
    size_t bytes;
};

static struct stage {
    cprim_context *context;
    void *stream;
    struct room inputs, expected, actual, scratch, filler, sum;

    /* A brief call is timed many times in a row, each on its own copy of the inputs. */
    const struct algorithm *algorithm;
    const struct workload *workload;
    size_t input_places[MAX_INPUTS + 1], output_places[MAX_OUTPUTS + 1]; /* the last is the size of all */
    int copies;
} stage;

static void reserve(struct room *room, size_t bytes) {
    if (room->bytes >= bytes) return;
    require(cprim_free(stage.context, room->memory));
    require(cprim_allocate(stage.context, bytes, (void **)&room->memory));
    room->bytes = bytes;
}

static cprim_status fill(void *memory, u8 value, size_t bytes) {
    return DRIVER(cuMemsetD8Async, (nv_address)memory, value, bytes, stage.stream);
}

void open_stage(cprim_context *context) {
    stage = (struct stage){.context = context, .stream = start_stopwatch(context->gpu)};
    int cache_bytes = 0;
    require(DRIVER(cuDeviceGetAttribute, &cache_bytes, NV_L2_BYTES, context->gpu->device));
    reserve(&stage.filler, COLD_CACHES * (size_t)cache_bytes);
    reserve(&stage.sum, sizeof(u64));
    require(fill(stage.filler.memory, 0, stage.filler.bytes));
}

static cprim_reduce_args sum_of(cprim_type type, const void *memory, size_t bytes) {
    return (cprim_reduce_args){.type = type,
                               .in = memory,
                               .count = (i64)(bytes / cprim_type_size(type)),
                               .out = stage.sum.memory,
                               .stream = stage.stream};
}

static cprim_transform_args subtraction(const struct difference *difference, size_t bytes) {
    return (cprim_transform_args){
        .op.source = difference->source,
        .count = (i64)(bytes / cprim_type_size(difference->type)),
        .input_count = 2,
        .inputs = {{stage.expected.memory, .type = difference->type}, {stage.actual.memory, .type = difference->type}},
        .out = stage.actual.memory,
        .stream = stage.stream};
}

void order_stage_kernels(const struct workload *workload) {
    const struct difference *const difference = &differences[workload->comparison];
    struct rehearsal rehearsal;
    start_rehearsal(&rehearsal, stage.context, true);
    const cprim_transform_args subtract = subtraction(difference, ALIGNMENT);
    require(cprim_transform_prepare(&rehearsal.context, &subtract));
    const cprim_reduce_args sums[] = {sum_of(difference->type, nullptr, ALIGNMENT),
                                      sum_of(difference->type, nullptr, stage.filler.bytes)};
    for (int at = 0; at < 2; at++) require(cprim_reduce_prepare(&rehearsal.context, &sums[at]));
}

static cprim_status call_with(cprim_context *context, char *inputs, char *outputs) {
    struct invocation call = {context, stage.workload,
                              .queue = {stage.stream, stage.scratch.memory, stage.scratch.bytes}};
    if (!context->gpu) call.queue = (struct queue){};
    for (int at = 0; at < MAX_INPUTS; at++)
        if (stage.workload->inputs[at].count) call.in[at] = inputs + stage.input_places[at];
    for (int at = 0; at < MAX_OUTPUTS; at++)
        if (stage.workload->output_bytes[at]) call.out[at] = outputs + stage.output_places[at];
    return stage.algorithm->call(&call);
}

static void expect_result_of(cprim_context *reference) {
    const size_t read = stage.input_places[MAX_INPUTS], written = stage.output_places[MAX_OUTPUTS];
    if (reference->gpu) {
        require(fill(stage.expected.memory, UNWRITTEN, written));
        require(call_with(reference, stage.inputs.memory, stage.expected.memory));
        require(DRIVER(cuStreamSynchronize, stage.stream));
        return;
    }
    char *const inputs = allocate(read + written), *const outputs = memset(inputs + read, UNWRITTEN, written);
    require(cprim_copy(stage.context, inputs, stage.inputs.memory, read, stage.stream));
    require(call_with(reference, inputs, outputs));
    require(cprim_copy(stage.context, stage.expected.memory, outputs, written, stage.stream));
    free(inputs);
}

/* With a gap after it. */
static size_t padded(i64 bytes) { return bytes ? (size_t)(bytes / ALIGNMENT + 2) * ALIGNMENT : 0; }

void set_stage(const struct algorithm *algorithm, const struct workload *workload, size_t scratch_bytes,
               cprim_context *reference) {
    stage.algorithm = algorithm;
    stage.workload = workload;
    for (int at = 0; at < MAX_INPUTS; at++)
        stage.input_places[at + 1] = stage.input_places[at] + padded(input_bytes(workload->inputs[at]));
    for (int at = 0; at < MAX_OUTPUTS; at++)
        stage.output_places[at + 1] = stage.output_places[at] + padded(workload->output_bytes[at]);
    const size_t read = stage.input_places[MAX_INPUTS], written = stage.output_places[MAX_OUTPUTS];
    stage.copies = (int)clamp_i64((i64)(stage.filler.bytes / read), 1, MAX_COPIES);
    reserve(&stage.inputs, max_size(read, stage.filler.bytes));
    reserve(&stage.expected, written);
    reserve(&stage.actual, written);
    reserve(&stage.scratch, scratch_bytes);

    for (int at = 0; at < MAX_INPUTS; at++)
        if (workload->inputs[at].count)
            require(cprim_copy(stage.context, stage.inputs.memory + stage.input_places[at],
                               generate_on_gpu(stage.context, workload->inputs[at]),
                               (size_t)input_bytes(workload->inputs[at]), stage.stream));
    for (int copy = 1; copy < stage.copies; copy++)
        require(cprim_copy(stage.context, stage.inputs.memory + copy * read, stage.inputs.memory, read, stage.stream));
    expect_result_of(reference);
}

cprim_status make_call(cprim_context *context) { return call_with(context, stage.inputs.memory, stage.actual.memory); }

cprim_status record_call(cprim_context *context, nv_executable *graph) {
    TRY(fill(stage.actual.memory, UNWRITTEN, stage.output_places[MAX_OUTPUTS]));
    TRY(begin_recording());
    cprim_status status = CPRIM_OK;
    for (int copy = 0; copy < stage.copies && status == CPRIM_OK; copy++)
        status = call_with(context, stage.inputs.memory + copy * stage.input_places[MAX_INPUTS], stage.actual.memory);
    return end_recording(status, graph);
}

cprim_status time_call(nv_executable graph, double *microseconds) {
    /* This also keeps the GPU busy while the host submits the graph. */
    const cprim_reduce_args read_filler =
        sum_of(differences[stage.workload->comparison].type, stage.filler.memory, stage.filler.bytes);
    for (int turn = 0; turn < FILLS; turn++) TRY(cprim_reduce(stage.context, &read_filler));
    TRY(replay(graph, microseconds));
    *microseconds /= stage.copies;
    return CPRIM_OK;
}

cprim_status check_result(bool *is_right) {
    const struct difference *const difference = &differences[stage.workload->comparison];
    const size_t bytes = stage.output_places[MAX_OUTPUTS];
    const cprim_transform_args subtract = subtraction(difference, bytes);
    const cprim_reduce_args add = sum_of(difference->type, stage.actual.memory, bytes);
    u64 sum = 0;
    TRY(cprim_transform(stage.context, &subtract));
    TRY(cprim_reduce(stage.context, &add));
    TRY(cprim_copy(stage.context, &sum, stage.sum.memory, cprim_type_size(difference->type), stage.stream));
    *is_right = sum == 0;
    return CPRIM_OK;
}
