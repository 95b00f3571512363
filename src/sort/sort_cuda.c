/* The GPU back end of the sort. What fits a tile takes one launch of tiles.c. The rest is partitioned into leaves that
 * do. Only the GPU knows the segments' lengths, so those of every kind are provided for. */
#include "sort/sort.h"

#include "core/error.h"
#include "cuda/clear.h"
#include "simt/search_shape.h"
#include "tuning/sort.h"

#define VARIANT_MACROS                                                                                                 \
    "ITEM_BYTES", "FORMAT", "SIGNED", "DESCENDING", "BIT_RANGE", "WORD_BYTES", "VALUE_WORDS", "INDICES", "ITEMS"
static const struct kernel_source few_source = {
    "sort/kernels/few.c", "sort_few", {VARIANT_MACROS, "OWN", "SEGMENTED", "WIDE"}};
static const struct kernel_source tiny_source = {"sort/kernels/tiny.c", "sort_tiny", {VARIANT_MACROS, "WIDE"}};
static const struct kernel_source short_source = {
    "sort/kernels/short.c", "sort_short_segments", {VARIANT_MACROS, "WIDE"}};
static const struct kernel_source tiles_source = {
    "sort/kernels/tiles.c", "sort_tiles", {VARIANT_MACROS, "TILES", "WIDE"}};
static const struct kernel_source partition_source = {
    "sort/kernels/partition.c", "sort_partition", {VARIANT_MACROS, "WIDE", "SECTOR", "AHEAD", "KEY_MOVES"}};
static const struct kernel_source widen_source = {"sort/kernels/widen.c", "sort_widen", {"ITEMS"}};

enum { LANES = 32, TEAM_BYTES_PER_WARP = 64, SMALL_FIELDS_BYTES = 128, SECTOR_BYTES = 32 };

enum { DIGIT_PAIR_BYTES = DIGITS * DIGITS, USUAL_PAIR_COUNT = 128 /* at most, so that none passes 255 */ };
enum { TILE_FIELDS_BYTES = 64 }; /* with more, eight tiles of 64-bit values would not fit an H100's multiprocessor */
enum { MAX_QUARTERS = 16 };
enum { OWN_MACROS = 4 }; /* at most, after VARIANT_MACROS */

static u32 capacity(struct sort_shape shape) { return shape.threads * shape.items; }

static u32 value_word_bytes(const struct pair_type *type) { return type->value.bytes ? word_bytes(&type->value) : 0; }

static u32 staged_bytes(const struct pair_type *type) { return max_u32(type->key.bytes + value_word_bytes(type), 1); }

/* In items. Holding back more than 8 pairs would take too much room. */
static u32 sector_of(const struct pair_type *type, const struct sort_policy *policy) {
    if (!policy->holds_back || word_count(&type->value) > 1) return 1;
    if (!type->value.bytes) return SECTOR_BYTES / type->key.bytes;
    return SECTOR_BYTES / max_u32(sizeof(u32), min_u32(type->key.bytes, type->value.bytes));
}

static u32 common_bytes(struct sort_shape shape) {
    return shape.threads / LANES * TEAM_BYTES_PER_WARP + SMALL_FIELDS_BYTES;
}

/* These three mirror the kernels' structs, which assert that they fit. */
static u32 few_bytes(u32 own) {
    return SEARCH_BYTES(own, (u32)sizeof(u64[2])) + own * (u32)sizeof(u32) + SMALL_FIELDS_BYTES;
}

static u32 tiles_bytes(const struct pair_type *type, struct sort_shape shape) {
    const u32 items = capacity(shape);
    const u32 slot = max_u32(sizeof(u32), max_u32(type->key.bytes, value_word_bytes(type)));
    return items * (u32)sizeof(u32) + (items + shape.threads) * slot + items / 4 + TILE_FIELDS_BYTES +
           common_bytes(shape);
}

