/* Batched copy against memcpy, between guards. Usage: copy_test cpu|gpu MAX_BYTES, about the largest batch. */
#include "calls.h"
#include "guarded.h"

#include "core/context.h"
#include "tuning/batch_copy.h"
#include <cprim/copy.h>

enum { VECTOR = 16 };

static cprim_context *context;
static struct random random_numbers = {1};

/* In items. */
struct copies {
    int64_t count, item_bytes, length;
    int64_t *sizes, *from, *to;
};

enum form { ADDRESSES, OFFSETS, MIXED, LISTED, FORMS };

static struct copies make_copies(int64_t count, int64_t item_bytes) {
    int64_t *const lists = zeroed(3 * count, sizeof *lists);
    return (struct copies){count, item_bytes, 1, lists, lists + count, lists + 2 * count};
}

struct list {
    struct guarded array;
    cprim_ints ints;
};

/* The numbers, or with a `base` the addresses that they are offsets of. */
static struct list make_list(const struct copies *copies, const int64_t *numbers, const char *base, bool on_host) {
    const bool wide = base || one_in(&random_numbers, 2);
    struct list list = {make_guarded(context, (size_t)copies->count * (wide ? 8 : 4), 0, &random_numbers), {0}};
    for (int64_t at = 0; at < copies->count; at++) {
        if (wide)
            ((int64_t *)list.array.host)[at] = base ? (intptr_t)(base + numbers[at] * copies->item_bytes) : numbers[at];
        if (!wide) ((int32_t *)list.array.host)[at] = (int32_t)numbers[at];
    }
    upload(&list.array);
    const void *const data = on_host ? list.array.host : list.array.data;
    list.ints = wide ? (cprim_ints){.i64 = data} : (cprim_ints){.i32 = data};
    return list;
}

static int64_t clamp(int64_t value, int64_t most) { return value < 0 ? 0 : value < most ? value : most; }

static void check(struct copies copies, enum form form, size_t offset) {
    const size_t bytes = (size_t)(copies.length * copies.item_bytes);
    const struct guarded in = make_guarded(context, bytes, offset, &random_numbers),
                         out = make_guarded(context, bytes, 0, &random_numbers);
    const bool from_buffer = form == OFFSETS || form == MIXED, to_buffer = form == OFFSETS, on_host = form == LISTED;
    const struct list lists[] = {make_list(&copies, copies.sizes, nullptr, on_host),
                                 make_list(&copies, copies.from, from_buffer ? nullptr : in.data, on_host),
                                 make_list(&copies, copies.to, to_buffer ? nullptr : out.data, on_host)};
    cprim_batch_copy_args args = {copies.count, lists[0].ints, copies.item_bytes, .lists_on_host = on_host};
    if (from_buffer)
        args.source = in.data, args.source_length = copies.length, args.source_offsets = lists[1].ints;
    else
        args.sources = (const void *)lists[1].ints.i64;
    if (to_buffer)
        args.destination = out.data, args.destination_length = copies.length, args.destination_offsets = lists[2].ints;
    else
        args.destinations = (const void *)lists[2].ints.i64;
    EXPECT_OK(make_call(context, CALL(cprim_batch_copy, &args), (enum way)random_below(&random_numbers, WAYS)));

    for (int64_t at = 0; at < copies.count; at++) {
        const int64_t from = clamp(copies.from[at], copies.length), to = clamp(copies.to[at], copies.length);
        const int64_t size = clamp(copies.sizes[at], copies.length - (from > to ? from : to));
        memcpy((char *)out.host + to * copies.item_bytes, (char *)in.host + from * copies.item_bytes,
               (size_t)(size * copies.item_bytes));
    }
    EXPECT(matches_host(&out, "the destination") && matches_host(&in, "the source"));
    for (size_t at = 0; at < COUNT_OF(lists); at++) free_guarded(&lists[at].array);
    free_guarded(&in);
    free_guarded(&out);
    free(copies.sizes);
}

/* Destinations touch or leave small gaps, and sources lie anywhere. */
static void scatter(struct copies *copies) {
    for (int64_t at = 0; at < copies->count; at++) {
        copies->to[at] = copies->length + (one_in(&random_numbers, 2) ? 0 : random_below(&random_numbers, 4));
        copies->length = copies->to[at] + copies->sizes[at];
    }
    for (int64_t at = 0; at < copies->count; at++)
        copies->from[at] = random_between(&random_numbers, 0, copies->length - copies->sizes[at]);
}

