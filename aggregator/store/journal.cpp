#include "aggregator/store/journal.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>

#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(Result) == 24);

struct Header {
  std::array<char, 20> magic{"prodstream journal\n"};
  std::uint32_t version = 0;  ///< 0 in a journal of format 1 that was still being set up.
};

constexpr std::uint32_t stream_record = 1;
constexpr std::uint32_t plain_chunk_record = 2;  // Format 1's.
constexpr std::uint32_t packed_chunk_record = 3;
constexpr std::uint32_t largest_payload = 1 << 24;
constexpr std::int64_t chunks_a_mark = 32;

/// Gives a chunk of format 1 the form of format 2. Returns false if it is malformed.
bool repack(const StreamInfo& info, std::size_t states, std::vector<std::byte>& payload) try {
  const std::size_t parameters = states * info.carried_parameters();
  if (info.output_count() != 1 ||
      payload.size() != states * sizeof(Result) + parameters * sizeof(double)) {
    return false;
  }
  const auto* results = reinterpret_cast<const Result*>(payload.data());
  const Chunk chunk{0,
                    static_cast<std::int64_t>(states),
                    {results, states},
                    {reinterpret_cast<const double*>(results + states), parameters}};
  std::vector<std::byte> packed(packed_size_limit(info, chunk.states));
  packed.resize(pack(info, chunk, Logs::unknown, packed.data()));
  payload = std::move(packed);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

struct Journal::Record {
  std::uint32_t kind = 0;
  std::uint32_t bytes = 0;       ///< Of the payload.
  std::int64_t first_state = 0;  ///< Or a stream's index.
  std::int64_t states = 0;
  std::uint64_t checksum = 0;

  [[nodiscard]] std::uint64_t expected_checksum(std::span<const std::byte> payload) const {
    const std::size_t first = kind == plain_chunk_record
                                  ? std::min(states * sizeof(Result), payload.size())
                                  : payload.size();
    std::uint64_t hash = XXH3_64bits(this, offsetof(Record, checksum));
    for (const auto part : {payload.first(first), payload.subspan(first)}) {
      hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
    }
    return hash;
  }

  [[nodiscard]] std::int64_t size() const { return std::int64_t{sizeof(Record)} + bytes; }
};

std::int64_t Journal::recover() {
  const std::int64_t size = file_.size();
  Header header;
  const bool whole = file_.read(0, std::as_writable_bytes(std::span(&header, 1)));
  // A power cut can leave zeros in place of what had not reached the disk.
  if (header.magic == decltype(header.magic){} && header.version == 0) return size;
  if (header.magic != Header().magic) {
    fail("{} is not a prodstream journal; move it away, or choose another -o",
         file_.path().string());
  }
  if (!whole || header.version == 0) return 0;
  if (header.version > format_version) {
    fail("{} has journal format {}, and this prodstream reads up to {}; use a newer one",
         file_.path().string(), header.version, format_version);
  }
  version_ = header.version;
  end_ = sizeof header;
  Record record;
  std::vector<std::byte> payload;
  while (end_ < size && read_head(end_, record) && read_payload(end_, record, payload)) {
    if (record.kind == plain_chunk_record &&
        (streams().empty() || !repack(streams()[current_].info, record.states, payload))) {
      break;
    }
    if (!accept(record, payload)) break;
  }
  return std::max<std::int64_t>(size - end_, 0);
}

bool Journal::read_head(std::int64_t offset, Record& record) const {
  return file_.read(offset, std::as_writable_bytes(std::span(&record, 1))) &&
         record.bytes <= largest_payload && record.states >= 0 && record.states <= record.bytes;
}

bool Journal::read_payload(std::int64_t offset, const Record& record,
                           std::vector<std::byte>& payload) const {
  payload.resize(record.bytes);
  return file_.read(offset + std::int64_t{sizeof record}, payload) &&
         record.checksum == record.expected_checksum(payload);
}

/// Takes the record at the end into account if it follows from those before it.
bool Journal::accept(const Record& record, std::span<const std::byte> payload) {
  if (record.kind == stream_record) {
    if (!accept_stream(version_ == 1 ? streams().size() : record.first_state, payload))
      return false;
  } else {
    if (record.kind != (version_ == 1 ? plain_chunk_record : packed_chunk_record) ||
        streams().empty()) {
      return false;
    }
    StoredStream& stream = description_.streams[current_];
    if (record.first_state != stream.stored_states || record.states == 0 ||
        record.states > stream.info.states - stream.stored_states ||
        !is_packed(stream.info, record.states, payload)) {
      return false;
    }
    if (chunks_++ % chunks_a_mark == 0) marks_[current_].push_back({record.first_state, end_});
    stream.stored_states += record.states;
  }
  end_ += record.size();
  return true;
}

bool Journal::accept_stream(std::size_t index, std::span<const std::byte> payload) try {
  const Description read =
      parse_description({reinterpret_cast<const char*>(payload.data()), payload.size()});
  StoredStream stream = read.streams.at(0);
  if (index > streams().size()) return false;
  if (index == streams().size()) {
    description_.streams.push_back({stream.info});
    marks_.emplace_back();
  }
  StoredStream& known = description_.streams[index];
  if (!same_but_for_states(known.info, stream.info) || stream.info.states < known.stored_states)
    return false;
  stream.stored_states = known.stored_states;
  known = std::move(stream);
  description_.job = read.job;
  current_ = index;
  chunks_ = 0;
  return true;
} catch (const std::exception& error) {
  fail("cannot read {}: {}", file_.path().string(), error.what());
}

void Journal::start(const JobIdentity& job) {
  const Header header{.version = format_version};
  file_.write(0, std::as_bytes(std::span(&header, 1)));
  end_ = sizeof header;
  description_.job = job;
}

/// Its payload is in the buffer.
void Journal::write_record(Record record) {
  if (record.bytes > largest_payload) fail("a record of {} bytes is too long", record.bytes);
  const auto payload = std::span(buffer_).subspan(sizeof record, record.bytes);
  record.checksum = record.expected_checksum(payload);
  std::memcpy(buffer_.data(), &record, sizeof record);
  file_.write(end_, std::span(buffer_).first(record.size()));
  if (!accept(record, payload)) {
    fail("the states from {} on are out of order, or past the stream's end", record.first_state);
  }
}

void Journal::define(std::size_t index, const StreamInfo& info, const RunFacts& run) {
  const std::string text = describe({{{info, run}}, false, description_.job});
  buffer_.resize(std::max(buffer_.size(), sizeof(Record) + text.size()));
  std::ranges::copy(std::as_bytes(std::span(text)), &buffer_[sizeof(Record)]);
  write_record(
      {stream_record, static_cast<std::uint32_t>(text.size()), static_cast<std::int64_t>(index)});
}

void Journal::append(const Chunk& chunk, Logs logs) {
  const StreamInfo& info = streams().at(current_).info;
  if (std::ssize(chunk.results) != chunk.states * info.output_count() ||
      std::ssize(chunk.parameters) != chunk.states * info.carried_parameters()) {
    fail("the states from {} on lack outputs or parameters", chunk.first_state);
  }
  buffer_.resize(std::max(buffer_.size(), sizeof(Record) + packed_size_limit(info, chunk.states)));
  const std::size_t bytes = pack(info, chunk, logs, &buffer_[sizeof(Record)]);
  write_record(
      {packed_chunk_record, static_cast<std::uint32_t>(bytes), chunk.first_state, chunk.states});
}

Journal::Position Journal::position(std::size_t index) const {
  return {index, streams().at(index), marks_[index].size(), current_, chunks_, end_};
}

void Journal::rewind(const Position& to) {
  file_.truncate(to.end);
  file_.sync();
  description_.streams[to.index] = to.stream;
  marks_[to.index].resize(to.marks);
  current_ = to.current;
  chunks_ = to.chunks;
  end_ = to.end;
}

void Journal::read(std::size_t stream, std::int64_t first, std::int64_t end,
                   const ChunkVisitor& visit) const {
  const StreamInfo& info = streams().at(stream).info;
  first = std::max<std::int64_t>(first, 0);
  end = std::min(end, streams()[stream].stored_states);
  if (first >= end) return;
  const std::vector<Mark>& marks = marks_[stream];
  auto mark = std::ranges::upper_bound(marks, first, {}, &Mark::first_state) - 1;
  Record record;
  std::vector<std::byte> payload;
  std::vector<Result> results;
  for (std::int64_t state = mark->first_state, offset = 0; state < end;
       state += record.states, offset += record.size()) {
    const auto require = [&](bool sound) {
      if (!sound) {
        fail("{} was damaged at state {} while it was in use; --resume goes on from there",
             file_.path().string(), state);
      }
    };
    if (mark != marks.end() && mark->first_state == state) offset = mark++->offset;
    require(read_head(offset, record) && record.first_state == state && record.states > 0);
    const std::int64_t skipped = std::max<std::int64_t>(first - state, 0);
    const std::int64_t count = std::min(record.states, end - state) - skipped;
    if (count <= 0) continue;
    require(read_payload(offset, record, payload) &&
            (version_ == 1 ? repack(info, record.states, payload)
                           : is_packed(info, record.states, payload)));
    const auto parameters = unpack(info, record.states, payload, skipped, count, results);
    visit({state + skipped, count, results, parameters});
  }
}

}  // namespace prodstream::detail
