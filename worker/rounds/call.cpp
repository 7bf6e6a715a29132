#include "worker/rounds/call.hpp"

#include <fmt/format.h>

#include <array>

#include "common/text.hpp"

namespace prodstream::detail::rounds {
namespace {

std::string describe(const Call& call) {
  std::string text = fmt::format("rank {} called {}", call.rank, name_of(call.kind));
  if (call.kind == Kind::points || call.kind == Kind::likelihood) return text;
  if (call.kind == Kind::dot) {
    text += fmt::format(" with rows={}", call.states);
  } else {
    text += fmt::format(" with states={}, op={}", call.states, detail::name_of(Op{call.op}));
  }
  if (call.named_outputs > 0) text += fmt::format(", outputs={}", call.named_outputs);
  if (call.total_width != Call::unchecked) {
    text += fmt::format(", total_width={}", call.total_width);
  }
  return text;
}

std::string both_sides(const std::string& one, const std::string& other) {
  return fmt::format(
      "the workers disagree: {}, but {}. All workers must make the same calls in the same order",
      one, other);
}

}  // namespace

const char* name_of(Kind kind) {
  constexpr std::array names{"allreduce", "dot", "serve", "serve", "serve", "a likelihood"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string disagreement(const Call& one, const Call& other) {
  const bool other_outputs = one.kind == other.kind && one.named_outputs == other.named_outputs &&
                             one.outputs_digest != other.outputs_digest;
  const char* how = one.kind == Kind::likelihood
                        ? ", at another point or with another formula or data"
                        : ", whose outputs have other names or operations, or another order";
  return both_sides(describe(one), describe(other) + (other_outputs ? how : ""));
}

std::string disagreement(const Call& one, int other_rank, const char* other_call) {
  return both_sides(describe(one), fmt::format("rank {} called {}", other_rank, other_call));
}

}  // namespace prodstream::detail::rounds
