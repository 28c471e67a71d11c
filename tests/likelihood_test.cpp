// Likelihood values against other programs' and against hand-worked cases.
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;

class PlikLite : public WithData {
 protected:
  fs::path all = write("all.yaml", "planck_2018_highl_plik.TTTEEE_lite_native:");
  fs::path tt = write("tt.yaml", "planck_2018_highl_plik.TT_lite_native:");
};

TEST_F(PlikLite, MatchesCobayaAndPlanckLitePy) {
  const Spectra spectra = stored_spectra("planck-lite-py/Dl_planck2015fit.dat");
  EXPECT_NEAR(chi2_of(all, spectra), 2 * 291.33481235418, 1e-6);
  EXPECT_NEAR(chi2_of(tt, spectra), 2 * 101.581230687226, 1e-6);
  const fs::path cut = write("cut.yaml", "planck_2018_highl_plik.TTTEEE_lite_native: {dataset_params: {use_cl: TT}}");
  EXPECT_NEAR(chi2_of(cut, spectra), 2 * 101.581230687226, 1e-6);
}

TEST_F(PlikLite, MatchesTheCosmofastVectors) {
  const auto [three, three_point] = test_vector("plik_lite_ttteee", {Spectrum::TT, Spectrum::EE, Spectrum::TE});
  EXPECT_NEAR(chi2_of(all, three, three_point), 2 * 292.169062045043, 1e-6);
  const auto [one, one_point] = test_vector("plik_lite_tt", {Spectrum::TT});
  EXPECT_NEAR(chi2_of(tt, one, one_point), 2 * 103.469724989745, 1e-6);
}

TEST_F(PlikLite, RefusesEachFileWhenItIsCutOffOrMissing) {
  const Spectra spectra(2508, 1);
  for (const auto& file : fs::directory_iterator(data_folder() / "planck_2018_pliklite_native")) {
    for (const auto& other : fs::directory_iterator(file.path().parent_path())) {
      write("data/planck_2018_pliklite_native/" + other.path().filename().string(), read_file(other));
    }
    const std::string name = file.path().filename();
    const fs::path copy =
        write("data/planck_2018_pliklite_native/" + name, read_file(file).substr(0, file.file_size() / 4));
    EXPECT_THAT(refusal([&] { chi2_of(all, spectra, {}, folder / "data"); }), HasSubstr(name));
    fs::remove(copy);
    EXPECT_THAT(refusal([&] { chi2_of(all, spectra, {}, folder / "data"); }), HasSubstr(name + " is missing"));
  }
}

/// With D_l^TT = l and D_l^EE = 2, the two bands predict 15 and 2.
class UserBandpowers : public Sandbox {
 protected:
  double chi2(const std::string& table, const std::string& options = "", double calibration = 1) {
    Spectra spectra(100, 1);
    for (int l = 2; l <= 100; ++l) {
      spectra(Spectrum::TT, l) = l;
      spectra(Spectrum::EE, l) = 2;
    }
    write("my bands.txt", table);
    return chi2_of(write("s.yaml", "mine: {type: gaussian_bandpowers, bandpowers: my bands.txt" + options + "}"),
                   spectra, calibrated(calibration));
  }
  const std::string clean = "TT 10 20 16 0.5\nEE 10 20 5 1\n";
  const std::string bare = "TT 10 20 16\nEE 10 20 5\n";
};

TEST_F(UserBandpowers, GiveTheHandWorkedChi2) {
  EXPECT_NEAR(chi2(clean), 4 + 9, 1e-12);
  EXPECT_NEAR(chi2(clean, ", calibration: A_planck", 2), std::pow((16 - 15 / 4.0) / 0.5, 2) + std::pow(5 - 2 / 4.0, 2),
              1e-10);
  write("cov.txt", "2 1\n1 2\n");
  EXPECT_NEAR(chi2(bare, ", covariance: cov.txt"), (2 * 1 - 2 * 3 + 2 * 9) / 3.0, 1e-12);
  write("windows.txt", "10 0.25 0\n11 0.75 2\n12 0 0\n");
  EXPECT_NEAR(chi2("TT 10 11 12 1\nEE 10 12 5 1\n", ", windows: windows.txt"), 1.25 * 1.25 + 1, 1e-12);
}

TEST_F(UserBandpowers, ReadTheSameHoweverTheFileWasSaved) {
  for (const char* table :
       {"\xEF\xBB\xBFTT 10 20 16 0.5\r\nEE 10 20 5 1", "# note\n\n tt\t10\t20\t1.6D+01\t.5 # first\nee 10 20 +5 1\n\n",
        "\"TT\", 10, 20, 16, 0.5,\nEE,10,20,5,1\n,,,,\n", "TT;10;20;16;0.5\nEE;10;20;5;1\n",
        "sigma,D_l,l_max,l_min,Spectrum,note\n0.5,16,20,10,TT,a\n1,5,20,10,EE,b\n"}) {
    EXPECT_NEAR(chi2(table), 13, 1e-12) << table;
  }
}

TEST_F(UserBandpowers, RefuseWhatIsWrongByName) {
  const std::vector<std::pair<std::string, std::string>> tables = {
      {"TT 10 20 16 0.5\nEE 10 20 5\n", "bands.txt:2: has 4 columns"},
      {"TT 10 20 nan 0.5\n", "bands.txt:1: 'nan'"},
      {"TT;10;20;16;0,5\n", "point for decimals"},
      {"TT,10,,16,0.5\n", "column 3 is empty"},
      {"TB 10 20 16 0.5\n", "is no spectrum"},
      {"TT 20 10 16 0.5\n", "impossible"},
      {"TT 10 20 16 0\n", "sigma must be above zero"},
      {"TT 10 200 16 1\n", "emulator stops at 100"},
      {clean + clean, "repeats an earlier band"},
      {bare, "have no errors"}};
  for (const auto& item : tables) EXPECT_THAT(refusal([&] { chi2(item.first); }), HasSubstr(item.second));
  const std::vector<std::pair<std::string, std::string>> covariances = {
      {"2 0\n1 2\n", "not symmetric"}, {"1 2\n2 1\n", "not positive definite"}, {"2 1\n", "is 1 x 2"}};
  for (const auto& [covariance, message] : covariances) {
    write("cov.txt", covariance);
    EXPECT_THAT(refusal([&] { chi2(bare, ", covariance: cov.txt"); }), HasSubstr(message));
  }
}

using SimulatedSurvey = Sandbox;

TEST_F(SimulatedSurvey, WithoutNoiseMeasuresTheAmplitudeToCosmicVariance) {
  const auto survey = model(R"(
theory: {emulator: base}
likelihood:
  ideal: {type: simulated_bandpowers, beam_arcmin: 0.001, noise_T: 1e-6, noise_P: 1e-6, f_sky: 0.5, l_min: 100, l_max: 199, bin_width: 1}
)");
  // Each of two fields has (2l + 1) f_sky modes a multipole, and each mode gives a signal-to-noise squared of 1/2.
  EXPECT_NEAR(survey->likelihood().data().squaredNorm(), 0.5 * (200 * 200 - 100 * 100), 1e-4);
}

}  // namespace
}  // namespace cosmobelt::testing
