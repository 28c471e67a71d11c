#include "model/distil.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "io/draws.hpp"
#include "model/sky_form.hpp"

namespace cosmobelt {
namespace {

/// Keeps the output weights below about 100, so that single precision loses nothing to cancellation.
constexpr Penalties kPenalties{.output = 1e-11, .hidden = 1e-8};

/// For a network that cannot grow.
constexpr int kContinuedIterations = 80;

/// The gradient of ln(scale), which is linear in the coordinates.
Eigen::VectorXd log_scale_gradient(const Space& space, Scaling scaling) {
  const auto log_scale = [&](const Eigen::VectorXd& y) {
    const Point point = space.point(y);
    return scaling.amplitude * point[Param::ln_A_s_damped] + scaling.calibration * std::log(point[Param::A_planck]);
  };
  Eigen::VectorXd gradient(space.size());
  for (int p = 0; p < space.size(); ++p) {
    gradient[p] = log_scale(Eigen::VectorXd::Unit(space.size(), p)) - log_scale(Eigen::VectorXd::Zero(space.size()));
  }
  return gradient;
}

/// The tied parameter's error in the tightest fit that the study makes.
double derived_unit(const WideModel& model, const Linearisation& at) {
  Bounds bounds{model.space().bounds().lower, model.space().bounds().upper};
  for (const Param param : model.study().tested_params()) {
    if (const int p = model.space().index_of(param); p >= 0) bounds.lower[p] = bounds.upper[p];
  }
  const Eigen::MatrixXd covariance = fisher_covariance(at, free_directions(at, bounds, -1, true));
  const double across_the_box = at.derived_gradient.norm() / 4;
  return std::min(std::sqrt(at.derived_gradient.dot(covariance * at.derived_gradient)), across_the_box);
}

void store_output(const Eigen::VectorXd& weights, int n_params, kernel::Output& output) {
  output.bias = static_cast<float>(weights[0]);
  store_floats(weights.segment(1, n_params), output.linear);
  store_floats(weights.tail(weights.size() - 1 - n_params), output.weight);
}

Eigen::MatrixXd hidden_layer(const kernel::Model& view) {
  Eigen::MatrixXf hidden(view.n_hidden, 1 + view.n_params);
  for (int j = 0; j < view.n_hidden; ++j) {
    hidden.row(j) << view.hidden_bias[j], Eigen::RowVectorXf::Map(view.hidden_weight[j], view.n_params);
  }
  return hidden.cast<double>();
}

void fit_smallest_network(NetworkFitter& fitter, double goal, int max_width) {
  double error = fitter.improve(0, goal);
  for (int width = 4; width <= max_width && error > goal; width += width < 24 ? 4 : 8) {
    fitter.widen(width);
    error = fitter.improve(4, goal);
    const double promising = width < 20 ? 30 : 100;  // else wider is the quicker way
    if (error < promising * goal || width == max_width) error = fitter.improve(25, goal);
  }
}

}  // namespace

Distiller::Distiller(const WideModel& model, const Eigen::VectorXd& centre, Sample sample, bool as_sky)
    : sample_(std::move(sample)), values_(model.evaluate(sample_.y)) {
  const Space& space = model.space();
  Linearisation at = linearise(model.objective(), centre);
  at.jacobian = model.whiten(at.prediction, at.jacobian);
  frame_.origin = model.whiten(at.prediction, at.prediction);
  if (as_sky) take_sky_form(model, at.prediction);
  if (!as_sky) group_by_scaling(model);
  if (!as_sky && !model.likelihood().is_additive()) {
    moves_ = values_.prediction.colwise() - at.prediction;
    values_.prediction = model.whiten(at.prediction, values_.prediction);
  }
  discount_outliers();
  frame_.view.n_params = space.size();
  frame_.view.pivot = space.pivot();
  if (space.tie()) {
    frame_.derived_origin = at.derived;
    frame_.derived_unit = derived_unit(model, at);
  }

  for (Group& group : groups_) {
    const Eigen::MatrixXd moves = (values_.prediction.colwise() - frame_.origin)(group.rows, Eigen::placeholders::all);
    group.directions =
        principal_directions(group.emphasis * moves * sample_.weights.normalized().asDiagonal(), kernel::kMaxRows);
  }
}

void Distiller::group_by_scaling(const WideModel& model) {
  for (Eigen::Index row = 0; const auto& term : model.likelihood().terms()) {
    const Scaling scaling = term->about().scaling;
    auto group = std::ranges::find(groups_, scaling, &Group::scaling);
    if (group == groups_.end()) {
      group = groups_.insert(group, {scaling, {}, log_scale_gradient(model.space(), scaling)});
    }
    for (Eigen::Index i = 0; i < term->about().data.size(); ++i) group->rows.push_back(row++);
  }
}

/// Its groups are the rows whose residuals stay near the noise, those whose residuals grow away from the reference, and
/// the last row.
void Distiller::take_sky_form(const WideModel& model, const Eigen::VectorXd& reference) {
  constexpr double kLargeResidual = 0.01;  // squared
  const SkyForm form(model.likelihood(), reference);
  const Eigen::MatrixXd asimov = form.whitening() * (values_.prediction.colwise() - reference);
  values_.prediction = form.terms(values_.prediction);
  const Eigen::ArrayXd c = values_.prediction.bottomRows(1).transpose();
  const Eigen::ArrayXd inner = (sample_.weights.array() >= 1).cast<double>();
  // As low as it can be, since it costs digits: it holds all but the far outskirts of the sample.
  const double floor = frame_.sky_floor = 4 - 1.2 * (inner * c).min(0).minCoeff();
  sample_.weights.array() *= (floor + c > floor / 8).select(Eigen::ArrayXd::Ones(c.size()), 1e-4);
  values_.prediction.bottomRows(1) = SkyForm::last_row(c, floor).transpose();
  frame_.sky_reference = reference;
  frame_.origin = Eigen::VectorXd::Zero(reference.size() + 1);
  frame_.view.is_sky = true;

  const Eigen::VectorXd residuals =
      (asimov - values_.prediction.topRows(reference.size())).cwiseAbs2() * inner.matrix() / inner.sum();
  groups_.assign(3, {{}, {}, Eigen::VectorXd::Zero(model.space().size())});
  for (Eigen::Index row = 0; row < reference.size(); ++row) {
    groups_[residuals[row] > kLargeResidual ? 1 : 0].rows.push_back(row);
  }
  groups_[1].emphasis = std::sqrt(1 + residuals(groups_[1].rows).sum());
  groups_[2].rows = {reference.size()};
  groups_[2].emphasis = std::sqrt(floor + (inner * c).sum() / inner.sum());
  std::erase_if(groups_, [](const Group& group) { return group.rows.empty(); });
}

/// In a corner of a wide box the model can run wild, and one such point would take over the fit.
void Distiller::discount_outliers() {
  const Eigen::ArrayXd distances = (values_.prediction.colwise() - frame_.origin).colwise().norm();
  const Eigen::ArrayXd leverage = distances.isFinite().select(distances * sample_.weights.array(), kInfinity);
  std::vector sorted(leverage.begin(), leverage.end());
  std::ranges::sort(sorted);
  const double most = 3 * sorted[sorted.size() * 9 / 10];
  for (Eigen::Index i = 0; i < leverage.size(); ++i) {
    if (leverage[i] > most) sample_.weights[i] *= std::pow(most / leverage[i], 2);
    if (sample_.weights[i] > 1e-12) continue;
    values_.prediction.col(i) = frame_.origin;
    sample_.weights[i] = values_.derived[i] = 0;
  }
}

/// How many directions each group keeps: greedily, until what is left over is below the goal.
std::vector<Eigen::Index> Distiller::choose_rows(double goal) const {
  std::vector<Eigen::Index> kept(groups_.size(), 1);
  for (auto total = std::ssize(groups_); total < kernel::kMaxRows; ++total) {
    double leftover = 0;
    double best_gain = 0;
    std::size_t best = 0;
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      const Eigen::VectorXd& left = groups_[g].directions.leftover;
      leftover += left[kept[g]];
      const double gain = kept[g] + 1 < left.size() ? left[kept[g]] - left[kept[g] + 1] : 0;
      if (gain > best_gain) std::tie(best_gain, best) = std::pair(gain, g);
    }
    if (leftover <= goal || best_gain == 0) break;
    ++kept[best];
  }
  return kept;
}

