#pragma once

#include <vector>

#include "io/files.hpp"

namespace cosmobelt {

/// `data list`, `data fetch` or `data verify`, for the named sets or for all. `show` is given each set's name, its
/// state (empty without a data folder) and its folder, as soon as they are known.
void run_data_command(const std::string& action, const std::vector<std::string>& names, const fs::path& data_folder,
                      const std::function<void(const std::string&, const std::string&, const fs::path&)>& show);

}  // namespace cosmobelt
