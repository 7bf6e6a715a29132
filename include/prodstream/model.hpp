#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "prodstream/options.hpp"

namespace prodstream {

/// Consecutive rows of the data. Each gives one factor a state.
struct Shard {
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  std::vector<std::span<const double>> columns;  ///< --column comes first.
  std::shared_ptr<const void> owner = {};        ///< A copy keeps a table's columns valid.
};

/// One state's row, for a model to fill.
struct Row {
  std::int64_t state;
  std::span<const double> parameters;  ///< In the order of Model::parameters().
  std::span<double> factors;           ///< One for each of the shard's rows; see Model::outputs().
  std::int64_t& power_of_two;          ///< Starts at 0. A product's row is multiplied by 2^this.
};

/// The rows of consecutive states.
struct Batch {
  std::int64_t first_state;
  std::int64_t states;
  std::int64_t parameter_count;
  const double* parameters;  ///< parameter_count for each state.
  std::int64_t width;
  std::int64_t stride;  ///< Doubles from the start of one state's factors to the next's.
  double* factors;
  std::int64_t* powers_of_two;

  [[nodiscard]] Row operator[](std::int64_t index) const {
    return {first_state + index,
            {parameters + index * parameter_count, static_cast<std::size_t>(parameter_count)},
            {factors + index * stride, static_cast<std::size_t>(width)},
            powers_of_two[index]};
  }
};

/// Which columns of --data a model reads.
enum class Columns {
  none,  ///< It has no data; see Model::width().
  one,   ///< --column.
  all,   ///< --columns; or --column, then every other named column of numbers.
};

/// A command-line option of the model's own.
struct ModelOption {
  std::string name;  ///< Such as "--width".
  std::string help;
  std::variant<std::int64_t*, double*, std::string*> value;  ///< Holds the default.
  bool affects_results = true;  ///< If so, all workers, and a resume, must agree on it.
};

/// What a scan knows of any model, be it a Model, a formula or a Python function: its names, its
/// data and the shape of its results. All but name(), columns() and options() are asked after the
/// options have been read.
class PRODSTREAM_API ModelDescription {
 public:
  virtual ~ModelDescription() = default;

  /// Stored with the results; a resume must match it.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::vector<ModelOption> options() { return {}; }

  // The states.

  /// The parameters' names, given the names of the columns that are read.
  [[nodiscard]] virtual std::vector<std::string> parameters(
      const std::vector<std::string>& columns) const = 0;
  /// For a model without parameters: the number of states.
  [[nodiscard]] virtual std::int64_t states() const { return 1; }

  // The data.

  [[nodiscard]] virtual Columns columns() const { return Columns::one; }
  /// The columns that it reads, if it knows their names. --columns may put others in their places.
  [[nodiscard]] virtual std::vector<std::string> column_names() const { return {}; }
  /// Why a value may not stand in --column, or null if it may.
  [[nodiscard]] virtual const char* objection(double /*value*/) const { return nullptr; }
  /// How many doubles it keeps for each data row, as in Model::load(). --memory leaves them room.
  [[nodiscard]] virtual int derived_columns() const { return 1; }
  /// Whether each factor depends on its own data row alone. Only then, or with --shards, is the
  /// data split into shards. Otherwise the one shard is the whole data.
  [[nodiscard]] virtual bool splittable() const { return false; }
  /// For a model without data: the factors of one shard.
  [[nodiscard]] virtual std::int64_t width() const { return 1; }

  // The results.

  [[nodiscard]] virtual Op op() const { return Op::product; }
  /// The results that a state has, with their widths for a shard of `rows`. A row is then their
  /// parts, end to end. For one number a state, return {{"", 1}}. The first output has op(), the
  /// prior and the power of two.
  [[nodiscard]] virtual std::vector<Output> outputs(std::int64_t rows) const {
    return {{"", rows}};
  }
  /// Whether the factors differ from call to call. No state is then computed again and compared.
  [[nodiscard]] virtual bool random() const { return false; }
};

/// A computation whose states the aggregator hands out. It needs name(), parameters(), and fill()
/// or fill_batch(). Any worker may be given any state, twice even, so a state's factors must not
/// depend on which states came before. An exception from any member ends the job with its message;
/// see also --on-error.
class PRODSTREAM_API Model : public ModelDescription {
 public:
  /// Called before the rows of another shard are asked for.
  virtual void load(const Shard& /*shard*/) {}

  /// Fills one row. Override this or fill_batch(). A factor that is not written is NaN.
  virtual void fill(const Shard& shard, const Row& row);
  virtual void fill_batch(const Shard& shard, const Batch& batch);

  /// One more factor for each state, however many shards there are. By default it changes nothing.
  [[nodiscard]] virtual double prior(std::span<const double> parameters) const;

  /// Whether fill always writes its whole row. Rows are then not set to NaN first, which saves a
  /// tenth of a nanosecond a factor.
  [[nodiscard]] virtual bool writes_every_factor() const { return false; }

  /// Whether fill may be given a slice of the loaded shard, as a Shard of its own. Many states can
  /// then share each slice while it is in cache, which pays where a row has many columns.
  [[nodiscard]] virtual bool takes_slices() const { return false; }
  [[nodiscard]] bool splittable() const override { return takes_slices(); }
};

/// An array of the program's own. It must not change or end before run_model returns.
struct NamedArray {
  std::string name;
  std::span<const double> values;
};

/// `count` values of one parameter, both ends included.
struct GridAxis {
  std::string name;
  double low = 0;
  double high = low;
  std::int64_t count = 1;
  bool logarithmic = false;  ///< Even ratios, not even steps.
};

/// What a program gives a model in code. It is the same on every rank.
struct ModelInputs {
  std::vector<NamedArray> data = {};  ///< Shard::columns, in this order or that of column_names().
  std::vector<NamedArray> states = {};  ///< For each parameter, one value a state. Or else:
  std::vector<GridAxis> grid = {};      ///< The last axis varies fastest.
  /// The stream's. By default "scan", and for a later one the model's name.
  std::string name = {};
  /// Any options of prodstream-worker, word by word, such as {"--on-error", "nan"}.
  std::vector<std::string> arguments = {};
};

/// Runs `model` on all ranks together. The results file is whole when it returns, and a later call
/// adds its scan to that file. A failure is thrown on all ranks, once the finished states are
/// stored. Under a launcher it starts MPI unless that is running, and finalizes it when the process
/// exits.
PRODSTREAM_API void run_model(Model& model, const ModelInputs& inputs,
                              const JobOptions& options = {});

/// The same with the command line of prodstream-worker. It returns the exit status, and after a
/// failure the process does not exit with 0.
PRODSTREAM_API int run_model(Model& model, int argc, const char* const* argv);

/// The one line of a model's main().
template <class UserModel>
int run_model(int argc, const char* const* argv) {
  UserModel model;
  return run_model(model, argc, argv);
}

}  // namespace prodstream
