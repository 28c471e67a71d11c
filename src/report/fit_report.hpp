// A fitted point and its goodness of fit, as text.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

/// The names in an entry's `active_bounds`, separated by commas; empty if it has none.
std::string join_active_bounds(const Json& entry, const std::string& key = "active_bounds");

/// " (on a bound of h, w0)" for the names under `key`; empty if there are none.
std::string format_active_bounds(const Json& entry, const std::string& key = "active_bounds");

std::string format_fit(const Json& fit);
std::string format_goodness_of_fit(const Json& goodness);

}  // namespace cosmobelt
