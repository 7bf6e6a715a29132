#include "models/formula/gpu_fold.hpp"

#include <cstring>
#include <utility>

#include "common/fail.hpp"

namespace prodstream::detail::formula {

bool GpuFold::load(const Rows& rows) {
  return rows.count <= gpu_->most_rows(rows.planes.size()) && gpu_->load(rows);
}

void GpuFold::fold(const Rows& rows, const Order& order) {
  unwritten_.push_back(order);
  const std::int64_t most = gpu_->most_rows(rows.planes.size());
  if (most == 0) fail("its memory is full");
  const std::int64_t parts = std::max<std::int64_t>(1, (rows.count + most - 1) / most);
  const std::int64_t batch_states = gpu_->batch_states();
  for (std::int64_t part = 0; part < parts; ++part) {
    if (parts > 1) finish();
    gpu_->load(rows.part(part * most, most));
    for (std::int64_t first = 0; first < order.states; first += batch_states) {
      const std::int64_t states = std::min(batch_states, order.states - first);
      start({.states = states,
             .first_state = order.first_state + first,
             .out = skip_states(order.out, first),
             .merges = part > 0,
             .completes = part + 1 == parts},
            order);
    }
  }
}

void GpuFold::start(Batch batch, const Order& order) {
  wait_until_at_most(Gpu::slots - 1);
  batch.slot = std::exchange(next_slot_, (next_slot_ + 1) % Gpu::slots);
  // A few states at a time, so that they stay in the first cache while they are made.
  constexpr std::int64_t step = 256;
  const std::int64_t width = plan_.parameters;
  double* const room = gpu_->parameter_room();
  for (std::int64_t done = 0; done < batch.states; done += step) {
    const std::size_t count = std::min(step, batch.states - done) * width;
    order.parameters(batch.first_state + done, {room + done * width, count});
  }
  gpu_->start(batch.slot, batch.states);
  running_.push_back(std::move(batch));
  // Until the GPU has enough ahead of it, starting comes before collecting.
  if (running_.size() > Gpu::slots / 2) collect_oldest();
  hooks_.waiting();
}

bool GpuFold::collect_oldest() {
  const Batch& batch = running_.front();
  if (!gpu_->is_done(batch.slot)) return false;
  const Gpu::Batch done = gpu_->collect(batch.slot);
  if (batch.merges) merge_into(batch.out, done.partials, batch.states);
  for (std::size_t output = 0; !batch.merges && output < batch.out.size(); ++output) {
    const auto& [op, partials] = done.partials[output];
    copy_partials(op, partials.source(), batch.states, batch.out[output].partials);
  }
  if (done.unconverged) hooks_.unconverged(batch.first_state + *done.unconverged);
  if (batch.completes) {
    written_states_ += batch.states;
    Order& order = unwritten_.front();
    order.first_state += batch.states;
    order.out = skip_states(order.out, batch.states);
    order.states -= batch.states;
    if (order.states == 0) unwritten_.pop_front();
  }
  running_.pop_front();
  return true;
}

void GpuFold::collect() {
  while (!running_.empty() && collect_oldest()) continue;
}

void GpuFold::wait_until_at_most(std::size_t batches) {
  while (running_.size() > batches) {
    if (!collect_oldest()) hooks_.waiting();
  }
}

void GpuFold::finish() { wait_until_at_most(0); }

void GpuFold::fold_aside(const Rows& rows, const Order& order) {
  fold(rows, order);
  finish();
  written_states_ -= order.states;
}

void GpuFold::compare(CpuFold& cpu, const Rows& rows, const double* parameters,
                      std::int64_t states) {
  const Rows few = rows.part(0, std::min<std::int64_t>(2048, gpu_->most_rows(rows.planes.size())));
  const PartialsRoom room(plan_, states);
  cpu.fold(few, parameters, states, room.destinations());
  const std::vector<Result> wanted = results_of(room.destinations(), states);

  gpu_->load(few);
  // Each slot has its own buffers, so each is checked.
  for (int slot = 0; slot < Gpu::slots; ++slot) {
    std::copy_n(parameters, states * plan_.parameters, gpu_->parameter_room());
    gpu_->start(slot, states);
    while (!gpu_->is_done(slot)) continue;
    const std::vector<Result> got = results_of(gpu_->collect(slot).partials, states);
    if (std::memcmp(got.data(), wanted.data(), got.size() * sizeof(Result)) != 0) {
      fail("it gives other bits than the CPU");
    }
  }
}

}  // namespace prodstream::detail::formula
