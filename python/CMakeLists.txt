find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

# apache-tvm-ffi is a build requirement only for its copy of dlpack.h.
execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('tvm_ffi').submodule_search_locations[0])"
    OUTPUT_VARIABLE tvm_ffi OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS ${tvm_ffi}/include REQUIRED)

file(GLOB native_files CONFIGURE_DEPENDS native/*.c)
Python_add_library(_native MODULE ${native_files})
set_target_properties(_native PROPERTIES SUFFIX .abi3.so INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
target_compile_definitions(_native PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(_native SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(_native PRIVATE cprim_static Python::NumPy)
# Keeps this copy of the library apart from a libcprim.so in the same process.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _native LIBRARY DESTINATION cprim COMPONENT python EXCLUDE_FROM_ALL)

# With this folder of the build in PYTHONPATH, the package works without being installed.
file(GLOB modules CONFIGURE_DEPENDS cprim/*.py cprim/_frameworks)
file(REMOVE_RECURSE ${CMAKE_CURRENT_BINARY_DIR}/cprim)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cprim)
foreach(module IN LISTS modules ITEMS ${PROJECT_BINARY_DIR}/_native.abi3.so)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${CMAKE_CURRENT_BINARY_DIR}/cprim/${name} SYMBOLIC)
endforeach()
