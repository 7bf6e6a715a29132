// The aggregator as a rank of its own: start-up, and the ways in which the process ends.

#include "aggregator/launched.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdio>

#include "aggregator/check.hpp"
#include "aggregator/command_line.hpp"
#include "aggregator/control/aggregator.hpp"
#include "aggregator/mpi_library.hpp"
#include "common/mpi/launcher.hpp"
#include "common/stop_signals.hpp"
#include "common/watchdog.hpp"

namespace prodstream::detail {
namespace {

int export_journal(const AggregatorOptions& options) {
  try {
    Store(options.output, Existing::resume).export_journal();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    log::error("failure", error.what());
    return exit_status::failed;
  }
}

void finalize(bool may_hang) {
  const Watchdog slow_end(10, [seconds = 0]() mutable {
    seconds += 10;
    if (!std::has_single_bit(static_cast<unsigned>(seconds / 10))) return;
    log::warning("stall", fmt::format("the job is finished; waiting {} s for the workers to call "
                                      "MPI_Finalize{}",
                                      seconds, leftover_world_hint));
  });
  mpi::finalize(may_hang);
}

/// Returns only if the job has failed and the error has gone back to the workers' programs.
void run_job(const AggregatorOptions& options, const Roster& roster) {
  // Not before: these two still end a start-up that hangs.
  const StopSignal terminate(SIGTERM, StopSignal::Catch::always);
  const StopSignal interrupt(SIGINT, StopSignal::Catch::always);
  std::mutex unused;
  EventLoop loop;
  WorkerChannels channels(roster);
  Aggregator aggregator(options, {roster, channels, StopSignal::received}, loop, unused);
  JobEnd end;
  loop.run([&] {
    const EventLoop::Turn turn = aggregator.turn(true);
    if (const std::optional<JobEnd>& reached = aggregator.end()) {
      end = *reached;
      if (end.last_reply.abort_status != 0 || aggregator.answered()) loop.stop();
    }
    return turn;
  });
  if (const int status = end.last_reply.abort_status) {
    mpi::abort_job(status, [&] { aggregator.turn(true); });
  }
  if (end.failed) return;
  finalize(end.last_reply.finalize_may_hang);
  // All is stored and closed, so the system may free the buffers. Exit handlers have to run: MPICH
  // takes leave of its launcher in one.
  std::exit(EXIT_SUCCESS);
}

[[noreturn]] void refuse(const Roster& roster) {
  if (roster.rank() == roster.aggregator()) {
    log::error("failure", roster.problem());
    mpi::abort_job(exit_status::failed);
  }
  mpi::await_abort(exit_status::failed);
}

/// After a failure the workers may begin another job. Their MPI_Finalize says that they will not.
int serve_jobs(const AggregatorCommand& command, std::optional<Watchdog>& slow_start) {
  while (true) {
    const Roster roster(MPI_COMM_WORLD,
                        {.role = command.check ? Role::checking_aggregator : Role::aggregator});
    slow_start.reset();
    if (!roster.problem().empty()) refuse(roster);
    if (roster.workers_role() == Role::leaving) {
      mpi::record_status(exit_status::failed);
      return exit_status::failed;
    }
    if (command.check) {
      run_check(roster, command.options);
      return EXIT_SUCCESS;
    }
    run_job(command.options, roster);
    slow_start.emplace(10, [watch = StallWatch(now(), 5)]() mutable {
      if (!watch.due(now())) return;
      log::warning(
          "stall",
          "the job has failed; waiting for the workers to begin another, or to call MPI_Finalize");
    });
  }
}

int serve(const AggregatorCommand& command) {
  const StopSignal wall_time(SIGUSR1, StopSignal::Catch::always);
  if (const auto problem = missing_gpu_transport()) log::warning("mpi", *problem);
  std::optional<Watchdog> slow_start;
  slow_start.emplace(10, [] { log::warning("stall", std::string(handshake_wait)); });
  int threads = 0;
  mpi::check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threads));
  try {
    const int status = serve_jobs(command, slow_start);
    mpi::finalize(false);
    return status;
  } catch (const std::exception& error) {
    log::error("failure", error.what());
    mpi::abort_job(exit_status::failed);
  }
}

}  // namespace

int run_launched_aggregator(int argc, const char* const* argv) {
  const auto parsed = parse_aggregator_command(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return mpi::exit_before_handshake(*status);
  const auto& command = std::get<AggregatorCommand>(parsed);
  log::start(command.options.log_format == "json");
  log::set_quiet(command.options.quiet);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then a write error, like a full disk.
  return command.export_journal ? export_journal(command.options) : serve(command);
}

}  // namespace prodstream::detail
