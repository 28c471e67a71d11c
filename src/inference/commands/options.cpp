#include "inference/commands/options.hpp"

#include <sched.h>

#include "cluster/ranks.hpp"
#include "io/progress.hpp"
#include "io/text.hpp"
#include "model/study_outside.hpp"

namespace cosmobelt {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::uint64_t whole_number(const std::string& option, const std::string& text, std::int64_t lowest,
                           std::int64_t highest) {
  const double value = parse_number(text).value_or(-1);
  if (value < static_cast<double>(lowest) || value > static_cast<double>(highest) || value != std::floor(value)) {
    throw InputError("{}: give a whole number from {} to {}, not '{}'", option, lowest, highest, text);
  }
  return static_cast<std::uint64_t>(value);
}

std::size_t one_of(const std::string& option, const std::string& text, const std::vector<std::string>& choices) {
  const auto found = find_choice(text, choices);
  if (!found) throw InputError("{}: {}", option, unknown_choice(text, choices));
  return *found;
}

DeviceChoice device_named(const std::string& option, const std::string& text) {
  return static_cast<DeviceChoice>(one_of(option, text, {"auto", "cpu", "cuda"}));
}

kernel::Minimizer minimizer_named(const std::string& option, const std::string& text) {
  return static_cast<kernel::Minimizer>(one_of(option, text, minimizer_names()));
}

Study load_study(const fs::path& file, const Options& options) {
  Study study = read_study(options.study_text ? Setting::parse(*options.study_text, file) : Setting::load(file));
  if (options.outside) attach_outside(study, options.outside);
  study.toys = options.toys.value_or(study.toys);
  study.seed = options.seed.value_or(study.seed);
  study.minimizer = options.minimizer.value_or(study.minimizer);
  return study;
}

std::unique_ptr<ToyEngine> make_engine(const Options& options) {
  if (options.device != DeviceChoice::cpu) {
    auto [engine, error, has_driver] = make_cuda_engine(options.ranks != nullptr ? options.ranks->local_rank() : 0);
    if (engine) return std::move(engine);
    if (options.device == DeviceChoice::cuda) throw InputError("--device cuda: {}; use --device cpu", error);
    if (has_driver) tell(fmt::format("Running on the CPU, because no GPU can be used ({})", error));
  }
  return make_cpu_engine(options.threads);
}

}  // namespace cosmobelt
