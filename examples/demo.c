/* Picks the 5 likeliest tokens from each of 4 rows of logits: on the GPU if there is one, else on the CPU. */
#include <cprim/cprim.h>

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4, COLS = 131072, K = 5 };

static void check(cprim_status status) {
    if (status == CPRIM_OK) return;
    fprintf(stderr, "cprim: %s\n", cprim_last_error());
    exit(EXIT_FAILURE);
}

static void make_up(float *logits, int count) {
    uint32_t state = 1;
    for (int at = 0; at < count; at++) {
        logits[at] = -12;
        for (int term = 0; term < 6; term++) { /* a sum of uniform numbers is close to normal */
            state = state * 1664525 + 1013904223;
            logits[at] += (float)state * 0x1p-30F;
        }
    }
}

int main() {
    static float logits[ROWS * COLS], values[ROWS][K];
    static int32_t indices[ROWS][K];
    make_up(logits, ROWS * COLS);

    cprim_context *context = nullptr;
    const bool on_gpu = cprim_context_create(0, &context) == CPRIM_OK;
    if (!on_gpu) {
        printf("No usable GPU: %s\n", cprim_last_error());
        check(cprim_context_create(CPRIM_CPU, &context));
    }
    cprim_info info;
    check(cprim_context_info(context, &info));
    printf("Top %d of %d rows of %d logits, on the %s%s\n", K, ROWS, COLS, on_gpu ? "GPU: " : "", info.name);

    /* A program that has the CUDA runtime passes its own device pointers and stream instead. */
    void *in = nullptr;
    cprim_topk_args args = {.type = CPRIM_F32, .rows = ROWS, .cols = COLS, .k = K};
    check(cprim_allocate(context, sizeof logits, &in));
    check(cprim_allocate(context, sizeof values, &args.values));
    check(cprim_allocate(context, sizeof indices, &args.indices));
    check(cprim_copy(context, in, logits, sizeof logits, nullptr));
    args.in = in;

    check(cprim_topk(context, &args));

    check(cprim_copy(context, values, args.values, sizeof values, nullptr));
    check(cprim_copy(context, indices, args.indices, sizeof indices, nullptr));
    for (int row = 0; row < ROWS; row++) {
        printf("row %d:", row);
        for (int slot = 0; slot < K; slot++) printf("  [%6d] %6.3f", indices[row][slot], values[row][slot]);
        putchar('\n');
    }

    check(cprim_free(context, in));
    check(cprim_free(context, args.values));
    check(cprim_free(context, args.indices));
    cprim_context_destroy(context);
    return EXIT_SUCCESS;
}
