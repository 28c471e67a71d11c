// The program as users run it: exit statuses, result folders, shards and kills.
#include <csignal>
#include <highfive/highfive.hpp>

#include "inference/toys/tally.hpp"
#include "io/text.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;

const std::string kStudy = "theory: {emulator: base}\nexact_checks: 0" + kSurvey;
const std::string kBelt = kStudy + "interest: {h: {min: 0.65, max: 0.70, points: 6}}\ntoys: 3001\n";
const std::string kPoint = kStudy + "  omega_b: 0.022383\n  omega_cdm: 0.12011\n  logA: 3.0448\n  n_s: 0.96605\n";

using Cli = Sandbox;

TEST_F(Cli, BadInputGetsStatusTwoAndOneMessageAndLeavesNothing) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"neyman", kBelt + "sead: 3", "study.yaml:10: sead: unknown key; did you mean 'seed'?"},
      {"neyman", kBelt + "toys: 5", "toys: is given twice"},
      {"neyman", kBelt + "levels: [68, 95]", "write 95% as 0.95"},
      {"neyman", kStudy, "needs a parameter of interest"},
      {"neyman", kStudy + "interest: {h: {min: 0.7, max: 0.6}}", "interest.h: min 0.7 is not below max 0.6"},
      {"neyman", kStudy + "interest: {h: {values: [0.67, 1.5]}}", "outside the emulator's range"},
      {"neyman", kStudy + "interest: {w0: {min: -4, max: -1}}", "beyond the emulator's edge at -3"},
      {"neyman", kStudy + "  w0: {min: -2}\ninterest: {w0: {min: -2.5, max: -1}}", "beyond the model's bound -2"},
      {"neyman", kStudy + "interest: {tau: }", "is fixed under params"},
      {"neyman", kStudy + "interest: {mnu: }", "use the emulator `mnu`"},
      {"neyman", kStudy + "interest: {h: {min: 0.6, max: 0.7, points: 1e9}}", "from 2 to 500"},
      {"fit", kStudy + "  n_s: 1.2", "params.n_s: 1.2 is outside the emulator's range"},
      {"fit", kStudy + "  n_s: .nan", "not a finite number"},
      {"fit", kStudy + "  Omega_b: 0.05", "a capital Omega is a density fraction"},
      {"fit", kStudy + "  h: 0.67\n  H0: 67", "is the same parameter as h"},
      {"fit", kStudy + "  h: 0.67\n  theta_s_100: 1.042", "takes the place of theta_s_100"},
      {"fit", kStudy + "\tn_s: 1", "study.yaml:8"},
      {"fit", "theory: {emulator: bass}", "did you mean 'base'?"},
      {"fit", "theory: {emulator: study.yaml}", "not a cosmobelt emulator file"},
      {"fit", "theory: {emulator: base}" + kLite, "plik_lite_v22.dataset is missing"},
      {"evaluate", kPoint, "give a number for theta_s_100"},
      {"evaluate", kPoint + "  h: 0.8", "params.h: the theta_s_100 that 0.8 needs is outside"}};
  for (const auto& [command, study, message] : cases) {
    write("study.yaml", study);
    const Outcome outcome = cli({command, "study.yaml", "--output", "out", "--data", "nowhere"});
    EXPECT_EQ(outcome.status, 2) << study;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    EXPECT_FALSE(fs::exists(folder / "out"));
  }
  write("study.yaml", kBelt);
  for (const char* option : {"--toys=0", "--seed=-1", "--shard=3/3", "--device=tpu", "--thread=2"}) {
    EXPECT_EQ(cli({"neyman", "study.yaml", option}).status, 2) << option;
  }
}

TEST_F(Cli, StoredFilesThatAreDamagedOrNewerAreRefused) {
  std::string bytes = read_file(get_source_directory() / "emulators/base" / Emulator::kFileName);
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_THAT(refusal([&] { Emulator::load(write("flipped.cbor", bytes)); }), HasSubstr("damaged"));
  write_document(folder / "newer.cbor", {Emulator::kFormat.kind, Emulator::kFormat.version + 1}, {});
  EXPECT_THAT(refusal([&] { Emulator::load(folder / "newer.cbor"); }), HasSubstr("upgrade cosmobelt"));
}

