#include "worker/rounds/points.hpp"

#include <algorithm>
#include <cstring>

namespace prodstream::detail::rounds {
namespace {

/// A parcel, and a step's result. Only the values in use are copied.
struct Part {
  static constexpr std::int64_t most = (24 << 10) / sizeof(double) - 3;
  std::int64_t count;
  std::int64_t dimension;
  std::int64_t length;
  double values[most];
};

/// Returns the bytes of the Part.
std::int64_t copy(const std::byte* from, std::byte* to) {
  const Part& part = *reinterpret_cast<const Part*>(from);
  const std::int64_t bytes = reinterpret_cast<const std::byte*>(part.values + part.length) - from;
  std::memcpy(to, from, bytes);
  return bytes;
}

/// A step with one value, in which the first worker's parcel wins.
class PointsStep final : public Reduction {
 public:
  PointsStep(Points& points, std::vector<double>* received)
      : Reduction({1, values_that_fit(sizeof(Part), sizeof(Part)), sizeof(Part)}),
        points_(points),
        received_(received) {}

  void fill(const Parcel& parcel) override {
    Part& part = *reinterpret_cast<Part*>(parcel.data);
    part.count = points_.count;
    part.dimension = points_.dimension;
    part.length = std::min(std::ssize(points_.values), Part::most);
    std::copy_n(points_.values.begin(), part.length, part.values);
    points_.values = points_.values.subspan(part.length);
  }
  std::int64_t pack(const Parcel& from, const Parcel& to) override {
    return copy(from.data, to.data);
  }
  void merge(std::span<const Parcel> parcels, Slice /*slice*/, const Parcel& out) override {
    if (out.data != parcels.front().data) copy(parcels.front().data, out.data);
  }
  void round(const Parcel& parcel, Slice /*slice*/, std::byte* results) override {
    copy(parcel.data, results);
  }
  void take(Slice /*slice*/, const std::byte* results) override {
    if (received_ == nullptr) return;
    const Part& part = *reinterpret_cast<const Part*>(results);
    points_ = {part.count, part.dimension};
    received_->insert(received_->end(), part.values, part.values + part.length);
  }

 private:
  Points& points_;  ///< What is left to send.
  std::vector<double>* received_;
};

}  // namespace

void send_points(Steps& steps, const Call& call, const Points& points) {
  Points left = points;
  PointsStep step(left, nullptr);
  do {
    steps.reduce(call, step);
  } while (!left.values.empty());
}

Points receive_points(Steps& steps, const Call& call, std::vector<double>& storage) {
  Points points;
  PointsStep step(points, &storage);
  storage.clear();
  do {
    steps.reduce(call, step);
  } while (std::ssize(storage) < points.count * points.dimension);
  points.values = storage;
  return points;
}

}  // namespace prodstream::detail::rounds
