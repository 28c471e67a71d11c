// How FusedToys compiles its study: pilot toys map the region, and then check the model made for it.
#include "fit/search.hpp"
#include "inference/toys/fused_toys.hpp"
#include "io/draws.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {
namespace {

constexpr float kMissed = 0.005F;  // in chi2; half of what the audit counts
constexpr int kTolerated = 1;      // such misses among pilot toys; the audit allows several times as many

/// Toys that prepare a run. They do not depend on the study's seed or minimizer, so neither does compiling.
struct Pilots {
  Pilots(const kernel::Model& model, const kernel::ToyJob& original, std::uint64_t first, std::size_t count,
         float noise = 1)
      : job(original), results(count), fits(count) {
    job.noise = noise;
    job.seed = 0;
    job.minimizer = kernel::Minimizer::lm;
    chosen_kernels().toys(model, job, first, static_cast<int>(count), results.data(), fits.data());
  }

  kernel::ToyJob job;
  std::vector<kernel::ToyResult> results;
  std::vector<kernel::ToyPoints> fits;
};

/// Where about `count` fits end when the noise is scaled by `noise`.
Eigen::MatrixXd pilot_fits(const CompiledModel& compiled, const std::vector<kernel::ToyJob>& jobs, float noise,
                           std::size_t count, std::uint64_t first) {
  const std::size_t each = (count / 2 + jobs.size() - 1) / jobs.size();
  Eigen::MatrixXd y(compiled.view.n_params, 2 * each * jobs.size());
  Eigen::Index next = 0;
  for (const kernel::ToyJob& job : jobs) {
    const Pilots pilots(compiled.view, job, first + next, each, noise);
    for (const kernel::ToyPoints& fitted : pilots.fits) {
      y.col(next++) = compiled.coordinates(fitted.conditional);
      y.col(next++) = compiled.coordinates(fitted.free);
    }
  }
  return y;
}

void append(Sample& sample, const Eigen::MatrixXd& y, double weight) {
  sample.y.conservativeResize(Eigen::NoChange, sample.y.cols() + y.cols());
  sample.y.rightCols(y.cols()) = y;
  sample.weights.conservativeResize(sample.y.cols());
  sample.weights.tail(y.cols()).setConstant(weight);
}

/// The region that toys visit, with lightly weighted outskirts that keep the network sane beyond it.
Sample sample_toy_region(const Space& space, const CompiledModel& guide, const std::vector<kernel::ToyJob>& jobs,
                         std::size_t density) {
  struct Shell {
    float noise;
    std::size_t count;
    double weight;
  };
  constexpr std::array<Shell, 3> kShells = {{{1.8F, 900, 1}, {4, 300, 0.15}, {12, 100, 0.005}}};
  constexpr double kJitter = 0.01;  // off the surface of a fixed derived parameter, so that its gradient is learnt too
  Sample sample{Eigen::MatrixXd(guide.view.n_params, 0), {}};
  for (const Shell& shell : kShells) {
    // Stretched as far, a survey's skewed noise would give spectra near zero, which real toys never do.
    const float noise = guide.view.is_sky ? std::pow(shell.noise, 0.6F) : shell.noise;
    const Eigen::MatrixXd y =
        pilot_fits(guide, jobs, noise, density * shell.count, ToyStudy::kFirstPilotToy + sample.y.cols());
    append(sample, y, shell.weight);
  }
  const Eigen::MatrixXd jitter = normal_draws({0, 1, kernel::kSetupStream}, sample.y.rows(), sample.y.cols());
  sample.y = (sample.y + kJitter * jitter).cwiseMax(-1).cwiseMin(1);
  // Past the limit on w0 + wa the wide model has a kink, which is not worth learning: fits there are flagged.
  sample.weights =
      ((sample.y.transpose() * space.slant().normal).array() > space.slant().edge).select(1e-4, sample.weights);
  return sample;
}

}  // namespace

