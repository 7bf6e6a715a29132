target_sources(prodstream PRIVATE climb.cpp fit.cpp interval.cpp kinks.cpp likelihood.cpp
                                  objective.cpp pass.cpp table.cpp term.cpp)

# Eigen's SIMD kernels add in an order that depends on the processor, and a fit's bits must not.
add_library(prodstream_linear_algebra STATIC spectrum.cpp)
target_compile_definitions(prodstream_linear_algebra PRIVATE EIGEN_DONT_VECTORIZE)
target_link_libraries(prodstream_linear_algebra PRIVATE prodstream_base Eigen3::Eigen)
target_link_libraries(prodstream PRIVATE prodstream_linear_algebra)
