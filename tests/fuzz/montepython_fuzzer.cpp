// A .bestfit and its .covmat. What they convert to must be a study, unless it lists unconverted columns.
#include "convert/convert.hpp"
#include "convert/montepython.hpp"
#include "model/study.hpp"
#include "tests/fuzz/support.hpp"

namespace cosmobelt::fuzzing {

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const fs::path folder = scratch_folder({data, size});
  attempt([&] {
    const NamedTable covariance = read_covmat(folder / "a.covmat");
    promise(covariance.values.rows() == std::ssize(covariance.names) && covariance.values.allFinite());
  });
  for (const auto& files : {std::vector{folder / "a.bestfit"}, {folder / "a.bestfit", folder / "a.covmat"}}) {
    fs::path study;
    attempt([&] { study = convert_to_study(files, folder / fmt::format("{}.yaml", files.size())).study; });
    if (study.empty() || read_file(study).contains("\nunconverted:")) continue;
    promise(!read_study(Setting::load(study)).emulator.empty());
  }
  return 0;
}

}  // namespace cosmobelt::fuzzing
