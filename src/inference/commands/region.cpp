// Confidence regions in two parameters.
#include <deque>

#include "inference/best_fit.hpp"
#include "inference/commands/construction.hpp"
#include "inference/gaussian.hpp"
#include "inference/neyman/generating.hpp"
#include "inference/region_summary.hpp"

namespace cosmobelt {
namespace {

using Node = Surface::Node;

[[noreturn]] void fail_excluded_scan(const Study& study) {
  study.root.at("interest").fail("the data exclude the whole scan; move it, or leave it empty");
}

void add_region(Job& job, const Surface& surface, double level, const CriticalSurface* critical) {
  const RegionSummary region = summarize_region(job.model, surface, level, critical);
  job.summary["regions"].push_back(region.entry);
  for (const std::string& problem : region.problems) job.add_problem(problem);
}

/// Fits the nodes, and returns those that the emulator reaches.
std::vector<Node> fit_toy_nodes(Surface& surface, std::vector<Node> nodes) {
  surface.add_nodes(nodes);
  std::erase_if(nodes, [&](const Node& node) { return std::isinf(surface.t(node)); });
  return nodes;
}

/// The nodes of a stored tally, so that a run resumes and shards merge wherever their nodes were chosen. Empty if the
/// file does not exist.
std::vector<Node> load_toy_nodes(const fs::path& tally_file) {
  std::vector<Node> nodes;
  if (!fs::exists(tally_file)) return nodes;
  const std::vector<double> scan = Tally::load(tally_file).scan;
  for (std::size_t i = 0; i + 1 < scan.size(); i += 2) nodes.push_back({scan[i], scan[i + 1]});
  return nodes;
}

/// The toys of a two-parameter construction: the study's own, then further nodes and toys until the contours are
/// resolved.
class RegionToys {
 public:
  RegionToys(Job& job, const GlobalFitter& fitter, Surface& surface, const std::vector<Node>& nodes, ToyRange requested)
      : job_(job),
        study_(job.model.study()),
        fitter_(fitter),
        surface_(surface),
        metric_(nodes),
        toys_(job.prepare_toys(fitter, make_hypotheses(nodes))) {
    record_tally(nodes, job.run_toys(*toys_, plan_run(nodes, requested)));
    toy_count_ = tallies_.front().toys();
    job.summary["toys"]["generated_at"] = generating_names()[static_cast<int>(study_.generate_at)];
  }

  void refine() {
    constexpr int kMaxRounds = 8;
    if (job_.options.shards > 1 || toy_count_ < study_.toys) return;  // left to the merge of all shards
    for (int round = 0; round < kMaxRounds && refine_once(); ++round) {
    }
  }

  void add_results() {
    for (const auto& [node, distribution] : belt_) {
      job_.add_belt_row(surface_.at(node), distribution);
      if (refined_.contains(node)) job_.summary["belt"].back()["refines"] = true;
    }
    for (std::size_t l = 0; l < study_.levels.size(); ++l) {
      const CriticalSurface critical = interpolate_critical(l);
      add_region(job_, surface_, study_.levels[l], &critical);
    }
  }

 private:
  /// False if nothing more is needed, or possible.
  bool refine_once() {
    constexpr double kMonteCarloTarget = 0.06;  // in sigma
    constexpr double kInterpolationTarget = 0.02;
    constexpr std::size_t kNodesPerRound = 24;
    bool needs_toys = false;
    std::vector<Node> candidates;
    std::vector<double> errors;
    for (std::size_t l = 0; l < study_.levels.size(); ++l) {
      if (static_cast<double>(toy_count_) * (1 - study_.levels[l]) < 20) needs_toys = true;
      const CriticalSurface critical = interpolate_critical(l);
      for (const Outline& outline : trace_region(surface_, study_.levels[l], &critical)) {
        for (const Vertex& vertex : outline) {
          if (vertex.kind != Vertex::Kind::crossing) continue;
          const double noise = critical.estimate_monte_carlo_error(vertex.point);
          const double error = critical.estimate_interpolation_error(vertex.point);
          if (noise > kMonteCarloTarget) needs_toys = true;
          if (error <= std::max(kInterpolationTarget, noise)) continue;
          candidates.push_back(vertex.point);
          errors.push_back(error);
        }
      }
    }
    if (needs_toys) {
      if (!can_run(4 * toy_count_)) return false;
      toy_count_ *= 4;
      run_refinement(list_nodes());
      return true;
    }
    const std::size_t count = std::min(kNodesPerRound, candidates.size() / 3 + 1);
    const std::vector<Node> nodes =
        fit_toy_nodes(surface_, choose_spread_points(candidates, errors, list_nodes(), metric_, count));
    if (!nodes.empty()) run_refinement(nodes);
    return !nodes.empty();
  }

