#include "convert/cobaya_params.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <ranges>
#include <set>

#include "convert/python_expression.hpp"
#include "io/error.hpp"
#include "io/text.hpp"

namespace cosmobelt {
namespace {

/// One parameter's entry, in Cobaya's expanded form. With neither `prior` nor `value`, it is derived.
struct ParamEntry {
  std::string name;
  std::optional<Prior> prior;
  std::optional<std::string> value;
  bool is_dropped = false;
};

class ParamsReader {
 public:
  ParamsReader(fs::path file, Draft& draft) : file_(std::move(file)), draft_(draft) {}

  /// Merges as Cobaya does: a later `prior`, `value` or `derived` replaces the earlier definition.
  void merge_block(const YAML::Node& block) {
    static const std::set<std::string> keys_without_effect = {"ref", "proposal", "latex",  "renames",
                                                              "min", "max",      "derived"};
    for (const auto& [name, node] : cobaya_entries(file_, block)) {
      const auto [index, is_new] = indices_.try_emplace(name, entries_.size());
      if (is_new) entries_.push_back({name});
      ParamEntry& entry = entries_[index->second];
      entry.prior.reset();
      if (node.IsScalar()) entry.value = node.Scalar();
      if (node.IsSequence()) entry.prior = read_prior(name, node);
      for (const auto& [key, value] : node.IsMap() ? cobaya_entries(file_, node) : CobayaEntries()) {
        if (value.IsNull() || keys_without_effect.contains(key)) continue;
        if (key == "prior") {
          entry.prior = read_prior(name, value);
        } else if (key == "value") {
          entry.value = value.Scalar();
        } else if (key == "drop") {
          entry.is_dropped = value.as<bool>();
        } else if (value.as<bool>(true)) {
          draft_.add_unconverted("params." + name, fmt::format("a study has no equivalent of its key '{:.40}'", key));
        }
      }
      if (entry.prior) entry.value.reset();
    }
  }

  /// A log prior that is a sum of concave quadratics multiplies each variable's prior by a Gaussian.
  void apply_prior_function(const std::string& name, const YAML::Node& function) {
    const auto log_prior = evaluate_function(function.Scalar(), 0);
    const auto is_concave = [](const auto& term) { return term.second.quadratic < 0; };
    if (!log_prior || log_prior->is_exponential || !std::ranges::all_of(log_prior->terms, is_concave)) {
      draft_.add_unconverted("prior." + name,
                             fmt::format("'{:.80}' is not a sum of Gaussians, each of one parameter under params; "
                                         "add it as a likelihood, or as bounds",
                                         function.Scalar()));
      return;
    }
    for (const auto& [variable, term] : log_prior->terms) {
      std::optional<Measurement>& measured = entries_[indices_.at(variable)].prior->measured;
      const double own_weight = measured ? 1 / (measured->sigma * measured->sigma) : 0;
      const double weight = own_weight - 2 * term.quadratic;
      measured = {(term.linear + (measured ? own_weight * measured->value : 0)) / weight, 1 / std::sqrt(weight)};
    }
  }

  std::vector<CobayaParam> list_inputs() {
    std::set<std::string> arguments;
    for (const ParamEntry& entry : entries_) arguments.insert_range(list_lambda_arguments(entry.value.value_or("")));
    std::vector<CobayaParam> inputs;
    std::vector<std::string> outputs;
    for (const ParamEntry& entry : entries_) {
      if (!entry.prior && !entry.value) {
        if (!find_param(entry.name) && !entry.name.starts_with("chi2")) outputs.push_back(entry.name);
      } else if (auto input = entry.is_dropped ? std::nullopt : make_input(entry)) {
        input->is_argument = arguments.contains(entry.name);
        inputs.push_back(std::move(*input));
      }
    }
    if (!outputs.empty()) {
      draft_.add_note(fmt::format("{}", fmt::join(outputs, ", ")), "not among the derived parameters");
    }
    return inputs;
  }

 private:
  std::optional<CobayaParam> make_input(const ParamEntry& entry) {
    if (auto fixed = parse_fixed_param(entry.name, entry.value.value_or(""))) return fixed;
    const auto value = resolve_param(entry.name, 0);
    if (value && value->is_constant()) return CobayaParam{entry.name, {.fixed = value->constant}};
    if (!value || !value->is_monotonic()) {
      draft_.add_unconverted("params." + entry.name,
                             fmt::format("its value '{:.80}' is neither one number nor a linear or exponential "
                                         "function of one sampled parameter",
                                         entry.value.value_or("")));
      return std::nullopt;
    }
    const auto& [variable, term] = *value->terms.begin();
    CobayaParam input{entry.name, *entries_[indices_.at(variable)].prior, value->is_exponential, variable};
    input.prior.apply_affine(term.linear, value->constant);
    return input;
  }

  std::optional<Expression> evaluate_function(std::string_view text, int depth) {
    return evaluate_lambda(trimmed(text), [&](const std::string& name) { return resolve_param(name, depth + 1); });
  }

