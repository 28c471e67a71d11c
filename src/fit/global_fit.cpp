#include "fit/global_fit.hpp"

#include <algorithm>

#include "fit/guided_fit.hpp"
#include "fit/outside_fit.hpp"
#include "fit/search.hpp"

namespace cosmobelt {

GlobalFitter::GlobalFitter(const WideModel& model) : model_(model) {
  const Setting& root = model.study().root;
  if (model.likelihood().terms().empty()) {
    root.fail("there is nothing to fit; add a likelihood or a measured parameter");
  }
  if (model.space().size() == 0) root.fail("every parameter is fixed; free one, or use `evaluate`");
  if (model.space().size() > kernel::kMaxParams && model.likelihood().without_residuals() == nullptr) {
    root.fail(fmt::format("at most {} parameters can be free; fix some", kernel::kMaxParams));
  }
  for (const auto& term : model.likelihood().terms()) {
    if (!term->about().is_smooth) {
      root.at("likelihood")
          .fail(fmt::format("the staircase of {} cannot be fitted; remove `interpolate: false`", term->about().name));
    }
  }
  if (model.likelihood().without_residuals() != nullptr) {
    outside_ = std::make_shared<OutsideFitter>(model);
    return;
  }
  if (model.likelihood().is_additive()) {
    coarse_ = compile_coarsely(model);
    return;
  }
  const Space& space = model.space();
  const Minimum rough = descend_wide(model, model.likelihood().data(), space.bounds(), space.standard());
  coarse_ = compile_guide(model, {rough.y});
}

Minimum GlobalFitter::try_fit(const Eigen::VectorXd& data, const Bounds& bounds, const Eigen::VectorXd& hint) const {
  if (outside_) return outside_->fit(data, bounds, hint);
  Minimum best;
  if (model_.likelihood().is_additive() && curved_coordinates(model_.space(), bounds).empty()) {
    best = ceres_fit(model_.objective(), data, bounds, hint);
    if (best.converged) return best;  // there is only one basin
  }
  for (const Eigen::VectorXd& start : basins(data, bounds, hint)) {
    best.keep_better(ceres_fit(model_.objective(), data, bounds, start));
  }
  return best;
}

std::vector<Eigen::VectorXd> GlobalFitter::basins(const Eigen::VectorXd& data, const Bounds& bounds,
                                                  const Eigen::VectorXd& hint) const {
  constexpr double kContender = 4;     // in chi2; far more than the coarse model's error
  constexpr double kSameBasin = 0.02;  // in coordinates
  if (!model_.likelihood().is_additive()) {
    Minimum found = guided_fit(model_, coarse_, data, bounds, hint);
    found.keep_better(descend_wide(model_, data, bounds, hint));
    return {found.y};
  }
  const Eigen::VectorXd compressed = coarse_.compress(data);
  const std::vector<Minimum> chains = search_globally(coarse_, model_.space(), bounds, compressed, hint, 400);
  const kernel::Region region = coarse_.region(model_.space(), bounds);
  std::vector<Eigen::VectorXd> starts;
  const auto add = [&](const Eigen::VectorXd& y) {
    if (std::ranges::none_of(starts, [&](const auto& known) { return (known - y).norm() < kSameBasin; })) {
      starts.push_back(y);
    }
  };
  for (const Minimum& chain : chains) {
    if (chain.chi2 <= chains[0].chi2 + kContender) add(chain.y);
  }
  // A dip at either end of the curved coordinate can be too shallow for the coarse model to show.
  if (const int p = region.curved; p >= 0) {
    for (const double end : {bounds.lower[p], bounds.upper[p]}) {
      kernel::Region at_end = region;
      at_end.lower[p] = at_end.upper[p] = static_cast<float>(end);
      const auto y = coarse_.descend(at_end, compressed, starts.front());
      if (y &&
          (compressed - coarse_.objective().evaluate(*y).prediction).squaredNorm() <= chains[0].chi2 + kContender) {
        add(*y);
      }
    }
  }
  add(bounds.clamp(hint));
  return starts;
}

Minimum GlobalFitter::descend(const Eigen::VectorXd& data, const Bounds& bounds, const Eigen::VectorXd& start) const {
  return outside_ ? outside_->fit(data, bounds, start) : ceres_fit(model_.objective(), data, bounds, start);
}

Minimum GlobalFitter::fit(const Eigen::VectorXd& data, const Bounds& bounds, const Eigen::VectorXd& hint) const {
  Minimum best = try_fit(data, bounds, hint);
  if (best.chi2 < kInfinity) return best;
  if (!model_.space().tie()) throw std::runtime_error("chi2 is not finite anywhere");
  model_.space().fail_unreachable(std::isfinite(bounds.derived_lower) ? bounds.derived_lower : bounds.derived_upper);
}

}  // namespace cosmobelt
