#include "model/study.hpp"

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "theory/emulator.hpp"

namespace cosmobelt {
namespace {

/// h and H0 are one parameter in two units.
Param canonical(Param param) { return param == Param::H0 ? Param::h : param; }

const std::vector<Setting>& limited_entries(const Setting& block) {
  constexpr std::size_t kMaxEntries = 200;
  if (block.entries().size() > kMaxEntries) block.fail(fmt::format("give at most {} entries", kMaxEntries));
  return block.entries();
}

ParamSpec read_spec(const Setting& entry) {
  ParamSpec spec = default_spec(read_param(entry), entry);
  if (entry.is_scalar()) {
    spec.fixed = entry.number();
    return spec;
  }
  entry.allow_only({"min", "max", "measured", "sigma"});
  if (const Setting* min = entry.find("min")) spec.lower = min->number();
  if (const Setting* max = entry.find("max")) spec.upper = max->number();
  if (spec.lower >= spec.upper) {
    entry.fail(fmt::format("min {} is not below max {}; correct the range, or give one number to fix it", spec.lower,
                           spec.upper));
  }
  const Setting* measured = entry.find("measured");
  const Setting* sigma = entry.find("sigma");
  spec.usual_measurement = measured == nullptr && sigma == nullptr;
  const bool none = measured != nullptr && sigma == nullptr && lower_case(measured->text()) == "none";
  if (!spec.usual_measurement && !none) spec.measured = {entry.at("measured").number(), entry.at("sigma").positive()};
  return spec;
}

void append_spec(std::vector<ParamSpec>& specs, const ParamSpec& spec) {
  for (const ParamSpec& earlier : specs) {
    if (canonical(earlier.param) == canonical(spec.param)) {
      spec.place.fail(fmt::format("is the same parameter as {}; keep one", earlier.place.key()));
    }
  }
  specs.push_back(spec);
}

std::vector<ParamSpec> read_specs(const Setting* block) {
  std::vector<ParamSpec> specs;
  if (block == nullptr) return specs;
  for (const Setting& entry : limited_entries(*block)) append_spec(specs, read_spec(entry));
  return specs;
}

std::vector<ParamSpec> read_point(const Setting* block) {
  std::vector<ParamSpec> specs = read_specs(block);
  for (const ParamSpec& spec : specs) {
    if (!spec.fixed) spec.place.fail("needs one number");
  }
  return specs;
}

std::vector<std::vector<ParamSpec>> read_truths(const Setting& block) {
  constexpr std::size_t kMaxTruths = 100;
  std::vector<std::vector<ParamSpec>> truths = {{}};
  for (const Setting& entry : limited_entries(block)) {
    std::vector<std::vector<ParamSpec>> longer;
    for (const auto& earlier : truths) {
      for (const double value : entry.numbers()) {
        ParamSpec spec = default_spec(read_param(entry), entry);
        spec.fixed = value;
        append_spec(longer.emplace_back(earlier), spec);
        if (longer.size() > kMaxTruths) block.fail(fmt::format("its lists make more than {} points", kMaxTruths));
      }
    }
    truths = std::move(longer);
  }
  return truths;
}

/// A parameter that is tested is a free parameter of the model.
void set_free(Param param, const Setting& place, Study& study) {
  for (const ParamSpec& spec : study.params) {
    if (canonical(spec.param) != canonical(param)) continue;
    if (spec.fixed) place.fail("is fixed under params; remove it there, or give it a min and a max");
    if (spec.param != param) place.fail(fmt::format("is also called {}; use one name for both", spec.place.key()));
  }
  if (find_spec(study.params, param) == nullptr) study.params.push_back(default_spec(param, place));
}

Interest read_interest(const Setting& entry, bool one_of_two) {
  Interest interest{read_param(entry), entry, {}, one_of_two ? 49 : 21};
  entry.allow_only({"min", "max", "points", "values"});
  if (const Setting* values = entry.find("values")) {
    if (entry.entries().size() > 1) entry.fail("give either values, or min, max and points");
    interest.values = values->numbers();
    std::ranges::sort(interest.values);
    if (interest.values.size() > kMaxScanPoints) values->fail(fmt::format("give at most {} values", kMaxScanPoints));
    if (std::ranges::adjacent_find(interest.values) != interest.values.end()) {
      values->fail("a value is repeated; keep one");
    }
    return interest;
  }
  if (const Setting* points = entry.find("points")) {
    interest.points = static_cast<int>(points->integer(2, kMaxScanPoints));
  }
  if (entry.find("min") == nullptr && entry.find("max") == nullptr) return interest;
  const double min = entry.at("min").number();
  const double max = entry.at("max").number();
  if (min >= max) entry.fail(fmt::format("min {} is not below max {}; correct the range", min, max));
  // Rounded, so that 0.09 is not 0.09000000000000001.
  const double scale = std::pow(10, 13 - std::min(0.0, std::ceil(std::log10(std::max(-min, max)))));
  for (int i = 0; i < interest.points; ++i) {
    const double value =
        std::clamp(std::round(std::lerp(min, max, i / (interest.points - 1.0)) * scale) / scale, min, max);
    if (i > 0 && !(value > interest.values.back())) entry.fail("its points cannot be told apart; correct the range");
    interest.values.push_back(value);
  }
  return interest;
}

void read_interests(const Setting& block, Study& study) {
  constexpr int kMaxSide = 101;
  const std::size_t count = block.entries().size();
  if (count > 2) block.fail("name one or two parameters here");
  for (const Setting& entry : block.entries()) {
    const Interest& interest = study.interests.emplace_back(read_interest(entry, count == 2));
    const auto points = interest.values.empty() ? interest.points : std::ssize(interest.values);
    if (count == 2 && (points < 3 || points > kMaxSide)) {
      entry.fail(fmt::format("with two parameters, give from 3 to {} points for each", kMaxSide));
    }
    set_free(interest.param, entry, study);
  }
  if (count == 2 && study.interests[0].param == study.interests[1].param) block.fail("names one parameter twice");
}

void read_construction(const Setting& root, Study& study) {
  if (const Setting* methods = root.find("methods")) {
    const std::vector<std::string> names = {"graphical", "boundary_corrected", "neyman", "parabola", "cls", "central",
                                            "upper",     "likelihood_ratio"};
    for (const Setting& method : methods->items()) {
      if (const std::size_t i = method.choice(names); i > 2) study.methods.insert(names[i]);
    }
  }
  if (const Setting* name = root.find("generate_at")) {
    study.generate_at = static_cast<Generating>(name->choice(generating_names()));
  }
  if (const Setting* precision = root.find("precision")) study.precision = precision->positive();
  if (const Setting* trials = root.find("coverage")) study.coverage = trials->integer(0, 10'000'000);
  if (const Setting* nodes = root.find("nodes")) study.nodes = static_cast<int>(nodes->integer(4, kMaxScanPoints));
  if (const Setting* samples = root.find("samples")) study.samples = samples->integer(1000, 2'000'000);
  if (study.interests.size() < 2) return;
  for (const auto& [key, given] : {std::pair("methods", !study.methods.empty()),
                                   {"precision", study.precision.has_value()},
                                   {"coverage", study.coverage.has_value()}}) {
    if (given) root.at(key).fail("is for one parameter of interest; remove it");
  }
}

Sweep read_sweep(const Setting& block, const Setting& root) {
  if (block.entries().size() != 1 || block.entries()[0].entries().size() != 1) {
    block.fail("name one likelihood and one of its settings, as in {survey.litebird: {f_sky: [0.5, 0.7]}}");
  }
  const Setting& entry = block.entries()[0];
  if (root.at("likelihood").find(entry.key()) == nullptr) entry.fail("is not under likelihood; use its name there");
  if (entry.entries()[0].numbers().size() > 100) entry.fail("give at most 100 values");
  return {root.at("likelihood").at(entry.key()).key(), entry.entries()[0]};
}

void read_theory(const Setting& theory, Study& study) {
  theory.allow_only({"emulator"});
  const Setting& emulator = theory.at("emulator");
  if (lower_case(emulator.text()) == "background") {
    study.emulator = "background";
    return;
  }
  fs::path path = fs::absolute(emulator.path()).lexically_normal();
  study.emulator = path.string();
  if (std::ranges::contains(shipped_emulator_names(), lower_case(emulator.text()))) {
    study.emulator = lower_case(emulator.text());
    path = shipped_emulators() / study.emulator;
  }
  study.emulator_file = fs::is_directory(path) ? path / Emulator::kFileName : path;
}

std::vector<double> read_levels(const Setting& setting) {
  std::vector<double> levels = setting.numbers();
  if (levels.size() > 10) setting.fail("give at most 10 levels");
  for (const double level : levels) {
    if (level <= 0 || level >= 1) setting.fail(fmt::format("{} is no confidence level; write 95% as 0.95", level));
  }
  std::ranges::sort(levels);
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  return levels;
}

}  // namespace

const std::vector<std::string>& generating_names() {
  static const std::vector<std::string> names = {"conditional", "truth", "berger_boos"};
  return names;
}

const std::vector<std::string>& minimizer_names() {
  static const std::vector<std::string> names = {"lm", "anneal"};
  return names;
}

std::vector<Param> Study::tested_params() const {
  std::vector<Param> tested;
  tested.reserve(interests.size() + null_point.size());
  for (const Interest& interest : interests) tested.push_back(interest.param);
  for (const ParamSpec& spec : null_point) tested.push_back(spec.param);
  return tested;
}

fs::path shipped_emulators() { return install_prefix() / "share/cosmobelt/emulators"; }

std::vector<std::string> shipped_emulator_names() {
  std::vector<std::string> names;
  for (const auto& folder : fs::directory_iterator(shipped_emulators())) {
    if (folder.is_directory() && folder.path().filename() != "tensors") names.push_back(folder.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

Param read_param(const Setting& entry) {
  if (const auto param = find_param(entry.key())) return *param;
  const std::string lower = lower_case(entry.key());
  if (lower == "theta_mc_100" || lower == "theta" || lower == "cosmomc_theta") {
    entry.fail("CAMB's theta_MC is not CLASS's theta_s; give theta_s_100, h or H0");
  }
  if (lower == "as" || lower == "a_s") entry.fail("give the amplitude as ln_A_s_1e10 = ln(1e10 A_s)");
  if (lower == "m_ncdm") entry.fail("is the mass of one species; give the sum of the masses as mnu");
  if (lower.starts_with("omega_") && find_param(lower)) {
    entry.fail(fmt::format("a capital Omega is a density fraction; give {} = Omega h^2", lower));
  }
  return custom_param(entry.key());
}

void fail_unknown_param(const Setting& entry, const Domain& domain, const std::string& remedy) {
  std::vector<std::string> names;
  for (const Axis& axis : domain) {
    if (is_custom(axis.param)) names.push_back(name_of(axis.param));
  }
  for (const ParamInfo& known : all_params()) names.push_back(known.name);
  entry.fail(fmt::format("unknown parameter ({}); {}", remedy, suggest(entry.key(), names)));
}

ParamSpec default_spec(Param param, const Setting& place) {
  return {.param = param, .place = place, .lower = info(param).physical_lower};
}

ParamSpec& adopt_usual(Study& study, const Nuisance& usual, const Setting& place) {
  auto spec = std::ranges::find(study.params, usual.param, &ParamSpec::param);
  if (spec == study.params.end()) {
    spec = study.params.insert(spec, default_spec(usual.param, place));
    spec->fixed = usual.fixed;
  }
  if (spec->fixed) return *spec;
  if (spec->lower == -kInfinity) spec->lower = usual.lower;
  if (spec->upper == kInfinity) spec->upper = usual.upper;
  if (spec->lower >= spec->upper) {
    spec->place.fail(fmt::format("its usual range is {} to {}; give both min and max", usual.lower, usual.upper));
  }
  return *spec;
}

const ParamSpec* find_spec(const std::vector<ParamSpec>& specs, Param param) {
  const auto found = std::ranges::find(specs, param, &ParamSpec::param);
  return found == specs.end() ? nullptr : &*found;
}

Study read_study(const Setting& root) {
  if (const Setting* block = root.find("unconverted"); block != nullptr && !block->is_empty()) {
    block->fail(
        fmt::format("the study differs from the file that it was converted from ({}); resolve each difference, "
                    "then remove this block",
                    block->items().front().text()));
  }
  root.allow_only({"theory",    "likelihood", "params",       "interest", "levels", "methods",    "toys",
                   "seed",      "minimizer",  "exact_checks", "audit",    "truth",  "null_point", "generate_at",
                   "precision", "coverage",   "nodes",        "samples",  "sweep",  "exact_toys"});
  Study study{.root = root};
  read_theory(root.at("theory"), study);
  if (const Setting* block = root.find("likelihood")) study.likelihoods = limited_entries(*block);
  study.params = read_specs(root.find("params"));
  if (const Setting* block = root.find("truth")) study.truths = read_truths(*block);
  if (const Setting* block = root.find("interest")) read_interests(*block, study);
  study.null_point = read_point(root.find("null_point"));
  for (const ParamSpec& spec : study.null_point) set_free(spec.param, spec.place, study);
  if (const Setting* levels = root.find("levels")) study.levels = read_levels(*levels);
  read_construction(root, study);
  if (const Setting* block = root.find("sweep")) study.sweep = read_sweep(*block, root);
  if (const Setting* toys = root.find("toys")) study.toys = toys->integer(1, kMaxToys);
  if (const Setting* seed = root.find("seed")) study.seed = seed->integer(0, kMaxSeed);
  if (const Setting* name = root.find("minimizer")) {
    study.minimizer = static_cast<kernel::Minimizer>(name->choice(minimizer_names()));
  }
  if (const Setting* runs = root.find("exact_checks")) study.exact_checks = static_cast<int>(runs->integer(0, 10000));
  if (const Setting* toys = root.find("exact_toys")) study.exact_toys = static_cast<int>(toys->integer(0, 10000));
  if (const Setting* toys = root.find("audit")) study.audit = static_cast<int>(toys->integer(0, 1'000'000));
  return study;
}

}  // namespace cosmobelt
