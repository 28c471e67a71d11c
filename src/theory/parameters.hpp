// The parameters that a study can name.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cosmobelt {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Values from kParamCount on are custom parameters.
enum class Param : std::uint32_t {  // NOLINT(performance-enum-size)
  omega_b,
  omega_cdm,
  theta_s_100,
  ln_A_s_1e10,
  n_s,
  tau_reio,
  mnu,
  w0,
  wa,
  N_eff,
  r,
  n_t,
  A_planck,
  T_cal,
  E_cal,
  // BICEP/Keck's foregrounds and band centres.
  BBdust,
  BBsync,
  BBalphadust,
  BBalphasync,
  BBbetadust,
  BBbetasync,
  BBdustsynccorr,
  BBTdust,
  EEtoBB_dust,
  EEtoBB_sync,
  delta_dust,
  delta_sync,
  gamma_corr,
  gamma_95,
  gamma_150,
  gamma_220,
  // Derived from the above.
  ln_A_s_damped,  ///< ln(1e10 A_s) - 2 tau, the amplitude that high multipoles measure
  h,
  H0,
  Omega_m,
  sigma8,
  S8,
  r_d,
  h_rd,
};
constexpr int kParamCount = static_cast<int>(Param::h_rd) + 1;

enum class Role : std::uint8_t { lcdm, extension, tensor, nuisance, derived, custom };

struct ParamInfo {
  Param param;
  std::string name;
  Role role;
  double standard;  ///< Planck 2018 best fit, or the standard model's value; NaN if derived or custom
  double physical_lower;
  std::vector<std::string> aliases;
};

/// The built-in ones.
const std::vector<ParamInfo>& all_params();

/// Any other name, such as an input of CLASS. It is only a symbol: an emulator gives it a meaning and a standard value.
Param custom_param(const std::string& name);

/// The parameter of an outside likelihood. It is custom too, but its role is that of a nuisance, so CLASS never sees
/// it.
Param nuisance_param(const std::string& name);
inline bool is_custom(Param param) { return static_cast<int>(param) >= kParamCount; }

const ParamInfo& info(Param param);
inline const std::string& name_of(Param param) { return info(param).name; }

/// A built-in parameter by name or alias. Letter case is ignored unless it changes the meaning (Omega_b is not
/// omega_b).
std::optional<Param> find_param(std::string_view name);

struct Measurement {
  double value;
  double sigma;
};

/// A likelihood's own parameter, as it is unless the study says otherwise.
struct Nuisance {
  Param param;
  double lower;
  double upper;
  std::optional<double> fixed;
  std::optional<Measurement> measured;
};

/// A value for every parameter. Derived ones are NaN until a theory fills them in, and custom ones until they are set.
class Point {
 public:
  Point();

  double& operator[](Param param) {
    return is_custom(param) ? custom_.try_emplace(param, kUnset).first->second : values_[static_cast<int>(param)];
  }
  double operator[](Param param) const {
    if (!is_custom(param)) return values_[static_cast<int>(param)];
    return custom_.contains(param) ? custom_.at(param) : kUnset;
  }

  [[nodiscard]] const std::map<Param, double>& custom() const { return custom_; }

  /// Derived too: how the expansion history departs from the built-in one (see Background). Empty if it does not.
  std::vector<double> departure;

  /// Sets what follows from the other values by definition.
  void complete();

 private:
  static constexpr double kUnset = std::numeric_limits<double>::quiet_NaN();

  std::array<double, kParamCount> values_{};
  std::map<Param, double> custom_;
};

}  // namespace cosmobelt