static u32 partition_bytes(const struct pair_type *type, struct sort_shape shape, u32 sector, bool ahead) {
    const u32 counters = shape.threads / LANES * DIGITS * (u32)sizeof(u32);
    const u32 places = capacity(shape) + 2 * (sector - 1) * DIGITS;
    const u32 stage = places * staged_bytes(type) + (places / LANES + 2) * (u32)sizeof(u64);
    const u32 fit = PIECES * (u32)(sizeof(u32) + sizeof(u64));
    const u32 pairs = ahead ? DIGIT_PAIR_BYTES + DIGITS * (u32)sizeof(u32) : 0;
    return max_u32(counters + max_u32(stage, counters), pairs) + DIGITS * (u32)sizeof(u64) + fit + common_bytes(shape);
}

static u32 room_for(const struct gpu *gpu, struct sort_shape shape) {
    return ((u32)gpu->max_shared_bytes + RESERVED_SHARED_BYTES) / shape.min_blocks - RESERVED_SHARED_BYTES;
}

/* Wide items leave room for fewer. */
static struct sort_shape partition_shape(const struct gpu *gpu, const struct pair_type *type,
                                         const struct sort_policy *policy) {
    struct sort_shape shape = policy->partition;
    shape.items = (u32)clamp_i64(policy->max_thread_bytes / staged_bytes(type), 1, shape.items);
    while (shape.items > 1 && partition_bytes(type, shape, sector_of(type, policy), false) > room_for(gpu, shape))
        shape.items--;
    return shape;
}

static struct kernel_spec spec_of(const struct sort_job *job, const struct kernel_source *source,
                                  struct sort_shape shape, u32 shared_bytes, const u64 own[OWN_MACROS]) {
    const struct pair_type *const type = &job->type;
    return (struct kernel_spec){.source = source,
                                .threads = shape.threads,
                                .shared_bytes = shared_bytes,
                                .min_blocks = shape.min_blocks,
                                .values = {type->key.bytes, type->order.infinity, type->order.is_signed,
                                           type->order.smallest, job->has_bit_range, word_bytes(&type->value),
                                           word_count(&type->value), job->has_indices, shape.items, own[0], own[1],
                                           own[2], own[3]}};
}

static cprim_status get_tiles(const struct gpu *gpu, const struct sort_job *job, struct sort_shape shape,
                              enum tile_kind kind, const struct kernel **kernel) {
    const u64 own[OWN_MACROS] = {kind, kind == SEGMENT_TILES && job->params.offsets.wide};
    const struct kernel_spec spec = spec_of(job, &tiles_source, shape, tiles_bytes(&job->type, shape), own);
    return cprim_kernel_get(gpu, &spec, kernel);
}

static i64 longest_segment(const struct sort_params *params) {
    return params->offsets.data ? params->count : params->row_items;
}

/* The second level of such keys only counts and fills. */
static bool has_short_lone_keys(const struct sort_job *job) {
    return job->type.key.bytes <= sizeof(u16) && !job->type.value.bytes;
}

static bool is_among(const struct sort_job *job, enum sort_calls calls) {
    if (calls == FOR_KEYS) return !job->type.value.bytes;
    if (calls == FOR_ROWS) return !job->params.offsets.data;
    if (calls == FOR_WHOLE) return job->params.row_items == job->params.count;
    return calls == FOR_ALL ||
           (!has_short_lone_keys(job) && (job->params.offsets.data || job->params.segments <= FEW_ROWS));
}

static const struct sort_policy *policy_for(const struct gpu *gpu, const struct sort_tuning *tuning,
                                            const struct sort_job *job) {
    const struct sort_policy *policy = job->type.key.bytes == sizeof(u64) ? tuning->wide : tuning->narrow;
    const i64 count = job->policy_count ? job->policy_count : job->params.count;
    for (; policy->max_count; policy++)
        if (count <= policy->max_count && is_among(job, policy->calls) &&
            (policy->partition.threads || longest_segment(&job->params) <= capacity(policy->tile)) &&
            tiles_bytes(&job->type, policy->tile) <= (u32)gpu->max_shared_bytes)
            return policy;
    return nullptr;
}

