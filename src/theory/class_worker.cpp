// One CLASS run in a process of its own: `cosmobelt-class key=value ...` prints the result as JSON, and
// `cosmobelt-class` alone prints its version of CLASS.
//
// CLASS leaks after a failed call and HyRec may call exit(), so it never runs inside cosmobelt. Its
// headers define MIN, MODEL, FULL and TINY, so this is the only file that includes them.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <memory>
#include <nlohmann/json.hpp>
#include <numbers>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "theory/class_outputs.hpp"
#include "theory/redshift_nodes.hpp"
// Last, because of its macros.
#include "class.h"

namespace {

using nlohmann::json;

struct Modules {
  precision pr;
  background ba;
  thermodynamics th;
  perturbations pt;
  primordial pm;
  fourier fo;
  transfer tr;
  harmonic hr;
  lensing le;
  distortions sd;
  output op;
  ErrorMsg message;
};

void check(int status, const char* message) {
  if (status != _SUCCESS_) throw std::runtime_error(message);
}

/// Removes the worker's own setting `key`, which CLASS does not read, and returns whether it was `yes`.
bool extract_flag(std::vector<char*>& arguments, const std::string& key) {
  std::erase(arguments, key + "=no");
  return std::erase(arguments, key + "=yes") > 0;
}

void read_input(std::span<char*> arguments, Modules& m) {
  file_content content{};
  std::string source = "arguments";
  check(parser_init(&content, static_cast<int>(arguments.size()), source.data(), m.message), m.message);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string argument = arguments[i];
    const auto equals = argument.find('=');
    if (equals == std::string::npos || argument.size() >= sizeof(FileArg)) {
      throw std::runtime_error("expected a short key=value, got " + argument);
    }
    std::snprintf(content.name[i], sizeof(FileArg), "%s", argument.substr(0, equals).c_str());
    std::snprintf(content.value[i], sizeof(FileArg), "%s", argument.substr(equals + 1).c_str());
    content.read[i] = _FALSE_;
  }
  check(input_read_from_file(&content, &m.pr, &m.ba, &m.th, &m.pt, &m.tr, &m.pm, &m.hr, &m.fo, &m.le, &m.sd, &m.op,
                             m.message),
        m.message);
  if (m.ba.shooting_failed == _TRUE_) throw std::runtime_error(m.ba.shooting_error);
  for (std::size_t i = 0; i < arguments.size(); ++i) {  // CLASS itself ignores keys that it does not know
    if (content.read[i] == _FALSE_) throw std::runtime_error(std::string("CLASS does not read ") + content.name[i]);
  }
}

json describe_background(Modules& m) {
  json result = {{"h", m.ba.h},           {"theta_s_100", 100 * m.th.rs_rec / m.th.ra_rec},
                 {"z_rec", m.th.z_rec},   {"z_drag", m.th.z_d},
                 {"r_d", m.th.rs_d},      {"Omega_m", m.ba.Omega0_m},
                 {"z_reio", m.th.z_reio}, {"Y_He", m.th.YHe}};
  json table;
  std::vector<double> row(m.ba.bg_size);
  for (int k = 0; k < cosmobelt::kRedshiftNodes; ++k) {
    const double z = cosmobelt::redshift_node(k);
    int last = 0;
    check(background_at_z(&m.ba, z, long_info, inter_normal, &last, row.data()), m.ba.error_message);
    table["z"].push_back(z);
    table["H"].push_back(row[m.ba.index_bg_H] * _c_ / 1000);
    table["D_M"].push_back(row[m.ba.index_bg_ang_distance] * (1 + z));
  }
  return {{"derived", result}, {"background", table}};
}

/// Solves the thermodynamics a second time, without reionization. Call it while m.th holds only its inputs.
json compute_theta_star(Modules& m) {
  const auto th = std::make_unique<thermodynamics>(m.th);
  th->reio_parametrization = reio_none;
  th->reio_z_or_tau = reio_z;
  check(thermodynamics_init(&m.pr, &m.ba, th.get()), th->error_message);
  return {{"z_star", th->z_star}, {"theta_star_100", 100 * th->rs_star / th->ra_star}};
}

/// The columns kGrowthNames. The derivatives are second-order finite differences in ln(1 + z), one-sided at z = 0.
json compute_growth(Modules& m) {
  constexpr double kStep = 0.01;
  const std::array indices = {m.fo.index_pk_m, m.fo.has_pk_cb == _TRUE_ ? m.fo.index_pk_cb : m.fo.index_pk_m};
  json columns;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    for (int node = 0; node < cosmobelt::kGrowthNodeCount; ++node) {
      const auto get_sigma8 = [&](int step_count) {
        const double z = (1 + cosmobelt::get_growth_redshift(node)) * std::exp(step_count * kStep) - 1;
        double sigma8 = 0;
        check(fourier_sigmas_at_z(&m.pr, &m.ba, &m.fo, 8 / m.ba.h, z, indices.at(i), out_sigma, &sigma8),
              m.fo.error_message);
        return sigma8;
      };
      const double difference =
          node == 0 ? 3 * get_sigma8(0) - 4 * get_sigma8(1) + get_sigma8(2) : get_sigma8(-1) - get_sigma8(1);
      columns[cosmobelt::kGrowthNames.at(2 * i)].push_back(get_sigma8(0));
      columns[cosmobelt::kGrowthNames.at(2 * i + 1)].push_back(difference / (2 * kStep));
    }
  }
  return columns;
}

