// Cobaya's input. Whatever its names hold, they must not add to the blocks of the study.
#include "convert/convert.hpp"
#include "io/setting.hpp"
#include "tests/fuzz/support.hpp"

namespace cosmobelt::fuzzing {

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  attempt([&] {
    const fs::path output = scratch_folder("") / "study.yaml";
    const Setting study = Setting::load(convert_to_study({scratch_file({data, size})}, output).study);
    promise(study.find("theory") != nullptr);
    for (const Setting& block : study.entries()) {
      promise(block.key() == "theory" || block.key() == "likelihood" || block.key() == "params" ||
              block.key() == "unconverted");
    }
  });
  return 0;
}

}  // namespace cosmobelt::fuzzing
