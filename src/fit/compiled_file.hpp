// A compiled study as one file: all that toys and `gpu_check` need, with no data and no emulator.
#pragma once

#include "model/compiled_model.hpp"
#include "theory/network.hpp"

namespace cosmobelt {

struct CompiledFile {
  /// The kernels' structs are stored as they lie in memory, so changing one needs a new version.
  static constexpr Format kFormat{"cosmobelt compiled study", 1};

  CompiledModel model;
  std::vector<kernel::ToyJob> jobs;  ///< of a few scan points, for gpu_check
  double max_error;                  ///< the largest |d|^2 against the wide model
  Network wide;                      ///< the emulator with binning and whitening folded in
  int valley = -1;                   ///< as for make_toy_job

  void save(const fs::path& file) const;
  static CompiledFile load(const fs::path& file);
};

}  // namespace cosmobelt
