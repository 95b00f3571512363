add_executable(cprim_overheads overheads.c)
target_include_directories(cprim_overheads PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cprim_overheads PRIVATE cprim_static)
