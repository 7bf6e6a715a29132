// Which worker takes which GPU, and a worker whose GPU is slow to start, small, wrong or failing.

#include "models/formula/devices.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "common/fail.hpp"
#include "models/formula/scan/core_share.hpp"
#include "models/formula/scan/gpu_choice.hpp"
#include "tests/formulas/formulas.hpp"

namespace prodstream::detail::formula {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<int> choices(const std::vector<DeviceRequest>& requests) {
  std::vector<int> all;
  all.reserve(requests.size());
  for (std::size_t worker = 0; worker < requests.size(); ++worker) {
    all.push_back(choose_gpu(requests, worker).value_or(-1));
  }
  return all;
}

TEST(GpuChoice, EachGpuGoesToOneWorkerUnlessMoreAskForIt) {
  using enum DeviceRequest::Kind;
  const DeviceRequest two{1, automatic, 0, 2};
  const DeviceRequest one{2, automatic, 0, 1};
  const DeviceRequest none{3, automatic, 0, 0};
  const DeviceRequest asks{1, any_gpu, 0, 2};
  EXPECT_THAT(choices({two, two, one, two, none, one}), ElementsAre(-1, 1, -1, 0, -1, 0));
  EXPECT_THAT(choices({two, two, {1, cpu, 0, 2}}), ElementsAre(1, 0, -1));
  EXPECT_THAT(choices({asks, two, two}), ElementsAre(0, -1, 1));
  EXPECT_THAT(choices({{1, numbered_gpu, 0, 2}, two, two}), ElementsAre(0, -1, 1));
  EXPECT_THAT(choices({asks, asks, asks, two}), ElementsAre(0, 1, 0, -1));
  EXPECT_THAT(choices({{3, any_gpu, 0, 0}}), ElementsAre(0));
}

TEST(CoreShare, EachCoreIsDividedAmongThoseWhoMayRunOnIt) {
  const auto shares = [](const std::vector<CoreClaim>& claims) {
    std::vector<int> all(claims.size());
    for (std::size_t worker = 0; worker < claims.size(); ++worker)
      all[worker] = share_of_cores(claims, worker);
    return all;
  };
  const CoreClaim six{1, 0b111111};
  EXPECT_THAT(shares({six, six, six, {2, 0b111111}}), ElementsAre(2, 2, 2, 6));
  EXPECT_THAT(shares({six, {1, 0b11}, {1, 0b11000000}}), ElementsAre(5, 1, 2));
  EXPECT_THAT(shares({{1, 1}, {1, 1}}), ElementsAre(1, 1));
}

struct Behaviour {
  std::atomic<bool> may_open = true;
  bool exclusive = false;
  bool wrong = false;
  int starts_before_failing = 1 << 30;
  int looks_before_failing = 1 << 30;
  std::int64_t most_rows = 1 << 30;
};

/// A GPU made of a CPU.
class PretendedGpu final : public Gpu {
 public:
  PretendedGpu(const Plan& plan, Behaviour& given) : behaviour_(&given), cpu_(plan, 1) {
    while (!behaviour_->may_open) std::this_thread::yield();
    if (behaviour_->exclusive) fail("it is busy");
    for (int slot = 0; slot < slots; ++slot) rooms_.emplace_back(plan, most_states);
  }

  [[nodiscard]] std::int64_t batch_states() const override { return most_states; }
  [[nodiscard]] std::string name() const override { return "a pretended GPU"; }
  [[nodiscard]] std::int64_t most_rows(std::size_t /*planes*/) const override {
    return behaviour_->most_rows;
  }
  bool load(const Rows& rows) override {
    EXPECT_LE(rows.count, behaviour_->most_rows);
    rows_ = rows;
    return false;
  }
  double* parameter_room() override { return slopes_.data(); }
  void start(int slot, std::int64_t states) override {
    if (behaviour_->starts_before_failing-- == 0) fail("it fell off the bus");
    const Destinations& out = rooms_.at(slot).destinations();
    cpu_.fold(rows_, slopes_.data(), states, out);
    if (behaviour_->wrong) out[0].partials.values[0] += 1;
  }
  bool is_done(int /*slot*/) override {
    if (behaviour_->looks_before_failing-- == 0) fail("it fell off the bus");
    return behaviour_->looks_before_failing % 2 == 0;
  }
  Batch collect(int slot) override { return {rooms_.at(slot).destinations()}; }

 private:
  static constexpr std::int64_t most_states = 16384;

