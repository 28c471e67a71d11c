#include <fmt/format.h>

#include <atomic>
#include <mutex>

#include "fit/toy_engine.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {
namespace {

class CpuEngine : public ToyEngine {
 public:
  CpuEngine(int threads, const CpuKernels& kernels) : threads_(threads), kernels_(kernels) {}

  [[nodiscard]] std::string name() const override { return fmt::format("cpu ({})", kernels_.name); }

  void run(const kernel::Model& model, const kernel::ToyJob& job, std::uint64_t first,
           std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) override {
    parallel_chunks(results.size(), piece_of(job), threads_, [&](std::ptrdiff_t begin, std::ptrdiff_t size) {
      kernels_.toys(model, job, first + begin, static_cast<int>(size), &results[begin],
                    points.empty() ? nullptr : &points[begin]);
    });
  }

  Counted count(const kernel::Model& model, const kernel::ToyJob& job, ToyRange range,
                std::span<const Statistic> statistics) override {
    Counted counted{std::vector<PointCounts>(statistics.size())};
    std::mutex mutex;
    const std::uint64_t piece = piece_of(job);
    std::atomic<std::uint64_t> next = range.first;
    // Each thread has counts of its own: shared ones would move between the cores' caches with every piece.
    const std::size_t workers = std::min<std::uint64_t>(threads_, (range.end - range.first + piece - 1) / piece);
    parallel_for(workers, threads_, [&](std::size_t) {
      Counted own{std::vector<PointCounts>(statistics.size())};
      std::vector<kernel::ToyResult> results;
      for (std::uint64_t first = 0; (first = next.fetch_add(piece)) < range.end;) {
        check_interruption();
        results.resize(std::min(piece, range.end - first));
        kernels_.toys(model, job, first, static_cast<int>(results.size()), results.data(), nullptr);
        own.add(statistics, first, results);
      }
      const std::scoped_lock lock(mutex);
      counted += own;
    });
    return counted;
  }

  [[nodiscard]] int power() const override { return power_of(threads_); }

 private:
  static int piece_of(const kernel::ToyJob& job) { return job.minimizer == kernel::Minimizer::lm ? 512 : 16; }

  int threads_;
  const CpuKernels& kernels_;
};

}  // namespace

std::unique_ptr<ToyEngine> make_cpu_engine(int threads, const CpuKernels& kernels) {
  return std::make_unique<CpuEngine>(threads, kernels);
}

}  // namespace cosmobelt
