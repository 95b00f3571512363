// A kernel that only reads its input: the least time that any top-k can take.
#include <algorithm>
#include <cstdint>

constexpr int THREADS = 256, LOADS = 4;

__global__ void __launch_bounds__(THREADS) read_all(const uint4 *in, size_t count, unsigned *sink) {
    const size_t first = static_cast<size_t>(blockIdx.x) * THREADS * LOADS + threadIdx.x;
    unsigned seen = 0;
#pragma unroll
    for (size_t load = 0; load < LOADS; load++) {
        const size_t at = first + load * THREADS;
        const uint4 bits = at < count ? __ldg(in + at) : uint4{};
        seen ^= bits.x ^ bits.y ^ bits.z ^ bits.w;
    }
    if (seen == 0x9e3779b9) *sink = seen; // almost never, but the loads must stay
}

// `in` is aligned to 16 bytes.
extern "C" __attribute__((visibility("default"))) int read_floor(const void *in, size_t bytes, unsigned *sink,
                                                                 cudaStream_t stream) {
    const size_t count = bytes / sizeof(uint4);
    const size_t blocks = std::max<size_t>(1, (count + THREADS * LOADS - 1) / (THREADS * LOADS));
    read_all<<<blocks, THREADS, 0, stream>>>(static_cast<const uint4 *>(in), count, sink);
    return cudaGetLastError();
}
