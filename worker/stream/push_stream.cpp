#include "worker/stream/push_stream.hpp"

#include <bit>

#include "common/limits.hpp"
#include "worker/guards/world_queries.hpp"
#include "worker/stream/fetch.hpp"
#include "worker/stream/opening.hpp"

namespace prodstream::detail {
namespace {

/// The other workers are opening the stream, so they have to be told of a wrong option.
template <class Make>
auto or_fail_job(Link& link, Make make) {
  link.ending().require_active("open");
  try {
    return make();
  } catch (const Error& error) {
    link.ending().fail_call("cannot open a stream: {}", error.what());
  }
}

}  // namespace

PushStream::PushStream(std::shared_ptr<Link> link, const StreamOptions& options)
    : link_(std::move(link)),
      caller_guard_(link_->caller_guard()),
      options_(options),
      encoder_(or_fail_job(*link_, [&] { return Encoder(plan_of(options)); })),
      width_(encoder_.plan().width()),
      parameter_count_(options.parameters.size()) {
  const protocol::Open request =
      or_fail_job(*link_, [&] { return open_request(options, encoder_.plan()); });
  if (!options.total_width) refuse_if_split_by_world(*link_);
  if (receives_results(*link_, options.gather) && options.states != open_ended) {
    gather_room_ = reserve_results(*link_, options.states);
  }
  opened_ = link_->open(request);
  syncs_ = {opened_.first_state, opened_.sync_points};
  if (request.info.op == Op::product) power_limit_ = limits::row_power(opened_.contributors);
  try {
    if (width_ > 0) ring_writer_ = std::make_unique<RingWriter>(*link_, opened_, options.states);
  } catch (const std::bad_alloc&) {
    fail_job("there is too little memory for its buffers");
  } catch (const Error& error) {
    fail_job(error.what());
  }
  link_->stream().watch(this);
  opened_at_ = now();
}

PushStream::~PushStream() {
  if (!closed_) link_->stream().watch(nullptr);
}

RowShape PushStream::shape() const {
  RowShape own = ring_writer_->ring().shape();
  own.parts = encoder_.plan().shape().parts;
  return own;
}

void PushStream::fail_job(const std::string& cause) {
  link_->ending().require_active("push");
  link_->ending().fail_job("stream '{}': {}", options_.name, cause);
}

// The usual push stands apart, since each register that it saves shows in a short row's time.
void PushStream::push(std::int64_t state, Doubles row, std::int64_t power) {
  if (!caller_guard_.enter_as_owner()) return push_in_full(state, row, power);
  if (state != next_state_ || state >= plain_end_ || std::ssize(row) != width_ || power != 0)
      [[unlikely]] {
    caller_guard_.leave(true);
    return push_in_full(state, row, power);
  }
  next_state_ = state + 1;
  copy_row_(row.data(), width_, std::exchange(next_row_, next_row_ + batch_stride_));
  const bool due = clock_.due();
  caller_guard_.leave(true);
  if (due) [[unlikely]] {
    enter_and_look_up();
  }
}

[[gnu::noinline]] void PushStream::push_in_full(std::int64_t state, Doubles row,
                                                std::int64_t power) {
  push(state, row, power, {});
}

[[gnu::noinline]] void PushStream::enter_and_look_up() {
  const CallScope in_call(*link_);
  look_up();
}

void PushStream::push(std::int64_t state, Doubles row, std::int64_t power, Doubles parameters) {
  const CallScope in_call(*link_);
  if (state != next_state_ || state >= batch_.end || std::ssize(row) != width_) {
    if (push_unbatched(state, row, power, parameters)) return;
  }
  if (power != 0) {
    check_power(power);
    batch_powers_[state - batch_.first] = power;
    batch_has_powers_ = true;
  }
  if ((parameter_count_ | parameters.size()) != 0) {
    check_parameters(parameters, 1);
    take_parameters({state, state + 1}, parameters.data());
  }
  copy_row_(row.data(), width_, std::exchange(next_row_, next_row_ + batch_stride_));
  if (++next_state_ == batch_.end) flush_batch();
  if (clock_.due()) look_up();
}

/// Returns true if it has dealt with the row; else a batch has begun, which takes it.
bool PushStream::push_unbatched(std::int64_t state, Doubles row, std::int64_t power,
                                Doubles parameters) {
  if (std::ssize(row) != width_) {
    fail_job(fmt::format("the row of state {} has {} factors, but the width is {}", state,
                         row.size(), width_));
  }
  const std::int64_t batch_states = cached_states(batch_stride_, std::ssize(options_.outputs));
  if (state < first_state() || width_ == 0 || batch_states < 8) {  // A wide row folds where it is.
    push_block(state, row, {&power, power != 0 ? 1U : 0U}, parameters);
    return true;
  }
  check_order(state, 1);
  next_state_ = state;
  if (!rows_) rows_ = hwy::AllocateAligned<double>(batch_states * batch_stride_);
  if (!rows_) fail_job("there is too little memory for a row");
  const std::int64_t room = std::min(ring_writer_->room(state), batch_states);
  batch_ = {state, std::min(state + room, options_.states)};
  plain_end_ = parameter_count_ == 0 ? batch_.end - 1 : 0;
  next_row_ = rows_.get();
  return false;
}

std::span<double> PushStream::row(std::int64_t state) {
  const CallScope in_call(*link_);
  if (width_ == 0) return {};
  if (state != next_state_ || state >= batch_.end) check_order(state, 1);
  return lent_.lend(state, width_);
}

template <class Write>
void PushStream::push_range(Range range, Doubles parameters, const Write& write) {
  check_order(range.first, range.states());
  check_parameters(parameters, range.states());
  if (range.states() == 0) return;
  flush_batch();
  for (next_state_ = std::clamp(first_state(), range.first, range.end); next_state_ < range.end;) {
    const std::int64_t first = next_state_;
    const Range part{first, std::min(range.end, first + ring_writer_->room(first))};
    write(part, ring_writer_->ring());
    if (parameter_count_ > 0) {
      take_parameters(part, &parameters[(first - range.first) * parameter_count_]);
    }
    next_state_ = part.end;
    ring_writer_->filled(part.end);
    if (clock_.due()) look_up();
  }
}

void PushStream::push_block(std::int64_t first_state, Doubles rows,
                            std::span<const std::int64_t> powers, Doubles parameters) {
  const CallScope in_call(*link_);
  const std::int64_t states = width_ == 0 ? 0 : std::ssize(rows) / width_;
  if (states * width_ != std::ssize(rows)) {
    fail_job(fmt::format("{} factors are not whole rows of width {}", rows.size(), width_));
  }
  if (width_ == 0) {
    if (std::ranges::any_of(powers, std::identity())) {
      fail_job("a rank of width 0 has no row that a power of two could multiply");
    }
    return;
  }
  if (!powers.empty()) check_powers(powers, states);
  if (first_state > limits::states) check_order(first_state, states);
  push_range({first_state, first_state + states}, parameters, [&](Range part, const Ring& ring) {
    const std::int64_t done = part.first - first_state;
    encoder_.encode(&rows[done * width_], width_, powers.empty() ? nullptr : &powers[done], part,
                    ring);
    negatives_.see(encoder_.plan().parts().front(), &rows[done * width_], width_, part);
  });
}

void PushStream::push_encoded(Range range, Doubles parameters,
                              const std::function<void(Range, const Ring&)>& write) {
  const CallScope in_call(*link_);
  if (width_ > 0) push_range(range, parameters, write);
}

void PushStream::check_order(std::int64_t state, std::int64_t states) {
  link_->ending().require_active("push");
  if (closed_) fail_job("pushed after close");
  const std::int64_t most = std::min(options_.states, limits::states);
  if (state < 0 || state > most - states) {
    fail_job(fmt::format("pushed state {}, but the {} states are numbered from 0",
                         state < 0 ? state : std::max(state, most), most));
  }
  if (state < next_state_) {
    fail_job(fmt::format("repeated state {}; state {} was next", state, next_state_));
  }
  if (state > pushed()) {
    fail_job(fmt::format("skipped state {} and pushed state {}", pushed(), state));
  }
  if (next_state_ > 0 || states == 0) return;
  try {
    syncs_.require_all_replayed();
  } catch (const Error& error) {
    fail_job(error.what());
  }
}

void PushStream::check_powers(std::span<const std::int64_t> powers, std::int64_t states) {
  if (std::ssize(powers) != states) {
    fail_job(fmt::format("{} powers of two came with {} rows", powers.size(), states));
  }
  for (const std::int64_t power : powers) check_power(power);
}

inline void PushStream::check_power(std::int64_t power) {
  if (power >= -power_limit_ && power <= power_limit_) return;
  if (power_limit_ == 0) fail_job("only a product takes a power of two");
  fail_job(fmt::format("the power of two {} is past the limit of {}", power, power_limit_));
}

void PushStream::check_parameters(Doubles parameters, std::int64_t states) {
  if (parameters.size() == states * parameter_count_) return;
  fail_job(fmt::format("{} parameter values came with {} states, but it has {} parameters",
                       parameters.size(), states, parameter_count_));
}

void PushStream::take_parameters(Range range, const double* parameters) {
  const Doubles values(parameters, range.states() * parameter_count_);
  const Ring& ring = ring_writer_->ring();
  if (ring.shape().parameters > 0) std::ranges::copy(values, ring.parameters(range.first));
  for (const double value : values) {
    // To 20 bits, since ranks on different processors may compute other last digits.
    const std::uint64_t rounded = (std::bit_cast<std::uint64_t>(value) + (1ULL << 31)) >> 32;
    parameter_digest_ = (std::rotl(parameter_digest_, 23) ^ rounded) * 0x9e3779b97f4a7c15;
  }
}

void PushStream::flush_batch() {
  if (batch_.states() == 0) return;
  const Range range{std::exchange(batch_, {}).first, next_state_};
  plain_end_ = 0;
  if (range.states() == 0) return;
  encoder_.encode(rows_.get(), batch_stride_, batch_has_powers_ ? batch_powers_.data() : nullptr,
                  range, ring_writer_->ring());
  negatives_.see(encoder_.plan().parts().front(), rows_.get(), batch_stride_, range);
  if (std::exchange(batch_has_powers_, false))
    std::fill_n(batch_powers_.begin(), range.states(), 0);
  ring_writer_->filled(next_state_);
}

std::int64_t PushStream::flush() {
  if (!ring_writer_) return -1;
  flush_batch();
  ring_writer_->publish(pushed());
  return pushed();
}

bool PushStream::drain() { return ring_writer_ && ring_writer_->drain(); }

/// Work goes on by the clock: a kill should lose a fraction of a second, whatever a state costs.
void PushStream::look_up() {
  const bool slow = clock_.look() > RingWriter::flush_seconds / 2;
  if (slow || clock_.time() - flushed_at_ > RingWriter::flush_seconds) {
    flushed_at_ = clock_.time();
    flush();
    // After a slow state the next call may be long in coming, on every rank.
    if (slow) {
      ring_writer_->drain();
    } else {
      ring_writer_->drain_if_old();
    }
  }
  ring_writer_->keep_moving(clock_.time());
}

}  // namespace prodstream::detail
