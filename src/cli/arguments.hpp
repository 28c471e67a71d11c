// The command line. Reading it needs nothing from the library.
#pragma once

#include "train/train.hpp"

namespace cosmobelt {

struct Arguments {
  std::string line;  ///< every word as it was typed
  std::string command;
  fs::path file;
  std::vector<fs::path> paths;
  std::string action;
  std::vector<std::string> sets;
  bool without_figures = false;
  Options options;
  TrainOptions training;

  /// Values that the library reads.
  std::optional<std::string> device, toys, seed, minimizer, l_max;
  std::optional<int> threads;
};

/// Empty if they ask for the help or the version, which is then printed.
std::optional<Arguments> read_arguments(int argc, char** argv);

}  // namespace cosmobelt
