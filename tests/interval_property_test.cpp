// Every one-parameter method and every ensemble of toys against brute force, on random Gaussian problems.
// COSMOBELT_PROPERTY_PROBLEMS sets their number, and COSMOBELT_PROPERTY_FIRST the first seed.
#include "tests/gaussian_problem.hpp"

namespace cosmobelt::testing {
namespace {

using Toy = GaussianOracle::Toy;
using Acceptance = std::function<bool(double)>;

constexpr GaussianOracle::Vector kObservedData = {0, 0, 0};
constexpr double kTie = 1e-3;

double compute_normal_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

/// P(T > t) for a Gaussian whose truth is `below` and `above` sigma from its bounds (Feldman and Cousins).
double compute_bounded_p_value(double t, double below = kInfinity, double above = kInfinity) {
  double sum = 0;
  for (const double distance : {below, above}) {
    sum += compute_normal_tail(t <= distance * distance ? std::sqrt(t) : (t + distance * distance) / (2 * distance));
  }
  return t < 1e-9 ? 1 : sum;
}

class IntervalProperty : public Sandbox {
 protected:
  struct Score {
    int count = 0;
    int beyond_3 = 0;
    int beyond_5 = 0;  ///< in results with status 0
  };

  void check_problem(int seed) {
    seed_ = seed;
    problem_.emplace(seed);
    oracle_.emplace(problem_->make_oracle());
    write("measurements.txt", problem_->format_measurements());
    write("covariance.txt", problem_->format_covariance());
    check_neyman();
    if (seed % 4 == 1) check_significance();
    if (seed % 4 == 2) check_forecast();
    if (seed % 4 == 3) check_diagnose();
  }

  std::map<std::string, Score> scores;
  int run_count = 0;
  int quotable_count = 0;

 private:
  Json run_command(Json (*command)(const fs::path&, const Options&), const std::string& keys) {
    const Json result = run(command, problem_->format_model() + keys, {.seed = seed_});
    fs::remove_all(result["output"].get<std::string>());
    is_quotable_ = result["problems"].empty();
    ++run_count;
    quotable_count += is_quotable_ ? 1 : 0;
    if (!is_quotable_) {
      fmt::print("seed {}, {}: {}\n{}{}{}", seed_, result["command"].dump(), result["problems"].dump(),
                 problem_->format_measurements(), problem_->format_covariance(), read_file(folder / "study.yaml"));
    }
    return result;
  }

  /// `is_within` tells whether the true value is within so many quoted errors.
  void record(const std::string& quantity, const Json& context, const std::function<bool(double)>& is_within) {
    Score& score = scores[quantity];
    ++score.count;
    if (is_within(3)) return;
    oracle_->is_precise = true;  // its own error may be the larger one
    const bool is_beyond_3 = !is_within(3);
    const bool is_wrong = is_beyond_3 && is_quotable_ && !is_within(5);
    oracle_->is_precise = false;
    if (!is_beyond_3) return;
    ++score.beyond_3;
    score.beyond_5 += is_wrong ? 1 : 0;
    fmt::print("seed {}, {}: beyond {} errors: {}\n", seed_, quantity, is_wrong ? 5 : 3, context.dump());
  }

  void record_value(const std::string& quantity, double found, double error, double expected) {
    record(quantity, {found, error, expected}, [&](double k) { return std::abs(found - expected) <= k * error; });
  }

  /// `outward` is +1 for an upper end. A crossing is within a distance if acceptance changes anywhere within it.
  void record_end(const std::string& quantity, double value, double error, int outward, const Acceptance& accepts) {
    const double end = problem_->to_sigmas(value);
    const double sigmas = error / problem_->get_sigma();
    record(quantity, {end, sigmas, outward}, [&](double k) {
      const auto finds = [&](bool expected, int direction) {
        return std::ranges::any_of(std::array{1.0, 0.5, 0.0, -0.5, -1.0}, [&](double fraction) {
          const double tested = end + direction * fraction * k * sigmas;
          const double allowed = std::clamp(tested, problem_->get_lower_bound(), problem_->get_upper_bound());
          return (allowed != tested && !expected) || accepts(allowed) == expected;
        });
      };
      return finds(true, -outward) && finds(false, outward);
    });
  }

  void check_interval(const Json& interval, const Acceptance& accepts) {
    const std::string method = interval["method"];
    if (interval["pieces"].empty()) {
      record(method, "empty", [&](double) { return !accepts(get_estimate()); });
    }
    for (const Json& piece : interval["pieces"]) {
      const double width = piece["upper"].get<double>() - piece["lower"].get<double>();
      for (const auto& [side, outward] : {std::pair<std::string, int>("lower", -1), {"upper", 1}}) {
        if (piece[side + "_kind"] == "crossing") {
          // Methods without toys quote no error, and must be right to 0.1% of the interval.
          record_end(method, piece[side], std::max(piece[side + "_error"].get<double>(), width / 3000), outward,
                     accepts);
        } else {
          const double inner = problem_->to_sigmas(piece[side].get<double>() - outward * width / 30);
          record(method + ", other ends", piece, [&](double) { return accepts(inner); });
        }
      }
    }
  }

