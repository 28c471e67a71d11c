// A study prepared for the toys of given hypotheses.
#pragma once

#include "fit/global_fit.hpp"
#include "fit/toy_engine.hpp"
#include "fit/toy_job.hpp"

namespace cosmobelt {

class ToyStudy {
 public:
  /// Toys that serve to prepare or to check a run have indices from here, which no study reaches.
  static constexpr std::uint64_t kFirstPilotToy = std::uint64_t{1} << 60U;

  /// In the fused kernel if the likelihood compresses, and else on the wide model. With a `file`, reuses the compiled
  /// study stored there, or stores the new one. Throws an InputError if a term cannot make the mocks.
  static std::unique_ptr<ToyStudy> make(const GlobalFitter& fitter, std::vector<Hypothesis> hypotheses,
                                        ToyEngine& engine, int threads, const fs::path& file = {});
  ToyStudy& operator=(const ToyStudy&) = delete;
  virtual ~ToyStudy() = default;

  /// For other hypotheses in the same region, without compiling again.
  [[nodiscard]] virtual std::unique_ptr<ToyStudy> with(std::vector<Hypothesis> hypotheses) const = 0;

  [[nodiscard]] const WideModel& model() const { return model_; }
  [[nodiscard]] const CompiledModel& compiled() const { return compiled_; }
  [[nodiscard]] std::size_t size() const { return hypotheses_.size(); }
  [[nodiscard]] const Hypothesis& hypothesis(std::size_t point) const { return hypotheses_[point]; }
  [[nodiscard]] int threads() const { return threads_; }

  /// Runs toys first, first + 1, ... `points` is empty, or as long as `results`.
  virtual void run(std::size_t point, std::uint64_t first, std::span<kernel::ToyResult> results,
                   std::span<kernel::ToyPoints> points) const = 0;

  /// The same toys, reduced to counts. Those listed as failed have had every retry.
  [[nodiscard]] virtual Counted count(std::size_t point, ToyRange range, std::span<const Statistic> statistics) const;

  /// What mocks scatter about, in the form that run_about takes: for coordinates, or for a wide prediction.
  [[nodiscard]] virtual Eigen::VectorXd mean_at(const Eigen::VectorXd& y) const = 0;
  [[nodiscard]] virtual Eigen::VectorXd mean_of(const Eigen::VectorXd& prediction) const = 0;

  /// A point's fits, for mocks about another mean, on the calling thread. Without noise, the mock is the mean.
  virtual void run_about(std::size_t point, const Eigen::VectorXd& mean, bool noisy, std::uint64_t first,
                         std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) const = 0;

  /// A toy's whole data vector.
  [[nodiscard]] virtual Eigen::VectorXd mock(std::size_t point, std::uint64_t index) const = 0;

  /// The t of `count` toys, from fits at much higher effort, on the calling thread.
  [[nodiscard]] virtual std::vector<double> refit(std::size_t point, std::uint64_t first, std::size_t count) const = 0;

  [[nodiscard]] virtual bool is_fused() const { return false; }

  /// How many times faster than two cores count() is.
  [[nodiscard]] virtual int power() const { return power_of(threads_); }

  /// How many points run() and count() should be working on at once.
  [[nodiscard]] virtual int callers() const { return 1; }

  /// About a second's worth of toys, on two cores.
  [[nodiscard]] virtual std::uint64_t batch_size() const = 0;

  /// For the summary's `compiled`, and its `problems`.
  [[nodiscard]] virtual Json describe() const;
  [[nodiscard]] virtual std::optional<std::string> problem() const { return std::nullopt; }

  /// Whether more than one pilot toy in a thousand does.
  [[nodiscard]] bool leaves_trained_h() const;

  /// Between a ToyResult's estimate and the parameter's own units.
  [[nodiscard]] double value_of(float estimate) const;
  [[nodiscard]] float estimate_of(double value) const;

 protected:
  ToyStudy(const WideModel& model, std::vector<Hypothesis> hypotheses, int threads)
      : model_(model), hypotheses_(std::move(hypotheses)), threads_(threads) {}
  ToyStudy(const ToyStudy&) = default;

  /// Stores fits that were made on the host. `objective` gives their tied parameter.
  void store(const Objective& objective, std::size_t point, const Refit& fits, kernel::ToyResult& result,
             kernel::ToyPoints* points) const;

  const WideModel& model_;
  std::vector<Hypothesis> hypotheses_;
  int threads_;
  CompiledModel compiled_;
};

/// Throws the InputError for a likelihood that cannot make the study's mocks.
void require_mocks(const WideModel& model);

}  // namespace cosmobelt
