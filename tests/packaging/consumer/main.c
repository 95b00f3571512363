/* Built both as C and as C++. */
#include <cprim/cprim.h>

#include <stdio.h>
#include <string.h>

int main(void) {
    const float row[] = {3, 9, 1, 7};
    int32_t best[2] = {0, 0};
    cprim_topk_args args;
    memset(&args, 0, sizeof args);
    args.in = row;
    args.rows = 1;
    args.cols = 4;
    args.k = 2;
    args.indices = best;

    cprim_context *context = NULL;
    if (cprim_context_create(CPRIM_CPU, &context) != CPRIM_OK || cprim_topk(context, &args) != CPRIM_OK) {
        fprintf(stderr, "%s\n", cprim_last_error());
        return 1;
    }
    cprim_context_destroy(context);
    printf("%s: %d %d\n", cprim_version(), best[0], best[1]);
    return 0;
}
