/* Top-k of a tile of rows, from the input to the output: one topk_cpu_variant, named VARIANT_NAME. */
#include "topk/cpu/pool.h"

#include <stdckdint.h>

/* Items of a strided row that are copied before its neighbour's: their lines must fit one set of the L1 cache. */
#define COPY_RUN 8

/* A thread's memory. Each row of its tile has a pool, and a line of the stage if its items are not adjacent. */
struct workspace {
    struct worker worker;
    struct pool *pools;
    lane_t *lists;
    item_t *stage;
};

static size_t whole_lines(size_t bytes) { return (bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES; }

/* The capacity may be passed by one vector. */
static i64 list_length(const struct topk_cpu_plan *plan) { return (plan->capacity / LANES + 2) * LANES + PADDING; }

/* An extra cache line keeps the stage's lines out of each other's cache sets. */
static i64 stage_pitch(const struct topk_cpu_plan *plan) {
    return plan->problem->item.in == 1 ? 0 : plan->tuning->tile_items + CACHE_LINE_BYTES / ITEM_BYTES;
}

static size_t pools_bytes(const struct topk_cpu_plan *plan) {
    return whole_lines((size_t)plan->tile_rows * sizeof(struct pool));
}

static size_t stage_bytes(const struct topk_cpu_plan *plan) {
    return whole_lines((size_t)(plan->tile_rows * stage_pitch(plan)) * ITEM_BYTES);
}

static size_t workspace_bytes(const struct topk_cpu_plan *plan) {
    i64 lists_bytes = 0;
    if (ckd_mul(&lists_bytes, list_length(plan), 2 * (plan->tile_rows + 1) * LANE_BYTES)) return SIZE_MAX;
    return pools_bytes(plan) + stage_bytes(plan) + whole_lines((size_t)lists_bytes);
}

static struct candidates list_at(const struct topk_cpu_plan *plan, lane_t *lists, i64 number) {
    return (struct candidates){lists + 2 * number * list_length(plan), lists + (2 * number + 1) * list_length(plan)};
}

static struct workspace workspace_at(const struct topk_cpu_plan *plan, i64 number) {
    char *const memory = plan->memory + (size_t)number * plan->workspace_bytes;
    lane_t *const lists = (lane_t *)(memory + pools_bytes(plan) + stage_bytes(plan));
    const struct selector selector = {list_at(plan, lists, plan->tile_rows), plan->tuning->sampled_pivot_depth};
    return (struct workspace){
        .worker = {key_rule_of(plan->problem->order), selector, plan->problem, plan->tuning, plan->capacity},
        .pools = (struct pool *)memory,
        .lists = lists,
        .stage = (item_t *)(memory + pools_bytes(plan)),
    };
}

static i64 rows_in_tile(const struct topk_cpu_plan *plan, i64 tile) {
    return min_i64(plan->tile_rows, plan->problem->rows - tile * plan->tile_rows);
}

/* Copies positions `first` to `end` of each row, as far as it has them, to its line of the stage. */
static void stage_rows(const struct topk_cpu_plan *plan, const struct workspace *space, i64 rows, i64 first, i64 end) {
    const i64 stride = plan->problem->item.in, pitch = stage_pitch(plan);
    const i64 ahead = (i64)((u64)plan->tuning->tile_prefetch_items * (u64)stride * ITEM_BYTES);
    for (i64 at = first; at < end; at += COPY_RUN) {
        for (i64 number = 0; number < rows; number++) {
            const struct topk_row *const row = &space->pools[number].row;
            const i64 count = min_i64(end, row->length) - at;
            if (count <= 0) continue;
            const item_t *const from = row->items + at * stride;
            item_t *const to = space->stage + number * pitch + (at - first);
            if (count >= COPY_RUN) {
                prefetch_beyond(from + number % COPY_RUN * stride, ahead);
                for (i64 step = 0; step < COPY_RUN; step++) to[step] = from[step * stride];
            } else {
                for (i64 step = 0; step < count; step++) to[step] = from[step * stride];
            }
        }
    }
}

static void collect_strided(const struct topk_cpu_plan *plan, const struct workspace *space, i64 rows, i64 first,
                            i64 end) {
    for (i64 at = first; at < end; at += plan->tuning->tile_items) {
        const i64 stop = min_i64(at + plan->tuning->tile_items, end);
        stage_rows(plan, space, rows, at, stop);
        for (i64 number = 0; number < rows; number++) {
            struct pool *const pool = &space->pools[number];
            const struct span span = {space->stage + number * stage_pitch(plan), at,
                                      min_i64(stop, pool->row.length) - at};
            if (span.length > 0) (at == first ? feed_first : feed)(&space->worker, pool, &span);
        }
    }
}

/* Fills a pool for each row of the tile from one part of its items. */
HOT void collect(const struct topk_cpu_plan *plan, const struct workspace *space, i64 tile, i64 part) {
    const i64 rows = rows_in_tile(plan, tile);
    i64 longest = 0;
    for (i64 number = 0; number < rows; number++) {
        struct pool *const pool = &space->pools[number];
        pool->row = topk_row_of(plan->problem, tile * plan->tile_rows + number);
        pool->list = list_at(plan, space->lists, number);
        pool->count = pool->known_present = 0;
        pool->floor = LANE_MIN;
        pool->closed = false;
        if (pool->row.k == 0) pool->row.length = 0;
        longest = max_i64(longest, pool->row.length);
    }
    const i64 share = plan->parts == 1 ? longest : divide_up(longest, plan->parts);
    const i64 first = part * share, end = min_i64(first + share, longest);
    if (plan->problem->item.in != 1)
        collect_strided(plan, space, rows, first, end);
    else if (first < end)
        feed_first(&space->worker, space->pools, &(struct span){space->pools->row.items + first, first, end - first});
}

/* write_slot for a whole row, in loops simple enough to be fast. */
static void write_adjacent(const struct topk_problem *problem, const struct topk_row *row, const lane_t *positions,
                           i64 count) {
    const item_t *const items = row->items;
    const u64 base = (u64)row->mapping;
    if (problem->values) {
        item_t *const values = row->values;
        for (i64 slot = 0; slot < count; slot++) values[slot] = items[positions[slot]];
    }
    if (problem->indices && problem->wide_indices) {
        u64 *const indices = row->indices;
        for (i64 slot = 0; slot < count; slot++) indices[slot] = base + (u64)positions[slot];
    } else if (problem->indices) {
        u32 *const indices = row->indices;
        for (i64 slot = 0; slot < count; slot++) indices[slot] = (u32)base + (u32)positions[slot];
    }
}

static void write_row(const struct topk_problem *problem, const struct topk_row *row, const lane_t *positions,
                      i64 count) {
    const struct topk_axis *const item = &problem->item;
    if (item->in == 1 && item->values == 1 && item->indices == 1 && !problem->ids.data && !problem->page_table.data)
        write_adjacent(problem, row, positions, count);
    else
        for (i64 slot = 0; slot < count; slot++)
            write_slot(problem, row, slot, row->items[positions[slot] * item->in],
                       index_of(problem, row, positions[slot]));
    for (i64 slot = count; slot < topk_slots(problem); slot++)
        write_slot(problem, row, slot, worst_number(problem->order), -1);
}

/* Any order is by position too, which costs nothing more and is the same for every plan. */
static void finish(const struct worker *worker, struct pool *pool) {
    const u32 output = worker->problem->output;
    drop_absent(worker, pool);
    const i64 end = min_i64(pool->count, pool->row.k);
    const i64 first = output != TOPK_KTH_ONLY ? 0 : end > 0 && end == pool->row.k ? end - 1 : end;
    if (output == TOPK_BY_VALUE || output == TOPK_KTH_ONLY) {
        if (first < end) sort_slots(&worker->selector, pool->list, pool->count, first, end, 0);
    } else if (pool->count > end) {
        const i64 count = pool->count > LEAF_KEYS ? pool->count : thin_leaf(pool->list, pool->count, end, pool->list);
        if (count > end) keep_best(&worker->selector, pool->list, count, end);
    }
    write_row(worker->problem, &pool->row, pool->list.positions + first, end - first);
}

static void solve_tiles(const struct topk_cpu_plan *plan, i64 workspace, i64 first_tile, i64 end_tile) {
    const struct workspace space = workspace_at(plan, workspace);
    for (i64 tile = first_tile; tile < end_tile; tile++) {
        collect(plan, &space, tile, 0);
        for (i64 number = 0; number < rows_in_tile(plan, tile); number++) finish(&space.worker, &space.pools[number]);
    }
}

static void collect_part(const struct topk_cpu_plan *plan, i64 tile, i64 part) {
    const struct workspace space = workspace_at(plan, tile * plan->parts + part);
    collect(plan, &space, tile, part);
    for (i64 number = 0; number < rows_in_tile(plan, tile); number++) tighten(&space.worker, &space.pools[number]);
}

static void merge_parts(const struct topk_cpu_plan *plan, i64 tile) {
    const struct workspace space = workspace_at(plan, tile * plan->parts);
    for (i64 number = 0; number < rows_in_tile(plan, tile); number++) {
        struct pool *const pool = &space.pools[number];
        for (i64 part = 1; part < plan->parts; part++) {
            const struct pool *const next = &workspace_at(plan, tile * plan->parts + part).pools[number];
            if (pool->count + next->count > plan->capacity) tighten(&space.worker, pool);
            memcpy(pool->list.keys + pool->count, next->list.keys, (size_t)next->count * sizeof(lane_t));
            memcpy(pool->list.positions + pool->count, next->list.positions, (size_t)next->count * sizeof(lane_t));
            pool->known_present = pool->count += next->count;
        }
        finish(&space.worker, pool);
    }
}

const struct topk_cpu_variant VARIANT_NAME = {workspace_bytes, solve_tiles, collect_part, merge_parts};
