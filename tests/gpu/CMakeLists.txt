find_package(OpenMP REQUIRED COMPONENTS C)
add_library(gpu_calls STATIC calls.c)
target_include_directories(gpu_calls PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gpu_calls PUBLIC topk_cases cprim_static OpenMP::OpenMP_C)

foreach(name topk compile huge system)
    add_executable(${name}_gpu_test ${name}_test.c)
    target_link_libraries(${name}_gpu_test PRIVATE gpu_calls)
endforeach()

function(add_gpu_test name)
    add_test(NAME gpu_${name} COMMAND ${ARGN})
    set_tests_properties(gpu_${name} PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON
                                                ENVIRONMENT CPRIM_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
endfunction()

function(add_emulated_test name architecture)
    add_test(NAME emulated_sm${architecture}_${name} COMMAND ${ARGN})
    set(emulator ${PROJECT_BINARY_DIR}/emulator)
    set(environment LD_LIBRARY_PATH=${emulator} CPRIM_NVRTC=${emulator}/libnvrtc.so.13 CPRIM_CACHE_DIR=${emulator}/cache
                    CPRIM_EMULATOR_ARCHITECTURE=${architecture} OMP_NUM_THREADS=1)
    set_tests_properties(emulated_sm${architecture}_${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

add_gpu_test(topk_paths topk_gpu_test paths 12 32)
add_gpu_test(topk_policies topk_gpu_test policies 3 10)
add_gpu_test(topk_crossovers topk_gpu_test crossovers 1 1)
add_gpu_test(huge huge_gpu_test)
add_gpu_test(system system_gpu_test)

add_emulated_test(topk_paths 90 topk_gpu_test paths 5 30)
add_emulated_test(topk_paths 75 topk_gpu_test paths 2 20 100)
add_emulated_test(topk_policies 90 topk_gpu_test policies 1 6)
add_emulated_test(topk_crossovers 75 topk_gpu_test crossovers 1 1)

add_emulated_test(assertions 90 ${CMAKE_COMMAND} -E env CPRIM_EMULATOR_SYNTAX_ONLY=1 CPRIM_CACHE_DIR=/dev/null/none
                  $<TARGET_FILE:compile_gpu_test> 15)

# The real NVRTC, for the GPU that the stand-in driver claims to be.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/emulator/driver_only)
file(CREATE_LINK ../libcuda.so.1 ${PROJECT_BINARY_DIR}/emulator/driver_only/libcuda.so.1 SYMBOLIC)
foreach(architecture 75 80 90 100 120)
    add_test(NAME compile_sm${architecture} COMMAND compile_gpu_test 1)
    set(environment LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/emulator/driver_only CPRIM_CACHE_DIR=${PROJECT_BINARY_DIR}/cache
                    CPRIM_EMULATOR_ARCHITECTURE=${architecture})
    set_tests_properties(compile_sm${architecture} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()

# Only for the compile database, so that the linter sees the kernels.
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/topk/kernels/*.c)
add_library(kernels_for_lint OBJECT EXCLUDE_FROM_ALL ${kernels})
target_include_directories(kernels_for_lint PRIVATE ../emulator ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(kernels_for_lint PRIVATE
    ARCHITECTURE=90 THREADS=256 SHARED_BYTES=99999 ITEM_BYTES=4 FORMAT=0x7f800000 SIGNED=1 SMALLEST=0 MAGNITUDE=0
    OUTPUT=0 TOPK_PLAIN=0 STRIDED=0 HAS_IDS=0 WIDE_INDICES=0 LOADS=4 RUN=2048)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/topk/kernels/filter.c PROPERTIES COMPILE_DEFINITIONS
    "STAGE=0;TEAM=256;CLUSTERED=1;MAX_GROUPS=4;MAX_K=512;CAPACITY=2048;EDGE=128;ONE_TILE=0;DENSE=1;PREFETCH=1")