/* Sizes from 0 to `longest`, and one of `giant`. */
static void test_random(int64_t count, int64_t longest, int64_t giant, int64_t item_bytes) {
    static int calls;
    struct copies copies = make_copies(count, item_bytes);
    for (int64_t at = 0; at < count; at++) copies.sizes[at] = random_between(&random_numbers, 0, longest / item_bytes);
    if (giant) copies.sizes[random_between(&random_numbers, 0, count - 1)] = giant / item_bytes;
    scatter(&copies);
    check(copies, (enum form)(calls++ % (count < 5000 ? FORMS : LISTED)),
          (size_t)(item_bytes * random_below(&random_numbers, 4)));
}

static void test_every_misalignment(int64_t size, enum form form) {
    struct copies copies = make_copies(VECTOR * VECTOR, 1);
    const int64_t room = (size / VECTOR + 3) * VECTOR;
    copies.length = copies.count * room;
    for (int64_t at = 0; at < copies.count; at++) {
        copies.sizes[at] = size;
        copies.from[at] = at * room + at / VECTOR;
        copies.to[at] = at * room + at % VECTOR;
    }
    check(copies, form, 0);
}

static void test_bad_offsets_are_clamped(int64_t count) {
    struct copies copies = make_copies(count, 3);
    copies.length = 1000;
    const int64_t bad[][3] = {{100, -5, -7}, {INT32_MAX, 900, 200}, {INT32_MAX, 0, 950}, {-1, 0, 500}, {9, 1000, 600}};
    for (int64_t at = 0; at < count; at++) {
        const bool listed = at < (int64_t)COUNT_OF(bad);
        copies.sizes[at] = listed ? bad[at][0] : INT32_MAX;
        copies.from[at] = listed ? bad[at][1] : 0;
        copies.to[at] = listed ? bad[at][2] : INT32_MAX;
    }
    check(copies, OFFSETS, 0);
}

/* The emulator and compute-sanitizer see a read past the end of an allocation. */
static void test_reads_stay_inside(int64_t size) {
    char *in = nullptr, *out = nullptr, byte = 0;
    EXPECT_OK(cprim_allocate(context, (size_t)size, (void **)&in));
    EXPECT_OK(cprim_allocate(context, (size_t)size + VECTOR, (void **)&out));
    EXPECT_OK(cprim_copy(context, in + size - 1, "x", 1, nullptr));
    for (int offset = 0; offset < VECTOR; offset += 3) {
        EXPECT_OK(cprim_batch_copy(context, &(cprim_batch_copy_args){1,
                                                                     {.i64 = &size},
                                                                     .sources = (const void *[]){in},
                                                                     .destinations = (void *[]){out + offset},
                                                                     .lists_on_host = true}));
        EXPECT_OK(cprim_copy(context, &byte, out + offset + size - 1, 1, nullptr));
        EXPECT(byte == 'x');
    }
    EXPECT_OK(cprim_free(context, in));
    EXPECT_OK(cprim_free(context, out));
}

static void test_all(int64_t max_bytes) {
    static const int64_t sizes[] = {0, 1, 2, 3, 6, 15, 16, 17, 63, 64, 65, 66, 79, 80, 81, 95, 96, 127, 128, 129, 1000};
    for (size_t at = 0; at < COUNT_OF(sizes); at++) test_every_misalignment(sizes[at], (enum form)(at % FORMS));
    for (int64_t longest = 4; longest <= max_bytes; longest *= 4)
        for (int64_t item_bytes = 1; item_bytes <= 4; item_bytes += 3)
            test_random(2 * max_bytes / (longest + 16) + 1, longest, 0, item_bytes);
    static const int64_t counts[] = {1, 2, 159, 160, 161, 255, 256, 257, 512, 513, 3000};
    for (size_t at = 0; at < COUNT_OF(counts); at++) test_random(counts[at], 100, max_bytes, at % 3 ? 1 : 12);
    test_random(0, 0, 0, 1);
    test_random(max_bytes / 4, 1, max_bytes, 1); /* with enough bytes, several tiles in a region */
    test_bad_offsets_are_clamped(6);
    test_bad_offsets_are_clamped(3000);
    for (int64_t size = 97; size < 112; size += 2) test_reads_stay_inside(size);
}

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    context = open_named(argv[1]);
    test_all(strtol(argv[2], nullptr, 10));
    context->copy_tuning = &copy_portable;
    if (context->gpu) test_all(strtol(argv[2], nullptr, 10) / 4);
    cprim_context_destroy(context);
    return 0;
}
