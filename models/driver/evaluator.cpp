#include "models/driver/evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/clock.hpp"
#include "common/limits.hpp"
#include "worker/stream/encoder.hpp"

namespace prodstream::detail {
namespace {

// Not a power of two, which would put a column of every state's row in one cache set.
constexpr std::int64_t rows_a_slice = 1000;
constexpr std::int64_t states_a_slice = 32;

std::int64_t rows_of(std::int64_t rows, std::int64_t shards, std::int64_t shard) {
  return protocol::shard_start(rows, shards, shard + 1) -
         protocol::shard_start(rows, shards, shard);
}

std::vector<std::int64_t> widths_of(const Model& model, std::int64_t rows) {
  std::vector<std::int64_t> widths;
  for (const Output& output : model.outputs(rows)) widths.push_back(output.width);
  return widths;
}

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

void describe_outputs(const Model& model, std::int64_t rows, std::int64_t shards,
                      StreamInfo& info) {
  const std::vector<Output> widest = model.outputs(rows_of(rows, shards, 0));
  const std::vector<std::int64_t> narrowest = widths_of(model, rows / shards);
  if (widest.empty() || widest.size() != narrowest.size() ||
      widest[0].op.value_or(model.op()) != model.op()) {
    fail(
        "a model has one or more outputs, the same in each shard, and the first has the model's "
        "operation");
  }
  info.op = model.op();
  info.total_width = 0;
  for (std::size_t i = 0; i < widest.size(); ++i) {
    const auto& [name, width, op] = widest[i];
    if (narrowest[i] < 0 || narrowest[i] > width || width >= limits::width) {
      fail("the width of an output is from 0 to {}, and grows with the rows", limits::width - 1);
    }
    const std::int64_t total = narrowest[i] * shards + (width - narrowest[i]) * (rows % shards);
    info.total_width += total;
    if (widest.size() > 1 || !name.empty())
      info.named_outputs.push_back({name, op.value_or(info.op), total});
  }
}

Evaluator::Evaluator(Model& model, ModelData& data, StateSpace& space, const protocol::Open& stream,
                     BatchGuard guard)
    : model_(model),
      lender_(dynamic_cast<LendingModel*>(&model)),
      data_(data),
      space_(space),
      stream_(stream),
      guard_(std::move(guard)),
      slice_partials_({{{stream.info.op}}}, 0, states_a_slice) {
  const std::int64_t rows = rows_of(data.rows(), stream.shards, 0);
  if (lender_ != nullptr) {
    // One without data may have rows of any length.
    lent_batch_ = BatchSize(model.columns() == Columns::none ? rows_a_slice : rows);
    batch_states_ = lent_batch_.states();
  } else {
    const std::vector<std::int64_t> widths = widths_of(model, rows);
    const std::int64_t width = std::reduce(widths.begin(), widths.end());
    sliced_ = model.takes_slices() && stream.fold != Fold::off && rows >= 2 * rows_a_slice &&
              widths == std::vector{rows};
    batch_states_ = sliced_ ? states_a_slice : cached_states(width, std::ssize(widths));
    filler_.emplace(model, batch_states_, sliced_ ? rows_a_slice : width);
  }
}

bool Evaluator::load(std::int64_t shard) {
  if (shard == shard_index_) return false;
  shard_ = {};  // Two shards may not fit the memory.
  shard_ = data_.load(protocol::shard_start(data_.rows(), stream_.shards, shard),
                      rows_of(data_.rows(), stream_.shards, shard));
  model_.load(shard_);
  widths_ = widths_of(model_, shard_.rows);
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

// NOLINTBEGIN(bugprone-unchecked-optional-access): see lender_.
void Evaluator::evaluate(Range range, const double* parameters, const Ring& to) {
  if (lender_ != nullptr) return evaluate_lent(range, parameters, to);
  const Batch batch{range.first, range.states(), space_.parameter_count(), parameters};
  if (sliced_) return evaluate_slices(batch, to);
  const Factors factors = filler_->fill(shard_, widths_, batch, shard_index_ == 0);
  observe(factors, range);
  encode(factors, range, to);
}

void Evaluator::evaluate_lent(Range range, const double* parameters, const Ring& to) {
  while (range.states() > 0) {
    const std::int64_t states = lent_batch_.next(range.states());
    const double start = now();
    const Factors factors = lender_->lend(states, parameters, shard_index_ == 0);
    encode(factors, {range.first, range.first + states}, to);
    lent_batch_.record(states, now() - start);
    observe(factors, {range.first, range.first + states});
    for (const DeviceRows& rows : factors.on_device) lent_batch_.fit_gpu(rows.width);
    if (!factors.on_device.empty()) gpu_states_ += states;
    range.first += states;
    parameters += states * space_.parameter_count();
  }
  batch_states_ = lent_batch_.states();
}

void Evaluator::evaluate_slices(const Batch& batch, const Ring& to) {
  const Partials out = to.at(0, batch.first_state);
  for (std::int64_t first_row = 0; first_row < shard_.rows; first_row += rows_a_slice) {
    slice_.first_row = shard_.first_row + first_row;
    slice_.rows = std::min(rows_a_slice, shard_.rows - first_row);
    slice_.columns = shard_.columns;
    for (auto& column : slice_.columns) column = column.subspan(first_row, slice_.rows);
    const Factors factors =
        filler_->fill(slice_, {&slice_.rows, 1}, batch, shard_index_ == 0 && first_row == 0);
    observe(factors, {batch.first_state, batch.first_state + batch.states}, first_row == 0);
    if (first_row == 0) {
      encode(factors, {batch.first_state, batch.first_state + batch.states}, to);
    } else {
      encode(factors, {0, batch.states}, *slice_partials_);
      kernels::merge(stream_.info.op, std::array{out.source(), slice_partials_->at(0, 0).source()},
                     batch.states, out);
    }
  }
}
// NOLINTEND(bugprone-unchecked-optional-access)

void Evaluator::give_nan(std::int64_t state, const Ring& to) {
  const double nan = NAN;
  const std::vector<Source> none(widths_.size(), {&nan});
  encode({none}, {state, state + 1}, to);
  for (std::size_t output = 0; output < widths_.size(); ++output) {
    std::fill_n(to.at(output, state).values, to.shape().doubles(output), nan);
  }
}

void Evaluator::encode(const Factors& factors, Range range, const Ring& to) {
  const RowShape& shape = to.shape();
  const std::int64_t states = range.states();
  const bool powers = factors.powers != nullptr &&
                      std::any_of(factors.powers, factors.powers + states, std::identity());
  if (powers && stream_.info.op != Op::product) {
    throw ModelFailure("the model set a power of two, which only a product takes");
  }
  const std::int64_t limit = powers ? limits::row_power(stream_.shards * slices()) : 0;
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

std::int64_t Evaluator::slices() const {
  return sliced_ ? (shard_.rows + rows_a_slice - 1) / rows_a_slice : 1;
}

}  // namespace prodstream::detail
