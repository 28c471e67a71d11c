#include "inference/toys/audit.hpp"

#include <boost/math/special_functions/gamma.hpp>
#include <random>

#include "io/parallel.hpp"

namespace cosmobelt {
namespace {

/// The Poisson mean for which a count of at most `count` has a probability of 5%.
double get_upper_mean(std::size_t count) { return boost::math::gamma_p_inv(static_cast<double>(count + 1), 0.95); }

class AuditSampler {
 public:
  AuditSampler(const ToyStudy& study, std::uint64_t toy_count)
      : study_(study),
        // Toys with neighbouring indices are independent, and fill the lanes.
        pack_size_(study.is_fused() ? 16 : std::min<std::uint64_t>(2, toy_count)),
        // A short run has too few distinct toys for a bound, so those that a longer one would draw stand in.
        pack_count_((study.is_fused() ? std::max<std::uint64_t>(toy_count, 1U << 16U) : toy_count) / pack_size_),
        generator_(study.model().study().seed),
        next_point_(generator_()) {}

  void refit_toys(std::size_t count, Audit& audit) {
    std::vector<std::pair<std::size_t, std::uint64_t>> packs((count + pack_size_ - 1) / pack_size_);
    std::vector<kernel::ToyResult> original(packs.size() * pack_size_);
    for (auto& pack : packs) pack = {next_point_++ % study_.size(), generator_() % pack_count_ * pack_size_};
    parallel_for(packs.size(), study_.callers(), [&](std::size_t i) {
      study_.run(packs[i].first, packs[i].second, std::span(original).subspan(i * pack_size_, pack_size_), {});
    });
    std::vector<double> changes(original.size());
    parallel_for(packs.size(), study_.threads(), [&](std::size_t i) {
      const std::vector<double> t = study_.refit(packs[i].first, packs[i].second, pack_size_);
      for (std::size_t k = 0; k < pack_size_; ++k) {
        changes[i * pack_size_ + k] = std::abs(t[k] - original[i * pack_size_ + k].t);
      }
    });
    audit.toys += changes.size();
    for (const double change : changes) {
      audit.over_0_01 += change <= 0.01 ? 0 : 1;
      audit.over_0_02 += change <= 0.02 ? 0 : 1;
      audit.max_change = std::max(audit.max_change, change);
    }
  }

 private:
  const ToyStudy& study_;
  std::size_t pack_size_;
  std::uint64_t pack_count_;
  std::mt19937_64 generator_;
  std::size_t next_point_;  ///< hypotheses take turns, because the rate differs between them
};

}  // namespace

std::size_t Audit::get_changed_count() const { return minimizer == kernel::Minimizer::lm ? over_0_01 : over_0_02; }

double Audit::get_rate_limit() const { return minimizer == kernel::Minimizer::lm ? 1e-3 : 1e-2; }

double Audit::get_upper_bound() const {
  return toys == 0 ? 1 : std::min(get_upper_mean(get_changed_count()) / static_cast<double>(toys), 1.0);
}

Audit audit_toys(const ToyStudy& study, std::uint64_t toy_count, std::size_t initial_count) {
  Audit audit{study.model().study().minimizer};
  if (initial_count == 0) return audit;
  const double limit = audit.get_rate_limit();
  // A refit on the full model takes a second or so, too long for the 3,000 that bound a rate of 0.1%. There the sample
  // grows only once a toy has changed.
  const std::size_t max_count = study.is_fused() ? static_cast<std::size_t>(16 / limit) : 8 * initial_count;
  AuditSampler sampler(study, toy_count);
  for (std::size_t target = initial_count;;) {
    sampler.refit_toys(target - audit.toys, audit);
    const auto changed = static_cast<double>(audit.get_changed_count());
    const double expected = limit * static_cast<double>(audit.toys);
    const double chance = changed == 0 ? 1 : boost::math::gamma_p(changed, expected);  // of a count this high
    if (audit.get_upper_bound() <= limit || (changed == 0 && !study.is_fused())) return audit;
    if (chance < 0.005 || audit.toys >= max_count) {
      audit.passed = study.is_fused() ? changed <= expected : chance > 0.02;
      return audit;
    }
    const auto sufficient = static_cast<std::size_t>(get_upper_mean(audit.get_changed_count()) / limit) + 1;
    target = std::min({sufficient, 3 * audit.toys, max_count});
  }
}

}  // namespace cosmobelt
