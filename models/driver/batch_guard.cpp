#include "models/driver/batch_guard.hpp"

#include "common/fail.hpp"

namespace prodstream::detail {

std::optional<std::string> BatchGuard::attempt(const std::function<void()>& call) {
  try {
    call();
    return std::nullopt;
  } catch (const ModelFailure&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it threw something that is not a std::exception";
  }
}

void BatchGuard::run(Range range, const std::function<void(Range)>& compute,
                     const std::function<void(std::int64_t)>& give_nan) {
  if (range.states() > 1 && goes_state_by_state()) {
    for (std::int64_t state = range.first; state < range.end; ++state)
      run({state, state + 1}, compute, give_nan);
    return;
  }
  const auto whole = [&] { compute(range); };
  const std::optional<std::string> cause = attempt(whole);
  if (!cause) return;
  if (range.states() > 1) {
    const std::int64_t before = failures_;
    const std::int64_t middle = range.first + range.states() / 2;
    run({range.first, middle}, compute, give_nan);
    run({middle, range.end}, compute, give_nan);
    if (failures_ > before || goes_state_by_state()) return;
    if (!attempt(whole)) {
      fail("the model failed on states {} to {}, but not when they were tried again: {}",
           range.first, range.end - 1, *cause);
    }
    go_state_by_state(
        fmt::format("it fails on states {} to {} together, but on none of them alone: {}",
                    range.first, range.end - 1, *cause));
    return run(range, compute, give_nan);
  }
  const auto what = [&] {
    return fmt::format("the model failed at {}: {}", describe_(range.first), *cause);
  };
  if (on_error_ == OnError::stop)
    fail("{}; --on-error nan records such a state as NaN, and goes on", what());
  give_nan(range.first);
  constexpr std::int64_t most_logged = 3;
  if (++failures_ > most_logged) return;
  log_(fmt::format("{}; its result is NaN{}", what(),
                   failures_ == most_logged ? ", and this worker logs no more of them" : ""));
}

}  // namespace prodstream::detail