  Behaviour* behaviour_;
  CpuFold cpu_;
  Rows rows_;
  std::vector<double> slopes_ = std::vector<double>(most_states);
  std::vector<PartialsRoom> rooms_;
};

class Worker : public testing::Test {
 protected:
  static constexpr std::int64_t states = 40'000;

  Worker() { devices_.load({0, std::ssize(ones_), true, {ones_.data(), ones_.data()}}); }

  void start_gpu() {
    devices_.start_gpu(
        [this](const std::stop_token&) { return std::make_unique<PretendedGpu>(plan_, gpu_); });
  }

  /// The formula's terms are slope + 1, and its prior is 3 * slope.
  void expect_right_sums() {
    std::vector<double> values(states * partial_width);
    const std::int64_t written = devices_.written_states();
    for (std::int64_t start = 0; start < states; start += states / 2) {
      const auto slopes = [](std::int64_t first, std::span<double> out) {
        for (double& slope : out) slope = static_cast<double>(first++);
      };
      devices_.fold({slopes, states / 2, {{Op::sum, {&values[start * partial_width]}}}, start});
    }
    while (devices_.written_states() < written + states) devices_.collect();
    EXPECT_EQ(devices_.written_states(), written + states);
    for (std::int64_t state = 0; state < states; ++state) {
      ASSERT_EQ(values[state * partial_width], 100 * (state + 1) + 3 * state);
    }
  }

  void start_and_adopt() {
    start_gpu();
    while (!devices_.prepare_gpu()) std::this_thread::yield();
  }

  Behaviour gpu_;
  Plan plan_ = plan_of("sum");
  std::vector<double> ones_ = std::vector(100, 1.0);
  std::string log_;
  bool job_has_failed_ = false;
  Devices devices_{plan_,
                   2,
                   {0.5, 2},
                   {[this](const std::string& text) { log_ += text; },
                    [this] {
                      if (job_has_failed_) fail("the job has failed");
                    }}};
};

TEST_F(Worker, ComputesOnItsCpuUntilItsGpuIsReady) {
  gpu_.may_open = false;
  start_gpu();
  expect_right_sums();
  EXPECT_EQ(devices_.gpu_states(), 0);
  gpu_.may_open = true;
  EXPECT_EQ(devices_.wait_for_gpu(), std::nullopt);
  expect_right_sums();
  EXPECT_EQ(devices_.gpu_states(), states);
  EXPECT_THAT(log_, HasSubstr("computes on a pretended GPU"));
}

TEST_F(Worker, CountsNoStateOfTheTrialOfItsGpu) {
  start_and_adopt();
  EXPECT_GT(devices_.measure_gpu_gain(), 0);
  EXPECT_EQ(devices_.written_states(), 0);
  expect_right_sums();
}

TEST_F(Worker, DoesNotBlameItsGpuWhenTheJobFails) {
  start_and_adopt();
  job_has_failed_ = true;
  EXPECT_THROW(expect_right_sums(), Error);
  EXPECT_THAT(log_, testing::Not(HasSubstr("cannot be used")));
}

TEST_F(Worker, SendsMoreRowsThanFitThroughInParts) {
  gpu_.most_rows = 32;
  start_and_adopt();
  expect_right_sums();
  EXPECT_EQ(devices_.gpu_states(), states);
}

TEST_F(Worker, LosesNothingWhenItsGpuFailsWithAnEarlierOrderUnwritten) {
  start_and_adopt();
  gpu_.starts_before_failing = 2;
  expect_right_sums();
  EXPECT_THAT(log_, HasSubstr("fell off the bus"));
  expect_right_sums();
  EXPECT_LT(devices_.gpu_states(), states / 2);
}

TEST_F(Worker, KeepsWhatItsGpuWroteBeforeItFailed) {
  start_and_adopt();
  gpu_.looks_before_failing = 4;
  expect_right_sums();
  EXPECT_THAT(log_, HasSubstr("fell off the bus"));
  EXPECT_GT(devices_.gpu_states(), 0);
  EXPECT_LT(devices_.gpu_states(), states);
}

TEST_F(Worker, DoesWithoutAGpuThatIsTaken) {
  gpu_.exclusive = true;
  start_and_adopt();
  expect_right_sums();
  EXPECT_THAT(log_, HasSubstr("it is busy"));
}

TEST_F(Worker, DoesWithoutAGpuThatGivesOtherBits) {
  gpu_.wrong = true;
  start_and_adopt();
  expect_right_sums();
  EXPECT_THAT(log_, HasSubstr("other bits"));
}

}  // namespace
}  // namespace prodstream::detail::formula
