/* What the files of the sort share. */
#ifndef CPRIM_SORT_SORT_H
#define CPRIM_SORT_SORT_H

#include "core/pairs.h"
#include "core/primitive.h"
#include "cuda/kernel.h"
#include "sort/kernels/params.h"
#include <cprim/sort.h>

/* The launches of a call, and where its lists and buffers lie in scratch memory. */
struct sort_plan {
    const struct kernel *few, *clear, *short_segments, *tiles, *partition, *leaves,
        *widen; /* those that the call needs */
    u32 few_blocks, short_blocks, tile_blocks, partition_blocks, leaf_blocks, lone_phases;
    enum key_moves key_moves;
    size_t list_bytes, tasks[2], tallies, leaf_list, spare_keys, spare_values, unwanted_keys, narrow_indices,
        first_split, digit_pairs;
};

struct sort_job {
    cprim_sort_args args;
    struct pair_type type; /* indices count as values */
    bool has_indices, has_bit_range;
    bool prepares;             /* then the call may yet be in place, and needs those kernels too */
    i64 policy_count;          /* if not 0, it chooses the policy in place of the count */
    struct sort_params params; /* the checks fill in the problem, for both back ends, and the plan adds the rest */
    struct sort_plan plan;
    i64 *words; /* on the CPU: room for cpu_short.c, if there is only one thread */
};

static inline bool sorts_in_place(const struct sort_params *params) {
    const struct columns input = params->buffers[INPUT_BUFFER], output = params->buffers[OUTPUT_BUFFER];
    return input.keys == output.keys || (input.values && input.values == output.values);
}

/* The public calls with a `policy_count`, by which top-k keeps to few kernels. */
cprim_status cprim_sort_as_for(const cprim_context *context, const cprim_sort_args *args, size_t args_size,
                               i64 policy_count);
cprim_status cprim_sort_prepare_as_for(const cprim_context *context, const cprim_sort_args *args, size_t args_size,
                                       i64 policy_count, size_t *bytes);

cprim_status cprim_sort_cpu(const cprim_context *context, void *own);
cprim_status cprim_sort_plan(const cprim_context *context, void *own, size_t *scratch_bytes);
cprim_status cprim_sort_launch(const cprim_context *context, void *own, char *scratch, void *stream);

#endif
