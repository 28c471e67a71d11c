// The one document of a YAML file, within limits.
#pragma once

#include <yaml-cpp/yaml.h>

#include "io/files.hpp"

namespace cosmobelt {

constexpr int kMaxYamlDepth = 12;
constexpr int kMaxYamlValues = 20000;

/// The complaint about a file that exceeds them.
std::string yaml_limits();

/// A null node if the text is empty. `file` names it in messages.
YAML::Node parse_yaml(std::string text, const fs::path& file);

}  // namespace cosmobelt
