// Numbers that a coarse scan, a small ensemble, invalid toys or a bound would falsify are right, or are not quotable.
#include "inference/gaussian.hpp"
#include "inference/toys/audit.hpp"
#include "inference/toys/tally.hpp"
#include "report/report.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;

class Resolution : public Sandbox {
 protected:
  /// Omega_m >= 0.4, measured with an error of 0.01 at `measured` sigma from that bound.
  static std::string make_study(double measured, const std::string& scan, const std::string& keys) {
    return fmt::format(
        "theory: {{emulator: background}}\nparams: {{Omega_m: {{min: 0.4, measured: {}, sigma: 0.01}}}}\n"
        "interest: {{Omega_m: {}}}\n{}\n",
        0.4 + 0.01 * measured, scan, keys);
  }

  /// `expected` is in sigma from the bound. The quoted error must cover it, and be small.
  static void expect_endpoint(const Json& found, const std::string& side, double expected) {
    const double error = found[side + "_error"].get<double>() / 0.01;
    EXPECT_EQ(found[side + "_kind"], "crossing");
    EXPECT_NEAR((found[side].get<double>() - 0.4) / 0.01, expected, 3.5 * error) << found;
    EXPECT_LT(error, 0.04);
  }

  static double get_cls_limit(double measured) { return measured + normal_score(0.05 * normal_tail(-measured)); }

  /// Runs a command twice on one directory. In between, 3% of the toys of some statistics become failures.
  Json run_with_failures(Json (*command)(const fs::path&, const Options&), const std::string& study,
                         const std::string& tally_name, std::size_t first, std::size_t end) {
    const Options options{.output = folder / "result"};
    const fs::path file = write("study.yaml", study);
    EXPECT_EQ(command(file, options)["problems"], Json::array());
    Tally tally = Tally::load(options.output / tally_name);
    for (std::size_t i = first; i < end; ++i) {
      for (PointCounts::Block& block : tally.points.at(i).blocks) {
        for (int failures = 0; failures < 10; ++failures) {
          --*std::ranges::find_if(block.histogram, [](std::uint32_t count) { return count > 0; });
          for (std::uint32_t* count : {&block.histogram.back(), &block.exceeding, &block.failed}) ++*count;
        }
      }
    }
    tally.save(options.output / tally_name);
    return command(file, options);
  }
};

TEST_F(Resolution, ClsIsRightWhereNoPlainToyReachesTheData) {
  for (const double measured : {-3.2, -4.5, -7.0}) {
    const Json result = run(run_neyman, make_study(measured, "", "levels: 0.95"));
    EXPECT_EQ(result["problems"], Json::array());
    expect_endpoint(piece(result, "cls", 0.95), "upper", get_cls_limit(measured));
    for (const Json& row : result["belt"]) EXPECT_TRUE(row["cls_error"] > 0 || row["at"]["Omega_m"] == 0.4) << row;
  }
}

TEST_F(Resolution, ACoarseScanGetsThePointsThatEveryMethodNeeds) {
  const std::string keys = "levels: 0.95\nmethods: [central, upper, likelihood_ratio]";
  const Json on_bound = run(run_neyman, make_study(-0.7, "{min: 0.4, max: 0.85, points: 4}", keys));
  EXPECT_EQ(on_bound["problems"], Json::array());
  EXPECT_EQ(on_bound["belt"].size(), 4U);
  expect_endpoint(piece(on_bound, "cls", 0.95), "upper", get_cls_limit(-0.7));
  expect_endpoint(piece(on_bound, "central", 0.95), "upper", 1.960);  // all estimates on the bound are one outcome
  for (int sigmas = -2; sigmas <= 2; ++sigmas) {
    const Json& band = on_bound["expected_limits"][0];
    EXPECT_NEAR(band["limits"][sigmas + 2], 0.4 + 0.01 * get_cls_limit(sigmas),
                3.5 * band["errors"][sigmas + 2].get<double>());
  }

  const Json between = run(run_neyman, make_study(22, "{min: 0.4, max: 0.85, points: 4}", keys));
  EXPECT_EQ(between["problems"], Json::array());
  for (const char* method : {"neyman", "central", "likelihood_ratio"}) {
    expect_endpoint(piece(between, method, 0.95), "lower", 22 - 1.960);
    expect_endpoint(piece(between, method, 0.95), "upper", 22 + 1.960);
  }
  expect_endpoint(piece(between, "upper", 0.95), "upper", 22 + 1.645);
}

TEST_F(Resolution, ExpectedLimitsIgnoreAPointThatCannotBeToldFromTheBound) {
  const Json result =
      run(run_neyman, make_study(-1, "{values: [0.4, 0.4000001, 0.40001, 0.405, 0.41, 0.417]}", "levels: 0.95"));
  const Json& band = result["expected_limits"][0];
  EXPECT_EQ(band["kinds"], Json::array({"crossing", "crossing", "scan_limit", "scan_limit", "scan_limit"}));
  EXPECT_NEAR(band["limits"][1], 0.4 + 0.01 * get_cls_limit(-1), 3.5 * band["errors"][1].get<double>());
}

