#pragma once

// Messages as bytes. Every rank runs the same release on the same kind of processor, so plain data
// goes as it lies in memory. A text or a list goes behind its length.

#include <string>
#include <tuple>
#include <type_traits>

#include "common/fail.hpp"
#include "common/transport/bytes.hpp"

/// Sends a struct member by member. It does not compile unless all of them are named.
#define PRODSTREAM_WIRE_MEMBERS(Type, ...) \
  template <>                              \
  struct wire::Members<Type> {             \
    static auto of(auto& value) {          \
      auto& [__VA_ARGS__] = value;         \
      return std::tie(__VA_ARGS__);        \
    }                                      \
  }

namespace prodstream::detail::wire {

template <class T>
struct Members;

template <class T>
void write(Bytes& out, const T& value) {
  if constexpr (requires { Members<T>::of(value); }) {
    std::apply([&](const auto&... member) { (write(out, member), ...); }, Members<T>::of(value));
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    append(out, &value, std::is_empty_v<T> ? 0 : 1);
  } else {
    write(out, std::uint64_t{value.size()});
    for (const auto& item : value) write(out, item);
  }
}

/// Takes the value off the front of `in`. Throws an Error if that is too short.
template <class T>
void read(std::span<const std::uint8_t>& in, T& value) {
  if constexpr (requires { Members<T>::of(value); }) {
    std::apply([&](auto&... member) { (read(in, member), ...); }, Members<T>::of(value));
  } else if constexpr (std::is_same_v<T, bool>) {
    std::uint8_t byte = 0;
    read(in, byte);
    value = byte != 0;
  } else if constexpr (std::is_empty_v<T>) {
    return;
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    if (in.size() < sizeof value) fail("a message was cut short");
    std::memcpy(&value, in.data(), sizeof value);
    in = in.subspan(sizeof value);
  } else {
    std::uint64_t size = 0;
    read(in, size);
    if (size > in.size()) fail("a message was cut short");
    value.resize(size);
    for (auto& item : value) read(in, item);
  }
}

}  // namespace prodstream::detail::wire
