add_executable(guest-library library_host.c)
target_link_libraries(guest-library PRIVATE prodstream::prodstream)
add_executable(guest-scopes scopes.cpp)
target_link_libraries(guest-scopes PRIVATE prodstream::prodstream)

add_pytest(guest)
