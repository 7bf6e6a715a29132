#pragma once

// Signals that ask a job to stop.

namespace prodstream::detail {

/// While any lives for a signal, that signal is noted instead of ending the process. A handler that
/// the program or its MPI had set still runs. A forked child has the program's handlers at once.
class StopSignal {
 public:
  enum class Catch { always, unless_handled };

  StopSignal(int number, Catch when);
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  /// The first that has come, or 0. It is forgotten when the last StopSignal goes.
  static int received();

 private:
  int number_ = 0;  ///< 0 if it has nothing to undo.
  int process_;
};

}  // namespace prodstream::detail
