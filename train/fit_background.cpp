#include "train/fit_background.hpp"

#include <Eigen/Cholesky>

#include "theory/network_fit.hpp"
#include "theory/redshift_nodes.hpp"

namespace cosmobelt {
namespace {

using enum Param;

Point with_own_h(const TrainingRun& run) {
  Point point = run.point;
  point[h] = run.derived.at("h");
  return point;
}

/// The logarithms of CLASS's values over the built-in ones.
Network fit_expansion(const Emulator& emulator, const std::vector<TrainingRun>& runs, const Eigen::VectorXd& weights) {
  std::vector<Point> points;
  Eigen::MatrixXd outputs = Eigen::MatrixXd::Zero(3 + 2 * kRedshiftNodes, std::ssize(runs));
  for (const TrainingRun& run : runs) {
    auto column = outputs.col(std::ssize(points));
    Point& point = points.emplace_back(run.point);
    point[theta_s_100] = run.derived.at("theta_s_100");
    const double z_drag = emulator.solve_for_h(point);
    const Background built_in(with_own_h(run), emulator.class_model.neutrinos);
    column.head(3) << std::log(run.derived.at("h") / point[h]),
        std::log(run.derived.at("Omega_m") / built_in.matter_fraction()),
        std::log(run.derived.at("r_d") / built_in.sound_horizon(z_drag));
    std::ranges::copy(run.point.departure, column.begin() + 3);
  }
  // In units of 0.1%; each curve counts as a few measurements.
  Eigen::MatrixXd whitened = 1e3 * (outputs.colwise() - outputs.rowwise().mean());
  whitened.bottomRows(2 * kRedshiftNodes) /= 3;
  NetworkFitter fitter(emulator.expansion_inputs(points), whitened, weights, {.output = 1e-9, .hidden = 1e-5});
  fitter.widen(std::min(static_cast<int>(runs.size()) / 5, 24));
  fitter.improve(200, 0);
  return fitter.network(outputs);
}

}  // namespace

void fit_background(const std::vector<TrainingRun>& runs, const Eigen::VectorXd& weights, Emulator& emulator) {
  Eigen::MatrixXd terms(emulator.epoch_terms(Point()).size(), runs.size());
  Eigen::MatrixXd redshifts(2, runs.size());
  bool is_built_in = terms.cols() > terms.rows() * 3 / 2;
  for (Eigen::Index i = 0; const TrainingRun& run : runs) {
    terms.col(i) = emulator.epoch_terms(with_own_h(run));
    redshifts.col(i++) << run.derived.at("z_rec"), run.derived.at("z_drag");
    is_built_in = is_built_in && run.point.departure.empty() && run.point.custom().empty();
  }
  if (is_built_in) {
    emulator.epochs = (terms * terms.transpose()).ldlt().solve(terms * redshifts.transpose()).transpose();
    return;
  }
  emulator.epochs = Eigen::MatrixXd::Zero(2, terms.rows());
  emulator.epochs.col(0) = redshifts.rowwise().mean();
  if (!emulator.class_model.gives_tensors()) emulator.expansion = fit_expansion(emulator, runs, weights);
}

Point smoothed_point(const Emulator& emulator, const TrainingRun& run) {
  Point point = with_own_h(run);
  if (!emulator.expansion) {
    const double z_rec = emulator.epochs.row(0) * emulator.epoch_terms(point);
    point[theta_s_100] = Background(point, emulator.class_model.neutrinos).theta_s_100(z_rec);
    return point;
  }
  constexpr double kStep = 1e-5;
  for (int iteration = 0; iteration < 3; ++iteration) {  // Newton's method
    std::array pair = {point, point};
    pair[1][theta_s_100] += kStep;
    emulator.derive_backgrounds(pair);
    point[theta_s_100] += kStep * (point[h] - pair[0][h]) / (pair[1][h] - pair[0][h]);
  }
  return point;
}

}  // namespace cosmobelt
