#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace cosmobelt {

struct ProcessResult {
  bool succeeded;
  std::string output;
  std::string errors;  ///< what it wrote there, or why it did not start or end
};

/// Runs the program at arguments[0], without a shell, and waits for it. It is killed once it has taken `limit`, or when
/// this process ends. Safe to call from several threads.
ProcessResult run_process(std::vector<std::string> arguments, std::chrono::seconds limit = std::chrono::minutes(30));

}  // namespace cosmobelt
