/* From the caller's arguments to a checked problem. */
#include "topk/topk.h"

#include "core/error.h"
#include "core/types.h"

#include <stdckdint.h>
#include <string.h>

static_assert(TOPK_BY_VALUE == CPRIM_BY_VALUE && TOPK_BY_INDEX == CPRIM_BY_INDEX && TOPK_ANY_ORDER == CPRIM_ANY_ORDER,
              "an order is passed on as an output kind");
static_assert(TOPK_BATCH_AXES + 1 == CPRIM_TOPK_MAX_AXES, "the selection has an axis too");

static cprim_status check_not_negative(const char *name, i64 value) {
    return value < 0 ? INVALID("%s is %lld, but must be at least 0", name, value) : CPRIM_OK;
}

static cprim_status read_kinds(const cprim_topk_args *args, struct topk_problem *problem) {
    const struct element_type *const type = cprim_element_type(args->type);
    if (!type || type->bytes > sizeof(u64))
        return INVALID("type is %d, but must be a cprim_type of up to 64 bits, from 0 to %d", (int)args->type,
                       CPRIM_U64);
    if (args->index_type != CPRIM_DEFAULT_TYPE && args->index_type != CPRIM_I32 && args->index_type != CPRIM_I64)
        return INVALID("index_type is %d, but must be CPRIM_I32 or CPRIM_I64", (int)args->index_type);
    if ((unsigned)args->order > CPRIM_ANY_ORDER)
        return INVALID("order is %d, but must be a cprim_order from 0 to %d", (int)args->order, CPRIM_ANY_ORDER);
    problem->item_bytes = type->bytes;
    problem->order = (struct order){type->infinity, type->is_signed, args->smallest, args->magnitude};
    problem->wide_indices = args->index_type == CPRIM_I64;
    problem->output = args->kth_only ? TOPK_KTH_ONLY : (u32)args->order;
    return CPRIM_OK;
}

static cprim_status read_bounds(const cprim_topk_args *args, struct topk_problem *problem) {
    struct int_array offsets;
    TRY(cprim_read_ints("starts", args->starts, &problem->starts));
    TRY(cprim_read_ints("lengths", args->lengths, &problem->lengths));
    TRY(cprim_read_ints("ends", args->ends, &problem->ends));
    TRY(cprim_read_ints("offsets", args->offsets, &offsets));
    TRY(cprim_read_ints("row_k", args->row_k, &problem->row_k));
    if (problem->lengths.data && problem->ends.data) return INVALID("lengths and ends are both given; give one");
    if (!offsets.data) return CPRIM_OK;
    if (problem->starts.data || problem->lengths.data || problem->ends.data)
        return INVALID("offsets is given with starts, lengths or ends; give it alone");
    if (args->row_stride) return INVALID("row_stride is %lld, but must be 0 with offsets", (i64)args->row_stride);
    problem->flat = true;
    problem->starts = offsets;
    problem->ends = (struct int_array){(const char *)offsets.data + int_bytes(offsets.wide), offsets.wide};
    return CPRIM_OK;
}

static cprim_status read_matrix(const cprim_topk_args *args, struct topk_problem *problem) {
    TRY(check_not_negative("rows", args->rows));
    TRY(check_not_negative("cols", args->cols));
    const i64 slots = topk_slots(problem);
    problem->rows = args->rows;
    problem->item = (struct topk_axis){args->cols, 1, 1, 1, 1};
    problem->batch[problem->batch_axes++] = (struct topk_axis){
        .size = args->rows,
        .in = args->row_stride ? args->row_stride : args->cols,
        .values = args->values_stride ? args->values_stride : slots,
        .indices = args->indices_stride ? args->indices_stride : slots,
        .ids = args->ids_stride ? args->ids_stride : args->cols,
    };
    return CPRIM_OK;
}

static bool steps_over(i64 outer_stride, i64 inner_stride, i64 inner_size) {
    i64 reach = 0;
    return !ckd_mul(&reach, inner_stride, inner_size) && reach == outer_stride;
}

static bool continues(const struct topk_axis *outer, const struct topk_axis *inner) {
    return steps_over(outer->in, inner->in, inner->size) && steps_over(outer->values, inner->values, inner->size) &&
           steps_over(outer->indices, inner->indices, inner->size) && steps_over(outer->ids, inner->ids, inner->size);
}

static struct topk_axis axis_of(const cprim_topk_axis *given, const struct topk_problem *problem) {
    return (struct topk_axis){given->size, given->in_stride, given->values_stride, given->indices_stride,
                              problem->ids.data ? given->ids_stride : 0};
}

