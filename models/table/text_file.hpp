#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "models/table/source.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's.

namespace prodstream::detail::table {

/// A window on the text of a file, plain or compressed with gzip. Offsets count the text's bytes.
/// A compressed file is unpacked from its start whenever the window moves back.
class TextFile {
 public:
  explicit TextFile(const Source& source);

  /// Moves the window to `offset` and fills it. A '\n' follows its last byte.
  std::string_view window_at(std::uint64_t offset);

  /// Makes the next window twice as large.
  void widen() { buffer_.resize(2 * buffer_.size()); }

  [[nodiscard]] std::uint64_t window_start() const { return start_; }
  [[nodiscard]] bool window_is_last() const { return last_; }

 private:
  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  std::uint64_t start_ = 0;
  std::size_t size_ = 0;
  bool last_ = false;
};

}  // namespace prodstream::detail::table
