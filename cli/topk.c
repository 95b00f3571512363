#include "commands.h"
#include "fail.h"
#include "outputs.h"
#include "print.h"

#include <cprim/topk.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct device {
    cprim_context *context;
    bool is_gpu;
};

static struct device open_device(const struct topk_options *options) {
    struct device device = {};
    device.is_gpu = options->device != ONLY_CPU && cprim_context_create(0, &device.context) == CPRIM_OK;
    if (options->device == ONLY_GPU && !device.is_gpu)
        fail(EXIT_FAILURE, "the GPU is unusable: %s", cprim_last_error());
    if (!device.is_gpu) require(cprim_context_create(CPRIM_CPU, &device.context));
    return device;
}

/* The array's place in the device's memory. The CPU works on the array itself. */
static void *place_on(struct device device, const struct array *array) {
    void *memory = array->data;
    if (device.is_gpu && cprim_allocate(device.context, array_bytes(array), &memory) != CPRIM_OK)
        fail(EXIT_FAILURE, "%s; try --device cpu", cprim_last_error());
    return memory;
}

static void bring_back(struct device device, void *memory, const struct array *array) {
    if (!device.is_gpu || !memory) return;
    require(cprim_copy(device.context, array->data, memory, array_bytes(array), nullptr));
    require(cprim_free(device.context, memory));
}

/* Outputs have the input's order, so in either order all axes but the last join into one. */
static void select_rows(struct device device, const struct topk_options *options, const struct array *in,
                        const struct array *values, const struct array *indices) {
    const int64_t rows = count_items(in, in->rank - 1), cols = in->shape[in->rank - 1], k = options->k;
    const cprim_topk_axis c_order[] = {{rows, cols, k, k, 0}, {cols, 1, 1, 1, 0}};
    const cprim_topk_axis fortran_order[] = {{rows, 1, 1, 1, 0}, {cols, rows, rows, rows, 0}};
    void *const items = place_on(device, in);
    if (device.is_gpu) require(cprim_copy(device.context, items, in->data, array_bytes(in), nullptr));
    const cprim_topk_args args = {.type = in->type,
                                  .in = items,
                                  .axes = in->fortran_order ? fortran_order : c_order,
                                  .rank = 2,
                                  .k = k,
                                  .smallest = options->smallest,
                                  .values = place_on(device, values),
                                  .indices = place_on(device, indices),
                                  .index_type = indices->type};
    require(cprim_topk(device.context, &args));
    bring_back(device, args.values, values);
    bring_back(device, args.indices, indices);
    if (device.is_gpu) require(cprim_free(device.context, items));
}

static struct array output_like(const struct array *in, cprim_type type, int64_t k) {
    struct array output = *in;
    output.type = type;
    output.shape[output.rank - 1] = k;
    output.data = allocate(array_bytes(&output));
    return output;
}

void run_topk(const struct topk_options *options) {
    const bool from_stdin = strcmp(options->input, "-") == 0;
    const char *const name = from_stdin ? "standard input" : options->input;
    FILE *const stream = from_stdin ? stdin : fopen(name, "rb");
    if (!stream) fail(EXIT_FAILURE, "%s: cannot read: %s", name, strerror(errno));

    static struct array values, indices;
    if (options->values) outputs_add(options->values, &values, stream);
    if (options->indices) outputs_add(options->indices, &indices, stream);

    const struct array in = npy_read(stream, name, options->bfloat16);
    fclose(stream);
    if (in.rank == 0) fail(EXIT_FAILURE, "%s: it holds a single number, with no axis to select along", name);
    if (options->k > in.shape[in.rank - 1])
        fail(EXIT_FAILURE, "%s: -k is %" PRId64 ", but the last axis has only %" PRId64 " items", name, options->k,
             in.shape[in.rank - 1]);

    values = output_like(&in, in.type, options->k);
    indices = output_like(&in, CPRIM_I64, options->k);
    const struct device device = open_device(options);
    select_rows(device, options, &in, &values, &indices);
    cprim_context_destroy(device.context);
    free(in.data);

    if (options->values || options->indices)
        outputs_save();
    else
        print_selection(&values, &indices);
    free(values.data);
    free(indices.data);
}
