#include <future>
#include <map>

#include "aggregator/store/hdf5_layout.hpp"
#include "aggregator/store/pending_file.hpp"
#include "aggregator/store/results_format.hpp"
#include "common/number/float_environment.hpp"
#include "common/number/rounding.hpp"

namespace prodstream::detail {
namespace {

using hdf5::Id;
using hdf5::OpenFile;

/// Reads a column's values for the states from `first` on into their places in a chunk's arrays.
void read_part(const Id& dataset, const Column& column, std::int64_t first, std::int64_t states,
               std::span<Result> results, std::span<double> parameters) {
  using enum Column::Holds;
  const auto read = [&](void* out, std::size_t stride) {
    hdf5::read_column(dataset, hdf5::type_of(column), first, states, stride, out);
  };
  if (column.holds == parameter) return read(&parameters[column.index], parameters.size() / states);
  const std::span own = results.subspan(column.index * states, states);
  constexpr std::size_t stride = sizeof(Result) / sizeof(double);
  if (column.holds == exponent) return read(&own[0].exponent, stride);
  read(column.holds == log_abs ? &own[0].log_abs : &own[0].mantissa, stride);
  if (column.holds != value) return;
  const FloatEnvironment environment;
  for (Result& result : own) result = scaled_result(result.mantissa, 0);
}

/// Writes everything but the columns, and returns those of each stream.
std::vector<std::vector<Column>> lay_out(const File& target, const Description& description) {
  const std::string text = describe(description);
  std::uint64_t bytes = 4 * text.size();
  for (const StoredStream& stream : description.streams) bytes += hdf5::size_limit(stream);
  const File memory = File::in_memory();
  std::vector<std::vector<Column>> columns;
  {
    const OpenFile file(target, memory, bytes);
    hdf5::set_attribute(file.root(), "format_version", results_format_version);
    hdf5::set_attribute(file.root(), "complete", std::int64_t{description.job_complete});
    hdf5::set_attribute(file.root(), "description", text);
    for (const StoredStream& stream : description.streams) {
      columns.push_back(hdf5::lay_out(file.root(), stream, description.streams.size() == 1));
    }
    hdf5::check(HDF5(H5Fflush)(file.root().get(), H5F_SCOPE_LOCAL));
  }
  std::map<std::int64_t, std::int64_t> lengths{{memory.size(), 0}};
  for (const std::vector<Column>& own : columns) {
    for (const Column& column : own) {
      if (column.length > 0) lengths[column.offset] = column.length;
    }
  }
  for (std::int64_t gap = 0; const auto& [offset, length] : lengths) {
    copy_range(memory, target, gap, offset);
    gap = offset + length * std::int64_t{sizeof(double)};
  }
  return columns;
}

/// HDF5 only lays the file out. The numbers are then written straight to their places.
class Hdf5Format : public ResultsFormat {
 public:
  explicit Hdf5Format(std::filesystem::path path) : path_(std::move(path)) {
    // In survey(), a failure to load HDF5 would be blamed on the file.
    if (stamp_of(path_)) hdf5::lock_library();
  }

  std::optional<Description> survey() override {
    known_ = stamp_of(path_);
    if (!known_) return std::nullopt;
    if (known_->size == 0) return Description{};
    const OpenFile file(path_);
    return parse_description(hdf5::text_attribute(file.root(), "description"));
  }

  void read(std::size_t /*index*/, const StoredStream& stream,
            const ChunkVisitor& visit) const override {
    const StreamInfo& info = stream.info;
    const OpenFile file(path_);
    std::vector<std::pair<Column, Id>> datasets;
    for (const Column& column : hdf5::columns_of(info)) {
      if (column.holds == Column::Holds::parameter && !info.grid.empty()) continue;
      const std::string path = info.name + '/' + hdf5::path_of(info, column);
      datasets.emplace_back(column, HDF5(H5Dopen2)(file.root().get(), path.c_str(), H5P_DEFAULT));
    }
    for (std::int64_t first = 0; first < stream.stored_states; first += chunk_states(info)) {
      const std::int64_t states = std::min(chunk_states(info), stream.stored_states - first);
      std::vector<Result> results(states * info.output_count());
      std::vector<double> parameters(states * info.carried_parameters());
      for (const auto& [column, dataset] : datasets) {
        read_part(dataset, column, first, states, results, parameters);
      }
      visit({first, states, results, parameters});
    }
  }

  void require_room(std::size_t /*index*/, const std::string& /*name*/) const override {}

  void write(const Journal& journal, const Description& description) override {
    require_unchanged(path_, known_);
    PendingFile pending(path_);
    const std::vector<std::vector<Column>> columns = lay_out(pending.file(), description);
    for (std::size_t stream = 0; stream < columns.size(); ++stream) {
      write_columns(pending.file(), columns[stream], journal, stream);
    }
    pending.finish();
    known_ = pending.commit(known_);
    sync_folder_of(path_);
  }

 private:
  std::filesystem::path path_;
  std::optional<Stamp> known_;
  /// HDF5 loads while the job computes. If that fails, its first use tries again and says why.
  std::future<void> loading_ = std::async(std::launch::async, [] { hdf5::lock_library(); });
};

}  // namespace

std::unique_ptr<ResultsFormat> hdf5_format(const std::filesystem::path& path) {
  return std::make_unique<Hdf5Format>(path);
}

}  // namespace prodstream::detail
