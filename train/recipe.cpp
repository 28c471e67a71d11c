#include "train/recipe.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "io/table.hpp"
#include "model/study.hpp"
#include "theory/tensors.hpp"

namespace cosmobelt {
namespace {

constexpr std::size_t kMaxInputs = 32;
constexpr std::size_t kMaxRegions = 50;

const Domain kAroundPlanck = {{Param::omega_b, 0.0214, 0.0234},     {Param::omega_cdm, 0.111, 0.129},
                              {Param::theta_s_100, 1.0399, 1.0437}, {Param::ln_A_s_damped, 2.895, 2.975},
                              {Param::n_s, 0.938, 0.994},           {Param::tau_reio, 0.02, 0.09}};

Neutrinos read_recipe_neutrinos(const Setting& block) {
  block.allow_only({"massive", "N_ur"});
  return {static_cast<int>(block.at("massive").integer(1, 3)), block.at("N_ur").positive()};
}

void read_class_model(const Setting& root, Recipe& recipe) {
  ClassModel& model = recipe.class_model;
  model.neutrinos = read_recipe_neutrinos(root.at("neutrinos"));
  model.settings = default_class_settings();
  recipe.l_max = std::stoi(model.settings["l_max_scalars"]);
  if (const Setting* modes = root.find("modes"); modes != nullptr && modes->choice({"scalars", "tensors"}) == 1) {
    model = model.tensors_only();
    recipe.l_max = kHighestTensorMultipole;
  }
  const Setting* block = root.find("class");
  if (block == nullptr) return;
  add_class_settings(*block, model);
  if (const Setting* highest = block->find("l_max_scalars")) {
    recipe.l_max = static_cast<int>(highest->integer(100, 10000));
  }
}

/// Enough for a linear model that can find the region of a study.
int starting_runs(const Domain& domain) { return 3 * static_cast<int>(domain.size() + 1); }

Axis with_warp(Axis axis, const Setting& block) {
  const Setting* power = block.find("power");
  const Setting* shift = block.find("shift");
  axis.power = power != nullptr ? power->number() : 1;
  axis.shift = shift != nullptr ? shift->number() : 0;
  const double product = (axis.lower + axis.shift) * (axis.upper + axis.shift);
  if (axis.is_warped() && (product < 0 || (product == 0 && axis.power <= 0))) {
    block.fail("a power needs a range that stays on one side of zero; add a shift");
  }
  return axis;
}

Axis read_range(Param param, const Setting& entry) {
  const Axis range{param, entry.at("min").number(), entry.at("max").number()};
  if (range.lower >= range.upper) entry.fail("min is not below max; correct the range");
  if (range.lower < info(param).physical_lower) {
    entry.fail(fmt::format("min cannot be below {}", info(param).physical_lower));
  }
  return range;
}

int read_count(const Setting& block, const std::string& key, int fallback, int lowest, int highest) {
  const Setting* setting = block.find(key);
  return setting != nullptr ? static_cast<int>(setting->integer(lowest, highest)) : fallback;
}

/// A table under a line of names.
std::vector<Point> read_points(const Setting& setting, const Domain& domain) {
  const fs::path file = setting.path();
  const std::string content = read_file(file);
  std::vector<Column> columns;
  for (const Axis& axis : domain) {
    Column& column = columns.emplace_back(info(axis.param).aliases);
    column.names.insert(column.names.begin(), name_of(axis.param));
  }
  const Table table(file, content, columns, Table::Header::needed, 2000);
  std::vector<Point> points;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    Point& point = points.emplace_back(standard_point(domain));
    for (std::size_t a = 0; a < domain.size(); ++a) point[domain[a].param] = table.number(row, a);
    point[Param::ln_A_s_1e10] = point[Param::ln_A_s_damped] + 2 * point[Param::tau_reio];
    if (!contains(domain, point)) table.fail(row, "is outside the domain; remove it");
  }
  return points;
}

/// The axes beyond LCDM that the block's `vary` does not list. Without that key every axis varies.
std::vector<Param> read_fixed_params(const Setting& block, const Domain& sampling) {
  const Setting* vary = block.find("vary");
  if (vary == nullptr) return {};
  std::vector<Param> fixed;
  for (const Axis& axis : sampling) {
    if (is_custom(axis.param) || info(axis.param).role == Role::extension) fixed.push_back(axis.param);
  }
  for (const Setting& item : vary->items()) {
    const Param param =
        find_param(item.text()).or_else([&] { return std::optional(custom_param(item.text())); }).value();
    if (std::erase(fixed, param) == 0) {
      item.fail(
          fmt::format("'{}' is repeated, or is not among the domain's inputs beyond LCDM; remove it", item.text()));
    }
  }
  for (const Param param : fixed) {
    if (const double value = standard_point(sampling)[param]; !find_axis(sampling, param)->contains(value)) {
      vary->fail(fmt::format("fixes {} at {}, which is outside the domain; list it", name_of(param), value));
    }
  }
  return fixed;
}

RecipeVariant read_variant(const Setting& block, const Recipe& recipe) {
  block.allow_only({"class", "neutrinos", "regions", "runs"});
  if (block.key().contains('/')) block.fail("becomes part of a file name; remove the '/'");
  RecipeVariant variant{block.key(), recipe.class_model, {}, static_cast<int>(block.at("runs").integer(1, 20000))};
  if (const Setting* neutrinos = block.find("neutrinos")) {
    variant.class_model.neutrinos = read_recipe_neutrinos(*neutrinos);
  }
  if (const Setting* settings = block.find("class")) add_class_settings(*settings, variant.class_model);
  for (const Setting& item : block.at("regions").items()) {
    const auto region = std::ranges::find(recipe.regions, item.text(), &SampleRegion::name);
    if (region == recipe.regions.end()) {
      item.fail(fmt::format("there is no region '{}'; correct the name", item.text()));
    }
    variant.regions.push_back(static_cast<int>(region - recipe.regions.begin()));
  }
  return variant;
}

SampleRegion read_region(const Setting& block, const Domain& sampling) {
  if (const Setting* points = block.find("points")) {
    block.allow_only({"points"});
    return {.name = block.key(), .sampling = sampling, .listed = read_points(*points, sampling)};
  }
  block.allow_only({"runs", "held_out", "weight", "ranges", "slopes", "vary"});
  SampleRegion region{
      block.key(), sampling, {}, read_count(block, "runs", 240, 1, 20000), read_count(block, "held_out", 64, 2, 2000)};
  if (const Setting* weight = block.find("weight")) region.weight = weight->positive();
  region.fixed = read_fixed_params(block, sampling);
  const auto axis_for = [&](const Setting& entry) -> Axis& {
    const auto axis = std::ranges::find(region.sampling, read_param(entry), &Axis::param);
    if (axis == region.sampling.end()) entry.fail("is not in the domain; add it there, or remove it here");
    if (std::ranges::contains(region.fixed, axis->param)) {
      entry.fail("is fixed here; list it under `vary`, or remove it");
    }
    return *axis;
  };
  for (const Setting& entry : block.at("ranges").entries()) {
    entry.allow_only({"min", "max"});
    Axis& axis = axis_for(entry);
    const Axis range = read_range(axis.param, entry);
    if (!axis.contains(range.lower) || !axis.contains(range.upper)) entry.fail("reaches outside the domain; narrow it");
    std::tie(axis.lower, axis.upper) = std::pair(range.lower, range.upper);
  }
  const Setting* slopes = block.find("slopes");
  for (const Setting& driver : slopes != nullptr ? slopes->entries() : std::vector<Setting>()) {
    for (const Setting& entry : driver.entries()) {
      region.shears.push_back({axis_for(driver).param, axis_for(entry).param, entry.number()});
    }
  }
  return region;
}

/// Sets the recipe's domain, and returns it under the warps of its `sampling` keys.
Domain read_domain(const Setting& block, Recipe& recipe) {
  Domain sampling;
  using enum Param;
  const auto required = recipe.class_model.gives_tensors()
                            ? std::vector{omega_b, omega_cdm, theta_s_100, tau_reio, n_t}
                            : std::vector{omega_b, omega_cdm, theta_s_100, ln_A_s_damped, n_s, tau_reio};
  if (block.entries().size() > kMaxInputs) block.fail(fmt::format("give at most {} inputs", kMaxInputs));
  for (const Setting& entry : block.entries()) {
    const Param param = read_param(entry);
    if (is_custom(param) && entry.key().find_first_of(" *?#!=") != std::string::npos) {
      entry.fail("GetDist's files cannot hold a name with a space or any of *?#!=; use another name of this input");
    }
    if (param == h) {
      entry.allow_only({"min", "max"});
      recipe.hubble = read_range(h, entry);
      continue;
    }
    const ClassInput& settings = recipe.class_model.settings;
    const double standard =
        parse_number(settings.contains(entry.key()) ? settings.at(entry.key()) : "").value_or(kInfinity);
    if (is_custom(param) && standard == kInfinity) {
      fail_unknown_param(entry, {}, "for an input of CLASS, give its standard value under `class` too");
    }
    const bool optional = param == mnu || param == w0 || param == wa || param == N_eff || is_custom(param);
    if (!optional && !std::ranges::contains(required, param)) {
      entry.fail(fmt::format("cannot be an input; use {}, mnu, w0, wa, N_eff and inputs of CLASS",
                             fmt::join(required | std::views::transform(name_of), ", ")));
    }
    if (std::ranges::contains(recipe.domain, param, &Axis::param)) {
      entry.fail("is given twice under two names; keep one");
    }
    entry.allow_only(param == mnu || param == w0 || is_custom(param)
                         ? std::vector<std::string>{"min", "max", "power", "shift", "sampling"}
                         : std::vector<std::string>{"min", "max"});
    Axis& axis = recipe.domain.emplace_back(with_warp(read_range(param, entry), entry));
    if (is_custom(param)) axis.standard = standard;
    if (is_custom(param) && !axis.contains(standard)) {
      entry.fail(fmt::format("does not hold its standard value {}; change one of them", standard));
    }
    const Setting* warp = entry.find("sampling");
    if (warp != nullptr) warp->allow_only({"power", "shift"});
    sampling.push_back(warp != nullptr ? with_warp(axis, *warp) : axis);
  }
  if (const Axis* axis = find_axis(recipe.domain, w0);
      axis != nullptr && axis->is_warped() && find_axis(recipe.domain, wa) != nullptr) {
    block.fail("with wa, w0 cannot have a power; remove it");
  }
  for (const Param param : required) {
    if (find_axis(recipe.domain, param) != nullptr) continue;
    if (!recipe.goal) block.fail(fmt::format("'{}' is missing; add its range, or name a `study`", name_of(param)));
    sampling.push_back(recipe.domain.emplace_back(*find_axis(kAroundPlanck, param)));
    recipe.widest.push_back(*find_axis(widest_lcdm(), param));
  }
  return sampling;
}

}  // namespace

