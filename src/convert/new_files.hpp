#pragma once

#include <map>

#include "io/error.hpp"
#include "io/files.hpp"

namespace cosmobelt {

/// Writes none of them if one would replace a file that holds something else.
inline void write_new_files(const std::map<fs::path, std::string>& contents) {
  for (const auto& [file, content] : contents) {
    if (fs::exists(file) && (!fs::is_regular_file(file) || read_file(file) != content)) {
      throw InputError("{}: exists already; remove it, or choose another name with --output", file.string());
    }
  }
  for (const auto& [file, content] : contents) {
    fs::create_directories(fs::absolute(file).parent_path());
    write_file(file, content);
  }
}

}  // namespace cosmobelt
