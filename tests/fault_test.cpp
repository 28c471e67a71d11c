// Kills, full disks, CLASS workers that crash or hang, and runs that meet in one folder.
#include <csignal>
#include <fstream>

#include "io/process.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {
namespace {

using ::testing::HasSubstr;
using Words = std::vector<std::string>;

const std::string kResumableBelt = bounded_gaussian(0.5, 3, 3, "0.95") + "audit: 0\n";
const std::string kChecked =
    "theory: {emulator: base}\nlikelihood: {mine: {type: gaussian_bandpowers, bandpowers: band.txt}}" + kFixedCosmology;

/// Empty once the process has ended.
std::string command_line(int process) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/cmdline", process)), line);
  return line;
}

/// Waits for a child of the process whose command line has these words.
int child_of(int parent, const std::string& words) {
  int child = 0;
  const bool found = eventually([&] {
    for (const auto& entry : fs::directory_iterator("/proc")) {
      std::string status;
      std::getline(std::ifstream(entry.path() / "status"), status, '\0');
      if (!status.contains(fmt::format("\nPPid:\t{}\n", parent))) continue;
      child = std::stoi(entry.path().filename());
      if (command_line(child).contains(words)) return true;
    }
    return false;
  });
  if (!found) throw std::runtime_error("no child runs " + words);
  return child;
}

class Fault : public Sandbox {
 protected:
  /// The program, after these shell commands.
  [[nodiscard]] int start_after(const std::string& commands, const Words& arguments) const {
    Words words = {"-c", commands + R"(; exec "$0" "$@")", install_prefix() / "bin/cosmobelt"};
    words.append_range(arguments);
    return start(words, "/bin/bash");
  }

  /// As on a full disk, a write fails once its file has this size.
  [[nodiscard]] Outcome with_room(int kibibytes, const Words& arguments) const {
    return wait_for(start_after(fmt::format("trap '' XFSZ; ulimit -f {}", kibibytes), arguments));
  }

  [[nodiscard]] int start_checked() const {
    write("band.txt", "TT 200 229 5710 65");
    return start_after("export COSMOBELT_CACHE=cache", {"evaluate", write("study.yaml", kChecked), "--output", "out"});
  }

  [[nodiscard]] std::set<fs::path> files_in(const std::string& output) const {
    std::set<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(folder / output)) {
      files.insert(fs::relative(entry, folder / output));
    }
    return files;
  }

  [[nodiscard]] Words neyman(const std::string& output, const Words& more = {}) const {
    Words words = {"neyman", write("belt.yaml", kResumableBelt), "--toys", "60000", "--device", "cpu", "--output",
                   output};
    words.append_range(more);
    return words;
  }

  void expect_as_if_undisturbed(const std::string& output) const {
    for (const char* key : {"belt", "intervals"}) EXPECT_EQ(summary(output)[key], summary("whole")[key]) << output;
    EXPECT_EQ(files_in(output), files_in("whole"));
  }
};

TEST_F(Fault, AKillOrAFullDiskInsideEachWriteLeavesNoSummaryAndResumes) {
  ASSERT_EQ(cli(neyman("whole")).status, 0);
  std::set<int> limits;
  for (const fs::path& name : files_in("whole")) {
    const fs::path file = folder / "whole" / name;
    if (fs::is_regular_file(file)) limits.insert(static_cast<int>((fs::file_size(file) - 1) / 1024));
  }
  for (const int limit : limits) {
    const std::string full = fmt::format("full{}", limit);
    const Outcome outcome = with_room(limit, neyman(full, {"--no-figures"}));
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    if (limit > 0) {
      EXPECT_THAT(outcome.err, HasSubstr("cannot write " + full));
    }
    const std::string killed = fmt::format("killed{}", limit);
    EXPECT_EQ(wait_for(start_after(fmt::format("ulimit -c 0 -f {}", limit), neyman(killed, {"--no-figures"}))).status,
              -SIGXFSZ);
    for (const std::string& output : {full, killed}) {
      EXPECT_FALSE(fs::exists(folder / output / "summary.json"));
      ASSERT_EQ(cli(neyman(output)).status, 0);
      expect_as_if_undisturbed(output);
    }
  }
}

TEST_F(Fault, ARerunThatFailsKeepsTheFinishedResult) {
  ASSERT_EQ(cli(neyman("out")).status, 0);
  const Json finished = summary("out");
  EXPECT_EQ(with_room(1, neyman("out", {"--no-figures"})).status, 1);
  EXPECT_EQ(summary("out"), finished);
}

