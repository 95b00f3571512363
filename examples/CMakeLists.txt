add_executable(cprim_demo demo.c)
target_link_libraries(cprim_demo PRIVATE cprim)
