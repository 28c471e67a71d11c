#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "inference/commands/commands.hpp"
#include "model/wide_model.hpp"

namespace cosmobelt::testing {

fs::path get_source_directory();
fs::path get_mpiexec();

/// COSMOBELT_DATA, or build/released/data.
fs::path data_folder();

/// A table of published values from the reference folder beside the data, without its header.
std::vector<std::vector<std::string>> reference_rows(const std::string& name);

Eigen::MatrixXd data_table(const std::string& name);

/// From a table of l, TT, TE, EE and, if present, BB and PP.
Spectra stored_spectra(const std::string& name);

/// From a file of raw C_l, spectrum after spectrum, with the calibration last.
std::pair<Spectra, Point> test_vector(const std::string& name, const std::vector<Spectrum>& order);

Point calibrated(double a_planck);

/// chi2 of the one likelihood that a YAML file lists.
double chi2_of(const fs::path& file, const Spectra& spectra, const Point& point = {},
               const fs::path& data = data_folder());

/// A small simulated survey, for tests that need spectra but no files.
inline const std::string kSurvey = R"(
likelihood:
  survey: {type: simulated_bandpowers, beam_arcmin: 7, noise_T: 35, noise_P: 60, f_sky: 0.65,
           l_min: 30, l_max: 2500, bin_width: 50, noise_seed: 3}
params:
  tau_reio: 0.0543
)";

/// plik_lite with tau and the calibration fixed; further `params` lines may follow.
inline const std::string kLite = R"(
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
params:
  tau_reio: 0.0543
  A_planck: 1
)";

/// The six LCDM parameters fixed at Planck's best fit; further `params` lines may follow.
inline const std::string kFixedCosmology = R"(
params:
  omega_b: 0.022383
  omega_cdm: 0.12011
  theta_s_100: 1.041783
  ln_A_s_1e10: 3.0448
  n_s: 0.96605
  tau_reio: 0.0543
)";

/// A Gaussian measurement of mnu >= 0 with sigma = 0.1; the arguments are in sigma.
inline std::string bounded_gaussian(double measured, double scan_to, int points, const std::string& levels,
                                    const std::string& methods = "parabola") {
  return fmt::format(
      "theory: {{emulator: mnu}}\nparams: {{mnu: {{measured: {}, sigma: 0.1}}}}\n"
      "interest: {{mnu: {{min: 0, max: {}, points: {}}}}}\nlevels: {}\ntoys: 200000\nmethods: {}\n",
      measured / 10, scan_to / 10, points, levels, methods);
}

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Gives each test a folder of its own.
class Sandbox : public ::testing::Test {
 protected:
  Sandbox();
  ~Sandbox() override;

  fs::path write(const std::string& name, const std::string& content) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::unique_ptr<WideModel> model(const std::string& study) const;

  /// Runs a command through the library, into a new folder.
  Json run(Json (*command)(const fs::path&, const Options&), const std::string& study, Options options = {});

  /// Starts one of our programs in the folder.
  [[nodiscard]] int start(const std::vector<std::string>& arguments, const std::string& program = "cosmobelt") const;
  [[nodiscard]] Outcome wait_for(int process) const;
  [[nodiscard]] Outcome cli(const std::vector<std::string>& arguments) const { return wait_for(start(arguments)); }
  [[nodiscard]] Json summary(const std::string& output) const {
    return Json::parse(read_file(folder / output / "summary.json"));
  }

  fs::path folder;

 private:
  int runs_ = 0;
};

/// Skips without the public data; in CI their absence is a failure.
class WithData : public Sandbox {
 protected:
  void SetUp() override;
};

/// The only piece of one of a summary's intervals.
Json piece(const Json& summary, const std::string& method, double level);

/// Waits up to five minutes for it to hold.
bool eventually(const std::function<bool()>& condition);

/// The message of the InputError that `action` throws.
std::string refusal(const std::function<void()>& action);

}  // namespace cosmobelt::testing
