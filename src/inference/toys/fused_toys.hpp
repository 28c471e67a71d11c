// Toys in the fused kernel, on a model compiled for the region that they visit.
#pragma once

#include "fit/sky_mocks.hpp"
#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

class FusedToys : public ToyStudy {
 public:
  /// The compiled model may differ from the wide one by this |d|^2 wherever toys are fitted.
  static constexpr double kTolerance = 1e-4;

  FusedToys(const GlobalFitter& fitter, std::vector<Hypothesis> hypotheses, ToyEngine& engine, int threads,
            const fs::path& file);

  [[nodiscard]] const kernel::ToyJob& job(std::size_t point) const { return jobs_[point]; }

  [[nodiscard]] std::unique_ptr<ToyStudy> with(std::vector<Hypothesis> hypotheses) const override;
  void run(std::size_t point, std::uint64_t first, std::span<kernel::ToyResult> results,
           std::span<kernel::ToyPoints> points) const override;
  [[nodiscard]] Counted count(std::size_t point, ToyRange range, std::span<const Statistic> statistics) const override;
  [[nodiscard]] int power() const override { return engine_.power(); }
  [[nodiscard]] int callers() const override { return engine_.callers(); }

  /// The compressed mean and, for a survey, the wide prediction, which sets its noise.
  [[nodiscard]] Eigen::VectorXd mean_at(const Eigen::VectorXd& y) const override;
  [[nodiscard]] Eigen::VectorXd mean_of(const Eigen::VectorXd& prediction) const override;
  void run_about(std::size_t point, const Eigen::VectorXd& mean, bool noisy, std::uint64_t first,
                 std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) const override;
  [[nodiscard]] Eigen::VectorXd mock(std::size_t point, std::uint64_t index) const override;
  [[nodiscard]] std::vector<double> refit(std::size_t point, std::uint64_t first, std::size_t count) const override;
  [[nodiscard]] bool is_fused() const override { return true; }
  [[nodiscard]] std::uint64_t batch_size() const override;
  [[nodiscard]] Json describe() const override;
  [[nodiscard]] std::optional<std::string> problem() const override;

 private:
  void make_jobs();
  void compile(const GlobalFitter& fitter);

  /// The coordinate along which scouts find the most minima of pilot toys.
  [[nodiscard]] int best_valley() const;

  /// Sets the compiled model's `flat_valley`, whose extra descents are slow, if pilot toys need it.
  void look_for_shallow_dips();

  /// The mean square, over pilot toys, of the difference between t and the wide model's t at the same fits.
  [[nodiscard]] double squared_error_in_t() const;

  /// On the calling thread.
  void run_here(std::size_t point, const kernel::ToyJob& job, std::uint64_t first, std::span<kernel::ToyResult> results,
                std::span<kernel::ToyPoints> points) const;

  /// Ceres retries the toys that the kernels could not fit.
  void rescue(std::size_t point, const kernel::ToyJob& job, std::uint64_t first, int threads,
              std::span<kernel::ToyResult> results, std::span<kernel::ToyPoints> points) const;

  ToyEngine& engine_;
  std::vector<kernel::ToyJob> jobs_;
  std::vector<Eigen::VectorXd> true_predictions_;     ///< of the wide model
  std::shared_ptr<const kernel::SkyNoise> wisharts_;  ///< the part of a survey's noise that all points share
  std::vector<std::optional<SkyMocks>> sky_;
  int valley_ = -1;
  double max_error_ = 0;
};

}  // namespace cosmobelt
