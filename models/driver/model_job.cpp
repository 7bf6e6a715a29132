#include "models/driver/model_job.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "common/mpi/launcher.hpp"
#include "worker/job/connect.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail {

struct ModelJob {
  std::shared_ptr<Link> link;
  std::string results_id;  ///< Of the file that its last scan went to.
  std::atomic<bool> in_use = false;

  [[nodiscard]] bool active() const { return link && link->ending().active(); }
  ~ModelJob() {
    if (active() && !link->inherited()) link->ending().leave();
  }
};

namespace {

/// Other communicators hold their jobs as attributes.
struct ProcessJobs {
  pid_t process = getpid();
  std::shared_ptr<ModelJob> alone = std::make_shared<ModelJob>();
  std::shared_ptr<ModelJob> world = std::make_shared<ModelJob>();
  bool started_mpi = false;
};

/// Never destroyed, since exit handlers finish them. A forked child has its own.
ProcessJobs& process_jobs() {
  static std::atomic<ProcessJobs*> jobs = new ProcessJobs;
  if (jobs.load()->process != getpid()) jobs = new ProcessJobs;
  return *jobs;
}

void finish_at_exit(int status, void* /*argument*/) {
  ProcessJobs& jobs = process_jobs();
  if (jobs.alone->active() && !jobs.alone->in_use) jobs.alone->link->ending().leave();
  if (!jobs.started_mpi || !mpi::running()) return;
  const std::shared_ptr<Link>& link = jobs.world->link;
  if (status != 0 && mpi::has_other_ranks()) {
    // The others may never come. The results are written, and the launcher ends them.
    if (link && link->ending().failed()) mpi::abort_job(status);
    return;
  }
  try {
    if (jobs.world->active()) link->ending().finish();
    mpi::finalize(link && link->ending().finalize_may_hang());
  } catch (const std::exception& error) {
    link ? link->ending().abort(error.what()) : abort_world(error.what());
  }
}

/// The communicator that the job runs on, or null for this process alone.
MPI_Comm resolve(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL || comm == MPI_COMM_SELF) return MPI_COMM_NULL;
  if (comm == MPI_COMM_WORLD && !mpi::running()) {
    if (!mpi::has_other_ranks()) return MPI_COMM_NULL;
    int finalized = 0;
    mpi::check(MPI_Finalized(&finalized));
    if (finalized != 0) fail("run_model was called after MPI_Finalize");
    int threads = 0;
    mpi::check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threads));
    process_jobs().started_mpi = true;
  }
  return mpi::size_of(comm) > 1 ? comm : MPI_COMM_NULL;
}

std::shared_ptr<ModelJob> job_of(MPI_Comm comm) {
  using Held = std::shared_ptr<ModelJob>;
  if (comm == MPI_COMM_NULL) return process_jobs().alone;
  if (comm == MPI_COMM_WORLD) return process_jobs().world;
  if (!mpi::running()) return std::make_shared<ModelJob>();  // connect() says why it cannot be.
  static const int key = [] {
    const auto on_free = [](MPI_Comm, int, void* held, void*) {
      delete static_cast<Held*>(held);
      return static_cast<int>(MPI_SUCCESS);
    };
    int made = MPI_KEYVAL_INVALID;
    mpi::check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &made, nullptr));
    return made;
  }();
  Held* held = nullptr;
  int found = 0;
  mpi::check(MPI_Comm_get_attr(comm, key, static_cast<void*>(&held), &found));
  if (found == 0)
    mpi::check(MPI_Comm_set_attr(comm, key, held = new Held(std::make_shared<ModelJob>())));
  return *held;
}

/// Whether the results are wanted elsewhere than where the job puts them.
bool wants_other_output(const AggregatorOptions& job, const AggregatorOptions& wanted) {
  if (wanted.output.empty()) return wanted.no_output != job.no_output;
  const auto place = [](const std::string& path) {
    std::error_code unreachable;
    const auto whole = std::filesystem::absolute(path, unreachable);
    const auto resolved = std::filesystem::weakly_canonical(whole, unreachable);
    return unreachable ? whole : resolved;
  };
  return place(wanted.output) != place(job.output);
}

/// Collective, since the first worker's options and folder count.
bool goes_on(Link& link, const AggregatorOptions& options) {
  if (!link.has_aggregator()) return false;
  link.ending().hold_process();
  link.ask<protocol::Begun>(protocol::Begin{options.quiet});
  bool other = wants_other_output(link.options(), options);
  if (link.roster().hosted()) {
    broadcast_bytes(link, std::as_writable_bytes(std::span(&other, 1)));
    return !other;
  }
  if (other && !options.output.empty() && worker_index(link) == 0) {
    link.send(protocol::Note{fmt::format(
        "named the output {}, but a launched aggregator keeps all scans in its one file",
        options.output)});
  }
  return true;
}

}  // namespace

ModelCall::ModelCall(MPI_Comm comm, AggregatorOptions options)
    : comm_(resolve(comm)), options_(std::move(options)), job_(job_of(comm_)) {
  if (!job_->in_use.exchange(true)) return;
  // It comes from another thread, or from a model's own function.
  if (comm_ != MPI_COMM_NULL)
    fail("run_model is running on this communicator already; give this call MPI_COMM_SELF");
  job_ = std::make_shared<ModelJob>();
}

ModelCall::~ModelCall() {
  if (job_->active() && job_->link->roster().hosted()) job_->link->ending().release_process();
  job_->in_use = false;
  // After each call, so that it runs before the exit handlers of whatever a hosted aggregator has
  // loaded or made since. Only the first to run finds anything to do.
  on_exit(finish_at_exit, nullptr);
}

Link& ModelCall::join() {
  if (job_->active()) {
    if (goes_on(*job_->link, options_)) return *job_->link;
    job_->link->ending().finish();
  }
  job_->link = nullptr;
  options_.own_job = job_->results_id;
  job_->link = connect(comm_, Role::model_worker, options_);
  return *job_->link;
}

void ModelCall::closed(const protocol::Closed& closed) { job_->results_id = closed.job_id; }

}  // namespace prodstream::detail
