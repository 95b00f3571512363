/* The crossovers of top-k's CPU back end. None of them changes a result. */
#ifndef CPRIM_TUNING_TOPK_CPU_H
#define CPRIM_TUNING_TOPK_CPU_H

#include "simt/base.h"

struct topk_cpu_tuning {
    /* Threads. Work is counted in items read. */
    i64 work_per_thread;                                   /* less does not pay for waking a thread */
    i64 work_per_row, work_per_slot, work_per_sorted_slot; /* beside the row's items */
    i64 work_per_strided_item;
    i64 tasks_per_thread;      /* more even out ragged rows and busy cores */
    i64 part_items_per_winner; /* a row is split only into parts of at least this many times k */

    /* The floor that an item must reach to become a candidate. */
    i64 max_unsampled_vectors; /* a row up to this long is read twice, which gives a sure floor */
    i64 sample_divisor;        /* a longer one is sampled every sqrt(vectors / this) vectors */
    i64 sample_deviations;     /* how far the sampled floor errs on the low side */
    i64 groups_per_winner, sampled_groups_per_winner;

    /* Candidates. */
    i64 spare_candidates;       /* room beyond 2k */
    i64 dense_items_per_winner; /* with fewer, most vectors hold a candidate, so none is skipped */
    i64 prefetch_bytes;
    i64 sampled_pivot_depth; /* deeper partitions halve the range of keys, which bounds the time on any input */

    /* Rows whose items are not adjacent are copied a tile at a time. */
    i64 tile_row_bytes, tile_items;
    i64 tile_prefetch_items;

    i64 max_short_length; /* longer rows need 64-bit positions */
};

/* Measured on two cores of an AMD EPYC (Zen 5). */
static const struct topk_cpu_tuning topk_cpu_default_tuning = {
    .work_per_thread = 131072,
    .work_per_row = 1024,
    .work_per_slot = 16,
    .work_per_sorted_slot = 64,
    .work_per_strided_item = 8,
    .tasks_per_thread = 16,
    .part_items_per_winner = 8,

    .max_unsampled_vectors = 256,
    .sample_divisor = 4,
    .sample_deviations = 3,
    .groups_per_winner = 2,
    .sampled_groups_per_winner = 8,

    .spare_candidates = 512,
    .dense_items_per_winner = 48,
    .prefetch_bytes = 16384,
    .sampled_pivot_depth = 48,

    .tile_row_bytes = 256,
    .tile_items = 1024,
    .tile_prefetch_items = 16,

    .max_short_length = 0x7fffff00,
};

#endif
