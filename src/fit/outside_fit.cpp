#include "fit/outside_fit.hpp"

#include <Eigen/Cholesky>

#include "fit/search.hpp"
#include "io/progress.hpp"
#include "likelihood/outside.hpp"

namespace cosmobelt {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kIrrelevant = 30;  // no interval ends at so high a t, so fits beyond it may be rougher
constexpr double kContender = 4;    // a basin that is less deep by this much is not followed
constexpr int kSteps = 25;          // before measuring the curvature again is the cheaper way

/// `x` moved along the valley until the pinned variables have their values.
VectorXd onto_pins(const ScalarProblem& problem, const std::vector<Index>& pinned, const MatrixXd& curvature,
                   const VectorXd& x) {
  std::vector<Index> inner;
  for (Index i = 0; i < x.size(); ++i) {
    if (x[i] > problem.lower[i] && x[i] < problem.upper[i]) inner.push_back(i);
  }
  VectorXd moved = x;
  const VectorXd pull = curvature(inner, pinned) * (problem.lower - x)(pinned);
  moved(inner) -= VectorXd(MatrixXd(curvature(inner, inner)).llt().solve(pull));
  return problem.clamp(moved);
}

/// A rough fit with one variable held, of which the chi2 is precise only if it comes near that of `centre`.
Descent held_at(ScalarProblem problem, const Descent& centre, Index p, double value) {
  problem.lower[p] = problem.upper[p] = value;
  problem.tolerance = [&](double chi2) { return 0.1 + 0.1 * std::max(chi2 - centre.chi2, 0.0); };
  Descent descent = centre;
  descent.x = onto_pins(problem, {p}, centre.curvature, centre.x);
  descent.chi2 = problem.chi2(descent.x)[0];
  if (descent.chi2 < kInfinity) descend(problem, descent, kSteps);
  return descent;
}

/// Sorts them, and keeps those that are distinct and may be the deepest.
void keep_contenders(std::vector<Descent>& basins) {
  std::ranges::stable_sort(basins, {},
                           [](const Descent& d) { return d.chi2 + (d.converged ? 0 : kernel::kDropTolerance); });
  std::vector<Descent> kept = {basins.front()};
  for (const Descent& basin : basins) {
    const auto is_same = [&](const Descent& other) {
      return (basin.x - other.x).dot(other.curvature * (basin.x - other.x)) < 1;
    };
    if (basin.converged && basin.chi2 < kept[0].chi2 + kContender && std::ranges::none_of(kept, is_same)) {
      kept.push_back(basin);
    }
  }
  basins = std::move(kept);
}

}  // namespace

OutsideFitter::OutsideFitter(const WideModel& model) : model_(model), derived_(model) {
  constexpr int kMaxFree = 100;
  const Space& space = model.space();
  if (space.size() > kMaxFree) {
    model.study().root.fail(fmt::format("at most {} parameters can be free; fix some", kMaxFree));
  }
  if (!space.tie()) return;
  tied_ = derived_.of(space.tie()->param);
  const Linearisation at = linearise(tied_, space.standard());
  const double slope = at.derived_gradient[tied_.pivot];
  tied_unit_ = std::abs(slope);
  pivot_sign_ = slope / tied_unit_;
  tied_origin_ = at.derived - slope * at.y[tied_.pivot];
}

VectorXd OutsideFitter::variables(const VectorXd& y) const {
  VectorXd x = y;
  if (tied_.pivot >= 0) x[tied_.pivot] = (tied_.evaluate(y).derived[0] - tied_origin_) / tied_unit_;
  return x;
}

std::optional<VectorXd> OutsideFitter::coordinates(VectorXd x) const {
  if (tied_.pivot < 0) return x;
  const double target = tied_origin_ + tied_unit_ * x[tied_.pivot];
  x[tied_.pivot] = std::clamp(pivot_sign_ * x[tied_.pivot], -1.0, 1.0);
  return solve_pivot(tied_, target, x) ? std::optional(x) : std::nullopt;
}

