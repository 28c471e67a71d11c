// The step that both fitters take: the minimum of a quadratic within a Region.
#pragma once

#include "kernels/network.hpp"

namespace cosmobelt::kernel {

/// LDL^T of a damped Fisher matrix in which held coordinates are cut loose from the rest.
template <class V, int P>
struct Factor {
  V lower[P * (P + 1) / 2];
  V diagonal[P];
  V inverse[P];  ///< zero for a held coordinate, which then neither moves nor pulls on the others

  KERNEL_INLINE Factor(const V (&fisher)[P * (P + 1) / 2], V damping, const Mask<V> (&held)[P]) {
    KERNEL_UNROLL
    for (int i = 0; i < P; ++i) {
      V scaled[P];
      V pivot = fisher[packed(i, i)] + damping;
      KERNEL_UNROLL
      for (int j = 0; j < i; ++j) {
        scaled[j] = fisher[packed(i, j)];
        KERNEL_UNROLL
        for (int k = 0; k < j; ++k) scaled[j] -= scaled[k] * lower[packed(j, k)];
        lower[packed(i, j)] = scaled[j] * inverse[j];
        pivot -= scaled[j] * lower[packed(i, j)];
      }
      // A flat direction leaves only rounding in the pivot.
      diagonal[i] = larger(pivot, V(1e-6F) * fisher[packed(i, i)] + V(1e-4F));
      inverse[i] = select(held[i], V(0.0F), V(1.0F) / diagonal[i]);
    }
  }

  KERNEL_INLINE void solve(V (&x)[P]) const {
    KERNEL_UNROLL
    for (int i = 1; i < P; ++i) {
      KERNEL_UNROLL
      for (int j = 0; j < i; ++j) x[i] -= lower[packed(i, j)] * x[j];
    }
    KERNEL_UNROLL
    for (int i = P - 1; i >= 0; --i) {
      x[i] *= inverse[i];
      KERNEL_UNROLL
      for (int j = i + 1; j < P; ++j) x[i] -= lower[packed(j, i)] * x[j];
    }
  }
};

template <class V, int P>
KERNEL_INLINE void multiply(const V (&fisher)[P * (P + 1) / 2], const V (&x)[P], V (&product)[P]) {
  KERNEL_UNROLL
  for (int i = 0; i < P; ++i) {
    product[i] = fisher[packed(i, 0)] * x[0];
    KERNEL_UNROLL
    for (int j = 1; j < P; ++j) product[i] += fisher[j <= i ? packed(i, j) : packed(j, i)] * x[j];
  }
}

template <class V, int P>
struct Step {
  V y[P];           ///< where it lands; exactly on any bound that stops it
  V derived;        ///< the derived parameter there, to first order
  Mask<V> tied;     ///< the derived parameter is held at a limit
  Mask<V> settled;  ///< the optimality conditions hold
};

/// Maximises 2 force.d - d^T (F + damping) d over steps d that stay in the region, with the derived
/// parameter linearised. A primal-dual active-set method; one pass usually settles it.
template <class V, int P>
KERNEL_CALL Step<V, P> bounded_step(const Model& model, const Region& region, const Expansion<V, P>& at,
                                    const V (&force)[P], V damping) {
  constexpr int kMaxPasses = 6;
  const V zero(0.0F);
  Step<V, P> step;
  Mask<V> held[P];
  KERNEL_UNROLL
  for (int p = 0; p < P; ++p) {
    step.y[p] = at.y[p];
    held[p] = (at.y[p] <= V(region.lower[p]) && force[p] <= zero) ||  //
              (at.y[p] >= V(region.upper[p]) && force[p] >= zero);
  }
  step.derived = zero;
  step.tied = Mask<V>(false);
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    const Factor<V, P> factor(at.fisher, damping, held);
    V move[P];
    V rest[P];
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) move[p] = select(held[p], step.y[p] - at.y[p], zero);
    multiply(at.fisher, move, rest);
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) rest[p] = force[p] - rest[p];
    factor.solve(rest);
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) move[p] += rest[p];

    V multiplier = zero;
    if (model.pivot >= 0) {
      KERNEL_UNROLL
      for (int p = 0; p < P; ++p) rest[p] = at.derived_gradient[p];
      factor.solve(rest);
      const V unbounded = at.derived + dot(at.derived_gradient, move);
      step.derived = clamped(unbounded, region.derived_lower, region.derived_upper);
      step.tied = step.derived != unbounded;
      multiplier = (step.derived - unbounded) / larger(dot(at.derived_gradient, rest), V(1e-12F));
      KERNEL_UNROLL
      for (int p = 0; p < P; ++p) move[p] += multiplier * rest[p];
    }

    multiply(at.fisher, move, rest);
    Mask<V> changed(false);
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) {
      if (region.lower[p] == region.upper[p]) continue;
      const V pull = force[p] + multiplier * at.derived_gradient[p] - rest[p] - damping * move[p];
      const V wanted = select(held[p], step.y[p], at.y[p] + move[p]);
      step.y[p] = clamped(wanted, region.lower[p], region.upper[p]);
      const Mask<V> inward = select(step.y[p] <= V(region.lower[p]), pull, -pull) > V(1e-4F);
      const Mask<V> release = held[p] && inward;
      const Mask<V> stop = step.y[p] != wanted;
      held[p] = (held[p] && !release) || stop;
      changed = changed || release || stop;
    }
    step.settled = !changed;
    if (!any(changed)) break;  // a settled lane repeats its own arithmetic, so extra passes leave it as it is
  }
  return step;
}

template <class V>
KERNEL_INLINE Mask<V> is_feasible(const Region& region, V derived) {
  return fabs(derived - clamped(derived, region.derived_lower, region.derived_upper)) < V(1e-3F);
}

/// Moves the pivot so that the derived parameter meets its limit exactly, not just to first order.
template <class V, int P>
KERNEL_INLINE void hold_derived(const Model& model, const Region& region, Step<V, P>& step) {
  if (model.pivot < 0) return;
  Mask<V> off(true);
  for (int iteration = 0; iteration < 3 && any(off); ++iteration) {
    V value;
    V gradient[P];
    derived_at(model, step.y, value, gradient);
    const V miss = select(step.tied, step.derived, clamped(value, region.derived_lower, region.derived_upper)) - value;
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) {  // an index that is known only at run time would take the step out of the registers
      if (p != model.pivot) continue;
      step.y[p] = select(off, clamped(step.y[p] + miss / gradient[p], region.lower[p], region.upper[p]), step.y[p]);
    }
    off = off && fabs(miss) > V(0.02F);  // Newton squares the error
  }
}

/// Where one fit ended.
template <class V, int P>
struct Fit {
  V y[P];
  V chi2;
  Mask<V> converged;

  KERNEL_INLINE void take(Mask<V> where, const Fit& other) {
    copy_where(where, other.y, y);
    chi2 = select(where, other.chi2, chi2);
    converged = (where && other.converged) || (!where && converged);
  }

  /// A NaN compares false, so a broken fit is never taken.
  KERNEL_INLINE void keep_better(Mask<V> where, const Fit& other) {
    const V slack = select(other.converged && !converged, V(kTieTolerance), V(0.0F));
    const V margin = select(converged && !other.converged, V(kTieTolerance), V(0.0F));
    take(where && other.chi2 + margin < chi2 + slack, other);
  }
};

}  // namespace cosmobelt::kernel
