// CUB's transform, adjacent difference and batched copy behind C calls, for bench/map.py. A null `scratch` asks for
// `scratch_bytes`.
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_transform.cuh>

#include <cstdint>

#define EXPORTED extern "C" __attribute__((visibility("default")))

template <class T> static int add(const void *a, const void *b, void *out, int64_t count, cudaStream_t stream) {
    const auto inputs = cuda::std::make_tuple(static_cast<const T *>(a), static_cast<const T *>(b));
    return cub::DeviceTransform::Transform(inputs, static_cast<T *>(out), count, cuda::std::plus<T>{}, stream);
}

// Of u8 or f32.
EXPORTED int cub_add(const void *a, const void *b, void *out, int64_t count, int item_bytes, cudaStream_t stream) {
    return (item_bytes == 1 ? add<uint8_t> : add<float>)(a, b, out, count, stream);
}

template <class T>
static int subtract(void *scratch, size_t &scratch_bytes, const void *in, void *out, int count, cudaStream_t stream) {
    using device = cub::DeviceAdjacentDifference;
    const cuda::std::minus<T> minus;
    if (in == out) return device::SubtractLeft(scratch, scratch_bytes, static_cast<T *>(out), count, minus, stream);
    return device::SubtractLeftCopy(scratch, scratch_bytes, static_cast<const T *>(in), static_cast<T *>(out), count,
                                    minus, stream);
}

// Of u8 or u32.
EXPORTED int cub_difference(void *scratch, size_t *scratch_bytes, const void *in, void *out, int count, int item_bytes,
                            cudaStream_t stream) {
    return (item_bytes == 1 ? subtract<uint8_t> : subtract<uint32_t>)(scratch, *scratch_bytes, in, out, count, stream);
}

EXPORTED int cub_copy(void *scratch, size_t *scratch_bytes, void *const *sources, void *const *destinations,
                      const uint32_t *sizes, int64_t count, cudaStream_t stream) {
    return cub::DeviceMemcpy::Batched(scratch, *scratch_bytes, sources, destinations, sizes, count, stream);
}
