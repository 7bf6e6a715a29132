#pragma once

#include <exception>

#include "worker/rounds/rounds.hpp"

namespace prodstream::detail {

/// The first worker's side of any serve. Until it stops, the other workers wait for its points, so
/// a collective with them ends the job instead of hanging.
class ServeSession {
 public:
  explicit ServeSession(Rounds& rounds);
  ServeSession(const ServeSession&) = delete;
  ServeSession& operator=(const ServeSession&) = delete;
  ~ServeSession();

  /// Calls `last_check` unless this worker is alone, and then lets the others go on.
  void stop(const std::function<void()>& last_check = [] {});
  /// For a destructor. It stops, or tells the others of an exception that is unwinding.
  void leave(const std::function<void()>& last_check = [] {}) noexcept;

 private:
  Rounds& rounds_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace prodstream::detail
