// Batch drivers: run many toys of one job on CPU threads or on a GPU.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fit/counts.hpp"
#include "simd/choice.hpp"

namespace cosmobelt {

/// Roughly, the speed of so many threads over that of two.
constexpr int power_of(int threads) { return (threads + 1) / 2; }

class ToyEngine {
 public:
  ToyEngine() = default;
  ToyEngine(const ToyEngine&) = delete;
  ToyEngine& operator=(const ToyEngine&) = delete;
  virtual ~ToyEngine() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual bool on_gpu() const { return false; }

  /// Runs the toys first, first + 1, ... `points` is empty, or as long as `results`.
  virtual void run(const kernel::Model& model, const kernel::ToyJob& job, std::uint64_t first,
                   std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) = 0;

  virtual Counted count(const kernel::Model& model, const kernel::ToyJob& job, ToyRange range,
                        std::span<const Statistic> statistics) = 0;

  /// Roughly, its speed over that of two cores.
  [[nodiscard]] virtual int power() const = 0;

  /// How many threads may call it at once, and should, to keep it busy.
  [[nodiscard]] virtual int callers() const { return 1; }
};

std::unique_ptr<ToyEngine> make_cpu_engine(int threads, const CpuKernels& kernels = chosen_kernels());

struct CudaEngineOrError {
  std::unique_ptr<ToyEngine> engine;  ///< null if no GPU can run this build's kernels
  std::string error;                  ///< the reason for that, with CUDA's own message
  bool has_driver;                    ///< whether the machine has an NVIDIA driver, so that a GPU may be expected
};

/// Processes that share a machine take its usable GPUs in turn.
CudaEngineOrError make_cuda_engine(int turn = 0);

}  // namespace cosmobelt
