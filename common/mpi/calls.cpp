#include "common/mpi/calls.hpp"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <optional>
#include <utility>

#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/watchdog.hpp"

namespace prodstream::detail::mpi {

namespace {

int fork_count = 0;
bool mpi_is_the_parents = false;

bool initialized() {
  int started = 0;
  return MPI_Initialized(&started) == MPI_SUCCESS && started != 0;
}

[[gnu::constructor]] void watch_forks() {
  static bool initialized_at_fork = false;
  pthread_atfork([] { initialized_at_fork = initialized(); }, nullptr,
                 [] {
                   ++fork_count;
                   mpi_is_the_parents = initialized_at_fork;
                 });
}

}  // namespace

std::string error_text(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  if (MPI_Error_string(code, text, &length) != MPI_SUCCESS) return fmt::format("code {}", code);
  return {text, static_cast<std::size_t>(length)};
}

void check(int code, std::source_location where) {
  if (code == MPI_SUCCESS) return;
  fail("an MPI call failed: {} ({}:{})", error_text(code),
       std::filesystem::path(where.file_name()).filename().string(), where.line());
}

bool check_unless_death(int code, std::source_location where) {
  if (code != MPI_SUCCESS && survives_deaths()) return false;
  check(code, where);
  return true;
}

int as_count(std::int64_t count) {
  if (!std::in_range<int>(count)) fail("{} items are too many for one MPI message", count);
  return static_cast<int>(count);
}

int rank_in(MPI_Comm comm) {
  int rank = 0;
  check(PMPI_Comm_rank(comm, &rank));  // As for the size.
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  check(PMPI_Comm_size(comm, &size));  // MPI_Comm_size would count as the program's own call.
  return size;
}

int received_count(const MPI_Status& status, MPI_Datatype type) {
  int count = 0;
  check(MPI_Get_count(&status, type, &count));
  return count;
}

bool running() {
  int finalized = 0;
  return !mpi_is_the_parents && initialized() && MPI_Finalized(&finalized) == MPI_SUCCESS &&
         finalized == 0;
}

int forks() { return fork_count; }

#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5 && defined(OMPI_HAVE_MPI_EXT_FTMPI)
bool survives_deaths() {
  if (!running()) return false;  // A job of one process may have no MPI.
  const int* enabled = nullptr;
  int found = 0;
  check(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_FT, static_cast<void*>(&enabled), &found));
  return found != 0 && *enabled != 0;
}

std::vector<int> acknowledge_deaths(MPI_Comm comm) {
  int count = 0;
  check(MPIX_Comm_ack_failed(comm, size_of(comm), &count));
  std::vector<int> ranks(count);
  if (count == 0) return ranks;
  std::vector<int> places(count);
  std::iota(places.begin(), places.end(), 0);
  MPI_Group dead = MPI_GROUP_NULL;
  MPI_Group all = MPI_GROUP_NULL;
  check(MPIX_Comm_get_failed(comm, &dead));
  check(MPI_Comm_group(comm, &all));
  check(MPI_Group_translate_ranks(dead, count, places.data(), all, ranks.data()));
  check(MPI_Group_free(&dead));
  check(MPI_Group_free(&all));
  return ranks;
}
#else
bool survives_deaths() { return false; }
std::vector<int> acknowledge_deaths(MPI_Comm /*comm*/) { return {}; }
#endif

bool test(MPI_Request& request, MPI_Status* status) {
  int done = 0;
  check(MPI_Test(&request, &done, status));
  return done != 0;
}

void wait(MPI_Request& request, MPI_Status* status) {
  poll_until([&] { return test(request, status); });
}

void finalize(bool may_hang) {
  std::optional<Watchdog> watchdog;
  if (may_hang) {
    std::fflush(nullptr);
    watchdog.emplace(3, [] { std::_Exit(EXIT_SUCCESS); });
  }
  const int code = MPI_Finalize();
  if (code != MPI_SUCCESS && !may_hang) fail("MPI_Finalize failed with code {}", code);
}

Communicator::~Communicator() {
  if (comm_ != MPI_COMM_NULL && running()) MPI_Comm_free(&comm_);
}

}  // namespace prodstream::detail::mpi
