// One toy: draw a mock, fit it with the parameter of interest fixed, fit it again with it free.
#pragma once

#include <type_traits>

#include "kernels/anneal.hpp"
#include "kernels/levenberg_marquardt.hpp"
#include "kernels/mock.hpp"
#include "kernels/scout.hpp"

namespace cosmobelt::kernel {

/// Calls run(std::integral_constant<int, P>) with the smallest compiled P that holds n_params.
template <class Run>
void with_param_count(int n_params, Run run) {
  if (n_params <= 5) {
    run(std::integral_constant<int, 5>{});
  } else if (n_params == 6) {
    run(std::integral_constant<int, 6>{});
  } else if (n_params == 7) {
    run(std::integral_constant<int, 7>{});
  } else if (n_params <= 9) {
    run(std::integral_constant<int, 9>{});
  } else if (n_params <= 12) {
    run(std::integral_constant<int, 12>{});
  } else {
    run(std::integral_constant<int, kMaxParams>{});
  }
}

/// The best of several chains spread along the curved coordinate.
template <class V, int P>
KERNEL_CALL Fit<V, P> anneal(const Model& model, const ToyJob& job, const Region& region, const V* data, Key key) {
  const int chains = region.curved >= 0 ? job.schedule.chains : 1;
  Fit<V, P> best;
  for (int c = 0; c < chains; ++c, key.stream += 2) {
    const float place = chains > 1 ? static_cast<float>(c) / static_cast<float>(chains - 1) : 0.5F;
    V start[P];
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) {
      start[p] = V(p == region.curved ? region.lower[p] + place * (region.upper[p] - region.lower[p]) : job.truth[p]);
    }
    Fit<V, P> chain = anneal_chain(model, region, data, start, job.schedule.steps, key);
    if (job.minimizer != Minimizer::anneal) chain = descend(model, region, data, chain.y, Mask<V>(true));
    if (c == 0) best = chain;
    best.keep_better(Mask<V>(true), chain);
  }
  return best;
}

/// The global minimum in a region. Sets `rescued` where descent alone did not converge.
template <class V, int P>
KERNEL_CALL Fit<V, P> minimize(const Model& model, const ToyJob& job, const Problem& problem, const V* data,
                               const Key& key, Mask<V>& rescued) {
  constexpr float kScoutMargin = 0.15F;  // above the error of a linearised fit between two scouts
  if (job.minimizer != Minimizer::lm) return anneal<V, P>(model, job, problem.region, data, key);
  Start<V, P> best;
  Start<V, P> runner_up;
  find_starts(model, problem, data, best, runner_up);
  Fit<V, P> fit = descend(model, problem.region, data, best.y, Mask<V>(true));
  // Much of the scouts' error is common to all of them.
  const Mask<V> rival = runner_up.chi2 < larger(fit.chi2, best.chi2) + V(kScoutMargin);
  if (any(rival)) fit.keep_better(rival, descend(model, problem.region, data, runner_up.y, rival));
  const Mask<V> slow = !fit.converged;  // may converge once its damping is forgotten
  if (any(slow)) fit.keep_better(slow, descend(model, problem.region, data, fit.y, slow));
  const Mask<V> stuck = !fit.converged;
  if (any(stuck)) fit.keep_better(stuck, anneal<V, P>(model, job, problem.region, data, key));
  rescued = rescued || stuck;
  return fit;
}

template <class V, int P>
KERNEL_INLINE Mask<V> at_edge(const Region& region, const V (&y)[P]) {
  Mask<V> edge(false);
  V height(0.0F);
  KERNEL_UNROLL
  for (int p = 0; p < P; ++p) {
    edge = edge || y[p] < V(region.edge_below[p]) || y[p] > V(region.edge_above[p]);
    height += V(region.slant[p]) * y[p];
  }
  return edge || height > V(region.slant_edge);
}

