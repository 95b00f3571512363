# A user's project in one language. tests/packaging/run builds it against an installed cprim.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES ${LANGUAGE})
find_package(cprim 0.1 REQUIRED)
add_executable(consumer main.c)
set_source_files_properties(main.c PROPERTIES LANGUAGE ${LANGUAGE})
target_link_libraries(consumer PRIVATE cprim::cprim)
