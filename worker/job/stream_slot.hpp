#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace prodstream::detail {

/// A stream whose finished states this worker may still hold.
class OpenStream {
 public:
  virtual ~OpenStream() = default;
  /// Publishes all that this worker has pushed, and returns how far that is.
  virtual std::int64_t flush() = 0;
  /// Passes on what its group has finished. Returns whether there was any.
  virtual bool drain() = 0;
};

/// The one stream that a worker may have open.
class StreamSlot {
 public:
  [[nodiscard]] const std::optional<std::string>& name() const { return name_; }
  void opened(std::string name) { name_ = std::move(name); }
  /// Waits and failures drain this stream, until it is closed or null is given.
  void watch(OpenStream* stream) { stream_ = stream; }
  void closed();

  /// As those of the OpenStream, if there is one.
  std::int64_t flush() { return stream_ != nullptr ? stream_->flush() : -1; }
  bool drain() { return stream_ != nullptr && stream_->drain(); }
  /// Does both now and then, for a program that takes rounds. Returns whether it did.
  bool pass_on_if_due();

  /// Leaves a close that a destructor began to the next collective call. `resume` waits for so many
  /// seconds, and returns whether the stream has closed.
  void defer_close(std::function<bool(double seconds)> resume) { deferred_ = std::move(resume); }
  /// Returns false if `seconds` pass first.
  bool complete_deferred_close(double seconds);

 private:
  std::optional<std::string> name_;
  OpenStream* stream_ = nullptr;
  double passed_on_at_ = 0;
  std::function<bool(double)> deferred_;
};

}  // namespace prodstream::detail
