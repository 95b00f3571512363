/* Sorts two segments with their positions, and then points by their distance: on a GPU if there is one. */
#include "example.h"

struct point {
    float x, y;
};

struct data {
    float keys[6];
    int32_t offsets[3], indices[6];
    struct point points[3];
};

static bool nearer(const void *one, const void *other, [[maybe_unused]] void *unused) {
    const struct point *const a = one, *const b = other;
    return a->x * a->x + a->y * a->y < b->x * b->x + b->y * b->y;
}

int main() {
    struct data host = {.keys = {3, 1, 9, 4, 8, 4}, .offsets = {0, 2, 6}, .points = {{5, 5}, {1, 2}, {-3, 0}}},
                *device = nullptr;
    cprim_context *const context = open_any_device();
    check(cprim_allocate(context, sizeof host, (void **)&device));
    check(cprim_copy(context, device, &host, sizeof host, nullptr));

    check(cprim_sort(context, &(cprim_sort_args){.key_type = CPRIM_F32,
                                                 .keys = device->keys,
                                                 .sorted_keys = device->keys,
                                                 .count = 6,
                                                 .indices = device->indices,
                                                 .segments = 2,
                                                 .offsets.i32 = device->offsets}));

    const cprim_function less = {.source = "a.x * a.x + a.y * a.y < b.x * b.x + b.y * b.y",
                                 .declarations = "struct point { float x, y; };",
                                 .less = nearer};
    check(cprim_merge_sort(context, &(cprim_merge_sort_args){.key_type = CPRIM_STRUCT,
                                                             .key_struct = CPRIM_STRUCT_OF(struct point),
                                                             .keys = device->points,
                                                             .sorted_keys = device->points,
                                                             .count = 3,
                                                             .less = less}));

    check(cprim_copy(context, &host, device, sizeof host, nullptr));
    for (int at = 0; at < 6; at++) printf("%g@%d ", host.keys[at], host.indices[at]);
    for (int at = 0; at < 3; at++) printf("(%g, %g) ", host.points[at].x, host.points[at].y);
    putchar('\n');
    cprim_free(context, device);
    cprim_context_destroy(context);
    return 0;
}
