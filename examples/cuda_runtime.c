/* cprim beside the CUDA runtime: the runtime owns the memory and the stream, and cprim queues work on them.
 *     cc cuda_runtime.c $(pkg-config --cflags --libs cprim) -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart */
#include <cprim/cprim.h>
#include <cuda_runtime_api.h>

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2, COLS = 100003, K = 3 };

static void check(cprim_status status) {
    if (status == CPRIM_OK) return;
    fprintf(stderr, "cprim: %s\n", cprim_last_error());
    exit(EXIT_FAILURE);
}

static void check_cuda(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    exit(EXIT_FAILURE);
}

int main() {
    /* Row r rises by one from item to item, and wraps round at column 1000 * (r + 1). */
    static float scores[ROWS][COLS];
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < COLS; col++) scores[row][col] = (float)((col + COLS - 1000 * (row + 1)) % COLS);

    cprim_context *context = nullptr;
    check(cprim_context_create(0, &context));

    int32_t best[ROWS][K];
    void *device_scores = nullptr, *device_best = nullptr;
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMalloc(&device_scores, sizeof scores));
    check_cuda(cudaMalloc(&device_best, sizeof best));

    check_cuda(cudaMemcpyAsync(device_scores, scores, sizeof scores, cudaMemcpyHostToDevice, stream));
    check(cprim_topk(
        context,
        &(cprim_topk_args){
            .in = device_scores, .rows = ROWS, .cols = COLS, .k = K, .indices = device_best, .stream = stream}));
    check_cuda(cudaMemcpyAsync(best, device_best, sizeof best, cudaMemcpyDeviceToHost, stream));
    check_cuda(cudaStreamSynchronize(stream));
    for (int row = 0; row < ROWS; row++) printf("row %d: %d %d %d\n", row, best[row][0], best[row][1], best[row][2]);

    check_cuda(cudaFree(device_scores));
    check_cuda(cudaFree(device_best));
    check_cuda(cudaStreamDestroy(stream));
    cprim_context_destroy(context);
    return EXIT_SUCCESS;
}
