#include "model/study_emulator.hpp"

#include "io/sha256.hpp"
#include "io/text.hpp"

namespace cosmobelt {
namespace {

/// The first parameter of this role that the study moves from its standard value, and the emulator cannot.
const ParamSpec* beyond(const Study& study, const Domain& domain, Role role) {
  const auto is_beyond = [&](const ParamSpec& spec) {
    const ParamInfo& known = info(spec.param);
    return known.role == role && find_axis(domain, spec.param) == nullptr && spec.fixed != known.standard;
  };
  if (const auto found = std::ranges::find_if(study.params, is_beyond); found != study.params.end()) return &*found;
  for (const auto& truth : study.truths) {
    if (const auto found = std::ranges::find_if(truth, is_beyond); found != truth.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

StudyEmulator load_emulator(const Study& study) {
  if (study.emulator_file.empty()) return {};
  fs::path file = study.emulator_file;
  if (!fs::exists(file)) {
    const Setting& name = study.root.at("theory").at("emulator");
    std::vector<std::string> names = shipped_emulator_names();
    names.emplace_back("background");
    name.fail(fmt::format("{} is missing, and no shipped emulator has this name; {}", file.string(),
                          suggest(name.text(), names)));
  }
  Emulator emulator = Emulator::load(file);
  if (emulator.class_model.gives_tensors()) {
    study.root.at("theory").fail("this emulator gives only tensors; put it in the folder `tensors` of one for scalars");
  }
  if (const fs::path extended = file.parent_path() / "extended" / Emulator::kFileName;
      beyond(study, emulator.domain, Role::extension) != nullptr && fs::exists(extended)) {
    emulator = Emulator::load(file = extended);
  }
  return {std::move(emulator), sha256(read_file(file)), file.parent_path()};
}

StudyEmulator complete_emulator(const Study& study, StudyEmulator loaded) {
  const Domain domain = loaded.emulator ? loaded.emulator->domain : Domain();
  if (const ParamSpec* spec = beyond(study, domain, Role::custom)) {
    fail_unknown_param(spec->place, domain, "an input of CLASS needs an emulator that was trained for it");
  }
  if (!loaded.emulator || beyond(study, domain, Role::tensor) == nullptr) return loaded;
  const fs::path folder = study.emulator_file.parent_path();
  const fs::path file =
      (fs::exists(folder / "tensors") ? folder : shipped_emulators()) / "tensors" / Emulator::kFileName;
  const Emulator& tensors = *(loaded.emulator->tensors = std::make_shared<const Emulator>(Emulator::load(file)));
  if (!tensors.class_model.gives_tensors()) {
    throw InputError("{}: gives no tensors; train it with `modes: tensors`", file.string());
  }
  // Custom parameters leave the tensors as they are, which the CLASS checks put to the test.
  if (const ParamSpec* spec = beyond(study, tensors.domain, Role::extension)) {
    spec->place.fail(fmt::format("{} does not vary it; fix it, or train tensors that do", file.string()));
  }
  loaded.sha256 = sha256(loaded.sha256 + read_file(file));
  return loaded;
}

}  // namespace cosmobelt
