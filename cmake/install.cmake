# What `cmake --install` gives: headers, both libraries, the command, a CMake package and a pkg-config file.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/cprim)

install(DIRECTORY include/cprim TYPE INCLUDE)
install(FILES fortran/cprim_lu.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cprim) # a compiled module suits one compiler
install(TARGETS cprim EXPORT cprim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS cprim_static cprim_cli)

# The shared library asks nothing of its users' builds, so its export file is the whole package.
install(EXPORT cprim NAMESPACE cprim:: FILE cprimConfig.cmake DESTINATION ${package_directory})
write_basic_package_version_file(cprimConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/cprimConfigVersion.cmake DESTINATION ${package_directory})

# Paths count from the file itself, because `cmake --install --prefix` picks the prefix after this has run.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE headers_from_pc)
configure_file(cmake/cprim.pc.in cprim.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cprim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