static cprim_status read_axes(const cprim_topk_args *args, struct topk_problem *problem) {
    if (!args->axes) return INVALID("rank is %lld, but axes is null", (i64)args->rank);
    if (args->rank < 1) return INVALID("rank is %lld, but must be at least 1 with axes", (i64)args->rank);
    if (args->rows || args->cols || args->row_stride || args->values_stride || args->indices_stride || args->ids_stride)
        return INVALID("axes is given with rows, cols or a row stride; leave those 0");
    problem->rows = 1;
    for (i64 at = 0; at < args->rank; at++) {
        const i64 size = args->axes[at].size;
        if (size < 0) return INVALID("axes[%lld].size is %lld, but must be at least 0", at, size);
        if (at + 1 < args->rank && ckd_mul(&problem->rows, problem->rows, size))
            return INVALID("axes[%lld].size is %lld, which makes more than 2^63 - 1 rows", at, size);
    }
    problem->item = axis_of(&args->axes[args->rank - 1], problem);
    for (i64 at = args->rank - 2; at >= 0 && problem->rows > 0; at--) {
        const struct topk_axis axis = axis_of(&args->axes[at], problem);
        if (axis.size == 1) continue;
        if (problem->batch_axes && continues(&axis, &problem->batch[problem->batch_axes - 1]))
            problem->batch[problem->batch_axes - 1].size *= axis.size;
        else if (problem->batch_axes < TOPK_BATCH_AXES)
            problem->batch[problem->batch_axes++] = axis;
        else
            return FAIL(CPRIM_UNSUPPORTED, "rank is %lld, and more than %d of the axes cannot be joined",
                        (i64)args->rank, CPRIM_TOPK_MAX_AXES);
    }
    if (problem->batch_axes == 0) problem->batch[problem->batch_axes++].size = problem->rows;
    return CPRIM_OK;
}

/* A stride that nothing steps along may hold anything; make it harmless, and plain where it can be. */
static void settle_strides(const cprim_topk_args *args, struct topk_problem *problem) {
    if (problem->item.size <= 1) problem->item.in = problem->item.ids = 1;
    if (topk_slots(problem) <= 1) problem->item.values = problem->item.indices = 1;
    if (!problem->values && problem->indices) problem->item.values = problem->item.indices;
    if (!problem->indices && problem->values) problem->item.indices = problem->item.values;
    for (struct topk_axis *axis = problem->batch; axis < problem->batch + problem->batch_axes; axis++) {
        if (problem->flat || problem->item.size == 0) axis->in = axis->ids = 0;
        if (args->shared_ids || !problem->ids.data) axis->ids = 0;
        if (!problem->values) axis->values = 0;
        if (!problem->indices) axis->indices = 0;
    }
}

static cprim_status read_pages(const cprim_page_table *pages, struct topk_problem *problem) {
    TRY(cprim_read_ints("pages.table", pages->table, &problem->page_table));
    TRY(cprim_read_ints("pages.row_map", pages->row_map, &problem->page_rows));
    if (!problem->page_table.data)
        return problem->page_rows.data ? INVALID("pages.row_map is given, but pages.table is null") : CPRIM_OK;
    if (pages->page_size < 1) return INVALID("pages.page_size is %lld, but must be at least 1", (i64)pages->page_size);
    TRY(check_not_negative("pages.pages", pages->pages));
    i64 reach = 0;
    if (ckd_mul(&reach, pages->pages, pages->page_size))
        return INVALID("pages.pages is %lld, which makes more than 2^63 - 1 items", (i64)pages->pages);
    if (reach < problem->item.size && !has_bounds(problem))
        return INVALID("pages.pages is %lld, but rows of %lld items need %lld", (i64)pages->pages, problem->item.size,
                       divide_up(problem->item.size, pages->page_size));
    if (problem->page_rows.data && pages->table_rows < 1)
        return INVALID("pages.table_rows is %lld, but must be at least 1 with a row_map", (i64)pages->table_rows);
    problem->page_size = pages->page_size;
    problem->page_shift = pages->page_size & (pages->page_size - 1) ? 64 : (u32)__builtin_ctzll((u64)pages->page_size);
    problem->pages = pages->pages;
    problem->page_row_stride = pages->row_stride ? pages->row_stride : pages->pages;
    problem->page_table_rows = problem->page_rows.data ? pages->table_rows : problem->rows;
    return CPRIM_OK;
}

static cprim_status read_mapping(const cprim_topk_args *args, struct topk_problem *problem) {
    TRY(cprim_read_ints("bases", args->bases, &problem->bases));
    TRY(read_pages(&args->pages, problem));
    problem->base = args->base;
    if (!!problem->base + !!problem->bases.data + !!problem->ids.data + !!problem->page_table.data > 1)
        return INVALID("more than one of base, bases, ids and pages is given; give one");
    return CPRIM_OK;
}

static cprim_status check_indices_fit(const struct topk_problem *problem) {
    if (!problem->indices) return CPRIM_OK;
    if (!problem->wide_indices && (problem->ids.wide || problem->bases.wide || problem->page_table.wide))
        return INVALID("index_type is CPRIM_I32, but 64-bit ids, bases or pages need CPRIM_I64");
    if (problem->ids.data || problem->page_table.data) return CPRIM_OK;
    const i64 limit = problem->wide_indices ? INT64_MAX : INT32_MAX;
    i64 last = 0;
    if (ckd_add(&last, problem->base, max_i64(problem->item.size - 1, 0)) || last > limit || problem->base < -limit - 1)
        return INVALID("cols is %lld and base is %lld, but index_type holds indices only up to %lld",
                       problem->item.size, problem->base, limit);
    return CPRIM_OK;
}

