// One toy a CUDA thread, from the draw to the histogram. The logic is all in kernels/; only the launch and the copies
// are here. Each calling thread has a stream of its own, so one call's transfers and slowest toys overlap the others'
// work.
#include <cuda_runtime.h>

#include <algorithm>
#include <stdexcept>

#include "fit/toy_engine.hpp"
#include "kernels/toy.hpp"

namespace cosmobelt {
namespace {

constexpr int kThreadsPerBlock = 64;  // few, because a block stays until its slowest toy ends
constexpr int kCallers = 8;
constexpr std::size_t kMostToysPerLaunch = std::size_t{1} << 30U;
constexpr std::size_t kMostFailures = std::size_t{1} << 16U;  // in one count; more make it split its range

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

/// Device memory that lives, and is copied, in the order of the calling thread's stream.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t count) {
    if (count == 0) return;
    check(cudaMallocAsync(&memory_, count * sizeof(T), cudaStreamPerThread));
    check(cudaMemsetAsync(memory_, 0, count * sizeof(T), cudaStreamPerThread));
  }
  explicit DeviceArray(std::span<const T> values) : DeviceArray(values.size()) {
    copy(memory_, values.data(), values.size());
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() {
    if (memory_ != nullptr) cudaFreeAsync(memory_, cudaStreamPerThread);
  }

  [[nodiscard]] T* get() const { return memory_; }

  void read(std::span<T> target) const {
    check(cudaStreamSynchronize(cudaStreamPerThread));  // a copy that waited would hold up other threads' copies
    copy(target.data(), memory_, target.size());
    check(cudaStreamSynchronize(cudaStreamPerThread));
  }

 private:
  static void copy(T* target, const T* source, std::size_t count) {
    if (count > 0) check(cudaMemcpyAsync(target, source, count * sizeof(T), cudaMemcpyDefault, cudaStreamPerThread));
  }

  T* memory_ = nullptr;
};

/// Where toys go: into `results` if it is there, and else into the counts or the list of failures.
struct Sink {
  kernel::ToyResult* results;
  kernel::ToyPoints* points;
  const Statistic* statistics;
  std::size_t n_statistics;
  PointCounts* counts;
  FailedToy* failed;
  unsigned* failures;
};

template <int P>
__global__ void __launch_bounds__(kThreadsPerBlock, 1)  // all the registers that it wants, so as not to spill
    toy_kernel(const kernel::Model* __restrict__ model, const kernel::ToyJob* __restrict__ job, ToyRange range,
               const __grid_constant__ Sink sink) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const std::uint64_t index = range.first + i;
  if (index >= range.end) return;
  kernel::ToyResult toy;
  kernel::run_toys<float, P>(*model, *job, index, 1, &toy, sink.points == nullptr ? nullptr : sink.points + i);
  if (sink.results != nullptr) {
    sink.results[i] = toy;
  } else if (toy.failed()) {
    if (const unsigned place = atomicAdd(sink.failures, 1U); place < kMostFailures) sink.failed[place] = {index, toy};
  } else {
    for (std::size_t s = 0; s < sink.n_statistics; ++s) {
      count_toy(sink.statistics[s], index, toy, sink.counts[s], [](std::uint32_t& n) {
#ifdef __CUDA_ARCH__
        atomicAdd(&n, 1U);
#endif
      });
    }
  }
}

void launch(const kernel::Model& model, const kernel::ToyJob& job, ToyRange range, const Sink& sink) {
  if (range.first == range.end) return;
  const DeviceArray<kernel::Model> resident_model({&model, 1});
  const DeviceArray<kernel::ToyJob> resident_job({&job, 1});
  const auto blocks = static_cast<unsigned>((range.end - range.first + kThreadsPerBlock - 1) / kThreadsPerBlock);
  kernel::with_param_count(model.n_params, [&](auto size) {
    toy_kernel<decltype(size)::value>
        <<<blocks, kThreadsPerBlock, 0, cudaStreamPerThread>>>(resident_model.get(), resident_job.get(), range, sink);
  });
  check(cudaGetLastError());
}

