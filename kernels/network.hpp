// The compiled model, chi2, and their derivatives by forward tangents.
#pragma once

#include "kernels/lanes.hpp"
#include "kernels/views.hpp"

namespace cosmobelt::kernel {

/// Position of (row, column <= row) in a packed lower triangle.
KERNEL_INLINE constexpr int packed(int row, int column) { return row * (row + 1) / 2 + column; }

/// All that a fitter knows about a point. Any evaluator that fills this can use the fitters' steps.
template <class V, int P>
struct Expansion {
  V y[P];
  V chi2;
  V descent[P];               ///< minus half the gradient of chi2
  V fisher[P * (P + 1) / 2];  ///< packed
  V derived;
  V derived_gradient[P];
};

/// exp(x) - 1 to a relative 3e-7 for |x| < 0.4, which is wider than any amplitude range.
template <class V>
KERNEL_INLINE V small_expm1(V x) {
  V sum(1.0F);
  KERNEL_UNROLL
  for (int n = 7; n >= 2; --n) sum = V(1.0F) + sum * x * V(1.0F / static_cast<float>(n));
  return sum * x;
}

/// The hidden layer at one point. Column 0 holds values; T is 0, or P for derivatives as well.
template <class V, int P, int T>
class Hidden {
 public:
  KERNEL_INLINE Hidden(const Model& model, const V (&y)[P]) : model_(model), y_(y) {
    for_each_unit([&](int j) {
      V a(aligned(model.hidden_bias)[j]);
      KERNEL_UNROLL
      for (int p = 0; p < P; ++p) a += V(aligned(model.hidden_weight[j])[p]) * y[p];
      const V r = Lanes<V>::inverse_root(V(1.0F) + a * a);
      unit_[j][0] = a * r;
      KERNEL_UNROLL
      for (int c = 1; c < kKept; ++c) unit_[j][c] = kLean ? r * r * r : tangent(r * r * r, j, c);
    });
  }

  /// R consecutive outputs as one tiled product.
  template <int R>
  KERNEL_INLINE void apply(const Output* outputs, V (&sum)[R][1 + T]) const {
    KERNEL_UNROLL
    for (int r = 0; r < R; ++r) {
      sum[r][0] = V(outputs[r].bias);
      KERNEL_UNROLL
      for (int p = 0; p < P; ++p) sum[r][0] += V(aligned(outputs[r].linear)[p]) * y_[p];
      KERNEL_UNROLL
      for (int p = 0; p < T; ++p) sum[r][1 + p] = V(aligned(outputs[r].linear)[p]);
    }
    for_each_unit([&](int j) {
      KERNEL_UNROLL
      for (int c = 0; c <= T; ++c) {
        const V unit = kLean && c > 0 ? tangent(unit_[j][kKept - 1], j, c) : unit_[j][c < kKept ? c : 0];
        KERNEL_UNROLL
        for (int r = 0; r < R; ++r) sum[r][c] += V(aligned(outputs[r].weight)[j]) * unit;
      }
    });
  }

 private:
  /// Keeps only each unit's value and slope, and makes the derivatives again for every tile.
  static constexpr bool kLean = Lanes<V>::kManyRegisters && T > 0;
  static constexpr int kKept = kLean ? 2 : 1 + T;

  /// On a GPU in fours, whose weights arrive in one load. Units past the last are zero.
  template <class Visit>
  KERNEL_INLINE void for_each_unit(Visit visit) const {
    constexpr int kStep = Lanes<V>::kManyRegisters ? 4 : 1;
    static_assert(kMaxHidden % kStep == 0);
    const int count = model_.n_hidden;
    KERNEL_LOOP
    for (int first = 0; first < count; first += kStep) {
      KERNEL_UNROLL
      for (int i = 0; i < kStep; ++i) visit(first + i);
    }
  }

  [[nodiscard]] KERNEL_INLINE V tangent(V slope, int j, int column) const {
    return slope * V(aligned(model_.hidden_weight[j])[column - 1]);
  }

