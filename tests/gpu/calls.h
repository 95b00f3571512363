/* Ways to make a top-k call on a GPU. */
#ifndef CPRIM_TESTS_CALLS_H
#define CPRIM_TESTS_CALLS_H

#include "topk_cases.h"
#include "tuning/topk.h"

enum { SKIPPED = 77 }; /* as ctest knows it */

/* Exits as skipped if there is no GPU. */
cprim_context *open_gpu(void);
bool is_emulated(cprim_context *context);

/* Supplies exactly the scratch memory asked for, misaligned, and checks that the call then compiles nothing. */
cprim_status call_with_own_scratch(struct backend *backend, const cprim_topk_args *args);

/* Captures the call and replays it twice. Needs a real GPU. */
cprim_status call_in_graph(struct backend *backend, const cprim_topk_args *args);

struct graph {
    cprim_context *context;
    void *stream, *executable;
};

struct graph capture(cprim_context *context, const cprim_topk_args *args);
void replay(const struct graph *graph);
void destroy_graph(const struct graph *graph);

/* Several rows of a table may compile to the same kernel. */
bool is_first_of_its_kernel(const struct topk_tuning *tuning, const struct filter_policy *policy);

/* A function of the driver that cprim does not use itself. */
void *driver_function(const char *name);

#endif
