/* The parts of NVIDIA's driver and NVRTC interfaces that cprim calls, so that building needs no CUDA toolkit.
 * tests/nvidia_header_check.c compares them with NVIDIA's own headers. */
#ifndef CPRIM_CUDA_NVIDIA_H
#define CPRIM_CUDA_NVIDIA_H

#include <stddef.h>

/* X(cprim's name, NVIDIA's name, value) */
#define NVIDIA_CONSTANTS(X)                                                                                            \
    X(NV_SUCCESS, CUDA_SUCCESS, 0)                                                                                     \
    X(NV_INVALID_VALUE, CUDA_ERROR_INVALID_VALUE, 1)                                                                   \
    X(NV_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                   \
    X(NV_NOT_INITIALIZED, CUDA_ERROR_NOT_INITIALIZED, 3)                                                               \
    X(NV_INVALID_CONTEXT, CUDA_ERROR_INVALID_CONTEXT, 201)                                                             \
    X(NV_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    X(NV_RESIDENT_THREADS, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)                                     \
    X(NV_L2_BYTES, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                              \
    X(NV_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                                      \
    X(NV_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                                      \
    X(NV_MAX_SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                  \
    X(NV_HAS_POOLS, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                                                   \
    X(NV_FUNCTION_SHARED_BYTES, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                    \
    X(NV_FUNCTION_SHARED_PERCENT, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9)                               \
    X(NV_FUNCTION_LARGE_CLUSTERS, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)                             \
    X(NV_LAUNCH_CLUSTER_SIZE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                                                \
    X(NV_LAUNCH_OVERLAP, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)                                     \
    X(NV_POINTER_RANGE_START, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                                               \
    X(NV_POINTER_RANGE_BYTES, CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                                                     \
    X(NV_POINTER_MAPPING_START, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, 19)                                            \
    X(NV_POINTER_MAPPING_BYTES, CU_POINTER_ATTRIBUTE_MAPPING_SIZE, 18)                                                 \
    X(NV_POINTER_DEVICE_ADDRESS, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                                               \
    X(NV_POOL_RELEASE_THRESHOLD, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                 \
    X(NV_ALLOCATION_PINNED, CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                          \
    X(NV_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                              \
    X(NV_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING, 1)                                                               \
    X(NV_COMPILER_OUT_OF_MEMORY, NVRTC_ERROR_OUT_OF_MEMORY, 1)                                                         \
    X(NV_CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED, 2)

#define NVIDIA_ENUMERATOR(name, theirs, value) name = (value),
enum { NVIDIA_CONSTANTS(NVIDIA_ENUMERATOR) };

struct nv_launch_attribute {
    unsigned id;
    alignas(8) unsigned value[16];
};

struct nv_launch {
    unsigned grid[3], block[3], shared_bytes;
    struct CUstream_st *stream;
    struct nv_launch_attribute *attributes;
    unsigned attribute_count;
};

struct nv_pool_properties {
    unsigned allocation_type, handle_types, location_type;
    int device;
    void *reserved[9];
};

/* The header check defines these as NVIDIA's types, having compared the layouts. */
#ifndef NV_LAUNCH
#define NV_LAUNCH struct nv_launch
#define NV_POOL_PROPERTIES struct nv_pool_properties
#endif

typedef unsigned nv_result; /* NVIDIA's enumerations are all unsigned */
typedef unsigned long long nv_address;
typedef struct CUctx_st *nv_context;
typedef struct CUmod_st *nv_module;
typedef struct CUfunc_st *nv_function;
typedef struct CUstream_st *nv_stream;
typedef struct CUevent_st *nv_event;
typedef struct CUgraph_st *nv_graph;
typedef struct CUgraphExec_st *nv_executable;
typedef struct CUmemPoolHandle_st *nv_pool;
typedef struct _nvrtcProgram *nv_program; /* NOLINT(bugprone-reserved-identifier): NVIDIA's name */

/* clang-format off */
#define DRIVER_CALLS(X) \
    X(cuInit, (unsigned flags)) \
    X(cuDriverGetVersion, (int *version)) \
    X(cuGetErrorString, (nv_result result, const char **text)) \
    X(cuDeviceGetCount, (int *count)) \
    X(cuDeviceGet, (int *device, int ordinal)) \
    X(cuDeviceGetName, (char *name, int size, int device)) \
    X(cuDeviceGetAttribute, (int *value, unsigned attribute, int device)) \
    X(cuDeviceTotalMem_v2, (size_t *bytes, int device)) \
    X(cuDevicePrimaryCtxRetain, (nv_context *context, int device)) \
    X(cuDevicePrimaryCtxRelease_v2, (int device)) \
    X(cuCtxGetCurrent, (nv_context *context)) \
    X(cuCtxSetCurrent, (nv_context context)) \
    X(cuCtxSynchronize, ()) \
    X(cuThreadExchangeStreamCaptureMode, (unsigned *mode)) \
    X(cuModuleLoadData, (nv_module *module, const void *image)) \
    X(cuModuleUnload, (nv_module module)) \
    X(cuModuleGetFunction, (nv_function *function, nv_module module, const char *name)) \
    X(cuFuncSetAttribute, (nv_function function, unsigned attribute, int value)) \
    X(cuOccupancyMaxActiveClusters, (int *clusters, nv_function function, const NV_LAUNCH *launch)) \
    X(cuLaunchKernelEx, (const NV_LAUNCH *launch, nv_function function, void **parameters, void **extra)) \
    X(cuPointerGetAttributes, (unsigned count, unsigned *attributes, void **values, nv_address address)) \
    X(cuMemAlloc_v2, (nv_address *address, size_t bytes)) \
    X(cuMemFree_v2, (nv_address address)) \
    X(cuMemcpyAsync, (nv_address destination, nv_address source, size_t bytes, nv_stream stream)) \
    X(cuMemsetD8Async, (nv_address destination, unsigned char value, size_t bytes, nv_stream stream)) \
    X(cuStreamCreate, (nv_stream *stream, unsigned flags)) \
    X(cuStreamDestroy_v2, (nv_stream stream)) \
    X(cuStreamIsCapturing, (nv_stream stream, unsigned *status)) \
    X(cuStreamSynchronize, (nv_stream stream)) \
    X(cuMemPoolCreate, (nv_pool *pool, const NV_POOL_PROPERTIES *properties)) \
    X(cuMemPoolSetAttribute, (nv_pool pool, unsigned attribute, void *value)) \
    X(cuMemPoolDestroy, (nv_pool pool)) \
    X(cuMemAllocFromPoolAsync, (nv_address *address, size_t bytes, nv_pool pool, nv_stream stream)) \
    X(cuMemFreeAsync, (nv_address address, nv_stream stream))

/* Only the tuner makes these. */
#define TIMING_CALLS(X) \
    X(cuStreamBeginCapture_v2, (nv_stream stream, unsigned mode)) \
    X(cuStreamEndCapture, (nv_stream stream, nv_graph *graph)) \
    X(cuGraphInstantiateWithFlags, (nv_executable *executable, nv_graph graph, unsigned long long flags)) \
    X(cuGraphLaunch, (nv_executable executable, nv_stream stream)) \
    X(cuGraphDestroy, (nv_graph graph)) \
    X(cuGraphExecDestroy, (nv_executable executable)) \
    X(cuEventCreate, (nv_event *event, unsigned flags)) \
    X(cuEventRecord, (nv_event event, nv_stream stream)) \
    X(cuEventElapsedTime, (float *milliseconds, nv_event start, nv_event end))

#define NVRTC_CALLS(X) \
    X(nvrtcVersion, (int *major, int *minor)) \
    X(nvrtcGetNumSupportedArchs, (int *count)) \
    X(nvrtcGetSupportedArchs, (int *architectures)) \
    X(nvrtcCreateProgram, (nv_program *program, const char *source, const char *name, int header_count, \
                           const char *const *headers, const char *const *header_names)) \
    X(nvrtcDestroyProgram, (nv_program *program)) \
    X(nvrtcCompileProgram, (nv_program program, int option_count, const char *const *options)) \
    X(nvrtcGetProgramLogSize, (nv_program program, size_t *size)) \
    X(nvrtcGetProgramLog, (nv_program program, char *log)) \
    X(nvrtcGetCUBINSize, (nv_program program, size_t *size)) \
    X(nvrtcGetCUBIN, (nv_program program, char *cubin))
/* clang-format on */

#define NVIDIA_POINTER(name, parameters) nv_result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */

struct driver {
    DRIVER_CALLS(NVIDIA_POINTER)
};

struct nvrtc {
    NVRTC_CALLS(NVIDIA_POINTER)
};

#endif
