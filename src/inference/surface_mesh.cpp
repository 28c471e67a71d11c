#include "inference/surface_mesh.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace cosmobelt {
namespace {

/// Four intervals of the lattice make a cell. Fewer, at its end, are divided evenly.
std::vector<SurfacePatch::Ticks> make_root_ticks(const std::vector<double>& values) {
  constexpr std::size_t kIntervals = SurfacePatch::kSide - 1;
  std::vector<SurfacePatch::Ticks> all;
  for (std::size_t first = 0; first + 1 < values.size(); first += kIntervals) {
    SurfacePatch::Ticks& ticks = all.emplace_back();
    for (std::size_t i = 0; i <= kIntervals; ++i) {
      ticks.at(i) = first + kIntervals < values.size()
                        ? values[first + i]
                        : std::lerp(values[first], values.back(), static_cast<double>(i) / kIntervals);
    }
  }
  return all;
}

}  // namespace

SurfaceMesh::SurfaceMesh(const std::array<std::vector<double>, 2>& lattice, const Source& source, const Radii& radii,
                         const std::vector<PlanePoint>& seeds, const std::vector<PlanePoint>& candidates)
    : radii_(radii), best_chi2_(source.get_best_chi2()) {
  const std::array ticks = {make_root_ticks(lattice[0]), make_root_ticks(lattice[1])};
  for (const int axis : {0, 1}) {
    for (std::size_t i = 1; i < ticks.at(axis).size(); ++i) root_borders_.at(axis).push_back(ticks.at(axis)[i].front());
  }
  for (const auto& x_ticks : ticks[0]) {
    for (const auto& y_ticks : ticks[1]) cells_.push_back({.ticks = {x_ticks, y_ticks}});
  }
  std::set<std::size_t> pending;
  for (const PlanePoint& point : candidates) pending.insert(find_leaf(point));
  for (std::vector<PlanePoint> new_seeds = seeds;;) {
    for (const PlanePoint& seed : std::exchange(new_seeds, {})) {
      const std::size_t index = find_leaf(seed);
      Cell& cell = cells_[index];
      // A finite patch finds its own points within reach. Another must be split at a seed that its nodes miss.
      if (cell.patch && (cell.patch->is_finite() || !cell.probes.empty())) continue;
      cell.seeds.push_back(seed);
      pending.insert(index);
    }
    if (pending.empty()) return;
    if (!source.has_budget()) {
      is_complete_ = false;
      return;
    }
    const std::vector<std::size_t> indices(pending.begin(), pending.end());
    pending.clear();
    fit_patches(indices, source);
    for (const std::size_t index : indices) new_seeds.append_range(examine_leaf(index));
  }
}

void SurfaceMesh::fit_patches(const std::vector<std::size_t>& indices, const Source& source) {
  std::vector<std::vector<PlanePoint>> nodes;
  for (const std::size_t index : indices) {
    std::vector<PlanePoint>& own = nodes.emplace_back();
    for (const double y : cells_[index].ticks[1]) {
      for (const double x : cells_[index].ticks[0]) own.push_back({x, y});
    }
  }
  source.fit_cells(nodes);
  best_chi2_ = source.get_best_chi2();
  for (std::size_t i = 0; i < indices.size(); ++i) {
    SurfacePatch::Values chi2;
    std::ranges::transform(nodes[i], chi2.data(), source.get_chi2);
    cells_[indices[i]].patch.emplace(cells_[indices[i]].ticks, chi2);
  }
}

