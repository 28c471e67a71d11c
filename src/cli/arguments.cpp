#include "cli/arguments.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "inference/commands/commands.hpp"
#include "inference/version.hpp"

namespace cosmobelt {
namespace {

/// Without the commands' functions, which are in the library.
constexpr auto kStudyHelp = [] {
  std::array<std::pair<const char*, const char*>, kStudyCommands.size()> help;
  std::ranges::transform(kStudyCommands, help.begin(),
                         [](const StudyCommand& entry) { return std::pair(entry.name, entry.help); });
  return help;
}();

/// CLI11 would take an empty value, as from an unset shell variable, for none.
CLI::Option* add_text(CLI::App& command, const std::string& name, std::optional<std::string>& target,
                      const std::string& help) {
  return command.add_option_function<std::string>(name, [&target](const std::string& text) { target = text; }, help);
}

void add_shard(CLI::App& command, Options& options) {
  const auto read = [&options](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto slash = std::from_chars(text.data(), end, options.shard);
    const bool parsed = slash.ec == std::errc() && *slash.ptr == '/' &&
                        std::from_chars(slash.ptr + 1, end, options.shards) == std::from_chars_result{end, {}};
    if (!parsed || options.shard < 0 || options.shard >= options.shards || options.shards > kMaxShards) {
      throw InputError("--shard: give I/N with I from 0 to N - 1 and N at most a million, not '{}'", text);
    }
  };
  command
      .add_option_function<std::string>("--shard", read,
                                        "Run one share of the toys, for `merge` to join; I counts from 0")
      ->type_name("I/N");
}

void add_data_folder(CLI::App& command, Options& options) {
  command.add_option("--data", options.data, "Folder laid out like Cobaya's data/")
      ->envname("COSMOBELT_DATA")
      ->type_name("DIR");
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help, Arguments& given) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("--output", given.options.output, "Folder for the results (default: results/<name>)")
      ->type_name("DIR");
  add_data_folder(command, given.options);
  command.add_option("--threads", given.threads, "Threads, and CLASS workers (default: all cores)")
      ->check(CLI::Range(1, kMaxThreads));
  add_text(command, "--device", given.device, "Where toys run: auto (the default), cpu or cuda")->type_name("NAME");
  return command;
}

void add_toy_options(CLI::App& command, Arguments& given) {
  add_text(command, "--toys", given.toys, "Toys at each scan point, in place of the study's")->type_name("N");
  add_text(command, "--seed", given.seed, "Seed of the toys, in place of the study's")->type_name("N");
  add_text(command, "--minimizer", given.minimizer, "How toys are fitted: lm (the default) or anneal")
      ->type_name("NAME");
}

}  // namespace

std::optional<Arguments> read_arguments(int argc, char** argv) {
  CLI::App app("Frequentist confidence intervals for cosmology, checked by toys and by CLASS.", "cosmobelt");
  app.set_version_flag("--version", version());
  app.require_subcommand(0, 1);
  Arguments given{.line = fmt::format("{}", fmt::join(std::span(argv + 1, argv + argc), "\n"))};
  Options& options = given.options;
  const auto add_figure_flag = [&](CLI::App& command) -> CLI::App& {
    command.add_flag("--no-figures", given.without_figures, "Leave the figures to `plot`");
    return command;
  };
  for (const auto& [name, help] : kStudyHelp) {
    CLI::App& command = add_figure_flag(add_command(app, name, help, given));
    command.add_option("STUDY", given.file, "A study file")->required();
    add_toy_options(command, given);
    if (command.get_name() == "neyman") add_shard(command, options);
  }
  add_figure_flag(add_command(app, "merge", "Join the shards of a neyman study", given))
      .add_option("DIR", given.paths, "The shards' folders")
      ->required();
  CLI::App& train = add_command(app, "train", "Make or refine an emulator", given);
  train.add_option("RECIPE", given.file, "A recipe file, or a study whose emulator is to be refined for it")
      ->required();
  train.add_option("--t-error", given.training.t_error, "For a study: the rms error in t to reach (default: 0.05)")
      ->check(CLI::Range(TrainOptions::kLeastError, TrainOptions::kMostError));
  add_text(train, "--l-max", given.l_max, "For a study: the highest multipole that it needs")->type_name("N");
  CLI::App& plot = *app.add_subcommand("plot", "Draw results again; for several, compare their intervals too");
  plot.add_option("DIR", given.paths, "Result folders")->required();
  plot.add_option("--output", options.output, "Folder for the comparison (default: results/comparison)")
      ->type_name("DIR");
  CLI::App& convert = *app.add_subcommand("convert", "Make a study from the files of Cobaya or MontePython");
  convert.add_option("FILE", given.paths, "Cobaya's input, a .bestfit, or a .bestfit and its .covmat")->required();
  convert.add_option("--output", options.output, "The study file (default: <name>_study.yaml)")->type_name("FILE");
  CLI::App& exporting = *app.add_subcommand("export", "Write a result as MontePython's .bestfit and .covmat");
  exporting.add_option("DIR", given.file, "A result folder")->required();
  exporting.add_option("--output", options.output, "Their path, less the ending (default: DIR/montepython)")
      ->type_name("STEM");
  CLI::App& data = *app.add_subcommand("data", "List, fetch or verify the released data sets");
  data.add_option("ACTION", given.action)->required()->check(CLI::IsMember({"list", "fetch", "verify"}));
  data.add_option("SET", given.sets, "Names from `data list` (default: all)");
  add_data_folder(data, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw InputError("{}; see --help", error.what());
    app.exit(error);
    return std::nullopt;
  }
  if (app.get_subcommands().empty()) throw InputError("no command was given; see --help");
  given.command = app.get_subcommands().front()->get_name();
  return given;
}

}  // namespace cosmobelt
