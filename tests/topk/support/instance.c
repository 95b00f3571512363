/* From a case and its seed to arrays. */
#include "instance.h"

#include "expect.h"
#include "patterns.h"

enum { GUARD_ELEMENTS = 64, MAX_MISALIGNMENT = 15, MAX_GAP = 5 };

struct maker {
    struct instance *instance;
    const struct topk_case *test;
    struct random *random;
};

/* Deals the prime factors of the row count out to the batch axes. */
static void choose_batch_axes(const struct maker *maker) {
    struct instance *const instance = maker->instance;
    const int most = one_in(maker->random, 4) ? CPRIM_TOPK_MAX_AXES : 4;
    instance->rank = maker->test->layout < BATCH_AXES ? 2 : (int)random_between(maker->random, 2, most);
    if (maker->test->layout >= BATCH_AXES && maker->test->rows == 1 && one_in(maker->random, 2)) instance->rank = 1;
    for (int axis = 0; axis < instance->rank - 1; axis++) instance->batch_sizes[axis] = 1;
    if (maker->test->rows == 0) instance->batch_sizes[0] = 0;
    int64_t rest = maker->test->rows;
    for (int64_t factor = 2; rest > 1; factor++)
        for (; rest % factor == 0; rest /= factor)
            instance->batch_sizes[random_below(maker->random, instance->rank - 1)] *= factor;
}

/* Orders the axes from the finest to the coarsest. */
static void choose_nesting(const struct maker *maker, bool adjacent_items, int *nesting) {
    const int rank = maker->instance->rank;
    for (int at = 0; at < rank; at++) nesting[at] = rank - 1 - at;
    if (maker->test->layout < BATCH_AXES || one_in(maker->random, 3)) return;
    for (int at = adjacent_items; at < rank; at++) {
        const int other = (int)random_between(maker->random, at, rank - 1), axis = nesting[other];
        nesting[other] = nesting[at];
        nesting[at] = axis;
    }
}

static void choose_strides(const struct maker *maker, enum argument argument, bool one_row) {
    struct array *const array = &maker->instance->arrays[argument];
    struct random *const random = maker->random;
    const enum layout layout = maker->test->layout;
    const bool adjacent_items = layout < BATCH_AXES || (layout == BATCH_AXES && argument == ARG_IN);
    const bool may_repeat = layout >= BATCH_AXES && argument <= ARG_IDS;
    int nesting[CPRIM_TOPK_MAX_AXES] = {};
    choose_nesting(maker, adjacent_items, nesting);

    int64_t step = 1;
    for (int at = 0; at < array->rank; at++) {
        const int axis = nesting[at];
        const bool along_row = axis == array->rank - 1;
        if (one_row && !along_row) continue;
        const bool is_free = along_row ? !adjacent_items : layout != DENSE;
        /* A gap after a small step multiplies the array's size. */
        if (is_free && (layout == ROW_STRIDES || one_in(random, array->rank)))
            step += random_between(random, 1, step < MAX_GAP ? 1 : MAX_GAP);
        array->strides[axis] = is_free && one_in(random, 4) ? -step : step;
        if (is_free && along_row && argument == ARG_IN && array->strides[axis] == 1) array->strides[axis] = step = 2;
        if (is_free && may_repeat && one_in(random, 12)) array->strides[axis] = 0;
        if (array->sizes[axis]) step *= array->sizes[axis];
    }
}

static int64_t choose_misalignment(const struct maker *maker) {
    return maker->test->misaligned ? random_between(maker->random, 1, MAX_MISALIGNMENT) : 0;
}

/* An array over the batch axes and one more. */
static const struct array *make_rows(const struct maker *maker, enum argument argument, int64_t bytes, bool one_row) {
    struct array *const array = &maker->instance->arrays[argument];
    const bool is_output = argument > ARG_IDS;
    *array = (struct array){.element_bytes = bytes, .rank = maker->instance->rank};
    for (int axis = 0; axis < array->rank - 1; axis++) array->sizes[axis] = maker->instance->batch_sizes[axis];
    array->sizes[array->rank - 1] = is_output ? slots_of(maker->test) : maker->test->cols;
    choose_strides(maker, argument, one_row);
    const int64_t guard = is_output ? GUARD_ELEMENTS : 0;
    allocate_array(array, maker->random, guard + choose_misalignment(maker), guard);
    return array;
}

