/* What the top-k calls refuse, and the odd arguments that they accept. */
#include "expect.h"

#include <cprim/topk.h>

#include <string.h>

enum { ROWS = 2, COLS = 4, K = 2, ROOM = 1024, UNTOUCHED = 0x5a };

static cprim_context *context;
static float in[ROOM] = {1, 4, 3, 2, 8, 5, 6, 7};
static int32_t narrow[ROOM];
static int64_t wide[ROOM];
static struct {
    alignas(int64_t) float values[ROOM];
    int32_t indices[ROOM];
} out;

/* The macros below add to these, or override them. */
#pragma GCC diagnostic ignored "-Woverride-init"
#define BUFFERS .in = in, .k = K, .values = out.values, .indices = out.indices
#define MATRIX(...) (&(cprim_topk_args){BUFFERS, .rows = ROWS, .cols = COLS, __VA_ARGS__})
#define AXES(list, ...) (&(cprim_topk_args){BUFFERS, .axes = (list), .rank = COUNT_OF(list), __VA_ARGS__})

static bool outputs_are_untouched() {
    for (size_t at = 0; at < sizeof out; at++)
        if (((const unsigned char *)&out)[at] != UNTOUCHED) return false;
    return true;
}

static void clear_outputs() { memset(&out, UNTOUCHED, sizeof out); }

static void expect_failure(cprim_status status, cprim_status expected, const char *words) {
    const bool as_expected = status == expected && strstr(cprim_last_error(), words);
    if (!as_expected) fprintf(stderr, "wanted status %d and \"%s\", but got status %d\n", expected, words, status);
    EXPECT(as_expected);
    EXPECT(outputs_are_untouched());
}

static void refuses(const char *words, const cprim_topk_args *args) {
    expect_failure(cprim_topk(context, args), CPRIM_INVALID_ARGUMENT, words);
}

/* For faults that need no buffer to be seen. */
static void all_refuse(const char *words, const cprim_topk_args *args) {
    size_t bytes = 0;
    refuses(words, args);
    expect_failure(cprim_topk_prepare(context, args), CPRIM_INVALID_ARGUMENT, words);
    expect_failure(cprim_topk_scratch_size(context, args, &bytes), CPRIM_INVALID_ARGUMENT, words);
}

static void accepts(const cprim_topk_args *args) {
    EXPECT_OK(cprim_topk(context, args));
    EXPECT(!outputs_are_untouched());
    clear_outputs();
}

static void does_nothing(const cprim_topk_args *args) {
    EXPECT_OK(cprim_topk(context, args));
    EXPECT(outputs_are_untouched());
}

static void test_null_arguments() {
    all_refuse("args is null", nullptr);
    expect_failure(cprim_topk(nullptr, MATRIX()), CPRIM_INVALID_ARGUMENT, "context is null");
    expect_failure(cprim_topk_prepare(nullptr, MATRIX()), CPRIM_INVALID_ARGUMENT, "context is null");
    expect_failure(cprim_topk_scratch_size(context, MATRIX(), nullptr), CPRIM_INVALID_ARGUMENT, "bytes is null");
    refuses("in is null", MATRIX(.in = nullptr));
    refuses("values and indices are both null", MATRIX(.values = nullptr, .indices = nullptr));

    size_t bytes = 1;
    EXPECT_OK(cprim_topk_scratch_size(context, MATRIX(.in = nullptr, .values = nullptr, .indices = nullptr), &bytes));
    EXPECT_OK(cprim_topk_prepare(context, MATRIX()));
    EXPECT(bytes == 0 && outputs_are_untouched());
}

static void test_kinds_and_sizes() {
    all_refuse("type is 13", MATRIX(.type = CPRIM_I128));
    all_refuse("type is 15", MATRIX(.type = CPRIM_STRUCT));
    all_refuse("type is -1", MATRIX(.type = (cprim_type)-1));
    all_refuse("index_type is 11", MATRIX(.index_type = CPRIM_U32));
    all_refuse("order is 3", MATRIX(.order = (cprim_order)3));
    all_refuse("order is -1", MATRIX(.order = (cprim_order)-1));
    all_refuse("rows is -1", MATRIX(.rows = -1));
    all_refuse("cols is -4", MATRIX(.cols = -4));
    all_refuse("k is -2", MATRIX(.k = -2));
    all_refuse("k is 5, but a row has only 4", MATRIX(.k = COLS + 1));
    all_refuse("k is 5, but a row has only 4", MATRIX(.k = COLS + 1, .row_k.i32 = narrow));
    all_refuse("k is 0", MATRIX(.k = 0, .kth_only = true));
    accepts(MATRIX(.k = COLS + 1, .lengths.i32 = narrow));
}