static cprim_status plan_tiny(const struct gpu *gpu, struct sort_shape shape, struct sort_job *job) {
    job->plan.few_blocks = (u32)divide_up(job->params.count, shape.threads / LANES);
    const struct kernel_spec spec = spec_of(job, &tiny_source, shape, 0, (u64[OWN_MACROS]){job->params.offsets.wide});
    return cprim_kernel_get(gpu, &spec, &job->plan.few);
}

/* Leaves `few` null unless the input is so small that it suits. */
static cprim_status plan_few(const struct gpu *gpu, const struct sort_tuning *tuning, struct sort_job *job) {
    struct sort_params *const params = &job->params;
    const bool segmented = params->offsets.data;
    if (params->buffers[INPUT_BUFFER].keys && sorts_in_place(params)) return CPRIM_OK;
    if (segmented && params->segments > tuning->max_few_segments) return CPRIM_OK;
    if (segmented && params->count <= tuning->max_tiny) return plan_tiny(gpu, tuning->tiny, job);
    const i64 rows = segmented ? 1 : params->segments;
    const u32 own = own_keys(rows, longest_segment(params), gpu->multiprocessors, tuning->max_own_keys);
    if (!own) return CPRIM_OK;
    params->row_chunks = (u32)divide_up(longest_segment(params), own);
    job->plan.few_blocks = (u32)rows * params->row_chunks;
    const struct kernel_spec spec = spec_of(job, &few_source, (struct sort_shape){tuning->search_threads, 1, 1},
                                            few_bytes(own), (u64[OWN_MACROS]){own, segmented, params->offsets.wide});
    return cprim_kernel_get(gpu, &spec, &job->plan.few);
}

static cprim_status plan_rows(const struct gpu *gpu, struct sort_shape shape, struct sort_job *job) {
    struct sort_params *const params = &job->params;
    params->span = min_i64(capacity(shape) / params->row_items, params->segments);
    job->plan.tile_blocks = (u32)divide_up(params->segments, params->span);
    return get_tiles(gpu, job, shape, params->span > 1 ? PACKED_ROWS : LONE_ROWS, &job->plan.tiles);
}

static cprim_status plan_segments(const struct gpu *gpu, const struct sort_tuning *tuning, struct sort_shape shape,
                                  struct sort_job *job) {
    struct sort_params *const params = &job->params;
    const i64 work = params->count + params->segments;
    const i64 blocks = (i64)gpu->multiprocessors * shape.min_blocks * tuning->span_waves;
    params->span = max_i64(divide_up(work, blocks), capacity(shape) / 2);
    job->plan.tile_blocks = (u32)divide_up(work, params->span);
    return get_tiles(gpu, job, shape, SEGMENT_TILES, &job->plan.tiles);
}

static cprim_status plan_short(const struct gpu *gpu, const struct sort_tuning *tuning, struct sort_job *job) {
    struct sort_params *const params = &job->params;
    params->tries_short = !job->type.value.bytes && !job->has_bit_range && params->count <= params->segments * SHORT &&
                          params->segments <= INT32_MAX;
    if (!params->tries_short) return CPRIM_OK;
    const struct sort_shape shape = tuning->networks;
    job->plan.short_blocks = (u32)min_i64(divide_up(params->segments, shape.threads),
                                          gpu->multiprocessors * shape.min_blocks * tuning->network_waves);
    const struct kernel_spec spec =
        spec_of(job, &short_source, shape, shape.threads / LANES * SHORT_STAGE_BYTES(job->type.key.bytes),
                (u64[OWN_MACROS]){params->offsets.wide});
    return cprim_kernel_get(gpu, &spec, &job->plan.short_segments);
}

