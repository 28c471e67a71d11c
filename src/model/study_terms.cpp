#include "model/study_terms.hpp"

#include <set>

#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/distances/gaussian_data.hpp"
#include "model/space.hpp"
#include "theory/theory.hpp"

namespace cosmobelt {
namespace {

using enum Param;

/// What a parameter depends on. Nothing else is freed, since a flat direction would only drift to the emulator's edge.
std::vector<Param> inputs_of(Param param) {
  if (info(param).role != Role::derived) return {param};
  if (pivot_for(param) != ln_A_s_1e10) return {omega_b, omega_cdm, theta_s_100};
  return {omega_b, omega_cdm, theta_s_100, ln_A_s_1e10, n_s, tau_reio};
}

void check_for_background(Param param, const Setting& place) {
  if (info(param).role == Role::extension || info(param).role == Role::tensor || is_custom(param) ||
      find_axis(BackgroundTheory::domain(), param) != nullptr) {
    return;
  }
  place.fail(fmt::format("`background` has only Omega_m, h_rd, w0 and wa, not {}; use the emulator `base` or `mnu`",
                         name_of(param)));
}

void add_free_params(Study& study, const Terms& terms) {
  const bool background = study.emulator_file.empty();
  std::set<Param> used;
  for (const ParamSpec& spec : study.params) {
    if (background) check_for_background(spec.param, spec.place);
    used.insert(spec.param);
  }
  const bool no_data = terms.empty() && std::ranges::none_of(study.params, [](const ParamSpec& spec) {
                         return spec.measured.has_value();
                       });
  if (no_data && !background) used.insert(ln_A_s_damped);  // then only spectra can be wanted
  for (const auto& term : terms) {
    const Term::Description& about = term->about();
    if (about.l_max > 0) used.insert(ln_A_s_damped);
    used.insert(about.calibration.params.begin(), about.calibration.params.end());
    used.insert(about.reads.begin(), about.reads.end());
    for (const Nuisance& usual : about.nuisances) {
      ParamSpec& spec = adopt_usual(study, usual, study.root);
      if (!spec.fixed && spec.usual_measurement) spec.measured = usual.measured;
    }
  }
  for (const Param param : used) {
    if (background) check_for_background(param, study.root.at("theory"));
    for (const Param input : background ? std::vector{param} : inputs_of(param)) {
      if (find_spec(study.params, input) == nullptr) study.params.push_back(default_spec(input, study.root));
    }
  }
  std::ranges::stable_sort(study.params, {},
                           [](const ParamSpec& spec) { return std::min(static_cast<int>(spec.param), kParamCount); });
}

/// For the parameters that are free and have no `measured` of their own; null if there are none.
std::unique_ptr<const Term> usual_measurement(const Calibration& calibration, const Study& study,
                                              const Neutrinos& neutrinos) {
  GaussianData data;
  std::vector<Eigen::Index> rows;
  std::string name;
  for (Eigen::Index i = 0; i < std::ssize(calibration.params); ++i) {
    const ParamSpec* spec = find_spec(study.params, calibration.params[i]);
    if (spec == nullptr || spec->fixed || !spec->usual_measurement) continue;
    rows.push_back(i);
    data.observables.push_back({spec->param});
    data.values.push_back(1);
    name += (name.empty() ? "" : ", ") + name_of(spec->param);
  }
  if (rows.empty()) return nullptr;
  return make_gaussian_term({.name = name}, std::move(data), covariance_root(calibration.covariance(rows, rows), name),
                            neutrinos);
}

}  // namespace

Terms load_study_terms(Study& study, TermContext& context) {
  Terms terms = load_terms(study.likelihoods, context);
  add_free_params(study, terms);

  std::vector<Calibration> calibrations = {
      Calibration::planck()};  // one that several likelihoods share is measured once
  for (const auto& term : terms) {
    const Calibration& own = term->about().calibration;
    if (!std::ranges::contains(calibrations, own.params, &Calibration::params)) calibrations.push_back(own);
  }
  for (const Calibration& calibration : calibrations) {
    if (auto term = usual_measurement(calibration, study, context.neutrinos)) {
      append_term(terms, std::move(term), study.root);
    }
  }
  for (const ParamSpec& spec : study.params) {
    if (!spec.measured) continue;
    const auto [value, sigma] = *spec.measured;
    append_term(terms,
                make_gaussian_term({.name = name_of(spec.param)}, {{{spec.param}}, {value}, {}},
                                   Eigen::MatrixXd::Constant(1, 1, sigma), context.neutrinos),
                spec.place);
  }
  return terms;
}

}  // namespace cosmobelt
