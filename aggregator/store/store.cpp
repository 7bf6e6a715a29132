#include "aggregator/store/store.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "aggregator/log/log.hpp"
#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

constexpr std::string_view remedy = "Undo that, choose another -o, or start again with --overwrite";
constexpr std::size_t streams_always_written = 100;
constexpr std::size_t streams_announced = 5;

}  // namespace

Store::~Store() {
  if (results_ == Results::complete) files_.remove();
}

void Store::require_same_stream(const StoredStream& stored, const StreamInfo& opened) const {
  // A job without an id began in format 1.
  const bool old = journal_->description().job.id.empty();
  const auto goes_on_as = [&](const StreamInfo& info) {
    if (!info.model.empty()) return info == stored.info || can_extend(info, stored.info);
    StreamInfo resized = stored.info;
    const std::int64_t least = resized.states == open_ended ? stored.stored_states : resized.states;
    if (info.states >= least) resized.states = info.states;
    return resized == info;
  };
  if (goes_on_as(opened) || (old && goes_on_as(as_in_format_1(opened)))) return;
  std::vector<std::string> changes;
  for (const Difference& change : differences(stored.info, opened)) {
    changes.push_back(
        fmt::format("the {} changed from {} to {}", change.what, change.first, change.second));
  }
  fail("cannot resume stream '{}' of {}: {}. {}", stored.info.name, path_.string(),
       fmt::join(changes, "; "), remedy);
}

std::int64_t Store::open_stream(const StreamInfo& info, const RunFacts& run,
                                const ChunkVisitor& replay) {
  const std::span<const StoredStream> opened = opened_streams();
  const bool may_repeat = !info.model.empty();
  const auto same_name = [&](const StoredStream& stream) { return stream.info.name == info.name; };
  const std::size_t index =
      may_repeat ? std::ranges::find_if(opened, same_name) - opened.begin() : opened_;
  const bool stored = index < journal_->streams().size();
  if (stored) {
    require_same_stream(journal_->streams()[index], info);
  } else {
    format_->require_room(index, info.name);
  }
  open_ = {stored ? journal_->streams()[index].info : info, run};
  has_other_table_ = open_.info.state_table != info.state_table;
  stored_run_ = stored ? journal_->streams()[index].run : RunFacts();
  open_.info.states = info.states;
  open_.info.grid = info.grid;
  open_.info.state_table = info.state_table;
  open_index_ = index;
  opened_ = std::max(opened_, index + 1);
  defined_ = false;
  if (!stored) define_open_stream();
  confirm();
  if (replay) read(0, open_ended, replay);
  return journal_->streams()[index].stored_states;
}

/// A stored stream keeps its length and facts until this run adds to it.
void Store::define_open_stream() {
  journal_->define(open_index_, open_.info, open_.run);
  defined_ = true;
  results_ = std::max(results_, Results::behind);
}

void Store::append(const Chunk& chunk) {
  if (chunk.states == 0) return;
  if (!defined_) define_open_stream();
  journal_->append(chunk, Logs::derived);
  results_ = Results::outdated;
  files_.publish();
}

void Store::add_fact(const std::string& name, const std::string& value) {
  if (std::exchange(open_.run[name], value) == RunFacts::mapped_type(value)) return;
  if (defined_ && results_ >= Results::behind) define_open_stream();
}

void Store::confirm() { confirmed_ = {journal_->position(open_index_), results_, defined_}; }

void Store::drop_unconfirmed() {
  journal_->rewind(confirmed_.journal);
  results_ = confirmed_.results;
  defined_ = confirmed_.defined;
}

void Store::close_stream(std::int64_t states) {
  const StoredStream& stream = journal_->streams().at(open_index_);
  if (stream.stored_states != states) {
    fail("stream '{}' ended after {} states, but {} has {}. {}", stream.info.name, states,
         path_.string(), stream.stored_states, remedy);
  }
  open_.info.states = states;
  if (stream.info.states != states) define_open_stream();
}