/* Few rows share all blocks. Otherwise a chunk is a little more than a block's share, so that even nodes make one,
 * times `quarters` / 4. */
static void plan_chunks(const struct sort_tuning *tuning, i64 tile, i64 quarters, struct sort_job *job) {
    struct sort_params *const params = &job->params;
    struct sort_lists *const lists = &params->lists;
    const i64 blocks = job->plan.partition_blocks;
    const i64 most = tuning->chunk_bytes / staged_bytes(&job->type);
    lists->even_items = max_i64(tile, (params->count + params->count / 8) / blocks);
    lists->chunk_items = max_i64(1, min_i64(lists->even_items, most) * quarters / 4 / tile) * tile;
    lists->solo_items = (has_short_lone_keys(job) ? tuning->filled_solo_tiles : tuning->solo_tiles) * tile;
    lists->max_chunks = (u32)blocks;
    lists->max_hurried_tasks = (u32)blocks;
    lists->max_chunk_tasks = (u32)(2 * divide_up(params->count, lists->chunk_items)) + lists->max_hurried_tasks;
    lists->max_solo_tasks = (u32)(params->count / params->leaf_capacity);
    if (params->offsets.data) return;
    const i64 share = blocks / params->segments;
    const i64 chunks = share >= 4 ? share : divide_up(params->row_items, lists->chunk_items);
    const i64 tiles = divide_up(params->row_items, tile);
    params->row_chunks = (u32)divide_up(tiles, divide_up(tiles, min_i64(chunks, blocks)));
    if (share >= 4 && params->row_chunks < share) params->row_chunks++; /* an empty one lists the buckets meanwhile */
    if (params->row_chunks > 1)
        lists->max_chunk_tasks = max_u32(lists->max_chunk_tasks, (u32)params->segments * params->row_chunks);
}

static int key_bits(const struct sort_params *params) { return __builtin_popcountll(params->bits.mask); }

/* For the second digits that level 0 is to count, or 0. So many are made that a whole number of them nearly fills a
 * leaf. */
static u32 ahead_words(const struct sort_policy *policy, const struct sort_params *params) {
    if (params->row_items != params->count || !policy->ahead_buckets || key_bits(params) <= 2 * DIGIT_BITS) return 0;
    const i64 node = divide_up(params->count, DIGITS),
              leaves = divide_up(node, params->leaf_capacity * FULL_LEAF / 100);
    const i64 words = divide_up(min_i64(leaves * policy->ahead_buckets, DIGITS), sizeof(u32));
    return node / params->row_chunks <= words * (i64)sizeof(u32) * USUAL_PAIR_COUNT ? (u32)words : 0;
}

/* Two neighbours that are not one leaf overfill one, which bounds their number. */
static size_t plan_lists(u32 segments_tile, struct sort_job *job) {
    struct sort_params *const params = &job->params;
    struct sort_plan *const plan = &job->plan;
    const i64 digits = divide_up(key_bits(params), DIGIT_BITS);
    const i64 levels = digits > 1 ? SAMPLED_LEVELS(job->type.key.bytes) + digits - 1 : 0; /* that can make leaves */
    const i64 copies = 2 * (params->count / params->leaf_capacity);
    const i64 leaves = levels * 3 * (params->count / params->leaf_fill + 1) + copies;
    params->lists.max_leaves = (u32)max_i64(leaves + params->count / segments_tile, plan->leaf_blocks);
    size_t used = 0;
    reserve_scratch(&used, 1, sizeof(struct sort_progress));
    for (int list = 0; list < 2; list++)
        plan->tasks[list] = reserve_scratch(&used, (i64)params->lists.max_chunk_tasks + params->lists.max_solo_tasks,
                                            sizeof(struct task));
    plan->tallies = reserve_scratch(&used, params->lists.max_chunk_tasks, sizeof(struct tally));
    plan->leaf_list = reserve_scratch(&used, params->lists.max_leaves, sizeof(leaf_t));
    plan->first_split = reserve_scratch(&used, SPLIT_WORDS, sizeof(u64));
    plan->digit_pairs = reserve_scratch(&used, (i64)params->row_chunks * params->ahead_words, DIGITS * sizeof(u32));
    return plan->list_bytes = used;
}

