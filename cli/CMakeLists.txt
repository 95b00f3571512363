# Linked statically, so the command works wherever it is copied.
add_executable(cprim_cli main.c fail.c info.c npy.c npy_header.c outputs.c print.c topk.c)
target_link_libraries(cprim_cli PRIVATE cprim_static m)
set_target_properties(cprim_cli PROPERTIES OUTPUT_NAME cprim)
