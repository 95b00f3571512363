find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

file(GLOB kernel_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     simt/*.h */kernels/* topk/problem.h topk/row.h)
add_custom_command(
    OUTPUT embedded.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${kernel_files}" -DOUTPUT=embedded.c
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)

file(GLOB host_files CONFIGURE_DEPENDS */*.c)
add_library(cprim_objects OBJECT ${host_files} embedded.c)
target_include_directories(cprim_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cprim_objects PRIVATE OpenMP::OpenMP_C)
# Its many specialised loops gain nothing from -O3, which doubles the time to compile them.
set_source_files_properties(merge/cpu_serial.c PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
include(lu/cpu/variants.cmake)
include(topk/cpu/variants.cmake)

add_library(cprim SHARED $<TARGET_OBJECTS:cprim_objects>)
add_library(cprim_static STATIC $<TARGET_OBJECTS:cprim_objects>)
foreach(library cprim cprim_static)
    target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PRIVATE OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME cprim)
endforeach()
set_target_properties(cprim PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
