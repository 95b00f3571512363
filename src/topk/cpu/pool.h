/* One pass over a row that keeps only the items that may still win.
 *
 * An item becomes a candidate if it reaches the pool's floor. The first floor is the k-th best of some group maxima, or
 * a guess at it from a sample. A full pool keeps its k best and raises the floor above them: a later equal item loses.
 */
#ifndef CPRIM_TOPK_CPU_POOL_H
#define CPRIM_TOPK_CPU_POOL_H

#include "topk/cpu/keys.h"
#include "topk/cpu/plan.h"
#include "topk/cpu/select.h"
#include "topk/row.h"

/* Vectors that are tested before any of them is packed. */
#define BATCH_VECTORS 128

struct pool {
    struct topk_row row;
    struct candidates list; /* by rising position */
    i64 count;
    i64 known_present; /* candidates whose ids have been read */
    i64 limit;         /* more candidates call for a higher floor */
    lane_t floor;
    bool closed; /* no later item can win */
};

struct worker {
    struct key_rule rule;
    struct selector selector;
    const struct topk_problem *problem;
    const struct topk_cpu_tuning *tuning;
    i64 capacity;
};

/* Adjacent items of a row. */
struct span {
    const item_t *items;
    i64 first_position, length;
};

/* Ids are read only for candidates. */
static void drop_absent(const struct worker *worker, struct pool *pool) {
    if (!worker->problem->ids.data) return;
    i64 kept = pool->known_present;
    for (i64 at = kept; at < pool->count; at++) {
        pool->list.keys[kept] = pool->list.keys[at];
        pool->list.positions[kept] = pool->list.positions[at];
        kept += id_at(worker->problem, &pool->row, pool->list.positions[at]) != -1;
    }
    pool->count = pool->known_present = kept;
}

/* Once k candidates reach `key`, a later item must beat it. */
static void raise_floor_above(struct pool *pool, lane_t key) {
    if (key < pool->floor) return;
    pool->closed = key == LANE_MAX;
    pool->floor = key + !pool->closed;
}

/* Leaves at most k candidates. */
static void tighten(const struct worker *worker, struct pool *pool) {
    drop_absent(worker, pool);
    if (pool->count <= pool->row.k) return;
    raise_floor_above(pool, keep_best(&worker->selector, pool->list, pool->count, pool->row.k));
    pool->count = pool->known_present = pool->row.k;
}

/* A first floor that lets too many in is usually tied with them, and shutting those out needs no selection. */
static void make_room(const struct worker *worker, struct pool *pool) {
    drop_absent(worker, pool);
    if (pool->limit < worker->capacity && pool->count >= pool->row.k) raise_floor_above(pool, pool->floor);
    pool->limit = worker->capacity;
    if (pool->count > pool->limit) tighten(worker, pool);
}

/* A pool's hot fields, copied so that they can stay in registers. */
struct intake {
    lanes_t floor;
    struct candidates list;
    i64 count, limit;
    u32 open_lanes;
};

HOT struct intake intake_of(const struct pool *pool) {
    return (struct intake){splat(pool->floor), pool->list, pool->count, pool->limit, pool->closed ? 0 : ALL_LANES};
}

HOT void admit(const struct worker *worker, struct pool *pool, struct intake *intake, lanes_t keys, i64 position,
               u32 valid) {
    if (__builtin_expect(intake->count > intake->limit, 0)) {
        pool->count = intake->count;
        make_room(worker, pool);
        *intake = intake_of(pool);
    }
    const u32 mask = at_least_mask(keys, intake->floor) & valid & intake->open_lanes;
    intake->count = append_lanes(intake->list, intake->count, mask, keys, lane_numbers() + (lane_t)position);
}

HOT void prefetch_beyond(const item_t *item, i64 bytes) {
    __builtin_prefetch((const void *)((uintptr_t)item + (uintptr_t)bytes)); /* NOLINT: may lie outside the array */
}

