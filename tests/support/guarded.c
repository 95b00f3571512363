#include "guarded.h"

#include "expect.h"

#include <string.h>

enum { GUARD_BYTES = 64 };

static size_t total_bytes(const struct guarded *array) { return array->lead + array->bytes + GUARD_BYTES; }

struct guarded make_guarded(cprim_context *context, size_t bytes, size_t offset, struct random *random) {
    struct guarded array = {.bytes = bytes, .context = context, .lead = GUARD_BYTES + offset};
    array.twin = noise(total_bytes(&array), random);
    EXPECT_OK(cprim_allocate(context, total_bytes(&array), (void **)&array.memory));
    array.data = array.memory + array.lead;
    array.host = array.twin + array.lead;
    upload(&array);
    return array;
}

void free_guarded(const struct guarded *array) {
    EXPECT_OK(cprim_free(array->context, array->memory));
    free(array->twin);
}

void upload(const struct guarded *array) {
    EXPECT_OK(cprim_copy(array->context, array->memory, array->twin, total_bytes(array), nullptr));
}

bool matches_host(const struct guarded *array, const char *name) {
    const size_t total = total_bytes(array);
    unsigned char *const got = zeroed((int64_t)total, 1);
    EXPECT_OK(cprim_copy(array->context, got, array->memory, total, nullptr));
    size_t at = memcmp(got, array->twin, total) == 0 ? total : 0;
    while (at < total && got[at] == array->twin[at]) at++;
    if (at < total)
        fprintf(stderr, "byte %td of %s (%zu bytes) is %#x, but must be %#x\n", (ptrdiff_t)(at - array->lead), name,
                array->bytes, got[at], array->twin[at]);
    free(got);
    return at == total;
}

void download(const struct guarded *array) {
    EXPECT_OK(cprim_copy(array->context, array->host, array->data, array->bytes, nullptr));
    EXPECT(matches_host(array, "a guarded array"));
}
