/* One checked transform or adjacent difference, and its two back ends. */
#ifndef CPRIM_MAP_MAP_H
#define CPRIM_MAP_MAP_H

#include "core/context.h"
#include "core/items.h"
#include "map/kernels/params.h"
#include <cprim/map.h>

struct map_problem {
    cprim_function op; /* none for a subtraction */
    i64 count;
    enum neighbour neighbour;
    int input_count;
    struct map_operand {
        const char *data;
        struct item_type item;
        cprim_input_kind kind;
    } inputs[CPRIM_MAX_INPUTS];
    char *out;
    struct item_type out_item;
};

static inline bool overwrites_neighbours(const struct map_problem *problem) {
    return problem->neighbour && problem->inputs[0].data == problem->out;
}

void cprim_transform_cpu(const struct map_problem *problem);
void cprim_adjacent_difference_cpu(const struct map_problem *problem);

struct map_plan {
    const struct kernel *map, *edges;
    bool staged;
    u32 group, tile; /* in items */
};

cprim_status cprim_map_plan(const cprim_context *context, const struct map_problem *problem, struct map_plan *plan,
                            size_t *scratch_bytes);
cprim_status cprim_map_launch(const struct gpu *gpu, const struct map_problem *problem, const struct map_plan *plan,
                              char *scratch, void *stream);

#endif
