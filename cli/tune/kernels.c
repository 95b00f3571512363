#include "kernels.h"

#include "core/error.h"
#include "fail.h"
#include "random.h"

#include <stdlib.h>
#include <string.h>
#include <threads.h>

enum { MAX_BLOCK_THREADS = 1024 };

static struct order_form {
    u64 name;
    struct kernel_spec spec;
    char *error; /* if it has failed */
} *forms;
static int order_count, compiled_count;

static u64 name_of(const struct kernel_spec *spec) {
    u64 name = mixed((uintptr_t)spec->source) + spec->threads + ((u64)spec->shared_bytes << 32);
    name = mixed(name) + spec->min_blocks + (spec->user ? cprim_user_code_hash(spec->user) : 0);
    for (int at = 0; at < MAX_MACROS; at++) name = mixed(name) + spec->values[at];
    return mixed(name);
}

static cprim_status add_order(u64 name, const struct kernel_spec *spec) {
    for (const struct order_form *order = forms; order < forms + order_count; order++)
        if (order->name == name) return order->error ? FAIL(CPRIM_COMPILE_ERROR, "%s", order->error) : CPRIM_OK;
    struct order_form *const grown = reallocarray(forms, (size_t)order_count + 1, sizeof *forms);
    const struct user_code *const user = spec->user ? cprim_user_code_copy(spec->user) : nullptr;
    if (!grown || (spec->user && !user)) fail(EXIT_FAILURE, "out of memory");
    forms = grown;
    forms[order_count] = (struct order_form){name, *spec, nullptr};
    forms[order_count++].spec.user = user;
    return CPRIM_OK;
}

static cprim_status stand_in(const struct gpu *gpu, const struct kernel_spec *spec, const struct kernel **kernel) {
    struct rehearsal *const rehearsal = (struct rehearsal *)gpu;
    if (spec->shared_bytes > (u32)gpu->max_shared_bytes || spec->threads > MAX_BLOCK_THREADS)
        return FAIL(CPRIM_UNSUPPORTED, "%s does not fit with %u threads and %u bytes of shared memory",
                    spec->source->file, spec->threads, spec->shared_bytes);
    const u64 name = name_of(spec);
    int at = 0;
    while (at < rehearsal->count && rehearsal->names[at] != name) at++;
    if (at == MAX_REHEARSED) return FAIL(CPRIM_UNSUPPORTED, "the calls need over %d kernels", MAX_REHEARSED);
    rehearsal->count += at == rehearsal->count;
    rehearsal->names[at] = name;
    rehearsal->kernels[at] = (struct kernel){
        .spec = *spec, .max_cluster = gpu->architecture >= FIRST_CLUSTER_ARCHITECTURE ? MAX_CLUSTER : 1};
    *kernel = &rehearsal->kernels[at];
    return rehearsal->orders ? add_order(name, spec) : CPRIM_OK;
}

static struct kernel_table *no_kernels;

static void create_empty_table() { require(cprim_kernel_table_create(&no_kernels)); }

void start_rehearsal(struct rehearsal *rehearsal, const cprim_context *context, bool orders) {
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, create_empty_table);
    rehearsal->gpu = *context->gpu;
    rehearsal->gpu.kernels = no_kernels;
    rehearsal->gpu.stand_in = stand_in;
    rehearsal->context = *context;
    rehearsal->context.gpu = &rehearsal->gpu;
    rehearsal->count = 0;
    rehearsal->orders = orders;
}

cprim_status prepare(cprim_context *context, const struct algorithm *algorithm, const struct workload *workload,
                     size_t *scratch_bytes) {
    static max_align_t unread[MAX_INPUTS + MAX_OUTPUTS]; /* a kernel may depend on which arrays are given */
    struct invocation call = {context, workload, .scratch_needed = scratch_bytes};
    for (int at = 0; at < MAX_INPUTS; at++) call.in[at] = workload->inputs[at].count ? &unread[at] : nullptr;
    for (int at = 0; at < MAX_OUTPUTS; at++)
        call.out[at] = workload->output_bytes[at] ? &unread[MAX_INPUTS + at] : nullptr;
    return algorithm->call(&call);
}

static struct needs rehearse(const cprim_context *context, const struct algorithm *algorithm,
                             const struct workload *workload, bool orders) {
    struct rehearsal rehearsal;
    start_rehearsal(&rehearsal, context, orders);
    struct needs needs = {};
    needs.fit = prepare(&rehearsal.context, algorithm, workload, &needs.scratch_bytes) == CPRIM_OK;
    for (int at = 0; at < rehearsal.count; at++) needs.kernels += rehearsal.names[at];
    return needs;
}

struct needs needs_of(const cprim_context *context, const struct algorithm *algorithm,
                      const struct workload *workload) {
    return rehearse(context, algorithm, workload, false);
}

bool order_kernels(const cprim_context *context, const struct algorithm *algorithm, const struct workload *workload) {
    return rehearse(context, algorithm, workload, true).fit;
}

int pending_orders() { return order_count - compiled_count; }

void compile_orders(const cprim_context *context) {
#pragma omp parallel for schedule(dynamic)
    for (int at = compiled_count; at < order_count; at++) {
        nv_context previous = nullptr;
        const struct kernel *kernel = nullptr;
        require(cprim_gpu_enter(context->gpu, &previous));
        if (cprim_gpu_leave(context->gpu, previous, cprim_kernel_get(context->gpu, &forms[at].spec, &kernel)))
            forms[at].error = strdup(cprim_last_error());
    }
    compiled_count = order_count;
}