static int64_t choose_width(const struct maker *maker, bool may_be_wide) {
    return may_be_wide && one_in(maker->random, 2) ? sizeof(int64_t) : sizeof(int32_t);
}

static struct line make_list(const struct maker *maker, enum argument argument, int64_t count, bool may_be_wide) {
    struct array *const array = &maker->instance->arrays[argument];
    *array =
        (struct array){.element_bytes = choose_width(maker, may_be_wide), .rank = 1, .sizes = {count}, .strides = {1}};
    allocate_array(array, maker->random, choose_misalignment(maker), 0);
    return line_of(array, 0);
}

static int64_t distinct_rows(const struct topk_case *test, bool one_row) {
    return one_row && test->rows ? 1 : test->rows;
}

static void make_items(const struct maker *maker) {
    const struct topk_case *const test = maker->test;
    const bool one_row = test->bounds == OFFSETS;
    const struct array *const in = make_rows(maker, ARG_IN, item_type(test->type)->bits / 8, one_row);
    for (int64_t row = 0; row < distinct_rows(test, one_row); row++) {
        const struct line line = line_of(in, row);
        struct row_source source = start_row(maker->random, test->type, test->pattern, test->cols);
        for (int64_t at = 0; at < test->cols; at++) set_bits(line, at, next_item(&source));
    }
}

/* Present ids stay noise, except that some 64-bit ones would be -1 if they were cut to 32 bits. */
static void make_ids(const struct maker *maker) {
    static const int absent_percents[] = {0, 1, 10, 50, 50, 99, 100};
    const struct topk_case *const test = maker->test;
    const bool one_row = test->bounds == OFFSETS || test->mapping == SHARED_IDS;
    const int64_t width = test->wide_ids && test->wide_indices ? sizeof(int64_t) : sizeof(int32_t);
    const struct array *const ids = make_rows(maker, ARG_IDS, width, one_row);
    for (int64_t row = 0; row < distinct_rows(test, one_row); row++) {
        const struct line line = line_of(ids, row);
        const int percent = absent_percents[random_below(maker->random, COUNT_OF(absent_percents))];
        for (int64_t at = 0; at < test->cols; at++) {
            if (random_below(maker->random, 100) < percent)
                set_bits(line, at, UINT64_MAX);
            else if (line.element_bytes == sizeof(int64_t) && one_in(maker->random, 8))
                set_bits(line, at, (uint64_t)at << 32 | UINT32_MAX);
        }
    }
}

/* Mostly from low to high; else at or past an end of 0 to `limit`, or at an end of the integer type. */
static uint64_t choose_bound(struct random *random, struct line list, int64_t low, int64_t high, int64_t limit) {
    if (!one_in(random, 6)) return (uint64_t)random_between(random, low, high);
    const int64_t most = list.element_bytes == sizeof(int64_t) ? INT64_MAX : INT32_MAX;
    const int64_t unusual[] = {0, 1, -1, limit - 1, limit, limit + 1, 2 * limit + 7, most, -most - 1, most / 2 + 2};
    return (uint64_t)unusual[random_below(random, COUNT_OF(unusual))];
}

static void make_bound(const struct maker *maker, enum argument argument, int64_t low, int64_t high, int64_t limit) {
    const struct line list = make_list(maker, argument, maker->test->rows, true);
    for (int64_t row = 0; row < maker->test->rows; row++)
        set_bits(list, row, choose_bound(maker->random, list, low, high, limit));
}

/* Rising, with short and empty segments. In half the cases a few are out of order or range. */
static void make_offsets(const struct maker *maker) {
    const int64_t rows = maker->test->rows, cols = maker->test->cols;
    const struct line list = make_list(maker, ARG_OFFSETS, rows + 1, true);
    const bool damaged = one_in(maker->random, 2);
    int64_t offset = one_in(maker->random, 2) ? 0 : random_between(maker->random, 0, cols / 8);
    for (int64_t row = 0; row <= rows; row++) {
        const bool stray = damaged && one_in(maker->random, rows / 8 + 1);
        set_bits(list, row, stray ? choose_bound(maker->random, list, 0, cols, cols) : (uint64_t)offset);
        const int64_t rest = cols - offset, rows_left = rows - row;
        const int64_t longest = rows_left < 3 || one_in(maker->random, rows) ? rest : 2 * rest / rows_left;
        offset += rows_left == 1 ? rest : random_between(maker->random, 0, longest);
    }
}

