# Top-k's CPU code is compiled once for each item width.
foreach(bytes 1 2 4 8)
    set(variant ${CMAKE_CURRENT_BINARY_DIR}/topk_cpu_${bytes}.c)
    configure_file(${CMAKE_CURRENT_LIST_DIR}/variant.c.in ${variant})
    target_sources(cprim_objects PRIVATE ${variant})
endforeach()