static void test_bounds() {
    const cprim_ints both = {narrow, wide};
    all_refuse("starts has both", MATRIX(.starts = both));
    all_refuse("lengths has both", MATRIX(.lengths = both));
    all_refuse("ends has both", MATRIX(.ends = both));
    all_refuse("offsets has both", MATRIX(.offsets = both));
    all_refuse("row_k has both", MATRIX(.row_k = both));
    all_refuse("bases has both", MATRIX(.bases = both));
    all_refuse("ids has both", MATRIX(.ids = both));
    all_refuse("pages.table has both", MATRIX(.pages.table = both));
    all_refuse("pages.row_map has both", MATRIX(.pages.row_map = both));
    all_refuse("lengths and ends", MATRIX(.lengths.i32 = narrow, .ends.i64 = wide));
    all_refuse("offsets is given with", MATRIX(.offsets.i32 = narrow, .starts.i32 = narrow));
    all_refuse("offsets is given with", MATRIX(.offsets.i32 = narrow, .lengths.i32 = narrow));
    all_refuse("offsets is given with", MATRIX(.offsets.i32 = narrow, .ends.i32 = narrow));
    all_refuse("row_stride is 4", MATRIX(.offsets.i32 = narrow, .row_stride = COLS));
    refuses("too many for offsets", MATRIX(.offsets.i32 = narrow, .rows = INT64_MAX));
}

static void test_axes() {
    const cprim_topk_axis good[] = {{ROWS, COLS, K, K, 0}, {COLS, 1, 1, 1, 0}};
    accepts(AXES(good));
    all_refuse("rank is 2, but axes is null", AXES(good, .axes = nullptr));
    all_refuse("rank is 0", AXES(good, .rank = 0));
    all_refuse("rank is -1", AXES(good, .rank = -1));
    all_refuse("axes is given with", AXES(good, .rows = ROWS));
    all_refuse("axes is given with", AXES(good, .cols = COLS));
    all_refuse("axes is given with", AXES(good, .row_stride = COLS));
    all_refuse("axes is given with", AXES(good, .values_stride = K));
    all_refuse("axes is given with", AXES(good, .indices_stride = K));
    all_refuse("axes is given with", AXES(good, .ids_stride = COLS));

    const cprim_topk_axis negative[] = {good[0], {.size = -3}};
    all_refuse("axes[1].size is -3", AXES(negative));
    const cprim_topk_axis countless[] = {{.size = INT64_MAX}, {.size = 2}, good[1]};
    all_refuse("axes[1].size is 2, which makes more than", AXES(countless));

    /* Input strides of 1 keep these axes apart, until two neighbours are made to nest. */
    cprim_topk_axis many[CPRIM_TOPK_MAX_AXES + 1];
    for (int axis = 0; axis < CPRIM_TOPK_MAX_AXES; axis++) {
        const int64_t stride = K << (CPRIM_TOPK_MAX_AXES - 1 - axis);
        many[axis] = (cprim_topk_axis){2, 1, stride, stride, 0};
    }
    many[CPRIM_TOPK_MAX_AXES] = good[1];
    expect_failure(cprim_topk(context, AXES(many)), CPRIM_UNSUPPORTED, "rank is 9");
    many[0].in_stride = 2;
    accepts(AXES(many));
    many[0] = (cprim_topk_axis){1, INT64_MIN, INT64_MAX, 0, 0};
    accepts(AXES(many));
}

