// CUB's sorts and merge behind a C call, for bench/sort.py. Counts are 32-bit, which is CUB's fastest form.
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include <cstdint>

// Mirrored by Call in bench/sort.py.
struct call {
    const void *keys;
    void *sorted_keys;
    const uint32_t *values; // or null
    uint32_t *sorted_values;
    const int *offsets; // or null
    void *scratch;      // null asks for scratch_bytes
    size_t scratch_bytes;
    cudaStream_t stream;
    int count, segments;
    enum { U16, U32, F32, U64 } type;
    enum { SORT, MERGE_HALVES, MERGE_SORT } algorithm;
};

template <class T> static cudaError_t radix_sort(call &c) {
    const T *const keys = static_cast<const T *>(c.keys);
    T *const sorted = static_cast<T *>(c.sorted_keys);
    if constexpr (sizeof(T) == 4)
        if (c.values)
            return cub::DeviceRadixSort::SortPairs(c.scratch, c.scratch_bytes, keys, sorted, c.values, c.sorted_values,
                                                   c.count, 0, 32, c.stream);
    if (c.values) return cudaErrorNotSupported;
    return cub::DeviceRadixSort::SortKeys(c.scratch, c.scratch_bytes, keys, sorted, c.count, 0, 8 * sizeof(T),
                                          c.stream);
}

static cudaError_t other_than_radix_sort(call &c) {
    if (c.type != call::U32 || c.values) return cudaErrorNotSupported;
    const uint32_t *const keys = static_cast<const uint32_t *>(c.keys);
    uint32_t *const sorted = static_cast<uint32_t *>(c.sorted_keys);
    const cuda::std::less<uint32_t> less;
    const int half = c.count / 2;
    if (c.algorithm == call::MERGE_HALVES)
        return cub::DeviceMerge::MergeKeys(c.scratch, c.scratch_bytes, keys, half, keys + half, c.count - half, sorted,
                                           less, c.stream);
    if (c.algorithm == call::MERGE_SORT)
        return cub::DeviceMergeSort::StableSortKeysCopy(c.scratch, c.scratch_bytes, keys, sorted, c.count, less,
                                                        c.stream);
    return cub::DeviceSegmentedSort::SortKeys(c.scratch, c.scratch_bytes, keys, sorted, c.count, c.segments, c.offsets,
                                              c.offsets + 1, c.stream);
}

extern "C" __attribute__((visibility("default"))) int cub_sort(call *c) {
    if (c->offsets || c->algorithm != call::SORT) return other_than_radix_sort(*c);
    if (c->type == call::U16) return radix_sort<uint16_t>(*c);
    if (c->type == call::U32) return radix_sort<uint32_t>(*c);
    return c->type == call::F32 ? radix_sort<float>(*c) : radix_sort<uint64_t>(*c);
}
