#pragma once

#include <span>
#include <stop_token>
#include <string>

namespace prodstream::detail::formula {

struct EmbeddedHeader {
  const char* name;
  const char* text;
};

/// The headers of a formula's GPU code. cmake/embed_headers.cmake writes the definition.
std::span<const EmbeddedHeader> embedded_headers();

/// Machine code for an architecture such as 90. It loads NVRTC, from one of `folders` if the loader
/// does not find it, and throws an Error if there is none, or if it is stopped.
std::string compile_for_gpu(const std::string& source, int architecture,
                            std::span<const std::string> folders, std::stop_token stop = {});

/// All that decides that code, but for NVRTC's minor version.
std::string compilation_key(const std::string& source, int architecture);

}  // namespace prodstream::detail::formula
