# Each folder with a CMakeLists.txt is one suite, and may use the functions of `support`.
add_subdirectory(support)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM suites support/CMakeLists.txt)
foreach(suite IN LISTS suites)
    get_filename_component(folder ${suite} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

if(CPRIM_PYTHON)
    find_package(Python REQUIRED COMPONENTS Interpreter)
    add_test(NAME pytest COMMAND ${Python_EXECUTABLE} -m pytest WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(pytest PROPERTIES COST 1000 # it starts first, being the longest
                         ENVIRONMENT "CPRIM_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
