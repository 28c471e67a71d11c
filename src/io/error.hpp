#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace cosmobelt {

/// Something that the user can put right. The message names the place and the remedy; the exit status is 2.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

}  // namespace cosmobelt
