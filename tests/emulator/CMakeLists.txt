# Stand-ins for the driver and NVRTC. A program uses them when LD_LIBRARY_PATH names their folder.
find_package(Threads REQUIRED)
add_library(emulator_driver SHARED accesses.c driver.c fibers.c mailboxes.c memory.c timing.c)
add_library(emulator_nvrtc SHARED nvrtc.c)
foreach(library emulator_driver emulator_nvrtc)
    target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(${library} PRIVATE -Wno-unused-parameter -fcf-protection=none)
    set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
endforeach()
set_target_properties(emulator_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(emulator_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13)
target_link_libraries(emulator_driver PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(emulator_nvrtc PRIVATE C_COMPILER="${CMAKE_C_COMPILER}" SOURCE_ROOT="${PROJECT_SOURCE_DIR}"
                                                  DRIVER_FILE="$<TARGET_SONAME_FILE:emulator_driver>")

add_executable(emulator_races_test races_test.c accesses.c fibers.c)
target_link_libraries(emulator_races_test PRIVATE test_support)
target_compile_options(emulator_races_test PRIVATE -fcf-protection=none)
add_test(NAME emulator_races COMMAND emulator_races_test)

# The cache's keys cover the kernels' files but not the emulator's, so a change here empties it.
file(GLOB kernel_inputs CONFIGURE_DEPENDS simt/*.h machine.h compile.sh)
add_custom_command(
    OUTPUT cache.stamp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${PROJECT_BINARY_DIR}/emulator/cache
    COMMAND ${CMAKE_COMMAND} -E touch cache.stamp
    DEPENDS ${kernel_inputs})
add_custom_target(emulator_cache ALL DEPENDS cache.stamp)
