// Which build of the kernels runs.
#pragma once

#include <vector>

#include "simd/cpu_kernels.hpp"

namespace cosmobelt {

/// The builds that this processor can run, fastest first.
std::vector<const CpuKernels*> available_kernels();

/// The fastest, unless COSMOBELT_ISA names another.
const CpuKernels& chosen_kernels();

}  // namespace cosmobelt
