// A study on its way from another program's files.
#pragma once

#include <yaml-cpp/yaml.h>

#include <map>
#include <vector>

#include "io/files.hpp"

namespace cosmobelt {

struct Draft {
  std::string emulator;
  YAML::Node likelihood{YAML::NodeType::Map};
  YAML::Node params{YAML::NodeType::Map};
  std::vector<std::string> notes;
  std::vector<std::string> unconverted;   ///< differences from the input's model; the study is refused while it has any
  std::map<fs::path, std::string> files;  ///< that go with it

  void add_note(const std::string& subject, const std::string& message) { notes.push_back(subject + ": " + message); }
  void add_unconverted(const std::string& subject, const std::string& reason) {
    unconverted.push_back(subject + ": " + reason);
  }
};

Draft draft_from_cobaya(const fs::path& file);

/// Fixes the parameters at the best fit or, with a covariance, measures them jointly there.
Draft draft_from_montepython(const fs::path& bestfit, const fs::path& covmat, const fs::path& output);

}  // namespace cosmobelt
