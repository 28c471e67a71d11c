// Forecast BAO: the two distances in independent redshift bins.
#include "likelihood/catalogue.hpp"
#include "likelihood/distances/bao_sources.hpp"
#include "likelihood/distances/gaussian_data.hpp"
#include "likelihood/surveys/surveys.hpp"

namespace cosmobelt {
namespace {

// Font-Ribera et al., arXiv:1308.4164.
constexpr const char* kBaoPresets = R"(
survey.desi:
  z: [0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95, 1.05, 1.15, 1.25, 1.35, 1.45, 1.55, 1.65, 1.75, 1.85]
  percent_DA: [2.78, 1.87, 1.45, 1.19, 1.01, 0.87, 0.77, 0.76, 0.88, 0.91, 0.91, 0.91, 1.00, 1.17, 1.50, 2.36, 3.62, 4.79]
  percent_H: [5.34, 3.51, 2.69, 2.20, 1.85, 1.60, 1.41, 1.35, 1.42, 1.41, 1.38, 1.36, 1.46, 1.66, 2.04, 3.15, 4.87, 6.55]
)";

}  // namespace

std::unique_ptr<const Term> load_bao_survey(const Setting& entry, TermContext& context) {
  SurveyKeys keys(entry, kBaoPresets, {"z", "percent_DA", "percent_H", "correlation", "error_scale"});
  const Eigen::ArrayXd z = keys.positives("z");
  if (z.size() > 1000 || z.maxCoeff() > 100) entry.fail("give at most 1000 redshifts, up to 100");
  const double scale = keys.number("error_scale", 1, 1e-3, 1e3) / 100;
  const Eigen::ArrayXd transverse = scale * keys.positives("percent_DA", z.size());
  const Eigen::ArrayXd radial = scale * keys.positives("percent_H", z.size());
  const double correlation = keys.number("correlation", 0.4, -0.99, 0.99);

  const Point truth = context.truth().point;
  const Background background(truth, context.neutrinos);
  GaussianData data;
  Eigen::MatrixXd root = Eigen::MatrixXd::Zero(2 * z.size(), 2 * z.size());
  for (Eigen::Index i = 0; i < z.size(); ++i) {
    for (const Distance kind : {Distance::DA_over_rs, Distance::bao_Hz_rs}) {
      data.observables.push_back({kind, z[i]});
      data.values.push_back(distance_at(kind, z[i], background, truth[Param::r_d]));
    }
    root(2 * i, 2 * i) = transverse[i] * data.values[2 * i];
    root.block<1, 2>(2 * i + 1, 2 * i) =
        radial[i] * data.values[2 * i + 1] * Eigen::RowVector2d(correlation, std::sqrt(1 - correlation * correlation));
  }
  Term::Description description{.name = entry.key(), .settings = keys.resolved, .simulated = true};
  const auto claim = [&](double from, double to, const char* source) {
    if ((z > from && z <= to).any()) description.sources.emplace_back(source);
  };
  claim(0, 0.4, bao::kBright);
  claim(0.4, 0.6, bao::kRedNear);
  claim(0.6, 0.8, bao::kRedFar);
  claim(0.8, 1.1, bao::kEmissionLine);
  claim(1.1, 1.9, bao::kEmissionLineFar);
  claim(1.1, 1.9, bao::kQuasars);
  claim(1.9, 3.5, bao::kForest);
  return make_gaussian_term(std::move(description), std::move(data), std::move(root), context.neutrinos);
}

std::vector<NamedLikelihood> bao_survey_likelihoods() {
  return {{"survey.desi", [](const Setting& entry, const std::string&, TermContext& context) {
             return load_bao_survey(entry, context);
           }}};
}

}  // namespace cosmobelt
