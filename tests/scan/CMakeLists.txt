add_library(scan_cases STATIC check_case.c oracle.c variants.c)
target_link_libraries(scan_cases PUBLIC test_support)
foreach(name arguments cases compile huge repeat)
    add_executable(scan_${name}_test ${name}_test.c)
    target_link_libraries(scan_${name}_test PRIVATE scan_cases)
endforeach()

add_host_test(scan_arguments scan_arguments_test cpu)
add_host_test(scan_cases scan_cases_test cpu 72 150000)
add_host_test(scan_long_segments scan_cases_test cpu 2 1200000)
add_host_test(scan_repeat scan_repeat_test cpu 3)

add_gpu_test(scan_arguments scan_arguments_test gpu)
add_gpu_test(scan_cases scan_cases_test gpu 120 300000)
add_gpu_test(scan_large scan_cases_test large 120 1000000 1000)
add_gpu_test(scan_deep scan_cases_test deep 36 300000 2000)
add_gpu_test(scan_users scan_cases_test users 24 100000)
add_gpu_test(scan_repeat scan_repeat_test gpu 10000)
add_gpu_test(scan_huge scan_huge_test gpu)

add_emulated_test(scan_arguments 90 scan_arguments_test gpu)
add_emulated_test(scan_cases 75 scan_cases_test gpu 18 20000)
add_emulated_test(scan_large 90 scan_cases_test large 30 40000 1000)
add_emulated_test(scan_deep 90 scan_cases_test deep 12 90000 2000)
add_emulated_test(scan_users 90 scan_cases_test users 10 12000 24)
add_emulated_test(scan_user_chunks 90 scan_cases_test users 1 12000 43) # long segments, in two launches
add_emulated_test(scan_repeat 90 scan_repeat_test gpu 2 100000)
add_compile_tests(scan scan_compile_test 6)

set(macros ITEMS=12 OPERATOR=0 IN_BYTES=2 IN_FORMAT=0x7c00 SIGNED=1 VALUE_BYTES=4 VALUE_FORMAT=0x7f800000
           OUT_BYTES=2 STRUCT_UNIT=0 CLUSTERED=1 IN_SHARED=0)
lint_kernel(cuda/kernels/clear.c)
lint_kernel(reduce/kernels/whole.c ${macros} ROUNDS=1 ANY_ORDER=0 ONE_LAUNCH=0 DEPTH=1)
lint_kernel(./reduce/kernels/whole.c ${macros} ROUNDS=1 ANY_ORDER=1 ONE_LAUNCH=1 DEPTH=3)
lint_kernel(reduce/kernels/segments.c ${macros} ROUNDS=1 OFFSET_BYTES=4 OFFSETS_AHEAD=128)
lint_kernel(reduce/kernels/few_segments.c ITEMS=1 ROUNDS=1 OPERATOR=0 IN_BYTES=4 IN_FORMAT=0 SIGNED=0 VALUE_BYTES=4 VALUE_FORMAT=0
            OUT_BYTES=4 STRUCT_UNIT=0 CLUSTERED=0 IN_SHARED=0 ANY_ORDER=1 ONE_LAUNCH=0 DEPTH=1 OFFSET_BYTES=8)
lint_kernel(scan/kernels/scan.c ${macros} ROUNDS=2 EXCLUSIVE=1)
lint_kernel(runs/kernels/reduce_by_key.c ${macros} ROUNDS=2 KEY_BYTES=2 KEY_FORMAT=0)
lint_kernel(runs/kernels/lengths.c ITEMS=12 ROUNDS=2 OPERATOR=3 IN_BYTES=8 IN_FORMAT=0 SIGNED=0 VALUE_BYTES=8 VALUE_FORMAT=0
            OUT_BYTES=8 STRUCT_UNIT=0 CLUSTERED=1 IN_SHARED=0 KEY_BYTES=4 KEY_FORMAT=0x7f800000 INDEX_BYTES=4 NON_TRIVIAL=0 DENSE_PERCENT=25)
set(macros ITEMS=3 ROUNDS=1 OPERATOR=9 IN_BYTES=35 VALUE_BYTES=35 OUT_BYTES=35 STRUCT_UNIT=1 CLUSTERED=0 IN_SHARED=1)
lint_kernel(reduce/kernels/structs.c ${macros} OFFSET_BYTES=4)
lint_kernel(./scan/kernels/scan.c ${macros} EXCLUSIVE=1)
lint_kernel(./runs/kernels/reduce_by_key.c ${macros} KEY_BYTES=2 KEY_FORMAT=0)
foreach(kernel reduce_kernels_structs __scan_kernels_scan __runs_kernels_reduce_by_key) # the program's text defines user_function
    target_compile_options(lint_${kernel}_c PRIVATE "SHELL:-include simt/user.h" -Wno-undefined-internal)
endforeach()

add_executable(example_scan ${PROJECT_SOURCE_DIR}/examples/scan.c)
target_link_libraries(example_scan PRIVATE cprim)
add_test(NAME example_scan COMMAND example_scan)
add_emulated_test(example_scan 80 example_scan)
set_tests_properties(example_scan emulated_sm80_example_scan PROPERTIES PASS_REGULAR_EXPRESSION "day 5: 4, 19 so far.best: day 2")