/// Appends the next multipole's D_l in uK^2 and [l(l+1)]^2 C_l^phiphi / 2pi, given C_l of TT, TE, EE, BB and PP.
void append_multipole(const Modules& m, int l, const std::array<double, 5>& cl, double scale, json& spectra) {
  constexpr std::array kNames = {"TT", "TE", "EE", "BB", "PP"};
  const double l2 = l * (l + 1.0);
  for (std::size_t s = 0; s < cl.size(); ++s) {
    const double unit = s + 1 < cl.size() ? 1e12 * m.ba.T_cmb * m.ba.T_cmb : l2;
    spectra[kNames.at(s)].push_back(cl.at(s) * (l2 / (2 * std::numbers::pi)) * unit * scale);
  }
}

json lensed_spectra(Modules& m) {
  check(lensing_init(&m.pr, &m.pt, &m.hr, &m.fo, &m.le), m.le.error_message);
  const lensing& le = m.le;
  if (le.has_lensed_cls == _FALSE_ || le.has_tt == _FALSE_ || le.has_ee == _FALSE_ || le.has_pp == _FALSE_) {
    throw std::runtime_error("spectra need output=tCl,pCl,lCl and lensing=yes");
  }
  json spectra;
  std::vector<double> cl(le.lt_size);
  for (int l = 2; l <= le.l_lensed_max; ++l) {
    check(lensing_cl_at_l(&m.le, l, cl.data()), le.error_message);
    append_multipole(
        m, l, {cl[le.index_lt_tt], cl[le.index_lt_te], cl[le.index_lt_ee], cl[le.index_lt_bb], cl[le.index_lt_pp]}, 1,
        spectra);
  }
  return spectra;
}

/// For r A_s = 1e-10.
json tensor_spectra(Modules& m) {
  const harmonic& hr = m.hr;
  json spectra;
  std::vector<double> cl(hr.ct_size);
  for (int l = 2; l <= hr.l_max_tot; ++l) {
    check(harmonic_cl_at_l(&m.hr, l, cl.data(), nullptr, nullptr), hr.error_message);
    append_multipole(m, l, {cl[hr.index_ct_tt], cl[hr.index_ct_te], cl[hr.index_ct_ee], cl[hr.index_ct_bb], 0},
                     1e-10 / (m.pm.r * m.pm.A_s), spectra);
  }
  return spectra;
}

json run(std::vector<char*> arguments) {
  const bool has_theta_star = extract_flag(arguments, cosmobelt::kThetaStarKey);
  const bool has_growth = extract_flag(arguments, cosmobelt::kGrowthKey);
  const bool has_fixed_grid = extract_flag(arguments, cosmobelt::kFixedGridKey);
  const auto modules = std::make_unique<Modules>();
  Modules& m = *modules;
  read_input(arguments, m);
  if (has_growth) {
    if (m.pt.has_cls == _FALSE_ || m.pt.has_pk_matter == _FALSE_) {
      throw std::runtime_error(std::string(cosmobelt::kGrowthKey) + " needs output=tCl,pCl,lCl,mPk");
    }
    m.pt.z_max_pk = std::max(m.pt.z_max_pk, cosmobelt::kMaxGrowthRedshift + 0.5);
  }
  check(background_init(&m.pr, &m.ba), m.ba.error_message);
  const json theta_star = has_theta_star ? compute_theta_star(m) : json::object();
  check(thermodynamics_init(&m.pr, &m.ba, &m.th), m.th.error_message);
  if (has_fixed_grid && m.ba.sgnK == 0) m.th.angular_rescaling = 1;
  json result = describe_background(m);
  result["derived"].update(theta_star);
  if (m.pt.has_cls == _TRUE_) {
    check(perturbations_init(&m.pr, &m.ba, &m.th, &m.pt), m.pt.error_message);
    check(primordial_init(&m.pr, &m.pt, &m.pm), m.pm.error_message);
    check(fourier_init(&m.pr, &m.ba, &m.th, &m.pt, &m.pm, &m.fo), m.fo.error_message);
    check(transfer_init(&m.pr, &m.ba, &m.th, &m.pt, &m.fo, &m.tr), m.tr.error_message);
    check(harmonic_init(&m.pr, &m.ba, &m.pt, &m.pm, &m.fo, &m.tr, &m.hr), m.hr.error_message);
    result["spectra"] = m.pt.has_scalars == _TRUE_ ? lensed_spectra(m) : tensor_spectra(m);
    if (m.pt.has_pk_matter == _TRUE_) result["derived"]["sigma8"] = m.fo.sigma8[m.fo.index_pk_m];
    if (has_growth) result["background"].update(compute_growth(m));
  }
  result["seconds"] = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) return std::fputs(COSMOBELT_CLASS_VERSION, stdout) < 0 ? 1 : 0;
  setenv("OMP_NUM_THREADS", "1", 1);
  FILE* out = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);  // CLASS's own prints must not land in the result
  try {
    std::fputs(run({argv + 1, argv + argc}).dump().c_str(), out);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fclose(out);
    return 1;
  }
  return std::fclose(out) == 0 ? 0 : 1;
}
