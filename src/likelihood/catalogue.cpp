#include "likelihood/catalogue.hpp"

#include "io/text.hpp"
#include "likelihood/bandpowers/from_files.hpp"
#include "likelihood/bandpowers/simulated.hpp"
#include "likelihood/distances/gaussian_data.hpp"
#include "likelihood/outside.hpp"
#include "likelihood/surveys/surveys.hpp"

namespace cosmobelt {
namespace {

std::vector<NamedLikelihood> named_likelihoods() {
  std::vector<NamedLikelihood> all;
  for (const auto family :
       {plik_lite_likelihoods, planck_low_l_likelihoods, planck_lensing_likelihoods, ground_based_likelihoods,
        bicep_keck_likelihoods, lollipop_likelihoods, gaussian_bao_likelihoods, tabulated_bao_likelihoods,
        supernova_likelihoods, cmb_survey_likelihoods, bao_survey_likelihoods}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  return all;
}

std::unique_ptr<const Term> load_term(const Setting& entry, TermContext& context) {
  if (const Setting* type = entry.find("type")) {
    constexpr std::array kLoaders = {load_user_bandpowers, simulate_bandpowers, load_user_data, load_cmb_survey,
                                     load_bao_survey,      load_outside,        load_outside};
    return kLoaders.at(type->choice({kUserBandpowers, kSimulatedBandpowers, kUserData, kCmbSurvey, kBaoSurvey,
                                     kCobayaType, kPythonType}))(entry, context);
  }
  for (const NamedLikelihood& known : named_likelihoods()) {
    if (lower_case(known.name) == lower_case(entry.key())) return known.load(entry, known.name, context);
  }
  entry.fail(
      fmt::format("unknown likelihood (data of your own need a `type`); {}", suggest(entry.key(), likelihood_names())));
}

std::optional<std::string> first_common(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  const auto found = std::ranges::find_first_of(a, b);
  return found == a.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

std::vector<std::string> likelihood_names() {
  std::vector<std::string> names;
  std::ranges::transform(named_likelihoods(), std::back_inserter(names), &NamedLikelihood::name);
  return names;
}

void append_term(Terms& terms, std::unique_ptr<const Term> term, const Setting& place) {
  const Term::Description& added = term->about();
  for (const auto& other : terms) {
    const Term::Description& earlier = other->about();
    if (const auto source = first_common(added.sources, earlier.sources)) {
      place.fail(fmt::format("counts the same observations as {} ({:.60}); keep one of them", earlier.name, *source));
    }
    if (first_common(added.excludes, earlier.sources) || first_common(added.sources, earlier.excludes)) {
      place.fail(
          fmt::format("cannot be combined with {}, because they overlap, or one is made for use without the other; "
                      "keep one of them",
                      earlier.name));
    }
    if (added.name == earlier.name) place.fail("another term has this name; rename your likelihood");
  }
  terms.push_back(std::move(term));
}

Terms load_terms(const std::vector<Setting>& entries, TermContext& context) {
  Terms terms;
  context.entries = entries;
  for (const Setting& entry : entries) {
    auto term = load_term(entry, context);
    context.require_multipoles(entry, term->about().l_max);
    if (!std::isfinite(term->about().data.squaredNorm())) {
      entry.fail("its values over their errors are too large for a finite chi2; check the units");
    }
    append_term(terms, std::move(term), entry);
  }
  return terms;
}

}  // namespace cosmobelt
