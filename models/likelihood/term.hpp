#pragma once

#include <memory>

#include "models/likelihood/shares.hpp"
#include "models/likelihood/sums/devices.hpp"

namespace prodstream::detail::likelihood {

struct Data {
  Columns columns;
  std::shared_ptr<const void> owner = {};  ///< Null if the caller keeps the columns alive.
  Rounds* job = nullptr;                   ///< Of the workers, if these rows are only a share.
};

/// One density on one set of rows. Any thread may call it, and so may a forked child. If the rows
/// are spread over a job, making it and each call are collective.
class Term {
 public:
  using Total = BinnedSum::Rounded;
  using Announcer =
      std::function<void(Depth, std::span<const double> points, std::span<const RowChoice> rows)>;

  Term(Density density, Data data, DeviceOptions device_options);
  ~Term();
  Term(const Term&) = delete;
  Term& operator=(const Term&) = delete;

  [[nodiscard]] const Density& density() const { return density_; }
  [[nodiscard]] RowChoice all_rows() const;
  [[nodiscard]] bool is_spread() const { return shares_.has_value(); }
  [[nodiscard]] const Rounds* job() const { return data_.job; }
  Cores& cores() { return devices().cores(); }
  bool is_on_gpu(Depth depth) { return devices().is_on_gpu(depth); }

  /// No other call may run meanwhile.
  void replace_data(Data data);
  /// It is called before each evaluation, to tell the other workers.
  void announce_with(Announcer announcer) { announcer_ = std::move(announcer); }

  /// Pass::totals for each point, on the rows that are chosen for it. Where ln L is finite
  /// but a derivative is NaN, the point is computed again with absorbing Zeros.
  std::vector<Total> evaluate(Depth depth, std::span<const double> points,
                              std::span<const RowChoice> rows);
  /// Says which row, or what else, makes ln L at this point other than finite.
  std::string why_impossible(std::span<const double> point);

 private:
  /// A forked child has none of its parent's threads, and cannot use its GPU.
  Devices& devices();
  std::vector<Total> run(Devices::Runner& runner, std::span<const double> points,
                         std::span<const RowChoice> rows);

  Density density_;
  Data data_;
  std::optional<Shares> shares_;
  Announcer announcer_;
  DeviceOptions device_options_;
  int forks_;  ///< Of the process that made the devices.
  std::unique_ptr<Devices> devices_;
};

}  // namespace prodstream::detail::likelihood
