// Training emulators, and judging them with CLASS.
#include "train/train.hpp"

#include "io/draws.hpp"
#include "tests/support.hpp"
#include "theory/class_outputs.hpp"
#include "theory/network_fit.hpp"
#include "theory/neutrino_ordering.hpp"
#include "train/batch_generation.hpp"
#include "train/design.hpp"
#include "train/fit_emulator.hpp"
#include "train/generation.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;
using Train = Sandbox;
using Exact = WithData;

const fs::path kBaseSet = get_source_directory() / "train/sets/base.cbor";
const std::string kCurved = "neutrinos: {massive: 1, N_ur: 2.0328}\nstudy: study.yaml\n";

/// The deep recipe's text, for the pinned CLASS release and with `training_set` in the test's directory.
std::string read_deep_recipe_text() {
  std::string text = read_file(get_source_directory() / "train/recipes/deep.yaml");
  for (const std::string removed : {"  fork: v3_4_5\n", "../sets/"}) text.erase(text.find(removed), removed.size());
  return text;
}

/// The deep recipe with settings at which a run takes about a second.
Recipe read_fast_recipe(const fs::path& directory) {
  Recipe recipe = read_recipe(Setting::parse(read_deep_recipe_text(), directory / "deep.yaml"), directory);
  recipe.l_max = 100;
  ClassInput& settings = recipe.class_model.settings;
  settings["l_max_scalars"] = settings["delta_l_max"] = "100";
  for (const char* key : {"non_linear", "nonlinear_min_k_max", "perturbations_sampling_stepsize"}) settings.erase(key);
  return recipe;
}

TEST(Network, AFitStartedFromTheTrueHiddenLayerIsExact) {
  const Network truth{normal_draws({1, 0, 0}, 5, 4), normal_draws({2, 0, 0}, 2, 9)};
  const Eigen::MatrixXd inputs = 0.3 * normal_draws({3, 0, 0}, 3, 200).array() + 0.5;
  const Eigen::MatrixXd targets = DeviceNetwork(truth, Device::cpu)(inputs);
  NetworkFitter fitter(inputs, targets, Eigen::VectorXd::Ones(200), {.output = 0, .hidden = 0});
  fitter.start_from(truth.hidden);
  const Network fitted = fitter.network(targets);
  EXPECT_LT((fitted.hidden - truth.hidden).norm(), 1e-12);
  EXPECT_LT((fitted.output - truth.output).norm(), 1e-4);
}