static void test_mappings() {
    const cprim_page_table pages = {.table.i32 = narrow, .page_size = 2, .pages = 2};
    accepts(MATRIX(.pages = pages));
    all_refuse("pages.row_map is given, but pages.table is null", MATRIX(.pages.row_map.i32 = narrow));
    all_refuse("pages.page_size is 0", MATRIX(.pages = {pages.table, 0, 2}));
    all_refuse("pages.pages is -1", MATRIX(.pages = {pages.table, 2, -1}));
    all_refuse("pages.pages is 1, but rows of 4 items need 2", MATRIX(.pages = {pages.table, 3, 1}));
    all_refuse("pages.pages is 2, which makes more than", MATRIX(.pages = {pages.table, INT64_MAX, 2}));
    all_refuse("pages.table_rows is 0", MATRIX(.pages = {pages.table, 2, 2, .row_map.i32 = narrow}));

    const char *const several = "more than one of base, bases, ids and pages";
    all_refuse(several, MATRIX(.base = 1, .bases.i32 = narrow));
    all_refuse(several, MATRIX(.bases.i32 = narrow, .ids.i32 = narrow));
    all_refuse(several, MATRIX(.ids.i32 = narrow, .pages = pages));
}

static void test_index_range() {
    const char *const too_narrow = "index_type is CPRIM_I32, but 64-bit";
    refuses(too_narrow, MATRIX(.ids.i64 = wide));
    refuses(too_narrow, MATRIX(.bases.i64 = wide));
    refuses(too_narrow, MATRIX(.pages = {.table.i64 = wide, .page_size = 2, .pages = 2}));
    accepts(MATRIX(.ids.i64 = wide, .indices = nullptr));

    refuses("cols is 2147483649", MATRIX(.cols = (int64_t)INT32_MAX + 2));
    refuses("base is 2147483645", MATRIX(.base = INT32_MAX - COLS + 2));
    refuses("base is -2147483649", MATRIX(.base = (int64_t)INT32_MIN - 1));
    refuses("base is 9223372036854775807", MATRIX(.base = INT64_MAX, .index_type = CPRIM_I64));
    accepts(MATRIX(.base = INT32_MAX - COLS + 1));
    accepts(MATRIX(.base = INT32_MIN));
    accepts(MATRIX(.base = INT64_MAX - COLS + 1, .index_type = CPRIM_I64));
}

static void test_addresses() {
    refuses("in is 0x", MATRIX(.in = (char *)in + 2));
    refuses("values is 0x", MATRIX(.values = (char *)out.values + 1));
    refuses("not aligned to its 8-byte elements", MATRIX(.indices = out.indices + 1, .index_type = CPRIM_I64));
    refuses("lengths is 0x", MATRIX(.lengths.i64 = (const void *)((char *)wide + 4)));

    refuses("in overflows", MATRIX(.rows = INT64_MAX));
    refuses("in overflows", MATRIX(.row_stride = INT64_MAX));
    refuses("in overflows", MATRIX(.row_stride = INT64_MIN / 4));
    refuses("in overflows", MATRIX(.row_stride = INT64_MIN / 8));
    refuses("ids overflows", MATRIX(.ids.i32 = narrow, .ids_stride = INT64_MAX));
    refuses("values overflows", MATRIX(.values_stride = INT64_MAX));
    refuses("indices overflows", MATRIX(.indices_stride = INT64_MIN));
    refuses("pages.table overflows", MATRIX(.pages = {{narrow}, 2, 2, .row_stride = INT64_MAX}));
}

