#include "report/accuracy_report.hpp"

#include "inference/neyman/distribution.hpp"

namespace cosmobelt {

std::string format_verification(const Json& summary) {
  const Json& result = summary["verify"];
  std::string text =
      fmt::format("{:<28} {:>10} {:>10} {:>8} {:>8}  {}\n{:<28} {:10.3f} {:10.3f}\n", "", "chi2", "with CLASS", "t",
                  "with CLASS", summary.contains("belt") ? "mocks accepted: own, CLASS's" : "", "best fit",
                  result["best_fit"]["chi2"].get<double>(), result["best_fit"]["chi2_exact"].get<double>());
  for (const Json& row : result["tests"]) {
    text +=
        fmt::format("{:<28} {:10.3f} {:10.3f} {:8.3f} {:10.3f}", describe_point(row["at"]), row["chi2"].get<double>(),
                    row["chi2_exact"].get<double>(), row["t"].get<double>(), row["t_exact"].get<double>());
    if (row.contains("mocks_accepted")) {
      const Json& widest = row["mocks_accepted"].back();
      text +=
          fmt::format("  {:.4f}, {:.4f}", widest["from_emulator"].get<double>(), widest["from_class"].get<double>());
    }
    text += '\n';
  }
  for (const Json& end : summary["exact"]["limit_shifts"]) {
    text += fmt::format("{:<19} {:<7} ends at {:.5g}, and with CLASS at {:.5g}\n", end["method"].get<std::string>(),
                        end["level"].get<double>(), end["end"].get<double>(),
                        end["end"].get<double>() + end["shift"].get<double>());
  }
  if (result.contains("toys")) {
    const Json& toys = result["toys"];
    text += fmt::format("{} toys have an error in t of {:.3f} rms. {} flip between accepted and rejected",
                        toys["checked"].dump(), toys["t_error"].get<double>(), toys["flips"].size());
    if (toys.contains("flipped_share")) {
      text += fmt::format("; {} were picked next to the cut, and of all toys about {:.1e} would",
                          toys["near_critical"].dump(), toys["flipped_share"].get<double>());
    }
    text += ".\n";
  }
  const Json& seconds = result["seconds"];
  text += fmt::format("Time: {:.1f} s", seconds["emulator"].get<double>());
  if (seconds.contains("training")) {
    text += fmt::format(", and about {:.0f} s of training", seconds["training"].get<double>());
  }
  return text + fmt::format("; CLASS alone would take about {:.1e} s.\n", seconds["class_alone"].get<double>());
}

std::string format_card(const Json& card, const fs::path& output) {
  if (!card.value("fitted", true)) {
    return fmt::format("The training sets hold {} runs; CLASS failed at {} more points. No emulator was fitted.\n",
                       card["training_runs"].dump(), card["failed_runs"].dump());
  }
  std::string text =
      fmt::format("Trained on {} CLASS runs; CLASS failed at {} more points, and {} outliers were left out.\n",
                  card["training_runs"].dump(), card["failed_runs"].dump(), card["outliers"].size());
  for (const auto& [region, held_out] : card["held_out"].items()) {
    text +=
        fmt::format("\n{:<44} {:>8} {:>8} {:>8}\n",
                    fmt::format("{} held-out runs, {}", held_out["runs"].dump(), region), "median", "95%", "largest");
    for (const auto& [block, label] : {std::pair("d2", "|d|^2 in "), std::pair("relative_error", "")}) {
      for (const auto& [name, errors] : held_out[block].items()) {
        text += fmt::format("  {:<42} {:8.1e} {:8.1e} {:8.1e}\n", label + name, errors["median"].get<double>(),
                            errors["p95"].get<double>(), errors["max"].get<double>());
      }
    }
  }
  const Json others = card.value("other_settings", Json::object());
  for (const auto& [name, other] : others.items()) {
    text += fmt::format("\nCLASS with {}\n", name);
    for (const auto& [metric, d2] : other["d2"].items()) {
      text += fmt::format("  {:<42} {:8.1e}\n", "|d|^2 in " + metric, d2.get<double>());
    }
  }
  if (card.contains("study")) {
    const Json& test = card["study"];
    text += fmt::format("\nError in t for {}: {:.3f} rms.\n", test["file"].get<std::string>(),
                        test["t_error"].get<double>());
    if (test["met"] == false) {
      text +=
          fmt::format("The goal of {} is NOT MET; {}.\n", test["goal"].dump(),
                      test["stalled"] == true ? "more runs have stopped helping, so raise CLASS's precision or the goal"
                                              : "run the command again to go on");
    }
  }
  return text + fmt::format("\nEmulator: {}\n", output.string());
}

}  // namespace cosmobelt
