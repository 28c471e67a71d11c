// Cobaya's `params` and `prior` blocks, reduced to the values that its theory and likelihoods receive.
#pragma once

#include "convert/cobaya_input.hpp"
#include "theory/parameters.hpp"

namespace cosmobelt {

/// A fixed value, or bounds and an optional Gaussian.
struct Prior {
  std::optional<double> fixed;
  double lower = -kInfinity;
  double upper = kInfinity;
  std::optional<Measurement> measured;

  /// Becomes the prior of scale * x + offset; `scale` is not 0.
  void apply_affine(double scale, double offset);

  /// Becomes the prior of function(x), for an increasing function. A Gaussian is linearized at its mean.
  void apply_increasing(const std::function<double(double)>& function);
};

struct CobayaParam {
  std::string name;
  Prior prior;
  bool is_logarithm = false;  ///< whether `prior` is that of the parameter's natural logarithm
  std::string sampled_name;   ///< of the sampled parameter that it equals or is a function of; empty if it is fixed
  bool is_argument = false;   ///< whether another parameter is a function of it
  int list_size = 1;          ///< how many equal values a comma-separated list had
};

/// Empty unless `text` is a number, or a comma-separated list of equal numbers.
std::optional<CobayaParam> parse_fixed_param(const std::string& name, const std::string& text);

/// The parameters that are neither derived nor dropped. `blocks` are `params` mappings in increasing precedence.
/// Whatever has no exact equivalent is added to `draft.unconverted`.
std::vector<CobayaParam> read_cobaya_params(const fs::path& file, const std::vector<YAML::Node>& blocks,
                                            const YAML::Node& prior_block, Draft& draft);

}  // namespace cosmobelt
