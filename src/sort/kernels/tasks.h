/* The lists of nodes that are still to be split, and of leaves. */
#ifndef CPRIM_SORT_KERNELS_TASKS_H
#define CPRIM_SORT_KERNELS_TASKS_H

#include "sort/kernels/items.h"

FN struct task node_of(i64 begin, i64 count, struct key_range range, u32 chunks, bool uneven) {
    const struct task task = {begin, count, range.low, range.high, 0, chunks, uneven, false, 0};
    return task;
}

FN u32 chunks_for(const struct sort_lists *lists, i64 count) {
    return (u32)min_i64(divide_up(count, lists->chunk_items), lists->max_chunks);
}

/* One thread calls this. The lists have room for all nodes, unless disordered offsets made them overlap. */
FN void add_node(const struct sort_lists *lists, u32 level, struct task task) {
    struct task *const tasks = lists->tasks[level % 2];
    if (task.chunks == 1) {
        const u32 slot = global_fetch_add(&lists->progress->solo_tasks[level], 1);
        if (slot < lists->max_solo_tasks) tasks[lists->max_chunk_tasks + slot] = task;
        return;
    }
    const u32 first = global_fetch_add(&lists->progress->chunk_tasks[level], task.chunks);
    NO_UNROLL
    for (; task.chunk < task.chunks && first + task.chunk < lists->max_chunk_tasks; task.chunk++)
        tasks[first + task.chunk] = task;
}

FN leaf_t leaf_of(i64 begin, i64 count, u32 kind) { return (u64)begin << 19 | (u64)count << 3 | kind; }

FN void add_leaf(const struct sort_lists *lists, i64 begin, i64 count, u32 buffer) {
    const u32 slot = global_fetch_add(&lists->progress->leaves, 1);
    if (slot < lists->max_leaves) lists->leaves[slot] = leaf_of(begin, count, buffer);
}

/* Has a stretch that is in order copied to the output, unless it is there. */
FN void add_sorted(const struct sort_params *params, i64 begin, i64 end, u32 buffer) {
    const struct sort_lists *const lists = &params->lists;
    if (buffer == OUTPUT_BUFFER || begin >= end) return;
    u32 slot = global_fetch_add(&lists->progress->leaves, (u32)divide_up(end - begin, params->leaf_capacity));
    NO_UNROLL
    for (; begin < end && slot < lists->max_leaves; begin += params->leaf_capacity)
        lists->leaves[slot++] = leaf_of(begin, min_i64(params->leaf_capacity, end - begin), SORTED_LEAF | buffer);
}

FN struct tile leaf_tile(const struct sort_params *params, leaf_t leaf) {
    const struct tile tile = {params->buffers[leaf % BUFFERS], (i64)(leaf >> 19), low_half((u32)leaf >> 3), 0, 0};
    return tile;
}

FN struct key_range all_keys(const struct sort_params *params) {
    const struct key_range range = {0, (bits_t)params->bits.mask};
    return range;
}

#endif
