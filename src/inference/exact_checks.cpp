#include "inference/exact_checks.hpp"

#include <numeric>
#include <ranges>

#include "inference/neyman/distribution.hpp"
#include "io/progress.hpp"

namespace cosmobelt {
namespace {

constexpr std::array kPickNames = {"random", "near_critical", "extreme"};

/// At most `count` of the candidates: those outside the span of the `checked` values first, and then those farthest
/// from a checked value, unless that is so near that interpolation is as good.
std::vector<double> choose_checked_values(const std::vector<double>& candidates, std::map<double, double> checked,
                                          int count) {
  constexpr double kNear = 0.1;  // of the span
  std::vector<double> chosen;
  while (std::ssize(chosen) < count && !candidates.empty()) {
    const double lowest = checked.begin()->first;
    const double highest = checked.rbegin()->first;
    const auto get_priority = [&](double value) {
      if (value <= lowest || value >= highest) return std::pair(std::max(lowest - value, value - highest), 0.0);
      const auto above = checked.lower_bound(value);
      return std::pair(0.0, std::min(above->first - value, value - std::prev(above)->first));
    };
    const double next = std::ranges::max(candidates, {}, get_priority);
    if (get_priority(next) <= std::pair(0.0, kNear * (highest - lowest))) break;
    checked.emplace(chosen.emplace_back(next), 0);
  }
  return chosen;
}

}  // namespace

std::vector<std::pair<const Interval*, End>> crossings(std::span<const Interval> intervals) {
  std::vector<std::pair<const Interval*, End>> ends;
  for (const Interval& interval : std::views::reverse(intervals)) {
    for (const Piece& piece : interval.pieces) {
      for (const End& end : {piece.upper, piece.lower}) {
        if (end.kind == Limit::crossing) ends.emplace_back(&interval, end);
      }
    }
  }
  return ends;
}

ExactChecks::ExactChecks(const WideModel& model, int budget, int threads) : model_(model) {
  if (!model.emulator() || !model.likelihood().uses_emulator()) return;
  theory_.emplace(*model.emulator(), model.likelihood().projection(), threads);
  budget_ = budget;
}

std::optional<Eigen::MatrixXd> ExactChecks::run(const std::vector<Eigen::VectorXd>& ys, std::vector<Point>* derived) {
  if (ys.empty() || runs_ + std::ssize(ys) > budget_) return std::nullopt;
  tell(fmt::format("Exact CLASS: runs {} to {}", runs_ + 1, runs_ + ys.size()));
  runs_ += static_cast<int>(ys.size());
  std::vector<Point> points;
  points.reserve(ys.size());
  for (const Eigen::VectorXd& y : ys) points.push_back(model_.space().point(y));
  const Stopwatch clock;
  try {
    Eigen::MatrixXd predictions = model_.likelihood().predict(*theory_, points, true);
    seconds_ += clock.seconds();
    if (derived != nullptr) *derived = points;
    return predictions;
  } catch (const ClassError& error) {
    problems_.push_back(fmt::format("the result could not be checked: {}; run the command again", error.what()));
    budget_ = runs_;
    return std::nullopt;
  }
}

double ExactChecks::exact_chi2(const Eigen::VectorXd& prediction) const {
  return model_.likelihood().chi2(model_.likelihood().data(), prediction) + model_.likelihood().offset();
}

void ExactChecks::record_best_fit(const Eigen::VectorXd& y, const Eigen::VectorXd& prediction) {
  best_chi2_ = exact_chi2(prediction);
  const double d2 = model_.likelihood().chi2(prediction, model_.evaluate(y).prediction);
  best_d2_ = std::max(best_d2_, d2);
  if (!(2 * std::sqrt(d2) <= kMaxErrorInT)) {
    problems_.push_back(fmt::format("the emulator is |d|^2 = {:.2g} from CLASS, which moves chi2 by about {:.2g}; {}",
                                    d2, 2 * std::sqrt(d2), retraining(model_.study().root)));
  }
}

void ExactChecks::record_t(double t, double exact, const std::string& what) {
  const double error = std::abs(exact - t);
  max_t_error_ = std::max(max_t_error_.value_or(0), error);
  if (!(error <= kMaxErrorInT)) {
    problems_.push_back(
        fmt::format("{} has t = {:.3f}, but {:.3f} with CLASS; {}", what, t, exact, retraining(model_.study().root)));
  }
}

std::optional<Eigen::VectorXd> ExactChecks::check_point(const Eigen::VectorXd& y) {
  const auto exact = run({y});
  if (!exact) return std::nullopt;
  record_best_fit(y, *exact);
  return exact->col(0);
}

std::optional<double> ExactChecks::check_test(const Minimum& best, const Minimum& conditional, const Json& at,
                                              std::size_t hypothesis) {
  decisive_point_ = hypothesis;
  if (budget_ < 2) check_point(best.y);
  const auto exact = run({best.y, conditional.y});
  if (!exact) return std::nullopt;
  record_best_fit(best.y, exact->col(0));
  const double t = std::max(conditional.chi2 - best.chi2, 0.0);
  const double t_exact = exact_chi2(exact->col(1)) - exact_chi2(exact->col(0));
  record_test(at, t, t_exact);
  return t_exact;
}

void ExactChecks::record_test(const Json& at, double t, double t_exact) {
  record_t(t, t_exact, "the observed data at " + describe_point(at));
  tests_.push_back({{"at", at}, {"t", t}, {"t_exact", t_exact}});
}

void ExactChecks::check_profile(Profile& profile, const Interval& widest) {
  if (!scan_t_.empty()) return;
  const auto& scan = profile.scan();
  const auto ends = crossings({&widest, 1});
  const auto highest = std::ranges::max_element(scan, {}, [&](double value) { return profile.t(value); });
  const auto nearest = std::ranges::min_element(
      scan, {}, [&](double value) { return ends.empty() ? 0 : std::abs(value - ends[0].second.value); });
  const auto chosen = ends.empty() ? highest : nearest;
  const Json at = {{name_of(profile.param()), *chosen}};
  if (const auto t = check_test(profile.best(), profile.at(*chosen), at, chosen - scan.begin())) scan_t_[*chosen] = *t;
}

void ExactChecks::check_ends(Profile& profile, std::span<const Interval> intervals) {
  if (!best_chi2_) return;
  auto ends = crossings(intervals);
  const std::size_t end_count = ends.size();
  std::erase_if(ends, [&](const auto& entry) {  // only a parabola reaches past the emulator
    const double value = entry.second.value;
    return value < profile.allowed().lower || value > profile.allowed().upper ||
           profile.try_at(value).chi2 == kInfinity;
  });
  std::map<double, double> errors = {{profile.estimate(), 0}};  // CLASS's t less the emulator's, by tested value
  for (const auto& [value, t_exact] : scan_t_) errors[value] = t_exact - profile.t(value);
  std::vector<double> candidates;
  candidates.reserve(ends.size());
  for (const auto& [interval, end] : ends) candidates.push_back(end.value);
  const std::vector<double> chosen = choose_checked_values(candidates, errors, budget_ - runs_);
  std::vector<Eigen::VectorXd> ys;
  ys.reserve(chosen.size());
  for (const double value : chosen) ys.push_back(profile.at(value).y);
  const auto exact = run(ys);
  for (Eigen::Index i = 0; exact && i < exact->cols(); ++i) {
    errors[chosen[i]] = exact_chi2(exact->col(i)) - *best_chi2_ - profile.t(chosen[i]);
  }

  unchecked_end_count_ = end_count;
  for (const auto& [interval, end] : ends) {
    const auto above = errors.lower_bound(end.value);
    if (above == errors.end() || (above == errors.begin() && above->first != end.value)) continue;
    const bool is_interpolated = above->first != end.value;
    const auto below = is_interpolated ? std::prev(above) : above;
    const double fraction = is_interpolated ? (end.value - below->first) / (above->first - below->first) : 0;
    record_end(profile, *interval, end, profile.t(end.value) + std::lerp(below->second, above->second, fraction),
               is_interpolated);
    --unchecked_end_count_;
  }
}

void ExactChecks::record_end(Profile& profile, const Interval& interval, const End& end, double t_exact,
                             bool is_interpolated) {
  const double t = profile.t(end.value);
  // A method that does not cut on t moves with the profile, whose slope is taken just inside the end.
  const bool cuts_on_t =
      std::ranges::contains(std::array{"graphical", "boundary_corrected", "neyman"}, interval.method);
  const double inner = std::lerp(end.value, profile.estimate(), 0.05);
  const double slope = cuts_on_t ? end.slope : (t - profile.t(inner)) / (end.value - inner);
  const double shift = std::abs(slope) > 0 ? (t - t_exact) / slope : 0;
  const double in_sigma = shift == 0 ? 0 : shift * std::sqrt(t) / std::abs(end.value - profile.estimate());
  const std::string what = fmt::format("the end at {} = {:.6g}", name_of(profile.param()), end.value);
  record_t(t, t_exact, what);
  if (std::abs(in_sigma) > kMaxShiftInSigma) {
    problems_.push_back(
        fmt::format("{} moves by {:.2f} sigma with CLASS; {}", what, in_sigma, retraining(model_.study().root)));
  }
  shifts_.push_back({{"method", interval.method},
                     {"level", interval.level},
                     {"end", end.value},
                     {"t", t},
                     {"t_exact", t_exact},
                     {"shift", shift},
                     {"shift_in_sigma", in_sigma},
                     {"interpolated", is_interpolated}});
}

void ExactChecks::plan_toys(const ToyStudy& study, std::uint64_t toys, int reserved) {
  toys_ = &study;
  std::vector<std::uint64_t> counts = {std::min<std::uint64_t>(toys, 10'000)};
  while (counts.back() * 10 <= toys) counts.push_back(counts.back() * 10);
  const std::size_t checks = std::max(budget_ - runs_ - reserved, 0) / 2;
  for (std::size_t i = 0; i < checks; ++i) {
    // One of each kind first; a larger budget goes to random toys all along the scan.
    const Pick pick = i < kPickNames.size() ? static_cast<Pick>(i) : Pick::random;
    const std::size_t point =
        i < kPickNames.size() ? decisive_point_ : (i - kPickNames.size()) * study.size() / (checks - kPickNames.size());
    planned_.push_back({counts[i * counts.size() / checks], pick, point, i});
  }
}

void ExactChecks::reach(std::uint64_t toys) {
  std::vector<PickedToy> picked;
  for (; !planned_.empty() && planned_.front().due <= toys; planned_.erase(planned_.begin())) {
    const ToyCheck& check = planned_.front();
    picked.push_back(pick_toy(*toys_, check.point, check.due, check.pick, check.rank));
  }
  if (!picked.empty()) check_toys(*toys_, picked);
}

std::vector<double> ExactChecks::check_toys(const ToyStudy& study, const std::vector<PickedToy>& picked) {
  std::vector<Eigen::VectorXd> ys;
  for (const PickedToy& toy : picked) {
    ys.push_back(study.compiled().coordinates(toy.fits.conditional));
    ys.push_back(study.compiled().coordinates(toy.fits.free));
  }
  const auto exact = run(ys);
  std::vector<double> values;
  for (Eigen::Index i = 0; exact && i < std::ssize(picked); ++i) {
    const auto& [pick, point, index, t, fits] = picked[i];
    const Eigen::VectorXd mock = study.mock(point, index);
    const double t_exact = values.emplace_back(model_.likelihood().chi2(mock, exact->col(2 * i)) -
                                               model_.likelihood().chi2(mock, exact->col(2 * i + 1)));
    record_t(t, t_exact, fmt::format("toy {} of scan point {}", index, point));
    toy_rows_.push_back({{"point", point},
                         {"toy", index},
                         {"pick", kPickNames.at(static_cast<int>(pick))},
                         {"t", t},
                         {"t_exact", t_exact}});
  }
  return values;
}

ExactChecks::PickedToy ExactChecks::pick_toy(const ToyStudy& study, std::size_t point, std::uint64_t due, Pick pick,
                                             std::size_t rank) {
  const std::size_t window = std::min<std::uint64_t>({due, 4096, study.batch_size()});
  const std::uint64_t first = due - window;
  std::vector<kernel::ToyResult> results(window);
  std::vector<kernel::ToyPoints> points(window);
  study.run(point, first, results, points);
  std::vector<std::size_t> order(window);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return results[i].t; });
  std::size_t toy = rank % window;
  if (pick == Pick::near_critical) {  // ranks 1, 2, 3, ... step away from it on alternate sides
    const auto at = static_cast<std::size_t>(study.model().study().levels.back() * static_cast<double>(window));
    toy = order[std::min(rank % 2 == 0 ? at + rank / 2 : at - std::min(rank / 2, at), window - 1)];
  }
  if (pick == Pick::extreme) toy = order.back();
  return {pick, point, first + toy, results[toy].t, points[toy]};
}

std::optional<double> ExactChecks::exact_t(double value) const {
  const auto found = scan_t_.find(value);
  return found == scan_t_.end() ? std::nullopt : std::optional(found->second);
}

Json ExactChecks::to_json() const {
  Json exact = {{"status", !theory_     ? "not needed"
                           : best_chi2_ ? "checked"
                                        : "unchecked"},
                {"runs", runs_},
                {"max_t_error", max_t_error_ ? Json(*max_t_error_) : Json()},
                {"tests", tests_},
                {"limit_shifts", shifts_},
                {"unchecked_ends", unchecked_end_count_},
                {"toys", toy_rows_}};
  if (!best_chi2_) return exact;
  exact.update({{"chi2", *best_chi2_},
                {"d2", best_d2_},
                {"class_version", class_version(model_.emulator()->class_model.settings)}});
  return exact;
}

}  // namespace cosmobelt