ScalarProblem OutsideFitter::problem(const VectorXd& data, const Bounds& bounds) {
  const auto chi2 = [this, &data](const MatrixXd& x) {
    MatrixXd y = MatrixXd::Zero(x.rows(), x.cols());
    std::vector<Index> reached;
    for (Index i = 0; i < x.cols(); ++i) {
      if (const auto found = coordinates(x.col(i))) y.col(reached.emplace_back(i)) = *found;
    }
    VectorXd values = VectorXd::Constant(x.cols(), kInfinity);
    if (reached.empty()) return values;
    const MatrixXd predictions = model_.evaluate(y(Eigen::placeholders::all, reached)).prediction;
    for (Index column = 0; const Index i : reached) {
      const double value = model_.likelihood().chi2(data, predictions.col(column++));
      if (std::isfinite(value)) values[i] = value;
      if (++evaluations_ % 2000 == 0) tell(fmt::format("Fitting: {} evaluations", evaluations_));
    }
    return values;
  };
  ScalarProblem problem{chi2, bounds.lower, bounds.upper};
  if (data == model_.likelihood().data()) {
    problem.tolerance = [this](double value) {
      return kernel::kDropTolerance * std::max(value - lowest_ - kIrrelevant, 1.0);
    };
  } else {  // only the root of an Asimov chi2 is used, and only while it is small
    problem.tolerance = [](double value) { return 1e-3 + 5e-3 * value + 0.1 * std::max(value - kIrrelevant, 0.0); };
    problem.noise_factor = 1.5 / kTangentStep;
  }
  if (const int p = tied_.pivot; p >= 0) {
    problem.lower[p] = (bounds.derived_lower - tied_origin_) / tied_unit_;
    problem.upper[p] = (bounds.derived_upper - tied_origin_) / tied_unit_;
  }
  return problem;
}

void OutsideFitter::remeasure(Descent& descent) {
  measure_curvature(problem(model_.likelihood().data(), model_.space().bounds()), descent);
}

void OutsideFitter::settle(const ScalarProblem& problem, Descent& descent) {
  if (descent.chi2 == kInfinity) return;
  descend(problem, descent, kSteps);
  for (int round = 0; round < 3 && !descent.converged; ++round) {
    remeasure(descent);
    descend(problem, descent, kSteps);
  }
}

Descent OutsideFitter::begin(const VectorXd& y) {
  constexpr double kSmooth = 1e-5;
  constexpr double kRoughest = 3e-3;
  const ScalarProblem whole = problem(model_.likelihood().data(), model_.space().bounds());
  const Setting& place = model_.study().root.at("likelihood");
  const VectorXd x = whole.clamp(variables(y));
  if (!coordinates(x)) model_.space().fail_unreachable(tied_origin_ + tied_unit_ * x[tied_.pivot]);
  const double start = whole.chi2(x)[0];
  if (start == kInfinity) {
    place.fail("chi2 is not finite where the fit starts; narrow the bounds to where it is, or correct the function");
  }
  Descent descent = first_guess(whole, x, start);
  // Only a curvature that was measured at the minimum can tell that it is one.
  double before = kInfinity;
  for (int round = 0; round < 8 && (!descent.converged || before - descent.chi2 > 0.02 + 100 * descent.noise);
       ++round) {
    before = descent.chi2;
    remeasure(descent);
    descend(whole, descent, kSteps);
  }
  if (descent.noise > kRoughest) {
    place.fail(
        fmt::format("chi2 jitters by {:.2g}, and a fit needs {} or less; use a built-in likelihood for a table, or "
                    "double precision",
                    descent.noise, kRoughest));
  }
  if (descent.noise > kSmooth) {
    tell(fmt::format(
        "warning: chi2 jitters by {:.1g}, so in a flat valley a fit may stop up to 100 times that above its minimum",
        descent.noise));
  }
  return descent;
}

std::vector<Descent> OutsideFitter::starts(const ScalarProblem& problem, const Record& wanted,
                                           const VectorXd& hint) const {
  std::vector<Descent> found;
  Descent best{hint, kInfinity};
  const auto moved = [&](Descent from, const VectorXd& x) {
    from.x = onto_pins(problem, wanted.pinned, from.curvature, x);
    from.chi2 = problem.chi2(from.x)[0];
    from.converged = false;
    return from;
  };
  const auto consider = [&](const Descent& start) {
    if (best.curvature.size() == 0 || start.chi2 < best.chi2) best = start;
  };
  std::vector<const Record*> like;
  for (const Record& record : observed_) {
    if (record.pinned == wanted.pinned) like.push_back(&record);
  }
  std::ranges::stable_sort(like, {}, [&](const Record* record) { return (record->key - wanted.key).norm(); });
  if (!like.empty()) {
    const Descent& nearest = like[0]->basins[0];
    consider(moved(nearest, nearest.x));
    for (const Descent& other : std::span(like[0]->basins).subspan(1)) found.push_back(moved(other, other.x));
    // The line through two fits is a better guide, unless they are so close that their errors decide its direction.
    const VectorXd way = wanted.key - like[0]->key;
    const auto second = std::ranges::find_if(
        like, [&](const Record* record) { return (record->key - like[0]->key).norm() > way.norm() / 3; });
    if (second != like.end()) {
      const VectorXd span = (*second)->key - like[0]->key;
      consider(moved(nearest, nearest.x + way.dot(span) / span.squaredNorm() * ((*second)->basins[0].x - nearest.x)));
    }
  }
  const Record& beside =
      *std::ranges::min_element(observed_, {}, [&](const Record& r) { return (r.basins[0].x - hint).norm(); });
  consider(moved(beside.basins[0], hint));
  if (best.chi2 == kInfinity) {  // the valley may lead out of the emulator
    best.x = problem.clamp(hint);
    best.chi2 = problem.chi2(best.x)[0];
  }
  found.insert(found.begin(), best);
  return found;
}

