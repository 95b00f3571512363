/* The GPU back end of the merge, which is one pass, and of the merge sort: a pass that sorts tiles, and then others. */
#include "merge/merge.h"

#include "core/error.h"
#include "tuning/merge.h"

#define VARIANT_MACROS                                                                                                 \
    "KEY_WORD_BYTES", "KEY_WORDS", "FORMAT", "SIGNED", "DESCENDING", "WORD_BYTES", "VALUE_WORDS", "ITEMS", "WAYS",     \
        "TILE_ITEMS", "SEARCH_LANES"
static const struct kernel_source first_source = {"merge/kernels/sort_tiles.c", "merge_sort_tiles", {VARIANT_MACROS}};
static const struct kernel_source cuts_source = {"merge/kernels/cuts.c", "merge_cuts", {VARIANT_MACROS}};
static const struct kernel_source merge_source = {"merge/kernels/merge.c", "merge_tiles", {VARIANT_MACROS}};

enum { MIN_THREADS = 64, BYTES_PER_WAY = 36, ALIGNMENT_BYTES = 64 };

struct tile_shape {
    u32 threads, min_blocks, items, ways, search_lanes;
};

static u32 item_bytes(const struct pair_type *type) {
    return max_u32(type->key.bytes, sizeof(u32)) + (type->value.bytes ? type->value.bytes + (u32)sizeof(u16) : 0);
}

/* This mirrors the kernels' struct, which asserts that it fits. */
static u32 shared_bytes(const struct pair_type *type, struct tile_shape shape) {
    return ((shape.threads + 1) * shape.items + 1) * item_bytes(type) + shape.threads * (u32)sizeof(u32) +
           shape.ways * BYTES_PER_WAY + ALIGNMENT_BYTES;
}

static struct tile_shape fit_shape(const struct gpu *gpu, const struct pair_type *type, struct merge_shape wanted) {
    struct tile_shape shape = {wanted.threads, wanted.min_blocks, wanted.bytes / item_bytes(type) | 1, 2, 0};
    while (shape.threads > MIN_THREADS && shared_bytes(type, shape) > (u32)gpu->max_shared_bytes) shape.threads /= 2;
    shape.min_blocks = (u32)clamp_i64(gpu->max_shared_bytes / shared_bytes(type, shape), 1, shape.min_blocks);
    return shape;
}

static u32 tile_of(struct tile_shape shape) { return merged_tile(shape.threads, shape.items, shape.ways); }

static cprim_status get_kernel(const struct gpu *gpu, const struct merge_job *job, const struct kernel_source *source,
                               struct tile_shape shape, u32 threads, const struct kernel **kernel) {
    const struct pair_type *const type = &job->type;
    const struct user_code code = job->less ? user_comparison(job->less, type->key) : (struct user_code){};
    const bool cuts = source == &cuts_source;
    const struct kernel_spec spec = {.source = source,
                                     .threads = threads,
                                     .shared_bytes = cuts ? 0 : shared_bytes(type, shape),
                                     .min_blocks = cuts ? 1 : shape.min_blocks,
                                     .values = {word_bytes(&type->key), word_count(&type->key), type->order.infinity,
                                                type->order.is_signed, type->order.smallest, word_bytes(&type->value),
                                                word_count(&type->value), shape.items, shape.ways, tile_of(shape),
                                                cuts ? shape.search_lanes : 0},
                                     .user = job->less ? &code : nullptr};
    return cprim_kernel_get(gpu, &spec, kernel);
}

static u32 log_2(i64 power) { return (u32)__builtin_ctzll((u64)power); }

