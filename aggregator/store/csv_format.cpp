#include <algorithm>
#include <fstream>
#include <list>

#include "aggregator/store/csv_table.hpp"
#include "aggregator/store/pending_file.hpp"
#include "aggregator/store/results_format.hpp"
#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

using Path = std::filesystem::path;
using Characters = std::istreambuf_iterator<char>;

Path sidecar_of(const Path& table) { return with_suffix(table, ".json"); }

/// Whether some job has `table` for its -o.
bool is_an_output(const Path& table) {
  return stamp_of(sidecar_of(table)) || stamp_of(with_suffix(table, ".journal"));
}

bool begins_with(const Path& longer, const Path& shorter) {
  std::ifstream first(shorter);
  std::ifstream second(longer);
  return first && second &&
         std::mismatch(Characters(first), {}, Characters(second), {}).first == Characters();
}

/// One CSV a stream, and beside the first a JSON file with what a CSV cannot hold.
class CsvFormat : public ResultsFormat {
 public:
  explicit CsvFormat(const Path& path) : path_(path), sidecar_(sidecar_of(path)) {}

  std::optional<Description> survey() override {
    Description description;
    if (note(sidecar_)) description = read_sidecar();
    job_ = description.job.id;
    for (std::size_t index = 1; index < description.streams.size(); ++index) {
      const Path table = file_of(index, description.streams[index].info.name);
      if (is_an_output(table)) continue;
      if (csv::looks_like_table(table)) note(table);
    }
    if (!note(path_)) return std::nullopt;
    if (known_[path_].stamp.size > 0 && !csv::looks_like_table(path_)) {
      fail("it does not begin as prodstream's tables do");
    }
    // Anyone's table may have a state and a value, so that needs a sidecar or a journal.
    const std::optional<Stamp> journal = stamp_of(with_suffix(path_, ".journal"));
    if (known_[path_].stamp.size > 0 && !known(sidecar_) && (!journal || journal->size == 0) &&
        !csv::looks_like_table(path_, ",value,log_abs")) {
      fail("it has no {} beside it, as prodstream's tables do", sidecar_.filename().string());
    }
    return description;
  }

  void read(std::size_t index, const StoredStream& stream,
            const ChunkVisitor& visit) const override {
    const Path table = file_of(index, stream.info.name);
    if (index > 0 && is_an_output(table)) fail("{} now belongs to another job", table.string());
    PendingFile::discard(table);
    PendingFile::discard(sidecar_);
    csv::read_table(table, stream, visit);
  }

  void require_room(std::size_t index, const std::string& name) const override {
    const Path table = file_of(index, name);
    if (index > 0 && (stamp_of(table) ? stamp_of(table) != known(table) : is_an_output(table))) {
      fail("{} exists already, and is not this output's; move it away, or choose another -o",
           table.string());
    }
  }

  void write(const Journal& journal, const Description& description) override {
    const bool same_job = job_ == description.job.id;
    std::list<PendingFile> files;
    std::vector<std::int64_t> rows;
    for (std::size_t index = 0; const StoredStream& stream : description.streams) {
      const Path table = file_of(index++, stream.info.name);
      const auto earlier = known_.find(table);
      if (same_job && earlier != known_.end() && earlier->second.rows == stream.stored_states &&
          stamp_of(table)) {
        continue;
      }
      PendingFile& file = files.emplace_back(table);
      csv::write_table(file.file(), journal, index - 1);
      file.finish();
      rows.push_back(stream.stored_states);
      // A kill between the renames leaves tables that no sidecar lists yet.
      if (!known(table) && !is_an_output(table) && begins_with(file.path(), table)) note(table);
    }
    const std::string text = describe(description) + '\n';
    files.emplace_back(sidecar_).file().write(0, std::as_bytes(std::span(text)));
    files.back().finish();
    rows.push_back(0);

    for (const PendingFile& file : files) require_unchanged(file.target(), known(file.target()));
    if (!same_job) remove_known_files();
    job_ = description.job.id;
    for (std::size_t index = 0; PendingFile& file : files) {
      known_[file.target()] = {file.commit(known(file.target())), rows[index++]};
    }
    sync_folder_of(path_);
  }

 private:
  struct Known {
    Stamp stamp;
    std::optional<std::int64_t> rows;  ///< If this job wrote it.
  };

  [[nodiscard]] Path file_of(std::size_t index, const std::string& name) const {
    return index == 0 ? path_ : Path(path_).replace_extension(name + path_.extension().string());
  }

  /// Takes the file for one that may be replaced. Returns whether it exists.
  bool note(const Path& file) {
    const std::optional<Stamp> stamp = stamp_of(file);
    if (stamp) known_[file] = {*stamp};
    return stamp.has_value();
  }

  [[nodiscard]] std::optional<Stamp> known(const Path& file) const {
    const auto found = known_.find(file);
    return found != known_.end() ? std::optional(found->second.stamp) : std::nullopt;
  }

  [[nodiscard]] Description read_sidecar() const try {
    std::ifstream in(sidecar_);
    return parse_description(std::string(Characters(in), {}));
  } catch (const Error& error) {
    fail("in {}, {}", sidecar_.string(), error.what());
  }

  /// So that no sidecar ever describes the tables of another job. It goes last, as it lists them.
  void remove_known_files() {
    for (const auto& [file, was] : std::exchange(known_, {})) {
      if (file != sidecar_ && stamp_of(file) == was.stamp) std::filesystem::remove(file);
    }
    std::filesystem::remove(sidecar_);
  }

  Path path_;
  Path sidecar_;
  std::string job_;  ///< The id in the sidecar.
  std::map<Path, Known> known_;
};

}  // namespace

std::unique_ptr<ResultsFormat> csv_format(const std::filesystem::path& path) {
  return std::make_unique<CsvFormat>(path);
}

}  // namespace prodstream::detail
