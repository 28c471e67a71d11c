// Compiling a study: compress its prediction to a few rows, and fit the smallest network that gives them.
//
// The network is fitted to the wide model, not folded from the emulator. Over the region that one
// study visits this needs far fewer units, and any term compiles without code of its own.
#pragma once

#include "model/compiled_model.hpp"
#include "model/wide_model.hpp"
#include "theory/network_fit.hpp"

namespace cosmobelt {

struct Sample {
  Eigen::MatrixXd y;        ///< one column a point
  Eigen::VectorXd weights;  ///< of each point's error
};

class Distiller {
 public:
  /// The compiled model is centred on `centre`. A likelihood that is not additive gives its Gaussian approximation or,
  /// with `as_sky`, its SkyForm.
  Distiller(const WideModel& model, const Eigen::VectorXd& centre, Sample sample, bool as_sky = false);

  /// Aims at this weighted mean |d|^2 on the sample, with at most `max_width` units. If an `earlier` model of the
  /// study had that many, its fit goes on.
  [[nodiscard]] CompiledModel distil(double goal, int max_width, const kernel::Model* earlier = nullptr) const;

 private:
  /// The rows that share one Scaling.
  struct Group {
    Scaling scaling;
    std::vector<Eigen::Index> rows;
    Eigen::VectorXd log_scale;
    double emphasis = 1;  ///< how many times more its errors move chi2 than those of rows with unit residuals
    Directions directions;
  };

  void take_sky_form(const WideModel& model, const Eigen::VectorXd& reference);
  void group_by_scaling(const WideModel& model);
  void discount_outliers();
  [[nodiscard]] std::vector<Eigen::Index> choose_rows(double goal) const;

  Sample sample_;
  Evaluation values_;      ///< whitened
  Eigen::MatrixXd moves_;  ///< from the centre, before whitening; only if the likelihood is not additive
  CompiledModel frame_;
  std::vector<Group> groups_;
};

/// |d|^2 between the compiled and the wide model at each point, the tied parameter's error included.
Eigen::VectorXd compile_errors(const CompiledModel& compiled, const WideModel& model, const Eigen::MatrixXd& y);

/// Good enough over the whole box to find the basins, which Ceres then descends on the wide model.
CompiledModel compile_coarsely(const WideModel& model);

}  // namespace cosmobelt
