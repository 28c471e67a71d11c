// Bounded Levenberg-Marquardt, as propose and accept steps that do not know who evaluates.
#pragma once

#include "kernels/bounded_step.hpp"

namespace cosmobelt::kernel {

/// The damping is a secant estimate of the curvature that the Fisher matrix misses, so the damped
/// predicted drop stays a measure of the distance to the minimum and not of the step's shortness.
template <class V, int P>
struct LevenbergMarquardt {
  Expansion<V, P> at;
  V damping;
  Mask<V> running;
  Fit<V, P> result;
  V halving;  ///< the damping that would halve the step last proposed

  /// Sets trial.y, and retires the lanes that have converged.
  KERNEL_INLINE void propose(const Model& model, const Region& region, Expansion<V, P>& trial) {
    Step<V, P> step = bounded_step(model, region, at, at.descent, damping);
    V move[P];
    V curved[P];
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) move[p] = step.y[p] - at.y[p];
    multiply(at.fisher, move, curved);
    const V drop = V(2.0F) * dot(at.descent, move) - dot(curved, move) - damping * dot(move, move);
    const Mask<V> feasible = is_feasible(region, at.derived);
    const Mask<V> done = running && feasible && step.settled && fabs(drop) < V(kDropTolerance);

    copy_where(running, at.y, result.y);
    copy_where(done, step.y, result.y);
    result.chi2 = select(running && feasible, at.chi2 - select(done, drop, V(0.0F)), result.chi2);
    result.converged = result.converged || done;
    running = running && !done;
    if (!any(running)) return;
    halving = dot(at.descent, move) / larger(dot(move, move), V(1e-20F));  // holding may turn the step uphill
    hold_derived(model, region, step);
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) trial.y[p] = step.y[p];
  }

  KERNEL_INLINE void accept(const Model& model, const Region& region, const Expansion<V, P>& trial) {
    constexpr float kRounding = 5e-5F;  // of chi2 in single precision
    V move[P];
    V curved[P];
    V change[P];
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) {
      move[p] = trial.y[p] - at.y[p];
      change[p] = at.descent[p] - trial.descent[p];
    }
    multiply(trial.fisher, move, curved);
    const V length = larger(dot(move, move), V(1e-20F));
    const V known = dot(curved, move) / length;
    const V missing = dot(change, move) / length - known;
    const Mask<V> lost = !is_feasible(region, at.derived);
    const Mask<V> better = lost || (is_feasible(region, trial.derived) && trial.chi2 < at.chi2 + V(kRounding));
    // After a success the damping may at most quadruple the curvature, or it could fake convergence.
    const V eased = smaller(larger(missing, V(0.0F)), larger(V(3.0F) * known, damping));
    const V stiffened = V(2.0F) * damping + smaller(known, halving) + V(1e-3F);
    damping = select(lost, V(0.0F), select(better, eased, larger(stiffened, V(2.0F) * damping)));

    copy_where(better, trial.y, at.y);
    copy_where(better, trial.descent, at.descent);
    copy_where(better, trial.fisher, at.fisher);
    copy_where(better, trial.derived_gradient, at.derived_gradient);
    at.chi2 = select(better, trial.chi2, at.chi2);
    at.derived = select(better, trial.derived, at.derived);
    if (model.is_sky) learn_curvature(move, change, !lost, better);
  }

  /// Where the Fisher matrix is wrong in one stiff direction, damping would freeze all the others. So the matrix itself
  /// takes the curvature that the last move met (Broyden, Fletcher, Goldfarb and Shanno).
  KERNEL_INLINE void learn_curvature(const V (&move)[P], const V (&change)[P], Mask<V> valid, Mask<V> better) {
    V curved[P];
    multiply(at.fisher, move, curved);
    const V expected = dot(curved, move);
    const V met = dot(change, move);
    const Mask<V> learns = valid && expected > V(1e-6F) && met > select(better, V(0.1F), V(1.5F)) * expected;
    const V added = select(learns, V(1.0F) / select(learns, met, V(1.0F)), V(0.0F));
    const V removed = select(learns, V(1.0F) / select(learns, expected, V(1.0F)), V(0.0F));
    damping = select(learns, V(0.0F), damping);
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) {
      KERNEL_UNROLL
      for (int c = 0; c <= p; ++c) {
        at.fisher[packed(p, c)] += added * change[p] * change[c] - removed * curved[p] * curved[c];
      }
    }
  }
};

/// The local minimum below `start`, in the lanes that are `wanted`.
template <class V, int P>
KERNEL_CALL Fit<V, P> descend(const Model& model, const Region& region, const V* data, const V (&start)[P],
                              Mask<V> wanted) {
  constexpr int kMaxIterations = 40;
  Step<V, P> first;
  KERNEL_UNROLL
  for (int p = 0; p < P; ++p) first.y[p] = clamped(start[p], region.lower[p], region.upper[p]);
  first.derived = V(0.0F);
  first.tied = Mask<V>(false);
  if (region.derived_lower == region.derived_upper) hold_derived(model, region, first);

  LevenbergMarquardt<V, P> fit;
  KERNEL_UNROLL
  for (int p = 0; p < P; ++p) fit.result.y[p] = fit.at.y[p] = first.y[p];
  fit.result.chi2 = V(kHuge);
  fit.result.converged = Mask<V>(false);
  fit.damping = V(0.0F);
  fit.running = wanted;
  expand(model, data, fit.at);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    Expansion<V, P> trial;
    fit.propose(model, region, trial);
    if (!any(fit.running)) break;
    expand(model, data, trial);
    fit.accept(model, region, trial);
  }
  return fit.result;
}

}  // namespace cosmobelt::kernel
