#include "inference/bayes/target.hpp"

namespace cosmobelt {

PosteriorTarget::PosteriorTarget(const WideModel& model, const CompiledModel* compiled)
    : model_(model),
      objective_(compiled != nullptr ? compiled->objective() : model.objective()),
      data_(compiled != nullptr ? compiled->compress(model.likelihood().data()) : model.likelihood().data()),
      bounds_(model.space().bounds()) {}

PosteriorTarget::State PosteriorTarget::evaluate(Eigen::VectorXd y) const {
  constexpr double kStep = 1e-5;
  const Space& space = model_.space();
  const int pivot = space.pivot();
  const bool is_fixed = bounds_.derived_lower == bounds_.derived_upper;
  if (y.cwiseAbs().maxCoeff() > 1 || space.is_past_slant(y)) return {y};
  if (is_fixed && !solve_pivot(objective_, bounds_.derived_lower, y)) return {y};
  const auto step_inward = [&](int p) { return y[p] - std::copysign(kStep, y[p]); };
  Eigen::MatrixXd batch = y.replicate(1, pivot >= 0 && !is_fixed ? 2 : 1);
  if (batch.cols() == 2) batch(pivot, 1) = step_inward(pivot);
  const Evaluation values = objective_.evaluate(batch);
  double prior = 1;
  if (batch.cols() == 2) {
    if (values.derived[0] < bounds_.derived_lower || values.derived[0] > bounds_.derived_upper) return {y};
    prior = values.derived[1] - values.derived[0];
  }
  for (int p = 0; p < space.size(); ++p) {
    const Axis& axis = space.coordinates()[p].axis;
    if (p != pivot && axis.is_warped()) prior *= axis.to_value(step_inward(p)) - axis.to_value(y[p]);
  }
  const double chi2 = objective_.likelihood != nullptr ? objective_.likelihood->chi2(data_, values.prediction.col(0))
                                                       : (values.prediction.col(0) - data_).squaredNorm();
  return {y, chi2, chi2 - 2 * std::log(std::abs(prior))};
}

std::vector<int> list_sampled_coordinates(const Space& space) {
  const bool is_fixed = space.tie() && space.tie()->lower == space.tie()->upper;
  std::vector<int> coordinates;
  for (int p = 0; p < space.size(); ++p) {
    if (!is_fixed || p != space.pivot()) coordinates.push_back(p);
  }
  return coordinates;
}

}  // namespace cosmobelt
