#pragma once

// StreamInfo as JSON, in the log and in stored files. The names are part of both file formats.

#include <nlohmann/json.hpp>

#include "common/fail.hpp"
#include "common/stream_info.hpp"
#include "common/text.hpp"

namespace prodstream {

inline void to_json(nlohmann::json& json, Op op) { json = detail::name_of(op); }

inline void from_json(const nlohmann::json& json, Op& op) {
  for (const Op candidate : {Op::product, Op::log_product, Op::sum}) {
    op = candidate;
    if (json.get<std::string>() == detail::name_of(op)) return;
  }
  detail::fail("the operation '{}' is unknown", json.get<std::string>());
}

}  // namespace prodstream

namespace prodstream::detail {

// Format 1 has neither `logarithmic` nor `named_outputs`.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Axis, low, high, count, logarithmic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputInfo, name, op, total_width)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StreamInfo, name, op, states, total_width, key,
                                                model, data, parameter_names, grid, state_table,
                                                named_outputs)

/// JSON text in which bytes that are not UTF-8 are replaced.
inline std::string json_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace prodstream::detail
