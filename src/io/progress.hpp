#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace cosmobelt {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Progress on standard error: a bar on a terminal, and a line for each tenth in a log.
class Progress {
 public:
  Progress(std::string task, std::uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::uint64_t amount);

 private:
  struct Bar;
  std::string task_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::unique_ptr<Bar> bar_;
};

/// One line on standard error.
void tell(const std::string& message);

}  // namespace cosmobelt