/* Where no array goes by a row's number, rows can be taken in any order. Strided ones are best taken with their
 * neighbours in memory. */
static void put_nearest_rows_first(struct topk_problem *problem) {
    if (problem->item.in == 1 || has_bounds(problem) || problem->row_k.data || problem->bases.data ||
        problem->page_table.data)
        return;
    for (struct topk_axis *axis = problem->batch + 1; axis < problem->batch + problem->batch_axes; axis++) {
        const struct topk_axis first = problem->batch[0];
        if (axis->in != 1 && axis->in != -1) continue;
        problem->batch[0] = *axis;
        *axis = first;
    }
}

cprim_status cprim_topk_read_problem(const cprim_topk_args *args, struct topk_problem *problem) {
    *problem = (struct topk_problem){.in = args->in, .values = args->values, .indices = args->indices, .k = args->k};
    TRY(check_not_negative("k", args->k));
    TRY(read_kinds(args, problem));
    TRY(read_bounds(args, problem));
    TRY(cprim_read_ints("ids", args->ids, &problem->ids));
    TRY(args->axes || args->rank ? read_axes(args, problem) : read_matrix(args, problem));
    settle_strides(args, problem);
    TRY(read_mapping(args, problem));
    put_nearest_rows_first(problem);
    TRY(check_indices_fit(problem));
    if (problem->k > problem->item.size && !has_bounds(problem))
        return INVALID("k is %lld, but a row has only %lld items (cols)", problem->k, problem->item.size);
    if (problem->k == 0 && args->kth_only) return INVALID("k is 0, but must be at least 1 with kth_only");
    if (problem->k == 0) problem->rows = 0;
    return CPRIM_OK;
}

/* Adds the array whose strides stand at `member` of each axis. */
static cprim_status add_array(struct buffers *buffers, const struct topk_problem *problem, const char *name,
                              const void *data, size_t element_bytes, size_t member, enum access access) {
    struct extent extents[CPRIM_TOPK_MAX_AXES];
    for (u32 at = 0; at <= problem->batch_axes; at++) {
        const struct topk_axis *const axis = at ? &problem->batch[at - 1] : &problem->item;
        extents[at].size = at == 0 && access == WRITTEN ? topk_slots(problem) : axis->size;
        memcpy(&extents[at].stride, (const char *)axis + member, sizeof(i64));
    }
    return cprim_add_buffer(buffers, name, data, element_bytes, extents, (int)problem->batch_axes + 1, access);
}

static cprim_status add_row_arrays(const struct topk_problem *problem, struct buffers *buffers) {
    if (problem->flat && problem->rows == INT64_MAX) return INVALID("rows is 2^63 - 1, too many for offsets");
    TRY(cprim_add_ints(buffers, problem->flat ? "offsets" : "starts", problem->starts, problem->rows + problem->flat));
    if (!problem->flat) TRY(cprim_add_ints(buffers, "ends", problem->ends, problem->rows));
    TRY(cprim_add_ints(buffers, "lengths", problem->lengths, problem->rows));
    TRY(cprim_add_ints(buffers, "row_k", problem->row_k, problem->rows));
    TRY(cprim_add_ints(buffers, "bases", problem->bases, problem->rows));
    TRY(cprim_add_ints(buffers, "pages.row_map", problem->page_rows, problem->rows));
    if (!problem->page_table.data) return CPRIM_OK;
    const struct extent table[] = {{problem->pages, 1}, {problem->page_table_rows, problem->page_row_stride}};
    return cprim_add_buffer(buffers, "pages.table", problem->page_table.data, int_bytes(problem->page_table.wide),
                            table, 2, READ);
}

cprim_status cprim_topk_list_buffers(const struct topk_problem *problem, struct buffers *buffers) {
    if (!problem->values && !problem->indices) return INVALID("values and indices are both null; give one or both");
    TRY(add_array(buffers, problem, "in", problem->in, problem->item_bytes, offsetof(struct topk_axis, in), READ));
    if (problem->ids.data)
        TRY(add_array(buffers, problem, "ids", problem->ids.data, int_bytes(problem->ids.wide),
                      offsetof(struct topk_axis, ids), READ));
    TRY(add_row_arrays(problem, buffers));
    if (problem->values)
        TRY(add_array(buffers, problem, "values", problem->values, problem->item_bytes,
                      offsetof(struct topk_axis, values), WRITTEN));
    if (problem->indices)
        TRY(add_array(buffers, problem, "indices", problem->indices, int_bytes(problem->wide_indices),
                      offsetof(struct topk_axis, indices), WRITTEN));
    return CPRIM_OK;
}
