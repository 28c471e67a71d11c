// Prepares the toys of one generating point, and rebuilds any of them on the host.
#pragma once

#include "fit/ceres_fit.hpp"
#include "model/compiled_model.hpp"

namespace cosmobelt {

/// Toys drawn at `truth`, each fitted within `conditional` and within `free`.
struct Hypothesis {
  Eigen::VectorXd truth;
  Bounds conditional;
  Bounds free;
  int interest;       ///< coordinate, or -1 for the tied parameter
  bool holds = true;  ///< false if the truth is an alternative, outside `conditional`
};

/// The truth on the compiled model. Its tied parameter differs a little from the exact one, and a truth on its limit
/// must stay on it.
Eigen::VectorXd compiled_truth(const CompiledModel& compiled, const Hypothesis& hypothesis);

/// A survey's mean, moved by the compiled model's error so that it is fitted exactly at its truth, as a Gaussian's is.
Eigen::VectorXd consistent_mean(const CompiledModel& compiled, const Eigen::VectorXd& truth, Eigen::VectorXd mean);

/// The compressed data at the truth.
struct Expectation {
  Eigen::VectorXd truth;
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

/// The seed is 0 and the minimizer is descent, until the caller sets them. Scouts follow the coordinate `valley` or, if
/// that is -1 or pinned, the first curved one.
kernel::ToyJob make_toy_job(const CompiledModel& compiled, const Space& space, const Hypothesis& hypothesis,
                            const Expectation& expected, int valley);

/// A toy's compressed data.
Eigen::VectorXd replay_mock(const CompiledModel& compiled, const kernel::ToyJob& job, std::uint64_t index);

/// Its noise on the whole whitened data vector: Qz, plus (1 - QQ^T) w from a second stream.
Eigen::VectorXd replay_noise(const Eigen::MatrixXd& q, const kernel::ToyJob& job, std::uint64_t index);

struct Refit {
  Minimum conditional;
  Minimum free;
};

/// Ceres, in double precision, from the true point and from starts spread along the curved coordinates.
Refit refit_with_ceres(const Objective& objective, const Space& space, const Hypothesis& hypothesis,
                       const Eigen::VectorXd& data);

}  // namespace cosmobelt
