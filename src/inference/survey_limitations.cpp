#include "inference/survey_limitations.hpp"

#include "model/wide_model.hpp"

namespace cosmobelt {
namespace {

/// Whether any term responds to `spectrum` between the two multipoles. This holds for every kind of term, released
/// data included, because projections are linear.
bool measures_spectrum(const WideModel& model, Spectrum spectrum, int l_min, int l_max) {
  if (!model.emulator()) return false;
  Spectra probe(model.emulator()->nodes.back(), 1);
  for (int l = l_min; l <= std::min(l_max, probe.l_max); ++l) probe(spectrum, l) = 1;
  return std::ranges::any_of(model.likelihood().terms(),
                             [&](const auto& term) { return !term->project(probe).isZero(0); });
}

/// From the resolved settings of a CMB survey, or of simulated bandpowers, which have T and E.
void add_cmb_limitations(const Term::Description& survey, bool has_free_r, std::vector<std::string>& sentences) {
  const Json& settings = survey.settings;
  const auto fields = settings.value("fields", std::vector<std::string>{"T", "E"});
  const bool has_b_modes = std::ranges::contains(fields, std::string("B"));
  const bool has_noise_file = settings.contains("noise_file");
  if (has_b_modes && settings.value("foreground_BB", 0.0) > 0) {
    sentences.push_back(fmt::format(
        "{} has a B-mode foreground residual of known power (foreground_BB) and no other foregrounds; no foreground "
        "parameter is fitted, so its errors are optimistic.",
        survey.name));
  } else {
    sentences.push_back(fmt::format("{} has no foregrounds{}, so its errors are optimistic{}.", survey.name,
                                    has_noise_file ? " beyond any residual in its noise_file" : "",
                                    has_b_modes && has_free_r ? ", above all that of r" : ""));
  }
  if (settings.value("platform", "") == "ground" && !has_noise_file && settings.value("knee_T", 0.0) == 0 &&
      settings.value("knee_P", 0.0) == 0) {
    sentences.push_back(fmt::format(
        "{} has white noise only: it lacks the atmosphere's 1/f noise, which knee_T and knee_P add.", survey.name));
  }
  if (has_b_modes && has_free_r && settings.value("residual_lensing", 1.0) == 1) {
    sentences.push_back(
        fmt::format("{} has no delensing, which would lower the error of r; residual_lensing sets it.", survey.name));
  }
}

}  // namespace

std::vector<std::string> list_survey_limitations(const WideModel& model) {
  constexpr int kLastReionizationMultipole = 29;
  constexpr int kLastTensorMultipole = 600;
  const Terms& terms = model.likelihood().terms();
  const auto is_free = [&](Param param) { return model.space().index_of(param) >= 0; };
  const bool has_cmb_survey =
      std::ranges::any_of(terms, [](const auto& term) { return term->about().simulated && term->about().l_max > 0; });
  std::vector<std::string> sentences;
  if (has_cmb_survey && is_free(Param::r) && !measures_spectrum(model, Spectrum::BB, 2, kLastTensorMultipole)) {
    sentences.push_back(fmt::format(
        "r is free, but no term has B modes up to l = {}, so its error is far above that of a B-mode survey; add B to "
        "the fields of a survey.",
        kLastTensorMultipole));
  }
  if (has_cmb_survey && is_free(Param::mnu) &&
      !measures_spectrum(model, Spectrum::PP, 2, std::numeric_limits<int>::max())) {
    sentences.emplace_back(
        "mnu is free, but no term has a lensing reconstruction, which would lower its error; add lensing to the fields "
        "of a survey.");
  }
  const bool has_measured_tau = std::ranges::any_of(
      terms, [](const auto& term) { return std::ranges::contains(term->about().reads, Param::tau_reio); });
  if (has_cmb_survey && is_free(Param::tau_reio) && !has_measured_tau &&
      !measures_spectrum(model, Spectrum::EE, 2, kLastReionizationMultipole)) {
    sentences.push_back(
        fmt::format("tau_reio is free, but no term has E modes up to l = {} or a measurement of it, so only lensing "
                    "separates it from the amplitude.",
                    kLastReionizationMultipole));
  }
  for (const auto& term : terms) {
    const Term::Description& survey = term->about();
    if (!survey.simulated) continue;
    if (survey.l_max > 0) {
      add_cmb_limitations(survey, is_free(Param::r), sentences);
    } else {
      sentences.push_back(fmt::format(
          "{} has BAO distances only, in independent redshift bins: no growth rates and no systematic errors.",
          survey.name));
    }
  }
  return sentences;
}

}  // namespace cosmobelt
