// Regions, credible intervals and fit errors of random Gaussian problems, against closed forms and brute force.
// COSMOBELT_PROPERTY_PROBLEMS sets the number of problems for each test, and COSMOBELT_PROPERTY_FIRST the first seed.
#include <Eigen/Cholesky>
#include <iostream>
#include <numbers>
#include <numeric>
#include <random>

#include "inference/gaussian.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

/// Direct measurements of parameters. Everything but the study's text is in sigma from the middle of each one's domain.
class RandomGaussian {
 public:
  struct Parameter {
    std::string name;
    double centre;
    double sigma;  ///< in the tables below, the width of the domain
  };

  RandomGaussian(std::uint64_t seed, int min_size, int max_bound_count) : generator_(seed) {
    const int size = min_size + draw_index(7 - min_size);
    is_background_ = size <= 4;
    params = {{"Omega_m", 0.49, 0.82}, {"h_rd", 105, 90}, {"w0", -1, 4}, {"wa", -1.5, 7}};
    if (!is_background_) {
      params = {{"omega_b", 0.0223, 0.003}, {"omega_cdm", 0.121, 0.026}, {"theta_s_100", 1.0419, 0.0054},
                {"n_s", 0.964, 0.084},      {"tau_reio", 0.07, 0.1},     {"mnu", 0.5, 1}};
    }
    std::ranges::shuffle(params, generator_);
    params.resize(size);
    for (Parameter& param : params) param.sigma *= std::pow(10, draw_uniform(-3.3, -2));

    // Each parameter has a correlation of up to 0.999 with an earlier one.
    factor = Eigen::MatrixXd::Identity(size, size);
    for (int i = 1; i < size; ++i) {
      const double correlation =
          (draw_index(2) == 0 ? 1 : -1) * std::array{0.0, 0.5, 0.9, 0.99, 0.999}.at(draw_index(5));
      factor.row(i) = correlation * factor.row(draw_index(i)).eval();
      factor(i, i) = std::sqrt(1 - correlation * correlation);
    }
    covariance = factor * factor.transpose();
    data = Eigen::VectorXd::NullaryExpr(size, [&] { return draw_uniform(-1, 1); });
    std::vector<int> order(size);
    std::ranges::iota(order, 0);
    std::ranges::shuffle(order, generator_);
    order.resize(std::min(size, draw_index(max_bound_count + 1)));
    for (const int index : order) {
      const double side = draw_index(2) == 0 ? 1 : -1;
      bounds.push_back({index, data[index] + side * draw_uniform(-3, 4), side});
    }
  }

  /// side * (x[index] - value) >= 0.
  struct Bound {
    int index;
    double value;
    double side;
  };

  struct Solutions {
    Eigen::ArrayXd chi2;
    Eigen::MatrixXd points;
  };

  /// The minimum for each column of `measured`, by trying every set of active bounds. The first parameters are `fixed`.
  [[nodiscard]] Solutions minimize(const Eigen::MatrixXd& measured, const std::vector<double>& fixed = {}) const {
    Solutions best{Eigen::ArrayXd::Constant(measured.cols(), kInfinity), measured};
    std::vector<Bound> others = bounds;
    std::erase_if(others, [&](const Bound& bound) { return bound.index < std::ssize(fixed); });
    for (unsigned active = 0; active < 1U << others.size(); ++active) {
      std::vector<int> indices(fixed.size());
      std::ranges::iota(indices, 0);
      std::vector<double> values = fixed;
      for (std::size_t b = 0; b < others.size(); ++b) {
        if ((active >> b & 1U) == 0) continue;
        indices.push_back(others[b].index);
        values.push_back(others[b].value);
      }
      Eigen::MatrixXd offsets(indices.size(), measured.cols());
      for (Eigen::Index i = 0; i < offsets.rows(); ++i) offsets.row(i) = values[i] - measured.row(indices[i]).array();
      const Eigen::MatrixXd multipliers = invert_block(indices) * offsets;
      const Eigen::MatrixXd points =
          measured + Eigen::MatrixXd(covariance(Eigen::placeholders::all, indices)) * multipliers;
      for (Eigen::Index c = 0; c < measured.cols(); ++c) {
        const double chi2 = offsets.col(c).dot(multipliers.col(c));
        const auto is_met = [&](const Bound& bound) {
          return bound.side * (points(bound.index, c) - bound.value) > -1e-9;
        };
        if (chi2 >= best.chi2[c] || !std::ranges::all_of(others, is_met)) continue;
        best.chi2[c] = chi2;
        best.points.col(c) = points.col(c);
      }
    }
    return best;
  }

