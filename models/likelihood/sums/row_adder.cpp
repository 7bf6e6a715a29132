#include "models/likelihood/sums/row_adder.hpp"

namespace prodstream::detail::likelihood {

using namespace formula;

namespace {

/// Many columns that come from memory go in short blocks, which keeps more of their loads in
/// flight. That does not pay where the sums take most of the time.
int block_rows_for(const Pass& pass, const RowChoice& rows) {
  const std::int64_t columns = std::ssize(pass.plan.planes);
  constexpr std::int64_t cached_values = 1 << 21;
  const bool waits_for_memory = rows.seed == 0 && columns > 8 &&
                                rows.count * columns > cached_values &&
                                std::ssize(pass.sums) < 2 * columns;
  return waits_for_memory ? block_size / 4 : block_size;
}

}  // namespace

RowAdder::RowAdder(const Pass& pass)
    : pass_(pass),
      interpreter_(pass.plan.graph, pass.plan.factor),
      planes_(pass.plan.planes.size()),
      copies_(std::ssize(planes_)),
      terms_(pass.sums.size()) {
  for (int value = 0; value < pass.values; ++value)
    is_column_.push_back(pass.plan.graph[pass.plan.factor.outputs[value]].operation ==
                         Operation::column);
  if (const std::optional<NodeId> test = RowSorter::test_worth_sorting(pass.plan))
    sorter_.emplace(pass.plan, *test, std::bind_front(&RowAdder::add_block, this));
}

void RowAdder::add(const Columns& columns, const double* state, const RowChoice& rows,
                   std::int64_t first, std::int64_t end, BinnedSum* out) {
  for (std::size_t index = 0; index < pass_.plan.factor.uniform.size(); ++index)
    interpreter_.set_uniform(index, state + index);
  sums_.assign(terms_.size(), {});
  RowSorter* const sorter = sorter_ && end - first > block_size ? &*sorter_ : nullptr;
  block_rows_ = block_rows_for(pass_, rows);
  for (; first < end; first += block_rows_) {
    const auto count = static_cast<int>(std::min<std::int64_t>(block_rows_, end - first));
    take_rows(columns, rows, first, count);
    if (sorter != nullptr) {
      sorter->take(state, planes_, count);
    } else {
      add_block(planes_, count);
    }
  }
  if (sorter != nullptr) sorter->flush();
  std::ranges::copy(sums_, out);
}

void RowAdder::take_rows(const Columns& columns, const RowChoice& rows, std::int64_t first,
                         int count) {
  std::array<std::int64_t, block_size> drawn;
  for (int at = 0; rows.seed != 0 && at < padded(count); ++at) drawn[at] = rows.row(first + at);
  for (int plane = 0; plane < std::ssize(planes_); ++plane) {
    const double* const column = columns[pass_.plan.graph[pass_.plan.planes[plane]].index()].data();
    planes_[plane] = copies_[plane];
    if (rows.seed != 0) {
      for (int at = 0; at < padded(count); ++at) copies_[plane][at] = column[drawn[at]];
    } else if (count < padded(count)) {
      copies_.gather(plane, column + rows.first + first, count);
    } else {
      planes_[plane] = column + rows.first + first;
    }
  }
}

void RowAdder::add_block(std::span<const double* const> planes, int count) {
  for (std::size_t plane = 0; plane < planes.size(); ++plane)
    interpreter_.set_varying(plane, planes[plane]);
  interpreter_.run(count);
  std::ranges::transform(pass_.sums, terms_.begin(), [&](const Pass::Sum& sum) {
    const double* const left = interpreter_.output(sum.left);
    const double* const right = sum.right == Pass::none ? nullptr : interpreter_.output(sum.right);
    const double* const ahead = right != nullptr && is_column_[sum.right]
                                    ? right + block_rows_
                                    : left + (is_column_[sum.left] ? block_rows_ : 0);
    return kernels::Products{left, right, ahead};
  });
  kernels::add_binned(terms_, count, sums_.data());
}

}  // namespace prodstream::detail::likelihood
