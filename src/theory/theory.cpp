#include "theory/theory.hpp"

#include <numeric>

#include "io/parallel.hpp"
#include "theory/chebyshev.hpp"
#include "theory/tensors.hpp"

namespace cosmobelt {
namespace {

Eigen::MatrixXd project_log_rows(const Emulator& emulator, const Projection& projection) {
  Eigen::MatrixXd units = Eigen::MatrixXd::Zero(emulator.network.output.rows() - 1, Emulator::kLogRows);
  units.middleRows(emulator.first_log_row(), Emulator::kLogRows).setIdentity();
  return projection(interpolate_nodes(units, emulator.nodes));
}

Network fold(const Emulator& emulator, const Projection& projection) {
  const Eigen::MatrixXd& output = emulator.network.output;
  Eigen::MatrixXd linear = output.topRows(output.rows() - 1);
  linear.middleRows(emulator.first_log_row(), Emulator::kLogRows).setZero();
  const Eigen::MatrixXd projected = projection(interpolate_nodes(linear, emulator.nodes));
  Network folded{emulator.network.hidden, Eigen::MatrixXd(projected.rows() + Emulator::kLogRows + 1, output.cols())};
  folded.output.topRows(projected.rows()) = projected;
  folded.output.middleRows(projected.rows(), Emulator::kLogRows) =
      output.middleRows(emulator.first_log_row(), Emulator::kLogRows);
  folded.output.bottomRows(1) = output.bottomRows(1);
  return folded;
}

}  // namespace

EmulatedTheory::EmulatedTheory(const Emulator& emulator, const Projection& projection, Device device)
    : emulator_(emulator),
      log_projection_(project_log_rows(emulator, projection)),
      uses_log_rows_(!log_projection_.isZero(0)),
      folded_(fold(emulator, projection)),
      on_host_(folded_, Device::cpu),
      on_device_(device == Device::cuda && torch_has_cuda() ? DeviceNetwork(folded_, device) : on_host_) {
  if (!emulator.tensors) return;
  const auto& nodes = emulator.tensors->nodes;
  const Eigen::Index count = kSpectrumCount * std::ssize(nodes);
  Spectra units = interpolate_nodes(Eigen::MatrixXd::Identity(count, count), nodes).resized(emulator.nodes.back());
  units.are_tensors = true;
  const Eigen::MatrixXd all = projection(units);
  std::vector<Eigen::Index> used;
  for (Eigen::Index i = 0; i < count; ++i) {
    if (!all.col(i).isZero(0)) used.push_back(i);
  }
  tensors_ = Tensors{{emulator.tensors->network, Device::cpu}, used, all(Eigen::placeholders::all, used)};
}

Eigen::MatrixXd EmulatedTheory::predict(std::span<Point> points, bool derive) const {
  constexpr std::size_t kWorthATransfer = 256;
  for (const Point& point : points) {
    if (!contains(emulator_.domain, point)) throw std::logic_error("the emulator was asked to extrapolate");
  }
  if (derive || tensors_ || !emulator_.dark_energy_redshifts.empty()) emulator_.derive_backgrounds(points);
  const Eigen::MatrixXd outputs = (points.size() < kWorthATransfer ? on_host_ : on_device_)(emulator_.inputs(points));
  Eigen::MatrixXd projected = outputs.topRows(log_projection_.rows());
  if (uses_log_rows_) {
    projected += log_projection_ * outputs.middleRows(projected.rows(), Emulator::kLogRows).array().exp().matrix();
  }
  for (Eigen::Index i = 0; i < outputs.cols(); ++i) {
    Point& point = points[i];
    projected.col(i) *= Emulator::amplitude(point);
    if (!derive) continue;
    point[Param::sigma8] = std::exp(outputs(outputs.rows() - 1, i) + point[Param::ln_A_s_1e10] / 2);
    point.complete();
  }
  if (tensors_) {
    const Eigen::MatrixXd samples = tensor_samples(*emulator_.tensors, tensors_->network, points);
    projected += blas_product(tensors_->projection, samples(tensors_->used, Eigen::placeholders::all));
  }
  return projected;
}

FixedCosmology::FixedCosmology(const Theory& theory, const Emulator& emulator, const Point& point) {
  if (emulator.tensors) tilt_ = *find_axis(emulator.tensors->domain, Param::n_t);
  std::vector points(kTilts + 1, point);
  const Eigen::ArrayXd tilts = Chebyshev({}, tilt_.lower, tilt_.upper, kTilts).nodes;
  for (int i = 0; i < kTilts; ++i) std::tie(points[i][Param::r], points[i][Param::n_t]) = std::pair(1, tilts[i]);
  points.back()[Param::r] = 0;
  const Eigen::MatrixXd projected = theory.predict(points, true);
  point_ = points.back();
  scalars_ = projected.col(kTilts);
  tensors_ = projected.leftCols(kTilts).colwise() - scalars_;
}

Eigen::MatrixXd FixedCosmology::predict(std::span<Point> points, bool /*derive*/) const {
  Eigen::ArrayXd ratios(points.size());
  Eigen::ArrayXd tilts(points.size());
  for (Eigen::Index i = 0; Point& point : points) {
    ratios[i] = point[Param::r];
    tilts[i++] = point[Param::n_t];
    for (const Param param : {Param::h, Param::Omega_m, Param::r_d, Param::sigma8}) point[param] = point_[param];
    point.departure = point_.departure;
    point.complete();
  }
  const Eigen::MatrixXd weights =
      ratios.matrix().asDiagonal() * Chebyshev(tilts, tilt_.lower, tilt_.upper, kTilts).weights;
  return (tensors_ * weights.transpose()).colwise() + scalars_;
}

Eigen::MatrixXd ExactTheory::predict(std::span<Point> points, bool /*derive*/) const {
  Spectra spectra(emulator_.nodes.back(), std::ssize(points));
  Spectra tensors = spectra;
  tensors.are_tensors = true;
  std::vector<double> seconds(points.size());
  parallel_for(points.size(), class_workers(emulator_.class_model.settings, threads_), [&](std::size_t i) {
    Point& point = points[i];
    emulator_.derive_background(point);  // so that CLASS need not shoot for h
    const ClassResult result = run_class(emulator_.class_model.input(point));
    const auto column = static_cast<Eigen::Index>(i);
    spectra.values.col(column) = result.spectra.resized(spectra.l_max).values;
    seconds[i] = result.seconds;
    if (point[Param::r] != 0) {
      const ClassResult unit = run_class(emulator_.class_model.tensors_only().input(point));
      tensors.values.col(column) = tensor_amplitude(point) * unit.spectra.resized(spectra.l_max).values;
      seconds[i] += unit.seconds;
    }
    result.derive(point, emulator_.class_model.neutrinos);
  });
  seconds_ += std::reduce(seconds.begin(), seconds.end());
  return projection_(spectra) + projection_(tensors);
}

const Domain& BackgroundTheory::domain() {
  static const Domain box = {
      {Param::Omega_m, 0.08, 0.9}, {Param::h_rd, 60, 150}, {Param::w0, -3, 1}, {Param::wa, -5, 2}};
  return box;
}

Eigen::MatrixXd BackgroundTheory::predict(std::span<Point> points, bool /*derive*/) const {
  constexpr double kLittleH = 0.6732;  // it only sets the small shares of radiation and neutrinos
  for (Point& point : points) {
    point[Param::h] = kLittleH;
    point[Param::r_d] = point[Param::h_rd] / kLittleH;
    point[Param::omega_cdm] +=
        (point[Param::Omega_m] - Background(point, kNeutrinos).matter_fraction()) * kLittleH * kLittleH;
  }
  return {0, points.size()};
}

Spectra emulated_spectra(const Emulator& emulator, Point point) {
  emulator.derive_background(point);
  const DeviceNetwork network(emulator.network, Device::cpu);
  if (emulator.class_model.gives_tensors()) {
    return interpolate_nodes(tensor_samples(emulator, network, {&point, 1}), emulator.nodes);
  }
  Eigen::MatrixXd outputs = network(emulator.inputs({&point, 1}));
  auto logarithms = outputs.middleRows(emulator.first_log_row(), Emulator::kLogRows).array();
  logarithms = logarithms.exp();
  Spectra spectra = interpolate_nodes(Emulator::amplitude(point) * outputs.topRows(outputs.rows() - 1), emulator.nodes);
  if (const auto& tensors = emulator.tensors) {
    const Eigen::MatrixXd samples = tensor_samples(*tensors, {tensors->network, Device::cpu}, {&point, 1});
    spectra.values += interpolate_nodes(samples, tensors->nodes).resized(spectra.l_max).values;
  }
  return spectra;
}

}  // namespace cosmobelt
