// A toy's compressed data.
#pragma once

#include "kernels/random.hpp"

namespace cosmobelt::kernel {

/// The entries of Wishart matrices whose mean is the identity, less that mean (Bartlett's construction).
template <class V>
KERNEL_INLINE void draw_wisharts(const SkyNoise& sky, const Key& key, V* entries) {
  draw_normals(key, sky.count, entries);
  V first(1.0F);
  V cross(0.0F);
  for (int v = 0; v < sky.count; ++v) {
    V value(aligned(sky.quantile[v])[kQuantileTerms - 1]);
    KERNEL_UNROLL
    for (int n = kQuantileTerms - 2; n >= 0; --n) value = value * entries[v] + V(aligned(sky.quantile[v])[n]);
    if (sky.kind[v] == SkyNoise::Kind::cross) {
      cross = value;
      entries[v] = sqrt(first) * cross;
      continue;
    }
    first = fabs(value * value * value);
    entries[v] = first - V(1.0F) + (sky.kind[v] == SkyNoise::Kind::second ? cross * cross : V(0.0F));
  }
}

/// Turns unit normals into a survey's noise.
template <class V>
KERNEL_CALL void colour_noise(const SkyNoise& sky, int n_rows, const Key& key, V* noise) {
  constexpr int kTile = 12;
  static_assert(kMaxRows % kTile == 0);
  V normals[kMaxRows];
  for (int k = 0; k < n_rows; ++k) normals[k] = noise[k];
  V entries[kMaxSkyDraws];
  draw_wisharts(sky, key, entries);
  for (int first = 0; first < n_rows; first += kTile) {
    V sum[kTile] = {};
    for (int k = 0; k < n_rows; ++k) {
      KERNEL_UNROLL
      for (int r = 0; r < kTile; ++r) sum[r] += V(aligned(&sky.root[k][first])[r]) * normals[k];
    }
    for (int v = 0; v < sky.count; ++v) {
      KERNEL_UNROLL
      for (int r = 0; r < kTile; ++r) sum[r] += V(aligned(&sky.weight[v][first])[r]) * entries[v];
    }
    KERNEL_UNROLL
    for (int r = 0; r < kTile; ++r) noise[first + r] = sum[r];
  }
}

template <class V>
KERNEL_INLINE void draw_mock(const Model& model, const ToyJob& job, std::uint64_t index, V (&data)[kMaxRows]) {
  draw_normals(Key{job.seed, index, kMockStream}, model.n_rows, data);
  if (model.is_sky) colour_noise(job.sky, model.n_rows, Key{job.seed, index, kSkyStream}, data);
  for (int k = 0; k < model.n_rows; ++k) data[k] = V(job.asimov[k]) + V(job.noise) * data[k];
  for (int k = model.n_rows; k < kMaxRows; ++k) data[k] = V(0.0F);
}

}  // namespace cosmobelt::kernel
