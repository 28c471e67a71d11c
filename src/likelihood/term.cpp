#include "likelihood/term.hpp"

#include "io/draws.hpp"

namespace cosmobelt {

Comparison Term::compare(const VectorView& observed, const VectorView& prediction, const MatrixView& tangents,
                         bool with_pull) const {
  return {prediction - observed, tangents, with_pull ? (observed - prediction).eval() : Eigen::VectorXd()};
}

double Term::chi2(const VectorView& observed, const VectorView& prediction) const {
  return compare(observed, prediction, Eigen::MatrixXd(prediction.size(), 0), false).residuals.squaredNorm();
}

Eigen::VectorXd Term::draw(const VectorView& prediction, const kernel::Key& key) const {
  return prediction + normal_draws(key, prediction.size());
}

}  // namespace cosmobelt
