#pragma once

#include <cstdint>

namespace prodstream::detail::formula {

/// A product's factors may each come with an exponent of this number. The exponents are added.
enum class Base : std::uint8_t { none, two, e };

}  // namespace prodstream::detail::formula
