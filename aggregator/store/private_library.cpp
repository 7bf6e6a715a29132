// The dynamic linker loads a file only once, so the copy is a file in memory. dlmopen() needs no
// copy, but its second C library overwrites the program's thread-specific data. RTLD_DEEPBIND would
// part the library from a malloc() that the program has replaced.

#include "aggregator/store/private_library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <future>
#include <string>
#include <system_error>
#include <vector>

#include "aggregator/store/file.hpp"
#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

/// A library's file, mapped for reading. The dynamic linker has accepted it, so it is well formed.
class Image {
 public:
  explicit Image(const File& file)
      : size_(file.size()),
        start_(mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.descriptor(), 0)) {
    if (start_ == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() { munmap(start_, size_); }

  template <class T>
  [[nodiscard]] std::span<const T> array(std::size_t offset, std::size_t count) const {
    return {reinterpret_cast<const T*>(static_cast<const char*>(start_) + offset), count};
  }
  template <class T>
  [[nodiscard]] std::span<const T> contents(const ElfW(Shdr) & section) const {
    return array<T>(section.sh_offset, section.sh_size / sizeof(T));
  }

 private:
  std::size_t size_;
  void* start_;
};

/// Leaves out what is never loaded, such as debugging information.
void copy_segments(const File& original, std::span<const ElfW(Phdr)> segments, const File& copy) {
  off_t end = 0;
  for (const auto& segment : segments) {
    end = std::max(end, static_cast<off_t>(segment.p_offset + segment.p_filesz));
  }
  for (off_t at = 0; at < end;) {
    if (sendfile(copy.descriptor(), original.descriptor(), &at, end - at) <= 0) {
      throw std::system_error(errno, std::generic_category());
    }
  }
}

/// `text` lies at `offset` in the copy.
void rename(std::span<const char> text, const Renaming& renaming, const File& copy,
            std::int64_t offset) {
  const std::string from = std::string(renaming.from) + '\0';
  const std::string to = std::string(renaming.to) + '\0';
  for (std::size_t at = 0;
       const void* found = memmem(text.data() + at, text.size() - at, from.data(), from.size());
       at += from.size()) {
    at = static_cast<const char*>(found) - text.data();
    copy.write(offset + static_cast<std::int64_t>(at), std::as_bytes(std::span(to)));
  }
}

/// DT_SYMBOLIC makes a library look for symbols in itself first. It takes the place of the name by
/// which others would link to the copy, and of a mere hint, since a library need not have a name.
std::vector<ElfW(Dyn)> made_private(std::span<const ElfW(Dyn)> dynamic) {
  std::vector entries(dynamic.begin(), dynamic.end());
  for (auto& entry : entries) {
    if (entry.d_tag == DT_SONAME || entry.d_tag == DT_RELACOUNT) entry.d_tag = DT_SYMBOLIC;
  }
  if (std::ranges::count(entries, DT_SYMBOLIC, &ElfW(Dyn)::d_tag) == 0) fail("it has no soname");
  return entries;
}

void write_copy(const File& original, std::span<const Renaming> renamings, const File& copy) {
  const Image image(original);
  const auto& header = image.array<ElfW(Ehdr)>(0, 1).front();
  if (header.e_shnum == 0) fail("its section headers have been stripped");
  copy_segments(original, image.array<ElfW(Phdr)>(header.e_phoff, header.e_phnum), copy);
  for (const auto& section : image.array<ElfW(Shdr)>(header.e_shoff, header.e_shnum)) {
    const auto offset = static_cast<std::int64_t>(section.sh_offset);
    if (section.sh_type == SHT_DYNAMIC) {
      const auto entries = made_private(image.contents<ElfW(Dyn)>(section));
      copy.write(offset, std::as_bytes(std::span(entries)));
    } else if ((section.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC) {
      for (const Renaming& renaming : renamings) {
        rename(image.contents<char>(section), renaming, copy, offset);
      }
    }
  }
}

}  // namespace

void* load_private_copy(const std::filesystem::path& library, std::span<const Renaming> renamings) {
  // The path goes through a thread of its own and ends with it. So neither a later dlopen() nor a
  // debugger can take it for the next file that gets this descriptor.
  const auto load = [&] {
    sigset_t signals;
    sigfillset(&signals);  // Then a file size limit is an error, and not a SIGXFSZ.
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const File copy = File::in_memory();
    write_copy(File(library, O_RDONLY), renamings, copy);
    const auto path =
        std::filesystem::canonical("/proc/thread-self/fd") / std::to_string(copy.descriptor());
    void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) throw Error(dlerror());
    return handle;
  };
  try {
    return std::async(std::launch::async, load).get();
  } catch (const std::runtime_error& error) {
    fail("cannot load a copy of {}: {}", library.string(), error.what());
  }
}

}  // namespace prodstream::detail
