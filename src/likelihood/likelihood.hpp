#pragma once

#include "likelihood/term.hpp"
#include "theory/theory.hpp"

namespace cosmobelt {

/// The terms, stacked.
class Likelihood {
 public:
  explicit Likelihood(Terms terms);

  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] const Eigen::VectorXd& data() const { return data_; }

  /// Fits minimise the squared residuals; this constant makes it -2 ln L as the releases normalise it.
  [[nodiscard]] double offset() const;

  /// The first term that cannot make mocks, or null.
  [[nodiscard]] const Term* without_generator() const;

  /// The first term that gives chi2 alone, or null.
  [[nodiscard]] const Term* without_residuals() const;

  /// Whether every term is.
  [[nodiscard]] bool is_additive() const { return additive_; }

  /// Whether chi2 is linear in the data, and so few bins need exact draws that the fused kernel can make the toys.
  [[nodiscard]] bool compresses() const;
  /// Whether it needs spectra or derived parameters, which come from an emulator if the study has one.
  [[nodiscard]] bool uses_emulator() const;
  [[nodiscard]] bool uses_derived() const;
  [[nodiscard]] Projection projection() const;

  /// One column a point. `theory` must have been made with projection().
  Eigen::MatrixXd predict(const Theory& theory, std::span<Point> points, bool derive) const;

  [[nodiscard]] Comparison compare(const Eigen::VectorXd& observed, const Eigen::VectorXd& prediction,
                                   const Eigen::MatrixXd& tangents = {}, bool with_pull = false) const;

  /// Without the offset.
  [[nodiscard]] double chi2(const Eigen::VectorXd& observed, const Eigen::VectorXd& prediction) const;

  /// With the offsets.
  [[nodiscard]] Eigen::VectorXd chi2_by_term(const Eigen::VectorXd& observed, const Eigen::VectorXd& prediction) const;

  /// Mock number `index`, if `prediction` is the truth.
  [[nodiscard]] Eigen::VectorXd draw(const Eigen::VectorXd& prediction, std::uint64_t seed, std::uint64_t index) const;

 private:
  Terms terms_;
  Eigen::VectorXd data_;
  std::vector<Eigen::ArithmeticSequence<Eigen::Index, Eigen::Index>> rows_;  ///< of each term's data
  bool additive_ = true;
};

}  // namespace cosmobelt
