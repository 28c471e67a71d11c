#include "model/guide.hpp"

#include "io/draws.hpp"
#include "kernels/anneal.hpp"
#include "model/sky_form.hpp"

namespace cosmobelt {
namespace {

constexpr Eigen::Index kWalkers = 500;

/// Walkers that wander, at a temperature above that of the noise, through all that the centres' data would allow.
/// Where a signal may be absent that region is a funnel, which no Gaussian covers.
class Swarm {
 public:
  Swarm(const WideModel& model, const std::vector<Eigen::VectorXd>& centres)
      : model_(model), y_(model.space().size(), kWalkers) {
    for (Eigen::Index i = 0; i < kWalkers; ++i) y_.col(i) = centres[i % centres.size()];
    homes_ = model.evaluate(y_).prediction;
    const Eigen::VectorXd& middle = centres[centres.size() / 2];
    const Linearisation at = linearise(model.objective(), middle);
    if (model.likelihood().compresses()) {
      whiten_ = [matrix = SkyForm(model.likelihood(), at.prediction).whitening()](const auto& x) {
        return (matrix * x).eval();
      };
    } else {
      whiten_ = [matrix = model.whiten(at.prediction, Eigen::MatrixXd::Identity(homes_.rows(), homes_.rows()))](
                    const auto& x) { return blas_product(matrix, x); };
    }
    widths_ = 1 / (whiten_(at.jacobian).colwise().norm().array() + 1);
  }

  [[nodiscard]] const Eigen::MatrixXd& y() const { return y_; }

  /// Half the moves are differences between two walkers; the others change one or two coordinates, on any scale.
  void step(std::uint64_t number) {
    constexpr float kTemperature = 3;
    const Eigen::MatrixXd uniforms = uniform_draws({0, number, kernel::kSetupStream}, 8, kWalkers);
    const Eigen::MatrixXd normals = normal_draws({1, number, kernel::kSetupStream}, 2, kWalkers);
    Eigen::MatrixXd trial = y_;
    for (Eigen::Index i = 0; i < kWalkers; ++i) {
      const auto pick = [&](int draw, Eigen::Index count) {
        return static_cast<Eigen::Index>(uniforms(draw, i) * static_cast<double>(count));
      };
      if (number > 8 && uniforms(0, i) < 0.5) {
        trial.col(i) += uniforms(1, i) * (y_.col(pick(2, kWalkers)) - y_.col(pick(3, kWalkers)));
        continue;
      }
      for (const int k : {0, 1}) {
        const Eigen::Index p = pick(2 + k, y_.rows());
        trial(p, i) += 2 * normals(k, i) * std::pow(widths_[p], std::min(1.5 * uniforms(4 + k, i), 1.0));
      }
    }
    trial = trial.cwiseMax(-1).cwiseMin(1);  // fits end on faces, so walkers should too
    const Eigen::ArrayXd chi2 = whiten_(model_.evaluate(trial).prediction - homes_).colwise().squaredNorm();
    for (Eigen::Index i = 0; i < kWalkers; ++i) {
      if (!kernel::metropolis(chi2[i], chi2_[i], kTemperature, uniforms(7, i))) continue;
      y_.col(i) = trial.col(i);
      chi2_[i] = chi2[i];
    }
  }

 private:
  const WideModel& model_;
  Eigen::MatrixXd y_;
  Eigen::MatrixXd homes_;  ///< each walker's Asimov data
  std::function<Eigen::MatrixXd(const Eigen::MatrixXd&)> whiten_;
  Eigen::ArrayXd widths_;  ///< of each coordinate, with the others held
  Eigen::ArrayXd chi2_ = Eigen::ArrayXd::Zero(kWalkers);
};

/// The centres of `count` clusters, by k-means.
Eigen::MatrixXd spread_out(const Eigen::MatrixXd& y, Eigen::Index count) {
  Eigen::MatrixXd centres = y.rightCols(count);
  for (int round = 0; round < 5; ++round) {
    Eigen::MatrixXd sums = centres;
    Eigen::VectorXd members = Eigen::VectorXd::Ones(count);
    for (const auto& point : y.colwise()) {
      Eigen::Index nearest = 0;
      (centres.colwise() - point).colwise().squaredNorm().minCoeff(&nearest);
      sums.col(nearest) += point;
      ++members[nearest];
    }
    centres = sums * members.cwiseInverse().asDiagonal();
  }
  return centres;
}

}  // namespace

CompiledModel compile_guide(const WideModel& model, const std::vector<Eigen::VectorXd>& centres) {
  constexpr int kSnapshots = 4;
  const int steps = 2 * model.space().size() + 4;
  Swarm swarm(model, centres);
  Sample sample{Eigen::MatrixXd(model.space().size(), kSnapshots * kWalkers),
                Eigen::VectorXd::Ones(kSnapshots * kWalkers)};
  for (int snapshot = 0; snapshot < kSnapshots; ++snapshot) {
    for (int step = 0; step < steps; ++step) swarm.step(snapshot * steps + step);
    sample.y.middleCols(snapshot * kWalkers, kWalkers) = swarm.y();
  }
  CompiledModel guide = Distiller(model, centres[centres.size() / 2], sample).distil(4e-3, kernel::kMaxHidden);
  guide.landmarks = spread_out(sample.y, 2 * kernel::kSearchChains);
  return guide;
}

}  // namespace cosmobelt
