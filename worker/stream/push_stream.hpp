#pragma once

#include <hwy/aligned_allocator.h>

#include <array>
#include <functional>
#include <memory>
#include <span>

#include "prodstream/stream.hpp"
#include "worker/stream/call_clock.hpp"
#include "worker/stream/encoder.hpp"
#include "worker/stream/lent_rows.hpp"
#include "worker/stream/negative_watch.hpp"
#include "worker/stream/ring_writer.hpp"
#include "worker/stream/row_copy.hpp"
#include "worker/stream/sync_cursor.hpp"

namespace prodstream::detail {

/// What a Stream does: it checks each push, and has the Encoder write it into the worker's ring.
/// Single rows are first collected into a batch, since folding is fastest across states.
class PRODSTREAM_API PushStream : private OpenStream {
 public:
  using Doubles = std::span<const double>;

  PushStream(std::shared_ptr<Link> link, const StreamOptions& options);
  PushStream(const PushStream&) = delete;
  PushStream& operator=(const PushStream&) = delete;
  ~PushStream() override;

  /// For prodstream's own components.
  static PushStream& of(const Stream& stream);

  [[nodiscard]] std::int64_t first_state() const { return opened_.first_state; }
  [[nodiscard]] const StreamOptions& options() const { return options_; }
  [[nodiscard]] std::int64_t width() const { return width_; }
  /// That of this rank's ring, with its own widths. It has a width.
  [[nodiscard]] RowShape shape() const;

  // push_stream.cpp
  void push(std::int64_t state, Doubles row, std::int64_t power);
  void push(std::int64_t state, Doubles row, std::int64_t power, Doubles parameters);
  void push_block(std::int64_t first_state, Doubles rows, std::span<const std::int64_t> powers,
                  Doubles parameters = {});
  std::span<double> row(std::int64_t state);
  /// For rows that are encoded elsewhere, as on a GPU. `write` gets consecutive parts of `range`,
  /// which leave out the states that are stored already.
  void push_encoded(Range range, Doubles parameters,
                    const std::function<void(Range, const Ring&)>& write);
  void check_order(std::int64_t state, std::int64_t states);
  void check_parameters(Doubles parameters, std::int64_t states);
  void check_powers(std::span<const std::int64_t> powers, std::int64_t states);
  [[noreturn]] void fail_job(const std::string& cause);

  // closing.cpp
  Results sync(std::optional<std::int64_t> end);
  Outcome close();
  /// What a Stream does as it goes: it closes if that was left out, or ends the job if an exception
  /// is unwinding.
  static void leave(std::unique_ptr<PushStream> stream) noexcept;

 private:
  std::int64_t flush() override;
  bool drain() override;

  void push_in_full(std::int64_t state, Doubles row, std::int64_t power);
  bool push_unbatched(std::int64_t state, Doubles row, std::int64_t power, Doubles parameters);
  template <class Write>
  void push_range(Range range, Doubles parameters, const Write& write);
  void check_power(std::int64_t power);
  void take_parameters(Range range, const double* parameters);
  void flush_batch();
  void look_up();
  void enter_and_look_up();

  void require_open(std::string_view call);
  [[nodiscard]] std::int64_t pushed() const { return std::max(next_state_, first_state()); }
  void begin_close();
  std::optional<Outcome> await_close(double seconds);

  std::shared_ptr<Link> link_;
  SingleCallerGuard& caller_guard_;
  StreamOptions options_;
  Encoder encoder_;
  std::int64_t width_;
  std::vector<Result> gather_room_;
  protocol::Opened opened_;
  std::unique_ptr<RingWriter> ring_writer_;  ///< A rank of width 0 has none.
  std::int64_t power_limit_ = 0;
  std::int64_t next_state_ = 0;
  std::uint64_t parameter_digest_ = 0;
  std::size_t parameter_count_;
  LentRows lent_;

  hwy::AlignedFreeUniquePtr<double[]> rows_;  ///< The batch's.
  double* next_row_ = nullptr;
  /// Whole cache lines, but several outputs fold faster without gaps.
  std::int64_t batch_stride_ = width_ < 8 || options_.outputs.size() > 1 ? width_
                                                                         : (width_ + 7) / 8 * 8;
  RowCopy copy_row_ = choose_row_copy(width_);
  Range batch_;                 ///< Empty between batches.
  std::int64_t plain_end_ = 0;  ///< A row of a state below this only has to be copied.
  bool batch_has_powers_ = false;
  std::array<std::int64_t, 256> batch_powers_{};

  SyncCursor syncs_;
  NegativeWatch negatives_;
  CallClock clock_;
  double opened_at_ = now();
  double flushed_at_ = opened_at_;
  int exceptions_at_open_ = std::uncaught_exceptions();
  bool closed_ = false;
};

}  // namespace prodstream::detail
