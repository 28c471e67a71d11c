// Summaries as the short tables that go to standard output.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

/// A line for each reason not to quote the result.
std::string format_problems(const Json& summary);

std::string format_summary(const Json& summary);

}  // namespace cosmobelt
