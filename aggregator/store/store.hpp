#pragma once

#include <filesystem>
#include <memory>

#include "aggregator/store/journal_files.hpp"
#include "aggregator/store/results_format.hpp"

namespace prodstream::detail {

/// What to do about a result or journal that is already there.
enum class Existing { refuse, resume, overwrite };

enum class Commit {
  so_far,    ///< The streams opened are done, and more may follow.
  finished,  ///< The job has no more streams.
  failed,    ///< The job failed or was stopped.
};

/// A results file that holds the program's own earlier scans is added to, and not started again.
struct OwnResults {
  std::string job_id;    ///< That file's; empty if there is none.
  std::string replaced;  ///< The name of a scan to leave out.
};

/// A name in the working folder that no other job has or can take. Give it to a Store.
std::filesystem::path fresh_output_path();

/// A job's output: the journal while it runs, and the results file that is built from it.
///
/// A resume copies the stored states, from the journal or the results file, into a new journal. So
/// all jobs take the same path, and what was stored stays as it is until there is something new.
class Store {
 public:
  /// Throws an Error if the output cannot be written, is in use, or may not be replaced. With its
  /// `own` results, the whole streams count as opened, and `existing` applies to an unfinished one.
  Store(const std::filesystem::path& path, Existing existing, const OwnResults& own = {});
  /// Removes the journal if the results file is complete and holds everything.
  ~Store();

  /// Begins the job's next stream. On a resume it checks that the stream is the stored one, or a
  /// longer one, passes its stored states to `replay`, and returns how many they are. A
  /// model's scan that it has opened before is resumed.
  std::int64_t open_stream(const StreamInfo& info, const RunFacts& run, const ChunkVisitor& replay);
  /// Whether a model has come with a longer table of states. The caller has to make sure that it
  /// begins with the stored ones.
  [[nodiscard]] bool has_other_table() const { return has_other_table_; }
  /// The facts of the last run that added to the open stream, before this one.
  [[nodiscard]] const RunFacts& stored_run() const { return stored_run_; }
  /// Stores the open stream's next states. It reads no log_abs that follows from a mantissa and an
  /// exponent.
  void append(const Chunk& chunk);
  /// A fact about the open stream's run that was not known at its start.
  void add_fact(const std::string& name, const std::string& value);
  /// The open stream's states so far have passed a check that comes after storing.
  void confirm();
  /// Removes those that this run has stored since, as they have failed it.
  void drop_unconfirmed();
  /// The same at the next commit. It may be called while states are appended.
  void distrust() { distrusted_ = true; }
  /// Call it once all are stored. It gives an open-ended stream its length.
  void close_stream(std::int64_t states);
  /// Passes on the open stream's stored states from `first` up to `end`. No append may run.
  void read(std::int64_t first, std::int64_t end, const ChunkVisitor& visit) const;

  /// Writes the results file, unless it holds everything already. As each write takes all streams,
  /// a job of more than 100 leaves out those for `so_far` that would take over a tenth of its time.
  void commit(Commit kind);
  /// Those that this run has opened.
  [[nodiscard]] std::span<const StoredStream> opened_streams() const {
    return std::span(journal_->streams()).first(opened_);
  }
  [[nodiscard]] bool all_opened() const { return opened_ == journal_->streams().size(); }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::string& job_id() const { return journal_->description().job.id; }
  /// How long the results file took to write, the last time.
  [[nodiscard]] double write_seconds() const { return write_seconds_; }
  /// Whether the results file that it wrote has been deleted. If so, the journal goes with the
  /// Store.
  bool follow_deletion();

  /// Writes the results file from a journal alone, and leaves the journal.
  void export_journal();

 private:
  /// How the results file stands to the journal.
  enum class Results {
    complete,    ///< It holds everything, and the journal may go.
    incomplete,  ///< It holds everything, but is not marked complete.
    behind,      ///< It is missing or lacks something, though no state that this job computed.
    outdated,    ///< It lacks states that this job computed.
  };

  // In store_start.cpp.
  void start_journal(const JobIdentity& job);
  void start_afresh(const std::optional<Description>& results);
  void keep_as_result(const Journal& earlier);
  void take_over(const Journal& earlier, const std::optional<Description>& results);
  void add_to_own(const Journal& earlier, const Description& results, Existing existing,
                  const std::string& replaced);
  using Choice = std::function<bool(const StoredStream&)>;
  void import_journal(const Journal& earlier, const JobIdentity& job, const Choice& wanted = {});
  void import_results(const Description& results, const JobIdentity& job,
                      const Choice& wanted = {});

  void require_same_stream(const StoredStream& stored, const StreamInfo& opened) const;
  void define_open_stream();
  void write_results(const Journal& journal, bool complete, bool announce);

  std::filesystem::path path_;
  std::unique_ptr<ResultsFormat> format_;
  JournalFiles files_;
  std::unique_ptr<Journal> journal_;
  Results results_ = Results::behind;
  std::optional<std::string> displaced_;  ///< The id of the result that is there, if another job's.

  std::size_t opened_ = 0;  ///< Streams, in this run.
  std::size_t open_index_ = 0;
  StoredStream open_;     ///< As this run opened it.
  bool defined_ = false;  ///< Whether the journal has the open stream from this run.
  RunFacts stored_run_;
  bool has_other_table_ = false;
  bool distrusted_ = false;
  double written_at_ = 0;  ///< When this run last wrote the results file, if it did.
  double write_seconds_ = 0;

  struct Confirmed {
    Journal::Position journal;
    Results results = Results::behind;
    bool defined = false;
  };
  Confirmed confirmed_;
};

}  // namespace prodstream::detail
