#include "train/batch_generation.hpp"

#include <ranges>

#include "io/progress.hpp"
#include "theory/neutrino_ordering.hpp"
#include "train/generation.hpp"

namespace cosmobelt {
namespace {

struct SetGeneration {
  Recipe recipe;
  std::vector<DesignPoint> design;
  TrainingSet set;
};

/// The variant's set lies beside the recipe's, with the variant's name appended to the stem.
Recipe make_variant_recipe(Recipe recipe, const RecipeVariant& variant) {
  recipe.class_model = variant.class_model;
  recipe.training_set.replace_filename(fmt::format("{}_{}.cbor", recipe.training_set.stem().string(), variant.name));
  return recipe;
}

}  // namespace

std::vector<DesignPoint> make_interleaved_design(const Recipe& recipe) {
  std::multimap<double, DesignPoint> by_fraction;
  const std::vector<DesignPoint> design = make_design(recipe);
  const auto is_same_group = [](const DesignPoint& first, const DesignPoint& second) {
    return first.region == second.region && first.held_out == second.held_out;
  };
  for (const auto group : design | std::views::chunk_by(is_same_group)) {
    for (const auto [index, point] : std::views::enumerate(group)) {
      by_fraction.emplace((static_cast<double>(index) + 0.5) / static_cast<double>(group.size()), point);
    }
  }
  return by_fraction | std::views::values | std::ranges::to<std::vector>();
}

std::vector<DesignPoint> select_variant_points(const std::vector<DesignPoint>& design, const RecipeVariant& variant) {
  const ClassInput& settings = variant.class_model.settings;
  const double minimum_mass = settings.contains(kOrderingKey) ? get_minimum_mass_sum(settings.at(kOrderingKey)) : 0;
  const auto is_eligible = [&](const DesignPoint& candidate) {
    return std::ranges::contains(variant.regions, candidate.region) && candidate.point[Param::mnu] >= minimum_mass;
  };
  return design | std::views::filter(is_eligible) | std::views::take(variant.run_count) |
         std::ranges::to<std::vector>();
}

Json generate_training_sets(const Recipe& recipe, int threads) {
  const std::vector<DesignPoint> design = make_interleaved_design(recipe);
  std::vector<SetGeneration> generations = {{recipe, design, open_training_set(recipe)}};
  for (const RecipeVariant& variant : recipe.variants) {
    const Recipe variant_recipe = make_variant_recipe(recipe, variant);
    generations.push_back({variant_recipe, select_variant_points(design, variant), open_training_set(variant_recipe)});
  }
  // Workers idle at the end of each batch, so there are fewer batches for more workers.
  constexpr std::size_t kRunsPerWorker = 64;
  const std::size_t batch_count =
      1 + design.size() / (kRunsPerWorker * class_workers(recipe.class_model.settings, threads));
  for (std::size_t batch = 0; batch < batch_count; ++batch) {
    for (auto& [set_recipe, points, set] : generations) {
      std::vector<DesignPoint> missing;
      for (std::size_t i = points.size() * batch / batch_count; i < points.size() * (batch + 1) / batch_count; ++i) {
        if (find_run(set, points[i].point) == nullptr) missing.push_back(points[i]);
      }
      if (missing.empty()) continue;
      tell(fmt::format("{}: has {} of {} runs", set_recipe.training_set.string(), set.runs.size(), points.size()));
      add_runs(set_recipe, missing, threads, set);
    }
  }
  std::size_t run_count = 0;
  int failure_count = 0;
  for (const SetGeneration& generation : generations) {
    run_count += generation.set.runs.size();
    failure_count += generation.set.failed;
  }
  return {{"fitted", false},
          {"training_runs", run_count},
          {"failed_runs", failure_count},
          {"outliers", Json::array()},
          {"held_out", Json::object()}};
}

}  // namespace cosmobelt
