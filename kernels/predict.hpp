// The compiled model's values, for fitters that take differences of them.
#pragma once

#include "kernels/network.hpp"

namespace cosmobelt::kernel {

/// Evaluates `count` points in the lanes. Their coordinates, and their rows, lie one point after another.
template <class V, class Scalar>
KERNEL_INLINE void predict_points(const Model& model, const Scalar* points, int count, Scalar* rows, Scalar* derived) {
  Scalar column[Lanes<V>::kWidth] = {};
  V y[kMaxParams] = {};
  for (int p = 0; p < model.n_params; ++p) {
    for (int i = 0; i < count; ++i) column[i] = points[i * model.n_params + p];
    y[p] = Lanes<V>::load(column);
  }
  const Hidden<V, kMaxParams, 0> hidden(model, y);
  for_each_row(model, hidden, y, [&](int k, const V(&m)[1]) {
    Lanes<V>::store(m[0], column);
    for (int i = 0; i < count && k < model.n_rows; ++i) rows[i * model.n_rows + k] = column[i];
  });
  V value[1][1];
  hidden.apply(&model.derived, value);
  Lanes<V>::store(value[0][0], column);
  for (int i = 0; i < count; ++i) derived[i] = column[i];
}

}  // namespace cosmobelt::kernel