static void test_overlaps() {
    refuses("values overlaps itself", MATRIX(.values_stride = K - 1));
    refuses("indices overlaps itself", MATRIX(.indices = out.indices + K, .indices_stride = -1));
    const cprim_topk_axis repeated_rows[] = {{ROWS, COLS, 0, K, 0}, {COLS, 1, 1, 1, 0}};
    refuses("values overlaps itself", AXES(repeated_rows));
    const cprim_topk_axis repeated_slots[] = {{ROWS, COLS, K, K, 0}, {COLS, 1, 1, 0, 0}};
    refuses("indices overlaps itself", AXES(repeated_slots));

    const cprim_ints on_output = {out.indices + ROWS * K - 1, nullptr};
    refuses("overlaps in ", MATRIX(.in = out.values));
    refuses("overlaps values ", MATRIX(.indices = out.values + ROWS * K - 1));
    refuses("overlaps ids ", MATRIX(.ids = on_output));
    refuses("overlaps starts ", MATRIX(.starts = on_output));
    refuses("overlaps lengths ", MATRIX(.lengths = on_output));
    refuses("overlaps ends ", MATRIX(.ends = on_output));
    refuses("overlaps offsets ", MATRIX(.offsets.i32 = out.indices, .indices = out.indices + ROWS));
    refuses("overlaps row_k ", MATRIX(.row_k = on_output));
    refuses("overlaps bases ", MATRIX(.bases = on_output));
    refuses("overlaps pages.table ", MATRIX(.pages = {on_output, 2, 2}));
    refuses("overlaps pages.row_map ", MATRIX(.pages = {{narrow}, 2, 2, .row_map = on_output, .table_rows = 1}));
    refuses("scratch (0x", MATRIX(.scratch = in + ROWS * COLS - 1, .scratch_bytes = 1));

    accepts(MATRIX(.indices = out.values + ROWS * K));
    accepts(MATRIX(.starts.i32 = narrow, .lengths.i32 = narrow, .row_stride = 1));
}

static void test_empty_input() {
    does_nothing(&(cprim_topk_args){});
    does_nothing(MATRIX(.rows = 0));
    does_nothing(MATRIX(.k = 0));
    does_nothing(MATRIX(.cols = 0, .k = 0, .in = nullptr));
    const cprim_topk_axis no_rows[] = {{3, 0, 0, 0, 0}, {0, 1, 1, 1, 0}, {COLS, 1, 1, 1, 0}};
    does_nothing(AXES(no_rows));

    EXPECT_OK(cprim_topk(context, MATRIX(.cols = 0, .in = nullptr, .lengths.i32 = narrow)));
    for (int slot = 0; slot < ROWS * K; slot++) EXPECT(out.indices[slot] == -1 && out.values[slot] < -3e38F);
    clear_outputs();
}

static void expect_best_two(cprim_status status) {
    EXPECT_OK(status);
    EXPECT(memcmp(out.indices, (const int32_t[]){1, 2, 0, 3}, ROWS * K * sizeof(int32_t)) == 0);
    EXPECT(out.values[0] == 4 && out.values[1] == 3 && out.values[2] == 8 && out.values[3] == 7);
    clear_outputs();
}

static void test_struct_growth() {
    /* An older caller's struct ends early, and what follows it is not its own. */
    expect_best_two(cprim_topk_sized(context, MATRIX(.base = 100), offsetof(cprim_topk_args, base)));

    struct {
        cprim_topk_args known;
        char later[8];
    } newer = {*MATRIX(), {0}};
    expect_best_two(cprim_topk_sized(context, &newer.known, sizeof newer));
    newer.later[7] = 1;
    size_t bytes = 0;
    const char *const words = "args sets a field at byte";
    expect_failure(cprim_topk_sized(context, &newer.known, sizeof newer), CPRIM_UNSUPPORTED, words);
    expect_failure(cprim_topk_prepare_sized(context, &newer.known, sizeof newer), CPRIM_UNSUPPORTED, words);
    expect_failure(cprim_topk_scratch_size_sized(context, &newer.known, sizeof newer, &bytes), CPRIM_UNSUPPORTED,
                   words);
}

/* One repeated item makes rows whose candidates no memory could hold. */
static void test_out_of_memory() {
    for (int64_t length = INT64_MAX; length > INT64_MAX >> 12; length /= 2) {
        const cprim_topk_axis endless[] = {{length, 0, 1, 1, 0}};
        const cprim_status status =
            cprim_topk(context, AXES(endless, .k = length, .kth_only = true, .indices = nullptr));
        expect_failure(status, CPRIM_OUT_OF_MEMORY, "no memory");
    }
    expect_best_two(cprim_topk(context, MATRIX()));
}

int main() {
    EXPECT_OK(cprim_context_create(CPRIM_CPU, &context));
    clear_outputs();
    test_null_arguments();
    test_kinds_and_sizes();
    test_bounds();
    test_axes();
    test_mappings();
    test_index_range();
    test_addresses();
    test_overlaps();
    test_empty_input();
    test_struct_growth();
    test_out_of_memory();
    cprim_context_destroy(context);
    return 0;
}
