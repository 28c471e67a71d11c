// The kernels against published vectors, finite differences, enumeration and each other.
#include <Eigen/Cholesky>

#include "inference/neyman/distribution.hpp"
#include "inference/profile.hpp"
#include "inference/toys/audit.hpp"
#include "inference/toys/fused_toys.hpp"
#include "kernels/bounded_step.hpp"
#include "kernels/random.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using kernel::kMaxParams;

TEST(Random, MatchesPhiloxKnownAnswer) {
  double uniform[4];
  kernel::draw_uniforms({0, 0, 0}, 0, uniform);
  const std::array<std::uint32_t, 4> published = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c,
                                                  0x9b00dbd8};  // Random123's test vector
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(uniform[i], published[i] / 0x1p32, 2e-7);
}

TEST(Random, NormalsAreIndependentWithGaussianTails) {
  constexpr int kToys = 200000;
  Eigen::MatrixXd z(7, kToys);
  for (int toy = 0; toy < kToys; ++toy) {
    kernel::draw_normals({5, static_cast<std::uint64_t>(toy), 0}, 7, z.col(toy).data());
  }
  const double error = 1 / std::sqrt(kToys);
  EXPECT_LT(z.rowwise().mean().cwiseAbs().maxCoeff(), 4 * error);
  EXPECT_LT((z * z.transpose() / kToys - Eigen::MatrixXd::Identity(7, 7)).cwiseAbs().maxCoeff(), 6 * error);
  const double expected = 0.0026998 * 7 * kToys;
  EXPECT_NEAR((z.array().abs() > 3).count(), expected, 4 * std::sqrt(expected));
}

TEST(Network, ExpansionOfTheAmplitudeIsAccurate) {
  for (int i = -40; i <= 40; ++i) {
    EXPECT_NEAR(kernel::small_expm1(i / 100.0), std::expm1(i / 100.0), 3e-7 * std::abs(i / 100.0));
  }
}

/// The best of all 27 ways to hold three coordinates at their limits.
double best_gain_by_enumeration(const Eigen::Matrix3d& fisher, const Eigen::Vector3d& force, const Eigen::Vector3d& y) {
  double best = 0;
  for (int pattern = 0; pattern < 27; ++pattern) {
    Eigen::Vector3d move = Eigen::Vector3d::Zero();
    std::vector<int> open;
    for (int p = 0, code = pattern; p < 3; ++p, code /= 3) {
      if (code % 3 == 1) open.push_back(p);
      if (code % 3 != 1) move[p] = code % 3 - 1 - y[p];
    }
    const Eigen::VectorXd rest = (force - fisher * move)(open);
    move(open) = Eigen::VectorXd(Eigen::MatrixXd(fisher(open, open)).llt().solve(rest));
    if ((y + move).cwiseAbs().maxCoeff() <= 1 + 1e-12) {
      best = std::max(best, 2 * force.dot(move) - move.dot(fisher * move));
    }
  }
  return best;
}

TEST(BoundedStep, SolvesTheBoxConstrainedQuadratic) {
  const kernel::Model model{.pivot = -1};
  const kernel::Region region{.lower = {-1, -1, -1}, .upper = {1, 1, 1}};
  int settled = 0;
  for (std::uint64_t trial = 0; trial < 2000; ++trial) {
    Eigen::Matrix<double, 3, 6> random;
    kernel::draw_normals({1, trial, 0}, 18, random.data());
    const Eigen::Matrix3d fisher =
        random.leftCols(4) * random.leftCols(4).transpose() + 0.01 * Eigen::Matrix3d::Identity();
    const Eigen::Vector3d force = 3 * random.col(4);
    const Eigen::Vector3d y = random.col(5).cwiseMax(-1).cwiseMin(1);
    kernel::Expansion<double, 3> at{};
    for (int p = 0; p < 3; ++p) {
      at.y[p] = y[p];
      at.descent[p] = force[p];
      for (int c = 0; c <= p; ++c) at.fisher[kernel::packed(p, c)] = fisher(p, c);
    }
    const auto step = kernel::bounded_step(model, region, at, at.descent, 0.0);
    const Eigen::Vector3d move = Eigen::Vector3d(step.y) - y;
    EXPECT_LE(Eigen::Vector3d(step.y).cwiseAbs().maxCoeff(), 1);
    if (!step.settled) continue;
    ++settled;
    EXPECT_NEAR(2 * force.dot(move) - move.dot(fisher * move), best_gain_by_enumeration(fisher, force, y), 1e-6);
  }
  EXPECT_GT(settled, 1960);
}

