#include "theory/network_fit.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/cholesky_solve.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/linalg_svd.h>
#include <ATen/ops/randn.h>

#include <cmath>

#include "io/interruption.hpp"
#include "theory/torch_bridge.hpp"

namespace cosmobelt {
namespace {

at::Tensor seeded_normals(std::int64_t rows, std::int64_t columns, std::uint64_t seed) {
  return at::randn({rows, columns}, at::detail::createCPUGenerator(seed), at::kDouble);
}

double squared_norm(const at::Tensor& tensor) { return tensor.square().sum().item<double>(); }

/// The best output layer for one hidden layer.
struct Solution {
  at::Tensor hidden;
  at::Tensor features;
  at::Tensor root;  // Cholesky factor of the features' penalised Gram matrix
  at::Tensor output;
  at::Tensor residuals;
  double error = 0;
  double loss = 0;
};

}  // namespace

struct NetworkFitter::State {
  at::Tensor standardise;  // [1, x] -> [1, (x - mean) / deviation]
  at::Tensor inputs;
  at::Tensor weights;
  at::Tensor targets;
  Penalties penalties{};
  Solution now;

  [[nodiscard]] at::Tensor placed(const Eigen::MatrixXd& matrix) const {
    return as_tensor(matrix).to(standardise.device());
  }

  [[nodiscard]] Solution solve(const at::Tensor& hidden, const at::Tensor& weighted_targets) const {
    constexpr double kFloor = 1e-14;  // keeps an input that never varies harmless
    Solution s;
    s.hidden = hidden;
    s.features = network_features(inputs, hidden).mul(weights);
    const at::Tensor gram = s.features.t().mm(s.features);
    gram.diagonal().add_(kFloor).slice(0, inputs.size(1)).add_(penalties.output);
    s.root = std::get<0>(at::linalg_cholesky_ex(gram));
    s.output = at::cholesky_solve(s.features.t().mm(weighted_targets), s.root);
    s.residuals = weighted_targets.sub(s.features.mm(s.output));
    s.error = squared_norm(s.residuals);
    s.loss = s.error + penalties.output * squared_norm(s.output.slice(0, inputs.size(1))) +
             penalties.hidden * squared_norm(hidden);
    return s;
  }

