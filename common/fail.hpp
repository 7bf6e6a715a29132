#pragma once

#include <fmt/format.h>

#include <utility>

#include "prodstream/error.hpp"

namespace prodstream::detail {

/// Throws an Error with a formatted message.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// For where no aggregator's log can be reached.
template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print(stderr, "prodstream: warning: {}\n", fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace prodstream::detail
