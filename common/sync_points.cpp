#include "common/sync_points.hpp"

#include <fmt/format.h>

#include <bit>
#include <sstream>

namespace prodstream::detail {
namespace {

constexpr std::size_t most_runs = 256;

}  // namespace

SyncPoints::SyncPoints(std::string_view text) : cut_short_(text.ends_with('?')) {
  std::istringstream words{std::string(text)};
  words.imbue(std::locale::classic());
  Run run;
  for (char times = 0;
       words >> run.states >> times >> run.syncs && run.states >= 0 && run.syncs > 0;)
    runs_.push_back(run);
}

std::string SyncPoints::text() const {
  std::string text;
  for (const Run& run : runs_)
    text += fmt::format("{}{}x{}", text.empty() ? "" : " ", run.states, run.syncs);
  return cut_short_ ? text + " ?" : text;
}

bool SyncPoints::add(std::int64_t states) {
  if (cut_short_) return false;
  if (runs_.empty() || runs_.back().states != states) {
    cut_short_ = runs_.size() == most_runs;
    if (cut_short_) return true;
    runs_.push_back({states});
  }
  return std::has_single_bit(static_cast<std::uint64_t>(++runs_.back().syncs));
}

std::optional<std::int64_t> SyncPoints::known(std::int64_t number) const {
  for (const Run& run : runs_) {
    if (number < run.syncs) return run.states;
    number -= run.syncs;
  }
  return std::nullopt;
}

std::optional<std::int64_t> SyncPoints::expected(std::int64_t number) const {
  if (cut_short_ || runs_.empty()) return known(number);
  return known(number).value_or(runs_.back().states);
}

}  // namespace prodstream::detail
