#include "common/protocol.hpp"

#include "common/stream_info_json.hpp"

namespace prodstream {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, mantissa, exponent, log_abs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, states, best_state, best, best_parameters, total, zeros,
                                   infinities, nans, seconds)

namespace detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AggregatorOptions, output, no_output, resume, overwrite, device,
                                   memory, block_states, log_interval, log_format, metrics, quiet,
                                   patience, own_job)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, result, magnitude, bulk, bits, negatives)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, state, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Part, op, width)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowShape, parts, folded, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent, dense, rare)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WindowPlace, source, capacity, offset)

namespace protocol {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Start, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScanOptions, named, resume, overwrite)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Open, info, fold, gather, random, widths, weighted, rings_id,
                                   shards, uses_gpu, first_piece, opaque, scan)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lagging, source, ranks, furthest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, cause, pushed, others)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failed, cause)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings, stream, alone, others, noise, state_by_state,
                                   sent_wrong_states, negative_state, checks_best)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, text, warning)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Route, ranks, shape, rings_id, step, ring_states, place,
                                   window_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Opened, stream, first_state, stored_states, checked_states,
                                   stored_parameters, sync_points, contributors, largest_piece,
                                   any_frames, route)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Closed, summary, name, output, job_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, gpu)

namespace {

using nlohmann::json;

/// Plain messages, which the frequent ones are, go as their bytes. The others go as MessagePack,
/// which keeps inf, NaN and text that is not UTF-8.
template <class Variant>
Bytes encode_variant(const Variant& message, Bytes bytes) {
  const Kind kind = message.index();
  bytes.clear();
  append(bytes, &kind, 1);
  std::visit(
      [&]<class Message>(const Message& held) {
        if constexpr (std::is_trivially_copyable_v<Message>) {
          append(bytes, &held, std::is_empty_v<Message> ? 0 : 1);
        } else {
          const std::vector<std::uint8_t> packed = json::to_msgpack(held);
          append(bytes, packed.data(), std::ssize(packed));
        }
      },
      message);
  return bytes;
}

/// Accepts a message unless it is nested so deeply that its parser might run out of stack.
struct Shallow : nlohmann::detail::json_sax_acceptor<json> {
  int depth = 0;

  bool start_array(std::size_t /*size*/) { return ++depth < 32; }
  bool end_array() { return --depth >= 0; }
  bool start_object(std::size_t size) { return start_array(size); }
  bool end_object() { return end_array(); }
};

template <class Message>
Message decode_message(std::span<const std::uint8_t> bytes) {
  if constexpr (std::is_empty_v<Message>) {
    return {};
  } else if constexpr (std::is_trivially_copyable_v<Message>) {
    Message message;
    if (bytes.size() < sizeof message) fail("a message was cut short");
    std::memcpy(&message, bytes.data(), sizeof message);
    return message;
  } else {
    try {
      Shallow shallow;
      if (!json::sax_parse(bytes, &shallow, json::input_format_t::msgpack))
        fail("a message is malformed");
      return json::from_msgpack(bytes).get<Message>();
    } catch (const json::exception& error) {
      fail("a message is malformed: {}", error.what());
    }
  }
}

template <class Variant, std::size_t Index = 0>
Variant decode_variant(const Bytes& bytes) {
  if constexpr (Index == std::variant_size_v<Variant>) {
    fail("a message of an unknown kind arrived");
  } else {
    if (decode_message<Kind>(bytes) != Index) return decode_variant<Variant, Index + 1>(bytes);
    return decode_message<std::variant_alternative_t<Index, Variant>>(
        std::span(bytes).subspan(sizeof(Kind)));
  }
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
}  // namespace detail
}  // namespace prodstream
