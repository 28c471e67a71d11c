#include "inference/bayes/sampler.hpp"

#include <Eigen/Eigenvalues>

#include "io/draws.hpp"
#include "io/parallel.hpp"
#include "kernels/anneal.hpp"

namespace cosmobelt {
namespace {

/// The inverse of the Fisher matrix. Where the gradient g of chi2 / 2 pushes a parameter against a bound, its posterior
/// is exponential with the variance 1 / g^2, so g^2 is added to the matrix.
Eigen::MatrixXd estimate_mode_covariance(const WideModel& model, const Eigen::VectorXd& y) {
  const Space& space = model.space();
  Linearisation at = linearise_residuals(model.objective(), model.likelihood().data(), y);
  const Eigen::MatrixXd directions = free_directions(at, space.bounds(), space.pivot(), true);
  Eigen::VectorXd gradient = at.jacobian.transpose() * at.prediction;
  Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(y.size() + 1, y.size());
  if (const int pivot = space.pivot(); pivot >= 0 && std::abs(y[pivot]) < 1) {
    const Eigen::VectorXd along_derived = gradient[pivot] / at.derived_gradient[pivot] * at.derived_gradient;
    rows.bottomRows(1) = along_derived.transpose();
    gradient -= along_derived;
  }
  rows.diagonal() = gradient;
  at.jacobian.conservativeResize(at.jacobian.rows() + rows.rows(), Eigen::NoChange);
  at.jacobian.bottomRows(rows.rows()) = rows;
  return fisher_covariance(at, directions);
}

}  // namespace

Eigen::MatrixXd compute_sample_covariance(const Eigen::MatrixXd& samples) {
  const Eigen::MatrixXd centred = samples.colwise() - samples.rowwise().mean();
  return centred * centred.transpose() / (samples.cols() - 1);
}

ModeProposal::ModeProposal(Eigen::VectorXd mean, const Eigen::MatrixXd& covariance) : mean(std::move(mean)) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(covariance);
  const Eigen::VectorXd sigmas = solver.eigenvalues().cwiseMax(1e-24).cwiseSqrt().cwiseMin(1);
  factor = solver.eigenvectors() * sigmas.asDiagonal();
  inverse_factor_ = sigmas.cwiseInverse().asDiagonal() * solver.eigenvectors().transpose();
  log_determinant = sigmas.array().log().sum();
}

double ModeProposal::compute_distance(const Eigen::VectorXd& point) const {
  return inverse_factor_.lazyProduct(point - mean).squaredNorm();
}

Sampler::Sampler(const WideModel& model, const Minimum& mode, std::size_t index, int threads)
    : seed_(model.study().seed),
      threads_(threads),
      sampled_(list_sampled_coordinates(model.space())),
      step_count_(index << 40U) {
  proposals_.emplace_back(mode.y(sampled_), estimate_mode_covariance(model, mode.y)(sampled_, sampled_));
  positions_.fill(mode.y);
}

Sampler::Sampler(const std::vector<Sampler>& samplers) : Sampler(samplers.front()) {
  // Laplace's estimate of each mode's weight, mixed with equal weights in case it is wrong.
  Eigen::ArrayXd weights(samplers.size());
  for (Eigen::Index k = 0; k < weights.size(); ++k) {
    weights[k] = samplers[k].proposals_.front().log_determinant - samplers[k].mean_energy_ / 2;
  }
  weights = (weights - weights.maxCoeff()).exp();
  weights = 0.8 * weights / weights.sum() + 0.2 / static_cast<double>(weights.size());
  proposals_.clear();
  for (Eigen::Index k = 0; k < weights.size(); ++k) {
    proposals_.emplace_back(samplers[k].proposals_.front()).weight = weights[k];
  }
  for (std::size_t c = 0; c < positions_.size(); ++c) positions_.at(c) = samplers[c % samplers.size()].positions_.at(c);
}

double Sampler::compute_distance(const Eigen::VectorXd& y) const {
  return proposals_.front().compute_distance(y(sampled_));
}

