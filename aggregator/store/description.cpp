#include "aggregator/store/description.hpp"

#include <algorithm>

#include "common/stream_info_json.hpp"

namespace prodstream::detail {
namespace {

using nlohmann::json;

/// JSON holds only UTF-8, so any other text becomes {"bytes": [...]}.
void spell_out_bytes(json& value) {
  if (value.is_structured()) std::ranges::for_each(value, spell_out_bytes);
  if (!value.is_string() || json::parse(json_text(value)) == value) return;
  const auto text = value.get<std::string>();
  value = {{"bytes", std::vector<std::uint8_t>(text.begin(), text.end())}};
}

void join_bytes(json& value, int depth = 0) {
  if (depth > 8) fail("its description is damaged: it is nested too deeply");
  if (value.size() == 1 && value.contains("bytes")) {
    const auto bytes = value["bytes"].get<std::vector<std::uint8_t>>();
    value = std::string(bytes.begin(), bytes.end());
  }
  if (!value.is_structured()) return;
  for (json& member : value) join_bytes(member, depth + 1);
}

json entry_of(const StoredStream& stream) {
  json entry = stream.info;
  if (stream.info.states == open_ended) entry["states"] = nullptr;
  entry["stored_states"] = stream.stored_states;
  entry["complete"] = stream.complete();
  json& run = entry["run"] = json::object();
  for (const auto& [name, fact] : stream.run) {
    run[name] = std::visit([](const auto& value) { return json(value); }, fact);
  }
  return entry;
}

StoredStream stream_of(json entry) {
  if (entry.at("states").is_null()) entry["states"] = open_ended;
  StoredStream stream{entry.get<StreamInfo>(), {}, entry.at("stored_states")};
  validate(stream.info);
  if (stream.stored_states < 0 || stream.stored_states > stream.info.states) {
    fail("it claims {} of {} states", stream.stored_states, stream.info.states);
  }
  for (const auto& [name, fact] : entry.at("run").items()) {
    if (fact.is_string()) {
      stream.run[name] = fact.get<std::string>();
    } else {
      stream.run[name] = fact.get<std::int64_t>();
    }
  }
  return stream;
}

/// It grows as a job goes on.
auto progress(const Description& description) {
  std::uint64_t states = 0;
  for (const StoredStream& stream : description.streams) states += stream.stored_states;
  return std::tuple(states, description.streams.size(),
                    std::ranges::count_if(description.streams, &StoredStream::complete));
}

}  // namespace

bool Description::holds_states() const { return std::get<0>(progress(*this)) > 0; }

std::string describe(const Description& description) {
  json root{{"format_version", results_format_version},
            {"complete", description.job_complete},
            {"job", description.job.id},
            {"streams", json::array()}};
  if (description.job.replaces) root["replaces"] = *description.job.replaces;
  for (const StoredStream& stream : description.streams)
    root["streams"].push_back(entry_of(stream));
  spell_out_bytes(root);
  return root.dump(1);
}

Description parse_description(std::string_view text) try {
  json root = json::parse(text);
  join_bytes(root);
  if (const json& version = root.at("format_version"); version > results_format_version) {
    fail("it has format version {}, and this prodstream reads up to {}; use a newer one",
         version.dump(), results_format_version);
  }
  Description description{.job_complete = root.at("complete"), .job = {root.value("job", "")}};
  if (root.contains("replaces")) description.job.replaces = root["replaces"].get<std::string>();
  for (const json& entry : root.at("streams")) description.streams.push_back(stream_of(entry));
  return description;
} catch (const json::exception& error) {
  fail("its description is damaged: {}", error.what());
}

StreamInfo as_in_format_1(const StreamInfo& info) {
  return json::parse(json_text(info)).get<StreamInfo>();
}

Relation relation(const Description& journal, const std::optional<Description>& results) {
  if (!journal.holds_states()) return Relation::nothing_new;
  if (!results) return Relation::ahead;
  if (journal.job.replaces == results->job.id) return Relation::replacing;
  // A table whose sidecar was not written yet describes nothing.
  if (results->streams.empty()) return Relation::ahead;
  // Jobs of format 1 have no id, so the streams have to tell.
  const StreamInfo& written = results->streams[0].info;
  StreamInfo first = journal.streams[0].info;
  const bool grown = can_extend(first, written);
  first.states = written.states;
  if (journal.job.id != results->job.id || (first != written && !grown)) {
    return Relation::unrelated;
  }
  if (progress(journal) == progress(*results) && !results->job_complete) return Relation::level;
  return progress(journal) > progress(*results) ? Relation::ahead : Relation::nothing_new;
}

}  // namespace prodstream::detail