TEST_F(Resolution, FailedBackgroundToysMakeClsUnquotable) {
  const Json result = run_with_failures(
      run_neyman, make_study(-1.8, "{min: 0.4, max: 0.42, points: 9}", "levels: 0.95"), "tally.cbor", 18, 27);
  EXPECT_THAT(result["problems"].dump(), HasSubstr("on the bound 640 of 20000 toys failed"));
  EXPECT_EQ(result["belt"][4]["background_failed"], 640);
}

TEST_F(Resolution, FailedToysAreNoDiscoveries) {
  const Json result =
      run_with_failures(run_forecast, make_study(0, "", "truth: {Omega_m: 0.4}\nnull_point: {Omega_m: 0.4}"),
                        "forecast/tally.cbor", 15, 22);
  EXPECT_THAT(result["problems"].dump(), HasSubstr("the discovery toys at Omega_m"));
  EXPECT_LT(result["forecast"]["discovery"]["chances"][0]["5_sigma"]["toys"], 0.001);
}

TEST_F(Resolution, BergerBoosReachesCls) {
  const Json result =
      run(run_neyman, make_study(-1, "{values: [0.4, 0.41, 0.42]}", "generate_at: berger_boos\ntoys: 400000"));
  const Json& row = result["belt"][2];
  EXPECT_NEAR(row["cls"], (normal_tail(3) + 0.001) / (normal_tail(1) + 0.001), 3.5 * row["cls_error"].get<double>());
}

TEST_F(Resolution, ABeltMadeAtTheTruthCoversThereExactly) {
  write("values.txt", "0 0.31 Omega_m\n0 100.9 h_rd");
  write("covariance.txt", "1e-4 0.0096\n0.0096 1");
  const Json result = run(run_neyman, R"(
theory: {emulator: background}
likelihood: {mine: {type: gaussian_data, measurements: values.txt, covariance: covariance.txt}}
params: {h_rd: {min: 100}}
truth: {Omega_m: 0.3, h_rd: 100.3}
interest: {Omega_m: {values: [0.3, 0.31]}}
generate_at: truth
levels: 0.68
coverage: 30000
)");
  const Json& row = result["belt"][0]["coverage"][2];
  ASSERT_EQ(row["method"], "neyman");
  EXPECT_NEAR(row["coverage"], 0.68, 3.5 * row["error"].get<double>());
}

TEST_F(Resolution, WilksDoesNotHoldOnABoundAtAnyLevelOrNumberOfToys) {
  for (const char* keys : {"levels: 0.998", "levels: 0.95\ntoys: 100"}) {
    const Json result =
        run(run_diagnose, make_study(0, "", std::string("truth: {Omega_m: 0.4}\ncoverage: 0\n") + keys));
    EXPECT_EQ(result["verdict"], "boundary_corrected") << keys;
  }
  const Json extreme = run(run_diagnose, make_study(0, "", "truth: {Omega_m: 0.5}\ncoverage: 0\nlevels: 0.9999994"));
  EXPECT_THAT(extreme["problems"].dump(), HasSubstr("too few for a verdict"));
}

TEST_F(Resolution, TheAuditGrowsUntilItsBoundIsWithinTheLimit) {
  const Json audit = run(run_neyman, make_study(1, "", "audit: 16"))["audit"];
  ASSERT_EQ(audit["over_0.01"], 0);
  EXPECT_NEAR(audit["rate_upper_bound"], -std::log(0.05) / audit["toys"].get<double>(), 1e-12);
  EXPECT_LE(audit["rate_upper_bound"], 1e-3);
}

TEST_F(Resolution, ActiveBoundsOfOtherParametersAreShownAtEachEnd) {
  write("values.txt", "0 0.3 Omega_m\n0 100 h_rd");
  write("covariance.txt", "1e-4 0.009\n0.009 1");
  const Json result = run(run_profile, R"(
theory: {emulator: background}
likelihood: {mine: {type: gaussian_data, measurements: values.txt, covariance: covariance.txt}}
params: {h_rd: {max: 100.5}}
interest: {Omega_m: }
)");
  const Json found = piece(result, "graphical", 0.95);
  EXPECT_EQ(found["lower_active_bounds"], Json::array());
  EXPECT_EQ(found["upper_active_bounds"], Json::array({"h_rd"}));
  EXPECT_THAT(format_summary(result), HasSubstr("(on a bound of h_rd)"));
}

TEST_F(Resolution, AnUnusableGpuIsRefusedWithItsCause) {
  const CudaEngineOrError cuda = make_cuda_engine();
  if (cuda.engine) GTEST_SKIP() << "the GPU is usable";
  EXPECT_FALSE(cuda.error.empty());
  EXPECT_THAT(refusal([&] { run(run_profile, make_study(1, "", ""), {.device = DeviceChoice::cuda}); }),
              HasSubstr(cuda.error));
}

