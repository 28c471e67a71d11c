#include "fit/counts.hpp"

#include <algorithm>
#include <numeric>

namespace cosmobelt {
namespace {

void add_to(PointCounts::Histogram& sum, const PointCounts::Histogram& other) {
  std::ranges::transform(sum, other, sum.begin(), std::plus());
}

}  // namespace

float Statistic::estimate_at(float position) const {
  return std::lerp(from, to, std::clamp((position - 1) / (PointCounts::kBins - 2), 0.0F, 1.0F));
}

void PointCounts::add(std::uint64_t first, std::span<const kernel::ToyResult> results, const Statistic& statistic) {
  for (const kernel::ToyResult& toy : results) count_toy(statistic, first++, toy, *this, [](std::uint32_t& n) { ++n; });
}

PointCounts& PointCounts::operator+=(const PointCounts& other) {
  for (int b = 0; b < kBlocks; ++b) {
    add_to(blocks[b].histogram, other.blocks[b].histogram);
    for (const auto counter : {&Block::exceeding, &Block::failed, &Block::at_edge, &Block::rescued}) {
      blocks[b].*counter += other.blocks[b].*counter;
    }
  }
  add_to(free_at_edge, other.free_at_edge);
  add_to(conditional_at_edge, other.conditional_at_edge);
  return *this;
}

std::uint64_t PointCounts::sum(std::uint32_t Block::* counter) const {
  return std::accumulate(blocks.begin(), blocks.end(), std::uint64_t{0},
                         [&](std::uint64_t total, const Block& block) { return total + block.*counter; });
}

double PointCounts::t_at(double position) {
  return position <= 1 ? 0 : std::pow(std::sqrt(kernel::kTieTolerance) + (position - 1) / kBinsPerSigma, 2);
}

void Counted::add(std::span<const Statistic> statistics, std::uint64_t first,
                  std::span<const kernel::ToyResult> results) {
  for (std::size_t begin = 0; begin < results.size();) {
    std::size_t end = begin;
    while (end < results.size() && !results[end].failed()) ++end;
    for (std::size_t s = 0; s < statistics.size(); ++s) {
      counts[s].add(first + begin, results.subspan(begin, end - begin), statistics[s]);
    }
    if (end < results.size()) failed.push_back({first + end, results[end]});
    begin = end + 1;
  }
}

Counted& Counted::operator+=(const Counted& other) {
  for (std::size_t s = 0; s < counts.size(); ++s) counts[s] += other.counts[s];
  failed.insert(failed.end(), other.failed.begin(), other.failed.end());
  return *this;
}

}  // namespace cosmobelt
