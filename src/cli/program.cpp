#include "cli/program.hpp"

#include <algorithm>
#include <iostream>

#include "cli/figures.hpp"
#include "cluster/ranks.hpp"
#include "convert/convert.hpp"
#include "convert/montepython.hpp"
#include "data/data_command.hpp"
#include "inference/commands/commands.hpp"
#include "inference/result_folder.hpp"
#include "model/study.hpp"
#include "report/accuracy_report.hpp"
#include "report/report.hpp"

namespace cosmobelt {
namespace {

constexpr int kDoNotQuote = 3;

Options options_of(const Arguments& given) {
  Options options = given.options;
  options.threads = given.threads.value_or(usable_cores());
  if (given.device) options.device = device_named("--device", *given.device);
  if (given.toys) options.toys = whole_number("--toys", *given.toys, 1, kMaxToys);
  if (given.seed) options.seed = whole_number("--seed", *given.seed, 0, kMaxSeed);
  if (given.minimizer) options.minimizer = minimizer_named("--minimizer", *given.minimizer);
  return options;
}

int report(const Json& summary, bool with_figures) {
  std::cout << format_summary(summary) << std::flush;
  try {
    if (with_figures && summary["command"] != "evaluate") make_figures({summary["output"].get<std::string>()}, {});
  } catch (const std::runtime_error& error) {
    std::cerr << "warning: " << error.what() << '\n';  // the result stands without them
  }
  return summary["problems"].empty() ? 0 : kDoNotQuote;
}

int export_result(const fs::path& folder, const fs::path& stem) {
  const Json summary = load_finished_summary(folder);
  for (const fs::path& file : export_montepython(summary, stem.empty() ? folder / "montepython" : stem)) {
    std::cout << file.string() << '\n';
  }
  std::cout << format_problems(summary);
  return summary["problems"].empty() ? 0 : kDoNotQuote;
}

int train(const Arguments& given, const Options& options) {
  TrainOptions training = given.training;
  if (given.l_max) training.l_max = whole_number("--l-max", *given.l_max, TrainOptions::kLeastL, TrainOptions::kMostL);
  const Json card = train_emulator(given.file, options, training);
  std::cout << format_card(card, options.output_for(given.file.stem()));
  return card.contains("study") && card["study"]["met"] == false ? kDoNotQuote : 0;
}

int run(const Arguments& given) {
  Options options = options_of(given);
  const Ranks ranks(given.line, options.shards > 1);
  options.ranks = &ranks;
  if (ranks.is_server()) {
    Ranks::serve(*make_engine(options));
    return 0;
  }

  for (const StudyCommand& entry : kStudyCommands) {
    if (given.command == entry.name) {
      return report(entry.run(given.file, options), !given.without_figures && options.shards == 1);
    }
  }
  if (given.command == "merge") return report(run_merge(given.paths, options), !given.without_figures);
  if (given.command == "export") return export_result(given.file, options.output);
  if (given.command == "train") return train(given, options);
  if (given.command == "plot") std::cout << make_figures(given.paths, options.output_for("comparison"));
  if (given.command == "convert") std::cout << format_conversion(convert_to_study(given.paths, options.output));
  if (given.command == "data") {
    run_data_command(given.action, given.sets, options.data,
                     [](const auto& name, const auto& state, const fs::path& folder) {
                       fmt::print("{:<20} {:<{}}{}\n", name, state, state.empty() ? 0 : 13, folder.string());
                     });
  }
  return 0;
}

}  // namespace
}  // namespace cosmobelt

int cosmobelt_run(const cosmobelt::Arguments& given) { return cosmobelt::run(given); }
