// Every likelihood that a study can name.
#pragma once
#include "likelihood/term_context.hpp"

namespace cosmobelt {

// Sources that more than one family refers to.
constexpr const char* kPlanckHighL = "Planck's high-l spectra";
constexpr const char* kPlanckLowT = "Planck's low-l temperature";
constexpr const char* kLowE = "low-l polarisation, which is what measures tau";
constexpr const char* kPlanckMidE = "Planck's E modes at l = 30 to 150";
constexpr const char* kSptSpectra = "SPT-3G's spectra";
constexpr const char* kPlanckB = "Planck's B modes";
constexpr const char* kBicepKeck = "BICEP/Keck's maps";
constexpr const char* kLensing = "the CMB lensing potential";

std::vector<NamedLikelihood> plik_lite_likelihoods();
std::vector<NamedLikelihood> planck_low_l_likelihoods();
std::vector<NamedLikelihood> planck_lensing_likelihoods();
std::vector<NamedLikelihood> ground_based_likelihoods();
std::vector<NamedLikelihood> bicep_keck_likelihoods();
std::vector<NamedLikelihood> lollipop_likelihoods();
std::vector<NamedLikelihood> gaussian_bao_likelihoods();
std::vector<NamedLikelihood> tabulated_bao_likelihoods();
std::vector<NamedLikelihood> supernova_likelihoods();
std::vector<NamedLikelihood> cmb_survey_likelihoods();
std::vector<NamedLikelihood> bao_survey_likelihoods();

std::vector<std::string> likelihood_names();

/// Reads the entries of a study's `likelihood` block.
Terms load_terms(const std::vector<Setting>& entries, TermContext& context);

/// Refuses, at `place`, a term that repeats a name or an observation of the others.
void append_term(Terms& terms, std::unique_ptr<const Term> term, const Setting& place);

}  // namespace cosmobelt
