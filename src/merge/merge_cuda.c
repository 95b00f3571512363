/* The GPU back end of the merge, which is one pass, and of the merge sort: a pass that sorts tiles, and then others. */
#include "merge/merge.h"

#include "core/error.h"
#include "simt/search_shape.h"
#include "tuning/merge.h"

#define VARIANT_MACROS                                                                                                 \
    "KEY_WORD_BYTES", "KEY_WORDS", "FORMAT", "SIGNED", "DESCENDING", "WORD_BYTES", "VALUE_WORDS", "ITEMS", "WAYS",     \
        "TILE_ITEMS", "SLACK", "LISTED", "SEARCH_WIDTH", "WIDE"
static const struct kernel_source few_source = {"merge/kernels/few.c", "merge_sort_few", {VARIANT_MACROS}};
static const struct kernel_source check_source = {"merge/kernels/few_check.c", "merge_check_few", {VARIANT_MACROS}};
static const struct kernel_source first_source = {"merge/kernels/sort_tiles.c", "merge_sort_tiles", {VARIANT_MACROS}};
static const struct kernel_source cuts_source = {"merge/kernels/cuts.c", "merge_cuts", {VARIANT_MACROS}};
static const struct kernel_source merge_source = {"merge/kernels/merge.c", "merge_tiles", {VARIANT_MACROS}};

enum { LANES = 32, MIN_THREADS = 64, BYTES_PER_WAY = 40, ALIGNMENT_BYTES = 96 };

struct tile_shape {
    u32 threads, min_blocks, items, ways, search_width;
    bool listed, wide; /* its cuts, and its offsets */
};

static u32 item_bytes(const struct pair_type *type) {
    return max_u32(type->key.bytes, sizeof(u32)) + (type->value.bytes ? type->value.bytes + (u32)sizeof(u16) : 0);
}

/* This mirrors the kernels' struct, which asserts that it fits. */
static u32 shared_bytes(const struct pair_type *type, struct tile_shape shape) {
    const u32 tile = ((shape.threads + 1) * shape.items + 1) * item_bytes(type);
    return tile + shape.threads * (u32)sizeof(u32) + shape.ways * BYTES_PER_WAY + ALIGNMENT_BYTES;
}

static struct tile_shape fit_shape(const struct gpu *gpu, const struct pair_type *type, struct merge_shape wanted,
                                   u32 ways) {
    struct tile_shape shape = {wanted.threads, wanted.min_blocks, wanted.bytes / item_bytes(type) | 1, .ways = ways};
    while (shape.threads > MIN_THREADS && shared_bytes(type, shape) > (u32)gpu->max_shared_bytes) shape.threads /= 2;
    shape.ways = min_u32(ways, shape.threads / 4);
    shape.min_blocks = (u32)clamp_i64(gpu->max_shared_bytes / shared_bytes(type, shape), 1, shape.min_blocks);
    return shape;
}

/* Threads do not straddle two merges, so each pair of pieces but the first may leave a thread partly idle. */
static u32 room_of(struct tile_shape shape) { return (shape.threads - (shape.ways / 2 - 1)) * shape.items; }

static cprim_status get_kernel(const struct gpu *gpu, const struct merge_job *job, const struct kernel_source *source,
                               struct tile_shape shape, u32 bytes, const struct kernel **kernel) {
    const struct pair_type *const type = &job->type;
    const struct user_code code = job->less ? user_comparison(job->less, type->key) : (struct user_code){};
    const struct kernel_spec spec = {
        .source = source,
        .threads = shape.threads,
        .shared_bytes = bytes,
        .min_blocks = shape.min_blocks,
        .values = {word_bytes(&type->key), word_count(&type->key), type->order.infinity, type->order.is_signed,
                   type->order.smallest, word_bytes(&type->value), word_count(&type->value), shape.items, shape.ways,
                   job->plan.tile, job->plan.slack, shape.listed, max_u32(shape.search_width, 1), shape.wide},
        .user = job->less ? &code : nullptr};
    return cprim_kernel_get(gpu, &spec, kernel);
}

static u32 log_2(i64 power) { return (u32)__builtin_ctzll((u64)power); }

static void reserve_spare(struct merge_job *job, size_t *scratch_bytes) {
    job->plan.spare_keys = reserve_scratch(scratch_bytes, job->whole.count, job->type.key.bytes);
    job->plan.spare_values = reserve_scratch(scratch_bytes, job->whole.count, job->type.value.bytes);
}

/* For each block of few.c, or 0 if that does not suit. */
static u32 own_keys_of(const struct gpu *gpu, const struct merge_tuning *tuning, const struct merge_job *job) {
    const i64 count = job->whole.count;
    if (count <= tuning->least_searched || job->type.key.bytes > tuning->max_many_way_key_bytes) return 0;
    return own_keys(1, count, min_i64(gpu->multiprocessors, MAX_FEW_BLOCKS), tuning->max_own_keys);
}

static cprim_status plan_few(const struct gpu *gpu, const struct merge_tuning *tuning, u32 own, struct merge_job *job,
                             size_t *scratch_bytes) {
    job->plan.tile = own;
    job->plan.list = reserve_scratch(scratch_bytes, divide_up(job->whole.count, own), sizeof(struct checksum));
    reserve_spare(job, scratch_bytes);
    const u32 bytes = SEARCH_BYTES(own, job->type.key.bytes) + (u32)sizeof(struct checksum);
    struct tile_shape shape = {tuning->search_threads, 1, .ways = 2};
    TRY(get_kernel(gpu, job, &few_source, shape, bytes, &job->plan.few));
    shape.threads = tuning->check_threads;
    return get_kernel(gpu, job, &check_source, shape, 0, &job->plan.check);
}

