#include "inference/toys/fused_toys.hpp"

#include "fit/compiled_file.hpp"
#include "fit/search.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {

FusedToys::FusedToys(const GlobalFitter& fitter, std::vector<Hypothesis> hypotheses, ToyEngine& engine, int threads,
                     const fs::path& file)
    : ToyStudy(fitter.model(), std::move(hypotheses), threads), engine_(engine) {
  if (!file.empty() && fs::exists(file)) {
    CompiledFile stored = CompiledFile::load(file);
    const kernel::Model& view = stored.model.view;
    if (view.n_params != model_.space().size() || view.pivot != model_.space().pivot() ||
        view.is_sky == model_.likelihood().is_additive() ||
        stored.model.origin.size() != model_.likelihood().data().size() + (view.is_sky ? 1 : 0)) {
      throw InputError("{}: was compiled for another study; restore it, or choose another folder with --output",
                       file.string());
    }
    compiled_ = std::move(stored.model);
    max_error_ = stored.max_error;
    valley_ = stored.valley;
    make_jobs();
    return;
  }
  compile(fitter);
  if (const int valley = best_valley(); std::exchange(valley_, valley) != valley) {
    compile(fitter);  // toys now go elsewhere
  }
  look_for_shallow_dips();
  if (file.empty() || (compiled_.view.is_sky && problem())) return;
  CompiledFile{
      compiled_, {jobs_.front(), jobs_[size() / 2], jobs_.back()}, max_error_, model_.folded_network(), valley_}
      .save(file);
}

void FusedToys::make_jobs() {
  jobs_.resize(size());
  true_predictions_.resize(size());
  sky_.resize(size());
  if (compiled_.view.is_sky && !wisharts_) {
    const auto wisharts = std::make_shared<kernel::SkyNoise>();
    prepare_wisharts(model_.likelihood(), *wisharts);
    wisharts_ = wisharts;
  }
  parallel_for(size(), threads_, [&](std::size_t i) {
    const Eigen::VectorXd truth = compiled_truth(compiled_, hypotheses_[i]);
    true_predictions_[i] = model_.evaluate(truth).prediction;
    Expectation expected{truth, compiled_.objective().evaluate(truth).prediction,
                         Eigen::MatrixXd::Identity(compiled_.view.n_rows, compiled_.view.n_rows)};
    if (compiled_.view.is_sky) {
      const SkyMocks& mocks = sky_[i].emplace(model_.likelihood(), compiled_, true_predictions_[i]);
      expected = {truth, consistent_mean(compiled_, truth, mocks.mean()), mocks.covariance()};
    }
    jobs_[i] = make_toy_job(compiled_, model_.space(), hypotheses_[i], expected, valley_);
    jobs_[i].seed = model_.study().seed;
    jobs_[i].minimizer = model_.study().minimizer;
    if (sky_[i]) sky_[i]->store(jobs_[i].sky = *wisharts_);
  });
}

std::unique_ptr<ToyStudy> FusedToys::with(std::vector<Hypothesis> hypotheses) const {
  auto other = std::make_unique<FusedToys>(*this);
  other->hypotheses_ = std::move(hypotheses);
  other->make_jobs();
  return other;
}

void FusedToys::rescue(std::size_t point, const kernel::ToyJob& job, std::uint64_t first, int threads,
                       std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) const {
  std::vector<std::size_t> failed;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].failed()) failed.push_back(i);
  }
  parallel_for(failed.size(), threads, [&](std::size_t f) {
    const std::size_t i = failed[f];
    const Refit fits = refit_with_ceres(compiled_.objective(), model_.space(), hypotheses_[point],
                                        replay_mock(compiled_, job, first + i));
    if (!fits.conditional.converged || !fits.free.converged) return;
    store(compiled_.objective(), point, fits, results[i], points.empty() ? nullptr : &points[i]);
    results[i].flags |= kernel::kRescued;
  });
}

void FusedToys::run(std::size_t point, std::uint64_t first, std::span<kernel::ToyResult> results,
                    std::span<kernel::ToyPoints> points) const {
  engine_.run(compiled_.view, jobs_[point], first, results, points);
  rescue(point, jobs_[point], first, threads_, results, points);
}

Counted FusedToys::count(std::size_t point, ToyRange range, std::span<const Statistic> statistics) const {
  Counted counted = engine_.count(compiled_.view, jobs_[point], range, statistics);
  std::vector<FailedToy> failed = std::exchange(counted.failed, {});
  std::ranges::sort(failed, {}, &FailedToy::index);
  parallel_for(failed.size(), threads_,
               [&](std::size_t i) { rescue(point, jobs_[point], failed[i].index, 1, {&failed[i].result, 1}, {}); });
  for (const FailedToy& toy : failed) counted.add(statistics, toy.index, {&toy.result, 1});
  return counted;
}

