// Toy results as integer counts, which add exactly across batches, devices and shards.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/lanes.hpp"
#include "kernels/views.hpp"

namespace cosmobelt {

/// Toys [first, end).
struct ToyRange {
  std::uint64_t first;
  std::uint64_t end;
};

/// What is counted of the toys of one hypothesis. `from` and `to` are in the units of a ToyResult's estimate.
struct Statistic {
  enum class Kind : std::uint8_t {
    t,
    one_sided,  ///< t where the estimate lies between `from` and `to`, and elsewhere 0
    estimate,   ///< in even bins between them; the first and the last bin hold all that is on or past them
  };

  std::size_t hypothesis;
  double observed = 0;  ///< the observed data's t
  Kind kind = Kind::t;
  float from = 0;
  float to = 0;

  /// A toy's t, or its one-sided t. A failed fit exceeds every observed value.
  [[nodiscard]] KERNEL_INLINE float evaluate(const kernel::ToyResult& toy) const {
    const bool other_side = kind == Kind::one_sided && (toy.estimate < from || toy.estimate > to);
    return toy.failed() ? kernel::kHuge : other_side ? 0 : toy.t;
  }

  /// An estimate's fractional bin.
  [[nodiscard]] KERNEL_INLINE float position_of(float estimate) const;
  [[nodiscard]] float estimate_at(float position) const;
};

/// The counts of one statistic, in blocks by toy index so that errors can come from resampling them.
struct PointCounts {
  static constexpr int kBlocks = 64;

  /// Bin 0 holds the ties with t = 0. Then sqrt(t) rises by 1/128 a bin; the last bin holds t > 64 and failed fits.
  static constexpr int kBins = 1024;
  static constexpr float kBinsPerSigma = 128;
  using Histogram = std::array<std::uint32_t, kBins>;

  struct Block {
    Histogram histogram;
    std::uint32_t exceeding;  ///< t >= the observed t, ties and failed fits included
    std::uint32_t failed;
    std::uint32_t at_edge;
    std::uint32_t rescued;
  };

  std::array<Block, kBlocks> blocks;
  Histogram free_at_edge;         ///< toys whose t could be larger with a wider emulator
  Histogram conditional_at_edge;  ///< and smaller

  void add(std::uint64_t first, std::span<const kernel::ToyResult> results, const Statistic& statistic);
  PointCounts& operator+=(const PointCounts& other);
  [[nodiscard]] std::uint64_t sum(std::uint32_t Block::* counter) const;

  /// Between t and a fractional bin position.
  static double t_at(double position);
  static KERNEL_INLINE float position_of(float t) {
    return 1 + (std::sqrt(t) - std::sqrt(kernel::kTieTolerance)) * kBinsPerSigma;
  }
};

struct FailedToy {
  std::uint64_t index;
  kernel::ToyResult result;
};

/// A stretch of toys, reduced where they ran.
struct Counted {
  std::vector<PointCounts> counts;  ///< one for each statistic, without the failed toys
  std::vector<FailedToy> failed;    ///< in any order

  void add(std::span<const Statistic> statistics, std::uint64_t first, std::span<const kernel::ToyResult> results);
  Counted& operator+=(const Counted& other);
};

KERNEL_INLINE float Statistic::position_of(float estimate) const {
  constexpr float kOnTheEnd = 1e-3F;  // of a bin
  return 1 - kOnTheEnd + (estimate - from) / (to - from) * (PointCounts::kBins - 2 + 2 * kOnTheEnd);
}

/// Counts toy number `index`. `increment` adds one to a counter: atomically, on a GPU.
template <class Increment>
KERNEL_INLINE void count_toy(const Statistic& statistic, std::uint64_t index, const kernel::ToyResult& toy,
                             PointCounts& counts, Increment increment) {
  PointCounts::Block& block = counts.blocks[index % PointCounts::kBlocks];
  const bool failed = toy.failed();
  const float value = statistic.evaluate(toy);
  const float position = statistic.kind == Statistic::Kind::estimate && !failed ? statistic.position_of(toy.estimate)
                                                                                : PointCounts::position_of(value);
  const auto bin = static_cast<int>(kernel::clamped(position, 0.0F, PointCounts::kBins - 1.0F));
  increment(block.histogram[bin]);
  if (value >= static_cast<float>(statistic.observed) - kernel::kTieTolerance) increment(block.exceeding);
  if (toy.flags == 0) return;
  if (failed) increment(block.failed);
  if ((toy.flags & kernel::kRescued) != 0) increment(block.rescued);
  if ((toy.flags & (kernel::kFreeAtEdge | kernel::kConditionalAtEdge)) != 0) increment(block.at_edge);
  if ((toy.flags & kernel::kFreeAtEdge) != 0) increment(counts.free_at_edge[bin]);
  if ((toy.flags & kernel::kConditionalAtEdge) != 0) increment(counts.conditional_at_edge[bin]);
}

}  // namespace cosmobelt
