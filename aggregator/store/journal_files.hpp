#pragma once

#include <atomic>
#include <memory>

#include "aggregator/store/file.hpp"
#include "common/watchdog.hpp"

namespace prodstream::detail {

/// A job's hold on the name of its journal.
///
/// A job reads the journal that it finds, but writes only to a file that it made itself, which
/// takes the name once it has something new. So two jobs cannot mix their states even where locks
/// keep nobody out: the later one takes the name, and the earlier one notices and stops.
class JournalFiles {
 public:
  /// An Error if the folder cannot be written, or another job has the lock.
  explicit JournalFiles(const std::filesystem::path& path);
  ~JournalFiles();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// What had the name, or an empty file. It lasts until publish().
  [[nodiscard]] const File& found() const { return *found_; }
  const File& create_own();

  /// Call it after each write of states. It gives the job's own file the name, if it lacks it. From
  /// then on what was written survives a kill, and a few seconds later a power cut.
  void publish();
  /// Throws an Error if another job has taken the name.
  void require_name() const;
  /// Whether the name leads to the job's own file or to the one it found.
  [[nodiscard]] bool has_name() const;
  void sync() const;
  /// For states that a results file is about to take, which needs the disk more.
  void skip_sync() { unsynced_ = false; }
  void remove() const;

 private:
  void sync_in_background();

  std::filesystem::path path_;
  std::unique_ptr<File> found_;
  std::unique_ptr<File> own_;
  std::atomic<bool> unsynced_ = false;
  std::atomic<bool> failed_ = false;
  std::string failure_;
  std::optional<Watchdog> sync_timer_;
};

}  // namespace prodstream::detail
