#pragma once

#include <map>

#include "kernels/gpu/cuda_owners.hpp"
#include "models/formula/gpu/layout.hpp"
#include "models/formula/rows.hpp"

namespace prodstream::detail::formula {

/// The ranges of rows that lie on the GPU.
class ResidentRows {
 public:
  explicit ResidentRows(std::int64_t bytes) : bytes_(bytes) {}

  [[nodiscard]] std::int64_t most_rows(std::size_t planes) const {
    const std::size_t slab_bytes = std::max<std::size_t>(planes, 1) * plane_stride * sizeof(double);
    return bytes_ / static_cast<std::int64_t>(slab_bytes) * slab_rows;
  }

  [[nodiscard]] bool holds(const Rows& rows) const { return ranges_.contains(key_of(rows)); }

  /// Copies the rows unless they are there. No kernel may be reading others.
  Slabs get(const Rows& rows, cudaStream_t stream) {
    const std::int64_t stride = std::ssize(rows.planes) * plane_stride;
    const std::int64_t whole = rows.count / slab_rows;
    const std::int64_t rest = rows.count % slab_rows;
    const std::size_t doubles = (whole + (rest > 0 ? 1 : 0)) * stride;
    if (holds(rows)) return {ranges_[key_of(rows)].reserve<double>(doubles), stride};

    const auto bytes = static_cast<std::int64_t>(doubles * sizeof(double));
    // Workers go through ranges in turn, so dropping the newest keeps the most of use.
    while (used_ + bytes > bytes_ && !sizes_.empty()) {
      ranges_.erase(sizes_.back().first);
      used_ -= sizes_.back().second;
      sizes_.pop_back();
    }
    auto* values = ranges_[key_of(rows)].reserve<double>(doubles);
    used_ += sizes_.emplace_back(key_of(rows), bytes).second;
    const auto copy = [&](std::int64_t slab, std::int64_t slabs, std::int64_t count) {
      for (std::size_t plane = 0; plane < rows.planes.size() && slabs * count > 0; ++plane) {
        gpu::check(cudaMemcpy2DAsync(values + slab * stride + plane * plane_stride,
                                     stride * sizeof(double), rows.planes[plane] + slab * slab_rows,
                                     slab_rows * sizeof(double), count * sizeof(double), slabs,
                                     cudaMemcpyHostToDevice, stream));
      }
    };
    copy(0, whole, slab_rows);
    copy(whole, 1, rest);
    gpu::check(cudaStreamSynchronize(stream));
    return {values, stride};
  }

 private:
  using Key = std::pair<std::int64_t, std::int64_t>;

  static Key key_of(const Rows& rows) { return {rows.first, rows.count}; }

  std::int64_t bytes_;
  std::int64_t used_ = 0;
  std::map<Key, gpu::DeviceBuffer> ranges_;
  std::vector<std::pair<Key, std::int64_t>> sizes_;  ///< In the order of loading.
};

}  // namespace prodstream::detail::formula
