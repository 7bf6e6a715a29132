#include "aggregator/store/hdf5_layout.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "aggregator/store/columns.hpp"
#include "aggregator/store/hdf5_scales.hpp"
#include "common/text.hpp"

namespace prodstream::detail::hdf5 {
namespace {

using enum Column::Holds;

/// An incomplete result leaves out the far points of a very long axis, lest they fill the disk.
std::int64_t stored_points(const Axis& points, const StoredStream& stream) {
  return std::min(points.count, std::max<std::int64_t>(stream.stored_states, 1 << 24));
}

/// HDF5 reads "/" and "." as paths, so they are percent-encoded.
std::string link_name(std::string name) {
  boost::replace_all(name, "%", "%25");
  boost::replace_all(name, "/", "%2F");
  return name == "." ? "%2E" : name;
}

std::string field_name(const Column& column) {
  return std::array{"mantissa", "exponent", "log_abs", "value"}.at(static_cast<int>(column.holds));
}

void write_attributes(const Id& group, const StoredStream& stream) {
  const StreamInfo& info = stream.info;
  RunFacts facts = stream.run;
  facts.insert({{"op", std::string(name_of(info.op))},
                {"states", info.states == open_ended ? -1 : info.states},
                {"stored_states", stream.stored_states},
                {"complete", std::int64_t{stream.complete()}},
                {"total_width", info.total_width},
                {"key", info.key},
                {"model", info.model}});
  for (const auto& fact : facts) {
    std::visit([&](const auto& value) { set_attribute(group, fact.first, value); }, fact.second);
  }
  std::vector<std::int64_t> shape;
  std::ranges::transform(info.grid, std::back_inserter(shape), &Axis::count);
  if (!shape.empty()) set_attribute(group, "shape", shape);
}

void create_subgroups(const Id& group, const StreamInfo& info) {
  if (!info.parameter_names.empty()) create_group(group, "parameters");
  if (info.named_outputs.empty()) return;
  const Id outputs = create_group(group, "outputs");
  for (const OutputInfo& output : info.named_outputs) {
    const Id own = create_group(outputs, link_name(output.name));
    set_attribute(own, "op", std::string(name_of(output.op)));
    set_attribute(own, "total_width", output.total_width);
  }
}

/// The names that the columns have side by side in one group, as xarray needs them.
class FlatNames {
 public:
  FlatNames(const StreamInfo& info, std::span<const Column> columns) {
    std::set<std::string> taken{"state", "parameters", "outputs", "axes", "grid", info.name};
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const Column& column = columns[at];
      if (column.holds == parameter) continue;
      if (column.index == 0) results.emplace_back(at, field_name(column));
      if (info.named_outputs.empty()) continue;
      results.emplace_back(
          at, link_name(info.named_outputs[column.index].name) + '_' + field_name(column));
    }
    for (const auto& result : results) taken.insert(result.second);
    std::ranges::transform(info.parameter_names, std::back_inserter(parameters), link_name);
    parameters = distinct_names(parameters, taken);
  }

  std::vector<std::pair<std::size_t, std::string>> results;  ///< Each column's index, and name.
  std::vector<std::string> parameters;
};

/// Shows the datasets in `place` along one dimension, with the parameters as coordinates.
void show_by_state(const Id& place, const FlatNames& names, std::span<const Id> datasets,
                   const Id& states) {
  const auto show = [&](const Id& dataset, const std::string& name) {
    if (HDF5(H5Lexists)(place.get(), name.c_str(), H5P_DEFAULT) <= 0) link(dataset, place, name);
  };
  show(states, "state");
  for (const auto& [at, name] : names.results) show(datasets[at], name);
  std::string coordinates;
  for (std::size_t at = datasets.size() - names.parameters.size();
       const std::string& name : names.parameters) {
    show(datasets[at++], name);
    if (name.find(' ') == std::string::npos) coordinates += (coordinates.empty() ? "" : " ") + name;
  }
  if (!coordinates.empty()) set_attribute(place, "coordinates", coordinates);
}

/// A virtual dataset: a column in the grid's shape, which takes no room.
Id reshaped(const Id& root, const StreamInfo& info, const Column& column) {
  std::vector<hsize_t> shape;
  std::ranges::transform(info.grid, std::back_inserter(shape), &Axis::count);
  const Id space = space_of(shape);
  const Id properties(HDF5(H5Pcreate)(HDF5(H5P_CLS_DATASET_CREATE_ID_g)));
  const std::string source =
      boost::replace_all_copy('/' + info.name + '/' + path_of(info, column), "%", "%%");
  check(HDF5(H5Pset_virtual)(properties.get(), space.get(), ".", source.c_str(),
                             line_of(info.states).get()));
  return Id(HDF5(H5Dcreate_anon)(root.get(), type_of(column), space.get(), properties.get(),
                                 H5P_DEFAULT));
}

/// Shows the results in each of `places` with one dimension for each axis.
void show_as_grid(std::span<const Id* const> places, const StreamInfo& info, const FlatNames& names,
                  std::span<const Column> columns, std::span<const Scale> axes) {
  std::vector<Id> views;
  for (const auto& [at, name] : names.results) {
    views.push_back(reshaped(*places[0], info, columns[at]));
    for (const Id* place : places) {
      if (HDF5(H5Lexists)(place->get(), name.c_str(), H5P_DEFAULT) <= 0)
        link(views.back(), *place, name);
    }
  }
  for (const Id* place : places) {
    for (const Scale& scale : axes) link(scale.dataset, *place, scale.name);
  }
  attach(axes, views);
}

}  // namespace

