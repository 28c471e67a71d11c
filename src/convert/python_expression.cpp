#include "convert/python_expression.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <ranges>
#include <stdexcept>

namespace cosmobelt {
namespace {

struct UnsupportedExpression : std::runtime_error {
  UnsupportedExpression() : std::runtime_error("unsupported expression") {}
};

void require_supported(bool condition) {
  if (!condition) throw UnsupportedExpression();
}

double get_constant(const Expression& value) {
  require_supported(value.is_constant());
  return value.constant;
}

Expression add_expressions(Expression sum, const Expression& other) {
  require_supported(!sum.is_exponential && !other.is_exponential);
  sum.constant += other.constant;
  for (const auto& [variable, term] : other.terms) {
    sum.terms[variable].linear += term.linear;
    sum.terms[variable].quadratic += term.quadratic;
  }
  std::erase_if(sum.terms, [](const auto& entry) { return entry.second.linear == 0 && entry.second.quadratic == 0; });
  return sum;
}

Expression scale_expression(Expression value, double factor) {
  if (value.is_exponential) {
    require_supported(factor > 0);
    value.constant += std::log(factor);
    return value;
  }
  value.constant *= factor;
  for (auto& [variable, term] : value.terms) term = {term.linear * factor, term.quadratic * factor};
  return add_expressions(std::move(value), {});
}

Expression multiply_expressions(const Expression& a, const Expression& b) {
  if (a.is_constant()) return scale_expression(b, a.constant);
  if (b.is_constant()) return scale_expression(a, b.constant);
  require_supported(a.is_monotonic() && b.is_monotonic() && !a.is_exponential && !b.is_exponential);
  const auto& [variable, left] = *a.terms.begin();
  require_supported(b.terms.contains(variable));
  const double right = b.terms.at(variable).linear;
  return {a.constant * b.constant, {{variable, {left.linear * b.constant + right * a.constant, left.linear * right}}}};
}

Expression exponentiate(Expression value) {
  if (value.is_constant()) return {std::exp(value.constant)};
  require_supported(!std::exchange(value.is_exponential, true));
  return value;
}

Expression take_logarithm(Expression value) {
  if (value.is_constant()) return {std::log(value.constant)};
  require_supported(std::exchange(value.is_exponential, false));
  return value;
}

Expression raise_to_power(const Expression& base, const Expression& exponent) {
  if (base.is_constant() && exponent.is_constant()) return {std::pow(base.constant, exponent.constant)};
  if (base.is_constant() || base.is_exponential) {
    return exponentiate(multiply_expressions(take_logarithm(base), exponent));
  }
  require_supported(get_constant(exponent) == 2);
  return multiply_expressions(base, base);
}

bool is_identifier_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; }

/// Recursive descent, with Python's precedence: sum < product < unary sign < power < atom.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, ArgumentResolver resolve) : rest_(text), resolve_(std::move(resolve)) {}

  Expression parse_all() {
    Expression value = parse_sum();
    skip_spaces();
    require_supported(rest_.empty());
    return value;
  }

 private:
  static constexpr int kMaxDepth = 40;

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool consume(std::string_view token) {
    skip_spaces();
    const bool matches = rest_.starts_with(token);
    if (matches) rest_.remove_prefix(token.size());
    return matches;
  }

  std::string parse_identifier() {
    skip_spaces();
    std::string name(rest_.begin(), std::ranges::find_if_not(rest_, is_identifier_character));
    rest_.remove_prefix(name.size());
    return name;
  }

  Expression parse_sum() {
    Expression value = parse_product();
    for (bool is_plus = consume("+"); is_plus || consume("-"); is_plus = consume("+")) {
      value = add_expressions(value, scale_expression(parse_product(), is_plus ? 1 : -1));
    }
    return value;
  }

  Expression parse_product() {
    Expression value = parse_unary();
    for (bool is_times = consume("*"); is_times || consume("/"); is_times = consume("*")) {
      const Expression operand = parse_unary();
      value = is_times ? multiply_expressions(value, operand) : scale_expression(value, 1 / get_constant(operand));
    }
    return value;
  }

