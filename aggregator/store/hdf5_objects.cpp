#include "aggregator/store/hdf5_objects.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <vector>

#include "common/fail.hpp"

namespace prodstream::detail::hdf5 {
namespace {

Id text_type() {
  Id type(HDF5(H5Tcopy)(HDF5(H5T_C_S1_g)));
  check(HDF5(H5Tset_size)(type.get(), H5T_VARIABLE));
  check(HDF5(H5Tset_cset)(type.get(), H5T_CSET_UTF8));
  return type;
}

Id ordered(hid_t property_class) {
  Id properties(HDF5(H5Pcreate)(property_class));
  check(HDF5(H5Pset_link_creation_order)(properties.get(),
                                         H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  return properties;
}

Id file_access() {
  Id access(HDF5(H5Pcreate)(HDF5(H5P_CLS_FILE_ACCESS_ID_g)));
  check(HDF5(H5Pset_fapl_sec2)(access.get()));
  // The journal's lock guards the output, also on file systems that refuse HDF5's.
  check(HDF5(H5Pset_file_locking)(access.get(), false, true));
  return access;
}

Id create_file(const File& file, std::uint64_t most_bytes) {
  // What would make HDF5 fail is met here first: a full disk, and this limit.
  file.write(0, std::array<std::byte, 1>{});
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && most_bytes > limit.rlim_cur) {
    fail("File too large: it needs up to {} bytes, and ulimit -f allows {}", most_bytes,
         limit.rlim_cur);
  }
  const Id access = file_access();
  // The first version whose attributes have no limit of 64 KiB.
  check(HDF5(H5Pset_libver_bounds)(access.get(), H5F_LIBVER_V18, H5F_LIBVER_V110));
  // Writes of whole pages are the quickest.
  check(HDF5(H5Pset_alignment)(access.get(), 1 << 20, 4096));
  return Id(HDF5(H5Fcreate)(file.path().c_str(), H5F_ACC_TRUNC,
                            ordered(HDF5(H5P_CLS_FILE_CREATE_ID_g)).get(), access.get()));
}

}  // namespace

void check(std::int64_t status) {
  if (status >= 0) return;
  std::string reason = "HDF5 gives no reason";
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return herr_t{0};
  };
  HDF5(H5Ewalk2)(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &reason);
  // A failed system call comes with a dozen fields, of which one is of use.
  constexpr std::string_view marker = "error message = '";
  if (const std::size_t start = reason.find(marker); start != std::string::npos) {
    reason.erase(0, start + marker.size());
    reason = reason.substr(0, reason.find('\''));
  }
  throw Error(reason);
}

Id::~Id() {
  if (id_ >= 0) HDF5(H5Idec_ref)(id_);
}

OpenFile::OpenFile(const std::filesystem::path& path)
    : file_(HDF5(H5Fopen)(path.c_str(), H5F_ACC_RDONLY, file_access().get())) {}

OpenFile::OpenFile(const File& file, const File& memory, std::uint64_t most_bytes)
    : file_(create_file(file, most_bytes)) {
  copy_range(file, memory, 0, file.size());
  void* descriptor = nullptr;
  check(HDF5(H5Fget_vfd_handle)(file_.get(), H5P_DEFAULT, &descriptor));
  if (dup3(memory.descriptor(), *static_cast<int*>(descriptor), O_CLOEXEC) < 0) {
    fail("HDF5's file cannot be moved to memory");
  }
}

Id create_group(const Id& parent, const std::string& name) {
  return Id(HDF5(H5Gcreate2)(parent.get(), name.c_str(), H5P_DEFAULT,
                             ordered(HDF5(H5P_CLS_GROUP_CREATE_ID_g)).get(), H5P_DEFAULT));
}

void link(const Id& object, const Id& parent, const std::string& name) {
  check(HDF5(H5Olink)(object.get(), parent.get(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

Id space_of(std::span<const hsize_t> shape) {
  return Id(HDF5(H5Screate_simple)(static_cast<int>(shape.size()), shape.data(), nullptr));
}

Id line_of(hsize_t length) { return space_of({&length, 1}); }

void set_attribute(const Id& object, const std::string& name, hid_t type, const Id& space,
                   const void* value) {
  const Id attribute(
      HDF5(H5Acreate2)(object.get(), name.c_str(), type, space.get(), H5P_DEFAULT, H5P_DEFAULT));
  check(HDF5(H5Awrite)(attribute.get(), type, value));
}

void set_attribute(const Id& object, const std::string& name, std::int64_t value) {
  set_attribute(object, name, HDF5(H5T_NATIVE_INT64_g), Id(HDF5(H5Screate)(H5S_SCALAR)), &value);
}

void set_attribute(const Id& object, const std::string& name,
                   std::span<const std::int64_t> values) {
  set_attribute(object, name, HDF5(H5T_NATIVE_INT64_g), line_of(values.size()), values.data());
}

void set_attribute(const Id& object, const std::string& name, const std::string& text) {
  const char* characters = text.c_str();
  set_attribute(object, name, text_type().get(), Id(HDF5(H5Screate)(H5S_SCALAR)),
                static_cast<const void*>(&characters));
}

std::string text_attribute(const Id& object, const std::string& name) {
  const Id attribute(HDF5(H5Aopen)(object.get(), name.c_str(), H5P_DEFAULT));
  if (HDF5(H5Sget_simple_extent_npoints)(Id(HDF5(H5Aget_space)(attribute.get())).get()) != 1) {
    fail("the attribute '{}' is not one text", name);
  }
  char* characters = nullptr;
  check(HDF5(H5Aread)(attribute.get(), text_type().get(), static_cast<void*>(&characters)));
  std::string text = characters != nullptr ? characters : "";
  HDF5(H5free_memory)(characters);
  return text;
}

Id create_column(const Id& parent, const std::string& name, hid_t type, std::int64_t length) {
  const Id properties(HDF5(H5Pcreate)(HDF5(H5P_CLS_DATASET_CREATE_ID_g)));
  if (length > 0) check(HDF5(H5Pset_alloc_time)(properties.get(), H5D_ALLOC_TIME_EARLY));
  check(HDF5(H5Pset_fill_time)(properties.get(), H5D_FILL_TIME_NEVER));
  return Id(HDF5(H5Dcreate2)(parent.get(), name.c_str(), type, line_of(length).get(), H5P_DEFAULT,
                             properties.get(), H5P_DEFAULT));
}

std::int64_t offset_of(const Id& column) {
  return static_cast<std::int64_t>(HDF5(H5Dget_offset)(column.get()));
}

void read_column(const Id& column, hid_t type, hsize_t first, hsize_t count, hsize_t stride,
                 void* out) {
  const Id part(HDF5(H5Dget_space)(column.get()));
  if (HDF5(H5Sget_simple_extent_ndims)(part.get()) != 1) fail("a dataset is not one-dimensional");
  check(HDF5(H5Sselect_hyperslab)(part.get(), H5S_SELECT_SET, &first, nullptr, &count, nullptr));
  std::vector<std::uint64_t> values(count);
  check(HDF5(H5Dread)(column.get(), type, line_of(count).get(), part.get(), H5P_DEFAULT,
                      values.data()));
  for (hsize_t i = 0; i < count; ++i) {
    std::memcpy(static_cast<std::uint64_t*>(out) + i * stride, &values[i], sizeof values[i]);
  }
}

}  // namespace prodstream::detail::hdf5
