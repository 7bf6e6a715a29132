#include "models/likelihood/term.hpp"

#include <cmath>

#include "common/fail.hpp"
#include "common/mpi/calls.hpp"

namespace prodstream::detail::likelihood {
namespace {

/// A longer list of points goes in batches, so that its sums take some megabytes at most.
constexpr std::size_t batch_sums = 1 << 16;

void require_valid(const Density& density, const Data& data) {
  for (const auto& column : data.columns) {
    if (column.size() != data.columns.front().size()) {
      fail("the data's columns, counts and weights must have the same length, not {} and {}",
           data.columns.front().size(), column.size());
    }
  }
  const auto require = [&](std::optional<int> index, const char* rule, auto holds) {
    if (!index) return;
    const std::span<const double> column = data.columns[*index];
    const auto wrong = std::ranges::find_if_not(column, holds);
    if (wrong != column.end()) fail("{}, but row {} has {}", rule, wrong - column.begin(), *wrong);
  };
  require(density.count_column, "counts must be whole and not negative; others are weights",
          [](double count) {
            return std::isfinite(count) && count >= 0 && count == std::floor(count);
          });
  require(density.weight_column, "weights must be finite",
          [](double weight) { return std::isfinite(weight); });
}

Term::Total with_prior(const Term::Total& rows, double prior) {
  if (prior == 0) return rows;
  const scalar::Accumulator sum = scalar::two_sum(rows.value, prior);
  if (!std::isfinite(sum.hi)) return {std::isnan(sum.hi) ? NAN : sum.hi, 0};
  const scalar::Accumulator total = scalar::two_sum(sum.hi, sum.lo + rows.remainder);
  return {total.hi, total.lo};
}

}  // namespace

Term::Term(Density density, Data data, DeviceOptions device_options)
    : density_(std::move(density)),
      data_(std::move(data)),
      device_options_(std::move(device_options)),
      forks_(mpi::forks()),
      devices_(std::make_unique<Devices>(density_, data_.columns, device_options_)) {
  require_valid(density_, data_);
  if (data_.job != nullptr) shares_.emplace(*data_.job, density_, data_.columns);
  if (!data_.columns.empty() && all_rows().count == 0) fail("the data has no rows");
}

Term::~Term() {
  if (forks_ != mpi::forks()) std::ignore = devices_.release();
}

Devices& Term::devices() {
  if (forks_ != mpi::forks()) {
    std::ignore = devices_.release();  // Its destructor would wait for the parent's threads.
    device_options_.device.kind = DeviceChoice::Kind::cpu;
    devices_ = std::make_unique<Devices>(density_, data_.columns, device_options_);
    forks_ = mpi::forks();
  }
  return *devices_;
}

RowChoice Term::all_rows() const {
  if (shares_) return {0, shares_->all_rows()};
  return {0, data_.columns.empty() ? 0 : std::ssize(data_.columns.front())};
}

void Term::replace_data(Data data) {
  require_valid(density_, data);
  data_ = std::move(data);
  devices().forget_columns();
}

std::vector<Term::Total> Term::evaluate(Depth depth, std::span<const double> points,
                                        std::span<const RowChoice> rows) {
  if (rows.empty()) return {};
  if (announcer_) announcer_(depth, points, rows);
  std::vector<Total> totals = run(devices().runner(depth), points, rows);

  const std::size_t width = totals.size() / rows.size();
  const std::size_t parameters = density_.formula.parameters;
  std::vector<std::size_t> spoiled;
  std::vector<double> their_points;
  std::vector<RowChoice> their_rows;
  for (std::size_t point = 0; point < rows.size(); ++point) {
    const std::span own = std::span(totals).subspan(point * width, width);
    const auto is_nan = [](const Total& total) { return std::isnan(total.value); };
    if (!std::isfinite(own.front().value) || std::ranges::none_of(own, is_nan)) continue;
    spoiled.push_back(point);
    std::ranges::copy(points.subspan(point * parameters, parameters),
                      std::back_inserter(their_points));
    their_rows.push_back(rows[point]);
  }
  if (spoiled.empty()) return totals;
  const std::vector<Total> again =
      run(devices().runner(depth, Zeros::absorbing), their_points, their_rows);
  for (std::size_t index = 0; index < spoiled.size(); ++index)
    std::copy_n(&again[index * width], width, &totals[spoiled[index] * width]);
  return totals;
}

std::vector<Term::Total> Term::run(Devices::Runner& runner, std::span<const double> points,
                                   std::span<const RowChoice> rows) {
  const Pass& pass = runner.pass;
  std::vector<Total> totals(rows.size() * pass.totals.size());
  const std::size_t width = density_.formula.parameters;
  const std::size_t batch = std::max<std::size_t>(batch_sums / pass.totals.size(), 1);
  for (std::size_t first = 0; first < rows.size(); first += batch) {
    const std::size_t count = std::min(batch, rows.size() - first);
    const std::span batch_points = points.subspan(first * width, count * width);
    std::vector<RowChoice> own(&rows[first], &rows[first] + count);
    if (shares_)
      std::ranges::transform(own, own.begin(), std::bind_front(&Shares::own_part, &*shares_));

    const std::vector<double> states = runner.cpu.states_at(batch_points).values;
    std::vector<BinnedSum> sums(count * pass.sums.size());
    devices_->run(runner, {states, own, sums});
    if (shares_) shares_->merge(batch_points, sums);

    const auto round = [&](std::int64_t point) {
      Total* out = &totals[(first + point) * pass.totals.size()];
      for (const auto& [sum, prior] : pass.totals) {
        *out++ = with_prior(sums[point * pass.sums.size() + sum].rounded(),
                            states[point * pass.state_width() + prior]);
      }
    };
    cores().for_each(std::ssize(own), round, 1 + 300 / std::ssize(pass.totals));
  }
  return totals;
}

std::string Term::why_impossible(std::span<const double> point) {
  if (!devices().runner(Depth::value).cpu.states_at(point).converged)
    return "an integral does not converge. Name its steps and narrow features in its points";
  const auto log_of = [&](const RowChoice& rows) {
    return evaluate(Depth::value, point, {&rows, 1}).front().value;
  };
  const bool prior_is_finite = std::isfinite(log_of({}));
  RowChoice rows = prior_is_finite ? all_rows() : RowChoice();
  while (rows.count > 1) {
    const RowChoice half{rows.first, rows.count / 2};
    rows = std::isfinite(log_of(half)) ? RowChoice{half.first + half.count, rows.count - half.count}
                                       : half;
  }
  const double logarithm = log_of(rows);
  if (std::isfinite(logarithm)) return "the sum of the logarithms overflows";

  const std::string culprit = prior_is_finite ? fmt::format("row {}", rows.first) : "the prior";
  const RowChoice own = shares_ ? shares_->own_part(rows) : rows;
  const auto has_gap = [&](std::span<const double> column) {
    return std::isnan(column[own.first]);
  };
  if (own.count == 1 && std::ranges::any_of(data_.columns, has_gap))
    return culprit + " holds a NaN. In Python, drop_gaps=True leaves such rows out";
  if (own.count < rows.count && std::isnan(logarithm))
    return culprit + ", which another worker has, holds a NaN or gives a logarithm that is NaN";
  if (density_.formula.outputs.front().op != Op::product)
    return fmt::format("{} gives {}", culprit, logarithm);
  return fmt::format(
      "{} gives a density that is {}. If the function gives logarithms, was the op "
      "log_product meant?",
      culprit,
      std::isnan(logarithm) ? "negative or NaN"
      : logarithm < 0       ? "0"
                            : "infinite");
}

}  // namespace prodstream::detail::likelihood
