# Workers merge their group's rows, and so does the aggregator for the groups on its node.
add_library(prodstream_merge STATIC node_merge.cpp)
target_link_libraries(prodstream_merge PUBLIC prodstream_kernels prodstream_transport)
