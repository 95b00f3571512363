/* Scales two points, takes the differences of their numbers, and reorders those: on a GPU if there is one. */
#include "example.h"

struct point {
    float x, y, z;
};

static void scale(void *result, const void *const *operands, [[maybe_unused]] void *data) {
    const struct point a = *(const struct point *)operands[0];
    const float b = *(const float *)operands[1];
    *(struct point *)result = (struct point){a.x * b, a.y * b, a.z * b};
}

int main() {
    cprim_context *const context = open_any_device();
    float numbers[6] = {1, 2, 4, 7, 11, 16}, *points = nullptr, *gathered = nullptr;
    check(cprim_allocate(context, sizeof numbers, (void **)&points));
    check(cprim_allocate(context, sizeof numbers, (void **)&gathered));
    check(cprim_copy(context, points, numbers, sizeof numbers, nullptr));

    const float factor = 10;
    const cprim_function op = {.source = "struct point p = {a.x * b, a.y * b, a.z * b}; return p;",
                               .declarations = "struct point { float x, y, z; };",
                               .map = scale};
    check(cprim_transform(
        context, &(cprim_transform_args){.op = op,
                                         .count = 2,
                                         .input_count = 2,
                                         .out = points,
                                         .inputs = {{points, CPRIM_STRUCT, CPRIM_ARRAY, CPRIM_STRUCT_OF(struct point)},
                                                    {&factor, CPRIM_F32, .kind = CPRIM_CONSTANT}}}));

    check(cprim_adjacent_difference(
        context, &(cprim_adjacent_difference_args){.type = CPRIM_F32, .in = points, .out = points, .count = 6}));

    check(cprim_batch_copy(context, &(cprim_batch_copy_args){.count = 2,
                                                             .item_bytes = sizeof(float),
                                                             .sizes.i32 = (const int32_t[]){2, 4},
                                                             .lists_on_host = true,
                                                             .sources = (const void *[]){points + 4, points},
                                                             .destinations = (void *[]){gathered, gathered + 2}}));

    check(cprim_copy(context, numbers, gathered, sizeof numbers, nullptr));
    for (int at = 0; at < 6; at++) printf("%g ", numbers[at]);
    puts("");
    check(cprim_free(context, points));
    check(cprim_free(context, gathered));
    cprim_context_destroy(context);
    return 0;
}
