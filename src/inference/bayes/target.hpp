// The density that the chains sample: flat priors on the free parameters within their bounds. A derived parameter that
// the study bounds or tests has the flat prior in place of the one that it replaces.
#pragma once

#include "model/compiled_model.hpp"
#include "model/wide_model.hpp"

namespace cosmobelt {

/// The posterior in the coordinates, on the full model or on a compiled one, which must outlive it.
class PosteriorTarget {
 public:
  PosteriorTarget(const WideModel& model, const CompiledModel* compiled);

  struct State {
    Eigen::VectorXd y;
    double chi2 = kInfinity;
    double energy = kInfinity;  ///< chi2 - 2 ln(prior)
  };

  /// If the constrained derived parameter is fixed, the dependent coordinate is moved to meet it.
  [[nodiscard]] State evaluate(Eigen::VectorXd y) const;

 private:
  const WideModel& model_;
  Objective objective_;
  Eigen::VectorXd data_;
  Bounds bounds_;
};

/// The coordinates that chains move: all but the dependent one of a fixed derived parameter.
std::vector<int> list_sampled_coordinates(const Space& space);

}  // namespace cosmobelt
