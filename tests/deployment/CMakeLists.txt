# Run by the pytest files beside it.
find_package(Threads REQUIRED)
add_executable(deployment_client client.c)
target_link_libraries(deployment_client PRIVATE topk_cases Threads::Threads)
set_target_properties(deployment_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
