// Surveys and forecasts, against closed forms and a Fisher matrix from CLASS.
#include <Eigen/LU>
#include <numbers>

#include "inference/gaussian.hpp"
#include "inference/survey_limitations.hpp"
#include "tests/support.hpp"
#include "theory/class_runner.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;
using enum Spectrum;

/// Knox's N_l, as D_l.
double knox(double beam_arcmin, double depth, int l) {
  const double arcmin = std::numbers::pi / 10800;
  return std::pow(depth * arcmin, 2) * std::exp(l * (l + 1.0) * std::pow(beam_arcmin * arcmin, 2) / std::log(256.0)) *
         l * (l + 1.0) / (2 * std::numbers::pi);
}

class Forecast : public Sandbox {
 protected:
  Json forecast(const std::string& study) {
    const Json result = run(run_forecast, study + "\nexact_checks: 0");
    EXPECT_TRUE(result["problems"].empty()) << result["problems"];
    return result["forecast"];
  }

  /// With only the amplitude free.
  static std::string amplitude(const std::string& likelihoods) {
    return fmt::format(
        "theory: {{emulator: base}}\nlikelihood: {{{}}}\ntoys: 200\n"
        "params: {{ombh2: 0.022383, omch2: 0.12011, theta_s_100: 1.041783, ns: 0.96605, tau: 0.0543}}\n",
        likelihoods);
  }

  double amplitude_error(const std::string& likelihoods) {
    return forecast(amplitude(likelihoods))["fisher_sigma"]["ln_A_s_1e10"];
  }
};

TEST_F(Forecast, HasTheFisherErrorsOfDifferencesOfClassAndToysThatScatterSo) {
  const std::string study =
      "theory: {emulator: base}\nlikelihood: {survey.litebird: {fields: [T, E]}}\ntoys: 8000\n"
      "params: {ombh2: 0.022383, omch2: 0.12011, theta_s_100: 1.041783, logA: 3.0448}";
  const auto wide = model(study);
  const Point truth = wide->point(wide->true_coordinates({}));
  const std::array<Param, 2> params = {Param::n_s, Param::tau_reio};
  constexpr double kStep = 0.002;
  std::vector<Spectra> runs;
  for (const Param param : params) {
    for (const double step : {-kStep, kStep}) {
      Point point = truth;
      point[param] += step;
      runs.push_back(run_class(wide->emulator()->class_model.input(point)).spectra);
    }
  }
  Eigen::Matrix2d fisher = Eigen::Matrix2d::Zero();
  for (int l = 2; l <= 1350; ++l) {
    const auto matrix = [&](int i) {
      return Eigen::Matrix2d{{runs[i](TT, l) + knox(31, 4.1, l), runs[i](TE, l)},
                             {runs[i](TE, l), runs[i](EE, l) + knox(31, 5.8, l)}};
    };
    const Eigen::Matrix2d inverse = ((matrix(0) + matrix(1)) / 2).inverse();
    const auto slope = [&](int p) -> Eigen::Matrix2d {
      return inverse * (matrix(2 * p + 1) - matrix(2 * p)) / (2 * kStep);
    };
    for (int p = 0; p < 2; ++p) {
      for (int q = 0; q < 2; ++q) fisher(p, q) += (l + 0.5) * 0.7 * (slope(p) * slope(q)).trace();
    }
  }
  const Json found = forecast(study);
  for (int p = 0; p < 2; ++p) {
    const double expected = std::sqrt(fisher.inverse()(p, p));
    EXPECT_NEAR(found["fisher_sigma"][name_of(params.at(p))], expected, 0.02 * expected);
    EXPECT_NEAR(found["toy_sigma"][name_of(params.at(p))], expected, 0.035 * expected);
  }
}

