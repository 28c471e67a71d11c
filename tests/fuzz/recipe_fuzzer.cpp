// What `train` is asked to make.
#include "tests/fuzz/support.hpp"
#include "train/recipe.hpp"

namespace cosmobelt::fuzzing {

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  attempt([&] {
    const Recipe recipe = read_recipe(Setting::parse({data, size}, fs::temp_directory_path() / "recipe.yaml"), "out");
    promise(!recipe.regions.empty() && recipe.l_max >= 100);
    for (const SampleRegion& region : recipe.regions) {
      promise(region.sampling.size() == recipe.domain.size() && region.weight > 0);
      for (const Axis& axis : region.sampling) promise(axis.lower < axis.upper && std::isfinite(axis.to_value(0.5)));
    }
    for (const Axis& axis : recipe.domain) promise(std::isfinite(axis.to_unit(axis.to_value(0.5))));
  });
  return 0;
}

}  // namespace cosmobelt::fuzzing
