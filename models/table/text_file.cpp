#include "models/table/text_file.hpp"

#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace prodstream::detail::table {

TextFile::TextFile(const Source& source)
    : name_(source.name), file_(gzopen(source.path.c_str(), "rbe"), gzclose), buffer_(64 << 10) {
  if (!file_) fail("Cannot read {}: {}.", name_, std::generic_category().message(errno));
  gzdirect(file_.get());  // Until zlib has looked at a plain file, it seeks in it by reading.
}

std::string_view TextFile::window_at(std::uint64_t offset) {
  if (offset >= start_ && offset <= start_ + size_) {
    size_ -= offset - start_;
    std::memmove(buffer_.data(), buffer_.data() + (offset - start_), size_);
  } else {
    size_ = 0;
    gzseek(file_.get(), static_cast<z_off_t>(offset), SEEK_SET);
  }
  start_ = offset;
  const std::size_t room = buffer_.size() - 2 - size_;
  const std::size_t count = gzfread(buffer_.data() + size_, 1, room, file_.get());
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) fail("Cannot read {}: {}.", name_, std::generic_category().message(errno));
  if (error != Z_OK) fail("{} is a gzip file that is damaged or cut short.", name_);
  size_ += count;
  last_ = count < room;
  if (start_ + size_ > limits::file_bytes)
    fail("{} unpacks to more than the limit of 256 GiB.", name_);
  buffer_[size_] = '\n';
  return {buffer_.data(), size_};
}

}  // namespace prodstream::detail::table
