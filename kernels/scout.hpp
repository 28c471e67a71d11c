// Starting points for a toy's fit, from linearised fits along the floor of the chi2 valley.
//
// Descent from the true point ends in the wrong minimum for about one plik_lite toy in 200. The
// scouts trace the toy's whole profile for about the price of one evaluation.
#pragma once

#include "kernels/lanes.hpp"
#include "kernels/views.hpp"

namespace cosmobelt::kernel {

template <class V, int P>
struct Start {
  V y[P];
  V chi2;  ///< of the linearised fit; kHuge where there is no such start

  KERNEL_INLINE void take(Mask<V> where, const Start& other) {
    copy_where(where, other.y, y);
    chi2 = select(where, other.chi2, chi2);
  }
};

template <class V, int P>
KERNEL_INLINE Start<V, P> linearised_fit(const Scout& scout, const Region& region, int n_rows, const V* data) {
  Start<V, P> fit;
  V along[P] = {};
  fit.chi2 = V(0.0F);
  for (int k = 0; k < n_rows; ++k) {
    const V residual = data[k] - V(scout.prediction[k]);
    fit.chi2 += residual * residual;
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) along[p] += V(aligned(scout.basis[k])[p]) * residual;
  }
  fit.chi2 -= dot(along, along);
  // A coordinate past its bound costs (distance / its error)^2, which is exact if only one is.
  V penalty(0.0F);
  KERNEL_UNROLL
  for (int p = 0; p < P; ++p) {
    fit.y[p] = V(aligned(scout.y)[p]);
    KERNEL_UNROLL
    for (int c = 0; c < P; ++c) fit.y[p] += V(aligned(scout.response[p])[c]) * along[c];
    const V excess = fit.y[p] - clamped(fit.y[p], region.lower[p], region.upper[p]);
    if (!any(excess != V(0.0F))) continue;
    float variance = 1e-20F;
    KERNEL_UNROLL
    for (int c = 0; c < P; ++c) variance += scout.response[p][c] * scout.response[p][c];
    penalty = larger(penalty, excess * excess / V(variance));
  }
  fit.chi2 += penalty;
  return fit;
}

/// The two deepest local minima along the scouts. Where the valley starts out flat, as it does at mnu = 0, it may hide
/// a dip that is shallower than the scouts' error, so both ends of that flat stretch count as minima.
template <class V, int P>
KERNEL_CALL void find_starts(const Model& model, const Problem& problem, const V* data, Start<V, P>& best,
                             Start<V, P>& runner_up) {
  Start<V, P> here = linearised_fit<V, P>(problem.scouts[0], problem.region, model.n_rows, data);
  const V level = here.chi2;
  best = here;
  best.chi2 = V(kHuge);
  runner_up = best;
  V before(kHuge);
  for (int s = 1; s <= problem.n_scouts; ++s) {
    Start<V, P> next = here;
    next.chi2 = V(kHuge);
    if (s < problem.n_scouts) next = linearised_fit<V, P>(problem.scouts[s], problem.region, model.n_rows, data);
    const Mask<V> flat_end = s == 1 ? next.chi2 > level - V(model.flat_valley)
                                    : here.chi2 > level && here.chi2 < level + V(model.flat_valley) &&
                                          next.chi2 >= level + V(model.flat_valley);
    const Mask<V> lowest = here.chi2 <= before && here.chi2 < next.chi2;
    const Mask<V> dip = flat_end || lowest;
    // A narrow minimum lies between scouts, so its depth is that of the parabola through the three about it.
    Start<V, P> candidate = here;
    if (s > 1 && s < problem.n_scouts) {
      const V slope = select(lowest, next.chi2 - before, V(0.0F));
      candidate.chi2 -= slope * slope / larger(V(8.0F) * (before + next.chi2 - V(2.0F) * here.chi2), V(1e-6F));
    }
    const Mask<V> deepest = dip && candidate.chi2 < best.chi2;
    runner_up.take(dip && candidate.chi2 < runner_up.chi2, candidate);
    runner_up.take(deepest, best);
    best.take(deepest, candidate);
    before = here.chi2;
    here = next;
  }
}

}  // namespace cosmobelt::kernel
