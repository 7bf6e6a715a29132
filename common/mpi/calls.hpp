#pragma once

// Checked MPI calls, and the owner of a communicator.

#include <mpi.h>

#include <cstdint>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

namespace prodstream::detail::mpi {

std::string error_text(int code);

/// Throws an Error that names the MPI error and the caller.
void check(int code, std::source_location where = std::source_location::current());

/// The same, but where the job survives_deaths() it returns false for an error.
bool check_unless_death(int code, std::source_location where = std::source_location::current());

/// `count` as the int that MPI takes; an Error if it does not fit.
int as_count(std::int64_t count);

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
int received_count(const MPI_Status& status, MPI_Datatype type);
/// Whether MPI can be used: it has started and not ended, and not in a parent that has forked
/// since.
bool running();
/// How many forks have led to this process since prodstream was loaded.
int forks();
/// Whether the job goes on when a process dies, as under Open MPI's --with-ft ulfm.
bool survives_deaths();
/// All ranks that are known to have died, in the order in which that became known. From here on
/// they no longer fail a receive from any source.
std::vector<int> acknowledge_deaths(MPI_Comm comm);

bool test(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);
/// Like MPI_Wait, but a long wait leaves the core to others.
void wait(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);

/// MPI_Finalize. If it may hang, as it can once a process has died, the process exits with
/// status 0 after a few seconds instead.
void finalize(bool may_hang);

class Communicator {
 public:
  Communicator() = default;
  Communicator(Communicator&& other) noexcept : comm_(std::exchange(other.comm_, MPI_COMM_NULL)) {}
  Communicator& operator=(Communicator&& other) noexcept {
    std::swap(comm_, other.comm_);
    return *this;
  }
  ~Communicator();

  [[nodiscard]] MPI_Comm get() const { return comm_; }
  /// For the MPI call that makes the communicator.
  MPI_Comm* out() { return &comm_; }

  /// It is never freed. MPICH ends a process that frees one with messages left in it.
  void abandon() { comm_ = MPI_COMM_NULL; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace prodstream::detail::mpi
