/* Usage: leaks_test cpu|gpu CALLS
 * Repeats one round of mixed calls, refused ones too. After the first rounds, memory in use must not grow. */
#include "calls.h"
#include "expect.h"
#include "random.h"

#include "core/context.h"
#include "cuda/loader.h"
#include "simt/base.h"
#include <cprim/cprim.h>

#include <malloc.h>

enum { ROUND_CALLS = 1000, WARM_ROUNDS = 2, MOST_ITEMS = 1 << 17, MOST_SEGMENTS = 16 };
enum { HOST_SLACK_BYTES = 16 << 10, DRIVER_SLACK_BYTES = 128 << 10 }; /* for what allocators keep at hand */

struct arrays {
    float in[MOST_ITEMS], out[2 * MOST_ITEMS];
    int32_t rising[MOST_ITEMS], indices[MOST_ITEMS];
    int64_t run_count;
};

static void add(void *sum, const void *a, const void *b, void *) {
    *(float *)sum = *(const float *)a + *(const float *)b;
}
static void negate(void *result, const void *const *operands, void *) {
    *(float *)result = -*(const float *)operands[0];
}
static bool less(const void *a, const void *b, void *) { return *(const float *)a < *(const float *)b; }

static cprim_lu *lu;

/* Now and then with a new analysis, which waits for the device. */
static cprim_status solve(cprim_context *context, struct arrays *arrays, int64_t count) {
    if (!lu || count < 0 || count % 16 == 0) {
        const int32_t indptr[] = {0, 2, 4, 5}, indices[] = {0, 1, 0, count < 0 ? 0 : 1, 2};
        cprim_lu *fresh = nullptr;
        TRY(cprim_lu_analyse(context, &(cprim_lu_pattern){.rows = 3, .indptr.i32 = indptr, .indices.i32 = indices},
                             &fresh));
        cprim_lu_destroy(lu);
        lu = fresh;
    }
    return cprim_lu_factor_solve(
        context,
        &(cprim_lu_args){.lu = lu, .systems = 1 + count / 8, .values = arrays->in, .b = arrays->in, .x = arrays->out});
}

enum kind {
    TOPK,
    REDUCE,
    REDUCE_SEGMENTS,
    SCAN,
    BY_KEY,
    ENCODE,
    NON_TRIVIAL,
    SORT,
    SORT_SEGMENTS,
    MERGE,
    MERGE_SORT,
    TRANSFORM,
    DIFFERENCE,
    COPY,
    LU,
    KINDS
};

/* A negative count is refused. */
static cprim_status call(cprim_context *context, enum kind kind, struct arrays *arrays, int64_t count) {
    float *const in = arrays->in, *const out = arrays->out;
    int32_t *const rising = arrays->rising, *const indices = arrays->indices;
    int64_t *const runs = &arrays->run_count;
    const int64_t segments = min_i64(llabs(count), MOST_SEGMENTS);
    switch (kind) {
    case TOPK:
        return cprim_topk(context,
                          &(cprim_topk_args){.in = in, .rows = 1, .cols = count, .k = 1 + count / 8, .values = out});
    case REDUCE: return cprim_reduce(context, &(cprim_reduce_args){.in = in, .count = count, .out = out});
    case REDUCE_SEGMENTS:
        return cprim_reduce(
            context,
            &(cprim_reduce_args){.in = in, .count = count, .offsets.i32 = rising, .segments = segments, .out = out});
    case SCAN:
        return cprim_scan(
            context,
            &(cprim_scan_args){.in = in, .count = count, .function = {.source = "a + b", .combine = add}, .out = out});
    case BY_KEY:
        return cprim_reduce_by_key(
            context,
            &(cprim_reduce_by_key_args){
                .keys = in, .values = in, .count = count, .run_keys = indices, .aggregates = out, .run_count = runs});
    case ENCODE:
        return cprim_run_length_encode(
            context, &(cprim_run_length_encode_args){
                         .in = in, .count = count, .values = out, .lengths = indices, .run_count = runs});
    case NON_TRIVIAL:
        return cprim_non_trivial_runs(
            context, &(cprim_non_trivial_runs_args){
                         .in = in, .count = count, .offsets = out, .lengths = indices, .run_count = runs});
    case SORT:
        return cprim_sort(context,
                          &(cprim_sort_args){.keys = in, .count = count, .sorted_keys = out, .indices = indices});
    case SORT_SEGMENTS:
        return cprim_sort(
            context, &(cprim_sort_args){
                         .keys = in, .count = count, .sorted_keys = out, .offsets.i32 = rising, .segments = segments});
    case MERGE:
        return cprim_merge(context, &(cprim_merge_args){.key_type = CPRIM_I32,
                                                        .a = rising,
                                                        .b = rising,
                                                        .a_count = count,
                                                        .b_count = count,
                                                        .merged_keys = out});
    case MERGE_SORT:
        return cprim_merge_sort(
            context, &(cprim_merge_sort_args){
                         .keys = in, .count = count, .sorted_keys = out, .less = {.source = "a < b", .less = less}});
    case TRANSFORM:
        return cprim_transform(context, &(cprim_transform_args){.op = {.source = "-a", .map = negate},
                                                                .count = count,
                                                                .input_count = 1,
                                                                .inputs = {{.data = in}},
                                                                .out = out});
    case DIFFERENCE:
        return cprim_adjacent_difference(context,
                                         &(cprim_adjacent_difference_args){.in = out, .out = out, .count = count});
    case COPY:
        return cprim_batch_copy(context, &(cprim_batch_copy_args){.count = count < 0 ? count : 2,
                                                                  .sizes.i32 = (int32_t[]){1, (int32_t)count},
                                                                  .sources = (const void *[]){in, in},
                                                                  .destinations = (void *[]){indices, out},
                                                                  .lists_on_host = true});
    default: return solve(context, arrays, count);
    }
}

