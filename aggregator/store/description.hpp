#pragma once

// What a journal or a results file says of the streams in it.

#include <optional>

#include "aggregator/store/stored_stream.hpp"

namespace prodstream::detail {

/// The version of the HDF5 and CSV results. Every earlier one must stay readable.
constexpr int results_format_version = 2;

/// It tells whether a journal and a results file belong together.
struct JobIdentity {
  std::string id;  ///< Random, and kept by a resume. Empty for a job begun in format 1.
  std::optional<std::string> replaces;  ///< The id of a result that --overwrite has given up.
};

struct Description {
  std::vector<StoredStream> streams;
  bool job_complete = false;
  JobIdentity job;

  [[nodiscard]] bool holds_states() const;
};

/// As JSON, which the journal, an HDF5 attribute and a CSV's sidecar hold.
std::string describe(const Description& description);
/// Throws an Error if the text is damaged, or is from a later format.
Description parse_description(std::string_view text);

/// `info` as format 1 stored it, which lost the bytes that are not UTF-8.
StreamInfo as_in_format_1(const StreamInfo& info);

/// What a journal is to the results file beside it.
enum class Relation {
  nothing_new,
  level,      ///< Of the same job, with just what its incomplete result has.
  ahead,      ///< Of the same job, with more.
  replacing,  ///< Of an unfinished job that ran with --overwrite.
  unrelated,
};

Relation relation(const Description& journal, const std::optional<Description>& results);

}  // namespace prodstream::detail
