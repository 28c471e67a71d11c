#include "train/train.hpp"

#include "model/study_emulator.hpp"
#include "train/batch_generation.hpp"
#include "train/card.hpp"
#include "train/generation.hpp"
#include "train/refinement.hpp"

namespace cosmobelt {
namespace {

/// The recipe of the study's emulator, with the study as its goal. Returns too the set whose runs it can start from.
std::pair<Recipe, fs::path> recipe_for_study(const Setting& root, const fs::path& output, int l_max) {
  const StudyEmulator loaded = load_emulator(read_study(root));
  if (!loaded.emulator) root.at("theory").fail("`background` is exact, so there is nothing to train");
  const Json card = read_card(loaded.folder);
  const auto source = [&](const char* key) {
    const fs::path file = fs::weakly_canonical(loaded.folder / card.value(key, kCardFile));
    if (!card.contains(key) || !fs::exists(file)) {
      root.at("theory").fail(
          fmt::format("its emulator's {} is missing ({}); restore it, or train from a recipe", key, file.string()));
    }
    return file;
  };
  Recipe recipe = read_recipe(Setting::load(source("recipe")), output);
  recipe.extend_to(std::max(l_max, loaded.emulator->nodes.back()));
  recipe.training_set = output / "training_set.cbor";
  recipe.goal = {root.file()};
  recipe.should_fit = true;
  recipe.widest = widest_lcdm();
  return {recipe, recipe.l_max == loaded.emulator->nodes.back() ? source("training_set") : fs::path()};
}

/// Training again from the same recipe refines an emulator; another recipe must not replace it.
void claim_folder(const fs::path& output, const Recipe& recipe) {
  const fs::path own = read_card(output).value("recipe", "");
  if (fs::exists(output / Emulator::kFileName) && own.filename() != recipe.root.file().filename()) {
    throw InputError("{}: holds an emulator from another recipe; choose another folder with --output", output.string());
  }
}

/// Keeps other trainings from a set, wherever it lies. A kill leaves a directory with a lock file, which is harmless.
class SetLock {
 public:
  explicit SetLock(const fs::path& set) : folder_(set.string() + ".lock") {
    std::error_code read_only;
    fs::create_directories(folder_, read_only);
    if (!read_only) lock_.emplace(folder_);
  }
  SetLock(const SetLock&) = delete;
  SetLock& operator=(const SetLock&) = delete;
  ~SetLock() {
    lock_.reset();  // its file is in the directory
    std::error_code ignored;
    fs::remove(folder_, ignored);
  }

 private:
  fs::path folder_;
  std::optional<FolderLock> lock_;
};

/// While one emulator replaces another, the card says only where they come from: it never describes the wrong one.
void publish(const Emulator& emulator, const Json& card, const fs::path& output) {
  replace_file(output / Emulator::kFileName, [&](const fs::path& temporary) {
    emulator.save(temporary);
    Json sources;
    for (const char* key : {"format", "recipe", "training_set"}) sources[key] = card.at(key);
    write_file(output / kCardFile, sources.dump(2) + "\n");
  });
  write_file(output / kCardFile, card.dump(2) + "\n");
}

}  // namespace

Json train_emulator(const fs::path& file, const Options& options, const TrainOptions& wanted) {
  const fs::path output = options.output_for(file.stem());
  const Setting root = Setting::load(file);
  const bool is_study = root.find("theory") != nullptr;
  auto [recipe, earlier_set] = is_study ? recipe_for_study(root, output, static_cast<int>(wanted.l_max.value_or(0)))
                                        : std::pair(read_recipe(root, output), fs::path());
  if (!is_study && (wanted.l_max || wanted.t_error)) {
    throw InputError(
        "--l-max and --t-error are for a study; in a recipe, give `class: {{l_max_scalars: }}` and `t_error`");
  }
  if (!recipe.should_fit) {
    const SetLock set_lock(recipe.training_set);
    return generate_training_sets(recipe, options.threads);
  }
  if (recipe.goal) {
    recipe.goal->t_error = wanted.t_error.value_or(recipe.goal->t_error);
    read_study(Setting::load(recipe.goal->study));
  }
  if (options.device == DeviceChoice::cuda) {
    if (!torch_has_cuda()) {
      throw InputError("--device cuda: there is no GPU here, or LibTorch has no CUDA; use --device cpu");
    }
    recipe.device = Device::cuda;
  }
  const CardWriter writer(recipe, options.data, !is_study);
  const FolderLock lock(output);
  claim_folder(output, recipe);
  remove_unfinished_files(output);
  const SetLock set_lock(recipe.training_set);
  if (!earlier_set.empty() && !fs::exists(recipe.training_set)) write_file(recipe.training_set, read_file(earlier_set));

  TrainingSet set = open_training_set(recipe);
  const std::vector<TrainingRun> borrowed = borrowed_runs(recipe, set.nodes);
  add_runs(recipe, missing_points(recipe, set), options.threads, set);
  const auto [fitted, test] = recipe.goal ? refine(recipe, set, borrowed, options.data, options.threads)
                                          : Refined{fit_emulator(recipe, set, borrowed), {}};
  Json card = writer.make(fitted, set, output);
  if (recipe.goal) card["study"] = test;
  publish(fitted.emulator, card, output);
  return card;
}

}  // namespace cosmobelt