TEST_F(Forecast, GivesAGaussiansLimitsAndChanceOfDiscovery) {
  const Json found = forecast(
      "theory: {emulator: mnu}\nparams: {mnu: {measured: 0, sigma: 0.1}}\ninterest: {mnu: }\n"
      "truth: {mnu: 0}\nlevels: [0.9]\ntoys: 200000");
  EXPECT_NEAR(found["fisher_sigma"]["mnu"], 0.1, 1e-6);
  EXPECT_NEAR(found["asimov_sigma"]["mnu"], 0.1, 1e-4);
  const std::array<double, 3> feldman_cousins = {0.164, 0.264, 0.364};  // their Table X at 0, 1 and 2 sigma
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(found["expected_limits"][0]["limits"][2 + i], feldman_cousins.at(i), 0.003);
  ASSERT_EQ(found["discovery"]["chances"].size(), 7U);
  for (const Json& row : found["discovery"]["chances"]) {
    // p = 0.0027 lies 2.782 sigma out in the one tail that the bound leaves.
    EXPECT_NEAR(row["3_sigma"]["toys"], normal_tail(2.782 - row["true_value"].get<double>() / 0.1), 0.005);
  }
}

TEST_F(Forecast, CountsSharedSkyOnceAndSweepsASetting) {
  const std::string noiseless =
      "type: cmb_survey, fields: T, l_min: 2, l_max: 400, beam_arcmin: 1, noise_T: 0.01, noise_P: 1";
  const auto expected = [](double f_sky) { return std::sqrt(2 / (f_sky * (401 * 401 - 4))); };
  const std::string both = fmt::format(
      "above: {{platform: satellite, f_sky: 0.7, {0}}}, below: {{platform: ground, f_sky: 0.4, {0}}}", noiseless);
  const Json found = forecast(amplitude(both) + "sweep: {above: {f_sky: [0.9, 1]}}");
  EXPECT_NEAR(found["fisher_sigma"]["ln_A_s_1e10"], expected(0.7), 0.005 * expected(0.7));
  EXPECT_NEAR(found["sweep"]["rows"][1]["fisher_sigma"]["ln_A_s_1e10"], expected(1), 0.005 * expected(1));
  EXPECT_THAT(refusal([&] { amplitude_error("survey.planck: , survey.litebird: "); }), HasSubstr("the same sky"));
  EXPECT_THAT(refusal([&] { amplitude_error("survey.simons_observatory: "); }), HasSubstr("--l-max 5000"));
}

TEST_F(Forecast, ListsWhatItsSurveysLackForTheFreeParameters) {
  using ::testing::ElementsAre;
  const auto list_limitations = [&](const std::string& likelihoods, const std::string& params) {
    return list_survey_limitations(
        *model(fmt::format("theory: {{emulator: mnu}}\nlikelihood: {{{}}}\nparams: {{{}}}", likelihoods, params)));
  };
  EXPECT_THAT(list_limitations("survey.cmb_s4: {l_max: 300}", "r: "),
              ElementsAre(HasSubstr("no term has B modes"), HasSubstr("tau_reio is free"),
                          HasSubstr("survey.cmb_s4 has no foregrounds"), HasSubstr("1/f noise")));
  EXPECT_THAT(list_limitations("survey.cmb_s4: {l_max: 300, knee_T: 100}", "mnu: , tau: {measured: 0.05, sigma: 0.01}"),
              ElementsAre(HasSubstr("no foregrounds")));
  EXPECT_THAT(list_limitations("survey.litebird: {l_max: 200}", "r: "),
              ElementsAre(HasSubstr("above all that of r"), HasSubstr("no delensing")));
  EXPECT_THAT(list_limitations("survey.litebird: {l_max: 200, foreground_BB: 1e-4}, survey.desi: ", "mnu: "),
              ElementsAre(HasSubstr("lensing reconstruction"), HasSubstr("residual of known power"),
                          HasSubstr("BAO distances")));
  EXPECT_THAT(list_limitations("bao.sixdf_2011_bao: ", "mnu: "), ElementsAre());
}

TEST_F(Forecast, ReadsTheNoiseOfChannelsFromAFileToo) {
  std::string rows;
  for (int l = 2; l <= 1350; ++l) {
    const double raw = 2 * std::numbers::pi / (l * (l + 1.0));
    rows += fmt::format("{0} {1} {2} {2}\n", l, raw * knox(31, 4.1, l), raw * knox(31, 5.8, l));
  }
  write("noise.txt", rows);
  EXPECT_NEAR(amplitude_error("survey.litebird: {noise_file: noise.txt}"), amplitude_error("survey.litebird: "), 1e-9);
}

}  // namespace
}  // namespace cosmobelt::testing
