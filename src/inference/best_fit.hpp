// What the summary says about one fitted point.
#pragma once

#include "fit/global_fit.hpp"

namespace cosmobelt {

/// The study's parameters and every derived one.
std::vector<Param> reported_params(const WideModel& model);
Json params_to_json(const WideModel& model, const Eigen::VectorXd& y);

/// The parameters that lie on a bound of the model at `y`: coordinates, and the constrained derived parameter. Those
/// that `bounds` fix are left out, and the emulator's domain boundary is no bound.
std::vector<std::string> find_active_bounds(const WideModel& model, const Eigen::VectorXd& y, const Bounds& bounds);

/// chi2, its terms, the parameters and the active bounds.
Json fit_to_json(const WideModel& model, const Eigen::VectorXd& y);

/// The covariance of the reported parameters, from the Gauss-Newton Hessian or, if a term has no residuals, the
/// measured one. A parameter on a bound is held there and left out. Gives `errors`, and `covariance` in their order.
/// Both are null for a parameter that the data do not constrain: its error is infinite, or exceeds its whole range.
Json hessian_errors(const GlobalFitter& fitter, const Eigen::VectorXd& y);

/// Errors from the Fisher matrix at a true point. No parameter is held on a bound; an unconstrained one has a null
/// error.
Json fisher_errors(const WideModel& model, const Eigen::VectorXd& truth);

std::string untrained_h(const WideModel& model, const std::string& what);

/// The advice that ends a message about a parameter at the domain boundary.
std::string get_domain_remedy(const WideModel& model);

/// Why this fit must not be quoted, if so.
std::optional<std::string> fit_problem(const WideModel& model, const Minimum& fit, const Bounds& bounds,
                                       const std::string& what);

}  // namespace cosmobelt
