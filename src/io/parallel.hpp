#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

#include "io/interruption.hpp"

namespace cosmobelt {

/// Calls work(i) for i in [0, count) on up to `threads` threads. The first exception stops the rest and is rethrown.
template <class Work>
void parallel_for(std::size_t count, int threads, const Work& work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&, token = interruption()] {
    interruption() = token;
    try {
      for (std::size_t i = next++; i < count; i = next++) {
        check_interruption();
        work(i);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t t = 1; t < std::min<std::size_t>(threads, count); ++t) {
    helpers.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (auto& helper : helpers) helper.get();
}

/// Likewise calls work(first, size) for consecutive stretches of [0, count), each at most `chunk` long.
template <class Work>
void parallel_chunks(std::size_t count, std::ptrdiff_t chunk, int threads, const Work& work) {
  parallel_for((count + chunk - 1) / chunk, threads, [&](std::size_t i) {
    const auto first = static_cast<std::ptrdiff_t>(i) * chunk;
    work(first, std::min(chunk, static_cast<std::ptrdiff_t>(count) - first));
  });
}

}  // namespace cosmobelt