/// A study compiled at three scan points.
class Compiled : public Sandbox {
 protected:
  void compile(const std::string& study) {
    wide = model(study);
    fitter.emplace(*wide);
    Profile profile(*fitter);
    std::vector<Hypothesis> hypotheses;
    for (const double value : profile.scan()) hypotheses.push_back(profile.hypothesis(value));
    toys = std::make_unique<FusedToys>(*fitter, hypotheses, *engine, 2, fs::path());
  }

  void compile_mnu() {
    compile("theory: {emulator: mnu}" + kSurvey + "  mnu: {max: 1.2}\ninterest: {mnu: {values: [0, 0.05, 0.3]}}");
  }

  std::vector<kernel::ToyResult> results(ToyEngine& with, std::uint64_t first, std::size_t count,
                                         kernel::Minimizer minimizer = kernel::Minimizer::lm) {
    std::vector<kernel::ToyResult> found(count);
    kernel::ToyJob job = toys->job(1);
    job.minimizer = minimizer;
    with.run(toys->compiled().view, job, first, found, {});
    return found;
  }

  static int count_differences(const std::vector<kernel::ToyResult>& a, const std::vector<kernel::ToyResult>& b,
                               float tolerance) {
    int count = 0;
    for (std::size_t i = 0; i < a.size(); ++i) count += std::abs(a[i].t - b[i].t) <= tolerance ? 0 : 1;
    return count;
  }

  std::unique_ptr<ToyEngine> engine = make_cpu_engine(2);
  std::unique_ptr<WideModel> wide;
  std::optional<GlobalFitter> fitter;
  std::unique_ptr<FusedToys> toys;
};

TEST_F(Compiled, TangentsMatchFiniteDifferences) {
  compile("theory: {emulator: base}" + kSurvey +
          "  w0: {min: -2, max: -0.5}\ninterest: {h: {values: [0.6, 0.7, 0.8]}}");
  const CompiledModel& compiled = toys->compiled();
  const Eigen::VectorXd y = 0.9 * toys->hypothesis(1).truth;
  const Eigen::VectorXd data = replay_mock(compiled, toys->job(1), 0);
  const Linearisation expected = linearise(compiled.objective(), y);
  kernel::Expansion<double, kMaxParams> at{};
  double padded[kernel::kMaxRows] = {};
  std::ranges::copy(y, at.y);
  std::ranges::copy(data, padded);
  kernel::expand(compiled.view, padded, at);
  const Eigen::MatrixXd fisher = expected.jacobian.transpose() * expected.jacobian;
  const Eigen::VectorXd descent = expected.jacobian.transpose() * (data - expected.prediction);
  EXPECT_NEAR(at.chi2, (data - expected.prediction).squaredNorm(), 1e-9);
  for (int p = 0; p < y.size(); ++p) {
    EXPECT_NEAR(at.descent[p], descent[p], 1e-4);
    EXPECT_NEAR(at.derived_gradient[p] * compiled.derived_unit, expected.derived_gradient[p], 1e-7);
    for (int c = 0; c <= p; ++c) EXPECT_NEAR(at.fisher[kernel::packed(p, c)], fisher(p, c), 1e-6 * fisher.norm());
  }
}

TEST_F(Compiled, ToysDoNotDependOnThreadsOrBatches) {
  compile_mnu();
  const auto whole = results(*engine, 0, 3000);
  const auto serial = make_cpu_engine(1);
  const auto part = results(*serial, 1237, 1001);
  EXPECT_EQ(std::memcmp(part.data(), &whole[1237], part.size() * sizeof(part[0])), 0);
}

