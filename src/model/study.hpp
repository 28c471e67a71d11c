// A study file, checked and with its defaults filled in.
#pragma once

#include <memory>
#include <optional>
#include <set>

#include "io/setting.hpp"
#include "kernels/views.hpp"
#include "theory/axis.hpp"

namespace cosmobelt {

constexpr std::int64_t kMaxToys = 100'000'000'000;
constexpr std::int64_t kMaxSeed = std::int64_t{1} << 53U;
constexpr int kMaxScanPoints = 500;

/// One entry of `params`.
struct ParamSpec {
  Param param;
  Setting place;
  std::optional<double> fixed;
  double lower = -kInfinity;  ///< bounds that are part of the model
  double upper = kInfinity;
  std::optional<Measurement> measured;
  bool usual_measurement = true;  ///< false once the study says `measured`
};

struct Interest {
  Param param;
  Setting place;
  std::vector<double> values;  ///< ascending; empty if the scan is to be chosen
  int points;
};

/// Where toys are generated, at each tested value.
enum class Generating : std::uint8_t { conditional, truth, berger_boos };
const std::vector<std::string>& generating_names();

/// Those that users can choose, in the order of kernel::Minimizer.
const std::vector<std::string>& minimizer_names();

/// One setting of one likelihood, and the values that a forecast tries for it.
struct Sweep {
  std::string likelihood;
  Setting setting;
};

struct OutsideLikelihood;

struct Study {
  Setting root;
  std::string emulator;    ///< a shipped name, or an absolute path
  fs::path emulator_file;  ///< empty for `background`
  std::vector<Setting> likelihoods;
  std::map<std::string, std::shared_ptr<const OutsideLikelihood>> outside;  ///< those of them that the caller supplies
  Domain outside_axes;                                                      ///< of their own parameters
  std::vector<ParamSpec> params;
  std::vector<std::vector<ParamSpec>> truths = {{}};  ///< every combination of the listed values
  std::vector<Interest> interests;                    ///< at most two
  std::vector<ParamSpec> null_point;
  std::vector<double> levels = {0.6827, 0.95};
  std::set<std::string> methods;  ///< those that are not given by default
  Generating generate_at = Generating::conditional;
  std::optional<double> precision;  ///< the Monte Carlo error wanted on the ends of an interval
  std::optional<int> coverage;      ///< trials at each true point
  int nodes = 200;                  ///< of a two-dimensional construction
  std::optional<int> samples;       ///< of a posterior
  std::optional<Sweep> sweep;
  std::uint64_t toys = 0;  ///< 0, and -1 for the audit, until the model has chosen the default
  std::uint64_t seed = 1;
  kernel::Minimizer minimizer = kernel::Minimizer::lm;
  int exact_checks = 12;
  int exact_toys = 12;  ///< that `verify` evaluates with CLASS
  int audit = -1;

  /// Those of interest, and those of the null point.
  [[nodiscard]] std::vector<Param> tested_params() const;
};

fs::path shipped_emulators();
std::vector<std::string> shipped_emulator_names();

Study read_study(const Setting& root);

/// The parameter that a key names. An unknown name gives a custom one, which the caller must check.
Param read_param(const Setting& entry);
[[noreturn]] void fail_unknown_param(const Setting& entry, const Domain& domain, const std::string& remedy);

/// A parameter that the study does not list: free within its physical bounds.
ParamSpec default_spec(Param param, const Setting& place);

/// Lists a likelihood's own parameter if the study does not, and gives it the usual ends where the study gives none.
ParamSpec& adopt_usual(Study& study, const Nuisance& usual, const Setting& place);

const ParamSpec* find_spec(const std::vector<ParamSpec>& specs, Param param);

}  // namespace cosmobelt
