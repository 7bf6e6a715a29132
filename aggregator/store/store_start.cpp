// What a Store does about the files that it finds.

#include <fcntl.h>
#include <fmt/chrono.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <ctime>
#include <random>

#include "aggregator/log/log.hpp"
#include "aggregator/store/pending_file.hpp"
#include "aggregator/store/store.hpp"
#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

std::unique_ptr<ResultsFormat> format_for(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) fail("the output {} is a folder", path.string());
  const std::string extension = boost::to_lower_copy(path.extension().string());
  if (extension == ".h5" || extension == ".hdf5") return hdf5_format(path);
  if (extension == ".csv") return csv_format(path);
  fail("the output {} must end in .h5 or .csv", path.string());
}

std::string random_digits() { return fmt::format("{:08x}", std::random_device()()); }

}  // namespace

std::filesystem::path fresh_output_path() {
  const std::time_t time = std::time(nullptr);
  std::tm local{};
  localtime_r(&time, &local);
  std::filesystem::path path = std::filesystem::absolute(
      fmt::format("prodstream-{:%Y%m%d-%H%M%S}-{}.h5", local, random_digits()));
  const File reservation(with_suffix(path, ".journal"), O_WRONLY | O_CREAT | O_EXCL);
  return path;
}

Store::Store(const std::filesystem::path& path, Existing existing)
    : path_(std::filesystem::absolute(path)),
      format_(format_for(path_)),
      files_(with_suffix(path_, ".journal")) {
  Journal earlier(files_.found());
  const std::int64_t torn = earlier.recover();
  std::optional<Description> results;
  try {
    results = format_->survey();
  } catch (const Error& error) {
    fail(
        "{} is not a result that prodstream can read, so it is left as it is: {}. Move it away, or "
        "choose another -o",
        path_.string(), error.what());
  }
  const Description& stored = earlier.description();
  const Relation standing = relation(stored, results);

  if (existing == Existing::refuse) {
    if (standing != Relation::nothing_new || (torn > 0 && !results)) {
      fail(
          "{} holds an unfinished run; go on with --resume, or choose another -o (--overwrite "
          "starts again)",
          files_.path().string());
    }
    if (results) {
      fail(
          "{} exists already; choose another -o, or replace it with --overwrite (--resume keeps "
          "it)",
          path_.string());
    }
  } else if (existing == Existing::overwrite && standing == Relation::ahead) {
    keep_as_result(earlier);
    results = stored;
  } else if (existing == Existing::resume) {
    if (torn > 0) {
      log::warning("journal",
                   fmt::format("the last {} bytes of {} are torn or damaged, and are not used",
                               torn, files_.path().string()));
    }
    if (results || stored.holds_states()) take_over(earlier, results);
  }
  if (!journal_) start_afresh(results);
  PendingFile::discard(path_);
}

void Store::start_journal(const JobIdentity& job) {
  const File& file = files_.create_own();
  file.take_permissions_of(stamp_of(path_) ? path_ : files_.path());
  journal_ = std::make_unique<Journal>(file);
  journal_->start(job);
}

void Store::start_afresh(const std::optional<Description>& results) {
  if (results) displaced_ = results->job.id;
  start_journal({random_digits() + random_digits(), displaced_});
}

/// The new run takes the journal's name at its first state, long before it has a result.
void Store::keep_as_result(const Journal& earlier) {
  log::info("results",
            fmt::format("the unfinished run in {} is kept as {} until this one is complete",
                        files_.path().string(), path_.string()));
  write_results(earlier, false, false);
}

void Store::take_over(const Journal& earlier, const std::optional<Description>& results) {
  const Description& stored = earlier.description();
  if (!results) return import_journal(earlier, {stored.job.id});
  switch (relation(stored, results)) {
    case Relation::unrelated:
      fail("{} and {} are from different jobs; move one of them away", path_.string(),
           files_.path().string());
    case Relation::replacing:
      displaced_ = results->job.id;
      return import_journal(earlier, stored.job);
    case Relation::level:
      results_ = Results::incomplete;
      [[fallthrough]];
    case Relation::ahead:
      return import_journal(earlier, {stored.job.id});
    case Relation::nothing_new:
      return import_results(*results);
  }
}

void Store::import_journal(const Journal& earlier, const JobIdentity& job) {
  start_journal(job);
  for (std::size_t index = 0; const StoredStream& stream : earlier.streams()) {
    journal_->define(index, stream.info, stream.run);
    earlier.read(index++, 0, stream.stored_states,
                 [&](const Chunk& chunk) { journal_->append(chunk, Logs::unknown); });
  }
}

void Store::import_results(const Description& results) try {
  if (results.streams.empty()) fail("it is empty, or its description is missing");
  start_journal({results.job.id});
  for (std::size_t index = 0; const StoredStream& stream : results.streams) {
    journal_->define(index, stream.info, stream.run);
    format_->read(index++, stream,
                  [&](const Chunk& chunk) { journal_->append(chunk, Logs::unknown); });
  }
  results_ = results.job_complete ? Results::complete : Results::incomplete;
} catch (const Error& error) {
  fail("cannot resume from {}: {}. Move it away, or choose another -o", path_.string(),
       error.what());
}

}  // namespace prodstream::detail
