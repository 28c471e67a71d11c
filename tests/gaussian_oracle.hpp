// Brute-force answers for a Gaussian measurement of bounded parameters, which share no code with the product.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

namespace cosmobelt::testing {

/// Parameter 0 is the one of interest, and the other two are the nuisances that have bounds. Those without bounds
/// change nothing once they are profiled, so they are left out. Every parameter has an error of 1.
class GaussianOracle {
 public:
  using Vector = std::array<double, 3>;
  using Matrix = std::array<Vector, 3>;

  struct Fit {
    double chi2;
    Vector params;
  };

  struct Toy {
    double t;
    double estimate;
    double weight;  ///< the weights of an ensemble add up to 1
  };

  GaussianOracle(const Matrix& correlation, const Vector& lower, const Vector& upper);

  /// The best of the unconstrained solutions on all faces of the box.
  [[nodiscard]] Fit fit(const Vector& data) const { return fit_on_faces(data, 0, free_faces_); }
  [[nodiscard]] Fit fit_at(const Vector& data, double value) const { return fit_on_faces(data, value, fixed_faces_); }
  [[nodiscard]] double compute_t(const Vector& data, double value) const {
    return fit_at(data, value).chi2 - fit(data).chi2;
  }

  /// Quasi-random mocks about `truth`, tested at `value`. They are drawn wider than the noise and reweighted, which
  /// resolves tails beyond 5 sigma.
  [[nodiscard]] std::vector<Toy> make_toys(const Vector& truth, double value) const;

  /// Ensembles have 32 times as many toys while this is set.
  bool is_precise = false;

 private:
  struct Face {
    std::array<bool, 3> is_held;
    Vector held_values;
    Matrix precision;  ///< the inverse of the held block of the correlation matrix, and zero elsewhere
  };

  [[nodiscard]] Fit fit_on_faces(const Vector& data, double value, const std::vector<Face>& faces) const;

  Matrix correlation_;
  Matrix cholesky_factor_{};
  Vector lower_;
  Vector upper_;
  std::vector<Face> free_faces_;
  std::vector<Face> fixed_faces_;  ///< parameter 0 is held at the tested value, which NaN stands for
};

double sum_weights(const std::vector<GaussianOracle::Toy>& toys,
                   const std::function<bool(const GaussianOracle::Toy&)>& predicate);

/// The lowest t that at most `fraction` of the toys exceed.
double find_quantile(std::vector<GaussianOracle::Toy> toys, double fraction);

}  // namespace cosmobelt::testing
