/* Runs a case on a back end and compares the outputs with the oracle's. */
#include "expect.h"
#include "instance.h"
#include "items.h"

#include <inttypes.h>
#include <string.h>

/* The instance's arrays in the back end's memory. */
struct placed {
    const struct instance *instance;
    void *memory[ARGUMENTS];
    cprim_topk_axis axes[CPRIM_TOPK_MAX_AXES];
};

static void *origin_of(const struct placed *placed, enum argument argument) {
    const struct array *const array = &placed->instance->arrays[argument];
    return array->memory ? (char *)placed->memory[argument] + array->origin * array->element_bytes : nullptr;
}

static cprim_ints ints_of(const struct placed *placed, enum argument argument) {
    const void *const origin = origin_of(placed, argument);
    const bool wide = placed->instance->arrays[argument].element_bytes == sizeof(int64_t);
    return (cprim_ints){.i32 = wide ? nullptr : origin, .i64 = wide ? origin : nullptr};
}

static void describe_layout(struct placed *placed, cprim_topk_args *args) {
    const struct topk_case *const test = &placed->instance->test;
    const struct array *const arrays = placed->instance->arrays;
    for (int axis = 0; axis < placed->instance->rank; axis++)
        placed->axes[axis] = (cprim_topk_axis){arrays[ARG_IN].sizes[axis], arrays[ARG_IN].strides[axis],
                                               arrays[ARG_VALUES].strides[axis], arrays[ARG_INDICES].strides[axis],
                                               arrays[ARG_IDS].strides[axis]};
    if (test->layout >= BATCH_AXES) {
        args->axes = placed->axes;
        args->rank = placed->instance->rank;
        return;
    }
    args->rows = test->rows;
    args->cols = test->cols;
    if (test->layout == DENSE) return;
    args->row_stride = placed->axes[0].in_stride;
    args->values_stride = placed->axes[0].values_stride;
    args->indices_stride = placed->axes[0].indices_stride;
    args->ids_stride = placed->axes[0].ids_stride;
}

static cprim_topk_args arguments_of(struct placed *placed) {
    const struct topk_case *const test = &placed->instance->test;
    const struct array *const table = &placed->instance->arrays[ARG_TABLE];
    cprim_topk_args args = {
        .type = test->type,
        .in = origin_of(placed, ARG_IN),
        .k = test->k,
        .smallest = test->smallest,
        .magnitude = test->magnitude,
        .kth_only = test->kth_only,
        .order = test->order,
        .values = origin_of(placed, ARG_VALUES),
        .indices = origin_of(placed, ARG_INDICES),
        .index_type = test->wide_indices ? CPRIM_I64 : CPRIM_I32,
        .starts = ints_of(placed, ARG_STARTS),
        .lengths = ints_of(placed, ARG_LENGTHS),
        .ends = ints_of(placed, ARG_ENDS),
        .offsets = ints_of(placed, ARG_OFFSETS),
        .row_k = ints_of(placed, ARG_ROW_K),
        .base = placed->instance->base,
        .bases = ints_of(placed, ARG_BASES),
        .ids = ints_of(placed, ARG_IDS),
        .shared_ids = test->mapping == SHARED_IDS,
        .pages = {.table = ints_of(placed, ARG_TABLE),
                  .page_size = placed->instance->page_size,
                  .pages = table->sizes[1],
                  .row_stride = table->strides[0] == table->sizes[1] ? 0 : table->strides[0],
                  .row_map = ints_of(placed, ARG_ROW_MAP),
                  .table_rows = test->mapping == MAPPED_PAGES ? table->sizes[0] : 0},
    };
    describe_layout(placed, &args);
    return args;
}

/* `outputs` receives the values and the indices, with their guards. */
static bool run(struct backend *backend, const struct instance *instance, const struct array outputs[2]) {
    cprim_context *const context = backend->context;
    struct placed placed = {.instance = instance};
    for (int argument = 0; argument < ARGUMENTS; argument++) {
        const struct array *const array = &instance->arrays[argument];
        EXPECT_OK(cprim_allocate(context, array_bytes(array), &placed.memory[argument]));
        EXPECT_OK(cprim_copy(context, placed.memory[argument], array->memory, array_bytes(array), nullptr));
    }
    cprim_topk_args args = arguments_of(&placed);
    cprim_status status =
        backend->call ? backend->call(backend, &args) : make_call(context, CALL(cprim_topk, &args), backend->way);
    for (int at = 0; at < 2 && status == CPRIM_OK; at++)
        status =
            cprim_copy(context, outputs[at].memory, placed.memory[ARG_VALUES + at], array_bytes(&outputs[at]), nullptr);
    if (status != CPRIM_OK) fprintf(stderr, "status %d: %s\n", (int)status, cprim_last_error());
    /* A GPU that has faulted refuses this too, and the case should still be printed. */
    for (int argument = 0; argument < ARGUMENTS; argument++) cprim_free(context, placed.memory[argument]);
    return status == CPRIM_OK;
}