void Store::read(std::int64_t first, std::int64_t end, const ChunkVisitor& visit) const {
  journal_->read(open_index_, first, end, visit);
}

void Store::commit(Commit kind) {
  if (std::exchange(distrusted_, false)) drop_unconfirmed();
  const std::vector<StoredStream>& streams = journal_->streams();
  if (kind == Commit::finished && opened_ < streams.size()) {
    fail("cannot resume {}: it has a stream '{}', which this job did not open. {}", path_.string(),
         streams[opened_].info.name, remedy);
  }
  if (opened_ == 0) return;
  const bool complete =
      kind != Commit::failed && std::ranges::all_of(streams, &StoredStream::complete);
  const Results needed = complete                 ? Results::incomplete
                         : kind == Commit::failed ? Results::outdated
                                                  : Results::behind;
  if (results_ < needed) {
    if (kind != Commit::so_far && written_at_ == 0 && results_ < Results::behind) {
      log::info("results", fmt::format("nothing was computed; {} stays as it is", path_.string()),
                {{"path", path_.string()}, {"complete", results_ == Results::complete}});
    }
    return;
  }
  if (kind == Commit::so_far && opened_ > streams_always_written &&
      now() < written_at_ + 10 * write_seconds_) {
    return;
  }
  if (complete) {
    files_.skip_sync();
  } else {
    files_.sync();
  }
  if (!complete && displaced_) {
    log::info("results",
              fmt::format("{} stays until this run is complete; the finished states are in {}, and "
                          "--resume goes on from there",
                          path_.string(), files_.path().string()),
              {{"path", files_.path().string()}, {"complete", false}});
    return;
  }
  write_results(*journal_, complete, kind != Commit::so_far || opened_ <= streams_announced);
  results_ = complete ? Results::complete : Results::incomplete;
  displaced_.reset();
}

bool Store::follow_deletion() {
  std::error_code unreachable;
  if (written_at_ == 0 || std::filesystem::exists(path_, unreachable)) return false;
  results_ = Results::complete;
  return true;
}

void Store::export_journal() {
  if (results_ < Results::behind) {
    fail("there is nothing to export; {} holds all that is stored", path_.string());
  }
  if (!journal_->description().holds_states()) {
    fail("{} holds no finished states", files_.path().string());
  }
  if (displaced_) {
    fail("{} is an earlier job's result, which only a complete one replaces; move it away first",
         path_.string());
  }
  write_results(*journal_, false, true);
}

void Store::write_results(const Journal& journal, bool complete, bool announce) {
  files_.require_name();
  const double start = now();
  try {
    format_->write(journal, {journal.streams(), complete, {journal.description().job.id}});
  } catch (const std::runtime_error& error) {
    if (!files_.has_name()) fail("cannot write {}: {}", path_.string(), error.what());
    files_.sync();
    fail("cannot write {}: {}. The finished states are safe in {}; --resume or --export reads them",
         path_.string(), error.what(), files_.path().string());
  }
  written_at_ = now();
  write_seconds_ = written_at_ - start;
  const auto& streams = journal.streams();
  const StoredStream& last =
      *std::find_if_not(streams.begin(), streams.end() - 1, std::mem_fn(&StoredStream::complete));
  const std::string whole =
      last.info.states == open_ended ? "" : fmt::format(" of {}", last.info.states);
  const std::string reason =
      last.complete()
          ? "each stream so far is whole, but the job has not finished"
          : fmt::format("stream '{}' has {}{} states", last.info.name, last.stored_states, whole);
  (announce ? log::info : log::debug)(
      "results",
      complete ? fmt::format("wrote {} in {:.2f} s", path_.string(), write_seconds_)
               : fmt::format("wrote {}, marked incomplete: {}; --resume goes on from there",
                             path_.string(), reason),
      {{"path", path_.string()}, {"complete", complete}});
}

}  // namespace prodstream::detail
