// The background and the shipped emulators against CLASS.
#include "tests/support.hpp"
#include "train/validation.hpp"

namespace cosmobelt::testing {
namespace {

Emulator shipped(const std::string& name) {
  return Emulator::load(get_source_directory() / "emulators" / name / Emulator::kFileName);
}

class ShippedEmulator : public ::testing::TestWithParam<std::string> {};

TEST_P(ShippedEmulator, BackgroundMatchesClassAtTheCorners) {
  const Emulator emulator = shipped(GetParam());
  std::vector<Axis> axes = emulator.domain;
  std::erase_if(axes, [](const Axis& a) {
    return a.param == Param::n_s || a.param == Param::tau_reio || a.param == Param::ln_A_s_damped;
  });
  for (unsigned corner = 0; corner < 1U << axes.size(); corner += axes.size() > 4 ? 3 : 1) {
    Point point;
    for (unsigned i = 0; i < axes.size(); ++i) {
      point[axes[i].param] = (corner >> i & 1U) != 0 ? axes[i].upper : axes[i].lower;
    }
    point[Param::wa] = std::min(point[Param::wa], kMaxEarlyW - point[Param::w0]);
    emulator.derive_background(point);
    if (!emulator.covers_expansion(point)) continue;
    const ClassResult exact = run_class(emulator.class_model.background_only().input(point));
    const Background background(point, emulator.class_model.neutrinos);
    for (std::size_t i = 0; i < exact.background.at("z").size(); ++i) {
      const double z = exact.background.at("z")[i];
      EXPECT_NEAR(background.hubble(z) / exact.background.at("H")[i], 1, 2e-6) << "corner " << corner << ", z " << z;
      EXPECT_NEAR(background.comoving_distance(z) / exact.background.at("D_M")[i], 1, 2e-6)
          << "corner " << corner << ", z " << z;
    }
    EXPECT_NEAR(point[Param::theta_s_100], exact.derived.at("theta_s_100"), 1.5e-5);  // a twentieth of Planck's error
    EXPECT_NEAR(point[Param::Omega_m], exact.derived.at("Omega_m"), 1e-6);
    EXPECT_NEAR(point[Param::r_d] / exact.derived.at("r_d"), 1, 1e-4);  // CLASS's own value scatters by 3e-5
  }
}

TEST_P(ShippedEmulator, SpectraMatchAFreshClassRun) {
  const Emulator emulator = shipped(GetParam());
  Point point;
  emulator.derive_background(point);
  const Spectra exact = run_class(emulator.class_model.input(point)).spectra;
  const Spectra emulated = emulated_spectra(emulator, point);
  const Spectra resampled = interpolate_nodes(sample_at_nodes(exact, emulator.nodes), emulator.nodes);
  for (int l = 2; l <= 2508; ++l) {
    const double cross = std::sqrt(exact(Spectrum::TT, l) * exact(Spectrum::EE, l));
    ASSERT_NEAR(emulated(Spectrum::TE, l), exact(Spectrum::TE, l), (l < 30 ? 0.02 : 0.002) * cross) << l;
    for (const Spectrum s : {Spectrum::TT, Spectrum::EE, Spectrum::BB, Spectrum::PP}) {
      ASSERT_NEAR(emulated(s, l) / exact(s, l), 1, l < 30 ? 0.02 : 0.005) << l;
      if (s == Spectrum::PP) continue;
      ASSERT_NEAR(resampled(s, l) / exact(s, l), 1, 3e-4) << l;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, ShippedEmulator,
                         ::testing::Values("base", "mnu", "mnu_single", "base/extended", "mnu/extended"));

using Tensors = Sandbox;

TEST_F(Tensors, MatchOneClassRunOfScalarsAndTensorsTogether) {
  const auto study = model("theory: {emulator: base}\nparams: {r: 0.4}");
  const Point point = study->point(study->space().standard());
  ClassInput input = study->emulator()->class_model.input(point);
  input.insert({{"modes", "s,t"}, {"r", "0.4"}, {"n_t", "-0.05"}, {"alpha_t", "0"}, {"l_max_tensors", "1500"}});
  const Spectra exact = run_class(input).spectra;
  const Spectra emulated = emulated_spectra(*study->emulator(), point);
  for (int l = 2; l <= 1000; ++l) {
    for (const Spectrum s : {Spectrum::TT, Spectrum::EE, Spectrum::BB}) {
      ASSERT_NEAR(emulated(s, l) / exact(s, l), 1, l < 30 ? 0.02 : 0.005) << l;
    }
  }
}

using HeldOutRuns = WithData;

TEST_F(HeldOutRuns, MeetTheAccuracyTargetAndMatchTheCards) {
  for (const std::string name : {"base", "mnu"}) {
    const auto lite = model(fmt::format("theory: {{emulator: {}}}{}", name, kLite));
    const auto runs = select_runs(TrainingSet::load(get_source_directory() / "train/sets" / (name + ".cbor")).runs,
                                  lite->emulator()->domain, true);
    const Json errors = summarise_errors(whitened_errors(*lite->emulator(), lite->likelihood(), runs));
    EXPECT_GE(runs.size(), 60U);
    EXPECT_LE(errors["median"], 1e-3);
    EXPECT_LE(errors["p95"], 5e-3);
    EXPECT_EQ(errors, Json::parse(read_file(get_source_directory() / "emulators" / name /
                                            "card.json"))["held_out"]["whole domain"]["d2"]["plik_lite"]);
  }
}

TEST_F(HeldOutRuns, OfTheExtendedEmulatorsMeetTheTargetWithinSixSigmaOfTheData) {
  for (const std::string name : {"base", "mnu"}) {
    const auto study = model(fmt::format(
        "theory: {{emulator: {}}}\nparams: {{wa: }}\nlikelihood: {{planck_2018_highl_plik.TTTEEE_lite_native: , "
        "planck_2018_lowl.TT: , planck_2018_lowl.EE: , planck_2018_lensing.native: , bao.desi_dr2: }}",
        name));
    auto runs = select_runs(TrainingSet::load(get_source_directory() / "train/sets" / (name + "_extended.cbor")).runs,
                            study->emulator()->domain, true);
    std::erase_if(runs, [](const TrainingRun& run) { return run.region != 3; });
    EXPECT_GE(runs.size(), 24U);
    EXPECT_LE(summarise_errors(whitened_errors(*study->emulator(), study->likelihood(), runs))["median"], 2e-3);
  }
}

using SurveyEmulator = Sandbox;

TEST_F(SurveyEmulator, MeetsItsTargetInCmbS4AndLiteBird) {
  const auto study = model("theory: {emulator: survey}\nlikelihood: {survey.cmb_s4: , survey.litebird: }");
  const auto runs = select_runs(TrainingSet::load(get_source_directory() / "train/sets/survey.cbor").runs,
                                study->emulator()->domain, true);
  EXPECT_GE(runs.size(), 12U);
  EXPECT_LE(summarise_errors(whitened_errors(*study->emulator(), study->likelihood(), runs))["median"], 0.02);
}

class Class : public Sandbox {
 protected:
  Class() { setenv("COSMOBELT_CACHE", (folder / "cache").c_str(), 1); }
  ClassInput input = shipped("base").class_model.background_only().input(Point());
};

TEST_F(Class, AnswersFromItsCacheAndRepairsADamagedEntry) {
  const double h = run_class(input).derived.at("h");
  EXPECT_NEAR(h, 0.6732, 2e-4);
  const fs::path entry = fs::directory_iterator(folder / "cache")->path();
  Json stored = Json::parse(read_file(entry));
  stored["derived"]["h"] = 7;
  write_file(entry, stored.dump());
  EXPECT_EQ(run_class(input).derived.at("h"), 7);
  write_file(entry, stored.dump().substr(0, 40));
  EXPECT_EQ(run_class(input).derived.at("h"), h);
}

TEST_F(Class, ReportsKeysThatItWouldIgnore) {
  input["l_linstp"] = "20";
  EXPECT_THAT([&] { run_class(input); }, ::testing::ThrowsMessage<ClassError>(::testing::HasSubstr("l_linstp")));
}

}  // namespace
}  // namespace cosmobelt::testing