  /// Whether so many toys at every node take at most about two minutes on two cores, and the terms have the mocks.
  [[nodiscard]] bool can_run(std::uint64_t toy_count) const {
    constexpr std::uint64_t kMaxBatches = 120;
    return toy_count * belt_.size() <= kMaxBatches * toys_->batch_size() &&
           std::ranges::all_of(job_.model.likelihood().terms(),
                               [&](const auto& term) { return toy_count <= term->about().max_mocks; });
  }

  void run_refinement(const std::vector<Node>& nodes) {
    ToyRun run = plan_run(nodes, {0, toy_count_});
    run.tally_file = job_.toy_file(fmt::format("tally-{}.cbor", tallies_.size()));
    // Nodes that another processor chose differ by rounding, and their toys cannot be continued.
    if (load_toy_nodes(run.tally_file) != nodes) fs::remove(run.tally_file);
    record_tally(nodes, count_toys(*toys_->with(make_hypotheses(nodes)), run));
    refined_.insert(nodes.begin(), nodes.end());
  }

  [[nodiscard]] std::vector<Hypothesis> make_hypotheses(const std::vector<Node>& nodes) const {
    std::vector<Hypothesis> hypotheses;
    hypotheses.reserve(nodes.size());
    for (const Node& node : nodes) hypotheses.push_back(surface_.hypothesis(node));
    return generating_points(fitter_, std::move(hypotheses), *job_.engine, job_.options.threads);
  }

  [[nodiscard]] ToyRun plan_run(const std::vector<Node>& nodes, ToyRange requested) const {
    ToyRun run{.wanted = requested};
    for (const Node& node : nodes) {
      run.statistics.push_back({run.scan.size(), surface_.t(node)});
      run.scan.push_back({node[0], node[1]});
    }
    return run;
  }

  void record_tally(const std::vector<Node>& nodes, Tally tally) {
    const Tally& stored = tallies_.emplace_back(std::move(tally));
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      belt_.insert_or_assign(nodes[i], Distribution(stored.points[i], study_.levels, nuisance_allowance(study_)));
    }
  }

  [[nodiscard]] std::vector<Node> list_nodes() const {
    std::vector<Node> nodes;
    nodes.reserve(belt_.size());
    for (const auto& [node, distribution] : belt_) nodes.push_back(node);
    return nodes;
  }

  [[nodiscard]] CriticalSurface interpolate_critical(std::size_t level) const {
    std::vector<Replicas> radii;
    radii.reserve(belt_.size());
    for (const auto& [node, distribution] : belt_) {
      radii.emplace_back((distribution.critical(level) + kernel::kTieTolerance).min(2 * surface_.reach()).sqrt());
    }
    return {list_nodes(), radii, metric_};
  }

  Job& job_;
  const Study& study_;
  const GlobalFitter& fitter_;
  Surface& surface_;
  ValleyMetric metric_;
  std::unique_ptr<ToyStudy> toys_;
  std::uint64_t toy_count_ = 0;  ///< at each node
  std::deque<Tally> tallies_;    ///< which the distributions refer to
  std::map<Node, Distribution> belt_;
  std::set<Node> refined_;
};

}  // namespace

void add_surface(Job& job, const Surface& surface, const std::vector<Node>& nodes) {
  const Study& study = job.model.study();
  std::vector<Node> candidates = nodes;
  if (nodes.empty()) {
    for (const auto& [node, fit] : surface.fits()) {
      if (surface.t(node) < surface.reach()) candidates.push_back(node);
    }
  }
  if (candidates.empty()) fail_excluded_scan(study);
  const auto checked = std::ranges::min_element(
      candidates, {},
      [&, cut = chi2_quantile(study.levels.back(), 2)](const Node& node) { return std::abs(surface.t(node) - cut); });
  const auto exact = job.checks.check_test(surface.best(), surface.fits().at(*checked), surface.at(*checked),
                                           checked - candidates.begin());
  job.add_best_fit(surface.best());
  for (const auto& [node, fit] : surface.fits()) {
    if (std::isinf(fit.chi2)) continue;
    Json row = {{"at", surface.at(node)}, {"chi2", fit.chi2 + job.model.likelihood().offset()}, {"t", surface.t(node)}};
    if (exact && node == *checked) row["t_exact"] = *exact;
    row["params"] = params_to_json(job.model, fit.y);
    job.summary["profile"].push_back(row);
  }
  for (const double level : study.levels) add_region(job, surface, level, nullptr);
}

void construct_region(Job& job, const GlobalFitter& fitter, ToyRange wanted) {
  Surface surface(fitter, job.options.threads);
  std::vector<Node> nodes = load_toy_nodes(job.toy_file(ResultFolder::kTally));
  nodes = fit_toy_nodes(surface, nodes.empty() ? choose_toy_nodes(surface, job.model.study()) : nodes);
  if (nodes.empty()) fail_excluded_scan(job.model.study());
  add_surface(job, surface, nodes);
  RegionToys toys(job, fitter, surface, nodes, wanted);
  toys.refine();
  toys.add_results();
}

}  // namespace cosmobelt
