// Built once for each COSMOBELT_ISA. It includes kernel headers only: the linker keeps one copy of
// any inline function that several files share, and could keep the one that needs AVX-512.
#include "simd/cpu_kernels.hpp"

#include "kernels/predict.hpp"
#include "kernels/simd_lanes.hpp"
#include "kernels/toy.hpp"

namespace cosmobelt {
namespace {

using V = COSMOBELT_LANES<float>;
constexpr int kWidth = kernel::Lanes<V>::kWidth;

void toys(const kernel::Model& model, const kernel::ToyJob& job, std::uint64_t first, int count,
          kernel::ToyResult* results, kernel::ToyPoints* points) {
  kernel::with_param_count(model.n_params, [&](auto size) {
    for (int i = 0; i < count; i += kWidth) {
      kernel::run_toys<V, size>(model, job, first + i, count - i < kWidth ? count - i : kWidth, results + i,
                                points == nullptr ? nullptr : points + i);
    }
  });
}

void search(const kernel::Model& model, const kernel::SearchJob& job, kernel::ChainResult* results) {
  kernel::with_param_count(model.n_params, [&](auto size) {
    for (int i = 0; i < kernel::kSearchChains; i += kWidth) kernel::run_chains<V, size>(model, job, i, results + i);
  });
}

void predict(const kernel::Model& model, const double* y, int count, double* rows, double* derived) {
  using Wide = COSMOBELT_LANES<double>;
  constexpr int kPoints = kernel::Lanes<Wide>::kWidth;
  for (std::ptrdiff_t i = 0; i < count; i += kPoints) {
    kernel::predict_points<Wide>(model, y + i * model.n_params,
                                 count - i < kPoints ? static_cast<int>(count - i) : kPoints, rows + i * model.n_rows,
                                 derived + i);
  }
}

}  // namespace

constexpr CpuKernels COSMOBELT_TABLE = {COSMOBELT_ISA, toys, search, predict};

}  // namespace cosmobelt
