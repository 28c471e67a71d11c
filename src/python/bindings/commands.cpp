// The commands. Summaries cross as JSON text.
#include "inference/commands/commands.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "data/data_command.hpp"
#include "inference/result_folder.hpp"
#include "inference/version.hpp"
#include "io/text.hpp"
#include "model/study.hpp"
#include "python/bindings/bindings.hpp"
#include "report/accuracy_report.hpp"
#include "report/report.hpp"
#include "train/train.hpp"

namespace cosmobelt {
namespace {

using Text = std::optional<std::string>;
using Number = std::optional<double>;

std::optional<std::uint64_t> whole(const char* name, Number value, std::int64_t lowest, std::int64_t highest) {
  if (!value) return std::nullopt;
  return whole_number(name, fmt::format("{}", *value), lowest, highest);
}

void make_options(Options* place, const std::optional<fs::path>& output, const std::optional<fs::path>& data,
                  const std::string& device, Number threads, Number toys, Number seed, const Text& minimizer,
                  std::pair<double, double> shard) {
  Options options{.output = output.value_or(""),
                  .data = data.value_or(""),
                  .device = device_named("device", device),
                  .threads = static_cast<int>(whole("threads", threads, 1, kMaxThreads).value_or(usable_cores())),
                  .toys = whole("toys", toys, 1, kMaxToys),
                  .seed = whole("seed", seed, 0, kMaxSeed),
                  .shards = static_cast<int>(*whole("shard", shard.second, 1, kMaxShards))};
  options.shard = static_cast<int>(*whole("shard", shard.first, 0, options.shards - 1));
  if (minimizer) options.minimizer = minimizer_named("minimizer", *minimizer);
  new (place) Options(std::move(options));
}

std::string run(const std::string& command, const fs::path& study, const Options& options) {
  const auto* const found = std::ranges::find(kStudyCommands, command, &StudyCommand::name);
  if (found == kStudyCommands.end()) throw InputError("'{:.60}' is no command", command);
  if (options.shards > 1 && found->run != run_neyman) throw InputError("shard: only `neyman` runs in shards");
  return interruptibly([&] { return found->run(study, options).dump(); });
}

std::string merge(const std::vector<fs::path>& folders, const Options& options) {
  if (folders.empty()) throw InputError("merge: name the shards' folders");
  return interruptibly([&] { return run_merge(folders, options).dump(); });
}

/// The card, its table and the emulator's folder.
std::vector<std::string> train(const fs::path& file, const Options& options, Number t_error, Number l_max) {
  if (t_error && !(*t_error >= TrainOptions::kLeastError && *t_error <= TrainOptions::kMostError)) {
    throw InputError("t_error: give a number from {} to {}", TrainOptions::kLeastError, TrainOptions::kMostError);
  }
  const TrainOptions wanted{t_error, whole("l_max", l_max, TrainOptions::kLeastL, TrainOptions::kMostL)};
  const Json card = interruptibly([&] { return train_emulator(file, options, wanted); });
  const fs::path folder = options.output_for(file.stem());
  return {card.dump(), format_card(card, folder), folder.string()};
}

std::map<std::string, std::string> data_sets(const std::string& action, const std::vector<std::string>& names,
                                             const Options& options) {
  one_of("action", action, {"list", "fetch", "verify"});
  std::map<std::string, std::string> states;
  run_interruptibly([&] {
    run_data_command(lower_case(action), names, options.data,
                     [&](const auto& name, const auto& state, const fs::path&) { states[name] = state; });
  });
  return states;
}

}  // namespace

void bind_commands(nb::module_& module) {
  using nb::literals::operator""_a;
  nb::class_<Options>(module, "Options")
      .def("__init__", make_options, nb::kw_only(), "output"_a = nb::none(), "data"_a = nb::none(), "device"_a = "auto",
           "threads"_a = nb::none(), "toys"_a = nb::none(), "seed"_a = nb::none(), "minimizer"_a = nb::none(),
           "shard"_a = std::pair(0.0, 1.0))
      .def_rw("study_text", &Options::study_text);
  module.def("version", [] { return std::string(version()); });
  module.def("run", run);
  module.def("merge", merge);
  module.def("train", train, "file"_a, "options"_a, "t_error"_a.none(), "l_max"_a.none());
  module.def("data_sets", data_sets);
  module.def("read_summary", [](const fs::path& folder) { return load_finished_summary(folder).dump(); });
  module.def("format_summary", [](const std::string& summary) { return format_summary(Json::parse(summary)); });
}

}  // namespace cosmobelt
