// Every kind of mock: its mean and covariance against the released files, and the coverage of intervals made with it.
#include <Eigen/Cholesky>

#include "inference/neyman/coverage.hpp"
#include "inference/profile.hpp"
#include "inference/toys/toy_study.hpp"
#include "io/draws.hpp"
#include "likelihood/bmodes/wishart.hpp"
#include "likelihood/dataset_file.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;

const std::string kBkp = "theory: {emulator: base}\nlikelihood: {bicep_keck_planck_2015: }" + kFixedCosmology;

struct Moments {
  Moments(int count, const std::function<Eigen::VectorXd(int)>& draw) {
    Eigen::MatrixXd sample(draw(0).size(), count);
    for (int i = 0; i < count; ++i) sample.col(i) = draw(i);
    mean = sample.rowwise().mean();
    sample.colwise() -= mean;
    covariance = sample * sample.transpose() / count;
  }

  /// The largest errors of the mean and of the covariance, in units of the expected deviations.
  [[nodiscard]] std::pair<double, double> errors(const Eigen::VectorXd& expected_mean,
                                                 const Eigen::MatrixXd& expected) const {
    const Eigen::VectorXd scale = expected.diagonal().cwiseSqrt().cwiseInverse();
    return {(scale.asDiagonal() * (mean - expected_mean)).cwiseAbs().maxCoeff(),
            (scale.asDiagonal() * (covariance - expected) * scale.asDiagonal()).cwiseAbs().maxCoeff()};
  }

  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

TEST(Wishart, HasTheMomentsOfATrueWishart) {
  constexpr int kMaps = 4;
  constexpr double kModes = 7;
  Eigen::VectorXd identity(pair_count(kMaps));
  pack(MapMatrix::Identity(kMaps, kMaps), identity.data());
  const Eigen::VectorXd variances = (1 + identity.array()) / kModes;
  const MatchedWishart wishart(kMaps, variances.asDiagonal());
  double determinant = 0;
  const Moments found(100000, [&](int i) {
    const MapMatrix y =
        wishart(variances.cwiseSqrt().cwiseProduct(normal_draws({1, std::uint64_t(i), 0}, variances.size())));
    determinant += y.llt().matrixLLT().diagonal().cwiseAbs2().prod() / 100000;
    Eigen::VectorXd packed(variances.size());
    pack(y, packed.data());
    return packed;
  });
  const auto [mean, covariance] = found.errors(identity, variances.asDiagonal());
  EXPECT_LT(mean, 0.015);
  EXPECT_LT(covariance, 0.025);
  EXPECT_NEAR(determinant, 7 * 6 * 5 * 4 / std::pow(kModes, kMaps), 0.008);
}

class Mocks : public WithData {
 protected:
  /// Of the first term's mocks about its own data.
  Moments moments(const std::string& study, int count) {
    wide = model(study);
    const Likelihood& likelihood = wide->likelihood();
    return {count, [&](int i) { return likelihood.draw(likelihood.data(), 3, i); }};
  }