/// Runs the toys index, index + 1, ... in the lanes and stores the first `count`. `points` may be null.
template <class V, int P>
KERNEL_INLINE void run_toys(const Model& model, const ToyJob& job, std::uint64_t index, int count, ToyResult* results,
                            ToyPoints* points) {
  V data[kMaxRows];
  draw_mock(model, job, index, data);
  Mask<V> rescued(false);
  const Fit<V, P> conditional =
      minimize<V, P>(model, job, job.conditional, data, Key{job.seed, index, kFirstChainStream}, rescued);
  Fit<V, P> free = minimize<V, P>(model, job, job.free, data, Key{job.seed, index, kFirstChainStream + 1}, rescued);

  // The conditional solution is allowed in the free fit too, so t is never negative.
  const Mask<V> missed = conditional.chi2 < free.chi2 - V(kTieTolerance);
  if (job.minimizer != Minimizer::anneal && any(missed)) {
    free.keep_better(missed, descend(model, job.free.region, data, conditional.y, missed));
  }
  free.take(conditional.chi2 < free.chi2 - V(kTieTolerance), conditional);

  V estimate = free.y[job.interest < 0 ? 0 : job.interest];
  if (job.interest < 0) {
    V gradient[P];
    derived_at(model, free.y, estimate, gradient);
  }
  const auto flag = [](Mask<V> where, std::uint32_t bit) { return select(where, V(static_cast<float>(bit)), V(0.0F)); };
  const V flags = flag(!(conditional.converged && free.converged), kFailed) + flag(rescued, kRescued) +
                  flag(at_edge(job.free.region, free.y), kFreeAtEdge) +
                  flag(at_edge(job.conditional.region, conditional.y), kConditionalAtEdge);

  float column[4][Lanes<V>::kWidth];
  Lanes<V>::store(larger(conditional.chi2 - free.chi2, V(0.0F)), column[0]);
  Lanes<V>::store(estimate, column[1]);
  Lanes<V>::store(free.chi2, column[2]);
  Lanes<V>::store(flags, column[3]);
  for (int i = 0; i < count; ++i) {
    results[i] = {column[0][i], column[1][i], column[2][i], static_cast<std::uint32_t>(column[3][i])};
  }
  for (int p = 0; points != nullptr && p < kMaxParams; ++p) {
    Lanes<V>::store(p < P ? conditional.y[p] : V(0.0F), column[0]);
    Lanes<V>::store(p < P ? free.y[p] : V(0.0F), column[1]);
    for (int i = 0; i < count; ++i) {
      points[i].conditional[p] = column[0][i];
      points[i].free[p] = column[1][i];
    }
  }
}

/// Runs the chains first, first + 1, ... of a search in the lanes.
template <class V, int P>
KERNEL_INLINE void run_chains(const Model& model, const SearchJob& job, int first, ChainResult* results) {
  constexpr int kWidth = Lanes<V>::kWidth;
  static_assert(kSearchChains % kWidth == 0);
  V data[kMaxRows];
  for (int k = 0; k < kMaxRows; ++k) data[k] = V(job.data[k]);
  Fit<V, P> fit{.chi2 = V(kHuge), .converged = Mask<V>(false)};
  for (int p = 0; p < P; ++p) fit.y[p] = Lanes<V>::load(&job.starts[p][first]);
  const Key key{0, static_cast<std::uint64_t>(first), kFirstChainStream};
  if (job.steps > 0) fit = anneal_chain(model, job.region, data, fit.y, job.steps, key);
  fit.keep_better(Mask<V>(true), descend(model, job.region, data, fit.y, Mask<V>(true)));
  float column[kWidth];
  Lanes<V>::store(fit.chi2, column);
  for (int i = 0; i < kWidth; ++i) results[i].chi2 = column[i];
  for (int p = 0; p < kMaxParams; ++p) {
    Lanes<V>::store(p < P ? fit.y[p] : V(0.0F), column);
    for (int i = 0; i < kWidth; ++i) results[i].y[p] = column[i];
  }
}

}  // namespace cosmobelt::kernel
