#include "model/wide_model.hpp"

#include <algorithm>

#include "io/interruption.hpp"
#include "io/parallel.hpp"
#include "model/study_outside.hpp"
#include "model/study_terms.hpp"

namespace cosmobelt {
namespace {

Evaluation evaluate_in(const Space& space, const Likelihood& likelihood, const Theory& theory,
                       const Eigen::MatrixXd& y) {
  check_interruption();
  std::vector<Point> points = space.points(y);
  const auto& tie = space.tie();
  Evaluation result{likelihood.predict(theory, points, tie || likelihood.uses_derived()),
                    Eigen::VectorXd::Zero(y.cols())};
  for (Eigen::Index i = 0; tie && i < y.cols(); ++i) result.derived[i] = points[i][tie->param];
  return result;
}

bool is_given_as_derived(const std::vector<ParamSpec>& specs, Param param) {
  return std::ranges::any_of(
      specs, [&](const ParamSpec& spec) { return pivot_for(spec.param) == param && spec.param != param; });
}

Domain domain_of(const Study& study, const std::optional<Emulator>& emulator) {
  Domain domain = emulator ? emulator->joint_domain() : BackgroundTheory::domain();
  domain.append_range(study.outside_axes);
  return domain;
}

/// A `truth`, completed by the study's fixed values and then by the standard ones.
Point true_point(const Study& study, const std::vector<ParamSpec>& truth, const std::optional<Emulator>& emulator) {
  std::vector<ParamSpec> specs = truth;
  for (ParamSpec spec : study.params) {
    const auto overlaps = [&](const ParamSpec& given) {
      return emulator ? pivot_for(given.param) == pivot_for(spec.param) : given.param == spec.param;
    };
    const ParamInfo& known = info(spec.param);
    if (known.role != Role::derived && (known.standard < spec.lower || known.standard > spec.upper) && !spec.fixed) {
      spec.fixed = std::clamp(known.standard, spec.lower, spec.upper);
    }
    if (spec.fixed && std::ranges::none_of(truth, overlaps)) specs.push_back(spec);
  }
  for (const ParamInfo& known : all_params()) {
    if (!emulator || known.role != Role::lcdm || find_spec(specs, known.param) != nullptr) continue;
    if (is_given_as_derived(specs, known.param)) specs.push_back(default_spec(known.param, study.root));
  }
  const Space space(specs, {}, domain_of(study, emulator), false);
  if (!space.tie()) return space.point(space.standard());
  const Likelihood none({});
  const EmulatedTheory theory(*emulator, none.projection(), Device::cpu);
  const Objective objective{[&](const Eigen::MatrixXd& y) { return evaluate_in(space, none, theory, y); },
                            space.pivot()};
  return space.point(only_point(space, objective));
}

TrueSky true_sky(const Study& study, const std::optional<Emulator>& emulator) {
  TrueSky sky{true_point(study, study.truths.front(), emulator)};
  if (!emulator) {
    for (const Param param : {Param::Omega_m, Param::h_rd}) {
      if (std::isnan(sky.point[param])) sky.point[param] = Space::round_value(param);
    }
    BackgroundTheory().predict({&sky.point, 1}, true);
    return sky;
  }
  emulator->derive_background(sky.point);
  Point without_tensors = sky.point;
  without_tensors[Param::r] = 0;
  sky.tensors = sky.scalars = emulated_spectra(*emulator, without_tensors);
  sky.tensors.values = emulated_spectra(*emulator, sky.point).values - sky.scalars.values;
  sky.tensors.are_tensors = true;
  return sky;
}

TermContext make_context(const Study& study, const std::optional<Emulator>& emulator, const fs::path& data_folder) {
  return {data_folder,
          emulator ? emulator->nodes.back() : 0,
          emulator ? emulator->class_model.neutrinos : BackgroundTheory::kNeutrinos,
          [&] { return true_sky(study, emulator); },
          {},
          {},
          bind_outside(study)};
}

/// A survey may measure r to a ten-thousandth of its range, and respond to it logarithmically. Single precision then
/// needs a coordinate that does too.
Domain with_r_in_logarithm(const WideModel& model) {
  constexpr double kLinearSigmas = 10;
  const int p = model.space().index_of(Param::r);
  const Linearisation at = linearise(model.objective(), model.space().standard());
  const Axis& own = model.space().coordinates()[p].axis;
  const double sigma = (own.upper - own.lower) / 2 / model.whiten(at.prediction, at.jacobian.col(p)).norm();
  Domain domain = domain_of(model.study(), model.emulator());
  *std::ranges::find(domain, Param::r, &Axis::param) = {Param::r, 0, find_axis(domain, Param::r)->upper, 0,
                                                        std::min(kLinearSigmas * sigma, 10.0)};
  return domain;
}

std::unique_ptr<Theory> make_theory(const std::optional<Emulator>& emulator, const Likelihood& likelihood,
                                    Device device) {
  if (!emulator) return std::make_unique<BackgroundTheory>();
  return std::make_unique<EmulatedTheory>(*emulator, likelihood.projection(), device);
}

}  // namespace

WideModel::WideModel(Study study, StudyEmulator loaded, const fs::path& data_folder, Device device)
    : study_(with_outside_params(std::move(study), loaded.emulator ? loaded.emulator->domain : Domain())),
      loaded_(complete_emulator(study_, std::move(loaded))),
      context_(make_context(study_, emulator(), data_folder)),
      likelihood_(load_study_terms(study_, context_)),
      space_(study_.params, study_.tested_params(), domain_of(study_, emulator()), likelihood_.uses_emulator()),
      theory_(make_theory(emulator(), likelihood_, device)) {
  if (study_.toys == 0) study_.toys = likelihood_.compresses() ? 20000 : 2000;
  if (study_.audit < 0) study_.audit = likelihood_.compresses() ? 512 : 64;
  if (!emulator()) return;
  folded_ = dynamic_cast<const EmulatedTheory&>(*theory_).folded();
  if (space_.index_of(Param::r) >= 0 && space_.range_of(Param::r).lower >= 0 && likelihood_.compresses() &&
      !likelihood_.is_additive()) {
    space_ = Space(study_.params, study_.tested_params(), with_r_in_logarithm(*this), true);
  }
  if (space_.varies_cosmology()) return;
  if (space_.tie()) space_.fix_pivot(only_point(space_, objective()));
  if (space_.size() > 0) {
    theory_ = std::make_unique<FixedCosmology>(*theory_, *emulator(), space_.point(space_.standard()));
  }
}

Evaluation WideModel::evaluate(const Eigen::MatrixXd& y) const { return evaluate_in(space_, likelihood_, *theory_, y); }

Objective WideModel::objective() const {
  return {[this](const Eigen::MatrixXd& y) { return evaluate(y); }, space_.pivot(),
          likelihood_.is_additive() ? nullptr : &likelihood_};
}

Eigen::MatrixXd WideModel::whiten(const Eigen::VectorXd& centre, const Eigen::MatrixXd& predictions) const {
  return likelihood_.is_additive() ? predictions : likelihood_.compare(centre, centre, predictions).jacobian;
}

Eigen::VectorXd WideModel::true_coordinates(const std::vector<ParamSpec>& truth) const {
  for (const ParamSpec& spec : truth) {
    const ParamSpec* own = find_spec(study_.params, spec.param);
    if (space_.has_range(spec.param)) {
      space_.require_within(spec.param, *spec.fixed, spec.place);
    } else if (own != nullptr ? own->fixed && own->fixed != spec.fixed
                              : info(spec.param).role != Role::lcdm && info(spec.param).role != Role::derived &&
                                    spec.fixed != standard_point(domain_of(study_, emulator()))[spec.param]) {
      spec.place.fail("the fits hold it at another value; give that value here, or free it under params");
    }
  }
  const Point point = true_point(study_, truth, emulator());
  Eigen::VectorXd y = space_.standard();
  for (int p = 0; p < space_.size(); ++p) {
    const Axis& axis = space_.coordinates()[p].axis;
    if (std::isnan(point[axis.param])) continue;
    if (!axis.contains(point[axis.param])) {
      space_.require_within(axis.param, point[axis.param], study_.root.at("truth"));
    }
    y[p] = std::clamp(axis.to_unit(point[axis.param]), -1.0, 1.0);
  }
  return y;
}

bool WideModel::has_trained_h(const Eigen::VectorXd& y) const {
  return !emulator() || !emulator()->limits_h() || emulator()->covers_expansion(point(y));
}

std::vector<Point> WideModel::points(const Eigen::MatrixXd& y, int threads,
                                     const std::function<void(Eigen::Index, const Eigen::MatrixXd&)>& visit) const {
  std::vector<Point> all = space_.points(y);
  parallel_chunks(all.size(), kChunk, threads, [&](Eigen::Index first, Eigen::Index size) {
    const auto chunk = std::span(all).subspan(first, size);
    if (visit) visit(first, likelihood_.predict(*theory_, chunk, true));
    if (!visit) theory_->predict(chunk, true);
  });
  return all;
}

Point WideModel::point(const Eigen::VectorXd& y) const {
  Point point = space_.point(y);
  theory_->predict({&point, 1}, true);
  return point;
}

}  // namespace cosmobelt