  void check_band(const std::string& quantity, const Json& band, int outward,
                  const std::function<bool(double, int)>& accepts) {
    for (int sigmas = -2; sigmas <= 2; ++sigmas) {
      if (band["limits"][sigmas + 2].is_null()) continue;
      record_end(quantity, band["limits"][sigmas + 2], band["errors"][sigmas + 2], outward,
                 [&](double value) { return accepts(value, sigmas); });
    }
  }

  [[nodiscard]] double get_estimate() const { return oracle_->fit(kObservedData).params[0]; }

  /// Generated at the conditional best fit at `generated`.
  [[nodiscard]] std::vector<Toy> make_toys(double generated, double tested) const {
    return oracle_->make_toys(oracle_->fit_at(kObservedData, generated).params, tested);
  }

  [[nodiscard]] std::array<double, 2> get_distances_to_bounds(const GaussianOracle::Vector& truth) const {
    const auto get_distance = [&](double bound) {
      return std::isinf(bound) ? kInfinity : std::sqrt(oracle_->fit_at(truth, bound).chi2);
    };
    return {get_distance(problem_->get_lower_bound()), get_distance(problem_->get_upper_bound())};
  }

  /// Feldman and Cousins's ratio for an estimate that is Gaussian within its bounds.
  [[nodiscard]] double get_rank(double estimate, double value) const {
    const bool is_on_bound = estimate == problem_->get_lower_bound() || estimate == problem_->get_upper_bound();
    return is_on_bound ? 2 * compute_normal_tail(std::abs(estimate - value))
                       : std::exp(-std::pow(estimate - value, 2) / 2);
  }

  [[nodiscard]] double compute_p_value(const std::string& method, double value) const {
    const double t = oracle_->compute_t(kObservedData, value);
    if (method == "graphical") return compute_bounded_p_value(t);
    if (method == "boundary_corrected") {
      const auto [below, above] = get_distances_to_bounds(oracle_->fit_at(kObservedData, value).params);
      return compute_bounded_p_value(t, below, above);
    }
    const std::vector<Toy> toys = make_toys(value, value);
    const double estimate = get_estimate();
    if (method == "neyman") return sum_weights(toys, [&](const Toy& toy) { return toy.t >= t - kTie; });
    if (method == "likelihood_ratio") {
      return sum_weights(toys,
                         [&](const Toy& toy) { return get_rank(toy.estimate, value) <= get_rank(estimate, value); });
    }
    const double below = sum_weights(toys, [&](const Toy& toy) { return toy.estimate <= estimate; });
    if (method == "upper") return below;
    return 2 * std::min(below, sum_weights(toys, [&](const Toy& toy) { return toy.estimate >= estimate; }));
  }

  static std::vector<Toy> make_one_sided(std::vector<Toy> toys, double value, int outward) {
    for (Toy& toy : toys) toy.t = outward * (value - toy.estimate) > 0 ? toy.t : 0;
    return toys;
  }

  /// Of the observed data, or of a quantile of the background.
  [[nodiscard]] double compute_cls(double bound, int outward, double value, std::optional<int> sigmas) const {
    const auto signal = make_one_sided(make_toys(value, value), value, outward);
    const auto background = make_one_sided(make_toys(bound, value), value, outward);
    const double observed = outward * (value - get_estimate()) > 0 ? oracle_->compute_t(kObservedData, value) : 0;
    const double cut = sigmas ? find_quantile(background, compute_normal_tail(-*sigmas)) : observed - kTie;
    const auto exceeds = [&](const Toy& toy) { return toy.t >= cut; };
    return sum_weights(signal, exceeds) / sum_weights(background, exceeds);
  }

  void check_neyman() {
    // With a bounded nuisance the estimate's density has no closed form, and its smoothing is part of the ordering.
    const std::string methods = std::string(problem_->has_bounded_nuisance() ? "" : "likelihood_ratio, ") +
                                (std::isfinite(problem_->get_lower_bound()) ? "cls, " : "") + "central, upper";
    const double level = std::array{0.6827, 0.9, 0.95, 0.99}.at(static_cast<int>(problem_->draw_uniform(0, 4)));
    const Json result =
        run_command(run_neyman, problem_->draw_scan() + fmt::format("methods: [{}]\nlevels: {}\n", methods, level));
    const int outward = get_estimate() == problem_->get_upper_bound() ? -1 : 1;
    const double bound = outward > 0 ? problem_->get_lower_bound() : problem_->get_upper_bound();
    for (const Json& interval : result["intervals"]) {
      check_interval(interval, [&, method = interval["method"].get<std::string>()](double value) {
        return (method == "cls" ? compute_cls(bound, outward, value, {}) : compute_p_value(method, value)) > 1 - level;
      });
    }
    for (const Json& band : result.value("expected_limits", Json::array())) {
      check_band("expected cls", band, outward,
                 [&](double value, int sigmas) { return compute_cls(bound, outward, value, sigmas) > 1 - level; });
    }
  }

