# The installed package. The "worker" component stands on its own: it needs no CUDA or HDF5.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/prodstream)
file(RELATIVE_PATH bin_to_lib /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
set_target_properties(prodstream-worker prodstream-aggregator
                      PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})

install(TARGETS prodstream EXPORT prodstream-targets LIBRARY COMPONENT worker)
install(TARGETS prodstream-worker RUNTIME COMPONENT worker)
install(TARGETS prodstream-aggregator RUNTIME COMPONENT aggregator)
install(TARGETS prodstream_aggregator LIBRARY COMPONENT aggregator NAMELINK_SKIP)
install(DIRECTORY include/prodstream TYPE INCLUDE COMPONENT worker)
install(EXPORT prodstream-targets NAMESPACE prodstream:: DESTINATION ${package_dir} COMPONENT worker)

write_basic_package_version_file(prodstream-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/prodstream-config.cmake ${PROJECT_BINARY_DIR}/prodstream-config-version.cmake
              cmake/add_model.cmake
        DESTINATION ${package_dir} COMPONENT worker)

include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
