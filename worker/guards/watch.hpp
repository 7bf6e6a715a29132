#pragma once

#include <mpi.h>

#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <tuple>

#include "common/mpi/handles.hpp"
#include "worker/guards/redirect.hpp"

namespace prodstream::detail {

/// Gets the name of an MPI function that is about to be called, and its communicator.
using OnCall = void(const char* function, MPI_Comm comm);

/// The hooks of one MPI function, whose argument `Comm` is the communicator.
template <OnCall* Tell, auto Function, std::size_t Comm, class = decltype(Function)>
class Watch;

template <OnCall* Tell, auto Function, std::size_t Comm, class... Args>
class Watch<Tell, Function, Comm, int (*)(Args...)> {
 public:
  /// Adds those for C and for each Fortran interface. Fortran passes the `Lengths` of texts last.
  template <class... Lengths>
  static void add(Redirections& all, const char* function) {
    name = function;
    all[function] = {reinterpret_cast<void*>(&c_hook), &c_original};
    const std::array hooks{&fortran_hook<0, Lengths...>, &fortran_hook<1, Lengths...>,
                           &fortran_hook<2, Lengths...>};
    for (std::size_t entry = 0; entry < hooks.size(); ++entry) {
      all[boost::to_lower_copy(std::string(function)) + fortran_endings[entry]] = {
          reinterpret_cast<void*>(hooks[entry]), &fortran_originals[entry]};
    }
  }

 private:
  /// Fortran passes every argument's address, and mpi_f08's MPI_Comm holds just the handle.
  template <class>
  using Address = int*;

  static int c_hook(Args... args) {
    Tell(name, std::get<Comm>(std::tie(args...)));
    return reinterpret_cast<decltype(&c_hook)>(c_original.load())(args...);
  }

  template <int Entry, class... Lengths>
  static void fortran_hook(Address<Args>... args, int* error, Lengths... lengths) {
    Tell(name, mpi::from_handle(*std::get<Comm>(std::tie(args...))));
    using Original = void (*)(Address<Args>..., int*, Lengths...);
    reinterpret_cast<Original>(fortran_originals[Entry].load())(args..., error, lengths...);
  }

  static constexpr std::array fortran_endings{"_", "_f08_", "_f08ts_"};
  // NOLINTBEGIN(readability-identifier-naming)
  static inline std::atomic<const char*> name = nullptr;
  static inline std::atomic<void*> c_original = nullptr;
  static inline std::array<std::atomic<void*>, fortran_endings.size()> fortran_originals{};
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace prodstream::detail
