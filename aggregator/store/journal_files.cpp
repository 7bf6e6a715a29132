#include "aggregator/store/journal_files.hpp"

#include <fcntl.h>

#include "aggregator/store/pending_file.hpp"
#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

constexpr double sync_seconds = 2;

std::unique_ptr<File> open_locked(const std::filesystem::path& path) {
  // A job that was just killed may take a moment to let go.
  for (const double deadline = now() + 3; now() < deadline; sleep_for(0.1)) {
    auto file = std::make_unique<File>(path, O_RDWR | O_CREAT);
    if (file->try_lock() && file->is_at(path)) return file;
  }
  fail("another job is writing to this output (it holds {}); wait for it, or choose another -o",
       path.string());
}

[[noreturn]] void fail_as_displaced(const std::filesystem::path& path) {
  fail(
      "another job has taken over this output and {}, as this file system's locks did not keep it "
      "out; give each job its own -o",
      path.string());
}

}  // namespace

JournalFiles::JournalFiles(const std::filesystem::path& path)
    : path_(path), found_(open_locked(path)) {}

JournalFiles::~JournalFiles() {
  if (!found_) return;
  if (own_ && own_->is_at(own_->path())) PendingFile::discard(path_);
  if (stamp_of(path_).value_or(Stamp{}).size == 0) remove();
}

const File& JournalFiles::create_own() {
  PendingFile::discard(path_);
  own_ = std::make_unique<File>(with_suffix(path_, ".partial"), O_RDWR | O_CREAT | O_EXCL);
  if (!own_->try_lock()) fail_as_displaced(path_);
  sync_timer_.emplace(sync_seconds, [this] { sync_in_background(); });
  return *own_;
}

void JournalFiles::publish() {
  if (failed_) throw Error(failure_);
  if (found_) {
    if (found_->size() > 0) own_->sync();
    require_name();
    if (!own_->is_at(own_->path())) fail_as_displaced(path_);
    own_->rename(path_);
    found_.reset();
  }
  unsynced_ = true;  // Last, since the timer's thread then looks at the files.
}

void JournalFiles::sync_in_background() try {
  if (failed_ || !unsynced_.exchange(false)) return;
  require_name();
  sync();
} catch (const std::exception& error) {
  failure_ = error.what();
  failed_ = true;
}

bool JournalFiles::has_name() const { return (found_ ? found_ : own_)->is_at(path_); }

void JournalFiles::require_name() const {
  if (!has_name() && stamp_of(path_)) fail_as_displaced(path_);
}

void JournalFiles::sync() const {
  if (found_) return;
  own_->sync();
  sync_folder_of(path_);
}

void JournalFiles::remove() const {
  std::error_code ignored;
  if (has_name()) std::filesystem::remove(path_, ignored);
}

}  // namespace prodstream::detail
