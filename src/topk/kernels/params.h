/* What the host passes to the top-k kernels. */
#ifndef CPRIM_TOPK_KERNELS_PARAMS_H
#define CPRIM_TOPK_KERNELS_PARAMS_H

#include "topk/problem.h"

struct count_params {
    i64 first_row;
    u32 rows;  /* in this launch */
    u32 width; /* threads per row: its length, rounded up to a multiple of 4 */
    struct topk_problem problem;
};

/* The STAGE of filter.c. It takes whole rows; or takes parts of rows to scratch memory, and then merges them; or takes
 * the long rows that a launch for whole rows leaves. The clusters of direct.c may also take several rows at once. */
#define WHOLE_ROWS 0
#define PARTS_OF_ROWS 1
#define MERGED_PARTS 2
#define LONG_ROWS 3
#define PACKS_OF_ROWS 4

#define FILTER_MAX_ITEMS (1 << 30) /* in a row or part: positions have 32 bits, with room to round up */

/* Except between offsets, giants are found by adding up all rows' lengths. */
#define MAX_ROWS_WITH_GIANTS (1 << 15)
#define MAX_CELLS 255

/* See giants.h. Except between offsets, the lengths here are only the least. */
struct giant_cells {
    u32 cells; /* 0 where no row could be a giant */
    u32 cell_length, giant_length;
};

struct filter_params {
    i64 first_row;
    u32 slices; /* rows times parts, in this launch */
    u32 parts;
    struct topk_problem problem;
    u32 resident_slices;          /* a team is succeeded by about the one so many slices on */
    u32 long_length, long_factor; /* a long row exceeds both this, and so many times the mean; 0 if none is left */
    struct giant_cells giants;
    u32 part_length;
    void *part_items;    /* each part's winners by position, k slots per part */
    i64 *part_positions; /* -1 in an unused slot */
};

#define RADIX_BITS 11
#define RADIX_BINS (1 << RADIX_BITS)
#define RADIX_MAX_ROW_ITEMS (1LL << 47) /* times the items of a sample, that fits 63 bits */
#define RADIX_MAX_ITEMS (1 << 30)       /* in a part: a block counts in 32 bits */

/* One for each digit, and one for a guess that fails. */
#define RADIX_HISTOGRAMS(item_bytes) ((8 * (item_bytes) + RADIX_BITS - 1) / RADIX_BITS + 1)

/* What the blocks on a row share, each counter in a cache line of its own. It starts out as zeros, as do the row's
 * histograms, which follow it. */
struct radix_progress {
    u32 tickets, gap[31], done, last_gap[31];
};

/* A histogram's counts: its bins, the items above them, and padding. Counts have 64 bits only where rows need them. */
#define RADIX_COUNTS (RADIX_BINS + 32)
#define RADIX_STATE_BYTES(item_bytes, count_bytes)                                                                     \
    (sizeof(struct radix_progress) + (u64)RADIX_HISTOGRAMS(item_bytes) * RADIX_COUNTS * (count_bytes))

/* A list that reaches its capacity may lack items, and is not used. */
struct radix_list {
    u32 count, above;
};

struct radix_params {
    i64 first_row;
    u32 parts;                               /* blocks per row, or per group of rows */
    u32 capacity;                            /* of each warp's list; may be 0 */
    u32 cells;                               /* the blocks that ragged rows share by their lengths; see share.h */
    u32 uncrowded_cells, min_crowded_grains; /* a group with fewer multiples of part_items uses only so many */
    u32 min_guessed_items;                   /* in a part */
    i64 part_items;
    i64 min_length;           /* shorter rows are another launch's */
    char *states;             /* for each row that has parts */
    void *tallies;            /* [slot][warps + 1]: what precedes each warp in its part, and the total */
    struct radix_list *lists; /* [slot][warp] */
    void *listed_items;       /* [slot][warp][capacity] */
    u32 *listed_offsets;      /* likewise, if the lists are to hold all winners */
    struct topk_problem problem;
};

struct order_params {
    i64 first_row;
    u32 blocks_per_row;
    const void *keys;
    struct int_array positions;
    struct topk_problem problem;
};

#endif