/// CLASS's default multipole grid moves with the cosmology and makes chi2 jitter by 0.09. These cut that to 0.007.
ClassInput default_class_settings() {
  return {{"output", "tCl,pCl,lCl,mPk"}, {"lensing", "yes"},
          {"non_linear", "halofit"},     {"l_max_scalars", "3200"},
          {"P_k_max_1/Mpc", "1"},        {"l_linstep", "20"},
          {"l_logstep", "1.06"},         {"perturbations_sampling_stepsize", "0.05"},
          {"delta_l_max", "800"}};
}

const Domain& widest_lcdm() {
  static const Domain limits = {{Param::omega_b, 0.015, 0.03},   {Param::omega_cdm, 0.06, 0.2},
                                {Param::theta_s_100, 1.0, 1.08}, {Param::ln_A_s_damped, 2.6, 3.3},
                                {Param::n_s, 0.8, 1.15},         {Param::tau_reio, 0.01, 0.2}};
  return limits;
}

void add_class_settings(const Setting& block, ClassModel& model) {
  ClassInput taken = ClassModel{{}, model.neutrinos}.input(Point());
  taken.erase("c_gamma_k_H_square_max");  // only a default
  for (const Setting& entry : block.entries()) {
    if (taken.contains(entry.key()) || find_param(entry.key()) || entry.key() == "base_path") {
      entry.fail("is set by cosmobelt for each run; remove it");
    }
    const auto number = parse_number(entry.text());
    const bool is_fortran = number && entry.text().find_first_of("dD") != std::string::npos;  // which CLASS misreads
    model.settings[entry.key()] = is_fortran ? fmt::format("{}", *number) : entry.text();
  }
}

