// Reads a CMB survey, and shares the sky between a satellite and a survey from the ground.
#include <set>

#include "io/text.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/surveys/full_sky.hpp"
#include "likelihood/surveys/noise.hpp"
#include "likelihood/surveys/noise_file.hpp"
#include "likelihood/surveys/surveys.hpp"

namespace cosmobelt {
namespace {

using enum Spectrum;

// astro-ph/0604069, arXiv:1808.05955, 1808.07445 and 1610.02743.
constexpr const char* kPresets = R"(
survey.planck:
  {platform: satellite, beam_arcmin: [10, 7.1, 5], noise_T: [68.1, 42.6, 65.4], noise_P: [109.4, 81.3, 133.6],
   f_sky: 0.65, l_min: 2, l_max: 2500, fields: [T, E]}
survey.litebird:
  {platform: satellite, beam_arcmin: 31, noise_T: 4.1, noise_P: 5.8, f_sky: 0.7, l_min: 2, l_max: 1350, fields: [T, E, B]}
survey.simons_observatory:
  {platform: ground, beam_arcmin: [2.2, 1.4], noise_T: [8, 10], noise_P: [11.314, 14.142], f_sky: 0.4,
   l_min: 30, l_max: 5000, l_max_T: 3000, fields: [T, E, lensing]}
survey.cmb_s4:
  {platform: ground, beam_arcmin: 3, noise_T: 1, noise_P: 1.41, f_sky: 0.4, l_min: 30, l_max: 3000, fields: [T, E, lensing]}
)";
constexpr int kLastSingleMultipole = 50;  // up to here a satellite has the sky to itself, too
constexpr double kRequired = std::numeric_limits<double>::quiet_NaN();

bool is_cmb_survey(const Setting& entry) {
  const Setting* type = entry.find("type");
  return type != nullptr ? lower_case(type->text()) == kCmbSurvey
                         : Setting::parse(kPresets, "presets").find(entry.key()) != nullptr;
}

/// Which spectra a survey measures, where.
struct Footprint {
  explicit Footprint(const Setting& entry)
      : keys(entry, kPresets,
             {"platform", "fields", "f_sky", "l_min", "l_max", "l_max_T", "beam_arcmin", "noise_T", "noise_P", "knee_T",
              "knee_P", "knee_slope", "noise_file", "residual_lensing", "foreground_BB", "foreground_slope"}),
        is_satellite(keys.at("platform").choice({"ground", "satellite"}) == 1),
        f_sky(keys.number("f_sky", kRequired, 1e-4, 1)),
        l_min(static_cast<int>(keys.number("l_min", kRequired, 2, 10000))),
        l_max(static_cast<int>(keys.number("l_max", kRequired, l_min, 10000))),
        l_max_t(std::min(static_cast<int>(keys.number("l_max_T", l_max, 2, 10000)), l_max)) {
    const std::vector<std::string> names = {"T", "E", "B", "lensing"};
    keys.resolved["platform"] = is_satellite ? "satellite" : "ground";
    for (const Setting& item : keys.at("fields").items()) {
      const std::size_t field = item.choice(names);
      keys.resolved["fields"].push_back(names[field]);
      fields.insert(std::array{TT, EE, BB, PP}.at(field));
    }
  }

  /// Lensing is reconstructed on all scales, from the survey's own multipoles.
  [[nodiscard]] bool covers(Spectrum field, int l) const {
    return fields.contains(field) && (field == PP || l >= l_min) && l <= (field == TT || field == PP ? l_max_t : l_max);
  }

  /// The sky that it has at l, if `other` is there too.
  [[nodiscard]] double own_sky(Spectrum field, int l, const Footprint* other) const {
    if (!covers(field, l)) return 0;
    if (other == nullptr || !other->covers(field, l)) return f_sky;
    const bool goes_first = is_satellite == (l <= kLastSingleMultipole && field != PP);
    return goes_first ? f_sky : std::max(f_sky - other->f_sky, 0.0);
  }

