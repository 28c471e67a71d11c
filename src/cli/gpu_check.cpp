// gpu_check FILE: runs a compiled study's two evaluators, its toys and annealing on the GPU, compares
// them with the CPU, and times both. Without a GPU, the scalar build that a CUDA thread runs stands in.
#include <iostream>
#include <thread>

#include "fit/compiled_file.hpp"
#include "fit/toy_engine.hpp"
#include "io/parallel.hpp"
#include "io/progress.hpp"
#include "theory/network_fit.hpp"

namespace cosmobelt {
namespace {

using kernel::Minimizer;

/// Calls work(point, job) for each scan point, from as many threads as keep the engine busy.
template <class Work>
void for_each_job(const ToyEngine& engine, const CompiledFile& study, Minimizer minimizer, const Work& work) {
  parallel_for(study.jobs.size(), engine.callers(), [&](std::size_t point) {
    kernel::ToyJob job = study.jobs[point];
    job.minimizer = minimizer;
    work(point, job);
  });
}

/// Passes if t agrees within `tolerance` for all but a fraction `allowed` of the toys.
bool compare_toys(const std::string& label, ToyEngine& reference, ToyEngine& tested, const CompiledFile& study,
                  Minimizer minimizer, std::size_t total, float tolerance, double allowed) {
  const std::size_t each = total / study.jobs.size() + 1;
  const auto t_from = [&](ToyEngine& engine) {
    std::vector<kernel::ToyResult> results(each * study.jobs.size());
    for_each_job(engine, study, minimizer, [&](std::size_t point, const kernel::ToyJob& job) {
      engine.run(study.model.view, job, 0, std::span(results).subspan(point * each, each), {});
    });
    return Eigen::ArrayXf::NullaryExpr(std::ssize(results), [&](Eigen::Index i) { return results[i].t; }).eval();
  };
  const Eigen::ArrayXf gaps = (t_from(tested) - t_from(reference)).abs();
  const Eigen::Index differing = gaps.size() - (gaps <= tolerance).count();
  const bool passed = static_cast<double>(differing) <= allowed * static_cast<double>(gaps.size());
  fmt::print("{}: t differs by over {} in {} of {}: {}\n", label, tolerance, differing, gaps.size(),
             passed ? "ok" : "FAILED");
  return passed;
}

/// From the draw to the histogram, in a batch that is large enough to time.
double toys_per_second(ToyEngine& engine, const CompiledFile& study, Minimizer minimizer) {
  constexpr double kLongEnough = 0.2;  // seconds
  const std::array statistics = {Statistic{0, 1}};
  for (std::uint64_t each = engine.on_gpu() ? 1U << 16U : 16;; each *= 2) {
    const Stopwatch clock;
    for_each_job(engine, study, minimizer, [&](std::size_t, const kernel::ToyJob& job) {
      engine.count(study.model.view, job, {0, each}, statistics);
    });
    if (clock.seconds() > kLongEnough) return static_cast<double>(each * study.jobs.size()) / clock.seconds();
  }
}

void print_rates(ToyEngine& engine, const CompiledFile& study) {
  const kernel::ToyJob& job = study.jobs.front();
  const auto chains = [&](const kernel::Problem& fit) { return fit.region.curved >= 0 ? job.schedule.chains : 1; };
  const int evaluations = job.schedule.steps * (chains(job.conditional) + chains(job.free));
  fmt::print("{}: {:.3g} toys/s by descent, and {:.3g} likelihood evaluations/s in annealing\n", engine.name(),
             toys_per_second(engine, study, Minimizer::lm),
             evaluations * toys_per_second(engine, study, Minimizer::anneal));
}

/// Toys that stay on the device, as in a long run, against counting the same device's results on the host.
bool compare_counts(ToyEngine& tested, const CompiledFile& study, std::size_t total) {
  const kernel::ToyJob& job = study.jobs[study.jobs.size() / 2];
  const std::array statistics = {Statistic{0, 1}};
  const Counted found = tested.count(study.model.view, job, {0, total}, statistics);

  std::vector<kernel::ToyResult> results(total);
  tested.run(study.model.view, job, 0, results, {});
  Counted expected{std::vector<PointCounts>(1)};
  expected.add(statistics, 0, results);
  std::uint64_t differences = 0;  // a toy on the edge of a bin may round either way
  for (int b = 0; b < PointCounts::kBlocks; ++b) {
    for (int bin = 0; bin < PointCounts::kBins; ++bin) {
      const std::int64_t count = found.counts[0].blocks.at(b).histogram.at(bin);
      differences += std::abs(count - expected.counts[0].blocks.at(b).histogram.at(bin));
    }
  }
  const auto exceeding = [](const Counted& c) { return c.counts[0].sum(&PointCounts::Block::exceeding); };
  const bool passed = differences <= total / 10000 && exceeding(found) == exceeding(expected) &&
                      found.failed.size() == expected.failed.size();
  fmt::print("counted in place: {}\n", passed ? "ok" : "FAILED");
  return passed;
}

bool compare_fitting() {
  if (!torch_has_cuda()) return true;
  const Eigen::MatrixXd inputs = Eigen::MatrixXd::Random(8, 2000);
  const Eigen::MatrixXd targets = (Eigen::MatrixXd::Random(48, 8) * inputs / 3).array().exp();
  const auto run = [&](Device device, const char* name) {
    const Stopwatch clock;
    NetworkFitter fitter(inputs, targets, Eigen::VectorXd::Ones(inputs.cols()), {1e-8, 1e-6}, device);
    fitter.widen(48);
    const double error = fitter.improve(10, 0);
    fmt::print("training: error {:.6g} after {:.2f} s on {}\n", error, clock.seconds(), name);
    return error;
  };
  return std::abs(run(Device::cuda, "cuda") / run(Device::cpu, "cpu") - 1) < 0.01;
}

bool compare_wide(const Network& network) {
  constexpr Eigen::Index kBatch = 16384;
  const Eigen::MatrixXd inputs = Eigen::MatrixXd::Random(network.inputs(), kBatch);
  const auto run = [&](Device device, const char* name) {
    const DeviceNetwork resident(network, device);
    static_cast<void>(resident(inputs.leftCols(256)));
    const Stopwatch clock;
    Eigen::MatrixXd outputs = resident(inputs);
    fmt::print("wide evaluator: {:.3g} points/s on {}\n", kBatch / clock.seconds(), name);
    return outputs;
  };
  const Eigen::MatrixXd expected = run(Device::cpu, "cpu");
  if (!torch_has_cuda()) {
    fmt::print("wide evaluator: not run on a GPU, because this LibTorch sees none\n");
    return expected.allFinite();
  }
  const double error = (run(Device::cuda, "cuda") - expected).norm() / expected.norm();
  fmt::print("wide evaluator: relative difference {:.1e}: {}\n", error, error < 1e-10 ? "ok" : "FAILED");
  return error < 1e-10;
}

bool check(const fs::path& file, bool is_small) {
  const CompiledFile study = CompiledFile::load(file);
  fmt::print("{} parameters, {} rows, {} hidden units, {} scan points\n", study.model.view.n_params,
             study.model.view.n_rows, study.model.view.n_hidden, study.jobs.size());
  const auto threads = static_cast<int>(std::thread::hardware_concurrency());
  const auto reference = make_cpu_engine(threads);
  auto [tested, cuda_error, has_driver] = make_cuda_engine();
  const std::size_t scale = tested && !is_small ? 40 : 1;
  if (!tested) {
    fmt::print("No GPU ({}): the kernels run on the host, one toy at a time.\n", cuda_error);
    tested = make_cpu_engine(threads, kernels_scalar);
  }
  const bool wide = study.wide.output.size() == 0 || compare_wide(study.wide);
  const bool descent = compare_toys("descent", *reference, *tested, study, Minimizer::lm, 50'000 * scale, 0.002F, 1e-3);
  const bool annealing =
      compare_toys("annealing", *reference, *tested, study, Minimizer::anneal, 300 * scale, 0.02F, 2e-2);
  const bool counted = compare_counts(*tested, study, 50'000 * scale);
  if (is_small) return wide && descent && annealing && counted;
  print_rates(*tested, study);
  print_rates(*reference, study);
  return compare_fitting() && wide && descent && annealing && counted;
}

}  // namespace
}  // namespace cosmobelt

int main(int argc, char** argv) {
  try {
    const bool is_small = argc == 3 && std::string_view(argv[2]) == "--small";
    if (argc != 2 && !is_small) {
      throw cosmobelt::InputError(
          "usage: gpu_check FILE [--small], where FILE is the compiled.cbor of a neyman result");
    }
    return cosmobelt::check(argv[1], is_small) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return dynamic_cast<const cosmobelt::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