CompiledModel Distiller::distil(double goal, int max_width, const kernel::Model* earlier) const {
  const auto kept = choose_rows(goal / 2);
  CompiledModel compiled = frame_;
  kernel::Model& view = compiled.view;
  view.n_scales = static_cast<int>(groups_.size());
  view.n_rows = static_cast<int>(std::reduce(kept.begin(), kept.end()));
  compiled.basis = Eigen::MatrixXd::Zero(compiled.origin.size(), view.n_rows);
  for (int g = 0, first = 0; g < view.n_scales; first += static_cast<int>(kept[g++])) {
    compiled.basis(groups_[g].rows, Eigen::seqN(first, kept[g])) = groups_[g].directions.basis.leftCols(kept[g]);
    store_floats(groups_[g].log_scale, view.log_scale[g]);
    std::fill_n(&view.scale_of[first], kept[g], g);
  }
  const Eigen::VectorXd centre = compiled.basis.transpose() * compiled.origin;
  store_floats(centre, view.centre);

  Eigen::MatrixXd targets(view.n_rows + 1, sample_.y.cols());
  targets.topRows(view.n_rows) = compiled.basis.transpose() * values_.prediction;
  if (moves_.size() > 0) {
    const Eigen::MatrixXd rows = targets.topRows(view.n_rows).colwise() - centre;
    const Eigen::MatrixXd weighted = rows * sample_.weights.cwiseAbs2().asDiagonal();
    Eigen::MatrixXd gram = weighted * rows.transpose();
    gram.diagonal().array() += 1e-9;
    compiled.directions = gram.ldlt().solve(weighted * moves_.transpose()).transpose();
  }
  for (int k = 0; k < view.n_rows; ++k) {
    const Eigen::RowVectorXd log_scale = groups_[view.scale_of[k]].log_scale.transpose() * sample_.y;
    targets.row(k) = targets.row(k).array() / log_scale.array().exp() - centre[k];
  }
  targets.bottomRows(1) = (values_.derived.transpose().array() - compiled.derived_origin) / compiled.derived_unit;

  Eigen::VectorXd emphasis = Eigen::VectorXd::Ones(view.n_rows + 1);
  for (int k = 0; k < view.n_rows; ++k) emphasis[k] = groups_[view.scale_of[k]].emphasis;
  targets = emphasis.asDiagonal() * targets;
  NetworkFitter fitter(sample_.y, targets, sample_.weights, kPenalties);
  if (earlier != nullptr && earlier->n_hidden == max_width) {
    fitter.start_from(hidden_layer(*earlier));
    fitter.improve(kContinuedIterations, goal / 2);
  } else {
    fit_smallest_network(fitter, goal / 2, max_width);
  }
  Network network = fitter.network(targets);
  network.output = emphasis.cwiseInverse().asDiagonal() * network.output;
  view.n_hidden = static_cast<int>(network.hidden.rows());
  for (int j = 0; j < view.n_hidden; ++j) {
    view.hidden_bias[j] = static_cast<float>(network.hidden(j, 0));
    store_floats(network.hidden.row(j).tail(view.n_params), view.hidden_weight[j]);
  }
  for (int k = 0; k <= view.n_rows; ++k) {
    store_output(network.output.row(k), view.n_params, k < view.n_rows ? view.rows[k] : view.derived);
  }
  return compiled;
}

