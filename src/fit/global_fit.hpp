// The global minimum for one data vector: annealing chains search, then Ceres polishes on the wide model.
#pragma once

#include "fit/ceres_fit.hpp"
#include "model/distil.hpp"

namespace cosmobelt {

class OutsideFitter;

class GlobalFitter {
 public:
  explicit GlobalFitter(const WideModel& model);

  /// `hint` is tried as a start as well. Throws an InputError if the bounds hold no point of the emulator.
  [[nodiscard]] Minimum fit(const Eigen::VectorXd& data, const Bounds& bounds, const Eigen::VectorXd& hint) const;

  /// The same, but an empty region gives an infinite chi2.
  [[nodiscard]] Minimum try_fit(const Eigen::VectorXd& data, const Bounds& bounds, const Eigen::VectorXd& hint) const;

  /// The local minimum below `start`.
  [[nodiscard]] Minimum descend(const Eigen::VectorXd& data, const Bounds& bounds, const Eigen::VectorXd& start) const;

  /// It makes the fits if a term gives chi2 alone, and is null otherwise.
  [[nodiscard]] OutsideFitter* outside() const { return outside_.get(); }

  [[nodiscard]] const WideModel& model() const { return model_; }
  [[nodiscard]] const CompiledModel& coarse() const { return coarse_; }

 private:
  /// A start in each basin that may be the deepest.
  [[nodiscard]] std::vector<Eigen::VectorXd> basins(const Eigen::VectorXd& data, const Bounds& bounds,
                                                    const Eigen::VectorXd& hint) const;

  const WideModel& model_;
  CompiledModel coarse_;
  std::shared_ptr<OutsideFitter> outside_;
};

}  // namespace cosmobelt
