#include "tests/gaussian_problem.hpp"

#include <Eigen/Cholesky>

namespace cosmobelt::testing {
namespace {

struct MeasuredParameter {
  const char* name;
  double value;
  double sigma;  ///< the emulator's domain reaches about 70 of them either way
};

constexpr std::array<MeasuredParameter, 6> kMeasuredParameters = {{{"omega_b", 0.0223, 2e-5},
                                                                   {"omega_cdm", 0.121, 2e-4},
                                                                   {"theta_s_100", 1.0419, 4e-5},
                                                                   {"n_s", 0.964, 6e-4},
                                                                   {"tau_reio", 0.07, 7e-4},
                                                                   {"mnu", 1.0, 0.014}}};

}  // namespace

GaussianProblem::GaussianProblem(int seed) : generator_(seed) {
  std::ranges::shuffle(order_, generator_);
  const auto count = static_cast<Eigen::Index>(1 + generator_() % 6);
  const auto draw_normals = [&](Eigen::Index columns) {
    Eigen::MatrixXd normals(count, columns);
    for (double& value : normals.reshaped()) value = std::normal_distribution()(generator_);
    return normals;
  };
  const Eigen::MatrixXd factors =
      draw_normals(static_cast<Eigen::Index>(1 + generator_() % count)).rowwise().normalized();
  const double independent = std::pow(10, std::max(draw_uniform(-3.3, 0), -3.0));
  correlation_ =
      (1 - independent) * factors * factors.transpose() + independent * Eigen::MatrixXd::Identity(count, count);

  lower_ = -(upper_ = Eigen::VectorXd::Constant(count, kInfinity));
  truth_ = 0.7 * (Eigen::MatrixXd(correlation_.llt().matrixL()) * draw_normals(1));
  const Eigen::Index bounded_count = std::min<Eigen::Index>(count, 3);
  const auto start = static_cast<Eigen::Index>(generator_() % bounded_count);
  bool is_first = true;
  for (Eigen::Index k = 0; k < bounded_count; ++k) {
    const Eigen::Index p = (start + k) % bounded_count;
    if (draw_uniform(0, 1) > (p == 0 ? 0.65 : 0.35)) continue;
    const double side = draw_uniform(0, 1) < 0.6 ? 1 : -1;  // towards the allowed values
    double bound = truth_[p] - side * std::max(draw_uniform(-0.5, 2), 0.0);
    if (std::exchange(is_first, false)) {
      bound = side * draw_uniform(-2.5, 4);
      truth_ += correlation_.col(p) * (side * std::max(side * bound, 0.0) - truth_[p]);
    }
    (side > 0 ? lower_ : upper_)[p] = bound;
    if (draw_uniform(0, 1) < 0.2) (side > 0 ? upper_ : lower_)[p] = truth_[p] + side * draw_uniform(1, 5);
  }
  truth_ = truth_.cwiseMax(lower_).cwiseMin(upper_);
}

double GaussianProblem::to_value(Eigen::Index param, double sigmas) const {
  const MeasuredParameter& measured = kMeasuredParameters.at(order_.at(param));
  return measured.value + measured.sigma * sigmas;
}

std::string GaussianProblem::get_name() const { return kMeasuredParameters.at(order_[0]).name; }

double GaussianProblem::get_sigma() const { return kMeasuredParameters.at(order_[0]).sigma; }

std::string GaussianProblem::format_measurements() const {
  std::string text;
  for (Eigen::Index p = 0; p < lower_.size(); ++p) {
    text += fmt::format("0 {} {}\n", to_value(p, 0), kMeasuredParameters.at(order_.at(p)).name);
  }
  return text;
}

std::string GaussianProblem::format_covariance() const {
  std::string text;
  for (Eigen::Index i = 0; i < lower_.size(); ++i) {
    for (Eigen::Index j = 0; j < lower_.size(); ++j) {
      const double scale = kMeasuredParameters.at(order_.at(i)).sigma * kMeasuredParameters.at(order_.at(j)).sigma;
      text += fmt::format("{} ", correlation_(i, j) * scale);
    }
    text += '\n';
  }
  return text;
}

std::string GaussianProblem::format_model() const {
  std::string text =
      "theory: {emulator: mnu}\n"
      "likelihood: {mine: {type: gaussian_data, measurements: measurements.txt, covariance: "
      "covariance.txt}}\nparams:\n";
  for (Eigen::Index p = 0; p < lower_.size(); ++p) {
    text += fmt::format("  {}: {{", kMeasuredParameters.at(order_.at(p)).name);
    if (std::isfinite(lower_[p])) text += fmt::format("min: {}, ", to_value(p, lower_[p]));
    if (std::isfinite(upper_[p])) text += fmt::format("max: {}", to_value(p, upper_[p]));
    text += "}\n";
  }
  return text;
}

std::string GaussianProblem::format_truth() const {
  std::string text = "truth:\n";
  for (Eigen::Index p = 0; p < lower_.size(); ++p) {
    text += fmt::format("  {}: {}\n", kMeasuredParameters.at(order_.at(p)).name, to_value(p, truth_[p]));
  }
  return text;
}

std::string GaussianProblem::draw_scan() {
  const auto kind = generator_() % 3;
  if (kind == 0) return fmt::format("interest: {{{}: }}\n", get_name());
  const double reach = kind == 1 ? 6 : 30;
  const double from = std::max(truth_[0] - reach * draw_uniform(0.6, 1), lower_[0]);
  const double to = std::min(truth_[0] + reach * draw_uniform(0.6, 1), upper_[0]);
  return fmt::format("interest: {{{}: {{min: {}, max: {}, points: {}}}}}\n", get_name(), to_value(from), to_value(to),
                     kind == 1 ? 3 + generator_() % 3 : 5 + generator_() % 12);
}

bool GaussianProblem::has_bounded_nuisance() const {
  return (lower_.array().isFinite() || upper_.array().isFinite()).tail(lower_.size() - 1).any();
}

GaussianOracle GaussianProblem::make_oracle() const {
  GaussianOracle::Matrix correlation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  GaussianOracle::Vector lower = {-kInfinity, -kInfinity, -kInfinity};
  GaussianOracle::Vector upper = {kInfinity, kInfinity, kInfinity};
  const Eigen::Index count = std::min<Eigen::Index>(lower_.size(), 3);
  for (Eigen::Index i = 0; i < count; ++i) {
    lower.at(i) = lower_[i];
    upper.at(i) = upper_[i];
    for (Eigen::Index j = 0; j < count; ++j) correlation.at(i).at(j) = correlation_(i, j);
  }
  return {correlation, lower, upper};
}

GaussianOracle::Vector GaussianProblem::get_truth() const {
  GaussianOracle::Vector truth{};
  for (Eigen::Index p = 0; p < std::min<Eigen::Index>(truth_.size(), 3); ++p) truth.at(p) = truth_[p];
  return truth;
}

}  // namespace cosmobelt::testing
