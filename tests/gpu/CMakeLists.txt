foreach(name topk compile huge system)
    add_executable(${name}_gpu_test ${name}_test.c)
    target_link_libraries(${name}_gpu_test PRIVATE topk_cases)
endforeach()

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

add_compile_tests(topk compile_gpu_test 1)

set(variant ITEM_BYTES=4 FORMAT=0x7f800000 SIGNED=1 SMALLEST=0 MAGNITUDE=0 OUTPUT=0 TOPK_PLAIN=0 PAGED=0 WIDE_INDICES=0 FOR_SORT=0)
foreach(kernel count order radix)
    lint_kernel(topk/kernels/${kernel}.c ${variant} STRIDED=0 ID_BYTES=0 LOADS=4 COUNT_BYTES=8)
endforeach()
set(policy STAGE=0 MAX_GROUPS=4 MAX_K=256 CAPACITY=2048 EDGE=128 DENSE=1 PREFETCH=1 HELD=16 DIGIT_BITS=10)
lint_kernel(topk/kernels/filter.c ${variant} ${policy} STRIDED=0 ID_BYTES=4 LOADS=4 ONE_TILE=0 TEAM=256 CLUSTERED=1 BUNDLED=0 GIANTS=1)
lint_kernel(topk/kernels/direct.c ${variant} ${policy} STRIDED=1 ID_BYTES=0 LOADS=0 ONE_TILE=1 TEAM=32 CLUSTERED=0 BUNDLED=1 GIANTS=0)
list(TRANSFORM variant REPLACE OUTPUT=0 OUTPUT=1)
list(TRANSFORM policy REPLACE STAGE=0 STAGE=4)
lint_kernel(topk/kernels/direct.c ${variant} ${policy} STRIDED=0 ID_BYTES=4 LOADS=0 ONE_TILE=1 TEAM=256 CLUSTERED=1 BUNDLED=0 GIANTS=0)
