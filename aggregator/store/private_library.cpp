// The dynamic linker loads a file only once, so the copy is a file in memory. dlmopen() needs no
// copy, but its second C library overwrites the program's thread-specific data. RTLD_DEEPBIND would
// part the library from a malloc() that the program has replaced.

#include "aggregator/store/private_library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <future>
#include <string>
#include <vector>

#include "aggregator/store/file.hpp"
#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

template <class T>
std::vector<T> read_array(const File& file, std::uint64_t offset, std::size_t count) {
  std::vector<T> items(count);
  if (!file.read(static_cast<std::int64_t>(offset), std::as_writable_bytes(std::span(items)))) {
    fail("{} is cut short", file.path().string());
  }
  return items;
}

template <class T>
void write_array(const File& file, std::uint64_t offset, const std::vector<T>& items) {
  file.write(static_cast<std::int64_t>(offset), std::as_bytes(std::span(items)));
}

void rename(std::span<char> bytes, const Renaming& renaming) {
  const std::string from = std::string(renaming.from) + '\0';
  while (auto* found =
             static_cast<char*>(memmem(bytes.data(), bytes.size(), from.data(), from.size()))) {
    std::fill_n(found, from.size(), '\0');
    std::ranges::copy(renaming.to, found);
    bytes = {found + from.size(), bytes.data() + bytes.size()};
  }
}

/// DT_SYMBOLIC makes a library look for symbols in itself first. It takes the place of the name by
/// which others would link to the copy, and of a mere hint, since a library need not have a name.
void make_private(std::span<ElfW(Dyn)> entries) {
  for (auto& entry : entries) {
    if (entry.d_tag == DT_SONAME || entry.d_tag == DT_RELACOUNT) entry.d_tag = DT_SYMBOLIC;
  }
  if (std::ranges::count(entries, DT_SYMBOLIC, &ElfW(Dyn)::d_tag) == 0) fail("it has no soname");
}

void copy_segments(const File& original, const File& copy, std::span<const Renaming> renamings) {
  const auto header = read_array<ElfW(Ehdr)>(original, 0, 1).front();
  const auto segments = read_array<ElfW(Phdr)>(original, header.e_phoff, header.e_phnum);
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    auto bytes = read_array<char>(original, segment.p_offset, segment.p_filesz);
    for (const Renaming& renaming : renamings) rename(bytes, renaming);
    write_array(copy, segment.p_offset, bytes);
  }
  for (const auto& segment : segments) {
    if (segment.p_type != PT_DYNAMIC) continue;
    auto entries =
        read_array<ElfW(Dyn)>(original, segment.p_offset, segment.p_filesz / sizeof(ElfW(Dyn)));
    make_private(entries);
    write_array(copy, segment.p_offset, entries);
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
    copy_segments(File(library, O_RDONLY), copy, renamings);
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
