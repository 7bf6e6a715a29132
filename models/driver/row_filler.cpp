#include "models/driver/row_filler.hpp"

#include <algorithm>
#include <numeric>

#include "common/fail.hpp"
#include "worker/stream/row_copy.hpp"

namespace prodstream::detail {

RowFiller::RowFiller(Model& model, std::int64_t states, std::int64_t width)
    : model_(model),
      blanks_(!model.writes_every_factor()),
      no_prior_(model.Model::prior({})),
      rows_(hwy::AllocateAligned<double>(states * width + 1)),
      priors_(states),
      powers_(states) {
  if (!rows_) fail("there is too little memory for a row of {} factors", width);
}

Factors RowFiller::fill(const Shard& shard, std::span<const std::int64_t> widths, Batch batch,
                        bool with_priors) {
  batch.width = batch.stride = std::reduce(widths.begin(), widths.end());
  batch.factors = rows_.get();
  batch.powers_of_two = powers_.data();
  std::fill_n(powers_.begin(), batch.states, 0);
  if (blanks_) fill_with_nan({rows_.get(), static_cast<std::size_t>(batch.states * batch.stride)});
  model_.fill_batch(shard, batch);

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
  return {outputs_, any_prior ? priors_.data() : nullptr, powers_.data()};
}

}  // namespace prodstream::detail
