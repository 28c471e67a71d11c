#include "inference/surface.hpp"

#include "inference/gaussian.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {

Surface::Surface(const GlobalFitter& fitter, int threads)
    : fitter_(fitter),
      threads_(fitter.outside() != nullptr ? 1 : threads),
      reach_(scan_reach(fitter.model().study(), 2)) {
  const bool is_external = fitter.outside() != nullptr;  // its fits are slow, and may be noisy
  const std::size_t max_fits = is_external ? 15'000 : 60'000;
  const WideModel& model = fitter.model();
  const Study& study = model.study();
  std::array<std::vector<Minimum>, 2> profile_fits;
  parallel_for(2, threads_, [&](std::size_t axis) {
    Profile profile(fitter, study.interests[axis], model.likelihood().data(), reach_);
    for (const double value : profile.nodes()) profile_fits.at(axis).push_back(profile.try_at(value));
    profile_fits.at(axis).push_back(profile.best());
    params_.at(axis) = profile.param();
    scanned_.at(axis) = profile.scanned();
    values_.at(axis) = profile.scan();
  });
  for (const int axis : {0, 1}) {
    best_.keep_better(profile_fits.at(axis).back());
    if (values_.at(axis).size() < 2) study.interests[axis].place.fail("the emulator allows one value only; fix it");
  }

  std::vector<Node> candidates = find_lattice_minima();
  std::vector<Node> seeds;
  for (const auto& fits : profile_fits) {
    for (const Minimum& fit : fits) {
      if (!(fit.chi2 - best_.chi2 < reach_)) continue;
      const Point point = model.point(fit.y);
      const Node node = {point[params_[0]], point[params_[1]]};
      const Node clamped = {std::clamp(node[0], scanned_[0].lower, scanned_[0].upper),
                            std::clamp(node[1], scanned_[1].lower, scanned_[1].upper)};
      (clamped == node ? seeds : candidates).push_back(clamped);
    }
  }
  for (const auto& [node, fit] : fits_) {
    if (t(node) < reach_) seeds.push_back(node);
  }

  // Beside bounds, toys lower a contour's radius by up to 40%.
  const SurfaceMesh::Radii radii{.innermost = 0.6 * std::sqrt(chi2_quantile(study.levels.front(), 2)),
                                 .outermost = std::sqrt(chi2_quantile(study.levels.back(), 2)) + 0.2,
                                 .reach = std::sqrt(reach_),
                                 .tolerance = is_external ? 0.03 : 0.01};
  const SurfaceMesh::Source source{.fit_cells = [&](const auto& cells) { fit_groups(cells); },
                                   .get_chi2 = [&](const Node& node) { return fits_.at(node).chi2; },
                                   .get_best_chi2 = [&] { return best_.chi2; },
                                   .has_budget = [&] { return fits_.size() < max_fits; }};
  mesh_.emplace(values_, source, radii, seeds, candidates);
  add_contour_nodes(std::sqrt(chi2_quantile(study.levels.back(), 2)));
}

void Surface::add_contour_nodes(double radius) {
  constexpr std::size_t kCount = 8;
  std::vector<Node> beside_outlines;
  for (const Outline& outline : trace_outlines(make_region([=](const Node&) { return radius; }))) {
    for (const Vertex& vertex : outline) beside_outlines.push_back(vertex.inner_node);
  }
  for (std::size_t i = 0; i < kCount && !beside_outlines.empty(); ++i) {
    const Node& node = beside_outlines[i * beside_outlines.size() / kCount];
    if (!std::ranges::contains(contour_nodes_, node)) contour_nodes_.push_back(node);
  }
  add_nodes(contour_nodes_);
  std::erase_if(contour_nodes_, [&](const Node& node) { return std::isinf(t(node)); });
}

std::vector<Surface::Node> Surface::find_lattice_minima() {
  const int stride = static_cast<int>(std::max(values_[0].size(), values_[1].size()) + 5) / 6;
  std::vector<Index> starts;
  for (int i = 0; i < std::ssize(values_[0]); i += stride) {
    for (int j = 0; j < std::ssize(values_[1]); j += stride) starts.push_back({i, j});
  }
  const auto fit_indices = [&](const std::vector<Index>& indices) {
    std::vector<Node> nodes(indices.size());
    std::ranges::transform(indices, nodes.begin(), [&](const Index& index) { return get_node(index); });
    fit_groups({nodes});
  };
  const auto get_t = [&](const Index& index) { return t(get_node(index)); };
  fit_indices(starts);
  std::vector<Node> minima;
  for (const Index& start : starts) {
    if (std::ranges::min(list_neighbourhood(start, stride), {}, get_t) != start || std::isinf(get_t(start))) continue;
    Index index = start;
    for (Index previous = {-1, -1}; index != previous && get_t(index) >= reach_;) {
      const std::vector<Index> neighbourhood = list_neighbourhood(index, 1);
      fit_indices(neighbourhood);
      previous = std::exchange(index, std::ranges::min(neighbourhood, {}, get_t));
    }
    // A minimum narrower than the lattice's spacing may lie in any cell around the node.
    for (const Index& neighbour : list_neighbourhood(index, 1)) minima.push_back(get_node(neighbour));
  }
  return minima;
}

