#include "train/validation.hpp"

#include "theory/tensors.hpp"

namespace cosmobelt {
namespace {

/// The r at which an emulator of tensors is judged. Its |d|^2 grows as r^2.
constexpr double kValidatedRatio = 0.1;

/// Gives back spectra that are known already.
class StoredTheory : public Theory {
 public:
  explicit StoredTheory(Eigen::MatrixXd projected) : projected_(std::move(projected)) {}
  Eigen::MatrixXd predict(std::span<Point> /*points*/, bool /*derive*/) const override { return projected_; }

 private:
  Eigen::MatrixXd projected_;
};

/// What the emulator gives, and what CLASS gave.
std::pair<Outcome, Outcome> outcomes(const Emulator& emulator, const std::vector<TrainingRun>& runs) {
  const bool tensors = emulator.class_model.gives_tensors();
  const Axis& theta = *find_axis(emulator.domain, Param::theta_s_100);
  Outcome emulated{{emulator.nodes.back(), std::ssize(runs)}, {}};
  Outcome exact = emulated;
  for (Eigen::Index i = 0; const TrainingRun& run : runs) {
    Point& point = emulated.points.emplace_back(smoothed_point(emulator, run));
    point[theta.param] = std::clamp(point[theta.param], theta.lower, theta.upper);
    if (tensors) point[Param::r] = kValidatedRatio;
    emulated.spectra.values.col(i) = emulated_spectra(emulator, point).values;
    exact.spectra.values.col(i++) =
        interpolate_nodes(run.samples, emulator.nodes).values * (tensors ? tensor_amplitude(point) : 1);
    Point& known = exact.points.emplace_back(point);
    for (const auto& [name, value] : run.derived) {
      if (const auto param = find_param(name)) known[*param] = value;
    }
    known.complete();
  }
  if (tensors) {
    emulated.points = exact.points;
  } else {
    EmulatedTheory(emulator, Likelihood({}).projection(), Device::cpu).predict(emulated.points, true);
  }
  return {emulated, exact};
}

}  // namespace

std::vector<double> squared_distances(const Likelihood& likelihood, Outcome expected, Outcome found) {
  const auto predict = [&](Outcome& outcome) {
    for (const auto& term : likelihood.terms()) {
      for (const Nuisance& nuisance : term->about().nuisances) {
        for (Point& point : outcome.points) point[nuisance.param] = nuisance.fixed.value_or(point[nuisance.param]);
      }
    }
    return likelihood.predict(StoredTheory(likelihood.projection()(outcome.spectra)), outcome.points, true);
  };
  const Eigen::MatrixXd data = predict(expected);
  const Eigen::MatrixXd predictions = predict(found);
  std::vector<double> distances(data.cols());
  for (Eigen::Index i = 0; i < data.cols(); ++i) distances[i] = likelihood.chi2(data.col(i), predictions.col(i));
  return distances;
}

std::vector<double> whitened_errors(const Emulator& emulator, const Likelihood& likelihood,
                                    const std::vector<TrainingRun>& runs, const Spectra* scalars) {
  auto [emulated, exact] = outcomes(emulator, runs);
  for (Spectra* spectra : {&emulated.spectra, &exact.spectra}) {
    if (scalars == nullptr) continue;
    *spectra = spectra->resized(scalars->l_max);
    spectra->values.colwise() += scalars->values.col(0);
  }
  return squared_distances(likelihood, std::move(exact), std::move(emulated));
}

double two_digits(double value) { return std::stod(fmt::format("{:.2g}", value)); }

Json summarise_errors(std::vector<double> errors) {
  std::ranges::sort(errors);
  const auto quantile = [&](double fraction) {  // the next value up, never an interpolation
    const auto rank = static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(errors.size() - 1)));
    return two_digits(errors[rank]);
  };
  return {{"median", quantile(0.5)}, {"p95", quantile(0.95)}, {"max", quantile(1)}};
}

Json relative_errors(const Emulator& emulator, const std::vector<TrainingRun>& runs) {
  struct Range {
    Spectrum spectrum;
    int l_min;
    int l_max;
  };
  using enum Spectrum;
  const int l_max = emulator.nodes.back();
  const bool tensors = emulator.class_model.gives_tensors();
  const auto ranges = tensors ? std::vector<Range>{{TT, 2, 100}, {EE, 2, 200}, {BB, 2, 29}, {BB, 30, 300}}
                              : std::vector<Range>{{TT, 2, 29},
                                                   {TT, 30, l_max},
                                                   {EE, 2, 29},
                                                   {EE, 30, l_max},
                                                   {BB, 2, std::min(1000, l_max)},
                                                   {PP, 2, std::min(2000, l_max)}};
  const auto [emulated, exact] = outcomes(emulator, runs);
  const Eigen::ArrayXXd relative = (emulated.spectra.values.array() / exact.spectra.values.array() - 1).abs();
  std::map<std::string, std::vector<double>> errors;
  for (Eigen::Index i = 0; i < relative.cols(); ++i) {
    for (const Param param : {Param::Omega_m, Param::r_d, Param::sigma8, Param::theta_s_100}) {
      if (!tensors) errors[name_of(param)].push_back(std::abs(emulated.points[i][param] / exact.points[i][param] - 1));
    }
    for (const auto& [spectrum, from, to] : ranges) {
      errors[fmt::format("{}, worst l in {}-{}", spectrum_names()[static_cast<int>(spectrum)], from, to)].push_back(
          relative.col(i).segment(exact.spectra.row(spectrum, from), to - from + 1).maxCoeff());
    }
  }
  Json summary;
  for (const auto& [name, values] : errors) summary[name] = summarise_errors(values);
  return summary;
}

}  // namespace cosmobelt
