// CUB's reductions, scans and runs behind C calls. Each returns a cudaError_t, or -1 for types that it lacks.
// As in CUB, a null `scratch` asks for its size.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include <cstdint>
#include <cstring>

#define EXPORT extern "C" __attribute__((visibility("default")))

struct call {
    const char *key_type, *value_type; // "i8", "f32" and so on
    const void *keys, *values;
    const int *offsets;
    void *out[2];
    int *run_count;
    int count, segments;
    void *scratch;
    size_t scratch_bytes;
    cudaStream_t stream;
};

namespace {

template <typename Run> int with_integer(const char *type, Run run) {
    if (!strcmp(type, "i8")) return run(int8_t{});
    if (!strcmp(type, "i16")) return run(int16_t{});
    if (!strcmp(type, "i32")) return run(int32_t{});
    if (!strcmp(type, "i64")) return run(int64_t{});
    if (!strcmp(type, "i128")) return run(__int128{});
    return -1;
}

template <typename Run> int with_number(const char *type, Run run) {
    if (!strcmp(type, "f32")) return run(float{});
    if (!strcmp(type, "f64")) return run(double{});
    return with_integer(type, run);
}

template <typename Run> int with_common_number(const char *type, Run run) {
    if (!strcmp(type, "u8")) return run(uint8_t{});
    if (!strcmp(type, "u32")) return run(uint32_t{});
    if (!strcmp(type, "f32")) return run(float{});
    if (!strcmp(type, "f64")) return run(double{});
    return -1;
}

} // namespace

EXPORT int cub_reduce_by_key(call *c) {
    return with_integer(c->key_type, [c](auto key) {
        return with_number(c->value_type, [c](auto value) -> int {
            using Key = decltype(key);
            using Value = decltype(value);
            return cub::DeviceReduce::ReduceByKey(c->scratch, c->scratch_bytes, (const Key *)c->keys, (Key *)c->out[0],
                                                  (const Value *)c->values, (Value *)c->out[1], c->run_count,
                                                  cuda::std::plus<Value>{}, c->count, c->stream);
        });
    });
}

EXPORT int cub_run_length_encode(call *c) {
    return with_integer(c->key_type, [c](auto key) -> int {
        using Key = decltype(key);
        return cub::DeviceRunLengthEncode::Encode(c->scratch, c->scratch_bytes, (const Key *)c->keys, (Key *)c->out[0],
                                                  (int *)c->out[1], c->run_count, c->count, c->stream);
    });
}

EXPORT int cub_non_trivial_runs(call *c) {
    return with_integer(c->key_type, [c](auto key) -> int {
        return cub::DeviceRunLengthEncode::NonTrivialRuns(c->scratch, c->scratch_bytes, (const decltype(key) *)c->keys,
                                                          (int *)c->out[0], (int *)c->out[1], c->run_count, c->count,
                                                          c->stream);
    });
}

EXPORT int cub_reduce(call *c) {
    return with_common_number(c->value_type, [c](auto value) -> int {
        using Value = decltype(value);
        return cub::DeviceReduce::Sum(c->scratch, c->scratch_bytes, (const Value *)c->values, (Value *)c->out[0],
                                      c->count, c->stream);
    });
}

EXPORT int cub_argmax(call *c) {
    if (strcmp(c->value_type, "f32")) return -1;
    return cub::DeviceReduce::ArgMax(c->scratch, c->scratch_bytes, (const float *)c->values, (float *)c->out[0],
                                     (int *)c->out[1], c->count, c->stream);
}

EXPORT int cub_segmented_reduce(call *c) {
    if (strcmp(c->value_type, "u32")) return -1;
    return cub::DeviceSegmentedReduce::Sum(c->scratch, c->scratch_bytes, (const uint32_t *)c->values,
                                           (uint32_t *)c->out[0], c->segments, c->offsets, c->offsets + 1, c->stream);
}

EXPORT int cub_scan(call *c) {
    return with_common_number(c->value_type, [c](auto value) -> int {
        using Value = decltype(value);
        return cub::DeviceScan::InclusiveSum(c->scratch, c->scratch_bytes, (const Value *)c->values, (Value *)c->out[0],
                                             c->count, c->stream);
    });
}
