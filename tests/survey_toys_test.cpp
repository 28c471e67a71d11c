// A survey's toys in the fused kernel, against exact Wishart draws that are fitted on the wide model.
#include <boost/math/special_functions/gamma.hpp>

#include "inference/toys/audit.hpp"
#include "inference/toys/fused_toys.hpp"
#include "inference/toys/wide_toys.hpp"
#include "inference/truth.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

class SurveyToys : public Sandbox {
 protected:
  /// Toys at each value, tested at the first.
  void compile(const std::string& study, Param param, const std::vector<double>& values) {
    wide = model("theory: {emulator: base}\n" + study);
    Truth truth(fitter.emplace(*wide), wide->true_coordinates({}), param);
    for (const double value : values) {
      hypotheses.push_back(tested_at(wide->space(), truth.asimov.hypothesis(value), param, values[0]));
    }
    fused.emplace(*fitter, hypotheses, *engine, 2, "");
    ASSERT_EQ(fused->problem(), std::nullopt);
  }

  /// The Kolmogorov-Smirnov distance between the two paths' t, in units of its 0.1% point.
  [[nodiscard]] double distance_between_paths(std::size_t point, std::size_t count) const {
    const auto sorted = [&](const ToyStudy& toys, std::size_t size) {
      std::vector<kernel::ToyResult> results(size);
      toys.run(point, 0, results, {});
      std::vector<float> t(size);
      std::ranges::transform(results, t.begin(), &kernel::ToyResult::t);
      std::ranges::sort(t);
      return t;
    };
    const auto share = [](const std::vector<float>& t, float below) {
      return static_cast<double>(std::ranges::lower_bound(t, below) - t.begin()) / static_cast<double>(t.size());
    };
    const std::vector<float> exact = sorted(WideToys(*wide, hypotheses, 2), count);
    const std::vector<float> fast = sorted(*fused, 20 * count);
    double distance = 0;
    for (const float t : exact) {
      distance = std::max(distance, std::abs(share(exact, t + 0.002F) - share(fast, t + 0.002F)));
    }
    return distance * std::sqrt(static_cast<double>(count)) / 2;
  }

  std::unique_ptr<ToyEngine> engine = make_cpu_engine(2);
  std::unique_ptr<WideModel> wide;
  std::optional<GlobalFitter> fitter;
  std::vector<Hypothesis> hypotheses;
  std::optional<FusedToys> fused;
};

TEST_F(SurveyToys, OfBModesFollowTheExactOnesFarFromTheBound) {
  compile("likelihood: {survey.litebird: {fields: B}}" + kFixedCosmology + "interest: {r: }", Param::r, {0, 0.004});
  EXPECT_LT(distance_between_paths(0, 20000), 1);
  EXPECT_LT(distance_between_paths(1, 20000), 1);
  EXPECT_TRUE(audit_toys(*fused, 100000, 256).passed);

  // The first bin, l = 2 and 3, has 8.4 modes.
  const kernel::SkyNoise& sky = fused->job(1).sky;
  ASSERT_EQ(sky.count, 48);
  for (const double normal : {-4.0, -1.0, 0.0, 2.0, 4.0}) {
    double root = 0;
    for (int n = 0; n < kernel::kQuantileTerms; ++n) root += sky.quantile[0][n] * std::pow(normal, n);
    EXPECT_NEAR(root, std::cbrt(boost::math::gamma_p_inv(4.2, std::erfc(-normal / std::numbers::sqrt2) / 2) / 4.2),
                1e-4);
  }
}

TEST_F(SurveyToys, OfTAndEFollowTheExactOnesAndReplayWithTheirCovariance) {
  compile(
      "likelihood: {survey.litebird: {fields: [T, E], l_max: 300}}\ninterest: {tau: }\n"
      "params: {ombh2: 0.022383, omch2: 0.12011, theta_s_100: 1.041783, ns: 0.96605}",
      Param::tau_reio, {0.0543, 0.06});
  EXPECT_LT(distance_between_paths(0, 8000), 1);
  EXPECT_LT(distance_between_paths(1, 8000), 1);

  constexpr int kMocks = 4000;
  const Eigen::VectorXd truth = wide->evaluate(hypotheses[1].truth).prediction;
  Eigen::MatrixXd mocks(truth.size(), kMocks);
  for (int i = 0; i < kMocks; ++i) mocks.col(i) = fused->mock(1, i) - truth;
  const Eigen::MatrixXd whitened = wide->whiten(truth, mocks);
  EXPECT_LT(whitened.rowwise().mean().cwiseAbs().maxCoeff(), 4.5 / std::sqrt(kMocks));
  const Eigen::MatrixXd covariance = blas_product(whitened, whitened.transpose()) / kMocks;
  EXPECT_LT((covariance - Eigen::MatrixXd::Identity(truth.size(), truth.size())).cwiseAbs().maxCoeff(),
            7 / std::sqrt(kMocks));
}

}  // namespace
}  // namespace cosmobelt::testing
