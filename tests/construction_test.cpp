// CLs, the orderings of the estimate, refinement, generating points and regions, against closed forms.
#include <numbers>

#include "inference/contours.hpp"
#include "inference/gaussian.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;
using Construction = Sandbox;

void expect_end(const Json& found, const std::string& side, double in_sigma, double interpolation = 0.005) {
  EXPECT_NEAR(10 * found[side].get<double>(), in_sigma, interpolation + 35 * found[side + "_error"].get<double>())
      << found;
}

TEST_F(Construction, ClsAndItsBandFollowTheClosedFormAndComeUnaskedOnABound) {
  const Json result = run(run_neyman, bounded_gaussian(-1, 4.5, 16, "0.95"));
  const auto limit = [](double x) { return x + normal_score(0.05 * normal_tail(-x)); };
  expect_end(piece(result, "cls", 0.95), "upper", limit(-1));
  const Json& band = result["expected_limits"][0];
  for (int s = -2; s <= 2; ++s) {
    EXPECT_NEAR(10 * band["limits"][s + 2].get<double>(), limit(s), 0.005 + 35 * band["errors"][s + 2].get<double>())
        << s;
  }
  EXPECT_FALSE(run(run_neyman, bounded_gaussian(1, 4.5, 4, "0.95")).contains("expected_limits"));
  expect_end(piece(run(run_neyman, bounded_gaussian(1, 4.5, 16, "0.95", "cls")), "cls", 0.95), "upper", limit(1));
}

TEST_F(Construction, OrderingsOfTheEstimateGiveTheTextbookIntervals) {
  const std::string methods = "[central, upper, likelihood_ratio]";
  const Json far = run(run_neyman, bounded_gaussian(6, 9, 19, "0.9", methods));
  for (const char* method : {"central", "likelihood_ratio"}) {
    expect_end(piece(far, method, 0.9), "lower", 6 - 1.645, 0.015);
    expect_end(piece(far, method, 0.9), "upper", 6 + 1.645, 0.015);
  }
  expect_end(piece(far, "upper", 0.9), "upper", 6 + 1.282);
  const Json near = run(run_neyman, bounded_gaussian(2, 4.5, 19, "0.9", methods));
  expect_end(piece(near, "central", 0.9), "lower", 2 - 1.645);
  expect_end(piece(near, "likelihood_ratio", 0.9), "upper", 3.645, 0.015);  // Feldman and Cousins
  EXPECT_GT(10 * piece(near, "likelihood_ratio", 0.9)["lower"].get<double>(),
            0.5);  // theirs, 0.582, sees below the bound
  expect_end(piece(run(run_neyman, bounded_gaussian(-1, 3, 13, "0.9", methods)), "upper", 0.9), "upper", 1.282);
}

TEST_F(Construction, MoreToysGoToTheEndsUntilThePrecisionIsMet) {
  const Json result =
      run(run_neyman, bounded_gaussian(2, 4.5, 6, "[0.6827, 0.95]") + "precision: 0.0002", {.toys = 5000});
  EXPECT_TRUE(result["problems"].empty()) << result["problems"];
  for (const auto& [level, lower, upper] : {std::tuple(0.6827, 1.0, 3.0), std::tuple(0.95, 0.355, 3.960)}) {
    const Json found = piece(result, "neyman", level);
    EXPECT_LE(found["lower_error"], 0.0002);
    EXPECT_LE(found["upper_error"], 0.0002);
    expect_end(found, "lower", lower, 0.001);
    expect_end(found, "upper", upper, 0.001);
  }
}

// Measured are mnu >= 0 and Omega_m, which rises with it. With mnu's truth on its bound, theta_s behaves as if mnu were
// half known, so the critical value depends on where toys are generated.
TEST_F(Construction, BergerBoosTakesTheLeastFavourableNuisance) {
  const std::string study = R"(
theory: {emulator: mnu}
params: {omega_b: 0.0224, omega_cdm: 0.12, mnu: {measured: 0, sigma: 0.03}, h: {measured: 0.679, sigma: 0.0005}}
interest: {theta_s_100: {values: [1.0412, 1.0418, 1.0424]}}
levels: 0.95
toys: 200000
)";
  const auto cut = [&](const std::string& more) {
    return run(run_neyman, study + more)["belt"][0]["critical"][0]["t"].get<double>();
  };
  const double on_the_bound = cut("generate_at: truth\ntruth: {mnu: 0}");
  const double far_from_it = cut("generate_at: truth\ntruth: {mnu: 0.3}");
  EXPECT_NEAR(far_from_it, 3.841, 0.06);
  EXPECT_GT(std::abs(on_the_bound - far_from_it), 0.05);
  const double least_favourable = cut("generate_at: berger_boos");
  EXPECT_GT(least_favourable, std::max({on_the_bound, far_from_it, cut("")}) - 0.03);
  EXPECT_LT(least_favourable, std::max(on_the_bound, far_from_it) + 0.3);
}