/* The documented 5% and 1 MiB, less what aligning the buffers may take. */
static size_t room_for_lists(const struct sort_job *job) {
    return (size_t)job->params.count * (job->type.key.bytes + job->type.value.bytes) / 20 + (1 << 20) - 4096;
}

static size_t plan_buffers(struct sort_job *job) {
    const struct sort_params *const params = &job->params;
    struct sort_plan *const plan = &job->plan;
    size_t used = plan->list_bytes;
    plan->spare_keys = reserve_scratch(&used, params->count, job->type.key.bytes);
    plan->spare_values = reserve_scratch(&used, params->count, job->type.value.bytes);
    const bool has_room = params->wants_keys || plan->widen || plan->key_moves != KEYS_WITH_VALUES;
    plan->unwanted_keys = reserve_scratch(&used, has_room ? 0 : params->count, job->type.key.bytes);
    plan->narrow_indices = reserve_scratch(&used, plan->widen ? params->count : 0, sizeof(u32));
    return used;
}

/* The sort may make 32-bit indices in scratch memory, which a last launch widens. That moves fewer bytes, but tiles of
 * short segments and keys of two levels gain too little. And where the keys are not wanted, the array of indices has
 * room for them meanwhile. */
static cprim_status plan_widening(const struct gpu *gpu, const struct sort_tuning *tuning, struct sort_job *job) {
    const struct sort_params *const params = &job->params;
    const bool pays = !params->wants_keys || (!params->offsets.data && params->count >= tuning->least_widened &&
                                              job->type.key.bytes >= sizeof(u32));
    if (!job->has_indices || job->type.value.bytes != sizeof(i64) || !pays || longest_segment(params) > UINT32_MAX)
        return CPRIM_OK;
    job->type.value = cprim_built_in_type(CPRIM_U32);
    const struct sort_shape shape = tuning->widening;
    const struct kernel_spec spec = {
        .source = &widen_source, .threads = shape.threads, .min_blocks = shape.min_blocks, .values = {shape.items}};
    return cprim_kernel_get(gpu, &spec, &job->plan.widen);
}

/* Values of another width neither have room for the keys nor tell where they were. Those get a second array. */
static enum key_moves key_moves_for(const struct sort_job *job) {
    const struct pair_type *const type = &job->type;
    if (job->params.wants_keys || job->plan.widen) return KEYS_WITH_VALUES;
    if (word_count(&type->value) == 1 && type->value.bytes == type->key.bytes) return KEYS_AFTER_VALUES;
    return job->has_indices ? KEYS_BY_INDEX : KEYS_WITH_VALUES;
}

/* A segment that is too long for this tile waits for a later launch. So it should hold twice the average, if one can.
 */
static struct sort_shape segments_shape(const struct sort_tuning *tuning, const struct sort_policy *policy,
                                        const struct sort_params *params) {
    const i64 average = divide_up(params->count, max_i64(params->segments, 1));
    if (average <= tuning->short_average && capacity(tuning->short_segments) < capacity(policy->segments))
        return tuning->short_segments;
    const bool needs_leaf =
        params->offsets.data && 2 * average > capacity(policy->segments) && 2 * average <= capacity(policy->tile);
    return needs_leaf ? policy->tile : policy->segments;
}

