#include "inference/commands/added_toys.hpp"

#include <ranges>

#include "inference/neyman/generating.hpp"
#include "io/sha256.hpp"

namespace cosmobelt {

const ToyStudy& AddedToys::prepare(const std::vector<Hypothesis>& hypotheses) {
  constexpr double kMaxDistance =
      2;  // sigma; a surrogate is fitted to pilot toys whose noise is 1.8 to 12 times larger
  const WideModel& model = job_.model;
  const Eigen::VectorXd prediction = model.evaluate(hypotheses.front().truth).prediction;
  const auto is_near = [&](const ToyStudy* surrogate) {
    return std::ranges::any_of(std::views::iota(0UZ, surrogate->size()), [&](std::size_t i) {
      const Eigen::VectorXd other = model.evaluate(surrogate->hypothesis(i).truth).prediction;
      return model.likelihood().chi2(prediction, other) < kMaxDistance * kMaxDistance;
    });
  };
  if (const auto found = std::ranges::find_if(surrogates_, is_near); found != surrogates_.end()) {
    return *studies_.emplace_back((*found)->with(hypotheses));
  }
  const ToyStudy& compiled = *studies_.emplace_back(job_.prepare_toys(fitter_, hypotheses, false));
  job_.add_audit(compiled);
  return *surrogates_.emplace_back(&compiled);
}

std::span<const PointCounts> AddedToys::count(const ToyStudy& toys, const std::vector<Statistic>& statistics,
                                              std::uint64_t toy_count) {
  Json content = {toy_count};
  for (const Statistic& statistic : statistics) {
    const Hypothesis& hypothesis = toys.hypothesis(statistic.hypothesis);
    const Bounds& fixed = hypothesis.conditional;
    content.push_back({statistic.kind, statistic.observed, statistic.from, statistic.to, fixed.derived_lower,
                       matrix_to_json(hypothesis.truth), matrix_to_json(fixed.lower)});
  }
  const fs::path file = job_.toy_file(fmt::format("tally-{:.16}.cbor", sha256(content.dump())));
  Json& total = job_.summary["toys"]["added"];
  total = (total.is_null() ? 0 : total.get<std::uint64_t>()) + toy_count * toys.size();
  return tallies_
      .emplace_back(count_toys(toys, {.statistics = statistics,
                                      .wanted = {0, toy_count},
                                      .tally_file = file,
                                      .shows_progress = toy_count > toys.batch_size()}))
      .points;
}

std::uint64_t AddedToys::get_max_toy_count() const {
  std::uint64_t count = 4 * surrogates_.front()->batch_size();
  for (const auto& term : job_.model.likelihood().terms()) count = std::min(count, term->about().max_mocks);
  return std::max(count, job_.model.study().toys);
}

RefinementOptions AddedToys::get_refinement_options(const Range& range) const {
  const Study& study = job_.model.study();
  const bool reaches_level =
      (1 - study.levels.back() - nuisance_allowance(study)) * static_cast<double>(study.toys + 1) >= 1 - 1e-9;
  const bool refines = job_.options.shards == 1 && reaches_level;
  return {range, get_max_toy_count(), refines ? 12 * get_max_toy_count() : 0};
}

double get_interval_scale(const Job& job, double level) {
  const auto graphical = std::ranges::find_if(
      job.get_intervals(), [&](const Interval& known) { return known.method == "graphical" && known.level == level; });
  const auto& pieces = graphical->pieces;
  return pieces.empty() ? 0 : pieces.back().upper.value - pieces.front().lower.value;
}

void add_neyman_intervals(Job& job, AddedToys& added, Profile& profile, Belt belt,
                          const std::function<Hypothesis(double)>& make_hypothesis) {
  const Study& study = job.model.study();
  RefinementOptions options = added.get_refinement_options(profile.scanned());
  options.precision = study.precision;
  if (study.precision) {
    constexpr std::uint64_t kPrecisionFactor = 250;
    options.max_toys_per_point *= kPrecisionFactor;
    for (const auto& term : job.model.likelihood().terms()) {
      options.max_toys_per_point = std::min(options.max_toys_per_point, term->about().max_mocks);
    }
    options.toy_budget *= kPrecisionFactor;
  }
  const auto find_intervals = [&] {
    std::vector<ToyInterval> intervals;
    for (const auto [l, level] : std::views::enumerate(study.levels)) {
      intervals.push_back(find_toy_interval(make_neyman_criterion(belt, profile, study.levels, l), profile.nodes(),
                                            profile.scanned(), get_interval_scale(job, level)));
    }
    return intervals;
  };
  const auto measure_point = [&](double value, std::uint64_t toy_count) {
    const ToyStudy& toys = added.prepare({make_hypothesis(value)});
    Distribution distribution(added.count(toys, {{0, profile.t(value)}}, toy_count)[0], study.levels,
                              nuisance_allowance(study));
    const char* table = study.precision ? "belt" : "added_points";
    job.add_belt_row({{name_of(profile.param()), value}}, distribution, table);
    job.summary[table].back()["refines"] = true;
    return distribution;
  };
  const std::vector<ToyInterval> intervals = refine_points(belt, options, find_intervals, measure_point);
  job.add_toy_intervals(intervals);
  for (const ToyInterval& interval : intervals) {
    for (const ToyCrossing& crossing : interval.crossings) {
      if (job.options.shards > 1 || crossing.get_error() <= study.precision.value_or(kInfinity)) continue;
      job.add_problem(fmt::format(
          "the end at {} = {:.6g} has an error of {:.2g}, and many more toys would be needed; raise `precision`",
          name_of(profile.param()), crossing.value, crossing.get_error()));
    }
  }
}

}  // namespace cosmobelt
