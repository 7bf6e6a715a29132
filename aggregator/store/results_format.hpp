#pragma once

#include <filesystem>
#include <memory>

#include "aggregator/store/journal.hpp"

namespace prodstream::detail {

/// A kind of results file, at one path. It replaces only the files that it found in survey() or
/// wrote itself, and only if they have not changed since.
class ResultsFormat {
 public:
  virtual ~ResultsFormat() = default;

  /// Describes the result that is there, if any. An empty file, or a table without its sidecar,
  /// has no streams. An Error if the file is not a result that this version reads.
  virtual std::optional<Description> survey() = 0;
  /// Passes on the states of a stream of that result.
  virtual void read(std::size_t index, const StoredStream& stream,
                    const ChunkVisitor& visit) const = 0;

  /// Throws an Error if a new stream's file could not be written without replacing another.
  virtual void require_room(std::size_t index, const std::string& name) const = 0;
  /// Writes the journal's states. Each file appears whole or not at all.
  virtual void write(const Journal& journal, const Description& description) = 0;
};

std::unique_ptr<ResultsFormat> hdf5_format(const std::filesystem::path& path);
std::unique_ptr<ResultsFormat> csv_format(const std::filesystem::path& path);

}  // namespace prodstream::detail
