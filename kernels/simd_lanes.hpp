// One fit per lane of an xsimd pack.
#pragma once

#include <xsimd/xsimd.hpp>

#include "kernels/lanes.hpp"

namespace cosmobelt::kernel {

template <class T, class Arch>
struct Lanes<xsimd::batch<T, Arch>> {
  using V = xsimd::batch<T, Arch>;
  using Scalar = T;
  using Mask = typename V::batch_bool_type;
  static constexpr int kWidth = V::size;
  static constexpr bool kManyRegisters = false;
  template <int Columns>  // AVX-512 has 32 registers, the others 16
  static constexpr int kTileRows = sizeof(V) >= 64 ? 3 : (Columns <= 7 ? 2 : 1);
  static KERNEL_INLINE V inverse_root(V x) { return V(1.0F) / sqrt(x); }
  static KERNEL_INLINE V load(const Scalar* source) { return V::load_unaligned(source); }
  static KERNEL_INLINE void store(V value, Scalar* target) { value.store_unaligned(target); }
  static KERNEL_INLINE void sin_cos(V angle, V& sine, V& cosine) {
    const auto both = xsimd::sincos(angle);
    sine = both.first;
    cosine = both.second;
  }
};

}  // namespace cosmobelt::kernel
