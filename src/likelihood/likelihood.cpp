#include "likelihood/likelihood.hpp"

#include <algorithm>

#include "kernels/random.hpp"

namespace cosmobelt {

Likelihood::Likelihood(Terms terms) : terms_(std::move(terms)) {
  for (const auto& term : terms_) {
    rows_.emplace_back(data_.size(), term->about().data.size());
    additive_ = additive_ && term->about().additive;
    data_.conservativeResize(data_.size() + term->about().data.size());
    data_.tail(term->about().data.size()) = term->about().data;
  }
}

double Likelihood::offset() const {
  double sum = 0;
  for (const auto& term : terms_) sum += term->about().offset;
  return sum;
}

const Term* Likelihood::without_generator() const {
  const auto found =
      std::ranges::find(terms_, Generator::absent, [](const auto& term) { return term->about().generator; });
  return found == terms_.end() ? nullptr : found->get();
}

const Term* Likelihood::without_residuals() const {
  const auto found = std::ranges::find(terms_, false, [](const auto& term) { return term->about().has_residuals; });
  return found == terms_.end() ? nullptr : found->get();
}

bool Likelihood::compresses() const {
  int exact = 0;
  for (const auto& term : terms_) {
    if (!term->about().additive && term->about().sky_bins.empty()) return false;
    for (const SkyBin& bin : term->about().sky_bins) exact += bin.is_exact ? bin.bands : 0;
  }
  return exact <= kernel::kMaxSkyDraws;
}

bool Likelihood::uses_emulator() const {
  return uses_derived() || std::ranges::any_of(terms_, [](const auto& term) { return term->about().l_max > 0; });
}

bool Likelihood::uses_derived() const {
  return std::ranges::any_of(terms_, [](const auto& term) {
    return std::ranges::any_of(term->about().reads, [](Param param) { return info(param).role == Role::derived; });
  });
}

Projection Likelihood::projection() const {
  return [this](const Spectra& spectra) {
    Eigen::MatrixXd stacked(0, spectra.values.cols());
    for (const auto& term : terms_) {
      stacked.conservativeResize(stacked.rows() + term->projected_size(), Eigen::NoChange);
      stacked.bottomRows(term->projected_size()) = term->project(spectra);
    }
    return stacked;
  };
}

Eigen::MatrixXd Likelihood::predict(const Theory& theory, std::span<Point> points, bool derive) const {
  const Eigen::MatrixXd projected = theory.predict(points, derive);
  Eigen::MatrixXd prediction(data_.size(), projected.cols());
  for (Eigen::Index i = 0; i < prediction.cols(); ++i) {
    Eigen::Index from = 0;
    Eigen::Index to = 0;
    for (const auto& term : terms_) {
      const Eigen::Index size = term->about().data.size();
      term->predict(points[i], projected.col(i).segment(from, term->projected_size()),
                    prediction.col(i).segment(to, size));
      from += term->projected_size();
      to += size;
    }
  }
  return prediction;
}

Comparison Likelihood::compare(const Eigen::VectorXd& observed, const Eigen::VectorXd& prediction,
                               const Eigen::MatrixXd& tangents, bool with_pull) const {
  const Eigen::Index size = data_.size();
  Comparison all{Eigen::VectorXd(size), Eigen::MatrixXd(size, tangents.cols()), Eigen::VectorXd(with_pull ? size : 0)};
  const Eigen::MatrixXd& given = tangents.cols() > 0 ? tangents : all.jacobian;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const auto& rows = rows_[i];
    const Comparison part =
        terms_[i]->compare(observed(rows), prediction(rows), given(rows, Eigen::placeholders::all), with_pull);
    all.residuals(rows) = part.residuals;
    all.jacobian(rows, Eigen::placeholders::all) = part.jacobian;
    if (with_pull) all.pull(rows) = part.pull;
  }
  return all;
}

double Likelihood::chi2(const Eigen::VectorXd& observed, const Eigen::VectorXd& prediction) const {
  double sum = 0;
  for (std::size_t i = 0; i < terms_.size(); ++i) sum += terms_[i]->chi2(observed(rows_[i]), prediction(rows_[i]));
  return sum;
}

Eigen::VectorXd Likelihood::chi2_by_term(const Eigen::VectorXd& observed, const Eigen::VectorXd& prediction) const {
  return Eigen::VectorXd::NullaryExpr(std::ssize(terms_), [&](Eigen::Index i) {
    return terms_[i]->chi2(observed(rows_[i]), prediction(rows_[i])) + terms_[i]->about().offset;
  });
}

Eigen::VectorXd Likelihood::draw(const Eigen::VectorXd& prediction, std::uint64_t seed, std::uint64_t index) const {
  Eigen::VectorXd mock(data_.size());
  for (std::uint32_t i = 0; i < terms_.size(); ++i) {
    mock(rows_[i]) = terms_[i]->draw(prediction(rows_[i]), {seed, index, kernel::kFirstTermStream + i});
  }
  return mock;
}

}  // namespace cosmobelt
