// What a Store does about the files that it finds.

#include <fcntl.h>
#include <fmt/chrono.h>

#include <algorithm>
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

Store::Store(const std::filesystem::path& path, Existing existing, const OwnResults& own)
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

  const bool adds = results && !own.job_id.empty() && results->job.id == own.job_id;
  if (adds && standing != Relation::unrelated) {
    add_to_own(earlier, *results, existing, own.replaced);
  } else if (existing == Existing::refuse) {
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
      return import_results(*results, {results->job.id});
  }
}

void Store::add_to_own(const Journal& earlier, const Description& results, Existing existing,
                       const std::string& replaced) {
  const Relation standing = relation(earlier.description(), results);
  const bool replacing = standing == Relation::replacing;
  const bool from_journal =
      replacing ? existing == Existing::resume : standing != Relation::nothing_new;
  const std::vector<StoredStream>& streams = from_journal ? earlier.streams() : results.streams;
  const auto unfinished = [](const StoredStream& stream) {
    return !stream.complete() && stream.stored_states > 0;
  };
  if (existing == Existing::refuse && (replacing || std::ranges::any_of(streams, unfinished))) {
    fail(
        "{} holds an unfinished scan. With --resume it goes on, and with --overwrite this one "
        "takes its place; the whole scans stay in both cases",
        path_.string());
  }
  const auto wanted = [&](const StoredStream& stream) {
    return stream.info.name != replaced &&
           (stream.complete() || (existing == Existing::resume && unfinished(stream)));
  };
  if (std::ranges::all_of(streams, wanted) && from_journal) {
    take_over(earlier, results);
  } else if (std::ranges::all_of(streams, wanted)) {
    import_results(results, {results.job.id});
  } else {
    displaced_ = results.job.id;
    const JobIdentity job{random_digits() + random_digits(), displaced_};
    from_journal ? import_journal(earlier, job, wanted) : import_results(results, job, wanted);
    results_ = Results::behind;
  }
  const std::vector<StoredStream>& kept = journal_->streams();
  opened_ = std::ranges::find_if_not(kept, &StoredStream::complete) - kept.begin();
}

void Store::import_journal(const Journal& earlier, const JobIdentity& job, const Choice& wanted) {
  start_journal(job);
  for (std::size_t index = 0; index < earlier.streams().size(); ++index) {
    const StoredStream& stream = earlier.streams()[index];
    if (wanted && !wanted(stream)) continue;
    journal_->define(journal_->streams().size(), stream.info, stream.run);
    earlier.read(index, 0, stream.stored_states,
                 [&](const Chunk& chunk) { journal_->append(chunk, Logs::unknown); });
  }
}

void Store::import_results(const Description& results, const JobIdentity& job,
                           const Choice& wanted) try {
  if (results.streams.empty()) fail("it is empty, or its description is missing");
  start_journal(job);
  for (std::size_t index = 0; index < results.streams.size(); ++index) {
    const StoredStream& stream = results.streams[index];
    if (wanted && !wanted(stream)) continue;
    journal_->define(journal_->streams().size(), stream.info, stream.run);
    format_->read(index, stream,
                  [&](const Chunk& chunk) { journal_->append(chunk, Logs::unknown); });
  }
  results_ = results.job_complete ? Results::complete : Results::incomplete;
} catch (const Error& error) {
  fail("cannot resume from {}: {}. Move it away, or choose another -o", path_.string(),
       error.what());
}

}  // namespace prodstream::detail
