// Exact theory: CLASS in worker processes, behind a cache keyed by content.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "io/files.hpp"
#include "theory/background.hpp"
#include "theory/spectra.hpp"

namespace cosmobelt {

using ClassInput = std::map<std::string, std::string>;

constexpr const char* kForkKey = "fork";

/// What turns a point into a CLASS run.
struct ClassModel {
  /// They hold the standard values of custom parameters, and under kForkKey the name of a fork of CLASS.
  ClassInput settings;
  Neutrinos neutrinos;

  /// CLASS is given the point's h; where that is NaN, it shoots for theta_s_100.
  [[nodiscard]] ClassInput input(const Point& point) const;

  /// The same model without perturbations: a run takes 0.1 s.
  [[nodiscard]] ClassModel background_only() const;

  /// The same model's tensor modes alone. Their spectra come unlensed, for r A_s = 1e-10.
  [[nodiscard]] ClassModel tensors_only() const;
  [[nodiscard]] bool gives_tensors() const { return settings.contains("l_max_tensors"); }
};

struct ClassResult {
  std::map<std::string, double> derived;  ///< h, theta_s_100, z_rec, z_drag, r_d, Omega_m, sigma8, z_reio, Y_He
  std::map<std::string, std::vector<double>> background;  ///< z, H, D_M; on request also kGrowthNames
  double seconds = 0;                                     ///< of processor time
  Spectra spectra{0, 0};

  /// Gives a point CLASS's h, Omega_m, r_d, sigma8 and expansion history.
  void derive(Point& point, const Neutrinos& neutrinos) const;
};

/// CLASS refused the input, crashed or hung.
class ClassError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Of the CLASS that these settings choose: its version, and a hash of its sources that tells forks apart.
std::string class_version(const ClassInput& settings);

/// CLASS's output as text, from a process on this machine.
std::string run_class_worker(const ClassInput& input);

/// Other machines that can make the runs.
struct ClassCluster {
  int ranks = 1;
  int ranks_here = 1;  ///< that share this machine's memory
  std::function<std::string(const ClassInput&)> run = run_class_worker;
};

/// It belongs to the process. Set it before the first run.
ClassCluster& class_cluster();

/// How many runs with these settings fit in memory at once, up to `threads` a rank.
int class_workers(const ClassInput& settings, int threads);

/// COSMOBELT_CACHE, or cosmobelt/class in the user's cache folder.
fs::path class_cache_folder();

/// One run on one core. Safe to call from several threads.
ClassResult run_class(const ClassInput& input);

}  // namespace cosmobelt
