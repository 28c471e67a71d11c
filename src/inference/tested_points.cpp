#include "inference/tested_points.hpp"

#include "inference/surface.hpp"

namespace cosmobelt {

TestedPoint null_point(const GlobalFitter& fitter) {
  const Study& study = fitter.model().study();
  const Space& space = fitter.model().space();
  Bounds bounds = space.bounds();
  Json at;
  for (const ParamSpec& spec : study.null_point) {
    space.require_within(spec.param, *spec.fixed, spec.place);
    bounds = space.pinned(bounds, spec.param, *spec.fixed);
    at[name_of(spec.param)] = *spec.fixed;
  }
  if (space.is_past_slant(bounds.lower)) {
    study.root.at("null_point").fail(fmt::format("the emulator ends at w0 + wa = {}", kMaxEarlyW));
  }
  const Minimum fit = fitter.fit(fitter.model().likelihood().data(), bounds, space.standard());
  return {at, fit, {fit.y, bounds, space.bounds(), space.index_of(study.null_point[0].param)}};
}

TestedPoints::TestedPoints(const GlobalFitter& fitter, int threads) {
  const WideModel& model = fitter.model();
  const Study& study = model.study();
  if (study.interests.size() == 1) {
    for (const double value : profile.emplace(fitter).scan()) {
      points.push_back({{{name_of(profile->param()), value}}, profile->at(value), profile->hypothesis(value)});
    }
    best = profile->best();
  } else if (study.interests.size() == 2) {
    const Surface surface(fitter, threads);
    for (const Surface::Node& node : surface.get_contour_nodes()) {
      points.push_back({surface.at(node), surface.fits().at(node), surface.hypothesis(node)});
    }
    best = surface.best();
  } else {
    best = fitter.fit(model.likelihood().data(), model.space().bounds(), model.space().standard());
  }
  if (!study.null_point.empty()) points.push_back(null_point(fitter));
}

}  // namespace cosmobelt
