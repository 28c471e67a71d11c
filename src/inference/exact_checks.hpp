// CLASS re-evaluates the points on which a result rests.
//
// A fit is stationary, so evaluating CLASS at the emulator's optimum gives CLASS's own minimum to
// second order in the emulator's error. What is checked follows from the study alone, never from timing.
#pragma once

#include "inference/intervals.hpp"
#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

class ExactChecks {
 public:
  static constexpr double kMaxErrorInT = 0.3;
  static constexpr double kMaxShiftInSigma = 0.1;

  /// `budget` is the most CLASS runs to spend.
  ExactChecks(const WideModel& model, int budget, int threads);

  /// Call one of these three first. This one returns CLASS's prediction, if the budget allows.
  std::optional<Eigen::VectorXd> check_point(const Eigen::VectorXd& y);

  /// The observed t of one conditional fit, and then that hypothesis's toys. Returns CLASS's t, if the budget allows.
  std::optional<double> check_test(const Minimum& best, const Minimum& conditional, const Json& at,
                                   std::size_t hypothesis);

  /// Likewise, at the scan point nearest to an end of the interval.
  void check_profile(Profile& profile, const Interval& widest);

  /// Plans toy checks with what is left once `reserved` runs are set aside for the interval ends.
  void plan_toys(const ToyStudy& study, std::uint64_t toys, int reserved);

  /// Runs the toy checks that fall due once this many toys are done: at 1e4, 1e5, ...
  void reach(std::uint64_t toys);

  /// CLASS runs at the outermost ends, and then at those farthest from a checked value while the budget lasts. At the
  /// others, the emulator's error in t is interpolated between checked values.
  void check_ends(Profile& profile, std::span<const Interval> intervals);

  /// CLASS's predictions, one column a point, and the points as CLASS derives them. None if it fails, or is not
  /// within the budget.
  std::optional<Eigen::MatrixXd> run(const std::vector<Eigen::VectorXd>& ys, std::vector<Point>* derived = nullptr);

  /// Each of these sets a value of CLASS's beside the emulator's, and judges the difference.
  void record_best_fit(const Eigen::VectorXd& y, const Eigen::VectorXd& prediction);
  void record_test(const Json& at, double t, double t_exact);
  void record_scan_point(double value, double t_exact) { scan_t_[value] = t_exact; }
  void record_end(Profile& profile, const Interval& interval, const End& end, double t_exact, bool is_interpolated);

  enum class Pick : std::uint8_t { random, near_critical, extreme };

  struct PickedToy {
    Pick pick;
    std::size_t point;
    std::uint64_t index;
    double t;
    kernel::ToyPoints fits;
  };

  /// Runs CLASS at both fits of each toy, and returns its t for them; none if it could not.
  std::vector<double> check_toys(const ToyStudy& study, const std::vector<PickedToy>& picked);

  /// From a window of toys that ends at `due`. `rank` tells repeated picks of one kind apart.
  static PickedToy pick_toy(const ToyStudy& study, std::size_t point, std::uint64_t due, Pick pick, std::size_t rank);

  [[nodiscard]] bool is_needed() const { return theory_.has_value(); }
  [[nodiscard]] int runs() const { return runs_; }

  /// Of processor time, even if the runs came from the cache.
  [[nodiscard]] double seconds_per_run() const { return theory_->seconds() / runs_; }

  [[nodiscard]] std::optional<double> exact_t(double value) const;
  [[nodiscard]] Json to_json() const;
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  struct ToyCheck {
    std::uint64_t due;
    Pick pick;
    std::size_t point;
    std::size_t rank;
  };

  [[nodiscard]] double exact_chi2(const Eigen::VectorXd& prediction) const;
  void record_t(double t, double exact, const std::string& what);

  const WideModel& model_;
  std::optional<ExactTheory> theory_;  ///< empty if the study uses nothing that is emulated
  int budget_ = 0;
  int runs_ = 0;
  std::size_t unchecked_end_count_ = 0;
  double seconds_ = 0;
  std::optional<double> best_chi2_;
  double best_d2_ = 0;
  std::optional<double> max_t_error_;
  std::map<double, double> scan_t_;
  std::size_t decisive_point_ = 0;
  const ToyStudy* toys_ = nullptr;
  std::vector<ToyCheck> planned_;
  Json toy_rows_ = Json::array();
  Json tests_ = Json::array();
  Json shifts_ = Json::array();
  std::vector<std::string> problems_;
};

/// The ends of these intervals that are crossings, widest level first.
std::vector<std::pair<const Interval*, End>> crossings(std::span<const Interval> intervals);

}  // namespace cosmobelt