  [[nodiscard]] Eigen::MatrixXd invert_block(const std::vector<int>& indices) const {
    const Eigen::MatrixXd block = covariance(indices, indices);
    return indices.empty() ? block
                           : Eigen::MatrixXd(block.llt().solve(Eigen::MatrixXd::Identity(block.rows(), block.rows())));
  }

  [[nodiscard]] double to_value(int index, double x) const { return params[index].centre + params[index].sigma * x; }
  [[nodiscard]] double to_sigmas(int index, double value) const {
    return (value - params[index].centre) / params[index].sigma;
  }

  /// An automatic, a coarse or a wide scan around the best fit, within the parameter's bound.
  std::string draw_scan(int index) {
    const int kind = draw_index(4);
    if (kind == 0) return "";
    if (kind == 1) return fmt::format("{{points: {}}}", 3 + draw_index(8));
    const double best = minimize(data).points(index, 0);
    const double half_width = kind == 2 ? 5 : 30;
    double lower = best - half_width * draw_uniform(0.7, 1);
    double upper = best + half_width * draw_uniform(0.7, 1);
    for (const Bound& bound : bounds) {
      if (bound.index == index && bound.side > 0) lower = std::max(lower, bound.value);
      if (bound.index == index && bound.side < 0) upper = std::min(upper, bound.value);
    }
    return fmt::format("{{min: {}, max: {}, points: {}}}", to_value(index, lower), to_value(index, upper),
                       kind == 2 ? 3 + draw_index(8) : 49);
  }

  /// Writes the data files, and returns the study's model.
  [[nodiscard]] std::string write_study(const fs::path& directory) const {
    std::string measurements;
    std::string matrix;
    std::string specs;
    for (int i = 0; i < data.size(); ++i) {
      measurements += fmt::format("0 {} {}\n", to_value(i, data[i]), params[i].name);
      for (int j = 0; j < data.size(); ++j) {
        matrix += fmt::format("{} ", covariance(std::min(i, j), std::max(i, j)) * (params[i].sigma * params[j].sigma));
      }
      matrix += '\n';
      std::string limit;
      for (const Bound& bound : bounds) {
        if (bound.index == i) limit = fmt::format("{}: {}", bound.side > 0 ? "min" : "max", to_value(i, bound.value));
      }
      specs += fmt::format("  {}: {{{}}}\n", params[i].name, limit);
    }
    write_file(directory / "measurements.txt", measurements);
    write_file(directory / "covariance.txt", matrix);
    return fmt::format(
        "theory: {{emulator: {}}}\nlikelihood: {{mine: {{type: gaussian_data, measurements: measurements.txt, "
        "covariance: covariance.txt}}}}\nparams:\n{}",
        is_background_ ? "background" : "mnu", specs);
  }

  Eigen::MatrixXd draw_noise(Eigen::Index count) {
    std::normal_distribution<double> normal;
    return factor *
           Eigen::MatrixXd(Eigen::MatrixXd::NullaryExpr(data.size(), count, [&] { return normal(generator_); }));
  }

  int draw_index(int count) { return static_cast<int>(generator_() % count); }

  std::vector<Parameter> params;
  Eigen::MatrixXd factor;
  Eigen::MatrixXd covariance;
  Eigen::VectorXd data;
  std::vector<Bound> bounds;

 private:
  double draw_uniform(double lower, double upper) { return std::uniform_real_distribution(lower, upper)(generator_); }

  std::mt19937_64 generator_;
  bool is_background_;
};

