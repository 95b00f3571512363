/* The public calls of batched copy. */
#include "copy/copy.h"

#include "core/error.h"
#include "core/primitive.h"
#include <cprim/copy.h>

#define MAX_COPY_BYTES (1LL << 48)

struct job {
    cprim_batch_copy_args args;
    struct batch batch;
    struct copy_plan plan;
};

/* The fields of one side. */
struct side_names {
    const char *addresses, *buffer, *length, *offsets;
};

static const struct side_names source_names = {"sources", "source", "source_length", "source_offsets"};
static const struct side_names destination_names = {"destinations", "destination", "destination_length",
                                                    "destination_offsets"};

static cprim_status read_side(const struct side_names *names, const void *addresses, const void *buffer, i64 length,
                              cprim_ints offsets, struct copy_side *side) {
    *side = (struct copy_side){.buffer = (uintptr_t)buffer, .length = length};
    TRY(cprim_read_ints(names->offsets, offsets, &side->places));
    if (length < 0) return INVALID("%s is %lld, but must be at least 0", names->length, length);
    if (!addresses) return CPRIM_OK;
    if (buffer || length || side->places.data)
        return INVALID("%s is given, so %s, its length and its offsets must not be", names->addresses, names->buffer);
    side->places = (struct int_array){addresses, true};
    return CPRIM_OK;
}

static bool is_empty_buffer(const struct copy_side *side, const void *addresses) {
    return !addresses && side->places.data && side->length == 0;
}

static cprim_status check(const cprim_context *, void *job, bool *has_work) {
    const cprim_batch_copy_args *const args = &((struct job *)job)->args;
    struct batch *const batch = &((struct job *)job)->batch;
    if (args->count < 0) return INVALID("count is %lld, but must be at least 0", (i64)args->count);
    if (args->item_bytes < 0 || args->item_bytes > MAX_COPY_BYTES)
        return INVALID("item_bytes is %lld, but must be from 0 to %lld", (i64)args->item_bytes, MAX_COPY_BYTES);
    batch->count = args->count;
    batch->item_bytes = args->item_bytes ? args->item_bytes : 1;
    batch->max_size = MAX_COPY_BYTES / batch->item_bytes;
    TRY(cprim_read_ints("sizes", args->sizes, &batch->sizes));
    TRY(read_side(&source_names, args->sources, args->source, args->source_length, args->source_offsets,
                  &batch->sources));
    TRY(read_side(&destination_names, args->destinations, args->destination, args->destination_length,
                  args->destination_offsets, &batch->destinations));
    *has_work = batch->count > 0 && !is_empty_buffer(&batch->sources, args->sources) &&
                !is_empty_buffer(&batch->destinations, args->destinations);
    return CPRIM_OK;
}

static cprim_status add_list(const struct job *job, const char *name, struct int_array list, struct buffers *buffers) {
    struct buffers on_host; /* which the GPU need not reach */
    on_host.count = 0;
    return cprim_add_buffer(job->args.lists_on_host ? &on_host : buffers, name, list.data, int_bytes(list.wide),
                            &(struct extent){job->batch.count, 1}, 1, READ);
}

static cprim_status add_side(const struct job *job, const struct side_names *names, const struct copy_side *side,
                             enum access access, struct buffers *buffers) {
    TRY(add_list(job, side->buffer || side->length ? names->offsets : names->addresses, side->places, buffers));
    const struct extent extents[] = {{side->length, job->batch.item_bytes}, {job->batch.item_bytes, 1}};
    const struct copy_side *const other = &job->batch.destinations;
    if (access == READ && side->buffer == other->buffer && side->length == other->length) return CPRIM_OK;
    return cprim_add_buffer(buffers, names->buffer, (const void *)side->buffer, 1, extents, 2, access);
}

static cprim_status list_buffers(const void *own, struct buffers *buffers) {
    const struct job *const job = own;
    TRY(add_list(job, "sizes", job->batch.sizes, buffers));
    TRY(add_side(job, &source_names, &job->batch.sources, READ, buffers));
    return add_side(job, &destination_names, &job->batch.destinations, WRITTEN, buffers);
}

static cprim_status run_on_cpu(const cprim_context *, void *own) {
    const struct job *const job = own;
    if (job->args.lists_on_host) TRY(cprim_check_copies(nullptr, &job->batch, nullptr));
    return cprim_batch_copy_cpu(&job->batch);
}

static cprim_status plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    struct job *const job = own;
    return cprim_batch_copy_plan(context, job->batch.count, job->args.lists_on_host, &job->plan, scratch_bytes);
}

static cprim_status launch(const cprim_context *context, void *own, char *scratch, void *stream) {
    const struct job *const job = own;
    if (job->args.lists_on_host) TRY(cprim_check_copies(context->gpu, &job->batch, stream));
    return cprim_batch_copy_launch(context->gpu, &job->batch, &job->plan, scratch, stream);
}

static const struct primitive batch_copy = {sizeof(cprim_batch_copy_args),
                                            offsetof(cprim_batch_copy_args, stream),
                                            check,
                                            list_buffers,
                                            run_on_cpu,
                                            plan,
                                            launch};

cprim_status cprim_batch_copy_sized(cprim_context *context, const cprim_batch_copy_args *args, size_t args_size) {
    struct job job;
    return cprim_run(&batch_copy, &job, context, args, args_size);
}

cprim_status cprim_batch_copy_scratch_size_sized(cprim_context *context, const cprim_batch_copy_args *args,
                                                 size_t args_size, size_t *bytes) {
    struct job job;
    return cprim_prepare(&batch_copy, &job, context, args, args_size, bytes);
}