double Sampler::compute_mixture_energy(const Eigen::VectorXd& point, double scale) const {
  double highest = -kInfinity;
  double sum = 0;  // of the densities over exp(highest)
  for (const ModeProposal& proposal : proposals_) {
    const double log_density = -proposal.log_determinant - proposal.compute_distance(point) / (2 * scale * scale);
    if (log_density > highest) sum *= std::exp(std::exchange(highest, log_density) - log_density);
    sum += proposal.weight * std::exp(log_density - highest);
  }
  return -2 * (highest + std::log(sum));
}

void Sampler::take_step(const PosteriorTarget& target, kernel::Key key, float temperature,
                        PosteriorTarget::State& state) const {
  const Eigen::VectorXd normals = normal_draws(key, get_dimension_count());
  ++key.stream;
  const Eigen::Vector3d uniforms = uniform_draws(key, 3);
  auto proposal = proposals_.begin();
  for (double left = uniforms[2] - proposal->weight; left > 0 && proposal + 1 != proposals_.end();) {
    left -= (++proposal)->weight;
  }
  const Eigen::VectorXd offset = proposal->factor * normals;
  const bool is_independent = uniforms[0] > (proposals_.size() > 1 ? 0.5 : 0.8);
  const double scale = 1.1 * std::sqrt(temperature);
  const Eigen::VectorXd from = state.y(sampled_);
  // A tenth of the steps are short, for the narrow ends of a curved valley.
  const double step_size = (uniforms[0] < 0.1 ? 0.4 : 2.2) / std::sqrt(get_dimension_count());
  const Eigen::VectorXd to =
      is_independent ? (proposal->mean + scale * offset).eval() : (from + step_size * offset).eval();
  Eigen::VectorXd y = state.y;
  y(sampled_) = to;
  PosteriorTarget::State trial = target.evaluate(std::move(y));
  if (!(trial.energy < kInfinity)) return;
  const double hastings =
      is_independent ? temperature * (compute_mixture_energy(from, scale) - compute_mixture_energy(to, scale)) : 0;
  if (kernel::metropolis(trial.energy + hastings, state.energy, temperature, uniforms[1])) state = std::move(trial);
}

Chains Sampler::advance(const PosteriorTarget& target, Eigen::Index length, int thinning, float temperature) {
  const Eigen::Index count = Chains::kCount * length;
  Chains chains{.y = Eigen::MatrixXd(positions_.front().size(), count), .chi2 = Eigen::ArrayXd(count)};
  Eigen::ArrayXd energies(count);
  const std::uint64_t first = std::exchange(step_count_, step_count_ + length * thinning);
  parallel_for(Chains::kCount, threads_, [&](std::size_t c) {
    const auto stream = static_cast<std::uint32_t>(kernel::kFirstChainStream + 2 * c);
    PosteriorTarget::State state = target.evaluate(positions_.at(c));
    for (Eigen::Index i = 0; i < length; ++i) {
      check_interruption();
      for (int k = 0; k < thinning; ++k) {
        take_step(target, {seed_, first + i * thinning + k, stream}, temperature, state);
      }
      const auto sample = static_cast<Eigen::Index>(c) * length + i;
      chains.y.col(sample) = state.y;
      chains.chi2[sample] = state.chi2;
      energies[sample] = state.energy;
    }
    positions_.at(c) = state.y;
  });
  mean_energy_ = energies.min(1e12).mean();
  return chains;
}

Chains Sampler::adapt(const PosteriorTarget& target, Eigen::Index length, int thinning, float temperature) {
  Chains chains = advance(target, length, thinning, temperature);
  const Eigen::MatrixXd samples = chains.y(sampled_, Eigen::placeholders::all);
  ModeProposal& proposal = proposals_.front();
  const Eigen::MatrixXd previous = proposal.factor * proposal.factor.transpose();
  proposal = {samples.rowwise().mean(), compute_sample_covariance(samples) / temperature + 1e-3 * previous};
  return chains;
}

}  // namespace cosmobelt
