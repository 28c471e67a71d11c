// The few operations in which a scalar (a CUDA thread, a host double) and a SIMD pack differ.
//
// Kernels are templates on V and hold one fit per lane. A lane's result never depends on its
// neighbours: `any` only skips work whose outcome every lane would discard.
#pragma once

#include <cmath>
#include <type_traits>

#ifdef __CUDACC__
#define KERNEL_INLINE __host__ __device__ __forceinline__
#define KERNEL_CALL __host__ __device__ __noinline__
#define KERNEL_UNROLL _Pragma("unroll")
#define KERNEL_LOOP _Pragma("unroll 1")
#else
#define KERNEL_INLINE inline __attribute__((always_inline))
#define KERNEL_CALL __attribute__((noinline))
#define KERNEL_UNROLL _Pragma("GCC unroll 16")
#define KERNEL_LOOP
#endif

namespace cosmobelt::kernel {

/// Specialised for packs in simd_lanes.hpp.
template <class V>
struct Lanes {
  using Scalar = V;
  using Mask = bool;
  static constexpr int kWidth = 1;
  /// A GPU thread has hundreds of registers and little cache; a CPU has the opposite.
  static constexpr bool kManyRegisters = std::is_same_v<V, float>;
  template <int Columns>  /// output rows whose sums stay in registers together
  static constexpr int kTileRows = kManyRegisters && Columns <= 10 ? 5 : 2;
  static KERNEL_INLINE V inverse_root(V x) {
#ifdef __CUDA_ARCH__
    return rsqrtf(x);
#else
    return 1 / std::sqrt(x);
#endif
  }
  static KERNEL_INLINE V load(const V* source) { return *source; }
  static KERNEL_INLINE void store(V value, V* target) { *target = value; }
  static KERNEL_INLINE void sin_cos(V angle, V& sine, V& cosine) {
    sine = std::sin(angle);
    cosine = std::cos(angle);
  }
};

template <class V>
using Mask = typename Lanes<V>::Mask;

// Packs find xsimd's functions of the same names by argument-dependent lookup.
using std::fabs;
using std::log;
using std::sqrt;

template <class V>
KERNEL_INLINE V select(bool condition, V yes, V no) {
  return condition ? yes : no;
}

KERNEL_INLINE bool any(bool condition) { return condition; }

/// Weights that start on a multiple of 16 bytes. nvcc loads them four at a time only if it is told so.
KERNEL_INLINE const float* aligned(const float* weights) {
  return static_cast<const float*>(__builtin_assume_aligned(weights, 16));
}

template <class V>
KERNEL_INLINE V larger(V a, V b) {
  return select(a > b, a, b);
}

template <class V>
KERNEL_INLINE V smaller(V a, V b) {
  return select(a < b, a, b);
}

template <class V>
KERNEL_INLINE V clamped(V value, float lower, float upper) {
  return smaller(larger(value, V(lower)), V(upper));
}

template <class V, int N>
KERNEL_INLINE void copy_where(Mask<V> condition, const V (&source)[N], V (&target)[N]) {
  KERNEL_UNROLL
  for (int i = 0; i < N; ++i) target[i] = select(condition, source[i], target[i]);
}

template <class V, int N>
KERNEL_INLINE V dot(const V (&a)[N], const V (&b)[N]) {
  V sum = a[0] * b[0];
  KERNEL_UNROLL
  for (int i = 1; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace cosmobelt::kernel
