# The command itself is run by the pytest files beside this.
add_executable(npy_fuzz_test npy_fuzz_test.c ${PROJECT_SOURCE_DIR}/cli/npy.c ${PROJECT_SOURCE_DIR}/cli/npy_header.c)
target_include_directories(npy_fuzz_test PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(npy_fuzz_test PRIVATE test_support)
target_link_options(npy_fuzz_test PRIVATE LINKER:--wrap=realloc,--wrap=free)
add_host_test(npy_fuzz npy_fuzz_test 30000)
