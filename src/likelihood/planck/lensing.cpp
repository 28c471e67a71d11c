// Planck's lensing reconstruction, 2018 (arXiv:1807.06210) and PR4 (arXiv:2206.07773): Gaussian
// bandpowers, corrected linearly for the spectra that normalised them.
#include "io/text.hpp"
#include "likelihood/bandpowers/bandpowers.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/dataset_file.hpp"

namespace cosmobelt {
namespace {

/// The first half of the projection comes from the lensing potential, the second from the calibrated CMB.
class LensingTerm : public Term {
 public:
  LensingTerm(Description description, std::vector<Band> bands, Eigen::MatrixXd mixing)
      : Term(std::move(description)), bands_(std::move(bands)), mixing_(std::move(mixing)) {}

  [[nodiscard]] Eigen::MatrixXd project(const Spectra& spectra) const override {
    return mixing_ * bin_spectra(bands_, spectra);
  }
  [[nodiscard]] Eigen::Index projected_size() const override { return mixing_.rows(); }

  void predict(const Point& point, const Eigen::Ref<const Eigen::VectorXd>& projected,
               Eigen::Ref<Eigen::VectorXd> prediction) const override {
    prediction =
        projected.head(prediction.size()) + projected.tail(prediction.size()) / std::pow(point[Param::A_planck], 2);
  }

 private:
  std::vector<Band> bands_;
  Eigen::MatrixXd mixing_;
};

std::vector<Band> read_windows(const DatasetFile& dataset, const std::string& prefix, int bin, TermContext& context) {
  const auto names = dataset.words(prefix + "in_order");
  if (names.empty()) dataset.fail(prefix + "in_order", "names no spectrum; if the file is cut off, restore it");
  const Eigen::MatrixXd table =
      dataset.windows(prefix, bin, names.size() > 1 ? dataset.integer("cl_lmax") - 1 : 2, context);
  std::vector<Band> bands;
  for (const std::string& name : names) {
    const auto spectrum = std::ranges::find(spectrum_names(), name) - spectrum_names().begin();
    if (spectrum == kSpectrumCount) {
      dataset.fail(prefix + "in_order", "names a spectrum that cosmobelt lacks; restore the file");
    }
    bands.push_back({static_cast<Spectrum>(spectrum), dataset.integer("cl_lmin"), table.col(std::ssize(bands))});
  }
  return bands;
}

std::unique_ptr<const Term> load_lensing(const Setting& entry, const std::string& name, TermContext& context) {
  entry.allow_only({"path", "dataset_params"});
  if (const Setting* overrides = entry.find("dataset_params")) overrides->allow_only({"use_min", "use_max"});
  const bool pr4 = name.starts_with("planckpr4");
  const bool marginalised = lower_case(name).ends_with("marged");
  const fs::path folder =
      context.folder(entry, pr4 ? "planckpr4lensing/data_pr4" : "planck_supp_data_and_covmats/lensing/2018");
  const std::string stem = pr4 ? "pp_consext8_npipe_smicaed_TiPi_jTP_pre30T_kfilt_rdn0cov_PS1"
                               : "smicadx12_Dec5_ftl_mv2_ndclpp_p_teb_consext8";
  const DatasetFile dataset(entry, folder / (stem + (marginalised ? "_CMBmarged.dataset" : ".dataset")), context);
  const int total = dataset.integer("nbins");
  const auto [first, count] = dataset.used_bins();

  const fs::path covariance_file = dataset.path("covmat_fiducial");
  const Eigen::MatrixXd root = covariance_root(
      context.table(entry, covariance_file, total, total).block(first, first, count, count), covariance_file);
  const Eigen::MatrixXd whitening = root.triangularView<Eigen::Lower>().solve(Eigen::MatrixXd::Identity(count, count));
  std::vector<Band> bands;
  Eigen::MatrixXd mixing(2 * count, 0);
  for (int b = 0; b < count; ++b) {
    for (const char* prefix : {"bin_window_", "linear_correction_bin_window_"}) {
      for (Band& band : read_windows(dataset, prefix, first + b, context)) {
        mixing.conservativeResizeLike(Eigen::MatrixXd::Zero(mixing.rows(), mixing.cols() + 1));
        mixing.rightCols(1).middleRows(band.spectrum == Spectrum::PP ? 0 : count, count) = whitening.col(b);
        bands.push_back(std::move(band));
      }
    }
  }
  constexpr Eigen::Index kMeasuredColumn = 4;  // after the bin's number and its lowest, highest and mean multipole
  const Eigen::VectorXd measured = context.table(entry, dataset.path("cl_hat_file"), total, kMeasuredColumn + 1)
                                       .col(kMeasuredColumn)
                                       .segment(first, count);
  const Eigen::VectorXd fiducial =
      context.table(entry, dataset.path("linear_correction_fiducial_file"), total, 2).col(1).segment(first, count);

  Term::Description description{.name = name,
                                .settings = {{"path", folder.string()}, {"dataset_params", dataset.overrides()}},
                                .data = whitening * (measured + fiducial),
                                .l_max = highest_multipole(bands),
                                .sources = {kLensing}};
  if (marginalised) description.excludes = {kPlanckHighL};
  if (!marginalised) description.calibration = Calibration::planck();
  return std::make_unique<LensingTerm>(std::move(description), std::move(bands), std::move(mixing));
}

}  // namespace

std::vector<NamedLikelihood> planck_lensing_likelihoods() {
  return {{"planck_2018_lensing.native", load_lensing},
          {"planck_2018_lensing.CMBMarged", load_lensing},
          {"planckpr4lensing.PlanckPR4Lensing", load_lensing},
          {"planckpr4lensing.PlanckPR4LensingMarged", load_lensing}};
}

}  // namespace cosmobelt