static void make_bounds(const struct maker *maker) {
    const enum bounds bounds = maker->test->bounds;
    const int64_t cols = maker->test->cols, k = maker->test->k;
    if (bounds == STARTS || bounds == STARTS_AND_LENGTHS || bounds == STARTS_AND_ENDS)
        make_bound(maker, ARG_STARTS, 0, cols / 2, cols);
    if (bounds == LENGTHS || bounds == STARTS_AND_LENGTHS) make_bound(maker, ARG_LENGTHS, 0, cols, cols);
    if (bounds == ENDS || bounds == STARTS_AND_ENDS) make_bound(maker, ARG_ENDS, cols / 3, cols, cols);
    if (bounds == OFFSETS) make_offsets(maker);
    if (maker->test->row_k) make_bound(maker, ARG_ROW_K, 0, k, k);
}

/* A number that leaves room for `spare_bits` more in an integer of this width. */
static int64_t choose_large(struct random *random, int64_t bytes, int spare_bits) {
    const int64_t most = (int64_t)1 << (8 * bytes - 1 - spare_bits);
    return random_between(random, -most / 8, most);
}

static void make_pages(const struct maker *maker) {
    enum { PAGE_SIZE_BITS = 8 };
    struct random *const random = maker->random;
    const struct topk_case *const test = maker->test;
    const int64_t size = one_in(random, 2) ? (int64_t)1 << random_below(random, PAGE_SIZE_BITS)
                                           : random_between(random, 1, 1 << PAGE_SIZE_BITS);
    int64_t pages = (test->cols + size - 1) / size;
    if (test->bounds != NO_BOUNDS && one_in(random, 3)) pages = random_between(random, 0, pages);
    const int64_t rows = test->mapping == MAPPED_PAGES ? random_between(random, 1, test->rows + 2) : test->rows;
    if (test->mapping == MAPPED_PAGES) make_bound(maker, ARG_ROW_MAP, 0, rows - 1, rows);
    maker->instance->page_size = size;

    struct array *const table = &maker->instance->arrays[ARG_TABLE];
    *table =
        (struct array){.element_bytes = choose_width(maker, test->wide_indices), .rank = 2, .sizes = {rows, pages}};
    table->strides[0] = pages + (one_in(random, 2) ? 0 : random_between(random, 1, MAX_GAP));
    table->strides[1] = 1;
    allocate_array(table, random, choose_misalignment(maker), 0);
    /* A 32-bit page number may still make a 64-bit index. */
    const int spare_bits = test->wide_indices && table->element_bytes == sizeof(int32_t) ? 1 : PAGE_SIZE_BITS + 1;
    for (int64_t row = 0; row < rows; row++) {
        const struct line line = line_of(table, row);
        for (int64_t page = 0; page < pages; page++)
            set_bits(line, page, (uint64_t)choose_large(random, table->element_bytes, spare_bits));
    }
}

static void make_mapping(const struct maker *maker) {
    const struct topk_case *const test = maker->test;
    if (test->mapping == BASE)
        maker->instance->base = choose_large(maker->random, choose_width(maker, test->wide_indices), 1) | 1;
    if (test->mapping == BASES) {
        const struct line list = make_list(maker, ARG_BASES, test->rows, test->wide_indices);
        for (int64_t row = 0; row < test->rows; row++)
            set_bits(list, row, (uint64_t)choose_large(maker->random, list.element_bytes, 1));
    }
    if (test->mapping == PAGES || test->mapping == MAPPED_PAGES) make_pages(maker);
    if (test->mapping == IDS || test->mapping == SHARED_IDS) make_ids(maker);
}

struct instance make_instance(const struct topk_case *test) {
    struct instance instance = {.test = *test};
    const struct maker maker = {&instance, test, &(struct random){test->seed}};
    choose_batch_axes(&maker);
    make_items(&maker);
    make_bounds(&maker);
    make_mapping(&maker);
    if (test->outputs != INDICES_ONLY) make_rows(&maker, ARG_VALUES, item_type(test->type)->bits / 8, false);
    if (test->outputs != VALUES_ONLY)
        make_rows(&maker, ARG_INDICES, test->wide_indices ? sizeof(int64_t) : sizeof(int32_t), false);
    return instance;
}

void free_instance(struct instance *instance) {
    for (int argument = 0; argument < ARGUMENTS; argument++) free(instance->arrays[argument].memory);
}
