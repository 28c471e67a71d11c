#include "io/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <indicators/progress_bar.hpp>
#include <iostream>

namespace cosmobelt {

struct Progress::Bar : indicators::ProgressBar {
  using ProgressBar::ProgressBar;
};

Progress::Progress(std::string task, std::uint64_t total) : task_(std::move(task)), total_(total) {
  if (isatty(STDERR_FILENO) == 0 || total == 0) return;
  namespace option = indicators::option;
  bar_ = std::make_unique<Bar>(option::BarWidth{30}, option::PrefixText{task_ + " "}, option::ShowPercentage{true},
                               option::ShowRemainingTime{true}, option::Stream{std::cerr});
  bar_->set_progress(0);
}

Progress::~Progress() = default;

void Progress::advance(std::uint64_t amount) {
  if (total_ == 0) return;
  const std::uint64_t tenths = 10 * done_ / total_;
  done_ += amount;
  if (bar_) {
    bar_->set_progress(100 * done_ / total_);
  } else if (10 * done_ / total_ > tenths) {
    tell(fmt::format("{}: {} of {}", task_, done_, total_));
  }
}

void tell(const std::string& message) {
  std::cerr << (isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "") << message << '\n';
}

}  // namespace cosmobelt
