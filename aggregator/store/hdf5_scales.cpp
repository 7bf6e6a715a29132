#include "aggregator/store/hdf5_scales.hpp"

#include <fmt/format.h>

#include <cstddef>

namespace prodstream::detail::hdf5 {
namespace {

hobj_ref_t reference_to(const Id& object) {
  hobj_ref_t reference = 0;
  check(HDF5(H5Rcreate)(&reference, object.get(), ".", H5R_OBJECT, -1));
  return reference;
}

void set_fixed_text(const Id& object, const std::string& name, const std::string& text) {
  const Id type(HDF5(H5Tcopy)(HDF5(H5T_C_S1_g)));
  check(HDF5(H5Tset_size)(type.get(), text.size() + 1));
  set_attribute(object, name, type.get(), Id(HDF5(H5Screate)(H5S_SCALAR)), text.c_str());
}

struct Use {
  hobj_ref_t dataset;
  std::int32_t dimension;
};

}  // namespace

std::string name_of_bare_scale(std::int64_t length) {
  return fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", length);
}

void attach(std::span<const Scale> scales, std::span<const Id> datasets) {
  std::vector<hobj_ref_t> references(scales.size());
  std::vector<hvl_t> lists;
  for (const Scale& scale : scales) {
    references[lists.size()] = reference_to(scale.dataset);
    lists.push_back({1, &references[lists.size()]});
  }
  const Id list_type(HDF5(H5Tvlen_create)(HDF5(H5T_STD_REF_OBJ_g)));
  std::vector<Use> uses;
  for (const Id& dataset : datasets) {
    set_attribute(dataset, "DIMENSION_LIST", list_type.get(), line_of(lists.size()), lists.data());
    uses.push_back({reference_to(dataset), 0});
  }
  const Id use_type(HDF5(H5Tcreate)(H5T_COMPOUND, sizeof(Use)));
  check(
      HDF5(H5Tinsert)(use_type.get(), "dataset", offsetof(Use, dataset), HDF5(H5T_STD_REF_OBJ_g)));
  check(HDF5(H5Tinsert)(use_type.get(), "dimension", offsetof(Use, dimension),
                        HDF5(H5T_NATIVE_INT32_g)));
  for (const Scale& scale : scales) {
    set_fixed_text(scale.dataset, "CLASS", "DIMENSION_SCALE");
    set_fixed_text(scale.dataset, "NAME", scale.name);
    set_attribute(scale.dataset, "REFERENCE_LIST", use_type.get(), line_of(uses.size()),
                  uses.data());
    for (Use& use : uses) ++use.dimension;
  }
}

}  // namespace prodstream::detail::hdf5