struct slot {
    int64_t index;
    uint64_t value;
};

static int compare_slots(const void *left, const void *right) { return memcmp(left, right, sizeof(struct slot)); }

static struct slot slot_at(const struct line lines[2], int64_t at) {
    return (struct slot){integer_at(lines[1], at), bits_at(lines[0], at)};
}

/* Gives a set of winners one arrangement. */
static void arrange(const struct line lines[2], int64_t used) {
    struct slot *const slots = zeroed(used, sizeof *slots);
    for (int64_t at = 0; at < used; at++) slots[at] = slot_at(lines, at);
    qsort(slots, (size_t)used, sizeof *slots, compare_slots);
    for (int64_t at = 0; at < used; at++) {
        set_bits(lines[0], at, slots[at].value);
        set_bits(lines[1], at, (uint64_t)slots[at].index);
    }
    free(slots);
}

static bool check_row(const struct instance *instance, const struct array outputs[2], int64_t row) {
    const struct line got[] = {line_of(&outputs[0], row), line_of(&outputs[1], row)};
    const struct line right[] = {line_of(&instance->arrays[ARG_VALUES], row),
                                 line_of(&instance->arrays[ARG_INDICES], row)};
    const int64_t used = solve_row(instance, row);
    if (instance->test.order == CPRIM_ANY_ORDER) {
        arrange(got, used);
        arrange(right, used);
    }
    for (int64_t at = 0; at < slots_of(&instance->test); at++) {
        const struct slot a = slot_at(got, at), b = slot_at(right, at);
        if (compare_slots(&a, &b) == 0) continue;
        fprintf(stderr,
                "row %" PRId64 " (%" PRId64 " winners), slot %" PRId64 ": got index %" PRId64 ", bits %#" PRIx64
                "; expected index %" PRId64 ", bits %#" PRIx64 "\n",
                row, used, at, a.index, a.value, b.index, b.value);
        return false;
    }
    return true;
}

/* Once all rows agree, any other difference is a stray write. */
static bool check_guards(const char *name, const struct array *got, const struct array *right) {
    for (size_t at = 0; at < array_bytes(got); at++) {
        if (got->memory[at] == right->memory[at]) continue;
        fprintf(stderr, "%s[%" PRId64 "] is outside the output, but was written\n", name,
                (int64_t)at / got->element_bytes - got->origin);
        return false;
    }
    return true;
}

/* As an initialiser, ready to be pasted into a test. */
static void print_case(const struct topk_case *test) {
    fprintf(stderr,
            "FAILED: {.seed = %#" PRIx64 ", .type = %s, .rows = %" PRId64 ", .cols = %" PRId64 ", .k = %" PRId64
            ", .smallest = %d, .magnitude = %d, .kth_only = %d, .order = %d, .pattern = %d, .layout = %d, "
            ".bounds = %d, .mapping = %d, .outputs = %d, .row_k = %d, .wide_indices = %d, .misaligned = %d, "
            ".wide_ids = %d}\n",
            test->seed, item_type(test->type)->name, test->rows, test->cols, test->k, test->smallest, test->magnitude,
            test->kth_only, test->order, test->pattern, test->layout, test->bounds, test->mapping, test->outputs,
            test->row_k, test->wide_indices, test->misaligned, test->wide_ids);
}

bool check_case(struct backend *backend, const struct topk_case *test) {
    struct instance instance = make_instance(test);
    const struct array *const values = &instance.arrays[ARG_VALUES], *const indices = &instance.arrays[ARG_INDICES];
    const struct array outputs[] = {clone_array(values), clone_array(indices)};
    bool passed = run(backend, &instance, outputs);
    for (int64_t row = 0; passed && row < test->rows; row++) passed = check_row(&instance, outputs, row);
    passed = passed && check_guards("values", &outputs[0], values) && check_guards("indices", &outputs[1], indices);
    if (!passed) print_case(test);
    free(outputs[0].memory);
    free(outputs[1].memory);
    free_instance(&instance);
    return passed;
}
