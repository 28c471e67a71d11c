#include "inference/best_fit.hpp"

#include <Eigen/SVD>

#include "fit/outside_fit.hpp"

namespace cosmobelt {

std::vector<Param> reported_params(const WideModel& model) {
  std::vector<Param> params;
  for (const ParamInfo& known : all_params()) {
    const bool listed = find_spec(model.study().params, known.param) != nullptr;
    const bool cosmological = model.emulator() && find_spec(model.study().params, pivot_for(known.param)) != nullptr;
    if (listed || (known.role == Role::derived && cosmological)) params.push_back(known.param);
  }
  for (const ParamSpec& spec : model.study().params) {
    if (is_custom(spec.param)) params.push_back(spec.param);
  }
  return params;
}

Json params_to_json(const WideModel& model, const Eigen::VectorXd& y) {
  const Point point = model.point(y);
  Json values = Json::object();
  for (const Param param : reported_params(model)) values[name_of(param)] = point[param];
  return values;
}

std::vector<std::string> find_active_bounds(const WideModel& model, const Eigen::VectorXd& y, const Bounds& bounds) {
  constexpr double kBoundTolerance = 1e-7;  // fits land on bounds to rounding
  const Space& space = model.space();
  std::vector<std::string> names;
  for (int p = 0; p < space.size(); ++p) {
    const Coordinate& coordinate = space.coordinates()[p];
    if (bounds.pins(p) || std::abs(y[p]) < 1 - kBoundTolerance) continue;
    if ((y[p] < 0 ? coordinate.below : coordinate.above) == Limit::bound) {
      names.push_back(name_of(coordinate.axis.param));
    }
  }
  const auto& tie = space.tie();
  if (!tie || bounds.derived_lower == bounds.derived_upper || (std::isinf(tie->lower) && std::isinf(tie->upper))) {
    return names;
  }
  const double value = model.point(y)[tie->param];
  const double margin = kBoundTolerance * std::abs(value);
  if (value <= tie->lower + margin || value >= tie->upper - margin) names.push_back(name_of(tie->param));
  return names;
}

Json fit_to_json(const WideModel& model, const Eigen::VectorXd& y) {
  const Likelihood& likelihood = model.likelihood();
  const Eigen::VectorXd chi2 = likelihood.chi2_by_term(likelihood.data(), model.evaluate(y).prediction);
  Json terms = Json::object();
  for (Eigen::Index i = 0; i < chi2.size(); ++i) terms[likelihood.terms()[i]->about().name] = chi2[i];
  return {{"chi2", chi2.sum()},
          {"chi2_terms", terms},
          {"params", params_to_json(model, y)},
          {"active_bounds", find_active_bounds(model, y, model.space().bounds())}};
}

namespace {

/// The derivatives of the parameters with respect to the coordinates, one row a parameter.
Eigen::MatrixXd compute_param_gradients(const WideModel& model, const std::vector<Param>& params,
                                        const Eigen::VectorXd& y) {
  const auto values = [&](const Eigen::MatrixXd& batch) {
    Evaluation result{Eigen::MatrixXd(params.size(), batch.cols()), Eigen::VectorXd::Zero(batch.cols())};
    for (Eigen::Index i = 0; i < batch.cols(); ++i) {
      const Point point = model.point(batch.col(i));
      for (Eigen::Index p = 0; p < std::ssize(params); ++p) result.prediction(p, i) = point[params[p]];
    }
    return result;
  };
  return linearise({values, -1}, y).jacobian;
}

/// The triangular factor R of J = Q R, by modified Gram-Schmidt. It has the singular values and right vectors of J.
Eigen::MatrixXd reduce_to_square(Eigen::MatrixXd jacobian) {
  Eigen::MatrixXd triangle = Eigen::MatrixXd::Zero(jacobian.cols(), jacobian.cols());
  for (Eigen::Index i = 0; i < jacobian.cols(); ++i) {
    triangle(i, i) = jacobian.col(i).norm();
    jacobian.col(i).normalize();
    for (Eigen::Index j = i + 1; j < jacobian.cols(); ++j) {
      triangle(i, j) = jacobian.col(i).dot(jacobian.col(j));
      jacobian.col(j) -= triangle(i, j) * jacobian.col(i);
    }
  }
  return triangle;
}

/// A singular value of the residuals' Jacobian below `resolution` cannot be told from zero. A parameter gets a null
/// error if it depends on such a direction, or if its error exceeds the whole range that it can take.
Json errors_within(const WideModel& model, const Linearisation& at, bool only_pins, double resolution) {
  const Space& space = model.space();
  const Eigen::MatrixXd directions = free_directions(at, space.bounds(), space.pivot(), only_pins);
  Json errors = Json::object();
  Json rows = Json::array();
  if (directions.cols() == 0) return {{"errors", errors}, {"covariance", rows}};

  // Not from the Fisher matrix, whose condition number is the square of the Jacobian's.
  const Eigen::JacobiSVD<Eigen::MatrixXd, Eigen::ComputeFullV | static_cast<int>(Eigen::NoQRPreconditioner)> svd(
      reduce_to_square(at.jacobian * directions));
  const Eigen::VectorXd& singular_values = svd.singularValues();
  const Eigen::Index unresolved_count = (singular_values.array() < resolution).count();
  const auto params = reported_params(model);
  const Eigen::MatrixXd gradients = compute_param_gradients(model, params, at.y);
  const Eigen::MatrixXd free_gradients = gradients * directions * svd.matrixV();
  const Eigen::MatrixXd factor = free_gradients * singular_values.cwiseMax(resolution).cwiseInverse().asDiagonal();

  std::vector<std::pair<Eigen::Index, bool>> listed;  // a parameter's index, and whether it is constrained
  for (Eigen::Index p = 0; p < std::ssize(params); ++p) {
    if (!(free_gradients.row(p).norm() > 1e-6 * gradients.row(p).norm())) continue;
    const double error = factor.row(p).norm();
    const Range range = space.has_range(params[p]) ? space.range_of(params[p]) : Range{-kInfinity, kInfinity};
    const double width =
        std::isfinite(range.upper - range.lower) ? range.upper - range.lower : 2 * gradients.row(p).cwiseAbs().sum();
    const bool is_constrained = error <= width && factor.row(p).tail(unresolved_count).norm() <= 0.1 * error;
    errors[name_of(params[p])] = is_constrained ? Json(error) : Json();
    listed.emplace_back(p, is_constrained);
  }
  for (const auto& [p, is_row_constrained] : listed) {
    Json row = Json::array();
    for (const auto& [q, is_constrained] : listed) {
      row.push_back(is_row_constrained && is_constrained ? Json(factor.row(p).dot(factor.row(q))) : Json());
    }
    rows.push_back(row);
  }
  return {{"errors", errors}, {"covariance", rows}};
}

constexpr double kJacobianResolution = 1e-4;  // far above the rounding error of central differences

}  // namespace

Json hessian_errors(const GlobalFitter& fitter, const Eigen::VectorXd& y) {
  constexpr double kMeasuredResolution = 0.05;  // a measured curvature has a floor of 1e-3, whose root is 0.032
  const WideModel& model = fitter.model();
  if (fitter.outside() != nullptr) {
    return errors_within(model, fitter.outside()->linearise_at(y), false, kMeasuredResolution);
  }
  return errors_within(model, linearise_residuals(model.objective(), model.likelihood().data(), y), false,
                       kJacobianResolution);
}

Json fisher_errors(const WideModel& model, const Eigen::VectorXd& truth) {
  return errors_within(model, linearise_residuals(model.objective(), model.evaluate(truth).prediction, truth), true,
                       kJacobianResolution)["errors"];
}

std::string untrained_h(const WideModel& model, const std::string& what) {
  const Axis& range = model.emulator()->hubble;
  return fmt::format(
      "{} has an h outside the emulator's range {} to {}, or almost no dark energy; add data that constrain h, or "
      "train a wider emulator",
      what, range.lower, range.upper);
}

std::string get_domain_remedy(const WideModel& model) {
  return model.emulator() ? "add data that constrain that parameter, fix it, or train a wider emulator"
                          : "add data that constrain that parameter, or fix it";
}

std::optional<std::string> fit_problem(const WideModel& model, const Minimum& fit, const Bounds& bounds,
                                       const std::string& what) {
  if (const auto edge = model.space().at_edge(fit.y, bounds)) {
    return fmt::format("{} is stopped by the emulator's edge at {}; {}", what, *edge, get_domain_remedy(model));
  }
  if (!model.has_trained_h(fit.y)) return untrained_h(model, what);
  if (!fit.converged) {
    return fmt::format("{} did not converge; fix the parameters that the data do not constrain, or add data that do",
                       what);
  }
  return std::nullopt;
}

}  // namespace cosmobelt
