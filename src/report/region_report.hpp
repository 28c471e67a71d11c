// Two-parameter regions, as text.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

std::string format_regions(const Json& summary);

}  // namespace cosmobelt
