# libprodstream_cuda: a library of its own, so that CPU workers need no CUDA.
add_library(prodstream_cuda SHARED calls.cpp device_encoder.cpp device_scope.cpp pack.cu)
add_library(prodstream::cuda ALIAS prodstream_cuda)
prodstream_export_only_api(prodstream_cuda)
target_link_libraries(prodstream_cuda PUBLIC prodstream PRIVATE prodstream_gpu_kernels prodstream_transport)
set_target_properties(prodstream_cuda PROPERTIES EXPORT_NAME cuda INSTALL_RPATH $ORIGIN
                                                 VERSION ${PROJECT_VERSION} SOVERSION ${abi})
install(TARGETS prodstream_cuda EXPORT prodstream-targets LIBRARY COMPONENT worker)
