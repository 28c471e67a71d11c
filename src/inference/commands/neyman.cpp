#include <ranges>

#include "inference/commands/added_toys.hpp"
#include "inference/commands/construction.hpp"
#include "inference/neyman/cls.hpp"
#include "inference/neyman/coverage.hpp"
#include "inference/neyman/generating.hpp"
#include "inference/neyman/orderings.hpp"

namespace cosmobelt {
namespace {

constexpr std::array kOrderings = {"central", "upper", "likelihood_ratio"};

/// The bound that CLs takes as the absence of a signal: the one that the best fit lies on or, on request, any.
std::optional<double> cls_bound(const Study& study, const Profile& profile) {
  const auto [lower, upper] = profile.allowed().model_bounds();
  const double margin = 1e-6 * (profile.scan().back() - profile.scan().front());
  for (const double bound : {lower, upper}) {
    if (std::abs(profile.estimate() - bound) <= margin) return bound;
  }
  if (!study.methods.contains("cls")) return std::nullopt;
  if (std::isinf(lower) && std::isinf(upper)) {
    study.root.at("methods").fail("cls needs a bound on the parameter of interest; give one under params");
  }
  return std::isinf(lower) ? upper : lower;
}

class Construction {
 public:
  Construction(Job& job, const GlobalFitter& fitter)
      : job_(job),
        study_(job.model.study()),
        fitter_(fitter),
        profile_(fitter),
        size_(profile_.scan().size()),
        bound_(cls_bound(study_, profile_)),
        by_estimate_(std::ranges::any_of(kOrderings, [&](const char* name) { return study_.methods.contains(name); })) {
  }

  void run(ToyRange wanted) {
    const auto ends = static_cast<int>(crossings(job_.add_profile(profile_)).size());
    std::vector<Hypothesis> hypotheses = make_hypotheses(profile_.scan());
    if (bound_) {
      background_truth_ = make_hypotheses({*bound_})[0].truth;
      for (const double value : profile_.scan()) hypotheses.push_back(make_background(value));
    }
    toys_ = job_.prepare_toys(fitter_, std::move(hypotheses));
    const ToyRun run = plan(wanted);
    const Tally tally = job_.run_toys(*toys_, run, ends + (bound_ ? 1 : 0));
    job_.summary["toys"]["generated_at"] = generating_names()[static_cast<int>(study_.generate_at)];

    Belt belt;
    for (const auto [i, value] : std::views::enumerate(profile_.scan())) {
      const Distribution distribution(tally.points[i], study_.levels, nuisance_allowance(study_));
      job_.add_belt_row(at(value), belt.emplace(value, distribution).first->second);
    }
    AddedToys added(job_, fitter_, *toys_);
    add_neyman_intervals(job_, added, profile_, std::move(belt),
                         [&](double value) { return make_hypotheses({value})[0]; });
    if (bound_) add_cls(added, run, tally);
    if (by_estimate_) add_orderings(added, run, tally);
    for (std::size_t i = 0; study_.coverage && tally.toys() == study_.toys && i < size_; ++i) {
      const Coverage coverage = measure_coverage(fitter_, *toys_, i, toys_->mean_at(toys_->hypothesis(i).truth));
      job_.summary["belt"][i]["coverage"] = coverage.rows;
      job_.add_problem(coverage.problem);
    }
    job_.check_ends();
  }

 private:
  [[nodiscard]] Json at(double value) const { return {{name_of(profile_.param()), value}}; }

  std::vector<Hypothesis> make_hypotheses(const std::vector<double>& values) {
    std::vector<Hypothesis> hypotheses;
    hypotheses.reserve(values.size());
    for (const double value : values) hypotheses.push_back(profile_.hypothesis(value));
    return generating_points(fitter_, std::move(hypotheses), *job_.engine, job_.options.threads);
  }

  /// Toys generated on the bound, and tested at `value`.
  Hypothesis make_background(double value) {
    Hypothesis background = profile_.hypothesis(value);
    background.truth = background_truth_;
    background.holds = value == *bound_;
    return background;
  }

  [[nodiscard]] bool is_lower_bound() const { return *bound_ == profile_.allowed().lower; }