TEST_F(Fault, APartialBeltDoesNotOutlastItsTally) {
  ASSERT_EQ(cli(neyman("whole")).status, 0);
  for (const std::string i : {"0", "1", "2"}) ASSERT_EQ(cli(neyman(i, {"--shard", i + "/3"})).status, 0);
  ASSERT_EQ(cli({"merge", "0", "2", "--output", "merged"}).status, 0);
  write("merged/figures/belt.pdf", "of two shards");
  write("merged/figures/mine.pdf", "the user's");
  EXPECT_EQ(cli({"merge", "0", "--output", "merged"}).status, 2);
  EXPECT_EQ(summary("merged")["toys"]["done"], 40000);

  EXPECT_EQ(with_room(50, {"merge", "0", "1", "2", "--output", "merged"}).status, 1);
  EXPECT_FALSE(fs::exists(folder / "merged/summary.json"));
  EXPECT_EQ(files_in("merged/figures"), std::set<fs::path>{"mine.pdf"});

  // A table that no tally counts would list its toys a second time.
  write("merged/toys/000000020000-000000025000.h5", "");
  ASSERT_EQ(cli(neyman("merged")).status, 0);
  EXPECT_EQ(summary("merged")["belt"], summary("whole")["belt"]);
  EXPECT_EQ(files_in("merged/toys").size(), 3U);
}

TEST_F(Fault, ASecondRunIsRefusedAndLeavesTheFirstAlone) {
  const int first = start_checked();
  const int worker = child_of(first, "base_path");
  kill(worker, SIGSTOP);
  const Outcome second = cli({"evaluate", "study.yaml", "--output", "out"});
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("another run is writing here"));
  kill(worker, SIGCONT);
  EXPECT_EQ(wait_for(first).status, 0);
  EXPECT_EQ(summary("out")["exact"]["status"], "checked");
}

TEST_F(Fault, ACrashedWorkerMakesTheResultUnquotable) {
  const int process = start_checked();
  kill(child_of(process, "base_path"), SIGKILL);
  EXPECT_EQ(wait_for(process).status, 3);
  EXPECT_THAT(summary("out")["problems"].dump(), HasSubstr("could not be checked"));
  EXPECT_EQ(summary("out")["exact"]["status"], "unchecked");
  EXPECT_FALSE(fs::exists(folder / "cache"));
}

TEST_F(Fault, AHungWorkerIsKilled) {
  const ProcessResult result =
      run_process({"/bin/sh", "-c", R"(echo $$ > "$0"; kill -STOP $$)", folder / "worker"}, std::chrono::seconds(2));
  EXPECT_FALSE(result.succeeded);
  EXPECT_THAT(result.errors, HasSubstr("hung"));
  EXPECT_EQ(command_line(std::stoi(read_file(folder / "worker"))), "");
}

TEST_F(Fault, AKilledRunTakesItsChildrenWithIt) {
  const auto expect_no_orphan = [&](int process, const std::string& words) {
    const int child = child_of(process, words);
    kill(child, SIGSTOP);  // so that it cannot end by itself
    kill(process, SIGKILL);
    EXPECT_EQ(wait_for(process).status, -SIGKILL);
    if (eventually([&] { return command_line(child).empty(); })) return;
    kill(child, SIGKILL);
    ADD_FAILURE() << words << " outlived its parent";
  };
  expect_no_orphan(start_checked(), "base_path");
  expect_no_orphan(start_after(":", neyman("drawn")), "cosmobelt.plots");
}

TEST_F(Fault, TrainingKeepsItsRunsAndItsCardNeverDescribesAnotherEmulator) {
  const std::string shipped = read_file(get_source_directory() / "train/recipes/base.yaml");
  const std::string recipe =
      shipped.substr(0, shipped.find("training_set:")) + "training_set: set.cbor\nhigh_l_width: 0\nother_width: 0\n";
  const std::string set = read_file(write("set.cbor", read_file(get_source_directory() / "train/sets/base.cbor")));
  const Words train = {"train", "mine.yaml", "--output", "mine"};
  write("mine.yaml", recipe + "held_out: 65");
  const int process = start_after("export COSMOBELT_CACHE=cache", train);
  kill(child_of(process, "base_path"), SIGSTOP);
  for (const char* output : {"mine", "other"}) {
    EXPECT_THAT(cli({"train", "mine.yaml", "--output", output}).err, HasSubstr("another run is writing here"));
  }
  kill(process, SIGKILL);
  EXPECT_EQ(wait_for(process).status, -SIGKILL);
  EXPECT_TRUE(read_file(folder / "set.cbor") == set);

  write("mine.yaml", recipe + "held_out: 64");
  write("mine/emulator.cbor.1.cosmobelt-unfinished", "from a kill");
  ASSERT_EQ(cli(train).status, 0);
  const std::string card = read_file(folder / "mine/card.json");
  write("mine/card.json", card + "\n");  // so that a new card would show
  EXPECT_EQ(with_room(static_cast<int>(card.size() / 1024 + 2), train).status,
            1);  // room for a card, not for an emulator
  EXPECT_EQ(read_file(folder / "mine/card.json"), card + "\n");
  EXPECT_EQ(files_in("mine"), (std::set<fs::path>{"card.json", "emulator.cbor"}));
  EXPECT_FALSE(fs::exists(folder / "set.cbor.lock"));
}

}  // namespace
}  // namespace cosmobelt::testing
