/* The launches that a top-k problem takes on one GPU. */
#ifndef CPRIM_TOPK_PLAN_H
#define CPRIM_TOPK_PLAN_H

#include "cuda/kernel.h"
#include "topk/kernels/params.h"
#include "tuning/topk.h"

enum { WARP_THREADS = 32 };

struct filter_launch {
    const struct kernel *kernel;
    bool overlaps;
    bool packs;  /* several rows into a cluster, and skips any that has more than its tile */
    bool giants; /* it looks for them */
    u32 cluster, teams;
    u32 resident;   /* crews that the GPU holds at once */
    u32 tile_items; /* of a whole crew */
};

/* How the radix kernel cuts the rows, and the bytes of each array of struct radix_params, in their order in scratch
 * memory. */
struct radix_layout {
    i64 parts, part_items; /* of a row that fills its buffer */
    i64 cells, groups;     /* for ragged rows; see kernels/share.h */
    i64 slots;
    size_t states, tallies, lists, offsets, items;
    u32 capacity;
};

struct topk_plan {
    cprim_context *context;
    const struct topk_tuning *tuning;
    size_t scratch_bytes;
    u32 parts; /* per row */

    /* The count kernel. */
    const struct kernel *count;

    /* Or the filter kernel: on whole rows, with a launch for the long ones of a ragged batch; or on parts of rows that
     * it then merges. */
    struct filter_launch whole, long_rows, split, merge;
    struct giant_cells giants;
    u32 part_length, long_length, long_factor;

    /* Or the radix kernel, which also takes the rows that a launch that packs has skipped. */
    const struct kernel *radix, *clear;
    struct radix_layout layout;

    /* Where no kernel can order so many winners, a sort and the order kernel follow. */
    const struct kernel *order;
    size_t sort_scratch_bytes;
};

static inline bool uses_filter(const struct topk_plan *plan) { return plan->whole.kernel || plan->merge.kernel; }

cprim_status cprim_topk_plan(const cprim_context *context, const struct topk_problem *problem, struct topk_plan *plan);
cprim_status cprim_topk_launch(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                               void *stream);

/* Each leaves its kernels null if the problem is not for it. The GPU's context must be current. */
cprim_status cprim_topk_plan_count(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan);
cprim_status cprim_topk_plan_filter(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan);
cprim_status cprim_topk_plan_radix(const struct gpu *gpu, const struct topk_problem *problem, struct topk_plan *plan);

/* The problem of listing a problem's winners by position, at the start of `scratch`, for a sort. */
struct topk_problem cprim_topk_unsorted(const struct topk_problem *problem, char *scratch);
size_t cprim_topk_unsorted_bytes(const struct topk_problem *problem);

/* Adds the sort and the order kernel to the plan for that problem. */
cprim_status cprim_topk_plan_order(const struct topk_problem *problem, struct topk_plan *plan);

cprim_status cprim_topk_run_count(const struct topk_plan *plan, const struct topk_problem *problem, void *stream);
cprim_status cprim_topk_run_filter(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                   void *stream);
cprim_status cprim_topk_run_radix(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                  void *stream);
cprim_status cprim_topk_run_order(const struct topk_plan *plan, const struct topk_problem *problem, char *scratch,
                                  void *stream);

/* Every top-k kernel starts its macros with these; kernels/variant.h explains them. */
#define VARIANT_MACROS                                                                                                 \
    "ITEM_BYTES", "FORMAT", "SIGNED", "SMALLEST", "MAGNITUDE", "OUTPUT", "TOPK_PLAIN", "STRIDED", "ID_BYTES", "PAGED", \
        "WIDE_INDICES", "FOR_SORT"
enum { OUTPUT_MACRO = 5, STRIDED_MACRO = 7, VARIANT_MACRO_COUNT = 12 };

/* Fills the variant's values, and then the kernel's `own`. */
struct kernel_spec cprim_topk_spec(const struct topk_problem *problem, const struct kernel_source *source,
                                   const u64 *own, size_t own_bytes);

/* The scratch memory that a plan may spend on using more blocks. */
size_t cprim_topk_scratch_allowance(const struct topk_problem *problem);

/* Refuses a problem whose scratch memory has no size. */
cprim_status cprim_topk_too_large(const struct topk_problem *problem);

static inline u32 rank_bytes(const struct topk_problem *problem) { return problem->item_bytes == 8 ? 16 : 8; }

#endif
