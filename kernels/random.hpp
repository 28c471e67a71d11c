// Counter-based draws, keyed by (seed, index, stream, position): any toy can be replayed alone, and
// nothing depends on lanes, threads or batches.
#pragma once

#ifdef __CUDACC__
#include <c10/util/Exception.h>  // the next header's device code uses it without including it
#endif
#include <ATen/core/PhiloxRNGEngine.h>

#include <cstdint>

#include "kernels/lanes.hpp"
#include "kernels/views.hpp"

namespace cosmobelt::kernel {

constexpr std::uint32_t kMockStream = 0;        ///< the compressed noise of a toy
constexpr std::uint32_t kComplementStream = 1;  ///< the rest of its noise, drawn only in a replay
constexpr std::uint32_t kSetupStream = 2;       ///< simulated surveys, samples, resampling
constexpr std::uint32_t kSkyStream = 3;         ///< the bins of a survey that a toy draws exactly
constexpr std::uint32_t kFirstChainStream = 16;
constexpr std::uint32_t kFirstTermStream = 1024;  ///< mocks that are drawn whole, one stream a term

/// Four uniforms in (0, 1), from one Philox4x32-10 block. Small values keep all 31 bits, so the
/// normals made from them reach 6.6 sigma.
template <class V>
KERNEL_INLINE void draw_uniforms(const Key& key, std::uint32_t position, V (&uniform)[4]) {
  constexpr int kWidth = Lanes<V>::kWidth;
  typename Lanes<V>::Scalar values[4][kWidth];
  for (int lane = 0; lane < kWidth; ++lane) {
    at::Philox4_32 engine(key.seed, key.index + lane, 0);
    engine.set_offset((static_cast<std::uint64_t>(key.stream) << 32U) | position);
    KERNEL_UNROLL
    for (int i = 0; i < 4; ++i) {
      values[i][lane] = (static_cast<float>(static_cast<std::int32_t>(engine() >> 1U)) + 0.5F) * 0x1.fffffep-32F;
    }
  }
  KERNEL_UNROLL
  for (int i = 0; i < 4; ++i) uniform[i] = Lanes<V>::load(values[i]);
}

/// Fills normal[0..count) by Box-Muller.
template <class V>
KERNEL_CALL __attribute__((flatten)) void draw_normals(const Key& key, int count, V* normal) {
  for (int first = 0; first < count; first += 4) {
    V uniform[4];
    draw_uniforms(key, first / 4, uniform);
    KERNEL_UNROLL
    for (int i = 0; i < 4; i += 2) {
      if (first + i >= count) break;
      const V radius = sqrt(V(-2.0F) * log(uniform[i]));
      V sine;
      V cosine;
      Lanes<V>::sin_cos(V(6.2831853F) * (uniform[i + 1] - V(0.5F)), sine, cosine);
      normal[first + i] = radius * cosine;
      if (first + i + 1 < count) normal[first + i + 1] = radius * sine;
    }
  }
}

}  // namespace cosmobelt::kernel
