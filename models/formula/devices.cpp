#include "models/formula/devices.hpp"

#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/gpu_states.hpp"

namespace prodstream::detail::formula {

Devices::Devices(const Plan& plan, int threads, std::vector<double> samples, Hooks hooks)
    : plan_(plan), samples_(std::move(samples)), hooks_(std::move(hooks)), cpu_(plan, threads) {}

void Devices::start_gpu(std::function<std::unique_ptr<Gpu>(const std::stop_token&)> open) {
  started_ = now();
  starting_ = std::async(std::launch::async, std::move(open), stop_.get_token());
}

void Devices::progress() {
  in_progress_hook_ = true;
  hooks_.progress();
  in_progress_hook_ = false;
}

std::optional<std::string> Devices::wait_for_gpu() {
  while (starting_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    hooks_.progress();
  }
  try {
    adopt_gpu();
    return std::nullopt;
  } catch (const Error& error) {
    if (in_progress_hook_) throw;
    return error.what();
  }
}

double Devices::measure_gpu_gain() {
  if (!gpu_) return 0;
  const Rows gpu_rows = rows_.part(0, 1 << 21);
  const Rows cpu_rows = rows_.part(0, 1 << 11);
  const std::int64_t gpu_states =
      std::min(in_whole_warps((1 << 26) / (gpu_rows.count + 1)), std::int64_t{16384});
  const std::int64_t cpu_states = 32;
  const PartialsRoom room(plan_, gpu_states);
  const auto repeat_samples = [&](std::int64_t /*first*/, std::span<double> out) {
    for (std::size_t done = 0; done < out.size(); done += samples_.size()) {
      std::copy_n(samples_.begin(), std::min(samples_.size(), out.size() - done), &out[done]);
    }
  };
  const Order order{repeat_samples, gpu_states, room.destinations()};
  // The better of two tries, since the first one warms the device up.
  const auto rate = [](std::int64_t factors, const auto& fold) {
    double seconds = HUGE_VAL;
    for (int attempt = 0; attempt < 2; ++attempt) {
      const double start = now();
      fold();
      seconds = std::min(seconds, now() - start);
    }
    return static_cast<double>(factors + 1) / seconds;
  };
  parameters_.resize(cpu_states * plan_.parameters);
  repeat_samples(0, parameters_);
  CpuFold core(plan_, 1);
  const double cpu_rate = rate(cpu_states * cpu_rows.count, [&] {
    core.fold(cpu_rows, parameters_.data(), cpu_states, order.out);
  });
  const double gpu_rate =
      rate(gpu_states * gpu_rows.count, [&] { gpu_->fold_aside(gpu_rows, order); });
  return gpu_rate / cpu_rate;
}

void Devices::adopt_gpu() {
  GpuFold& gpu = gpu_.emplace(plan_, starting_.get(),
                              GpuFold::Hooks{[this] { progress(); }, hooks_.unconverged});
  gpu.compare(cpu_, rows_, samples_.data(),
              plan_.parameters > 0 ? std::ssize(samples_) / plan_.parameters : 1);
  gpu.load(rows_);
  hooks_.log(
      fmt::format("computes on {}, which was ready in {:.2f} s", gpu.name(), now() - started_));
}

void Devices::with_gpu(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    if (in_progress_hook_) throw;
    const std::deque<Order> unwritten = gpu_ ? gpu_->unwritten() : std::deque<Order>();
    lost_gpu_states_ = gpu_states();
    gpu_.reset();
    hooks_.log(fmt::format("computes on its CPU, since its GPU cannot be used: {}", error.what()));
    for (const Order& order : unwritten) fold_on_cpu(order);
  }
}

void Devices::load(const DataRows& data) {
  if (gpu_) with_gpu([&] { gpu_->finish(); });
  rows_ = cpu_.prepare(data);
}

bool Devices::prepare_gpu() {
  const bool started =
      starting_.valid() && starting_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  bool worked = started;
  if (started) {
    with_gpu([&] { adopt_gpu(); });
  } else if (gpu_) {
    with_gpu([&] { worked = gpu_->load(rows_); });
  }
  return worked;
}

std::int64_t Devices::batch_states() const {
  // Some hundredths of a second on either device.
  if (!gpu_) return cpu_.batch_states(rows_.count);
  const std::int64_t cost = std::max<std::int64_t>(plan_.cost_of_a_factor(), 40);
  return in_whole_warps(
      400'000'000'000 / ((rows_.count + 10'000) * cost + plan_.cost_of_a_state()) + 1);
}

void Devices::fold(const Order& order) {
  if (gpu_) return with_gpu([&] { gpu_->fold(rows_, order); });
  fold_on_cpu(order);
  if (starting_.valid()) prepare_gpu();
}

void Devices::collect() {
  if (gpu_) with_gpu([&] { gpu_->collect(); });
}

void Devices::fold_on_cpu(const Order& order) {
  cpu_.leave_one_core(starting_.valid());
  const std::int64_t batch = batch_states();
  for (std::int64_t first = 0; first < order.states; first += batch) {
    if (first > 0) hooks_.progress();
    const std::int64_t count = std::min(batch, order.states - first);
    parameters_.resize(count * plan_.parameters);
    order.parameters(order.first_state + first, parameters_);
    const std::optional<std::int64_t> unconverged =
        cpu_.fold(rows_, parameters_.data(), count, skip_states(order.out, first));
    if (unconverged) hooks_.unconverged(order.first_state + first + *unconverged);
    cpu_states_ += count;
  }
}

}  // namespace prodstream::detail::formula
