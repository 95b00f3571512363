/* What arrays.h works out from shapes and strides alone. */
#include "arrays.h"

#include <string.h>

int64_t size_of(struct shape shape) {
    uint64_t size = 1; /* wraps only on its way to a size of 0 */
    for (int axis = 0; axis < shape.rank; axis++) size *= (uint64_t)shape.sizes[axis];
    return (int64_t)size;
}

static int64_t c_order_stride(struct shape shape, int axis) {
    return size_of((struct shape){shape.rank - axis - 1, shape.sizes + axis + 1});
}

int64_t stride_of(const struct array *array, int axis) {
    if (!array->strides) return c_order_stride(array->shape, axis);
    const int64_t stride = array->strides[axis];
    if (stride < (int64_t)1 << 60) return stride;
    /* CuPy 14 divides a negative stride in bytes as an unsigned number. */
    const size_t item_bytes = cprim_type_size(array->type);
    return (int64_t)((uint64_t)stride * item_bytes) / (int64_t)item_bytes;
}

bool same_shape(struct shape one, struct shape other) {
    return one.rank == other.rank &&
           (one.rank == 0 || memcmp(one.sizes, other.sizes, (size_t)one.rank * sizeof *one.sizes) == 0);
}

bool is_contiguous(const struct array *array) {
    if (!array->strides || size_of(array->shape) == 0) return true;
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (array->shape.sizes[axis] > 1 && stride_of(array, axis) != c_order_stride(array->shape, axis)) return false;
    return true;
}

void describe_strides(const struct array *array, struct strided *items) {
    static_assert((int)MAX_RANK <= (int)STRIDED_MAX_RANK);
    items->data = array->data;
    items->bytes = (int64_t)cprim_type_size(array->type);
    items->rank = array->shape.rank;
    for (int axis = 0; axis < items->rank; axis++)
        items->axes[axis] = (struct strided_axis){array->shape.sizes[axis], stride_of(array, axis)};
    cprim_merge_axes(items);
}