TEST_F(Compiled, CountingInPlaceEqualsCountingTheResults) {
  compile_mnu();
  std::vector<kernel::ToyResult> found = results(*engine, 77, 5000);
  const std::array statistics = {Statistic{0, 2}, Statistic{0, 0, Statistic::Kind::estimate, -1, 0}};
  const Counted counted = toys->count(1, {77, 5077}, statistics);
  const auto expected = std::make_unique<std::array<PointCounts, 2>>();
  for (const int s : {0, 1}) expected->at(s).add(77, found, statistics.at(s));
  EXPECT_EQ(std::memcmp(counted.counts.data(), expected->data(), sizeof(*expected)), 0);

  found[0].flags = found[9].flags = kernel::kFailed;
  Counted with_failures{std::vector<PointCounts>(2)};
  with_failures.add(statistics, 77, found);
  ASSERT_EQ(with_failures.failed.size(), 2U);
  EXPECT_EQ(with_failures.failed[1].index, 86U);
  EXPECT_EQ(total_histogram(with_failures.counts[0]).sum(), 4998);
}

TEST_F(Compiled, EveryBackendAgreesToRounding) {
  compile_mnu();
  const auto expected = results(*engine, 0, 5000);
  for (const CpuKernels* build : available_kernels()) {
    EXPECT_LE(count_differences(results(*make_cpu_engine(2, *build), 0, 5000), expected, 0.002F), 5) << build->name;
  }
}

TEST_F(Compiled, GpuAgreesWithCpu) {
  const auto gpu = make_cuda_engine().engine;
  if (!gpu) GTEST_SKIP() << "no GPU";
  compile_mnu();
  EXPECT_LE(count_differences(results(*gpu, 0, 100000), results(*engine, 0, 100000), 0.002F), 100);
}

TEST_F(Compiled, AnnealingAloneMatchesDescent) {
  compile_mnu();
  EXPECT_LE(count_differences(results(*engine, 0, 2000, kernel::Minimizer::anneal), results(*engine, 0, 2000), 0.02F),
            20);
}

TEST_F(Compiled, ReplayedToysGiveTheSameTOnTheWideModel) {
  compile_mnu();
  const Hypothesis& hypothesis = toys->hypothesis(1);
  const auto found = results(*engine, 0, 24);
  double total_chi2 = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Eigen::VectorXd noise = replay_noise(toys->compiled().basis, toys->job(1), i);
    const Eigen::VectorXd mock = wide->evaluate(hypothesis.truth).prediction + noise;
    const double t = fitter->fit(mock, hypothesis.conditional, hypothesis.truth).chi2 -
                     fitter->fit(mock, hypothesis.free, hypothesis.truth).chi2;
    EXPECT_NEAR(found[i].t, t, 0.04);  // 2 |d| for each of two fits, at the compile tolerance
    total_chi2 += noise.squaredNorm();
  }
  const auto dof = static_cast<double>(found.size() * wide->likelihood().data().size());
  EXPECT_NEAR(total_chi2, dof, 4 * std::sqrt(2 * dof));
}

TEST_F(Compiled, AuditCatchesFitsThatMissTheSecondMinimum) {
  compile_mnu();
  EXPECT_TRUE(audit_toys(*toys, 100000, 1024).passed);
  for (std::size_t point = 0; point < toys->size(); ++point) {  // leave only the start at mnu = 0
    const_cast<kernel::ToyJob&>(toys->job(point)).free.n_scouts = 1;
  }
  EXPECT_FALSE(audit_toys(*toys, 100000, 1024).passed);
}

TEST_F(Compiled, DescentConvergesBesideABoundOnH) {
  compile("theory: {emulator: base}" + kSurvey +
          "  w0: {min: -2.4, max: -0.4}\n  h: {min: 0.4, max: 1}\ninterest: {w0: {values: [-2.3, -2, -1]}}");
  const auto found = results(*engine, 0, 5000);
  EXPECT_LE(std::ranges::count_if(found, [](const auto& toy) { return (toy.flags & kernel::kRescued) != 0; }), 2);
}

TEST_F(WithData, ToysFindTheShallowDipBesideZeroMass) {
  const Json summary = run(run_diagnose, R"(
theory: {emulator: mnu}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
  planck_2018_lowl.TT_lognormal:
  planck_2018_lowl.EE_lognormal:
  planckpr4lensing.PlanckPR4Lensing:
  sn.union3:
  bao.sdss_dr12_lrg_bao_dmdh:
  bao.sdss_dr16_lrg_bao_dmdh:
params: {mnu: {max: 1}}
interest: {N_eff: }
toys: 4000
coverage: 0
audit: 3000
)");
  EXPECT_LE(summary["audit"]["over_0.01"], 3);
}

}  // namespace
}  // namespace cosmobelt::testing