static void feed(const struct worker *worker, struct pool *pool, const struct span *span) {
    const struct key_rule rule = worker->rule;
    const item_t *const items = span->items;
    const i64 first = span->first_position, whole = span->length / LANES * LANES,
              ahead = worker->tuning->prefetch_bytes;
    struct intake intake = intake_of(pool);
    i64 at = 0;
    if ((double)(first + span->length) < (double)pool->row.k * (double)worker->tuning->dense_items_per_winner)
        for (; at < whole; at += LANES) {
            prefetch_beyond(items + at, ahead);
            admit(worker, pool, &intake, load_keys(items + at, &rule), first + at, ALL_LANES);
        }
    /* Listing the vectors that hold a candidate, and then visiting those, takes no branch that depends on the items. */
    while (at < whole && intake.open_lanes) {
        i64 hits[BATCH_VECTORS], hit_count = 0;
        for (const i64 end = min_i64(at + BATCH_VECTORS * LANES, whole); at < end; at += LANES) {
            prefetch_beyond(items + at, ahead);
            hits[hit_count] = at;
            hit_count += at_least_mask(load_keys(items + at, &rule), intake.floor) != 0;
        }
        for (const i64 *hit = hits; hit < hits + hit_count; hit++)
            admit(worker, pool, &intake, load_keys(items + *hit, &rule), first + *hit, ALL_LANES);
    }
    if (whole < span->length) {
        const i64 rest = span->length - whole;
        const lanes_t keys = keys_of(load_few_items(items + whole, rest), &rule);
        admit(worker, pool, &intake, keys, first + whole, first_lanes(rest));
    }
    pool->count = intake.count;
}

/* A key that at least `rank` items reach, among every step-th vector of the span. Overwrites the pool's keys. */
static lane_t floor_from_maxima(const struct worker *worker, struct pool *pool, const struct span *span, i64 step,
                                i64 rank, i64 groups) {
    enum { RUN = 16 }; /* vectors per visit to a group */
    const struct key_rule rule = worker->rule;
    const i64 samples = span->length / LANES / step;
    const i64 group_vectors = min_i64(min_i64(divide_up(groups, LANES), samples), worker->capacity / LANES);
    if (group_vectors * LANES <= rank) return LANE_MIN;
    /* Groups interleave, so that a sorted row's best items fall into different ones. */
    const item_t *const first = span->items + step / 2 * LANES;
    for (i64 start = 0; start < samples; start += RUN * group_vectors) {
        const i64 end = min_i64(start + RUN * group_vectors, samples);
        for (i64 group = 0; group < group_vectors; group++) {
            lanes_t best = start ? load(pool->list.keys + group * LANES) : splat(LANE_MIN);
            for (i64 at = start + group; at < end; at += group_vectors)
                best = greater(best, load_keys(first + at * step * LANES, &rule));
            store(pool->list.keys + group * LANES, best);
        }
    }
    return kth_key(&worker->selector, pool->list.keys, group_vectors * LANES, rank);
}

/* Usually a little below the k-th best key, but it may be above. */
static lane_t sampled_floor(const struct worker *worker, struct pool *pool, const struct span *span) {
    const struct topk_cpu_tuning *const tuning = worker->tuning;
    /* An odd step does not lock onto a period that is a power of two. */
    const i64 step = (i64)__builtin_sqrt((double)span->length / (double)(LANES * tuning->sample_divisor)) | 1;
    const double winners = (double)pool->row.k / (double)step; /* in the sample, on average */
    const i64 rank = (i64)(winners + (double)tuning->sample_deviations * (__builtin_sqrt(winners) + 1)) + 1;
    return floor_from_maxima(worker, pool, span, step, rank, rank * tuning->sampled_groups_per_winner);
}

/* Whether the floor proved low enough. */
static bool try_floor(const struct worker *worker, struct pool *pool, const struct span *span, lane_t floor) {
    pool->floor = floor;
    pool->count = pool->known_present = 0;
    pool->limit = min_i64(pool->row.k, worker->capacity / 2) * 2;
    feed(worker, pool, span);
    drop_absent(worker, pool);
    return pool->count >= pool->row.k || floor == LANE_MIN;
}

/* Feeds an empty pool. Maxima give a sure floor unless some of them belong to absent items. */
static void feed_first(const struct worker *worker, struct pool *pool, const struct span *span) {
    const i64 k = pool->row.k;
    if (span->length > max_i64(k, LEAF_KEYS / 2)) {
        if (span->length / LANES > worker->tuning->max_unsampled_vectors &&
            try_floor(worker, pool, span, sampled_floor(worker, pool, span)))
            return;
        const i64 groups = k * worker->tuning->groups_per_winner;
        if (try_floor(worker, pool, span, floor_from_maxima(worker, pool, span, 1, k, groups))) return;
    }
    try_floor(worker, pool, span, LANE_MIN);
}

#endif