static cprim_status plan_first_pass(const struct gpu *gpu, struct merge_shape wanted, struct merge_job *job) {
    struct merge_plan *const plan = &job->plan;
    const struct tile_shape shape = fit_shape(gpu, &job->type, wanted, 2);
    plan->first_tile = room_of(shape);
    while ((i64)plan->first_tile << plan->levels < job->whole.count) plan->levels++;
    return get_kernel(gpu, job, &first_source, shape, shared_bytes(&job->type, shape), &plan->first);
}

static cprim_status plan_passes(const struct gpu *gpu, const struct merge_tuning *tuning,
                                const struct merge_policy *policy, struct merge_job *job, size_t *scratch_bytes) {
    struct merge_plan *const plan = &job->plan;
    const struct pair_type *const type = &job->type;
    const i64 count = job->whole.count;
    const bool may_take_many = job->sorts && type->key.bytes <= tuning->max_many_way_key_bytes;
    struct tile_shape shape = fit_shape(gpu, type, policy->merge, may_take_many ? policy->ways : 2);
    const bool many = shape.ways > 2;
    const u32 room = room_of(shape), slack = many ? room * policy->slack_percent / 100 : 0;
    plan->tile = (room - slack) / LANES * LANES;
    plan->slack = slack ? min_u32(room - plan->tile, plan->tile - 1) : 0;
    i64 max_tiles = divide_up(count, plan->tile);
    if (job->sorts) {
        plan->passes = (u32)divide_up(plan->levels, log_2(shape.ways));
        max_tiles += divide_up(count, 2 * plan->first_tile); /* each group ends with a short tile */
        reserve_scratch(scratch_bytes, 1, sizeof *job->whole.broken);
        reserve_spare(job, scratch_bytes);
    }
    if (max_tiles > MAX_GRID)
        return FAIL(CPRIM_UNSUPPORTED, "%lld items make %lld tiles, but the limit is %d", count, max_tiles, MAX_GRID);

    shape.listed = policy->listed;
    const struct tile_shape cuts = {
        tuning->cut_threads, 1, 0, shape.ways, policy->search_width, .wide = many && count > tuning->max_narrow_offset};
    if (policy->listed) {
        plan->cut_lanes = many ? LANES : policy->search_width;
        plan->list = reserve_scratch(scratch_bytes, max_tiles * shape.ways, sizeof *job->whole.cuts);
        plan->lead = tuning->lead_bytes / (plan->tile * item_bytes(type));
        TRY(get_kernel(gpu, job, &cuts_source, cuts, 0, &plan->cuts));
    } else if (many) {
        shape.search_width = cuts.search_width;
        shape.wide = cuts.wide;
    }
    return get_kernel(gpu, job, &merge_source, shape, shared_bytes(type, shape), &plan->merge);
}

cprim_status cprim_merge_plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    const struct gpu *const gpu = context->gpu;
    const struct merge_tuning *const tuning =
        context->merge_tuning ? context->merge_tuning : tuning_for(merge_tunings, gpu->architecture);
    struct merge_job *const job = own;
    const struct merge_policy *policy = job->sorts ? tuning->sorts : tuning->merges;
    while (job->whole.count * item_bytes(&job->type) > policy->max_bytes) policy++;
    job->plan = (struct merge_plan){};
    *scratch_bytes = 0;
    if (job->sorts) {
        const u32 each = own_keys_of(gpu, tuning, job);
        if (each) return plan_few(gpu, tuning, each, job, scratch_bytes);
        TRY(plan_first_pass(gpu, policy->first, job));
        if (!job->plan.levels) return CPRIM_OK;
    }
    return plan_passes(gpu, tuning, policy, job, scratch_bytes);
}

static struct pairs spare_in(const struct merge_plan *plan, char *scratch) {
    return (struct pairs){scratch + plan->spare_keys, scratch + plan->spare_values};
}

static cprim_status launch_few(const struct gpu *gpu, const struct merge_job *job, char *scratch, void *stream) {
    const struct merge_plan *const plan = &job->plan;
    const struct merge_pass *const whole = &job->whole;
    const bool in_place = whole->source.keys == whole->destination.keys ||
                          (job->type.value.bytes && whole->source.values == whole->destination.values);
    struct merge_few params = {.input = whole->source,
                               .output = whole->destination,
                               .placed = in_place ? spare_in(plan, scratch) : whole->destination,
                               .sums = (void *)(scratch + plan->list),
                               .count = (u32)whole->count};
    const u32 blocks = (u32)divide_up(whole->count, plan->tile);
    TRY(cprim_kernel_launch(plan->few, (struct grid){blocks, 1, false}, &params, stream));
    const u32 checkers = in_place ? (u32)divide_up(whole->count, plan->check->spec.threads) : 1;
    return cprim_kernel_launch(plan->check, (struct grid){checkers, 1, can_overlap(gpu)}, &params, stream);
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
    if (plan->passes) buffers[1] = spare_in(plan, scratch);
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
    if (job->plan.few) return launch_few(context->gpu, job, scratch, stream);
    if (job->plan.cuts) job->whole.cuts = (void *)(scratch + job->plan.list);
    return job->sorts ? launch_sort(context->gpu, job, scratch, stream)
                      : launch_pass(context->gpu, &job->plan, &job->whole, false, stream);
}
