// Toys that a command adds to those of its plan, at further tested values or in greater numbers.
#pragma once

#include <deque>

#include "inference/commands/job.hpp"
#include "inference/neyman/belt.hpp"
#include "inference/neyman/refinement.hpp"

namespace cosmobelt {

/// Owns their studies and counts. Each ensemble is stored in a file named after its content, so a run resumes.
class AddedToys {
 public:
  AddedToys(Job& job, const GlobalFitter& fitter, const ToyStudy& planned)
      : job_(job), fitter_(fitter), surrogates_{&planned} {}

  /// Uses a surrogate that was compiled near the first hypothesis. If there is none, compiles and audits one.
  const ToyStudy& prepare(const std::vector<Hypothesis>& hypotheses);

  /// One entry for each statistic.
  std::span<const PointCounts> count(const ToyStudy& toys, const std::vector<Statistic>& statistics,
                                     std::uint64_t toy_count);

  /// About four seconds' worth on two cores, but at least the study's `toys`.
  [[nodiscard]] std::uint64_t get_max_toy_count() const;

  /// Allows nothing in a shard, or where the study's toys cannot reach its widest level anyway.
  [[nodiscard]] RefinementOptions get_refinement_options(const Range& range) const;

 private:
  Job& job_;
  const GlobalFitter& fitter_;
  std::vector<const ToyStudy*> surrogates_;
  std::vector<std::unique_ptr<ToyStudy>> studies_;
  std::deque<Tally> tallies_;
};

/// The extent of the graphical interval at this level, which a toy interval's errors are compared with at least.
double get_interval_scale(const Job& job, double level);

/// Adds the `neyman` intervals, and the points that they need. `make_hypothesis` gives the toys of a tested value.
void add_neyman_intervals(Job& job, AddedToys& added, Profile& profile, Belt belt,
                          const std::function<Hypothesis(double)>& make_hypothesis);

}  // namespace cosmobelt