/* A large round starts with calls that are worth threads and need scratch memory. */
static void run_round(cprim_context *context, struct arrays *arrays, bool large) {
    const cprim_status usual = is_emulated(context) ? CPRIM_GPU_ERROR : CPRIM_OK;
    struct random random = {1};
    for (int at = 0; at < ROUND_CALLS; at++) {
        const int64_t count = large && at < KINDS   ? MOST_ITEMS
                              : one_in(&random, 10) ? -1
                                                    : random_between(&random, 2, 300);
        const enum kind kind = (enum kind)(at < KINDS ? at : random_below(&random, KINDS));
        EXPECT(call(context, kind, arrays, count) == (count < 0 ? CPRIM_INVALID_ARGUMENT : usual));
    }
}

/* What the driver has handed out and not got back. Its count of free memory would include other processes'. */
static long long outstanding;
static struct driver real;

static nv_result counted(nv_result result, int change) {
    outstanding += result == NV_SUCCESS ? change : 0;
    return result;
}

static nv_result allocate(nv_address *address, size_t bytes) { return counted(real.cuMemAlloc_v2(address, bytes), 1); }
static nv_result release(nv_address address) { return counted(real.cuMemFree_v2(address), -1); }
static nv_result allocate_async(nv_address *address, size_t bytes, nv_pool pool, nv_stream stream) {
    return counted(real.cuMemAllocFromPoolAsync(address, bytes, pool, stream), 1);
}
static nv_result release_async(nv_address address, nv_stream stream) {
    return counted(real.cuMemFreeAsync(address, stream), -1);
}
static nv_result load(nv_module *module, const void *image) { return counted(real.cuModuleLoadData(module, image), 1); }
static nv_result unload(nv_module module) { return counted(real.cuModuleUnload(module), -1); }
static nv_result create(nv_stream *stream, unsigned flags) { return counted(real.cuStreamCreate(stream, flags), 1); }
static nv_result destroy(nv_stream stream) { return counted(real.cuStreamDestroy_v2(stream), -1); }

static void watch_driver() {
    real = cprim_driver;
    cprim_driver.cuMemAlloc_v2 = allocate;
    cprim_driver.cuMemFree_v2 = release;
    cprim_driver.cuMemAllocFromPoolAsync = allocate_async;
    cprim_driver.cuMemFreeAsync = release_async;
    cprim_driver.cuModuleLoadData = load;
    cprim_driver.cuModuleUnload = unload;
    cprim_driver.cuStreamCreate = create;
    cprim_driver.cuStreamDestroy_v2 = destroy;
}

struct usage {
    long long host_bytes, driver_objects;
};

static struct usage usage_of(cprim_context *context, const struct arrays *arrays) {
    char byte = 0;
    EXPECT_OK(cprim_copy(context, &byte, arrays, 1, nullptr)); /* waits for the calls */
    const struct mallinfo2 heap = mallinfo2();
    return (struct usage){(long long)(heap.uordblks + heap.hblkhd), outstanding};
}

int main(int count, char **words) {
    EXPECT(count == 3);
    cprim_context *const context = open_named(words[1]);
    watch_driver();
    static struct arrays given;
    struct random random = {2};
    for (int at = 0; at < MOST_ITEMS; at++) {
        given.in[at] = (float)random_below(&random, 1000);
        given.rising[at] = at;
    }
    void *arrays = nullptr;
    EXPECT_OK(cprim_allocate(context, sizeof given, &arrays));
    EXPECT_OK(cprim_copy(context, arrays, &given, sizeof given, nullptr));

    for (int round = 0; round < WARM_ROUNDS; round++) run_round(context, arrays, round > 0);
    const struct usage before = usage_of(context, arrays);
    const long calls = strtol(words[2], nullptr, 10);
    for (long made = 0; made < calls; made += ROUND_CALLS) run_round(context, arrays, made % (8 * ROUND_CALLS) == 0);
    const struct usage after = usage_of(context, arrays);
    const long long added = after.host_bytes - before.host_bytes;
    fprintf(stderr, "%ld calls added %lld bytes on the host, and %lld allocations, modules or streams\n", calls, added,
            after.driver_objects - before.driver_objects);
    EXPECT(added <= (context->gpu && !is_emulated(context) ? DRIVER_SLACK_BYTES : HOST_SLACK_BYTES));
    EXPECT(after.driver_objects == before.driver_objects);

    cprim_lu_destroy(lu);
    EXPECT_OK(cprim_free(context, arrays));
    cprim_context_destroy(context);
    EXPECT(outstanding == 0);
    return EXIT_SUCCESS;
}
