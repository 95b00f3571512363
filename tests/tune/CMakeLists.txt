foreach(name rewrite rows search)
    add_executable(tune_${name}_test ${name}_test.c)
    target_link_libraries(tune_${name}_test PRIVATE cprim_tuner test_support)
endforeach()

# The C compiler checks the kernels' assertions in a tenth of NVRTC's time. `ctest -C thorough` adds NVRTC.
foreach(architecture 75 80 90)
    add_emulated_test(rows ${architecture} ${CMAKE_COMMAND} -E env CPRIM_EMULATOR_SYNTAX_ONLY=1
                      CPRIM_CACHE_DIR=/dev/null/none $<TARGET_FILE:tune_rows_test>)
endforeach()
add_compile_tests(rows tune_rows_test CONFIGURATIONS thorough)

add_gpu_test(rows cprim_cli tune --check)
set_tests_properties(gpu_rows PROPERTIES SKIP_REGULAR_EXPRESSION "no NVIDIA driver was found;driver did not start")