class CudaEngine : public ToyEngine {
 public:
  explicit CudaEngine(int device) : device_(device) {
    check(cudaSetDevice(device_));
    check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));  // callers that wait leave their cores to CLASS
    check(cudaGetDeviceProperties(&properties_, device_));
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    std::uint64_t budget = free / 4;  // the threads' stacks need their share
    most_returned_ =
        std::clamp<std::size_t>(budget / kCallers / (sizeof(kernel::ToyResult) + sizeof(kernel::ToyPoints)),
                                kThreadsPerBlock, kMostToysPerLaunch);
    cudaMemPool_t pool = nullptr;
    check(cudaDeviceGetDefaultMemPool(&pool, device_));
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &budget));  // kept between calls
  }

  [[nodiscard]] std::string name() const override { return std::string("cuda (") + properties_.name + ")"; }
  [[nodiscard]] bool on_gpu() const override { return true; }
  [[nodiscard]] int power() const override { return properties_.multiProcessorCount; }
  [[nodiscard]] int callers() const override { return kCallers; }

  void run(const kernel::Model& model, const kernel::ToyJob& job, std::uint64_t first,
           std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) override {
    check(cudaSetDevice(device_));
    for (std::size_t begin = 0; begin < results.size(); begin += most_returned_) {
      const std::size_t size = std::min(most_returned_, results.size() - begin);
      const DeviceArray<kernel::ToyResult> toys(size);
      const DeviceArray<kernel::ToyPoints> fits(points.empty() ? 0 : size);
      launch(model, job, {first + begin, first + begin + size}, {toys.get(), fits.get()});
      toys.read(results.subspan(begin, size));
      if (!points.empty()) fits.read(points.subspan(begin, size));
    }
  }

  Counted count(const kernel::Model& model, const kernel::ToyJob& job, ToyRange range,
                std::span<const Statistic> statistics) override {
    if (range.end - range.first <= kMostToysPerLaunch) {
      check(cudaSetDevice(device_));
      const DeviceArray<Statistic> wanted(statistics);
      const DeviceArray<PointCounts> counts(statistics.size());
      const DeviceArray<FailedToy> failed(kMostFailures);
      const DeviceArray<unsigned> tally(1);
      launch(model, job, range,
             {nullptr, nullptr, wanted.get(), statistics.size(), counts.get(), failed.get(), tally.get()});
      unsigned failures = 0;
      tally.read({&failures, 1});
      if (failures <= kMostFailures) {
        Counted counted{std::vector<PointCounts>(statistics.size()), std::vector<FailedToy>(failures)};
        counts.read(counted.counts);
        failed.read(counted.failed);
        return counted;
      }
    }
    const std::uint64_t middle = range.first + (range.end - range.first) / 2;
    return count(model, job, {range.first, middle}, statistics) += count(model, job, {middle, range.end}, statistics);
  }

 private:
  int device_;
  cudaDeviceProp properties_{};
  std::size_t most_returned_;  ///< toys of one launch whose results fit the memory
};

/// Fails for a card that is older than every compiled architecture, or that another process holds exclusively.
cudaError_t probe_device(int device) {
  cudaFuncAttributes attributes{};
  cudaError_t status = cudaSetDevice(device);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, toy_kernel<5>);
  cudaGetLastError();  // clears the error, which the next launch would report as its own
  return status;
}

}  // namespace

CudaEngineOrError make_cuda_engine(int turn) {
  int driver_version = 0;
  int device_count = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version == 0) return {nullptr, "this machine has no NVIDIA driver", false};
  if (const cudaError_t status = cudaGetDeviceCount(&device_count); status != cudaSuccess) {
    return {nullptr, std::string("CUDA: ") + cudaGetErrorString(status), status != cudaErrorNoDevice};
  }
  std::string errors;
  for (int i = 0; i < device_count; ++i) {
    const int device = (turn + i) % device_count;
    const cudaError_t status = probe_device(device);
    if (status == cudaSuccess) return {std::make_unique<CudaEngine>(device), "", true};
    errors += (i == 0 ? "GPU " : "; GPU ") + std::to_string(device) + ": " + cudaGetErrorString(status);
  }
  return {nullptr, errors, true};
}

}  // namespace cosmobelt
