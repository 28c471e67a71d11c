#include "likelihood/surveys/full_sky.hpp"

#include "io/draws.hpp"
#include "likelihood/bmodes/wishart.hpp"

namespace cosmobelt {
namespace {

Eigen::MatrixXd bin_delensed(const std::vector<Band>& bands, double residual_lensing, const Spectra& spectra) {
  Eigen::MatrixXd binned = bin_spectra(bands, spectra);
  for (Eigen::Index b = 0; !spectra.are_tensors && b < binned.rows(); ++b) {
    if (bands[b].spectrum == Spectrum::BB) binned.row(b) *= residual_lensing;
  }
  return binned;
}

class FullSky : public Term {
 public:
  FullSky(Description description, std::vector<Band> bands, Eigen::VectorXd noise, double residual_lensing)
      : Term(std::move(description)),
        bands_(std::move(bands)),
        noise_(std::move(noise)),
        residual_lensing_(residual_lensing) {}

  [[nodiscard]] Eigen::MatrixXd project(const Spectra& spectra) const override {
    return bin_delensed(bands_, residual_lensing_, spectra);
  }
  [[nodiscard]] Eigen::Index projected_size() const override { return noise_.size(); }

  void predict(const Point& /*point*/, const VectorView& projected,
               Eigen::Ref<Eigen::VectorXd> prediction) const override {
    prediction = projected + noise_;
  }

  [[nodiscard]] Comparison compare(const VectorView& observed, const VectorView& prediction, const MatrixView& tangents,
                                   bool /*with_pull*/) const override {
    Comparison result{Eigen::VectorXd(noise_.size()), Eigen::MatrixXd(noise_.size(), tangents.cols()),
                      Eigen::VectorXd(noise_.size())};
    for (Eigen::Index row = 0; const auto& [bands, modes, is_exact] : about().sky_bins) {
      // The signed root for one variance, and its slope. A model below zero has no likelihood; here chi2 becomes huge.
      const auto variance = [modes = modes](double data, double model) {
        model = std::max(model, 1e-6 * data);
        const auto [g, slope] = gaussianise(data / model);
        return std::pair(-std::sqrt(modes / 2) * g, std::sqrt(modes / 2) * slope * data / (model * model));
      };
      if (bands == 1) {
        const auto [root, slope] = variance(observed[row], prediction[row]);
        result.residuals[row] = root;
        result.jacobian.row(row) = slope * tangents.row(row);
        result.pull[row] = -slope * root;
      } else {
        const Regression data(observed.segment<3>(row));
        const Regression model(prediction.segment<3>(row));
        const auto [t_root, t_slope] = variance(data.t, model.t);
        const auto [e_root, e_slope] = variance(data.e, model.e);
        const double e = std::max(model.e, 1e-6 * data.e);
        const double weight = std::sqrt(modes * data.t / e);
        const Eigen::Vector3d roots(t_root, weight * (model.slope - data.slope), e_root);
        const Eigen::RowVector3d e_gradient(model.slope * model.slope, -2 * model.slope, 1);
        Eigen::Matrix3d slopes;
        slopes << t_slope, 0, 0,
            weight / model.t * Eigen::RowVector3d(-model.slope, 1, 0) - roots[1] / (2 * e) * e_gradient,
            e_slope * e_gradient;
        result.residuals.segment<3>(row) = roots;
        result.jacobian.middleRows<3>(row) = slopes.lazyProduct(tangents.middleRows<3>(row));
        result.pull.segment<3>(row) = -slopes.transpose() * roots;
      }
      row += bands;
    }
    return result;
  }

  [[nodiscard]] Eigen::VectorXd draw(const VectorView& prediction, const kernel::Key& key) const override {
    const Eigen::VectorXd normals = normal_draws(key, prediction.size());
    Eigen::VectorXd mock(prediction.size());
    for (Eigen::Index row = 0; const auto& [bands, modes, is_exact] : about().sky_bins) {
      const double t = mock[row] = prediction[row] * 2 * gamma_quantile(modes / 2, normals[row]) / modes;
      if (bands == 3) {
        const Regression model(prediction.segment<3>(row));
        const double slope = model.slope + normals[row + 1] * std::sqrt(model.e / (modes * t));
        mock[row + 1] = slope * t;
        mock[row + 2] = slope * slope * t + model.e * 2 * gamma_quantile((modes - 1) / 2, normals[row + 2]) / modes;
      }
      row += bands;
    }
    return mock;
  }

 private:
  std::vector<Band> bands_;
  Eigen::VectorXd noise_;
  double residual_lensing_;
};

}  // namespace

std::unique_ptr<const Term> make_full_sky_term(Term::Description description, std::vector<SkyBin> bins,
                                               std::vector<Band> bands, const Spectra& noise, double residual_lensing,
                                               const TrueSky& truth) {
  Eigen::VectorXd binned_noise = bin_spectra(bands, noise);
  description.data =
      binned_noise + bin_delensed(bands, residual_lensing, truth.scalars) + bin_spectra(bands, truth.tensors);
  description.l_max = highest_multipole(bands);
  description.simulated = true;
  description.additive = false;
  if (!std::ranges::all_of(bins, &SkyBin::is_exact)) description.generator = Generator::approximate;
  description.sky_bins = std::move(bins);
  return std::make_unique<FullSky>(std::move(description), std::move(bands), std::move(binned_noise), residual_lensing);
}

}  // namespace cosmobelt