/// The exact posterior for at most two bounds: quadrature over the bounded parameters, given which the rest is
/// Gaussian.
class TruncatedGaussian {
 public:
  explicit TruncatedGaussian(const RandomGaussian& problem) : problem_(problem) {
    const auto& bounds = problem.bounds;
    for (const auto& bound : bounds) indices_.push_back(bound.index);
    precision_ = problem.invert_block(indices_);
    const Eigen::Index count = bounds.empty() ? 1 : 20000;
    offsets_.resize(std::ssize(bounds), count);
    weights_ = Eigen::ArrayXd::Ones(count);
    if (bounds.empty()) return;

    // The first bounded parameter's range: where its profile is within kDepth of the minimum.
    const auto best = problem.minimize(problem.data);
    const double lowest = best.chi2[0];
    const double centre = best.points(indices_[0], 0) - problem.data[indices_[0]];
    const auto compute_excess = [&](double offset) { return make_slice(offset).min_chi2 - lowest - kDepth; };
    auto [lower, upper] = clip(0, centre - 8, centre + 8);
    for (double* end : {&lower, &upper}) {
      if (compute_excess(*end) > 0) *end = find_root(compute_excess, centre, *end, 1e-9);
    }
    for (Eigen::Index i = 0; i < count; ++i) {
      const auto position = static_cast<double>(i) + 0.5;
      const double first = offsets_(0, i) = std::lerp(lower, upper, position / static_cast<double>(count));
      const Slice slice = make_slice(first);
      if (bounds.size() == 2) {
        offsets_(1, i) = std::lerp(slice.lower, slice.upper, std::fmod(position * std::numbers::phi, 1));
      }
      const double chi2 = compute_chi2(first, offsets_(offsets_.rows() - 1, i));
      weights_[i] = (slice.upper - slice.lower) * std::exp((lowest - chi2) / 2);
    }
    weights_ /= weights_.sum();
  }

  [[nodiscard]] double compute_cdf(int index, double x) const {
    const Eigen::RowVectorXd cross = problem_.covariance(index, indices_);
    const Eigen::RowVectorXd slopes = cross * precision_;
    const double sigma = std::sqrt(std::max(1 - slopes.dot(cross), 1e-20));
    const Eigen::RowVectorXd shifts = slopes * offsets_;
    double sum = 0;
    for (Eigen::Index i = 0; i < weights_.size(); ++i) {
      sum += weights_[i] * normal_tail((problem_.data[index] + shifts[i] - x) / sigma);
    }
    return sum;
  }

 private:
  static constexpr double kDepth = 26;

  /// Of the second bounded parameter, at one value of the first.
  struct Slice {
    double lower;
    double upper;
    double min_chi2;
  };

  [[nodiscard]] double compute_chi2(double first, double second) const {
    const double own = precision_(0, 0) * first * first;
    return indices_.size() == 1 ? own : own + second * (2 * precision_(0, 1) * first + precision_(1, 1) * second);
  }

  [[nodiscard]] std::pair<double, double> clip(std::size_t bound_index, double lower, double upper) const {
    const auto& bound = problem_.bounds[bound_index];
    const double limit = bound.value - problem_.data[bound.index];
    return bound.side > 0 ? std::pair(std::max(lower, limit), std::max(upper, limit))
                          : std::pair(std::min(lower, limit), std::min(upper, limit));
  }

  [[nodiscard]] Slice make_slice(double first) const {
    if (indices_.size() == 1) return {0, 1, compute_chi2(first, 0)};
    const double mean = -precision_(0, 1) * first / precision_(1, 1);
    const double best = clip(1, mean, mean).first;
    const double half_width = std::sqrt(std::pow(best - mean, 2) + kDepth / precision_(1, 1));
    const auto [lower, upper] = clip(1, mean - half_width, mean + half_width);
    return {lower, upper, compute_chi2(first, best)};
  }

  const RandomGaussian& problem_;
  std::vector<int> indices_;
  Eigen::MatrixXd precision_;
  Eigen::MatrixXd offsets_;  ///< of the bounded parameters from their data, one column a quadrature point
  Eigen::ArrayXd weights_;
};

