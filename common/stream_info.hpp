#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/axis.hpp"
#include "prodstream/options.hpp"

namespace prodstream::detail {

/// One of the results that each state has.
struct OutputInfo {
  std::string name;  ///< Empty for the one output of a stream that names none.
  Op op = Op::product;
  std::int64_t total_width = 0;

  bool operator==(const OutputInfo&) const = default;
};

/// What decides a stream's results. Workers must agree on it, and so must a resume.
struct StreamInfo {
  std::string name;
  Op op = Op::product;           ///< That of the first output.
  std::int64_t states = 0;       ///< Or open_ended.
  std::int64_t total_width = 0;  ///< Over all outputs.
  std::string key;
  std::string model;  ///< Empty for pushed rows.
  std::string data;   ///< A digest of the model's data.
  std::vector<std::string> parameter_names;
  std::vector<Axis> grid;   ///< One axis a parameter, unless they come from a table.
  std::string state_table;  ///< A digest of that table.
  std::vector<OutputInfo> named_outputs;

  /// One or more.
  [[nodiscard]] std::vector<OutputInfo> outputs() const {
    return named_outputs.empty() ? std::vector<OutputInfo>{{"", op, total_width}} : named_outputs;
  }

  [[nodiscard]] std::int64_t output_count() const {
    return named_outputs.empty() ? 1 : std::ssize(named_outputs);
  }

  [[nodiscard]] Op op_of(std::size_t output) const {
    return named_outputs.empty() ? op : named_outputs[output].op;
  }

  /// The parameters a state that travel and are stored with its result, as no grid gives them.
  [[nodiscard]] std::int64_t carried_parameters() const {
    return grid.empty() ? std::ssize(parameter_names) : 0;
  }

  bool operator==(const StreamInfo&) const = default;
};

/// One thing that is not the same in two places.
struct Difference {
  std::string what;
  std::string first;
  std::string second;
};

std::vector<Difference> differences(const StreamInfo& first, const StreamInfo& second);

/// Whether the two are the same but for their states: the number, the grid's axes and the table.
bool same_but_for_states(StreamInfo first, const StreamInfo& second);
/// Whether `longer` has more states than `stored` and can begin with its states. It does if it has
/// a grid or no parameters; a table has yet to be compared.
bool can_extend(const StreamInfo& longer, const StreamInfo& stored);

/// A digest of states' parameters, which does not depend on how they are cut into calls.
class ParameterDigest {
 public:
  void add(std::span<const double> values);
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

/// Throws an Error if a name is unfit for a file or a limit is passed.
void validate(const StreamInfo& info);

}  // namespace prodstream::detail
