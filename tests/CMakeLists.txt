# Each folder with a CMakeLists.txt is one suite, and may use the functions of `support`.
add_subdirectory(support)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM suites support/CMakeLists.txt)
foreach(suite IN LISTS suites)
    get_filename_component(folder ${suite} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