double area(const Json& contour) {
  double twice = 0;
  for (std::size_t i = 1; i < contour.size(); ++i) {
    twice += contour[i - 1][0].get<double>() * contour[i][1].get<double>() -
             contour[i][0].get<double>() * contour[i - 1][1].get<double>();
  }
  return twice / 2;
}

TEST_F(Construction, RegionsOfAThinGaussianHaveTheAreaOfItsEllipses) {
  write("values.txt", "0 0.3 Omega_m\n0 100 h_rd");
  write("covariance.txt", "1e-4 -0.0097\n-0.0097 1");
  const Json result = run(run_neyman, R"(
theory: {emulator: background}
likelihood: {mine: {type: gaussian_data, measurements: values.txt, covariance: covariance.txt}}
interest: {Omega_m: , h_rd: }
nodes: 40
toys: 50000
)");
  EXPECT_TRUE(result["problems"].empty()) << result["problems"];
  EXPECT_EQ(result["belt"].size(), 40U);
  EXPECT_LT(result["profile"].size(), 49U * 49 / 2);
  ASSERT_EQ(result["regions"].size(), 4U);
  for (const Json& region : result["regions"]) {
    ASSERT_EQ(region["contours"].size(), 1U);
    const double ellipse =
        std::numbers::pi * 0.01 * std::sqrt(1 - 0.97 * 0.97) * -2 * std::log(1 - region["level"].get<double>());
    EXPECT_NEAR(area(region["contours"][0]) / ellipse, 1, 0.03) << region["method"];
  }
}

TEST_F(Construction, ARegionEndsOnABoundWhereToysLowerTheCut) {
  const Json result = run(run_neyman, R"(
theory: {emulator: mnu}
params: {mnu: {measured: 0, sigma: 0.1}, n_s: {measured: 0.965, sigma: 0.004}}
interest: {mnu: , n_s: }
levels: 0.95
nodes: 60
toys: 50000
)");
  EXPECT_EQ(result["regions"][1]["limited_by"], Json::array({"bound"}));
  const Json& on_bound = result["belt"][0];
  ASSERT_EQ(on_bound["at"]["mnu"], 0);
  EXPECT_NEAR(on_bound["critical"][0]["t"], 5.138,
              4 * on_bound["critical"][0]["error"].get<double>());  // half chi2_1, half chi2_2
  EXPECT_LT(area(result["regions"][1]["contours"][0]), area(result["regions"][0]["contours"][0]));
}

TEST(Contours, KeepIslandsAndHoles) {
  const auto excess = [](const PlanePoint& p) {
    return std::min(std::abs(std::hypot(p[0] + 2, p[1]) - 2) - 0.55, std::hypot(p[0] - 4, p[1] - 3) - 1.05);
  };
  std::vector<double> radii;
  for (const Outline& outline :
       trace_outlines({excess, {-6, -6}, {6, 6}, {{{-2, 0}, {0, 0}}, {{0, 0}, {1, 0}}, {{4, 3}, {4, 5}}}})) {
    const double signed_area = area(to_contour(outline));
    radii.push_back(std::copysign(std::sqrt(std::abs(signed_area) / std::numbers::pi), signed_area));
  }
  using ::testing::DoubleNear;
  EXPECT_THAT(radii, ::testing::UnorderedElementsAre(DoubleNear(2.55, 0.003), DoubleNear(-1.45, 0.003),
                                                     DoubleNear(1.05, 0.003)));
}

TEST_F(Construction, RequestsThatCannotBeMetAreRefused) {
  const std::string desi = "theory: {emulator: background}\nparams: {Omega_m: {measured: 0.3, sigma: 0.01}}\n";
  EXPECT_THAT(refusal([&] { run(run_neyman, desi + "interest: {Omega_m: }\nmethods: cls"); }),
              HasSubstr("cls needs a bound"));
  EXPECT_THAT(refusal([&] { run(run_neyman, desi + "interest: {Omega_m: , w0: , wa: }"); }),
              HasSubstr("one or two parameters"));
  EXPECT_THAT(refusal([&] { run(run_diagnose, desi + "interest: {Omega_m: , w0: }"); }),
              HasSubstr("takes one parameter"));
  EXPECT_THAT(refusal([&] { run(run_diagnose, desi + "interest: {Omega_m: }\ntruth: {w0: -0.9}"); }),
              HasSubstr("hold it at another value"));
  EXPECT_THAT(refusal([&] { run(run_significance, desi); }), HasSubstr("null_point"));
}

}  // namespace
}  // namespace cosmobelt::testing