  /// Gauss-Newton matrix and descent direction for the hidden weights, flattened as (input, unit).
  [[nodiscard]] std::pair<at::Tensor, at::Tensor> normal_equations() const {
    const std::int64_t n_inputs = inputs.size(1);
    const at::Tensor unit_output = now.output.slice(0, n_inputs);
    const at::Tensor root = inputs.mm(now.hidden).square().add(1).rsqrt();
    const at::Tensor slope = root.pow(3).mul(weights);
    const at::Tensor tangents = inputs.unsqueeze(2).mul(slope.unsqueeze(1)).flatten(1);
    const at::Tensor explained = at::linalg_solve_triangular(now.root, now.features.t().mm(tangents), false);
    const at::Tensor matrix = tangents.t().mm(tangents).sub(explained.t().mm(explained));
    matrix.mul_(unit_output.mm(unit_output.t()).repeat({n_inputs, n_inputs})).diagonal().add_(penalties.hidden);
    const at::Tensor descent = inputs.t().mm(slope.mul(now.residuals.mm(unit_output.t())));
    return {matrix, descent.sub(now.hidden, penalties.hidden).reshape({-1, 1})};
  }
};

NetworkFitter::NetworkFitter(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets,
                             const Eigen::VectorXd& weights, Penalties penalties, Device device)
    : state_(std::make_unique<State>()) {
  const Eigen::VectorXd unit_weights = weights.normalized();
  const Eigen::VectorXd mean = inputs * unit_weights.cwiseAbs2();
  const Eigen::VectorXd inverse_deviation =
      ((inputs.colwise() - mean).cwiseAbs2() * unit_weights.cwiseAbs2()).cwiseSqrt().cwiseMax(1e-3).cwiseInverse();
  Eigen::MatrixXd standardise = Eigen::MatrixXd::Identity(inputs.rows() + 1, inputs.rows() + 1);
  standardise.diagonal().tail(inputs.rows()) = inverse_deviation;
  standardise.col(0).tail(inputs.rows()) = -mean.cwiseProduct(inverse_deviation);

  State& s = *state_;
  s.standardise = as_tensor(standardise).clone().to(device == Device::cuda ? at::kCUDA : at::kCPU);
  s.inputs = with_ones(s.placed(inputs)).mm(s.standardise);
  s.weights = s.placed(unit_weights.transpose()).clone();
  s.targets = s.placed(targets).mul(s.weights);
  s.penalties = penalties;
  s.now = s.solve(s.inputs.new_zeros({s.inputs.size(1), 0}), s.targets);
}

NetworkFitter::~NetworkFitter() = default;

void NetworkFitter::start_from(const Eigen::MatrixXd& hidden) {
  State& s = *state_;
  s.now = s.solve(at::linalg_solve_triangular(s.standardise, s.placed(hidden), true).contiguous(), s.targets);
}

void NetworkFitter::widen(int width) {
  State& s = *state_;
  const at::Tensor added =
      seeded_normals(s.inputs.size(1), width - s.now.hidden.size(1), width).mul(0.08).to(s.inputs.device());
  added.select(0, 0).mul_(6);  // off centre, a gentle unit supplies a quadratic
  s.now = s.solve(at::cat({s.now.hidden, added}, 1), s.targets);
}

double NetworkFitter::improve(int iterations, double goal) {
  constexpr int kPatience = 10;
  constexpr double kStall = 0.995;
  State& s = *state_;
  double damping = s.now.loss;
  double earlier = s.now.loss;
  for (int iteration = 1; iteration <= iterations && s.now.error > goal && s.now.hidden.size(1) > 0; ++iteration) {
    check_interruption();
    const auto [matrix, descent] = s.normal_equations();
    for (int attempt = 0; attempt < 12; ++attempt, damping *= 4) {
      const at::Tensor damped = matrix.clone();
      damped.diagonal().add_(damping);
      const at::Tensor step = at::cholesky_solve(descent, std::get<0>(at::linalg_cholesky_ex(damped)));
      Solution trial = s.solve(s.now.hidden.add(step.reshape_as(s.now.hidden)), s.targets);
      if (trial.loss < s.now.loss) {
        s.now = std::move(trial);
        damping /= 3;
        break;
      }
    }
    if (iteration % kPatience == 0 && s.now.loss > kStall * std::exchange(earlier, s.now.loss)) break;
  }
  return s.now.error;
}

Network NetworkFitter::network(const Eigen::MatrixXd& targets) const {
  const State& s = *state_;
  const at::Tensor output = s.solve(s.now.hidden, s.placed(targets).mul(s.weights)).output;
  const std::int64_t n_inputs = s.inputs.size(1);
  return {as_matrix(s.standardise.mm(s.now.hidden)),
          as_matrix(at::cat({s.standardise.mm(output.slice(0, 0, n_inputs)), output.slice(0, n_inputs)}, 0))};
}

Directions principal_directions(const Eigen::MatrixXd& samples, Eigen::Index count) {
  // A randomised range finder; the spectrum falls so steeply that it needs no power iteration.
  constexpr Eigen::Index kSpare = 12;
  const at::Tensor x = as_tensor(samples);
  const Eigen::Index rank = std::min({count + kSpare, samples.rows(), samples.cols()});
  const at::Tensor range = std::get<0>(at::linalg_qr(x.t().mm(seeded_normals(samples.cols(), rank, 1))));
  const at::Tensor projected = x.mm(range);
  const auto [left, singular, right] = at::linalg_svd(std::get<1>(at::linalg_qr(projected, "r")));
  const Eigen::VectorXd squares = as_matrix(singular.square().unsqueeze(0));

  count = std::min(count, rank);
  Directions result{as_matrix(right.mm(range.t())).leftCols(count), Eigen::VectorXd(count + 1)};
  const double outside = squared_norm(x.sub(projected.mm(range.t())));
  for (Eigen::Index k = 0; k <= count; ++k) result.leftover[k] = outside + squares.tail(rank - k).sum();
  for (auto column : result.basis.colwise()) {
    if (-column.minCoeff() > column.maxCoeff()) column *= -1;
  }
  return result;
}

}  // namespace cosmobelt
