// Metropolis-Hastings chains with Gaussian proposals, one for each mode.
//
// They share the annealer's acceptance rule but not its proposals, which slide along bounds and so are not reversible.
#pragma once

#include "inference/bayes/chains.hpp"
#include "inference/bayes/target.hpp"

namespace cosmobelt {

/// A Gaussian approximation to one mode, in the sampled coordinates.
class ModeProposal {
 public:
  /// Its principal standard deviations are limited to the box's half-width.
  ModeProposal(Eigen::VectorXd mean, const Eigen::MatrixXd& covariance);

  /// The squared Mahalanobis distance from the mean.
  [[nodiscard]] double compute_distance(const Eigen::VectorXd& point) const;

  Eigen::VectorXd mean;
  Eigen::MatrixXd factor;  ///< of the covariance
  double log_determinant;  ///< of the factor
  double weight = 1;       ///< in a mixture

 private:
  Eigen::MatrixXd inverse_factor_;
};

/// A step is a random walk with the covariance of a mode chosen at random, which is symmetric, or an independent draw
/// from the mixture of all modes, which moves a chain between them in proportion to their posterior weights.
class Sampler {
 public:
  /// For one mode, from the curvature and the gradient at its minimum. Samplers with different `index` are independent.
  Sampler(const WideModel& model, const Minimum& mode, std::size_t index, int threads);

  /// For all modes of samplers that have been adapted at unit temperature. The chains start in different modes.
  explicit Sampler(const std::vector<Sampler>& samplers);

  [[nodiscard]] int get_dimension_count() const { return static_cast<int>(sampled_.size()); }

  /// Continues each chain for `length` samples, `thinning` steps apart.
  Chains advance(const PosteriorTarget& target, Eigen::Index length, int thinning, float temperature = 1);

  /// The same, and then fits the proposal of the only mode to the samples.
  Chains adapt(const PosteriorTarget& target, Eigen::Index length, int thinning, float temperature = 1);

  /// The squared Mahalanobis distance of coordinates from the first mode's proposal.
  [[nodiscard]] double compute_distance(const Eigen::VectorXd& y) const;

  /// Whether the first proposal has some density at the mean of the other sampler's.
  [[nodiscard]] bool covers_mode_of(const Sampler& other) const {
    return proposals_.front().compute_distance(other.proposals_.front().mean) < 16 + 4 * get_dimension_count();
  }

 private:
  void take_step(const PosteriorTarget& target, kernel::Key key, float temperature,
                 PosteriorTarget::State& state) const;

  /// -2 ln of the mixture's density with covariances scaled by `scale`^2, up to a constant.
  [[nodiscard]] double compute_mixture_energy(const Eigen::VectorXd& point, double scale) const;

  std::uint64_t seed_;
  int threads_;
  std::vector<int> sampled_;
  std::vector<ModeProposal> proposals_;
  std::array<Eigen::VectorXd, Chains::kCount> positions_;
  std::uint64_t step_count_;
  double mean_energy_ = 0;  ///< of the latest samples
};

Eigen::MatrixXd compute_sample_covariance(const Eigen::MatrixXd& samples);

}  // namespace cosmobelt