TEST_F(Cli, EvaluateWritesSpectraAndTheResolvedStudyRunsAgain) {
  write("point.yaml", kPoint + "  H0: 67.32");
  const Outcome outcome = cli({"evaluate", "point.yaml"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("simulated"));
  const Json result = summary("results/point");
  EXPECT_NEAR(result["params"]["sigma8"], 0.8120, 0.001);  // Planck 2018's values at this point
  EXPECT_NEAR(result["params"]["r_d"], 147.049, 0.03);
  EXPECT_EQ(result["exact"]["status"], "unchecked");
  const Eigen::MatrixXd spectra = parse_table("spectra", read_file(folder / "results/point/spectra.txt"));
  EXPECT_EQ(spectra(218, 0), 220);
  EXPECT_NEAR(spectra(218, 1), 5733, 10);
  ASSERT_EQ(cli({"evaluate", "results/point/study.yaml", "--output", "again"}).status, 0);
  EXPECT_EQ(summary("again")["chi2"], result["chi2"]);
  EXPECT_EQ(summary("again")["provenance"]["study_sha256"], result["provenance"]["study_sha256"]);
}

TEST_F(Cli, AResultIsNeverOverwrittenByADifferentStudy) {
  write("a.yaml", kBelt);
  write("b.yaml", kBelt + "levels: 0.9");
  ASSERT_EQ(cli({"neyman", "a.yaml", "--output", "out"}).status, 0);
  const Json first = summary("out");
  for (const std::vector<std::string>& other : {std::vector<std::string>{"neyman", "b.yaml", "--output", "out"},
                                                {"fit", "b.yaml", "--output", "out"},
                                                {"neyman", "a.yaml", "--output", "out", "--seed", "2"},
                                                {"neyman", "a.yaml", "--output", "out", "--toys", "100"}}) {
    EXPECT_EQ(cli(other).status, 2);
    EXPECT_EQ(summary("out"), first);
  }
  ASSERT_EQ(cli({"profile", "a.yaml", "--output", "out"}).status, 0);
  EXPECT_EQ(Json::parse(read_file(folder / "out/summary-neyman.json")), first);

  write("mine/study.yaml", kBelt);
  EXPECT_EQ(cli({"profile", "mine/study.yaml", "--output", "mine"}).status, 2);
  EXPECT_EQ(read_file(folder / "mine/study.yaml"), kBelt);
  const FolderLock lock(folder / "out");
  EXPECT_THAT(cli({"neyman", "a.yaml", "--output", "out"}).err, HasSubstr("another run is writing here"));
}

TEST_F(Cli, MergedShardsEqualOneRun) {
  write("belt.yaml", kBelt);
  ASSERT_EQ(cli({"neyman", "belt.yaml", "--output", "whole"}).status, 0);
  for (const std::string i : {"0", "1", "2"}) {
    ASSERT_EQ(cli({"neyman", "belt.yaml", "--output", i, "--shard", i + "/3", "--threads", "1"}).status, 0);
  }
  ASSERT_EQ(cli({"merge", "2", "0", "--output", "merged"}).status, 0);
  EXPECT_EQ(summary("merged")["belt"][0]["toys"], 2001);
  ASSERT_EQ(cli({"merge", "2", "0", "1", "--output", "merged"}).status, 0);
  for (const char* key : {"belt", "intervals", "profile", "audit"}) {
    EXPECT_EQ(summary("merged")[key], summary("whole")[key]) << key;
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "merged/toys"), {}), 3);

  EXPECT_THAT(cli({"merge", "0", "whole", "--output", "twice"}).err, HasSubstr("name each shard once"));
  EXPECT_THAT(cli({"merge", "0", "1", "--output", "merged"}).err, HasSubstr("holds toys that these shards lack"));
  ASSERT_EQ(cli({"neyman", "belt.yaml", "--output", "other", "--shard", "1/3", "--seed", "9"}).status, 0);
  EXPECT_THAT(cli({"merge", "0", "other", "--output", "mixed"}).err, HasSubstr("another study"));
}

TEST_F(Cli, ToyTablesHoldTheToysThatWereCounted) {
  write("belt.yaml", kBelt);
  ASSERT_EQ(cli({"neyman", "belt.yaml", "--output", "out"}).status, 0);
  const Json result = summary("out");
  const HighFive::File file(folder / "out/toys/000000000000-000000003001.h5");
  const auto t = file.getDataSet("t").read<std::vector<std::vector<double>>>();
  const auto estimates = file.getDataSet("estimate").read<std::vector<std::vector<double>>>();
  for (std::size_t i = 0; i < t.size(); ++i) {
    const double observed = result["profile"][i]["t"];
    EXPECT_EQ(std::ranges::count_if(t[i], [&](double toy) { return toy >= observed - kernel::kTieTolerance; }),
              result["belt"][i]["exceeding"]);
    EXPECT_NEAR(Eigen::Map<const Eigen::ArrayXd>(estimates[i].data(), 3001).mean(), result["belt"][i]["at"]["h"], 5e-4);
  }
  EXPECT_EQ(wait_for(start({"out/compiled.cbor"}, "gpu_check")).status, 0);
}

