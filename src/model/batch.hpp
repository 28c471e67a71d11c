// A study's model at points that the caller gives by name.
#pragma once

#include "model/wide_model.hpp"

namespace cosmobelt {

/// A point that the emulator or the model's bounds do not cover.
class OutsideDomain : public InputError {
  using InputError::InputError;
};

/// Gives a derived parameter as `derived`, and no prediction, so that its pivot can be solved for cheaply.
class DerivedObjective {
 public:
  explicit DerivedObjective(const WideModel& model);

  [[nodiscard]] Objective of(Param param) const;

 private:
  const WideModel& model_;
  std::optional<EmulatedTheory> theory_;
};

/// Arrays of one length, by the name or alias of a parameter.
using NamedValues = std::vector<std::pair<std::string, Eigen::VectorXd>>;

/// Every result has one column a point.
class Batches {
 public:
  Batches(const Study& study, const fs::path& data_folder);

  [[nodiscard]] const WideModel& model() const { return model_; }

  /// The parameters that a point must be given. One derived parameter may take the place of its pivot.
  [[nodiscard]] std::vector<Param> free_params() const;

  /// The coordinates of these points.
  [[nodiscard]] Eigen::MatrixXd locate(const NamedValues& values) const;

  /// One row a term.
  [[nodiscard]] Eigen::MatrixXd chi2(const Eigen::MatrixXd& y) const;

  /// Laid out as in Spectra.
  [[nodiscard]] Eigen::MatrixXd spectra(const Eigen::MatrixXd& y) const;

  /// H at each redshift, and then the transverse comoving distance at each.
  [[nodiscard]] Eigen::MatrixXd distances(const Eigen::MatrixXd& y, const Eigen::VectorXd& redshifts) const;

 private:
  [[nodiscard]] Param param_named(const std::string& name) const;
  [[nodiscard]] const Emulator& emulator_for(const char* what) const;
  [[nodiscard]] Eigen::VectorXd locate(const std::map<Param, double>& values) const;

  WideModel model_;
  DerivedObjective derived_;
  std::optional<EmulatedTheory> spectra_;
};

}  // namespace cosmobelt
