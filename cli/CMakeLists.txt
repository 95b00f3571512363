find_package(OpenMP REQUIRED COMPONENTS C)

# The tuner reaches into the library, and holds the text of the tuning headers. Tests link it too.
file(GLOB_RECURSE tuner_files CONFIGURE_DEPENDS tune/*.c)
add_library(cprim_tuner STATIC ${tuner_files} fail.c)
target_include_directories(cprim_tuner PUBLIC . tune ${PROJECT_SOURCE_DIR}/src)
target_compile_options(cprim_tuner PRIVATE --embed-dir=${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cprim_tuner PUBLIC cprim_static m PRIVATE OpenMP::OpenMP_C)

# Linked statically, so the command works wherever it is copied.
add_executable(cprim_cli main.c info.c npy.c npy_header.c outputs.c print.c topk.c)
target_link_libraries(cprim_cli PRIVATE cprim_tuner)
set_target_properties(cprim_cli PROPERTIES OUTPUT_NAME cprim)