TEST_F(Train, RunsOnlyWhatItsSetLacksAndStudiesUseTheResult) {
  const std::string shipped = read_file(get_source_directory() / "train/recipes/base.yaml");
  const std::string recipe = shipped.substr(0, shipped.find("training_set:")) + "runs: 100\nheld_out: 65\n";
  write("mine.yaml", recipe);
  write("mine/training_set.cbor", read_file(get_source_directory() / "train/sets/base.cbor"));
  const Outcome outcome = cli({"train", "mine.yaml", "--output", "mine"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("CLASS runs: 1 of 1\n"));
  const Json card = Json::parse(read_file(folder / "mine/card.json"));
  EXPECT_EQ(card["training_runs"], 240);  // the earlier runs are all kept
  EXPECT_EQ(card["held_out"]["whole domain"]["runs"], 65);
  EXPECT_LT(card["held_out"]["whole domain"]["relative_error"]["TT, worst l in 30-3200"]["max"], 5e-3);

  write("other.yaml", recipe);
  EXPECT_THAT(cli({"train", "other.yaml", "--output", "mine"}).err, HasSubstr("from another recipe"));
  write("mine.yaml", recipe + "class: {l_linstep: 30}");
  EXPECT_THAT(cli({"train", "mine.yaml", "--output", "mine"}).err, HasSubstr("other CLASS settings"));

  write("point.yaml", "theory: {emulator: mine}" + kFixedCosmology);
  ASSERT_EQ(cli({"evaluate", "point.yaml"}).status, 0);
  EXPECT_NEAR(summary("results/point")["params"]["sigma8"], 0.8120, 0.001);
}

TEST_F(Train, ScreensOutRunsThatTheOthersContradict) {
  TrainingSet set = TrainingSet::load(kBaseSet);
  set.runs = select_runs(set.runs, Emulator::load(shipped_emulators() / "base/emulator.cbor").domain, false);
  set.runs.resize(100);
  set.runs[17].samples.head(std::ssize(set.nodes)) *= 1.004;         // TT, by about 4 sigma
  set.runs[60].samples.segment(2 * std::ssize(set.nodes), 10) *= 2;  // the reionisation bump
  const Recipe recipe = read_recipe(Setting::load(get_source_directory() / "train/recipes/base.yaml"), folder);
  const FittedEmulator fitted = fit_emulator(recipe, set, {});
  ASSERT_EQ(fitted.outliers.size(), 2U);
  EXPECT_EQ(inputs_of(fitted.outliers[0]), inputs_of(set.runs[60].point));
  EXPECT_EQ(inputs_of(fitted.outliers[1]), inputs_of(set.runs[17].point));
}

TEST_F(Train, LearnsTheDistancesOfACurvedUniverse) {
  const Recipe recipe = read_recipe(
      Setting::parse(kCurved + "class: {Omega_k: 0}\ndomain: {Omega_k: {min: -0.015, max: 0.015}}\nruns: 60", "recipe"),
      folder);
  const Param curvature = custom_param("Omega_k");
  const Neutrinos& neutrinos = recipe.class_model.neutrinos;
  const auto exact = [&](const Point& point) { return run_class(recipe.class_model.background_only().input(point)); };
  std::vector<TrainingRun> runs;
  for (const DesignPoint& wanted : make_design(recipe)) {
    Point point = wanted.point;
    point[Param::h] =
        Background::from_theta(point, neutrinos, 1089).h() * (1 + 5 * point[curvature]);  // spares the shooting
    const ClassResult result = exact(point);
    result.derive(point, neutrinos);
    runs.push_back({point, false, 0, result.derived});
  }
  Emulator emulator{.class_model = recipe.class_model, .domain = recipe.domain};
  fit_background(runs, Eigen::VectorXd::Ones(std::ssize(runs)), emulator);
  emulator.nodes = multipole_nodes(100);
  emulator.network = {Eigen::MatrixXd(0, 8), Eigen::MatrixXd::Zero(kSpectrumCount * std::ssize(emulator.nodes) + 1, 8)};
  emulator.save(folder / Emulator::kFileName);
  emulator = Emulator::load(folder / Emulator::kFileName);

  Point point = standard_point(recipe.domain);
  point[curvature] = 0.008;
  emulator.derive_background(point);
  const ClassResult result = exact(point);
  EXPECT_NEAR(result.derived.at("theta_s_100"), point[Param::theta_s_100], 1e-4);  // a third of Planck's error
  EXPECT_NEAR(point[Param::r_d] / result.derived.at("r_d"), 1, 1e-4);
  const Background background(point, neutrinos);
  const double radius = kLightKmPerSecond / point[Param::H0] / std::sqrt(point[curvature]);
  double line_of_sight = 0;
  for (int i = 0; i < 2330; ++i) line_of_sight += 1e-3 * kLightKmPerSecond / background.hubble(1e-3 * (i + 0.5));
  EXPECT_NEAR(background.comoving_distance(2.33) / (radius * std::sinh(line_of_sight / radius)), 1, 3e-5);
  const double matter = point[Param::Omega_m];
  EXPECT_NEAR(std::pow(background.hubble(1) / point[Param::H0], 2), 1 + 7 * matter + 3 * point[curvature],
              2e-3);  // and radiation
}

TEST_F(Train, RefusesWhatItCannotDoBeforeAnyRun) {
  write("study.yaml", "theory: {emulator: base}" + kSurvey);
  const auto refused = [&](const std::string& recipe) {
    return refusal([&] { train_emulator(write("recipe.yaml", recipe), {.output = folder / "out"}); });
  };
  EXPECT_THAT(refused(kCurved + "domain: {Omega_k: {min: -0.1, max: 0.1}}"), HasSubstr("standard value under `class`"));
  EXPECT_THAT(refused(kCurved + "class: {Omega_k: 1}\ndomain: {Omega_k: {min: 0, max: 0.1}}"),
              HasSubstr("does not hold"));
  EXPECT_THAT(refused(kCurved + "class: {fork: absent}\ndomain:"), HasSubstr("./run fork absent"));
  EXPECT_THAT(refusal([&] { static_cast<void>(model("theory: {emulator: base}\nparams: {Omega_k: }")); }),
              HasSubstr("trained for it"));
  EXPECT_THAT(refusal([&] { static_cast<void>(model("theory: {emulator: base}\nparams: {n_ss: }")); }),
              HasSubstr("did you mean 'n_s'"));
}

TEST_F(Train, StoresTheGrowthOfLcdmAndTheThetaStarOfCamb) {
  const Recipe recipe = read_fast_recipe(folder);
  Point point = standard_point(recipe.domain);
  point[Param::mnu] = 0;
  point[Param::h] = 0.6732;
  TrainingSet set = open_training_set(recipe);
  add_runs(recipe, {{point, false, 0}}, 1, set);
  const TrainingRun run = TrainingSet::load(recipe.training_set).runs.at(0);
  // CAMB 2.1.0 at the same point. The tolerance is a third of Planck's error; with reionization it is off by 0.004.
  EXPECT_NEAR(run.derived.at("theta_star_100"), 1.039544, 1e-4);

  // D(a) = E(a) I(a), where I is the integral of (a E)^-3 da. It omits radiation, which is 0.1% of matter at z = 3.
  const double omega_m = run.derived.at("Omega_m");
  const auto compute_e = [&](double a) { return std::sqrt(omega_m / (a * a * a) + 1 - omega_m); };
  const auto compute_integral = [&](double a) {
    double sum = 0;
    for (int i = 0; i < 1000; ++i) {
      const double midpoint = a * (i + 0.5) / 1000;
      sum += a / 1000 * std::pow(midpoint * compute_e(midpoint), -3);
    }
    return sum;
  };
  ASSERT_EQ(run.growth.size(), 4U * kGrowthNodeCount);
  for (int node = 0; node < kGrowthNodeCount; ++node) {
    const double a = 1 / (1 + get_growth_redshift(node));
    const double e = compute_e(a);
    const double sigma8 = run.derived.at("sigma8") * e * compute_integral(a) / compute_integral(1);
    const double rate = (a / (e * compute_integral(a)) - 1.5 * omega_m) / (a * a * a * e * e);
    for (const int column : {0, 2}) {  // all matter, and baryons plus cold dark matter
      EXPECT_NEAR(run.growth[column * kGrowthNodeCount + node] / sigma8, 1, 2e-3) << "a = " << a;
      EXPECT_NEAR(run.growth[(column + 1) * kGrowthNodeCount + node] / (rate * sigma8), 1, 2e-3) << "a = " << a;
    }
  }

  set.runs[0].growth.pop_back();
  set.save(recipe.training_set);
  EXPECT_THAT(refusal([&] { TrainingSet::load(recipe.training_set); }), HasSubstr("damaged"));
  EXPECT_TRUE(TrainingSet::load(kBaseSet).runs.at(0).growth.empty());
}

TEST_F(Train, GeneratesPairedVariantsAndContinuesUnderAnotherForkName) {
  Recipe recipe = read_fast_recipe(folder);
  recipe.regions.resize(1);
  recipe.regions[0].runs = 1;
  recipe.regions[0].held_out = 0;
  recipe.variants = {{"single", {recipe.class_model.settings, {1, 2.0328}}, {0}, 1}};
  EXPECT_EQ(generate_training_sets(recipe, 1)["training_runs"], 2);
  TrainingSet set = TrainingSet::load(folder / "deep.cbor");
  const TrainingRun variant_run = TrainingSet::load(folder / "deep_single.cbor").runs.at(0);
  EXPECT_EQ(inputs_of(variant_run.point), inputs_of(set.runs.at(0).point));
  EXPECT_NE(variant_run.derived.at("sigma8"), set.runs[0].derived.at("sigma8"));

  set.class_model.settings[kForkKey] = "renamed";
  set.save(recipe.training_set);
  EXPECT_EQ(generate_training_sets(recipe, 1)["training_runs"], 2);
  set.class_version = "other sources";
  set.save(recipe.training_set);
  EXPECT_THAT(refusal([&] { generate_training_sets(recipe, 1); }), HasSubstr("other CLASS settings"));
}

TEST_F(Train, EveryPrefixOfTheDeepDesignCoversItsRegionsInProportion) {
  const Recipe recipe = read_recipe(Setting::parse(read_deep_recipe_text(), folder / "deep.yaml"), folder);
  const std::vector<DesignPoint> design = make_interleaved_design(recipe);
  std::vector<int> counts(recipe.regions.size());
  for (const DesignPoint& entry : std::span(design).first(design.size() / 4)) {
    counts[entry.region] += entry.held_out ? 0 : 1;
    for (const Param param : recipe.regions[entry.region].fixed) {
      EXPECT_EQ(entry.point[param], standard_point(recipe.domain)[param]);
    }
  }
  for (std::size_t i = 0; i < counts.size(); ++i) EXPECT_NEAR(counts[i], recipe.regions[i].runs / 4.0, 1);
  EXPECT_EQ(recipe.regions[0].fixed.size(), 6U);
  for (const RecipeVariant& variant : recipe.variants) {
    const std::vector<DesignPoint> points = select_variant_points(design, variant);
    EXPECT_EQ(std::ssize(points), variant.run_count) << variant.name;
    for (const DesignPoint& entry : points) EXPECT_NO_THROW(static_cast<void>(variant.class_model.input(entry.point)));
  }
  EXPECT_LT(open_training_set(recipe).nodes.size() * kSpectrumCount * sizeof(float), 8500U);

  const auto get_refusal = [&](const std::string& original, const std::string& replacement) {
    std::string text = read_deep_recipe_text();
    text.replace(text.find(original), original.size(), replacement);
    return refusal([&] { read_recipe(Setting::parse(text, "recipe"), folder); });
  };
  EXPECT_THAT(get_refusal("vary: [mnu]", "vary: [n_s]"), HasSubstr("beyond LCDM"));
  EXPECT_THAT(get_refusal("vary: [w0]", "vary: [wa]"), HasSubstr("is fixed here"));
  EXPECT_THAT(get_refusal("regions: [mnu joint]", "regions: [absent]"), HasSubstr("no region 'absent'"));
  EXPECT_THAT(get_refusal("fit: false", "fit: true"), HasSubstr("add `fit: false`"));
}

TEST(NeutrinoOrdering, MassesHaveTheRequestedSumAndTheMeasuredSplittings) {
  EXPECT_NEAR(get_minimum_mass_sum("normal"), 0.059, 5e-4);
  EXPECT_NEAR(get_minimum_mass_sum("inverted"), 0.099, 5e-4);
  const auto [light, middle, heavy] = compute_neutrino_masses("inverted", 0.15);
  EXPECT_NEAR(light + middle + heavy, 0.15, 1e-12);
  EXPECT_NEAR(heavy * heavy - middle * middle, 7.49e-5, 1e-12);
  EXPECT_THAT(refusal([] { compute_neutrino_masses("inverted", 0.06); }), HasSubstr("below 0.09892 eV"));

  // The density today depends on the sum alone, as long as every species is non-relativistic.
  Point point;
  point[Param::h] = 0.6732;
  point[Param::mnu] = 0.15;
  point[Param::N_eff] = 3.5;
  const auto compute_omega_m = [&](const ClassInput& settings) {
    return run_class(ClassModel{settings, {3, 0.00641}}.input(point)).derived.at("Omega_m");
  };
  EXPECT_NEAR(compute_omega_m({{kOrderingKey, "normal"}}), compute_omega_m({}), 1e-6);
}

TEST_F(Exact, TrainingForAStudyMeetsItsGoalOnNewRuns) {
  const Json card =
      train_emulator(get_source_directory() / "examples/lite_w0.yaml",
                     {.output = folder / "refined", .data = data_folder(), .threads = 2}, {.t_error = 0.04});
  EXPECT_EQ(card["study"]["met"], true);
  EXPECT_LT(card["study"]["t_error"], 0.04);
  EXPECT_LT(card["study"]["t_error_of_these_mocks"], 0.06);
  EXPECT_GT(card["study"]["t_error"], 0.005);  // CLASS's own jitter
  EXPECT_GE(card["training_runs"], 240);
}

TEST_F(Exact, TheCorrectedProfileIsThatOfGaussNewtonOnClassy) {
  const Json result =
      run(run_verify, "theory: {emulator: base}" + kLite + "interest: {h: {values: [0.66, 0.68]}}\nexact_toys: 2");
  const Json& found = result["verify"];
  // From benchmarks/exact.py.
  EXPECT_NEAR(found["best_fit"]["chi2_exact"], 582.838, 0.03);
  EXPECT_NEAR(found["tests"][0]["chi2_exact"], 585.610, 0.03);
  EXPECT_NEAR(found["tests"][1]["chi2_exact"], 585.734, 0.03);
  EXPECT_EQ(result["exact"]["runs"], 2 * 3 + 2 * 2);
  EXPECT_LT(found["toys"]["t_error"], 0.1);
  EXPECT_NEAR(found["tests"][1]["mocks_accepted"][1]["from_class"], 0.95, 0.003);
  EXPECT_GT(found["seconds"]["training"], 100 * found["seconds"]["class_run"].get<double>());
}

}  // namespace
}  // namespace cosmobelt::testing
