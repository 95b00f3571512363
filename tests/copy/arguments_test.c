/* What batched copy refuses. Usage: copy_arguments_test cpu|gpu */
#include "calls.h"
#include "guarded.h"

#include <cprim/copy.h>

#pragma GCC diagnostic ignored "-Woverride-init"
#define COPY(...)                                                                                                      \
    cprim_batch_copy(context, &(cprim_batch_copy_args){.count = 2,                                                     \
                                                       .sizes.i32 = sizes,                                             \
                                                       .sources = sources,                                             \
                                                       .destinations = destinations,                                   \
                                                       .lists_on_host = true,                                          \
                                                       __VA_ARGS__})
#define REFUSES(call, words) EXPECT_FAILURE(call, CPRIM_INVALID_ARGUMENT, words)

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    cprim_context *const context = open_named(argv[1]);
    const struct guarded memory = make_guarded(context, 100, 0, &(struct random){1});
    char *const at = memory.data;
    const int32_t sizes[] = {10, 10}, offsets[] = {50, 60};
    const void *const sources[] = {at, at + 5};
    void *const destinations[] = {at + 20, at + 30};

    REFUSES(COPY(.count = -1), "count is -1");
    REFUSES(COPY(.item_bytes = -1), "item_bytes is -1");
    REFUSES(COPY(.sizes.i32 = nullptr), "sizes is null");
    REFUSES(COPY(.sources = nullptr), "sources is null");
    REFUSES(COPY(.source = at), "sources is given");
    REFUSES(COPY(.destinations = nullptr, .destination = at, .destination_length = 100), "destination_offsets is null");
    REFUSES(COPY(.destinations = nullptr, .destination_length = 9, .destination_offsets.i32 = offsets),
            "destination is null");
    REFUSES(COPY(.destinations = nullptr, .destination_length = -1), "destination_length is -1");
    REFUSES(COPY(.sources = (const void *[]){at, nullptr}), "the source of copy 1 is null");
    REFUSES(COPY(.destinations = (void *[]){at + 20, at + 29}),
            "destination of copy 1 overlaps the destination of copy 0");
    REFUSES(COPY(.destinations = (void *[]){at + 14, at + 30}), "destination of copy 0 overlaps the source of copy 1");
    if (strcmp(argv[1], "cpu") == 0) {
        REFUSES(COPY(.destinations = (void *[]){at + 20, nullptr}, .lists_on_host = false),
                "the destination of copy 1 is null");
    } else {
        REFUSES(COPY(.lists_on_host = false), "sizes");
        REFUSES(COPY(.sources = (const void *[]){at, memory.host}), "the source of copy 1");
    }
    EXPECT_OK(COPY(.destinations = nullptr, .destination_offsets.i32 = offsets));
    EXPECT_OK(COPY(.sources = (const void *const *)destinations));
    EXPECT(matches_host(&memory, "memory"));

    EXPECT_OK(COPY(.sources = nullptr, .source = at, .source_length = 100, .source_offsets.i32 = (int32_t[]){0, 10},
                   .destinations = nullptr, .destination = at, .destination_length = 100,
                   .destination_offsets.i32 = offsets));
    memcpy((char *)memory.host + 50, memory.host, 20);
    EXPECT(matches_host(&memory, "memory"));
    free_guarded(&memory);
    cprim_context_destroy(context);
    return 0;
}
