#include "simd/choice.hpp"

#include <fmt/ranges.h>

#include <cstdlib>

#include "io/error.hpp"

namespace cosmobelt {

std::vector<const CpuKernels*> available_kernels() {
  std::vector<const CpuKernels*> builds;
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) builds.push_back(&kernels_avx512);
  if (__builtin_cpu_supports("x86-64-v3")) builds.push_back(&kernels_avx2);
#endif
  builds.push_back(&kernels_baseline);
  builds.push_back(&kernels_scalar);
  return builds;
}

const CpuKernels& chosen_kernels() {
  const char* wanted = std::getenv("COSMOBELT_ISA");
  std::vector<std::string> names;
  for (const CpuKernels* build : available_kernels()) {
    if (wanted == nullptr || names.emplace_back(build->name) == wanted) return *build;
  }
  throw InputError("COSMOBELT_ISA: this processor cannot run '{}'; choose from {}", wanted, fmt::join(names, ", "));
}

}  // namespace cosmobelt