Eigen::VectorXd FusedToys::mean_at(const Eigen::VectorXd& y) const {
  if (!compiled_.view.is_sky) return compiled_.objective().evaluate(y).prediction;
  Eigen::VectorXd mean = mean_of(model_.evaluate(y).prediction);
  mean.head(compiled_.view.n_rows) = consistent_mean(compiled_, y, mean.head(compiled_.view.n_rows));
  return mean;
}

Eigen::VectorXd FusedToys::mean_of(const Eigen::VectorXd& prediction) const {
  if (!compiled_.view.is_sky) return compiled_.compress(prediction);
  const Eigen::VectorXd rows =
      SkyForm(model_.likelihood(), compiled_.sky_reference).data_rows(prediction, compiled_.sky_floor);
  return (Eigen::VectorXd(compiled_.view.n_rows + prediction.size()) << compiled_.compress(rows), prediction)
      .finished();
}

void FusedToys::run_about(std::size_t point, const Eigen::VectorXd& mean, bool noisy, std::uint64_t first,
                          std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) const {
  kernel::ToyJob job = jobs_[point];
  store_floats(mean.head(compiled_.view.n_rows), job.asimov);
  job.noise = noisy ? 1 : 0;
  if (compiled_.view.is_sky && noisy) {
    SkyMocks(model_.likelihood(), compiled_, mean.tail(compiled_.sky_reference.size())).store(job.sky);
  }
  run_here(point, job, first, results, points);
}

void FusedToys::run_here(std::size_t point, const kernel::ToyJob& job, std::uint64_t first,
                         std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) const {
  chosen_kernels().toys(compiled_.view, job, first, static_cast<int>(results.size()), results.data(),
                        points.empty() ? nullptr : points.data());
  rescue(point, job, first, 1, results, points);
}

Eigen::VectorXd FusedToys::mock(std::size_t point, std::uint64_t index) const {
  if (sky_[point]) return sky_[point]->replay(jobs_[point], index);
  return true_predictions_[point] + replay_noise(compiled_.basis, jobs_[point], index);
}

std::vector<double> FusedToys::refit(std::size_t point, std::uint64_t first, std::size_t count) const {
  kernel::ToyJob job = jobs_[point];
  std::vector<kernel::ToyResult> results(count);
  std::vector<kernel::ToyPoints> own(count);
  std::vector<kernel::ToyPoints> annealed(count);
  run_here(point, job, first, results, own);
  job.minimizer = kernel::Minimizer::anneal_then_lm;
  job.schedule = {.chains = 9, .steps = 800};
  chosen_kernels().toys(compiled_.view, job, first, static_cast<int>(count), results.data(), annealed.data());
  std::vector<double> t(count);
  for (std::size_t k = 0; k < count; ++k) {
    const Eigen::VectorXd data = replay_mock(compiled_, job, first + k);
    // Far from the toys' region the compiled model means nothing, so a deeper minimum counts only if the wide one has
    // it too.
    const Hypothesis& tested = hypotheses_[point];
    const auto deepest = [&](const Bounds& bounds, const float* usual, const float* other) {
      constexpr double kSameMinimum = 0.02;  // in coordinates
      const Objective objective = compiled_.objective();
      Minimum lowest = ceres_fit(objective, data, bounds, compiled_.coordinates(usual));
      for (const Eigen::VectorXd& start :
           {search_globally(compiled_, model_.space(), bounds, data, tested.truth, 0)[0].y,
            compiled_.coordinates(other)}) {
        if ((start - lowest.y).norm() < kSameMinimum &&
            residuals_at(objective, data, start).squaredNorm() > lowest.chi2 - kernel::kTieTolerance) {
          continue;
        }
        const Minimum found = ceres_fit(objective, data, bounds, start);
        if (found.chi2 > lowest.chi2 - kernel::kDropTolerance || compile_errors(compiled_, model_, found.y)[0] > 1) {
          continue;
        }
        lowest = found;
      }
      return lowest.chi2;
    };
    t[k] = deepest(tested.conditional, own[k].conditional, annealed[k].conditional) -
           deepest(tested.free, own[k].free, annealed[k].free);
  }
  return t;
}

std::uint64_t FusedToys::batch_size() const {
  return model_.study().minimizer == kernel::Minimizer::lm ? 1U << 21U : 1U << 15U;
}

Json FusedToys::describe() const {
  Json description = ToyStudy::describe();
  description.update({{"path", "fused"}, {"max_d2", max_error_}});
  return description;
}

std::optional<std::string> FusedToys::problem() const {
  if (max_error_ <= kTolerance) return std::nullopt;
  return fmt::format(
      "the compiled model is |d|^2 = {:.2g} from the emulator, above the limit of {}; narrow the bounds or the scan",
      max_error_, kTolerance);
}

}  // namespace cosmobelt
