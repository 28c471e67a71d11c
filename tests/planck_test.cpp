// Whole studies against Herold, Ferreira and Heinrich (arXiv:2408.07700), and against CLASS.
#include <fmt/ranges.h>

#include <ranges>

#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;

class Planck : public WithData {
 protected:
  Json example(const std::string& name, const std::string& extra = "") {
    return run(run_neyman, read_file(get_source_directory() / "examples" / (name + ".yaml")) + extra);
  }
};

TEST_F(Planck, ProfilesMatchThePublishedPoints) {
  for (const auto& [param, emulator] : {std::pair("h", "base"), std::pair("Mnu", "mnu"), std::pair("w0", "base")}) {
    std::map<double, double> published;
    for (const auto& row : reference_rows("herold_profiles.csv")) {
      if (row[0] == param && row[1] == "plik_lite") published[std::stod(row[2])] = std::stod(row[3]);
    }
    const Json result =
        run(run_profile, fmt::format("theory: {{emulator: {}}}{}interest: {{{}: {{values: [{}]}}}}", emulator, kLite,
                                     param, fmt::join(std::views::keys(published), ", ")));
    const double lowest = std::ranges::min(std::views::values(published));
    ASSERT_EQ(result["profile"].size(), published.size());
    for (const Json& row : result["profile"]) {
      const double expected = published.at(row["at"].front());
      if (expected >= lowest + 10) continue;
      EXPECT_NEAR(row["chi2"], expected, 0.4) << row["at"];
    }
  }
}

TEST_F(Planck, HubbleConstantMatchesAndObeysWilks) {
  const Json result = example("lite_h");
  const Json interval = piece(result, "graphical", 0.6827);
  EXPECT_NEAR(result["best_fit"]["params"]["H0"], 67.03, 0.1);
  EXPECT_NEAR((interval["upper"].get<double>() - interval["lower"].get<double>()) / 2, 0.60, 0.03);
  for (const Json& row : result["belt"]) {
    EXPECT_NEAR(row["critical"][1]["t"], 3.841, 4 * row["critical"][1]["error"].get<double>());
  }
  const Json fit = run(run_fit, "theory: {emulator: base}" + kLite);
  EXPECT_NEAR(fit["best_fit"]["errors"]["H0"], 0.60, 0.03);
  EXPECT_NEAR(fit["goodness_of_fit"]["p_value"], 0.762,
              3 * fit["goodness_of_fit"]["error"].get<double>());  // chi2 = 582.8 for 608 degrees of freedom
}

TEST_F(Planck, NeutrinoLimitMatchesAndClassAgrees) {
  const Json result = example("lite_mnu", "exact_checks: 8\naudit: 2000");
  EXPECT_NEAR(piece(result, "parabola", 0.9545)["upper"], 0.161, 0.01);
  EXPECT_TRUE(result["problems"].empty()) << result["problems"];
  EXPECT_EQ(result["exact"]["status"], "checked");
  EXPECT_LE(result["exact"]["runs"], 8);
  EXPECT_LT(result["exact"]["max_t_error"], 0.15);
  EXPECT_EQ(result["exact"]["toys"].size(), 1U);
  for (const Json& row : result["belt"]) EXPECT_EQ(row["failed"], 0);
}

TEST_F(Planck, DarkEnergyBeltPassesItsAudit) {
  const Json result = example("lite_w0", "audit: 2000");
  EXPECT_TRUE(result["problems"].empty()) << result["problems"];
  EXPECT_EQ(piece(result, "neyman", 0.95)["lower_kind"], "bound");
}

TEST_F(Planck, ExactChecksCatchAWrongEmulator) {
  Emulator emulator = *model("theory: {emulator: base}" + kLite)->emulator();
  emulator.network.output.topRows(std::ssize(emulator.nodes)) *= 1.002;  // TT only
  emulator.save(folder / "wrong.cbor");
  const Json result = run(run_fit, "theory: {emulator: wrong.cbor}\nexact_checks: 1" + kLite);
  EXPECT_THAT(result["problems"].dump(), HasSubstr("from CLASS"));
}

/// Each case exercises another way of turning a study into coordinates.
class Parameterisation : public Sandbox, public ::testing::WithParamInterface<const char*> {};

TEST_P(Parameterisation, ToysPassTheAuditAndTheProfileHoldsItsParameter) {
  const std::string survey = kSurvey.substr(0, kSurvey.find("params:"));
  const Json result = run(run_neyman, survey + GetParam() + "\ntoys: 4000");
  EXPECT_TRUE(result["problems"].empty()) << result["problems"];
  for (const Json& row : result["profile"]) {
    const double value = row["at"].front();
    EXPECT_NEAR(row["params"][row["at"].begin().key()], value, 1e-8 * (1 + std::abs(value)));
  }
}

INSTANTIATE_TEST_SUITE_P(
    , Parameterisation,
    ::testing::Values(
        "theory: {emulator: base}\nparams: {tau: {measured: 0.06, sigma: 0.006}}\ninterest: {sigma8: {points: 5}}",
        "theory: {emulator: base}\nparams: {tau: {measured: 0.06, sigma: 0.006}}\ninterest: {logA: {points: 5}}",
        "theory: {emulator: base}\nparams: {logA: 3.045}\ninterest: {tau: {points: 5}}",
        "theory: {emulator: base}\nparams: {tau: 0.0543}\ninterest: {Omega_m: {points: 5}}",
        "theory: {emulator: base}\nparams: {tau: 0.0543, w0: {min: -3, max: -0.4}, h: {max: 1.2}}\ninterest: {w0: "
        "{values: [-2, -1, -0.6]}}",
        "theory: {emulator: base}\nparams: {tau: 0.0543, ombh2: 0.022383, omch2: 0.12011, ns: 0.96605, logA: "
        "3.0448}\ninterest: {h: {points: 5}}",
        "theory: {emulator: mnu}\nparams: {tau: 0.0543, h: 0.6732}\ninterest: {mnu: {points: 5}}",
        "theory: {emulator: mnu}\nparams: {tau: 0.0543, mnu: {max: 1}}\ninterest: {H0: {values: [60, 63, 66, 68]}}",
        "theory: {emulator: mnu}\nparams: {tau: {min: 0.02, measured: 0.06, sigma: 0.006}, A_planck: , mnu: {max: "
        "1}}\ninterest: {mnu: {points: 5}}"));

}  // namespace
}  // namespace cosmobelt::testing