TEST_F(Resolution, ADerivedConstraintNeverMovesATestedParameter) {
  const std::string study = "theory: {emulator: base}" + kSurvey;
  for (const char* keys : {"  Omega_m: 0.32\ninterest: {omega_cdm: }", "  h: {max: 0.8}\ninterest: {theta_s_100: }",
                           "interest: {sigma8: , logA: }"}) {
    EXPECT_THAT(refusal([&] { run(run_profile, study + keys); }), HasSubstr("which the study scans or tests")) << keys;
  }
  EXPECT_THAT(refusal([&] { run(run_significance, study + "null_point: {omega_cdm: 0.11, Omega_m: 0.32}"); }),
              HasSubstr("which the study scans or tests"));
}

// With theta_s_100 on its bound, the profile in H0 must be that of omega_cdm with theta_s_100 fixed there.
TEST_F(Resolution, OtherParametersMeetADerivedValueOnceThePivotIsOnItsBound) {
  const std::string study =
      "theory: {emulator: base}\nparams: {omega_b: 0.0224, n_s: 0.965, logA: 3.045, tau: 0.054, omega_cdm: "
      "{measured: 0.12, sigma: 0.002}, theta_s_100: ";
  const Json result = run(run_profile, study +
                                           "{min: 1.0417, max: 1.0418, measured: 1.04175, sigma: 0.01}}\n"
                                           "interest: {H0: {values: [65.5, 67, 69]}}");
  EXPECT_EQ(result["problems"], Json::array());
  for (const auto& [index, bound] : {std::pair(0, 1.0417), std::pair(2, 1.0418)}) {
    const Json& row = result["profile"][index];
    EXPECT_DOUBLE_EQ(row["params"]["theta_s_100"], bound);
    EXPECT_NEAR(row["params"]["H0"], row["at"]["H0"], 1e-4);
    EXPECT_NEAR(row["t"], std::pow((row["params"]["omega_cdm"].get<double>() - 0.12) / 0.002, 2), 1e-3);
  }
}

/// Toys of which a refit changes one in `period`.
class DefectiveToys : public ToyStudy {
 public:
  DefectiveToys(const WideModel& model, std::uint64_t period) : ToyStudy(model, {Hypothesis{}}, 1), period_(period) {}

  [[nodiscard]] std::vector<double> refit(std::size_t, std::uint64_t first, std::size_t count) const override {
    std::vector<double> t(count);
    for (std::size_t k = 0; k < count; ++k) t[k] = (first + k) % period_ == 0 ? 0.3 : 0;
    return t;
  }
  [[nodiscard]] bool is_fused() const override { return true; }

  // The audit needs nothing of these but results with t = 0.
  void run(std::size_t, std::uint64_t, std::span<kernel::ToyResult>, std::span<kernel::ToyPoints>) const override {}
  void run_about(std::size_t, const Eigen::VectorXd&, bool, std::uint64_t, std::span<kernel::ToyResult>,
                 std::span<kernel::ToyPoints>) const override {}
  [[nodiscard]] std::unique_ptr<ToyStudy> with(std::vector<Hypothesis>) const override { return nullptr; }
  [[nodiscard]] Eigen::VectorXd mean_at(const Eigen::VectorXd& y) const override { return y; }
  [[nodiscard]] Eigen::VectorXd mean_of(const Eigen::VectorXd& prediction) const override { return prediction; }
  [[nodiscard]] Eigen::VectorXd mock(std::size_t, std::uint64_t) const override { return {}; }
  [[nodiscard]] std::uint64_t batch_size() const override { return 1; }

 private:
  std::uint64_t period_;
};

TEST_F(Resolution, TheAuditsVerdictDoesNotDependOnTheSeed) {
  for (int seed = 0; seed < 30; ++seed) {
    const auto wide = model(make_study(0, "", fmt::format("seed: {}", seed)));
    EXPECT_FALSE(audit_toys(DefectiveToys(*wide, 251), 1'000'000, 512).passed) << seed;  // 4 times the limit
    EXPECT_TRUE(audit_toys(DefectiveToys(*wide, 5003), 1'000'000, 512).passed) << seed;  // a fifth of it
  }
}

using ResolutionWithData = WithData;

// Scouts that ignore the bound on wa, or the narrow minimum between two of them, miss it in 0.6% of these toys.
TEST_F(ResolutionWithData, ToysFindMinimaOnTheBoundOfANuisance) {
  const Json result = run(run_neyman, R"(
theory: {emulator: background}
likelihood: {bao.desi_dr2: }
params: {wa: {min: -3, max: 2}, w0: {min: -3, max: 1}, Omega_m: {min: 0.08, max: 0.9}}
interest: {w0: {min: -1.2, max: 0.2, points: 6}}
)",
                          {.toys = 4000});
  EXPECT_EQ(result["problems"], Json::array());
}

}  // namespace
}  // namespace cosmobelt::testing
