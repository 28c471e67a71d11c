#include "inference/bayes/chains.hpp"

#include <Eigen/Eigenvalues>

#include "inference/bayes/sampler.hpp"
#include "io/draws.hpp"

namespace cosmobelt {
namespace {

double gelman_rubin(const Eigen::MatrixXd& y) {
  const Eigen::Index length = y.cols() / Chains::kCount;
  Eigen::MatrixXd within = 1e-20 * Eigen::MatrixXd::Identity(y.rows(), y.rows());
  Eigen::MatrixXd means(y.rows(), Chains::kCount);
  for (int c = 0; c < Chains::kCount; ++c) {
    means.col(c) = y.middleCols(c * length, length).rowwise().mean();
    within += compute_sample_covariance(y.middleCols(c * length, length)) / Chains::kCount;
  }
  within.diagonal() *= 1 + 1e-10;  // a dependent coordinate may be a linear function of the others
  return Eigen::GeneralizedSelfAdjointEigenSolver<Eigen::MatrixXd>(compute_sample_covariance(means), within)
      .eigenvalues()
      .maxCoeff();
}

void complete_on_wide_model(const WideModel& model, int threads, Chains& chains) {
  const Eigen::ArrayXd sampled = chains.chi2;
  chains.points = model.points(chains.y, threads, [&](Eigen::Index first, const Eigen::MatrixXd& predictions) {
    for (Eigen::Index i = 0; i < predictions.cols(); ++i) {
      chains.chi2[first + i] = model.likelihood().chi2(model.likelihood().data(), predictions.col(i));
    }
  });
  const Eigen::ArrayXd change = chains.chi2 - sampled;
  chains.weights = ((change.mean() - change) / 2).exp();
}

/// Adapts each mode's sampler, and returns their samples side by side.
Eigen::MatrixXd adapt_samplers(std::vector<Sampler>& samplers, const PosteriorTarget& target, Eigen::Index length,
                               int thinning, float temperature) {
  const Eigen::Index own_length = std::max<Eigen::Index>(length / std::ssize(samplers), 30);
  Eigen::MatrixXd all;
  for (Sampler& sampler : samplers) {
    const Eigen::MatrixXd y = sampler.adapt(target, own_length, thinning, temperature).y;
    all.conservativeResize(y.rows(), all.cols() + y.cols());
    all.rightCols(y.cols()) = y;
  }
  return all;
}

/// Hot chains spread out, and show where the compiled model must be good. Empty if it is not good enough there.
std::optional<CompiledModel> compile_for_chains(const GlobalFitter& fitter, const Eigen::VectorXd& centre,
                                                std::vector<Sampler>& samplers, int threads) {
  const WideModel& model = fitter.model();
  const int thinning = 6 * samplers.front().get_dimension_count();
  CompiledModel compiled = fitter.coarse();
  std::vector<Sampler> adapted = samplers;
  for (int round = 0; round < 3; ++round) {
    const bool uses_full_model = samplers.size() > 1 && round < 2;  // the coarse model may lack a mode
    const PosteriorTarget target(model, uses_full_model ? nullptr : &compiled);
    const Eigen::MatrixXd hot = adapt_samplers(adapted, target, 150, uses_full_model ? thinning / 3 : thinning, 3);
    if (round == 0) continue;
    const Eigen::MatrixXd jitter = 0.01 * normal_draws({0, 0, kernel::kSetupStream}, hot.rows(), hot.cols());
    const Sample sample{(hot + jitter).cwiseMax(-1).cwiseMin(1), Eigen::VectorXd::Ones(hot.cols())};
    compiled = Distiller(model, centre, sample).distil(round == 1 ? 1e-2 : 1e-3, 32);
  }
  const PosteriorTarget target(model, &compiled);
  adapt_samplers(adapted, target, 300, thinning, 1);
  // A sampler that has left its mode would hide that mode's weight.
  for (std::size_t k = 0; samplers.size() > 1 && k < samplers.size(); ++k) {
    if (!adapted[k].covers_mode_of(samplers[k])) return std::nullopt;
  }
  Chains pilot = Sampler(adapted).advance(target, 100, thinning);
  complete_on_wide_model(model, threads, pilot);
  if (!(pilot.get_weight_efficiency() > 0.9)) return std::nullopt;
  samplers = std::move(adapted);
  return compiled;
}

std::vector<double> compute_mode_weights(const std::vector<Sampler>& initial, const Chains& chains) {
  if (initial.size() == 1) return {1};
  std::vector<double> weights(initial.size());
  const double total = chains.weights.sum();
  for (Eigen::Index i = 0; i < chains.y.cols(); ++i) {
    const Eigen::VectorXd y = chains.y.col(i);
    const auto nearest =
        std::ranges::min_element(initial, {}, [&](const Sampler& sampler) { return sampler.compute_distance(y); });
    weights[nearest - initial.begin()] += chains.weights[i] / total;
  }
  return weights;
}

}  // namespace

Chains sample_posterior(const GlobalFitter& fitter, const std::vector<Minimum>& modes, int threads,
                        const GrowthRule& get_growth) {
  const WideModel& model = fitter.model();
  std::vector<Sampler> initial;
  initial.reserve(modes.size());
  for (const Minimum& mode : modes) initial.emplace_back(model, mode, initial.size(), threads);
  std::vector<Sampler> samplers = initial;
  const auto compiled =
      model.likelihood().is_additive() ? compile_for_chains(fitter, modes.front().y, samplers, threads) : std::nullopt;
  const PosteriorTarget target(model, compiled ? &*compiled : nullptr);
  const int usual_thinning = (compiled ? 6 : 3) * samplers.front().get_dimension_count();
  for (int round = 0; !compiled && round < 4; ++round) {
    adapt_samplers(samplers, target, round < 3 ? 40 : 60, usual_thinning, round < 3 && modes.size() == 1 ? 3 : 1);
  }
  Sampler sampler(samplers);
  if (modes.size() > 1) sampler.advance(target, 100, usual_thinning);  // until the chains forget their first modes

  Eigen::Index length = model.study().samples.value_or(compiled ? 24'000 : 4000) / Chains::kCount;
  const Eigen::Index max_length = std::max<Eigen::Index>(length, (compiled ? 400'000 : 64'000) / Chains::kCount);
  for (int thinning = usual_thinning;;) {
    Chains chains = sampler.advance(target, length, thinning);
    chains.r_minus_1 = gelman_rubin(chains.y);
    const bool is_converged = chains.r_minus_1 < kConvergedChains;
    if (!is_converged && thinning < 8 * usual_thinning) {
      thinning *= 2;
      continue;
    }
    complete_on_wide_model(model, threads, chains);
    const double growth = is_converged ? get_growth(chains, static_cast<double>(max_length * Chains::kCount)) : 1;
    if (!(growth > 1) || length == max_length) {
      chains.mode_weights = compute_mode_weights(initial, chains);
      return chains;
    }
    const double requested = std::clamp(1.3 * growth, 2.0, 1e3) * static_cast<double>(length);
    length = std::min(static_cast<Eigen::Index>(requested), max_length);
  }
}

}  // namespace cosmobelt