static cprim_status plan_partition(const struct gpu *gpu, const struct sort_tuning *tuning,
                                   const struct sort_policy *policy, struct sort_job *job, size_t *scratch_bytes) {
    struct sort_params *const params = &job->params;
    struct sort_plan *const plan = &job->plan;
    TRY(plan_widening(gpu, tuning, job));
    plan->key_moves = key_moves_for(job);
    const struct sort_shape segments = segments_shape(tuning, policy, params);
    if (params->offsets.data) {
        TRY(cprim_load_clear(gpu, &plan->clear));
        TRY(plan_short(gpu, tuning, job));
        TRY(plan_segments(gpu, tuning, segments, job));
    }

    params->leaf_fill = params->leaf_capacity * policy->fill_percent / 100;
    plan->partition_blocks = (u32)gpu->multiprocessors * policy->partition.min_blocks;
    plan->leaf_blocks = (u32)gpu->multiprocessors * policy->tile.min_blocks;
    const struct sort_shape shape = partition_shape(gpu, &job->type, policy);
    const u32 sector = sector_of(&job->type, policy);
    const bool has_room = partition_bytes(&job->type, shape, sector, true) <= room_for(gpu, shape);
    for (i64 quarters = 4; quarters <= MAX_QUARTERS; quarters++) { /* fewer chunks have shorter lists */
        plan_chunks(tuning, capacity(shape), quarters, job);
        params->ahead_words = has_room && quarters < MAX_QUARTERS ? ahead_words(policy, params) : 0;
        if (plan_lists(capacity(segments), job) <= room_for_lists(job)) break;
    }
    *scratch_bytes = plan_buffers(job);
    const bool ahead = params->ahead_words;
    const u32 bytes = partition_bytes(&job->type, shape, sector, ahead);
    const bool wide = longest_segment(params) > tuning->max_narrow_offset;
    const struct kernel_spec spec =
        spec_of(job, &partition_source, shape, bytes, (u64[OWN_MACROS]){wide, sector, ahead, plan->key_moves});
    TRY(cprim_kernel_get(gpu, &spec, &plan->partition));
    return get_tiles(gpu, job, policy->tile, LEAF_TILES, &plan->leaves);
}

static cprim_status plan_call(const cprim_context *context, struct sort_job *job, size_t *scratch_bytes) {
    const struct gpu *const gpu = context->gpu;
    const struct sort_tuning *const tuning =
        context->sort_tuning ? context->sort_tuning : tuning_for(sort_tunings, gpu->architecture);
    struct sort_params *const params = &job->params;
    struct sort_plan *const plan = &job->plan;
    const struct sort_policy *const policy = policy_for(gpu, tuning, job);
    if (!policy)
        return FAIL(CPRIM_UNSUPPORTED, "the GPU's %d bytes of shared memory are too few to sort",
                    gpu->max_shared_bytes);

    *plan = (struct sort_plan){.lone_phases = tuning->lone_phases};
    *scratch_bytes = 0;
    TRY(plan_few(gpu, tuning, job));
    if (plan->few && !job->prepares) return CPRIM_OK;
    params->leaf_capacity = capacity(policy->tile);
    if (!policy->partition.threads || longest_segment(params) <= params->leaf_capacity)
        return params->offsets.data ? plan_segments(gpu, tuning, policy->tile, job) : plan_rows(gpu, policy->tile, job);
    return plan_partition(gpu, tuning, policy, job, scratch_bytes);
}

/* Without arrays, a call that is prepared may yet want its keys back. That takes other kernels. */
cprim_status cprim_sort_plan(const cprim_context *context, void *own, size_t *scratch_bytes) {
    struct sort_job *const job = own;
    size_t with_keys = 0;
    if (!job->params.buffers[INPUT_BUFFER].keys && !job->params.wants_keys) {
        struct sort_job other = *job;
        other.params.wants_keys = true;
        TRY(plan_call(context, &other, &with_keys));
    }
    TRY(plan_call(context, job, scratch_bytes));
    *scratch_bytes = (size_t)max_i64((i64)*scratch_bytes, (i64)with_keys);
    return CPRIM_OK;
}

