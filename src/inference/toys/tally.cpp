#include "inference/toys/tally.hpp"

#include <algorithm>
#include <cmath>

#include "io/document_loader.hpp"

namespace cosmobelt {

Tally::Tally(std::vector<double> values, std::vector<double> observed_t)
    : scan(std::move(values)), observed(std::move(observed_t)), points(observed.size()) {}

std::uint64_t Tally::toys() const {
  std::uint64_t total = 0;
  for (const ToyRange& range : done) total += range.end - range.first;
  return total;
}

std::vector<ToyRange> Tally::missing(ToyRange wanted) const {
  std::vector<ToyRange> gaps;
  for (const ToyRange& range : done) {
    if (const auto end = std::min(range.first, wanted.end); end > wanted.first) gaps.push_back({wanted.first, end});
    wanted.first = std::max(wanted.first, range.end);
  }
  if (wanted.first < wanted.end) gaps.push_back(wanted);
  return gaps;
}

void Tally::mark_done(ToyRange range) {
  std::erase_if(done, [&](const ToyRange& other) {
    if (other.end != range.first && other.first != range.end) return false;
    range = {std::min(range.first, other.first), std::max(range.end, other.end)};
    return true;
  });
  done.insert(std::ranges::upper_bound(done, range.first, {}, &ToyRange::first), range);
}

bool Tally::matches(const Tally& other) const {
  return scan == other.scan && std::ranges::equal(observed, other.observed, [](double a, double b) {
           return std::abs(a - b) < kernel::kTieTolerance;
         });
}

bool Tally::overlaps(const Tally& other) const {
  return std::ranges::any_of(done, [&](const ToyRange& a) {
    return std::ranges::any_of(other.done, [&](const ToyRange& b) { return a.first < b.end && b.first < a.end; });
  });
}

Tally& Tally::operator+=(const Tally& other) {
  for (std::size_t i = 0; i < points.size(); ++i) points[i] += other.points[i];
  for (const ToyRange& range : other.done) mark_done(range);
  seconds += other.seconds;
  return *this;
}

void Tally::save(const fs::path& file) const {
  write_document(file, kFormat,
                 {{"scan", scan},
                  {"observed", observed},
                  {"done", to_bytes(std::span(done))},
                  {"seconds", seconds},
                  {"counts", to_bytes(std::span(points))}});
}

Tally Tally::load(const fs::path& file) {
  return load_document(file, kFormat, [](const Json& stored) {
    auto counts = from_bytes<PointCounts>(stored.at("counts"));
    require_consistent(counts.size() == stored.at("observed").size());
    Tally tally(stored.at("scan"), stored.at("observed"));
    tally.points = std::move(counts);
    tally.done = from_bytes<ToyRange>(stored.at("done"));
    tally.seconds = stored.at("seconds");
    for (std::size_t i = 0; i < tally.done.size(); ++i) {
      require_consistent(tally.done[i].first < tally.done[i].end &&
                         (i == 0 || tally.done[i - 1].end < tally.done[i].first));
    }
    return tally;
  });
}

}  // namespace cosmobelt