class RandomGaussians : public Sandbox {
 protected:
  /// Calls `check` with each seed, and then asserts the fractions of results and of pulls.
  void run_problems(int default_count, const std::function<void(std::uint64_t)>& check) {
    const auto read_variable = [](const char* name, int fallback) {
      const char* text = std::getenv(name);
      return text != nullptr ? std::stoi(text) : fallback;
    };
    const int count = read_variable("COSMOBELT_PROPERTY_PROBLEMS", default_count);
    const int first = read_variable("COSMOBELT_PROPERTY_FIRST", 1);
    for (int seed = first; seed < first + count; ++seed) {
      SCOPED_TRACE(fmt::format("seed {}", seed));
      const int previous_count = rejected_count_ + outlier_count_;
      check(seed);
      if (rejected_count_ + outlier_count_ > previous_count) {
        std::cout << fmt::format("Seed {} has a problem or an outlier:\n", seed);
        for (const char* name : {"study.yaml", "measurements.txt", "covariance.txt"}) {
          std::cout << read_file(folder / name);
        }
      }
      for (const auto& entry : fs::directory_iterator(folder)) fs::remove_all(entry);
    }
    std::cout << fmt::format(
        "{} of {} results have no problem; {} of {} values are beyond 3 errors, at most by {:.2f}\n",
        count - rejected_count_, count, outlier_count_, pull_count_, max_pull_);
    EXPECT_LE(rejected_count_, count / 20);
    EXPECT_GT(pull_count_, 0);
    EXPECT_LE(outlier_count_, pull_count_ / 100 + 1);
  }

  bool accept_result(const Json& result) {
    if (result["problems"].empty()) return true;
    ++rejected_count_;
    std::cout << result["problems"] << '\n';
    return false;
  }

  void record_pull(double difference, double error) {
    const double pull = std::abs(difference) / error;
    EXPECT_LT(pull, 5) << difference << " with an error of " << error;
    ++pull_count_;
    outlier_count_ += pull > 3 ? 1 : 0;
    max_pull_ = std::max(max_pull_, pull);
  }

  static std::string draw_interests(RandomGaussian& problem) {
    std::string text = "interest:\n";
    for (const int i : {0, 1}) text += fmt::format("  {}: {}\n", problem.params[i].name, problem.draw_scan(i));
    return text;
  }

  /// The vertices of a convex region and the middles of its edges, in sigma, but for those on a bound.
  static std::vector<std::vector<double>> list_crossings(const RandomGaussian& problem, const Json& region) {
    EXPECT_EQ(region["contours"].size(), 1U);
    const Json& contour = region["contours"].at(0);
    std::vector<std::vector<double>> points;
    for (std::size_t i = 0; i < 2 * (contour.size() - 1); ++i) {
      std::vector<double> point;
      for (const int axis : {0, 1}) {
        const double middle = (contour[i / 2][axis].get<double>() + contour[(i + 1) / 2][axis].get<double>()) / 2;
        point.push_back(problem.to_sigmas(axis, middle));
      }
      const auto is_on_bound = [&](const RandomGaussian::Bound& bound) {
        return bound.index < 2 && std::abs(point[bound.index] - bound.value) < 1e-8;
      };
      if (std::ranges::none_of(problem.bounds, is_on_bound)) points.push_back(point);
    }
    return points;
  }

 private:
  int rejected_count_ = 0;
  int pull_count_ = 0;
  int outlier_count_ = 0;
  double max_pull_ = 0;
};

TEST_F(RandomGaussians, FitErrorsAreThoseOfTheParametersOffTheirBounds) {
  run_problems(12, [&](std::uint64_t seed) {
    const RandomGaussian problem(seed, 1, 3);
    const Json result = run(run_fit, problem.write_study(folder) + "toys: 200");
    if (!accept_result(result)) return;
    const Json& fit = result["best_fit"];
    const Eigen::VectorXd best = problem.minimize(problem.data).points;
    std::vector<int> active;
    for (const auto& bound : problem.bounds) {
      if (std::abs(best[bound.index] - bound.value) < 1e-8) active.push_back(bound.index);
    }
    EXPECT_EQ(fit["active_bounds"].size(), active.size());
    for (int i = 0; i < best.size(); ++i) {
      const auto& [name, centre, sigma] = problem.params[i];
      if (std::ranges::contains(active, i)) {
        EXPECT_TRUE(std::ranges::contains(fit["active_bounds"], Json(name))) << name;
        EXPECT_FALSE(fit["errors"].contains(name)) << name;
        continue;
      }
      const Eigen::VectorXd cross = problem.covariance(active, i);
      const double expected = std::sqrt(1 - cross.dot(problem.invert_block(active) * cross));
      record_pull(fit["errors"][name].get<double>() / sigma - expected, 1e-5 * expected);
      EXPECT_NEAR(problem.to_sigmas(i, fit["params"][name]), best[i], 0.015 * expected);  // the fits' tolerance
    }
  });
}

