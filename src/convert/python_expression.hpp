// Evaluates the Python lambdas of a Cobaya input symbolically, as far as a study can express them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cosmobelt {

/// constant + sum over variables x of (linear x + quadratic x^2), or the exponential of that.
struct Expression {
  struct Coefficients {
    double linear = 0;
    double quadratic = 0;
  };

  double constant = 0;
  std::map<std::string, Coefficients> terms;
  bool is_exponential = false;  ///< only if there are terms

  [[nodiscard]] bool is_constant() const { return terms.empty(); }

  /// Whether the polynomial is of first degree in exactly one variable.
  [[nodiscard]] bool is_monotonic() const { return terms.size() == 1 && terms.begin()->second.quadratic == 0; }
};

using ArgumentResolver = std::function<std::optional<Expression>(const std::string& name)>;

/// Empty if `text` is not a lambda.
std::vector<std::string> list_lambda_arguments(std::string_view text);

/// Supports + - * / **, exp, log, log10, sqrt, power, square and stats.norm.logpdf, the last without its normalization.
/// Empty for any other syntax, and for a result that is not an Expression with finite coefficients.
std::optional<Expression> evaluate_lambda(std::string_view text, const ArgumentResolver& resolve_argument);

}  // namespace cosmobelt
