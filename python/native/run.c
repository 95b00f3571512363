#include "run.h"

struct running {
    struct loan *loan;
    PyThreadState *thread;
};

static thread_local struct running *running;

static void *allocate_scratch([[maybe_unused]] void *data, size_t bytes, [[maybe_unused]] void *stream) {
    struct running *const own = running;
    struct layout layout;
    struct array scratch = {};
    PyEval_RestoreThread(own->thread);
    const bool made = make_layout(own->loan, (struct shape){1, &(int64_t){(int64_t)bytes}}, &layout) &&
                      allocate(own->loan, &layout, CPRIM_U8, &scratch);
    own->thread = PyEval_SaveThread();
    return made ? scratch.data : nullptr;
}

/* The loan holds it until the call is over. */
static void keep_scratch([[maybe_unused]] void *data, [[maybe_unused]] void *memory, [[maybe_unused]] void *stream) {}

const cprim_allocator framework_allocator = {allocate_scratch, keep_scratch, nullptr};

bool run(struct loan *loan, struct work work) {
    bool must_wait = false;
    cprim_context *const context = context_of(loan->device);
    REQUIRE(context && current_stream(loan, work.stream, &must_wait));
    if (loan->device == CPRIM_CPU && work.items <= BRIEF_ITEMS) return status_ok(work.call(context, work.args));

    struct running own = {loan, PyEval_SaveThread()};
    struct running *const outer = running; /* an allocation can run any Python code, and so another call */
    running = &own;
    cprim_status status = work.call(context, work.args);
    running = outer;
    char first_byte = 0; /* a copy waits for the stream */
    if (status == CPRIM_OK && must_wait && work.output && size_of(work.output->shape))
        status = cprim_copy(context, &first_byte, work.output->data, 1, *work.stream);
    PyEval_RestoreThread(own.thread);
    return status == CPRIM_OK || (!PyErr_Occurred() && status_ok(status));
}
