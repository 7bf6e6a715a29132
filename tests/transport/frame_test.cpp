#include "common/transport/frame.hpp"

#include <gtest/gtest.h>

#include <random>

#include "common/protocol.hpp"
#include "common/transport/owned_ring.hpp"
#include "kernels/simd.hpp"

namespace prodstream::detail {
namespace {

std::vector<Result> results_of(const Ring& ring, Range range) {
  std::vector<Result> results;
  for (std::int64_t state = range.first; state < range.end; ++state) {
    for (std::size_t output = 0; output < ring.shape().parts.size(); ++output) {
      const Op op = ring.shape().parts[output].op;
      OwnedRing one({{{op}}}, 0, 1);
      kernels::merge(op, std::array{ring.source(output, state)}, 1, one->at(0, 0));
      kernels::round(op, one->source(0, 0), 1, &results.emplace_back());
    }
    results.push_back(Result::from_double(ring.parameters(state)[1]));
  }
  return results;
}

TEST(Frame, CarriesExtrasPowersAndParametersIntoARingThatWraps) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const bool folded : {true, false}) {
    const RowShape shape{{{Op::product, 3}, {Op::sum, 3}}, folded, 2};
    const Range range{20, 50};
    OwnedRing sent(shape, range.first, range.states());
    for (std::int64_t state = range.first; state < range.end; ++state) {
      const bool wild = random() % 2 == 0;
      const std::array row{wild ? 1e200 : 2.0, static_cast<double>(state), wild ? 1e-200 : 3.0};
      const std::int64_t power = wild ? state << 30 : 0;
      for (std::size_t output = 0; output < 2; ++output) {
        const Source raw{row.data(), output == 0 ? &power : nullptr, 3, 3};
        const Partials out = sent->at(output, state);
        if (folded) {
          kernels::fold(shape.parts[output].op, raw, 1, out);
          EXPECT_EQ(is_marked(shape.parts[output].op, out.values), wild);
        } else {
          std::ranges::copy(row, out.values);
          if (output == 0) *out.extras = power;
        }
      }
      sent->parameters(state)[1] = 0.5 * static_cast<double>(state);
    }
    Bytes body;
    write_body(*sent, range, body);

    OwnedRing window(shape, 3, 32);
    read_body(body, range, 25, *window);
    EXPECT_EQ(results_of(*window, {25, 50}), results_of(*sent, {25, 50}));
    EXPECT_EQ(window->at(0, 24).values[0], 0) << "a state that was not wanted was written";

    EXPECT_THROW(read_body(std::span(body).first(body.size() - 8), range, 20, *window), Error);
    body.resize(body.size() + 8);
    EXPECT_THROW(read_body(body, range, 20, *window), Error);
  }
}

TEST(Message, OneThatIsCutShortAnywhereIsRefused) {
  const protocol::Open open{.info = {.name = "scan", .parameter_names = {"a", "\xff"}},
                            .widths = {3, 4}};
  Bytes message = protocol::encode(open);
  const auto decoded = std::get<protocol::Open>(protocol::decode_request(message));
  EXPECT_EQ(decoded.info, open.info);
  EXPECT_EQ(decoded.widths, open.widths);
  while (!message.empty()) {
    message.pop_back();
    EXPECT_THROW(protocol::decode_request(message), Error);
  }
}

}  // namespace
}  // namespace prodstream::detail