std::vector<Surface::Index> Surface::list_neighbourhood(const Index& index, int stride) const {
  std::vector<Index> found = {index};
  for (const int i : {index[0] - stride, index[0], index[0] + stride}) {
    for (const int j : {index[1] - stride, index[1], index[1] + stride}) {
      const bool is_on_lattice = i >= 0 && j >= 0 && i < std::ssize(values_[0]) && j < std::ssize(values_[1]);
      if (is_on_lattice && Index{i, j} != index) found.push_back({i, j});
    }
  }
  return found;
}

const Eigen::VectorXd& Surface::find_nearest_fit(const Node& point, const std::vector<Node>& nodes) const {
  const Minimum* nearest = &best_;
  double shortest = kInfinity;
  for (const Node& node : nodes) {
    const double distance = std::abs(node[0] - point[0]) / (scanned_[0].upper - scanned_[0].lower) +
                            std::abs(node[1] - point[1]) / (scanned_[1].upper - scanned_[1].lower);
    if (distance >= shortest) continue;
    const auto found = fits_.find(node);
    if (found == fits_.end() || std::isinf(found->second.chi2)) continue;
    nearest = &found->second;
    shortest = distance;
  }
  return nearest->y;
}

Minimum Surface::fit_node(const Node& node, const Eigen::VectorXd& hint) const {
  const WideModel& model = fitter_.model();
  const Bounds bounds = bounds_at(node);
  if (model.space().is_past_slant(bounds.lower)) return {};
  return fitter_.try_fit(model.likelihood().data(), bounds, hint);
}

void Surface::fit_groups(const std::vector<std::vector<Node>>& groups) {
  std::map<Node, Eigen::VectorXd> hints;
  for (const auto& group : groups) {
    for (const Node& node : group) {
      if (!fits_.contains(node)) hints.try_emplace(node, find_nearest_fit(node, group));
    }
  }
  const std::vector<std::pair<Node, Eigen::VectorXd>> work(hints.begin(), hints.end());
  for (const auto& [node, hint] : work) fits_[node];
  parallel_for(work.size(), threads_,
               [&](std::size_t i) { fits_.at(work[i].first) = fit_node(work[i].first, work[i].second); });
  const WideModel& model = fitter_.model();
  for (const auto& [node, hint] : work) {
    if (const Minimum& found = fits_.at(node); found.chi2 < best_.chi2 - 1e-6) {
      best_ = fitter_.descend(model.likelihood().data(), model.space().bounds(), found.y);
    }
  }
}

std::vector<Minimum> Surface::fit_points(const std::vector<Node>& points) const {
  std::vector<Node> nodes;
  nodes.reserve(fits_.size());
  for (const auto& [node, fit] : fits_) nodes.push_back(node);
  std::vector<Minimum> fits(points.size());
  parallel_for(points.size(), threads_, [&](std::size_t i) {
    fits[i] = fit_node(points[i], find_nearest_fit(points[i], nodes));
    if (std::isinf(fits[i].chi2)) fits[i] = fit_node(points[i], best_.y);
  });
  return fits;
}

void Surface::add_nodes(const std::vector<Node>& nodes) {
  const std::vector<Minimum> fits = fit_points(nodes);
  for (std::size_t i = 0; i < nodes.size(); ++i) fits_.try_emplace(nodes[i], fits[i]);
}

Bounds Surface::bounds_at(const Node& node) const {
  const Space& space = fitter_.model().space();
  return space.pinned(space.bounds_at(params_[0], node[0]), params_[1], node[1]);
}

Json Surface::at(const Node& node) const { return {{name_of(params_[0]), node[0]}, {name_of(params_[1]), node[1]}}; }

Hypothesis Surface::hypothesis(const Node& node) const {
  const Space& space = fitter_.model().space();
  return {fits_.at(node).y, bounds_at(node), space.bounds(), space.index_of(params_[0])};
}

ImplicitRegion Surface::make_region(std::function<double(const Node&)> get_radius) const {
  const auto excess = [this, get_radius = std::move(get_radius)](const Node& point) {
    return mesh_->interpolate_radius(point) - get_radius(point);
  };
  return {
      excess, {scanned_[0].lower, scanned_[1].lower}, {scanned_[0].upper, scanned_[1].upper}, mesh_->collect_probes()};
}

}  // namespace cosmobelt
