#pragma once

// An integral, by Clenshaw and Curtis's rule on panels that are halved where they have to be. It is
// written once for the CPU and the GPU, which differ only in how they compute a panel's 32 points.

#include "common/number/scalar.hpp"

/// NVRTC would take several times as long over these loops if it unrolled them.
#ifdef __CUDACC__
#define PRODSTREAM_ROLLED _Pragma("unroll 1")
#else
#define PRODSTREAM_ROLLED
#endif

namespace prodstream::detail::formula {

constexpr int panel_points = 32;
/// With so many, no two points lie a thousandth of the range apart.
constexpr int first_panels = 64;
constexpr int most_panels = 512;
constexpr int most_points = 256;
/// A function is read so far to either side of a step, as a share of the limits' sizes.
constexpr double step_margin = 0x1p-47;

/// A point's share of each of a panel's sums.
struct PointWeights {
  double place;  ///< From -1 to 1.
  double value;
  /// Two of the highest Chebyshev coefficients. Neighbouring ones could both miss a kink.
  double last_coefficient;
  double earlier_coefficient;

  PRODSTREAM_ANYWHERE static PointWeights of(int point) {
    constexpr int order = panel_points - 1;
    const auto cosine = [](int steps) {  // Of steps * pi / order.
      static constexpr double values[] = {
          0x1.0000000000000p+0, 0x1.fd5f830f860f9p-1, 0x1.f584f2ce43b84p-1, 0x1.e884f0cc22cccp-1,
          0x1.d681a366a00fap-1, 0x1.bfaa5c136b224p-1, 0x1.a43b1b1379affp-1, 0x1.847bf1d5146ccp-1,
          0x1.60c045a2e9729p-1, 0x1.3965f49174d13p-1, 0x1.0ed45eea3b09fp-1, 0x1.c2f6af3928a8ep-2,
          0x1.63a3fcfaca412p-2, 0x1.00ab0eb2d7d94p-2, 0x1.361fc440b478fp-3, 0x1.9eeb01776b57dp-5};
      steps %= 2 * order;
      if (steps > order) steps = 2 * order - steps;
      return 2 * steps < order ? values[steps] : -values[order - steps];
    };
    double sum = 1;
    PRODSTREAM_ROLLED
    for (int k = 1; 2 * k < order; ++k) sum -= 2 * cosine(2 * k * point) / (4 * k * k - 1);
    const double share = (point == 0 || point == order ? 1.0 : 2.0) / order;
    return {-cosine(point), share * sum, share * cosine(order * point),
            share * cosine((order - 7) * point)};
  }
};

struct Panel {
  double low;
  double high;
  double value = 0;
  double size = 0;    ///< The integral of the absolute value.
  double error = -1;  ///< Negative until it is measured.

  /// The two ends are moved in a little, so that a step or a pole may stand there.
  [[nodiscard]] PRODSTREAM_ANYWHERE double point(double place) const {
    const double width = high - low;
    const double margin = (std::fabs(place < 0 ? low : high) + width) * 0x1p-51;
    return place == -1 ? low + margin : place == 1 ? high - margin : inner_point(place);
  }
  [[nodiscard]] PRODSTREAM_ANYWHERE double inner_point(double place) const {
    return low + (high - low) * (0.5 + 0.5 * place);
  }

  /// Every device adds a sum's terms as a tree: i and i + 16 first, and then i and i + 8, and so
  /// on.
  PRODSTREAM_ANYWHERE void take_sums(double values, double sizes, double last, double earlier) {
    const double half_width = 0.5 * (high - low);
    value = half_width * values;
    size = half_width * sizes;
    error = half_width * (std::fabs(last) + std::fabs(earlier));
  }

  [[nodiscard]] PRODSTREAM_ANYWHERE bool may_be_halved() const {
    return high - low > std::fabs(low) * 0x1p-42 && high - low > 0x1p-960;
  }
};

struct Quadrature {
  double value;
  bool converged;  ///< If not, the value is NaN. It may also be so because the function is.
};

/// Cuts the range at its points, and evenly between them. Returns the count of panels.
template <class Store>
PRODSTREAM_ANYWHERE int cut_range(double low, double high, const double* points, int point_count,
                                  Store& store) {
  int count = 0;
  for (double start = low; start < high;) {
    double end = high;
    PRODSTREAM_ROLLED
    for (int index = 0; index < point_count; ++index) {
      if (points[index] > start && points[index] < end) end = points[index];
    }
    const int parts = 1 + static_cast<int>((end - start) / (high - low) * (first_panels - 0.01));
    const double width = (end - start) / parts;
    PRODSTREAM_ROLLED
    for (int part = 0; part < parts; ++part) {
      store(count++,
            Panel{start + width * part, part + 1 < parts ? start + width * (part + 1) : end});
    }
    start = end;
  }
  return count;
}

/// `ends` holds the two limits, and then the points. measure(panel) calls the panel's take_sums().
/// store(index, panel) writes to `panels`, of which there are most_panels.
template <class Measure, class Store>
PRODSTREAM_ANYWHERE Quadrature integrate(const double* ends, int end_count, const Panel* panels,
                                         Measure measure, Store store) {
  const double nan = __builtin_nan("");
  const double range = ends[1] - ends[0];
  if (!scalar::is_finite(range)) return {nan, std::isnan(range)};
  int count =
      cut_range(ends[range < 0 ? 1 : 0], ends[range < 0 ? 0 : 1], ends + 2, end_count - 2, store);
  for (;;) {
    Panel total{0, 0, 0, 0, 0};
    double worst = 0;
    PRODSTREAM_ROLLED
    for (int index = 0; index < count; ++index) {
      Panel panel = panels[index];
      if (panel.error < 0) {
        measure(panel);
        store(index, panel);
      }
      total.value += panel.value;
      total.size += panel.size;
      total.error += panel.error;
      if (panel.error > worst && panel.may_be_halved()) worst = panel.error;
    }
    if (!scalar::is_finite(total.size)) return {nan, std::isnan(total.size)};
    const double value = range < 0 ? -total.value : total.value;
    // The margin is for an estimate that is too low by chance.
    if (total.error <= 1e-12 * total.size) return {value, true};
    if (count == most_panels || worst == 0) {
      const bool close = total.error <= 5e-11 * total.size;
      return {close ? value : nan, close};
    }
    PRODSTREAM_ROLLED
    for (int index = 0, known = count; index < known && count < most_panels; ++index) {
      const Panel panel = panels[index];
      if (16 * panel.error < worst || !panel.may_be_halved()) continue;
      const double middle = panel.point(0);
      store(index, Panel{panel.low, middle});
      store(count++, Panel{middle, panel.high});
    }
  }
}

}  // namespace prodstream::detail::formula
