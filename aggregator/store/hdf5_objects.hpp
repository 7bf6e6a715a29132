#pragma once

// Checked HDF5 calls, an owner for its ids, and the few kinds of object that results use.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "aggregator/store/file.hpp"
#include "aggregator/store/hdf5_library.hpp"

namespace prodstream::detail::hdf5 {

/// Throws an Error with HDF5's innermost reason if `status` is negative.
void check(std::int64_t status);

class Id {
 public:
  explicit Id(hid_t id) : id_(id) { check(id); }
  Id(Id&& other) noexcept : id_(other.id_) { other.id_ = H5I_INVALID_HID; }
  ~Id();

  [[nodiscard]] hid_t get() const { return id_; }

 private:
  hid_t id_;
};

/// An open file. HDF5 may be called only while one lives, and other threads wait to open theirs.
class OpenFile {
 public:
  /// For reading.
  explicit OpenFile(const std::filesystem::path& path);
  /// A new file, which will not grow past `most_bytes`. HDF5 does not survive a failed write, so it
  /// only begins `file`, and what it writes from then on goes to `memory`.
  OpenFile(const File& file, const File& memory, std::uint64_t most_bytes);

  [[nodiscard]] const Id& root() const { return file_; }

 private:
  std::unique_lock<std::mutex> lock_ = lock_library();
  Id file_;
};

/// Its members are listed in the order of their creation.
Id create_group(const Id& parent, const std::string& name);
/// Gives `object` one more name.
void link(const Id& object, const Id& parent, const std::string& name);
Id space_of(std::span<const hsize_t> shape);
Id line_of(hsize_t length);

void set_attribute(const Id& object, const std::string& name, hid_t type, const Id& space,
                   const void* value);
void set_attribute(const Id& object, const std::string& name, std::int64_t value);
void set_attribute(const Id& object, const std::string& name, std::span<const std::int64_t> values);
void set_attribute(const Id& object, const std::string& name, const std::string& text);
std::string text_attribute(const Id& object, const std::string& name);

/// A one-dimensional dataset whose place in the file is reserved, but not written.
Id create_column(const Id& parent, const std::string& name, hid_t type, std::int64_t length);
/// That place.
std::int64_t offset_of(const Id& column);
/// Reads `count` elements from `first` on, into every `stride`th element of `out`.
void read_column(const Id& column, hid_t type, hsize_t first, hsize_t count, hsize_t stride,
                 void* out);

}  // namespace prodstream::detail::hdf5