  const Model& model_;
  const V (&y_)[P];
  V unit_[kMaxHidden][kKept];
};

/// Calls visit(k, m) for each row, where m[0] is the prediction and m[1..T] its derivatives. The
/// last tile may run past n_rows into rows that are zero.
template <class V, int P, int T, class Visit>
KERNEL_INLINE void for_each_row(const Model& model, const Hidden<V, P, T>& hidden, const V (&y)[P], Visit visit) {
  constexpr int kTile = (T == 0 ? 2 : 1) * Lanes<V>::template kTileRows<1 + T>;
  static_assert(kMaxRows % kTile == 0);
  V excess[kMaxScales];
  for (int s = 0; s < model.n_scales; ++s) {
    V exponent(0.0F);
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) exponent += V(aligned(model.log_scale[s])[p]) * y[p];
    excess[s] = small_expm1(exponent);
  }
  for (int first = 0; first < model.n_rows; first += kTile) {
    V sum[kTile][1 + T];
    hidden.apply(&model.rows[first], sum);
    KERNEL_UNROLL
    for (int r = 0; r < kTile; ++r) {
      const int s = model.scale_of[first + r];
      const V whole = sum[r][0] + V(model.centre[first + r]);
      V m[1 + T];
      m[0] = sum[r][0] + excess[s] * whole;
      KERNEL_UNROLL
      for (int p = 0; p < T; ++p) {
        m[1 + p] = (V(1.0F) + excess[s]) * (sum[r][1 + p] + whole * V(aligned(model.log_scale[s])[p]));
      }
      visit(first + r, m);
    }
  }
}

template <class V, int P>
KERNEL_INLINE void derived_from(const Model& model, const Hidden<V, P, P>& hidden, V& value, V (&gradient)[P]) {
  V sum[1][1 + P];
  hidden.apply(&model.derived, sum);
  value = sum[0][0];
  KERNEL_UNROLL
  for (int p = 0; p < P; ++p) gradient[p] = sum[0][1 + p];
}

template <class V, int P>
KERNEL_CALL __attribute__((flatten)) void derived_at(const Model& model, const V (&y)[P], V& value, V (&gradient)[P]) {
  derived_from(model, Hidden<V, P, P>(model, y), value, gradient);
}

/// `data` has kMaxRows entries, zero past n_rows.
template <class V, int P>
KERNEL_CALL __attribute__((flatten)) V chi2_at(const Model& model, const V* data, const V (&y)[P]) {
  V chi2(0.0F);
  for_each_row(model, Hidden<V, P, 0>(model, y), y, [&](int k, const V(&m)[1]) {
    const V residual = data[k] - m[0];
    chi2 += residual * residual;
  });
  return chi2;
}

/// Fills everything in `at` from at.y.
template <class V, int P>
KERNEL_CALL __attribute__((flatten)) void expand(const Model& model, const V* data, Expansion<V, P>& at) {
  const Hidden<V, P, P> hidden(model, at.y);
  V chi2(0.0F);
  V descent[P] = {};
  V fisher[P * (P + 1) / 2] = {};
  const auto add_row = [&](int k, const V(&m)[1 + P]) {
    const V residual = data[k] - m[0];
    chi2 += residual * residual;
    KERNEL_UNROLL
    for (int p = 0; p < P; ++p) {
      descent[p] += residual * m[1 + p];
      KERNEL_UNROLL
      for (int c = 0; c <= p; ++c) fisher[packed(p, c)] += m[1 + p] * m[1 + c];
    }
  };
  if constexpr (Lanes<V>::kManyRegisters) {
    for_each_row(model, hidden, at.y, add_row);
  } else {  // two passes, because a tile and the Fisher matrix do not fit in registers together
    V rows[kMaxRows][1 + P];
    for_each_row(model, hidden, at.y, [&](int k, const V(&m)[1 + P]) {
      KERNEL_UNROLL
      for (int c = 0; c <= P; ++c) rows[k][c] = m[c];
    });
    for (int k = 0; k < model.n_rows; ++k) add_row(k, rows[k]);
  }
  at.chi2 = chi2;
  KERNEL_UNROLL
  for (int p = 0; p < P; ++p) {
    at.descent[p] = descent[p];
    at.derived_gradient[p] = V(0.0F);
    KERNEL_UNROLL
    for (int c = 0; c <= p; ++c) at.fisher[packed(p, c)] = fisher[packed(p, c)];
  }
  at.derived = V(0.0F);
  if (model.pivot >= 0) derived_from(model, hidden, at.derived, at.derived_gradient);
}

}  // namespace cosmobelt::kernel
