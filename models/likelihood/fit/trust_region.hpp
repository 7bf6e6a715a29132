#pragma once

#include <functional>

#include "models/likelihood/objective.hpp"

namespace prodstream::detail::likelihood {

using Indexes = std::vector<std::size_t>;

/// Called before each step. It may throw.
using Poll = std::function<void()>;

/// A search for the maximum in some of the parameters.
struct Search {
  const Objective& objective;
  Indexes free;
  Poll poll = [] {};
};

struct Iterate {
  Point point;
  Evaluation at;  ///< With the Hessian.
  int steps = 0;
  bool out_of_steps = false;
};

constexpr int most_steps = 1000;

/// Newton's method in a trust region, until further steps gain nothing. It asks for one evaluation
/// at a time, so that many searches can share a pass. A start that is impossible or has no
/// derivatives is its best point.
class TrustRegionSearch {
 public:
  /// If a Hessian is given, it stands for the true one.
  TrustRegionSearch(Search search, Point start, const Matrix* hessian = nullptr);

  /// None when it has finished.
  [[nodiscard]] std::optional<Depth> wanted_depth() const { return wanted_; }
  [[nodiscard]] const Point& wanted_point() const { return trial_.point; }
  void take(Evaluation at);

  [[nodiscard]] const Search& search() const { return search_; }
  [[nodiscard]] Iterate& best() { return here_; }

 private:
  struct Trial {
    Point point;
    double gain = 0;    ///< That the derivatives promise.
    double length = 0;  ///< In units.
  };
  struct Step {
    std::vector<double> distances;
    bool is_concave = false;
  };

  [[nodiscard]] double limit(std::size_t i, double step) const;
  [[nodiscard]] bool is_cut(std::size_t i) const;
  [[nodiscard]] Trial trial_of(const std::vector<double>& step, double share) const;
  [[nodiscard]] double length_in_units(const std::vector<double>& step) const;
  [[nodiscard]] Step step_of(const Indexes& moving) const;
  [[nodiscard]] Step free_step() const;
  [[nodiscard]] Trial bounded(const std::vector<double>& step) const;
  [[nodiscard]] double noise() const;
  void propose(double least_gain);
  void accept_or_reject(Evaluation there);
  void ask_for_hessian();
  void finish();

  Search search_;
  const Matrix* hessian_;
  Iterate here_;
  std::vector<int> cuts_;  ///< How many steps in a row a bound has cut short.
  std::vector<double> units_;
  double radius_ = 1;
  double last_polish_ = HUGE_VAL;
  std::size_t estimates_ = 0;  ///< The steps since the Hessian was last computed.
  bool may_estimate_;

  std::optional<Depth> wanted_;
  Trial trial_;
  Step step_;  ///< Empty if the evaluation is of the point at which it stands.
  bool cut_ = false;
  bool polishing_ = false;
};

/// The same, in one call.
Iterate maximise(const Search& search, Point start, const Matrix* hessian = nullptr);

/// Whether ln L and its derivatives by these parameters are finite.
bool is_smooth(const Evaluation& at, const Indexes& parameters);
/// The free parameters that no bound holds back.
Indexes off_bounds(const Search& search, const Iterate& best);
/// For each parameter, the step in which its own curvature takes 0.5 off ln L.
std::vector<double> natural_units(const Iterate& best);

}  // namespace prodstream::detail::likelihood
