#include "models/table/table.hpp"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <charconv>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "models/table/cells.hpp"

namespace prodstream::detail::table {
namespace {

template <class T>
std::uint64_t checksum(std::span<T> values) {
  return XXH3_64bits(values.data(), values.size_bytes());
}

/// The first few of `count` things, each described by `describe(index)`.
std::string list_of(std::size_t count, const auto& describe) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min<std::size_t>(count, 20); ++i) parts.push_back(describe(i));
  return fmt::format("{}{}", fmt::join(parts, ", "), count > parts.size() ? ", ..." : "");
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Table::Chunk, start.offset, start.line, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, numeric, lacks_exponents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dialect, separator, spans, aligned_from)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, dialect, columns, header_line, start.line, proven_mark)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, name, path, last_line, decimal, comment, totals,
                                   drop_gaps)

Table::Table(Source source) : source_(std::move(source)) {
  if (source_.name.empty()) fail("The table's file name is empty.");
  source_.path = std::filesystem::absolute(source_.name).string();
  if (file_bytes() > limits::file_bytes) {
    fail("{} is too large; the limit for a table is 256 GiB.", source_.name);
  }
  layout_ = find_layout(source_);
}

std::uint64_t Table::file_bytes() const {
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(source_.path, error);
  if (error == std::errc::not_supported) {
    fail("{} is a pipe or a device. Save the table to a file.", source_.name);
  }
  if (error) fail("Cannot read {}: {}.", source_.name, error.message());
  return bytes;
}

std::size_t Table::choose(std::string_view name, bool by_number) {
  name = trim(name);
  std::size_t number = 0;
  const bool is_number = std::from_chars(name.begin(), name.end(), number).ptr == name.end();
  by_number &= is_number && number > 0 && number <= columns().size();
  if (layout_.ambiguity && layout_.ambiguity->settled_by == Ambiguity::number) {
    if (!by_number) throw Error(layout_.ambiguity->error);
    layout_.ambiguity.reset();
    layout_.header_line = 0;
    for (std::size_t i = 0; i < columns().size(); ++i)
      layout_.columns[i].name = std::to_string(i + 1);
  }
  const std::string key = folded(name);
  for (const bool exact : {true, false}) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < columns().size() && !key.empty(); ++i) {
      if (exact ? columns()[i].name == name : folded(columns()[i].name) == key) found.push_back(i);
    }
    if (found.size() > 1) {
      fail("{}: columns {} and {} are both named {}. Rename one, or give its number.", source_.name,
           found[0] + 1, found[1] + 1, shown(name));
    }
    if (found.empty()) continue;
    layout_.ambiguity.reset();
    return found[0];
  }
  if (layout_.ambiguity) throw Error(layout_.ambiguity->error);
  if (by_number) return number - 1;
  const auto names = list_of(columns().size(), [&](auto i) { return shown(columns()[i].name); });
  fail("{}", source_.advice("{} has no column {}; its columns are {}. If the names are on another "
                            "line, say --header LINE.",
                            source_.name, shown(name), names));
}

/// The digest depends on this, so changing it makes stored results refuse to resume.
std::size_t Table::chunk_rows() const {
  return std::clamp<std::size_t>(65536 / std::max<std::size_t>(used_.size(), 1), 1, 8192);
}

std::string Table::scan(const std::vector<std::size_t>& used, const Sink& sink,
                        std::int64_t max_rows) {
  if (layout_.ambiguity) throw Error(layout_.ambiguity->error);
  used_ = used;
  chunks_.clear();
  rows_ = 0;
  cached_chunk_ = SIZE_MAX;
  scanned_bytes_ = file_bytes();
  std::vector<double> buffer(chunk_rows() * used.size());
  file_.reset();
  TextFile file(source_);
  CellReader reader(file, source_, layout_, used, layout_.start);
  for (Position start = layout_.start; const std::size_t count = reader.read(chunk_rows(), buffer);
       start = reader.position()) {
    rows_ += static_cast<std::int64_t>(count);
    if (rows_ > max_rows) fail("{} has more than the limit of {} rows.", source_.name, max_rows);
    const auto values = std::span<const double>(buffer).first(count * used.size());
    chunks_.push_back({start, checksum(values)});
    try {
      if (sink) sink(values);
    } catch (const RejectedCell& cell) {
      CellReader again(file, source_, layout_, used, start);
      fail("{} {}", again.describe_ahead(cell.index), cell.reason);
    }
  }
  if (file_bytes() != scanned_bytes_) {
    fail("{} changed while it was read. Run again once it is complete.", source_.name);
  }
  const auto read = list_of(used.size(), [&](auto i) { return layout_.describe(used[i]); });
  const std::string header = has_header() ? fmt::format("line {}", layout_.header_line) : "none";
  std::string report =
      fmt::format("{}: header: {}; read {} of {}", source_.name, header, read, reader.finish());
  const std::int64_t above =
      layout_.start.line - 1 - (has_header() && !layout_.header_is_comment());
  return above == 0 ? report : fmt::format("{}; skipped above the table: {} lines", report, above);
}

std::string Table::digest() const {
  std::vector<std::uint64_t> parts = {static_cast<std::uint64_t>(rows_), used_.size()};
  for (const Chunk& chunk : chunks_) parts.push_back(chunk.checksum);
  return fmt::format("{:016x}", checksum(std::span(parts)));
}

std::span<const double> Table::load(std::size_t chunk) {
  if (cached_chunk_ == chunk) return cache_;
  cached_chunk_ = SIZE_MAX;
  const std::size_t count = std::min<std::size_t>(chunk_rows(), rows_ - chunk * chunk_rows());
  cache_.resize(count * used_.size());
  std::string cause;
  try {
    const bool same_size = file_bytes() == scanned_bytes_;
    if (!file_) file_ = std::make_unique<TextFile>(source_);
    if (same_size &&
        CellReader(*file_, source_, layout_, used_, chunks_[chunk].start).read(count, cache_) ==
            count &&
        checksum(std::span(cache_)) == chunks_[chunk].checksum) {
      cached_chunk_ = chunk;
      return cache_;
    }
  } catch (const Error& error) {
    cause = fmt::format(" {}", error.what());
  }
  file_.reset();
  fail("{} has changed since it was checked, or differs between hosts.{}", source_.name, cause);
}

void Table::read(std::int64_t first_row, std::span<double> out) {
  if (out.empty()) return;
  const std::size_t width = used_.size();
  if (first_row < 0 || out.size() % width != 0 || first_row * width + out.size() > rows_ * width) {
    fail("{} was asked for rows that it does not have.", source_.name);
  }
  const std::size_t chunk_values = chunk_rows() * width;
  for (std::size_t next = static_cast<std::size_t>(first_row) * width; !out.empty();) {
    const auto values = load(next / chunk_values).subspan(next % chunk_values);
    const std::size_t count = std::min(values.size(), out.size());
    std::copy_n(values.begin(), count, out.begin());
    out = out.subspan(count);
    next += count;
  }
}

std::vector<std::uint8_t> Table::serialize() const {
  return nlohmann::json::to_cbor(
      nlohmann::json::array({source_, layout_, used_, chunks_, rows_, scanned_bytes_}));
}

Table Table::deserialize(std::span<const std::uint8_t> bytes) {
  const auto parts = nlohmann::json::from_cbor(bytes.begin(), bytes.end());
  Table table;
  std::size_t next = 0;
  const auto take = [&](auto&... members) { (parts.at(next++).get_to(members), ...); };
  take(table.source_, table.layout_, table.used_, table.chunks_, table.rows_, table.scanned_bytes_);
  return table;
}

}  // namespace prodstream::detail::table