  /// A value within the bounds at which these data have t = sigmas^2, or else a bound.
  double draw_tested_value(const GaussianOracle::Vector& data, double max_sigmas) {
    const double sigmas = problem_->draw_uniform(-max_sigmas, max_sigmas);
    double inner = oracle_->fit(data).params[0];
    double outer = std::clamp(inner + 2 * sigmas, problem_->get_lower_bound(), problem_->get_upper_bound());
    for (int i = 0; i < 40; ++i) {
      const double middle = std::midpoint(inner, outer);
      (oracle_->compute_t(data, middle) < sigmas * sigmas ? inner : outer) = middle;
    }
    return outer;
  }

  [[nodiscard]] std::string format_null_point(double value) const {
    return fmt::format("null_point: {{{}: {}}}\n", problem_->get_name(), problem_->to_value(value));
  }

  void check_significance() {
    const double value = draw_tested_value(kObservedData, 4.5);
    const Json found = run_command(run_significance, format_null_point(value))["significance"];
    record_value("significance", found["p_value"], found["error"].get<double>() + 1e-12,
                 compute_p_value("neyman", value));
  }

  void check_forecast() {
    const GaussianOracle::Vector truth = problem_->get_truth();
    const double null = draw_tested_value(truth, 2);
    const Json found = run_command(
        run_forecast, problem_->format_truth() + format_null_point(null) +
                          fmt::format("interest: {{{}: }}\nlevels: 0.9\n", problem_->get_name()))["forecast"];
    for (const Json& band : found.value("expected_limits", Json::array())) {
      check_band("forecast limit", band, 1, [&](double value, int sigmas) {
        const double cut = find_quantile(oracle_->make_toys(oracle_->fit_at(truth, value).params, value), 0.1);
        return sum_weights(make_one_sided(oracle_->make_toys(truth, value), value, 1),
                           [&](const Toy& toy) { return toy.t > std::max(cut, kTie); }) <= compute_normal_tail(-sigmas);
      });
    }
    const auto [below, above] = get_distances_to_bounds(oracle_->fit_at(truth, null).params);
    for (const Json& row : found["discovery"].value("chances", Json::array())) {
      const auto toys = oracle_->make_toys(oracle_->fit_at(truth, problem_->to_sigmas(row["true_value"])).params, null);
      const double expected = sum_weights(toys, [&](const Toy& toy) {
        return toy.t > kTie && compute_bounded_p_value(toy.t, below, above) < 2 * compute_normal_tail(3);
      });
      record_value("discovery", row["3_sigma"]["toys"], row["3_sigma"]["error"], expected);
    }
  }

  void check_diagnose() {
    const GaussianOracle::Vector truth = problem_->get_truth();
    const double tested = draw_tested_value(truth, 3);
    const Json found = run_command(run_diagnose, problem_->format_truth() + format_null_point(tested) +
                                                     fmt::format("interest: {{{}: }}\nlevels: 0.9\ncoverage: 1000\n",
                                                                 problem_->get_name()))["diagnostics"][0];
    const auto is_rejected = [](const Toy& toy) { return compute_bounded_p_value(toy.t) < 0.1; };
    record_value("power", found["alternative"]["power"][0], found["alternative"]["power_errors"][0],
                 sum_weights(oracle_->make_toys(truth, tested), is_rejected));
    for (const Json& row : found["coverage"]) {
      if (row["method"] == "graphical") {
        record_value("coverage", row["coverage"], row["error"],
                     1 - sum_weights(oracle_->make_toys(truth, truth[0]), is_rejected));
      } else if (!problem_->has_bounded_nuisance()) {  // then both methods are exact
        record_value("coverage", row["coverage"], row["error"], 0.9);
      }
    }
  }

  int seed_ = 0;
  bool is_quotable_ = false;
  std::optional<GaussianProblem> problem_;
  std::optional<GaussianOracle> oracle_;
};

int get_environment_number(const char* name, int fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoi(text);
}

TEST_F(IntervalProperty, ResultsAreWithinTheirQuotedErrorsOfBruteForce) {
  const int first = get_environment_number("COSMOBELT_PROPERTY_FIRST", 0);
  const int count = get_environment_number("COSMOBELT_PROPERTY_PROBLEMS", 12);
  for (int seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    EXPECT_NO_THROW(check_problem(seed));
  }
  Score total;
  for (const auto& [quantity, score] : scores) {
    fmt::print("{:<32} {:>6} numbers, {:>3} beyond 3 errors, {} beyond 5 with status 0\n", quantity, score.count,
               score.beyond_3, score.beyond_5);
    if (!quantity.contains("other ends")) total = {total.count + score.count, total.beyond_3 + score.beyond_3};
    EXPECT_EQ(score.beyond_5, 0) << quantity;
  }
  fmt::print("{} of {} runs have status 0\n", quotable_count, run_count);
  // The limit of 1% is for 1,000 problems. A smaller sample may exceed it by two standard deviations of its count.
  const double limit = 0.01 * total.count;
  EXPECT_LE(total.beyond_3, limit + (count < 1000 ? 2 * std::sqrt(limit) : 0));
  EXPECT_GE(quotable_count, 0.95 * run_count);
}

}  // namespace
}  // namespace cosmobelt::testing
