// A study compiled into the flat view that the kernels take.
#pragma once

#include "kernels/views.hpp"
#include "model/objective.hpp"

namespace cosmobelt {

struct CompiledModel {
  kernel::Model view{};

  /// Orthonormal columns Q that carry all of the prediction's dependence on the parameters.
  Eigen::MatrixXd basis;
  Eigen::VectorXd origin;  ///< the whitened prediction that compresses to zero

  /// If the likelihood is not additive: the change of its prediction that each compressed row stands for.
  Eigen::MatrixXd directions;
  Eigen::MatrixXd landmarks;  ///< likewise: points spread over the region that it was fitted in

  /// For a survey, the rows are those of the SkyForm about this prediction, with this floor.
  Eigen::VectorXd sky_reference;
  double sky_floor = 0;

  /// The kernels hold the tied parameter as (value - derived_origin) / derived_unit.
  double derived_origin = 0;
  double derived_unit = 1;

  [[nodiscard]] Eigen::VectorXd compress(const Eigen::VectorXd& whitened) const {
    return basis.transpose() * (whitened - origin);
  }

  /// The kernels' network in double precision. It refers to this object.
  [[nodiscard]] Objective objective() const;

  [[nodiscard]] kernel::Region region(const Space& space, const Bounds& bounds) const;

  /// The kernels' descent in double precision; empty if it does not converge.
  [[nodiscard]] std::optional<Eigen::VectorXd> descend(const kernel::Region& region, const Eigen::VectorXd& data,
                                                       const Eigen::VectorXd& start) const;

  [[nodiscard]] Eigen::VectorXd coordinates(const float* y) const {
    return Eigen::Map<const Eigen::VectorXf>(y, view.n_params).cast<double>();
  }
};

/// Copies a vector into a kernel's array.
inline void store_floats(const Eigen::VectorXd& values, float* target) {
  Eigen::Map<Eigen::VectorXf>(target, values.size()) = values.cast<float>();
}

}  // namespace cosmobelt
