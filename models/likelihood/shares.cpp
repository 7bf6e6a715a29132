#include "models/likelihood/shares.hpp"

#include <xxhash.h>

#include "worker/job/peers.hpp"
#include "worker/rounds/rounds.hpp"

namespace prodstream::detail::likelihood {
namespace {

struct Share {
  std::int64_t rows;
  std::uint64_t digest;

  bool operator==(const Share&) const = default;
};

std::uint64_t digest_of(std::span<const double> numbers, std::uint64_t seed) {
  return XXH3_64bits_withSeed(numbers.data(), numbers.size_bytes(), seed);
}

}  // namespace

Shares::Shares(Rounds& rounds, const Density& density, const Columns& own)
    : rounds_(rounds), own_rows_(own.empty() ? 0 : std::ssize(own.front())) {
  const std::string formula = density.formula.print();
  digest_ = XXH3_64bits(formula.data(), formula.size());
  merge({}, {});

  Share share{own_rows_, 0};
  for (const std::span<const double> column : own) share.digest = digest_of(column, share.digest);
  Link& link = rounds.link();
  const CallScope in_call(link);
  const std::vector<Share> all = all_gather(link, share);
  if (all.size() > 1 && share.rows > 0 && std::ranges::count(all, share) == std::ssize(all)) {
    link.ending().fail_job(
        "all {} workers gave the likelihood the same rows, which would count {} times. With a job, "
        "each worker gives its own share",
        all.size(), all.size());
  }
  digest_ = XXH3_64bits_withSeed(all.data(), std::span(all).size_bytes(), digest_);
  for (int worker = 0; worker < std::ssize(all); ++worker) {
    if (worker == worker_index(link)) first_ = all_rows_;
    all_rows_ += all[worker].rows;
  }
}

RowChoice Shares::own_part(const RowChoice& rows) const {
  const auto own_number = [&](std::int64_t row) {
    return std::clamp<std::int64_t>(row - first_, 0, own_rows_);
  };
  return {own_number(rows.first), own_number(rows.first + rows.count) - own_number(rows.first)};
}

void Shares::merge(std::span<const double> points, std::span<BinnedSum> sums) const {
  rounds_.merge(sums, digest_of(points, digest_));
}

}  // namespace prodstream::detail::likelihood
