// What `train` is asked to make.
#pragma once

#include "io/setting.hpp"
#include "theory/emulator.hpp"

namespace cosmobelt {

/// Moves a parameter's range by slope * (driver - its standard value), to follow a degeneracy.
struct Shear {
  Param driver;
  Param param;
  double slope;
};

/// A region in which runs are spread evenly.
struct SampleRegion {
  std::string name;
  Domain sampling;  ///< in the domain's order, under the warps in which the spread is even
  std::vector<Shear> shears;
  int runs;
  int held_out;
  double weight = 1;          ///< of its runs' errors in the fit
  std::vector<Point> listed;  ///< further points to test on
  std::vector<Param> fixed;   ///< axes that stay at their standard values
};

/// Another CLASS model, run at some of the recipe's points so that its difference from the recipe's can be fitted.
struct RecipeVariant {
  std::string name;
  ClassModel class_model;
  std::vector<int> regions;  ///< indices into the recipe's
  int run_count;
};

/// How far to refine an emulator for one study.
struct Goal {
  fs::path study;
  double t_error = 0.05;  ///< rms, over the study's toys
  int max_runs = 240;     ///< to spend on it
};

/// The region of the runs that a goal adds.
constexpr int kStudyRegion = -1;

struct Recipe {
  Setting root;
  ClassModel class_model;
  int l_max;
  Domain domain;
  Axis hubble = Emulator().hubble;
  std::vector<SampleRegion> regions;  ///< the whole domain, then the recipe's `regions`
  std::optional<int> high_l_width;    ///< hidden units for TT, TE and EE from l = 30
  std::optional<int> other_width;     ///< for low-l TE and EE; as many for low-l TT, BB, lensing and sigma8
  fs::path training_set;
  std::vector<fs::path> borrowed_sets;  ///< made for other recipes, and only read
  std::optional<Goal> goal;
  Domain widest;                  ///< the ranges that a goal may widen, and how far
  Device device = Device::cpu;    ///< of the network's fit
  bool should_fit = true;         ///< if false, `train` only generates the runs
  bool has_coarse_nodes = false;  ///< of a new training set
  std::vector<RecipeVariant> variants;

  [[nodiscard]] double weight_of(int region) const;

  /// Raises l_max. No earlier run serves then, so the design shrinks to the few from which a goal starts.
  void extend_to(int highest);
};

ClassInput default_class_settings();

/// How far the six LCDM parameters can be widened.
const Domain& widest_lcdm();

/// Adds a block of CLASS settings to a model's.
void add_class_settings(const Setting& block, ClassModel& model);

/// Without a `training_set` key, the runs are kept in `output`.
Recipe read_recipe(const Setting& root, const fs::path& output);

}  // namespace cosmobelt
