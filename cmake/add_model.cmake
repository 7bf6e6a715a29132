# prodstream_add_model(NAME SOURCE [OTHER_SOURCE...]) makes the program NAME, linked with prodstream.
function(prodstream_add_model name source)
  add_executable(${name} ${source} ${ARGN})
  target_link_libraries(${name} PRIVATE prodstream::prodstream)
  # The plain numbers in a formula, such as NaN, then mean the same whatever the project builds with.
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS -fno-fast-math -ffp-contract=off)
endfunction()
