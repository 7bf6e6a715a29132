#pragma once

#include <deque>
#include <optional>

#include "models/driver/command_line.hpp"
#include "models/table/table.hpp"
#include "prodstream/model.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {

/// A model's data on one worker: the program's own arrays, or a table. If a table fits every
/// worker's memory, the first worker parses it and sends it to all. Otherwise each parses just the
/// shard that it is given.
class ModelData {
 public:
  /// Collective over the workers. A model that `keeps_factors` needs memory for a whole row of
  /// them.
  ModelData(Link& link, const ModelDescription& model, const ModelCommand& command,
            bool keeps_factors);

  [[nodiscard]] const std::vector<std::string>& column_names() const { return names_; }
  [[nodiscard]] const std::string& digest() const { return digest_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }

  /// The least --memory of any worker.
  [[nodiscard]] std::int64_t memory() const { return memory_; }

  /// One, unless the model or the user allows more: then enough for the smallest memory, and for
  /// every worker to have work when states are few.
  [[nodiscard]] std::int64_t choose_shards(std::int64_t states, int workers) const;

  /// Valid until the next call, or for as long as its owner is kept.
  Shard load(std::int64_t first_row, std::int64_t rows);

 private:
  void take_arrays();
  void take_table(Link& link);
  std::string scan(table::Table& table, std::deque<double>& kept) const;
  void distribute(Link& link, std::deque<double>& kept);
  void parse(std::int64_t first_row, std::int64_t rows);
  [[nodiscard]] std::int64_t rows_in_memory(std::size_t columns) const;

  const ModelDescription& model_;
  const ModelCommand& command_;
  bool keeps_factors_;
  std::int64_t memory_;
  std::vector<std::string> names_;
  std::string digest_;
  std::int64_t rows_ = 0;
  std::optional<table::Table> table_;             ///< Kept only if it is parsed shard by shard.
  std::shared_ptr<double[]> values_;              ///< A table's, column by column.
  std::vector<std::span<const double>> columns_;  ///< Of the whole data, or of the parsed shard.
};

}  // namespace prodstream::detail
