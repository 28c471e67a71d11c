#include "cli/figures.hpp"

#include "inference/result_folder.hpp"
#include "io/process.hpp"

namespace cosmobelt {

std::string make_figures(const std::vector<fs::path>& folders, const fs::path& output) {
  std::vector<std::string> arguments = {
      COSMOBELT_PYTHON,
      "-I",
      "-B",
      "-c",
      "import sys; sys.path.insert(0, sys.argv[1]); from cosmobelt.plots import main; main(sys.argv[2:])",
      install_prefix() / "share/cosmobelt/python",
      output};
  for (const fs::path& folder : folders) {
    load_finished_summary(folder);
    arguments.push_back(folder);
  }
  const ProcessResult result = run_process(std::move(arguments));
  if (!result.succeeded) throw std::runtime_error("the figures could not be made: " + result.errors);
  return result.output;
}

}  // namespace cosmobelt
