// Stopping a run from another thread, as Python does on Ctrl-C.
#pragma once

#include <exception>
#include <stop_token>

namespace cosmobelt {

class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the run was interrupted"; }
};

/// That of the run which this thread works for. By default nothing can stop it.
inline std::stop_token& interruption() {
  thread_local std::stop_token token;
  return token;
}

/// Long loops call this wherever they can be left without harm.
inline void check_interruption() {
  if (interruption().stop_requested()) throw Interrupted();
}

}  // namespace cosmobelt
