#include "model/compiled_model.hpp"

#include <algorithm>

#include "kernels/levenberg_marquardt.hpp"
#include "simd/choice.hpp"

namespace cosmobelt {

using kernel::kHuge;
using kernel::kMaxParams;

Objective CompiledModel::objective() const {
  const auto evaluate = [this, &kernels = chosen_kernels()](const Eigen::MatrixXd& batch) {
    Evaluation result{Eigen::MatrixXd(view.n_rows, batch.cols()), Eigen::VectorXd(batch.cols())};
    kernels.predict(view, batch.data(), static_cast<int>(batch.cols()), result.prediction.data(),
                    result.derived.data());
    result.derived = derived_origin + derived_unit * result.derived.array();
    return result;
  };
  return {evaluate, view.pivot};
}

kernel::Region CompiledModel::region(const Space& space, const Bounds& bounds) const {
  constexpr auto kEdge = static_cast<float>(1 - Space::kEdgeMargin);
  kernel::Region region{};
  store_floats(bounds.lower, region.lower);
  store_floats(bounds.upper, region.upper);
  std::ranges::fill(region.edge_below, -kHuge);
  std::ranges::fill(region.edge_above, kHuge);
  store_floats(space.slant().normal, region.slant);
  region.slant_edge = static_cast<float>(space.slant().edge);
  region.curved = -1;
  for (int p = 0; p < space.size(); ++p) {
    if (bounds.pins(p)) continue;
    const Coordinate& coordinate = space.coordinates()[p];
    if (coordinate.below == Limit::emulator_edge) region.edge_below[p] = -kEdge;
    if (coordinate.above == Limit::emulator_edge) region.edge_above[p] = kEdge;
    if (coordinate.curved && region.curved < 0) region.curved = p;
  }
  const auto scaled = [&](double value) {
    return static_cast<float>(std::clamp<double>((value - derived_origin) / derived_unit, -kHuge, kHuge));
  };
  region.derived_lower = scaled(bounds.derived_lower);
  region.derived_upper = scaled(bounds.derived_upper);
  return region;
}

std::optional<Eigen::VectorXd> CompiledModel::descend(const kernel::Region& region, const Eigen::VectorXd& data,
                                                      const Eigen::VectorXd& start) const {
  double padded[kernel::kMaxRows] = {};
  double y[kMaxParams] = {};
  std::ranges::copy(data, padded);
  std::ranges::copy(start, y);
  const auto fit = kernel::descend(view, region, padded, y, true);
  if (!fit.converged) return std::nullopt;
  return Eigen::Map<const Eigen::VectorXd>(fit.y, view.n_params);
}

}  // namespace cosmobelt