  Expression parse_unary() {
    require_supported(++depth_ <= kMaxDepth);
    Expression value;
    if (const bool is_minus = consume("-"); is_minus || consume("+")) {
      value = scale_expression(parse_unary(), is_minus ? -1 : 1);
    } else {
      value = parse_atom();
      if (consume("**")) value = raise_to_power(value, parse_unary());
    }
    --depth_;
    return value;
  }

  Expression parse_atom() {
    if (consume("(")) {
      Expression value = parse_sum();
      require_supported(consume(")"));
      return value;
    }
    if (rest_.find_first_of("0123456789.") == 0) {
      double number = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
      require_supported(error == std::errc());
      rest_.remove_prefix(end - rest_.data());
      return {number};
    }
    std::string name = parse_identifier();
    bool has_module = false;
    for (const std::string_view module : {"np.", "numpy.", "math.", "scipy.", "stats."}) {
      if (!name.starts_with(module)) continue;
      name.erase(0, module.size());
      has_module = true;
    }
    if (has_module) return name == "pi" ? Expression{std::numbers::pi} : parse_call(name);
    const auto value = resolve_(name);
    require_supported(value.has_value());
    return *value;
  }

  Expression parse_call(const std::string& function) {
    require_supported(consume("("));
    const std::vector<std::string> keywords = {"x", "loc", "scale"};
    std::map<std::size_t, Expression> arguments;  // by position
    while (!consume(")")) {
      const std::string_view start = rest_;
      std::size_t position = std::ranges::find(keywords, parse_identifier()) - keywords.begin();
      if (position == keywords.size() || !consume("=")) {
        rest_ = start;
        position = arguments.size();
      }
      require_supported(position < keywords.size() && arguments.emplace(position, parse_sum()).second);
      require_supported(consume(",") || rest_.starts_with(')'));
    }
    require_supported(arguments.contains(0));
    const Expression x = arguments[0];
    if (function == "norm.logpdf") {
      const double sigma = arguments.contains(2) ? get_constant(arguments[2]) : 1;
      require_supported(sigma > 0);
      const Expression residual = add_expressions(x, scale_expression(arguments[1], -1));
      return scale_expression(multiply_expressions(residual, residual), -0.5 / (sigma * sigma));
    }
    if ((function == "power" || function == "pow") && arguments.size() == 2 && arguments.contains(1)) {
      return raise_to_power(x, arguments[1]);
    }
    require_supported(arguments.size() == 1);
    if (function == "exp") return exponentiate(x);
    if (function == "log") return take_logarithm(x);
    if (function == "log10") return scale_expression(take_logarithm(x), 1 / std::numbers::ln10);
    require_supported(function == "sqrt" || function == "square");
    return raise_to_power(x, {function == "sqrt" ? 0.5 : 2});
  }

  std::string_view rest_;
  ArgumentResolver resolve_;
  int depth_ = 0;
};

}  // namespace

std::vector<std::string> list_lambda_arguments(std::string_view text) {
  constexpr std::string_view kKeyword = "lambda ";
  std::vector<std::string> names;
  if (!text.starts_with(kKeyword) || !text.contains(':')) return names;
  for (const auto part : std::views::split(text.substr(0, text.find(':')).substr(kKeyword.size()), ',')) {
    std::erase_if(names.emplace_back(part.begin(), part.end()), [](unsigned char c) { return std::isspace(c) != 0; });
  }
  return names;
}

std::optional<Expression> evaluate_lambda(std::string_view text, const ArgumentResolver& resolve_argument) {
  const std::vector<std::string> arguments = list_lambda_arguments(text);
  if (arguments.empty()) return std::nullopt;
  const auto resolve = [&](const std::string& name) {
    return std::ranges::contains(arguments, name) ? resolve_argument(name) : std::nullopt;
  };
  try {
    Expression value = ExpressionParser(text.substr(text.find(':') + 1), resolve).parse_all();
    require_supported(std::isfinite(value.constant));
    for (const auto& [variable, term] : value.terms) require_supported(std::isfinite(term.linear + term.quadratic));
    return value;
  } catch (const UnsupportedExpression&) {
    return std::nullopt;
  }
}

}  // namespace cosmobelt