double Recipe::weight_of(int region) const {
  constexpr double kStudyWeight = 4;
  return region == kStudyRegion ? kStudyWeight : region < std::ssize(regions) ? regions[region].weight : 1;
}

void Recipe::extend_to(int highest) {
  constexpr int kLensingSuffices = 3200;
  if (highest <= l_max) return;
  class_model.settings["l_max_scalars"] = std::to_string(l_max = highest);
  if (highest > kLensingSuffices) class_model.settings["accurate_lensing"] = "1";
  regions = {{regions[0].name, regions[0].sampling, {}, starting_runs(domain), 0}};
  borrowed_sets.clear();
  high_l_width = other_width = std::nullopt;
}

Recipe read_recipe(const Setting& root, const fs::path& output) {
  root.allow_only({"modes",       "class",    "neutrinos",    "domain", "runs",     "held_out", "high_l_width",
                   "other_width", "regions",  "training_set", "borrow", "validate", "compare",  "study",
                   "t_error",     "max_runs", "vary",         "fit",    "nodes",    "variants"});
  Recipe recipe{.root = root};
  read_class_model(root, recipe);
  if (const Setting* study = root.find("study")) {
    if (recipe.class_model.gives_tensors()) study->fail("is for scalars; remove it");
    Goal& goal = recipe.goal.emplace(study->path());
    if (const Setting* error = root.find("t_error")) goal.t_error = error->positive();
    goal.max_runs = read_count(root, "max_runs", goal.max_runs, 0, 20000);
  }
  for (const char* key : {"t_error", "max_runs"}) {
    if (!recipe.goal && root.find(key) != nullptr) root.at(key).fail("needs a `study`; name one, or remove this");
  }
  const Domain sampling = read_domain(root.at("domain"), recipe);
  const int fewest = recipe.goal ? starting_runs(sampling) : 48;
  recipe.regions.push_back({"whole domain",
                            sampling,
                            {},
                            read_count(root, "runs", recipe.goal ? fewest : 240, fewest, 20000),
                            read_count(root, "held_out", recipe.goal ? 0 : 64, recipe.goal ? 0 : 2, 2000)});
  recipe.regions[0].fixed = read_fixed_params(root, sampling);
  if (const Setting* regions = root.find("regions")) {
    if (regions->entries().size() > kMaxRegions) regions->fail(fmt::format("give at most {} regions", kMaxRegions));
    for (const Setting& region : regions->entries()) recipe.regions.push_back(read_region(region, sampling));
  }
  if (const Setting* fit = root.find("fit")) {
    recipe.should_fit = fit->choice({"true", "false"}) == 0;
    if (!recipe.should_fit && recipe.goal) fit->fail("a `study` needs a fit; remove one of the two keys");
  }
  if (const Setting* nodes = root.find("nodes")) recipe.has_coarse_nodes = nodes->choice({"fine", "coarse"}) == 1;
  if (const Setting* variants = root.find("variants")) {
    if (recipe.should_fit) variants->fail("are generated, but not fitted; add `fit: false`");
    for (const Setting& block : variants->entries()) recipe.variants.push_back(read_variant(block, recipe));
  }
  if (const Setting* width = root.find("high_l_width")) recipe.high_l_width = width->integer(0, 128);
  if (const Setting* width = root.find("other_width")) recipe.other_width = width->integer(0, 128);
  if (const Setting* borrow = root.find("borrow")) {
    for (const Setting& item : borrow->items()) recipe.borrowed_sets.push_back(item.path());
  }
  const Setting* set = root.find("training_set");
  recipe.training_set = set != nullptr ? set->path() : output / "training_set.cbor";
  return recipe;
}

}  // namespace cosmobelt
