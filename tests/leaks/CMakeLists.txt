add_executable(leaks_test leaks_test.c)
target_link_libraries(leaks_test PRIVATE test_support)

add_test(NAME leaks_cpu COMMAND leaks_test cpu 10000)
add_gpu_test(leaks leaks_test gpu 50000)

# These kernels cannot run, so every launch fails, after the call has taken its scratch memory.
add_emulated_test(leaks 90 ${CMAKE_COMMAND} -E env CPRIM_EMULATOR_SYNTAX_ONLY=1 CPRIM_CACHE_DIR=/dev/null/none
                  $<TARGET_FILE:leaks_test> gpu 10000)
