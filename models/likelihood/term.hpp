#pragma once

#include <memory>

#include "models/formula/rows.hpp"
#include "models/likelihood/pass.hpp"

namespace prodstream::detail::likelihood {

struct Data {
  std::vector<std::span<const double>> columns;
  std::shared_ptr<const void> owner = {};  ///< Null if the caller keeps the columns alive.
};

struct Placement {
  std::string device = "auto";
  int threads = 0;  ///< 0 stands for all that this process may use.
  std::vector<std::string> compiler_folders = {};
};

/// One density on one set of rows. Any thread may call it, and so may a forked child.
class Term {
 public:
  /// A GPU is compared with the CPU at `start`.
  Term(Density density, Data data, Placement placement, std::vector<double> start);
  ~Term();
  Term(const Term&) = delete;
  Term& operator=(const Term&) = delete;

  [[nodiscard]] const Density& density() const { return density_; }
  [[nodiscard]] std::int64_t rows() const;
  void replace_data(Data data);

  /// For each point: the pass's sums, correctly rounded, and then what rounding took from ln L.
  std::vector<double> evaluate(Depth depth, std::span<const double> points);
  /// Says which row, or what else, makes ln L at this point other than finite.
  std::string why_impossible(std::span<const double> point);

 private:
  struct Engine;
  struct Process;

  /// A forked child has none of its parent's threads, and cannot use its GPU.
  Process& process();
  Engine& engine(Depth depth);
  [[nodiscard]] formula::DataRows data_rows() const;
  void start_gpu_if_worth_it(Engine& engine);

  Density density_;
  Data data_;
  Placement placement_;
  std::vector<double> start_;
  std::int64_t data_version_ = 0;
  std::unique_ptr<Process> process_;
};

}  // namespace prodstream::detail::likelihood