Eigen::VectorXd compile_errors(const CompiledModel& compiled, const WideModel& model, const Eigen::MatrixXd& y) {
  Evaluation wide = model.evaluate(y);
  if (compiled.view.is_sky) {
    wide.prediction = SkyForm(model.likelihood(), compiled.sky_reference).terms(wide.prediction);
    wide.prediction.bottomRows(1) =
        SkyForm::last_row(wide.prediction.bottomRows(1).transpose(), compiled.sky_floor).transpose();
  }
  const Evaluation fused = compiled.objective().evaluate(y);
  const Eigen::MatrixXd error = (wide.prediction - compiled.basis * fused.prediction).colwise() - compiled.origin;
  return error.colwise().squaredNorm().transpose() +
         ((wide.derived - fused.derived) / compiled.derived_unit).cwiseAbs2();
}

CompiledModel compile_coarsely(const WideModel& model) {
  constexpr int kPoints = 400;
  const Space& space = model.space();
  // The sine fills the box, and its faces a little more.
  const Eigen::MatrixXd y = normal_draws({0, 0, kernel::kSetupStream}, space.size(), kPoints).array().sin();
  return Distiller(model, space.standard(), {y, Eigen::VectorXd::Ones(kPoints)}).distil(4e-3, 24);
}

}  // namespace cosmobelt
