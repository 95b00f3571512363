/* Ways to make any call on a GPU, real or emulated. */
#ifndef CPRIM_TESTS_CALLS_H
#define CPRIM_TESTS_CALLS_H

#include <cprim/core.h>

enum { SKIPPED = 77 }; /* as ctest knows it */

/* Exits as skipped if there is no GPU. */
cprim_context *open_gpu();
cprim_context *open_named(const char *name); /* "cpu" or "gpu" */
bool is_emulated(cprim_context *context);
uint64_t kernels_loaded(cprim_context *context);

/* On the default stream. The GPU's context must be current. */
cprim_status zero_on_gpu(void *memory, size_t bytes);

/* A function of the driver that cprim does not use itself. */
void *driver_function(const char *name);

/* One public call. Its arguments have `stream`, `scratch` and `scratch_bytes` in a row. */
struct call {
    cprim_status (*run)(cprim_context *context, const void *args, size_t args_size);
    cprim_status (*scratch_size)(cprim_context *context, const void *args, size_t args_size, size_t *bytes);
    void *args;
    size_t args_size;
    void **stream;
};

/* For example CALL(cprim_topk, &args). */
#define CALL(name, arguments)                                                                                          \
    ((struct call){(void *)name##_sized, (void *)name##_scratch_size_sized, arguments, sizeof *(arguments),            \
                   &(arguments)->stream})

enum way {
    PLAINLY,
    WITH_OWN_SCRATCH, /* exactly what was asked for, misaligned; the call must then compile nothing */
    WITH_ALLOCATOR,   /* which must be asked for that much, and get it back; no other thread may use the context */
    IN_GRAPH,         /* captured and replayed once; plainly on the emulator, which has no graphs */
    IN_GRAPH_TWICE,   /* not for a call in place */
    WAYS
};

/* Outputs can be read by cprim_copy on the null stream afterwards. */
cprim_status make_call(cprim_context *context, struct call call, enum way way);

struct graph {
    void *stream, *executable;
};

/* Between these two, what is queued on the graph's stream is captured. They need a real GPU. */
struct graph begin_capture(cprim_context *context);
void end_capture(struct graph *graph);

struct graph capture(cprim_context *context, struct call call);
void replay(const struct graph *graph);
void destroy_graph(const struct graph *graph);

#endif
