#include "data/data_command.hpp"

#include <fmt/ranges.h>

#include "data/data_sets.hpp"
#include "io/error.hpp"
#include "io/progress.hpp"

namespace cosmobelt {

void run_data_command(const std::string& action, const std::vector<std::string>& names, const fs::path& data_folder,
                      const std::function<void(const std::string&, const std::string&, const fs::path&)>& show) {
  if (action != "list" && data_folder.empty()) {
    throw InputError("data {}: give --data DIR, or set COSMOBELT_DATA", action);
  }
  std::string first_fault;
  std::vector<std::string> failed_sets;
  const std::vector<DataSet> sets = read_data_sets(default_manifest(), names);
  for (const DataSet& set : sets) {
    try {
      if (action == "fetch") fetch(set, data_folder);
    } catch (const InputError&) {
      throw;
    } catch (const std::runtime_error& error) {  // one host that is down must not withhold the other sets
      if (sets.size() == 1) throw;
      tell(error.what());
      failed_sets.push_back(set.name);
    }
    if (data_folder.empty()) {
      show(set.name, "", set.folder);
      continue;
    }
    const auto [missing, changed, is_substituted] = inspect(set, data_folder);
    const bool absent = missing.size() == set.hashes.size();
    const char* state = absent ? "absent" : !changed.empty() ? "changed" : !missing.empty() ? "incomplete" : "ok";
    show(set.name, is_substituted ? "substituted" : state, set.folder);
    if (is_substituted) continue;
    if (!first_fault.empty() || (absent && names.empty()) || (missing.empty() && changed.empty())) continue;
    first_fault = fmt::format("{}: {} run `data fetch {}`",
                              (data_folder / set.folder / (changed.empty() ? missing : changed).front()).string(),
                              changed.empty() ? "is missing;" : "differs from the release; move it away and", set.name);
  }
  if (action == "verify" && !first_fault.empty()) throw InputError("{}", first_fault);
  if (!failed_sets.empty()) {
    throw std::runtime_error(fmt::format("data fetch: {} of {} sets failed; to try again, run `data fetch {}`",
                                         failed_sets.size(), sets.size(), fmt::join(failed_sets, " ")));
  }
}

}  // namespace cosmobelt
