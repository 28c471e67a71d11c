#include "fit/sky_mocks.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "fit/toy_job.hpp"
#include "kernels/mock.hpp"
#include "likelihood/bmodes/wishart.hpp"
#include "theory/network.hpp"

namespace cosmobelt {
namespace {

/// The cube root of a chi2 variable over `modes`, as a polynomial in a unit normal. It is good to 1e-4 within 4 sigma,
/// and to 1e-2 out to where the normals end.
void store_quantile(double freedom, double modes, float* coefficients) {
  constexpr int kSamples = 41;
  constexpr double kReach = 6.7;
  static const Eigen::ArrayXd normals = Eigen::ArrayXd::LinSpaced(kSamples, -kReach, kReach);
  static const Eigen::ArrayXd weights = (-normals.square() / 8).exp();
  static const Eigen::HouseholderQR<Eigen::MatrixXd> powers(Eigen::MatrixXd::NullaryExpr(
      kSamples, kernel::kQuantileTerms,
      [](Eigen::Index i, Eigen::Index n) { return weights[i] * std::pow(normals[i], n); }));
  const Eigen::ArrayXd roots =
      normals.unaryExpr([&](double n) { return std::cbrt(2 * gamma_quantile(freedom / 2, n) / modes); });
  store_floats(powers.solve((weights * roots).matrix()), coefficients);
}

}  // namespace

void prepare_wisharts(const Likelihood& likelihood, kernel::SkyNoise& noise) {
  using enum kernel::SkyNoise::Kind;
  noise.count = 0;
  SkyForm::for_each_bin(likelihood, [&](Eigen::Index /*row*/, const SkyBin& bin) {
    if (!bin.is_exact) return;
    noise.kind[noise.count] = first;
    store_quantile(bin.modes, bin.modes, noise.quantile[noise.count++]);
    if (bin.bands == 1) return;
    noise.kind[noise.count] = cross;
    noise.quantile[noise.count++][1] = static_cast<float>(1 / std::sqrt(bin.modes));
    noise.kind[noise.count] = second;
    store_quantile(bin.modes - 1, bin.modes, noise.quantile[noise.count++]);
  });
}

SkyMocks::SkyMocks(const Likelihood& likelihood, const CompiledModel& compiled, Eigen::VectorXd truth)
    : truth_(std::move(truth)) {
  const SkyForm form(likelihood, compiled.sky_reference);
  colouring_ = form.colouring(truth_);
  mean_ = compiled.compress(form.data_rows(truth_, compiled.sky_floor));
  std::vector<double> units;
  SkyForm::for_each_bin(likelihood, [&](Eigen::Index row, const SkyBin& bin) {
    for (int i = 0; bin.is_exact && i < bin.bands; ++i) {
      exact_rows_.push_back(row + i);
      units.push_back(std::sqrt(i == 1 ? bin.modes : bin.modes / 2));
    }
  });
  units_ = Eigen::Map<Eigen::VectorXd>(units.data(), std::ssize(units));

  // How each variable of unit variance moves the compressed data.
  Eigen::MatrixXd moves =
      colouring_.transpose() * (form.whitening().transpose() * compiled.basis.topRows(truth_.size()));
  covariance_ = blas_product(moves.transpose(), moves);
  const Eigen::MatrixXd exact = moves(exact_rows_, Eigen::placeholders::all);
  weights_ = units_.asDiagonal() * exact;
  moves(exact_rows_, Eigen::placeholders::all).setZero();
  // The symmetric root changes smoothly with the truth, so that neighbouring hypotheses share their noise.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> gaussian(covariance_ - exact.transpose() * exact);
  const Eigen::ArrayXd roots = gaussian.eigenvalues().array().max(0).sqrt();
  const auto with_values = [&](const Eigen::VectorXd& values) -> Eigen::MatrixXd {
    return gaussian.eigenvectors() * values.asDiagonal() * gaussian.eigenvectors().transpose();
  };
  root_ = with_values(roots);
  basis_ = blas_product(moves, with_values((roots > 1e-5).select(roots.inverse(), 0)));
}

void SkyMocks::store(kernel::SkyNoise& noise) const {
  for (Eigen::Index v = 0; v < weights_.rows(); ++v) store_floats(weights_.row(v), noise.weight[v]);
  for (Eigen::Index k = 0; k < root_.rows(); ++k) store_floats(root_.row(k), noise.root[k]);
}

Eigen::VectorXd SkyMocks::replay(const kernel::ToyJob& job, std::uint64_t index) const {
  Eigen::VectorXd variables = replay_noise(basis_, job, index);
  Eigen::VectorXd entries(units_.size());
  kernel::draw_wisharts(job.sky, {job.seed, index, kernel::kSkyStream}, entries.data());
  variables(exact_rows_) = units_.cwiseProduct(entries);
  return truth_ + colouring_ * variables;
}

}  // namespace cosmobelt
