// The kernels, compiled once for each instruction set.
#pragma once

#include <cstdint>

#include "kernels/views.hpp"

namespace cosmobelt {

struct CpuKernels {
  const char* name;

  /// `points` may be null.
  void (*toys)(const kernel::Model& model, const kernel::ToyJob& job, std::uint64_t first, int count,
               kernel::ToyResult* results, kernel::ToyPoints* points);

  /// Fills kSearchChains results.
  void (*search)(const kernel::Model& model, const kernel::SearchJob& job, kernel::ChainResult* results);

  /// The model in double precision at `count` points, whose coordinates and rows lie one point after another.
  void (*predict)(const kernel::Model& model, const double* y, int count, double* rows, double* derived);
};

/// `scalar` is the instantiation that a CUDA thread runs.
extern const CpuKernels kernels_scalar, kernels_baseline, kernels_avx2, kernels_avx512;

}  // namespace cosmobelt
