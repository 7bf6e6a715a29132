# cmake -DROOT=FOLDER -DHEADERS=A,B -DOUTPUT=FILE -P embed_headers.cmake
# Writes the definition of embedded_headers(), through which NVRTC gets a formula's headers.
set(entries "")
string(REPLACE "," ";" headers ${HEADERS})
foreach(header ${headers})
  file(READ ${ROOT}/${header} text)
  string(REGEX REPLACE "^include/" "" name ${header})
  string(APPEND entries "{\"${name}\", R\"header(${text})header\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"models/formula/gpu/nvrtc.hpp\"
namespace prodstream::detail::formula {
std::span<const EmbeddedHeader> embedded_headers() {
  static constexpr EmbeddedHeader headers[] = {\n${entries}};
  return headers;
}
}\n")
