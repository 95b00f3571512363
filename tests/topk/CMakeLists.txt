file(GLOB support_files CONFIGURE_DEPENDS support/*.c)
add_library(topk_cases STATIC ${support_files})
target_include_directories(topk_cases PUBLIC support ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(topk_cases PUBLIC m)

find_package(OpenMP REQUIRED COMPONENTS C)
add_custom_target(topk_tests)
foreach(name arguments cpu threads)
    add_executable(topk_${name}_test ${name}_test.c)
    target_include_directories(topk_${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(topk_${name}_test PRIVATE topk_cases cprim_static OpenMP::OpenMP_C)
    target_compile_options(topk_${name}_test PRIVATE -Wno-missing-field-initializers)
    add_dependencies(topk_tests topk_${name}_test)
    add_test(NAME topk_${name} COMMAND topk_${name}_test)
    set_tests_properties(topk_${name} PROPERTIES LABELS topk_host)
endforeach()

# The same tests in a second build, under ASan and UBSan.
add_test(NAME topk_sanitized
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/sanitized
                 --build-generator ${CMAKE_GENERATOR} --build-target topk_tests --build-noclean
                 --build-options -DCPRIM_TESTS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
                                 "-DCMAKE_C_FLAGS=-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
                 --test-command ${CMAKE_CTEST_COMMAND} -L topk_host --output-on-failure)
set_tests_properties(topk_sanitized PROPERTIES ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)
