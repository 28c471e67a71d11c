#include "tests/gaussian_oracle.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>

namespace cosmobelt::testing {
namespace {

struct WeightedNormals {
  GaussianOracle::Vector normals;
  double weight;
};

/// Halton's sequence in the bases 2, 3 and 5.
std::vector<WeightedNormals> make_weighted_normals(std::size_t count) {
  constexpr std::array kBases = {2, 3, 5};
  constexpr std::array kWidths = {2.2, 1.6, 1.4};
  std::vector<WeightedNormals> draws(count, {{}, 1});
  double total = 0;
  for (int index = 1; WeightedNormals& draw : draws) {
    for (int axis = 0; axis < 3; ++axis) {
      double uniform = 0;
      double digit_weight = 1;
      for (int rest = index; rest > 0; rest /= kBases.at(axis)) {
        digit_weight /= kBases.at(axis);
        uniform += digit_weight * (rest % kBases.at(axis));
      }
      const double score = quantile(boost::math::normal(), uniform);
      draw.normals.at(axis) = kWidths.at(axis) * score;
      draw.weight *= std::exp((1 - kWidths.at(axis) * kWidths.at(axis)) * score * score / 2);
    }
    total += draw.weight;
    ++index;
  }
  for (WeightedNormals& draw : draws) draw.weight /= total;
  return draws;
}

const std::vector<WeightedNormals>& get_weighted_normals(bool is_precise) {
  static const auto usual = make_weighted_normals(1U << 15U);
  if (!is_precise) return usual;
  static const auto precise = make_weighted_normals(1U << 20U);
  return precise;
}

}  // namespace

GaussianOracle::GaussianOracle(const Matrix& correlation, const Vector& lower, const Vector& upper)
    : correlation_(correlation), lower_(lower), upper_(upper) {
  const Eigen::Matrix3d matrix = Eigen::Matrix3d::NullaryExpr([&](auto i, auto j) { return correlation[i][j]; });
  const Eigen::Matrix3d factor = matrix.llt().matrixL();
  for (int i = 0; i < 9; ++i) cholesky_factor_[i / 3][i % 3] = factor(i / 3, i % 3);
  for (int code = 0; code < 4 * 9; ++code) {
    const std::array states = {code / 9, code / 3 % 3, code % 3};  // free, on the lower bound, on the upper, or fixed
    Face face{};
    for (int p = 0; p < 3; ++p) {
      face.is_held[p] = states[p] != 0;
      face.held_values[p] = std::array{0.0, lower[p], upper[p], std::nan("")}.at(states[p]);
    }
    if (std::ranges::any_of(face.held_values, [](double value) { return std::isinf(value); })) continue;
    const auto are_held = [&](auto i, auto j) { return face.is_held[i] && face.is_held[j]; };
    const Eigen::Matrix3d block = Eigen::Matrix3d::NullaryExpr(
        [&](auto i, auto j) { return are_held(i, j) || i == j ? correlation[i][j] : 0.0; });
    const Eigen::Matrix3d inverse = block.llt().solve(Eigen::Matrix3d::Identity());
    for (int i = 0; i < 9; ++i) face.precision[i / 3][i % 3] = are_held(i / 3, i % 3) ? inverse(i / 3, i % 3) : 0;
    (states[0] == 3 ? fixed_faces_ : free_faces_).push_back(face);
  }
}

GaussianOracle::Fit GaussianOracle::fit_on_faces(const Vector& data, double value,
                                                 const std::vector<Face>& faces) const {
  const auto dot = [](const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; };
  Fit best{std::numeric_limits<double>::infinity(), {}};
  for (const Face& face : faces) {
    Vector params = face.held_values;
    if (std::isnan(params[0])) params[0] = value;
    const Vector offset = {params[0] - data[0], params[1] - data[1], params[2] - data[2]};
    const Vector gradient = {dot(face.precision[0], offset), dot(face.precision[1], offset),
                             dot(face.precision[2], offset)};
    const double chi2 = dot(gradient, offset);
    bool is_better = chi2 < best.chi2;
    for (int p = 0; p < 3 && is_better; ++p) {
      if (face.is_held[p]) continue;
      params[p] = data[p] + dot(correlation_[p], gradient);
      is_better = params[p] >= lower_[p] && params[p] <= upper_[p];
    }
    if (is_better) best = {chi2, params};
  }
  return best;
}

std::vector<GaussianOracle::Toy> GaussianOracle::make_toys(const Vector& truth, double value) const {
  std::vector<Toy> toys;
  toys.reserve(get_weighted_normals(is_precise).size());
  for (const auto& [normals, weight] : get_weighted_normals(is_precise)) {
    Vector data = truth;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) data[i] += cholesky_factor_[i][j] * normals[j];
    }
    const Fit free = fit(data);
    toys.push_back({fit_at(data, value).chi2 - free.chi2, free.params[0], weight});
  }
  return toys;
}

double sum_weights(const std::vector<GaussianOracle::Toy>& toys,
                   const std::function<bool(const GaussianOracle::Toy&)>& predicate) {
  double sum = 0;
  for (const GaussianOracle::Toy& toy : toys) sum += predicate(toy) ? toy.weight : 0;
  return sum;
}

double find_quantile(std::vector<GaussianOracle::Toy> toys, double fraction) {
  auto first = toys.begin();
  for (auto last = toys.end(); last - first > 1;) {  // a weighted selection, by descending t
    const auto middle = first + (last - first) / 2;
    std::ranges::nth_element(first, middle, last, std::greater(), &GaussianOracle::Toy::t);
    double above = 0;
    for (auto toy = first; toy != middle; ++toy) above += toy->weight;
    if (above > fraction) {
      last = middle;
    } else {
      fraction -= above;
      first = middle;
    }
  }
  return first->t;
}

}  // namespace cosmobelt::testing
