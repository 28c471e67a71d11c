// A compiled study. Each four bytes of the input change one byte of the kernels' structs, under a sound checksum. The
// kernels must stay within their arrays on any file that is accepted.
#include "fit/compiled_file.hpp"
#include "kernels/toy.hpp"
#include "tests/fuzz/support.hpp"

namespace cosmobelt::fuzzing {
namespace {

CompiledFile sound_study() {
  CompiledFile study{.jobs = {1, kernel::ToyJob{.noise = 1}}};
  study.model = {{.n_params = 2, .n_hidden = 1, .n_rows = 3, .n_scales = 1, .pivot = -1},
                 Eigen::MatrixXd::Identity(3, 3),
                 Eigen::VectorXd::Zero(3)};
  study.jobs[0].conditional.n_scouts = study.jobs[0].free.n_scouts = 1;
  return study;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const fs::path file = scratch_file("");
  static const Json sound =
      (sound_study().save(file), CompiledFile::load(file), read_document(file, CompiledFile::kFormat));
  Json body = sound;
  if (const Json patch = Json::parse(data, data + size, nullptr, false); !patch.is_discarded()) {
    body.merge_patch(patch);
  } else {
    for (std::size_t i = 0; i + 4 <= size; i += 4) {
      std::uint32_t word = 0;
      std::memcpy(&word, data + i, 4);
      auto& bytes = body[word % 2 == 0 ? "model" : "jobs"].get_binary();
      bytes[(word & 0xFFFFFFU) / 2 % bytes.size()] = word >> 24U;
    }
  }
  write_document(file, CompiledFile::kFormat, body);
  attempt([&] {
    CompiledFile study = CompiledFile::load(file);
    study.jobs[0].schedule = {1, 2};
    kernel::ToyResult toy{};
    if (study.model.view.n_params <= 5) {
      kernel::run_toys<float, 5>(study.model.view, study.jobs[0], 0, 1, &toy, nullptr);
    }
    promise(study.model.compress(study.model.origin).size() == study.model.view.n_rows);
  });
  return 0;
}

}  // namespace cosmobelt::fuzzing
