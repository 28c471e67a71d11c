// YAML, and the study that it holds.
#include "model/study.hpp"
#include "tests/fuzz/support.hpp"

namespace cosmobelt::fuzzing {

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  attempt([&] {
    const Study study = read_study(Setting::parse({data, size}, "study.yaml"));
    promise(study.interests.size() <= 2 && !study.truths.empty() && !study.levels.empty());
    for (const double level : study.levels) promise(level > 0 && level < 1);
    for (const ParamSpec& spec : study.params) {
      promise(spec.lower < spec.upper && (!spec.measured || spec.measured->sigma > 0));
    }
    for (const Interest& interest : study.interests) {
      const auto& values = interest.values;
      promise(values.size() <= kMaxScanPoints &&
              std::ranges::all_of(values, [](double v) { return std::isfinite(v); }));
      promise(std::ranges::adjacent_find(values, std::greater_equal()) == values.end());
    }
  });
  return 0;
}

}  // namespace cosmobelt::fuzzing
