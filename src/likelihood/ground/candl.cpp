// SPT-3G 2018 lite (arXiv:2412.00826) and ACT DR6 lensing (arXiv:2304.05202), in the files of candl (arXiv:2401.13433).
#include <numbers>

#include "likelihood/bandpowers/bandpowers.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"

namespace cosmobelt {
namespace {

constexpr std::array kSptBins = {35, 44, 44};  // TT, TE, EE

class SptTerm : public Term {
 public:
  SptTerm(Description description, std::vector<Band> bands, Eigen::MatrixXd root)
      : Term(std::move(description)), bands_(std::move(bands)), root_(std::move(root)) {}

  [[nodiscard]] Eigen::MatrixXd project(const Spectra& spectra) const override { return bin_spectra(bands_, spectra); }
  [[nodiscard]] Eigen::Index projected_size() const override { return root_.rows(); }

  void predict(const Point& point, const Eigen::Ref<const Eigen::VectorXd>& projected,
               Eigen::Ref<Eigen::VectorXd> prediction) const override {
    const double t = point[Param::T_cal];
    const double e = point[Param::E_cal];
    const std::array calibration = {t * t, t * e, e * e};
    for (Eigen::Index b = 0; b < prediction.size(); ++b) {
      prediction[b] = projected[b] / calibration.at(static_cast<int>(bands_[b].spectrum));
    }
    root_.triangularView<Eigen::Lower>().solveInPlace(prediction);
  }

 private:
  std::vector<Band> bands_;
  Eigen::MatrixXd root_;
};

/// Our motion adds a term in l dC_l/dl to D_l. It is linear in the spectrum, so it goes into the window.
Band with_aberration(const Band& band, int l_last) {
  constexpr double kAberration = 0.0004826;
  const auto to_dl = [](int l) { return l * (l + 1.0); };
  Band result{band.spectrum, band.l_min, Eigen::VectorXd::Zero(l_last - band.l_min + 1)};
  for (int l = band.l_min; l <= band.l_max(); ++l) {
    const int below = std::max(l - 1, band.l_min);
    const int above = std::min(l + 1, l_last);
    const double weight = band.weights[l - band.l_min];
    const double slope = weight * kAberration * l * to_dl(l) / (above - below);
    result.weights[l - band.l_min] += weight;
    result.weights[above - band.l_min] += slope / to_dl(above);
    result.weights[below - band.l_min] -= slope / to_dl(below);
  }
  return result;
}

std::unique_ptr<const Term> load_spt(const Setting& entry, const std::string& name, TermContext& context) {
  constexpr int kLastMultipole = 3200;
  entry.allow_only({"path"});
  const fs::path folder = context.folder(entry, "candl_data/SPT3G_2018_TTTEEE_v0");
  std::vector<Band> bands;
  for (int s = 0; s < 3; ++s) {
    const fs::path file = folder / fmt::format("windows/{}_lxl_window_functions.txt", spectrum_names()[s]);
    const Eigen::MatrixXd table = context.table(entry, file, kLastMultipole - 1, 1 + kSptBins.at(s))
                                      .topLeftCorner(kLastMultipole - 1, 1 + kSptBins.at(s));
    for (const Band& band : window_bands(file, table, static_cast<Spectrum>(s))) {
      bands.push_back(with_aberration(band, band.l_min + kLastMultipole - 2));
    }
  }
  const Eigen::Index size = std::ssize(bands);
  const fs::path covariance_file = folder / "spt3g_2018_ttteee_cov_lite.txt";
  Eigen::MatrixXd root =
      covariance_root(context.table(entry, covariance_file, size, size).topLeftCorner(size, size), covariance_file);
  const Eigen::VectorXd values =
      context.table(entry, folder / "spt3g_2018_ttteee_bdp_lite.txt", size, 1).topLeftCorner(size, 1);
  Term::Description description{
      .name = name,
      .settings = {{"path", folder.string()}},
      .data = root.triangularView<Eigen::Lower>().solve(values),
      .scaling = {.amplitude = 1},
      .calibration = {{Param::T_cal, Param::E_cal}, context.table(entry, folder / "lite_cal_cov.txt", 2, 2)},
      .l_max = highest_multipole(bands),
      .sources = {kSptSpectra}};
  return std::make_unique<SptTerm>(std::move(description), std::move(bands), std::move(root));
}

std::unique_ptr<const Term> load_act_lensing(const Setting& entry, const std::string& name, TermContext& context) {
  constexpr int kBins = 10;
  constexpr int kRows = 2999;  // L = 2..3000; the released file repeats the last row
  constexpr double kSimulations = 792;
  constexpr double kHartlap = (kSimulations - kBins - 2) / (kSimulations - 1);
  entry.allow_only({"path"});
  const fs::path folder = context.folder(entry, "candl_data/ACT_DR6_Lens_v1");
  const fs::path windows = folder / "windows/kk_window_functions.txt";
  const fs::path covariance = folder / "ACT_DR6_kk_cov_lens_only.txt";
  Bandpowers bandpowers{
      window_bands(windows, context.table(entry, windows, kRows, 1 + kBins).topLeftCorner(kRows, 1 + kBins),
                   Spectrum::PP),
      context.table(entry, folder / "ACT_DR6_kk_bdp.txt", kBins, 1).topLeftCorner(kBins, 1),
      covariance_root(context.table(entry, covariance, kBins, kBins).topLeftCorner(kBins, kBins) / kHartlap,
                      covariance)};
  for (Band& band : bandpowers.bands) band.weights *= std::numbers::pi / 2;  // to the convergence's C_L
  return make_bandpower_term({.name = name,
                              .settings = {{"path", folder.string()}},
                              .sources = {kLensing},
                              .excludes = {kPlanckHighL, kSptSpectra}},
                             std::move(bandpowers));
}

}  // namespace

std::vector<NamedLikelihood> ground_based_likelihoods() {
  return {{"spt3g_2018.TTTEEE_lite", load_spt}, {"act_dr6.lensing_only", load_act_lensing}};
}

}  // namespace cosmobelt