  /// In terms of the sampled parameters. Empty for a derived or unknown parameter, and for a circular definition.
  std::optional<Expression> resolve_param(const std::string& name, int depth) {
    constexpr int kMaxDepth = 10;
    if (!indices_.contains(name) || depth > kMaxDepth) return std::nullopt;
    const ParamEntry& entry = entries_[indices_.at(name)];
    if (entry.prior) return Expression{0, {{name, {.linear = 1}}}};
    if (!entry.value) return std::nullopt;
    if (const auto number = parse_number(*entry.value)) return Expression{*number};
    const auto [cached, is_new] = function_values_.try_emplace(name);
    if (is_new) cached->second = evaluate_function(*entry.value, depth);
    return cached->second;
  }

  [[nodiscard]] double read_number(const std::string& name, const YAML::Node& node) const {
    const std::string text = node && node.IsScalar() ? lower_case(node.Scalar()) : "";
    if (text == ".inf" || text == "+.inf" || text == "-.inf") return text[0] == '-' ? -kInfinity : kInfinity;
    if (const auto value = parse_number(text)) return *value;
    throw InputError("{}: params.{:.60}: its prior needs a number where it has '{:.40}'", file_.string(), name, text);
  }

  /// The arguments are those of scipy.stats, to which Cobaya passes min and max as loc and loc + scale.
  Prior read_prior(const std::string& name, const YAML::Node& node) {
    if (node.IsSequence()) return {.lower = read_number(name, node[0]), .upper = read_number(name, node[1])};
    const CobayaEntries arguments = cobaya_entries(file_, node);
    const std::string distribution = node["dist"] ? lower_case(node["dist"].Scalar()) : "uniform";
    const auto get_argument = [&](const char* key, double fallback) {
      return node[key] ? read_number(name, node[key]) : fallback;
    };
    const bool is_truncated = distribution == "truncnorm";
    const bool has_range = node["min"] || node["max"];
    const bool has_known_arguments = std::ranges::all_of(arguments, [&](const auto& argument) {
      const std::string& key = argument.first;
      return key == "dist" || key == "min" || key == "max" ||
             ((key == "loc" || key == "scale") && (is_truncated || !has_range)) ||
             ((key == "a" || key == "b") && is_truncated && !has_range);
    });
    const double location = get_argument("loc", is_truncated ? 0 : get_argument("min", 0));
    const double scale = has_range && !is_truncated ? get_argument("max", 1) - location : get_argument("scale", 1);
    const Measurement gaussian{location, scale};
    if (has_known_arguments) {
      if (distribution == "uniform") {
        return {.lower = location, .upper = has_range ? get_argument("max", 1) : location + scale};
      }
      if (distribution == "norm") return {.measured = gaussian};
      if (distribution == "halfnorm") return {.lower = location, .measured = gaussian};
      if (is_truncated) {
        return {.lower = get_argument("min", location + scale * get_argument("a", -kInfinity)),
                .upper = get_argument("max", location + scale * get_argument("b", kInfinity)),
                .measured = gaussian};
      }
    }
    draft_.add_unconverted("params." + name,
                           fmt::format("a study has no equivalent of its {:.40} prior with these arguments; give it "
                                       "bounds, or a measured value and its sigma",
                                       distribution));
    return {};
  }

  fs::path file_;
  Draft& draft_;
  std::vector<ParamEntry> entries_;
  std::map<std::string, std::size_t> indices_;  ///< in `entries_`, by name
  std::map<std::string, std::optional<Expression>> function_values_;
};

}  // namespace

void Prior::apply_affine(double scale, double offset) {
  if (fixed) fixed = scale * *fixed + offset;
  lower = scale * lower + offset;
  upper = scale * upper + offset;
  if (scale < 0) std::swap(lower, upper);
  if (measured) measured = {scale * measured->value + offset, std::abs(scale) * measured->sigma};
}

void Prior::apply_increasing(const std::function<double(double)>& function) {
  if (fixed) fixed = function(*fixed);
  for (double* limit : {&lower, &upper}) *limit = std::isinf(*limit) ? *limit : function(*limit);
  if (!measured) return;
  const auto [value, sigma] = *measured;
  measured = {function(value), (function(value + sigma / 100) - function(value - sigma / 100)) * 50};
}

std::optional<CobayaParam> parse_fixed_param(const std::string& name, const std::string& text) {
  CobayaParam param{.name = name, .list_size = 0};
  for (const auto item : std::views::split(text, ',')) {
    const auto value = parse_number(trimmed(std::string_view(item)));
    if (!value || (param.list_size++ > 0 && (name != "m_ncdm" || value != param.prior.fixed))) return std::nullopt;
    param.prior.fixed = value;
  }
  return param.list_size > 0 ? std::optional(param) : std::nullopt;
}

std::vector<CobayaParam> read_cobaya_params(const fs::path& file, const std::vector<YAML::Node>& blocks,
                                            const YAML::Node& prior_block, Draft& draft) {
  ParamsReader reader(file, draft);
  for (const YAML::Node& block : blocks) reader.merge_block(block);
  for (const auto& [name, function] : cobaya_entries(file, prior_block)) reader.apply_prior_function(name, function);
  return reader.list_inputs();
}

}  // namespace cosmobelt
