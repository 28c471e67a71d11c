// Released likelihoods against the values that their authors, Cobaya and other programs give.
#include <Eigen/Cholesky>
#include <numbers>

#include "inference/gaussian.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;
using enum Spectrum;

constexpr const char* kS1 = "planck_2018_bestfit/base_plikHM_TTTEEE_lowl_lowE.minimum.theory_cl";
constexpr const char* kS2 =
    "planck_2018_bestfit/COM_PowerSpect_CMB-base-plikHM-TTTEEE-lowl-lowE-lensing-minimum-theory_R3.01.txt";

class Released : public WithData {
 protected:
  double chi2(const std::string& entry, const Spectra& spectra, const Point& point) {
    return chi2_of(write("entry.yaml", entry), spectra, point);
  }
  double chi2(const std::string& entry, const std::pair<Spectra, Point>& input) {
    return chi2(entry, input.first, input.second);
  }

  static Point p15(double h, double r_d) {
    Point point;
    point[Param::omega_b] = 0.02225203;
    point[Param::omega_cdm] = 0.1198657;
    point[Param::h] = h;
    point[Param::r_d] = r_d;
    return point;
  }

  /// Cobaya's test point is given by theta_MC, and DESI's chi2 moves by 0.2 within the stated digits of h. So DR2's
  /// value fixes those digits, and the stated Omega_m and every other value check them.
  Point p15() {
    const auto miss = [&](double h) { return chi2("bao.desi_dr2:", Spectra(1, 1), p15(h, 147.257)) - 30.48; };
    const Point point = p15(find_root(miss, 0.672, 0.673, 1e-9), 147.257);
    EXPECT_NEAR(Background(point, BackgroundTheory::kNeutrinos).matter_fraction(), 0.3156, 5e-5);
    return point;
  }
};

TEST_F(Released, Commander) {
  EXPECT_NEAR(chi2("planck_2018_lowl.TT:", test_vector("commander", {TT})), 2 * 11.588945, 2e-5);
  EXPECT_NEAR(chi2("planck_2018_lowl.TT:", stored_spectra(kS1), calibrated(1.00061)), 23.25721, 1e-4);
}

TEST_F(Released, SimAllAndSRoll2) {
  const std::string exact = "planck_2018_lowl.EE: {interpolate: false}";
  EXPECT_NEAR(chi2(exact, test_vector("simall_ee_clik_selfcheck", {EE})), 2 * 197.9897922, 1e-6);
  EXPECT_NEAR(chi2(exact, test_vector("simall_ee", {EE})), 2 * 197.99117722, 1e-6);
  EXPECT_NEAR(chi2(exact, stored_spectra(kS1), calibrated(1.00061)), 396.0499, 1e-4);
  Spectra centred = stored_spectra(kS1);  // interpolation passes through the middle of each stair
  for (int l = 2; l < 30; ++l) centred(EE, l) = (std::floor(centred(EE, l) / std::pow(1.00061, 2) / 1e-4) + 0.5) * 1e-4;
  EXPECT_NEAR(chi2("planck_2018_lowl.EE:", centred, {}), 396.0499, 1e-4);
  EXPECT_NEAR(chi2("planck_2018_lowl.EE_sroll2: {interpolate: false}", stored_spectra(kS1), calibrated(1.00061)),
              390.048173, 1e-6);
}

TEST_F(Released, CompressedLowMultipoles) {
  Spectra spectra(29, 1);
  const Eigen::MatrixXd table = data_table("planck-low-py/example_Cl.txt");
  for (const auto& row : table.rowwise()) {
    const auto l = static_cast<int>(row[0]);
    spectra(TT, l) = row[1] * l * (l + 1) / (2 * std::numbers::pi);
    spectra(EE, l) = row[2] * l * (l + 1) / (2 * std::numbers::pi);
  }
  EXPECT_NEAR(chi2("planck_2018_lowl.TT_lognormal:", spectra, {}), 2 * 11.660801515314658, 1e-9);
  EXPECT_NEAR(chi2("planck_2018_lowl.EE_lognormal:", spectra, {}), -2 * 9.656235151568294, 1e-9);
  EXPECT_NEAR(chi2("planck_2018_lowl.TT_two_bins:", stored_spectra("planck-lite-py/Dl_planck2015fit.dat"), {}),
              2 * (293.95586501795134 - 291.33481235418), 1e-6);
}

