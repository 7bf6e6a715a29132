#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace prodstream::detail {

/// Zeroed, page-aligned memory that costs nothing until it is touched.
///
/// What is shared is a System V segment. Unlike an MPI window it takes no collective to make or
/// free, no room in /dev/shm, and it leaves nothing behind after a kill.
class Memory {
 public:
  /// The id of memory that no other process can attach.
  static constexpr int unshared = -1;

  Memory() = default;
  /// Throws std::bad_alloc if there is too little.
  static Memory allocate(std::size_t bytes);
  /// The same, for the processes with this node_key() to attach while this one holds it. Where the
  /// system cannot share so much, its id() is `unshared`.
  static Memory share(std::size_t bytes);
  /// Throws an Error if it cannot.
  static Memory attach(int id);

  /// A hint for the first bytes, if all of them will be written soon. The system may ignore it.
  void prefer_huge_pages(std::size_t bytes) const;

  [[nodiscard]] std::byte* data() const { return data_.get(); }
  [[nodiscard]] std::size_t bytes() const { return data_.get_deleter().bytes; }
  [[nodiscard]] int id() const { return data_ ? data_.get_deleter().id : unshared; }

 private:
  struct Release {
    std::size_t bytes;
    int id;
    void operator()(std::byte* data) const;
  };
  Memory(void* data, std::size_t bytes, int id);

  std::unique_ptr<std::byte, Release> data_;
};

/// The same number in all processes that can attach each other's Memory.
std::uint64_t node_key();

}  // namespace prodstream::detail
