// Likelihoods that the caller supplies as functions: Cobaya's, and users' own in Python.
#pragma once
#include "likelihood/term_context.hpp"

namespace cosmobelt {

/// A parameter that the function takes, as it is unless the study says otherwise.
struct OutsideParam {
  std::string name;
  std::optional<double> fixed;
  double lower = -kInfinity;
  double upper = kInfinity;
  std::optional<Measurement> measured;
  std::optional<double> start;
};

struct OutsideLikelihood {
  Json settings;  ///< its block of the resolved study
  std::vector<OutsideParam> params;
  std::vector<Spectrum> spectra;
  int l_max = 0;
  Eigen::VectorXd redshifts;

  /// Takes the parameters, then each spectrum from l = 0, then H and then D_M at the redshifts. Gives the prediction
  /// of `data` or, without any, chi2 alone.
  std::function<Eigen::VectorXd(const Eigen::VectorXd&)> call;
  Eigen::VectorXd data;
  Eigen::MatrixXd covariance;

  [[nodiscard]] Eigen::Index spectra_size() const { return std::ssize(spectra) * (l_max + 1); }
  [[nodiscard]] Eigen::Index input_size() const { return std::ssize(params) + spectra_size() + 2 * redshifts.size(); }
};

/// The share of the way to a prediction over which the slope of a chi2 function is measured, for Asimov data.
constexpr double kTangentStep = 0.05;

constexpr const char* kCobayaType = "cobaya";
constexpr const char* kPythonType = "python";

/// Refuses an entry that no caller has supplied.
[[noreturn]] void fail_without_python(const Setting& entry);

std::unique_ptr<const Term> load_outside(const Setting& entry, TermContext& context);

}  // namespace cosmobelt
