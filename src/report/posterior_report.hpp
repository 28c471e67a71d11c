// A posterior, as text.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

std::string format_posterior(const Json& posterior);

}  // namespace cosmobelt