TEST_F(RandomGaussians, WilksRegionsLieOnTheirContours) {
  run_problems(12, [&](std::uint64_t seed) {
    RandomGaussian problem(seed, 2, 3);
    const Json result = run(run_profile, problem.write_study(folder) + draw_interests(problem));
    if (!accept_result(result)) return;
    const double lowest = problem.minimize(problem.data).chi2[0];
    for (const Json& region : result["regions"]) {
      const double radius = std::sqrt(chi2_quantile(region["level"], 2));
      double largest = 0;
      for (const auto& point : list_crossings(problem, region)) {
        largest =
            std::max(largest, std::abs(std::sqrt(problem.minimize(problem.data, point).chi2[0] - lowest) - radius));
      }
      record_pull(largest, region["error_in_sigma"]);
    }
  });
}

TEST_F(RandomGaussians, NeymanRegionsLieWhereIndependentToysPutThem) {
  constexpr Eigen::Index kToyCount = 10000;
  run_problems(2, [&](std::uint64_t seed) {
    RandomGaussian problem(seed, 2, 3);
    const std::string settings = fmt::format("nodes: 30\ntoys: 5000\nseed: {}", seed);
    const Json result = run(run_neyman, problem.write_study(folder) + draw_interests(problem) + settings);
    if (!accept_result(result)) return;
    const double lowest = problem.minimize(problem.data).chi2[0];
    for (const Json& region : result["regions"]) {
      if (region["method"] != "neyman") continue;
      const auto points = list_crossings(problem, region);
      for (int i = 0; i < 3; ++i) {
        const std::vector<double>& point = points[problem.draw_index(static_cast<int>(points.size()))];
        const auto conditional = problem.minimize(problem.data, point);
        const Eigen::MatrixXd mocks = problem.draw_noise(kToyCount).colwise() + conditional.points.col(0);
        Eigen::ArrayXd radii = (problem.minimize(mocks, point).chi2 - problem.minimize(mocks).chi2).max(0).sqrt();
        std::sort(radii.begin(), radii.end());
        const double level = region["level"];
        const auto rank = std::lround(level * kToyCount);
        const auto rank_error = std::lround(std::sqrt(level * (1 - level) * kToyCount));
        const double own_error = (radii[rank + 2 * rank_error] - radii[rank - 2 * rank_error]) / 4;
        record_pull(std::sqrt(conditional.chi2[0] - lowest) - radii[rank],
                    std::hypot(region["error_in_sigma"].get<double>(), own_error));
      }
    }
  });
}

TEST_F(RandomGaussians, CredibleIntervalsEndAtTheirQuantiles) {
  run_problems(4, [&](std::uint64_t seed) {
    const RandomGaussian problem(seed, 1, 2);
    const Json result = run(run_posterior, problem.write_study(folder) + fmt::format("samples: 4000\nseed: {}", seed));
    if (!accept_result(result)) return;
    EXPECT_EQ(result["posterior"]["modes"].size(), 1U);
    const TruncatedGaussian exact(problem);
    for (int i = 0; i < problem.data.size(); ++i) {
      for (const Json& interval : result["posterior"]["params"][problem.params[i].name]["intervals"]) {
        const Json& ends = interval["pieces"][0];
        const bool has_two_tails = ends["lower_kind"] == ends["upper_kind"];
        const double tail = (1 - interval["level"].get<double>()) / (has_two_tails ? 2 : 1);
        for (const std::string side : {"lower", "upper"}) {
          if (ends[side + "_kind"] != "crossing") continue;
          const double end = problem.to_sigmas(i, ends[side]);
          const double error = ends[side + "_error"].get<double>() / problem.params[i].sigma;
          const auto compute_excess = [&](double x) {
            return exact.compute_cdf(i, x) - (side == "lower" ? tail : 1 - tail);
          };
          const double range = 20 * error;
          const bool is_bracketed = compute_excess(end - range) < 0 && compute_excess(end + range) > 0;
          SCOPED_TRACE(fmt::format("the {} end of {} in {}", side, problem.params[i].name, interval.dump()));
          record_pull(is_bracketed ? end - find_root(compute_excess, end - range, end + range, error / 20) : range,
                      error);
        }
      }
    }
  });
}

}  // namespace
}  // namespace cosmobelt::testing