  std::unique_ptr<WideModel> wide;
};

TEST_F(Mocks, OfBkpHaveTheReleasedCovariance) {
  const fs::path file = data_folder() / "cosmomc/BKPlanck/BKPlanck_detset_comb_dust.dataset";
  const Setting none;
  TermContext context;
  const auto order = DatasetFile(none, file, context).words("covmat_cl");
  const Eigen::MatrixXd fiducial = data_table("cosmomc/BKPlanck/BKPlanck_detset_comb_fiducial_dust.dat");
  std::vector<Eigen::Index> rows;
  wide = model(kBkp);
  Eigen::VectorXd truth = wide->likelihood().data();
  for (int bin = 0; bin < 5; ++bin) {
    for (const char* name :
         {"B2K_BxB2K_B", "B2K_BxP217_B", "P217_BxP217_B", "B2K_BxP353_B", "P217_BxP353_B", "P353_BxP353_B"}) {
      const auto column = std::ranges::find(order, name) - order.begin();
      truth[std::ssize(rows)] = fiducial(bin, 1 + column);
      rows.push_back(bin * std::ssize(order) + column);
    }
  }
  const Moments found(40000, [&](int i) { return wide->likelihood().draw(truth, 3, i).head(30).eval(); });
  const auto [mean, covariance] =
      found.errors(truth.head(30), data_table("cosmomc/BKPlanck/BKPlanck_detset_comb_covmat_dust.dat")(rows, rows));
  EXPECT_LT(mean, 0.025);
  EXPECT_LT(covariance, 0.06);
}

TEST_F(Mocks, ComeFromTheUsersSimulationsIfThereAreAny) {
  const fs::path release = data_folder() / "cosmomc/BKPlanck";
  const std::string fiducial = read_file(release / "BKPlanck_detset_comb_fiducial_dust.dat");
  write("sims.txt", fiducial + "\n" + read_file(release / "BKPlanck_detset_comb_cl_hat.dat"));
  const std::string study =
      "theory: {emulator: base}\nlikelihood: {bicep_keck_planck_2015: {simulations: sims.txt}}" + kFixedCosmology;
  wide = model(study);
  const Term& term = *wide->likelihood().terms()[0];
  EXPECT_TRUE(term.draw(term.about().data, {1, 0, 0}).isApprox(term.about().data, 1e-9));  // no fluctuation at all
  EXPECT_FALSE(term.draw(term.about().data, {1, 1, 0}).isApprox(term.about().data, 1e-3));
  EXPECT_THAT(refusal([&] { run(run_fit, study + "toys: 3"); }), HasSubstr("has 2 simulations for 3 toys"));
}

TEST_F(Mocks, OfTablesFollowTheirMirrorImage) {
  for (const auto& [name, file] : {std::pair("bao.sdss_dr16_bao_elg", "sdss_DR16_ELG_BAO_DVtable.txt"),
                                   std::pair("bao.sdss_dr16_baoplus_lyauto", "sdss_DR16_LYAUTO_BAO_DMDHgrid.txt")}) {
    const Moments found = moments(fmt::format("theory: {{emulator: background}}\nlikelihood: {{{}: }}", name), 100000);
    const Eigen::MatrixXd table = data_table(fmt::format("bao_data/{}", file));
    const Eigen::VectorXd weights = table.rightCols(1) / table.rightCols(1).sum();
    const Eigen::VectorXd centre = table.leftCols(table.cols() - 1).transpose() * weights;
    const Eigen::MatrixXd spread = table.leftCols(table.cols() - 1).rowwise() - centre.transpose();
    const auto [mean, covariance] =
        found.errors(2 * wide->likelihood().data() - centre, spread.transpose() * weights.asDiagonal() * spread);
    EXPECT_LT(mean, 0.015) << name;
    EXPECT_LT(covariance, 0.04) << name;
  }
}

TEST_F(Mocks, HaveDerivativesThatMatchDifferences) {
  wide = model(kBkp);
  const Likelihood& likelihood = wide->likelihood();
  const Eigen::VectorXd prediction = wide->evaluate(wide->space().standard()).prediction;
  const Eigen::MatrixXd tangents = prediction.asDiagonal() * normal_draws({2, 0, 0}, prediction.size(), 3);
  const Comparison at = likelihood.compare(likelihood.data(), prediction, tangents, true);
  for (int t = 0; t < tangents.cols(); ++t) {
    const auto moved = [&](double step) {
      return likelihood.compare(likelihood.data(), prediction + step * tangents.col(t)).residuals;
    };
    EXPECT_TRUE(at.jacobian.col(t).isApprox((moved(1e-6) - moved(-1e-6)) / 2e-6, 1e-6));
    EXPECT_NEAR(at.pull.dot(tangents.col(t)), (moved(-1e-6).squaredNorm() - moved(1e-6).squaredNorm()) / 4e-6, 1e-5);
  }
}

struct Case {
  std::string name;
  std::string study;
  int trials;
};

class EveryGenerator : public Mocks, public ::testing::WithParamInterface<Case> {};

TEST_P(EveryGenerator, ScattersAsItsLikelihoodAssumesAndGivesIntervalsThatCover) {
  wide = model(fmt::format("{}\ncoverage: {}", GetParam().study, GetParam().trials));
  const GlobalFitter fitter(*wide);
  Profile profile(fitter);
  const auto engine = make_cpu_engine(2);
  const auto toys = ToyStudy::make(fitter, {profile.hypothesis(profile.scan()[0])}, *engine, 2);
  for (const Json& row : measure_coverage(fitter, *toys, 0, toys->mean_at(toys->hypothesis(0).truth)).rows) {
    // Far from bounds, Wilks's theorem must hold too, unless the likelihood is a table with long tails.
    if (row["method"] != "neyman" && GetParam().name == "TabulatedBao") continue;
    const double level = row["level"];
    EXPECT_NEAR(row["coverage"], level, 3.5 * std::sqrt(level * (1 - level) / GetParam().trials)) << row;
  }
  if (!wide->likelihood().is_additive()) return;
  const Eigen::VectorXd truth = wide->evaluate(toys->hypothesis(0).truth).prediction;
  const auto [mean, covariance] = Moments(4000, [&](int i) {
                                    return toys->mock(0, i);
                                  }).errors(truth, Eigen::MatrixXd::Identity(truth.size(), truth.size()));
  EXPECT_LT(mean, 4.5 / std::sqrt(4000));
  EXPECT_LT(covariance, 6 / std::sqrt(4000));
}

std::string with_one_free(const std::string& likelihoods, const std::string& param, double value) {
  std::string params = kFixedCosmology;
  const auto line = params.find("  " + param);
  params.erase(line, params.find('\n', line) + 1 - line);
  return fmt::format("theory: {{emulator: base}}\nlikelihood: {{{}}}{}interest: {{{}: {{values: [{}]}}}}", likelihoods,
                     params, param, value);
}

std::string distances(const std::string& likelihoods) {
  return fmt::format("theory: {{emulator: background}}\nlikelihood: {{{}}}\ninterest: {{Omega_m: {{values: [0.31]}}}}",
                     likelihoods);
}

INSTANTIATE_TEST_SUITE_P(
    , EveryGenerator,
    ::testing::Values(
        Case{"PlikLite",
             with_one_free("planck_2018_highl_plik.TTTEEE_lite_native: , planck_2018_lowl.TT_two_bins: ", "n_s", 0.965),
             10000},
        Case{"LogNormal",
             "theory: {emulator: base}\nlikelihood: {planck_2018_lowl.TT_lognormal: , planck_2018_lowl.EE_lognormal: "
             "}\nparams: {ombh2: 0.0224, omch2: 0.12, theta_s_100: 1.0418, ns: 0.966, ln_A_s_damped: 2.936}\ninterest: "
             "{tau: {values: [0.075]}}",
             10000},
        Case{"PlanckLensing", with_one_free("planck_2018_lensing.native: ", "omega_cdm", 0.121), 10000},
        Case{"Spt", with_one_free("spt3g_2018.TTTEEE_lite: ", "theta_s_100", 1.0418), 10000},
        Case{"ActLensing", with_one_free("act_dr6.lensing_only: ", "omega_cdm", 0.121), 10000},
        Case{"GaussianBao", distances("bao.desi_dr2: , bao.sixdf_2011_bao: "), 10000},
        Case{"Supernovae", distances("sn.union3: "), 10000},
        Case{"TabulatedBao",
             distances("bao.sdss_dr7_mgs: , bao.sdss_dr16_baoplus_lyauto: , bao.sdss_dr16_baoplus_lyxqso: "), 1000},
        Case{"FullSky", with_one_free("survey.litebird: {l_max: 200}", "n_s", 0.965), 1000},
        Case{"ForecastBao", distances("survey.desi: "), 10000},
        Case{"HamimecheLewis", kBkp + "interest: {r: {values: [0.25]}}", 600}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace cosmobelt::testing
