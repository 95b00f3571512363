add_executable(copy_test copy_test.c)
add_executable(copy_arguments_test arguments_test.c)
foreach(program copy_test copy_arguments_test)
    target_link_libraries(${program} PRIVATE test_support)
endforeach()

add_host_test(copy_arguments copy_arguments_test cpu)
add_host_test(copy_cpu copy_test cpu 3000000)
add_gpu_test(copy_arguments copy_arguments_test gpu)
add_gpu_test(copy copy_test gpu 40000000)
add_emulated_test(copy_arguments 90 copy_arguments_test gpu)
add_emulated_test(copy 90 copy_test gpu 600000)

lint_kernel(copy/kernels/copy.c MODE=0 HAS_LIST=0 LOADS=4 LOOSE_LOADS=8 MIN_SHARE=4096
            END_SHARE=16384 MAX_SHARE=32768 TAPER=2)
lint_kernel(copy/kernels/measure.c TILE=256)
