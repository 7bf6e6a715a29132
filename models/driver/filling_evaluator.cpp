#include "models/driver/filling_evaluator.hpp"

#include <algorithm>
#include <numeric>

#include "worker/stream/encoder.hpp"
#include "worker/stream/row_copy.hpp"

namespace prodstream::detail {
namespace {

// Not a power of two, which would put a column of every state's row in one cache set.
constexpr std::int64_t rows_a_slice = 1000;
constexpr std::int64_t states_a_slice = 32;

}  // namespace

FillingEvaluator::FillingEvaluator(Model& model, const ScanContext& scan)
    : Evaluator(model, scan),
      model_(model),
      blanks_(!model.writes_every_factor()),
      no_prior_(model.Model::prior({})),
      slice_partials_({{{stream_.info.op}}}, 0, states_a_slice) {
  const std::vector<std::int64_t> widths = widths_for(most_rows());
  sliced_ = model.takes_slices() && stream_.fold != Fold::off && most_rows() >= 2 * rows_a_slice &&
            widths == std::vector{most_rows()};
  const std::int64_t width = sliced_ ? rows_a_slice : std::reduce(widths.begin(), widths.end());
  batch_states_ = sliced_ ? states_a_slice : cached_states(width, std::ssize(widths));
  rows_ = hwy::AllocateAligned<double>(batch_states_ * width + 1);
  if (!rows_) fail("there is too little memory for a row of {} factors", width);
  priors_.resize(batch_states_);
  powers_of_two_.resize(batch_states_);
}

void FillingEvaluator::evaluate(Range range, const double* parameters, const Ring& to) {
  if (sliced_) return evaluate_slices(range, parameters, to);
  const Factors factors = fill(shard_, widths_, range, parameters, shard() == 0);
  observe(factors, range);
  encode(factors, range, to);
}

void FillingEvaluator::evaluate_and_drop(std::span<const std::int64_t> states,
                                         const double* parameters) {
  if (sliced_) return;  // Its batches are short.
  for (const std::int64_t state : states) {
    fill(shard_, widths_, {state, state + 1}, parameters, shard() == 0);
    parameters += space_.parameter_count();
  }
}

void FillingEvaluator::evaluate_slices(Range range, const double* parameters, const Ring& to) {
  const Partials out = to.at(0, range.first);
  const std::int64_t slices = (shard_.rows + rows_a_slice - 1) / rows_a_slice;
  for (std::int64_t first_row = 0; first_row < shard_.rows; first_row += rows_a_slice) {
    slice_.first_row = shard_.first_row + first_row;
    slice_.rows = std::min(rows_a_slice, shard_.rows - first_row);
    slice_.columns = shard_.columns;
    for (auto& column : slice_.columns) column = column.subspan(first_row, slice_.rows);
    const Factors factors =
        fill(slice_, {&slice_.rows, 1}, range, parameters, shard() == 0 && first_row == 0);
    observe(factors, range, first_row == 0);
    if (first_row == 0) {
      encode(factors, range, to, slices);
    } else {
      encode(factors, {0, range.states()}, *slice_partials_, slices);
      kernels::merge(stream_.info.op, std::array{out.source(), slice_partials_->at(0, 0).source()},
                     range.states(), out);
    }
  }
}

Factors FillingEvaluator::fill(const Shard& rows, std::span<const std::int64_t> widths, Range range,
                               const double* parameters, bool with_priors) {
  const std::int64_t total_width = std::reduce(widths.begin(), widths.end());
  const Batch batch{.first_state = range.first,
                    .states = range.states(),
                    .parameter_count = space_.parameter_count(),
                    .parameters = parameters,
                    .width = total_width,
                    .stride = total_width,
                    .factors = rows_.get(),
                    .powers_of_two = powers_of_two_.data()};
  std::fill_n(powers_of_two_.begin(), batch.states, 0);
  if (blanks_) fill_with_nan({rows_.get(), static_cast<std::size_t>(batch.states * batch.stride)});
  model_.fill_batch(rows, batch);

  outputs_.clear();
  for (const double* start = rows_.get(); const std::int64_t width : widths) {
    outputs_.push_back({start, nullptr, batch.stride, static_cast<std::int32_t>(width)});
    start += width;
  }
  bool any_prior = false;
  for (std::int64_t index = 0; with_priors && index < batch.states; ++index) {
    priors_[index] = model_.prior(batch[index].parameters);
    any_prior |= priors_[index] != no_prior_;
  }
  return {outputs_, any_prior ? priors_.data() : nullptr, powers_of_two_.data()};
}

}  // namespace prodstream::detail