TEST_F(Released, PlanckLensing) {
  const std::map<std::string, double> cobaya = {{"planck_2018_lensing.native:", 8.863986307},
                                                {"planck_2018_lensing.CMBMarged:", 9.081965315},
                                                {"planckpr4lensing.PlanckPR4Lensing:", 8.698124664},
                                                {"planckpr4lensing.PlanckPR4LensingMarged:", 8.506194226}};
  for (const auto& [entry, expected] : cobaya) {
    EXPECT_NEAR(chi2(entry, stored_spectra(kS2), calibrated(1.00044)), expected, 1e-6) << entry;
  }
  EXPECT_NEAR(chi2("planck_2018_lensing.native:", test_vector("smica", {PP, TT, EE, TE})), 2 * 4.41526, 2 * 0.003);
}

TEST_F(Released, SptAndAct) {
  Point point;
  point[Param::T_cal] = point[Param::E_cal] = 1.001;
  EXPECT_NEAR(
      chi2("spt3g_2018.TTTEEE_lite:", stored_spectra("candl_data/tests/SPT3G_2018_TTTEEE_lite_test_spec.txt"), point),
      141.74004888, 1e-6);
  Spectra spectra(3001, 1);
  const Eigen::MatrixXd table = data_table("candl_data/tests/ACT_DR6_Lens_test_spec.txt");
  for (const auto& row : table.rowwise()) spectra(PP, static_cast<int>(row[0])) = row[6] * 2 / std::numbers::pi;
  EXPECT_NEAR(chi2("act_dr6.lensing_only:", spectra, {}), 2 * 7.028457181071917, 1e-6);
}

TEST_F(Released, DistancesAtCobayasTestPoint) {
  const std::vector<std::tuple<std::string, double, double>> cobaya = {{"bao.sixdf_2011_bao", 0.088, 0.02},
                                                                       {"bao.sdss_dr7_mgs", 0.92689, 0.02},
                                                                       {"bao.sdss_dr12_consensus_bao", 5.687, 0.04},
                                                                       {"bao.sdss_dr12_lrg_bao_dmdh", 2.95, 0.04},
                                                                       {"bao.sdss_dr16_lrg_bao_dmdh", 3.29, 0.04},
                                                                       {"bao.sdss_dr16_bao_elg", 0.37, 0.06},
                                                                       {"bao.sdss_dr16_qso_bao_dmdh", 0.54, 0.04},
                                                                       {"bao.sdss_dr16_baoplus_lyauto", 1.74, 0.04},
                                                                       {"bao.sdss_dr16_baoplus_lyxqso", 3.24, 0.04},
                                                                       {"bao.desi_2024_bao_all", 21.37, 0.02},
                                                                       {"sn.union3", 26.31, 0.1}};
  for (const auto& [name, expected, tolerance] : cobaya) {
    EXPECT_NEAR(chi2(name + ":", Spectra(1, 1), p15()), expected, tolerance) << name;
  }
  // CAMB 2.0's own h and r_d for that theta_MC, and the chi2 of its distances.
  EXPECT_NEAR(chi2("bao.desi_dr2:", Spectra(1, 1), p15(0.67242095, 147.26956)), 30.696, 0.02);
}

TEST_F(Released, DesiTracersAddUpToTheWhole) {
  const auto total = [&](const std::string& prefix, const std::vector<std::string>& tracers) {
    double sum = 0;
    for (const std::string& tracer : tracers) sum += chi2(prefix + tracer + ":", Spectra(1, 1), p15());
    return sum;
  };
  EXPECT_NEAR(total("bao.desi_2024_bao_", {"bgs_z1", "lrg_z1", "lrg_z2", "lrgpluselg_z1", "elg_z2", "qso_z1", "lya"}),
              21.37, 0.02);
  EXPECT_NEAR(total("bao.desi_dr2.desi_bao_", {"bgs", "lrg1", "lrg2", "lrg3pluselg1", "elg2", "qso", "lya"}), 30.48,
              0.02);
}

