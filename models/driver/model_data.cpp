#include "models/driver/model_data.hpp"

#include <algorithm>

#include "common/limits.hpp"
#include "common/text.hpp"
#include "models/driver/column_choice.hpp"
#include "models/driver/shared_table.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail {

ModelData::ModelData(Link& link, const ModelDescription& model, const ModelCommand& command,
                     bool keeps_factors)
    : model_(model),
      command_(command),
      keeps_factors_(keeps_factors),
      memory_(std::ranges::min(all_gather(link, command.memory))) {
  // What decides the collectives below is compared first: a difference would make them hang.
  require_same(link, "the model", model.name());
  require_same(link, "--fold", std::string(name_of(command.fold)));
  require_same(link, "--data", command.data.name);
  require_same(link, "--column", command.column);
  require_same(link, "--columns", fmt::to_string(fmt::join(command.columns, ",")));
  const std::string arrays = digest_of(command.data_arrays);
  require_same(link, "data arrays with the digest", arrays);
  if (!command.data_arrays.empty()) {
    digest_ = arrays;
    take_arrays();
    if (!command.data_report.empty() && worker_index(link) == 0)
      link.send(protocol::Note{command.data_report});
  } else if (model.columns() != Columns::none) {
    take_table(link);
  } else if (model.width() < 0 || model.width() >= limits::width) {
    fail("a shard's width is from 0 to {}, not {}", limits::width - 1, model.width());
  } else {
    rows_ = model.width() * std::max<std::int64_t>(command.shards, 1);
  }
  if (!model.column_names().empty()) names_ = model.column_names();
}

void ModelData::take_arrays() {
  const std::vector<Array>& arrays = command_.data_arrays;
  rows_ = common_rows(arrays, "data");
  names_ = named_columns(model_, command_);
  if (names_.empty()) std::ranges::transform(arrays, std::back_inserter(names_), &Array::name);
  for (const std::string& name : names_) {
    const auto array = std::ranges::find(arrays, name, &Array::name);
    if (array == arrays.end()) fail("the data has no array '{}'", name);
    columns_.push_back(array->layout.empty() ? array->doubles() : std::span<const double>());
  }
  for (std::size_t row = 0; row < columns_[0].size(); ++row) {
    if (const char* reason = model_.objection(columns_[0][row])) {
      fail("{}[{}] = {} {}", names_[0], row, columns_[0][row], reason);
    }
  }
}

void ModelData::take_table(Link& link) {
  std::deque<double> kept;
  table::Table table =
      share_table(link, command_.data, [&](auto& opened) { return scan(opened, kept); });
  for (const std::size_t column : table.used()) names_.push_back(table.columns()[column].name);
  rows_ = table.rows();
  digest_ = table.digest();
  columns_.resize(names_.size());
  if (rows_ <= rows_in_memory(names_.size())) {
    distribute(link, kept);
  } else {
    table_ = std::move(table);
  }
}

std::string ModelData::scan(table::Table& table, std::deque<double>& kept) const {
  const std::vector<std::size_t> used = choose_columns(table, model_, command_);
  std::int64_t room = rows_in_memory(used.size()) * std::ssize(used);
  return table.scan(used, [&](std::span<const double> values) {
    for (std::size_t index = 0; index < values.size(); index += used.size()) {
      if (const char* reason = model_.objection(values[index])) {
        throw table::RejectedCell{index, reason};
      }
    }
    room -= std::ssize(values);
    if (room >= 0) {
      kept.insert(kept.end(), values.begin(), values.end());
    } else {
      kept.clear();
    }
  });
}

void ModelData::distribute(Link& link, std::deque<double>& kept) {
  const std::int64_t columns = std::ssize(columns_);
  values_.reset(new double[rows_ * columns]);
  // From the end, so that the heap shrinks as the columns grow and the data is never held twice.
  for (std::int64_t row = std::ssize(kept) / columns - 1; row >= 0; --row) {
    for (std::int64_t column = columns - 1; column >= 0; --column, kept.pop_back()) {
      values_[column * rows_ + row] = kept.back();
    }
  }
  for (std::int64_t column = 0; column < columns; ++column) {
    const std::span values(&values_[column * rows_], rows_);
    broadcast_bytes(link, std::as_writable_bytes(values));
    columns_[column] = values;
  }
}

/// Beside its columns a row needs its derived values and its factor, twice more if it is sent raw.
std::int64_t ModelData::rows_in_memory(std::size_t columns) const {
  const std::size_t factors = !keeps_factors_ ? 0 : command_.fold == Fold::off ? 3 : 1;
  const std::size_t doubles =
      std::max<std::size_t>(columns + model_.derived_columns() + factors, 1);
  return std::min(memory_ / static_cast<std::int64_t>(doubles * sizeof(double)), limits::width - 1);
}

std::int64_t ModelData::choose_shards(std::int64_t states, int workers) const {
  const std::int64_t fitting = rows_in_memory(command_.data_arrays.empty() ? names_.size() : 0);
  const std::string memory = format_size(static_cast<double>(memory_));
  if (digest_.empty()) {
    if (model_.width() > fitting)
      fail("a shard of width {} does not fit --memory {}", model_.width(), memory);
    return std::max<std::int64_t>(command_.shards, 1);
  }
  const std::int64_t least = fitting == 0 ? limits::shards + 1 : (rows_ + fitting - 1) / fitting;
  const std::string too_large =
      fmt::format("the {} rows of {} do not fit --memory {}", rows_,
                  command_.data_arrays.empty() ? command_.data.name : "the data", memory);
  if (least > limits::shards) fail("{} in {} shards; raise --memory", too_large, limits::shards);
  if (command_.shards > 0) {
    if (least > command_.shards)
      fail("{} in {} shards; raise --memory or --shards", too_large, command_.shards);
    return std::min(rows_, command_.shards);
  }
  if (!model_.splittable()) {
    if (least == 1) return 1;
    fail(
        "{}, and the model does not say that it may see them in parts. Raise --memory. Or, if each "
        "factor depends on its own row alone, give --shards {} or declare the model splittable",
        too_large, least);
  }
  constexpr std::int64_t pieces_a_worker = 8;
  constexpr std::int64_t rows_worth_a_message = 1024;
  const std::int64_t for_balance =
      std::min({pieces_a_worker * workers / std::max<std::int64_t>(states, 1),
                rows_ / rows_worth_a_message, limits::shards});
  return std::max({std::int64_t{1}, least, for_balance});
}

void ModelData::parse(std::int64_t first_row, std::int64_t rows) {
  const std::int64_t columns = std::ssize(columns_);
  values_.reset();  // Never reused, since the model may still hold the last shard.
  values_.reset(new double[rows * columns]);
  const std::int64_t step = 1 + (1 << 15) / columns;
  std::vector<double> parsed;
  for (std::int64_t done = 0; done < rows; done += step) {
    parsed.resize(std::min(step, rows - done) * columns);
    table_->read(first_row + done, parsed);  // NOLINT(bugprone-unchecked-optional-access)
    for (std::int64_t index = 0; index < std::ssize(parsed); ++index) {
      values_[index % columns * rows + done + index / columns] = parsed[index];
    }
  }
  for (std::int64_t column = 0; column < columns; ++column)
    columns_[column] = std::span(&values_[column * rows], rows);
}

Shard ModelData::load(std::int64_t first_row, std::int64_t rows) {
  if (table_) parse(first_row, rows);
  Shard shard{first_row, rows, columns_, values_};
  for (auto& column : shard.columns) {
    if (!table_ && !column.empty()) column = column.subspan(first_row, rows);
  }
  return shard;
}

}  // namespace prodstream::detail