  Statistic make_one_sided_statistic(const ToyStudy& toys, std::size_t hypothesis, double value) {
    const bool counts = is_lower_bound() ? profile_.estimate() <= value : profile_.estimate() >= value;
    const float tested = toys.estimate_of(value);
    return {hypothesis, counts ? profile_.t(value) : 0, Statistic::Kind::one_sided,
            is_lower_bound() ? -kernel::kHuge : tested, is_lower_bound() ? tested : kernel::kHuge};
  }

  /// The statistics, in runs of one a scan point: t; for CLs the one-sided t, with signal and without; the estimate.
  ToyRun plan(ToyRange wanted) {
    ToyRun run{.wanted = wanted};
    const auto& scan = profile_.scan();
    for (std::size_t i = 0; i < size_; ++i) {
      run.scan.push_back({scan[i]});
      run.statistics.push_back({i, profile_.t(scan[i])});
    }
    for (std::size_t i = 0; bound_ && i < 2 * size_; ++i) {
      run.statistics.push_back(make_one_sided_statistic(*toys_, i, scan[i % size_]));
    }
    for (std::size_t i = 0; by_estimate_ && i < size_; ++i) {
      run.statistics.push_back(estimate_statistic(*toys_, profile_, i));
    }
    return run;
  }

  [[nodiscard]] ToyInterval find_interval(const ToyCriterion& criterion) const {
    return find_toy_interval(criterion, {}, profile_.scanned(), get_interval_scale(job_, criterion.level));
  }

  void add_cls(AddedToys& added, const ToyRun& run, const Tally& tally) {
    std::map<double, ClsPoint> points;
    const auto get_ensemble = [&](std::size_t index) {
      return OneSidedEnsemble{*toys_, run.statistics[index], tally.points[index]};
    };
    for (const auto [i, value] : std::views::enumerate(profile_.scan())) {
      points.try_emplace(value, at(value), get_ensemble(size_ + i), get_ensemble(2 * size_ + i));
    }
    const auto measure_point = [&](double value, std::uint64_t toy_count) {
      const ToyStudy& toys = added.prepare({make_hypotheses({value})[0], make_background(value)});
      const std::vector statistics = {make_one_sided_statistic(toys, 0, value),
                                      make_one_sided_statistic(toys, 1, value)};
      const auto counts = added.count(toys, statistics, toy_count);
      ClsPoint point(at(value), {toys, statistics[0], counts[0]}, {toys, statistics[1], counts[1]});
      update_scan_row(value, point.to_json());
      return point;
    };
    for (const auto& [value, point] : points) update_scan_row(value, point.to_json());
    const auto find_limits = [&] {
      std::vector<ToyInterval> limits;
      limits.reserve(study_.levels.size());
      for (const double level : study_.levels) limits.push_back(find_interval(make_cls_criterion(points, level)));
      return limits;
    };
    RefinementOptions options = added.get_refinement_options(profile_.scanned());
    job_.add_toy_intervals(refine_points(points, options, find_limits, measure_point));

    const auto find_bands = [&] {
      std::vector<ToyInterval> bands;
      for (const double level : study_.levels) {
        for (std::size_t s = 0; s < kBandSigmas.size(); ++s) {
          bands.push_back(find_interval(make_cls_criterion(points, level, s)));
        }
      }
      return bands;
    };
    options.interpolation_tolerance = kBandInterpolationTolerance;
    const std::vector<ToyInterval> bands = refine_points(points, options, find_bands, measure_point);
    for (const auto band : std::views::chunk(bands, kBandSigmas.size())) {
      job_.summary["expected_limits"].push_back(make_band_json(band, is_lower_bound()));
    }
    // A band that the study did not ask for only withholds its unresolved limits.
    if (study_.methods.contains("cls")) job_.check_toy_intervals(bands);
  }

  void update_scan_row(double value, const Json& keys) {
    const auto& scan = profile_.scan();
    if (const auto found = std::ranges::find(scan, value); found != scan.end()) {
      job_.summary["belt"][found - scan.begin()].update(keys);
    }
  }

