/* Compares src/cuda/nvidia.h with NVIDIA's own headers. A difference stops the build. */
#include <stdio.h>

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>

#define NV_LAUNCH CUlaunchConfig
#define NV_POOL_PROPERTIES CUmemPoolProps
#include "cuda/nvidia.h"

#define SAME_VALUE(ours, theirs, value) static_assert((int)(ours) == (int)(theirs), #theirs " differs");
NVIDIA_CONSTANTS(SAME_VALUE)
SAME_VALUE(NV_SUCCESS, NVRTC_SUCCESS, 0)

#define SAME_SIZE(ours, theirs)                                                                                        \
    static_assert(sizeof(ours) == sizeof(theirs) && alignof(ours) == alignof(theirs), #theirs " differs")
#define SAME_MEMBER(ours, our_member, theirs, their_member)                                                            \
    static_assert(offsetof(ours, our_member) == offsetof(theirs, their_member) &&                                      \
                      sizeof(typeof(((ours *)0)->our_member)) == sizeof(typeof(((theirs *)0)->their_member)),          \
                  #theirs "." #their_member " differs")

SAME_SIZE(struct nv_launch_attribute, CUlaunchAttribute);
SAME_MEMBER(struct nv_launch_attribute, id, CUlaunchAttribute, id);
SAME_MEMBER(struct nv_launch_attribute, value[0], CUlaunchAttribute, value.clusterDim.x);
SAME_MEMBER(struct nv_launch_attribute, value[1], CUlaunchAttribute, value.clusterDim.y);
SAME_MEMBER(struct nv_launch_attribute, value[2], CUlaunchAttribute, value.clusterDim.z);

SAME_SIZE(struct nv_launch, CUlaunchConfig);
SAME_MEMBER(struct nv_launch, grid[0], CUlaunchConfig, gridDimX);
SAME_MEMBER(struct nv_launch, grid[1], CUlaunchConfig, gridDimY);
SAME_MEMBER(struct nv_launch, grid[2], CUlaunchConfig, gridDimZ);
SAME_MEMBER(struct nv_launch, block[0], CUlaunchConfig, blockDimX);
SAME_MEMBER(struct nv_launch, block[1], CUlaunchConfig, blockDimY);
SAME_MEMBER(struct nv_launch, block[2], CUlaunchConfig, blockDimZ);
SAME_MEMBER(struct nv_launch, shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_MEMBER(struct nv_launch, stream, CUlaunchConfig, hStream);
SAME_MEMBER(struct nv_launch, attributes, CUlaunchConfig, attrs);
SAME_MEMBER(struct nv_launch, attribute_count, CUlaunchConfig, numAttrs);

SAME_SIZE(struct nv_pool_properties, CUmemPoolProps);
SAME_MEMBER(struct nv_pool_properties, allocation_type, CUmemPoolProps, allocType);
SAME_MEMBER(struct nv_pool_properties, handle_types, CUmemPoolProps, handleTypes);
SAME_MEMBER(struct nv_pool_properties, location_type, CUmemPoolProps, location.type);
SAME_MEMBER(struct nv_pool_properties, device, CUmemPoolProps, location.id);

/* cuda.h renames a call whose meaning has changed, such as cuMemAlloc to cuMemAlloc_v2. dlsym needs the new name. */
#define TEXT_OF(name) #name
#define SAME_CALL(name, parameters)                                                                                    \
    static_assert(sizeof #name == sizeof TEXT_OF(name), #name " has a newer name");                                    \
    static_assert(__builtin_types_compatible_p(typeof(name), nv_result parameters), #name " differs");
DRIVER_CALLS(SAME_CALL)
NVRTC_CALLS(SAME_CALL)
#undef cuEventElapsedTime /* CUDA 12 lacks its newer name, and every driver has the old one */
CUresult cuEventElapsedTime(float *, CUevent, CUevent);
TIMING_CALLS(SAME_CALL)

int main() { printf("src/cuda/nvidia.h agrees with the headers of CUDA %d\n", CUDA_VERSION); }
#else
int main() { puts("skipped: cuda.h or nvrtc.h was not found; set CUDA_HOME"); }
#endif
