// CLASS runs in compact form: single-precision spectra at the multipole nodes, 7 to 9 kB a run.
#pragma once
#include "theory/emulator.hpp"

namespace cosmobelt {

struct TrainingRun {
  Point point;  ///< as designed, with the departure that CLASS gave
  bool held_out;
  int region;
  std::map<std::string, double> derived;  ///< as CLASS gave them
  Eigen::VectorXd samples;
  std::vector<float> growth;  ///< the columns kGrowthNames, concatenated; empty unless the settings request them
};

struct TrainingSet {
  static constexpr Format kFormat{"cosmobelt training set", 1};

  ClassModel class_model;
  std::string class_version;
  std::vector<int> nodes;
  std::vector<TrainingRun> runs;
  int failed = 0;  ///< design points at which CLASS failed; not stored, so they are tried again

  void save(const fs::path& file) const;
  static TrainingSet load(const fs::path& file);
};

/// The run at exactly this point, or null.
const TrainingRun* find_run(const TrainingSet& set, const Point& point);

/// The parameters that went into a run, by name.
std::map<std::string, double> inputs_of(const Point& point);

}  // namespace cosmobelt
