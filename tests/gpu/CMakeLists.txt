find_package(OpenMP REQUIRED COMPONENTS C)
add_library(gpu_calls STATIC calls.c)
target_include_directories(gpu_calls PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gpu_calls PUBLIC topk_cases cprim_static OpenMP::OpenMP_C)

add_executable(topk_gpu_test topk_test.c)
target_link_libraries(topk_gpu_test PRIVATE gpu_calls)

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

add_gpu_test(topk_paths topk_gpu_test paths 16 40)
add_gpu_test(topk_policies topk_gpu_test policies 4 16)
add_gpu_test(topk_crossovers topk_gpu_test crossovers 2 6)
add_emulated_test(topk_paths 90 topk_gpu_test paths 6 40)
add_emulated_test(topk_paths 75 topk_gpu_test paths 2 30 100)
add_emulated_test(topk_policies 90 topk_gpu_test policies 1 10)
add_emulated_test(topk_crossovers 75 topk_gpu_test crossovers 1 3)
