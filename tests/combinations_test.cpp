// Planck with BAO and supernovae, against Herold, Ferreira and Heinrich (arXiv:2408.07700).
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

const std::string kPlanck =
    "planck_2018_highl_plik.TTTEEE_lite_native: , planck_2018_lowl.TT: , planck_2018_lowl.EE: , "
    "planck_2018_lensing.native: ";
const std::string kWithBao = kPlanck + ", bao.smallz_2014: , bao.sdss_dr12_consensus_bao: ";

class Combination : public WithData {
 protected:
  Json profile(const std::string& emulator, const std::string& likelihoods, const std::string& interest) {
    Json result = run(run_profile, fmt::format("theory: {{emulator: {}}}\nlikelihood: {{{}}}\ninterest: "
                                               "{{{}}}\nlevels: [0.6827, 0.9545]\nmethods: parabola",
                                               emulator, likelihoods, interest));
    EXPECT_TRUE(result["problems"].empty()) << result["problems"];
    return result;
  }
};

// The paper used the full plik likelihood; the tolerances allow for plik_lite standing in.
TEST_F(Combination, HubbleConstant) {
  EXPECT_NEAR(profile("base", kPlanck, "H0: {points: 5}")["best_fit"]["params"]["H0"], 67.42, 0.15);
  EXPECT_NEAR(profile("base", kWithBao, "H0: {points: 5}")["best_fit"]["params"]["H0"], 67.68, 0.15);
}

TEST_F(Combination, NeutrinoMass) {
  const std::string scan = "mnu: {min: 0, max: 0.3, points: 11}";
  EXPECT_NEAR(piece(profile("mnu", kPlanck, scan), "parabola", 0.9545)["upper"], 0.18, 0.02);
  EXPECT_NEAR(piece(profile("mnu", kWithBao, scan), "parabola", 0.9545)["upper"], 0.11, 0.02);
}

TEST_F(Combination, DarkEnergy) {
  EXPECT_NEAR(profile("base", kWithBao, "w0: {points: 5}")["best_fit"]["params"]["w0"], -1.044, 0.015);
}

TEST_F(Combination, TabulatedBaoCanBeFitted) {
  const Json result = profile(
      "background",
      "bao.sdss_dr7_mgs: , bao.sdss_dr12_lrg_bao_dmdh: , bao.sdss_dr16_lrg_bao_dmdh: , bao.sdss_dr16_bao_elg: , "
      "bao.sdss_dr16_qso_bao_dmdh: , bao.sdss_dr16_baoplus_lyauto: , bao.sdss_dr16_baoplus_lyxqso: ",
      "Omega_m: {points: 5}");
  const Json interval = piece(result, "graphical", 0.6827);
  EXPECT_LT(interval["lower"], 0.2975);  // DESI's value, from a later survey of the same sky
  EXPECT_GT(interval["upper"], 0.2975);
}

// Traced along w0, a fifth of these toys miss a minimum at low Omega_m, where dark energy mimics matter.
TEST_F(Combination, ToysOfDistancesAloneFindBothMinimaInW0AndWa) {
  const Json result = run(run_significance,
                          "theory: {emulator: background}\nlikelihood: {bao.desi_dr2: , sn.union3: }\n"
                          "params: {Omega_m: {min: 0.1}}\nnull_point: {w0: -1, wa: 0}\ntoys: 5000\naudit: 1000");
  EXPECT_TRUE(result["problems"].empty()) << result["problems"];
  EXPECT_LE(result["audit"]["over_0.01"], 3);
}

TEST_F(Combination, ExamplesPassTheirChecks) {
  for (const char* name : {"planck_desi_mnu", "planck_desi_union3_wa", "desi_omega_m"}) {
    const Json result =
        run(run_neyman, read_file(get_source_directory() / "examples" / fmt::format("{}.yaml", name)), {.toys = 20000});
    EXPECT_TRUE(result["problems"].empty()) << name << result["problems"];
    if (result["belt"][0]["at"].contains("mnu")) continue;
    const Json& cut =
        result["belt"][result["belt"].size() / 2]["critical"][1];  // far from any bound, Wilks's theorem holds
    EXPECT_NEAR(cut["t"], 3.841, 4 * cut["error"].get<double>()) << name;
  }
}

}  // namespace
}  // namespace cosmobelt::testing
