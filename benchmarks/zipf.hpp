#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace equirun::benchmarks {

/// Draws ids whose frequency falls as about 1 / rank. Ranks are shuffled, as in an index in byte order.
class Zipf {
 public:
  explicit Zipf(std::uint32_t size) : ids_(size), log_span_(std::log(2.0 * size + 1)) {
    std::iota(ids_.begin(), ids_.end(), 0);
    std::shuffle(ids_.begin(), ids_.end(), std::mt19937(1));
  }

  std::uint32_t operator()(std::mt19937_64& random) const {
    const double uniform = static_cast<double>(random() >> 11) * 0x1p-53;
    const auto rank = static_cast<std::size_t>((std::exp(uniform * log_span_) - 1) / 2);
    return ids_[std::min(rank, ids_.size() - 1)];
  }

  [[nodiscard]] std::uint32_t id_of_rank(std::size_t rank) const { return ids_[rank]; }

 private:
  std::vector<std::uint32_t> ids_;
  double log_span_;
};

}  // namespace equirun::benchmarks
