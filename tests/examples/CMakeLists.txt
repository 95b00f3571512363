# The Python examples are run by tests/python/test_examples.py.
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart_static)
    add_executable(example_cuda_runtime ${PROJECT_SOURCE_DIR}/examples/cuda_runtime.c)
    target_link_libraries(example_cuda_runtime PRIVATE cprim CUDA::cudart_static)
    add_test(NAME example_cuda_runtime COMMAND example_cuda_runtime)
else()
    add_test(NAME example_cuda_runtime COMMAND ${CMAKE_COMMAND} -E echo "no CUDA runtime was found")
endif()
set_tests_properties(example_cuda_runtime PROPERTIES
    PASS_REGULAR_EXPRESSION "row 0: 999 998 997\nrow 1: 1999 1998 1997"
    SKIP_REGULAR_EXPRESSION "no CUDA runtime was found|no NVIDIA driver was found|NVIDIA driver did not start")