TEST_F(Released, BicepKeckPlanck) {
  const auto foregrounds = [](const std::array<double, 7>& values) {
    Point point;
    for (int i = 0; i < 7; ++i) point[static_cast<Param>(static_cast<int>(Param::BBdust) + i)] = values.at(i);
    return point;
  };
  EXPECT_NEAR(chi2("bicep_keck_planck_2015:", stored_spectra(kS2), foregrounds({3.3, 0, -0.42, -0.6, 1.59, -3.3, 0})),
              44.348274988, 1e-6);
  EXPECT_NEAR(
      chi2("bicep_keck_planck_2015: {dataset_params: {maps_use: [B2K_B, P100_B, P143_B, P217_B, P353_B], use_max: 9}}",
           stored_spectra(kS2), foregrounds({4, 1e-4, -0.5, -0.6, 1.55, -3.1, 0.2})),
      176.415119275, 1e-6);
}

TEST_F(Released, BicepKeck2015) {
  constexpr std::array kForegrounds = {4.648994, 1.542620, -0.5338430, -0.1915241, 1.576173, -3.040606, -0.3441905};
  Point point;
  for (int i = 0; i < 7; ++i) point[static_cast<Param>(static_cast<int>(Param::BBdust) + i)] = kForegrounds.at(i);
  EXPECT_NEAR(chi2("bicep_keck_2015:", stored_spectra(kS2), point), 736.529045456, 1e-5);
}

TEST_F(Released, Lollipop) {
  const std::map<std::string, double> expected_chi2 = {{"lowlE:", 32.695743743},
                                                       {"lowlB:", 30.320266799},
                                                       {"lowlEB:", 101.122359580},
                                                       {"lowlB: {lmax: 150}", 60.971062370}};
  for (const auto& [entry, expected] : expected_chi2) {
    EXPECT_NEAR(chi2("planck_2020_lollipop." + entry, stored_spectra(kS2), calibrated(1.00044)), expected, 1e-5)
        << entry;
  }
}

TEST_F(Released, LargeSupernovaSamplesAtCobayasTestPoint) {
  EXPECT_NEAR(chi2("sn.pantheonplus:", Spectra(1, 1), p15()), 1403.69, 0.1);
  EXPECT_NEAR(chi2("sn.desy5:", Spectra(1, 1), p15()), 1644.94, 0.1);
}

TEST_F(Released, OverlappingDataAndToysWithoutAGeneratorAreRefused) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"likelihood: {bao.sdss_dr12_consensus_bao: , bao.sdss_dr16_lrg_bao_dmdh: }", "counts the same observations"},
      {"likelihood: {planck_2018_lowl.EE: }\nparams: {tau: {measured: 0.05, sigma: 0.01}}",
       "counts the same observations"},
      {"likelihood: {planck_2018_highl_plik.TT_lite_native: , planck_2018_lensing.CMBMarged: }", "cannot be combined"},
      {"likelihood: {planck_2018_lowl.EE: }\ninterest: {tau: }", "for toys use planck_2018_lowl.EE_lognormal"}};
  for (const auto& item : cases) {
    EXPECT_THAT(refusal([&] { run(run_neyman, "theory: {emulator: base}\n" + item.first); }), HasSubstr(item.second));
  }
}

TEST_F(Released, TooManyFreeParametersAreRefused) {
  const std::string study =
      "theory: {emulator: base}\nlikelihood: {bicep_keck_planck_2015: }\nparams: {r: , n_t: , BBsync: , BBalphadust: , "
      "BBalphasync: , BBbetasync: , BBdustsynccorr: , BBTdust: , delta_dust: , delta_sync: }";
  EXPECT_THAT(refusal([&] { run(run_fit, study); }), HasSubstr("at most 16 parameters"));
}