/// Fine enough that no points are added to it, each of which would double a long run.
const std::string kFineBelt = kStudy + "interest: {h: {min: 0.675, max: 0.69, points: 6}}\nlevels: 0.95\n";

TEST_F(Cli, AKilledRunResumesToTheSameResult) {
  constexpr std::uint64_t kToys = 5'000'000;
  write("belt.yaml", kFineBelt);
  const std::vector<std::string> arguments = {"neyman",   "belt.yaml", "--toys",  std::to_string(kToys),
                                              "--device", "cpu",       "--output"};
  const auto with = [&](std::vector<std::string> more) {
    more.insert(more.begin(), arguments.begin(), arguments.end());
    return more;
  };
  const int process = start(with({"killed", "--threads", "1"}));
  EXPECT_TRUE(eventually([&] { return fs::exists(folder / "killed/tally.cbor"); }));
  kill(process, SIGKILL);
  ASSERT_EQ(wait_for(process).status, -SIGKILL);
  EXPECT_FALSE(fs::exists(folder / "killed/summary.json"));
  const std::uint64_t kept = Tally::load(folder / "killed/tally.cbor").toys();
  ASSERT_LT(kept, kToys);
  EXPECT_THAT(cli(with({"killed"})).err, HasSubstr(fmt::format("of {}\n", 6 * (kToys - kept))));
  ASSERT_EQ(cli(with({"whole"})).status, 0);
  for (const char* key : {"belt", "intervals"}) EXPECT_EQ(summary("killed")[key], summary("whole")[key]) << key;
}

std::vector<std::string> on_ranks(int ranks, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {"--allow-run-as-root",
                                    "--oversubscribe",
                                    "-n",
                                    std::to_string(ranks),
                                    "sh",
                                    "-c",
                                    R"(echo $$ > rank$OMPI_COMM_WORLD_RANK; exec "$0" "$@" --no-figures)",
                                    install_prefix() / "bin/cosmobelt"};
  words.append_range(arguments);
  return words;
}

TEST_F(Cli, AnyNumberOfRanksGivesOneResult) {
  // Past 100,000 toys they are counted where they run. A derived parameter gives CLASS something to check.
  write("belt.yaml",
        "theory: {emulator: base}\nlikelihood: {bao.desi_dr2: , planck_2018_highl_plik.TTTEEE_lite_native: }\n"
        "params: {tau: 0.0543}\ninterest: {h: {values: [0.682, 0.69]}}\ntoys: 130001\nexact_checks: 2");
  const std::vector<std::string> common = {"neyman",   "belt.yaml", "--data",  data_folder(),
                                           "--device", "cpu",       "--output"};
  if (!fs::exists(data_folder())) GTEST_SKIP() << "no data";
  for (const int ranks : {2, 3, 1}) {
    std::vector<std::string> arguments = common;
    arguments.push_back(std::to_string(ranks));
    const Outcome outcome = wait_for(start(on_ranks(ranks, arguments), get_mpiexec()));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    for (const char* key : {"belt", "intervals", "exact"}) {
      EXPECT_EQ(summary(arguments.back())[key], summary("2")[key]) << key;
    }
  }
  EXPECT_THAT(summary("3")["provenance"]["device"].get<std::string>(), HasSubstr("3 ranks"));
  EXPECT_EQ(summary("3")["exact"]["runs"], 2);
}

TEST_F(Cli, AJobThatLosesARankResumesOnAnyNumber) {
  write("belt.yaml", kFineBelt);
  const auto arguments = [](const char* output) -> std::vector<std::string> {
    return {"neyman", "belt.yaml", "--toys", "5e6", "--device", "cpu", "--output", output};
  };
  const int launcher = start(on_ranks(2, arguments("killed")), get_mpiexec());
  EXPECT_TRUE(eventually([&] { return fs::exists(folder / "killed/tally.cbor"); }));
  kill(std::stoi(read_file(folder / "rank1")), SIGKILL);
  ASSERT_NE(wait_for(launcher).status, 0);
  const std::uint64_t kept = Tally::load(folder / "killed/tally.cbor").toys();
  EXPECT_THAT(cli(arguments("killed")).err, HasSubstr(fmt::format("of {}\n", 6 * (5'000'000 - kept))));
  ASSERT_EQ(cli(arguments("whole")).status, 0);
  EXPECT_EQ(summary("killed")["belt"], summary("whole")["belt"]);
}

}  // namespace
}  // namespace cosmobelt::testing