static void point_at_scratch(struct sort_job *job, char *scratch) {
    struct sort_params *const params = &job->params;
    const struct sort_plan *const plan = &job->plan;
    /* Buckets of equal keys are finished where they lie, and keys of two digits make only such buckets at level 1. */
    const bool two_digits = key_bits(params) > DIGIT_BITS && key_bits(params) <= 2 * DIGIT_BITS;
    params->first_buffer = sorts_in_place(params) || two_digits ? SPARE_BUFFER : OUTPUT_BUFFER;
    params->lists.progress = (void *)scratch;
    for (int list = 0; list < 2; list++) params->lists.tasks[list] = (void *)(scratch + plan->tasks[list]);
    params->lists.tallies = (void *)(scratch + plan->tallies);
    params->lists.leaves = (void *)(scratch + plan->leaf_list);
    params->buffers[SPARE_BUFFER] = (struct columns){scratch + plan->spare_keys, scratch + plan->spare_values};
    params->lists.first_split = (void *)(scratch + plan->first_split);
    params->lists.digit_pairs = (void *)(scratch + plan->digit_pairs);
    const struct columns spare = params->buffers[SPARE_BUFFER];
    struct columns *const output = &params->buffers[OUTPUT_BUFFER];
    if (plan->widen) {
        *output =
            (struct columns){params->wants_keys ? output->keys : job->args.indices, scratch + plan->narrow_indices};
    } else if (plan->key_moves == KEYS_AFTER_VALUES) {
        output->keys = spare.values;
        params->buffers[THIRD_BUFFER] = (struct columns){output->values, spare.keys};
    } else if (!params->wants_keys) {
        output->keys = plan->key_moves == KEYS_BY_INDEX ? spare.keys : scratch + plan->unwanted_keys;
    }
}

cprim_status cprim_sort_launch(const cprim_context *context, void *own, char *scratch, void *stream) {
    struct sort_job *const job = own;
    struct sort_params *const params = &job->params;
    const struct sort_plan *const plan = &job->plan;
    if (plan->few) return cprim_kernel_launch(plan->few, (struct grid){plan->few_blocks, 1, false}, params, stream);
    if (plan->partition) point_at_scratch(job, scratch);
    const bool overlaps = plan->partition && can_overlap(context->gpu);
    if (plan->clear) TRY(cprim_launch_clear(plan->clear, scratch, sizeof(struct sort_progress), stream));
    if (plan->short_segments)
        TRY(cprim_kernel_launch(plan->short_segments, (struct grid){plan->short_blocks, 1, overlaps}, params, stream));
    if (plan->tiles)
        TRY(cprim_kernel_launch(plan->tiles, (struct grid){plan->tile_blocks, 1, overlaps}, params, stream));
    if (!plan->partition) return CPRIM_OK;

    /* For rows, the first launch also clears the progress. Segments often leave nothing to do, so they get one launch.
     */
    const u32 lone_phases = plan->tiles ? 0 : plan->lone_phases;
    for (u32 phase = 0; phase <= lone_phases; phase++) {
        params->first_phase = phase;
        params->last_phase = phase < lone_phases ? phase : LEVEL_PHASES(plan->key_moves) * MAX_LEVELS - 1;
        const struct grid grid = {plan->partition_blocks, 1, overlaps && (phase > 0 || plan->tiles)};
        TRY(cprim_kernel_launch(plan->partition, grid, params, stream));
    }
    TRY(cprim_kernel_launch(plan->leaves, (struct grid){plan->leaf_blocks, 1, overlaps}, params, stream));
    if (!plan->widen) return CPRIM_OK;
    struct widen_params widening = {params->buffers[OUTPUT_BUFFER].values, job->args.indices, params->count};
    const u32 blocks = (u32)divide_up(params->count, (i64)plan->widen->spec.threads * (i64)plan->widen->spec.values[0]);
    return cprim_kernel_launch(plan->widen, (struct grid){blocks, 1, overlaps}, &widening, stream);
}