void FusedToys::compile(const GlobalFitter& fitter) {
  constexpr int kAttempts = 4;
  constexpr std::size_t kCheckedFits = 2000;
  compiled_ = fitter.coarse();
  make_jobs();
  const bool as_sky = !model_.likelihood().is_additive();
  std::size_t centre = size() / 2;
  if (as_sky) {
    Eigen::MatrixXd predictions(true_predictions_[0].size(), size());
    for (Eigen::Index i = 0; i < predictions.cols(); ++i) predictions.col(i) = true_predictions_[i];
    centre = choose_reference(model_.likelihood(), predictions);
  }
  Eigen::MatrixXd missed(compiled_.view.n_params, 0);          // rare fits that earlier attempts got wrong
  const auto distil = [&](std::size_t density, double goal) {  // each model maps the region for the next
    Sample sample = sample_toy_region(model_.space(), compiled_, jobs_, density);
    append(sample, missed, 2);
    compiled_ =
        Distiller(model_, hypotheses_[centre].truth, sample, as_sky).distil(goal, kernel::kMaxHidden, &compiled_.view);
    make_jobs();
  };
  if (as_sky) distil(1, 100 * kTolerance);  // the coarse model has the noise of one point only
  double goal = kTolerance / 6;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    distil(attempt + 1, goal);
    const Eigen::MatrixXd fresh =
        pilot_fits(compiled_, jobs_, 1, kCheckedFits, 2 * kFirstPilotToy + 2 * kCheckedFits * attempt);
    const Eigen::VectorXd errors = compile_errors(compiled_, model_, fresh);
    max_error_ = errors.maxCoeff<Eigen::PropagateNaN>();
    if (as_sky) max_error_ = std::max(squared_error_in_t() / 4, max_error_);  // |d| moves chi2 by 2 |d|
    if (max_error_ <= kTolerance) return;
    for (Eigen::Index i = 0; i < errors.size() && !as_sky; ++i) {
      if (errors[i] < kTolerance / 3) continue;
      missed.conservativeResize(Eigen::NoChange, missed.cols() + 1);
      missed.rightCols(1) = fresh.col(i);
    }
    if (as_sky || attempt > 0) goal /= 2;
    // Far from the reference, a survey's data are large, and they multiply the model's error.
    if (as_sky) goal *= std::clamp(kTolerance / max_error_, 1e-3, 1.0);
  }
}

/// Two curved coordinates can bend the valley back on itself, as w0 and wa do where dark energy mimics matter. Then a
/// third, such as Omega_m, may be the one that tells its dips apart.
int FusedToys::best_valley() const {
  constexpr Eigen::Index kEach = 1000;
  const Space& space = model_.space();
  if (curved_coordinates(space, space.bounds()).size() < 2) return -1;
  FusedToys trial(*this);
  trial.hypotheses_ = {hypotheses_.front(), hypotheses_[size() / 2], hypotheses_.back()};
  Eigen::ArrayXXf chi2 = Eigen::ArrayXXf::Constant(2 * kEach * 3, space.size() + 1, kernel::kHuge);
  for (trial.valley_ = -1; trial.valley_ < space.size(); ++trial.valley_) {
    if (trial.valley_ >= 0 && trial.valley_ == space.pivot()) continue;
    trial.make_jobs();
    parallel_for(3, threads_, [&](std::size_t point) {
      const Pilots pilots(compiled_.view, trial.jobs_[point], 2 * kFirstPilotToy + point * kEach, kEach);
      for (auto row = static_cast<Eigen::Index>(point) * 2 * kEach; const kernel::ToyResult& toy : pilots.results) {
        chi2(row++, trial.valley_ + 1) = toy.chi2;
        chi2(row++, trial.valley_ + 1) = toy.chi2 + toy.t;
      }
    });
  }
  const Eigen::ArrayX<Eigen::Index> missed = ((chi2.colwise() - chi2.rowwise().minCoeff()) > kMissed).colwise().count();
  int best = 0;
  return missed[0] > 2 * (missed.minCoeff(&best) + kTolerated) ? best - 1 : -1;
}

void FusedToys::look_for_shallow_dips() {
  constexpr float kFlat = 0.08F;
  if (jobs_.front().free.region.curved < 0) return;
  kernel::Model thorough = compiled_.view;
  thorough.flat_valley = kFlat;
  const std::size_t each = 8000 / size() + 1;
  std::atomic<int> missed = 0;
  parallel_for(size(), threads_, [&](std::size_t point) {
    if (missed > kTolerated) return;
    const std::uint64_t first = 2 * kFirstPilotToy + point * each;
    const auto quick = Pilots(compiled_.view, jobs_[point], first, each).results;
    const auto slow = Pilots(thorough, jobs_[point], first, each).results;
    for (std::size_t k = 0; k < each; ++k) missed += std::abs(quick[k].t - slow[k].t) > kMissed ? 1 : 0;
  });
  if (missed > kTolerated) compiled_.view = thorough;
}

double FusedToys::squared_error_in_t() const {
  const std::size_t each = 300 / size() + 1;
  Eigen::ArrayXd errors(each * size());
  parallel_for(size(), threads_, [&](std::size_t point) {
    const std::uint64_t first = 2 * kFirstPilotToy + point * each;
    const Pilots pilots(compiled_.view, jobs_[point], first, each);
    const auto& [job, results, fits] = pilots;
    for (std::size_t k = 0; k < each; ++k) {
      const Eigen::VectorXd data = sky_[point]->replay(job, first + k);
      const auto chi2 = [&](const float* y) {
        return model_.likelihood().chi2(data, model_.evaluate(compiled_.coordinates(y)).prediction);
      };
      const double t = results[k].t;  // a fixed error in sigma grows as its root
      errors[static_cast<Eigen::Index>(point * each + k)] =
          (chi2(fits[k].conditional) - chi2(fits[k].free) - t) / std::max(std::sqrt(t / 4), 1.0);
    }
  });
  return errors.square().mean();
}

}  // namespace cosmobelt