  /// Bins from the range of pilot toys' estimates, and finer ones about the observed estimate.
  EstimatePoint measure_estimates(AddedToys& added, double value, std::uint64_t toy_count) {
    const ToyStudy& toys = added.prepare(make_hypotheses({value}));
    std::vector<kernel::ToyResult> pilots(std::min<std::uint64_t>(2000, toys.batch_size() / 2));
    toys.run(0, 9 * ToyStudy::kFirstPilotToy, pilots, {});
    const auto [lowest, highest] = std::ranges::minmax(pilots, {}, &kernel::ToyResult::estimate);
    const double lower = toys.value_of(lowest.estimate);
    const double upper = toys.value_of(highest.estimate);
    const double margin = std::max((upper - lower) / 2, get_interval_scale(job_, study_.levels.back()) / 10);
    const double observed = profile_.estimate();
    const std::vector statistics = {
        make_estimate_statistic(toys, profile_, 0, lower - margin, upper + margin),
        make_estimate_statistic(toys, profile_, 0, observed - margin / 20, observed + margin / 20)};
    const auto counts = added.count(toys, statistics, toy_count);
    return {toys, profile_, value, {statistics[0], counts[0]}, EstimateCounts{statistics[1], counts[1]}};
  }

  /// Five values across each piece of the widest graphical interval that the scan nearly steps over.
  [[nodiscard]] std::vector<double> list_missing_values() {
    std::vector<double> values;
    for (const auto& [lower, upper] : graphical_interval(profile_, study_.levels.back()).pieces) {
      const auto is_inside = [&](double value) { return value >= lower.value && value <= upper.value; };
      if (std::ranges::count_if(profile_.scan(), is_inside) >= 3) continue;
      for (const double fraction : {0.5, 0.25, 0.75, 0.0, 1.0}) {
        values.push_back(std::lerp(lower.value, upper.value, fraction));
      }
    }
    return values;
  }

  void add_orderings(AddedToys& added, const ToyRun& run, const Tally& tally) {
    std::map<double, EstimatePoint> points;
    const auto describe_point = [&](double value, EstimatePoint point) {
      Json ranges;
      for (const double level : study_.levels) ranges.push_back(point.find_central_range(level));
      update_scan_row(value, {{"estimates", ranges}});
      return point;
    };
    for (std::size_t index = tally.points.size() - size_; const double value : profile_.scan()) {
      points.emplace(value,
                     describe_point(value, {*toys_, profile_, value, {run.statistics[index], tally.points[index]}}));
      ++index;
    }
    const auto measure_point = [&](double value, std::uint64_t toy_count) {
      return describe_point(value, measure_estimates(added, value, toy_count));
    };
    const RefinementOptions options = added.get_refinement_options(profile_.scanned());
    for (const double value : options.toy_budget > 0 ? list_missing_values() : std::vector<double>()) {
      points.insert_or_assign(value, measure_point(value, tally.toys()));
    }
    const auto find_intervals = [&] {
      EstimateBelt belt(points, profile_.estimate(), nuisance_allowance(study_));
      std::vector<ToyInterval> intervals;
      for (const char* ordering : kOrderings) {
        for (const double level : study_.levels) {
          if (study_.methods.contains(ordering)) {
            intervals.push_back(find_interval(belt.make_criterion(ordering, level)));
          }
        }
      }
      return intervals;
    };
    job_.add_toy_intervals(refine_points(points, options, find_intervals, measure_point));
  }

  Job& job_;
  const Study& study_;
  const GlobalFitter& fitter_;
  Profile profile_;
  std::size_t size_;
  std::optional<double> bound_;
  bool by_estimate_;
  Eigen::VectorXd background_truth_;
  std::unique_ptr<ToyStudy> toys_;
};

}  // namespace

Json construct(Job& job, ToyRange wanted) {
  require_mocks(job.model);
  const GlobalFitter fitter(job.model);
  if (job.model.study().interests.size() == 2) {
    construct_region(job, fitter, wanted);
  } else {
    Construction(job, fitter).run(wanted);
  }
  return job.finish();
}

Json run_neyman(const fs::path& study, const Options& options) {
  Job job("neyman", study, study.stem(), options);
  const std::uint64_t toys = job.model.study().toys;
  if (toys < static_cast<std::uint64_t>(options.shards)) {
    throw InputError("--shard: {} toys cannot fill {} shards; use fewer", toys, options.shards);
  }
  return construct(job, {toys * options.shard / options.shards, toys * (options.shard + 1) / options.shards});
}

}  // namespace cosmobelt
