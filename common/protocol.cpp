#include "common/protocol.hpp"

#include "common/wire.hpp"

namespace prodstream::detail {

PRODSTREAM_WIRE_MEMBERS(Summary, states, best_state, best, best_parameters, total, zeros,
                        infinities, nans, seconds);
PRODSTREAM_WIRE_MEMBERS(Axis, low, high, count, logarithmic);
PRODSTREAM_WIRE_MEMBERS(OutputInfo, name, op, total_width);
PRODSTREAM_WIRE_MEMBERS(StreamInfo, name, op, states, total_width, key, model, data,
                        parameter_names, grid, state_table, named_outputs);
PRODSTREAM_WIRE_MEMBERS(AggregatorOptions, output, no_output, resume, overwrite, device, memory,
                        block_states, log_interval, log_format, metrics, quiet, patience, own_job);
PRODSTREAM_WIRE_MEMBERS(Finding, state, outputs);
PRODSTREAM_WIRE_MEMBERS(RowShape, parts, folded, parameters);
PRODSTREAM_WIRE_MEMBERS(protocol::Start, options);
PRODSTREAM_WIRE_MEMBERS(protocol::Begin, quiet);
PRODSTREAM_WIRE_MEMBERS(protocol::ScanOptions, named, resume, overwrite);
PRODSTREAM_WIRE_MEMBERS(protocol::Open, info, fold, gather, random, widths, weighted, rings_id,
                        shards, uses_gpu, first_piece, audited, is_study, scan);
PRODSTREAM_WIRE_MEMBERS(protocol::Lagging, source, ranks, furthest);
PRODSTREAM_WIRE_MEMBERS(protocol::Failure, cause, pushed, others);
PRODSTREAM_WIRE_MEMBERS(protocol::Findings, stream, alone, others, noise, state_by_state,
                        sent_wrong_states, negative_state, checks_best);
PRODSTREAM_WIRE_MEMBERS(protocol::Note, text, warning);
PRODSTREAM_WIRE_MEMBERS(protocol::Route, ranks, shape, rings_id, step, ring_states, extra_states,
                        place, window_id, tags);
PRODSTREAM_WIRE_MEMBERS(protocol::Opened, stream, first_state, stored_states, checked_states,
                        stored_parameters, sync_points, contributors, largest_piece, any_frames,
                        route, results_id);
PRODSTREAM_WIRE_MEMBERS(protocol::Closed, summary, name, output, job_id);
PRODSTREAM_WIRE_MEMBERS(protocol::Failed, cause);
PRODSTREAM_WIRE_MEMBERS(protocol::Finished, abort_status, finalize_may_hang);
PRODSTREAM_WIRE_MEMBERS(protocol::Description, gpu);

namespace protocol {
namespace {

template <class Variant>
Bytes encode_variant(const Variant& message, Bytes bytes) {
  bytes.clear();
  wire::write(bytes, Kind{message.index()});
  std::visit([&](const auto& held) { wire::write(bytes, held); }, message);
  return bytes;
}

template <class Variant, std::size_t Index = 0>
Variant decode_kind(Kind kind, std::span<const std::uint8_t> rest) {
  if constexpr (Index == std::variant_size_v<Variant>) {
    fail("a message of an unknown kind arrived");
  } else {
    if (kind != Index) return decode_kind<Variant, Index + 1>(kind, rest);
    Variant message(std::in_place_index<Index>);
    wire::read(rest, std::get<Index>(message));
    return message;
  }
}

template <class Variant>
Variant decode_variant(std::span<const std::uint8_t> bytes) {
  Kind kind = 0;
  wire::read(bytes, kind);
  return decode_kind<Variant>(kind, bytes);
}

}  // namespace

RowShape shard_shape(const StreamInfo& info, Fold fold, std::int64_t shards, std::int64_t shard) {
  RowShape shape{.folded = fold != Fold::off,
                 .parameters = shard == 0 ? info.carried_parameters() : 0};
  for (const OutputInfo& output : info.outputs()) {
    shape.parts.push_back({output.op, shard_width(output.total_width, shards, shard)});
  }
  return shape;
}

Bytes encode(const Request& request, Bytes blank) {
  return encode_variant(request, std::move(blank));
}
Bytes encode(const Reply& reply, Bytes blank) { return encode_variant(reply, std::move(blank)); }
Request decode_request(const Bytes& bytes) { return decode_variant<Request>(bytes); }
Reply decode_reply(const Bytes& bytes) { return decode_variant<Reply>(bytes); }

}  // namespace protocol
}  // namespace prodstream::detail
