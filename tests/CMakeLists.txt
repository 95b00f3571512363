# Each folder with a CMakeLists.txt is one suite.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    get_filename_component(folder ${suite} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