TEST_F(Released, DesiAloneGivesItsPublishedParameters) {
  const Json fit = run(run_fit, "theory: {emulator: background}\nlikelihood: {bao.desi_dr2: }")["best_fit"];
  EXPECT_NEAR(fit["params"]["Omega_m"], 0.2975, 0.0005);
  EXPECT_NEAR(fit["errors"]["Omega_m"], 0.0086, 0.0002);
  EXPECT_NEAR(fit["params"]["h_rd"], 101.54, 0.05);
  EXPECT_NEAR(fit["errors"]["h_rd"], 0.73, 0.02);
}

/// Made-up samples in the released layouts, against the textbook formula.
using Supernovae = Sandbox;

TEST_F(Supernovae, PantheonPlusAndDesFormats) {
  constexpr int kCount = 30;
  Point point;
  point[Param::h] = 0.7;
  const Eigen::ArrayXd z = Eigen::ArrayXd::LinSpaced(kCount, 0.005, 2.2);
  const Eigen::ArrayXd wiggle = 0.1 * (37 * z).sin();
  const Eigen::MatrixXd systematic =
      0.01 * Eigen::MatrixXd::Identity(kCount, kCount) + wiggle.matrix() * wiggle.matrix().transpose();
  std::string pantheon = "CID IDSURVEY zHD zHEL m_b_corr\n";
  std::string des = "CID,zHD,zHEL,MU,MUERR_FINAL\n";
  for (int i = 0; i < kCount; ++i) {
    const double magnitude =
        5 * std::log10((1.001 + z[i]) * Background(point, BackgroundTheory::kNeutrinos).comoving_distance(z[i])) + 6 +
        0.1 * std::cos(i);
    pantheon += fmt::format("sn{} 51 {} {} {}\n", i, z[i], z[i] + 0.001, magnitude);
    des += fmt::format("sn{},{},{},{},0.2\n", i, z[i], z[i] + 0.001, magnitude);
  }
  std::string covariance = std::to_string(kCount);
  for (const double value : systematic.reshaped()) covariance += fmt::format("\n{}", value);
  write("sn_data/cov.txt", covariance);
  for (const auto& [name, subfolder, table, first, variance] :
       {std::tuple("sn.pantheonplus", "PantheonPlus", pantheon, 1, 0.0),
        std::tuple("sn.desy5", "DESY5", des, 0, 0.04)}) {
    write(fmt::format("sn_data/{}/table.txt", subfolder), table);
    write(fmt::format("sn_data/{}/config.dataset", subfolder),
          fmt::format("data_file = {}/table.txt\nmag_covmat_file = cov.txt", subfolder));
    const int n = kCount - first;
    const Eigen::MatrixXd q = (systematic.bottomRightCorner(n, n) + variance * Eigen::MatrixXd::Identity(n, n))
                                  .llt()
                                  .solve(Eigen::MatrixXd::Identity(n, n));
    const Eigen::VectorXd r = 0.1 * Eigen::ArrayXd::LinSpaced(n, first, kCount - 1).cos();
    EXPECT_NEAR(chi2_of(write("entry.yaml", std::string(name) + ":"), Spectra(1, 1), point, folder),
                r.dot(q * r) - std::pow((q * r).sum(), 2) / q.sum(), 1e-6)
        << name;
  }
}

using UserData = Sandbox;

TEST_F(UserData, MixDistancesAndParameters) {
  write("mine.txt", "# z value sigma label\n0 0.31 0.02 Omega_m\n0.001 0.0300 0.0003 DM_over_rs\n");
  const Json result = run(run_evaluate,
                          "theory: {emulator: background}\nlikelihood: {mine: {type: gaussian_data, measurements: "
                          "mine.txt}}\nparams: {Omega_m: 0.3, h_rd: 100}");
  const double nearby = 2997.92458 * 0.001 * (1 - 0.75 * 0.3 * 0.001) / 100;  // cz/H0 (1 - (1 + q0) z / 2), over r_d
  EXPECT_NEAR(result["chi2"], 0.25 + std::pow((0.03 - nearby) / 0.0003, 2), 1e-4);
}

}  // namespace
}  // namespace cosmobelt::testing