cprim_status cprim_merge_plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    const struct gpu *const gpu = context->gpu;
    const struct merge_tuning *const tuning =
        context->merge_tuning ? context->merge_tuning : tuning_for(merge_tunings, gpu->architecture);
    struct merge_job *const job = own;
    struct merge_plan *const plan = &job->plan;
    const struct pair_type *const type = &job->type;
    const i64 count = job->whole.count;
    const struct merge_policy *policy = job->sorts ? tuning->sorts : tuning->merges;
    while (count * item_bytes(type) > policy->max_bytes) policy++;

    struct tile_shape shape = fit_shape(gpu, type, policy->merge);
    if (type->key.bytes <= tuning->max_many_way_key_bytes) shape.ways = policy->ways;
    shape.search_lanes = policy->search_lanes;
    *plan = (struct merge_plan){.tile = tile_of(shape), .cut_lanes = shape.ways > 2 ? shape.ways : shape.search_lanes};
    *scratch_bytes = 0;
    i64 max_tiles = divide_up(count, plan->tile);
    if (job->sorts) {
        const struct tile_shape first = fit_shape(gpu, type, policy->first);
        plan->first_tile = tile_of(first);
        TRY(get_kernel(gpu, job, &first_source, first, first.threads, &plan->first));
        while ((i64)plan->first_tile << plan->levels < count) plan->levels++;
        if (!plan->levels) return CPRIM_OK;
        plan->passes = (u32)divide_up(plan->levels, log_2(shape.ways));
        max_tiles += divide_up(count, 2 * plan->first_tile); /* each group ends with a short tile */
        reserve_scratch(scratch_bytes, 1, sizeof *job->whole.broken);
        plan->spare_keys = reserve_scratch(scratch_bytes, count, type->key.bytes);
        plan->spare_values = reserve_scratch(scratch_bytes, count, type->value.bytes);
    }
    if (max_tiles > MAX_GRID)
        return FAIL(CPRIM_UNSUPPORTED, "%lld items make %lld tiles, but the limit is %d", count, max_tiles, MAX_GRID);
    if (plan->cut_lanes) {
        plan->cut_list = reserve_scratch(scratch_bytes, max_tiles * shape.ways, sizeof *job->whole.cuts);
        plan->lead = tuning->lead_bytes / (plan->tile * item_bytes(type));
        TRY(get_kernel(gpu, job, &cuts_source, shape, tuning->cut_threads, &plan->cuts));
    }
    return get_kernel(gpu, job, &merge_source, shape, shape.threads, &plan->merge);
}

/* `follows` says whether the launch before it on the stream is this call's. */
static cprim_status launch_pass(const struct gpu *gpu, const struct merge_plan *plan, struct merge_pass *pass,
                                bool follows, void *stream) {
    const i64 group_items = pass->second.keys ? pass->count : min_i64(pass->run * pass->ways, pass->count);
    pass->group_tiles = (u32)divide_up(group_items, plan->tile);
    pass->tiles =
        (u32)(pass->count / group_items * pass->group_tiles + divide_up(pass->count % group_items, plan->tile));
    pass->lead = plan->lead;
    if (plan->cuts) {
        const u32 blocks = (u32)divide_up((i64)pass->tiles * plan->cut_lanes, plan->cuts->spec.threads);
        TRY(cprim_kernel_launch(plan->cuts, (struct grid){blocks, 1, follows && can_overlap(gpu)}, pass, stream));
    }
    const struct grid grid = {pass->tiles, 1, (follows || plan->cuts) && can_overlap(gpu)};
    return cprim_kernel_launch(plan->merge, grid, pass, stream);
}

/* Passes take turns between the output and the spare buffer, so that the last writes the output. */
static cprim_status launch_sort(const struct gpu *gpu, const struct merge_job *job, char *scratch, void *stream) {
    const struct merge_plan *const plan = &job->plan;
    struct merge_pass pass = job->whole;
    struct pairs buffers[2] = {pass.destination};
    if (plan->passes) buffers[1] = (struct pairs){scratch + plan->spare_keys, scratch + plan->spare_values};
    pass.destination = buffers[plan->passes % 2];
    pass.broken = plan->passes ? (void *)scratch : nullptr;
    pass.run = plan->first_tile;
    TRY(cprim_kernel_launch(plan->first, (struct grid){(u32)divide_up(pass.count, pass.run), 1, false}, &pass, stream));
    if (!plan->passes) return CPRIM_OK;

    for (u32 left = plan->passes, levels = plan->levels; left > 0; left--) {
        pass.number++;
        pass.source = buffers[left % 2];
        pass.destination = buffers[(left - 1) % 2];
        pass.ways = 1u << divide_up(levels, left);
        TRY(launch_pass(gpu, plan, &pass, true, stream));
        pass.run *= pass.ways;
        levels -= log_2(pass.ways);
    }
    pass.ways = 0;
    const struct grid grid = {min_u32(pass.tiles, (u32)gpu->multiprocessors), 1, can_overlap(gpu)};
    return cprim_kernel_launch(plan->merge, grid, &pass, stream);
}

cprim_status cprim_merge_launch(const cprim_context *context, void *own, char *scratch, void *stream) {
    struct merge_job *const job = own;
    if (job->plan.cuts) job->whole.cuts = (void *)(scratch + job->plan.cut_list);
    return job->sorts ? launch_sort(context->gpu, job, scratch, stream)
                      : launch_pass(context->gpu, &job->plan, &job->whole, false, stream);
}