std::vector<PlanePoint> SurfaceMesh::examine_leaf(std::size_t index) {
  constexpr int kMaxDepth = 20;
  constexpr double kOuterTolerance = 0.1;  // in sigma
  constexpr double kMaxNoise = 0.04;
  constexpr double kMaxBilinearStep = 0.2;
  Cell& cell = cells_[index];
  const SurfacePatch& patch = *cell.patch;
  std::vector<PlanePoint> probes = patch.make_probes();
  std::vector<PlanePoint> within_reach;
  bool is_accurate = true;
  double max_error = 0;
  for (const PlanePoint& probe : probes) {
    const double lowest_radius = to_radius(patch.interpolate(probe) - patch.estimate_error(probe));
    if (!(lowest_radius < radii_.reach)) continue;
    within_reach.push_back(probe);
    if (!patch.is_finite()) continue;
    const double error = estimate_radius_error(patch, probe);
    max_error = std::max(max_error, error);
    if (error > (lowest_radius < radii_.outermost ? radii_.tolerance : kOuterTolerance)) is_accurate = false;
  }
  if (within_reach.empty() && (patch.is_finite() || cell.seeds.empty())) return {};
  // Splitting lowers an interpolation error at least fourfold. A small one that persists is the noise of the fits.
  if (max_error < kMaxNoise && max_error > 0.6 * cell.parent_error) is_accurate = true;
  if (!patch.is_finite()) is_accurate = patch.find_max_step(best_chi2_) <= kMaxBilinearStep;

  std::vector<PlanePoint> seeds;
  if (!is_accurate && cell.depth < kMaxDepth) {
    seeds = std::exchange(cell.seeds, {});
    seeds.append_range(within_reach);
    split_leaf(index, patch.is_finite() ? max_error : radii_.reach);
    return seeds;
  }
  cell.probes = std::move(probes);
  for (const PlanePoint& probe : within_reach) {
    // A border belongs to the cell above it, so the cell below gets the preceding number.
    std::array<std::vector<double>, 2> values;
    for (const int axis : {0, 1}) {
      const double value = values.at(axis).emplace_back(probe.at(axis));
      if (value == cell.ticks.at(axis).front() || value == cell.ticks.at(axis).back()) {
        values.at(axis).push_back(std::nextafter(value, -std::numeric_limits<double>::infinity()));
      }
    }
    for (const double x : values[0]) {
      for (const double y : values[1]) {
        if (find_leaf({x, y}) != index) seeds.push_back({x, y});
      }
    }
  }
  return seeds;
}

void SurfaceMesh::split_leaf(std::size_t index, double error) {
  Cell& parent = cells_[index];
  parent.first_child = cells_.size();
  parent.patch.reset();
  const auto halve_ticks = [&](int axis, int half) {
    const SurfacePatch::Ticks& ticks = parent.ticks.at(axis);
    SurfacePatch::Ticks halved;
    for (int i = 0; i < SurfacePatch::kSide; ++i) {
      halved.at(i) = (ticks.at(2 * half + i / 2) + ticks.at(2 * half + (i + 1) / 2)) / 2;
    }
    return halved;
  };
  for (const int i : {0, 1}) {
    for (const int j : {0, 1}) {
      cells_.push_back(
          {.ticks = {halve_ticks(0, i), halve_ticks(1, j)}, .depth = parent.depth + 1, .parent_error = error});
    }
  }
}

std::size_t SurfaceMesh::find_leaf(const PlanePoint& point) const {
  const auto find_root_index = [&](int axis) {
    const std::vector<double>& borders = root_borders_.at(axis);
    return static_cast<std::size_t>(std::ranges::upper_bound(borders, point.at(axis)) - borders.begin());
  };
  std::size_t index = find_root_index(0) * (root_borders_[1].size() + 1) + find_root_index(1);
  while (cells_[index].first_child != 0) {
    const Cell& cell = cells_[index];
    index = cell.first_child + (point[0] >= cell.ticks[0][2] ? 2 : 0) + (point[1] >= cell.ticks[1][2] ? 1 : 0);
  }
  return index;
}

double SurfaceMesh::to_radius(double chi2) const { return std::sqrt(std::max(chi2 - best_chi2_, 0.0)); }

double SurfaceMesh::interpolate_radius(const PlanePoint& point) const {
  const auto& patch = cells_[find_leaf(point)].patch;
  return patch ? to_radius(patch->interpolate(point)) : 2 * radii_.reach;
}

double SurfaceMesh::estimate_radius_error(const SurfacePatch& patch, const PlanePoint& point) const {
  const double radius = std::clamp(to_radius(patch.interpolate(point)), radii_.innermost, radii_.reach);
  // Linear interpolation of t = r^2 over steps s in r, along both axes, is off by at most s^2 / 2.
  const double error =
      patch.is_finite() ? patch.estimate_error(point) : std::pow(patch.find_max_step(best_chi2_), 2) / 2;
  return std::min(error / (2 * radius), radii_.reach);
}

double SurfaceMesh::estimate_radius_error(const PlanePoint& point) const {
  const auto& patch = cells_[find_leaf(point)].patch;
  return patch ? estimate_radius_error(*patch, point) : radii_.reach;
}

std::vector<std::vector<PlanePoint>> SurfaceMesh::collect_probes() const {
  std::vector<std::vector<PlanePoint>> groups;
  for (const Cell& cell : cells_) {
    if (!cell.probes.empty()) groups.push_back(cell.probes);
  }
  return groups;
}

}  // namespace cosmobelt
