#pragma once

#include "models/likelihood/objective.hpp"
#include "worker/rounds/serve_session.hpp"

namespace prodstream::detail::likelihood {

/// While it lives, the first worker calls a likelihood alone, and the others follow.
class Serving {
 public:
  /// Collective. The first worker gets its Serving at once. The others follow it until it stops,
  /// and get null.
  static std::unique_ptr<Serving> start(Rounds& rounds, std::shared_ptr<const Objective> objective);

  Serving(Rounds& rounds, std::shared_ptr<const Objective> objective);
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;
  /// Stops, or tells the others of an exception that is unwinding.
  ~Serving();

  void stop();

 private:
  void release_terms();

  ServeSession session_;
  std::shared_ptr<const Objective> objective_;  ///< Null once it has stopped.
};

}  // namespace prodstream::detail::likelihood
