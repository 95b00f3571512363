add_executable(halves_test halves_test.c)
target_link_libraries(halves_test PRIVATE test_support)
add_host_test(halves halves_test)

# With the real NVRTC, whose messages it reads.
add_executable(source_test source_test.c)
target_link_libraries(source_test PRIVATE test_support)
add_test(NAME user_source COMMAND source_test)
set(environment LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/emulator/driver_only CPRIM_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
set_tests_properties(user_source PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