bool OutsideFitter::is_near_a_search(const Record& record) const {
  constexpr double kSquaredSigmas = 2;
  return std::ranges::any_of(observed_, [&](const Record& other) {
    if (!other.is_searched) return false;
    const Descent& there = other.basins[0];
    const VectorXd way = record.basins[0].x - there.x;
    return way.dot(there.curvature * way) < kSquaredSigmas ||
           (other.pinned == record.pinned && (other.key - record.key).lpNorm<1>() < 0.02);
  });
}

void OutsideFitter::search(const ScalarProblem& problem, const Bounds& bounds, std::vector<Descent>& basins) {
  constexpr std::size_t kFew = 3;
  std::vector<int> curved = curved_coordinates(model_.space(), bounds);
  if (curved.size() > kFew) {
    std::erase_if(curved,
                  [&](int p) { return info(model_.space().coordinates()[p].axis.param).role == Role::nuisance; });
  }
  const Descent centre = basins.front();
  for (const int p : curved) {
    for (const double end : {0.025, 0.75}) {
      Descent descent = held_at(problem, centre, p, std::lerp(bounds.lower[p], bounds.upper[p], end));
      if (descent.chi2 == kInfinity) continue;
      descend(problem, descent, kSteps);
      if (!descent.converged && descent.chi2 < centre.chi2) settle(problem, descent);
      basins.push_back(descent);
    }
  }
}

const OutsideFitter::Record* OutsideFitter::fit_observed(const Bounds& bounds, const VectorXd& hint) {
  if (observed_.empty()) observed_.push_back({{-1}, {}, {begin(hint)}, false});
  const ScalarProblem own = problem(model_.likelihood().data(), bounds);
  Record record{};
  for (Index i = 0; i < hint.size(); ++i) {
    if (own.lower[i] == own.upper[i]) record.pinned.push_back(i);
  }
  record.key = own.lower(record.pinned);
  for (const Record& known : observed_) {
    if (!record.pinned.empty() && known.pinned == record.pinned && known.key == record.key) return &known;
  }
  record.basins = starts(own, record, observed_.size() == 1 ? observed_[0].basins[0].x : variables(hint));
  for (Descent& basin : record.basins) settle(own, basin);
  keep_contenders(record.basins);
  if (record.basins[0].chi2 == kInfinity) return nullptr;
  if (record.basins[0].chi2 < lowest_ + kIrrelevant && !is_near_a_search(record)) {
    if (observed_.size() > 1) remeasure(record.basins[0]);
    settle(own, record.basins[0]);
    search(own, bounds, record.basins);
    keep_contenders(record.basins);
    record.is_searched = true;
  }
  lowest_ = std::min(lowest_, record.basins[0].chi2);
  return &observed_.emplace_back(std::move(record));
}

Minimum OutsideFitter::fit(const VectorXd& data, const Bounds& bounds, const VectorXd& hint) {
  const Record* observed = fit_observed(bounds, hint);
  if (observed == nullptr) return {bounds.clamp(hint)};
  Descent best = observed->basins[0];
  if (data != model_.likelihood().data()) {
    // If the truth is a conditional fit, a linear model fits its Asimov data where it fits the observed ones. A search
    // would be wrong: this chi2 has the observed data's curvature, which along a flat valley may be negative.
    const ScalarProblem asimov = problem(data, bounds);
    best.chi2 = kInfinity;
    for (Descent basin : observed->basins) {
      basin.chi2 = asimov.chi2(basin.x)[0];
      if (basin.chi2 < best.chi2) best = basin;
    }
    correct(asimov, best);
  }
  return {coordinates(best.x).value(), best.chi2, best.converged};
}

Linearisation OutsideFitter::linearise_at(const VectorXd& y) {
  const VectorXd x = variables(y);
  Descent descent =
      std::ranges::min(observed_, {}, [&](const Record& r) { return (r.basins[0].x - x).norm(); }).basins[0];
  ScalarProblem inner = problem(model_.likelihood().data(), model_.space().bounds());
  for (Index i = 0; i < x.size(); ++i) {
    if (descent.x[i] == inner.lower[i] || descent.x[i] == inner.upper[i]) {
      inner.lower[i] = inner.upper[i] = descent.x[i];
    }
  }
  measure_curvature(inner, descent);
  Linearisation at{y, {}, {}, 0, VectorXd::Zero(y.size())};
  MatrixXd by_coordinates = MatrixXd::Identity(y.size(), y.size());
  if (tied_.pivot >= 0) {
    at = linearise(tied_, y);
    by_coordinates.row(tied_.pivot) = at.derived_gradient / tied_unit_;
  }
  at.jacobian = descent.curvature.llt().matrixU() * by_coordinates;
  return at;
}

}  // namespace cosmobelt
