#include "models/driver/evaluator.hpp"

#include <algorithm>
#include <cmath>

#include "common/limits.hpp"
#include "kernels/simd.hpp"

namespace prodstream::detail {
namespace {

/// Copies raw rows, and fills them up with what changes nothing. The last place is the prior's.
void copy_rows(const Part& part, const Source& rows, const double* priors, bool has_place_for_prior,
               std::int64_t states, Partials out) {
  if (rows.width + has_place_for_prior > part.width) {
    throw ModelFailure("the model made more factors than its data has rows; leave out --fold off");
  }
  for (std::int64_t state = 0; state < states; ++state) {
    double* row = out.values + state * part.width;
    std::fill(std::copy_n(rows.values + state * rows.stride, rows.width, row), row + part.width,
              part.op == Op::product ? 1 : 0);
    if (priors != nullptr) row[part.width - 1] = priors[state];
    if (out.extras != nullptr) out.extras[state] = rows.extras != nullptr ? rows.extras[state] : 0;
  }
}

/// The rows may have been folded already, on a GPU.
void fold_rows(Op op, const Source& rows, const double* priors, std::int64_t states, Partials out) {
  if (rows.folded) {
    kernels::merge(op, {&rows, 1}, states, out);
  } else {
    kernels::fold(op, rows, states, out);
  }
  if (priors != nullptr)
    kernels::merge(op, std::array{out.source(), Source{priors, nullptr, 1, 1}}, states, out);
}

/// Gives `place` each run of one output's states. A GPU's failure is no state's fault.
void read_device(const DeviceRows& rows, const Encoding& encoding, const auto& place) {
  try {
    rows.reader->encode(rows, encoding, [&](Range run, const Ring& ring) {
      place(run, ring.source(0, run.first));
    });
  } catch (const Error& error) {
    throw ModelFailure(error.what());
  }
}

}  // namespace

Evaluator::Evaluator(const ModelDescription& model, const ScanContext& scan)
    : space_(scan.space),
      stream_(scan.stream),
      description_(model),
      data_(scan.data),
      guard_(
          scan.command.on_error, [this](std::int64_t state) { return space_.describe(state); },
          [&link = scan.link](std::string text) { link.send(protocol::Note{std::move(text)}); }) {}

std::int64_t Evaluator::rows_of(std::int64_t shard) const {
  return protocol::shard_start(data_.rows(), stream_.shards, shard + 1) -
         protocol::shard_start(data_.rows(), stream_.shards, shard);
}

std::vector<std::int64_t> Evaluator::widths_for(std::int64_t rows) const {
  std::vector<std::int64_t> widths;
  for (const Output& output : description_.outputs(rows)) widths.push_back(output.width);
  return widths;
}

bool Evaluator::load(std::int64_t shard) {
  if (shard == shard_index_) return false;
  shard_ = {};  // Two shards may not fit the memory.
  shard_ = data_.load(protocol::shard_start(data_.rows(), stream_.shards, shard), rows_of(shard));
  load_model();
  widths_ = widths_for(shard_.rows);
  shard_index_ = shard;
  return true;
}

void Evaluator::compute(Range range, const Ring& to) {
  const std::int64_t count = space_.parameter_count();
  parameters_.resize(range.states() * count);
  powers_.resize(range.states());
  space_.parameters(range.first, parameters_);
  std::copy_n(parameters_.begin(), range.states() * to.shape().parameters,
              to.parameters(range.first));
  const auto some = [&](Range part) {
    evaluate(part, parameters_.data() + (part.first - range.first) * count, to);
  };
  guard_.run(range, std::ref(some), [&](std::int64_t state) { give_nan(state, to); });
}

void Evaluator::give_nan(std::int64_t state, const Ring& to) {
  const double nan = NAN;
  const std::vector<Source> none(widths_.size(), {&nan});
  encode({none}, {state, state + 1}, to);
  for (std::size_t output = 0; output < widths_.size(); ++output) {
    std::fill_n(to.at(output, state).values, to.shape().doubles(output), nan);
  }
}

void Evaluator::encode(const Factors& factors, Range range, const Ring& to, std::int64_t slices) {
  const RowShape& shape = to.shape();
  const std::int64_t states = range.states();
  const bool powers = factors.powers != nullptr &&
                      std::any_of(factors.powers, factors.powers + states, std::identity());
  if (powers && stream_.info.op != Op::product) {
    throw ModelFailure("the model set a power of two, which only a product takes");
  }
  const std::int64_t limit = powers ? limits::row_power(stream_.shards * slices) : 0;
  for (std::int64_t i = 0; powers && i < states; ++i)
    powers_[i] = std::clamp(factors.powers[i], -limit, limit);

  for (std::size_t output = 0; output < shape.parts.size(); ++output) {
    const Part& part = shape.parts[output];
    const auto place = [&](Range run, const Source& rows) {
      const Partials out = to.at(output, run.first);
      const double* priors = output == 0 && factors.priors != nullptr
                                 ? factors.priors + (run.first - range.first)
                                 : nullptr;
      if (shape.folded) return fold_rows(part.op, rows, priors, run.states(), out);
      copy_rows(part, rows, priors, output == 0 && shard_index_ == 0, run.states(), out);
    };
    Source rows = factors.outputs[output];
    if (output == 0 && powers) rows.extras = powers_.data();
    if (factors.on_device.empty() || factors.on_device[output].reader == nullptr) {
      place(range, rows);
    } else {
      read_device(factors.on_device[output],
                  {{{{part.op, rows.width}}, shape.folded}, {}, rows.extras, range.first}, place);
    }
  }
  // Past the exponent's range, a row is as good as zero or infinite.
  for (std::int64_t i = 0; powers && shape.doubles(0) > 0 && i < states; ++i) {
    if (powers_[i] != factors.powers[i])
      to.at(0, range.first + i).values[0] *= powers_[i] < 0 ? 0 : HUGE_VAL;
  }
}

}  // namespace prodstream::detail