  SurveyKeys keys;
  bool is_satellite;
  double f_sky;
  int l_min;
  int l_max;
  int l_max_t;
  std::set<Spectrum> fields;
};

Spectra read_noise(const Setting& entry, Footprint& survey, const Spectra& scalars, TermContext& context) {
  SurveyKeys& keys = survey.keys;
  Spectra noise(survey.l_max, 1);
  bool has_lensing = false;
  if (const Setting* file = keys.find("noise_file")) {
    for (const char* key : {"beam_arcmin", "noise_T", "noise_P", "knee_T", "knee_P", "knee_slope"}) {
      if (entry.find(key) != nullptr) entry.at(key).fail("is replaced by noise_file; remove one of them");
    }
    keys.resolved["noise_file"] = fs::absolute(file->path()).lexically_normal().string();
    has_lensing = read_noise_file(file->path(), context.read(*file, file->path()), survey.fields, survey.l_min, noise);
  } else {
    const Eigen::ArrayXd beams = keys.positives("beam_arcmin");
    const double slope = keys.number("knee_slope", -3, -10, 0);
    for (const auto& [name, field] : {std::pair("T", TT), {"P", EE}, {"P", BB}}) {
      const Eigen::ArrayXd depths = keys.positives(fmt::format("noise_{}", name), beams.size());
      const double knee = keys.number(fmt::format("knee_{}", name), 0, 0, 1e4);
      for (int l = 2; l <= survey.l_max; ++l) {
        noise(field, l) = white_noise(beams, depths, l) * (1 + (knee > 0 ? std::pow(l / knee, slope) : 0));
      }
    }
  }
  const double foreground = keys.number("foreground_BB", 0, 0, 1e3);
  const double index = keys.number("foreground_slope", -0.4, -4, 4);
  for (int l = 2; l <= survey.l_max; ++l) noise(BB, l) += foreground * std::pow(l / 80.0, index);
  if (survey.fields.contains(PP) && !has_lensing) {
    add_lensing_noise(scalars, survey.l_min, survey.l_max_t, survey.l_max, survey.l_max_t, noise);
  }
  return noise;
}

/// Adds bins of these spectra, which are one or TT, TE and EE, over the sky that `sky_at` gives each multipole. They
/// are single multipoles at first and grow to ten, but hold at least four modes.
void add_bins(const std::vector<Spectrum>& spectra, int l_max, const std::function<double(int)>& sky_at,
              std::vector<SkyBin>& bins, std::vector<Band>& bands) {
  constexpr double kFewestModes = 4;
  constexpr double kNearlyGaussian = 50;  // modes
  for (int first = 2, end = 2; first <= l_max; first = std::max(end, first + 1)) {
    const int width = first <= kLastSingleMultipole ? 1 : std::min(first / 25, 10);
    double modes = 0;
    for (end = first; end <= l_max && sky_at(end) > 0 && (end < first + width || modes < kFewestModes); ++end) {
      modes += (2 * end + 1) * sky_at(end);
    }
    if (modes < kFewestModes) continue;
    bins.push_back({static_cast<int>(spectra.size()), modes, first <= kLastSingleMultipole || modes < kNearlyGaussian});
    const Eigen::VectorXd weights = Eigen::VectorXd::NullaryExpr(end - first, [&](Eigen::Index i) {
      const int l = first + static_cast<int>(i);
      return (2 * l + 1) * sky_at(l) / modes;
    });
    for (const Spectrum spectrum : spectra) bands.push_back({spectrum, first, weights});
  }
}

/// The released data that see the same sky.
std::vector<std::string> overlapping_sources(const std::vector<Band>& bands) {
  constexpr int kPlanckEnds = 2508;
  std::set<std::string> sources;
  for (const Band& band : bands) {
    if (band.spectrum == PP) sources.insert(kLensing);
    if (band.spectrum == BB && band.l_min < 600) sources.insert({kPlanckB, kBicepKeck});
    if (band.spectrum != TT && band.spectrum != EE) continue;
    if (band.l_min < 30) sources.insert(band.spectrum == TT ? kPlanckLowT : kLowE);
    if (band.l_min >= 30 && band.l_min <= kPlanckEnds) sources.insert({kPlanckHighL, kSptSpectra});
  }
  return {sources.begin(), sources.end()};
}

}  // namespace

std::unique_ptr<const Term> load_cmb_survey(const Setting& entry, TermContext& context) {
  Footprint survey(entry);
  context.require_multipoles(entry, survey.l_max);
  std::optional<Footprint> other;
  for (const Setting& candidate : context.entries) {
    if (candidate.key() == entry.key() || !is_cmb_survey(candidate)) continue;
    if (other.emplace(candidate).is_satellite == survey.is_satellite) {
      candidate.fail(fmt::format(
          "sees the same sky as {}; combine one satellite with one survey from the ground, or join their channels",
          entry.key()));
    }
  }
  const auto sky = [&](Spectrum field, int l) { return survey.own_sky(field, l, other ? &*other : nullptr); };
  const auto joint = [&](int l) { return std::min(sky(TT, l), sky(EE, l)); };
  std::vector<SkyBin> bins;
  std::vector<Band> bands;
  add_bins({TT, TE, EE}, survey.l_max, joint, bins, bands);
  for (const Spectrum field : {TT, EE, BB, PP}) {
    add_bins({field}, survey.l_max, [&](int l) { return sky(field, l) - (field <= EE ? joint(l) : 0); }, bins, bands);
  }
  if (bands.empty()) entry.fail("has no sky of its own left to measure; widen it, or remove it");

  const TrueSky truth = context.truth();
  const Spectra noise = read_noise(entry, survey, truth.scalars, context);
  const double residual_lensing = survey.keys.number("residual_lensing", 1, 1e-3, 1);
  Term::Description description{
      .name = entry.key(), .settings = survey.keys.resolved, .excludes = overlapping_sources(bands)};
  return make_full_sky_term(std::move(description), std::move(bins), std::move(bands), noise, residual_lensing, truth);
}

std::vector<NamedLikelihood> cmb_survey_likelihoods() {
  std::vector<NamedLikelihood> presets;
  for (const char* name : {"survey.planck", "survey.litebird", "survey.simons_observatory", "survey.cmb_s4"}) {
    presets.push_back({name, [](const Setting& entry, const std::string&, TermContext& context) {
                         return load_cmb_survey(entry, context);
                       }});
  }
  return presets;
}

}  // namespace cosmobelt
