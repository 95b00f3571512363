find_package(OpenMP REQUIRED COMPONENTS C)
add_library(test_support STATIC calls.c guarded.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC cprim_static OpenMP::OpenMP_C m)

# Programs whose tests have the label `host`. They run a second time, in a build under ASan and UBSan.
add_custom_target(host_tests)
add_test(NAME sanitized
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/sanitized
                 --build-generator ${CMAKE_GENERATOR} --build-target host_tests --build-noclean
                 --build-options -DCPRIM_TESTS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
                                 "-DCMAKE_C_FLAGS=-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
                 --test-command ${CMAKE_CTEST_COMMAND} -L host --output-on-failure)
set_tests_properties(sanitized PROPERTIES ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)

function(add_host_test name program)
    add_dependencies(host_tests ${program})
    add_test(NAME ${name} COMMAND ${program} ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS host)
endfunction()

function(add_gpu_test name)
    add_test(NAME gpu_${name} COMMAND ${ARGN})
    set_tests_properties(gpu_${name} PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON
                                                ENVIRONMENT CPRIM_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
endfunction()

function(add_emulated_test name architecture)
    add_test(NAME emulated_sm${architecture}_${name} COMMAND ${ARGN})
    set(emulator ${PROJECT_BINARY_DIR}/emulator)
    set(environment LD_LIBRARY_PATH=${emulator} CPRIM_NVRTC=${emulator}/libnvrtc.so.13 CPRIM_CACHE_DIR=${emulator}/cache
                    CPRIM_EMULATOR_ARCHITECTURE=${architecture} OMP_NUM_THREADS=1)
    set_tests_properties(emulated_sm${architecture}_${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

# Runs a program that only prepares calls with the real NVRTC, for each GPU that the stand-in driver claims to be.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/emulator/driver_only)
file(CREATE_LINK ../libcuda.so.1 ${PROJECT_BINARY_DIR}/emulator/driver_only/libcuda.so.1 SYMBOLIC)
function(add_compile_tests name)
    foreach(architecture 75 80 90 100 120)
        set(test compile_sm${architecture}_${name})
        add_test(NAME ${test} COMMAND ${ARGN})
        set(environment LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/emulator/driver_only
                        CPRIM_CACHE_DIR=${PROJECT_BINARY_DIR}/cache CPRIM_EMULATOR_ARCHITECTURE=${architecture})
        set(oldest ${PROJECT_BINARY_DIR}/oldest_nvrtc/nvidia/cuda_nvrtc/lib/libnvrtc.so.12) # as .ci/run installs it
        if(architecture EQUAL 80 AND EXISTS ${oldest})
            list(APPEND environment CPRIM_NVRTC=${oldest})
        endif()
        set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
    endforeach()
endfunction()

# Puts a kernel file in the compile database with these macros, so that the linter sees it.
function(lint_kernel file)
    string(MAKE_C_IDENTIFIER lint_${file} target)
    if(TARGET ${target})
        string(APPEND target _again)
    endif()
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/${file})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/emulator ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(${target} PRIVATE ARCHITECTURE=90 THREADS=256 SHARED_BYTES=99999 ${ARGN})
endfunction()
