// CUB's top-k behind a C call, for bench/topk.py. CUB gets its cheapest contract: no determinism, any tie-break, and
// compile-time bounds close to the real sizes, by which it picks its kernels.
#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

namespace execution = cuda::execution;

// Mirrored by Call in bench/native_peers.py.
struct call {
    const void *in;
    void *values;
    int *indices;
    const int *lengths; // one per row, or null
    void *scratch;      // null asks for scratch_bytes
    size_t scratch_bytes;
    cudaStream_t stream;
    int64_t rows, cols, k;
    enum { F32, F16, BF16 } type;
    bool sorted, whole_device;
};

constexpr int LONGEST_ROW = 1 << 21; // DeviceBatchedTopK's limit
constexpr int SMALL_K = 128, LARGE_K = 2048;

template <class T> static auto rows_of(T *first, int64_t stride) {
    return cuda::make_strided_iterator(cuda::make_counting_iterator(first), stride);
}

template <class Ordering> static auto environment(const call &c, Ordering ordering) {
    return cuda::std::execution::env{
        cuda::stream_ref{c.stream},
        execution::require(execution::determinism::not_guaranteed, execution::tie_break::unspecified, ordering)};
}

template <int MAX> static auto at_most(int64_t value) {
    return cuda::args::immediate{static_cast<int>(value), cuda::args::bounds<1, MAX>()};
}

template <class T, class Sizes, class K, class Ordering>
static cudaError_t batched(call &c, Sizes sizes, K k, Ordering ordering) {
    return cub::DeviceBatchedTopK::MaxPairs(
        c.scratch, c.scratch_bytes, rows_of(static_cast<const T *>(c.in), c.cols),
        rows_of(static_cast<T *>(c.values), c.k), cuda::make_constant_iterator(cuda::make_counting_iterator(0)),
        rows_of(c.indices, c.k), sizes, k, cuda::args::immediate{c.rows}, environment(c, ordering));
}

// Takes the first of the bounds that holds a row.
template <class T, int MAX_K, int MAX_COLS, int... WIDER, class Ordering>
static cudaError_t dense(call &c, Ordering ordering) {
    if (c.cols <= MAX_COLS) return batched<T>(c, at_most<MAX_COLS>(c.cols), at_most<MAX_K>(c.k), ordering);
    if constexpr (sizeof...(WIDER) > 0) return dense<T, MAX_K, WIDER...>(c, ordering);
    return cudaErrorNotSupported;
}

template <class T> static cudaError_t select_rows(call &c) {
    const auto sorted = execution::output_ordering::sorted;
    const auto unsorted = execution::output_ordering::unsorted;
    if (c.whole_device) {
        if (c.rows != 1 || c.sorted || c.lengths || c.cols > INT32_MAX) return cudaErrorNotSupported;
        return cub::DeviceTopK::MaxPairs(c.scratch, c.scratch_bytes, static_cast<const T *>(c.in),
                                         static_cast<T *>(c.values), cuda::make_counting_iterator(0), c.indices,
                                         static_cast<int>(c.cols), static_cast<int>(c.k), environment(c, unsorted));
    }
    if (c.lengths) {
        if (c.sorted || c.cols > LONGEST_ROW) return cudaErrorNotSupported;
        const cuda::args::deferred_sequence sizes{c.lengths, cuda::args::bounds<0, LONGEST_ROW>(),
                                                  cuda::args::bounds(0, static_cast<int>(c.cols))};
        return batched<T>(c, sizes, at_most<LONGEST_ROW>(c.k), unsorted);
    }
    if (!c.sorted) return dense<T, LONGEST_ROW, 256, 512, 1024, 2048, 4096, 8192, LONGEST_ROW>(c, unsorted);
    if (c.k <= SMALL_K) return dense<T, SMALL_K, 256, 1024, 4096, LONGEST_ROW>(c, sorted);
    return c.k <= LARGE_K ? dense<T, LARGE_K, 4096, LONGEST_ROW>(c, sorted) : cudaErrorNotSupported;
}

extern "C" __attribute__((visibility("default"))) int cub_topk(call *c) {
    if (c->type == call::F32) return select_rows<float>(*c);
    return c->type == call::F16 ? select_rows<__half>(*c) : select_rows<__nv_bfloat16>(*c);
}

extern "C" __attribute__((visibility("default"))) int cub_version() { return CUB_VERSION; }
