#include "aggregator/store/file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <set>
#include <system_error>
#include <vector>

#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

/// The descriptors that hold a lock. A lock lasts while any process has such a descriptor, so a
/// forked child gives them up. Otherwise it would keep an output locked after the job was killed.
class LockHolders {
 public:
  static LockHolders& all() {
    static auto* const holders = new LockHolders;
    return *holders;
  }

  void add(int descriptor) {
    const std::scoped_lock held(mutex_);
    descriptors_.insert(descriptor);
  }

  bool remove(int descriptor) {
    const std::scoped_lock held(mutex_);
    return descriptors_.erase(descriptor) > 0;
  }

 private:
  LockHolders() {
    pthread_atfork([] { all().mutex_.lock(); }, [] { all().mutex_.unlock(); },
                   [] { all().give_up_in_child(); });
  }

  /// Their numbers stay taken, as the child's Files still own them.
  void give_up_in_child() {
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (const int descriptor : descriptors_) dup3(nothing, descriptor, O_CLOEXEC);
    close(nothing);
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::set<int> descriptors_;
};

/// Unlike flock, this kind of lock holds across the nodes of GPFS.
bool set_lock(int descriptor, short type) {
  flock whole{.l_type = type, .l_whence = SEEK_SET};
  return fcntl(descriptor, F_OFD_SETLK, &whole) == 0;
}

}  // namespace

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  check(descriptor_ >= 0, (flags & O_CREAT) != 0 ? "write" : "open");
}

File::File() : path_("a file in memory"), descriptor_(memfd_create("prodstream", MFD_CLOEXEC)) {
  check(descriptor_ >= 0, "make");
}

File File::in_memory() { return {}; }

File::~File() {
  // A child that is just starting may still have the descriptor.
  if (LockHolders::all().remove(descriptor_)) set_lock(descriptor_, F_UNLCK);
  close(descriptor_);
}

void File::check(bool succeeded, const char* action) const {
  const int reason = errno;
  if (!succeeded) {
    fail("cannot {} {}: {}", action, path_.string(), std::generic_category().message(reason));
  }
}

std::int64_t File::size() const {
  struct stat status{};
  check(fstat(descriptor_, &status) == 0, "examine");
  return status.st_size;
}

void File::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(pwrite(descriptor_, bytes.data(), bytes.size(), offset));
    check(written >= 0, "write");
    offset += written;
    bytes = bytes.subspan(written);
  }
}

bool File::read(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = TEMP_FAILURE_RETRY(pread(descriptor_, bytes.data(), bytes.size(), offset));
    check(got >= 0, "read");
    if (got == 0) return false;
    offset += got;
    bytes = bytes.subspan(got);
  }
  return true;
}

void File::start_sync(std::int64_t offset, std::int64_t bytes) const {
  sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);  // sync() reports failures.
}

void File::rename(const std::filesystem::path& path) {
  check(::rename(path_.c_str(), path.c_str()) == 0, "rename");
  path_ = path;
}

void File::take_permissions_of(const std::filesystem::path& model) const {
  struct stat status{};
  if (stat(model.c_str(), &status) != 0) return;
  const bool same_group = fchown(descriptor_, static_cast<uid_t>(-1), status.st_gid) == 0;
  // It fails only on a file system that keeps no permissions.
  fchmod(descriptor_,
         S_IRUSR | S_IWUSR | (status.st_mode & (S_IRWXO | (same_group ? S_IRWXG : 0))));
}

void File::truncate(std::int64_t bytes) const {
  check(::ftruncate(descriptor_, bytes) == 0, "shorten");
}

// EINVAL: this file system cannot sync such a file, as some cannot a folder.
void File::sync() const { check(fsync(descriptor_) == 0 || errno == EINVAL, "sync"); }

bool File::try_lock() const {
  LockHolders::all().add(descriptor_);
  // Other errors mean a file system without locks.
  return set_lock(descriptor_, F_WRLCK) || (errno != EAGAIN && errno != EACCES);
}

bool File::is_at(const std::filesystem::path& path) const {
  struct stat own{};
  struct stat named{};
  return fstat(descriptor_, &own) == 0 && stat(path.c_str(), &named) == 0 &&
         own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

void copy_range(const File& from, const File& to, std::int64_t first, std::int64_t end) {
  std::vector<std::byte> bytes(end - first);
  if (!from.read(first, bytes)) fail("{} is cut short", from.path().string());
  to.write(first, bytes);
}

std::filesystem::path with_suffix(std::filesystem::path path, std::string_view suffix) {
  return path += suffix;
}

void sync_folder_of(const std::filesystem::path& file) {
  File(std::filesystem::absolute(file).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

std::optional<Stamp> stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return std::nullopt;
  return Stamp{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace prodstream::detail
