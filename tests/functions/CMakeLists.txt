add_executable(halves_test halves_test.c)
target_link_libraries(halves_test PRIVATE test_support)
add_host_test(halves halves_test)