std::vector<Column> columns_of(const StreamInfo& info) {
  std::vector<Column> columns;
  for (std::size_t output = 0; std::cmp_less(output, info.output_count()); ++output) {
    if (info.op_of(output) == Op::sum) {
      columns.push_back({value, output});
    } else {
      for (const auto field : {mantissa, exponent, log_abs}) columns.push_back({field, output});
    }
  }
  for (std::size_t index = 0; index < info.parameter_names.size(); ++index) {
    columns.push_back({parameter, index});
  }
  return columns;
}

std::string path_of(const StreamInfo& info, const Column& column) {
  if (column.holds == parameter)
    return "parameters/" + link_name(info.parameter_names[column.index]);
  if (column.holds == axis) return "axes/" + link_name(info.parameter_names[column.index]);
  if (info.named_outputs.empty()) return field_name(column);
  return "outputs/" + link_name(info.named_outputs[column.index].name) + '/' + field_name(column);
}

hid_t type_of(const Column& column) {
  return column.holds == exponent ? HDF5(H5T_NATIVE_INT64_g) : HDF5(H5T_NATIVE_DOUBLE_g);
}

std::uint64_t size_limit(const StoredStream& stream) {
  constexpr std::uint64_t object_bytes = 8192;
  std::uint64_t bytes = (columns_of(stream.info).size() + 1) * object_bytes +
                        columns_of(stream.info).size() * stream.stored_states * sizeof(double);
  for (const Axis& points : stream.info.grid) {
    bytes += object_bytes + stored_points(points, stream) * sizeof(double);
  }
  return bytes;
}

std::vector<Column> lay_out(const Id& root, const StoredStream& stream, bool alone) {
  const StreamInfo& info = stream.info;
  const Id group = create_group(root, info.name);
  write_attributes(group, stream);
  create_subgroups(group, info);
  const auto create = [&](Column& column, std::int64_t length) {
    Id dataset = create_column(group, path_of(info, column), type_of(column), length);
    column.offset = offset_of(dataset);
    column.length = length;
    return dataset;
  };
  std::vector<Column> columns = columns_of(info);
  std::vector<Id> datasets;
  datasets.reserve(columns.size());
  for (Column& column : columns) datasets.push_back(create(column, stream.stored_states));

  const Scale states{Id(HDF5(H5Dcreate2)(group.get(), "state", HDF5(H5T_NATIVE_FLOAT_g),
                                         line_of(stream.stored_states).get(), H5P_DEFAULT,
                                         H5P_DEFAULT, H5P_DEFAULT)),
                     name_of_bare_scale(stream.stored_states)};
  attach({&states, 1}, datasets);
  if (info.parameter_names.empty() && info.named_outputs.empty()) return columns;

  const FlatNames names(info, columns);
  show_by_state(group, names, datasets, states.dataset);

  std::vector<Scale> axes;
  if (!info.grid.empty()) create_group(group, "axes");
  for (std::size_t index = 0; index < info.grid.size(); ++index) {
    const std::int64_t length = stored_points(info.grid[index], stream);
    axes.push_back(
        {create(columns.emplace_back(Column{axis, index}), length), names.parameters[index]});
  }
  if (!axes.empty() && axes.size() <= H5S_MAX_RANK && stream.complete()) {
    const Id grid = create_group(group, "grid");
    const std::array places{&grid, &root};
    show_as_grid(std::span(places).first(alone ? 2 : 1), info, names, columns, axes);
  } else if (alone) {
    show_by_state(root, names, datasets, states.dataset);
  }
  return columns;
}

}  // namespace prodstream::detail::hdf5
