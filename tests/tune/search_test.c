/* Usage: tune_search_test FOLDER, which has a copy of toy.h. test_tune.py runs it on the emulator.
 * Tunes a toy whose time is known, and whose tempting candidates are wrong, do not compile, crash or hang. */
#include "expect.h"
#include "toy.h"
#include "tune.h"

#include <cprim/map.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WRONG = 1, CRASHES, SOUND, HANGS, FAILS_TO_COMPILE };

static const char text[] = {
#embed "toy.h" suffix(, 0)
};

static void list(struct workloads *workloads) {
    for (i64 count = 100; count <= 1000; count *= 10)
        add_workload(
            workloads,
            (struct workload){.inputs = {{RANDOM, CPRIM_U32, count, 0}}, .output_bytes = {4 * count}, .count = count},
            "u32", "%lld items", count);
}

/* The emulator's clock counts threads, so the time is the number of transforms. */
static cprim_status call_toy(const struct invocation *call) {
    const struct toy_tuning *const tuning = (const void *)call->context->sort_tuning;
    const struct toy_policy *const row = tuning->rows + (call->workload->count > 100);
    const u32 kind = row->shape->kind;
    if (call->scratch_needed) {
        *call->scratch_needed = 0;
    } else if (kind == CRASHES) {
        raise(SIGKILL);
    } else if (kind == HANGS) {
        pause();
    }
    cprim_transform_args args = {{.source = kind == WRONG              ? "a + (a % 97 == 0)"
                                            : kind == FAILS_TO_COMPILE ? "a +"
                                                                       : "a"},
                                 call->workload->count,
                                 1,
                                 {{call->in[0], .type = CPRIM_U32}},
                                 .out = call->out[0]};
    cprim_context plain = {.gpu = call->context->gpu};
    struct invocation own = *call;
    own.context = &plain;
    const u32 repeats =
        row->shape->work + (row->work == 1) + (tuning->bytes < 1 << 20) + (kind == SOUND) + (tuning->spare ? 0 : 9);
    cprim_status status = CPRIM_OK;
    for (u32 turn = 0; turn < repeats && status == CPRIM_OK; turn++) status = MAKE_CALL(&own, cprim_transform, args);
    if (call->scratch_needed)
        *call->scratch_needed = row->shape->work + (row->work == 1); /* shows what a knob reaches */
    return status;
}

static bool *have_met; /* shared, since the search goes on in a new process after each crash */

/* Makes the search meet the better `bytes` first beside a change that does nothing, which it must not keep. */
static bool is_valid(const void *given) {
    const struct toy_tuning *const tuning = given;
    *have_met |= tuning->bytes > toy_sm90.bytes && tuning->idle != toy_sm90.idle;
    return *have_met || tuning->bytes == toy_sm90.bytes;
}

static const struct algorithm toy = {"toy",
                                     .weight = 1,
                                     .header = "toy.h",
                                     .header_text = text,
                                     .list_name = "toy_tunings",
                                     .list = toy_tunings,
                                     .parameters = toy_parameters,
                                     .tuning_bytes = sizeof(struct toy_tuning),
                                     .forced_at = offsetof(cprim_context, sort_tuning),
                                     .list_workloads = list,
                                     .call = call_toy,
                                     .is_valid = is_valid};

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    have_met = mmap(nullptr, sizeof *have_met, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(have_met != MAP_FAILED);
    return tune_algorithms(&(struct tuning_job){(const struct algorithm *[]){&toy, nullptr}, argv[1], 600, 1});
}
