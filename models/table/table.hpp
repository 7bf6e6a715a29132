#pragma once

#include <functional>

#include "models/table/layout.hpp"

namespace prodstream::detail::table {

/// A text table on disk. One rank scans it once and sends serialize() to the others, which can
/// then read any rows without parsing the rest. Every failure is an Error that names the file.
class Table {
 public:
  /// Finds the separator and the header from the start of the file.
  explicit Table(Source source);

  [[nodiscard]] const std::vector<Column>& columns() const { return layout_.columns; }
  [[nodiscard]] bool has_header() const { return layout_.has_header(); }

  /// The index of the column with this name or, failing that, this number (from 1). An exact
  /// spelling goes before other ones. Fails unless there is just one. If the header is in doubt,
  /// this or scan() fails unless the choice settles it.
  std::size_t choose(std::string_view name, bool by_number = true);

  /// Receives consecutive rows of the used columns, row by row. It may throw RejectedCell.
  using Sink = std::function<void(std::span<const double> rows)>;

  /// Checks every cell of the `used` columns and indexes the rows, in bounded memory. Returns a
  /// sentence on what was read and skipped. The sink may be empty; what it got is void on failure.
  std::string scan(const std::vector<std::size_t>& used, const Sink& sink,
                   std::int64_t max_rows = limits::rows);

  /// After scan(): the columns, the row count, and a digest of the values but not their spelling.
  [[nodiscard]] const std::vector<std::size_t>& used() const { return used_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::string digest() const;

  /// After scan(): fills `out` with whole rows from `first_row` on. Fails if the file has changed.
  void read(std::int64_t first_row, std::span<double> out);

  /// A scanned table, for another process. deserialize() does not touch the file.
  [[nodiscard]] std::vector<std::uint8_t> serialize() const;
  static Table deserialize(std::span<const std::uint8_t> bytes);

  /// Consecutive rows, parsed as one. The checksum is of their used values.
  struct Chunk {
    Position start;
    std::uint64_t checksum = 0;
  };

 private:
  Table() = default;
  [[nodiscard]] std::size_t chunk_rows() const;
  [[nodiscard]] std::uint64_t file_bytes() const;
  std::span<const double> load(std::size_t chunk);

  Source source_;
  Layout layout_;
  std::vector<std::size_t> used_;
  std::vector<Chunk> chunks_;
  std::int64_t rows_ = 0;
  std::uint64_t scanned_bytes_ = 0;
  std::unique_ptr<TextFile> file_;  ///< Kept open, so that read() unpacks no text twice.
  std::size_t cached_chunk_ = SIZE_MAX;
  std::vector<double> cache_;
};

/// Thrown by a Sink to refuse `rows[index]`. scan() turns it into an Error with the file, line,
/// column and cell text, followed by `reason`.
struct RejectedCell {
  std::size_t index;
  std::string reason;
};

}  // namespace prodstream::detail::table
