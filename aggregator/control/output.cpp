// The job's results file, and the place of each stream in it.
//
// A program that hosts its aggregator may go on for days after a model's scan. So the file is let
// go between scans, with its journal and its lock, and a later scan adds to it.

#include "aggregator/control/aggregator.hpp"
#include "aggregator/log/log.hpp"
#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/limits.hpp"
#include "common/text.hpp"

namespace prodstream::detail {
namespace {

/// "scan" for the first, and else the model's name, numbered if that is taken.
std::string free_name(const std::set<std::string>& taken, const std::string& model) {
  const bool fit = !model.empty() && !model.starts_with('.') && printable(model) == model &&
                   model.find_first_of("/<") == std::string::npos &&
                   std::ssize(model) < limits::name_bytes / 2;
  const std::string stem = taken.empty() || !fit ? "scan" : model;
  std::string name = stem;
  for (int number = 2; taken.contains(name); ++number) name = fmt::format("{}{}", stem, number);
  return name;
}

}  // namespace

void Aggregator::open_store(bool resume, bool overwrite, const std::string& replaced) {
  const Existing existing = resume      ? Existing::resume
                            : overwrite ? Existing::overwrite
                                        : Existing::refuse;
  store_.emplace(options_.output, existing, OwnResults{options_.own_job, replaced});
  stream_names_.clear();
  for (const StoredStream& stream : store_->opened_streams())
    stream_names_.insert(stream.info.name);
}

void Aggregator::close_store() {
  if (store_) store_->commit(Commit::finished);
  store_.reset();
  release_at_ = HUGE_VAL;
}

void Aggregator::place_scan(StreamInfo& info, const protocol::ScanOptions& scan) {
  release_at_ = HUGE_VAL;
  const std::string replaced = scan.named && scan.overwrite ? info.name : "";
  if (store_ && store_->follow_deletion()) store_.reset();
  if (stream_names_.contains(replaced)) close_store();
  if (!store_ && !options_.output.empty()) open_store(scan.resume, scan.overwrite, replaced);
  if (!scan.named) {
    info.name = free_name(stream_names_, info.model);
  } else if (scan.resume || scan.overwrite) {
    stream_names_.erase(info.name);
  } else if (stream_names_.contains(info.name)) {
    fail(
        "a scan named '{}' exists already. Choose another name, or give overwrite to replace it "
        "or resume to go on with it",
        info.name);
  }
}

void Aggregator::place_stream(StreamPlan& plan, const protocol::ScanOptions& scan) {
  if (plan.scheduled) place_scan(plan.info, scan);
  if (!store_ && !options_.no_output && plan.gather == Gather::none) {
    options_.output = fresh_output_path();
    store_.emplace(options_.output, Existing::refuse);
    log::info("output", fmt::format("no output is named, so results go to {}", options_.output),
              {{"path", options_.output}});
  }
  if (!stream_names_.insert(plan.info.name).second) {
    fail("the job has had a stream named '{}' already; give each its own name", plan.info.name);
  }
}

void Aggregator::store_scan(protocol::Closed& closed) {
  if (!store_) return;
  store_->commit(Commit::so_far);
  closed.output = store_->path();
  options_.own_job = closed.job_id = store_->job_id();
  // A job of format 1 has no id by which its file could be known again.
  if (!roster_.hosted() || !store_->all_opened() || closed.job_id.empty()) return;
  // Adding to the file means reading it, so a program that runs scan after scan keeps it longer.
  if (streams_opened_ == 1) return close_store();
  release_at_ = now() + std::max(1.0, 10 * store_->write_seconds());
}

}  // namespace prodstream::detail
