// What the program's and the package's options say, and what follows from them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "io/files.hpp"
#include "kernels/views.hpp"

namespace cosmobelt {

struct OutsideLikelihood;
class Ranks;
struct Study;
class ToyEngine;

enum class DeviceChoice : std::uint8_t { automatic, cpu, cuda };

constexpr int kMaxThreads = 4096;
constexpr int kMaxShards = 1'000'000;

struct Options {
  fs::path output;  ///< empty for results/<study name>
  fs::path data;
  DeviceChoice device = DeviceChoice::automatic;
  int threads = 1;
  std::optional<std::uint64_t> toys;
  std::optional<std::uint64_t> seed;
  std::optional<kernel::Minimizer> minimizer;
  int shard = 0;
  int shards = 1;
  const Ranks* ranks = nullptr;  ///< that share the toys

  /// Stands for the content of the study file, whose path then only anchors relative paths. The default result folder
  /// is named after a hash of the study.
  std::optional<std::string> study_text;

  /// Supplies, by name, the likelihoods whose `type` is `cobaya` or `python`.
  std::function<std::shared_ptr<const OutsideLikelihood>(const std::string&)> outside;

  [[nodiscard]] fs::path output_for(const std::string& name) const {
    return output.empty() ? fs::path("results") / name : output;
  }
};

/// The cores that this process may use, which under a scheduler are fewer than the machine's.
int usable_cores();

/// The value of an option, which may be written as 1e5.
std::uint64_t whole_number(const std::string& option, const std::string& text, std::int64_t lowest,
                           std::int64_t highest);

/// Which of `choices` the value of an option is.
std::size_t one_of(const std::string& option, const std::string& text, const std::vector<std::string>& choices);

DeviceChoice device_named(const std::string& option, const std::string& text);
kernel::Minimizer minimizer_named(const std::string& option, const std::string& text);

/// The study in a file, as the options change it.
Study load_study(const fs::path& file, const Options& options);

/// This process's own.
std::unique_ptr<ToyEngine> make_engine(const Options& options);

}  // namespace cosmobelt
